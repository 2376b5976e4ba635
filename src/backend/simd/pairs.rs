//! The filter for pairs: eight rows at a time.

use std::cell::Cell;
use std::marker::PhantomData;

use super::filter::{
    Boxes, Filter, Primitives, RayLanes, Rows, Rules, Spheres, Triangles, sum_abs,
};
use super::lanes::{Kernel, Lanes, Mask, Supported};
use crate::bounds::{LARGE, SMALL};
use crate::geom::{Kind, Precision};
use crate::host::pairs::{Pairs, RAY_COLUMNS, StagedPairs, Verdicts};
use crate::host::{Scratch, TILE, with_scratch};
use crate::vector::sub;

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
        let tile = PairTile { pairs, start, len, staged, verdicts };
        match pairs.shapes.kind {
            Kind::Triangle => level.run(Judge(tile, PhantomData::<Triangles>)),
            Kind::Sphere => level.run(Judge(tile, PhantomData::<Spheres>)),
            Kind::Box => level.run(Judge(tile, PhantomData::<Boxes>)),
        }
    });
}

struct PairTile<'a> {
    pairs: &'a Pairs<'a>,
    start: usize,
    len: usize,
    staged: &'a mut StagedPairs,
    verdicts: &'a mut Verdicts,
}

struct Judge<'a, P>(PairTile<'a>, PhantomData<P>);

/// One group of eight rows of some columns.
struct Group<'a> {
    columns: &'a [&'a [[f32; 8]]],
    index: usize,
}

impl<V: Lanes> Rows<V> for Group<'_> {
    #[inline(always)]
    fn row(&self, column: usize) -> V {
        V::load(&self.columns[column][self.index])
    }
}

impl<P: Primitives> Kernel for Judge<'_, P> {
    #[inline(always)]
    fn run<V: Lanes>(self) {
        let PairTile { pairs, start, len, staged, verdicts } = self.0;
        let groups = len.min(TILE).div_ceil(8);
        let numbers = pairs.stage(start, len, staged);
        let mut columns = [&[][..]; crate::host::pairs::MAX_COLUMNS];
        for at in 0..RAY_COLUMNS + P::KIND.width() {
            columns[at] = &numbers[at].as_chunks::<8>().0[..groups];
        }
        let rules = Rules { sides: pairs.rays.sides, solid: pairs.rays.solid };
        let are_segments = pairs.stages_segments();
        let (zero, tolerance) = (V::splat(0.0), V::splat(Precision::F32.tolerance() as f32));
        for index in 0..groups {
            let rays = Group { columns: &columns, index };
            let (origin, head): ([V; 3], _) = (rays.point(0), rays.point(3));
            let direction = if are_segments { sub(head, origin) } else { head };
            let (tmin, tmax, length) = (rays.row(6), rays.row(7), sum_abs(direction));
            let ray = RayLanes { origin, direction, tmin, tmax, length, slack: zero };
            let shapes =
                P::Lanes::<V>::from_table(&Group { columns: &columns[RAY_COLUMNS..], index });
            // Every NaN and infinity among the coordinates reaches this sum.
            let in_range = (shapes.magnitude(origin) + length).lt(V::splat(LARGE))
                & length.gt(V::splat(SMALL));
            let trusted = in_range & zero.le(tmin) & tmax.le(tmax);
            let verdict = shapes.judge(&ray, rules);
            let t = V::select(verdict.sure, verdict.t.value + zero, V::splat(f32::INFINITY));
            verdicts.t.as_chunks_mut().0[index] = t.to_array();
            verdicts.front[index] = (verdict.sure & verdict.front).bits();
            verdicts.rough[index] = verdict.t.error.gt(t * tolerance).bits();
            verdicts.open[index] = (!trusted | verdict.maybe & !verdict.sure).bits();
        }
    }
}
