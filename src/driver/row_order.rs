//! The order in which some rows of a batch are taken.

/// The rows of a [run](RowOrder::Runs).
pub(crate) const RUN: usize = 8;

/// An order of rows, which are counted from some row of a batch.
#[derive(Clone, Copy)]
pub(crate) enum RowOrder<'a> {
    Given,
    /// The first of each [`RUN`] rows.
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    Runs(&'a [u32]),
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    Rows(&'a [u32]),
}

impl RowOrder<'_> {
    /// The row that is at `index`.
    #[inline(always)]
    pub(super) fn get(self, index: usize) -> usize {
        match self {
            Self::Given => index,
            Self::Runs(starts) => starts[index / RUN] as usize + index % RUN,
            Self::Rows(rows) => rows[index] as usize,
        }
    }

    /// Without its first `places`, if it is counted from row `start`: the row that the rest is counted from, and
    /// the rest.
    #[cfg(any(feature = "simd", feature = "gpu"))]
    #[inline(always)]
    pub(super) fn skip(self, start: usize, places: usize) -> (usize, Self) {
        match self {
            Self::Given => (start + places, self),
            Self::Runs(starts) => (start, Self::Runs(&starts[places / RUN..])),
            Self::Rows(rows) => (start, Self::Rows(&rows[places..])),
        }
    }

    /// Puts `values`, which are in this order, in their rows of `out`.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn scatter<T: Copy>(self, values: &[T], out: &mut [T]) {
        match self {
            Self::Given => out.copy_from_slice(values),
            Self::Runs(starts) => {
                for (&start, run) in starts.iter().zip(values.as_chunks::<RUN>().0) {
                    out[start as usize..][..RUN].copy_from_slice(run);
                }
            }
            Self::Rows(rows) => {
                rows.iter().zip(values).for_each(|(&row, &it)| out[row as usize] = it)
            }
        }
    }
}
