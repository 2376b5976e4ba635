//! Timing shaders on the device.

use std::time::Duration;

use wgpu::{Buffer, BufferUsages, CommandEncoder, QuerySet};

use super::handle::Handle;
use super::meter::Meter;

/// The timestamps around a chunk's shaders.
pub(super) struct Clock {
    stamps: QuerySet,
    resolved: Buffer,
}

impl Clock {
    pub const BYTES: usize = size_of::<[u64; 2]>();

    /// `None` unless time is metered and the device can tell it. Call it under a guard.
    pub fn new(handle: &Handle) -> Option<Self> {
        let can_tell = handle.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        (handle.meter == Some(Meter::Time) && can_tell).then(|| Self {
            stamps: handle.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: Some("bulkcast"),
                ty: wgpu::QueryType::Timestamp,
                count: 2,
            }),
            resolved: handle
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

    pub fn elapsed(handle: &Handle, [start, end]: [u64; 2]) -> Duration {
        let tick = f64::from(handle.queue.get_timestamp_period());
        Duration::from_nanos((end.saturating_sub(start) as f64 * tick) as u64)
    }
}
