//! Two lanes of `f64`, from `wide`.

use bytemuck::cast;
use wide::f64x2;

use crate::doubles::{Doubles, inlined};
use crate::vector::{Each, Ring};

impl Ring for f64x2 {}

impl Doubles for f64x2 {
    type Mask = Self;
    const COUNT: usize = 2;

    inlined! {
        fn splat(value: f64) -> Self { Self::from([value; 2]) }
        fn load(values: &[f64]) -> Self { Self::from([values[0], values[1]]) }
        fn load_f32(values: &[f32]) -> Self { Self::from([values[0], values[1]].each(f64::from)) }
        fn store(self, out: &mut [f64]) { out[..2].copy_from_slice(self.as_array()) }
        fn store_f32(self, out: &mut [f32]) { out[..2].copy_from_slice(&self.to_array().each(|it| it as f32)) }
        fn abs(self) -> Self { f64x2::abs(self) }
        fn sqrt(self) -> Self { f64x2::sqrt(self) }
        fn min(self, other: Self) -> Self { <Self as Doubles>::select(self.simd_lt(other), self, other) }
        fn max(self, other: Self) -> Self { <Self as Doubles>::select(other.simd_lt(self), self, other) }
        fn lt(self, other: Self) -> Self { self.simd_lt(other) }
        fn le(self, other: Self) -> Self { self.simd_le(other) }
        fn eq(self, other: Self) -> Self { self.simd_eq(other) }
        fn select(mask: Self, yes: Self, no: Self) -> Self { mask & yes | !mask & no }
        fn mask(bits: u64) -> Self { cast([bits & 1, bits >> 1 & 1].each(u64::wrapping_neg)) }
        fn bits(mask: Self) -> u64 { mask.to_bitmask().into() }

        fn gather<'a>(point: impl Fn(usize) -> &'a [f64; 3]) -> [Self; 3] {
            Self::deinterleave(cast([*point(0), *point(1)]))
        }

        fn gather_f32<'a>(point: impl Fn(usize) -> &'a [f32; 3]) -> [Self; 3] {
            Self::deinterleave(cast([point(0).each(f64::from), point(1).each(f64::from)]))
        }

        fn deinterleave(rows: [Self; 3]) -> [Self; 3] {
            let [[ax, ay, az], [bx, by, bz]]: [[f64; 3]; 2] = cast(rows);
            cast([[ax, bx], [ay, by], [az, bz]])
        }

        fn interleave<const N: usize>(columns: [Self; N]) -> [Self; N] {
            let number = |at: usize| columns[at % N].as_array()[at / N];
            std::array::from_fn(|at| Self::from([number(2 * at), number(2 * at + 1)]))
        }
    }
}
