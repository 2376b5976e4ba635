//! An open device: its limits, and calls to it that fail with errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use pollster::block_on;
use wgpu::{BufferUsages, Device, ErrorFilter, PollType, Queue, SubmissionIndex};

use super::layout::Options;
use super::meter::Meter;
use super::shader::{Budget, WORKGROUP};
use crate::error::{Error, Result};

/// The least size of a storage binding that is worth working with, in bytes.
const LEAST_BINDING: u64 = 1024;

/// The least and the most time between two polls.
const PAUSES: [Duration; 2] = [Duration::from_micros(20), Duration::from_millis(2)];

#[derive(Clone)]
pub(super) struct Handle {
    pub device: Device,
    pub queue: Queue,
    /// The most bytes of one storage buffer.
    pub max_binding: usize,
    /// The most rows of one dispatch.
    pub max_invocations: usize,
    pub meter: Option<Meter>,
    /// Whether it is known to be lost, unless it is the caller's device.
    loss: Option<Arc<AtomicBool>>,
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
        Ok(Self { device, queue, max_binding, max_invocations, meter: None, loss: None })
    }

    /// For a device that nothing else uses.
    pub fn owned(self) -> Self {
        let loss = Arc::new(AtomicBool::new(false));
        let flag = loss.clone();
        self.device.set_device_lost_callback(move |_, _| flag.store(true, Ordering::Relaxed));
        Self { loss: Some(loss), ..self }
    }

    pub fn has_f64(&self) -> bool {
        self.device.features().contains(wgpu::Features::SHADER_F64)
    }

    pub fn is_lost(&self) -> bool {
        self.loss.as_ref().is_some_and(|it| it.load(Ordering::Relaxed))
    }

    /// Waits for a message that comes once `submission` is done. Call it under a guard.
    pub fn wait<T>(&self, submission: &SubmissionIndex, news: &Receiver<T>) -> Result<T> {
        let start = Instant::now();
        loop {
            // A poll that waits holds a lock, which a caller's other threads need to present their frames.
            let poll = match self.loss {
                Some(_) => {
                    PollType::Wait { submission_index: Some(submission.clone()), timeout: None }
                }
                None => PollType::Poll,
            };
            self.device.poll(poll).map_err(|error| Error::Device(error.to_string()))?;
            // Another thread's poll may be the one that delivers the news, a moment later.
            let [least, most] = PAUSES;
            match news.recv_timeout((start.elapsed() / 8).clamp(least, most)) {
                Ok(message) => return Ok(message),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(lost()),
            }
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
        let result = outcome.unwrap_or_else(|panic| {
            Err(panic.downcast::<String>().map_or_else(|_| lost(), |text| Error::Device(*text)))
        });
        // Not every loss is announced at once.
        if let (Err(Error::Device(_)), Some(loss)) = (&result, &self.loss) {
            loss.store(true, Ordering::Relaxed);
        }
        result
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
