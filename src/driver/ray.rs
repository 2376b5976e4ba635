//! Rays against a scene: closest, any, count, all and contains.

use std::ops::Range;

use super::collect::{
    All, Any, Closest, Collectors, Contains, ContainsOutput, Count, RayQueryKind,
};
use super::finish::finish;
use super::inside::{CandidateList, Candidates};
use super::isa::Isa;
use super::tile::{Tile, check};
use super::{Query, TILE};
use crate::error::Result;
use crate::parallel::Split;
use crate::query::{CrossingsMut, HitsMut, Rays};
use crate::scene::SceneData;

/// Where a ray query's results go, which also says what is asked.
pub(crate) enum RayOutput<'a> {
    Closest(HitsMut<'a>),
    Any(&'a mut [bool]),
    Count(&'a mut [u32]),
    All(CrossingsMut<'a>),
    Contains(ContainsOutput<'a>),
    Candidates(Candidates<'a>),
}

/// Evaluates `$body` for whichever columns the output holds, with `$wrap` as its variant.
macro_rules! each_output {
    ($output:expr, $out:ident, $wrap:pat => $body:expr) => {
        each_output!(@ $output, $out, $wrap, $body, Closest Any Count All Contains Candidates)
    };
    (@ $output:expr, $out:ident, $wrap:pat, $body:expr, $($variant:ident)*) => {
        match $output {
            $(RayOutput::$variant($out) => {
                let $wrap = RayOutput::$variant;
                $body
            })*
        }
    };
}

impl RayOutput<'_> {
    pub fn query_kind(&self) -> RayQueryKind {
        match self {
            Self::Closest(_) => RayQueryKind::Closest,
            Self::Any(_) => RayQueryKind::Any,
            Self::Count(_) => RayQueryKind::Count,
            Self::All(_) => RayQueryKind::All,
            Self::Contains(_) => RayQueryKind::Contains,
            Self::Candidates(_) => RayQueryKind::Line,
        }
    }
}

impl Split for RayOutput<'_> {
    type Reborrowed<'s>
        = RayOutput<'s>
    where
        Self: 's;
    fn rows(&self) -> usize {
        each_output!(self, out, _ => out.rows())
    }

    fn split_at(self, row: usize) -> (Self, Self) {
        each_output!(self, out, wrap => {
            let (head, tail) = Split::split_at(out, row);
            (wrap(head), wrap(tail))
        })
    }

    fn reborrow(&mut self) -> RayOutput<'_> {
        each_output!(self, out, wrap => wrap(out.reborrow()))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct RayQuery<'a> {
    pub scene: &'a SceneData,
    pub rays: &'a Rays<'a>,
}

/// A collector for each ray of a tile. Only the list for the query's kind is used.
#[derive(Default)]
pub(crate) struct CollectorLists {
    closest: Vec<Closest>,
    any: Vec<Any>,
    count: Vec<Count>,
    all: Vec<All>,
    contains: Vec<Contains>,
    candidates: CandidateList,
}

/// A whole tile's rays, which a backend may trace in any order or all at once.
pub(crate) struct TileCollector<'a> {
    tile: Tile<'a>,
    query_kind: RayQueryKind,
    lists: &'a mut CollectorLists,
}

impl TileCollector<'_> {
    pub fn lend(&mut self, trace: impl FnOnce(&Tile, &mut dyn Collectors)) {
        let CollectorLists { closest, any, count, all, contains, candidates } = &mut *self.lists;
        let collectors: &mut dyn Collectors = match self.query_kind {
            RayQueryKind::Closest => &mut &mut closest[..],
            RayQueryKind::Any => &mut &mut any[..],
            RayQueryKind::Count => &mut &mut count[..],
            RayQueryKind::All => &mut &mut all[..],
            RayQueryKind::Contains => &mut &mut contains[..],
            RayQueryKind::Line => candidates,
        };
        trace(&self.tile, collectors);
    }
}

impl<'q> Query for RayQuery<'q> {
    type Output = RayOutput<'q>;
    type Memory = CollectorLists;
    type Collector<'a>
        = TileCollector<'a>
    where
        Self: 'a;

    const STEP_ROWS: usize = TILE;

    fn begin_tile(&self, isa: Isa, rows: Range<usize>) -> Result<CollectorLists> {
        check(isa, self.scene, self.rays, rows.start, rows.len())
            .map(|()| CollectorLists::default())
    }

    fn start<'a>(
        &'a self,
        lists: &'a mut CollectorLists,
        rows: Range<usize>,
        out: &RayOutput,
    ) -> Result<TileCollector<'a>> {
        let len = rows.len();
        match out {
            RayOutput::Closest(_) => lists.closest.resize(len, Closest::default()),
            RayOutput::Any(_) => lists.any.resize(len, Any::default()),
            RayOutput::Count(_) => lists.count.resize(len, Count::default()),
            RayOutput::All(out) => lists.all = All::with_room(out)?,
            RayOutput::Contains(_) => lists.contains.resize(len, Contains::default()),
            RayOutput::Candidates(_) => {}
        }
        Ok(TileCollector {
            tile: Tile::trusted(self.scene, self.rays, rows.start, len),
            query_kind: out.query_kind(),
            lists,
        })
    }

    fn finish(
        isa: Isa,
        collector: &mut TileCollector,
        out: &mut RayOutput,
        _: usize,
    ) -> Result<usize> {
        let TileCollector { tile, lists, .. } = collector;
        match out {
            RayOutput::Closest(out) => {
                lists.closest.iter().enumerate().for_each(|(at, closest)| closest.write(out, at));
                finish(isa, tile, out);
            }
            RayOutput::Any(out) => {
                out.iter_mut().zip(&lists.any).for_each(|(out, any)| *out = any.0)
            }
            RayOutput::Count(out) => {
                out.iter_mut().zip(&lists.count).for_each(|(out, count)| *out = count.0)
            }
            RayOutput::All(out) => lists
                .all
                .iter_mut()
                .enumerate()
                .try_for_each(|(at, all)| all.write(tile.row(at), out))?,
            RayOutput::Candidates(out) => (out.take)(tile, &lists.candidates)?,
            RayOutput::Contains(ContainsOutput { places, rule }) => {
                for (at, (out, point)) in places.iter_mut().zip(&mut lists.contains).enumerate() {
                    point.check()?;
                    *out = point.place(tile.row(at), *rule);
                }
            }
        }
        Ok(tile.refined_rows())
    }
}
