//! Refuses what no shader of ours can have written, before anything is indexed by it.

use bytemuck::{Zeroable, cast_slice_mut};

use super::chunk::{Completed, Passes};
use super::layout::Entry;
use super::shader::{Task, WORKGROUP};
use crate::error::{Error, Result};
use crate::memory::try_resize;
use crate::parallel::in_pieces;

/// The records that a thread takes at a time.
const PIECE_ROWS: usize = 1 << 13;

pub(super) fn faulty() -> Error {
    Error::Device("a shader returned a faulty record".into())
}

fn unanswered() -> Error {
    Error::Device("a shader left rows unanswered".into())
}

/// Also reads the records of staged rows, and sorts the pending ones among raw rows.
pub(super) fn chunk(chunk: &mut Completed, passes: &Passes) -> Result<()> {
    match passes.task {
        Task::Raw(_) | Task::Patch => raw(chunk),
        _ => staged(chunk, passes),
    }
}

fn raw(chunk: &mut Completed) -> Result<()> {
    fn are_distinct_rows<const N: usize>(list: &mut [Entry], rows: u32) -> bool {
        let (pending, rest) = list.as_chunks_mut::<N>();
        pending.sort_unstable_by_key(|it| it[0].link);
        let rise = pending.is_sorted_by(|a, b| a[0].link < b[0].link);
        rest.is_empty() && rise && pending.last().is_none_or(|it| it[0].link < rows)
    }
    let (options, list) = (chunk.plan.options(), &mut chunk.buffers.host_list);
    if chunk.header.reported != options.rows.div_ceil(WORKGROUP) {
        return Err(unanswered());
    }
    let check =
        if options.returns_rays != 0 { are_distinct_rows::<3> } else { are_distinct_rows::<1> };
    if check(list, options.rows) { Ok(()) } else { Err(faulty()) }
}

fn staged(chunk: &mut Completed, &Passes { ref each, task, ids, .. }: &Passes) -> Result<()> {
    const WORDS: usize = size_of::<Entry>() / size_of::<u32>();
    let (mut records, passes) =
        (std::mem::take(&mut chunk.buffers.host_records), each.len() as u32);
    try_resize(&mut records, chunk.rows().len(), Entry::zeroed())?;
    let fetch = |start: usize, records: &mut [Entry]| {
        let words = WORDS * start..WORDS * (start + records.len());
        chunk.records(words, |words| cast_slice_mut(records).copy_from_slice(words))?;
        if records.iter().fold(0, |faults, it| faults | it.link ^ passes) & Entry::PASS_BITS != 0 {
            return Err(unanswered());
        }
        let is_sound = matches!(task, Task::Pairs | Task::SweepPairs(_) | Task::Cap)
            || records.iter().all(|&record| is_whole(record, &chunk.buffers.host_list, ids));
        if is_sound { Ok(()) } else { Err(faulty()) }
    };
    in_pieces(0, &mut records[..], PIECE_ROWS, &fetch, Result::and)?;
    chunk.buffers.host_records = records;
    Ok(())
}

/// Whether a record's chain ends, and all of it names one of `ids` primitives.
#[inline]
fn is_whole(record: Entry, list: &[Entry], ids: u32) -> bool {
    if record.is_abandoned() {
        return true;
    }
    let is_named = |entry: Entry| entry.id() < ids && entry.numbers.iter().all(|it| !it.is_nan());
    let (mut entry, mut end) = (record, list.len());
    // Each candidate links to one that was listed before it.
    while let Some(index) = entry.next() {
        if index >= end || !is_named(list[index]) {
            return false;
        }
        (entry, end) = (list[index], index);
    }
    record.tag == 0 || is_named(record)
}
