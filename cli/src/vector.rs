//! Arithmetic on directions and points, for cameras, lights and generated scenes.

use bulkcast::Aabb;

pub type Vec3 = [f64; 3];

/// `a + factor · b`.
pub fn add_scaled(a: Vec3, b: Vec3, factor: f64) -> Vec3 {
    [0, 1, 2].map(|axis| a[axis] + factor * b[axis])
}

pub fn sub(a: Vec3, b: Vec3) -> Vec3 {
    add_scaled(a, b, -1.0)
}

pub fn dot(a: Vec3, b: Vec3) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub fn cross(a: Vec3, b: Vec3) -> Vec3 {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

/// Neither overflows nor underflows on the way.
pub fn length([x, y, z]: Vec3) -> f64 {
    x.hypot(y).hypot(z)
}

pub fn unit(vector: Vec3) -> Vec3 {
    let length = length(vector);
    vector.map(|part| part / length)
}

/// The vector with these coordinates in `basis`.
pub fn combine(basis: &[Vec3; 3], weights: Vec3) -> Vec3 {
    (0..3).fold([0.0; 3], |sum, axis| add_scaled(sum, basis[axis], weights[axis]))
}

/// A right-handed orthonormal basis whose last vector is the unit vector `normal`.
pub fn basis_around(normal: Vec3) -> [Vec3; 3] {
    let across = if normal[0].abs() < 0.6 { [1.0, 0.0, 0.0] } else { [0.0, 1.0, 0.0] };
    let tangent = cross(across, normal);
    let length = dot(tangent, tangent).sqrt();
    let tangent = tangent.map(|part| part / length);
    [tangent, cross(normal, tangent), normal]
}

/// The point at these shares of a box's extent.
pub fn point_in(bounds: &Aabb, shares: Vec3) -> Vec3 {
    [0, 1, 2].map(|at| bounds.min()[at] * (1.0 - shares[at]) + bounds.max()[at] * shares[at])
}
