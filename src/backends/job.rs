//! What a backend is asked to do.

use crate::driver::mesh::MeshSweepQuery;
use crate::driver::nearest::NearestQuery;
use crate::driver::pairs::Pairs;
use crate::driver::ray::{RayOutput, RayQuery};
use crate::driver::sweep::{SweepOutput, SweepPairs, SweepQuery};
use crate::driver::{Isa, Traverser, drive};
use crate::error::Result;
use crate::query::{HitsMut, ImpactsMut, NearestMut};

/// A query, and the place for its results. The rows' values are not checked yet.
pub(crate) enum Job<'a> {
    Rays(RayQuery<'a>, RayOutput<'a>),
    /// The query has the options, and the numbers that all rays share.
    #[cfg(feature = "gpu")]
    DeviceRays(RayQuery<'a>, &'a BufferRows<'a>, RayOutput<'a>),
    Nearest(NearestQuery<'a>, NearestMut<'a>),
    Sweeps(SweepQuery<'a>, SweepOutput<'a>),
    MeshSweeps(MeshSweepQuery<'a>, SweepOutput<'a>),
    Pairs(&'a Pairs<'a>, HitsMut<'a>),
    SweepPairs(&'a SweepPairs<'a>, ImpactsMut<'a>),
}

/// Rays in a caller's buffer, which is large enough for them. All places are in words.
#[cfg(feature = "gpu")]
pub(crate) struct BufferRows<'a> {
    pub buffer: &'a wgpu::Buffer,
    pub first: u64,
    pub stride: usize,
    /// Where a row has each of [`Rays::columns`](crate::Rays::columns), if it does.
    pub places: [Option<usize>; 8],
}

impl<'a> Job<'a> {
    /// The scene that a device needs for it.
    #[cfg(feature = "gpu")]
    pub(super) fn scene(&self) -> Option<&'a crate::scene::SceneData> {
        match self {
            Self::Rays(query, _) | Self::DeviceRays(query, ..) => Some(query.scene),
            Self::Nearest(query, _) => Some(query.scene),
            Self::Sweeps(query, _) => Some(query.scene),
            Self::MeshSweeps(..) | Self::Pairs(..) | Self::SweepPairs(..) => None,
        }
    }

    /// Answers the rows from `start` on with a traverser on the CPU. Returns how many were refined.
    pub(super) fn drive<T>(self, traverser: &T, isa: Isa, start: usize) -> Result<usize>
    where
        T: Traverser<RayQuery<'a>> + Traverser<NearestQuery<'a>> + Traverser<SweepQuery<'a>>,
        T: Traverser<MeshSweepQuery<'a>> + Traverser<Pairs<'a>> + Traverser<SweepPairs<'a>>,
    {
        match self {
            Self::Rays(query, out) => drive(&query, traverser, isa, start, out),
            #[cfg(feature = "gpu")]
            Self::DeviceRays(..) => Err(crate::error::Error::argument(
                "rays",
                "are on a device, so the scene must be built on the GPU backend",
            )),
            Self::Nearest(query, out) => drive(&query, traverser, isa, start, out),
            Self::Sweeps(query, out) => drive(&query, traverser, isa, start, out),
            Self::MeshSweeps(query, out) => drive(&query, traverser, isa, start, out),
            Self::Pairs(query, out) => drive(query, traverser, isa, start, out),
            Self::SweepPairs(query, out) => drive(query, traverser, isa, start, out),
        }
    }
}
