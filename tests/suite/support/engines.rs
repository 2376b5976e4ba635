//! The engines under test.

use std::sync::LazyLock;

use bulkcast::{BackendKind, Engine};

/// Every backend and SIMD level that is compiled in, by name. A GPU that does not open is a failure.
///
/// The first is the scalar reference. `BULKCAST_ENGINE=gpu` keeps only that backend beside it.
/// `Auto` would repeat the best SIMD level, so it is here only if that variable names it.
pub fn engines() -> &'static [(String, Engine)] {
    static ENGINES: LazyLock<Vec<(String, Engine)>> = LazyLock::new(|| {
        let open = |kind: BackendKind| match Engine::new(kind) {
            Ok(engine) => (kind.to_string(), engine),
            Err(error) => panic!("cannot open the {kind} backend: {error}"),
        };
        let mut all = vec![open(BackendKind::Scalar)];
        #[cfg(feature = "simd")]
        all.extend(simd_levels());
        #[cfg(feature = "gpu")]
        all.push(gpu_without_f64().unwrap_or_else(|| open(BackendKind::Gpu)));
        if let Ok(name) = std::env::var("BULKCAST_ENGINE") {
            let kind: BackendKind = name.parse().unwrap();
            all.extend((kind == BackendKind::Auto).then(|| open(kind)));
            assert!(all.iter().any(|(_, it)| it.info().kind == kind), "{kind} is not compiled in");
            all.retain(|(_, it)| [BackendKind::Scalar, kind].contains(&it.info().kind));
        }
        all
    });
    &ENGINES
}

/// The GPU on a device that lacks `SHADER_F64`, if `BULKCAST_SHADER_F64=0` asks for that.
#[cfg(feature = "gpu")]
fn gpu_without_f64() -> Option<(String, Engine)> {
    use bulkcast::wgpu::{Instance, InstanceDescriptor};

    std::env::var("BULKCAST_SHADER_F64").ok().filter(|it| it == "0")?;
    let instance = Instance::new(InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    Some(("gpu".into(), bulkcast::backend::Gpu::with_device(device, queue).unwrap().into()))
}

/// The levels that this CPU has. The others are named, for `scripts/test` to repeat.
#[cfg(feature = "simd")]
fn simd_levels() -> impl Iterator<Item = (String, Engine)> {
    use bulkcast::backend::{Simd, SimdLevel};
    use std::io::Write;

    for level in [SimdLevel::Avx2, SimdLevel::Avx512] {
        if Simd::with_level(level).is_err() {
            // The harness would swallow an `eprintln!`.
            let notice = format!("NOT TESTED: {level}, which this CPU lacks\n");
            std::io::stderr().write_all(notice.as_bytes()).unwrap();
        }
    }
    SimdLevel::available()
        .map(|level| (format!("simd {level:?}"), Simd::with_level(level).unwrap().into()))
}
