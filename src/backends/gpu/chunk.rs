//! One chunk's upload, dispatch and read-back.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice_mut};
use wgpu::{
    BindingResource, Buffer, BufferAsyncError, BufferUsages, ComputePipeline, MapMode,
    SubmissionIndex,
};

use super::buffers::{Buffers, RowBinding, fit};
use super::clock::Clock;
use super::context::{Context, lock};
use super::handle::lost;
use super::layout::{ChunkResults, Entry, Header, Options};
use super::pace::Pace;
use super::shader::{Task, WORKGROUP};
use super::verify::Form;
use crate::error::{Error, Result, try_resize};
use crate::parallel::in_pieces;
use crate::primitive::Kind;

/// The words of records that a thread reads back at a time.
const PIECE_WORDS: usize = 1 << 15;

/// One dispatch over all rows of a chunk.
pub(super) struct Pass<'a> {
    pub pipeline: ComputePipeline,
    /// The bindings from 3 on, if it traverses a tree. The list follows them.
    pub tree: &'a [Buffer],
}

/// What the device is to run on each chunk of a query.
pub(super) struct Passes<'a> {
    /// At least one.
    pub each: Vec<Pass<'a>>,
    pub form: Form,
    /// The scene's, if chunks are sized by their time. A pair's work is small and fixed.
    pub paces: Option<&'a Mutex<HashMap<Task, Pace>>>,
}

impl Passes<'_> {
    /// For pairs with this kind of primitive.
    pub fn of_pairs(context: &Context, task: Task, kind: Kind) -> Result<Self> {
        let each = vec![Pass { pipeline: context.pipeline(task, kind)?, tree: &[] }];
        Ok(Self { each, form: Form { task, ids: 0 }, paces: None })
    }
}

/// A serial number, which stale memory is unlikely to hold by chance.
fn new_serial() -> u32 {
    /// Odd, so that all numbers come up before one repeats.
    const STEP: u32 = 0x9e37_79b9;
    static NEXT: AtomicU32 = AtomicU32::new(STEP);
    NEXT.fetch_add(STEP, Ordering::Relaxed)
}

/// What a launch runs on.
pub(super) struct Plan {
    /// The batch's row that the chunk starts at.
    pub start: usize,
    pub binding: RowBinding,
    pub options: Options,
    pub record_bytes: usize,
}

impl Plan {
    /// What is read back is the list, and from here on the records.
    fn records_offset(&self) -> usize {
        size_of::<Header>() + self.options.room as usize * size_of::<Entry>()
    }

    fn records_bytes(&self) -> usize {
        self.options.rows as usize * self.record_bytes
    }

    /// The place of the serial number takes a whole record.
    fn signed_bytes(&self) -> usize {
        self.records_bytes() + self.record_bytes
    }

    /// The timestamps come last, if there are any.
    fn clock_offset(&self) -> usize {
        (self.records_offset() + self.signed_bytes()).next_multiple_of(8)
    }
}

/// Rows that the device is working on.
pub(super) struct Submitted {
    pub time: Instant,
    buffers: Buffers,
    plan: Plan,
    passes: usize,
    sent: usize,
    readback: Buffer,
    submission: SubmissionIndex,
    /// It has a message for each buffer that is being mapped.
    mapped: Receiver<Result<(), BufferAsyncError>>,
}

impl Submitted {
    /// Sends the rows that wait in the buffers, if any, and starts the passes.
    pub fn new(
        context: &Context,
        mut buffers: Buffers,
        mut plan: Plan,
        passes: &[Pass],
    ) -> Result<Self> {
        plan.options.serial = new_serial();
        let sent = std::mem::take(&mut buffers.upload_bytes);
        let (list_bytes, records_bytes) = (plan.records_offset(), plan.signed_bytes());
        let (readback, submission, mapped) = context.guard(|| {
            let storage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
            let uniform =
                fit(context, &mut buffers.options, size_of::<Options>(), BufferUsages::UNIFORM);
            let records = fit(context, &mut buffers.records, records_bytes, storage);
            let list = fit(context, &mut buffers.list, list_bytes, storage);
            buffers.clock = buffers.clock.take().or_else(|| Clock::new(context));
            let (clock, back) = (buffers.clock.as_ref(), plan.clock_offset() + Clock::BYTES);
            let readback = fit(context, &mut buffers.readback, back, BufferUsages::MAP_READ);
            context.queue.write_buffer(uniform, 0, bytes_of(&plan.options));

            let mut encoder = context.device.create_command_encoder(&Default::default());
            let upload = buffers.upload.as_ref().filter(|_| sent > 0);
            if let Some(upload) = upload {
                upload.unmap();
                encoder.copy_buffer_to_buffer(upload, 0, &plan.binding.buffer, 0, sent as u64);
            }
            encoder.clear_buffer(records, 0, Some(records_bytes as u64));
            encoder.clear_buffer(list, 0, Some(size_of::<Header>() as u64));
            let mut compute = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                label: None,
                timestamp_writes: clock.map(Clock::around_pass),
            });
            for pass in passes {
                pass.encode(context, &mut compute, &plan, [uniform, records, list]);
            }
            drop(compute);
            let [list_bytes, records_bytes] = [list_bytes, records_bytes].map(|it| it as u64);
            encoder.copy_buffer_to_buffer(list, 0, readback, 0, list_bytes);
            encoder.copy_buffer_to_buffer(records, 0, readback, list_bytes, records_bytes);
            if let Some(clock) = clock {
                clock.copy_to(&mut encoder, readback, plan.clock_offset());
            }
            let commands = Some(encoder.finish());
            #[cfg(test)]
            let commands = commands.filter(|_| !context.faults.aborts.load(Ordering::Relaxed));
            let submission = context.queue.submit(commands).ok_or_else(lost)?;

            let (sender, mapped) = channel();
            let map = |buffer: &Buffer, mode, bytes: u64| {
                let sender = sender.clone();
                // Nobody listens to a chunk that was given up.
                buffer.map_async(mode, ..bytes, move |outcome| _ = sender.send(outcome));
            };
            map(readback, MapMode::Read, back as u64);
            if let Some(upload) = upload {
                map(upload, MapMode::Write, upload.size());
            }
            Ok((readback.clone(), submission, mapped))
        })?;
        let (time, passes) = (Instant::now(), passes.len());
        Ok(Self { time, buffers, plan, passes, sent, readback, submission, mapped })
    }

    pub fn rows(&self) -> usize {
        self.plan.options.rows as usize
    }

    /// Waits for the device, and reads the results back.
    pub fn read_back(mut self, context: &Context) -> Result<Completed> {
        let wait = |_| context.wait(&self.submission, &self.mapped)?.map_err(|_| lost());
        context.guard(|| (0..1 + usize::from(self.sent > 0)).try_for_each(wait))?;
        let (mut header, mut words, readback) = ([Header::zeroed()], [0_u32; 2], &self.readback);
        // What is read must start at a multiple of 8.
        let end = self.plan.records_offset() + self.plan.records_bytes();
        read(context, readback, end - end % 8, &mut words)?;
        // Metal does not report a submission that it has aborted.
        if words[end % 8 / size_of::<u32>()] != self.plan.options.serial {
            return Err(Error::Device("the device dropped a submission".into()));
        }
        read(context, readback, 0, &mut header)?;
        let (offered, plan) = (header[0].offered as usize, &self.plan);
        let Buffers { host_records, host_list, .. } = &mut self.buffers;
        try_resize(host_list, offered.min(plan.options.room as usize), Entry::zeroed())?;
        read(context, readback, size_of::<Header>(), host_list)?;

        try_resize(host_records, plan.records_bytes() / size_of::<u32>(), 0)?;
        let (width, passes) =
            (plan.record_bytes / size_of::<u32>(), Entry::pass_count(self.passes));
        let fetch = |start: usize, words: &mut [u32]| {
            read(context, readback, plan.records_offset() + start * size_of::<u32>(), words)?;
            let faults = words.iter().step_by(width).fold(0, |faults, word| faults | word ^ passes);
            if faults & Entry::PASS_BITS != 0 {
                return Err(Error::Device("a shader left rows unanswered".into()));
            }
            Ok(())
        };
        in_pieces(0, &mut host_records[..], PIECE_WORDS, &fetch, Result::and)?;
        #[cfg(test)]
        context.faults.corrupt(host_records, host_list);
        if context.meter.is_some() {
            self.account(context, header[0])?;
        }
        context.guard(|| {
            self.readback.unmap();
            Ok(Completed { buffers: self.buffers, plan: self.plan, offered })
        })
    }

    /// Adds this chunk to the context's usage.
    fn account(&self, context: &Context, header: Header) -> Result<()> {
        let (plan, mut stamps) = (&self.plan, [0; 2]);
        read(context, &self.readback, plan.clock_offset(), &mut stamps)?;
        let [nodes, primitives, tree_bytes] =
            header.counts.map(|[low, high]| u64::from(high) << 32 | u64::from(low));
        let mut usage = lock(&context.usage);
        usage.rows += u64::from(plan.options.rows);
        usage.bytes_sent += (self.sent + size_of::<Options>()) as u64;
        usage.bytes_received += (plan.records_offset() + plan.records_bytes()) as u64;
        usage.nodes += nodes;
        usage.primitives += primitives;
        usage.tree_bytes += tree_bytes;
        if self.buffers.clock.is_some() {
            *usage.shader_time.get_or_insert_default() += Clock::elapsed(context, stamps);
        }
        Ok(())
    }
}

/// Fills `out` from a mapped buffer.
fn read<T: Pod>(context: &Context, buffer: &Buffer, offset: usize, out: &mut [T]) -> Result<()> {
    let range = offset as u64..(offset + size_of_val(out)) as u64;
    if range.is_empty() {
        return Ok(());
    }
    context.guard(|| {
        cast_slice_mut(out).copy_from_slice(&buffer.get_mapped_range(range).map_err(|_| lost())?);
        Ok(())
    })
}

/// Rows that are back from the device.
pub(super) struct Completed {
    /// The device still has the rows, so the plan can run again with these.
    pub buffers: Buffers,
    pub plan: Plan,
    /// How many entries the shaders offered. If there was room for fewer, some are missing.
    pub offered: usize,
}

impl Completed {
    /// Its rows of the batch.
    pub fn rows(&self) -> Range<usize> {
        self.plan.start..self.plan.start + self.plan.options.rows as usize
    }

    pub fn results(&self) -> ChunkResults<'_> {
        let Buffers { host_records, host_list, .. } = &self.buffers;
        ChunkResults { start: self.plan.start, records: host_records, list: host_list }
    }
}

impl Pass<'_> {
    fn encode(
        &self,
        context: &Context,
        compute: &mut wgpu::ComputePass,
        plan: &Plan,
        [options, records, list]: [&Buffer; 3],
    ) {
        let RowBinding { buffer, bytes } = &plan.binding;
        let size = wgpu::BufferSize::new(bytes.end - bytes.start);
        let rows =
            BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: bytes.start, size });
        let walked = self.tree.iter().chain((!self.tree.is_empty()).then_some(list));
        let resources = [options.as_entire_binding(), records.as_entire_binding(), rows];
        let entries: Vec<_> = (0..)
            .zip(resources.into_iter().chain(walked.map(Buffer::as_entire_binding)))
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        let bindings = context.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        compute.set_pipeline(&self.pipeline);
        compute.set_bind_group(0, &bindings, &[]);
        compute.dispatch_workgroups(plan.options.rows.div_ceil(WORKGROUP), 1, 1);
    }
}
