//! The `bulkcast` command. `docs/cli.md` is its manual.

mod command;
mod compare;
mod memory;
mod options;
mod output;
mod overwrite;
mod picture;
mod progress;
mod scene;
mod stream;
mod vector;

use std::process::ExitCode;

use clap::Parser;

use command::Cli;
use options::{Found, Usage};

/// Outside a desktop session, Mesa's layer that puts the screen's GPU first looks for Wayland and
/// prints an error. The library ranks adapters itself, so the layer is off unless the user steers it.
#[cfg(all(target_os = "linux", feature = "gpu"))]
fn quieten_mesa() {
    let wanted_by = ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"];
    if wanted_by.iter().all(|name| std::env::var_os(name).is_none_or(|value| value.is_empty())) {
        // SAFETY: `main` calls this first, so no other thread exists to read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", feature = "gpu"))]
    quieten_mesa();
    let Err(error) = Cli::parse().command.run() else { return ExitCode::SUCCESS };
    if output::is_broken_pipe(&error) {
        return ExitCode::SUCCESS;
    }
    if error.is::<Found>() {
        return ExitCode::from(3);
    }
    output::note(format_args!("error: {error:#}"));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
