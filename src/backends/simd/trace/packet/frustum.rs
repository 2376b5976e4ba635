//! The frustum around a packet's rays, and its tests against boxes and triangles.
//!
//! Each ray is described by where it crosses a plane across the packet's main axis, and by its two slopes.
//! Rays that meet in a point differ only in their slopes if the plane holds that point, and parallel rays
//! only in their crossings. Nothing is assumed: the other differences are measured, and widen the margins.
//! Derivation: docs/numerics.md, "Packets".

#[cfg(test)]
mod tests;

use bytemuck::Zeroable;

use crate::backends::simd::filter::{Rows as _, cross, dot, splat, sum_abs};
use crate::backends::simd::leaf::Leaf;
use crate::backends::simd::slab::{Slab, slab};
use crate::backends::simd::trace::PACKET;
use crate::backends::simd::trace::rows::lanes_of;
use crate::backends::simd::trace::tile_rays::TileRays;
use crate::backends::stage::{Column, StagedRays};
use crate::bvh::{Bounds, DirSign};
use crate::driver::TILE;
use crate::error_bounds::{PACKET_ERROR, SCENE_RADIUS, SLAB_DRIFT};
use crate::lanes::{Lanes, Mask, TreeLanes};
use crate::vector::{Each, max, min, scale, sub};

/// A ray's speed along the main axis must exceed this, so its slopes are under 8.
const LEAST_SPEED: f32 = 0.25;

/// Rays that meet farther away than this are taken to be parallel.
const FARTHEST_APEX: f32 = 200.0 * SCENE_RADIUS as f32;

/// Where each ray of a packet is within its frustum.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(in super::super) struct RayPlaces {
    /// How it differs from the first: in its crossing, and in its slopes.
    deviations: [[[f32; PACKET]; 2]; 2],
    /// The depth of its origin, how much that grows for each unit of `t`, and the depth at its `tmin`.
    starts: [f32; PACKET],
    speeds: [f32; PACKET],
    nears: [f32; PACKET],
}

impl RayPlaces {
    /// The depths between which the rays from one `lane` on look, given their limits.
    #[inline(always)]
    pub fn depths<V: Lanes>(&self, lane: usize, limits: V) -> [V; 2] {
        [
            V::load(&self.nears[lane..]),
            limits.mul_add(V::load(&self.speeds[lane..]), V::load(&self.starts[lane..])),
        ]
    }
}

/// Its coordinates are those of [`axes`](Self::axes): two across, and then the main one. A *depth* is the
/// main coordinate, negated if the rays fall along it.
#[derive(Clone, Copy)]
pub(in super::super) struct Frustum {
    axes: [usize; 3],
    pub dir_signs: [DirSign; 3],
    /// The first ray's crossing and slopes.
    point: [f32; 3],
    slopes: [f32; 2],
    is_parallel: bool,
    /// The least and the greatest of each of the [deviations](RayPlaces::deviations).
    ranges: [[[f32; 2]; 2]; 2],
    /// Between which depths its rays can meet the tree.
    depths: [f32; 2],
    /// Bounds how far rounding has moved a crossing, but for a share of its deviation.
    noise: f32,
}

/// A ray's crossing at `depth`, less `point`, and its slopes.
#[inline(always)]
fn describe(rays: &StagedRays, [x, y, z]: [usize; 3], row: usize, depth: f32) -> [[f32; 2]; 2] {
    let (row, StagedRays { origin, direction, .. }) = (row % TILE, rays);
    let slopes = [direction[x][row] / direction[z][row], direction[y][row] / direction[z][row]];
    let way = depth - origin[z][row];
    [[origin[x][row] + way * slopes[0], origin[y][row] + way * slopes[1]], slopes]
}

impl Frustum {
    /// The frustum around those `rays` of a packet that head as the lowest does, and those rays.
    /// It ends where the tree's `bounds` do.
    #[inline(always)]
    pub fn around<V: Lanes>(
        (rows, packet): (&TileRays, usize),
        rays: u64,
        bounds: &Bounds,
        out: &mut RayPlaces,
    ) -> (Self, u64) {
        let (staged, zero) = (&rows.rays, V::splat(0.0));
        let mut frustum = Self::of_lowest(staged, packet * PACKET, rays);
        let (axes @ [.., main], mut alike) = (frustum.axes.each(|axis| axis % 3), 0);
        let signs = frustum.dir_signs.each(|dir_sign| V::splat(dir_sign.order([0.0, -0.0])[0]));

        let lowest = V::splat(f32::MIN);
        let (mut ranges, mut depths, mut noise) =
            ([[[zero; 2]; 2]; 2], [zero - lowest, lowest], zero);
        for lane in (0..PACKET).step_by(V::COUNT) {
            let (speed, start) = (
                V::load(lanes_of(&staged.direction[main], packet, lane)),
                V::load(lanes_of(&staged.origin[main], packet, lane)),
            );
            let mut turned = zero;
            for (column, sign) in staged.direction.iter().zip(signs) {
                turned = turned.or(V::load(lanes_of(column, packet, lane)).xor(sign));
            }
            let is_alike =
                V::mask(rays >> lane & !turned.sign_bits()) & speed.abs().gt(V::splat(LEAST_SPEED));
            alike |= is_alike.bits() << lane;

            let (depth, main_speed) = (start.xor(signs[main]), speed.abs());
            let near = V::load(lanes_of(&staged.tmin, packet, lane)).mul_add(main_speed, depth);
            depth.store(&mut out.starts[lane..]);
            main_speed.store(&mut out.speeds[lane..]);
            near.store(&mut out.nears[lane..]);
            let far = V::load(lanes_of(&rows.slabs.limit, packet, lane)).mul_add(main_speed, depth);
            depths = [
                V::select(is_alike, near.min(depths[0]), depths[0]),
                V::select(is_alike, far.max(depths[1]), depths[1]),
            ];
            // The other rays count as zeros below, which can only widen the frustum.
            let kept = V::select(is_alike, V::splat_bits(u32::MAX), zero);

            let (way, reciprocal) = (V::splat(frustum.point[2]) - start, V::splat(1.0) / speed);
            let slack = V::load(lanes_of(&staged.slack, packet, lane));
            noise = noise.max(way.abs().mul_add(V::splat(PACKET_ERROR), slack).and(kept));
            for (across, axis) in axes.into_iter().enumerate().take(2) {
                let slope = V::load(lanes_of(&staged.direction[axis], packet, lane)) * reciprocal;
                let offset = V::load(lanes_of(&staged.origin[axis], packet, lane))
                    - V::splat(frustum.point[across]);
                let deviations =
                    [way.mul_add(slope, offset), slope - V::splat(frustum.slopes[across])];
                for (which, deviation) in deviations.into_iter().enumerate() {
                    deviation.store(&mut out.deviations[which][across][lane..]);
                    let ([least, greatest], deviation) =
                        (ranges[which][across], deviation.and(kept));
                    ranges[which][across] = [least.min(deviation), greatest.max(deviation)];
                }
            }
        }
        for (which, across) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let [least, greatest] = ranges[which][across];
            frustum.ranges[which][across] = [-(zero - least).greatest(), greatest.greatest()];
        }
        let [first, last] = frustum.dir_signs[main]
            .order([bounds.min[main], bounds.max[main]])
            .each(|at| at * frustum.sign());
        frustum.depths = [
            min(max(-(zero - depths[0]).greatest(), first), last),
            max(min(depths[1].greatest(), last), first),
        ];
        frustum.noise = noise.greatest();
        (frustum, alike)
    }

    /// The main coordinate for each unit of depth.
    #[inline(always)]
    fn sign(&self) -> f32 {
        self.dir_signs[self.axes[2] % 3].order([1.0, -1.0])[0]
    }

    /// Chooses the axes and the plane. A bad choice only makes the margins wide.
    #[inline(always)]
    fn of_lowest(staged: &StagedRays, first: usize, rays: u64) -> Self {
        let [lowest, highest] =
            [rays.trailing_zeros(), rays.ilog2()].each(|it| first + it as usize);
        let direction @ [x, y, z] = staged.direction.each_ref().each(|it| it[lowest % TILE]);
        let axes = match () {
            () if x.abs() > max(y.abs(), z.abs()) => [1, 2, 0],
            () if y.abs() > z.abs() => [2, 0, 1],
            () => [0, 1, 2],
        };
        let start = staged.origin[axes[2]][lowest % TILE];
        let [mut crossing, slopes] = describe(staged, axes, lowest, start);
        let share = |[x, y, z]: &[Column<f32>; 3]| {
            let [a, b] = [lowest % TILE, highest % TILE];
            (x[a] == x[b]) & (y[a] == y[b]) & (z[a] == z[b])
        };
        let (mut depth, mut is_parallel) = (start, !share(&staged.origin));
        if is_parallel && !share(&staged.direction) {
            // Where two other rays are nearest to the first, by least squares.
            let (mut closing, mut turn) = (0.0, 0.0);
            for row in [lowest.midpoint(highest), highest] {
                let other = describe(staged, axes, row, start);
                for across in 0..2 {
                    let tilt = other[1][across] - slopes[across];
                    closing -= (other[0][across] - crossing[across]) * tilt;
                    turn += tilt * tilt;
                }
            }
            // This fails for a NaN too.
            if closing.abs() < FARTHEST_APEX * turn && turn < 1e3 {
                (depth, is_parallel) = (start + closing / turn, false);
                [crossing, _] = describe(staged, axes, lowest, depth);
            }
        }
        let [x, y] = crossing;
        let (dir_signs, (ranges, depths, noise)) =
            (direction.each(DirSign::of), Zeroable::zeroed());
        Self { axes, dir_signs, point: [x, y, depth], slopes, is_parallel, ranges, depths, noise }
    }

    /// Bounds the sum of the magnitudes of any ray's two deviations: in its crossing, and in its slopes.
    #[inline(always)]
    fn spreads(&self) -> [f32; 2] {
        self.ranges.each(|[x, y]| max(-x[0], x[1]) + max(-y[0], y[1]))
    }

    /// Bounds the sum of the magnitudes of the first ray's slopes, those of any other's deviations, and 1.
    #[inline(always)]
    fn length(&self) -> f32 {
        1.0 + self.slopes[0].abs() + self.slopes[1].abs() + self.spreads()[1]
    }

    /// About how far apart its rays are, half way through.
    #[inline(always)]
    pub fn width(&self) -> f32 {
        let [shift, turn] = self.ranges.each(|[x, y]| (x[1] - x[0]) + (y[1] - y[0]));
        shift + turn * (self.depths[0].midpoint(self.depths[1]) * self.sign() - self.point[2]).abs()
    }

    /// Whether the rays are no farther apart at their ends than at their starts.
    #[inline(always)]
    pub fn narrows(&self) -> bool {
        let [start, end] = self.depths.each(|depth| (depth * self.sign() - self.point[2]).abs());
        self.is_parallel || end < start
    }

    /// The frustum is the way of a rectangle that moves and grows evenly from one depth to
    /// the other. Its foremost corner serves for near planes, and its hindmost for far ones.
    #[inline(always)]
    pub fn box_test(&self) -> BoxTest {
        let [x, y, z] = self.point;
        let way =
            max((self.depths[0] - z * self.sign()).abs(), (self.depths[1] - z * self.sign()).abs());
        let size = x.abs() + y.abs() + z.abs() + way + self.spreads()[0];
        let pad = self.length() * (size * PACKET_ERROR + self.noise) + SLAB_DRIFT;
        let [near, far] = [self.depths[0] - pad, self.depths[1] + pad];
        let depths = [near * self.sign(), far * self.sign()];
        // For near planes and then for far ones, on each axis: where the corner starts, and its way.
        let (mut starts, mut ways) = ([[0.0; 3]; 2], [[0.0; 3]; 2]);
        for (across, axis) in self.axes.into_iter().enumerate() {
            let mut ends = [[depths[0]; 2], [depths[1]; 2]];
            if across < 2 {
                let ([crossings, slopes], slope) =
                    ([self.ranges[0][across], self.ranges[1][across]], self.slopes[across]);
                for end in &mut ends {
                    let (a, b) =
                        ((slopes[0] + slope) * (end[0] - z), (slopes[1] + slope) * (end[0] - z));
                    let (low, high) =
                        (min(a, b) + crossings[0] - pad, max(a, b) + crossings[1] + pad);
                    *end = [low + self.point[across], high + self.point[across]];
                }
            }
            let (axis, dir_sign) = (axis % 3, self.dir_signs[axis % 3]);
            let ([hind, fore], [last_hind, last_fore]) =
                (dir_sign.order(ends[0]), dir_sign.order(ends[1]));
            let sign = dir_sign.order([1.0, -1.0])[0];
            (starts[0][axis], ways[0][axis]) = (fore, (last_fore - fore).copysign(sign));
            (starts[1][axis], ways[1][axis]) = (hind, (last_hind - hind).copysign(sign));
        }
        let mut corners = Slab { limit: 1.0, ..Slab::zeroed() };
        for (side, axis) in [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2)] {
            let (reciprocal, shifts) = slab(starts[side][axis], ways[side][axis], 0.0);
            (corners.reciprocal[side][axis], corners.shift[side][axis]) =
                (reciprocal, shifts[side]);
        }
        BoxTest { slab: corners, bases: [near - pad, near + pad], length: far - near }
    }

    #[inline(always)]
    pub fn triangle_test(&self) -> TriangleTest {
        let (Self { axes, point, slopes, is_parallel, .. }, [shift, turn]) =
            (*self, self.spreads());
        let (length, stray) = (self.length(), if is_parallel { turn } else { 0.0 });
        let growth = length * PACKET_ERROR + 1.01 * stray;
        let apart = if is_parallel { 0.0 } else { 1.01 * shift };
        let margin = length * (self.noise + apart) + growth * shift;
        let ranges = self.ranges[usize::from(!is_parallel)];
        // Rays that start in one point see nothing behind it.
        let behind = self.sign() * self.point[2] - self.depths[0];
        let behind = if is_parallel {
            f32::INFINITY
        } else {
            max(behind, 0.0) + self.noise + PACKET_ERROR * self.point[2].abs()
        };
        TriangleTest {
            length,
            behind,
            sign: self.sign(),
            axes: axes.each(|axis| axis as u8),
            point,
            slopes,
            is_parallel,
            ranges,
            turn: 1.01 * turn,
            margin,
            growth,
        }
    }
}

/// What a frustum needs to test boxes.
#[derive(Zeroable)]
pub(in super::super) struct BoxTest {
    /// Its `t` runs from 0 to 1.
    pub slab: Slab<f32>,
    /// The depth at 0, a little less and a little more; and from there to 1.
    bases: [f32; 2],
    length: f32,
}

impl BoxTest {
    /// A [span](Slab::span) as depths, which are widened for those of [`RayPlaces::depths`].
    #[inline(always)]
    pub fn depths<V: Lanes>(&self, [entry, exit]: [V; 2]) -> [V; 2] {
        let length = V::splat(self.length);
        [
            entry.mul_add(length, V::splat(self.bases[0])),
            exit.mul_add(length, V::splat(self.bases[1])),
        ]
    }
}

/// What a frustum needs to cull triangles.
#[derive(Zeroable)]
pub(in super::super) struct TriangleTest {
    axes: [u8; 3],
    point: [f32; 3],
    slopes: [f32; 2],
    is_parallel: bool,
    /// The least and the greatest of each [coordinate](Self::coordinates).
    ranges: [[f32; 2]; 2],
    turn: f32,
    /// How far before the point a ray may begin, and the main coordinate for each unit of depth.
    behind: f32,
    sign: f32,
    length: f32,
    /// An edge function's margin for each unit of its triangle's size: at the point, and for each unit from it.
    margin: f32,
    growth: f32,
}

impl TriangleTest {
    /// The two deviations that the edge functions take.
    #[inline(always)]
    pub fn coordinates<'a>(&self, places: &'a RayPlaces) -> &'a [[f32; PACKET]; 2] {
        &places.deviations[usize::from(!self.is_parallel)]
    }

    /// The three edge functions of each of a leaf's triangles, as `[a, b, c]`. If the ray with the
    /// [coordinates](Self::coordinates) `x` and `y` hits the triangle, each `a·x + b·y + c` is positive.
    #[inline(always)]
    pub fn edge_functions<V: TreeLanes>(&self, leaf: &Leaf) -> ([[V; 3]; 3], u64) {
        // The mask changes no axis, and spares the bounds checks.
        let ([x, y, z], zero) = (self.axes.each(|axis| usize::from(axis) % 4), V::splat(0.0));
        let corner: [V; 3] = [leaf.row(x), leaf.row(y), leaf.row(z)];
        let ab: [V; 3] = [leaf.row(3 + x), leaf.row(3 + y), leaf.row(3 + z)];
        let ac: [V; 3] = [leaf.row(6 + x), leaf.row(6 + y), leaf.row(6 + z)];
        let (offset, size): (_, V) = (sub(corner, splat(self.point)), leaf.row(9));
        let [slope_x, slope_y] = [V::splat(self.slopes[0]), V::splat(self.slopes[1])];

        // An edge function is the dot product of the direction with one of these.
        let (normal, second, third) = (cross(ab, ac), cross(ac, offset), cross(offset, ab));
        let planes = [sub(sub(normal, second), third), second, third];
        let speed = normal[0].mul_add(slope_x, normal[1].mul_add(slope_y, normal[2]));
        let backwards =
            (normal[0].abs() + normal[1].abs()).mul_sub(V::splat(self.turn), speed.abs());
        let reach = (sum_abs(offset) + size).mul_add(V::splat(self.growth), V::splat(self.margin));
        let margin = reach.mul_add(size, backwards.max(zero));

        let (sign, edges) =
            (speed.and(V::splat(-0.0)), [sub(ac, ab), scale(ac, V::splat(-1.0)), ab]);
        let mut functions = [[zero; 3]; 3];
        for ((function, plane), edge) in functions.iter_mut().zip(planes).zip(edges) {
            let [a, b] = match self.is_parallel {
                true => [edge[2].mul_sub(slope_y, edge[1]), edge[0] - edge[2] * slope_x],
                false => [plane[0], plane[1]],
            };
            let c = plane[0].mul_add(slope_x, plane[1].mul_add(slope_y, plane[2]));
            *function = [a.xor(sign), b.xor(sign), c.xor(sign) + margin];
        }
        // The plane is crossed at `height / speed` beyond the point.
        let height = dot(offset, normal).xor(sign) * V::splat(self.sign);
        let error = size * size.mul_add(V::splat(self.behind * self.length), margin);
        (functions, ((height + error).lt(zero) & backwards.lt(zero - margin)).bits())
    }

    /// A bit for each triangle whose edge `functions` some ray of the frustum may pass.
    #[inline(always)]
    pub fn cull<V: TreeLanes>(&self, functions: [[V; 3]; 3]) -> u64 {
        let ([[left, right], [bottom, top]], mut signs) = (self.ranges, V::splat(0.0));
        // Rounding is monotone, so no ray gets more than the best corner does.
        for [a, b, c] in functions {
            let c = b.mul_add(V::splat(bottom), c).max(b.mul_add(V::splat(top), c));
            signs = signs.or(a.mul_add(V::splat(left), c).max(a.mul_add(V::splat(right), c)));
        }
        !signs.sign_bits()
    }
}

/// A number whose sign is set unless the ray at `x` and `y` passes all three edge `functions`.
#[inline(always)]
pub(in super::super) fn edge_signs<V: Lanes>(functions: [[V; 3]; 3], x: V, y: V) -> V {
    let mut signs = V::splat(0.0);
    for [a, b, c] in functions {
        signs = signs.or(a.mul_add(x, b.mul_add(y, c)));
    }
    signs
}
