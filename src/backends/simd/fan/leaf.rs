//! A fan at a leaf, with a lane for each primitive.
//!
//! Derivation: docs/numerics.md, "Fans".

use bytemuck::cast;

use super::bearings::RaySet;
use super::{Direction, Fan};
use crate::backends::simd::filter::{
    Filter, HitRules, RayLanes, Rows, SimdPrimitive, cross, dot, farthest_drift, splat, sum_abs,
};
use crate::backends::simd::leaf::Leaf;
use crate::backends::stage::{End, ceiling_in};
use crate::bits::SetBits;
use crate::bvh::{Link, WIDTH};
use crate::driver::exposure::{FAN, FanBits};
use crate::error_bounds::{FAN_EDGE_ERROR, SLAB_PAD, SMALL, T_LIMIT};
use crate::geom::Delta;
use crate::lanes::{Mask, TreeLanes, apart};
use crate::predicate::is_near;
use crate::primitive::Kind;
use crate::scene::Tree;
use crate::vector::{Each, max_abs, min, sub};

/// For more rays than this, it pays to test the box of each triangle first.
const MANY: u32 = 24;

/// Rays, and for each a bit for each primitive that it may hit.
struct Candidates {
    all: [[u8; 2]; FAN],
    len: usize,
}

impl Candidates {
    /// Of these `rays`. `lanes` must be `#[inline(always)]`.
    #[inline(always)]
    fn fill(&mut self, rays: FanBits, lanes: impl Fn(usize) -> u64) {
        let (mut words, mut len) = (0, 0);
        (0..rays.len()).for_each(|word| words |= u64::from(rays[word] != 0) << word);
        for word in SetBits(words).map(|word| word % rays.len()) {
            for ray in SetBits(rays[word]).map(|bit| 64 * word + bit) {
                let lanes = lanes(ray) as u8;
                self.all[len % FAN] = [ray as u8, lanes];
                len += usize::from(lanes != 0);
            }
        }
        self.len = len;
    }
}

#[inline(always)]
fn bits_of<V: TreeLanes>(rays: V) -> FanBits {
    let words: RaySet = cast(rays.to_array());
    cast(words)
}

impl Fan<'_> {
    #[inline(always)]
    pub(super) fn visit_leaf<V: TreeLanes, P: SimdPrimitive>(
        &mut self,
        tree: &Tree,
        link: Link,
        mut rays: V,
    ) {
        let (leaf, ids) =
            (&Leaf::new::<P>(tree.rows(), link), &tree.ids.as_chunks::<WIDTH>().0[link.leaf()]);
        let (primitives, origin, zero) =
            (P::Lanes::<V>::from_leaf(leaf), splat(self.start.position), V::splat(0.0));
        let mut lanes = link.lanes();
        if !self.base.sees_everything() {
            lanes = SetBits(lanes)
                .map(|lane| u64::from(self.base.visible(ids[lane % WIDTH]).is_some()) << lane)
                .sum();
        }
        let ceiling = self.delta.map_or(0.0, |delta| ceiling_in(self.base, delta));
        let start = End { t: zero, margin: V::splat(ceiling + self.start.slack + SMALL) };
        let clear = primitives.is_clear_of([origin, [zero; 3]], start);
        // Those that are not near the start.
        let mut far = if self.delta.is_some() { clear.bits() } else { u64::MAX };

        let mut candidates = Candidates { all: [[0; 2]; FAN], len: 0 };
        if P::KIND == Kind::Triangle {
            if let Some(delta) = self.delta.filter(|_| lanes & !far != 0) {
                lanes &= !self.near_triangles::<V, P>(leaf, ids, lanes & !far, (delta, ceiling));
                far = u64::MAX;
            }
            if bits_of(rays).iter().map(|bits| bits.count_ones()).sum::<u32>() > MANY {
                rays = self.reaching_triangles(leaf, lanes, rays);
            }
            self.cull_triangles::<V>(leaf, (lanes, clear), bits_of(rays), &mut candidates);
        } else {
            let reach = self.start.position.iter().map(|it| it.abs()).sum();
            candidates.fill(
                bits_of(rays),
                #[inline(always)]
                |at| {
                    let drift =
                        farthest_drift(reach, self.memory.directions[at].length, self.start.slack);
                    primitives.cull(&self.ray_lanes(at), V::splat(drift)).bits() & lanes
                },
            );
        }

        let rules = HitRules { sides: self.ray.sides, solid: self.ray.solid };
        for &[at, lanes] in &candidates.all[..candidates.len.min(FAN)] {
            let verdict = primitives.classify_loosely(&self.ray_lanes(at.into()), rules);
            let is_hit = verdict.certain.bits() & far & u64::from(lanes) != 0;
            self.open[usize::from(at / 32)] &= !(u32::from(is_hit) << (at % 32));
            let left = if is_hit { 0 } else { verdict.possible.bits() & u64::from(lanes) };
            if left != 0 {
                self.defer(at, ids, left);
            }
        }
    }

    #[cold]
    fn defer(&mut self, ray: u8, ids: &[u32; WIDTH], lanes: u64) {
        self.undecided.extend(SetBits(lanes).map(|lane| (ray, ids[lane % WIDTH])));
    }

    /// One ray in every lane.
    #[inline(always)]
    fn ray_lanes<V: TreeLanes>(&self, at: usize) -> RayLanes<V> {
        let Direction { vector, length, rate } = self.memory.directions[at % FAN];
        let [tmin, tmax] = [self.ray.tmin, self.ray.tmax].each(|t| min((t * rate) as f32, T_LIMIT));
        RayLanes {
            origin: splat(self.start.position),
            direction: splat(vector),
            tmin: V::splat(tmin),
            tmax: V::splat(tmax),
            length: V::splat(length),
            slack: V::splat(self.start.slack),
        }
    }

    /// Those of these `lanes` that are near the start, exactly. The `ceiling` bounds δ in the frame.
    #[inline(always)]
    fn near_triangles<V: TreeLanes, P: SimdPrimitive>(
        &self,
        leaf: &Leaf,
        ids: &[u32; WIDTH],
        lanes: u64,
        (delta, ceiling): (Delta, f32),
    ) -> u64 {
        apart!(V, {
            let least = delta.on(self.base.precisions()[1]).at(max_abs(self.ray.origin))
                - f64::MIN_POSITIVE;
            let floor =
                min((least * self.base.cell.frame.scale) as f32, T_LIMIT) * (1.0 - SLAB_PAD);
            let [low, high] = P::Lanes::from_leaf(leaf)
                .distance(splat(self.start.position), V::splat(self.start.slack));
            let near = high.lt(V::splat(floor)).bits() & lanes;
            let in_doubt = lanes & !near & !low.gt(V::splat(ceiling + SMALL)).bits();
            if in_doubt == 0 { near } else { near | self.exactly_near(ids, in_doubt, delta) }
        })
    }

    #[inline(never)]
    fn exactly_near(&self, ids: &[u32; WIDTH], lanes: u64, delta: Delta) -> u64 {
        let is_near = |&lane: &usize| {
            let precision = self.scene.precision_of(self.base.name(ids[lane]).object);
            is_near(self.ray.origin, &self.base.shape(ids[lane]), delta.on(precision))
        };
        SetBits(lanes).filter(is_near).map(|lane| 1 << lane).sum()
    }

    /// Those `rays` that may lead into the box of one of these `lanes`.
    #[inline(always)]
    fn reaching_triangles<V: TreeLanes>(&self, leaf: &Leaf, lanes: u64, rays: V) -> V {
        apart!(V, {
            let ([high, low], zero) = (self.padded_start::<V>(), V::splat(0.0));
            let (mut boxes, size): (_, V) = ([[zero; 2]; 3], leaf.row(9));
            for axis in 0..3 {
                let (corner, ab, ac): (V, V, V) =
                    (leaf.row(axis), leaf.row(3 + axis), leaf.row(6 + axis));
                let pad = (corner.abs() + size) * V::splat(SLAB_PAD);
                let [least, greatest] = [ab.min(ac).min(zero) - pad, ab.max(ac).max(zero) + pad];
                boxes[axis] = [corner + least - high[axis], corner + greatest - low[axis]];
            }
            let (ranges, mut reaching) = (self.memory.bearings.ranges(boxes), zero);
            for lane in 0..WIDTH {
                let is_wanted = V::splat_bits((lanes as u32 >> lane & 1).wrapping_neg());
                reaching = reaching.or(self.memory.bearings.reaching(&ranges, lane, is_wanted));
            }
            reaching.and(rays)
        })
    }

    /// Lists the `rays` that may hit any of these `lanes`. The start is `clear` of the planes of some.
    #[inline(always)]
    fn cull_triangles<V: TreeLanes>(
        &self,
        leaf: &Leaf,
        (lanes, clear): (u64, V::Mask),
        rays: FanBits,
        out: &mut Candidates,
    ) {
        let (offset, ab, ac) =
            (sub(leaf.point(0), splat::<V>(self.start.position)), leaf.point(3), leaf.point(6));
        let (normal, size): (_, V) = (cross(ab, ac), leaf.row(9));
        let (second, third) = (cross(ac, offset), cross(offset, ab));
        // An edge function is the dot product of the direction with one of these. Ahead, all three are then positive.
        let (mut planes, sign) = (
            [sub(sub(normal, second), third), second, third],
            dot(offset, normal).and(V::splat(-0.0)),
        );
        for number in planes.as_flattened_mut() {
            *number = number.xor(sign);
        }
        let margin = size
            * (sum_abs(offset) + size)
                .mul_add(V::splat(FAN_EDGE_ERROR), V::splat(3.6 * self.start.slack));
        let (least, most) = (V::splat(0.0) - margin, V::select(clear, V::splat(f32::MIN), margin));
        out.fill(
            rays,
            #[inline(always)]
            |at| {
                let direction = splat(self.memory.directions[at % FAN].vector);
                let [a, b, c] = [
                    dot(planes[0], direction),
                    dot(planes[1], direction),
                    dot(planes[2], direction),
                ];
                (least.le(a.min(b).min(c)) | a.max(b).max(c).le(most)).bits() & lanes
            },
        );
    }
}
