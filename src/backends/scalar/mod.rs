//! The reference: one row at a time, a recursive traversal of the tree in `f64`, and the exact predicates
//! on every primitive that it reaches.
//!
//! It takes any finite numbers, so the other backends send it the rare rows that `f32` cannot hold.

mod mesh;

#[cfg(feature = "simd")]
pub(super) use mesh::sweep_mesh_in;

use super::{BackendInfo, Execute, Job, Resident};
use crate::driver::collect::{Any, Collectors};
use crate::driver::exposure::Occlusion;
use crate::driver::inside::{CapFilter, InsideSteps};
use crate::driver::mesh::{MeshCollector, MeshSweepQuery};
use crate::driver::nearest::{NearestCollector, NearestQuery};
use crate::driver::pairs::{PairCollector, Pairs};
use crate::driver::ray::{RayOutput, RayQuery, TileCollector};
use crate::driver::sweep::{PairVerdicts, SweepCollector, SweepPairs, SweepQuery};
use crate::driver::tile::{Row, Tile};
use crate::driver::within::{WithinCollector, WithinQuery};
use crate::driver::{Isa, TILE, Traverser};
use crate::error::Result;
use crate::query::{BackendKind, Report};
use crate::scene::{AlongRay, FrameRay, NearPoint, Placed};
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
        job.with_rows(start, &|start, job| {
            job.drive(self, Isa::scalar(), start).map(|_| Report::new(BackendKind::Scalar, 0))
        })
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

/// Examines every primitive whose box the ray may reach.
pub(super) fn trace_row(row: Row, collectors: &mut dyn Collectors) {
    let (ray, limit) = (row.ray(), collectors.limit(row.index));
    let mut visit = |placed: &Placed| min(trace_in(placed, row, collectors), ray.tmax);
    row.tile.scene.along((&ray, [0.0; 3]), &row.visibility(), min(limit, ray.tmax), &mut visit);
}

/// The same within one cell. Returns the collector's limit.
pub(super) fn trace_in(placed: &Placed, row: Row, collectors: &mut dyn Collectors) -> f64 {
    let (ray, view, mut limit) = (row.ray(), placed.view(), collectors.limit(row.index));
    if ray.is_empty() {
        return limit;
    }
    let line = FrameRay::new(&ray, &view.frame);
    for tree in &placed.cell.trees {
        let tmax = if collectors.query_kind().stays_at_origin(tree.kind) { 0.0 } else { ray.tmax };
        view.nodes(tree).traverse(&mut AlongRay::new(
            line.as_ref(),
            min(limit, tmax),
            &mut |link| {
                for name in tree.ids[link.slots()].iter().filter_map(|&id| placed.visible(id)) {
                    limit = collectors.examine(row, name);
                }
                min(limit, tmax)
            },
        ));
    }
    limit
}

/// Examines every primitive of a cell whose box the mover may reach.
pub(super) fn sweep_in(placed: &Placed, collector: &mut SweepCollector) {
    let view = placed.view();
    let line = FrameRay::new(&collector.sweep.path(), &view.frame);
    let line =
        line.and_then(|line| line.thickened(collector.sweep.body.half_extents(), &view.frame));
    for tree in &placed.cell.trees {
        view.nodes(tree).traverse(&mut AlongRay::new(
            line.as_ref(),
            collector.limit(),
            &mut |link| {
                let names = tree.ids[link.slots()].iter().filter_map(|&id| placed.visible(id));
                names.for_each(|name| collector.examine(name));
                collector.limit()
            },
        ));
    }
}

/// Examines every primitive of a cell whose box may be near enough.
pub(super) fn nearest_in(placed: &Placed, collector: &mut NearestCollector) {
    let (view, point) = (placed.view(), collector.point);
    let is_far = placed.cell.is_far(view.frame.point(point));
    for tree in &placed.cell.trees {
        view.nodes(tree).traverse(&mut NearPoint::new(
            point,
            &view.frame,
            collector.limit(),
            &mut |link| {
                for name in tree.ids[link.slots()].iter().filter_map(|&id| placed.visible(id)) {
                    if is_far { collector.examine_from_afar(name) } else { collector.examine(name) }
                }
                collector.limit()
            },
        ));
    }
}

/// Examines every primitive of a cell whose box may be within the radius.
pub(super) fn within_in(placed: &Placed, collector: &mut WithinCollector) {
    let (view, point, radius) = (placed.view(), collector.point, collector.radius);
    for tree in &placed.cell.trees {
        view.nodes(tree).traverse(&mut NearPoint::new(point, &view.frame, radius, &mut |link| {
            let seen = tree.ids[link.slots()].iter().filter(|&&id| placed.sees(id));
            seen.for_each(|&id| collector.examine(placed, id));
            radius
        }));
    }
}

impl Traverser<WithinQuery<'_>> for Scalar {
    type Memory = ();

    fn traverse(&self, collector: &mut WithinCollector, (): &mut ()) {
        collector.each_cell(&mut |collector, placed| within_in(placed, collector));
    }
}

/// With no filter, every point gets the sum over its boundary's edges.
impl InsideSteps for Scalar {
    fn isa(&self) -> Isa {
        Isa::scalar()
    }

    fn cast(&self, query: RayQuery, start: usize, out: RayOutput) -> Result<Report> {
        self.run_from(start, Job::Rays(query, out))
    }

    fn filter(&self) -> Option<&dyn CapFilter> {
        None
    }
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

impl Occlusion for Scalar {
    fn occlude(&self, tile: &Tile, blocked: &mut [bool], _: bool) {
        let mut collectors = &mut [Any::default(); TILE][..tile.len];
        for (index, is_blocked) in blocked.iter_mut().enumerate().filter(|(_, it)| !**it) {
            trace_row(tile.row(index), &mut collectors);
            *is_blocked = collectors[index].0;
        }
    }
}

impl Traverser<NearestQuery<'_>> for Scalar {
    type Memory = ();

    fn traverse(&self, collector: &mut NearestCollector, (): &mut ()) {
        collector.each_cell(&mut |collector, placed| nearest_in(placed, collector));
    }
}

impl Traverser<SweepQuery<'_>> for Scalar {
    type Memory = ();

    fn traverse(&self, collector: &mut SweepCollector, (): &mut ()) {
        collector.each_cell(&mut |collector, placed| sweep_in(placed, collector));
    }
}

impl Traverser<MeshSweepQuery<'_>> for Scalar {
    type Memory = ();

    fn traverse(&self, collector: &mut MeshCollector, (): &mut ()) {
        let search = &mut collector.search;
        search.each_cell(search.path, &mut |search, placed| mesh::sweep_mesh_in(placed, search));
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
