//! Refuses records that no shader of ours can have written, before anything is indexed by them.

use super::layout::{ChunkResults, CompactRecord, Entry};
use super::shader::Task;
use crate::driver::collect::RayQueryKind;
use crate::error::{Error, Result};
use crate::parallel::in_pieces;

/// The records that a thread takes at a time.
const PIECE_ROWS: usize = 1 << 14;

/// What a chunk's records must be like.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub task: Task,
    /// The number of primitives that they may name.
    pub ids: u32,
}

pub(super) fn faulty() -> Error {
    Error::Device("a shader returned a faulty record".into())
}

impl Form {
    /// With `returns_rays`, a pending row's ray follows its record.
    pub fn verify(self, results: ChunkResults, rows: usize, returns_rays: bool) -> Result<()> {
        let width = results.records.len() / rows;
        let is_sound = |start: usize, piece: &mut [()]| {
            let words = &results.records[start * width..][..piece.len() * width];
            let is_whole = |record: &Entry| self.is_whole(*record, results.list);
            match self.task {
                Task::Pairs | Task::SweepPairs(_) => true,
                Task::Cast(_) | Task::Nearest | Task::Sweep(_) => {
                    bytemuck::cast_slice(words).iter().all(is_whole)
                }
                Task::RawCast(query_kind) => words.iter().step_by(width).all(|&word| {
                    let (record, size) = (CompactRecord(word), if returns_rays { 3 } else { 1 });
                    if record.is_pending() {
                        let first = (record.value() as usize).wrapping_sub(1);
                        let entries = results.list.get(first..).and_then(|it| it.get(..size));
                        return entries.is_some_and(|it| is_whole(&it[0]));
                    }
                    let id = record.value() & Entry::ID_BITS;
                    (query_kind != RayQueryKind::Closest)
                        | (id < self.ids)
                        | (record.value() == Entry::ID_BITS)
                }),
            }
        };
        let are_sound = in_pieces(0, &mut vec![(); rows][..], PIECE_ROWS, &is_sound, |a, b| a & b);
        if are_sound { Ok(()) } else { Err(faulty()) }
    }

    /// Whether a record's chain ends, and all of it names primitives that exist.
    #[inline]
    fn is_whole(self, record: Entry, list: &[Entry]) -> bool {
        if record.is_abandoned() {
            return true;
        }
        let holds_count = matches!(
            self.task,
            Task::Cast(RayQueryKind::Count) | Task::RawCast(RayQueryKind::Count)
        );
        let is_named =
            |entry: Entry| entry.id() < self.ids && entry.numbers.iter().all(|it| !it.is_nan());
        let (mut entry, mut end) = (record, list.len());
        // Each candidate links to one that was listed before it.
        while let Some(index) = entry.next() {
            if index >= end || !is_named(list[index]) {
                return false;
            }
            (entry, end) = (list[index], index);
        }
        record.tag == 0 || holds_count || is_named(record)
    }
}
