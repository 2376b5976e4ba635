//! The collector of mesh sweeps: their rules, applied to pairs of a face and a primitive in any order.

use super::Row;
use super::open::Hindrances;
use crate::geom::{Shape, Side, Sides};
use crate::predicate::mesh::{Arrow, Axis, BallMeeting, BallPair, Hull, Meeting, Pair};
use crate::predicate::sweep::EARLINESS;
use crate::vector::{Vec3, min};

/// Hits within this share of the first one's time count as tied with it.
pub(super) const TIE: f64 = EARLINESS;

/// How many planes a search remembers: enough for a floor, two walls and a ceiling.
const PLANES: usize = 4;

/// One search's state.
pub(crate) struct MeshSearch<'a> {
    pub row: Row<'a>,
    /// The row's path, or its start alone.
    pub path: Arrow,
    limit: f64,
    /// In no order. Those that came after a much earlier one are left out.
    pub(super) touches: Vec<Touch>,
    first: Option<Touch>,
    planes: Vec<Plane>,
    pub(super) hindrances: Hindrances,
    /// Whether the filter left one of the decisions open.
    pub refined: bool,
}

/// A hit of one primitive.
#[derive(Clone, Copy, Debug)]
pub(super) struct Touch {
    pub t: f64,
    pub overlapped: bool,
    pub id: u32,
    /// `None` if the primitive is within the mover.
    pub face: Option<u32>,
}

impl Touch {
    pub fn rank(&self) -> (u64, bool, u32, Option<u32>) {
        (self.t.to_bits(), !self.overlapped, self.id, self.face)
    }
}

/// The plane of a triangle that a face touches.
struct Plane {
    normal: Axis,
    point: Vec3,
    /// Whether the whole mover stays on the side of the normal, as it does on a floor.
    is_clear: bool,
}

impl<'a> MeshSearch<'a> {
    pub(super) fn new(row: Row<'a>, path: Arrow) -> Self {
        Self {
            row,
            path,
            limit: 1.0,
            touches: Vec::new(),
            first: None,
            planes: Vec::new(),
            hindrances: Hindrances::Sides(Vec::new()),
            refined: false,
        }
    }

    /// No pair that first touches after this time can change the answer. It is negative once nothing
    /// at all can.
    #[inline(always)]
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// Whether any face could change the answer by meeting this primitive.
    #[inline]
    pub fn wants(&self, id: u32) -> bool {
        let is_open = self.row.sides == Sides::Both && self.planes.is_empty();
        self.admits(id) && (is_open || self.shape(id).is_some())
    }

    #[inline(always)]
    fn admits(&self, id: u32) -> bool {
        let is_beaten = self.first.is_some_and(|first| first.overlapped && first.id < id);
        self.limit >= 0.0 && !is_beaten && self.row.sight.admits(self.row.world, id)
    }

    /// The primitive, if it is [wanted](Self::wants).
    pub(super) fn shape(&self, id: u32) -> Option<Shape> {
        let shape = self.admits(id).then(|| self.row.world.bodies.shape(id))?;
        let Shape::Triangle(triangle) = shape else { return Some(shape) };
        let is_kept = self.row.sides == Sides::Both || {
            let facing = Axis::normal(triangle.corners).along(&self.row.path);
            facing.is_ne() && self.row.sides.keep(Side::front_if(facing.is_lt()))
        };
        let is_cleared = || self.planes.iter().any(|it| it.is_clear && it.holds(&triangle.corners));
        (is_kept && !is_cleared()).then_some(shape)
    }

    /// Decides one face against one primitive.
    pub fn examine(&mut self, id: u32, index: u32) {
        let Some(shape) = self.shape(id) else { return };
        self.refined = true;
        let (face, is_solid) = (self.row.mesh.face(index), self.row.mesh.is_solid);
        // A face of no area bounds nothing, but is a part of an open mesh.
        let counts = || !is_solid || !Axis::normal(face).is_zero();
        let touch = |entry: Option<f64>| Touch {
            t: entry.unwrap_or(0.0),
            overlapped: entry.is_none(),
            id,
            face: Some(index),
        };
        if let Some(hull) = Hull::new(&shape, self.path) {
            let pair = Pair::new(face, &hull);
            match pair.meeting() {
                Meeting::Entering if counts() => self.note(touch(pair.entry())),
                Meeting::Touching(side) if !is_solid => {
                    self.hindrances.add(&pair, side, touch);
                    self.is_clear_of(&hull, side);
                }
                Meeting::Touching(side)
                    if !self.is_clear_of(&hull, side) && self.row.cuts_in(&pair) =>
                {
                    self.note(Touch { overlapped: false, ..touch(pair.entry()) });
                }
                _ => {}
            }
        } else if let Shape::Sphere(ball) = shape {
            let pair = BallPair { face, ball, path: self.path };
            let entry = || pair.entry().map(|(t, _)| t);
            match pair.meeting() {
                BallMeeting::Entering if counts() => self.note(touch(entry())),
                BallMeeting::Touching(side) if !is_solid => {
                    self.hindrances.add_ball(side, || touch(entry()))
                }
                _ => {}
            }
        }
    }

    /// Whether `hull` is flat, and `side` is its normal and has the whole mover ahead of it throughout.
    /// Then no other triangle of that plane needs a look.
    fn is_clear_of(&mut self, hull: &Hull, side: Axis) -> bool {
        let is_normal = hull.plane().is_some_and(|plane| plane == side || plane == -side);
        if !is_normal || matches!(self.hindrances, Hindrances::Cones(_)) {
            return false;
        }
        let is_same = |it: &&Plane| it.holds(hull.corners());
        if let Some(known) = self.planes.iter().find(is_same) {
            return known.is_clear;
        }
        let (point, position) = (hull.corners()[0], side.nearer_end(&self.path));
        let is_clear = self.row.mesh.is_ahead(&side, point, position);
        if self.planes.len() == PLANES {
            self.planes.remove(0);
        }
        self.planes.push(Plane { normal: side, point, is_clear });
        is_clear
    }

    /// Takes a hit.
    pub(super) fn note(&mut self, mut touch: Touch) {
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
            self.touches.push(touch);
        } else if !(self.row.is_settled && self.path.is_zero()) {
            self.limit = -1.0;
        }
    }

    /// Starts a second walk, which skips no plane.
    pub(super) fn forget_planes(&mut self) {
        self.planes.clear();
    }

    /// The least hit.
    pub(super) fn first(&self) -> Option<Touch> {
        self.first
    }

    /// The hits at the time of the first, in order.
    pub(super) fn ties(mut self) -> Vec<Touch> {
        let last = self.first.map_or(0.0, |first| first.t * (1.0 + TIE));
        self.touches.retain(|touch| touch.t <= last);
        self.touches.sort_unstable_by_key(Touch::rank);
        self.touches.dedup_by_key(|touch| (touch.id, touch.face));
        self.touches
    }
}

impl Plane {
    fn holds(&self, points: &[Vec3]) -> bool {
        points.iter().all(|&to| self.normal.along(&Arrow { from: self.point, to }).is_eq())
    }
}
