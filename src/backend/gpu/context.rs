//! A device, and what all queries on it share: its pipelines and its idle buffers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pollster::block_on;
use wgpu::{BufferUsages, ComputePipeline, Device, ErrorFilter, Queue};

use super::buffers::Buffers;
use super::layout::Options;
use super::meter::{Meter, Usage};
use super::shader::{self, Budget, Task, WORKGROUP};
use crate::error::{Error, Result};
use crate::geom::Kind;

/// The least size of a storage binding that is worth working with, in bytes.
const LEAST_BINDING: u64 = 1024;

/// How many chunks' buffers are kept between queries.
const IDLE_BUFFERS: usize = 4;

/// No lock here is held across work on the thread pool, so queries can nest and overlap freely.
pub(super) struct Context {
    pub device: Device,
    pub queue: Queue,
    /// The most bytes of one storage buffer.
    pub max_binding: usize,
    /// The most rows of one dispatch.
    pub max_invocations: usize,
    pub budget: Budget,
    pub meter: Option<Meter>,
    pub usage: Mutex<Usage>,
    pipelines: Mutex<Vec<((Task, Kind), ComputePipeline)>>,
    idle: Mutex<Vec<Buffers>>,
}

impl Context {
    pub fn new(device: Device, queue: Queue, budget: Budget) -> Result<Self> {
        let limits = device.limits();
        check_limits(&limits, budget)?;
        // Shaders index with 32 bits.
        let max_binding =
            limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(u32::MAX.into());
        let groups = limits.max_compute_workgroups_per_dimension;
        Ok(Self {
            device,
            queue,
            max_binding: max_binding as usize,
            max_invocations: groups.saturating_mul(WORKGROUP) as usize,
            budget,
            meter: None,
            usage: Mutex::default(),
            pipelines: Mutex::default(),
            idle: Mutex::default(),
        })
    }

    /// Another on the same device, which measures its queries.
    pub fn metered(&self, meter: Meter) -> Self {
        Self {
            device: self.device.clone(),
            queue: self.queue.clone(),
            meter: Some(meter),
            usage: Mutex::default(),
            pipelines: Mutex::default(),
            idle: Mutex::default(),
            ..*self
        }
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

    /// The pipeline for a task, compiled on first use.
    pub fn pipeline(&self, task: Task, kind: Kind) -> Result<ComputePipeline> {
        let mut pipelines = lock(&self.pipelines);
        if let Some((_, pipeline)) = pipelines.iter().find(|(key, _)| *key == (task, kind)) {
            return Ok(pipeline.clone());
        }
        let label = format!("bulkcast {task:?} {kind:?}");
        let source = shader::source(task, kind, self.budget, self.meter == Some(Meter::Steps));
        let pipeline = self.guard(|| {
            let module = &self.device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some(&label),
                source: wgpu::ShaderSource::Wgsl(source.into()),
            });
            Ok(self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(&label),
                layout: None,
                module,
                entry_point: Some("main"),
                compilation_options: wgpu::PipelineCompilationOptions {
                    // A walk reads only what it has put on its stack.
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: None,
            }))
        })?;
        pipelines.push(((task, kind), pipeline.clone()));
        Ok(pipeline)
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

    pub fn take_buffers(&self) -> Buffers {
        lock(&self.idle).pop().unwrap_or_default()
    }

    /// Keeps buffers that the device has finished with.
    pub fn return_buffers(&self, buffers: Buffers) {
        let mut idle = lock(&self.idle);
        if idle.len() < IDLE_BUFFERS {
            idle.push(buffers);
        }
    }
}

pub(super) fn lost() -> Error {
    Error::Device("the device was lost".into())
}

/// Locks data that is whole at every moment, so that another thread's panic does it no harm.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
