//! The reference's traversal of two trees at once, always splitting the larger box.

use crate::bvh::Link;
use crate::driver::mesh::{MeshSearch, MoverPlacement};
use crate::scene::{Nodes, PairVisitor, Placed, Tree};
use crate::vector::{Each, Vec3, add, max, max_abs, min, scale, sub};

/// A subtree, and its box in the scene's frame.
#[derive(Clone, Copy)]
struct Subtree {
    link: Link,
    low: Vec3,
    high: Vec3,
}

impl Subtree {
    const ROOT: Self = Self { link: Link::ROOT, low: [-1e200; 3], high: [1e200; 3] };

    /// Its children, the first that a point with this `motion` reaches first.
    fn children(self, nodes: Nodes, motion: Vec3) -> impl Iterator<Item = Self> {
        let node = nodes.get(self.link).into_owned();
        let octant = (0..3).map(|axis| usize::from(motion[axis] < 0.0) << axis).sum();
        let children = node.far_to_near(octant).rev().map(move |child_index| {
            let corner =
                |side: usize| node.planes.each_ref().each(|it| f64::from(it[side][child_index]));
            Self { link: node.children[child_index], low: corner(0), high: corner(1) }
        });
        children.filter(|child| child.link != Link::NONE)
    }

    fn size(&self) -> f64 {
        if self.link.is_leaf() { -1.0 } else { max_abs(sub(self.high, self.low)) }
    }
}

/// Examines every face, and primitive of a cell, whose boxes may touch.
pub(in crate::backends) fn sweep_mesh_in(placed: &Placed, search: &mut MeshSearch) {
    let (mesh, view) = (search.row.mesh, placed.view());
    let at = MoverPlacement::new(search, &view.frame);
    for tree in &placed.cell.trees {
        let trees = [(tree, view.nodes(tree)), (mesh.tree(), mesh.nodes())];
        traverse_pair((placed, &trees), at.as_ref(), [Subtree::ROOT; 2], search);
    }
}

/// The first tree stands, and the second moves as `at` says. Without that, all boxes count as reached.
fn traverse_pair(
    trees @ (placed, &[(tree, nodes), (own_tree, own_nodes)]): (&Placed, &[(&Tree, Nodes); 2]),
    at: Option<&MoverPlacement>,
    [theirs, ours]: [Subtree; 2],
    visitor: &mut impl PairVisitor,
) {
    let limit = visitor.limit();
    if limit < 0.0 || at.is_some_and(|at| !reaches(at, &theirs, &ours, limit)) {
        return;
    }
    let motion = at.map_or([0.0; 3], |at| at.motion);
    if theirs.link.is_leaf() && ours.link.is_leaf() {
        for &id in &tree.ids[theirs.link.slots()] {
            own_tree.ids[ours.link.slots()]
                .iter()
                .for_each(|&own| visitor.visit_pair(placed, id, own));
        }
    } else if theirs.size() > ours.size() {
        theirs
            .children(nodes, motion)
            .for_each(|child| traverse_pair(trees, at, [child, ours], visitor));
    } else {
        for child in ours.children(own_nodes, scale(motion, -1.0)) {
            let placed = |corner| at.map_or(corner, |at| add(at.origin, scale(corner, at.ratio)));
            let child = Subtree { low: placed(child.low), high: placed(child.high), ..child };
            traverse_pair(trees, at, [theirs, child], visitor);
        }
    }
}

/// Whether the boxes may touch by the time `limit`.
fn reaches(at: &MoverPlacement, theirs: &Subtree, ours: &Subtree, limit: f64) -> bool {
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
