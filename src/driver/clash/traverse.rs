//! The traversal of two bodies' trees at once, or of one against itself.
//!
//! Both are taken to the world's coordinates in `f64` as they are reached, so neither poses nor frames matter to it.

use bytemuck::Zeroable;

use crate::bits::{SetBits, first_bits};
use crate::bvh::{Link, WIDTH};
use crate::doubles::{Doubles, DoublesKernel};
use crate::error::Result;
use crate::error_bounds::{PLACEMENT_ERROR, SCENE_RADIUS, SLAB_DRIFT};
use crate::geom::{Frame, Precision};
use crate::predicate::clash::Corners;
use crate::primitive::{Aabb, Kind, MAX_WIDTH, Shape};
use crate::query::Monitor;
use crate::scene::{Body, Placed, View};
use crate::scratch::scratch;
use crate::vector::{Each, Vec3, max_abs};

/// How many leaves of each side stay written out, and how many nodes.
const KEPT: usize = 256;
/// A monitor is heeded after this many steps.
const STEPS: usize = 1 << 10;

/// For each axis, the least and the greatest coordinate of eight boxes.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Boxes([[[f64; WIDTH]; 2]; 3]);

impl Boxes {
    #[inline(always)]
    pub fn get(&self, at: usize) -> Aabb {
        let side = |side: usize| self.0.each_ref().each(|planes| planes[side][at % WIDTH]);
        Aabb { min: side(0), max: side(1) }
    }

    /// A bit for each that meets `other`.
    #[inline(always)]
    fn meeting<D: Doubles>(&self, other: &Aabb) -> u64 {
        let mut all = 0;
        for first in (0..WIDTH).step_by(D::COUNT) {
            let mut is_apart = D::all(false);
            for (axis, [lows, highs]) in self.0.iter().enumerate() {
                is_apart = is_apart
                    | D::load(&lows[first..]).gt(D::splat(other.max[axis]))
                    | D::load(&highs[first..]).lt(D::splat(other.min[axis]));
            }
            all |= D::bits(is_apart) << first;
        }
        !all
    }

    /// A bit for each that may be within `reach` of `other`, and the squares of their distances in its units.
    #[inline(always)]
    pub fn near<D: Doubles>(&self, other: &Aabb, reach: Reach) -> (u64, [f64; WIDTH]) {
        let (mut near, mut squares, zero) = (0, [0.0; WIDTH], D::splat(0.0));
        for first in (0..WIDTH).step_by(D::COUNT) {
            let mut square = zero;
            for (axis, [lows, highs]) in self.0.iter().enumerate() {
                let above = D::load(&lows[first..]) - D::splat(other.max[axis]);
                let below = D::splat(other.min[axis]) - D::load(&highs[first..]);
                let gap =
                    above.max(below).max(zero).min(D::splat(f64::MAX)) * D::splat(reach.scale);
                square = square + gap * gap;
            }
            near |= D::bits(square.le(D::splat(reach.square))) << first;
            square.store(&mut squares[first..]);
        }
        (near, squares)
    }
}

/// A distance, in units whose squares are moderate.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    scale: f64,
    square: f64,
}

impl Reach {
    /// Just what touches.
    pub const NONE: Self = Self { scale: 1e100, square: 0.0 };

    /// Rounded up, for these bodies.
    pub fn new(distance: f64, [a, b]: &[Body; 2]) -> Self {
        let Aabb { min, max } = a.bounds.union(b.bounds).finite();
        Self { scale: Frame::around(Some([min, max]), Precision::F64).scale, square: 0.0 }
            .to(distance)
    }

    /// Another in the same units. Nothing is within a negative one.
    pub fn to(self, distance: f64) -> Self {
        let scaled = distance * self.scale * (1.0 + PLACEMENT_ERROR);
        Self {
            square: if distance < 0.0 { -1.0 } else { scaled * scaled + f64::MIN_POSITIVE },
            ..self
        }
    }
}

/// A leaf's primitives, written out.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Leaf {
    /// The traversal that it was written for, and its cell and its link there.
    key: [u64; 2],
    pub len: usize,
    pub ids: [u32; WIDTH],
    numbers: [[f64; MAX_WIDTH]; WIDTH],
    pub boxes: Boxes,
    bounds: [Vec3; 2],
    /// A search's own. They are 0 when it is written.
    pub stamp: u64,
    pub heights: [f64; WIDTH],
}

impl Leaf {
    #[inline(always)]
    pub fn bounds(&self) -> Aabb {
        Aabb { min: self.bounds[0], max: self.bounds[1] }
    }

    pub fn shape(&self, kind: Kind, at: usize) -> Shape {
        kind.assemble(|number| self.numbers[at][number])
    }

    #[inline(always)]
    pub fn corners(&self, at: usize) -> Corners {
        *bytemuck::cast_ref(&self.numbers[at % WIDTH])
    }
}

/// A node's children, written out.
#[derive(Clone, Copy, Zeroable)]
struct Children {
    /// As that of a leaf.
    key: [u64; 2],
    boxes: Boxes,
    links: [Link; WIDTH],
    present: u64,
}

/// The parts of each side that were last written out.
#[derive(Zeroable)]
struct Written {
    leaves: [[Leaf; KEPT]; 2],
    nodes: [[Children; KEPT]; 2],
    traversals: u64,
}

/// A node or a leaf of one cell.
#[derive(Clone, Copy)]
struct Part {
    cell: u32,
    link: Link,
    bounds: Aabb,
}

/// A part of each body, whose boxes are the root of `square` apart.
#[derive(Clone, Copy)]
pub(super) struct PartPair {
    parts: [Part; 2],
    square: f64,
}

/// What a traversal is for. `visit` must be `#[inline(always)]`.
pub(super) trait Search {
    /// Whether nearer pairs have to come first. Otherwise only those that touch matter.
    const IS_ORDERED: bool = false;

    /// Nothing farther apart than this matters.
    fn reach(&self) -> Reach;

    /// `is_same` if it is one leaf of a body against itself.
    fn visit<D: Doubles>(&mut self, leaves: [&mut Leaf; 2], is_same: bool) -> Result<()>;
}

pub(super) struct Trees<'a> {
    cells: [Vec<(Placed<'a>, View)>; 2],
    /// Whether both are the same, so that each pair of their parts is to come once.
    is_one: bool,
    pub monitor: Option<&'a Monitor>,
}

impl<'a> Trees<'a> {
    pub fn new(bodies: [Body<'a>; 2], is_one: bool, monitor: Option<&'a Monitor>) -> Self {
        let cells = bodies.each(|body| body.cells().map(|it| (it, it.view())).collect());
        Self { cells, is_one, monitor }
    }

    pub fn roots(&self) -> Vec<PartPair> {
        let root = |side: usize, cell: usize| Part {
            cell: cell as u32,
            link: Link::ROOT,
            bounds: self.cells[side][cell].0.bounds(),
        };
        let seconds = |first| {
            (if self.is_one { first } else { 0 }..self.cells[1].len()).map(move |it| (first, it))
        };
        let all = (0..self.cells[0].len()).flat_map(seconds);
        all.map(|(first, second)| PartPair {
            parts: [root(0, first), root(1, second)],
            square: 0.0,
        })
        .collect()
    }

    /// Pairs that may touch and have all that do among their parts: at least `count`, unless they are leaves.
    pub fn tasks(&self, count: usize) -> Vec<PartPair> {
        let (mut tasks, mut written) = (self.roots(), scratch!(Written));
        written.traversals += 1;
        while tasks.len() < count && !tasks.iter().all(PartPair::are_leaves) {
            for pair in std::mem::take(&mut tasks) {
                if pair.are_leaves() {
                    tasks.push(pair)
                } else {
                    self.split::<f64>(&pair, None, &mut written, &mut tasks)
                }
            }
        }
        tasks
    }

    #[inline(always)]
    fn is_same(&self, [a, b]: &[Part; 2]) -> bool {
        self.is_one && (a.cell, a.link) == (b.cell, b.link)
    }

    #[inline(always)]
    fn write_node(&self, side: usize, part: &Part, out: &mut Children) {
        let (placed, view) = &self.cells[side][part.cell as usize];
        let (nodes, Frame { center, unit, .. }) = (view.nodes(&placed.cell.trees[0]), view.frame);
        let mut node = nodes.all[part.link.node()];
        if let Some(map) = nodes.map {
            node = map.apply(&node);
        }
        // This covers underflow, and the rounding of a sphere's bounds.
        let pad = f64::EPSILON * max_abs(center)
            + (f64::from(SLAB_DRIFT) + 4.0 * f64::EPSILON * SCENE_RADIUS) * unit
            + f64::MIN_POSITIVE;
        for (axis, center) in center.into_iter().enumerate() {
            for (side, pad) in [-pad, pad].into_iter().enumerate() {
                for at in 0..WIDTH {
                    out.boxes.0[axis][side][at] =
                        center + (f64::from(node.planes[axis][side][at]) * unit + pad);
                }
            }
        }
        (out.links, out.present) = (node.children, first_bits(node.child_count()));
    }

    /// Lists the pairs that come of dividing the larger part, and are within `reach`, or without one touch.
    #[inline(always)]
    fn split<D: Doubles>(
        &self,
        pair: &PartPair,
        reach: Option<Reach>,
        written: &mut Written,
        out: &mut Vec<PartPair>,
    ) {
        let ([a, b], size) =
            (&pair.parts, |it: &Part| max_abs(crate::vector::sub(it.bounds.max, it.bounds.min)));
        let side = usize::from(a.link.is_leaf() || !b.link.is_leaf() && size(b) > size(a));
        let (part, traversal) = (&pair.parts[side], written.traversals);
        let children = &mut written.nodes[side][part.link.node() % KEPT];
        if part.claims(&mut children.key, traversal) {
            self.write_node(side, part, children);
        }
        let &mut Children { ref boxes, ref links, present, .. } = children;
        let child =
            |at: usize| Part { cell: part.cell, link: links[at % WIDTH], bounds: boxes.get(at) };
        if self.is_same(&pair.parts) {
            for first in SetBits(present) {
                let near = boxes.meeting::<D>(&boxes.get(first));
                for second in SetBits(near & present & !first_bits(first)) {
                    out.push(PartPair { parts: [child(first), child(second)], square: 0.0 });
                }
            }
            return;
        }
        let other = &pair.parts[1 - side].bounds;
        let (near, squares) = match reach {
            Some(reach) => boxes.near::<D>(other, reach),
            None => (boxes.meeting::<D>(other), [0.0; WIDTH]),
        };
        for at in SetBits(near & present) {
            let parts = if side == 0 { [child(at), *b] } else { [*a, child(at)] };
            out.push(PartPair { parts, square: squares[at % WIDTH] });
        }
    }

    #[inline(never)]
    fn write_leaf(&self, side: usize, part: &Part, leaf: &mut Leaf) {
        let placed = &self.cells[side][part.cell as usize].0;
        let ids = &placed.cell.trees[0].ids[part.link.slots()];
        (leaf.len, leaf.stamp, leaf.bounds) = (ids.len(), 0, [part.bounds.min, part.bounds.max]);
        for (at, &id) in ids.iter().enumerate().take(WIDTH) {
            let shape = placed.shape(id);
            let bounds = if shape.kind().has_radius() {
                shape.bounds().grown(shape.bounds().reach().each(|it| it * f64::EPSILON))
            } else {
                shape.core()
            };
            (leaf.ids[at], leaf.numbers[at]) = (id, shape.numbers());
            for (axis, [lows, highs]) in leaf.boxes.0.iter_mut().enumerate() {
                (lows[at], highs[at]) = (bounds.min[axis], bounds.max[axis]);
            }
        }
    }
}

impl Part {
    /// Gives a place its `key`. Returns whether that had another, and so has to be written.
    #[inline(always)]
    fn claims(&self, key: &mut [u64; 2], traversal: u64) -> bool {
        let own = [traversal, u64::from(self.cell) << 32 | u64::from(self.link.0)];
        std::mem::replace(key, own) != own
    }
}

impl PartPair {
    #[inline(always)]
    fn are_leaves(&self) -> bool {
        self.parts[0].link.is_leaf() && self.parts[1].link.is_leaf()
    }
}

/// Gives a search all pairs of leaves below those that are `waiting`, depth first.
pub(super) struct Traversal<'t, 'a, S> {
    pub trees: &'t Trees<'a>,
    pub waiting: Vec<PartPair>,
    pub search: &'t mut S,
}

impl<S: Search> DoublesKernel<Result<()>> for Traversal<'_, '_, S> {
    #[inline(always)]
    fn run<D: Doubles>(self) -> Result<()> {
        let (Self { trees, mut waiting, search }, mut written, mut steps) =
            (self, scratch!(Written), 0);
        written.traversals += 1;
        while let Some(pair) = waiting.pop() {
            let reach = search.reach();
            steps += 1;
            if let Some(monitor) = trees.monitor.filter(|_| steps % STEPS == 0) {
                monitor.advance(0)?;
            }
            if pair.square > reach.square {
                continue;
            }
            if !pair.are_leaves() {
                let first = waiting.len();
                trees.split::<D>(&pair, S::IS_ORDERED.then_some(reach), &mut written, &mut waiting);
                if S::IS_ORDERED {
                    waiting[first..].sort_unstable_by_key(|it| !it.square.to_bits());
                }
                continue;
            }
            let Written { leaves: [firsts, seconds], traversals, .. } = &mut *written;
            let places =
                [pair.parts[0].link.leaf(), pair.parts[1].link.leaf()].each(|it| it % KEPT);
            for (side, (at, part)) in places.into_iter().zip(&pair.parts).enumerate() {
                let (leaf, twin) = if side == 0 {
                    (&mut firsts[at], &seconds[at])
                } else {
                    (&mut seconds[at], &firsts[at])
                };
                if part.claims(&mut leaf.key, *traversals) {
                    if trees.is_one && twin.key == leaf.key {
                        *leaf = *twin
                    } else {
                        trees.write_leaf(side, part, leaf)
                    }
                }
            }
            let leaves = [&mut firsts[places[0]], &mut seconds[places[1]]];
            search.visit::<D>(leaves, trees.is_same(&pair.parts))?;
        }
        Ok(())
    }
}

/// Bit `WIDTH · i + j` is set if the boxes at place `i` of the first leaf and `j` of the second meet.
#[inline(always)]
pub(super) fn meeting_places<D: Doubles>([a, b]: [&Leaf; 2]) -> u64 {
    let mut places = 0;
    for at in SetBits(a.boxes.meeting::<D>(&b.bounds()) & first_bits(a.len)) {
        places |= (b.boxes.meeting::<D>(&a.boxes.get(at)) & first_bits(b.len)) << (WIDTH * at);
    }
    places
}
