//! The commonest hit of a box on a triangle: its support point, the middle of the corner, edge or face that is nearest to the
//! triangle's plane, passes through the triangle. Derivation: docs/sweep-numerics.md, "Support points".

use super::entry::Passage;
use super::{ACROSS, Facet, MinkowskiSum};
use crate::exact::{Approx, Number};
use crate::geom::Sweep;
use crate::predicate::sweep::is_level;
use crate::predicate::{Surface, front_normal, onto_surface};
use crate::primitive::{Aabb, Primitive, Shape, Triangle};
use crate::vector::{Each, cross, dot, max, min, scale, sub};

/// Such a hit.
#[derive(Clone, Copy, Debug)]
pub(in super::super) struct SupportEntry {
    is_front: bool,
    /// The signs of the normal towards the mover.
    signs: [i8; 3],
}

impl SupportEntry {
    /// With its time, if the first stage proves it. `None` says nothing of whether the two meet.
    #[inline(always)]
    pub fn find(sweep: &Sweep, triangle: &Triangle, bounds: Aabb) -> Option<(Self, f64)> {
        let (sum, [a, b, c]) = (MinkowskiSum::of_box(sweep, bounds), triangle.corners);
        let (ab, ac) = (Approx::between(a, b), Approx::between(a, c));
        let (normal, back) = (cross(ab, ac), Approx::between(sweep.to, sweep.from));
        let speed = dot(back, normal);
        let side = 1_f64.copysign(speed.value());
        let signs = normal.each(|it| if it.value() == 0.0 { 0.0 } else { it.value().signum() });
        let reach = [0, 1, 2].each(|axis| Approx::of(sum.half[axis] * signs[axis] * side));
        let offset = sub(Approx::between(a, sweep.from), reach);
        let moment = cross(back, offset);
        // Over `speed`, these are the time of the crossing and its barycentric coordinates.
        let [gap, u, v] =
            [dot(offset, normal), dot(ac, moment), -dot(ab, moment)].each(|it| it.times_sign(side));
        let speed = speed.times_sign(side);
        let [x, y, z] = [0, 1, 2].each(|axis| {
            // An edge along the axis makes it zero: with no error if that starts at `a`, and else as two equal products.
            let (it, [i, j]) = (normal[axis], ACROSS[axis]);
            (it.value().abs() > it.error()) | (it.error() == 0.0) | (b[i] == c[i]) & (b[j] == c[j])
        });
        let is_positive = |it: Approx| it.value() > it.error();
        let is_in_time = is_positive(gap) & is_positive(speed - gap);
        if !(x
            & y
            & z
            & is_in_time
            & is_positive(u)
            & is_positive(v)
            & is_positive(speed - (u + v)))
        {
            return None;
        }
        let (sum, is_front) =
            (MinkowskiSum { triangle: Some((triangle, signs)), ..sum }, side > 0.0);
        let time = sum.time(&Passage(Facet::Plane { is_front }, [gap, speed]));
        Some((Self { is_front, signs: signs.each(|sign| (sign * side) as i8) }, time))
    }

    /// The values at its time `t`.
    #[inline(always)]
    pub fn surface(self, sweep: &Sweep, shape: &Shape, t: f64) -> Surface {
        let triangle = shape.as_triangle().expect("only a triangle has such entries");
        let (signs, center) = (self.signs.each(f64::from), sweep.center_at(t));
        let (half, bounds) = (sweep.body.core_and_radius().0, triangle.core_bounds().0);
        let point = [0, 1, 2].each(|axis| {
            min(max(center[axis] - signs[axis] * half[axis], bounds.min[axis]), bounds.max[axis])
        });
        let normal = if is_level(triangle) {
            signs
        } else {
            let front = front_normal(triangle).expect("a triangle that is hit has area");
            scale(front, f64::from(2 * i8::from(self.is_front) - 1)).each(|it| it + 0.0)
        };
        // As `t` is early, the point may be short of the plane, or of an edge.
        let point = onto_surface(point, shape);
        Surface { point, normal, uv: None, face: None }
    }
}
