//! Answers with a list for each row. The library sees one block at a time, so the whole is checked here.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use bulkcast::{Answers, Error, Report, Result, has_room};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::batch::{Answer, Batch};
use crate::input::Block;
use crate::table::{Column, Kind, Part};
use crate::threads::lock;

pub const COUNT: Column = Column::new("count", Kind::Index);

/// The library's lists for one block.
pub trait Lists: Send {
    fn offsets(&self) -> &[usize];
    fn report(&self) -> Report;
    /// Into flat columns.
    fn write(&self, part: &mut Part);

    fn items(&self) -> usize {
        self.offsets().last().copied().unwrap_or(0)
    }
}

/// What the blocks so far have found.
#[derive(Default)]
struct Tally {
    rows: usize,
    items: usize,
    /// The most items that are known to fit.
    granted: usize,
}

impl Tally {
    /// Fewer items than this are left to the allocations themselves.
    const FEW: usize = 1 << 16;

    fn has_room(&mut self, items: usize, item_bytes: usize) -> bool {
        if items > self.granted.max(Self::FEW) && has_room(items.saturating_mul(item_bytes)) {
            self.granted = items;
        }
        items <= self.granted.max(Self::FEW)
    }

    /// Adds a block's `items`, and refuses a total that cannot fit.
    fn add(&mut self, items: usize, item_bytes: usize) -> Result<()> {
        self.items += items;
        let items = self.items;
        if self.has_room(items, item_bytes) {
            return Ok(());
        }
        let gigabytes = items as f64 * item_bytes as f64 / 1e9;
        Err(Error::TooLarge(format!(
            "the answer has at least {items} rows, which need {gigabytes:.1} GB; ask in smaller batches"
        )))
    }
}

/// The blocks and the arrays exist together.
fn item_bytes(batch: &Batch, columns: &[Column]) -> usize {
    2 * columns.iter().map(|it| it.row_bytes(batch.precision)).sum::<usize>()
}

/// As [`answer`], where all blocks can be counted before any is listed.
pub fn answer_after_count<'py, L: Lists>(
    batch: &Batch<'py>,
    columns: &[Column],
    count: impl Fn(&Block) -> Result<Answers<u32>> + Sync,
    list: impl Fn(&Block, &Answers<u32>) -> Result<L> + Sync,
) -> Answer<'py> {
    let (item_bytes, tally) = (item_bytes(batch, columns), Mutex::<Tally>::default());
    let (_, counted) = batch.answer_and_keep(&[], |block, _| {
        let counts = count(block)?;
        let items = counts.iter().map(|&count| count as usize).sum();
        lock(&tally).add(items, item_bytes)?;
        Ok((counts.report(), (block.rows.start, counts)))
    })?;
    list_all(batch, columns, |block| {
        list(block, &counted[counted.partition_point(|it| it.0 < block.rows.start)].1)
    })
}

/// Each row's `count`, and flat `columns` with a row for each item that `list` finds.
///
/// As soon as the first blocks suggest that the whole cannot fit, they are dropped, and a pass that keeps none settles that.
pub fn answer<'py, L: Lists>(
    batch: &Batch<'py>,
    columns: &[Column],
    list: impl Fn(&Block) -> Result<L> + Sync,
) -> Answer<'py> {
    let (item_bytes, tally) = (item_bytes(batch, columns), Mutex::<Tally>::default());
    let (rows, is_doubtful) = (batch.rows, AtomicBool::new(false));
    let listed = list_all(batch, columns, |block| {
        let (lists, mut tally) = (list(block)?, lock(&tally));
        tally.rows += block.rows.len();
        tally.items += lists.items();
        let expected = tally.items as f64 * (rows as f64 / tally.rows as f64);
        if tally.rows < rows && !tally.has_room(expected as usize, item_bytes) {
            is_doubtful.store(true, Ordering::Relaxed);
            return Err(Error::Cancelled);
        }
        Ok(lists)
    });
    // Not a signal handler's error. That of a bad row comes again.
    let was_stopped = |error: &PyErr| error.is_instance_of::<PyValueError>(batch.py);
    if !(is_doubtful.into_inner() && listed.as_ref().is_err_and(was_stopped)) {
        return listed;
    }
    let tally = Mutex::<Tally>::default();
    batch.answer(&[], |block, _| {
        let lists = list(block)?;
        lock(&tally).add(lists.items(), item_bytes).map(|()| lists.report())
    })?;
    list_all(batch, columns, list)
}

fn list_all<'py, L: Lists>(
    batch: &Batch<'py>,
    columns: &[Column],
    list: impl Fn(&Block) -> Result<L> + Sync,
) -> Answer<'py> {
    let (answer, blocks) = batch.answer_and_keep(&[COUNT], |block, part| {
        let lists = list(block)?;
        part.write(COUNT, lists.offsets().windows(2).map(|ends| (ends[1] - ends[0]) as u32));
        Ok((lists.report(), lists))
    })?;
    let flat = batch.flatten(blocks, columns, L::items, |lists, part| lists.write(part))?;
    answer.update(flat.as_mapping())?;
    Ok(answer)
}
