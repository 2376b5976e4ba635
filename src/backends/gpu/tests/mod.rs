//! What is particular to the GPU, checked against the scalar backend. These tests need an adapter.

mod boxes;
mod failures;
mod layouts;
mod limits;
mod raw;
pub mod sample;
mod sweeps;
mod threads;

use std::sync::{Arc, LazyLock};

use super::context::Context;
use super::handle::Handle;
use super::shader::Budget;
use super::{Gpu, adapter};

/// One device for the tests that do it no harm, so that each shader compiles once.
pub static SHARED: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap());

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

pub fn destroy(gpu: &Gpu) {
    gpu.context.device.destroy();
}

fn gpu_on_budget(budget: Budget) -> Gpu {
    let Handle { device, queue, .. } = Handle::clone(&SHARED.context);
    Gpu { context: Arc::new(Context::new(Handle::new(device, queue, budget).unwrap(), budget)) }
}

#[test]
fn a_discrete_adapter_comes_first_and_a_software_one_last() {
    use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu};

    let mut types = [Cpu, IntegratedGpu, DiscreteGpu];
    types.sort_by_key(|&device_type| adapter::rank(device_type));
    assert_eq!(types, [DiscreteGpu, IntegratedGpu, Cpu]);
}
