//! Lanes on the instructions that every CPU of the target has.

use bytemuck::cast;
#[cfg(not(target_arch = "x86_64"))]
use wide::{f32x8, i32x8};

#[cfg(target_arch = "x86_64")]
use super::x86::sse2::{f32x8, i32x8};
use super::{Kernel, Lanes, Mask, Plain, TreeLanes};
use crate::bvh::Link;
use crate::vector::{Ring, max};

#[inline(never)]
pub(super) fn run<R>(kernel: impl Kernel<R>) -> R {
    kernel.run::<f32x8>()
}

impl Mask for f32x8 {
    #[inline]
    fn bits(self) -> u64 {
        self.to_bitmask().into()
    }
}

impl Ring for f32x8 {}

impl Lanes for f32x8 {
    type Mask = Self;
    const COUNT: usize = 8;

    #[inline]
    fn splat(value: f32) -> Self {
        Self::from_array([value; 8])
    }

    #[inline]
    fn load(values: &[f32]) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[..8]))
    }

    #[inline]
    fn store(self, out: &mut [f32]) {
        out[..8].copy_from_slice(self.as_array());
    }

    #[inline]
    fn abs(self) -> Self {
        f32x8::abs(self)
    }

    #[inline]
    fn sqrt(self) -> Self {
        f32x8::sqrt(self)
    }

    #[inline]
    fn min(self, other: Self) -> Self {
        self.fast_min(other)
    }

    #[inline]
    fn max(self, other: Self) -> Self {
        self.fast_max(other)
    }

    #[inline]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }

    #[inline]
    fn mul_sub(self, factor: Self, term: Self) -> Self {
        self * factor - term
    }

    #[inline]
    fn lt(self, other: Self) -> Self {
        self.simd_lt(other)
    }

    #[inline]
    fn le(self, other: Self) -> Self {
        self.simd_le(other)
    }

    #[inline]
    fn select(mask: Self, yes: Self, no: Self) -> Self {
        mask & yes | !mask & no
    }

    #[inline]
    fn mask(bits: u64) -> Self {
        let each = i32x8::from_array([1, 2, 4, 8, 16, 32, 64, 128]);
        cast((i32x8::splat(bits as i32) & each).simd_eq(each))
    }

    #[inline]
    fn greatest(self) -> f32 {
        let [a, b, c, d, e, f, g, h] = *self.as_array();
        max(max(max(a, e), max(c, g)), max(max(b, f), max(d, h)))
    }

    #[inline]
    fn and(self, other: Self) -> Self {
        self & other
    }

    #[inline]
    fn or(self, other: Self) -> Self {
        self | other
    }

    #[inline]
    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    #[inline]
    fn has_bits(self) -> Self {
        !cast::<_, Self>(cast::<_, i32x8>(self).simd_eq(i32x8::splat(0)))
    }

    #[inline]
    fn sign_bits(self) -> u64 {
        cast::<_, i32x8>(self).to_bitmask().into()
    }

    #[inline]
    fn unless_signed(self, bits: Self) -> Self {
        !cast::<i32x8, Self>(cast::<_, i32x8>(self) >> 31) & bits
    }

    #[inline]
    fn split_lowest_bit(self) -> [Self; 2] {
        let bits: [u32; 8] = cast(self);
        [cast(bits.map(u32::trailing_zeros)), cast(bits.map(|bits| bits & bits.wrapping_sub(1)))]
    }

    #[inline]
    fn lookup(table: &[f32; 8], positions: Self) -> Self {
        cast(cast::<_, [u32; 8]>(positions).map(|position| table[position as usize % 8]))
    }
}

impl TreeLanes for f32x8 {
    type Widest = Self;
    /// On x86-64 this level is a fallback, and two lanes are not worth a twentieth of the crate's build time.
    #[cfg(target_arch = "x86_64")]
    type Doubles = f64;
    #[cfg(not(target_arch = "x86_64"))]
    type Doubles = wide::f64x2;

    #[inline]
    fn apart<R>(work: impl FnOnce() -> R) -> R {
        run(Plain(work))
    }

    #[inline]
    fn keep(kept: u8, [a, b]: [[u32; 8]; 2]) -> [[u32; 8]; 2] {
        let (mut out, mut count) = ([[0; 8]; 2], 0);
        for lane in 0..8 {
            (out[0][count % 8], out[1][count % 8]) = (a[lane], b[lane]);
            count += usize::from(kept >> lane & 1);
        }
        out
    }

    #[inline]
    fn link_masks(links: &[Link; 8]) -> [u8; 2] {
        let links: i32x8 = cast(*links);
        [links.to_bitmask() as u8, links.simd_eq(i32x8::splat(-1)).to_bitmask() as u8]
    }

    #[inline]
    fn pick(self, limit: Self, order: u32) -> (Self, u8) {
        let (kept, mut picks) = (self.simd_le(limit).to_bitmask(), [0_u32; 8]);
        let (mut count, mut places) = (0, 0);
        for rank in 0..8 {
            let lane = (order >> (4 * rank)) % 8;
            picks[count % 8] = lane;
            count += (kept >> lane & 1) as usize;
            places |= ((kept >> lane & 1) as u8) << rank;
        }
        (cast(picks), places)
    }
}
