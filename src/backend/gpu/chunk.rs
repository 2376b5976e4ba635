//! One chunk's trip to the device and back.

use std::ops::Range;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut};
use wgpu::{Buffer, BufferAsyncError, BufferUsages, ComputePipeline, SubmissionIndex};

use super::context::{Context, lost};
use super::layout::{Entry, Findings, Options};
use super::shader::WORKGROUP;
use crate::error::{Error, Result, try_resize};

/// The results begin with their counter, which takes the place of this many entries.
pub(super) const HEADER: usize = 1;

/// One dispatch over all rows of a chunk.
pub(super) struct Pass<'a> {
    pub pipeline: ComputePipeline,
    /// The bindings from 3 on.
    pub tree: &'a [Buffer],
}

/// A chunk's memory on both sides of the bus. It grows on demand, and is reused.
#[derive(Default)]
pub(super) struct Buffers {
    staged: Vec<u32>,
    entries: Vec<Entry>,
    options: Option<Buffer>,
    rows: Option<Buffer>,
    results: Option<Buffer>,
    readback: Option<Buffer>,
}

impl Buffers {
    /// The place for `rows` rows that are to be uploaded.
    pub fn stage<T: Pod>(&mut self, rows: usize) -> Result<&mut [T]> {
        try_resize(&mut self.staged, rows * size_of::<T>() / size_of::<u32>(), 0)?;
        Ok(cast_slice_mut(&mut self.staged))
    }
}

/// Rows that the device is working on.
pub(super) struct Launched {
    buffers: Buffers,
    start: usize,
    options: Options,
    passes: usize,
    readback: Buffer,
    submission: SubmissionIndex,
    mapped: Receiver<Result<(), BufferAsyncError>>,
}

impl Launched {
    /// Uploads the staged rows, which begin at row `start` of their batch, and starts the passes.
    pub fn new(
        context: &Context,
        mut buffers: Buffers,
        start: usize,
        options: Options,
        passes: &[Pass],
    ) -> Result<Self> {
        let (staged, bytes) = (cast_slice(&buffers.staged), result_bytes(options));
        let (readback, submission, mapped) = context.guard(|| {
            let storage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
            let uniform =
                fit(context, &mut buffers.options, size_of::<Options>(), BufferUsages::UNIFORM);
            let rows = fit(context, &mut buffers.rows, staged.len(), storage);
            let results = fit(context, &mut buffers.results, bytes, storage);
            let readback = fit(context, &mut buffers.readback, bytes, BufferUsages::MAP_READ);
            context.queue.write_buffer(uniform, 0, bytes_of(&options));
            context.queue.write_buffer(rows, 0, staged);

            let mut encoder = context.device.create_command_encoder(&Default::default());
            let records = result_bytes(Options { room: 0, ..options });
            encoder.clear_buffer(results, 0, Some(records as u64));
            for pass in passes {
                pass.encode(context, &mut encoder, [uniform, results, rows], options.rows);
            }
            encoder.copy_buffer_to_buffer(results, 0, readback, 0, bytes as u64);
            let submission = context.queue.submit([encoder.finish()]).ok_or_else(lost)?;

            let (sender, mapped) = channel();
            readback.map_async(wgpu::MapMode::Read, ..bytes as u64, move |outcome| {
                // Nobody listens to a chunk that was given up.
                let _ = sender.send(outcome);
            });
            Ok((readback.clone(), submission, mapped))
        })?;
        Ok(Self { buffers, start, options, passes: passes.len(), readback, submission, mapped })
    }

    /// Waits for the device, and reads the results back.
    pub fn land(mut self, context: &Context) -> Result<Landed> {
        let (bytes, rows) = (result_bytes(self.options), self.options.rows as usize);
        try_resize(&mut self.buffers.entries, bytes / size_of::<Entry>(), Entry::zeroed())?;
        context.guard(|| {
            self.wait(context)?;
            let view = self.readback.get_mapped_range(..bytes as u64).map_err(|_| lost())?;
            cast_slice_mut(&mut self.buffers.entries).copy_from_slice(&view);
            drop(view);
            self.readback.unmap();
            Ok(())
        })?;
        let Self { buffers, start, options, passes, .. } = self;
        if buffers.entries[HEADER..][..rows].iter().any(|record| record.passes() != passes) {
            return Err(Error::Device("a shader left rows unanswered".into()));
        }
        Ok(Landed { offered: buffers.entries[0].link as usize, buffers, start, options })
    }

    fn wait(&self, context: &Context) -> Result<()> {
        loop {
            let submission_index = Some(self.submission.clone());
            let polled =
                context.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
            polled.map_err(|error| Error::Device(error.to_string()))?;
            // Another thread's poll may be the one that delivers the news, a moment later.
            match self.mapped.recv_timeout(Duration::from_millis(1)) {
                Ok(Ok(())) => return Ok(()),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(Err(_)) | Err(RecvTimeoutError::Disconnected) => return Err(lost()),
            }
        }
    }
}

/// Rows that are back from the device.
pub(super) struct Landed {
    /// They still hold the staged rows.
    pub buffers: Buffers,
    start: usize,
    pub options: Options,
    /// How many candidates the shaders offered. If there was room for fewer, some are missing.
    pub offered: usize,
}

impl Landed {
    /// Its rows of the batch.
    pub fn rows(&self) -> Range<usize> {
        self.start..self.start + self.options.rows as usize
    }

    pub fn findings(&self) -> Findings<'_> {
        Findings { start: self.start, entries: &self.buffers.entries[HEADER..] }
    }
}

impl Pass<'_> {
    fn encode(
        &self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        chunk: [&Buffer; 3],
        rows: u32,
    ) {
        let entries: Vec<_> = (0..)
            .zip(chunk.into_iter().chain(self.tree))
            .map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            })
            .collect();
        let bindings = context.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(rows.div_ceil(WORKGROUP), 1, 1);
    }
}

fn result_bytes(options: Options) -> usize {
    (HEADER + (options.rows + options.room) as usize) * size_of::<Entry>()
}

/// The buffer in `place`, replaced first if it has fewer than `bytes`.
fn fit<'a>(
    context: &Context,
    place: &'a mut Option<Buffer>,
    bytes: usize,
    usage: BufferUsages,
) -> &'a Buffer {
    place.take_if(|buffer| buffer.size() < bytes as u64);
    let largest = context.max_binding - context.max_binding % size_of::<u32>();
    place.get_or_insert_with(|| context.buffer(bytes.next_power_of_two().min(largest), usage))
}
