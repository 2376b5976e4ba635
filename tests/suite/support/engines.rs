//! The engines under test.

use std::sync::LazyLock;

use bulkcast::{BackendKind, Engine};

/// Every backend and SIMD level that is compiled in, by name. A GPU that does not open is a failure.
///
/// The first is the scalar reference. `BULKCAST_ENGINE=gpu` keeps only that backend beside it.
pub fn engines() -> &'static [(String, Engine)] {
    static ENGINES: LazyLock<Vec<(String, Engine)>> = LazyLock::new(|| {
        let open = |kind: BackendKind| match Engine::new(kind) {
            Ok(engine) => (kind.to_string(), engine),
            Err(error) => panic!("cannot open the {kind} backend: {error}"),
        };
        let mut all = vec![open(BackendKind::Scalar)];
        #[cfg(feature = "simd")]
        for level in bulkcast::backend::SimdLevel::available() {
            let simd = bulkcast::backend::Simd::with_level(level).unwrap();
            all.push((format!("simd {level:?}"), simd.into()));
        }
        #[cfg(feature = "gpu")]
        all.push(open(BackendKind::Gpu));
        all.push(open(BackendKind::Auto));
        if let Ok(name) = std::env::var("BULKCAST_ENGINE") {
            let kind: BackendKind = name.parse().unwrap();
            assert!(all.iter().any(|(_, it)| it.info().kind == kind), "{kind} is not compiled in");
            all.retain(|(_, it)| [BackendKind::Scalar, kind].contains(&it.info().kind));
        }
        all
    });
    &ENGINES
}
