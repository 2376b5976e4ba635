//! An open device: its limits, and calls to it that fail with errors.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pollster::block_on;
use wgpu::{BufferUsages, Device, ErrorFilter, Queue};

use super::layout::Options;
use super::meter::Meter;
use super::shader::{Budget, WORKGROUP};
use crate::error::{Error, Result};

/// The least size of a storage binding that is worth working with, in bytes.
const LEAST_BINDING: u64 = 1024;

#[derive(Clone)]
pub(super) struct Handle {
    pub device: Device,
    pub queue: Queue,
    /// The most bytes of one storage buffer.
    pub max_binding: usize,
    /// The most rows of one dispatch.
    pub max_invocations: usize,
    pub meter: Option<Meter>,
}

impl Handle {
    /// An error unless the device's limits allow shaders with this `budget`.
    pub fn new(device: Device, queue: Queue, budget: Budget) -> Result<Self> {
        let limits = device.limits();
        check_limits(&limits, budget)?;
        // Shaders index with 32 bits.
        let max_binding =
            limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(u32::MAX.into())
                as usize;
        let max_invocations =
            limits.max_compute_workgroups_per_dimension.saturating_mul(WORKGROUP) as usize;
        Ok(Self { device, queue, max_binding, max_invocations, meter: None })
    }

    /// Runs calls to wgpu, and turns whatever goes wrong in them into an error. Without this, wgpu
    /// would call the device's own error handler, which by default panics. Some of its calls panic on a
    /// lost device regardless.
    pub fn guard<R>(&self, calls: impl FnOnce() -> Result<R>) -> Result<R> {
        let [invalid, internal, memory] =
            [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory]
                .map(|filter| self.device.push_error_scope(filter));
        let outcome = catch_unwind(AssertUnwindSafe(calls));
        let [memory, internal, invalid] =
            [memory, internal, invalid].map(|scope| block_on(scope.pop()));
        if memory.is_some() {
            return Err(Error::TooLarge("the GPU is out of memory".into()));
        }
        if let Some(error) = internal.or(invalid) {
            return Err(Error::Device(error.to_string()));
        }
        outcome.unwrap_or_else(|panic| {
            Err(panic.downcast::<String>().map_or_else(|_| lost(), |text| Error::Device(*text)))
        })
    }

    /// A new buffer that can be written to. Call it under [`guard`](Self::guard).
    pub fn buffer(&self, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("bulkcast"),
            size: bytes as u64,
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }
}

pub(super) fn lost() -> Error {
    Error::Device("the device was lost".into())
}

fn check_limits(limits: &wgpu::Limits, budget: Budget) -> Result<()> {
    macro_rules! require {
        ($($limit:ident >= $least:expr,)*) => {$(
            if limits.$limit < $least {
                let (name, found, least) = (stringify!($limit), limits.$limit, $least);
                let problem = format!("the device's `{name}` is {found}, but must be {least} or more");
                return Err(Error::Unavailable(problem));
            }
        )*};
    }
    require! {
        max_bind_groups >= 1,
        max_bindings_per_bind_group >= 6,
        max_storage_buffers_per_shader_stage >= 5,
        max_uniform_buffers_per_shader_stage >= 1,
        max_buffers_and_acceleration_structures_per_shader_stage >= 6,
        max_uniform_buffer_binding_size >= size_of::<Options>() as u64,
        max_storage_buffer_binding_size >= LEAST_BINDING,
        max_buffer_size >= LEAST_BINDING,
        max_compute_workgroup_storage_size >= budget.stack_depth * WORKGROUP * 4,
        max_compute_invocations_per_workgroup >= WORKGROUP,
        max_compute_workgroup_size_x >= WORKGROUP,
        max_compute_workgroup_size_y >= 1,
        max_compute_workgroup_size_z >= 1,
        max_compute_workgroups_per_dimension >= 1,
    }
    Ok(())
}
