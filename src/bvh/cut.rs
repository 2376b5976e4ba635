//! Finds the parts of a tree that are too fine for the `f32` of its frame.

use super::scale::leaves;
use super::{Bounds, Bvh, Link, WIDTH};
use crate::error_bounds::SCENE_RADIUS;
use crate::memory::{self, List, Result, TryGrow};

/// A leaf under this size (2^-15 of the frame's radius) is *fine*: the tests' margins begin to rival it.
const FINE: f32 = 32.0;

/// No part is wider, so that its own frame is much finer.
const WIDEST: f32 = SCENE_RADIUS as f32 / 16.0;

/// Fewer boxes in fine leaves do not pay for a tree of their own, unless they are a quarter of all.
const FEWEST: usize = 32;

/// A part is cut off only if at least one in this many of its boxes is in a fine leaf.
const DILUTION: usize = 8;

/// A tree, and the item in each of its slots.
type Slots<'a> = (&'a Bvh, &'a [u32]);

/// Divides the items of some trees that share a frame, if any are too fine for it. Each part lists its
/// items, tree by tree.
pub(crate) fn cut(
    trees: &[Slots],
    bounds_of: &dyn Fn(u32) -> Bounds,
) -> Result<Option<Vec<Vec<Vec<u32>>>>> {
    let (clusters, total) = fine_clusters(trees)?;
    let mut clusters = clusters.into_iter().filter(|it| it.1 >= FEWEST.min(total / 4)).peekable();
    if clusters.peek().is_none() {
        return Ok(None);
    }
    let taken = trees.iter().map(|(_, items)| memory::filled(false, items.len()));
    let mut taken = taken.collect::<Result<Vec<_>>>()?;
    let mut parts = Vec::new();
    for (bounds, fine) in clusters {
        let margin = bounds.size() / 2.0 + FINE;
        let region =
            Bounds { min: bounds.min.map(|at| at - margin), max: bounds.max.map(|at| at + margin) };
        let mut part = vec![List::default(); trees.len()];
        for ((&(bvh, items), taken), slots) in trees.iter().zip(&taken).zip(&mut part) {
            visit(bvh, Link::ROOT, &region, &mut |slot| {
                if !taken[slot] && holds(&region, &bounds_of(items[slot])) {
                    slots.push(slot as u32);
                }
            });
        }
        let mut part = part.into_iter().map(List::into_vec).collect::<Result<Vec<_>>>()?;
        let count: usize = part.iter().map(Vec::len).sum();
        if count > 0 && count <= DILUTION * fine {
            for (((_, items), taken), slots) in trees.iter().zip(&mut taken).zip(&mut part) {
                for slot in slots {
                    (taken[*slot as usize], *slot) = (true, items[*slot as usize]);
                }
            }
            parts.try_push(part)?;
        }
    }
    let rest = trees.iter().zip(&taken).map(|(&(bvh, items), taken)| {
        let slots = bvh.nodes.iter().flat_map(leaves).flat_map(|(link, _)| link.slots());
        memory::collect(slots.filter(|&slot| !taken[slot]).map(|slot| items[slot]))
    });
    let rest = rest.collect::<Result<Vec<_>>>()?;
    parts.try_extend(Some(rest).filter(|rest| rest.iter().any(|it| !it.is_empty())))?;
    Ok((parts.len() > 1).then_some(parts))
}

/// Boxes around the fine leaves, each with the number of items in those; and the number of all items.
fn fine_clusters(trees: &[Slots]) -> Result<(Vec<(Bounds, usize)>, usize)> {
    let (mut clusters, mut total) = (Vec::<(Bounds, usize)>::new(), 0);
    for (link, bounds) in trees.iter().flat_map(|(bvh, _)| &bvh.nodes).flat_map(leaves) {
        total += link.slots().len();
        // A lone item says nothing of how far apart they are.
        if bounds.size() < FINE && link.slots().len() > 1 {
            // Leaves come in the order of the tree, so the latest cluster usually fits.
            match clusters
                .iter_mut()
                .rev()
                .take(WIDTH * WIDTH)
                .find(|it| it.0.union(bounds).size() <= WIDEST)
            {
                Some(it) => *it = (it.0.union(bounds), it.1 + link.slots().len()),
                None => clusters.try_push((bounds, link.slots().len()))?,
            }
        }
    }
    Ok((clusters, total))
}

/// Calls `found` with the slots of each leaf that meets `region`.
fn visit(bvh: &Bvh, link: Link, region: &Bounds, found: &mut dyn FnMut(usize)) {
    if link.is_leaf() {
        return link.slots().for_each(found);
    }
    let node = &bvh.nodes[link.node()];
    for child_index in 0..node.child_count() {
        let Bounds { min, max } = node.bounds(child_index);
        if (0..3).all(|axis| min[axis] <= region.max[axis] && max[axis] >= region.min[axis]) {
            visit(bvh, node.children[child_index], region, found);
        }
    }
}

fn holds(region: &Bounds, bounds: &Bounds) -> bool {
    (0..3).all(|axis| region.min[axis] <= bounds.min[axis] && bounds.max[axis] <= region.max[axis])
}
