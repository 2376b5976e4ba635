//! Adversarial tests of the bound of docs/numerics.md, "Quantised boxes".

use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

use fastrand::Rng;

use super::SHARED;
use super::sample::Twins;
use crate::backends::gpu::scene::node::{Boxes, CHILDREN, Node};
use crate::error_bounds::{HOST_ROUNDOFF, LEAST_COMPONENT, SLAB_DRIFT, SLAB_PAD};
use crate::{Object, PointQuery, Rays};

const U: f64 = f32::EPSILON as f64;

/// All that a shader may get for a value, whichever way it rounds and whatever it flushes.
#[derive(Clone, Copy)]
struct Range(f64, f64);

impl Range {
    fn exactly(value: f64) -> Self {
        Self(value, value)
    }

    fn off_by(self, share: f64) -> Self {
        let error = |end: f64| end.abs() * share + f64::from(f32::MIN_POSITIVE);
        Self(self.0 - error(self.0), self.1 + error(self.1))
    }
}

impl Add for Range {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1).off_by(U)
    }
}

impl Sub for Range {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.1, self.1 - other.0).off_by(U)
    }
}

impl Mul for Range {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let all = [self.0 * other.0, self.0 * other.1, self.1 * other.0, self.1 * other.1];
        Self(all.into_iter().fold(f64::MAX, f64::min), all.into_iter().fold(f64::MIN, f64::max))
            .off_by(U)
    }
}

fn corner_and_step(node: &Node) -> [f64; 2] {
    [node.grid[0] & !0xff, (node.grid[0] & 0xff) << 23].map(|bits| f32::from_bits(bits).into())
}

/// Of either sign, and up to 2^`most` in size.
fn number(random: &mut Rng, least: i32, most: i32) -> f32 {
    (2.0 * random.f32() - 1.0) * 2_f32.powi(random.i32(least..=most))
}

/// Boxes whose inner planes are moved to where quantising adds next to nothing.
fn tight_boxes(random: &mut Rng) -> Boxes {
    let (center, size) = (number(random, -60, 19), number(random, -60, 19));
    let center = [0.0, center, size / 2.0][random.usize(..3)];
    let ends = [center - size.abs(), center + size.abs()];
    let mut planes = ends.map(|end| [end; CHILDREN]);
    let [corner, step] = corner_and_step(&Node::around(&[planes; 3], 0));
    let pad = 64.0 * f64::from(HOST_ROUNDOFF * ends[0].abs().max(ends[1].abs()));
    let [lows, highs] = &mut planes;
    for (least, greatest) in lows.iter_mut().zip(highs).skip(1) {
        let low = random.u8(..);
        for (side, line, pad) in [(least, low, pad), (greatest, random.u8(low..), -pad)] {
            let plane = (corner + f64::from(line) * step + pad) as f32;
            let plane = [plane.next_down(), plane, plane.next_up()][random.usize(..3)];
            *side = plane.clamp(ends[0], ends[1]);
        }
    }
    [planes; 3]
}

#[test]
fn no_rounding_moves_a_quantised_plane_inwards() {
    let (mut random, mut worst) = (Rng::with_seed(1), 0_f64);
    for round in 0..20_000 {
        let boxes = tight_boxes(&mut random);
        let node = Node::around(&boxes, 0);
        let [corner, step] = corner_and_step(&node).map(Range::exactly);
        let largest = f64::from(boxes[0][0][0].abs().max(boxes[0][1][0].abs()));
        let origin = f64::from(number(&mut random, -60, 40));
        let speed = f64::from(number(&mut random, -70, 1).abs().max(LEAST_COMPONENT));
        // The line rises. For one that falls, every sign changes and no error does.
        let reciprocal = Range::exactly(1.0 / speed).off_by(3.5 * U);
        let staged = Range::exactly(origin).off_by(2.5 * U);
        let origin_pad = origin.abs() * f64::from(SLAB_PAD) + f64::from(SLAB_DRIFT);
        for (side, outwards) in [(0, -1.0), (1, 1.0)] {
            let start = staged - Range::exactly(outwards * origin_pad);
            let shift = start * reciprocal;
            for child_index in 0..CHILDREN {
                let steps = Range::exactly(f64::from(node.planes[0][side][child_index]) * step.0);
                let orders = [
                    steps * reciprocal + (corner * reciprocal - shift),
                    (steps * reciprocal + corner * reciprocal) - shift,
                    (steps * reciprocal - shift) + corner * reciprocal,
                    (steps + corner) * reciprocal - shift,
                ];
                // The primitive may reach beyond the box that was computed for it.
                let plane = f64::from(boxes[0][side][child_index]) + outwards * 2.0 * U * largest;
                for t in orders.map(|t| t.off_by(U / 2.0)) {
                    let spare = outwards * ([t.1, t.0][side] * speed - (plane - origin));
                    assert!(spare > 0.0, "round {round}: {boxes:?} from {origin} at {speed}");
                    let pad = 32.0 * U * largest;
                    if origin_pad < pad / 100.0 {
                        worst = worst.max(1.0 - spare / pad);
                    }
                }
            }
        }
    }
    println!("the largest error is {worst:.2} of a plane's padding");
    assert!(worst > 0.4, "the cases reach only {worst} of the padding");
}

#[test]
fn rays_and_points_that_only_touch_a_box_find_it() {
    let mut random = Rng::with_seed(2);
    // Boxes of every size, so that some are far smaller than their node's step.
    let mins: Vec<[f32; 3]> = (0..600).map(|_| from_fn(|_| number(&mut random, -30, 0))).collect();
    let mut grown = |at: f32| at + at.abs() * random.f32() * [0.0, 1e-6, 0.1][random.usize(..3)];
    let maxs: Vec<_> = mins.iter().map(|min| min.map(&mut grown)).collect();
    let twins = Twins::new(SHARED.clone(), &[Object::boxes(&mins, &maxs)]);
    let corner = |row: usize| from_fn(|axis| [&mins, &maxs][random.usize(..2)][row % 600][axis]);
    let ends: Vec<[f32; 3]> = (0..2400).map(corner).collect();
    let start = |end: &[f32; 3]| end.map(|at| at + number(&mut random, -30, 10));
    let starts: Vec<_> = ends.iter().map(start).collect();
    for rays in [Rays::segments(&starts, &ends), Rays::segments(&ends, &starts)] {
        twins.agree_on_rays(&rays);
        assert!(twins.tested.any(&rays.solid(true)).unwrap().iter().all(|&is_hit| is_hit));
    }
    let touching = PointQuery::new(&ends).max_distance(0.0_f32);
    assert!(twins.tested.nearest(touching).unwrap().iter().all(|found| found.is_some()));
}
