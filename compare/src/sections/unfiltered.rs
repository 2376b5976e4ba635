//! What pairs would cost without exactness: plain `f32` kernels, and merely touching the data.
//!
//! Each is compiled for the widest vectors of the CPU that runs it, as a native build would be.

#[cfg(target_arch = "x86_64")]
use bulkcast::backend::SimdLevel;
use glam::Vec3;

/// A column for each number of a pair.
pub type Columns<'a, const N: usize> = [&'a [f32]; N];

/// The same columns as bulkcast's answer.
pub struct Output {
    pub t: Vec<f32>,
    primitives: Vec<u32>,
    fronts: Vec<bool>,
}

impl Output {
    pub fn new(len: usize) -> Self {
        Self { t: vec![0.0; len], primitives: vec![0; len], fronts: vec![false; len] }
    }

    /// `test` gives a pair's `t`, and whether it is a front hit.
    pub fn fill<const N: usize>(
        &mut self,
        columns: Columns<N>,
        test: impl Fn([f32; N]) -> (f32, bool),
    ) {
        let Self { t, primitives, fronts } = self;
        #[cfg(target_arch = "x86_64")]
        {
            #[target_feature(enable = "avx2,fma")]
            fn avx2<const N: usize>(
                c: Columns<N>,
                t: &mut [f32],
                p: &mut [u32],
                f: &mut [bool],
                test: impl Fn([f32; N]) -> (f32, bool),
            ) {
                fill(c, t, p, f, test);
            }
            #[target_feature(enable = "avx512f,avx512vl,avx512bw,avx512dq")]
            fn avx512<const N: usize>(
                c: Columns<N>,
                t: &mut [f32],
                p: &mut [u32],
                f: &mut [bool],
                test: impl Fn([f32; N]) -> (f32, bool),
            ) {
                fill(c, t, p, f, test);
            }
            let level = bulkcast::backend::Simd::new().level();
            if level == SimdLevel::Avx512 {
                // SAFETY: bulkcast picks this level only on a CPU that has these instructions.
                unsafe { avx512(columns, t, primitives, fronts, test) };
                return;
            } else if level == SimdLevel::Avx2 {
                // SAFETY: as above.
                unsafe { avx2(columns, t, primitives, fronts, test) };
                return;
            }
        }
        fill(columns, t, primitives, fronts, test);
    }
}

#[inline(always)]
fn fill<const N: usize>(
    columns: Columns<N>,
    t: &mut [f32],
    primitives: &mut [u32],
    fronts: &mut [bool],
    test: impl Fn([f32; N]) -> (f32, bool),
) {
    let len = t.len();
    let (columns, primitives, fronts) =
        (columns.map(|it| &it[..len]), &mut primitives[..len], &mut fronts[..len]);
    for row in 0..len {
        let mut numbers = [0.0; N];
        for (number, column) in numbers.iter_mut().zip(columns) {
            // SAFETY: every column was cut to `len` above. A checked read would keep the loop scalar.
            *number = unsafe { *column.get_unchecked(row) };
        }
        (t[row], fronts[row]) = test(numbers);
        primitives[row] = if t[row] < f32::INFINITY { row as u32 } else { u32::MAX };
    }
}

#[inline(always)]
fn dot(a: Vec3, b: Vec3) -> f32 {
    a.x.mul_add(b.x, a.y.mul_add(b.y, a.z * b.z))
}

#[inline(always)]
fn cross(a: Vec3, b: Vec3) -> Vec3 {
    let minor = |p: f32, q: f32, r: f32, s: f32| p.mul_add(q, -(r * s));
    Vec3::new(minor(a.y, b.z, a.z, b.y), minor(a.z, b.x, a.x, b.z), minor(a.x, b.y, a.y, b.x))
}

/// Start, end, centre and radius.
#[inline(always)]
pub fn segment_sphere(numbers: [f32; 10]) -> (f32, bool) {
    let point = |first: usize| Vec3::from_slice(&numbers[first..]);
    let (direction, offset, radius) = (point(3) - point(0), point(6) - point(0), numbers[9]);
    let (a, b) = (dot(direction, direction), dot(offset, direction));
    let root = b.mul_add(b, -a * (-radius).mul_add(radius, dot(offset, offset))).sqrt();
    let enters = b >= root;
    let t = if enters { b - root } else { b + root } / a;
    let hits = (0.0..=1.0).contains(&t);
    (if hits { t } else { f32::INFINITY }, hits & enters)
}

/// Origin, direction and three corners, by Möller and Trumbore's method.
#[inline(always)]
pub fn ray_triangle(numbers: [f32; 15]) -> (f32, bool) {
    let point = |first: usize| Vec3::from_slice(&numbers[first..]);
    let (direction, offset) = (point(3), point(0) - point(6));
    let (first, second) = (point(9) - point(6), point(12) - point(6));
    let (p, q) = (cross(direction, second), cross(offset, first));
    let reciprocal = 1.0 / dot(first, p);
    let (u, v, t) =
        (dot(offset, p) * reciprocal, dot(direction, q) * reciprocal, dot(second, q) * reciprocal);
    let hits = (u >= 0.0) & (v >= 0.0) & (u + v <= 1.0) & (t >= 0.0);
    (if hits { t } else { f32::INFINITY }, hits & (reciprocal > 0.0))
}

/// The least work that depends on every number.
#[inline(always)]
pub fn touch<const N: usize>(numbers: [f32; N]) -> (f32, bool) {
    let mut sum = 0.0;
    for number in numbers {
        sum += number;
    }
    (sum, sum > 0.0)
}
