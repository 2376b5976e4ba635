//! Staged queries of scenes that have two levels. The host traverses the top and stages each row for the cells that it
//! reaches, and the device traverses those. That goes in rounds, so that what a row finds cuts its way short.

use std::ops::Range;

use bytemuck::Pod;

use super::chunk::Passes;
use super::context::Context;
use super::layout::{ChunkResults, Entry, Options};
use super::scene::DeviceScene;
use super::shader::Task;
use super::staged::{self, StagedQuery};
use super::stream::{self, Batch};
use crate::driver::{Isa, Query, TILE, Traverser, drive, in_tiles};
use crate::error::Result;
use crate::memory::{self, TryGrow};
use crate::parallel::{Split, in_pieces};
use crate::query::Report;
use crate::scene::{Placed, Placement, SceneData, Visibility};
use crate::vector::min;

/// The most rows whose findings are held at once.
const BLOCK: usize = 1 << 18;

/// The most visits of one round.
const MOST_VISITS: usize = 1 << 21;

/// The most placements that a row visits in the first round. Each further round allows four times as many.
const FIRST_QUOTA: usize = 2;

/// A query's part in that.
pub(super) trait CellQuery: Sync {
    /// A row as the shader reads it, and what turns its entries into the caller's units.
    type Row: Pod + Send + Sync;
    type Scale: Copy + Send + Sync;

    fn scene(&self) -> &SceneData;
    fn visibility(&self, row: usize) -> Visibility;
    fn check(&self, rows: Range<usize>) -> Result<()>;

    /// What runs on a cell that has poses or has none, and a first guess at each visit's candidates.
    fn plan(&self, is_posed: bool) -> (Task, f64);

    /// Adds its own options to these, likewise.
    fn options(&self, _is_posed: bool, options: Options) -> Options {
        options
    }

    /// Calls `visit` with the cells that a row may reach within `limit`, as [`SceneData::along`] does.
    fn search(&self, row: usize, limit: f64, visit: &mut dyn FnMut(&Placed) -> f64);

    /// `None` if `f32` cannot hold it.
    fn stage(&self, row: usize, placed: &Placed, limit: f64) -> Option<(Self::Row, Self::Scale)>;

    /// The limit that a [proved](Entry::PROVED) record sets.
    fn limit_after(&self, record: Entry, scale: Self::Scale) -> f64;
}

/// A row in one cell.
struct Visit<S> {
    placement: Placement,
    /// What the device found, unless the host has to traverse the cell.
    found: Option<(S, Vec<Entry>)>,
}

struct RowState<Q: CellQuery> {
    visits: Vec<Visit<Q::Scale>>,
    /// The staged rows of the last of them, which the device has yet to see.
    staged: Vec<Option<Q::Row>>,
    limit: f64,
    is_finished: bool,
}

/// What the device found for a block of rows.
pub(super) struct Findings<'a, Q: CellQuery> {
    query: &'a Q,
    start: usize,
    rows: Vec<RowState<Q>>,
}

/// A row's scale in one cell and its entries there, unless the device left it to the host.
type Found<'a, S> = Option<(S, &'a [Entry])>;

impl<Q: CellQuery> Findings<'_, Q> {
    /// Each cell that a row has visited, and what was found there.
    pub fn of(&self, row: usize) -> impl Iterator<Item = (Placed<'_>, Found<'_, Q::Scale>)> {
        let (scene, visibility) = (self.query.scene(), self.query.visibility(row));
        self.rows[row - self.start].visits.iter().filter_map(move |Visit { placement, found }| {
            let found = found.as_ref().map(|(scale, entries)| (*scale, &entries[..]));
            Some((scene.seen(*placement, &visibility)?, found))
        })
    }
}

pub(super) fn run<'a, C: CellQuery, Q: Query>(
    resident: &DeviceScene,
    (cells, query): (&'a C, &Q),
    Batch { mut start, mut out }: Batch<Q::Output>,
) -> Result<Report>
where
    Findings<'a, C>: Traverser<Q>,
{
    let (context, mut report) = (&*resident.context, stream::report(0, 0));
    while out.rows() > 0 {
        let len = out.rows().min(BLOCK);
        let check = |first, piece: &mut [()]| cells.check(first..first + piece.len()).map(|()| 0);
        in_tiles(start, &mut vec![(); len][..], TILE, &check)?;
        let rows = find(context, resident, cells, start..start + len)?;
        let findings = Findings { query: cells, start, rows };
        let (head, tail) = out.split_at(len);
        let refined = stream::trusting(|| drive(query, &findings, Isa::best(), start, head))?;
        report = report.then(stream::report(refined, len));
        (start, out) = (start + len, tail);
    }
    Ok(report)
}

fn find<Q: CellQuery>(
    context: &Context,
    resident: &DeviceScene,
    query: &Q,
    rows: Range<usize>,
) -> Result<Vec<RowState<Q>>> {
    let fresh = |_| RowState {
        visits: Vec::new(),
        staged: Vec::new(),
        limit: f64::INFINITY,
        is_finished: false,
    };
    let (mut states, mut quota): (Vec<RowState<Q>>, _) =
        (memory::collect(rows.clone().map(fresh))?, FIRST_QUOTA);
    loop {
        let mut live =
            memory::collect(rows.clone().zip(&mut states).filter(|(_, it)| !it.is_finished))?;
        if live.is_empty() {
            return Ok(states);
        }
        for live in live.chunks_mut(MOST_VISITS.div_ceil(quota)) {
            let advance = |_, piece: &mut [(usize, &mut RowState<Q>)]| {
                piece.iter_mut().try_for_each(|(row, state)| state.advance(query, *row, quota))
            };
            in_pieces(0, &mut *live, TILE, &advance, Result::and)?;
            run_round(context, resident, query, live)?;
        }
        quota = quota.saturating_mul(4);
    }
}

impl<Q: CellQuery> RowState<Q> {
    /// Stages up to `quota` further visits.
    fn advance(&mut self, query: &Q, row: usize, quota: usize) -> Result<()> {
        let mut done = memory::collect(self.visits.iter().map(|visit| visit.placement))?;
        let mut room = Ok(());
        done.sort_unstable();
        self.is_finished = true;
        query.search(row, self.limit, &mut |placed| {
            if self.limit < 0.0 || done.binary_search(&placed.placement).is_ok() {
                return self.limit;
            }
            room = room.and(self.staged.try_grow(1)).and(self.visits.try_grow(1));
            if self.staged.len() == quota || room.is_err() {
                self.is_finished = false;
                return -1.0;
            }
            let (staged, scale) = query.stage(row, placed, self.limit).unzip();
            self.staged.push(staged);
            self.visits.push(Visit {
                placement: placed.placement,
                found: scale.map(|it| (it, Vec::new())),
            });
            self.limit
        });
        Ok(room?)
    }
}

/// Sends the staged visits through the device, cell by cell.
fn run_round<Q: CellQuery>(
    context: &Context,
    resident: &DeviceScene,
    query: &Q,
    live: &mut [(usize, &mut RowState<Q>)],
) -> Result<()> {
    let mut all = Vec::new();
    for (at, (_, RowState { visits, staged, .. })) in live.iter_mut().enumerate() {
        for (visit, row) in (visits.len() - staged.len()..).zip(staged.drain(..)) {
            all.try_extend(row.map(|row| {
                (Placement { instance: 0, ..visits[visit].placement }, at, visit, row)
            }))?;
        }
    }
    all.sort_unstable_by_key(|&(cell, at, visit, _)| (cell, at, visit));
    for run in all.chunk_by(|a, b| a.0 == b.0) {
        let (cell, rows) = (run[0].0, memory::collect(run.iter().map(|it| it.3))?);
        let is_posed = query.scene().placed(cell).pose.is_some();
        let (dispatch, mut found) =
            (Dispatch { resident, query, cell, is_posed, rows }, memory::filled(None, run.len())?);
        staged::run(context, &dispatch, Batch { start: 0, out: &mut found[..] })?;
        for (&(_, at, visit, _), entries) in run.iter().zip(found) {
            let RowState { visits, limit, .. } = &mut *live[at].1;
            let found = &mut visits[visit].found;
            *found = found.take().zip(entries).map(|((scale, _), entries)| (scale, entries));
            if let Some((scale, entries)) = found
                && let Some(&record) = entries.first().filter(|it| it.link == Entry::RECORD)
            {
                *limit = min(query.limit_after(record, *scale), *limit);
            }
        }
    }
    Ok(())
}

/// The staged visits of one cell.
struct Dispatch<'a, Q: CellQuery> {
    resident: &'a DeviceScene,
    query: &'a Q,
    cell: Placement,
    is_posed: bool,
    rows: Vec<Q::Row>,
}

impl<Q: CellQuery> StagedQuery for Dispatch<'_, Q> {
    type Row = Q::Row;
    type Out<'o> = &'o mut [Option<Vec<Entry>>];

    fn passes(&self, _: &Context) -> Result<Passes<'_>> {
        self.resident.passes(self.query.plan(self.is_posed).0, self.cell)
    }

    fn options(&self, options: Options) -> Options {
        self.query.options(self.is_posed, options)
    }

    fn density(&self) -> f64 {
        self.query.plan(self.is_posed).1
    }

    fn stage(&self, start: usize, rows: &mut [Q::Row]) -> Result<()> {
        rows.copy_from_slice(&self.rows[start..][..rows.len()]);
        Ok(())
    }

    fn finish(&self, results: ChunkResults, out: Self::Out<'_>) -> Result<usize> {
        for (out, &record) in out.iter_mut().zip(results.records_from(results.start)) {
            *out = results.entries(record).map(Iterator::collect);
        }
        Ok(0)
    }
}
