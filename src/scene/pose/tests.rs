//! Attacks on a pose's bounds, in exact arithmetic. Derivation: docs/numerics.md, "Instances".

use fastrand::Rng;

use super::Pose;
use crate::bvh::Link;
use crate::exact::attack::{self, exact, number, rounded, vector};
use crate::exact::{Big, Number};
use crate::geom::Transform;
use crate::primitive::{Kind, Shape};
use crate::scene::Object;
use crate::scene::baked::Baked;
use crate::scene::cell::Cell;
use crate::scene::geometry::Geometry;
use crate::scene::members::{Member, Members};
use crate::scene::view::View;
use crate::vector::{Each, add, dot, scale, sub};

/// A kind of primitive, and what makes the matrices of its poses.
type Family = (Kind, fn(&mut Rng) -> Transform);

const TURNED: Family = (Kind::Triangle, turned);
const ILL_CONDITIONED: Family = (Kind::Triangle, ill_conditioned);
const SPHERES: Family = (Kind::Sphere, nearly_similar);
const BOXES: Family = (Kind::Box, skewed);
const CAPSULES: Family = (Kind::Capsule, nearly_similar);

/// Half of them mirror.
fn turned(rng: &mut Rng) -> Transform {
    let signs = vector(rng, 0..1).each(f64::signum);
    Transform::scale(signs).then(Transform::rotation(vector(rng, -4..1), number(rng, -6..2)))
}

/// With two small singular values, the inverse is poor or not usable.
fn ill_conditioned(rng: &mut Rng) -> Transform {
    let factors = [1.0, number(rng, -18..0), number(rng, -28..0)];
    turned(rng).then(Transform::scale(factors)).then(turned(rng))
}

/// Almost as far off the axes as spheres allow. Half of them mirror.
fn skewed(rng: &mut Rng) -> Transform {
    let rows = Transform::IDENTITY.matrix.each(|row| row.each(|it| it + 9e-7 * (rng.f64() - 0.5)));
    Transform::new(rows, [0.0; 3]).then(Transform::scale(vector(rng, 0..1).each(f64::signum)))
}

fn nearly_similar(rng: &mut Rng) -> Transform {
    if rng.bool() { skewed(rng) } else { skewed(rng).then(turned(rng)) }
}

/// One primitive and its pose.
fn instance(rng: &mut Rng, (kind, matrix): Family) -> (Baked, Pose) {
    // Rounding matters most to a primitive that is only a few steps of `f64` wide.
    let sizes = if rng.bool() { -52..-40 } else { -8..8 };
    let (center, size) = (vector(rng, 0..1), number(rng, sizes).abs());
    let triangles = [[(); 3].each(|()| add(center, scale(vector(rng, 0..1), size)))];
    let object = match kind {
        Kind::Triangle => Object::soup(&triangles),
        Kind::Sphere => Object::spheres(center, size),
        Kind::Box => Object::boxes(sub(center, [size; 3]), add(center, [size; 3])),
        Kind::Capsule => Object::capsules(triangles[0][0], triangles[0][1], size),
    };
    let baked = Baked::new(Geometry::new(&object.source).unwrap(), None).unwrap();

    let linear = matrix(rng).then(Transform::scale([number(rng, -10..10); 3]));
    let translation = match rng.u8(0..4) {
        0 => [0.0; 3],
        1 => scale(linear.apply(center), -1.0),
        2 => vector(rng, -4..4),
        // Survey coordinates.
        _ => vector(rng, 19..23),
    };
    let pose = Pose::new(&Transform { translation, ..linear }, &baked).unwrap();
    (baked, pose)
}

/// A shape's corners, or the six poles of each of its balls.
fn outline(shape: Shape) -> Vec<[Big; 3]> {
    match shape {
        Shape::Triangle(triangle) => triangle.corners().each(exact).to_vec(),
        Shape::Sphere(sphere) => {
            let steps = Transform::IDENTITY.matrix.into_iter().flat_map(|unit| {
                [sphere.radius(), -sphere.radius()].each(|length| scale(unit, length))
            });
            steps.map(|step| add(exact(sphere.center()), exact(step))).collect()
        }
        Shape::Capsule(capsule) => [0, 1].each(|end| outline(capsule.ball(end).into())).concat(),
        Shape::Box(aabb) => {
            let ends = [aabb.min(), aabb.max()];
            let corner = |bits: usize| [0, 1, 2].each(|axis: usize| ends[bits >> axis & 1][axis]);
            (0..8).map(|bits| exact(corner(bits))).collect()
        }
    }
}

fn attack(name: &str, family: Family, floor: f64, trial: fn(&mut Rng, &Baked, &Pose) -> Vec<f64>) {
    attack::attack(name, floor, |rng| {
        let (baked, pose) = instance(rng, family);
        trial(rng, &baked, &pose)
    });
}

fn padding_shares(_: &mut Rng, baked: &Baked, pose: &Pose) -> Vec<f64> {
    let posed = pose.bounds(&baked.bounds.unwrap());
    shares_of_box(baked, pose, [posed.min, posed.max].each(exact))
}

/// The same for the box that a view gives the primitive's leaf.
fn view_shares(_: &mut Rng, baked: &Baked, pose: &Pose) -> Vec<f64> {
    let member = Member { object: 0, mask: 1, baked: baked.clone(), has_left: false };
    let cell =
        &Cell::cover(&Members::new(vec![member]).unwrap(), 0, crate::error::GO_ON).unwrap()[0];
    let view = View::posed(cell, pose);
    let (bounds, frame) = (view.nodes(&cell.trees[0]).get(Link::ROOT).bounds(0), view.frame);
    let restore = |[x, y, z, _]: [f32; 4]| {
        add(exact(frame.center), scale(exact([x, y, z].each(f64::from)), Big::of(frame.unit)))
    };
    shares_of_box(baked, pose, [bounds.min, bounds.max].each(restore))
}

/// How far the written-out primitive sticks out of its box's exact image, as shares of how far a box with these
/// corners does.
fn shares_of_box(baked: &Baked, pose: &Pose, [low, high]: [[Big; 3]; 2]) -> Vec<f64> {
    let (own, Transform { matrix, translation }) = (baked.bounds.unwrap(), pose.transform);
    let (points, mut shares) = (outline(pose.place(baked.shape(0))), Vec::new());
    for (axis, row) in matrix.into_iter().enumerate() {
        for (side, plane) in [(-1.0, &low[axis]), (1.0, &high[axis])] {
            let end = |at: usize| if side * row[at] < 0.0 { own.min[at] } else { own.max[at] };
            let image = dot(exact(row), exact([0, 1, 2].each(end))) + Big::of(translation[axis]);
            let beyond = |at: Big| side * rounded(at - image.clone());
            let padding = beyond(plane.clone());
            assert!(padding > 0.0, "the bounds cut into the exact image under {pose:?}");
            shares.extend(points.iter().map(|point| beyond(point[axis].clone()) / padding));
        }
    }
    shares
}

#[test]
fn posed_bounds_hold_what_is_written_out() {
    attack("bounds, turned", TURNED, 0.025, padding_shares);
    attack("bounds, ill-conditioned", ILL_CONDITIONED, 0.025, padding_shares);
    attack("bounds, spheres", SPHERES, 0.025, padding_shares);
    attack("bounds, boxes", BOXES, 0.025, padding_shares);
    attack("bounds, capsules", CAPSULES, 0.025, padding_shares);
}

#[test]
fn a_views_boxes_hold_what_is_written_out() {
    attack("view, turned", TURNED, 0.025, view_shares);
    attack("view, ill-conditioned", ILL_CONDITIONED, 0.025, view_shares);
    attack("view, spheres", SPHERES, 0.025, view_shares);
    attack("view, boxes", BOXES, 0.025, view_shares);
    attack("view, capsules", CAPSULES, 0.025, view_shares);
}

/// How much longer vectors are in the world than taken back, as shares of both bounds on that.
#[cfg(feature = "gpu")]
fn stretch_shares(rng: &mut Rng, _: &Baked, pose: &Pose) -> Vec<f64> {
    use crate::vector::{norm_squared, normalize};

    if !pose.inverse_norm.is_finite() {
        return Vec::new();
    }
    let [least, greatest] = pose.stretches();
    // The power method finds the directions of the world that are stretched the most and the least.
    let extremes = [pose.transform.columns(), pose.inverse].each(|rows| {
        let step =
            |way| rows.iter().fold([0.0; 3], |sum, &row| add(sum, scale(row, dot(row, way))));
        (0..20).fold(vector(rng, 0..1), |way, _| normalize(step(way)).unwrap())
    });
    let shares = extremes.each(|way| {
        let back = pose.inverse.each(|row| dot(exact(row), exact(way)));
        let stretch = (norm_squared(way) / rounded(norm_squared(back))).sqrt();
        [stretch / greatest, least / stretch]
    });
    shares.concat()
}

#[cfg(feature = "gpu")]
#[test]
fn lengths_change_by_no_more_than_the_stretches() {
    attack("stretches, turned", TURNED, 0.999_99, stretch_shares);
    attack("stretches, ill-conditioned", ILL_CONDITIONED, 0.999, stretch_shares);
    attack("stretches, skewed", SPHERES, 0.999_99, stretch_shares);
}

/// How far a point is from the nearest corner on any one axis, or from the surface of the nearest ball.
fn distance(point: [Big; 3], shape: Shape) -> f64 {
    use crate::vector::{max_abs, norm_squared};

    if let Shape::Capsule(capsule) = shape {
        let [a, b] = [0, 1].each(|end| distance(point.clone(), capsule.ball(end).into()));
        return a.min(b);
    }
    if let Shape::Sphere(sphere) = shape {
        let (square, radius) = (norm_squared(sub(point, exact(sphere.center()))), sphere.radius());
        let excess = rounded(square.clone() - Big::of(radius) * Big::of(radius));
        return excess.abs() / (rounded(square).sqrt() + radius);
    }
    let gap = |corner: [Big; 3]| max_abs(sub(point.clone(), corner).each(rounded));
    outline(shape).into_iter().map(gap).fold(f64::INFINITY, f64::min)
}

/// Takes segments that end on the written-out primitive back through the pose. Returns how far from the
/// geometry's own they then end, as shares of the drift.
fn drift_shares(rng: &mut Rng, baked: &Baked, pose: &Pose) -> Vec<f64> {
    let (shape, reach) = (baked.shape(0), crate::vector::max_abs(baked.bounds.unwrap().reach()));
    let mut shares = Vec::new();
    for end in outline(pose.place(shape)) {
        let exponent = rng.i32(-30..40);
        let start = add(end.clone().each(rounded), vector(rng, exponent..exponent + 1));
        let (origin, drift) = pose.point_back(start, reach);
        // Without a usable inverse nothing is claimed.
        if drift.is_finite() {
            let direction = pose.vector_back(sub(end, exact(start)).each(rounded));
            shares.push(distance(add(exact(origin), exact(direction)), shape) / drift);
        }
    }
    shares
}

#[test]
fn a_ray_taken_back_stays_within_the_drift() {
    attack("drift, turned", TURNED, 0.025, drift_shares);
    attack("drift, ill-conditioned", ILL_CONDITIONED, 0.5, drift_shares);
    attack("drift, spheres", SPHERES, 0.33, drift_shares);
    attack("drift, boxes", BOXES, 0.9, drift_shares);
    attack("drift, capsules", CAPSULES, 0.14, drift_shares);
}

#[test]
fn a_pose_without_a_usable_inverse_has_no_finite_drift() {
    let (baked, _) = instance(&mut Rng::with_seed(0), TURNED);
    for factors in [[1.0, 1.0, 0.0], [1.0, 1.0, 1e-10], [0.0; 3], [1e-70; 3], [1e70; 3]] {
        let pose = Pose::new(&Transform::scale::<f64>(factors), &baked).unwrap();
        assert!(!pose.point_back([0.0; 3], 0.0).1.is_finite(), "scaled by {factors:?}");
    }
}
