//! Lanes from `wide`, which uses the instructions that the program was compiled for.

use wide::{f32x8, i32x8};

use super::{Entries, Kernel, Lanes, Mask, Plain, TreeLanes};
use crate::bvh::Link;

#[inline(never)]
pub(super) fn run<R>(kernel: impl Kernel<R>) -> R {
    kernel.run::<f32x8>()
}

impl Mask for f32x8 {
    #[inline(always)]
    fn bits(self) -> u64 {
        self.to_bitmask().into()
    }
}

impl Lanes for f32x8 {
    type Mask = Self;
    const COUNT: usize = 8;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self::from_array([value; 8])
    }

    #[inline(always)]
    fn load(values: &[f32]) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[..8]))
    }

    #[inline(always)]
    fn store(self, out: &mut [f32]) {
        out[..8].copy_from_slice(self.as_array());
    }

    #[inline(always)]
    fn abs(self) -> Self {
        f32x8::abs(self)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        f32x8::sqrt(self)
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.fast_min(other)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.fast_max(other)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }

    #[inline(always)]
    fn mul_sub(self, factor: Self, term: Self) -> Self {
        self * factor - term
    }

    #[inline(always)]
    fn lt(self, other: Self) -> Self {
        self.simd_lt(other)
    }

    #[inline(always)]
    fn le(self, other: Self) -> Self {
        self.simd_le(other)
    }

    #[inline(always)]
    fn select(mask: Self, yes: Self, no: Self) -> Self {
        mask & yes | !mask & no
    }
}

impl TreeLanes for f32x8 {
    type Widest = Self;

    #[inline(always)]
    fn apart<R>(work: impl FnOnce() -> R) -> R {
        run(Plain(work))
    }

    #[inline(always)]
    fn keep(kept: u8, [a, b]: [[u32; 8]; 2]) -> [[u32; 8]; 2] {
        let (mut out, mut count) = ([[0; 8]; 2], 0);
        for lane in 0..8 {
            (out[0][count % 8], out[1][count % 8]) = (a[lane], b[lane]);
            count += usize::from(kept >> lane & 1);
        }
        out
    }

    #[inline(always)]
    fn classify(links: &[Link; 8]) -> [u8; 2] {
        let links: i32x8 = bytemuck::cast(*links);
        [links.to_bitmask() as u8, links.simd_eq(i32x8::splat(-1)).to_bitmask() as u8]
    }

    #[inline(always)]
    fn compress(self, limit: Self, links: &[Link; 8], order: u32, out: Entries) -> usize {
        let (kept, values) = (self.simd_le(limit).to_bitmask() as usize, self.as_array());
        let mut count = 0;
        for rank in 0..8 {
            let lane = (order >> (4 * rank)) as usize % 8;
            (out.0[count % 8], out.1[count % 8]) = (values[lane], links[lane]);
            count += kept >> lane & 1;
        }
        count
    }
}
