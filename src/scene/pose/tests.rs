//! Attacks on a pose's bounds, in exact arithmetic. Derivation: docs/numerics.md, "Instances".

use std::ops::Range;

use fastrand::Rng;

use super::Pose;
use crate::exact::{Big, Number};
use crate::geom::Transform;
use crate::primitive::{Kind, Shape};
use crate::scene::Object;
use crate::scene::baked::Baked;
use crate::scene::geometry::Geometry;
use crate::vector::{Each, Vec3, add, dot, scale, sub};

const CASES: u64 = 2_000;

/// A kind of primitive, and what makes the matrices of its poses.
type Family = (Kind, fn(&mut Rng) -> Transform);

const TURNED: Family = (Kind::Triangle, turned);
const ILL_CONDITIONED: Family = (Kind::Triangle, ill_conditioned);
const SPHERES: Family = (Kind::Sphere, nearly_similar);
const BOXES: Family = (Kind::Box, skewed);

/// A number of either sign, often just above a power of two, where rounding is relatively worst.
fn number(rng: &mut Rng, exponents: Range<i32>) -> f64 {
    let spread = if rng.bool() { 0.99 } else { 0.01 };
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    sign * (1.0 + spread * rng.f64()) * f64::from(rng.i32(exponents)).exp2()
}

fn vector(rng: &mut Rng, exponents: Range<i32>) -> Vec3 {
    [(); 3].each(|()| number(rng, exponents.clone()))
}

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

fn exact(vector: Vec3) -> [Big; 3] {
    vector.each(Big::of)
}

fn rounded(number: Big) -> f64 {
    number.rounded().to_f64()
}

/// A shape's corners, or a sphere's six poles.
fn outline(shape: Shape) -> Vec<[Big; 3]> {
    match shape {
        Shape::Triangle(triangle) => triangle.corners().each(exact).to_vec(),
        Shape::Sphere(sphere) => {
            let steps = Transform::IDENTITY.matrix.into_iter().flat_map(|unit| {
                [sphere.radius(), -sphere.radius()].each(|length| scale(unit, length))
            });
            steps.map(|step| add(exact(sphere.center()), exact(step))).collect()
        }
        Shape::Box(aabb) => {
            let ends = [aabb.min(), aabb.max()];
            let corner = |bits: usize| [0, 1, 2].each(|axis: usize| ends[bits >> axis & 1][axis]);
            (0..8).map(|bits| exact(corner(bits))).collect()
        }
    }
}

/// No share of a bound that `trial` finds may reach 1, and the greatest must exceed `floor`.
fn attack(name: &str, family: Family, floor: f64, trial: fn(&mut Rng, &Baked, &Pose) -> Vec<f64>) {
    let mut worst = 0.0_f64;
    for seed in 0..CASES {
        let rng = &mut Rng::with_seed(seed);
        let (baked, pose) = instance(rng, family);
        for share in trial(rng, &baked, &pose) {
            assert!(share < 1.0, "{name}: {share} of the bound with seed {seed} and {pose:?}");
            worst = worst.max(share);
        }
    }
    println!("{name}: {worst:.3}");
    assert!(worst > floor, "{name}: the cases come nowhere near the bound: {worst}");
}

/// How far the written-out primitive sticks out of its box's exact image, as shares of the padding.
fn padding_shares(_: &mut Rng, baked: &Baked, pose: &Pose) -> Vec<f64> {
    let (own, Transform { matrix, translation }) = (baked.bounds.unwrap(), pose.transform);
    let (posed, points) = (pose.bounds(&own), outline(pose.place(baked.shape(0))));
    let mut shares = Vec::new();
    for (axis, row) in matrix.into_iter().enumerate() {
        for (side, plane) in [(-1.0, posed.min[axis]), (1.0, posed.max[axis])] {
            let end = |at: usize| if side * row[at] < 0.0 { own.min[at] } else { own.max[at] };
            let image = dot(exact(row), exact([0, 1, 2].each(end))) + Big::of(translation[axis]);
            let beyond = |at: Big| side * rounded(at - image.clone());
            let padding = beyond(Big::of(plane));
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
}

/// How far a point is from the nearest corner on any one axis, or from a sphere's surface.
fn distance(point: [Big; 3], shape: Shape) -> f64 {
    use crate::vector::{max_abs, norm_squared};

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
}

#[test]
fn a_pose_without_a_usable_inverse_has_no_finite_drift() {
    let (baked, _) = instance(&mut Rng::with_seed(0), TURNED);
    for factors in [[1.0, 1.0, 0.0], [1.0, 1.0, 1e-10], [0.0; 3], [1e-70; 3], [1e70; 3]] {
        let pose = Pose::new(&Transform::scale::<f64>(factors), &baked).unwrap();
        assert!(!pose.point_back([0.0; 3], 0.0).1.is_finite(), "scaled by {factors:?}");
    }
}
