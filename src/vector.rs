//! Three-component vectors over any arithmetic.

use std::ops::{Add, Mul, Sub};

pub(crate) type Vec3 = [f64; 3];

/// What the vector operations need of a number.
pub(crate) trait Ring:
    Clone + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
}

impl<T: Clone + Add<Output = T> + Sub<Output = T> + Mul<Output = T>> Ring for T {}

#[inline(always)]
pub(crate) fn add<N: Ring>([ax, ay, az]: [N; 3], [bx, by, bz]: [N; 3]) -> [N; 3] {
    [ax + bx, ay + by, az + bz]
}

#[inline(always)]
pub(crate) fn sub<N: Ring>([ax, ay, az]: [N; 3], [bx, by, bz]: [N; 3]) -> [N; 3] {
    [ax - bx, ay - by, az - bz]
}

#[inline(always)]
pub(crate) fn scale<N: Ring>([x, y, z]: [N; 3], factor: N) -> [N; 3] {
    [x * factor.clone(), y * factor.clone(), z * factor]
}

#[inline(always)]
pub(crate) fn dot<N: Ring>([ax, ay, az]: [N; 3], [bx, by, bz]: [N; 3]) -> N {
    ax * bx + ay * by + az * bz
}

#[inline(always)]
pub(crate) fn square<N: Ring>(value: N) -> N {
    value.clone() * value
}

#[inline(always)]
pub(crate) fn norm_squared<N: Ring>(vector: [N; 3]) -> N {
    dot(vector.clone(), vector)
}

#[inline(always)]
pub(crate) fn cross<N: Ring>([ax, ay, az]: [N; 3], [bx, by, bz]: [N; 3]) -> [N; 3] {
    [
        ay.clone() * bz.clone() - az.clone() * by.clone(),
        az * bx.clone() - ax.clone() * bz,
        ax * by - ay * bx,
    ]
}

/// The largest magnitude among the components.
#[inline(always)]
pub(crate) fn max_abs([x, y, z]: Vec3) -> f64 {
    max(max(x.abs(), y.abs()), z.abs())
}

/// The sum of the components' magnitudes: at least the vector's length, and NaN if one of them is.
#[cfg(any(feature = "simd", feature = "gpu"))]
#[inline(always)]
pub(crate) fn sum_abs([x, y, z]: Vec3) -> f64 {
    x.abs() + y.abs() + z.abs()
}

/// `vector` at unit length, unless it is zero or not finite.
pub(crate) fn normalize(vector: Vec3) -> Option<Vec3> {
    let largest = max_abs(vector);
    let scaled = vector.map(|component| component / largest);
    let length = norm_squared(scaled).sqrt();
    length.is_finite().then(|| scaled.map(|component| component / length))
}

/// The greater of two numbers, or `b` if either is NaN: one instruction, unlike `f64::max`.
#[inline(always)]
pub(crate) fn max<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// The lesser of two numbers, or `b` if either is NaN.
#[inline(always)]
pub(crate) fn min<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}
