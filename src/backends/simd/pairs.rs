//! The filter for pairs: a row for each lane.

use std::marker::PhantomData;
use std::ops::Range;

use super::Simd;
use super::filter::{Filter, HitRules, RayLanes, Rows, SimdPrimitive, sum_abs};
use crate::backends::stage::{MAX_COLUMNS, PAIR_GROUP, RAY_COLUMNS, StagedPairs};
use crate::bits::SetBits;
use crate::driver::pairs::{Flags, NextStage, PairCollector, Pairs, Verdicts};
use crate::driver::{Isa, TILE, Traverser};
use crate::error_bounds::{LARGE, SMALL};
use crate::geom::{Precision, Sides};
use crate::lanes::{Kernel, Lanes, Mask, Supported, TreeLanes};
use crate::prefetch::prefetch_later_rows;
use crate::primitive::with_kind;
use crate::query::Details;
use crate::scratch::scratch;
use crate::vector::sub;

/// The rows that the prefilter takes before the filter sees what is left. If that is most of them, the rest of
/// the tile goes straight to the filter.
const RUN: usize = 128;

impl Traverser<Pairs<'_>> for Simd {
    type Memory = ();

    fn traverse(
        &self,
        PairCollector { pairs, rows, verdicts, next }: &mut PairCollector,
        (): &mut (),
    ) {
        // The lanes that give other values decide as well as a filter would.
        if pairs.precision == Precision::F64 || pairs.rays.details != Details::NONE {
            return *next = NextStage::Solve;
        }
        filter(self.level, pairs, rows.start, rows.len(), verdicts);
        *next = NextStage::Refine;
    }
}

/// Classifies `len` rows from `start` on.
pub(super) fn filter(
    level: Supported,
    pairs: &Pairs,
    start: usize,
    len: usize,
    verdicts: &mut Verdicts,
) {
    let staged = &mut *scratch!(StagedPairs);
    (verdicts.rough, verdicts.undecided) = ([0; _], [0; _]);
    // Whole vectors can be read where the caller has them, and only the rest must be copied.
    let whole = len - len % PAIR_GROUP;
    for rows in [0..whole, whole..len].into_iter().filter(|rows| !rows.is_empty()) {
        let columns =
            pairs.stage(Isa { level: Some(level) }, start + rows.start, rows.len(), staged);
        let tile = PairTile { pairs, columns, rows, verdicts };
        with_kind!(pairs.shapes.kind, P => level.run(Classify(tile, PhantomData::<P>)));
    }
}

struct PairTile<'a> {
    pairs: &'a Pairs<'a>,
    columns: [&'a [f32]; MAX_COLUMNS],
    /// The rows of the tile that those hold.
    rows: Range<usize>,
    verdicts: &'a mut Verdicts,
}

struct Classify<'a, P>(PairTile<'a>, PhantomData<P>);

/// The rows from `start` on of some columns, a lane for each.
struct Group<'a> {
    columns: &'a [&'a [f32]],
    start: usize,
}

impl<V: Lanes> Rows<V> for Group<'_> {
    #[inline(always)]
    fn row(&self, column: usize) -> V {
        let numbers = &self.columns[column][self.start..];
        prefetch_later_rows(&numbers[..1], 1);
        V::load(numbers)
    }
}

impl Group<'_> {
    #[inline(always)]
    fn rays<V: Lanes>(&self, are_segments: bool) -> RayLanes<V> {
        let (origin, head): ([V; 3], _) = (self.point(0), self.point(3));
        let direction = if are_segments { sub(head, origin) } else { head };
        let (length, slack) = (sum_abs(direction), V::splat(0.0));
        RayLanes { origin, direction, tmin: self.row(6), tmax: self.row(7), length, slack }
    }

    #[inline(always)]
    fn shapes(&self) -> Self {
        Self { columns: &self.columns[RAY_COLUMNS..], ..*self }
    }
}

impl<P: SimdPrimitive> Kernel for Classify<'_, P> {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        self.0.classify::<V::Widest, P>();
    }
}

impl PairTile<'_> {
    #[inline(always)]
    fn classify<V: Lanes, P: SimdPrimitive>(self) {
        let Self { pairs, mut columns, rows, verdicts } = self;
        let padded = rows.len().min(TILE).next_multiple_of(PAIR_GROUP);
        // One length for all lets the compiler check it once.
        for column in &mut columns[..RAY_COLUMNS + P::WIDTH] {
            *column = &column[..padded];
        }
        let rules = HitRules { sides: pairs.rays.sides, solid: pairs.rays.solid };
        let (columns, are_segments) = (&columns[..RAY_COLUMNS + P::WIDTH], pairs.stages_segments());
        let mut prefilters = rules.sides == Sides::Both && !rules.solid;
        for first in (0..padded).step_by(RUN) {
            let end = padded.min(first + RUN);
            let groups = (end - first) / V::COUNT;
            // A bit for each group of the run that needs the filter.
            let mut undecided = (1 << groups) - 1;
            if prefilters {
                undecided = 0;
                for start in (first..end).step_by(V::COUNT) {
                    let (group, at) = (Group { columns, start }, rows.start + start);
                    let is_undecided = prefilter::<V, P>(&group, are_segments, at, verdicts);
                    undecided |= u64::from(is_undecided) << ((start - first) / V::COUNT);
                }
                prefilters = 3 * undecided.count_ones() as usize <= 2 * groups;
            }
            for start in SetBits(undecided).map(|group| first + group * V::COUNT) {
                let (group, at) = (Group { columns, start }, rows.start + start);
                classify::<V, P>(&group.rays(are_segments), &group.shapes(), rules, at, verdicts);
            }
        }
    }
}

/// Writes the verdicts from row `at` on, unless it returns `true`: some are undecided.
#[inline(always)]
fn prefilter<V: Lanes, P: SimdPrimitive>(
    group: &Group,
    are_segments: bool,
    at: usize,
    verdicts: &mut Verdicts,
) -> bool {
    let (ray, shapes) = (group.rays::<V>(are_segments), group.shapes());
    let Some(seen) = P::Lanes::prefilter(&ray, &shapes) else { return true };
    V::select(seen.hit, seen.t, V::splat(f32::INFINITY)).store(&mut verdicts.t[at..]);
    set::<V>(&mut verdicts.front, at, seen.hit & seen.front);
    (seen.hit | seen.miss).bits() != (1 << V::COUNT) - 1
}

/// Writes the verdicts from row `at` on.
#[inline(always)]
fn classify<V: Lanes, P: SimdPrimitive>(
    ray: &RayLanes<V>,
    shapes: &Group,
    rules: HitRules,
    at: usize,
    verdicts: &mut Verdicts,
) {
    let shapes = P::Lanes::<V>::from_table(shapes);
    // Every NaN and infinity among the coordinates reaches this sum.
    let in_range = (shapes.magnitude(ray.origin) + ray.length).lt(V::splat(LARGE))
        & ray.length.gt(V::splat(SMALL));
    let trusted = in_range & V::splat(0.0).le(ray.tmin) & ray.tmax.le(ray.tmax);
    let (verdict, tolerance) =
        (shapes.classify(ray, rules), V::splat(Precision::F32.tolerance() as f32));
    let t = V::select(verdict.certain, verdict.t.value, V::splat(f32::INFINITY));
    t.store(&mut verdicts.t[at..]);
    set::<V>(&mut verdicts.front, at, verdict.certain & verdict.front);
    set::<V>(&mut verdicts.rough, at, verdict.t.error.gt(t * tolerance));
    set::<V>(&mut verdicts.undecided, at, !trusted | verdict.possible & !verdict.certain);
}

#[inline(always)]
fn set<V: Lanes>(flags: &mut Flags, start: usize, mask: V::Mask) {
    flags[start / 8..][..V::COUNT / 8].copy_from_slice(&mask.bits().to_le_bytes()[..V::COUNT / 8]);
}
