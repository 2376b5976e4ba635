//! The collector of mesh sweeps: their rules, applied to pairs of a face and a primitive in any order.

use super::open::{TouchingCones, covering};
use super::{FaceHit, MeshRow};
use crate::error_bounds::PLACEMENT_ERROR;
use crate::geom::{Ray, Side, Sides};
use crate::memory::{self, TryGrow};
use crate::predicate::mesh::{
    ExactVector, Obstacle, Pair, Polytope, SeparatingAxis, Separation, has_way_out,
};
use crate::predicate::sweep::{EARLINESS, RoundPair};
use crate::primitive::{Aabb, Shape};
use crate::scene::{Name, PairVisitor, Placed};
use crate::vector::{Each, Vec3, add, max_abs, min, scale, sub, sum_abs};

/// Hits within this share of the first one's time count as tied with it.
pub(super) const TIE: f64 = EARLINESS;

/// How many planes a search remembers: enough for a floor, two walls and a ceiling.
const PLANES: usize = 4;

/// One search's state.
pub(crate) struct MeshSearch<'a> {
    pub row: MeshRow<'a>,
    /// The row's path, or its start alone.
    pub path: ExactVector,
    limit: f64,
    /// In no order. Those that came after a much earlier one are left out.
    touches: Vec<FaceHit>,
    first: Option<FaceHit>,
    planes: Vec<Plane>,
    pub(super) touching: TouchingCones,
    /// Whether the filter left one of the decisions undecided.
    pub refined: bool,
    /// An error once a list has been refused memory.
    pub(super) outcome: memory::Result<()>,
}

/// The plane of a triangle that a face touches.
struct Plane {
    normal: SeparatingAxis,
    point: Vec3,
    /// Whether the whole mover stays on the side of the normal, as it does on a floor.
    is_clear: bool,
}

impl<'a> MeshSearch<'a> {
    pub(super) fn new(row: MeshRow<'a>, path: ExactVector) -> Self {
        Self {
            row,
            path,
            limit: 1.0,
            touches: Vec::new(),
            first: None,
            planes: Vec::new(),
            touching: TouchingCones::Sides(Vec::new()),
            refined: false,
            outcome: Ok(()),
        }
    }

    /// Ends the search unless a list has `grown`.
    #[inline]
    pub fn stop_unless(&mut self, grown: memory::Result<()>) {
        if grown.is_err() {
            (self.outcome, self.limit) = (grown, -1.0);
        }
    }

    /// Calls `traverse` with each placed cell that the mover may reach on `path`, while any can matter.
    #[inline]
    pub fn each_cell(&mut self, path: ExactVector, traverse: &mut dyn FnMut(&mut Self, &Placed)) {
        let (MeshRow { scene, mesh, visibility, .. }, Aabb { min, max }) =
            (self.row, self.row.mesh.bounds);
        let size = sum_abs(path.from) + sum_abs(path.to) + max_abs(mesh.bounds.reach());
        // The box's centre takes the place of the mesh's origin, which may be far from it.
        let (center, half) = if size < f64::MAX / 4.0 {
            let pad = [size * PLACEMENT_ERROR + f64::MIN_POSITIVE; 3];
            (scale(add(min, max), 0.5), add(scale(sub(max, min), 0.5), pad))
        } else {
            ([0.0; 3], mesh.bounds.reach())
        };
        let [from, to] = [path.from, path.to].each(|end| add(end, center));
        scene.along((&Ray::segment(from, to), half), &visibility, self.limit, &mut |placed| {
            traverse(self, placed);
            self.limit
        });
    }

    /// The name of a primitive, unless it is hidden or can no longer be the answer.
    #[inline(always)]
    pub(super) fn name(&self, placed: &Placed, id: u32) -> Option<Name> {
        let is_beaten =
            |name: &Name| self.first.is_some_and(|first| first.overlapped && first.name < *name);
        placed.visible(id).filter(|name| self.limit >= 0.0 && !is_beaten(name))
    }

    /// The primitive, unless its sides or a clear plane rule it out.
    pub(super) fn shape(&self, name: Name) -> Option<Shape> {
        let shape = self.row.scene.shape(name);
        let Some(triangle) = shape.as_triangle() else { return Some(shape) };
        let is_kept = self.row.sides == Sides::Both || {
            let facing = SeparatingAxis::normal(triangle.corners).along(&self.row.path);
            facing.is_ne() && self.row.sides.keep(Side::front_if(facing.is_lt()))
        };
        let is_cleared = || self.planes.iter().any(|it| it.is_clear && it.holds(&triangle.corners));
        (is_kept && !is_cleared()).then_some(shape)
    }

    /// Decides one face against one primitive.
    fn examine(&mut self, name: Name, index: u32) {
        let Some(shape) = self.shape(name) else { return };
        self.refined = true;
        let (face, is_solid) = (self.row.mesh.face(index), self.row.mesh.is_solid);
        // A face of no area bounds nothing, but is a part of an open mesh.
        let counts = || !is_solid || !SeparatingAxis::normal(face).is_zero();
        let touch = |entry: Option<f64>| FaceHit {
            t: entry.unwrap_or(0.0),
            overlapped: entry.is_none(),
            name,
            face: Some(index),
        };
        match &Obstacle::new(&shape, self.path) {
            Some(Obstacle::Flat(polytope)) => {
                let pair = Pair::new(face, polytope);
                match pair.separation() {
                    Separation::Entering if counts() => self.note(touch(pair.entry())),
                    Separation::Touching(side) if !is_solid => {
                        let grown = self.touching.add(&pair, side, touch);
                        self.stop_unless(grown);
                        self.is_clear_of(polytope, side);
                    }
                    Separation::Touching(side)
                        if !self.is_clear_of(polytope, side) && self.row.cuts_in(&pair) =>
                    {
                        self.note(FaceHit { overlapped: false, ..touch(pair.entry()) });
                    }
                    _ => {}
                }
            }
            Some(Obstacle::Round(capsule)) => {
                let pair = RoundPair::new(face, capsule, self.path.from, self.path.to);
                if pair.enters() && counts() {
                    self.note(touch(pair.entry()));
                } else if !is_solid && let Some(side) = pair.touching_side() {
                    let grown = self.touching.add_round(side, || touch(pair.entry()));
                    self.stop_unless(grown);
                }
            }
            None => {}
        }
    }

    /// Whether `polytope` is flat, and `side` is its normal and has the whole mover ahead of it throughout.
    /// Then no other triangle of that plane needs a look.
    fn is_clear_of(&mut self, polytope: &Polytope, side: SeparatingAxis) -> bool {
        let is_normal = polytope.plane().is_some_and(|plane| plane == side || plane == -side);
        if !is_normal || matches!(self.touching, TouchingCones::Cones(_)) {
            return false;
        }
        let is_same = |it: &&Plane| it.holds(polytope.corners());
        if let Some(known) = self.planes.iter().find(is_same) {
            return known.is_clear;
        }
        let (point, position) = (polytope.corners()[0], side.nearer_end(&self.path));
        let is_clear = self.row.mesh.is_ahead(&side, point, position);
        if self.planes.len() == PLANES {
            self.planes.remove(0);
        }
        self.planes.push(Plane { normal: side, point, is_clear });
        is_clear
    }

    /// Takes a hit.
    pub(super) fn note(&mut self, mut touch: FaceHit) {
        touch.overlapped |= self.path.is_zero();
        if touch.t > self.limit {
            return;
        }
        if self.first.is_none_or(|first| touch.rank() < first.rank()) {
            self.first = Some(touch);
        }
        if !touch.overlapped {
            // Finished times are early, so a hit that is truly a little later can still be tied.
            self.limit =
                min(self.limit, touch.t * (1.0 + TIE + 2.0 * EARLINESS) + 4.0 * f64::MIN_POSITIVE);
            let grown = self.touches.try_push(touch);
            self.stop_unless(grown);
        } else if !(self.row.is_canonical && self.path.is_zero()) {
            self.limit = -1.0;
        }
    }

    /// Ends a traversal for an open mesh. Returns whether a second must gather the cones of the pairs that touch.
    pub(super) fn needs_cones(&mut self) -> bool {
        let entered = self.first.map_or(f64::INFINITY, |first| first.t);
        match std::mem::replace(&mut self.touching, TouchingCones::Unknown) {
            TouchingCones::Cones(cones) => {
                let noted = covering(cones, entered).map(|all| all.for_each(|it| self.note(it)));
                self.stop_unless(noted);
            }
            TouchingCones::Sides(sides) if entered == 0.0 || has_way_out(&sides) => {}
            TouchingCones::Unknown if entered == 0.0 => {}
            TouchingCones::Sides(_) | TouchingCones::Unknown => {
                self.touching = TouchingCones::Cones(Vec::new());
                self.planes.clear();
                return true;
            }
        }
        false
    }

    /// The least hit.
    pub(super) fn first(&self) -> Option<FaceHit> {
        self.first
    }

    /// The hits at the time of the first, in order.
    pub(super) fn ties(&mut self) -> &[FaceHit] {
        let last = self.first.map_or(0.0, |first| first.t * (1.0 + TIE));
        self.touches.retain(|touch| touch.t <= last);
        self.touches.sort_unstable_by_key(FaceHit::rank);
        self.touches.dedup_by_key(|touch| (touch.name, touch.face));
        &self.touches
    }
}

impl PairVisitor for MeshSearch<'_> {
    #[cfg(feature = "simd")]
    #[inline]
    fn wants(&self, placed: &Placed, id: u32) -> bool {
        let needs_no_shape = self.row.sides == Sides::Both && self.planes.is_empty();
        self.name(placed, id).is_some_and(|name| needs_no_shape || self.shape(name).is_some())
    }

    fn visit_pair(&mut self, placed: &Placed, id: u32, face: u32) {
        if let Some(name) = self.name(placed, id) {
            self.examine(name, face);
        }
    }

    #[inline(always)]
    fn limit(&self) -> f64 {
        self.limit
    }
}

impl Plane {
    fn holds(&self, points: &[Vec3]) -> bool {
        points.iter().all(|&to| self.normal.along(&ExactVector { from: self.point, to }).is_eq())
    }
}
