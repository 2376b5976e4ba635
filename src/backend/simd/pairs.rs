//! The filter for pairs: a row for each lane.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;

use super::filter::glance::{at_spheres, at_triangles};
use super::filter::{
    Boxes, Filter, Primitives, RayLanes, Rows, Rules, Spheres, Triangles, sum_abs,
};
use super::lanes::{Kernel, Lanes, Mask, Supported, TreeLanes};
use crate::bits::SetBits;
use crate::bounds::{LARGE, SMALL};
use crate::geom::{Kind, Precision, Sides};
use crate::host::pairs::{Flags, PAIR_GROUP, Pairs, RAY_COLUMNS, StagedPairs, Verdicts};
use crate::host::{Scratch, TILE, with_scratch};
use crate::prefetch::prefetch_later_rows;
use crate::vector::sub;

/// The rows that are glanced at before the filter sees what is left. If that is most of them, the rest of
/// the tile goes straight to the filter.
const RUN: usize = 128;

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
        (verdicts.rough, verdicts.open) = ([0; _], [0; _]);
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
        let (columns, are_segments) =
            (&columns[..RAY_COLUMNS + P::KIND.width()], pairs.stages_segments());
        let mut glances = P::KIND != Kind::Box && rules.sides == Sides::Both && !rules.solid;
        for first in (0..padded).step_by(RUN) {
            let end = padded.min(first + RUN);
            let groups = (end - first) / V::COUNT;
            // A bit for each group of the run that needs the filter.
            let mut undecided = (1 << groups) - 1;
            if glances {
                undecided = 0;
                for start in (first..end).step_by(V::COUNT) {
                    let (group, at) = (Group { columns, start }, rows.start + start);
                    let is_open = glance::<V, P>(&group, are_segments, at, verdicts);
                    undecided |= u64::from(is_open) << ((start - first) / V::COUNT);
                }
                glances = 3 * undecided.count_ones() as usize <= 2 * groups;
            }
            for start in SetBits(undecided).map(|group| first + group * V::COUNT) {
                let (group, at) = (Group { columns, start }, rows.start + start);
                judge::<V, P>(&group.rays(are_segments), &group.shapes(), rules, at, verdicts);
            }
        }
    }
}

/// Writes the verdicts from row `at` on, unless it returns `true`: some are undecided.
#[inline(always)]
fn glance<V: Lanes, P: Primitives>(
    group: &Group,
    are_segments: bool,
    at: usize,
    verdicts: &mut Verdicts,
) -> bool {
    let (ray, shapes) = (group.rays::<V>(are_segments), group.shapes());
    let seen = if P::KIND == Kind::Triangle {
        at_triangles(&ray, &shapes)
    } else {
        at_spheres(&ray, &shapes)
    };
    V::select(seen.hit, seen.t, V::splat(f32::INFINITY)).store(&mut verdicts.t[at..]);
    set::<V>(&mut verdicts.front, at, seen.hit & seen.front);
    (seen.hit | seen.miss).bits() != (1 << V::COUNT) - 1
}

/// Writes the verdicts from row `at` on.
#[inline(always)]
fn judge<V: Lanes, P: Primitives>(
    ray: &RayLanes<V>,
    shapes: &Group,
    rules: Rules,
    at: usize,
    verdicts: &mut Verdicts,
) {
    let shapes = P::Lanes::<V>::from_table(shapes);
    // Every NaN and infinity among the coordinates reaches this sum.
    let in_range = (shapes.magnitude(ray.origin) + ray.length).lt(V::splat(LARGE))
        & ray.length.gt(V::splat(SMALL));
    let trusted = in_range & V::splat(0.0).le(ray.tmin) & ray.tmax.le(ray.tmax);
    let (verdict, tolerance) =
        (shapes.judge(ray, rules), V::splat(Precision::F32.tolerance() as f32));
    let t = V::select(verdict.sure, verdict.t.value, V::splat(f32::INFINITY));
    t.store(&mut verdicts.t[at..]);
    set::<V>(&mut verdicts.front, at, verdict.sure & verdict.front);
    set::<V>(&mut verdicts.rough, at, verdict.t.error.gt(t * tolerance));
    set::<V>(&mut verdicts.open, at, !trusted | verdict.maybe & !verdict.sure);
}

#[inline(always)]
fn set<V: Lanes>(flags: &mut Flags, start: usize, mask: V::Mask) {
    flags[start / 8..][..V::COUNT / 8].copy_from_slice(&mask.bits().to_le_bytes()[..V::COUNT / 8]);
}
