//! The `f32` filter for winding numbers: one run of points at a time, eight boxes or triangles of a cap a step.
//!
//! Derivation: docs/solid-numerics.md, "The cap's tree".

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use super::Simd;
use super::filter::{Rows, cross, dot, splat, sum_abs};
use super::leaf::Leaf;
use crate::backends::{Execute, Job};
use crate::bits::SetBits;
use crate::bvh::{Link, WIDTH};
use crate::driver::Isa;
use crate::driver::inside::{CapFilter, CapRow, InsideSteps};
use crate::driver::ray::{RayOutput, RayQuery};
use crate::error::Result;
use crate::error_bounds::{ARCTANGENT, Factors, SLAB_PAD, SMALL};
use crate::lanes::{Kernel, Lanes, Mask, TreeLanes};
use crate::query::Report;
use crate::scene::{CapNode, CapTree};
use crate::vector::{add, sub};

const ERROR: f32 = Factors::CPU.cap;

impl InsideSteps for Simd {
    fn isa(&self) -> Isa {
        Execute::isa(self)
    }

    fn cast(&self, query: RayQuery, start: usize, out: RayOutput) -> Result<Report> {
        self.run_from(start, Job::Rays(query, out))
    }

    fn filter(&self) -> Option<&dyn CapFilter> {
        Some(self)
    }
}

impl CapFilter for Simd {
    fn least_error(&self) -> f64 {
        2e-3
    }

    fn estimate(&self, cap: &CapTree, rows: &[CapRow], out: &mut [[f32; 2]]) -> Result<()> {
        self.level.run_up_to_avx2(Estimates { cap, rows, out });
        Ok(())
    }
}

struct Estimates<'a> {
    cap: &'a CapTree,
    rows: &'a [CapRow],
    out: &'a mut [[f32; 2]],
}

impl Kernel for Estimates<'_> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let mut stack = Vec::new();
        for (row, out) in self.rows.iter().zip(self.out) {
            let (zero, mut is_sound) = (V::splat(0.0), true);
            let mut sum = Sum { row, value: zero, error: zero };
            stack.clear();
            stack.push(Link::ROOT);
            while let Some(link) = stack.pop().filter(|_| is_sound) {
                if link.is_leaf() {
                    is_sound = sum.add_leaf(&Leaf(&self.cap.leaves[link.leaf()]), link.lanes());
                } else {
                    let node = &self.cap.nodes[link.node()];
                    stack.extend(SetBits(sum.add_node(node)).map(|at| node.children[at % WIDTH]));
                }
            }
            let error = sum.value.abs().mul_add(V::splat(ERROR), sum.error);
            let [value, error] =
                [sum.value.to_array().iter().sum(), error.to_array().iter().sum::<f32>()];
            *out = if is_sound { [value, 1.01 * error] } else { [0.0, f32::INFINITY] };
        }
    }
}

/// One row's winding number less its crossings, and the error of that, in parts.
struct Sum<'a, V> {
    row: &'a CapRow,
    value: V,
    error: V,
}

impl<V: TreeLanes> Sum<'_, V> {
    #[inline(always)]
    fn add(&mut self, lanes: u64, value: V, error: V) {
        let (mask, zero) = (V::mask(lanes), V::splat(0.0));
        self.value = self.value + V::select(mask, value, zero);
        let rounding = self.value.abs().mul_add(V::splat(f32::EPSILON), self.error);
        self.error = rounding + V::select(mask, error, zero);
    }

    /// Adds the children that are far enough to count as dipoles, and off the ray. Returns the others.
    #[inline(always)]
    fn add_node(&mut self, node: &CapNode) -> u64 {
        let (CapRow { position, slack, spread, allowance }, zero) = (*self.row, V::splat(0.0));
        let (mut gaps, mut offset, mut dipole, mut is_behind) =
            ([zero; 3], [zero; 3], [zero; 3], V::all());
        for axis in 0..3 {
            let (at, [lows, highs]) = (position[axis], &node.planes[axis]);
            let pad = at.abs() * SLAB_PAD + slack + if axis == 0 { spread } else { 0.0 };
            let beyond = V::splat(at - pad) - V::load(highs);
            gaps[axis] = (V::load(lows) - V::splat(at + pad)).max(beyond).max(zero);
            offset[axis] = V::load(&node.centers[axis]) - V::splat(at);
            dipole[axis] = V::load(&node.dipoles[axis]);
            is_behind = if axis == 0 { beyond.gt(zero) } else { is_behind };
        }
        let (square, way) = (dot(gaps, gaps), dot(offset, offset));
        let distance = square.sqrt();
        let moved = distance.mul_add(V::splat(ERROR), V::splat(slack + spread));
        let error =
            V::load(&node.areas).mul_add(moved, V::load(&node.moments)) / (square * distance);
        let is_far = error.le(V::splat(allowance)) & (is_behind | (gaps[1] + gaps[2]).gt(zero));
        let (present, far) = (u64::from(!V::link_masks(&node.children)[1]), is_far.bits());
        self.add(present & far, dot(dipole, offset) / (way * way.sqrt()), error);
        present & !far
    }

    /// Adds each triangle's solid angle over 4π, less its crossing. Returns whether all that is certain.
    #[inline(always)]
    fn add_leaf(&mut self, leaf: &Leaf, lanes: u64) -> bool {
        let (CapRow { position, slack, spread, .. }, zero) = (*self.row, V::splat(0.0));
        let (a, ab, ac, size): ([V; 3], _, _, V) =
            (sub(leaf.point(0), splat(position)), leaf.point(3), leaf.point(6), leaf.row(9));
        let (b, c, normal) = (add(a, ab), add(a, ac), cross(ab, ac));
        let [la, lb, lc] = [dot(a, a).sqrt(), dot(b, b).sqrt(), dot(c, c).sqrt()];
        let moved = (sum_abs(a) + size).mul_add(V::splat(ERROR), V::splat(slack + spread));
        // Half the solid angle is the angle of this vector, by Van Oosterom and Strackee's formula.
        let x = la.mul_add(lb.mul_add(lc, dot(b, c)), lb.mul_add(dot(c, a), lc * dot(a, b)));
        let y = dot(a, normal);
        let [ma, mb, mc] = [la + moved, lb + moved, lc + moved];
        let (x_error, y_error) =
            (V::splat(4.0) * moved * ma.mul_add(mb + mc, mb * mc), size * size * moved);
        let (longer, is_steep) = (x.abs().max(y.abs()), y.abs().gt(x.abs()));
        let reciprocal = V::splat(1.0) / longer;
        let angle = arctangent(x.abs().min(y.abs()) * reciprocal);
        let angle = V::select(is_steep, V::splat(FRAC_PI_2) - angle, angle);
        let turns = V::select(x.lt(zero), V::splat(PI) - angle, angle) * V::splat(1.0 / TAU);
        let error = x_error.mul_add(y.abs() * reciprocal, y_error) * reciprocal * V::splat(0.34);

        // The edge functions of the ray along +x.
        let (second, third) =
            (a[1].mul_sub(ab[2], a[2] * ab[1]), ac[1].mul_sub(a[2], ac[2] * a[1]));
        let first = normal[0] - second - third;
        let (least, greatest) = (first.min(second).min(third), first.max(second).max(third));
        let breadth = ab[1].abs().max(ac[1].abs()) + ab[2].abs().max(ac[2].abs()) + V::splat(SMALL);
        let aside = (a[1].abs() + a[2].abs() + breadth).mul_add(V::splat(ERROR), V::splat(slack));
        let (margin, reach) = (V::splat(4.0) * breadth * aside, breadth + aside);
        let may_cross = (zero - least).min(greatest).le(margin)
            & a[1].abs().max(a[2].abs()).le(reach)
            & (zero - a[0]).le(size + moved);
        let is_pierced = may_cross & least.max(zero - greatest).gt(margin);
        let crosses = is_pierced & (y.gt(zero) & least.gt(zero) | y.lt(zero) & least.lt(zero));
        let value = turns - V::select(crosses, V::splat(1.0), zero);

        let has_side = y.abs().gt(y_error) | x.gt(zero) & !may_cross;
        let is_sound =
            (V::splat(2.0) * (x_error + y_error)).lt(longer) & has_side & (is_pierced | !may_cross);
        let error = (turns + value.abs()).mul_add(V::splat(ERROR), error);
        self.add(lanes, V::select(y.lt(zero), zero - value, value), error);
        lanes & !is_sound.bits() == 0
    }
}

/// For numbers from 0 to 1.
#[inline(always)]
fn arctangent<V: Lanes>(slope: V) -> V {
    let (square, mut series) = (slope * slope, V::splat(0.0));
    for coefficient in ARCTANGENT.into_iter().rev() {
        series = series.mul_add(square, V::splat(coefficient));
    }
    series * slope
}
