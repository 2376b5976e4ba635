//! Holds a filter's answers to one case against the exact ones.

use std::marker::PhantomData;

use super::cases::Case;
use super::route::{Staged, follow};
use crate::backends::simd::filter::{
    FACTORS, Filter, HitRules, RayLanes, Rows, SimdPrimitive, farthest_drift, splat,
};
use crate::error_bounds::{LARGE, SMALL};
use crate::geom::{Ray, Side, Sides};
use crate::lanes::{Kernel, Lanes, Mask, SimdLevel, Supported, TreeLanes};
use crate::predicate::chords::CapsuleOffset;
use crate::predicate::{ClosestPoint, Contact, first_contact};
use crate::primitive::Kind;
use crate::vector::sub;

/// How finely [`Shares::meeting`] is measured.
const STEPS: usize = 64;

/// The share of each bound that an error used.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shares {
    /// Whether the line meets a triangle or sphere at all. The ray's `length` enters only the bound,
    /// so this is the largest share of the bound that, by a shorter `length`, gives a wrong answer.
    /// For a capsule, it is the largest share of the margin whose chords fail to bracket the true one.
    pub meeting: f64,
    pub t: f64,
    pub distance: f64,
}

impl Shares {
    pub fn max(self, other: Self) -> Self {
        Self {
            meeting: self.meeting.max(other.meeting),
            t: self.t.max(other.t),
            distance: self.distance.max(other.distance),
        }
    }
}

/// The exact answers, in staged units.
struct Truth {
    line_meets: bool,
    hit: Option<(f64, Side)>,
    /// With the default options.
    plain_hit: Option<(f64, Side)>,
    distance: f64,
}

/// Panics if a decision is wrong or a share reaches 1.
pub(super) fn measure<P: SimdPrimitive>(case: &Case) -> Shares {
    let Case { ray, shape, .. } = case;
    let contact = first_contact(ray, shape);
    let Some(staged) = follow::<P>(case, contact.is_some()) else { return Shares::default() };
    let ahead = Ray { tmin: 0.0, tmax: f64::INFINITY, sides: Sides::Both, solid: false, ..*ray };
    let behind = Ray { head: ray.tail, tail: ray.head, ..ahead };
    let plain = Ray { sides: Sides::Both, solid: false, ..*ray };
    let describe = |contact: Contact| (contact.t(ray, shape) * staged.rate, contact.side);
    let truth = Truth {
        line_meets: [ahead, behind].iter().any(|half| first_contact(half, shape).is_some()),
        hit: contact.map(describe),
        plain_hit: first_contact(&plain, shape).map(describe),
        distance: ClosestPoint::of(ray.origin, shape).distance.to_f64() * staged.scale,
    };
    SimdLevel::available().fold(Shares::default(), |worst, level| {
        let trial = Trial::<P> { case, staged: &staged, truth: &truth, kind: PhantomData };
        let shares = Supported::new(level).unwrap().run(trial);
        let holds = shares.meeting < 1.0 && shares.t < 1.0 && shares.distance < 1.0;
        assert!(holds, "a bound fails on {level}: {shares:?}, {case:?}");
        worst.max(shares)
    })
}

struct Trial<'a, P> {
    case: &'a Case,
    staged: &'a Staged,
    truth: &'a Truth,
    kind: PhantomData<P>,
}

impl<V: Lanes> Rows<V> for Staged {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        V::splat(self.numbers[index])
    }
}

#[inline(always)]
fn first<V: TreeLanes>(lanes: V) -> f64 {
    lanes.to_array()[0].into()
}

impl<P: SimdPrimitive> Kernel<Shares> for Trial<'_, P> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> Shares {
        let (staged, is_scene) = (self.staged, self.case.route.is_scene);
        let ray = RayLanes {
            origin: splat(staged.origin),
            direction: splat(staged.direction),
            tmin: V::splat(staged.range[0]),
            tmax: V::splat(staged.range[1]),
            length: V::splat(staged.length),
            slack: V::splat(staged.slack),
        };
        if !is_scene && P::KIND != Kind::Box {
            self.prefilter::<V>(&ray);
        }
        let shape: P::Lanes<V> =
            if is_scene { Filter::from_leaf(staged) } else { Filter::from_table(staged) };
        let magnitude = first(shape.magnitude(ray.origin));
        let in_range = magnitude + f64::from(staged.length) < LARGE.into() && staged.length > SMALL;
        if !is_scene && (!in_range || staged.range[0] < 0.0) {
            return Shares::default();
        }
        Shares {
            meeting: self.meeting(&shape, ray),
            t: self.t(&shape, &ray),
            distance: if is_scene { self.distance(&shape, &ray, magnitude) } else { 0.0 },
        }
    }
}

impl<P: SimdPrimitive> Trial<'_, P> {
    #[inline(always)]
    fn prefilter<V: TreeLanes>(&self, ray: &RayLanes<V>) {
        let (case, staged, truth) = (self.case, self.staged, self.truth.plain_hit);
        let Some(seen) = P::Lanes::prefilter(ray, staged) else { return };
        assert!(
            seen.miss.bits() == 0 || truth.is_none(),
            "a false miss in the prefilter: {case:?}"
        );
        if seen.hit.bits() != 0 {
            let Some((t, side)) = truth else { panic!("a false hit in the prefilter: {case:?}") };
            assert_eq!(Side::front_if(seen.front.bits() != 0), side, "{case:?}");
            assert!((first(seen.t) - t).abs() <= 1e-4 * t, "a rough t in the prefilter: {case:?}");
        }
    }

    #[inline(always)]
    fn meeting<V: TreeLanes>(&self, shape: &P::Lanes<V>, ray: RayLanes<V>) -> f64 {
        let (Staged { origin, length, slack, .. }, meets) = (self.staged, self.truth.line_meets);
        if self.case.route.is_scene && meets {
            let drift = farthest_drift(origin.iter().map(|at| at.abs()).sum(), *length, *slack);
            assert!(shape.cull(&ray, V::splat(drift)).bits() != 0, "screened: {:?}", self.case);
        }
        let line = RayLanes { tmin: V::splat(f32::MIN), tmax: V::splat(f32::MAX), ..ray };
        // The bounds of boxes and capsules do not scale with `length`, so only the whole of them is tried.
        let is_scaled = matches!(P::KIND, Kind::Triangle | Kind::Sphere);
        let (mut worst, least) = (0, if is_scaled { 1 } else { STEPS });
        for start in (least..=STEPS).step_by(V::COUNT) {
            let steps: [_; 8] = std::array::from_fn(|lane| STEPS.min(start + lane));
            let shares = V::load(&steps.map(|step| step as f32 / STEPS as f32));
            let factor = if P::KIND == Kind::Sphere { shares.sqrt() } else { shares };
            let shorter = RayLanes { length: ray.length * factor, ..line };
            let verdict = shape.classify(&shorter, HitRules { sides: Sides::Both, solid: false });
            let wrong = if meets { !verdict.possible } else { verdict.certain }.bits() & 0xff;
            if let Some(lane) = wrong.checked_ilog2() {
                worst = steps[lane as usize];
            }
        }
        let share = worst as f64 / STEPS as f64;
        if P::KIND == Kind::Capsule { share.max(self.chords(&ray)) } else { share }
    }

    #[inline(always)]
    fn chords<V: TreeLanes>(&self, ray: &RayLanes<V>) -> f64 {
        let (end, second): ([V; 3], [V; 3]) = (self.staged.point(0), self.staged.point(3));
        let axis = if self.case.route.is_scene { second } else { sub(second, end) };
        let seen = CapsuleOffset { offset: sub(end, ray.origin), axis, radius: self.staged.row(6) };
        // The finest steps are the lowest, as the margin is generous.
        for step in (1..=STEPS).rev() {
            let share = (step as f32 / STEPS as f32).powi(2);
            let margin = seen.margin::<f32>(ray.slack) * V::splat(share);
            let [outer, inner] = seen.chords::<f32>(ray.direction, ray.length, margin);
            let (outer, inner) =
                ([first(outer.entry), first(outer.exit)], [first(inner.entry), first(inner.exit)]);
            let (may_meet, meets) = (outer[0] <= outer[1], inner[0] <= inner[1]);
            let is_astray = self.truth.plain_hit.is_some_and(|(t, side)| match side {
                Side::Front => t < outer[0] || meets && t > inner[0],
                Side::Back => t > outer[1] || meets && t < inner[1],
            });
            if is_astray || if self.truth.line_meets { !may_meet } else { meets } {
                return share.into();
            }
        }
        0.0
    }

    #[inline(always)]
    fn t<V: TreeLanes>(&self, shape: &P::Lanes<V>, ray: &RayLanes<V>) -> f64 {
        let case = self.case;
        let rules = HitRules { sides: case.ray.sides, solid: case.ray.solid };
        let (verdict, loose) = (shape.classify(ray, rules), shape.classify_loosely(ray, rules));
        let claims_more = loose.certain & !verdict.certain | verdict.possible & !loose.possible;
        assert!(claims_more.bits() == 0, "the loose bound is too small: {case:?}");
        assert!(loose.t.error.lt(verdict.t.error).bits() == 0, "{case:?}");
        assert!(verdict.possible.bits() != 0 || self.truth.hit.is_none(), "a false miss: {case:?}");
        if verdict.certain.bits() == 0 {
            return 0.0;
        }
        let Some((t, side)) = self.truth.hit else { panic!("a false hit: {case:?}") };
        assert_eq!(Side::front_if(verdict.front.bits() != 0), side, "{case:?}");
        (first(verdict.t.value) - t).abs() / (first(verdict.t.error) + f64::from(f32::MIN_POSITIVE))
    }

    /// How much of the widening the true distance needs.
    #[inline(always)]
    fn distance<V: TreeLanes>(
        &self,
        shape: &P::Lanes<V>,
        ray: &RayLanes<V>,
        magnitude: f64,
    ) -> f64 {
        let ([low, high], truth) = (shape.distance(ray.origin, ray.slack), self.truth.distance);
        let size = if P::KIND == Kind::Triangle { self.staged.numbers[9] } else { 0.0 };
        let widening =
            (magnitude + f64::from(size)) * f64::from(FACTORS.distance) + first(ray.slack);
        let (below, above) = (truth - first(low), first(high) - truth);
        assert!(below >= 0.0 && above >= 0.0, "a distance out of its bounds: {:?}", self.case);
        1.0 - below.min(above) / widening
    }
}
