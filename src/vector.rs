//! Three-component vectors over any arithmetic.

use std::ops::{Add, Mul, Sub};

pub(crate) type Vec3 = [f64; 3];

/// What the vector operations need of a number.
pub(crate) trait Ring:
    Clone + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// Whether one operation takes so many instructions that all callers should share the code for vectors.
    const IS_COSTLY: bool = false;
}

impl Ring for f32 {}
impl Ring for f64 {}

/// Defines operations that are inlined, unless the numbers are [costly](Ring::IS_COSTLY).
macro_rules! operations {
    ($(fn $name:ident($($argument:ident @ $pattern:pat => $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        pub(crate) fn $name<N: Ring>($($argument: $type),*) -> $result {
            #[inline(always)]
            fn inlined<N: Ring>($($pattern: $type),*) -> $result $body
            #[inline(never)]
            fn shared<N: Ring>($($argument: $type),*) -> $result {
                inlined($($argument),*)
            }
            if const { N::IS_COSTLY } { shared($($argument),*) } else { inlined($($argument),*) }
        }
    )*};
}

operations! {
    fn add(a @ [ax, ay, az] => [N; 3], b @ [bx, by, bz] => [N; 3]) -> [N; 3] {
        [ax + bx, ay + by, az + bz]
    }

    fn sub(a @ [ax, ay, az] => [N; 3], b @ [bx, by, bz] => [N; 3]) -> [N; 3] {
        [ax - bx, ay - by, az - bz]
    }

    fn scale(a @ [x, y, z] => [N; 3], b @ factor => N) -> [N; 3] {
        [x * factor.clone(), y * factor.clone(), z * factor]
    }

    fn dot(a @ [ax, ay, az] => [N; 3], b @ [bx, by, bz] => [N; 3]) -> N {
        ax * bx + ay * by + az * bz
    }

    fn norm_squared(a @ vector => [N; 3]) -> N {
        dot(vector.clone(), vector)
    }

    fn cross(a @ [ax, ay, az] => [N; 3], b @ [bx, by, bz] => [N; 3]) -> [N; 3] {
        [
            ay.clone() * bz.clone() - az.clone() * by.clone(),
            az * bx.clone() - ax.clone() * bz,
            ax * by - ay * bx,
        ]
    }
}

#[inline(always)]
pub(crate) fn square<N: Ring>(value: N) -> N {
    value.clone() * value
}

/// The largest magnitude among the components.
#[inline(always)]
pub(crate) fn max_abs([x, y, z]: Vec3) -> f64 {
    max(max(x.abs(), y.abs()), z.abs())
}

/// The sum of the components' magnitudes: at least the vector's length, and NaN if one of them is.
#[inline(always)]
pub(crate) fn sum_abs([x, y, z]: Vec3) -> f64 {
    x.abs() + y.abs() + z.abs()
}

/// `vector` at unit length, unless it is zero or not finite.
pub(crate) fn normalize(vector: Vec3) -> Option<Vec3> {
    let largest = max_abs(vector);
    let scaled = vector.each(|component| component / largest);
    let length = norm_squared(scaled).sqrt();
    length.is_finite().then(|| scaled.each(|component| component / length))
}

/// Some unit vector that is perpendicular to the unit vector `along`.
pub(crate) fn perpendicular(along: Vec3) -> Vec3 {
    let side = if along[2].abs() < 0.9 { [0.0, 0.0, 1.0] } else { [1.0, 0.0, 0.0] };
    normalize(cross(cross(along, side), along)).unwrap_or(side)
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

/// `map` for short arrays. That of the standard library brings five functions for each closure, which take
/// long to compile and are often not inlined.
pub(crate) trait Each<T, const N: usize> {
    fn each<U>(self, f: impl FnMut(T) -> U) -> [U; N];
}

impl<T> Each<T, 2> for [T; 2] {
    #[inline(always)]
    fn each<U>(self, mut f: impl FnMut(T) -> U) -> [U; 2] {
        let [a, b] = self;
        [f(a), f(b)]
    }
}

impl<T> Each<T, 3> for [T; 3] {
    #[inline(always)]
    fn each<U>(self, mut f: impl FnMut(T) -> U) -> [U; 3] {
        let [a, b, c] = self;
        [f(a), f(b), f(c)]
    }
}
