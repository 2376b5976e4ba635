//! One chunk's upload, dispatches and read-back.

use std::collections::HashMap;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut};
use wgpu::{Buffer, BufferAsyncError, BufferUsages, ComputePipeline, MapMode, SubmissionIndex};

use super::buffers::{Buffers, RowBinding, fit};
use super::clock::Clock;
use super::context::Context;
use super::handle::lost;
use super::layout::{ChunkResults, Entry, Header, Options};
use super::pace::Pace;
use super::shader::{Shader, Task, WORKGROUP};
use crate::error::{Error, Result};
use crate::memory::try_resize;
use crate::parallel::lock;
use crate::primitive::Kind;

/// What a pass has at one binding.
#[derive(Clone, Copy)]
pub(super) enum Slot<'a> {
    Unused,
    Rows,
    /// What comes back for each row, or stays in a caller's buffer.
    Records,
    /// What raw rows keep between their passes.
    States,
    List,
    Scene(&'a Buffer),
}

/// One dispatch over all rows of a chunk.
pub(super) struct Pass<'a> {
    pipeline: ComputePipeline,
    /// The bindings from 1 on.
    slots: Vec<Slot<'a>>,
}

/// What the device is to run on each chunk of a query.
pub(super) struct Passes<'a> {
    /// At least one.
    pub each: Vec<Pass<'a>>,
    /// Those that come from the scene.
    pub options: Options,
    pub task: Task,
    /// The number of primitives that staged rows' entries may name.
    pub ids: u32,
    /// The scene's, if chunks are sized by their time. A pair's work is small and fixed.
    pub paces: Option<&'a Mutex<HashMap<Task, Pace>>>,
}

impl<'a> Passes<'a> {
    /// One that needs no scene.
    pub fn alone(task: Task, pass: Pass<'a>) -> Self {
        Self { each: vec![pass], options: Options::default(), task, ids: 0, paces: None }
    }

    /// For pairs with this kind of primitive.
    pub fn of_pairs(context: &Context, task: Task, kind: Kind) -> Result<Self> {
        let pass = Pass::new(context, Shader::Staged(task, kind), &[Slot::Records, Slot::Rows])?;
        Ok(Self::alone(task, pass))
    }
}

/// A serial number, which stale memory is unlikely to hold by chance.
fn new_serial() -> u32 {
    /// Odd, so that all numbers come up before one repeats.
    const STEP: u32 = 0x9e37_79b9;
    static NEXT: AtomicU32 = AtomicU32::new(STEP);
    NEXT.fetch_add(STEP, Ordering::Relaxed)
}

/// The bytes that a row takes in each of a chunk's buffers.
#[derive(Clone, Copy, Default)]
pub(super) struct Sizes {
    pub row: usize,
    pub state: usize,
    /// Only one of these two is not 0: the second if its answer stays in a caller's buffer.
    pub record: usize,
    pub kept: usize,
    /// If it is over 1, so many rows in turn share a record, and no chunk parts them.
    pub run: usize,
}

/// A chunk's rows, once they are ready for the device.
pub(super) struct Supplied {
    pub rows: RowBinding,
    /// The part of a caller's buffer that takes the place of the records.
    pub target: Option<RowBinding>,
    pub options: Options,
}

/// What a launch runs on.
pub(super) struct Plan {
    /// The batch's row that the chunk starts at.
    pub start: usize,
    pub supplied: Supplied,
    pub sizes: Sizes,
}

/// What is read back is the list, the records, the serial number and any timestamps.
impl Plan {
    pub fn options(&self) -> &Options {
        &self.supplied.options
    }

    fn records_offset(&self) -> usize {
        size_of::<Header>() + self.options().room as usize * size_of::<Entry>()
    }

    /// For an even number of them, so that columns can begin at multiples of 8.
    fn records_bytes(&self) -> usize {
        (self.options().rows as usize / self.sizes.run.max(1)).next_multiple_of(2)
            * self.sizes.record
    }

    fn serial_offset(&self) -> usize {
        self.records_offset() + self.records_bytes()
    }

    fn clock_offset(&self) -> usize {
        self.serial_offset() + 8
    }
}

/// Rows that the device is working on.
pub(super) struct Submitted {
    pub time: Instant,
    buffers: Buffers,
    plan: Plan,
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
        plan.supplied.options.serial = new_serial();
        let sent = std::mem::take(&mut buffers.upload_bytes);
        let (list_bytes, records_bytes) = (plan.records_offset(), plan.records_bytes());
        let states_bytes = plan.options().rows as usize * plan.sizes.state;
        let (readback, submission, mapped) = context.guard(|| {
            let storage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
            let usage = BufferUsages::UNIFORM | BufferUsages::COPY_SRC;
            let uniform = fit(context, &mut buffers.options, size_of::<Options>(), usage);
            let records = fit(context, &mut buffers.records, records_bytes, storage);
            let states = fit(context, &mut buffers.states, states_bytes, storage);
            let list = fit(context, &mut buffers.list, list_bytes, storage);
            buffers.clock = buffers.clock.take().or_else(|| Clock::new(context));
            let (clock, back) = (buffers.clock.as_ref(), plan.clock_offset() + Clock::BYTES);
            let readback = fit(context, &mut buffers.readback, back, BufferUsages::MAP_READ);
            context.queue.write_buffer(uniform, 0, bytes_of(plan.options()));

            let mut encoder = context.device.create_command_encoder(&Default::default());
            let upload = buffers.upload.as_ref().filter(|_| sent > 0);
            if let Some(upload) = upload {
                upload.unmap();
                encoder.copy_buffer_to_buffer(
                    upload,
                    0,
                    &plan.supplied.rows.buffer,
                    0,
                    sent as u64,
                );
            }
            // A row begins as zeros in its state, or if it has none in its record.
            let (zeroed, bytes) =
                if states_bytes > 0 { (states, states_bytes) } else { (records, records_bytes) };
            encoder.clear_buffer(zeroed, 0, Some(bytes as u64));
            encoder.clear_buffer(list, 0, Some(size_of::<Header>() as u64));
            let mut compute = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                label: None,
                timestamp_writes: clock.map(Clock::around_pass),
            });
            for pass in passes {
                pass.encode(
                    context,
                    &mut compute,
                    &plan.supplied,
                    [uniform, records, states, list],
                );
            }
            drop(compute);
            for (from, offset, to, bytes) in [
                (list, 0, 0, list_bytes),
                (records, 0, list_bytes, records_bytes),
                (uniform, offset_of!(Options, serial), plan.serial_offset(), size_of::<u32>()),
            ] {
                encoder.copy_buffer_to_buffer(
                    from,
                    offset as u64,
                    readback,
                    to as u64,
                    bytes as u64,
                );
            }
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
        Ok(Self { time: Instant::now(), buffers, plan, sent, readback, submission, mapped })
    }

    pub fn rows(&self) -> usize {
        self.plan.options().rows as usize
    }

    /// Waits for the device, and reads the list back.
    pub fn read_back(self, context: &Context) -> Result<Completed<'_>> {
        let wait = |_| context.wait(&self.submission, &self.mapped)?.map_err(|_| lost());
        context.guard(|| (0..1 + usize::from(self.sent > 0)).try_for_each(wait))?;
        let Self { mut buffers, plan, readback, sent, .. } = self;
        let (mut header, mut serial) = ([Header::zeroed()], [0_u32]);
        read(context, &readback, plan.serial_offset(), &mut serial)?;
        // Metal does not report a submission that it has aborted.
        if serial != [plan.options().serial] {
            return Err(Error::Device("the device dropped a submission".into()));
        }
        read(context, &readback, 0, &mut header)?;
        let ([header], list) = (header, &mut buffers.host_list);
        try_resize(list, header.offered.min(plan.options().room) as usize, Entry::zeroed())?;
        read(context, &readback, size_of::<Header>(), list)?;
        #[cfg(test)]
        context.faults.corrupt(&mut [], list);
        let completed = Completed { context, buffers, plan, header, readback };
        if context.meter.is_some() {
            completed.account(sent)?;
        }
        Ok(completed)
    }
}

/// Lends some bytes of a mapped buffer, from a multiple of 8 on. `look` must not wait for other threads, which could
/// be stuck on a lost device while the view lasts.
fn view<R>(
    context: &Context,
    buffer: &Buffer,
    bytes: Range<usize>,
    look: impl FnOnce(&[u32]) -> R,
) -> Result<R> {
    if bytes.is_empty() {
        return Ok(look(&[]));
    }
    context.guard(|| {
        let view =
            buffer.get_mapped_range(bytes.start as u64..bytes.end as u64).map_err(|_| lost())?;
        Ok(look(cast_slice(&view)))
    })
}

/// Fills `out` from a mapped buffer.
fn read<T: Pod>(context: &Context, buffer: &Buffer, offset: usize, out: &mut [T]) -> Result<()> {
    view(context, buffer, offset..offset + size_of_val(out), |words| {
        cast_slice_mut(out).copy_from_slice(words)
    })
}

/// Rows that are back from the device.
pub(super) struct Completed<'a> {
    pub context: &'a Context,
    pub buffers: Buffers,
    pub plan: Plan,
    /// If the list had room for fewer entries than were offered, some are missing.
    pub header: Header,
    /// It is still mapped.
    readback: Buffer,
}

impl Completed<'_> {
    /// Its rows of the batch.
    pub fn rows(&self) -> Range<usize> {
        self.plan.start..self.plan.start + self.plan.options().rows as usize
    }

    /// Lends these words of the records, from an even one on, as [`view`] does.
    pub fn records<R>(&self, words: Range<usize>, look: impl FnOnce(&[u32]) -> R) -> Result<R> {
        let byte = |word| self.plan.records_offset() + word * size_of::<u32>();
        #[cfg(test)]
        let look = |words: &[u32]| {
            let mut words = words.to_vec();
            self.context.faults.corrupt(&mut words, &mut []);
            look(&words)
        };
        view(self.context, &self.readback, byte(words.start)..byte(words.end), look)
    }

    /// Those of staged rows, once they have been [verified](super::verify::staged).
    pub fn results(&self) -> ChunkResults<'_> {
        let Buffers { host_records, host_list, .. } = &self.buffers;
        ChunkResults { start: self.plan.start, records: host_records, list: host_list }
    }

    /// The device still has the rows, so the plan can run again with these buffers.
    pub fn close(self) -> Result<(Buffers, Plan)> {
        self.context.guard(|| {
            self.readback.unmap();
            Ok((self.buffers, self.plan))
        })
    }

    /// Adds this chunk to the context's usage.
    fn account(&self, sent: usize) -> Result<()> {
        let (Self { context, plan, .. }, mut stamps) = (self, [0; 2]);
        read(context, &self.readback, plan.clock_offset(), &mut stamps)?;
        let [nodes, primitives, tree_bytes] =
            self.header.counts.map(|[low, high]| u64::from(high) << 32 | u64::from(low));
        let mut usage = lock(&context.usage);
        usage.rows += u64::from(plan.options().rows);
        usage.bytes_sent += (sent + size_of::<Options>()) as u64;
        usage.bytes_received += plan.serial_offset() as u64;
        usage.nodes += nodes;
        usage.primitives += primitives;
        usage.tree_bytes += tree_bytes;
        if self.buffers.clock.is_some() {
            *usage.shader_time.get_or_insert_default() += Clock::elapsed(context, stamps);
        }
        Ok(())
    }
}

impl<'a> Pass<'a> {
    pub fn new(context: &Context, shader: Shader, slots: &[Slot<'a>]) -> Result<Self> {
        Ok(Self { pipeline: context.pipeline(shader)?, slots: slots.to_vec() })
    }

    fn encode(
        &self,
        context: &Context,
        compute: &mut wgpu::ComputePass,
        Supplied { rows, target, options }: &Supplied,
        [uniform, records, states, list]: [&Buffer; 4],
    ) {
        let resources = self.slots.iter().map(|slot| match slot {
            Slot::Unused => None,
            Slot::Rows => Some(rows.resource()),
            Slot::Records => {
                Some(target.as_ref().map_or(records.as_entire_binding(), RowBinding::resource))
            }
            Slot::States => Some(states.as_entire_binding()),
            Slot::List => Some(list.as_entire_binding()),
            Slot::Scene(buffer) => Some(buffer.as_entire_binding()),
        });
        let entries: Vec<_> = (0..)
            .zip([Some(uniform.as_entire_binding())].into_iter().chain(resources))
            .filter_map(|(binding, resource)| {
                Some(wgpu::BindGroupEntry { binding, resource: resource? })
            })
            .collect();
        let bindings = context.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        compute.set_pipeline(&self.pipeline);
        compute.set_bind_group(0, &bindings, &[]);
        compute.dispatch_workgroups(options.rows.div_ceil(WORKGROUP), 1, 1);
    }
}
