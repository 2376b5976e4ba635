//! Answers with a list for each row. The library sees one block at a time, so the whole is checked here.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use bulkcast::{Error, Report, Result};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::batch::{Answer, Batch};
use crate::input::Block;
use crate::memory::fits;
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
        if items > self.granted.max(Self::FEW) && fits(items.saturating_mul(item_bytes)) {
            self.granted = items;
        }
        items <= self.granted.max(Self::FEW)
    }
}

/// Each row's `count`, and flat `columns` with a row for each item that `list` finds.
///
/// As soon as the first blocks suggest that the whole cannot fit, they are dropped, and `count` settles that.
pub fn answer<'py, L: Lists>(
    batch: &Batch<'py>,
    columns: &[Column],
    list: impl Fn(&Block) -> Result<L> + Sync,
    count: impl Fn(&Block) -> Result<(Report, usize)> + Sync,
) -> Answer<'py> {
    // The blocks and the arrays exist together.
    let item_bytes = 2 * columns.iter().map(|it| it.row_bytes(batch.precision)).sum::<usize>();
    let (rows, is_doubtful) = (batch.rows, AtomicBool::new(false));
    let list_all = |tally: Option<Mutex<Tally>>| {
        batch.answer_and_keep(&[COUNT], |block, part| {
            let lists = list(block)?;
            if let Some(mut tally) = tally.as_ref().map(lock) {
                tally.rows += block.rows.len();
                tally.items += lists.items();
                let expected = tally.items as f64 * (rows as f64 / tally.rows as f64);
                if tally.rows < rows && !tally.has_room(expected as usize, item_bytes) {
                    is_doubtful.store(true, Ordering::Relaxed);
                    return Err(Error::Cancelled);
                }
            }
            part.write(COUNT, lists.offsets().windows(2).map(|ends| (ends[1] - ends[0]) as u32));
            Ok((lists.report(), lists))
        })
    };
    let (answer, blocks) = match list_all(Some(Mutex::default())) {
        // Not a signal handler's error. That of a bad row comes again.
        Err(error)
            if is_doubtful.load(Ordering::Relaxed)
                && error.is_instance_of::<PyValueError>(batch.py) =>
        {
            check_count(batch, item_bytes, count)?;
            list_all(None)?
        }
        listed => listed?,
    };
    let flat = batch.flatten(blocks, columns, L::items, |lists, part| lists.write(part))?;
    answer.update(flat.as_mapping())?;
    Ok(answer)
}

fn check_count(
    batch: &Batch,
    item_bytes: usize,
    count: impl Fn(&Block) -> Result<(Report, usize)> + Sync,
) -> PyResult<()> {
    let tally = Mutex::<Tally>::default();
    let counted = batch.answer(&[], |block, _| {
        let ((report, found), mut tally) = (count(block)?, lock(&tally));
        tally.items += found;
        let items = tally.items;
        if tally.has_room(items, item_bytes) {
            return Ok(report);
        }
        let gigabytes = items as f64 * item_bytes as f64 / 1e9;
        Err(Error::TooLarge(format!(
            "the answer has at least {items} rows, which need {gigabytes:.1} GB; ask in smaller batches"
        )))
    });
    counted.map(drop)
}
