//! Reading views a block of rows at a time, in loops that vectorise.

#[cfg(feature = "simd")]
use bytemuck::cast_slice;

use super::{Points, Scalars, Source, as_table};
use crate::geom::{FloatsRef, Real};
#[cfg(feature = "simd")]
use crate::prefetch::{Streams, prefetch};

impl Scalars<'_> {
    /// Fills the front of `out` with `RUN` rows from each of these `rows` on, counted from `start`.
    #[cfg_attr(not(any(feature = "simd", feature = "gpu")), allow(dead_code))]
    #[inline(never)]
    pub(crate) fn pick<T: Real, const RUN: usize>(
        &self,
        start: usize,
        rows: &[u32],
        out: &mut [T],
    ) {
        #[inline(always)]
        fn pick<S: Real, T: Real, const RUN: usize>(
            all: &[S],
            stride: usize,
            rows: &[u32],
            out: &mut [T],
        ) {
            for (out, &row) in out.as_chunks_mut::<RUN>().0.iter_mut().zip(rows) {
                let run = &all[row as usize * stride..][..(RUN - 1) * stride + 1];
                *out = std::array::from_fn(|at| T::nearest(run[at * stride].into()));
            }
        }
        match self.0 {
            Source::Array { values, stride, .. } => match values.skip(start * stride) {
                FloatsRef::F32(values) => pick::<_, _, RUN>(values, stride, rows, out),
                FloatsRef::F64(values) => pick::<_, _, RUN>(values, stride, rows, out),
            },
            Source::Single { value, .. } => out.fill(T::nearest(value)),
        }
    }

    /// The address of a row, and the bytes from one row to the next, unless one value stands for all.
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    #[inline(always)]
    fn address(&self, row: usize) -> Option<(*const u8, usize)> {
        let Source::Array { values, stride, .. } = self.0 else { return None };
        let (first, step): (*const u8, _) = match values {
            FloatsRef::F32(values) => {
                (values.as_ptr().cast(), stride.wrapping_mul(size_of::<f32>()))
            }
            FloatsRef::F64(values) => {
                (values.as_ptr().cast(), stride.wrapping_mul(size_of::<f64>()))
            }
        };
        Some((first.wrapping_add(row.wrapping_mul(step)), step))
    }

    /// Fills `out` with the rows from `start` on.
    #[inline(always)]
    pub(crate) fn gather<T: Real>(&self, start: usize, out: &mut [T]) {
        match self.0 {
            Source::Array { values, stride, .. } => match values.skip(start * stride) {
                FloatsRef::F32(values) => gather(values, stride, out),
                FloatsRef::F64(values) => gather(values, stride, out),
            },
            Source::Single { value, .. } => out.fill(T::nearest(value)),
        }
    }
}

impl Points<'_> {
    /// One point for all, if the `len` rows from `start` on are contiguous and the very same.
    #[cfg(feature = "simd")]
    pub(crate) fn shared(&self, start: usize, len: usize) -> Option<Self> {
        let (rows, 3) = as_table(&self.0, start)? else { return None };
        let (bytes, step): (&[u8], _) = match rows {
            FloatsRef::F32(rows) => (cast_slice(rows.get(..3 * len)?), size_of::<[f32; 3]>()),
            FloatsRef::F64(rows) => (cast_slice(rows.get(..3 * len)?), size_of::<[f64; 3]>()),
        };
        (bytes.get(step..)? == &bytes[..bytes.len() - step]).then(|| self.repeated(start))
    }
}

#[inline(always)]
fn gather<S: Real, T: Real>(values: &[S], stride: usize, out: &mut [T]) {
    if stride == 1 {
        for (out, &value) in out.iter_mut().zip(values) {
            *out = T::nearest(value.into());
        }
    } else {
        gather_strided(values, stride, out);
    }
}

/// This gains nothing from vectors, so one copy serves all instruction sets.
#[inline(never)]
fn gather_strided<S: Real, T: Real>(values: &[S], stride: usize, out: &mut [T]) {
    for (out, row) in out.iter_mut().zip(values.chunks(stride)) {
        *out = T::nearest(row[0].into());
    }
}

/// Adds the rows of up to three columns from `start` on, which need not exist.
#[cfg(feature = "simd")]
#[inline(always)]
pub(crate) fn add_streams(sources: &[Scalars], start: usize, out: &mut Streams) {
    streams(sources, start).for_each(|(first, step)| out.add(first, step));
}

/// Asks for these `rows` of up to three columns, counted from `start`.
#[cfg(feature = "simd")]
#[inline(always)]
pub(crate) fn prefetch_rows(sources: &[Scalars], start: usize, rows: &[u32]) {
    for (first, step) in streams(sources, start) {
        rows.iter().for_each(|&row| prefetch(first.wrapping_add(row as usize * step), 1));
    }
}

/// As [`Scalars::address`] for each column, or for the first if they are those of a table.
#[cfg(feature = "simd")]
#[inline(always)]
fn streams(sources: &[Scalars], row: usize) -> impl Iterator<Item = (*const u8, usize)> {
    let is_table = matches!(sources, [Scalars(Source::Array { stride: 3.., .. }), ..]);
    sources.iter().take(if is_table { 1 } else { 3 }).filter_map(move |column| column.address(row))
}

/// Whether `len` rows of every source, from `start` on, pass `test`.
#[inline(always)]
pub(crate) fn all_pass(
    sources: &[Scalars],
    start: usize,
    len: usize,
    test: impl Fn(f64) -> bool,
) -> bool {
    #[inline(never)]
    fn scan_strided<T: Real>(
        values: &[T],
        stride: usize,
        len: usize,
        test: &impl Fn(f64) -> bool,
    ) -> bool {
        values.iter().step_by(stride).take(len).fold(true, |all, &value| all & test(value.into()))
    }
    #[inline(always)]
    fn scan<T: Real>(values: &[T], stride: usize, len: usize, test: &impl Fn(f64) -> bool) -> bool {
        // No early exit, so that the loop vectorises.
        let fail = |any: u32, &value: &T| any | u32::from(!test(value.into()));
        if stride == 1 {
            values[..len].iter().fold(0, fail) == 0
        } else {
            scan_strided(values, stride, len, test)
        }
    }
    // A narrow table is quicker to scan whole. Only if that fails do its other columns matter.
    if let Some((table, width @ ..=8)) = as_table(sources, start) {
        let numbers = (len * width).saturating_sub(width - 3);
        let passes = match table {
            FloatsRef::F32(values) => scan(values, 1, numbers, &test),
            FloatsRef::F64(values) => scan(values, 1, numbers, &test),
        };
        if passes {
            return true;
        }
    }
    let mut all = true;
    for source in sources {
        all &= match source.0 {
            Source::Array { values, stride, .. } => match values.skip(start * stride) {
                FloatsRef::F32(values) => scan(values, stride, len, &test),
                FloatsRef::F64(values) => scan(values, stride, len, &test),
            },
            Source::Single { value, .. } => test(value),
        };
    }
    all
}
