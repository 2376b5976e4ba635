//! A fan at leaves. If it has one point there is a lane for each primitive of a leaf, and else one for each point.
//!
//! Derivation: docs/numerics.md, "Fans".

use super::bearings::{Ranges, count};
use super::lists::{List, Lists, PLACES, STACK};
use super::triangles::{Cone, boxes, met_by_any, passing, shallow};
use super::{Fan, Memory};
use crate::backends::simd::filter::{Filter, HitRules, Rows, SimdPrimitive, farthest_drift, splat};
use crate::backends::simd::leaf::Leaf;
use crate::bits::{SetBits, first_bits};
use crate::bvh::{Link, WIDTH};
use crate::driver::exposure::FAN;
use crate::error_bounds::{SMALL, T_LIMIT};
use crate::geom::Sides;
use crate::lanes::{Mask, TreeLanes, apart};
use crate::predicate::is_near;
use crate::primitive::{Kind, MAX_LEAF_WIDTH, Primitive, Triangle};
use crate::scene::Tree;
use crate::vector::{Each, min};

/// Fewer directions are quicker through a leaf one by one.
const FEWEST_SHARING: u32 = 7;

/// From this many on, it pays to test a triangle with a lane for each direction.
const MANY: u32 = 32;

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

impl Fan<'_> {
    #[inline(always)]
    fn has_one_point(&self) -> bool {
        self.starts.len == 1
    }

    /// Whether the rays have their whole range.
    #[inline(always)]
    fn is_whole(&self) -> bool {
        self.ray.tmin == 0.0 && self.ray.tmax == f64::INFINITY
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
            if P::KIND != Kind::Triangle || count < FEWEST_SHARING {
                lists.leaves.writer(FAN).extend_by_set(link, 0, rays);
                continue;
            }
            self.cull_shared_leaf(tree, link, (rays, count), &mut lists.tests);
            if lists.tests.len > 0 {
                self.classify::<V, P>(tree, &mut lists.tests);
            }
        }
    }

    /// Lists the tests of so many `rays` at a leaf of triangles.
    #[inline(always)]
    fn cull_shared_leaf<V: TreeLanes>(
        &mut self,
        tree: &Tree,
        link: Link,
        (rays, count): (V, u32),
        tests: &mut List,
    ) {
        let (Memory { bearings, units, .. }, slots) = (self.memory, self.visible(tree, link));
        let (leaf, are_plain) = (
            &Leaf::new::<Triangle>(tree.rows(), link),
            self.is_whole() && self.ray.sides == Sides::Both,
        );
        if self.has_one_point() {
            let (slots, are_clear, _) = self.unpassed::<V>(leaf, (tree, link, 0), slots, false);
            let cones = Cone::new(leaf, self.starts, are_clear, are_plain);
            if count < MANY {
                return self.list_tests(
                    cones,
                    Test { direction: 0, slot: 0, lanes: slots },
                    (link, rays),
                    tests,
                );
            }
            let (ranges, mut found) = (&self.ranges::<V>(leaf), [V::splat(0.0); 2]);
            for slot in SetBits(slots).map(|slot| slot % WIDTH) {
                let rays = bearings.reaching(ranges, slot, rays);
                if rays.has_bits().bits() != 0 {
                    let cone = cones.of_lane(slot);
                    let held = passing(
                        units,
                        rays,
                        #[inline(always)]
                        |unit| cone.holds(unit),
                    );
                    found =
                        [found[0].or(V::load_bits(&held[0])), found[1].or(V::load_bits(&held[1]))];
                }
            }
            let [possible, hits] = found;
            let open = V::load_bits(&self.open.directions);
            open.xor(hits).store(bytemuck::cast_slice_mut(&mut self.open.directions));
            let found = possible.xor(hits);
            return tests.writer(FAN).extend_by_set(
                link,
                Test { direction: 0, slot: 0, lanes: slots }.word(),
                found,
            );
        }
        let ranges = &self.ranges::<V>(leaf);
        for slot in SetBits(slots).map(|slot| slot % WIDTH) {
            let mut rays = bearings.reaching(ranges, slot, rays);
            let count = super::bearings::count(rays);
            if count == 0 {
                continue;
            }
            let (triangle, points) =
                (&self.load::<V, Triangle>(tree, link, slot), first_bits(self.starts.len));
            let (lanes, are_clear, distances) =
                self.unpassed::<V>(triangle, (tree, link, slot), points, count >= MANY);
            if let Some(distances) = distances {
                rays = V::load_bits(&shallow(
                    (units, rays),
                    triangle,
                    (self.starts, lanes),
                    distances,
                ));
            }
            if lanes != 0 && rays.has_bits().bits() != 0 {
                let cones = Cone::new(triangle, self.starts, are_clear, are_plain);
                self.list_tests(cones, Test { direction: 0, slot, lanes }, (link, rays), tests);
            }
        }
    }

    /// Those of these `lanes` whose triangles the rays do not pass, exactly; the lanes that are clear of their
    /// triangles' planes; and lower bounds on the distances, at least if those are wanted.
    #[inline(always)]
    fn unpassed<V: TreeLanes>(
        &self,
        rows: &impl Rows<V>,
        (tree, link, slot): (&Tree, Link, usize),
        lanes: u64,
        wants_distances: bool,
    ) -> (u64, V::Mask, Option<V>) {
        let (starts, triangles) =
            (self.starts, <Triangle as SimdPrimitive>::Lanes::<V>::from_leaf(rows));
        let are_clear = starts.are_clear_of(&triangles);
        let unclear = if self.delta.is_some() { lanes & !are_clear.bits() } else { 0 };
        if unclear == 0 && !wants_distances {
            return (lanes, are_clear, None);
        }
        let [low, high] = triangles.distance(starts.positions(), starts.slacks());
        let mut near = high.lt(V::load(&starts.floors)).bits() & unclear;
        let in_doubt = unclear & !near & !low.gt(V::splat(starts.ceiling + SMALL)).bits();
        if in_doubt != 0 {
            near |= self.near(tree, link, slot, in_doubt);
        }
        (lanes & !near, are_clear, Some(low))
    }

    /// Those of these `lanes` whose primitives are near their points.
    #[inline(never)]
    fn near(&self, tree: &Tree, link: Link, slot: usize, lanes: u64) -> u64 {
        let is_near = |&lane: &usize| {
            let (point, id) = self.resolve(tree, link, slot, lane);
            let precision = self.scene.precision_of(self.base.name(id).object);
            self.delta.is_some_and(|delta| {
                is_near(self.starts.given[point], &self.base.shape(id), delta.on(precision))
            })
        };
        SetBits(lanes).filter(is_near).map(|lane| 1 << lane).sum()
    }

    /// Those of the boxes around a leaf's triangles.
    #[inline(always)]
    fn ranges<V: TreeLanes>(&self, leaf: &Leaf) -> Ranges {
        apart!(V, self.memory.bearings.ranges(boxes::<V>(leaf, self.starts)))
    }

    /// Takes the hits of these `rays` that the `cones` in the lanes of a `test` prove, and lists the lanes in doubt.
    #[inline(always)]
    fn list_tests<V: TreeLanes>(
        &mut self,
        cones: Cone<V>,
        test: Test,
        (link, rays): (Link, V),
        tests: &mut List,
    ) {
        let (first, directions) = (tests.len, &self.memory.directions);
        tests.writer(FAN).extend_by_set(link, test.word(), rays);
        for word in &mut tests.words[first..tests.len] {
            let [possible, hits] = cones.holds(splat(directions[*word as usize % FAN].unit));
            *word = *word & ((possible as u32) << 8 | !Test::LANES)
                | ((hits & test.lanes) as u32) << 24;
        }
        tests.retain::<V>(first, Test::LANES);
        for &word in &tests.words[first..tests.len] {
            self.open.block(word as usize, (word >> 24) as u8);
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
        apart!(V, {
            let drift = V::splat(farthest_drift(
                starts.center.iter().map(|at| at.abs()).sum(),
                1.0,
                starts.slack,
            ));
            for (link, word) in
                leaves.links.iter().map(|&it| Link(it)).zip(&mut leaves.words[..leaves.len])
            {
                let (at, leaf) = (*word as usize % FAN, &Leaf::new::<P>(tree.rows(), link));
                let lanes = if P::KIND != Kind::Triangle || self.has_one_point() {
                    let ray = &starts.rays(&self.memory.directions[at]);
                    P::Lanes::<V>::from_leaf(leaf).cull(ray, drift * ray.length).bits()
                } else {
                    met_by_any::<V>(leaf, starts, &self.memory.directions[at])
                };
                let is_open = u64::from(self.open.lanes(at) != 0).wrapping_neg();
                *word = Test {
                    direction: at,
                    slot: 0,
                    lanes: lanes & is_open & self.visible(tree, link),
                }
                .word();
            }
            leaves.retain::<V>(0, Test::LANES);
        });
        if self.has_one_point() {
            return self.classify::<V, P>(tree, leaves);
        }
        // Each round takes one triangle of each leaf.
        while leaves.len > 0 {
            let mut out = tests.writer(leaves.len);
            for (&link, word) in leaves.links.iter().zip(&mut leaves.words[..leaves.len]) {
                let test @ Test { direction, lanes: slots, .. } = Test::of(*word);
                *word = Test { lanes: slots & slots.wrapping_sub(1), ..test }.word();
                out.push(
                    Link(link),
                    Test { direction, slot: slots.trailing_zeros() as usize % WIDTH, lanes: 0xff }
                        .word(),
                );
            }
            drop(out);
            leaves.retain::<V>(0, Test::LANES);
            self.classify::<V, P>(tree, tests);
        }
    }

    /// Decides these tests.
    #[inline(always)]
    fn classify<V: TreeLanes, P: SimdPrimitive>(&mut self, tree: &Tree, tests: &mut List) {
        apart!(V, {
            let rules = HitRules { sides: self.ray.sides, solid: self.ray.solid };
            let is_whole = self.is_whole();
            for word in &mut tests.words[..tests.len] {
                *word &= u32::from(self.open.lanes(*word as usize)) << 8 | !Test::LANES;
            }
            tests.retain::<V>(0, Test::LANES);
            for (link, word) in tests.drain() {
                let Test { direction: at, slot, lanes } = Test::of(word);
                let direction = &self.memory.directions[at];
                let mut rays = self.starts.rays(direction);
                if !is_whole {
                    [rays.tmin, rays.tmax] = [self.ray.tmin, self.ray.tmax]
                        .each(|t| V::splat(min((t * direction.rate) as f32, T_LIMIT)));
                }
                let primitives = P::Lanes::from_leaf(&self.load::<V, P>(tree, link, slot));
                let verdict = primitives.classify_loosely(&rays, rules);
                let mut hits = verdict.certain.bits() & lanes;
                if self.delta.is_some() {
                    hits &= self.starts.are_clear_of(&primitives).bits();
                }
                self.open.block(at, hits as u8);
                let mut left = verdict.possible.bits() & lanes & !hits;
                if P::KIND == Kind::Triangle && left != 0 && self.delta.is_some() {
                    let [_, most] =
                        primitives.distance(self.starts.positions(), self.starts.slacks());
                    left &= !most.lt(V::load(&self.starts.floors)).bits();
                }
                for lane in SetBits(left) {
                    let (point, id) = self.resolve(tree, link, slot, lane);
                    self.examine(point, at, id);
                }
            }
        });
    }
}
