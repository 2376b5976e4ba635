//! The search for nearest primitives: one point at a time, eight boxes or primitives a step.

use std::marker::PhantomData;

use super::Simd;
use super::filter::{Boxes, Filter, Primitives, Spheres, Triangles};
use super::lanes::{Kernel, Mask, TreeLanes};
use super::leaf::Leaf;
use crate::backend::Scalar;
use crate::bits::SetBits;
use crate::bounds::{SLAB_DRIFT, SLAB_PAD};
use crate::bvh::{Link, MAX_STACK, WIDTH};
use crate::geom::Kind;
use crate::host::nearest::{Search, Seeker};
use crate::host::stage::StagedPoint;
use crate::host::{Scratch, with_scratch};
use crate::scene::Tree;
use crate::vector::min;

/// The waiting links: each under the bits of its box's squared distance, so that integers order them.
type Stack = [u64; MAX_STACK];

impl Seeker for Simd {
    fn seek(&self, search: &mut Search) {
        thread_local! {
            static STACK: Scratch<Stack> = const { Scratch::new(None) };
        }
        let world = search.world;
        let point = StagedPoint::new(&world.frame, search.point);
        if !point.is_tame {
            search.refined = true;
            return Scalar.seek(search);
        }
        with_scratch(&STACK, |stack| {
            for tree in &world.trees {
                let descent = Descent { tree, point, search, stack };
                match tree.kind {
                    Kind::Triangle => self.level.run((descent, PhantomData::<Triangles>)),
                    Kind::Sphere => self.level.run((descent, PhantomData::<Spheres>)),
                    Kind::Box => self.level.run((descent, PhantomData::<Boxes>)),
                }
            }
        });
    }
}

struct Descent<'a, 'w> {
    tree: &'a Tree,
    point: StagedPoint,
    search: &'a mut Search<'w>,
    stack: &'a mut Stack,
}

impl<P: Primitives> Kernel for (Descent<'_, '_>, PhantomData<P>) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let Descent { tree, point, search, stack } = self.0;
        let (frame, [x, y, z]) = (search.world.frame, point.position);
        let (position, slack) = ([V::splat(x), V::splat(y), V::splat(z)], V::splat(point.slack));
        let mut limit = search.staged_limit();
        stack[0] = Link::ROOT.0.into();
        let mut top = 1;
        while top > 0 {
            top -= 1;
            let (square, link) =
                (f32::from_bits((stack[top] >> 32) as u32), Link(stack[top] as u32));
            if square > limit * limit {
                continue;
            }
            if link.is_leaf() {
                let leaf = Leaf::new::<P>(tree.rows(), link);
                let [low, high] = P::Lanes::from_leaf(&leaf).distance(position, slack);
                let (lows, highs, mut bound) = (low.to_array(), high.to_array(), limit);
                let mut near = low.le(V::splat(bound)).bits() & link.lanes();
                if search.sees_everything() {
                    for lane in SetBits(near) {
                        bound = min(highs[lane], bound);
                    }
                    near &= low.le(V::splat(bound)).bits();
                }
                for lane in SetBits(near) {
                    let [low, high] =
                        [f64::from(lows[lane]) * frame.unit, f64::from(highs[lane]) * frame.unit];
                    search.offer(tree.ids[link.slots().start + lane], low, high);
                }
                limit = search.staged_limit();
                continue;
            }
            let (node, mut squares) = (&tree.bvh.nodes[link.node()], V::splat(0.0));
            for (planes, at) in node.planes.iter().zip(point.position) {
                let pad = at.abs() * SLAB_PAD + SLAB_DRIFT;
                let gap = (V::load(&planes[0]) - V::splat(at + pad))
                    .max(V::splat(at - pad) - V::load(&planes[1]));
                let gap = gap.max(V::splat(0.0));
                squares = gap.mul_add(gap, squares);
            }
            let (bottom, each) = (top, squares.to_array());
            for lane in SetBits(squares.le(V::splat(limit * limit)).bits()) {
                // An insertion sort, which leaves the nearest on top.
                let entry = u64::from(each[lane].to_bits()) << 32
                    | u64::from(node.children[lane % WIDTH].0);
                let mut place = top;
                while place > bottom && stack[place - 1] < entry {
                    stack[place] = stack[place - 1];
                    place -= 1;
                }
                stack[place] = entry;
                top += 1;
            }
        }
    }
}
