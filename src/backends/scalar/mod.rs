//! The reference: one row at a time, a recursive traversal of the tree in `f64`, and the exact predicates
//! on every primitive that it reaches.
//!
//! It takes any finite numbers, so the other backends send it the rare rows that `f32` cannot hold.

mod mesh;
mod visitors;

pub(super) use mesh::sweep_mesh_row;
use visitors::{AlongRay, FrameRay, NearPoint, PaddedPoint};

use super::{BackendInfo, Execute, Job, Resident};
use crate::driver::collect::Collectors;
use crate::driver::mesh::{MeshCollector, MeshSweepQuery};
use crate::driver::nearest::{NearestCollector, NearestQuery};
use crate::driver::pairs::{PairCollector, Pairs};
use crate::driver::ray::{RayQuery, TileCollector};
use crate::driver::sweep::{PairVerdicts, SweepCollector, SweepPairs, SweepQuery};
use crate::driver::tile::Row;
use crate::driver::{Isa, Traverser};
use crate::error::Result;
use crate::query::{BackendKind, Report};
use crate::vector::min;

/// The plain reference backend. It uses neither vector instructions nor the `f32` filter.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Scalar;

impl Scalar {
    /// The backend.
    pub fn new() -> Self {
        Self
    }

    /// Answers the rows from `start` on.
    pub(super) fn run_from(&self, start: usize, job: Job) -> Result<Report> {
        job.drive(self, self.isa(), start).map(|_| Report::new(BackendKind::Scalar, 0))
    }
}

impl Execute for Scalar {
    fn describe(&self) -> BackendInfo {
        BackendInfo { kind: BackendKind::Scalar, device: "CPU".into(), is_software: false }
    }

    fn isa(&self) -> Isa {
        Isa::scalar()
    }

    fn run(&self, job: Job, _: Option<&Resident>) -> Result<Report> {
        self.run_from(0, job)
    }
}

/// Examines every primitive whose box the ray may reach. Returns its collector's limit.
pub(super) fn trace_row(row: Row, collectors: &mut dyn Collectors) -> f64 {
    let (ray, scene, mut limit) = (row.ray(), row.tile.scene, collectors.limit(row.index));
    if ray.is_empty() {
        return limit;
    }
    let line = FrameRay::new(&ray, scene.frame());
    for tree in scene.trees() {
        let tmax = if collectors.query_kind().stays_at_origin(tree.kind) { 0.0 } else { ray.tmax };
        tree.traverse(&mut AlongRay::new(line.as_ref(), min(limit, tmax), &mut |id| {
            if row.is_visible(id) {
                limit = collectors.examine(row, id);
            }
            min(limit, tmax)
        }));
    }
    limit
}

/// Examines every primitive whose box the mover may reach.
pub(super) fn sweep_row(collector: &mut SweepCollector) {
    let (scene, frame) = (collector.scene, collector.scene.frame());
    let line = FrameRay::new(&collector.sweep.path(), frame);
    let line = line.and_then(|line| line.thickened(collector.sweep.body.half_extents(), frame));
    for tree in scene.trees() {
        tree.traverse(&mut AlongRay::new(line.as_ref(), collector.limit(), &mut |id| {
            collector.examine(id);
            collector.limit()
        }));
    }
}

/// Examines every primitive whose box may be near enough.
pub(super) fn nearest_row(collector: &mut NearestCollector) {
    let (scene, point) =
        (collector.scene, PaddedPoint::new(collector.point, collector.scene.frame()));
    let mut visitor = NearPoint { point, collector };
    scene.trees().iter().for_each(|tree| tree.traverse(&mut visitor));
}

impl Traverser<RayQuery<'_>> for Scalar {
    type Memory = ();

    fn traverse(&self, collector: &mut TileCollector, (): &mut ()) {
        collector.lend(|tile, collectors| {
            for index in 0..tile.len {
                trace_row(tile.row(index), collectors);
            }
        });
    }
}

impl Traverser<NearestQuery<'_>> for Scalar {
    type Memory = ();

    fn traverse(&self, collector: &mut NearestCollector, (): &mut ()) {
        nearest_row(collector);
    }
}

impl Traverser<SweepQuery<'_>> for Scalar {
    type Memory = ();

    fn traverse(&self, collector: &mut SweepCollector, (): &mut ()) {
        sweep_row(collector);
    }
}

impl Traverser<MeshSweepQuery<'_>> for Scalar {
    type Memory = ();

    fn traverse(&self, collector: &mut MeshCollector, (): &mut ()) {
        sweep_mesh_row(&mut collector.search);
    }
}

/// With no filter, every pair is left to the exact predicates.
impl Traverser<Pairs<'_>> for Scalar {
    type Memory = ();

    fn traverse(&self, _: &mut PairCollector, (): &mut ()) {}
}

impl Traverser<SweepPairs<'_>> for Scalar {
    type Memory = ();

    fn traverse(&self, _: &mut PairVerdicts, (): &mut ()) {}
}
