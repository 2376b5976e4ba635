//! What it means for one moving sphere, box or capsule to hit one primitive, decided exactly.
//!
//! The mover's interior meets the primitive when its centre is in the interior of their Minkowski sum.
//!
//! | | Triangle | Box | Ball | Capsule |
//! |---|---|---|---|---|
//! | Sphere | [`rounded_polygon`] | [`rounded_box`] | [`rounded_box`] | [`segment_sum`] |
//! | Box | [`minkowski`] | [`minkowski`] | [`rounded_box`] | [`segment_sum`] |
//! | Capsule | [`segment_sum`] | [`segment_sum`] | [`segment_sum`] | [`segment_sum`] |
//!
//! A capsule of no length is a ball. A box meets a ball or a capsule of no radius by [`minkowski`].
//!
//! Derivations: docs/sweep-numerics.md.

mod approach;
mod face;
mod half_space;
mod minkowski;
mod patch;
mod rounded_box;
mod rounded_polygon;
mod segment_sum;
mod time;
mod voronoi;

pub(crate) use face::RoundPair;
pub(crate) use half_space::ContactHalfSpace;
use minkowski::{Facet, MinkowskiSum, SupportEntry};
use rounded_box::{Cell, RoundedBox};
use rounded_polygon::{Polygon, RoundedPolygon, VoronoiRegion};
use segment_sum::{FaceEntry, SegmentSum, SumApproach};
pub(crate) use time::EARLINESS;
pub(super) use time::no_later;
use voronoi::{Depth, VoronoiRegions};

use super::formulas::is_above;
use super::{Surface, facing, onto_surface};
use crate::geom::{Convex, Sides, Sweep};
use crate::primitive::{Aabb, BoxFace, Primitive, Shape, Triangle, with_shape};
use crate::vector::{Each, Vec3, dot, max, max_abs, min, scale, sub};

/// A hit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Touch {
    /// The time of impact: never later than the true one, and equal to it if that is an `f32`.
    pub t: f64,
    pub overlapped: bool,
    place: Place,
}

/// Where on the Minkowski sum the centre enters, or in an overlap where it starts.
#[derive(Clone, Copy, Debug)]
enum Place {
    Facet(Option<Facet>),
    /// The plane of a triangle, where the point of contact is known.
    Support(SupportEntry),
    Region(VoronoiRegion),
    Cell(Cell),
    Face(FaceEntry),
    /// In an overlap, the face of a [`SegmentSum`] that is about the nearest.
    NearFace(u8),
}

/// The mover's hit on `shape`, if its sides keep it.
pub(crate) fn first_touch(sweep: &Sweep, shape: &Shape) -> Option<Touch> {
    let (bounds, radius) = with_shape!(shape, it => it.core_bounds());
    if radius == 0.0 && stays_clear(sweep, &bounds) {
        return None;
    }
    if let (Some(triangle), Sides::Front | Sides::Back) = (shape.as_triangle(), sweep.sides) {
        facing(&sweep.path(), triangle).filter(|&side| sweep.sides.keep(side))?;
    }
    if let (Convex::Box(_), Shape::Triangle(triangle)) = (sweep.body, shape)
        && sweep.from != sweep.to
        && let Some((entry, t)) = SupportEntry::find(sweep, triangle, bounds)
    {
        return Some(Touch { t, overlapped: false, place: Place::Support(entry) });
    }
    let rounded_box = || {
        let (cell, entry) = voronoi::enter(&RoundedBox::new(sweep, shape))?;
        Some((Place::Cell(cell), entry))
    };
    let (place, entry) = match (sweep.body, shape) {
        (Convex::Capsule(..), Shape::Triangle(it)) if !Polygon::plane(&it).has_area() => {
            return None;
        }
        (Convex::Capsule(..), _) => enter_sum(sweep, shape)?,
        (Convex::Sphere(_), Shape::Capsule(_)) if bounds.min != bounds.max => {
            enter_sum(sweep, shape)?
        }
        (Convex::Box(_), Shape::Capsule(_)) if bounds.min != bounds.max && radius > 0.0 => {
            enter_sum(sweep, shape)?
        }
        (Convex::Sphere(_), Shape::Triangle(triangle)) => {
            let (region, entry) = voronoi::enter(&RoundedPolygon::of_triangle(sweep, triangle))?;
            (Place::Region(region), entry)
        }
        (Convex::Sphere(_), Shape::Sphere(_) | Shape::Box(_) | Shape::Capsule(_)) => rounded_box()?,
        (Convex::Box(_), _) if radius > 0.0 => rounded_box()?,
        (
            Convex::Box(_),
            Shape::Triangle(_) | Shape::Sphere(_) | Shape::Box(_) | Shape::Capsule(_),
        ) => {
            let (facet, entry) = MinkowskiSum::new(sweep, shape, bounds)?.enter()?.unzip();
            (Place::Facet(facet), entry)
        }
    };
    Some(Touch { t: entry.unwrap_or(0.0), overlapped: entry.is_none(), place })
}

/// Where the path enters a [`SegmentSum`], and when unless it starts within it.
#[inline(never)]
fn enter_sum(sweep: &Sweep, shape: &Shape) -> Option<(Place, Option<f64>)> {
    match SegmentSum::new(sweep, shape).approach() {
        SumApproach::StartsWithin(face) => Some((Place::NearFace(face), None)),
        SumApproach::Enters(entry) => Some((Place::Face(entry), Some(entry.t))),
        SumApproach::Touches | SumApproach::Misses => None,
    }
}

/// How far a `body` at `position` must go along the unit vector `normal` to be wholly beyond `shape`, rounded.
pub(crate) fn depth(body: Convex, position: Vec3, shape: &Shape, normal: Vec3) -> f64 {
    let along = |factor: f64| {
        let height =
            |point: Vec3| dot(normal, sub(scale(point, factor), scale(position, factor))) / factor;
        with_shape!(shape, it => it.support(normal, height)) + body.support(normal)
    };
    let is_huge = max_abs(position).max(max_abs(shape.core().reach())) > f64::MAX / 8.0;
    along(if is_huge { 0.125 } else { 1.0 })
}

impl Touch {
    /// The time of impact, unless it is an overlap.
    fn entry(&self) -> Option<f64> {
        (!self.overlapped).then_some(self.t)
    }

    /// The length of the shortest way out of an overlap. Unlike [`depth`], it is accurate however small it is.
    pub fn depth(&self, sweep: &Sweep, shape: &Shape) -> f64 {
        let depth = match self.place {
            Place::Region(region) => {
                let triangle = shape.as_triangle().expect("only a triangle has regions");
                RoundedPolygon::of_triangle(sweep, triangle).ask(region, Depth)
            }
            Place::Cell(cell) => RoundedBox::new(sweep, shape).depth(cell),
            Place::Facet(_) => {
                let minkowski = MinkowskiSum::new(sweep, shape, shape.core());
                minkowski.expect("a triangle that is hit has area").depth()
            }
            Place::NearFace(face) => SegmentSum::new(sweep, shape).depth(face),
            Place::Support(_) | Place::Face(_) => unreachable!("an entry is no overlap"),
        };
        depth.to_f64()
    }

    /// The point of contact, the normal towards the mover, and a box's face.
    pub fn surface(&self, sweep: &Sweep, shape: &Shape) -> Surface {
        let surface = match self.place {
            Place::Support(entry) => return entry.surface(sweep, shape, self.t),
            Place::Region(region) => {
                let triangle = shape.as_triangle().expect("only a triangle has regions");
                RoundedPolygon::of_triangle(sweep, triangle).surface(sweep, region, self.entry())
            }
            Place::Cell(cell) => RoundedBox::new(sweep, shape).surface(cell, self.entry()),
            Place::Facet(facet) => {
                let minkowski = MinkowskiSum::new(sweep, shape, shape.core());
                minkowski.expect("a triangle that is hit has area").surface(facet, self.t)
            }
            Place::Face(entry) => {
                on_shape(shape, entry.normal, SegmentSum::new(sweep, shape).point(entry))
            }
            Place::NearFace(face) => {
                let (normal, point) = SegmentSum::new(sweep, shape).way_out(face);
                on_shape(shape, normal, point)
            }
        };
        // Any other is made from the primitive's own numbers.
        let point = match (shape, self.place) {
            (Shape::Triangle(_), Place::Facet(Some(Facet::Edges { .. }))) => surface.point,
            (Shape::Triangle(it), Place::Facet(Some(Facet::Face(_))))
                if it.corners.contains(&surface.point) =>
            {
                surface.point
            }
            (Shape::Triangle(it), Place::Facet(Some(Facet::Plane { .. }))) if is_level(it) => {
                surface.point
            }
            (Shape::Triangle(_), _) | (Shape::Capsule(_), Place::Facet(_)) if !self.overlapped => {
                onto_surface(surface.point, shape)
            }
            _ => surface.point,
        };
        // Adding zero turns `-0.0` into `0.0`.
        Surface { point, normal: surface.normal.each(|component| component + 0.0), ..surface }
    }
}

/// Whether a triangle lies in a plane across an axis.
#[inline(always)]
fn is_level(&Triangle { corners: [a, b, c] }: &Triangle) -> bool {
    (0..3).fold(false, |any, axis| any | (a[axis] == b[axis]) & (a[axis] == c[axis]))
}

/// The values for a normal and a point, which on a box is kept within it.
fn on_shape(shape: &Shape, normal: Vec3, point: Vec3) -> Surface {
    let Shape::Box(Aabb { min, max }) = shape else {
        return Surface { point, normal, uv: None, face: None };
    };
    let point = [0, 1, 2].each(|axis| point[axis].clamp(min[axis], max[axis]));
    Surface { point, normal, uv: None, face: Some(BoxFace::nearest_to(normal)) }
}

/// Whether the mover stays on one side of `bounds`, as it does when it slides along a level floor.
#[inline(always)]
fn stays_clear(sweep: &Sweep, bounds: &Aabb) -> bool {
    let half = sweep.body.half_extents();
    // A capsule's may have overflowed.
    (0..3).filter(|&axis| half[axis] < f64::INFINITY).any(|axis| {
        let (from, to) = (sweep.from[axis], sweep.to[axis]);
        is_above(min(from, to), bounds.max[axis], half[axis])
            || is_above(bounds.min[axis], max(from, to), half[axis])
    })
}
