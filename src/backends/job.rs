//! What a backend is asked to do.

#[cfg(feature = "gpu")]
use crate::driver::collect::RayQueryKind;
use crate::driver::exposure::{ExposureJob, Occlusion};
use crate::driver::inside::{InsideJob, InsideOutput, InsideSteps};
use crate::driver::mesh::MeshSweepQuery;
use crate::driver::nearest::NearestQuery;
use crate::driver::pairs::Pairs;
use crate::driver::ray::{RayOutput, RayQuery};
use crate::driver::sweep::{SweepOutput, SweepPairs, SweepQuery};
use crate::driver::within::{WithinOutput, WithinQuery};
use crate::driver::{Isa, Traverser, drive};
use crate::error::Result;
#[cfg(feature = "gpu")]
use crate::query::Rays;
use crate::query::{CPU_POINTS, ExposureMut, HitsMut, ImpactsMut, NearestMut, Report};
use crate::scene::SceneData;
use crate::sensors::Scan;

/// The rays of a scan that are made at a time for the CPU: enough for a picture's to be put in order.
const SCAN_BLOCK: usize = 1 << 17;

/// A query, and the place for its results. The rows' values are not checked yet.
pub(crate) enum Job<'a> {
    Rays(RayQuery<'a>, RayOutput<'a>),
    /// The query has the options, and the numbers that all rays share.
    #[cfg(feature = "gpu")]
    DeviceRays(RayQuery<'a>, &'a BufferRows<'a>, RayOutput<'a>),
    /// The scan's options have passed their checks.
    Scan(&'a SceneData, &'a Scan<'a>, RayOutput<'a>),
    /// Closest, any or count.
    #[cfg(feature = "gpu")]
    IntoBuffer(&'a SceneData, RaySource<'a>, RayQueryKind, Target<'a>),
    Exposure(ExposureJob<'a>, ExposureMut<'a>),
    Nearest(NearestQuery<'a>, NearestMut<'a>),
    /// A [plain](crate::PointQuery::is_plain_grid) grid. This and the next have all their rows at once.
    NearestOnGrid(NearestQuery<'a>, NearestMut<'a>),
    Inside(InsideJob<'a>, InsideOutput<'a>),
    Within(WithinQuery<'a>, WithinOutput<'a>),
    Sweeps(SweepQuery<'a>, SweepOutput<'a>),
    MeshSweeps(MeshSweepQuery<'a>, SweepOutput<'a>),
    Pairs(&'a Pairs<'a>, HitsMut<'a>),
    SweepPairs(&'a SweepPairs<'a>, ImpactsMut<'a>),
}

/// Rays in a caller's buffer, which is large enough for them. All places are in words.
#[cfg(feature = "gpu")]
#[derive(Clone, Copy, Debug)]
pub(crate) struct BufferRows<'a> {
    pub buffer: &'a wgpu::Buffer,
    pub first: u64,
    pub stride: usize,
    /// Where a row has each of [`Rays::columns`](crate::Rays::columns), if it does.
    pub places: [Option<usize>; 8],
}

#[cfg(feature = "gpu")]
#[derive(Clone, Copy)]
pub(crate) enum RaySource<'a> {
    Host(&'a Rays<'a>),
    /// The first has the options, and the numbers that all rays share.
    Buffer(&'a Rays<'a>, &'a BufferRows<'a>),
    Scan(&'a Scan<'a>),
}

#[cfg(feature = "gpu")]
impl<'a> RaySource<'a> {
    /// With whatever numbers the host has.
    pub fn options(&self) -> Rays<'a> {
        match *self {
            Self::Host(rays) | Self::Buffer(rays, _) => *rays,
            Self::Scan(scan) => scan.options(),
        }
    }
}

/// The place for some rows' answers in a caller's buffer, which is large enough for them.
#[cfg(feature = "gpu")]
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub buffer: &'a wgpu::Buffer,
    /// In words: where they begin, and the size of each.
    pub first: u64,
    pub words: usize,
    pub rows: usize,
}

impl<'a> Job<'a> {
    /// The scene that a device needs for it.
    #[cfg(feature = "gpu")]
    pub(super) fn scene(&self) -> Option<&'a SceneData> {
        match self {
            Self::Rays(query, _) | Self::DeviceRays(query, ..) => Some(query.scene),
            Self::Scan(scene, ..) | Self::IntoBuffer(scene, ..) => Some(scene),
            Self::Exposure(job, _) => Some(job.scene),
            Self::Nearest(query, _) | Self::NearestOnGrid(query, _) => Some(query.scene),
            Self::Inside(job, _) => Some(job.scene),
            Self::Within(query, _) => Some(query.scene),
            Self::Sweeps(query, _) => Some(query.scene),
            Self::MeshSweeps(..) | Self::Pairs(..) | Self::SweepPairs(..) => None,
        }
    }

    /// Answers the rows from `start` on by `run(first row, job)`, which never gets a scan, or a grid's nearest points:
    /// the host writes those rows out.
    pub(super) fn with_rows(
        self,
        start: usize,
        run: &dyn Fn(usize, Job) -> Result<Report>,
    ) -> Result<Report> {
        match self {
            Self::Scan(scene, scan, out) => {
                scan.in_blocks(start, out, SCAN_BLOCK, &|rays, _, out| {
                    run(0, Job::Rays(RayQuery { scene, rays }, out))
                })
            }
            Self::NearestOnGrid(NearestQuery { scene, points }, out) => {
                points.in_blocks(out, CPU_POINTS, &|points, out| {
                    run(0, Job::Nearest(NearestQuery { scene, points }, out))
                })
            }
            _ => run(start, self),
        }
    }

    /// Answers the rows from `start` on with a traverser on the CPU. Returns how many were refined.
    pub(super) fn drive<T>(self, traverser: &T, isa: Isa, start: usize) -> Result<usize>
    where
        T: Occlusion + InsideSteps + Traverser<WithinQuery<'a>>,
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
            #[cfg(feature = "gpu")]
            Self::IntoBuffer(..) => Err(crate::error::Error::argument(
                "results",
                "are to stay on a device, so the scene must be built on the GPU backend",
            )),
            Self::Scan(..) | Self::NearestOnGrid(..) => {
                unreachable!("its rows have been written out")
            }
            Self::Exposure(job, out) => job.drive(traverser, isa, start, out),
            Self::Nearest(query, out) => drive(&query, traverser, isa, start, out),
            Self::Inside(job, out) => job.run(traverser, out).map(|report| report.refined),
            Self::Within(query, out) => drive(&query, traverser, isa, start, out),
            Self::Sweeps(query, out) => drive(&query, traverser, isa, start, out),
            Self::MeshSweeps(query, out) => drive(&query, traverser, isa, start, out),
            Self::Pairs(query, out) => drive(query, traverser, isa, start, out),
            Self::SweepPairs(query, out) => drive(query, traverser, isa, start, out),
        }
    }
}
