//! A fan at leaves. If it has one point there is a lane for each primitive of a leaf, and else one for each point.
//!
//! Derivation: docs/numerics.md, "Fans".

use super::Fan;
use super::bearings::{Ranges, as_bits, count};
use super::lists::{List, Lists, PLACES, STACK};
use crate::backends::simd::filter::{
    Filter, HitRules, RayLanes, Rows, SimdPrimitive, cross, dot, farthest_drift, splat, sum_abs,
};
use crate::backends::simd::leaf::Leaf;
use crate::bits::{SetBits, first_bits};
use crate::bvh::{Link, WIDTH};
use crate::driver::exposure::FAN;
use crate::error_bounds::{FAN_EDGE_ERROR, SLAB_PAD, SMALL, T_LIMIT};
use crate::lanes::{Mask, TreeLanes, apart};
use crate::predicate::is_near;
use crate::primitive::{Kind, MAX_LEAF_WIDTH, Primitive, Triangle};
use crate::scene::Tree;
use crate::vector::{Each, min, sub};

/// The lanes in which one direction may hit something of a leaf.
#[derive(Clone, Copy)]
pub(super) struct Test {
    direction: usize,
    /// The primitive, if the lanes are points.
    slot: usize,
    lanes: u64,
}

impl Test {
    /// Where its word has the lanes.
    const LANES: u32 = 0xff00;

    #[inline(always)]
    fn of(word: u32) -> Self {
        Self {
            direction: word as usize % FAN,
            slot: (word >> 16) as usize % WIDTH,
            lanes: (word >> 8 & 0xff).into(),
        }
    }

    #[inline(always)]
    fn word(self) -> u32 {
        (self.direction | (self.lanes as usize) << 8 | self.slot << 16) as u32
    }
}

/// The rows of a leaf, or of one primitive in every lane.
struct Loaded<V>([V; MAX_LEAF_WIDTH]);

impl<V: Copy> Rows<V> for Loaded<V> {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        self.0[index]
    }
}

/// One primitive of a leaf, in every lane.
struct Slot<'a>(Leaf<'a>, usize);

impl<V: TreeLanes> Rows<V> for Slot<'_> {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        V::splat(self.0.0[index][self.1])
    }
}

impl Fan<'_> {
    #[inline(always)]
    fn has_one_point(&self) -> bool {
        self.starts.len == 1
    }

    /// What the lanes have of a leaf.
    #[inline(always)]
    fn load<V: TreeLanes, P: Primitive>(&self, tree: &Tree, link: Link, slot: usize) -> Loaded<V> {
        let (Leaf(leaf), mut rows) =
            (Leaf::new::<P>(tree.rows(), link), [V::splat(0.0); MAX_LEAF_WIDTH]);
        if self.has_one_point() {
            for at in 0..P::LEAF_WIDTH {
                rows[at] = V::load(&leaf[at]);
            }
        } else {
            for at in 0..P::LEAF_WIDTH {
                rows[at] = V::splat(leaf[at][slot % WIDTH]);
            }
        }
        Loaded(rows)
    }

    /// The point and the id of a lane's primitive.
    #[inline(always)]
    fn resolve(&self, tree: &Tree, link: Link, slot: usize, lane: usize) -> (usize, u32) {
        let (point, slot) = if self.has_one_point() { (0, lane) } else { (lane, slot) };
        (point, tree.ids[link.slots().start + slot])
    }

    /// The primitives of a leaf that the rays see.
    #[inline(always)]
    fn visible(&self, tree: &Tree, link: Link) -> u64 {
        #[inline(never)]
        fn among(fan: &Fan, ids: &[u32]) -> u64 {
            ids.iter()
                .enumerate()
                .map(|(slot, &id)| u64::from(fan.base.visible(id).is_some()) << slot)
                .sum()
        }
        if self.base.sees_everything() {
            link.lanes()
        } else {
            among(self, &tree.ids[link.slots()])
        }
    }

    /// Visits the leaves that wait with their sets, up to this `end`.
    #[inline(always)]
    pub(super) fn visit_shared_leaves<V: TreeLanes, P: SimdPrimitive>(
        &mut self,
        tree: &Tree,
        lists: &mut Lists,
        end: usize,
    ) {
        for place in (STACK..end.min(PLACES)).rev() {
            let link = lists.sets.links[place];
            let rays =
                V::load_bits(&lists.sets.rays[place]).and(V::load_bits(&self.open.directions));
            let count = count(rays);
            if P::KIND != Kind::Triangle || count < self.t[1] {
                lists.leaves.writer(FAN).extend_by_set(link, rays);
                continue;
            }
            self.cull_shared_leaf(tree, link, (rays, count), &mut lists.tests);
            lists.tests.retain::<V>(0, Test::LANES);
            if lists.tests.len > 0 {
                self.classify::<V, P>(tree, &mut lists.tests);
            }
        }
    }

    /// Lists the tests of so many `rays` at a leaf of triangles.
    #[inline(always)]
    fn cull_shared_leaf<V: TreeLanes>(
        &self,
        tree: &Tree,
        link: Link,
        (mut rays, count): (V, u32),
        tests: &mut List,
    ) {
        let (bearings, mut slots) = (&self.memory.bearings, self.visible(tree, link));
        if self.has_one_point() {
            slots &= !self.near::<V>(tree, link, 0, slots);
            if count > self.t[2] {
                let (ranges, mut reaching) =
                    (&self.triangle_ranges::<V>(tree, link), V::splat(0.0));
                for slot in 0..WIDTH {
                    let is_wanted = V::splat_bits((slots as u32 >> slot & 1).wrapping_neg());
                    reaching = reaching.or(bearings.reaching(ranges, slot, is_wanted));
                }
                rays = rays.and(reaching);
            }
            return self.cull_by_planes(tree, link, (0, slots), rays, tests);
        }
        let (ranges, points) =
            (&self.triangle_ranges::<V>(tree, link), first_bits(self.starts.len));
        for slot in SetBits(slots).map(|slot| slot % WIDTH) {
            let rays = bearings.reaching(ranges, slot, rays);
            if rays.has_bits().bits() != 0 {
                let points = points & !self.near::<V>(tree, link, slot, points);
                self.cull_by_planes(tree, link, (slot, points), rays, tests);
            }
        }
    }

    /// Those of these `lanes` whose triangles the rays pass, exactly.
    #[inline(always)]
    fn near<V: TreeLanes>(&self, tree: &Tree, link: Link, slot: usize, lanes: u64) -> u64 {
        let Some(delta) = self.delta else { return 0 };
        let triangles = <Triangle as SimdPrimitive>::Lanes::<V>::from_leaf(
            &self.load::<V, Triangle>(tree, link, slot),
        );
        let (starts, unclear) = (self.starts, lanes & !self.starts.are_clear_of(&triangles).bits());
        if unclear == 0 {
            return 0;
        }
        let [low, high] = triangles.distance(starts.positions(), starts.slacks());
        let mut near = high.lt(V::load(&starts.floors)).bits() & unclear;
        for lane in SetBits(unclear & !near & !low.gt(V::splat(starts.ceiling + SMALL)).bits()) {
            let (point, id) = self.resolve(tree, link, slot, lane);
            let delta = delta.on(self.scene.precision_of(self.base.name(id).object));
            near |= u64::from(is_near(starts.given[point], &self.base.shape(id), delta)) << lane;
        }
        near
    }

    /// Those of the boxes around a leaf's triangles.
    #[inline(always)]
    fn triangle_ranges<V: TreeLanes>(&self, tree: &Tree, link: Link) -> Ranges {
        apart!(V, {
            let (leaf, zero) = (Leaf::new::<Triangle>(tree.rows(), link), V::splat(0.0));
            let (mut boxes, size): (_, V) = ([[zero; 2]; 3], leaf.row(9));
            for axis in 0..3 {
                let (corner, ab, ac): (V, V, V) =
                    (leaf.row(axis), leaf.row(3 + axis), leaf.row(6 + axis));
                let pad = (corner.abs() + size) * V::splat(SLAB_PAD);
                let [least, greatest] = [ab.min(ac).min(zero) - pad, ab.max(ac).max(zero) + pad];
                boxes[axis] = self.starts.offsets(axis, [corner + least, corner + greatest]);
            }
            self.memory.bearings.ranges(boxes)
        })
    }

    /// Lists the tests of those `rays` that may hit the triangles of these `lanes`.
    #[inline(always)]
    fn cull_by_planes<V: TreeLanes>(
        &self,
        tree: &Tree,
        link: Link,
        (slot, lanes): (usize, u64),
        rays: V,
        tests: &mut List,
    ) {
        if lanes == 0 {
            return;
        }
        let (rows, mut tests) = (&self.load::<V, Triangle>(tree, link, slot), tests.writer(FAN));
        let (offset, ab, ac) =
            (sub(rows.point(0), self.starts.positions()), rows.point(3), rows.point(6));
        let (normal, second, third, size) =
            (cross(ab, ac), cross(ac, offset), cross(offset, ab), rows.row(9));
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
                .mul_add(V::splat(FAN_EDGE_ERROR), self.starts.slacks::<V>() * V::splat(3.6));
        // From a point in a triangle's plane, that sign may be wrong.
        let has_sign =
            self.starts.are_clear_of(&<Triangle as SimdPrimitive>::Lanes::<V>::from_leaf(rows));
        let (least, most) =
            (V::splat(0.0) - margin, V::select(has_sign, V::splat(f32::MIN), margin));
        let (directions, open) = (&self.memory.directions, &self.open.points);
        let all = if self.has_one_point() { u64::MAX } else { 0 };
        let (rays, mut words) = (as_bits(bytemuck::cast(rays.to_array())), 0);
        (0..rays.len()).for_each(|word| words |= u64::from(rays[word] != 0) << word);
        for word in SetBits(words).map(|word| word % rays.len()) {
            for direction in SetBits(rays[word]).map(|bit| 64 * word + bit) {
                let vector = splat(directions[direction].vector);
                let [a, b, c] =
                    [dot(planes[0], vector), dot(planes[1], vector), dot(planes[2], vector)];
                let lanes = (least.le(a.min(b).min(c)) | a.max(b).max(c).le(most)).bits()
                    & lanes & (u64::from(open[direction]) | all);
                tests.push(link, Test { direction, slot, lanes }.word());
            }
        }
    }


    /// Takes the single directions through their leaves.
    #[inline(always)]
    pub(super) fn visit_leaves<V: TreeLanes, P: SimdPrimitive>(
        &mut self,
        tree: &Tree,
        lists: &mut Lists,
    ) {
        let (Lists { leaves, tests, .. }, starts) = (lists, self.starts);
        let reach = starts.center.iter().map(|at| at.abs()).sum::<f32>() + 2.0 * starts.radius;
        apart!(V, {
            let (drift, directions) = (farthest_drift(reach, 1.0, starts.radius), &self.memory.directions);
            let (origin, slack) = (splat(starts.center), V::splat(starts.radius));
            for (link, word) in leaves.links.iter().map(|&it| Link(it)).zip(&mut leaves.words[..leaves.len]) {
                let (at, leaf) = (*word as usize % FAN, &Leaf::new::<P>(tree.rows(), link));
                let ball = RayLanes { origin, slack, ..starts.rays(&directions[at]) };
                let lanes = P::Lanes::<V>::from_leaf(leaf).cull(&ball, V::splat(drift) * ball.length).bits();
                let is_open = u64::from(self.open.points[at] != 0).wrapping_neg();
                *word = Test { direction: at, slot: 0, lanes: lanes & is_open & self.visible(tree, link) }.word();
            }
            leaves.retain::<V>(0, Test::LANES);
        });
        if self.has_one_point() {
            std::mem::swap(leaves, tests);
        }
        // Each round takes one primitive of each test, and keeps the others.
        while leaves.len > 0 {
            apart!(V, {
                let (first, directions) = (tests.len, &self.memory.directions);
                let (mut out, drift) = (tests.writer(leaves.len), starts.slacks::<V>() + V::splat(farthest_drift(reach, 1.0, 0.0)));
                for (link, word) in leaves.links.iter().map(|&it| Link(it)).zip(&mut leaves.words[..leaves.len]) {
                    let test = Test::of(*word);
                    let (slot, rays) = (test.lanes.trailing_zeros() as usize % WIDTH, &starts.rays::<V>(&directions[test.direction]));
                    *word = Test { lanes: test.lanes & test.lanes.wrapping_sub(1), ..test }.word();
                    let primitive = P::Lanes::from_leaf(&Slot(Leaf::new::<P>(tree.rows(), link), slot));
                    let lanes = primitive.cull(rays, drift * rays.length).bits() & u64::from(self.open.points[test.direction]);
                    out.push(link, Test { slot, lanes, ..test }.word());
                }
                drop(out);
                tests.retain::<V>(first, Test::LANES);
                leaves.retain::<V>(0, Test::LANES);
            });
        }
        if tests.len > 0 {
            self.classify::<V, P>(tree, tests);
        }
    }

    /// Decides these tests.
    #[inline(always)]
    fn classify<V: TreeLanes, P: SimdPrimitive>(&mut self, tree: &Tree, tests: &mut List) {
        apart!(V, {
            let rules = HitRules { sides: self.ray.sides, solid: self.ray.solid };
            for (link, word) in tests.drain() {
                let Test { direction: at, slot, lanes } = Test::of(word);
                let direction = &self.memory.directions[at];
                let [tmin, tmax] = [self.ray.tmin, self.ray.tmax]
                    .each(|t| min((t * direction.rate) as f32, T_LIMIT));
                let rays = RayLanes {
                    tmin: V::splat(tmin),
                    tmax: V::splat(tmax),
                    ..self.starts.rays(direction)
                };
                let primitives = P::Lanes::from_leaf(&self.load::<V, P>(tree, link, slot));
                let verdict = primitives.classify_loosely(&rays, rules);
                let mut hits = verdict.certain.bits() & lanes;
                if self.delta.is_some() {
                    hits &= self.starts.are_clear_of(&primitives).bits();
                }
                self.open
                    .block(at, if self.has_one_point() { u8::from(hits != 0) } else { hits as u8 });
                for lane in SetBits(verdict.possible.bits() & lanes & !hits) {
                    let (point, id) = self.resolve(tree, link, slot, lane);
                    self.examine(point, at, id);
                }
            }
        });
    }
}
