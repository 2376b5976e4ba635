//! The reference's walk for a moving sphere or box: a segment's, from a start that is as large as the mover.

use super::{Line, NEGLIGIBLE, PAD, Scalar};
use crate::bvh::Link;
use crate::host::sweep::{Search, SweepTile, Sweeper};
use crate::scene::Tree;
use crate::vector::{add, max_abs, scale, sub};

impl Sweeper for Scalar {
    fn sweep(&self, tile: &SweepTile, search: &mut Search, done: &mut dyn FnMut(&mut Search)) {
        for index in 0..tile.len {
            search.start(tile, index);
            sweep_row(search);
            done(search);
        }
    }
}

/// Examines every primitive whose box the mover may reach.
pub(in crate::backend) fn sweep_row(search: &mut Search) {
    let world = search.world;
    let reach = scale(search.sweep.body.reach(), world.frame.scale);
    let line = Line::new(&search.sweep.path(), &world.frame);
    let line = line.filter(|_| max_abs(reach) < 1.0 / NEGLIGIBLE).map(|mut line| {
        let (spot, reach) = (&mut line.origin, add(reach, [max_abs(reach) * PAD; 3]));
        (spot.low, spot.high) = (sub(spot.low, reach), add(spot.high, reach));
        line
    });
    for tree in &world.trees {
        visit(tree, Link::ROOT, line.as_ref(), search);
    }
}

fn visit(tree: &Tree, link: Link, line: Option<&Line>, search: &mut Search) {
    if link.is_leaf() {
        return tree.ids[link.slots()].iter().for_each(|&id| search.examine(id));
    }
    let node = &tree.bvh.nodes[link.node()];
    for place in node.far_to_near(line.map_or(0, |line| line.octant)).rev() {
        let (child, limit) = (node.children[place], search.limit());
        if child != Link::NONE
            && limit >= 0.0
            && line.is_none_or(|line| line.reaches(node, place, limit))
        {
            visit(tree, child, line, search);
        }
    }
}
