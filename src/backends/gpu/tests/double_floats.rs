//! Attacks the error bounds of the shaders' double-floats.

use bytemuck::{bytes_of, cast, cast_slice};

use super::{Budget, WITHOUT_F64, buffer_of, words_of};
use crate::backends::gpu::layout::Options;
use crate::backends::gpu::shader::{Shader, source};
use crate::error_bounds::{DIFFERENCE_ERROR, DOUBLE_FLOAT_ROUNDOFF, DOUBLE_FLOAT_SUM};
use crate::exact::attack::{number, rounded};
use crate::exact::{Big, Number};

const ROWS: usize = 1 << 14;

/// A row has two `f64`, and then gets the two parts of five results.
const ATTACK: &str = "
fn put(at: u32, value: Wide) {
    rows[at] = bitcast<u32>(value.high.x);
    rows[at + 1u] = bitcast<u32>(value.low.x);
}

fn run(index: u32, lane: u32) {
    let at = 14u * index;
    let a = Bits(vec3(rows[at + 1u]), vec3(rows[at]));
    let b = Bits(vec3(rows[at + 3u]), vec3(rows[at + 2u]));
    put(at + 4u, wide_add(wide_of(a, 0), wide_of(b, 0)));
    put(at + 6u, wide_mul(wide_of(a, 0), wide_of(b, 0)));
    put(at + 8u, wide_div(wide_of(a, 0), wide_of(b, 0)));
    put(at + 10u, wide_sqrt(wide_abs(wide_of(a, 0))));
    put(at + 12u, difference(a, b, 0));
}";

fn run(operands: &[[f64; 2]]) -> Vec<u32> {
    let context = WITHOUT_F64.link.latest();
    let words: Vec<u32> = operands
        .iter()
        .flat_map(|&pair| cast::<_, [u32; 4]>(pair).into_iter().chain([0; 10]))
        .collect();
    let (device, rows) = (&context.device, buffer_of(&WITHOUT_F64, &words));
    let source =
        source(Shader::Sensor, Budget::default(), false).replace("fn run(", "fn unused(") + ATTACK;
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: Some("main"),
        compilation_options: Default::default(),
        cache: None,
    });
    let options = context.buffer(size_of::<Options>(), wgpu::BufferUsages::UNIFORM);
    context.queue.write_buffer(
        &options,
        0,
        bytes_of(&Options { rows: operands.len() as u32, ..Options::default() }),
    );
    let entries = &[(0, &options), (2, &rows)].map(|(binding, buffer)| wgpu::BindGroupEntry {
        binding,
        resource: buffer.as_entire_binding(),
    });
    let layout = &pipeline.get_bind_group_layout(0);
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(
        0,
        &device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }),
        &[],
    );
    pass.dispatch_workgroups(operands.len() as u32 / 64, 1, 1);
    drop(pass);
    context.queue.submit([encoder.finish()]);
    words_of(&WITHOUT_F64, &rows)
}

/// Half of the operands nearly cancel. A driver that rounds to the nearest reaches a quarter of what another could.
#[test]
fn each_operation_stays_within_its_bound() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let pair = |row: usize| {
        let (a, b) = (number(rng, -8..30), number(rng, -8..30));
        [a, if row.is_multiple_of(2) { b } else { b.signum() * a * (1.0 + number(rng, -52..-1)) }]
    };
    let (operands, mut worst): (Vec<_>, _) = ((0..ROWS).map(pair).collect(), [0.0_f64; 5]);
    for (&[a, b], words) in operands.iter().zip(run(&operands).chunks(14)) {
        let parts: &[[f32; 2]] = cast_slice(&words[4..]);
        let [sum, product, quotient, root, difference] =
            [0, 1, 2, 3, 4].map(|at| Big::of(parts[at][0].into()) + Big::of(parts[at][1].into()));
        let ([x, y], terms) = ([a, b].map(Big::of), a.abs() + b.abs());
        let [any, of_sum, of_difference] =
            [DOUBLE_FLOAT_ROUNDOFF, DOUBLE_FLOAT_SUM, DIFFERENCE_ERROR].map(f64::from);
        let shares = [
            rounded(sum - x.clone() - y.clone()) / (of_sum * terms),
            rounded(product - x.clone() * y.clone()) / (any * a * b),
            rounded(quotient * y.clone() - x.clone()) / (any * a),
            rounded(root.clone() * root - Big::of(a.abs())) / (2.0 * any * a),
            rounded(difference - x + y) / (of_difference * ((a - b).abs() + terms / 4_194_304.0)),
        ];
        worst.iter_mut().zip(shares).for_each(|(worst, share)| *worst = worst.max(share.abs()));
    }
    println!("the largest errors, as shares of their bounds: {worst:.3?}");
    assert!(worst.iter().all(|share| (0.005..1.0).contains(share)), "{worst:?}");
}
