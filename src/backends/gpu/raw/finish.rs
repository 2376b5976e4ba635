//! Writes raw rays' answers: the final ones as they are, and the pending ones through the collectors.

use super::RawCast;
use crate::backends::gpu::HAS_BASE;
use crate::backends::gpu::cast::{replay, seen_base};
use crate::backends::gpu::layout::{ChunkResults, CompactRecord, Entry};
use crate::driver::ray::{RayOutput, RayQuery, TileCollector};
use crate::driver::{Isa, Traverser, drive, in_tiles};
use crate::error::Result;
use crate::geom::{FloatsMut, NONE, Side};
use crate::parallel::Split;
use crate::query::{HitsMut, Rays};
use crate::scene::SceneData;

/// The rows that a thread takes at a time.
const PIECE_ROWS: usize = 1 << 12;

/// The rows that are searched for a pending one at once.
const GROUP: usize = 32;

/// A chunk's results, whose records are compact records of `width` words.
#[derive(Clone, Copy)]
pub(super) struct CompactRecords<'a> {
    pub results: ChunkResults<'a>,
    pub width: usize,
}

/// Answers a chunk, and returns how many of its rows were refined.
pub(super) fn fill(cast: &RawCast, results: ChunkResults, out: RayOutput) -> Result<usize> {
    let compact = CompactRecords { results, width: cast.width() };
    let work = |mut row: usize, mut out: RayOutput| {
        write_final(cast.scene, compact.words(row, out.rows()), &mut out);
        let mut refined = 0;
        while let Some(finished) = compact.next_pending(row, out.rows()) {
            (row, out) = (row + finished, out.split_at(finished).1);
            // A ray that comes back from the device is a batch of its own.
            let (rays, len) = if cast.buffer.is_some() {
                (compact.returned_ray(row, cast.rays), 1)
            } else {
                let run = (row..row + out.rows()).take_while(|&row| compact.get(row).is_pending());
                (*cast.rays, run.count())
            };
            let (pending, rest) = out.split_at(len);
            refined += drive(
                &RayQuery { scene: cast.scene, rays: &rays },
                &compact,
                Isa::best(),
                row,
                pending,
            )?;
            (row, out) = (row + len, rest);
        }
        Ok(refined)
    };
    in_tiles(results.start, out, PIECE_ROWS, &work)
}

/// Pending rows may get any value.
fn write_final(scene: &SceneData, words: &[u32], out: &mut RayOutput) {
    let values = words.iter().map(|&word| CompactRecord(word).value());
    match out {
        RayOutput::Closest(hits) => write_hits(scene, words.as_chunks().0, hits),
        RayOutput::Any(out) => {
            out.iter_mut().zip(values).for_each(|(out, value)| *out = value != 0)
        }
        RayOutput::Count(out) => out.iter_mut().zip(values).for_each(|(out, value)| *out = value),
        RayOutput::All(_) | RayOutput::Contains(_) => {
            unreachable!("a compact record cannot hold crossings")
        }
    }
}

fn write_hits(scene: &SceneData, compact: &[[u32; 2]], hits: &mut HitsMut) {
    let hit = |word: u32| {
        let value = CompactRecord(word).value();
        (if value == Entry::ID_BITS { NONE } else { value & Entry::ID_BITS }, value >= Entry::FRONT)
    };
    // The commonest case, in loops that have no branch on hit or miss.
    let has_more = hits.has_details || scene.naming() != Default::default();
    if let (FloatsMut::F32(ts), false) = (&mut hits.t, has_more) {
        ts.iter_mut().zip(compact).for_each(|(t, &[_, bits])| *t = f32::from_bits(bits));
        hits.primitives.iter_mut().zip(compact).for_each(|(id, &[word, _])| *id = hit(word).0);
        hits.fronts.iter_mut().zip(compact).for_each(|(front, &[word, _])| *front = hit(word).1);
        return;
    }
    let base = scene.base().expect(HAS_BASE);
    for (row, &[word, bits]) in compact.iter().enumerate() {
        match hit(word) {
            _ if CompactRecord(word).is_pending() => {}
            (NONE, _) => hits.set_miss(row),
            (id, front) => {
                let t = f32::from_bits(bits).into();
                hits.set(row, t, base.name(id), Side::front_if(front));
            }
        }
    }
}

impl<'a> CompactRecords<'a> {
    /// Those of `len` rows of the batch, from `row` on.
    fn words(self, row: usize, len: usize) -> &'a [u32] {
        &self.results.records[(row - self.results.start) * self.width..][..len * self.width]
    }

    fn get(self, row: usize) -> CompactRecord {
        CompactRecord(self.words(row, 1)[0])
    }

    /// How many rows from `row` on come before a pending one, if one of the next `len` is.
    fn next_pending(self, row: usize, len: usize) -> Option<usize> {
        // No early exit within a group, so that the loop vectorises.
        let has_pending = |words: &[u32]| {
            let all = match self.width {
                1 => words.iter().fold(0, |all, word| all | word),
                _ => words.as_chunks::<2>().0.iter().fold(0, |all, [word, _]| all | word),
            };
            CompactRecord(all).is_pending()
        };
        let group = self.words(row, len).chunks(GROUP * self.width).position(has_pending)?;
        (group * GROUP..len).find(|&index| self.get(row + index).is_pending())
    }

    /// A pending row's full record, and what follows it in the list.
    fn full_record(self, row: usize) -> &'a [Entry] {
        &self.results.list[self.get(row).value() as usize - 1..]
    }

    /// The origin, `tmin`, head and `tmax` that follow a pending row's record.
    pub fn returned_numbers(self, row: usize) -> [f32; 8] {
        bytemuck::cast([1, 2].map(|index| self.full_record(row)[index]))
    }

    /// That ray, standing for every row.
    fn returned_ray<'r>(self, row: usize, options: &Rays<'r>) -> Rays<'r> {
        let [ox, oy, oz, tmin, hx, hy, hz, tmax] = self.returned_numbers(row);
        let (origins, heads) = ([ox, oy, oz].into(), [hx, hy, hz].into());
        Rays { origins, heads, ..options.tmin(tmin).tmax(tmax) }
    }
}

/// For tiles of pending rows.
impl Traverser<RayQuery<'_>> for CompactRecords<'_> {
    type Memory = ();

    fn traverse(&self, collector: &mut TileCollector, (): &mut ()) {
        collector.lend(|tile, collectors| {
            for (index, row) in (tile.start..tile.start + tile.len).enumerate() {
                // Only a closest hit has any use for `t`.
                let unit =
                    self.words(row, 1).get(1).map_or(1.0, |&bits| f32::from_bits(bits).into());
                let found =
                    self.results.entries(self.full_record(row)[0]).map(|it| ([0.0, unit], it));
                replay(&seen_base(tile.row(index)), tile.row(index), found, collectors);
            }
        });
    }
}
