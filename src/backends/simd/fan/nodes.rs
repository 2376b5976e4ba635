//! A fan at nodes, with a lane for each child.

use std::hint::select_unpredictable;

use bytemuck::{cast, cast_slice_mut};

use super::Fan;
use super::bearings::count;
use super::lists::{BATCH, CHUNK, Lists, PLACES, STACK, Sets};
use crate::bvh::{DirSign, Link, WIDTH};
use crate::driver::exposure::FAN;
use crate::lanes::{Mask, TreeLanes, apart};
use crate::scene::Tree;

/// Fewer directions are quicker through a node one by one.
const FEWEST_SHARING: u32 = 14;

impl Fan<'_> {
    /// Visits the nodes that wait with their sets, until there are leaves to visit. Returns the end of those.
    #[inline(always)]
    pub(super) fn visit_shared_nodes<V: TreeLanes>(&self, tree: &Tree, lists: &mut Lists) -> usize {
        apart!(V, {
            let (Sets { rays, links }, bearings) = (&mut *lists.sets, &self.memory.bearings);
            let (open, zero, mut top, mut end) =
                (V::load_bits(&self.open.directions), V::splat(0.0), lists.top, STACK);
            let (mut batch, mut len) = ([(&tree.bvh.nodes[0], zero); BATCH], 0);
            while top > 0 && len < BATCH {
                top -= 1;
                let (link, waiting) =
                    (links[top % PLACES], V::load_bits(&rays[top % PLACES]).and(open));
                if count(waiting) >= FEWEST_SHARING {
                    (batch[len], len) = ((&tree.bvh.nodes[link.node()], waiting), len + 1);
                } else {
                    lists.nodes.writer(FAN).extend_by_set(link, 0, waiting);
                }
            }
            let mut found = [([zero; WIDTH], 0); BATCH];
            for (&(node, waiting), (sets, reached)) in batch[..len].iter().zip(&mut found) {
                let (mut boxes, mut gap) = ([[zero; 2]; 3], zero);
                for (axis, [lows, highs]) in node.planes.iter().enumerate() {
                    boxes[axis] = self.starts.offsets(axis, [V::load(lows), V::load(highs)]);
                    gap = gap.max(boxes[axis][0]).max(zero - boxes[axis][1]);
                }
                let (ranges, mut lanes) = (&bearings.ranges(boxes), 0);
                for (lane, set) in sets.iter_mut().enumerate() {
                    *set = bearings.reaching(ranges, lane, waiting);
                    lanes |= usize::from(set.has_bits().bits() != 0) << lane;
                }
                *reached = lanes & gap.le(V::splat(self.reach)).bits() as usize;
            }
            // In this order the stack stays sorted by depth, so each depth has the children of one batch at most.
            for ((node, _), (sets, reached)) in batch[..len].iter().zip(&found).rev() {
                let [are_leaves, _] = V::link_masks(&node.children).map(usize::from);
                let (to_nodes, to_leaves) = (reached & !are_leaves, reached & are_leaves);
                for lane in node.far_to_near(self.octant % 8) {
                    let place =
                        select_unpredictable(are_leaves >> lane & 1 == 1, end, top) % PLACES;
                    sets[lane].store(cast_slice_mut(&mut rays[place]));
                    links[place] = node.children[lane];
                    (top, end) = (top + (to_nodes >> lane & 1), end + (to_leaves >> lane & 1));
                }
            }
            lists.top = top;
            end
        })
    }

    /// Takes some of the single directions through their nodes.
    #[inline(always)]
    pub(super) fn visit_nodes<V: TreeLanes>(
        &self,
        tree: &Tree,
        Lists { nodes, leaves, .. }: &mut Lists,
    ) {
        apart!(V, {
            let (len, all, directions) =
                (nodes.len.min(CHUNK), &tree.bvh.nodes[..], &self.memory.directions);
            let (corners, reach) = (self.starts.corners, self.reach);
            nodes.len -= len;
            let mut found = [(&all[0].children, 0, [0; 2]); CHUNK];
            for (out, (&link, &at)) in found[..len]
                .iter_mut()
                .zip(nodes.links[nodes.len..].iter().zip(&nodes.words[nodes.len..]))
            {
                let (node, direction) = (&all[Link(link).node()], &directions[at as usize % FAN]);
                let (mut entry, mut exit) =
                    (V::splat(0.0), V::splat(reach) * V::splat(direction.slowness));
                for (axis, corners) in corners.iter().enumerate() {
                    let (sign, reciprocal) =
                        (direction.signs[axis], V::splat(direction.reciprocals[axis]));
                    let ([near, far], side) =
                        (node.near_and_far(axis, sign), sign as usize / DirSign::Negative as usize);
                    entry = entry.loose_max((V::load(near) - V::splat(corners[side])) * reciprocal);
                    exit =
                        exit.loose_min((V::load(far) - V::splat(corners[side ^ 1])) * reciprocal);
                }
                let is_open = u8::from(self.open.lanes(at as usize) != 0).wrapping_neg();
                let (reached, [are_leaves, _]) =
                    (entry.le(exit).bits() as u8 & is_open, V::link_masks(&node.children));
                *out = (&node.children, at, [reached & !are_leaves, reached & are_leaves]);
            }
            let (mut nodes, mut leaves) = (nodes.writer(WIDTH * len), leaves.writer(WIDTH * len));
            for &(&children, at, [to_nodes, to_leaves]) in &found[..len] {
                nodes.extend::<V>(to_nodes, [cast(children), [at; WIDTH]]);
                leaves.extend::<V>(to_leaves, [cast(children), [at; WIDTH]]);
            }
        });
    }
}
