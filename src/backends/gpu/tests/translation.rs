//! Every shader can be put in each driver's language, which needs no such driver.

use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::backends::gpu::shader::{Budget, Task, source};
use crate::driver::collect::RayQueryKind::{All, Any, Closest, Contains, Count};
use crate::geom::ConvexKind;
use crate::primitive::Kind;

#[test]
fn every_shader_translates_to_msl_hlsl_and_spir_v() {
    let mut tasks = vec![Task::Pairs, Task::Nearest];
    tasks.extend([Closest, Any, Count, All, Contains].map(Task::Cast));
    tasks.extend([Closest, Any, Count].map(Task::RawCast));
    for mover in [ConvexKind::Sphere, ConvexKind::Box] {
        tasks.extend([Task::Sweep(mover), Task::SweepPairs(mover)]);
    }
    for (task, kind) in tasks.into_iter().flat_map(|task| Kind::ALL.map(|kind| (task, kind))) {
        for counts_steps in [false, true] {
            translate(&source(task, kind, Budget::default(), counts_steps))
                .unwrap_or_else(|error| panic!("{task:?} on {kind:?}: {error}"));
        }
    }
}

fn translate(wgsl: &str) -> Result<(), Box<dyn std::error::Error>> {
    let module = &naga::front::wgsl::parse_str(wgsl)?;
    let info = &Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(module)?;

    let (metal, translated) =
        msl::write_string(module, info, &Default::default(), &Default::default())?;
    translated.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;

    let (mut direct, options, pipeline) = (String::new(), Default::default(), Default::default());
    let reflected =
        hlsl::Writer::new(&mut direct, &options, &pipeline).write(module, info, None)?;
    reflected.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;

    let words = spv::write_vec(module, info, &Default::default(), None)?;
    assert!(
        metal.contains("kernel void")
            && direct.contains("[numthreads(64, 1, 1)]")
            && words.len() > 1000
    );
    Ok(())
}
