//! The primitives within a radius of each point. A sphere, box or capsule counts as solid.

use std::ops::Range;
use std::sync::Mutex;

use super::Query;
use super::isa::Isa;
use super::tally::Tally;
use crate::error::{Result, check_finite, check_not_negative};
use crate::memory::{List, TryGrow};
use crate::parallel::{lock, split_columns};
use crate::predicate::{locate, within};
use crate::query::PointQuery;
use crate::scene::{Name, Placed, SceneData, Visibility};
use crate::vector::Vec3;

/// A tile reports to the tally whenever it has found this many more.
const REPORTED: usize = 1 << 12;

/// The radius is the points' maximum distance.
#[derive(Clone, Copy)]
pub(crate) struct WithinQuery<'a> {
    pub scene: &'a SceneData,
    pub points: &'a PointQuery<'a>,
    pub tally: &'a Tally,
    /// While the tally keeps them: the first row of each tile, and its rows' primitives one after another.
    pub lists: &'a Mutex<Vec<(usize, Vec<Name>)>>,
}

/// The number of each row's primitives.
pub(crate) struct WithinOutput<'a> {
    pub counts: &'a mut [usize],
}

split_columns!(WithinOutput { counts });

#[derive(Default)]
pub(crate) struct TileLists {
    names: List<Name>,
    /// How many the tally has yet to be told of.
    untold: usize,
    /// What the row has found in one cell.
    ids: List<u32>,
}

/// One point's state. It is given only primitives that the point can see.
pub(crate) struct WithinCollector<'a> {
    pub query: &'a WithinQuery<'a>,
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub row: usize,
    pub point: Vec3,
    pub radius: f64,
    pub visibility: Visibility,
    lists: &'a mut TileLists,
    /// Where its names begin in those.
    first: usize,
    pub refined: bool,
}

impl WithinCollector<'_> {
    /// Calls `traverse` with each placed cell that may be near enough.
    #[inline(always)]
    pub fn each_cell(&mut self, traverse: &mut impl FnMut(&mut Self, &Placed)) {
        self.query.scene.around(self.point, &{ self.visibility }, self.radius, &mut |placed| {
            traverse(self, placed);
            self.end_cell(placed);
            self.radius
        });
    }

    /// Takes a primitive of the present cell that is proved to be near enough.
    #[inline(always)]
    pub fn accept(&mut self, id: u32) {
        self.lists.ids.push(id);
    }

    /// Decides one exactly.
    #[inline(never)]
    pub fn examine(&mut self, placed: &Placed, id: u32) {
        let shape = &placed.shape(id);
        if self.radius == f64::INFINITY
            || shape.kind().is_solid() && locate(self.point, shape).is_le()
            || within(self.point, shape, self.radius)
        {
            self.accept(id);
        }
    }

    /// Names what has been found in a cell.
    #[inline]
    pub fn end_cell(&mut self, placed: &Placed) {
        let TileLists { names, ids, .. } = self.lists;
        ids.sort_unstable();
        names.extend(ids.drain(..).map(|id| placed.name(id)));
    }
}

impl WithinQuery<'_> {
    /// A row's point and radius, if it is valid.
    #[inline(always)]
    pub fn row(&self, row: usize) -> Result<(Vec3, f64)> {
        let (point, radius) = (self.points.points.get(row), self.points.max_distance.get(row));
        check_finite(&point, "points", row)?;
        check_not_negative(radius, "radius", row)?;
        self.scene.check_ignored(&self.points.visibility, row).map(|()| (point, radius))
    }
}

impl<'q> Query for WithinQuery<'q> {
    type Output = WithinOutput<'q>;
    type Memory = TileLists;
    type Collector<'a>
        = WithinCollector<'a>
    where
        Self: 'a;

    fn begin_tile(&self, _: Isa, _: Range<usize>) -> Result<TileLists> {
        self.points.advance(0).and(self.tally.add(0)).map(|()| TileLists::default())
    }

    #[inline(always)]
    fn start<'a>(
        &'a self,
        lists: &'a mut TileLists,
        Range { start: row, .. }: Range<usize>,
        _: &WithinOutput,
    ) -> Result<WithinCollector<'a>> {
        let ((point, radius), visibility) = (self.row(row)?, self.points.visibility.get(row));
        let first = lists.names.len();
        Ok(WithinCollector {
            query: self,
            row,
            point,
            radius,
            visibility,
            lists,
            first,
            refined: false,
        })
    }

    fn finish(
        _: Isa,
        collector: &mut WithinCollector,
        out: &mut WithinOutput,
        at: usize,
    ) -> Result<usize> {
        let (query, TileLists { names, untold, ids }) = (collector.query, &mut *collector.lists);
        names.check().and(ids.check())?;
        let (own, is_last) = (&mut names[collector.first..], at + 1 == out.counts.len());
        if !query.scene.is_flat() {
            own.sort_unstable();
        }
        (out.counts[at], *untold) = (own.len(), *untold + own.len());
        if *untold >= REPORTED || is_last {
            query.tally.add(std::mem::take(untold))?;
            query.points.advance(if is_last { at + 1 } else { 0 })?;
            if !query.tally.keeps() {
                names.clear();
            } else if is_last {
                lock(query.lists)
                    .try_push((collector.row - at, std::mem::take(names).into_vec()?))?;
            }
        }
        Ok(collector.refined.into())
    }
}
