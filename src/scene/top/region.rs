//! One tree over placements, which follows their changes in place.

use std::collections::BinaryHeap;

use super::Placement;
use crate::bvh::{self, Bounds, Bvh, Cost, Link, Node, WIDTH};
use crate::error_bounds::SCENE_RADIUS;
use crate::geom::{Frame, Precision};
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

impl Region {
    /// Adds the regions of these placements to `out`: one, unless they are too wide for `f32` and may be cut
    /// this often.
    pub fn cover(items: &[(Placement, Aabb)], cuts: usize, out: &mut Vec<Self>) {
        let Some(bounds) = items.iter().map(|it| it.1).reduce(Aabb::union) else { return };
        // The frame leaves room to move in.
        let room = bounds.grown([max_abs(sub(bounds.max, bounds.min)) / 2.0; 3]).finite();
        let [narrow, wide] = [Precision::F32, Precision::F64]
            .each(|it| Frame::around(Some([room.min, room.max]), it));
        // Rays are staged sooner about a centre that is an `f32`. The boxes are padded, so their rounding is no loss.
        let frame = if 2.0 * narrow.scale >= wide.scale { narrow } else { wide };
        let boxes: Vec<_> = items.iter().map(|it| in_frame(&it.1, &frame)).collect();
        let (mut bvh, slots) = Bvh::build(boxes.clone());
        bvh.refit(&mut [], 0, &|leaf, _| {
            let each = slots[leaf * WIDTH..][..WIDTH].iter().map(|&item| boxes[item as usize]);
            each.fold(Bounds::EMPTY, Bounds::union)
        });
        let cut = || bvh::cut(&[(&bvh, &slots)], &|item| boxes[item as usize]);
        if let Some(parts) = (cuts > 0).then(cut).flatten() {
            for part in parts {
                let part: Vec<_> = part[0].iter().map(|&item| items[item as usize]).collect();
                Self::cover(&part, cuts - 1, out);
            }
            return;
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
            nodes.reserve_exact(slots.len() / WIDTH);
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
            placements: items.iter().map(|it| it.0).collect(),
            stamps: [new_stamp(); 2],
            node_stamps: vec![0; nodes.len()],
            leaf_places: vec![0; items.len()],
            node_places: vec![0; nodes.len()],
            depths: vec![1; nodes.len()],
            depth: 1,
            built_depth: 1,
            stale: BinaryHeap::new(),
            is_stale: vec![false; nodes.len()],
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
        out.push(Self { built_cost: region.cost, built_depth: region.depth, ..region });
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

    /// Gives a leaf a box, if that [fits](Self::fit). Returns whether it does.
    #[inline(always)]
    pub fn set(&mut self, leaf: usize, placement: Placement, bounds: &Aabb) -> bool {
        let Some(fitted) = self.fit(bounds) else { return false };
        (self.placements[leaf], self.bounds) = (placement, self.bounds.union(*bounds));
        self.set_place(self.leaf_places[leaf], Link::to_leaf(leaf, 1), fitted);
        true
    }

    pub fn remove(&mut self, leaf: usize) {
        self.set_place(self.leaf_places[leaf], Link::NONE, Bounds::EMPTY);
    }

    /// Adds a leaf that [fits](Self::fit), below the children that grow least. Returns its index, or `None` if
    /// the tree would be too deep there.
    pub fn insert(&mut self, placement: Placement, bounds: &Aabb) -> Option<usize> {
        let (new, mut index) = (self.fit(bounds)?, 0);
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
                (best, None) => break self.split(index * WIDTH + best?.0)? * WIDTH + 1,
            }
        };
        self.placements.push(placement);
        self.leaf_places.push(place as u32);
        self.set(self.placements.len() - 1, placement, bounds);
        Some(self.placements.len() - 1)
    }

    /// Puts a node above the leaf in `place`, and returns it.
    fn split(&mut self, place: usize) -> Option<usize> {
        let depth = Some(self.depths[place / WIDTH] + 1)
            .filter(|&it| it <= self.built_depth + MOST_ADDED_DEPTH)?;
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
        Some(index)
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

    /// The leaves that have not been removed, and their boxes.
    #[inline]
    pub fn leaves(&self) -> impl Iterator<Item = (usize, Bounds)> {
        let is_there = |&(leaf, &place): &(usize, &u32)| {
            self.nodes[place as usize / WIDTH].children[place as usize % WIDTH]
                == Link::to_leaf(leaf, 1)
        };
        self.leaf_places
            .iter()
            .enumerate()
            .filter(is_there)
            .map(|(leaf, &place)| (leaf, self.bounds_at(place)))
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
