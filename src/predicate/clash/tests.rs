//! Attacks on the filters for pairs of triangles.

use fastrand::Rng;

use super::*;
use crate::vector::{Vec3, add, cross, scale, sub};

fn point(rng: &mut Rng, size: f64) -> Vec3 {
    [(); 3].map(|()| size * (2.0 * rng.f64() - 1.0))
}

/// Two triangles that only just meet or miss: at a corner, an edge or a face, also in one plane, and also as neighbours.
fn close_pair(rng: &mut Rng) -> [Corners; 2] {
    let (reach, thinness) = ([0.0, 1.0, 1e6][rng.usize(..3)], [1.0, 1.0, 1e-7][rng.usize(..3)]);
    let (origin, e) = (point(rng, reach), point(rng, 1.0));
    let f = add(e, point(rng, thinness));
    let at = |u: f64, v: f64, height: f64| {
        add(origin, add(add(scale(e, u), scale(f, v)), scale(cross(e, f), height)))
    };
    let first = [at(0.0, 0.0, 0.0), at(1.0, 0.0, 0.0), at(0.0, 1.0, 0.0)];
    let (u, v, tilt) = (rng.f64(), rng.f64(), [0.0, 1e-12, 1.0][rng.usize(..3)]);
    let second = match rng.u32(..5) {
        0 => [at(u / 2.0, v / 2.0, 0.0), at(v, u, tilt), at(-u, v, tilt)],
        1 => [at(u, 0.0, 0.0), at(v, -1.0, tilt), at(-v, -u, tilt)],
        2 => [at(u, -v, -tilt), at(u, v, tilt), at(v, -1.0, tilt)],
        3 => [first[0], at(u, 0.0, 0.0), at(v, -u, tilt)],
        _ => [first[1], first[0], at(u, (v - 0.5) * 1e-15, 0.0)],
    };
    let nearness = 0.5_f64.powi(rng.i32(20..70));
    let shift = point(rng, nearness);
    [first, second.map(|corner| if first.contains(&corner) { corner } else { sub(corner, shift) })]
}

#[test]
fn triangles_that_meet_are_never_parted() {
    let (rng, mut counts) = (&mut Rng::with_seed(1), [0; 3]);
    for _ in 0..60_000 {
        let (pair @ [a, b], is_one_mesh) = (close_pair(rng), rng.bool());
        if has_area(a) && has_area(b) {
            let meets = if is_one_mesh { meet_beyond_shared(a, b) } else { meet(a, b) };
            let is_parted = is_beyond_plane(pair)
                || [pair, [b, a]].iter().any(|&it| is_beyond_edge(it, is_one_mesh));
            assert!(!(meets && is_parted), "{pair:?}");
            counts[usize::from(meets) + 2 * usize::from(is_parted)] += 1;
        }
    }
    assert!(counts.iter().all(|&it| it > 3000), "undecided, meeting and parted: {counts:?}");
}

#[test]
fn a_bracket_holds_the_distance() {
    let (rng, mut tight) = (&mut Rng::with_seed(2), 0);
    for _ in 0..6000 {
        let [a, b] = close_pair(rng);
        let Bracket { low, high, .. } = Bracket::of(a, b).unwrap();
        assert!(Gap::of_triangles(a, b, high).is_some(), "{a:?} and {b:?} are over {high} apart");
        for low in [low, Direction::between(a, b).gap(a, b)].into_iter().filter(|&it| it > 0.0) {
            assert!(Gap::of_triangles(a, b, low).is_none(), "{a:?} and {b:?} are within {low}");
        }
        tight += usize::from(low > 0.0 && high - low < 1e-13);
    }
    assert!(tight > 300, "{tight}");
}
