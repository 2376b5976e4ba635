//! Lanes on AVX2, and on AVX-512 with its 32 registers, mask registers and compress instruction.
//!
//! The types are private, and are given to a kernel only by [`run_avx2`] and [`run_avx512`], whose
//! callers prove that the CPU has the instructions. That is what makes their safe methods sound.

use std::arch::x86_64::*;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Not, Sub};

use bytemuck::cast;

use super::{Entries, Kernel, Lanes, Mask};
use crate::bvh::Link;

pub(super) fn has_avx2() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("fma")
        && is_x86_feature_detected!("popcnt")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
}

pub(super) fn has_avx512() -> bool {
    has_avx2()
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512bw")
}

/// # Safety
/// [`has_avx2`] must be true.
#[target_feature(enable = "avx2,fma,popcnt,bmi1,bmi2")]
pub(super) unsafe fn run_avx2(kernel: impl Kernel) {
    kernel.run::<Ymm<false>>();
}

/// # Safety
/// [`has_avx512`] must be true.
#[target_feature(enable = "avx2,fma,popcnt,bmi1,bmi2,avx512f,avx512vl,avx512dq,avx512bw")]
pub(super) unsafe fn run_avx512(kernel: impl Kernel) {
    kernel.run::<Ymm<true>>();
}

#[inline(always)]
pub(super) fn prefetch(address: *const u8) {
    // SAFETY: every x86-64 CPU has SSE, and a prefetch cannot fault.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}

/// The lanes, and also a mask of all-ones and all-zeros lanes: with AVX-512 the compiler keeps those in
/// mask registers by itself.
#[derive(Clone, Copy)]
struct Ymm<const AVX512: bool>(__m256);

/// Defines methods whose bodies are AVX2 or FMA intrinsics on registers.
macro_rules! intrinsics {
    ($(fn $name:ident($($parameters:tt)*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name($($parameters)*) -> $result {
            // SAFETY: `Ymm` is used only where the CPU has AVX2 and FMA (see the module's docs), and
            // no intrinsic here takes a pointer.
            unsafe { $body }
        }
    )*};
}

macro_rules! operators {
    ($($operator:ident $method:ident $intrinsic:ident,)*) => {$(
        impl<const AVX512: bool> $operator for Ymm<AVX512> {
            type Output = Self;

            intrinsics! {
                fn $method(self, other: Self) -> Self { Self($intrinsic(self.0, other.0)) }
            }
        }
    )*};
}

operators! {
    Add add _mm256_add_ps,
    Sub sub _mm256_sub_ps,
    Mul mul _mm256_mul_ps,
    Div div _mm256_div_ps,
    BitAnd bitand _mm256_and_ps,
    BitOr bitor _mm256_or_ps,
}

impl<const AVX512: bool> Not for Ymm<AVX512> {
    type Output = Self;

    intrinsics! {
        fn not(self) -> Self { Self(_mm256_xor_ps(self.0, cast([u32::MAX; 8]))) }
    }
}

impl<const AVX512: bool> Mask for Ymm<AVX512> {
    intrinsics! {
        fn bits(self) -> u8 { _mm256_movemask_ps(self.0) as u8 }
    }
}

impl<const AVX512: bool> Lanes for Ymm<AVX512> {
    type Mask = Self;

    #[inline(always)]
    fn load(values: &[f32; 8]) -> Self {
        Self(cast(*values))
    }

    #[inline(always)]
    fn to_array(self) -> [f32; 8] {
        cast(self.0)
    }

    #[inline(always)]
    fn first(count: usize) -> Self {
        Self(cast(super::first_lanes(count)))
    }

    intrinsics! {
        fn classify(links: &[Link; 8]) -> [u8; 2] {
            let ends = _mm256_cmpeq_epi32(cast(*links), cast([Link::NONE; 8]));
            [Self(cast(*links)).bits(), Self(cast(ends)).bits()]
        }
        fn keep(kept: u8, arrays: [[u32; 8]; 2]) -> [[u32; 8]; 2] {
            let picks = nibbles(SET_BITS[usize::from(kept)]);
            [cast(_mm256_permutevar8x32_epi32(cast(arrays[0]), picks)), cast(_mm256_permutevar8x32_epi32(cast(arrays[1]), picks))]
        }
        fn splat(value: f32) -> Self { Self(_mm256_set1_ps(value)) }
        fn abs(self) -> Self { Self(_mm256_andnot_ps(_mm256_set1_ps(-0.0), self.0)) }
        fn sqrt(self) -> Self { Self(_mm256_sqrt_ps(self.0)) }
        fn min(self, other: Self) -> Self { Self(_mm256_min_ps(self.0, other.0)) }
        fn max(self, other: Self) -> Self { Self(_mm256_max_ps(self.0, other.0)) }
        fn mul_add(self, factor: Self, term: Self) -> Self { Self(_mm256_fmadd_ps(self.0, factor.0, term.0)) }
        fn mul_sub(self, factor: Self, term: Self) -> Self { Self(_mm256_fmsub_ps(self.0, factor.0, term.0)) }
        fn lt(self, other: Self) -> Self { Self(_mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0)) }
        fn le(self, other: Self) -> Self { Self(_mm256_cmp_ps::<_CMP_LE_OQ>(self.0, other.0)) }
        fn select(mask: Self, yes: Self, no: Self) -> Self { Self(_mm256_blendv_ps(no.0, yes.0, mask.0)) }
        fn least(self) -> Self {
            let halves = _mm256_min_ps(self.0, _mm256_permute2f128_ps::<1>(self.0, self.0));
            let pairs = _mm256_min_ps(halves, _mm256_permute_ps::<0b0100_1110>(halves));
            Self(_mm256_min_ps(pairs, _mm256_permute_ps::<0b1011_0001>(pairs)))
        }
    }

    #[inline(always)]
    fn compress(self, limit: Self, links: &[Link; 8], order: u32, out: Entries) -> usize {
        // SAFETY: `Ymm` is used only where the CPU has AVX2, and `Ymm<true>` only where it has
        // AVX-512 too (see the module's docs). No intrinsic here takes a pointer.
        unsafe {
            let order = nibbles(order);
            let (kept, picks) = if AVX512 {
                let margins = _mm256_permutevar8x32_ps(_mm256_sub_ps(limit.0, self.0), order);
                let kept = _mm256_cmp_ps_mask::<_CMP_GE_OQ>(margins, _mm256_setzero_ps());
                (kept, _mm256_mask_compress_epi32(order, kept, order))
            } else {
                let kept = Self(_mm256_permutevar8x32_ps(self.le(limit).0, order)).bits();
                (kept, _mm256_permutevar8x32_epi32(order, nibbles(SET_BITS[usize::from(kept)])))
            };
            *out.0 = cast(_mm256_permutevar8x32_ps(self.0, picks));
            *out.1 = cast(_mm256_permutevar8x32_epi32(cast(*links), picks));
            kept.count_ones() as usize
        }
    }
}

/// The permutation that `packed` holds, four bits a lane. Only the low three bits of each lane are
/// read, so the others need no clearing.
///
/// # Safety
/// The CPU must have AVX2.
#[inline(always)]
unsafe fn nibbles(packed: u32) -> __m256i {
    // SAFETY: the caller vouches for AVX2.
    unsafe {
        _mm256_srlv_epi32(_mm256_set1_epi32(packed as i32), cast([0, 4, 8, 12, 16, 20, 24, 28]))
    }
}

/// The positions of each byte's set bits, four bits each, the first lowest.
static SET_BITS: [u32; 256] = {
    let mut table = [0; 256];
    let mut byte = 1_usize;
    while byte < 256 {
        table[byte] = table[byte & (byte - 1)] << 4 | byte.trailing_zeros();
        byte += 1;
    }
    table
};
