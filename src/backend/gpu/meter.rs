//! Measuring what queries cost.

use std::time::Duration;

use wgpu::{Buffer, BufferUsages, CommandEncoder, QuerySet};

use super::context::Context;

/// What a [metered](super::Gpu::metered) backend measures, beside rows and transfers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Meter {
    /// The work in the trees, which is the same on any adapter. Counting it slows the shaders.
    Steps,
    /// The shaders' time, if the device has [`wgpu::Features::TIMESTAMP_QUERY`].
    Time,
}

/// What queries have cost. Work that had to be repeated counts again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The rows that shaders ran on.
    pub rows: u64,
    /// The bytes of rows and options that went to the device. Scenes do not count.
    pub bytes_sent: u64,
    /// The bytes that came back.
    pub bytes_received: u64,
    /// With [`Meter::Steps`], the nodes whose boxes were tested.
    pub nodes: u64,
    /// With [`Meter::Steps`], the primitives that were tested.
    pub primitives: u64,
    /// The bytes that the shaders read for those nodes and primitives.
    pub tree_bytes: u64,
    /// With [`Meter::Time`], how long the shaders ran, if the device can tell.
    pub shader_time: Option<Duration>,
}

/// The timestamps around a chunk's shaders.
pub(super) struct Clock {
    stamps: QuerySet,
    resolved: Buffer,
}

impl Clock {
    pub const BYTES: usize = size_of::<[u64; 2]>();

    /// `None` unless time is metered and the device can tell it. Call it under a guard.
    pub fn new(context: &Context) -> Option<Self> {
        let can_tell = context.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        (context.meter == Some(Meter::Time) && can_tell).then(|| Self {
            stamps: context.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: Some("bulkcast"),
                ty: wgpu::QueryType::Timestamp,
                count: 2,
            }),
            resolved: context
                .buffer(Self::BYTES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
        })
    }

    pub fn around_pass(&self) -> wgpu::ComputePassTimestampWrites<'_> {
        wgpu::ComputePassTimestampWrites {
            query_set: &self.stamps,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        }
    }

    pub fn copy_to(&self, encoder: &mut CommandEncoder, buffer: &Buffer, offset: usize) {
        encoder.resolve_query_set(&self.stamps, 0..2, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, buffer, offset as u64, Self::BYTES as u64);
    }

    pub fn elapsed(context: &Context, [start, end]: [u64; 2]) -> Duration {
        let tick = f64::from(context.queue.get_timestamp_period());
        Duration::from_nanos((end.saturating_sub(start) as f64 * tick) as u64)
    }
}
