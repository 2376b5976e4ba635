//! Adversarial tests of the sweep filters' margin, on every SIMD level, against the exact predicates.
//!
//! Each case is bisected until it only just hits or only just overlaps, and goes through the library's own
//! staging. It must get no wrong answer with the whole margin, and some case must get one with a small
//! share of it, or the cases are too easy. `--nocapture` prints the largest share that fails.

use fastrand::Rng;

use super::{Mover, SweepLanes};
use crate::backends::simd::filter::Rows;
use crate::backends::stage::{StagedSweep, StagedSweepPairs, Stretch};
use crate::driver::Isa;
use crate::driver::sweep::SweepPairs;
use crate::geom::{Convex, ConvexKind, Floats, Points, Sides, Sweep};
use crate::lanes::{Kernel, Mask, SimdLevel, Supported, TreeLanes};
use crate::predicate::sweep::{EARLINESS, Touch, first_touch};
use crate::primitive::{Aabb, Capsule, Kind, Shape, Shapes, Sphere, with_kind};
use crate::query::{Movers, Sweeps};
use crate::scene::SceneData;
use crate::vector::{Vec3, add, max_abs, scale, sub};

const CASES: u64 = 2500;
const SHARES: [f32; 8] = [1.0, 0.5, 0.25, 0.125, 0.0625, 0.03, 0.015, 0.007];

/// A staged sweep, and its primitive's numbers.
#[derive(Clone, Copy)]
struct Staged(StagedSweep, [f32; 10]);

impl<V: TreeLanes> Rows<V> for Staged {
    fn row(&self, index: usize) -> V {
        V::splat(self.1[index])
    }
}

/// Whether the filter, with a share of its margin, says something false.
#[derive(Clone, Copy)]
struct Errs(Staged, Kind, Sweep, Option<Touch>, f32);

impl Kernel<bool> for Errs {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> bool {
        let Self(staged, kind, sweep, truth, share) = self;
        let mut lanes = SweepLanes::<V>::splat(&staged.0, 1.0, sweep.sides);
        (lanes.slack, lanes.factor) =
            (lanes.slack * V::splat(share), lanes.factor * V::splat(share));
        let found = with_kind!(kind, P => match sweep.body {
            Convex::Sphere(_) => Sphere::bracket::<V, P>(&staged, &lanes),
            Convex::Box(_) => Aabb::bracket::<V, P>(&staged, &lanes),
            Convex::Capsule(..) => Capsule::bracket::<V, P>(&staged, &lanes),
        });
        let [low, high] = [found.low.to_array()[0], found.high.to_array()[0]].map(f64::from);
        assert!(low.is_finite() && high.is_finite(), "{sweep:?} gave {low} and {high}");
        let Some(Touch { t, overlapped, .. }) = truth else { return high <= 1.0 };
        found.possible.bits() == 0 || low > t * (1.0 + EARLINESS) || high < t && !overlapped
    }
}

struct Dice(Rng, bool);

impl Dice {
    fn power(&mut self, range: std::ops::Range<i32>) -> f64 {
        2_f64.powi(if self.0.bool() { 0 } else { self.0.i32(range) })
    }

    /// Often much shorter along some axes, or without them.
    fn vector(&mut self, size: f64) -> Vec3 {
        let thin = self.0.u32(..3) == 0;
        [(); 3].map(|()| {
            let share =
                if thin { self.power(-40..0) * f64::from(self.0.u8(..4).min(1)) } else { 1.0 };
            (2.0 * self.0.f64() - 1.0) * size * share
        })
    }

    fn round(&self, value: f64) -> f64 {
        if self.1 { (value as f32).into() } else { value }
    }

    /// A primitive, and the two sweeps on either side of a change in the answer.
    fn case(&mut self, kind: Kind, mover: ConvexKind) -> (Shape, [Sweep; 2]) {
        let (size, remote, far) = (self.power(-20..20), self.power(-4..20), self.power(0..18));
        let a = self.vector(size * remote);
        let (ab, sliver) = (self.vector(size), self.power(-24..0));
        let ac = add(scale(ab, (1.0 - sliver) * self.0.f64()), self.vector(size * sliver));
        let (numbers, aim) = match kind {
            Kind::Triangle => ([a, add(a, ab), add(a, ac)], add(a, scale(ab, self.0.f64()))),
            Kind::Sphere => ([a, [ab[0].abs(); 3], a], a),
            Kind::Box => ([a, add(a, ab.map(f64::abs)), a], a),
            Kind::Capsule => {
                let radius = size * self.power(-20..4) * f64::from(self.0.u8(..8).min(1));
                ([a, add(a, ab), [radius * self.0.f64(); 3]], add(a, scale(ab, self.0.f64())))
            }
        };
        let shape = kind.assemble(|at| self.round(numbers.as_flattened()[at]));
        let half_extents = size * self.power(-14..10);
        let half =
            self.vector(half_extents).map(|it| self.round(it.abs().max(half_extents * 1e-9)));
        let body = match mover {
            ConvexKind::Sphere => Convex::Sphere(half[0]),
            ConvexKind::Box => Convex::Box(half),
            ConvexKind::Capsule => {
                // Often nearly along an edge, or in a triangle's plane.
                let (length, tilt) = (self.power(-10..4), self.power(-30..0));
                let along = [ab, ac, [0.0; 3]][self.0.usize(..3)];
                let half_axis =
                    add(along, self.vector(size * tilt)).map(|it| self.round(it * length));
                Convex::Capsule(if half_axis == [0.0; 3] { half } else { half_axis }, half[0])
            }
        };
        let half_extents = half_extents.max(max_abs(body.core_and_radius().0));
        let sides = [Sides::Both, Sides::Both, Sides::Front, Sides::Back][self.0.usize(..4)];
        let (way, aside) = (
            self.vector((size + half_extents) * far * 4.0),
            self.vector((size + half_extents) * 8.0),
        );
        let (style, onward) = (self.0.u32(..3), self.power(-10..10));
        let at = |share: f64| {
            let (from, to) = match style {
                0 => (
                    add(add(aim, way), scale(aside, share)),
                    add(sub(aim, way), scale(aside, share)),
                ),
                1 => (add(aim, way), add(aim, scale(way, share))),
                _ => (add(aim, scale(aside, share)), add(aim, scale(way, onward))),
            };
            Sweep {
                from: from.map(|it| self.round(it)),
                to: to.map(|it| self.round(it)),
                body,
                sides,
            }
        };
        let mut ends = [0.0, 1.0];
        for _ in 0..44 {
            let middle = f64::midpoint(ends[0], ends[1]);
            let meets =
                first_touch(&at(middle), &shape).is_some_and(|it| style < 2 || it.overlapped);
            ends[usize::from(!meets)] = middle;
        }
        (shape, ends.map(at))
    }
}

/// Stages a case as a pair, or in a scene whose other primitive may dwarf it.
fn stage(dice: &mut Dice, kind: Kind, shape: &Shape, sweep: &Sweep) -> Option<Staged> {
    let numbers = &shape.numbers()[..kind.width()];
    let distant = numbers.iter().map(|it| it.abs()).fold(0.0, f64::max) * dice.power(0..30);
    let mut table = numbers.to_vec();
    table.extend(vec![dice.round(distant); if dice.0.bool() { kind.width() } else { 0 }]);
    let table = if dice.1 {
        Floats::F32(table.iter().map(|&it| it as f32).collect())
    } else {
        Floats::F64(table)
    };
    let shapes = Shapes::interleaved(kind, table.view());
    if dice.0.u32(..3) > 0 {
        let scene = SceneData::uncut(&[shapes.into()]);
        let cell = scene.base().unwrap().cell;
        let (tree, staged) = (&cell.trees[0], StagedSweep::new(&cell.frame, sweep));
        assert_eq!(tree.ids.len(), 8, "there is one leaf");
        let lane = tree.ids.iter().position(|&id| id == 0).unwrap();
        let rows = std::array::from_fn(|row| tree.rows().get(row).map_or(0.0, |row| row[lane]));
        return (staged.in_filter_range && staged.stretch == Stretch::WHOLE)
            .then_some(Staged(staged, rows));
    }
    let movers = match sweep.body {
        Convex::Sphere(radius) => Movers::spheres(sweep.from, radius),
        Convex::Box(half) => Movers::boxes(sweep.from, half),
        Convex::Capsule(half_axis, radius) => Movers::capsules(sweep.from, half_axis, radius),
    };
    let pairs = SweepPairs::new(&Sweeps { movers, to: Points::from(sweep.to) }, &shapes).unwrap();
    let block = StagedSweepPairs::new(Isa::best(), &pairs, 0, 1);
    let (motion, [core @ .., radius]) = (block.motion.map(|it| it[0]), block.sizes.map(|it| it[0]));
    let staged = StagedSweep {
        origin: [0.0; 3],
        motion,
        core,
        radius,
        slack: 0.0,
        in_filter_range: true,
        stretch: Stretch::WHOLE,
    };
    block.in_filter_range[0].then_some(Staged(staged, block.primitives.map(|it| it[0])))
}

fn search_for_errors(kind: Kind, mover: ConvexKind) {
    // The largest share that fails: where there is no slack to speak of, and where there is.
    let mut worst = [0.0_f32; 2];
    for seed in 0..CASES {
        let mut dice = Dice(Rng::with_seed(seed), seed % 2 == 0);
        let (shape, sweeps) = dice.case(kind, mover);
        for sweep in sweeps {
            let Some(staged) = stage(&mut dice, kind, &shape, &sweep) else { continue };
            let truth = first_touch(&sweep, &shape);
            for level in SimdLevel::available().filter_map(Supported::new) {
                let errs = |&share: &f32| level.run(Errs(staged, kind, sweep, truth, share));
                let share = SHARES.into_iter().find(errs).unwrap_or(0.0);
                assert!(share < 1.0, "seed {seed}, {level:?}: {sweep:?} at {shape:?} is {truth:?}");
                let worst = &mut worst[usize::from(staged.0.slack > 1e-6)];
                *worst = worst.max(share);
            }
        }
    }
    println!("{mover:?} at {kind:?}: fails at shares of {worst:?}");
    assert!(
        worst[0] >= 0.015 && worst[1] >= 0.125,
        "the cases come nowhere near the bound: {worst:?}"
    );
}

#[test]
fn moving_spheres() {
    Kind::ALL.into_iter().for_each(|kind| search_for_errors(kind, ConvexKind::Sphere));
}

#[test]
fn moving_boxes() {
    Kind::ALL.into_iter().for_each(|kind| search_for_errors(kind, ConvexKind::Box));
}

#[test]
fn moving_capsules() {
    Kind::ALL.into_iter().for_each(|kind| search_for_errors(kind, ConvexKind::Capsule));
}
