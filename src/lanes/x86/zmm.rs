//! Sixteen lanes on AVX-512.

use std::arch::x86_64::*;
use std::ops::{Add, Div, Mul, Sub};

use bytemuck::cast;

use super::ymm::{Avx512, Ymm, align_stack};
use crate::lanes::{Kernel, Lanes, Mask};
use crate::vector::Ring;

#[derive(Clone, Copy)]
pub(super) struct Zmm(__m512);

operators! {
    [] Zmm:
    Add add _mm512_add_ps,
    Sub sub _mm512_sub_ps,
    Mul mul _mm512_mul_ps,
    Div div _mm512_div_ps,
}

impl Mask for __mmask16 {
    #[inline(always)]
    fn bits(self) -> u64 {
        self.into()
    }
}

impl Ring for Zmm {}

impl Lanes for Zmm {
    type Mask = __mmask16;
    const COUNT: usize = 16;

    #[inline(always)]
    fn load(values: &[f32]) -> Self {
        Self(bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[..16])))
    }

    #[inline(always)]
    fn store(self, out: &mut [f32]) {
        out[..16].copy_from_slice(&cast::<_, [f32; 16]>(self.0));
    }

    #[inline(always)]
    fn mask(bits: u64) -> u16 {
        bits as u16
    }

    intrinsics! {
        fn splat(value: f32) -> Self { Self(_mm512_set1_ps(value)) }
        fn abs(self) -> Self { Self(_mm512_abs_ps(self.0)) }
        fn sqrt(self) -> Self { Self(_mm512_sqrt_ps(self.0)) }
        fn min(self, other: Self) -> Self { Self(_mm512_min_ps(self.0, other.0)) }
        fn max(self, other: Self) -> Self { Self(_mm512_max_ps(self.0, other.0)) }
        fn mul_add(self, factor: Self, term: Self) -> Self { Self(_mm512_fmadd_ps(self.0, factor.0, term.0)) }
        fn mul_sub(self, factor: Self, term: Self) -> Self { Self(_mm512_fmsub_ps(self.0, factor.0, term.0)) }
        fn lt(self, other: Self) -> u16 { _mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, other.0) }
        fn le(self, other: Self) -> u16 { _mm512_cmp_ps_mask::<_CMP_LE_OQ>(self.0, other.0) }
        fn select(mask: u16, yes: Self, no: Self) -> Self { Self(_mm512_mask_blend_ps(mask, no.0, yes.0)) }
        fn greatest(self) -> f32 { _mm512_reduce_max_ps(self.0) }
        fn and(self, other: Self) -> Self { Self(_mm512_and_ps(self.0, other.0)) }
        fn or(self, other: Self) -> Self { Self(_mm512_or_ps(self.0, other.0)) }
        fn xor(self, other: Self) -> Self { Self(_mm512_xor_ps(self.0, other.0)) }
        fn sign_bits(self) -> u64 { _mm512_movepi32_mask(cast(self.0)).into() }
        fn unless_signed(self, bits: Self) -> Self { Self(_mm512_andnot_ps(cast(_mm512_srai_epi32::<31>(cast(self.0))), bits.0)) }
        fn has_bits(self) -> u16 { _mm512_test_epi32_mask(cast(self.0), cast(self.0)) }

        fn split_lowest_bit(self) -> [Self; 2] {
            let rest = _mm512_and_si512(cast(self.0), _mm512_sub_epi32(cast(self.0), _mm512_set1_epi32(1)));
            // The exponent of 2^k is 127 + k.
            let lowest = _mm512_cvtepi32_ps(_mm512_xor_si512(cast(self.0), rest));
            let position = _mm512_sub_epi32(_mm512_srli_epi32::<23>(cast(lowest)), _mm512_set1_epi32(127));
            [Self(cast(position)), Self(cast(rest))]
        }

        fn lookup(table: &[f32; 8], positions: Self) -> Self {
            Self(_mm512_permutexvar_ps(cast(positions.0), _mm512_broadcast_f32x8(cast(*table))))
        }
    }
}

/// # Safety
/// [`has_avx512`](super::has_avx512) must be true.
#[inline(never)]
#[target_feature(enable = "avx2,fma,popcnt,bmi1,bmi2,avx512f,avx512vl,avx512dq,avx512bw")]
pub(crate) unsafe fn run_avx512<R>(kernel: impl Kernel<R>) -> R {
    align_stack();
    kernel.run::<Ymm<Avx512>>()
}
