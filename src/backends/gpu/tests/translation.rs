//! Every shader can be put in each driver's language, which needs no such driver.

use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::backends::gpu::shader::{Budget, RawQuery, Shader, Task, source};
use crate::geom::ConvexKind;
use crate::primitive::Kind;

fn all_shaders() -> Vec<Shader> {
    let mut tasks = vec![Task::Pairs, Task::Nearest, Task::Within, Task::Crossings];
    for mover in [ConvexKind::Sphere, ConvexKind::Box, ConvexKind::Capsule] {
        tasks.extend([Task::Sweep(mover), Task::SweepPairs(mover)]);
    }
    let mut all = vec![Shader::Cap, Shader::Sensor, Shader::Patch, Shader::Facing, Shader::Sum];
    all.extend(RawQuery::ALL.map(Shader::Report));
    for kind in Kind::ALL {
        all.extend(tasks.iter().map(|&task| Shader::Staged(task, kind)));
        for has_top in [false, true] {
            all.extend(RawQuery::ALL.map(|query| Shader::Search {
                query,
                kind,
                has_top,
                is_on_surface: false,
            }));
            for query in RawQuery::ALL.into_iter().filter(|&query| query != RawQuery::Nearest) {
                all.push(Shader::Search { query, kind, has_top, is_on_surface: true });
                all.push(Shader::Passing { query, kind, has_top, has_f64: query == RawQuery::Any });
            }
            for (query, has_details) in
                [(RawQuery::Closest, false), (RawQuery::Closest, true), (RawQuery::Nearest, true)]
            {
                all.extend([false, true].map(|has_f64| Shader::Values {
                    query,
                    kind,
                    has_top,
                    has_details,
                    has_f64,
                }));
            }
        }
    }
    all
}

#[test]
fn every_shader_translates_to_msl_hlsl_and_spir_v() {
    for shader in all_shaders() {
        for counts_steps in [false, true] {
            translate(&source(shader, Budget::default(), counts_steps), shader.has_f64())
                .unwrap_or_else(|error| panic!("{shader:?}: {error}"));
        }
    }
}

/// No other optional feature is allowed. Metal has no `f64`, and is never given it.
fn translate(wgsl: &str, has_f64: bool) -> Result<(), Box<dyn std::error::Error>> {
    let module = &naga::front::wgsl::parse_str(wgsl).map_err(|error| error.emit_to_string(wgsl))?;
    let capabilities = if has_f64 { Capabilities::FLOAT64 } else { Capabilities::empty() };
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(module);
    let info = &info.map_err(|error| error.emit_to_string(wgsl))?;

    if !has_f64 {
        let (metal, translated) =
            msl::write_string(module, info, &Default::default(), &Default::default())?;
        translated.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
        assert!(metal.contains("kernel void"));
    }

    let (mut direct, options, pipeline) = (String::new(), Default::default(), Default::default());
    let reflected =
        hlsl::Writer::new(&mut direct, &options, &pipeline).write(module, info, None)?;
    reflected.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;

    let words = spv::write_vec(module, info, &Default::default(), None)?;
    assert!(direct.contains("[numthreads(64, 1, 1)]") && words.len() > 300);
    Ok(())
}
