//! Measuring what queries cost.

use std::time::Duration;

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
