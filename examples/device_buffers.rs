//! A lidar whose rays are made on the GPU, and whose hits stay there for a shader of our own.
//!
//! Run it with `cargo run --release --features gpu --example device_buffers`.

use std::error::Error;

use bulkcast::backend::Gpu;
use bulkcast::{Engine, Lidar, Object, Precision, Transform, wgpu};

const ROBOTS: usize = 8;
const BEAMS: u16 = 16;
const STEPS: usize = 512;
const HIT_BYTES: usize = 20;

/// Finds each robot's least range. Positive numbers order as their bits do, and so their complements in reverse.
const NEAREST: &str = "
struct Hit { t: f32, primitive: u32, object: u32, instance: u32, front: u32 }

@group(0) @binding(0) var<storage, read> hits: array<Hit>;
@group(0) @binding(1) var<storage, read_write> nearest: array<atomic<u32>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let robot = id.x / (arrayLength(&hits) / arrayLength(&nearest));
    atomicMax(&nearest[robot], ~bitcast<u32>(hits[id.x].t));
}";

fn main() -> Result<(), Box<dyn Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let buffer = |bytes: usize, usage| {
        device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: bytes as u64,
            usage,
            mapped_at_creation: false,
        })
    };

    // The robots stand in a row, ever farther from a pillar.
    let engine = Engine::from(Gpu::with_device(device.clone(), queue.clone())?);
    let scene = engine.scene([Object::boxes([-1.0_f32, -1.0, 0.0], [1.0_f32, 1.0, 4.0])])?;
    let poses: Vec<_> =
        (0..ROBOTS).map(|robot| Transform::translation([2.0 + robot as f64, 0.3, 1.0])).collect();
    let scan = Lidar::even(BEAMS, -0.3, 0.3, STEPS).scan(&poses)?.precision(Precision::F32);
    let hits = buffer(scan.len() * HIT_BYTES, wgpu::BufferUsages::STORAGE);
    let report = scene.closest_to_buffer(&scan, hits.slice(..))?;
    println!("The host finished {} of {} rays.", report.host_finished, scan.len());

    let source = wgpu::ShaderSource::Wgsl(NEAREST.into());
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let nearest = buffer(4 * ROBOTS, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC);
    let entries = &[(0, &hits), (1, &nearest)].map(|(binding, buffer)| wgpu::BindGroupEntry {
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
    pass.dispatch_workgroups(scan.len() as u32 / 64, 1, 1);
    drop(pass);

    let copy = buffer(4 * ROBOTS, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
    encoder.copy_buffer_to_buffer(&nearest, 0, &copy, 0, nearest.size());
    queue.submit([encoder.finish()]);
    copy.map_async(wgpu::MapMode::Read, .., |_| {});
    device.poll(wgpu::PollType::wait_indefinitely())?;
    for (robot, &bytes) in copy.get_mapped_range(..)?.as_chunks().0.iter().enumerate() {
        let range = f32::from_bits(!u32::from_ne_bytes(bytes));
        println!("Robot {robot} is {range:.2} m from the pillar.");
        assert!((range - (1.0 + robot as f32)).abs() < 0.01);
    }
    Ok(())
}
