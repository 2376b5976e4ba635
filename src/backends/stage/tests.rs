//! Attacks on the bounds of rays and sweeps that start far from a frame. Derivations: docs/numerics.md, "Moving
//! the origin", and docs/sweep-numerics.md, "Staging".

use fastrand::Rng;

use super::entering::Line;
use super::{StagedRay, StagedSweep};
use crate::driver::collect::Proved;
use crate::error_bounds::SCENE_RADIUS;
use crate::exact::attack::{attack, exact, number, rounded, vector};
use crate::exact::{Big, Number};
use crate::geom::{Convex, Frame, Precision, Ray, Side, Sides, Sweep};
use crate::scene::Name;
use crate::vector::{Each, Vec3, add, max_abs, scale, sub, sum_abs};

/// A frame, and a segment from far away that passes what it holds, at a `t` of about one half.
fn passing(rng: &mut Rng) -> (Frame, Vec3, Vec3) {
    let size = number(rng, -8..8).abs();
    let center = if rng.bool() { [0.0; 3] } else { scale(vector(rng, 0..22), size) };
    let frame = Frame::around(Some([sub, add].each(|by| by(center, [size; 3]))), Precision::F32);
    let exponent = rng.i32(6..45);
    let (target, away) =
        (add(center, scale(vector(rng, -3..0), size)), vector(rng, exponent..exponent + 2));
    (
        frame,
        add(target, scale(away, size)),
        sub(target, scale(away, size * (0.7 + 0.6 * rng.f64()))),
    )
}

/// The point of a segment at `t`, in the frame.
fn at(frame: &Frame, [from, to]: [Vec3; 2], t: Big) -> [Big; 3] {
    let point = add(exact(from), scale(sub(exact(to), exact(from)), t));
    scale(sub(point, exact(frame.center)), Big::of(frame.scale))
}

/// Summed over the axes, as a slack is.
fn gap(staged: [f32; 3], truth: [Big; 3]) -> f64 {
    sum_abs(sub(exact(staged.each(f64::from)), truth).each(rounded))
}

#[test]
fn a_moved_origin_stays_within_its_slack_and_passes_nothing() {
    let trial = |rng: &mut Rng, least_slack: f32| {
        let (frame, from, to) = passing(rng);
        let ray = StagedRay::entering(&frame, &Line::of(&Ray::segment(from, to)));
        if ray.unit == 0.0 || ray.slack < least_slack {
            return Vec::new();
        }
        let origin = at(&frame, [from, to], Big::of(ray.start));
        let place = origin.clone().each(rounded);
        let is_before =
            |axis: usize| place[axis] * (to[axis] - from[axis]).signum() < -2.0 * SCENE_RADIUS;
        assert!((0..3).any(is_before), "it has been moved to {place:?}");
        assert!(ray.tmin == 0.0 && ray.tmax > (16.0 * SCENE_RADIUS) as f32);

        let t = (SCENE_RADIUS * 8.0 * rng.f64()) as f32;
        let hit = Proved::staged(Name::NONE, Side::Front, [t, 0.0], [ray.start, ray.unit]);
        let truth = Big::of(ray.start) + Big::of(t.into()) * Big::of(ray.unit);
        assert!(rounded(Big::of(hit.t) - truth).abs() < hit.error / 2.0);
        vec![gap(ray.origin, origin) / f64::from(ray.slack)]
    };
    attack("moved origins", 0.9, |rng| trial(rng, 0.0));
    // From here on, the steps in `f64` outweigh the rounding to `f32`.
    attack("moved origins, from very far", 0.03, |rng| trial(rng, 1000.0));
}

#[test]
fn a_stretch_starts_within_its_slack_and_holds_every_contact() {
    let trial = |rng: &mut Rng, least_slack: f32| {
        let (frame, from, to) = passing(rng);
        let half = number(rng, 0..23).abs();
        let body = Convex::Box([half * frame.unit; 3]);
        let staged = StagedSweep::new(&frame, &Sweep { from, to, body, sides: Sides::Both });
        if !staged.in_filter_range || staged.slack < least_slack {
            return Vec::new();
        }
        let stretch = staged.stretch;
        let time =
            |own: f32| Big::of(stretch.start) + Big::of(own.into()) * Big::of(stretch.duration);
        assert!(stretch.start > 0.0 && stretch.duration > 0.0, "it passes the frame");
        for end in [0.0, 1.0] {
            let place = at(&frame, [from, to], time(end)).each(rounded);
            assert!(max_abs(place) > 2.0 * SCENE_RADIUS + half, "it is cut off at {place:?}");
        }

        let own = rng.f32();
        let [low, high] = stretch.bracket([own; 2]);
        assert!(
            (time(own) - Big::of(low)).sign().is_gt() && (time(own) - Big::of(high)).sign().is_lt()
        );
        assert!((time(stretch.staged_limit(low)) - Big::of(low)).sign().is_ge());
        vec![gap(staged.origin, at(&frame, [from, to], time(0.0))) / f64::from(staged.slack)]
    };
    attack("stretches of paths", 0.9, |rng| trial(rng, 0.0));
    attack("stretches of paths, from very far", 0.03, |rng| trial(rng, 1000.0));
}
