//! Drives the ray queries whose answers the lanes hold themselves: closest, any and count.

use std::cell::Cell;

use super::Simd;
use super::order::{MOST_ROWS, Order, Picture, Sort, Sorter};
use crate::backends::Execute;
use crate::driver::collect::{Any, Closest, Count};
use crate::driver::finish::finish;
use crate::driver::ray::RayQuery;
use crate::driver::row_order::{RUN, RowOrder};
use crate::driver::tile::{Tile, check};
use crate::driver::{TILE, in_tiles};
use crate::error::Result;
use crate::geom::{FloatsMut, add_streams};
use crate::parallel::{Split, in_pieces, join};
use crate::prefetch::Streams;
use crate::query::{HitsMut, Rays};
use crate::scene::SceneData;
use crate::scratch::scratch;

/// Answers the rays from row `start` on, as many as `out` has room for. Returns how many were refined.
pub(super) fn fill<O: Answers>(
    simd: &Simd,
    RayQuery { scene, rays }: RayQuery,
    start: usize,
    out: O,
) -> Result<usize> {
    let cast = Cast { simd, scene, rays };
    in_tiles(start, out, MOST_ROWS, &|start, out| cast.fill_chunk(out, start))
}

#[derive(Clone, Copy)]
struct Cast<'a> {
    simd: &'a Simd,
    scene: &'a SceneData,
    rays: &'a Rays<'a>,
}

impl Cast<'_> {
    /// Answers rows that are few enough to be sorted together.
    fn fill_chunk<O: Answers>(&self, out: O, start: usize) -> Result<usize> {
        let (order, rows) = Order::choose(self.scene, self.rays, start, out.rows());
        let (head, tail) = out.split_at(rows);
        let head = || match order {
            Order::Given => self.fill_as_given(head, start),
            Order::Picture(picture) => self.fill_by_tiles(head, start, picture),
            Order::Sorted(sort) => self.fill_sorted(head, start, &sort),
        };
        if tail.rows() == 0 {
            return head();
        }
        let (head, tail) = join(head, || self.fill_chunk(tail, start + rows));
        add(head, tail)
    }

    /// The results of the rows from `start` on, and as many rays after them.
    fn upcoming<O: Answers>(&self, out: &O, start: usize) -> Streams {
        let mut streams = Streams::default();
        for points in [&self.rays.origins, &self.rays.heads] {
            add_streams(&points.0, start + out.rows(), &mut streams);
        }
        out.add_streams(&mut streams);
        streams
    }

    fn fill_as_given<O: Answers>(&self, out: O, start: usize) -> Result<usize> {
        in_tiles(start, out, TILE, &|start, mut out: O| {
            let (rays, upcoming) =
                (self.rays.compacted(start, out.rows()), self.upcoming(&out, start));
            let tile = Tile::checked(self.simd.isa(), self.scene, &rays, start, out.rows())?
                .prefetching(&upcoming);
            out.trace(self.simd, &tile);
            out.finish(self.simd, &tile);
            Ok(tile.refined_rows())
        })
    }

    fn fill_by_tiles<O: Answers>(&self, out: O, start: usize, picture: Picture) -> Result<usize> {
        let whole = picture.runs(picture.piece_rows());
        let work = |start, out: O| {
            let rows = out.rows() / RUN * RUN;
            let part = (rows < picture.piece_rows()).then(|| picture.runs(rows));
            let (head, tail) = out.split_at(rows);
            let (order, upcoming) =
                (RowOrder::Runs(part.as_ref().unwrap_or(&whole)), self.upcoming(&head, start));
            let refined = self.fill_in_order(head, start, order, &upcoming)?;
            if tail.rows() == 0 {
                Ok(refined)
            } else {
                add(Ok(refined), self.fill_as_given(tail, start + rows))
            }
        };
        in_tiles(start, out, picture.piece_rows(), &work)
    }

    fn fill_sorted<O: Answers>(&self, out: O, start: usize, sort: &Sort) -> Result<usize> {
        let mut sorter = scratch!(Sorter);
        let order = sorter.sort(self.simd.isa(), sort, self.rays, start, out.rows());
        self.fill_in_order(out, start, RowOrder::Rows(order), &Streams::default())
    }

    /// Answers rows that may be more than a tile's.
    fn fill_in_order<O: Answers>(
        &self,
        mut out: O,
        start: usize,
        order: RowOrder,
        upcoming: &Streams,
    ) -> Result<usize> {
        let (Self { simd, scene, .. }, len) = (*self, out.rows());
        let rays = &self.rays.compacted(start, len);
        check(simd.isa(), scene, rays, start, len)?;
        let tile = |order, first, rows| {
            Tile::trusted(scene, rays, start, len)
                .prefetching(upcoming)
                .reordered(order, first, rows)
        };
        let refined = out.trace_in_order(simd, order, &|first, rows| tile(order, first, rows));
        let finish =
            |first, mut out: O| out.finish(simd, &tile(RowOrder::Given, first, out.rows()));
        in_pieces(0, out, TILE, &finish, |(), ()| {});
        Ok(refined)
    }
}

/// The sum of the refined rows, or the error of the lowest row.
fn add(head: Result<usize>, tail: Result<usize>) -> Result<usize> {
    Ok(head? + tail?)
}

/// Makes the tile of some rays, from a place in their new order on.
type Tiles<'a, 't> = &'a (dyn Fn(usize, usize) -> Tile<'t> + Sync);

/// The results of a query that needs its collectors only for the rows that the filter leaves undecided.
pub(super) trait Answers: Split {
    /// Adds the columns that a traversal writes.
    fn add_streams(&self, streams: &mut Streams);

    /// Writes a tile's decisions.
    fn trace(&mut self, simd: &Simd, tile: &Tile);

    /// As [`trace`](Self::trace) for all rows, traced in this `order`. Returns how many were refined.
    fn trace_in_order(&mut self, simd: &Simd, order: RowOrder, tiles: Tiles) -> usize;

    /// Adds a tile's values to its decisions.
    fn finish(&mut self, _: &Simd, _: &Tile) {}
}

/// Fills `sorted` with the decisions of the rays in their new order. Returns how many were refined.
fn trace_sorted<O: Answers>(simd: &Simd, sorted: O, tiles: Tiles) -> usize {
    let work = |first, mut out: O| {
        let tile = tiles(first, out.rows());
        out.trace(simd, &tile);
        tile.refined_rows()
    };
    in_pieces(0, sorted, TILE, &work, |head, tail| head + tail)
}

/// Lends `work` a thread's buffer of `len` values.
fn with_buffer<T: Copy + Default, R>(
    key: &'static std::thread::LocalKey<Cell<Vec<T>>>,
    len: usize,
    work: impl FnOnce(&mut [T]) -> R,
) -> R {
    let mut buffer = key.try_with(Cell::take).unwrap_or_default();
    buffer.resize(len.max(buffer.len()), T::default());
    let result = work(&mut buffer[..len]);
    // This fails only while the thread ends, and then the memory is simply freed.
    let _ = key.try_with(|cell| cell.set(buffer));
    result
}

thread_local! {
    static CLOSEST: Cell<Vec<Closest>> = const { Cell::new(Vec::new()) };
    static FLAGS: Cell<Vec<bool>> = const { Cell::new(Vec::new()) };
    static WORDS: Cell<Vec<u32>> = const { Cell::new(Vec::new()) };
}

impl Answers for HitsMut<'_> {
    fn add_streams(&self, streams: &mut Streams) {
        match &self.t {
            FloatsMut::F32(t) => streams.add_column(t),
            FloatsMut::F64(t) => streams.add_column(t),
        }
        streams.add_column(self.primitives);
        streams.add_column(self.fronts);
    }

    fn trace(&mut self, simd: &Simd, tile: &Tile) {
        with_buffer(&CLOSEST, tile.len, |mut collectors| {
            let scratch = simd.trace_tile(tile, &mut collectors);
            simd.isa().vectorized(
                #[inline(always)]
                || scratch.write_closest(tile, collectors, self),
            );
        });
    }

    fn trace_in_order(&mut self, simd: &Simd, order: RowOrder, tiles: Tiles) -> usize {
        let rows = self.rows();
        let optional = usize::from(self.objects.is_some()) + usize::from(self.instances.is_some());
        with_buffer(&WORDS, (2 + optional) * rows, |words| {
            with_buffer(&FLAGS, rows, |fronts| {
                let (ids, mut words) = words.split_at_mut(rows);
                let mut column =
                    |is_wanted: bool| is_wanted.then(|| words.split_off_mut(..rows)).flatten();
                let mut objects = column(self.objects.is_some());
                let mut instances = column(self.instances.is_some());
                let t = bytemuck::cast_slice_mut(words);
                let sorted = HitsMut {
                    objects: objects.as_deref_mut(),
                    instances: instances.as_deref_mut(),
                    ..HitsMut::plain(t, ids, fronts)
                };
                let refined = trace_sorted(simd, sorted, tiles);
                for columns in [(objects, &mut self.objects), (instances, &mut self.instances)] {
                    if let (Some(sorted), Some(out)) = columns {
                        order.scatter(sorted, out);
                    }
                }
                order.scatter(ids, self.primitives);
                order.scatter(fronts, self.fronts);
                // Any other `t` is worked out afresh.
                if let (FloatsMut::F32(out), false) = (&mut self.t, self.has_details) {
                    order.scatter(t, out);
                }
                refined
            })
        })
    }

    fn finish(&mut self, simd: &Simd, tile: &Tile) {
        finish(simd.isa(), tile, self);
    }
}

impl Answers for &mut [bool] {
    fn add_streams(&self, streams: &mut Streams) {
        streams.add_column(self);
    }

    fn trace(&mut self, simd: &Simd, tile: &Tile) {
        let scratch = simd.trace_tile(tile, &mut &mut [Any::default(); TILE][..tile.len]);
        simd.isa().vectorized(
            #[inline(always)]
            || scratch.write_blocked(self),
        );
    }

    fn trace_in_order(&mut self, simd: &Simd, order: RowOrder, tiles: Tiles) -> usize {
        with_buffer(&FLAGS, self.len(), |sorted| {
            let refined = trace_sorted(simd, &mut *sorted, tiles);
            order.scatter(sorted, self);
            refined
        })
    }
}

impl Answers for &mut [u32] {
    fn add_streams(&self, streams: &mut Streams) {
        streams.add_column(self);
    }

    fn trace(&mut self, simd: &Simd, tile: &Tile) {
        let mut collectors = &mut [Count::default(); TILE][..tile.len];
        let scratch = simd.trace_tile(tile, &mut collectors);
        for ((out, proved), Count(refined)) in self.iter_mut().zip(&scratch.counts).zip(collectors)
        {
            *out = proved + *refined;
        }
    }

    fn trace_in_order(&mut self, simd: &Simd, order: RowOrder, tiles: Tiles) -> usize {
        with_buffer(&WORDS, self.len(), |sorted| {
            let refined = trace_sorted(simd, &mut *sorted, tiles);
            order.scatter(sorted, self);
            refined
        })
    }
}
