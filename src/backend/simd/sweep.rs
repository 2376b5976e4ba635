//! Sweeps: one mover at a time through a tree whose boxes it grows, and pairs with a row for each lane.

use std::marker::PhantomData;

use super::Simd;
use super::filter::sweep::{Bracket, SweepLanes, bracket};
use super::filter::{Boxes, Primitives, Rows, Spheres, Triangles};
use super::lanes::{Kernel, Lanes, Mask, TreeLanes};
use super::leaf::Leaf;
use crate::backend::scalar::sweep::sweep_row;
use crate::bits::SetBits;
use crate::bounds::{LEAST_COMPONENT, SLAB_DRIFT, SLAB_PAD};
use crate::bvh::{Heading, Link, MAX_STACK, WIDTH};
use crate::geom::{Convex, Kind};
use crate::host::sweep::{
    PAIR_BLOCK, PairFilter, PairVerdicts, Search, StagedSweep, StagedSweepPairs, SweepTile, Sweeper,
};
use crate::prefetch::prefetch;
use crate::scene::Tree;
use crate::vector::max;

/// The waiting links, and when the mover may reach each one's box. A push writes eight places.
struct Stack {
    entries: [f32; MAX_STACK + WIDTH],
    links: [Link; MAX_STACK + WIDTH],
}

/// Runs `$work` as a kernel for the kind of primitive, and for spheres or boxes as movers.
macro_rules! run_for {
    ($simd:expr, $kind:expr, $is_round:expr, $work:expr) => {
        match ($kind, $is_round) {
            (Kind::Triangle, true) => {
                $simd.level.run(For::<_, Triangles, true>($work, PhantomData))
            }
            (Kind::Triangle, false) => {
                $simd.level.run(For::<_, Triangles, false>($work, PhantomData))
            }
            (Kind::Sphere, true) => $simd.level.run(For::<_, Spheres, true>($work, PhantomData)),
            (Kind::Sphere, false) => $simd.level.run(For::<_, Spheres, false>($work, PhantomData)),
            (Kind::Box, true) => $simd.level.run(For::<_, Boxes, true>($work, PhantomData)),
            (Kind::Box, false) => $simd.level.run(For::<_, Boxes, false>($work, PhantomData)),
        }
    };
}

struct For<W, P, const IS_ROUND: bool>(W, PhantomData<P>);

impl Sweeper for Simd {
    fn sweep(&self, tile: &SweepTile, search: &mut Search, done: &mut dyn FnMut(&mut Search)) {
        let stack = &mut Stack {
            entries: [0.0; MAX_STACK + WIDTH],
            links: [Link::NONE; MAX_STACK + WIDTH],
        };
        for index in 0..tile.len {
            search.start(tile, index);
            let staged = &StagedSweep::new(&tile.world.frame, &search.sweep);
            let is_round = matches!(search.sweep.body, Convex::Sphere(_));
            if staged.is_tame {
                for tree in &tile.world.trees {
                    run_for!(self, tree.kind, is_round, Descent { tree, staged, search, stack });
                }
            } else {
                search.refined = true;
                sweep_row(search);
            }
            done(search);
        }
    }
}

struct Descent<'a, 'w> {
    tree: &'a Tree,
    staged: &'a StagedSweep,
    search: &'a mut Search<'w>,
    stack: &'a mut Stack,
}

impl<P: Primitives, const IS_ROUND: bool> Kernel for For<Descent<'_, '_>, P, IS_ROUND> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let Descent { tree, staged, search, stack } = self.0;
        // A plane is reached at `plane · pace − shift`: early if it is near, and late if it is far.
        let (mut paces, mut shifts) = ([0.0; 3], [[0.0; 3]; 2]);
        let (mut headings, mut octant) = ([Heading::Rising; 3], 0);
        for axis in 0..3 {
            let (origin, speed) = (staged.origin[axis], staged.motion[axis]);
            let (reach, falls) = (staged.reach[axis], speed.is_sign_negative());
            let reach = (reach + ((origin.abs() + reach) * SLAB_PAD + SLAB_DRIFT)).copysign(speed);
            paces[axis] = 1.0 / max(speed.abs(), LEAST_COMPONENT).copysign(speed);
            shifts[0][axis] = (origin + reach) * paces[axis];
            shifts[1][axis] = (origin - reach) * paces[axis];
            headings[axis] = if falls { Heading::Falling } else { Heading::Rising };
            octant |= usize::from(falls) << axis;
        }
        let (mut limit, mut top) = (search.staged_limit(), 1);
        (stack.entries[0], stack.links[0]) = (0.0, Link::ROOT);
        while top > 0 {
            top -= 1;
            let link = stack.links[top];
            if stack.entries[top] > limit {
                continue;
            }
            if link.is_leaf() {
                let sweep = SweepLanes::splat(staged, limit, search.sweep.sides);
                prefetch(tree.ids.as_ptr().wrapping_add(link.slots().start), 1);
                let leaf = Leaf::new::<P>(tree.rows(), link);
                let Bracket { maybe, low, high } = bracket::<V, IS_ROUND>(P::KIND, &leaf, &sweep);
                let mut lanes = maybe.bits() & link.lanes();
                if lanes != 0 {
                    if search.sees_everything() {
                        // This only spares the offers that the search would drop.
                        let soonest = max(-(V::splat(0.0) - high).greatest(), 0.0);
                        lanes &= low.le(V::splat(soonest * 1.000_001 + f32::MIN_POSITIVE)).bits();
                    }
                    let (lows, highs) = (low.to_array(), high.to_array());
                    for lane in SetBits(lanes) {
                        let (id, lane) = (tree.ids[link.slots().start + lane], lane % WIDTH);
                        search.offer(id, lows[lane].into(), highs[lane].into());
                    }
                    limit = search.staged_limit();
                }
                continue;
            }
            let node = &tree.bvh.nodes[link.node()];
            let (mut entry, mut exit) = (V::splat(0.0), V::splat(limit));
            for axis in 0..3 {
                let ([near, far], pace) =
                    (node.near_and_far(axis, headings[axis]), V::splat(paces[axis]));
                entry = entry.max(V::load(near).mul_sub(pace, V::splat(shifts[0][axis])));
                exit = exit.min(V::load(far).mul_sub(pace, V::splat(shifts[1][axis])));
            }
            let room =
                stack.entries[top..].first_chunk_mut().zip(stack.links[top..].first_chunk_mut());
            let room = room.expect("the stack has room for any tree");
            top += entry.compress(exit, &node.children, node.orders[octant % 8], room);
        }
    }
}

impl PairFilter for Simd {
    fn judge(&self, pairs: &StagedSweepPairs) -> PairVerdicts {
        let mut verdicts = PairVerdicts::default();
        run_for!(self, pairs.kind, pairs.is_round, (pairs, &mut verdicts));
        verdicts
    }
}

/// The rows from `.1` on of some columns, a lane for each.
struct Group<'a>(&'a [[f32; PAIR_BLOCK]], usize);

impl<V: Lanes> Rows<V> for Group<'_> {
    #[inline(always)]
    fn row(&self, column: usize) -> V {
        V::load(&self.0[column][self.1..])
    }
}

impl<P: Primitives, const IS_ROUND: bool> Kernel
    for For<(&StagedSweepPairs, &mut PairVerdicts), P, IS_ROUND>
{
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let (pairs, verdicts) = self.0;
        for first in (0..PAIR_BLOCK).step_by(V::COUNT) {
            let (motion, reach) = (Group(&pairs.motion, first), Group(&pairs.reach, first));
            let sweep = SweepLanes::from_origin(motion.point(0), reach.point(0), pairs.sides);
            let found = bracket::<V, IS_ROUND>(P::KIND, &Group(&pairs.primitives, first), &sweep);
            verdicts.maybe |= found.maybe.bits() << first;
            verdicts.sure |= (found.maybe & found.high.le(sweep.limit)).bits() << first;
        }
    }
}
