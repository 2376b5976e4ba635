//! Eight lanes on AVX2, and on AVX-512 with its 32 registers and its compress instruction.

use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Not, Sub};

use bytemuck::cast;

use super::doubles::{Eight, Four};
use super::zmm::{Zmm, run_avx512};
use crate::bvh::Link;
use crate::doubles::Doubles;
use crate::lanes::{Kernel, Lanes, Mask, Plain, TreeLanes};
use crate::vector::Ring;

/// An instruction set that has eight lanes.
pub(super) trait Level: Copy {
    type Widest: Lanes;
    type Doubles: Doubles;
    const HAS_AVX512: bool;
}

#[derive(Clone, Copy)]
pub(super) struct Avx2;

impl Level for Avx2 {
    type Widest = Ymm<Self>;
    type Doubles = Four;
    const HAS_AVX512: bool = false;
}

#[derive(Clone, Copy)]
pub(super) struct Avx512;

impl Level for Avx512 {
    type Widest = Zmm;
    type Doubles = Eight;
    const HAS_AVX512: bool = true;
}

/// The lanes, and also a mask of all-ones and all-zeros lanes.
#[derive(Clone, Copy)]
pub(super) struct Ymm<L>(__m256, PhantomData<L>);

impl<L> From<__m256> for Ymm<L> {
    #[inline(always)]
    fn from(register: __m256) -> Self {
        Self(register, PhantomData)
    }
}

operators! {
    [L] Ymm<L>:
    Add add _mm256_add_ps,
    Sub sub _mm256_sub_ps,
    Mul mul _mm256_mul_ps,
    Div div _mm256_div_ps,
    BitAnd bitand _mm256_and_ps,
    BitOr bitor _mm256_or_ps,
}

impl<L> Not for Ymm<L> {
    type Output = Self;

    intrinsics! {
        fn not(self) -> Self { _mm256_xor_ps(self.0, cast([u32::MAX; 8])).into() }
    }
}

impl<L: Level> Mask for Ymm<L> {
    intrinsics! {
        fn bits(self) -> u64 { (_mm256_movemask_ps(self.0) as u8).into() }
    }
}

impl<L: Level> Ring for Ymm<L> {}

impl<L: Level> Lanes for Ymm<L> {
    type Mask = Self;
    const COUNT: usize = 8;

    #[inline(always)]
    fn load(values: &[f32]) -> Self {
        bytemuck::pod_read_unaligned::<__m256>(bytemuck::cast_slice(&values[..8])).into()
    }

    #[inline(always)]
    fn store(self, out: &mut [f32]) {
        out[..8].copy_from_slice(&cast::<_, [f32; 8]>(self.0));
    }

    intrinsics! {
        fn splat(value: f32) -> Self { _mm256_set1_ps(value).into() }
        fn abs(self) -> Self { _mm256_andnot_ps(_mm256_set1_ps(-0.0), self.0).into() }
        fn sqrt(self) -> Self { _mm256_sqrt_ps(self.0).into() }
        fn min(self, other: Self) -> Self { _mm256_min_ps(self.0, other.0).into() }
        fn max(self, other: Self) -> Self { _mm256_max_ps(self.0, other.0).into() }
        fn loose_min(self, other: Self) -> Self { _mm256_castsi256_ps(_mm256_min_epi32(cast(self.0), cast(other.0))).into() }
        fn loose_max(self, other: Self) -> Self { _mm256_castsi256_ps(_mm256_max_epi32(cast(self.0), cast(other.0))).into() }
        fn mul_add(self, factor: Self, term: Self) -> Self { _mm256_fmadd_ps(self.0, factor.0, term.0).into() }
        fn mul_sub(self, factor: Self, term: Self) -> Self { _mm256_fmsub_ps(self.0, factor.0, term.0).into() }
        fn lt(self, other: Self) -> Self { _mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0).into() }
        fn le(self, other: Self) -> Self { _mm256_cmp_ps::<_CMP_LE_OQ>(self.0, other.0).into() }
        fn select(mask: Self, yes: Self, no: Self) -> Self { _mm256_blendv_ps(no.0, yes.0, mask.0).into() }
        fn and(self, other: Self) -> Self { _mm256_and_ps(self.0, other.0).into() }
        fn or(self, other: Self) -> Self { _mm256_or_ps(self.0, other.0).into() }
        fn xor(self, other: Self) -> Self { _mm256_xor_ps(self.0, other.0).into() }
        fn sign_bits(self) -> u64 { (_mm256_movemask_ps(self.0) as u8).into() }
        fn unless_signed(self, bits: Self) -> Self { _mm256_andnot_ps(cast(_mm256_srai_epi32::<31>(cast(self.0))), bits.0).into() }
        fn lookup(table: &[f32; 8], positions: Self) -> Self { _mm256_permutevar8x32_ps(cast(*table), cast(positions.0)).into() }

        fn mask(bits: u64) -> Self {
            let each = cast([1, 2, 4, 8, 16, 32, 64, 128]);
            _mm256_castsi256_ps(_mm256_cmpeq_epi32(_mm256_and_si256(_mm256_set1_epi32(bits as i32), each), each)).into()
        }

        fn greatest(self) -> f32 {
            let four = _mm_max_ps(_mm256_castps256_ps128(self.0), _mm256_extractf128_ps::<1>(self.0));
            let two = _mm_max_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_max_ss(two, _mm_movehdup_ps(two)))
        }

        fn has_bits(self) -> Self {
            !Self::from(_mm256_castsi256_ps(_mm256_cmpeq_epi32(cast(self.0), _mm256_setzero_si256())))
        }

        fn split_lowest_bit(self) -> [Self; 2] {
            let rest = _mm256_and_si256(cast(self.0), _mm256_sub_epi32(cast(self.0), _mm256_set1_epi32(1)));
            // The exponent of 2^k is 127 + k.
            let lowest = _mm256_cvtepi32_ps(_mm256_xor_si256(cast(self.0), rest));
            let position = _mm256_sub_epi32(_mm256_srli_epi32::<23>(cast(lowest)), _mm256_set1_epi32(127));
            [_mm256_castsi256_ps(position).into(), _mm256_castsi256_ps(rest).into()]
        }
    }
}

impl<L: Level> TreeLanes for Ymm<L> {
    type Widest = L::Widest;
    type Doubles = L::Doubles;

    #[inline(always)]
    fn apart<R>(work: impl FnOnce() -> R) -> R {
        // SAFETY: this type is used only where the CPU has its level (see the parent module's docs).
        unsafe {
            if const { L::HAS_AVX512 } { run_avx512(Plain(work)) } else { run_avx2(Plain(work)) }
        }
    }

    intrinsics! {
        fn pick(self, limit: Self, order: u32) -> (Self, u8) {
            let order = nibbles(order);
            let (kept, picks) = if L::HAS_AVX512 {
                let margins = _mm256_permutevar8x32_ps(_mm256_sub_ps(limit.0, self.0), order);
                let kept = _mm256_cmp_ps_mask::<_CMP_GE_OQ>(margins, _mm256_setzero_ps());
                (kept, _mm256_mask_compress_epi32(order, kept, order))
            } else {
                let kept = _mm256_movemask_ps(_mm256_permutevar8x32_ps(self.le(limit).0, order)) as u8;
                (kept, _mm256_permutevar8x32_epi32(order, nibbles(SET_BITS[usize::from(kept)])))
            };
            (_mm256_castsi256_ps(picks).into(), kept)
        }

        fn keep(kept: u8, arrays: [[u32; 8]; 2]) -> [[u32; 8]; 2] {
            let picks = nibbles(SET_BITS[usize::from(kept)]);
            let first = _mm256_permutevar8x32_epi32(cast(arrays[0]), picks);
            cast([first, _mm256_permutevar8x32_epi32(cast(arrays[1]), picks)])
        }

        fn link_masks(links: &[Link; 8]) -> [u8; 2] {
            let ends = _mm256_cmpeq_epi32(cast(*links), cast([Link::NONE; 8]));
            [_mm256_movemask_ps(cast(*links)) as u8, _mm256_movemask_ps(cast(ends)) as u8]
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

/// # Safety
/// [`has_avx2`](super::has_avx2) must be true.
#[inline(never)]
#[target_feature(enable = "avx2,fma,popcnt,bmi1,bmi2")]
pub(crate) unsafe fn run_avx2<R>(kernel: impl Kernel<R>) -> R {
    align_stack();
    kernel.run::<Ymm<Avx2>>()
}

/// Makes the compiler align the caller's frame. Otherwise spilled vectors may straddle cache lines and pages,
/// and a kernel's speed depends on where the stack happens to be.
#[inline(always)]
pub(super) fn align_stack() {
    let aligned = MaybeUninit::<__m512>::uninit();
    std::hint::black_box(&aligned);
}
