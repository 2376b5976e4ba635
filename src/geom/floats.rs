//! Numbers whose precision is known only at run time.

use crate::doubles::Doubles;
use crate::error::Result;
use crate::memory::try_resize;
use crate::parallel::Split;
use crate::prefetch::prefetch_later_rows;

/// The width of floating-point numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Precision {
    /// `f32`.
    F32,
    /// `f64`.
    F64,
}

impl Precision {
    /// The relative error that a value of this precision may have before it is rounded. It is a
    /// little under the promised 1e-4 and 1e-9, which leaves room for that rounding.
    pub(crate) const fn tolerance(self) -> f64 {
        match self {
            Self::F32 => 0.99e-4,
            Self::F64 => 0.99e-9,
        }
    }

    /// The nearest number of this precision. A finite value stays finite.
    #[inline(always)]
    pub(crate) fn round(self, value: f64) -> f64 {
        if self == Self::F32 { saturate(value).into() } else { value }
    }
}

/// `f32` or `f64`.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Real: Copy + Into<f64> + Send + Sync + 'static + Convert {}

impl Real for f32 {}
impl Real for f64 {}

pub(crate) trait Convert: Sized {
    const PRECISION: Precision;

    fn nearest(value: f64) -> Self;
    fn erase(values: &[Self]) -> FloatsRef<'_>;
}

impl Convert for f32 {
    const PRECISION: Precision = Precision::F32;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }

    fn erase(values: &[Self]) -> FloatsRef<'_> {
        FloatsRef::F32(values)
    }
}

impl Convert for f64 {
    const PRECISION: Precision = Precision::F64;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }

    fn erase(values: &[Self]) -> FloatsRef<'_> {
        FloatsRef::F64(values)
    }
}

/// A vector of `f32` or of `f64`.
#[derive(Clone, Debug, PartialEq)]
pub enum Floats {
    /// Single precision.
    F32(Vec<f32>),
    /// Double precision.
    F64(Vec<f64>),
}

impl Default for Floats {
    fn default() -> Self {
        Self::F32(Vec::new())
    }
}

impl Floats {
    /// Which of the two types this holds.
    pub fn precision(&self) -> Precision {
        match self {
            Self::F32(_) => Precision::F32,
            Self::F64(_) => Precision::F64,
        }
    }

    /// How many numbers there are.
    pub fn len(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }

    /// Whether there are no numbers.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number at `index`, widened exactly if it is an `f32`.
    #[inline]
    pub fn get(&self, index: usize) -> Option<f64> {
        match self {
            Self::F32(values) => values.get(index).map(|&value| value.into()),
            Self::F64(values) => values.get(index).copied(),
        }
    }

    /// The numbers, if they are `f32`.
    pub fn as_f32(&self) -> Option<&[f32]> {
        match self {
            Self::F32(values) => Some(values),
            Self::F64(_) => None,
        }
    }

    /// The numbers, if they are `f64`.
    pub fn as_f64(&self) -> Option<&[f64]> {
        match self {
            Self::F32(_) => None,
            Self::F64(values) => Some(values),
        }
    }

    /// Row `index` of rows of `N` numbers.
    #[inline]
    pub(crate) fn row<const N: usize>(&self, index: usize) -> Option<[f64; N]> {
        match self {
            Self::F32(values) => values.as_chunks().0.get(index).map(|row| row.map(f64::from)),
            Self::F64(values) => values.as_chunks().0.get(index).copied(),
        }
    }

    /// Makes room for `len` numbers, keeping the allocation if the precision stays.
    #[inline(always)]
    pub(crate) fn resize(&mut self, precision: Precision, len: usize) -> Result<FloatsMut<'_>> {
        if self.precision() != precision {
            *self = match precision {
                Precision::F32 => Self::F32(Vec::new()),
                Precision::F64 => Self::F64(Vec::new()),
            };
        }
        match self {
            Self::F32(values) => try_resize(values, len, 0.0)?,
            Self::F64(values) => try_resize(values, len, 0.0)?,
        }
        Ok(self.view_mut())
    }

    pub(crate) fn clear(&mut self) {
        match self {
            Self::F32(values) => values.clear(),
            Self::F64(values) => values.clear(),
        }
    }

    pub(crate) fn view(&self) -> FloatsRef<'_> {
        match self {
            Self::F32(values) => FloatsRef::F32(values),
            Self::F64(values) => FloatsRef::F64(values),
        }
    }

    #[inline(always)]
    pub(crate) fn view_mut(&mut self) -> FloatsMut<'_> {
        match self {
            Self::F32(values) => FloatsMut::F32(values),
            Self::F64(values) => FloatsMut::F64(values),
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        match self {
            Self::F32(values) => size_of_val(&values[..]),
            Self::F64(values) => size_of_val(&values[..]),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum FloatsRef<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
}

impl FloatsRef<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }

    /// Whether both are the very same memory.
    pub fn is(self, other: Self) -> bool {
        match (self, other) {
            (Self::F32(a), Self::F32(b)) => std::ptr::eq(a, b),
            (Self::F64(a), Self::F64(b)) => std::ptr::eq(a, b),
            _ => false,
        }
    }

    /// All but the first `count` numbers.
    pub fn skip(self, count: usize) -> Self {
        match self {
            Self::F32(values) => Self::F32(values.get(count..).unwrap_or_default()),
            Self::F64(values) => Self::F64(values.get(count..).unwrap_or_default()),
        }
    }
}

pub(crate) enum FloatsMut<'a> {
    F32(&'a mut [f32]),
    F64(&'a mut [f64]),
}

impl FloatsMut<'_> {
    pub fn precision(&self) -> Precision {
        match self {
            Self::F32(_) => Precision::F32,
            Self::F64(_) => Precision::F64,
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }

    /// Rounds `values` into the numbers, in order, as [`set`](Self::set) does.
    #[inline(always)]
    pub fn fill(&mut self, values: impl Iterator<Item = f64>) {
        match self {
            Self::F32(all) => {
                all.iter_mut().zip(values).for_each(|(out, value)| *out = saturate(value))
            }
            Self::F64(all) => all.iter_mut().zip(values).for_each(|(out, value)| *out = value),
        }
    }

    /// Rounds a row from each lane of `columns` into the rows from `row` on. Finite values must be within
    /// the range of the type.
    #[inline(always)]
    pub fn set_lanes<D: Doubles, const N: usize>(&mut self, row: usize, columns: [D; N]) {
        let rows = D::interleave(columns);
        match self {
            Self::F32(all) => {
                let out = &mut all[N * row..][..N * D::COUNT];
                prefetch_later_rows(out, N);
                for (at, lanes) in rows.iter().enumerate() {
                    lanes.store_f32(&mut out[at * D::COUNT..]);
                }
            }
            Self::F64(all) => {
                let out = &mut all[N * row..][..N * D::COUNT];
                prefetch_later_rows(out, N);
                for (at, lanes) in rows.iter().enumerate() {
                    lanes.store(&mut out[at * D::COUNT..]);
                }
            }
        }
    }

    /// Rounds `row` into row `index`. Finite values saturate, so they stay finite.
    #[inline(always)]
    pub fn set<const N: usize>(&mut self, index: usize, row: [f64; N]) {
        match self {
            Self::F32(values) => values.as_chunks_mut().0[index] = row.map(saturate),
            Self::F64(values) => values.as_chunks_mut().0[index] = row,
        }
    }
}

impl Split for FloatsMut<'_> {
    type Reborrowed<'s>
        = FloatsMut<'s>
    where
        Self: 's;
    fn rows(&self) -> usize {
        self.len()
    }

    fn split_at(self, row: usize) -> (Self, Self) {
        match self {
            Self::F32(values) => {
                let (head, tail) = values.split_at_mut(row);
                (Self::F32(head), Self::F32(tail))
            }
            Self::F64(values) => {
                let (head, tail) = values.split_at_mut(row);
                (Self::F64(head), Self::F64(tail))
            }
        }
    }

    fn reborrow(&mut self) -> FloatsMut<'_> {
        match self {
            Self::F32(values) => FloatsMut::F32(values),
            Self::F64(values) => FloatsMut::F64(values),
        }
    }
}

#[inline(always)]
fn saturate(value: f64) -> f32 {
    let rounded = value as f32;
    if rounded.is_infinite() & value.is_finite() { f32::MAX.copysign(rounded) } else { rounded }
}
