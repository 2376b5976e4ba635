//! The readers make errors of the panics of two decoders, which libFuzzer would abort on at once.

use std::panic;
use std::sync::Once;

/// Such a panic is still a crash if it leaves the library.
pub fn allow_those_of_decoders() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let abort = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let file = info.location().map_or("", |location| location.file());
            if !["/laz-", "/tiff-"].iter().any(|name| file.contains(name)) {
                abort(info);
            }
        }));
    });
}
