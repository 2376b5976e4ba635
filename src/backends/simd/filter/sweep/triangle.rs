//! Triangles. Every mover passes the slabs of the three axes and of the plane. A box then passes those of
//! the nine pairs of edges, and a sphere or a capsule [advances](advance).

use super::advance::{Core, advance};
use super::{Bracket, Mover, Slabbed, SweepLanes, UNPROVED, Windows};
use crate::backends::simd::filter::triangle::{TriangleLanes, raised};
use crate::backends::simd::filter::{FACTORS, Filter, Rows, cross, dot, sum_abs};
use crate::error_bounds::SMALL;
use crate::geom::Sides;
use crate::lanes::{Lanes, Mask};
use crate::vector::{add, scale, sub};

impl<V: Lanes> Core<V> for TriangleLanes<V> {
    #[inline(always)]
    fn gap(&self, point: [V; 3]) -> [V; 3] {
        sub([V::splat(0.0); 3], self.gap_from(sub(point, self.corner)).0)
    }

    #[inline(always)]
    fn support(&self, direction: [V; 3]) -> V {
        let along = dot(direction, self.edges[0]).min(dot(direction, self.edges[1]));
        dot(direction, self.corner) + along.min(V::splat(0.0))
    }
}

#[inline(always)]
pub(super) fn bracket<V: Lanes, M: Mover>(
    rows: &impl Rows<V>,
    sweep: &SweepLanes<V>,
) -> Bracket<V> {
    let mut triangle = TriangleLanes::from_leaf(rows);
    triangle.corner = sub(triangle.corner, sweep.origin);
    let (corner, [ab, ac]) = (triangle.corner, triangle.edges);
    let (zero, half) = (V::splat(0.0), V::splat(0.5));
    let margin = sweep.margin(triangle.size.mul_add(V::splat(2.0), sum_abs(corner)));
    let mut windows = Windows::new(sweep);
    for axis in 0..3 {
        let (least, most) = (ab[axis].min(ac[axis]).min(zero), ab[axis].max(ac[axis]).max(zero));
        let middle = (least + most).mul_add(half, corner[axis]);
        let width = (most - least).mul_add(half, sweep.half_extents[axis]);
        windows.slab(middle, sweep.motion[axis], [width; 2], margin);
    }

    let (normal, terms) = (triangle.normal(), triangle.normal_terms());
    let (speed, rising) = (dot(normal, sweep.motion), raised(normal, zero));
    let width = M::support(normal, sweep);
    windows.slab(dot(normal, corner), speed, [width; 2], (terms[0] + terms[1] + terms[2]) * margin);

    // Only a triangle that surely has area, and that the sides surely keep, can be proved to be hit.
    let uncertainty = V::splat(FACTORS.plane);
    let (counts, is_dropped) = if sweep.sides == Sides::Both {
        let [x, y, z] = sub(rising, scale(terms, uncertainty));
        (x.max(y).max(z).gt(zero), !V::all())
    } else {
        let error = dot(terms, raised(sweep.motion, V::splat(SMALL))) * uncertainty;
        let kept = if sweep.sides == Sides::Front { zero - speed } else { speed };
        (kept.gt(error), kept.lt(zero - error))
    };
    windows.outer.exit = V::select(is_dropped, V::splat(-1.0), windows.outer.exit);
    if windows.outer.is_open().bits() == 0 {
        return windows.bracket(!V::all());
    }

    M::finish_triangle(Slabbed { triangle, margin, windows, counts }, sweep)
}

#[inline(always)]
pub(super) fn advance_round<V: Lanes>(
    core: &impl Core<V>,
    &Slabbed { margin, windows, counts, .. }: &Slabbed<V>,
    sweep: &SweepLanes<V>,
) -> Bracket<V> {
    let unproved = V::splat(UNPROVED);
    let found = advance(core, [sweep.radius, margin], sweep, windows.outer, unproved);
    Bracket { high: V::select(counts, found.high, unproved), ..found }
}

/// The separating axes across an edge of the triangle and one of a box.
#[inline(always)]
pub(super) fn edge_slabs<V: Lanes>(
    Slabbed { triangle, margin, mut windows, counts }: Slabbed<V>,
    sweep: &SweepLanes<V>,
) -> Bracket<V> {
    let (corner, [ab, ac], zero, half) =
        (triangle.corner, triangle.edges, V::splat(0.0), V::splat(0.5));
    // Each edge, with a vector that leads across the triangle from the first corner.
    for (edge, across) in [(ab, ac), (ac, ab), (sub(ac, ab), ab)] {
        let (across, sizes) = (scale(across, half), raised(edge, zero));
        let (middle, spread) = (cross(add(corner, across), edge), cross(across, edge));
        let speed = cross(sweep.motion, edge);
        for (axis, i, j) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
            let width = sizes[j].mul_add(sweep.half_extents[i], spread[axis].abs());
            let width = sizes[i].mul_add(sweep.half_extents[j], width);
            windows.slab(middle[axis], speed[axis], [width; 2], (sizes[i] + sizes[j]) * margin);
        }
    }
    windows.bracket(counts)
}
