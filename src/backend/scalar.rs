//! The reference: one row at a time, a recursive walk of the tree in `f64`, and the exact predicates
//! on every primitive that it reaches.
//!
//! It takes any finite numbers, so the other backends send it the rare rows that `f32` cannot hold.

mod mesh;
pub(super) mod sweep;

use super::{Backend, BackendInfo, Execute, Job, Single, SingleTracer};
use crate::bounds::SLAB_DRIFT;
use crate::bvh::{Link, Node};
use crate::error::Result;
use crate::exact::{binary_exponent, times_power_of_two};
use crate::geom::{Ray, Rays};
use crate::host::Vectorizer;
use crate::host::cast::{Sink, Tracer};
use crate::host::collect::Collector;
use crate::host::nearest::{self, Search, Seeker};
use crate::host::tile::{Row, Tile};
use crate::query::{BackendKind, Report};
use crate::scene::{Frame, Tree, World};
use crate::vector::{Vec3, max, max_abs, min, norm_squared};

/// Origins are widened by this share (2^-48) of their largest coordinate, which covers every `f64`
/// rounding of a box test. Derivation: docs/numerics.md, "Tree boxes".
const PAD: f64 = 1.0 / (1_u64 << 48) as f64;

/// A ray counts as not moving along an axis with less than this share of its speed, and beyond the
/// reciprocal an origin is too far away to test boxes from.
const NEGLIGIBLE: f64 = 1e-100;

/// The plain reference backend. It uses neither vector instructions nor the `f32` filter.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Scalar;

impl Scalar {
    /// The backend.
    pub fn new() -> Self {
        Self
    }

    /// As [`Sink::fill`].
    pub(crate) fn cast(
        &self,
        sink: Sink,
        world: &World,
        rays: &Rays,
        start: usize,
    ) -> Result<usize> {
        sink.fill(world, rays, start, self)
    }
}

impl Backend for Scalar {
    fn info(&self) -> BackendInfo {
        BackendInfo { kind: BackendKind::Scalar, device: "CPU".into(), is_software: false }
    }
}

impl Execute for Scalar {
    fn single(&self) -> Single {
        Single { tracer: SingleTracer::Scalar, takes_batches: true }
    }

    fn run(&self, job: Job) -> Result<Report> {
        match job {
            Job::Pairs { pairs, out } => pairs.fill_exactly(out, 0),
            Job::Cast { scene, rays, sink } => self.cast(sink, scene.world, rays, 0),
            Job::Nearest { scene, query, out } => nearest::fill(out, scene.world, query, 0, self),
            Job::Sweep { scene, sweeps, sink } => sink.fill(scene.world, sweeps, 0, self),
            Job::SweepPairs { pairs, out } => pairs.fill_exactly(out, 0),
            Job::MeshSweep { scene, sweeps, mesh, sink } => {
                crate::host::mesh::fill(sink, scene.world, sweeps, mesh, self)
            }
        }?;
        Ok(Report::new(BackendKind::Scalar, 0))
    }
}

impl Vectorizer for Scalar {}

impl Tracer for Scalar {
    fn trace<C: Collector>(&self, tile: &Tile, collectors: &mut [C]) {
        for (index, collector) in collectors.iter_mut().enumerate() {
            trace_row(tile.row(index), collector);
        }
    }
}

/// Examines every primitive whose box the ray may reach.
pub(super) fn trace_row<C: Collector>(row: Row, collector: &mut C) {
    let (ray, world) = (row.ray(), row.tile.world);
    if ray.is_empty() {
        return;
    }
    let line = Line::new(&ray, &world.frame);
    for tree in &world.trees {
        let tmax = if C::GOAL.stays_at_origin(tree.kind) { 0.0 } else { ray.tmax };
        visit(tree, Link::ROOT, row, line.as_ref(), tmax, collector);
    }
}

fn visit(
    tree: &Tree,
    link: Link,
    row: Row,
    line: Option<&Line>,
    tmax: f64,
    collector: &mut impl Collector,
) {
    if link.is_leaf() {
        let admitted = tree.ids[link.slots()].iter().filter(|&&id| row.admits(id));
        return admitted.for_each(|&id| collector.examine(row, id));
    }
    let node = &tree.bvh.nodes[link.node()];
    for place in node.far_to_near(line.map_or(0, |line| line.octant)).rev() {
        let (child, limit) = (node.children[place], min(collector.limit(), tmax));
        if child != Link::NONE
            && limit >= 0.0
            && line.is_none_or(|line| line.reaches(node, place, limit))
        {
            visit(tree, child, row, line, tmax, collector);
        }
    }
}

/// A point in frame coordinates, as a small box that holds its true position.
struct Spot {
    low: Vec3,
    high: Vec3,
}

impl Spot {
    fn new(point: Vec3, frame: &Frame) -> Option<Self> {
        let point = frame.point(point);
        let pad = max_abs(point) * PAD + f64::from(SLAB_DRIFT);
        let spot = Self { low: point.map(|at| at - pad), high: point.map(|at| at + pad) };
        (max_abs(point) < 1.0 / NEGLIGIBLE).then_some(spot)
    }

    /// The least and the greatest step along `axis` that leads from here into a child's box.
    fn steps(&self, node: &Node, place: usize, axis: usize) -> [f64; 2] {
        let [low, high] = node.planes[axis].each_ref().map(|planes| f64::from(planes[place]));
        [low - self.high[axis], high - self.low[axis]]
    }
}

/// A ray in frame coordinates, its direction scaled by a power of two to a size near 1.
struct Line {
    origin: Spot,
    direction: Vec3,
    tmin: f64,
    /// The caller's `t` times 2 to this power is the line's.
    exponent: i32,
    octant: usize,
}

impl Line {
    /// `None` if even `f64` cannot hold it, and then every box counts as reached.
    fn new(ray: &Ray, frame: &Frame) -> Option<Self> {
        let direction = ray.rounded_direction();
        let size = Some(max_abs(direction)).filter(|size| size.is_finite())?;
        let shift = if size == 0.0 { 0 } else { binary_exponent(size) };
        let exponent = shift + binary_exponent(frame.scale);
        Some(Self {
            origin: Spot::new(ray.origin, frame)?,
            direction: direction.map(|component| times_power_of_two(component, -shift)),
            tmin: times_power_of_two(ray.tmin, exponent),
            exponent,
            octant: (0..3).map(|axis| usize::from(direction[axis] < 0.0) << axis).sum(),
        })
    }

    /// Whether the line may be in a child's box between `tmin` and the caller's `limit`.
    fn reaches(&self, node: &Node, place: usize, limit: f64) -> bool {
        let (mut entry, mut exit) = (self.tmin, times_power_of_two(limit, self.exponent));
        for (axis, speed) in self.direction.into_iter().enumerate() {
            let [least, greatest] = self.origin.steps(node, place, axis);
            if speed.abs() >= NEGLIGIBLE {
                entry = max(entry, min(least / speed, greatest / speed));
                exit = min(exit, max(least / speed, greatest / speed));
            } else if least > 0.0 || greatest < 0.0 {
                return false;
            }
        }
        entry <= exit
    }
}

impl Seeker for Scalar {
    fn seek(&self, search: &mut Search) {
        let world = search.world;
        let spot = Spot::new(search.point, &world.frame);
        for tree in &world.trees {
            approach(tree, Link::ROOT, spot.as_ref(), search);
        }
    }
}

/// Examines the primitives below `link` that may be within the search's limit, nearest box first.
fn approach(tree: &Tree, link: Link, spot: Option<&Spot>, search: &mut Search) {
    if link.is_leaf() {
        return tree.ids[link.slots()].iter().for_each(|&id| search.examine(id));
    }
    let node = &tree.bvh.nodes[link.node()];
    let distance = |place| {
        let gap = |[least, greatest]: [f64; 2]| max(max(least, -greatest), 0.0);
        spot.map_or(0.0, |spot| {
            norm_squared([0, 1, 2].map(|axis| gap(spot.steps(node, place, axis)))).sqrt()
        })
    };
    let mut children: [_; 8] = std::array::from_fn(|place| (distance(place), node.children[place]));
    children.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (distance, child) in children {
        if child != Link::NONE && distance <= search.limit() * search.world.frame.scale {
            approach(tree, child, spot, search);
        }
    }
}
