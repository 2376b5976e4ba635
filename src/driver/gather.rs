//! Copying rows from the caller's layout into columns.

use super::isa::Isa;
use super::row_order::{RUN, RowOrder};
use crate::geom::{FloatsRef, Real, Scalars, as_table};

/// The points that are transposed at a time. With a known number, none is left for a scalar loop.
const CHUNK: usize = 32;

/// The points that are packed before they are transposed.
const BLOCK: usize = 4 * CHUNK;

/// The first `len` rows of an order that is counted from row `start`.
#[derive(Clone, Copy)]
pub(crate) struct RowList<'a> {
    pub start: usize,
    pub order: RowOrder<'a>,
    pub len: usize,
}

impl RowList<'_> {
    pub fn range(start: usize, len: usize) -> Self {
        Self { start, order: RowOrder::Given, len }
    }

    /// Fills the front of each of `outs` from its source. The rest becomes unspecified.
    #[inline(always)]
    pub fn gather<T: Real, const N: usize>(
        self,
        isa: Isa,
        sources: &[Scalars],
        outs: &mut [[T; N]],
    ) {
        self.gather_flat(isa, sources, outs.as_flattened_mut(), N);
    }

    /// All kernels share this code. Three sources that are the coordinates of rows of points are read together.
    #[inline(never)]
    fn gather_flat<T: Real>(self, isa: Isa, sources: &[Scalars], outs: &mut [T], stride: usize) {
        for (sources, outs) in sources.chunks(3).zip(outs.chunks_mut(3 * stride)) {
            match as_table(sources, self.start) {
                Some((FloatsRef::F32(table), width)) => {
                    self.points(isa, (table, width), outs, stride)
                }
                Some((FloatsRef::F64(table), width)) if const { size_of::<T>() == 8 } => {
                    self.points(isa, (table, width), outs, stride);
                }
                _ => {
                    for (source, out) in sources.iter().zip(outs.chunks_mut(stride)) {
                        self.column(isa, source, &mut out[..self.len]);
                    }
                }
            }
        }
    }

    fn column<T: Real>(self, isa: Isa, source: &Scalars, out: &mut [T]) {
        match self.order {
            RowOrder::Runs(starts) if source.len().is_some() => {
                source.pick::<_, RUN>(self.start, starts, out)
            }
            RowOrder::Rows(rows) if source.len().is_some() => {
                source.pick::<_, 1>(self.start, rows, out)
            }
            _ => isa.vectorized(
                #[inline(always)]
                || source.gather(self.start, out),
            ),
        }
    }

    fn points<S: Real, T: Real>(
        self,
        isa: Isa,
        (table, width): (&[S], usize),
        outs: &mut [T],
        stride: usize,
    ) {
        let mut first = 0;
        if let (RowOrder::Given, 3) = (self.order, width) {
            first = self.len / CHUNK * CHUNK;
            transpose(isa, &table[..3 * first], outs, stride);
        }
        if first < self.len {
            let mut packed = [[S::nearest(0.0); 3]; BLOCK];
            for first in (first..self.len).step_by(BLOCK) {
                let len = BLOCK.min(self.len - first);
                pack((table, width), self.order, first, &mut packed[..len]);
                transpose(
                    isa,
                    packed[..len.next_multiple_of(CHUNK)].as_flattened(),
                    &mut outs[first..],
                    stride,
                );
            }
        }
    }
}

/// Copies the first three numbers of a table's rows, from place `first` of an `order` on.
#[inline(never)]
fn pack<S: Real>((table, width): (&[S], usize), order: RowOrder, first: usize, out: &mut [[S; 3]]) {
    let copy = |out: &mut [S; 3], row: usize| out.copy_from_slice(&table[row * width..][..3]);
    match order {
        RowOrder::Given => out.iter_mut().zip(first..).for_each(|(out, row)| copy(out, row)),
        RowOrder::Rows(rows) => {
            out.iter_mut().zip(&rows[first..]).for_each(|(out, &row)| copy(out, row as usize))
        }
        RowOrder::Runs(starts) => {
            for (run, &start) in out.as_chunks_mut::<RUN>().0.iter_mut().zip(&starts[first / RUN..])
            {
                if width == 3 {
                    run.as_flattened_mut().copy_from_slice(&table[3 * start as usize..][..3 * RUN]);
                } else {
                    run.iter_mut().zip(start as usize..).for_each(|(out, row)| copy(out, row));
                }
            }
        }
    }
}

/// Writes a column for each coordinate of whole chunks of `points`. The columns start `stride` apart.
#[inline(never)]
fn transpose<S: Real, T: Real>(isa: Isa, points: &[S], outs: &mut [T], stride: usize) {
    #[inline(always)]
    fn chunk<S: Real, T: Real>(
        points: &[[S; 3]; CHUNK],
        x: &mut [T; CHUNK],
        y: &mut [T; CHUNK],
        z: &mut [T; CHUNK],
    ) {
        for (at, point) in points.iter().enumerate() {
            (x[at], y[at], z[at]) = (
                T::nearest(point[0].into()),
                T::nearest(point[1].into()),
                T::nearest(point[2].into()),
            );
        }
    }
    let (x, rest) = outs.split_at_mut(stride);
    let (y, z) = rest.split_at_mut(stride);
    let (x, y, z) = (x.as_chunks_mut().0, y.as_chunks_mut().0, z.as_chunks_mut().0);
    isa.vectorized(
        #[inline(always)]
        move || {
            for (at, points) in points.as_chunks().0.as_chunks().0.iter().enumerate() {
                chunk(points, &mut x[at], &mut y[at], &mut z[at]);
            }
        },
    );
}
