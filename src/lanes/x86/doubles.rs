//! Four `f64` on AVX2, and eight on AVX-512.

use std::arch::x86_64::*;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Not, Sub};

use bytemuck::{Pod, cast, cast_slice, pod_read_unaligned};

use crate::doubles::{Doubles, inlined};
use crate::vector::Ring;

/// The lanes, and also a mask of all-ones and all-zeros lanes.
#[derive(Clone, Copy)]
pub(super) struct Four(__m256d);

#[derive(Clone, Copy)]
pub(super) struct Eight(__m512d);

operators! {
    [] Four:
    Add add _mm256_add_pd,
    Sub sub _mm256_sub_pd,
    Mul mul _mm256_mul_pd,
    Div div _mm256_div_pd,
    BitAnd bitand _mm256_and_pd,
    BitOr bitor _mm256_or_pd,
}

operators! {
    [] Eight:
    Add add _mm512_add_pd,
    Sub sub _mm512_sub_pd,
    Mul mul _mm512_mul_pd,
    Div div _mm512_div_pd,
}

impl Ring for Four {}
impl Ring for Eight {}

impl Not for Four {
    type Output = Self;

    intrinsics! {
        fn not(self) -> Self { Self(_mm256_xor_pd(self.0, cast([u64::MAX; 4]))) }
    }
}

/// The register at the front of `values`.
#[inline(always)]
fn read<T: Pod, R: Pod>(values: &[T]) -> R {
    pod_read_unaligned(cast_slice(&values[..size_of::<R>() / size_of::<T>()]))
}

#[inline(always)]
fn write<T: Pod, R: Pod>(register: R, out: &mut [T]) {
    out[..size_of::<R>() / size_of::<T>()].copy_from_slice(cast_slice(&[register]));
}

/// A point's coordinates, and then a zero.
#[inline(always)]
fn padded(point: &[f32; 3]) -> __m128 {
    // SAFETY: only the lanes of AVX2 and AVX-512 call this, and the mask keeps the load within the point.
    unsafe { _mm_maskload_ps(point.as_ptr(), cast([-1, -1, -1, 0])) }
}

impl Doubles for Four {
    type Mask = Self;
    const COUNT: usize = 4;

    inlined! {
        fn load(values: &[f64]) -> Self { Self(read(values)) }
        fn store(self, out: &mut [f64]) { write(self.0, out) }
    }

    intrinsics! {
        fn splat(value: f64) -> Self { Self(_mm256_set1_pd(value)) }
        fn load_f32(values: &[f32]) -> Self { Self(_mm256_cvtps_pd(read(values))) }
        fn store_f32(self, out: &mut [f32]) { write(_mm256_cvtpd_ps(self.0), out) }
        fn abs(self) -> Self { Self(_mm256_andnot_pd(_mm256_set1_pd(-0.0), self.0)) }
        fn sqrt(self) -> Self { Self(_mm256_sqrt_pd(self.0)) }
        fn min(self, other: Self) -> Self { Self(_mm256_min_pd(self.0, other.0)) }
        fn max(self, other: Self) -> Self { Self(_mm256_max_pd(self.0, other.0)) }
        fn lt(self, other: Self) -> Self { Self(_mm256_cmp_pd::<_CMP_LT_OQ>(self.0, other.0)) }
        fn le(self, other: Self) -> Self { Self(_mm256_cmp_pd::<_CMP_LE_OQ>(self.0, other.0)) }
        fn eq(self, other: Self) -> Self { Self(_mm256_cmp_pd::<_CMP_EQ_OQ>(self.0, other.0)) }
        fn select(mask: Self, yes: Self, no: Self) -> Self { Self(_mm256_blendv_pd(no.0, yes.0, mask.0)) }
        fn bits(mask: Self) -> u64 { (_mm256_movemask_pd(mask.0) as u8).into() }

        fn mask(bits: u64) -> Self {
            let each = cast([1_u64, 2, 4, 8]);
            Self(cast(_mm256_cmpeq_epi64(_mm256_and_si256(_mm256_set1_epi64x(bits as i64), each), each)))
        }

        fn gather<'a>(point: impl Fn(usize) -> &'a [f64; 3]) -> [Self; 3] {
            let [a, b, c, d] = [point(0), point(1), point(2), point(3)];
            let (even, odd) = (_mm256_setr_m128d(read(a), read(c)), _mm256_setr_m128d(read(b), read(d)));
            let z = _mm256_setr_pd(a[2], b[2], c[2], d[2]);
            [Self(_mm256_unpacklo_pd(even, odd)), Self(_mm256_unpackhi_pd(even, odd)), Self(z)]
        }

        fn gather_f32<'a>(point: impl Fn(usize) -> &'a [f32; 3]) -> [Self; 3] {
            let [a, b, c, d] = [padded(point(0)), padded(point(1)), padded(point(2)), padded(point(3))];
            let (low, high) = (_mm_unpacklo_ps(a, b), _mm_unpacklo_ps(c, d));
            let (x, y) = (_mm_movelh_ps(low, high), _mm_movehl_ps(high, low));
            let z = _mm_movelh_ps(_mm_unpackhi_ps(a, b), _mm_unpackhi_ps(c, d));
            [Self(_mm256_cvtps_pd(x)), Self(_mm256_cvtps_pd(y)), Self(_mm256_cvtps_pd(z))]
        }

        // Each half of `xy`, `zx` and `yz` holds two neighbouring numbers of two rows.
        fn deinterleave([Self(a), Self(b), Self(c)]: [Self; 3]) -> [Self; 3] {
            let (xy, yz) = (_mm256_blend_pd::<0b1100>(a, b), _mm256_blend_pd::<0b1100>(b, c));
            let zx = _mm256_permute2f128_pd::<0x21>(a, c);
            let (x, z) = (_mm256_blend_pd::<0b1010>(xy, zx), _mm256_blend_pd::<0b1010>(zx, yz));
            [Self(x), Self(_mm256_shuffle_pd::<0b0101>(xy, yz)), Self(z)]
        }

        fn interleave<const N: usize>(columns: [Self; N]) -> [Self; N] {
            let mut rows = columns;
            match (&columns[..], &mut rows[..]) {
                (&[Self(u), Self(v)], [Self(a), Self(b)]) => {
                    let (even, odd) = (_mm256_unpacklo_pd(u, v), _mm256_unpackhi_pd(u, v));
                    (*a, *b) = (_mm256_permute2f128_pd::<0x20>(even, odd), _mm256_permute2f128_pd::<0x31>(even, odd));
                }
                (&[Self(x), Self(y), Self(z)], [Self(a), Self(b), Self(c)]) => {
                    let (xy, yz, zx) = (_mm256_unpacklo_pd(x, y), _mm256_unpackhi_pd(y, z), _mm256_blend_pd::<0b1010>(z, x));
                    (*a, *c) = (_mm256_permute2f128_pd::<0x20>(xy, zx), _mm256_permute2f128_pd::<0x31>(zx, yz));
                    *b = _mm256_blend_pd::<0b1100>(yz, xy);
                }
                _ => {}
            }
            rows
        }
    }
}

impl Doubles for Eight {
    type Mask = __mmask8;
    const COUNT: usize = 8;

    inlined! {
        fn load(values: &[f64]) -> Self { Self(read(values)) }
        fn store(self, out: &mut [f64]) { write(self.0, out) }
        fn mask(bits: u64) -> u8 { bits as u8 }
        fn bits(mask: u8) -> u64 { mask.into() }

        fn gather<'a>(point: impl Fn(usize) -> &'a [f64; 3]) -> [Self; 3] {
            Self::join(Four::gather(&point), Four::gather(#[inline(always)] |lane| point(4 + lane)))
        }

        fn gather_f32<'a>(point: impl Fn(usize) -> &'a [f32; 3]) -> [Self; 3] {
            Self::join(Four::gather_f32(&point), Four::gather_f32(#[inline(always)] |lane| point(4 + lane)))
        }

        fn deinterleave(rows: [Self; 3]) -> [Self; 3] {
            let places = |axis| std::array::from_fn(|lane| 3 * lane + axis);
            [Self::shuffle(rows, places(0)), Self::shuffle(rows, places(1)), Self::shuffle(rows, places(2))]
        }

        fn interleave<const N: usize>(columns: [Self; N]) -> [Self; N] {
            let (all, mut rows) = ([columns[0], columns[1 % N], columns[2 % N]], columns);
            for (at, row) in rows.iter_mut().enumerate() {
                *row = Self::shuffle(all, std::array::from_fn(|lane| 8 * ((8 * at + lane) % N) + (8 * at + lane) / N));
            }
            rows
        }
    }

    intrinsics! {
        fn splat(value: f64) -> Self { Self(_mm512_set1_pd(value)) }
        fn load_f32(values: &[f32]) -> Self { Self(_mm512_cvtps_pd(read(values))) }
        fn store_f32(self, out: &mut [f32]) { write(_mm512_cvtpd_ps(self.0), out) }
        fn abs(self) -> Self { Self(_mm512_abs_pd(self.0)) }
        fn sqrt(self) -> Self { Self(_mm512_sqrt_pd(self.0)) }
        fn min(self, other: Self) -> Self { Self(_mm512_min_pd(self.0, other.0)) }
        fn max(self, other: Self) -> Self { Self(_mm512_max_pd(self.0, other.0)) }
        fn lt(self, other: Self) -> u8 { _mm512_cmp_pd_mask::<_CMP_LT_OQ>(self.0, other.0) }
        fn le(self, other: Self) -> u8 { _mm512_cmp_pd_mask::<_CMP_LE_OQ>(self.0, other.0) }
        fn eq(self, other: Self) -> u8 { _mm512_cmp_pd_mask::<_CMP_EQ_OQ>(self.0, other.0) }
        fn select(mask: u8, yes: Self, no: Self) -> Self { Self(_mm512_mask_blend_pd(mask, no.0, yes.0)) }
    }
}

impl Eight {
    intrinsics! {
        fn join(low: [Four; 3], high: [Four; 3]) -> [Self; 3] {
            let mut all = [Self::splat(0.0); 3];
            for (axis, all) in all.iter_mut().enumerate() {
                all.0 = _mm512_insertf64x4::<1>(_mm512_castpd256_pd512(low[axis].0), high[axis].0);
            }
            all
        }

        // The numbers at these `places` among 24. The places are constants, so two instructions are left.
        fn shuffle([Self(a), Self(b), Self(c)]: [Self; 3], places: [usize; 8]) -> Self {
            let places = cast(places);
            let are_in_last = _mm512_test_epi64_mask(places, _mm512_set1_epi64(16));
            Self(_mm512_mask_permutexvar_pd(_mm512_permutex2var_pd(a, places, b), are_in_last, places, c))
        }
    }
}
