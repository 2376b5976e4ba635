//! Lanes on any instruction set, and the choice among them at run time.

mod portable;
#[cfg(not(target_arch = "x86_64"))]
mod portable_doubles;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::fmt;
use std::ops::{BitAnd, BitOr, Div, Not};

use crate::bvh::Link;
use crate::doubles::{Doubles, DoublesKernel};
use crate::vector::Ring;

/// An instruction set of the SIMD backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SimdLevel {
    /// Whatever the program was compiled for: by default SSE2 on x86-64, and NEON on 64-bit Arm.
    Portable,
    /// AVX2 with FMA.
    Avx2,
    /// AVX-512 (F, VL, DQ and BW).
    Avx512,
}

impl SimdLevel {
    /// The levels that this CPU has, the best last.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Portable, Self::Avx2, Self::Avx512].into_iter().filter(|level| level.is_available())
    }

    fn is_available(self) -> bool {
        match self {
            Self::Portable => true,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => x86::has_avx2(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => x86::has_avx512(),
            #[cfg(not(target_arch = "x86_64"))]
            _ => false,
        }
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Portable => "portable SIMD",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        })
    }
}

/// A level that this CPU has: holding one is the proof.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Supported(SimdLevel);

impl Supported {
    pub const PORTABLE: Self = Self(SimdLevel::Portable);

    pub fn new(level: SimdLevel) -> Option<Self> {
        level.is_available().then_some(Self(level))
    }

    pub fn best() -> Self {
        Self(SimdLevel::available().last().unwrap_or(SimdLevel::Portable))
    }

    pub fn get(self) -> SimdLevel {
        self.0
    }

    /// As [`run`](Self::run), for a kernel that gains little from AVX-512. It is compiled once less.
    pub fn run_up_to_avx2<R>(self, kernel: impl Kernel<R>) -> R {
        match self.0 {
            // SAFETY: as in `run`, and a CPU only counts as having AVX-512 if it has AVX2.
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx2 | SimdLevel::Avx512 => unsafe { x86::run_avx2(kernel) },
            _ => portable::run(kernel),
        }
    }

    pub fn run<R>(self, kernel: impl Kernel<R>) -> R {
        match self.0 {
            // SAFETY: `Supported` is only made for a level that `is_available`.
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx2 => unsafe { x86::run_avx2(kernel) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx512 => unsafe { x86::run_avx512(kernel) },
            _ => portable::run(kernel),
        }
    }
}

/// Evaluates `$work` [apart](TreeLanes::apart).
macro_rules! apart {
    ($lanes:ty, $work:expr) => {
        <$lanes>::apart(
            #[inline(always)]
            || $work,
        )
    };
}
pub(crate) use apart;

/// Work that is compiled once for each instruction set. `run` must be `#[inline(always)]`.
pub(crate) trait Kernel<R = ()> {
    fn run<V: TreeLanes>(self) -> R;
}

/// A kernel of plain loops, for the compiler to vectorise.
pub(crate) struct Plain<F>(pub F);

impl<R, F: FnOnce() -> R> Kernel<R> for Plain<F> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> R {
        self.0()
    }
}

/// A kernel in `f64` lanes.
pub(crate) struct InDoubles<K>(pub K);

impl<R, K: DoublesKernel<R>> Kernel<R> for InDoubles<K> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) -> R {
        self.0.run::<V::Doubles>()
    }
}

/// A truth value for each lane.
pub(crate) trait Mask:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    /// A bit for each lane, the first lowest.
    fn bits(self) -> u64;
}

/// Some `f32`. Comparisons with NaN are false, and `min` and `max` with NaN are unspecified.
pub(crate) trait Lanes: Copy + Ring + Div<Output = Self> {
    type Mask: Mask;
    /// 8 or 16.
    const COUNT: usize;

    fn splat(value: f32) -> Self;
    /// The first [`COUNT`](Self::COUNT) of `values`.
    fn load(values: &[f32]) -> Self;
    fn store(self, out: &mut [f32]);

    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// As [`min`](Self::min) and [`max`](Self::max), but of two numbers whose signs are set, either may come out.
    /// Integer instructions can do that, which on some CPUs leaves more room for multiplications.
    #[inline(always)]
    fn loose_min(self, other: Self) -> Self {
        self.min(other)
    }
    #[inline(always)]
    fn loose_max(self, other: Self) -> Self {
        self.max(other)
    }
    /// `self · factor + term`, with one rounding or two.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    /// `self · factor − term`, with one rounding or two.
    fn mul_sub(self, factor: Self, term: Self) -> Self;

    fn lt(self, other: Self) -> Self::Mask;
    fn le(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;

    /// True in the lanes whose bit is set, the first lowest.
    fn mask(bits: u64) -> Self::Mask;
    /// The greatest lane.
    fn greatest(self) -> f32;

    // Lanes can also carry 32 bits each. These take them so.
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn has_bits(self) -> Self::Mask;
    /// A bit for each lane whose sign is set, the first lowest.
    fn sign_bits(self) -> u64;
    /// These `bits` in the lanes whose sign is not set, and none in the others.
    fn unless_signed(self, bits: Self) -> Self;
    /// The position of the lowest bit that is set, which must be one of eight, and the other bits.
    fn split_lowest_bit(self) -> [Self; 2];
    /// The number at each lane's position. Only the low three bits of that are read.
    fn lookup(table: &[f32; 8], positions: Self) -> Self;

    #[inline(always)]
    fn splat_bits(bits: u32) -> Self {
        Self::splat(f32::from_bits(bits))
    }

    #[inline(always)]
    fn load_bits(bits: &[u32]) -> Self {
        Self::load(bytemuck::cast_slice(bits))
    }

    #[inline(always)]
    fn lookup_bits(table: &[u32; 8], positions: Self) -> Self {
        Self::lookup(bytemuck::cast_ref(table), positions)
    }

    /// The lanes, and then zeros.
    #[inline(always)]
    fn spill(self) -> [f32; 16] {
        let mut lanes = [0.0; 16];
        self.store(&mut lanes);
        lanes
    }

    #[inline(always)]
    fn gt(self, other: Self) -> Self::Mask {
        other.lt(self)
    }

    /// True in every lane.
    #[inline(always)]
    fn all() -> Self::Mask {
        Self::splat(0.0).le(Self::splat(0.0))
    }
}

impl<V: Lanes> crate::lanewise::Words for V {
    type Truth = V::Mask;

    #[inline(always)]
    fn shares_bit(self, other: Self) -> V::Mask {
        self.and(other).has_bits()
    }

    #[inline(always)]
    fn is_outside(self, [start, end]: [Self; 2]) -> V::Mask {
        // With this bit they are normal numbers, which order as their bits do.
        let normal = Self::splat_bits(1 << 30);
        self.or(normal).lt(start.or(normal)) | end.or(normal).le(self.or(normal))
    }
}

impl<V: Lanes> crate::lanewise::Numbers for V {
    type Truth = V::Mask;

    #[inline(always)]
    fn is_below(self, other: Self) -> V::Mask {
        self.lt(other)
    }

    #[inline(always)]
    fn is_at_most(self, other: Self) -> V::Mask {
        self.le(other)
    }

    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        self.min(other)
    }
}

crate::lanewise::arithmetic!(Lanes, f32, crate::error_bounds::SMALL);

/// Eight lanes, one for each child of a node or each primitive of a leaf.
pub(crate) trait TreeLanes: Lanes {
    /// The most lanes of the same instruction set.
    type Widest: Lanes;
    type Doubles: Doubles;

    /// Runs `work`, which must be `#[inline(always)]`, in a function of its own for this instruction set.
    /// A step that many kernels share is then compiled only once.
    fn apart<R>(work: impl FnOnce() -> R) -> R;

    /// The positions of the lanes with `self ≤ limit`, taken in `order` (four bits each, the first lowest),
    /// for [`lookup`](Lanes::lookup); and a bit for each place of `order` that they had. Further positions are
    /// unspecified.
    fn pick(self, limit: Self, order: u32) -> (Self, u8);

    /// Writes the lanes that [`pick`](Self::pick) finds, and their links, to the front of `out`. Returns
    /// their places in `order`.
    #[inline(always)]
    fn compress(self, limit: Self, links: &[Link; 8], order: u32, out: Entries) -> u8 {
        let (picks, places) = self.pick(limit, order);
        Self::lookup(&self.to_array(), picks).store(out.0);
        Self::lookup(bytemuck::cast_ref(links), picks).store(bytemuck::cast_slice_mut(out.1));
        places
    }

    /// Moves the items whose bit is set in `kept` to the front of each array, in order. The rest is
    /// unspecified.
    fn keep(kept: u8, arrays: [[u32; 8]; 2]) -> [[u32; 8]; 2];

    /// A bit for each link that [is a leaf](Link::is_leaf), and one for each that is [`Link::NONE`].
    fn link_masks(links: &[Link; 8]) -> [u8; 2];

    #[inline(always)]
    fn to_array(self) -> [f32; 8] {
        let mut lanes = [0.0; 8];
        self.store(&mut lanes);
        lanes
    }
}

/// Eight places of a traversal's stack: how far each link's box is, and the link.
pub(crate) type Entries<'a> = (&'a mut [f32; 8], &'a mut [Link; 8]);
