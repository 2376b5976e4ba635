//! What is particular to the GPU, checked against the scalar backend. These tests need an adapter.

mod auto;
mod boxes;
mod failures;
mod layouts;
mod limits;
mod raw;
mod sample;
mod sweeps;
mod threads;

use std::sync::{Arc, LazyLock};

use super::context::Context;
use super::shader::Budget;
use super::{Gpu, adapter};

/// One device for the tests that do it no harm, so that each shader compiles once.
static SHARED: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap());

/// A device of its own, with these limits.
fn open(limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    let descriptor = wgpu::DeviceDescriptor { required_limits: limits, ..Default::default() };
    pollster::block_on(adapter::ranked()[0].request_device(&descriptor)).unwrap()
}

/// A device whose buffers hold at most `bytes`, and whose dispatches at most `workgroups`.
fn small_gpu(bytes: u64, workgroups: u32) -> Gpu {
    let (device, queue) = open(wgpu::Limits {
        max_storage_buffer_binding_size: bytes,
        max_buffer_size: bytes,
        max_compute_workgroups_per_dimension: workgroups,
        ..Default::default()
    });
    Gpu::with_device(device, queue).unwrap()
}

fn gpu_on_budget(budget: Budget) -> Gpu {
    let Context { device, queue, .. } = &*SHARED.context;
    Gpu { context: Arc::new(Context::new(device.clone(), queue.clone(), budget).unwrap()) }
}
