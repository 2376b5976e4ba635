//! What it means for one moving sphere or box to hit one primitive, decided exactly.
//!
//! The mover's interior meets the primitive when its centre is in the interior of their Minkowski sum.
//!
//! | | Triangle | Box | Ball |
//! |---|---|---|---|
//! | Sphere | [`rounded_triangle`] | [`rounded_box`] | [`rounded_box`] |
//! | Box | [`hull`] | [`hull`] | [`rounded_box`]; [`hull`] if it has no radius |
//!
//! Derivations: docs/sweep-numerics.md.

mod approach;
mod hull;
mod patch;
mod rounded_box;
mod rounded_triangle;
mod shadow;
mod walk;

use hull::{Facet, Hull};
use rounded_box::{Cell, RoundedBox};
use rounded_triangle::{Region, RoundedTriangle};
pub(crate) use shadow::Shadow;

use super::{Surface, facing};
use crate::exact::{Estimate, Number, sign};
use crate::geom::{Aabb, Convex, Shape, Sides, Sweep};
use crate::vector::{max, min};

/// A [`Touch::t`] is early by less than this share of itself, short of underflow.
/// Derivation: docs/sweep-numerics.md, "Times of impact".
pub(crate) const EARLINESS: f64 = 5e-10;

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
    Region(Region),
    Cell(Cell),
}

/// The mover's hit on `shape`, if its sides keep it.
pub(crate) fn first_touch(sweep: &Sweep, shape: &Shape) -> Option<Touch> {
    let bounds = core(shape);
    if !matches!(shape, Shape::Sphere(_)) && stays_clear(sweep, &bounds) {
        return None;
    }
    if let (Shape::Triangle(triangle), Sides::Front | Sides::Back) = (shape, sweep.sides) {
        facing(&sweep.path(), triangle).filter(|&side| sweep.sides.keep(side))?;
    }
    let (place, entry) = match (sweep.body, shape) {
        (Convex::Sphere(_), Shape::Triangle(triangle)) => {
            let (region, entry) = walk::enter(&RoundedTriangle::new(sweep, triangle))?;
            (Place::Region(region), entry)
        }
        _ if is_round(sweep, shape) => {
            let (cell, entry) = walk::enter(&RoundedBox::new(sweep, shape))?;
            (Place::Cell(cell), entry)
        }
        _ => {
            let (facet, entry) = Hull::new(sweep, shape, bounds)?.enter()?.unzip();
            (Place::Facet(facet), entry)
        }
    };
    Some(Touch { t: entry.unwrap_or(0.0), overlapped: entry.is_none(), place })
}

impl Touch {
    /// The point of contact, the normal towards the mover, and a box's face.
    pub fn surface(&self, sweep: &Sweep, shape: &Shape) -> Surface {
        let surface = match (self.place, shape) {
            (Place::Region(region), Shape::Triangle(triangle)) => {
                RoundedTriangle::new(sweep, triangle).surface(region, self)
            }
            (Place::Cell(cell), _) => RoundedBox::new(sweep, shape).surface(cell, self),
            (Place::Facet(facet), _) => {
                let hull = Hull::new(sweep, shape, core(shape));
                hull.expect("a triangle that is hit has area").surface(facet, self.t)
            }
            (Place::Region(_), _) => unreachable!("only a triangle has regions"),
        };
        // Adding zero turns `-0.0` into `0.0`.
        Surface { normal: surface.normal.map(|component| component + 0.0), ..surface }
    }
}

fn is_round(sweep: &Sweep, shape: &Shape) -> bool {
    matches!(sweep.body, Convex::Sphere(_))
        || matches!(shape, Shape::Sphere(ball) if ball.radius > 0.0)
}

/// The box around a triangle, a box, or a ball's centre.
#[inline(always)]
fn core(shape: &Shape) -> Aabb {
    match *shape {
        Shape::Triangle(triangle) => {
            let [a, b, c] = triangle.corners;
            let least = |axis: usize| min(min(a[axis], b[axis]), c[axis]);
            let greatest = |axis: usize| max(max(a[axis], b[axis]), c[axis]);
            Aabb {
                min: [least(0), least(1), least(2)],
                max: [greatest(0), greatest(1), greatest(2)],
            }
        }
        Shape::Sphere(ball) => Aabb { min: ball.center, max: ball.center },
        Shape::Box(aabb) => aabb,
    }
}

/// Whether the mover stays on one side of `bounds`, as it does when it slides along a level floor.
#[inline(always)]
fn stays_clear(sweep: &Sweep, bounds: &Aabb) -> bool {
    let reach = sweep.body.reach();
    (0..3).any(|axis| {
        let (from, to) = (sweep.from[axis], sweep.to[axis]);
        is_above(min(from, to), bounds.max[axis], reach[axis])
            || is_above(bounds.min[axis], max(from, to), reach[axis])
    })
}

/// Whether `high − low ≥ gap`, exactly.
#[inline(always)]
fn is_above(high: f64, low: f64, gap: f64) -> bool {
    // Rounding keeps order, so only a tie is in doubt.
    let rounded = high - low;
    if rounded != gap {
        return rounded > gap;
    }
    let is_exact = high - rounded == low && rounded + low == high;
    is_exact || sign!(N => N::difference(high, low) - N::of(gap)).is_ge()
}

/// A time that is not after the estimated one. `is_reached(t)` says exactly whether that holds of `t`.
#[inline(always)]
pub(super) fn no_later(time: Estimate, is_reached: impl FnOnce(f64) -> bool) -> f64 {
    let value = time.value.to_f64();
    if value < 2.0 * f64::MIN_POSITIVE {
        return 0.0;
    }
    let (error, short) = (value * (1.01 * time.error + f64::EPSILON), f64::from(value as f32));
    // A round time, such as 0.5, is worth an exact test. Other input all but never comes here.
    if (short - value).abs() <= error && is_reached(short) { short } else { value - error }
}
