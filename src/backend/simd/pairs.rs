//! The filter for pairs: a row for each lane.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;

use super::filter::{
    Boxes, Filter, Primitives, RayLanes, Rows, Rules, Spheres, Triangles, sum_abs,
};
use super::lanes::{Kernel, Lanes, Mask, Supported, TreeLanes};
use crate::bounds::{LARGE, SMALL};
use crate::geom::{Kind, Precision};
use crate::host::pairs::{Flags, PAIR_GROUP, Pairs, RAY_COLUMNS, StagedPairs, Verdicts};
use crate::host::{Scratch, TILE, with_scratch};
use crate::prefetch::prefetch;
use crate::vector::sub;

/// How far ahead each column is prefetched: there are more columns than the hardware follows well.
const PREFETCH_ROWS: usize = 96;

/// Judges `len` rows from `start` on.
pub(super) fn filter(
    level: Supported,
    pairs: &Pairs,
    start: usize,
    len: usize,
    verdicts: &mut Verdicts,
) {
    thread_local! {
        static STAGED: Scratch<StagedPairs> = const { Cell::new(None) };
    }
    with_scratch(&STAGED, |staged| {
        // Whole vectors can be read where the caller has them, and only the rest must be copied.
        let whole = len - len % PAIR_GROUP;
        for rows in [0..whole, whole..len].into_iter().filter(|rows| !rows.is_empty()) {
            let tile = PairTile { pairs, start, rows, staged, verdicts };
            match pairs.shapes.kind {
                Kind::Triangle => level.run(Judge(tile, PhantomData::<Triangles>)),
                Kind::Sphere => level.run(Judge(tile, PhantomData::<Spheres>)),
                Kind::Box => level.run(Judge(tile, PhantomData::<Boxes>)),
            }
        }
    });
}

struct PairTile<'a> {
    pairs: &'a Pairs<'a>,
    start: usize,
    /// The rows to judge, counted from `start`.
    rows: Range<usize>,
    staged: &'a mut StagedPairs,
    verdicts: &'a mut Verdicts,
}

struct Judge<'a, P>(PairTile<'a>, PhantomData<P>);

/// The rows from `start` on of some columns, a lane for each.
struct Group<'a> {
    columns: &'a [&'a [f32]],
    start: usize,
}

impl<V: Lanes> Rows<V> for Group<'_> {
    #[inline(always)]
    fn row(&self, column: usize) -> V {
        let numbers = &self.columns[column][self.start..];
        prefetch(numbers.as_ptr().wrapping_add(PREFETCH_ROWS), 1);
        V::load(numbers)
    }
}

impl<P: Primitives> Kernel for Judge<'_, P> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        self.0.judge::<V::Widest, P>();
    }
}

impl PairTile<'_> {
    #[inline(always)]
    fn judge<V: Lanes, P: Primitives>(self) {
        let Self { pairs, start, rows, staged, verdicts } = self;
        let padded = rows.len().min(TILE).next_multiple_of(PAIR_GROUP);
        let mut columns = pairs.stage(start + rows.start, rows.len(), staged);
        // One length for all lets the compiler check it once.
        for column in &mut columns[..RAY_COLUMNS + P::KIND.width()] {
            *column = &column[..padded];
        }
        let rules = Rules { sides: pairs.rays.sides, solid: pairs.rays.solid };
        let are_segments = pairs.stages_segments();
        let (zero, tolerance) = (V::splat(0.0), V::splat(Precision::F32.tolerance() as f32));
        for start in (0..padded).step_by(V::COUNT) {
            let rays = Group { columns: &columns, start };
            let (origin, head): ([V; 3], _) = (rays.point(0), rays.point(3));
            let direction = if are_segments { sub(head, origin) } else { head };
            let (tmin, tmax, length) = (rays.row(6), rays.row(7), sum_abs(direction));
            let ray = RayLanes { origin, direction, tmin, tmax, length, slack: zero };
            let shapes =
                P::Lanes::<V>::from_table(&Group { columns: &columns[RAY_COLUMNS..], start });
            // Every NaN and infinity among the coordinates reaches this sum.
            let in_range = (shapes.magnitude(origin) + length).lt(V::splat(LARGE))
                & length.gt(V::splat(SMALL));
            let trusted = in_range & zero.le(tmin) & tmax.le(tmax);
            let verdict = shapes.judge(&ray, rules);
            let t = V::select(verdict.sure, verdict.t.value, V::splat(f32::INFINITY));
            let start = rows.start + start;
            t.store(&mut verdicts.t[start..]);
            set::<V>(&mut verdicts.front, start, verdict.sure & verdict.front);
            set::<V>(&mut verdicts.rough, start, verdict.t.error.gt(t * tolerance));
            set::<V>(&mut verdicts.open, start, !trusted | verdict.maybe & !verdict.sure);
        }
    }
}

#[inline(always)]
fn set<V: Lanes>(flags: &mut Flags, start: usize, mask: V::Mask) {
    flags[start / 8..][..V::COUNT / 8].copy_from_slice(&mask.bits().to_le_bytes()[..V::COUNT / 8]);
}
