//! What all queries on a device share: its pipelines and its idle buffers.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::channel;

use wgpu::{Buffer, ComputePipeline};

use super::buffers::Buffers;
use super::handle::{Handle, lost};
use super::meter::{Meter, Usage};
use super::shader::{self, Budget, Shader};
use crate::error::Result;
use crate::parallel::lock;

/// How many chunks' buffers are kept between queries.
const IDLE_BUFFERS: usize = 4;

/// The most bytes that wait in wgpu's staging memory. If that runs out, the device is lost.
const MOST_STAGED: usize = 32 << 20;

/// No lock here is held across work on the thread pool, so queries can nest and overlap freely.
pub(super) struct Context {
    handle: Handle,
    pub budget: Budget,
    pub usage: Mutex<Usage>,
    pipelines: Mutex<Vec<(Shader, ComputePipeline)>>,
    idle: Mutex<Vec<Buffers>>,
    /// The bytes that have been [sent](Self::send) since the last [flush](Self::flush).
    staged: AtomicUsize,
    #[cfg(test)]
    pub faults: super::tests::Faults,
}

impl std::ops::Deref for Context {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.handle
    }
}

impl Context {
    pub fn new(handle: Handle, budget: Budget) -> Self {
        let (usage, pipelines, idle, staged) = Default::default();
        Self {
            handle,
            budget,
            usage,
            pipelines,
            idle,
            staged,
            #[cfg(test)]
            faults: Default::default(),
        }
    }

    /// Another on the same device, which measures its queries.
    pub fn metered(&self, meter: Meter) -> Self {
        let mut handle = self.handle.clone();
        handle.meter = Some(meter);
        Self::new(handle, self.budget)
    }

    /// Writes to a buffer, by the next [`flush`](Self::flush) at the latest.
    pub fn send(&self, buffer: &Buffer, offset: usize, bytes: &[u8]) -> Result<()> {
        self.guard(|| {
            self.queue.write_buffer(buffer, offset as u64, bytes);
            if self.staged.fetch_add(bytes.len(), Ordering::Relaxed) + bytes.len() < MOST_STAGED {
                return Ok(());
            }
            let (submission, (sender, news)) = (self.flush()?, channel());
            self.queue.on_submitted_work_done(move || _ = sender.send(()));
            self.wait(&submission, &news)
        })
    }

    /// Submits what has been sent.
    pub fn flush(&self) -> Result<wgpu::SubmissionIndex> {
        let _staged = self.staged.swap(0, Ordering::Relaxed);
        #[cfg(test)]
        self.faults.most_staged.fetch_max(_staged, Ordering::Relaxed);
        self.guard(|| self.queue.submit([]).ok_or_else(lost))
    }

    pub fn counts_steps(&self) -> bool {
        self.meter == Some(Meter::Steps)
    }

    /// It is compiled on first use.
    pub fn pipeline(&self, shader: Shader) -> Result<ComputePipeline> {
        let mut pipelines = lock(&self.pipelines);
        if let Some((_, pipeline)) = pipelines.iter().find(|(key, _)| *key == shader) {
            return Ok(pipeline.clone());
        }
        let label = format!("bulkcast {shader:?}");
        let source = shader::source(shader, self.budget, self.counts_steps());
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
                    // A traversal reads only what it has put on its stack.
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: None,
            }))
        })?;
        pipelines.push((shader, pipeline.clone()));
        Ok(pipeline)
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
