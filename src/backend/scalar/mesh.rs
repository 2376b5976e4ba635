//! The reference's walk for a moving mesh: both trees at once, always splitting the larger box.

use super::Scalar;
use crate::bvh::Link;
use crate::host::mesh::{MeshSearch, MeshWalker, Placement};
use crate::scene::Tree;
use crate::vector::{Vec3, add, max, max_abs, min, scale, sub};

/// A subtree, and its box in the scene's frame.
#[derive(Clone, Copy)]
struct Part {
    link: Link,
    low: Vec3,
    high: Vec3,
}

impl Part {
    const ROOT: Self = Self { link: Link::ROOT, low: [-1e200; 3], high: [1e200; 3] };

    /// Its children, the first that a point with this `motion` reaches first.
    fn children(self, tree: &Tree, motion: Vec3) -> impl Iterator<Item = Self> {
        let node = &tree.bvh.nodes[self.link.node()];
        let octant = (0..3).map(|axis| usize::from(motion[axis] < 0.0) << axis).sum();
        let places =
            node.far_to_near(octant).rev().filter(|&place| node.children[place] != Link::NONE);
        places.map(|place| {
            let corner = |side: usize| node.planes.each_ref().map(|it| f64::from(it[side][place]));
            Self { link: node.children[place], low: corner(0), high: corner(1) }
        })
    }

    fn size(&self) -> f64 {
        if self.link.is_leaf() { -1.0 } else { max_abs(sub(self.high, self.low)) }
    }
}

impl MeshWalker for Scalar {
    type Scratch = ();

    fn walk(&self, search: &mut MeshSearch, (): &mut ()) {
        let placement = Placement::new(search);
        for tree in &search.row.world.trees {
            visit(search, tree, placement.as_ref(), Part::ROOT, Part::ROOT);
        }
    }
}

/// Without a placement, all boxes count as reached.
fn visit(search: &mut MeshSearch, tree: &Tree, at: Option<&Placement>, theirs: Part, ours: Part) {
    let (own_tree, limit) = (search.row.mesh.tree(), search.limit());
    if limit < 0.0 || at.is_some_and(|at| !reaches(at, &theirs, &ours, limit)) {
        return;
    }
    let motion = at.map_or([0.0; 3], |at| at.motion);
    if theirs.link.is_leaf() && ours.link.is_leaf() {
        for &id in &tree.ids[theirs.link.slots()] {
            own_tree.ids[ours.link.slots()].iter().for_each(|&face| search.examine(id, face));
        }
    } else if theirs.size() > ours.size() {
        theirs.children(tree, motion).for_each(|child| visit(search, tree, at, child, ours));
    } else {
        for child in ours.children(own_tree, scale(motion, -1.0)) {
            let placed = |corner| at.map_or(corner, |at| add(at.origin, scale(corner, at.ratio)));
            let child = Part { low: placed(child.low), high: placed(child.high), ..child };
            visit(search, tree, at, theirs, child);
        }
    }
}

/// Whether the boxes may touch by the time `limit`.
fn reaches(at: &Placement, theirs: &Part, ours: &Part, limit: f64) -> bool {
    let (mut entry, mut exit) = (0.0, limit);
    for (axis, speed) in at.motion.into_iter().enumerate() {
        let least = theirs.low[axis] - ours.high[axis] - at.slack;
        let greatest = theirs.high[axis] - ours.low[axis] + at.slack;
        if speed != 0.0 {
            entry = max(entry, min(least / speed, greatest / speed));
            exit = min(exit, max(least / speed, greatest / speed));
        } else if least > 0.0 || greatest < 0.0 {
            return false;
        }
    }
    entry <= exit
}
