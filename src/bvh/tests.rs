//! Trees stay shallow and small on scenes that defeat the surface area heuristic.

use fastrand::Rng;

use super::{Bounds, Bvh, Link, MAX_STACK, binary};

const COUNT: usize = 100_000;

fn cube(center: [f32; 3], half: f32) -> Bounds {
    let corner = |step: f32| [center[0] + step, center[1] + step, center[2] + step, 0.0];
    Bounds { min: corner(-half), max: corner(half) }
}

fn scattered(rng: &mut Rng, reach: f32) -> [f32; 3] {
    [(); 3].map(|()| reach * (2.0 * rng.f32() - 1.0))
}

/// The depth below `link`, and the most links that a traversal of it has waiting. Notes its slots.
fn explore(bvh: &Bvh, link: Link, slots: &mut Vec<usize>) -> (usize, usize) {
    if link.is_leaf() {
        slots.extend(link.slots());
        return (0, 1);
    }
    let node = &bvh.nodes[link.node()];
    let children = &node.children[..node.child_count()];
    let (depths, stacks): (Vec<_>, Vec<_>) =
        children.iter().map(|&child| explore(bvh, child, slots)).unzip();
    (1 + depths.iter().max().unwrap(), children.len() - 1 + stacks.iter().max().unwrap())
}

/// The tree holds each box once, within the given depth, stack size and node count.
fn assert_shallow(boxes: impl Iterator<Item = Bounds>, limits: [usize; 3]) {
    let boxes: Vec<_> = boxes.collect();
    let (count, mut slots) = (boxes.len() as u32, Vec::new());
    let (bvh, indices) = Bvh::build(boxes, crate::error::GO_ON).unwrap();
    let (depth, stack) = explore(&bvh, Link::ROOT, &mut slots);
    let mut held: Vec<_> = slots.iter().map(|&slot| indices[slot]).collect();
    held.sort_unstable();
    assert!(held.into_iter().eq(0..count), "each box is in one leaf");
    assert!(stack <= bvh.stack_size && bvh.stack_size <= MAX_STACK && depth <= binary::MAX_DEPTH);
    let found = [depth, bvh.stack_size, bvh.nodes.len()];
    println!("depth, stack size, nodes: {found:?}");
    assert!(found.iter().zip(limits).all(|(&found, limit)| found <= limit), "{found:?}");
}

#[test]
fn identical_boxes_make_a_balanced_tree() {
    for half in [0.0, 1.0] {
        assert_shallow((0..COUNT).map(|_| cube([3.0; 3], half)), [7, 48, COUNT / 32]);
    }
}

#[test]
fn sizes_over_twenty_orders_of_magnitude_make_a_shallow_tree() {
    let mut rng = Rng::with_seed(1);
    // Scattered evenly, gathered as closely as they are small, and all about one centre.
    for (even, gathered) in [(1e6, 0.0), (0.0, 1.0), (0.0, 0.0)] {
        let boxes = (0..COUNT).map(|_| {
            let size = 10.0_f32.powf(6.0 - 20.0 * rng.f32());
            cube(scattered(&mut rng, even + gathered * size), size)
        });
        assert_shallow(boxes, [16, 112, COUNT / 24]);
    }
}

#[test]
fn one_huge_box_does_not_deepen_a_tree_of_tiny_ones() {
    let mut rng = Rng::with_seed(2);
    for center in [0.0, 5e5] {
        let tiny = (0..COUNT).map(|_| cube(scattered(&mut rng, 1e-3), 1e-6));
        assert_shallow(tiny.chain([cube([center; 3], 5e5)]), [8, 56, COUNT / 32]);
    }
}

#[test]
fn geometric_progressions_make_shallow_trees() {
    // Each runs from the scene's radius down to the least normal number, along one axis or three.
    for count in [146, 1_000, COUNT] {
        for axes in [1, 3] {
            let boxes = (0..count).map(|index| {
                let at = (20.0 - 146.0 * index as f32 / count as f32).exp2();
                let mut center = [0.0; 3];
                center[index % axes] = at;
                cube(center, at / 1024.0)
            });
            assert_shallow(boxes, [16, 112, 32 + count / 24]);
        }
    }
}
