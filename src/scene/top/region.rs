//! One tree over placements, which follows their changes in place.

use std::collections::BinaryHeap;

use super::{Measure, Placement};
use crate::bvh::{self, Bounds, Bvh, Cost, Link, Node, WIDTH};
use crate::error::{Heed, Result};
use crate::error_bounds::SCENE_RADIUS;
use crate::geom::{Frame, Precision};
use crate::memory::{self, TryClone, TryGrow, filled};
use crate::primitive::Aabb;
use crate::scene::cell::{in_frame, new_stamp};
use crate::vector::{Each, max, max_abs, sub};

/// Insertions may make a tree this much deeper than it was built.
const MOST_ADDED_DEPTH: u8 = 6;

/// Placements that share a frame. Each leaf is one of them. A *place* is a node's index times [`WIDTH`], plus a
/// child's.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub frame: Frame,
    /// Holds all that it has had since it was built.
    pub bounds: Aabb,
    /// The root is first, and a node's children come after it.
    pub nodes: Vec<Node>,
    /// What each leaf stands for. A removed one keeps its index.
    pub placements: Vec<Placement>,
    /// The first is that of its build, and the second changes with every refit.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub stamps: [u64; 2],
    /// That of the last refit that changed each node or one of its leaves.
    pub node_stamps: Vec<u64>,
    /// The place of each leaf, and that of each node but the root.
    leaf_places: Vec<u32>,
    node_places: Vec<u32>,
    /// The number of nodes from the root to each one, and the greatest now and when it was built.
    depths: Vec<u8>,
    depth: u8,
    built_depth: u8,
    /// The nodes whose own box is out of date.
    stale: BinaryHeap<u32>,
    is_stale: Vec<bool>,
    /// Of the nodes alone: no build could make the leaves smaller.
    cost: Cost,
    built_cost: Cost,
}

impl TryClone for Region {
    /// No node is stale between changes.
    fn try_clone(&self) -> memory::Result<Self> {
        Ok(Self {
            nodes: memory::copied(&self.nodes)?,
            placements: memory::copied(&self.placements)?,
            node_stamps: memory::copied(&self.node_stamps)?,
            leaf_places: memory::copied(&self.leaf_places)?,
            node_places: memory::copied(&self.node_places)?,
            depths: memory::copied(&self.depths)?,
            stale: BinaryHeap::new(),
            is_stale: memory::copied(&self.is_stale)?,
            ..*self
        })
    }
}

impl Region {
    /// Adds the regions of these placements to `out`: one, unless they are too wide for `f32` and may be cut
    /// this often.
    pub fn cover(
        items: &[(Placement, Aabb)],
        cuts: usize,
        out: &mut Vec<Self>,
        heed: Heed,
    ) -> Result<()> {
        let Some(bounds) = items.iter().map(|it| it.1).reduce(Aabb::union) else { return Ok(()) };
        // The frame leaves room to move in.
        let room = bounds.grown([max_abs(sub(bounds.max, bounds.min)) / 2.0; 3]).finite();
        let [narrow, wide] = [Precision::F32, Precision::F64]
            .each(|it| Frame::around(Some([room.min, room.max]), it));
        // Rays are staged sooner about a centre that is an `f32`. The boxes are padded, so their rounding is no loss.
        let frame = if 2.0 * narrow.scale >= wide.scale { narrow } else { wide };
        let boxes = memory::collect(items.iter().map(|it| in_frame(&it.1, &frame)))?;
        let (mut bvh, slots) = Bvh::build(memory::copied(&boxes)?, heed)?;
        bvh.refit(&mut [], 0, &|leaf, _| {
            let each = slots[leaf * WIDTH..][..WIDTH].iter().map(|&item| boxes[item as usize]);
            each.fold(Bounds::EMPTY, Bounds::union)
        });
        let cut = || bvh::cut(&[(&bvh, &slots)], &|item| boxes[item as usize]);
        if let Some(parts) = (cuts > 0).then(cut).transpose()?.flatten() {
            for part in parts {
                let part = memory::collect(part[0].iter().map(|&item| items[item as usize]))?;
                Self::cover(&part, cuts - 1, out, heed)?;
            }
            return Ok(());
        }
        let mut nodes = bvh.nodes;
        // Each of the tree's leaves becomes a node of its items.
        let node_of = |link: Link| {
            let mut children = [(Link::NONE, Bounds::EMPTY); WIDTH];
            for (child, &item) in children.iter_mut().zip(&slots[link.slots()]) {
                *child = (Link::to_leaf(item as usize, 1), boxes[item as usize]);
            }
            Node::of(&children)
        };
        if items.len() <= WIDTH {
            nodes = vec![node_of(nodes[0].children[0])];
        } else {
            let len = nodes.len() + slots.len() / WIDTH;
            memory::try_reserve(&mut nodes, len)?;
            for place in 0..nodes.len() * WIDTH {
                let link = nodes[place / WIDTH].children[place % WIDTH];
                if link.is_leaf() && link != Link::NONE {
                    nodes[place / WIDTH].children[place % WIDTH] = if link.slots().len() == 1 {
                        Link::to_leaf(slots[link.slots().start] as usize, 1)
                    } else {
                        nodes.push(node_of(link));
                        Link::to_node(nodes.len() - 1)
                    };
                }
            }
        }
        let mut region = Self {
            frame,
            bounds,
            placements: memory::collect(items.iter().map(|it| it.0))?,
            stamps: [new_stamp(); 2],
            node_stamps: filled(0, nodes.len())?,
            leaf_places: filled(0, items.len())?,
            node_places: filled(0, nodes.len())?,
            depths: filled(1, nodes.len())?,
            depth: 1,
            built_depth: 1,
            stale: BinaryHeap::new(),
            is_stale: filled(false, nodes.len())?,
            cost: Cost { root: nodes[0].around().area().into(), within: 0.0 },
            built_cost: Cost::default(),
            nodes,
        };
        for (place, link) in (0..).zip(region.nodes.iter().flat_map(|node| node.children)) {
            if !link.is_leaf() {
                region.node_places[link.node()] = place;
                region.depths[link.node()] = region.depths[place as usize / WIDTH] + 1;
                region.depth = region.depth.max(region.depths[link.node()]);
                region.cost.within += f64::from(region.bounds_at(place).area());
            } else if link != Link::NONE {
                region.leaf_places[link.leaf()] = place;
            }
        }
        Ok(out.try_push(Self { built_cost: region.cost, built_depth: region.depth, ..region })?)
    }

    /// Makes room for every node to be stale.
    pub fn reserve_refit(&mut self) -> memory::Result<()> {
        Ok(self.stale.try_reserve(self.nodes.len() + 1 - self.stale.len())?)
    }

    /// The most links that a traversal can have waiting.
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    pub fn stack_size(&self) -> usize {
        usize::from(self.depth) * (WIDTH - 1) + 1
    }

    #[inline]
    fn bounds_at(&self, place: u32) -> Bounds {
        self.nodes[place as usize / WIDTH].bounds(place as usize % WIDTH)
    }

    /// A box as its tree would have it, if its frame can hold that.
    #[inline(always)]
    pub fn fit(&self, bounds: &Aabb) -> Option<Bounds> {
        let [low, high] = [bounds.min, bounds.max].each(|it| self.frame.point(it));
        let holds = |low, high| max(max_abs(low), max_abs(high)) <= SCENE_RADIUS;
        let holds_finite_part = || {
            let Aabb { min, max } = bounds.finite();
            holds(self.frame.point(min), self.frame.point(max))
        };
        (holds(low, high) || holds_finite_part()).then(|| Bounds::rounded(low, high).padded())
    }

    #[inline(always)]
    fn set_place(&mut self, place: u32, link: Link, bounds: Bounds) {
        let (node, child_index) = (place as usize / WIDTH, place as usize % WIDTH);
        self.nodes[node].children[child_index] = link;
        self.nodes[node].set_child_bounds(child_index, bounds);
        if !std::mem::replace(&mut self.is_stale[node], true) {
            self.stale.push(node as u32);
        }
    }

    /// Gives a leaf a box, if it has this placement and the box [fits](Self::fit). Returns whether it did.
    #[inline(always)]
    pub fn set(&mut self, leaf: usize, placement: Placement, bounds: &Aabb) -> bool {
        let Some(fitted) = self.fit(bounds).filter(|_| self.placements[leaf] == placement) else {
            return false;
        };
        self.bounds = self.bounds.union(*bounds);
        self.set_place(self.leaf_places[leaf], Link::to_leaf(leaf, 1), fitted);
        true
    }

    pub fn remove(&mut self, leaf: usize) {
        self.set_place(self.leaf_places[leaf], Link::NONE, Bounds::EMPTY);
    }

    /// Gives a leaf, removed or not, a box that it has had before.
    pub fn restore(&mut self, leaf: usize, measure: Measure) {
        let bounds = in_frame(&measure(self.placements[leaf]), &self.frame);
        self.set_place(self.leaf_places[leaf], Link::to_leaf(leaf, 1), bounds);
    }

    /// The same for all that are there, with a refit.
    pub fn restore_all(&mut self, measure: Measure) {
        for leaf in 0..self.placements.len() {
            if self.has(leaf) {
                self.restore(leaf, measure);
            }
        }
        self.refit();
    }

    /// Adds a leaf that [fits](Self::fit), below the children that grow least. Returns its index, or `None` if
    /// the tree would be too deep there.
    pub fn insert(&mut self, placement: Placement, bounds: &Aabb) -> memory::Result<Option<usize>> {
        let (Some(new), mut index) = (self.fit(bounds), 0) else { return Ok(None) };
        self.placements.try_grow(1)?;
        self.leaf_places.try_grow(1)?;
        let place = loop {
            let node = &self.nodes[index];
            let growth =
                |at: usize| node.bounds(at).union(new).area() - node.bounds(at).area_or_zero();
            let used = (0..WIDTH).filter(|&at| node.children[at] != Link::NONE);
            let best = used.min_by(|&a, &b| growth(a).total_cmp(&growth(b)));
            let free = node.children.iter().position(|&link| link == Link::NONE);
            match (best.map(|at| (at, node.children[at])), free) {
                (Some((_, link)), _) if !link.is_leaf() => index = link.node(),
                (_, Some(free)) => break index * WIDTH + free,
                (best, None) => {
                    match best.map_or(Ok(None), |it| self.split(index * WIDTH + it.0))? {
                        Some(node) => break node * WIDTH + 1,
                        None => return Ok(None),
                    }
                }
            }
        };
        self.placements.push(placement);
        self.leaf_places.push(place as u32);
        self.set(self.placements.len() - 1, placement, bounds);
        Ok(Some(self.placements.len() - 1))
    }

    /// Puts a node above the leaf in `place`, and returns it.
    fn split(&mut self, place: usize) -> memory::Result<Option<usize>> {
        let depth = self.depths[place / WIDTH] + 1;
        if depth > self.built_depth + MOST_ADDED_DEPTH {
            return Ok(None);
        }
        self.nodes.try_grow(1)?;
        self.node_places.try_grow(1)?;
        self.depths.try_grow(1)?;
        self.is_stale.try_grow(1)?;
        self.node_stamps.try_grow(1)?;
        self.reserve_refit()?;
        self.depth = self.depth.max(depth);
        let (link, index) = (self.nodes[place / WIDTH].children[place % WIDTH], self.nodes.len());
        self.nodes.push(Node::of(&[(link, self.bounds_at(place as u32))]));
        self.node_places.push(place as u32);
        self.depths.push(depth);
        self.is_stale.push(false);
        self.node_stamps.push(0);
        self.leaf_places[link.leaf()] = (index * WIDTH) as u32;
        self.cost.within += f64::from(self.bounds_at(place as u32).area());
        self.nodes[place / WIDTH].children[place % WIDTH] = Link::to_node(index);
        Ok(Some(index))
    }

    /// Brings the boxes above the changed leaves up to date.
    pub fn refit(&mut self) {
        if !self.stale.is_empty() {
            self.stamps[1] = new_stamp();
        }
        while let Some(index) = self.stale.pop() {
            self.is_stale[index as usize] = false;
            self.node_stamps[index as usize] = self.stamps[1];
            let (bounds, place) =
                (self.nodes[index as usize].around(), self.node_places[index as usize]);
            if index == 0 {
                self.cost.root = bounds.area_or_zero().into();
            } else {
                let old = self.bounds_at(place).area_or_zero();
                self.cost.within += f64::from(bounds.area_or_zero()) - f64::from(old);
                self.set_place(place, Link::to_node(index as usize), bounds);
            }
        }
    }

    /// Whether building it again could make it much quicker.
    pub fn has_drifted(&self) -> bool {
        self.nodes.len() > 1 && self.cost.has_drifted_from(self.built_cost, 1.0)
    }

    /// Whether a leaf has not been removed.
    #[inline(always)]
    fn has(&self, leaf: usize) -> bool {
        let place = self.leaf_places[leaf] as usize;
        self.nodes[place / WIDTH].children[place % WIDTH] == Link::to_leaf(leaf, 1)
    }

    /// Those leaves, and their boxes.
    #[inline]
    pub fn leaves(&self) -> impl Iterator<Item = (usize, Bounds)> {
        let leaves = (0..self.leaf_places.len()).filter(|&leaf| self.has(leaf));
        leaves.map(|leaf| (leaf, self.bounds_at(self.leaf_places[leaf])))
    }

    /// Their placements.
    pub fn live(&self) -> impl Iterator<Item = Placement> {
        self.leaves().map(|(leaf, _)| self.placements[leaf])
    }

    pub fn heap_bytes(&self) -> usize {
        self.nodes.len() * (size_of::<Node>() + size_of::<u32>() + size_of::<u64>() + 2)
            + self.placements.len() * (size_of::<Placement>() + size_of::<u32>())
    }
}
