//! What it means for one moving sphere or box to hit one primitive, decided exactly.
//!
//! The mover's interior meets the primitive when its centre is in the interior of their Minkowski sum.
//!
//! | | Triangle | Box | Ball |
//! |---|---|---|---|
//! | Sphere | [`rounded_triangle`] | [`rounded_box`] | [`rounded_box`] |
//! | Box | [`minkowski`] | [`minkowski`] | [`rounded_box`]; [`minkowski`] if it has no radius |
//!
//! Derivations: docs/sweep-numerics.md.

mod approach;
mod face;
mod half_space;
mod minkowski;
mod patch;
mod rounded_box;
mod rounded_triangle;
mod time;
mod voronoi;

pub(crate) use face::BallPair;
pub(crate) use half_space::ContactHalfSpace;
use minkowski::{Facet, MinkowskiSum};
use rounded_box::{Cell, RoundedBox};
use rounded_triangle::{RoundedTriangle, VoronoiRegion};
pub(crate) use time::EARLINESS;
pub(super) use time::no_later;

use super::formulas::is_above;
use super::{Surface, facing, onto_surface};
use crate::geom::{Convex, Sides, Sweep};
use crate::primitive::{Aabb, Primitive, Shape, with_shape};
use crate::vector::{Each, max, min};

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
    Region(VoronoiRegion),
    Cell(Cell),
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
    let rounded_box = || {
        let (cell, entry) = voronoi::enter(&RoundedBox::new(sweep, shape))?;
        Some((Place::Cell(cell), entry))
    };
    let (place, entry) = match (sweep.body, shape) {
        (Convex::Sphere(_), Shape::Triangle(triangle)) => {
            let (region, entry) = voronoi::enter(&RoundedTriangle::new(sweep, triangle))?;
            (Place::Region(region), entry)
        }
        (Convex::Sphere(_), Shape::Sphere(_) | Shape::Box(_)) => rounded_box()?,
        (Convex::Box(_), Shape::Sphere(_)) if radius > 0.0 => rounded_box()?,
        (Convex::Box(_), Shape::Triangle(_) | Shape::Sphere(_) | Shape::Box(_)) => {
            let (facet, entry) = MinkowskiSum::new(sweep, shape, bounds)?.enter()?.unzip();
            (Place::Facet(facet), entry)
        }
    };
    Some(Touch { t: entry.unwrap_or(0.0), overlapped: entry.is_none(), place })
}

impl Touch {
    /// The time of impact, unless it is an overlap.
    fn entry(&self) -> Option<f64> {
        (!self.overlapped).then_some(self.t)
    }
    /// The point of contact, the normal towards the mover, and a box's face.
    pub fn surface(&self, sweep: &Sweep, shape: &Shape) -> Surface {
        let surface = match self.place {
            Place::Region(region) => {
                let triangle = shape.as_triangle().expect("only a triangle has regions");
                RoundedTriangle::new(sweep, triangle).surface(sweep, region, self.entry())
            }
            Place::Cell(cell) => RoundedBox::new(sweep, shape).surface(cell, self.entry()),
            Place::Facet(facet) => {
                let minkowski = MinkowskiSum::new(sweep, shape, shape.core());
                minkowski.expect("a triangle that is hit has area").surface(facet, self.t)
            }
        };
        // On a sphere or box, it is made from their own numbers.
        let point = match shape {
            Shape::Triangle(_) if !self.overlapped => onto_surface(surface.point, shape),
            _ => surface.point,
        };
        // Adding zero turns `-0.0` into `0.0`.
        Surface { point, normal: surface.normal.each(|component| component + 0.0), ..surface }
    }
}

/// Whether the mover stays on one side of `bounds`, as it does when it slides along a level floor.
#[inline(always)]
fn stays_clear(sweep: &Sweep, bounds: &Aabb) -> bool {
    let half = sweep.body.half_extents();
    (0..3).any(|axis| {
        let (from, to) = (sweep.from[axis], sweep.to[axis]);
        is_above(min(from, to), bounds.max[axis], half[axis])
            || is_above(bounds.min[axis], max(from, to), half[axis])
    })
}
