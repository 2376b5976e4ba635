//! One ray on its own: no tile is staged, and nothing waits in a queue.

use super::collectors::Collectors;
use super::leads::{BLOCKED, Lead, TIE_REACH};
use super::queue::window;
use super::slabs::{Slab, slab};
use crate::backend::simd::Simd;
use crate::backend::simd::filter::{
    Boxes, Filter, Primitives, RayLanes, Rules, Spheres, Triangles, farthest_drift, splat,
};
use crate::backend::simd::lanes::{Kernel, Mask, TreeLanes};
use crate::backend::simd::leaf::Leaf;
use crate::bits::SetBits;
use crate::bvh::{Heading, Link, WIDTH};
use crate::geom::{Kind, NONE};
use crate::host::collect::{Collector, Goal};
use crate::host::stage::StagedRay;
use crate::host::tile::{Row, Tile};
use crate::scene::Tree;
use crate::vector::min;

/// A ray that has more boxes waiting than this is answered by the reference traversal.
const STACK: usize = 64;

impl Simd {
    /// Answers the only row of a tile, for a goal that does not [list hits](Goal::lists_hits).
    /// Returns `false`, and spoils the collector, if the ray may be invalid or if `f32` or the
    /// stack cannot hold it.
    #[inline(always)]
    pub(crate) fn trace_one<C: Collector>(&self, row: Row, collector: &mut C) -> bool {
        const { assert!(!C::GOAL.lists_hits()) };
        let mut single = Single {
            row,
            goal: C::GOAL,
            collectors: &mut std::slice::from_mut(collector),
            lead: Lead::NONE,
            count: 0,
            limit: 0.0,
            unit: 0.0,
        };
        if !self.level.run(&mut single) {
            return false;
        }
        let Single { lead, count, unit, .. } = single;
        if C::GOAL == Goal::Count {
            collector.accept_count(count);
        } else if lead.key != NONE {
            collector.accept(row, lead.proved(unit));
        }
        true
    }
}

struct Single<'a> {
    row: Row<'a>,
    goal: Goal,
    collectors: &'a mut dyn Collectors,
    lead: Lead,
    count: u32,
    /// Nothing beyond this matters any more.
    limit: f32,
    /// As [`StagedRay::unit`].
    unit: f64,
}

impl Kernel<bool> for &mut Single<'_> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> bool {
        let Tile { rays, start, world, .. } = self.row.tile;
        let ray = rays.get(*start);
        let staged = &StagedRay::new(&world.frame, &ray);
        if !ray.is_plainly_valid() || staged.unit == 0.0 {
            return false;
        }
        (self.limit, self.unit) = (staged.tmax, staged.unit);
        for tree in &world.trees {
            let is_done = match tree.kind {
                Kind::Triangle => self.walk::<V, Triangles>(tree, staged),
                Kind::Sphere => self.walk::<V, Spheres>(tree, staged),
                Kind::Box => self.walk::<V, Boxes>(tree, staged),
            };
            if !is_done {
                return false;
            }
        }
        true
    }
}

impl Single<'_> {
    #[inline(always)]
    fn walk<V: TreeLanes, P: Primitives>(&mut self, tree: &Tree, staged: &StagedRay) -> bool {
        let StagedRay { origin, direction, tmin, length, slack, .. } = *staged;
        let (zero, headings) = (V::splat(0.0), direction.map(Heading::of));
        let [(rx, x), (ry, y), (rz, z)] = [
            slab(origin[0], direction[0]),
            slab(origin[1], direction[1]),
            slab(origin[2], direction[2]),
        ];
        let (reciprocal, shift) = ([[rx, ry, rz]; 2], [[x[0], y[0], z[0]], [x[1], y[1], z[1]]]);
        let mut boxes = Slab::<V>::splat(&Slab { reciprocal, shift, tmin, limit: self.limit });
        let mut ray = RayLanes {
            origin: splat::<V>(origin),
            direction: splat(direction),
            tmin: boxes.tmin,
            tmax: zero,
            length: V::splat(length),
            slack: V::splat(slack),
        };
        let reach = origin[0].abs() + origin[1].abs() + origin[2].abs();
        let drift = V::splat(farthest_drift(reach, length, slack));
        let (nodes, octant) = (&tree.bvh.nodes[..], Heading::octant(headings));
        let masks =
            tree.masks_for(self.row.tile.is_selective).map(|it| (&it.nodes, self.row.mask()));
        let (mut entries, mut links) = ([0.0; STACK + WIDTH], [Link::ROOT; STACK + WIDTH]);
        let (mut link, mut top) = (Link::ROOT, 0);
        loop {
            if link.is_leaf() {
                let primitives = P::Lanes::<V>::from_leaf(&Leaf::new::<P>(tree.rows(), link));
                let lanes = primitives.screen(&ray, drift).bits() & link.lanes();
                if lanes != 0 {
                    ray.tmax = V::splat(min(self.limit * TIE_REACH, staged.tmax));
                    self.judge::<V, P>(&primitives, &ray, &tree.ids[link.slots()], lanes);
                    if self.limit < 0.0 {
                        return true;
                    }
                    boxes.limit = V::splat(self.limit);
                }
            } else {
                let node = &nodes[link.node()];
                let [entry, mut exit] = boxes.spans(node, headings);
                if let Some((masks, mask)) = masks {
                    exit = exit.unless_hidden(&masks[link.node()], mask);
                }
                let reached = entry.le(exit).bits();
                if reached.is_power_of_two() {
                    link = node.children[reached.trailing_zeros() as usize % WIDTH];
                    continue;
                }
                if reached != 0 {
                    if top > STACK {
                        return false;
                    }
                    let places = (window(&mut entries, top), window(&mut links, top));
                    top += entry.compress(exit, &node.children, node.orders[octant], places) - 1;
                    link = links[top];
                    continue;
                }
            }
            loop {
                let Some(below) = top.checked_sub(1) else { return true };
                top = below;
                if entries[top] <= self.limit {
                    link = links[top];
                    break;
                }
            }
        }
    }

    /// Judges these `lanes` of a leaf, whose primitives have these `ids`.
    #[inline(always)]
    fn judge<V: TreeLanes, P: Primitives>(
        &mut self,
        primitives: &P::Lanes<V>,
        ray: &RayLanes<V>,
        ids: &[u32],
        mut lanes: u64,
    ) {
        if self.row.tile.is_selective {
            lanes = SetBits(lanes).map(|lane| u64::from(self.row.admits(ids[lane])) << lane).sum();
        }
        let rays = self.row.tile.rays;
        let rules = Rules { sides: rays.sides, solid: rays.solid };
        let open = if let Some([entry, exit]) = rules.each_side::<P>(self.goal) {
            let (entry, exit) = (primitives.judge(ray, entry), primitives.judge(ray, exit));
            let open = (entry.open() | exit.open()).bits();
            self.count += (entry.sure.bits() & lanes & !open).count_ones();
            self.count += (exit.sure.bits() & lanes & !open).count_ones();
            open
        } else {
            let verdict = primitives.judge(ray, rules);
            let (t, error) = (verdict.t.value.to_array(), verdict.t.error.to_array());
            for lane in SetBits(verdict.sure.bits() & lanes).map(|lane| lane % WIDTH) {
                let is_front = verdict.front.bits() >> lane & 1 == 1;
                self.accept(Lead::new(ids[lane], is_front, [t[lane], error[lane]]));
            }
            verdict.open().bits()
        };
        for lane in SetBits(open & lanes) {
            if self.limit >= 0.0 {
                let limit = self.collectors.refine(self.row, ids[lane]);
                self.tighten(limit);
            }
        }
    }

    #[inline(always)]
    fn accept(&mut self, hit: Lead) {
        match self.goal {
            Goal::Closest => match hit.challenge(self.lead, &mut self.limit) {
                (true, _) => self.lead = hit,
                (_, true) => self.contest(hit),
                _ => {}
            },
            Goal::Any => (self.lead, self.limit) = (hit, BLOCKED),
            Goal::Count | Goal::All | Goal::Contains => self.count += 1,
        }
    }

    #[cold]
    fn contest(&mut self, rival: Lead) {
        match self.lead.tie(rival, |ids| self.row.tile.world.bodies.are_plainly_coplanar(ids)) {
            Some(winner) => self.lead = winner,
            None => {
                let limit = self.collectors.accept(self.row, rival.proved(self.unit));
                self.tighten(limit);
            }
        }
    }

    #[inline(always)]
    fn tighten(&mut self, limit: f64) {
        self.limit = min((limit / self.unit) as f32, self.limit);
    }
}
