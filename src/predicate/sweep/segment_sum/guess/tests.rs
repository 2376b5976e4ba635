//! An attack on [`MARGIN`], in exact arithmetic.

use fastrand::Rng;

use super::{MARGIN, RoundedCore, SegmentSum};
use crate::exact::attack::{attack, exact, number, rounded, vector};
use crate::exact::{Big, Number};
use crate::geom::{Convex, Sides, Sweep};
use crate::primitive::{Aabb, Capsule, Shape, Triangle};
use crate::vector::{Each, Vec3, add, dot, max_abs, norm_squared, scale, sub};

/// A sweep towards something whose sum with the mover has several faces.
fn case(rng: &mut Rng) -> (Sweep, Shape) {
    let (from, radius) = (vector(rng, -8..20), number(rng, -8..1).abs());
    let (a, half) = (add(from, vector(rng, -1..2)), vector(rng, -4..1));
    let [b, c] = [(); 2].each(|()| add(a, vector(rng, -4..1)));
    let (body, shape) = match rng.u8(..3) {
        0 => (Convex::Capsule(half, radius), Triangle::new(a, b, c).into()),
        1 => (Convex::Capsule(half, radius), Aabb::around([a, b, c]).into()),
        _ => (Convex::Box(half.each(f64::abs)), Capsule::new(a, b, radius).into()),
    };
    let to = add(from, scale(sub(a, from), number(rng, 0..20).abs()));
    (Sweep { from, to, body, sides: Sides::Both }, shape)
}

/// How much farther than the radius the core lies from the path at `t`, seen along `direction`.
fn clearance(sum: &SegmentSum, t: f64, direction: Vec3) -> f64 {
    let motion = sub(exact(sum.path.to), exact(sum.path.from));
    let place = add(exact(sum.path.from), scale(motion, Big::of(t)));
    let (square, radius) = (norm_squared(exact(direction)), sum.path.radii[0] + sum.path.radii[1]);
    let length = rounded(square.clone()).sqrt();
    let of_vertex = |index: u8| {
        let vertex = sum.vertex(index);
        let height =
            dot(sub(add(exact(vertex.at), exact(vertex.shift)), place.clone()), exact(direction));
        let excess =
            height.clone() * height.clone() - square.clone() * Big::of(radius) * Big::of(radius);
        let height = rounded(height);
        if height > 0.0 { rounded(excess) / (height + radius * length) / length } else { -radius }
    };
    (0..2 * sum.count as u8).map(of_vertex).fold(f64::INFINITY, f64::min)
}

#[test]
fn a_window_opens_before_the_plane_is_reached() {
    attack("planes of a core", 0.005, |rng| {
        let (sweep, shape) = case(rng);
        let sum = SegmentSum::new(&sweep, &shape);
        let core = RoundedCore::new(&sum);
        let factor = core.radius / (sum.path.radii[0] + sum.path.radii[1]);
        let share = |_| {
            let (direction, mut window) =
                (add(core.nearest([0.0; 3]).gap, vector(rng, -20..-3)), [0.0, 1.0]);
            core.narrow(&mut window, direction);
            // Farther on, the path is beyond the core, and nothing is claimed.
            let is_near = window[0] > 0.0 && window[0] * max_abs(core.motion) < 2.0;
            is_near.then(|| 1.0 - clearance(&sum, window[0], direction) * factor / MARGIN)
        };
        (0..4).filter_map(share).collect()
    });
}
