//! What is particular to the GPU, checked against the scalar backend. These tests need an adapter.

mod boxes;
mod buffers;
mod caps;
mod double_floats;
mod failures;
mod faults;
mod layouts;
mod limits;
mod raw;
pub mod sample;
mod scans;
mod sweeps;
mod threads;
mod translation;
mod updates;
mod values;

use std::sync::{Arc, LazyLock};

pub(super) use faults::Faults;
pub use faults::fail_at_read;

use super::link::Link;
use super::shader::Budget;
use super::{Gpu, adapter};

/// One device for the tests that do it no harm, so that each shader compiles once.
pub static SHARED: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap());

/// The same without `SHADER_F64`.
static WITHOUT_F64: LazyLock<Gpu> = LazyLock::new(|| {
    let (device, queue) = open(wgpu::Limits::default());
    Gpu::with_device(device, queue).unwrap()
});

/// A device of its own, with these limits.
fn open(limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    let descriptor = wgpu::DeviceDescriptor { required_limits: limits, ..Default::default() };
    pollster::block_on(adapter::ranked()[0].request_device(&descriptor)).unwrap()
}

/// A device whose buffers hold at most `bytes`, and whose dispatches at most `workgroups`.
pub fn small_gpu(bytes: u64, workgroups: u32) -> Gpu {
    let (device, queue) = open(wgpu::Limits {
        max_storage_buffer_binding_size: bytes,
        max_buffer_size: bytes,
        max_compute_workgroups_per_dimension: workgroups,
        ..Default::default()
    });
    Gpu::with_device(device, queue).unwrap()
}

/// A device that binds only 4 KiB of a buffer at a time.
fn narrow_gpu() -> Gpu {
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 4096, ..Default::default() };
    let (device, queue) = open(limits);
    Gpu::with_device(device, queue).unwrap()
}

pub fn destroy(gpu: &Gpu) {
    gpu.link.latest().device.destroy();
}

fn buffer_of(gpu: &Gpu, words: &[u32]) -> wgpu::Buffer {
    use wgpu::util::{BufferInitDescriptor, DeviceExt};
    let (contents, usage) =
        (bytemuck::cast_slice(words), wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC);
    gpu.link.latest().device.create_buffer_init(&BufferInitDescriptor {
        label: None,
        contents,
        usage,
    })
}

fn words_of(gpu: &Gpu, buffer: &wgpu::Buffer) -> Vec<u32> {
    let context = gpu.link.latest();
    let copy = context.buffer(buffer.size() as usize, wgpu::BufferUsages::MAP_READ);
    let mut encoder = context.device.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, buffer.size());
    let (submission, (sender, news)) =
        (context.queue.submit([encoder.finish()]).unwrap(), std::sync::mpsc::channel());
    copy.map_async(wgpu::MapMode::Read, .., move |outcome| sender.send(outcome).unwrap());
    context.wait(&submission, &news).unwrap().unwrap();
    bytemuck::cast_slice(&copy.get_mapped_range(..).unwrap()).to_vec()
}

fn gpu_on_budget(budget: Budget) -> Gpu {
    let shared = SHARED.link.latest();
    let link = Link::to_callers(shared.device.clone(), shared.queue.clone(), budget).unwrap();
    Gpu { link: Arc::new(link) }
}

#[test]
fn a_discrete_adapter_comes_first_and_a_software_one_last() {
    use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu};

    let mut types = [Cpu, IntegratedGpu, DiscreteGpu];
    types.sort_by_key(|&device_type| adapter::rank(device_type));
    assert_eq!(types, [DiscreteGpu, IntegratedGpu, Cpu]);
}

#[test]
fn an_adapter_is_chosen_by_its_place_or_by_a_part_of_its_name() {
    let names = ["GeForce RTX 4090 on Vulkan", "GeForce RTX 4090 on Dx12", "Arc A770 on Vulkan"];
    let among = |name| adapter::Choice::new(Some(name), |_| true).among(&names.map(String::from));
    for (name, places) in
        [("1", &[1][..]), ("4090", &[0, 1]), ("arc", &[2]), ("dx12", &[1]), ("", &[0, 1, 2])]
    {
        assert_eq!(among(name).unwrap(), places, "{name}");
    }
    for name in ["4", "radeon"] {
        assert!(among(name).unwrap_err().to_string().contains("2 (Arc A770 on Vulkan)"));
    }
    let first = crate::Engine::adapters().swap_remove(0).device;
    assert_eq!(crate::Engine::on_adapter("0").unwrap().info().device, first);
}
