//! Writes raw rays' answers: the settled ones as they are, and the pending ones through the collectors.

use super::super::layout::{Brief, Entry, Findings};
use super::RawCast;
use crate::doubles::DoublesKernel;
use crate::error::Result;
use crate::geom::{FloatsMut, NONE, Rays, Side};
use crate::host::Vectorizer;
use crate::host::cast::{Sink, Tracer};
use crate::host::collect::Collector;
use crate::host::tile::Tile;
use crate::parallel::{Split, in_pieces};
use crate::query::HitsMut;
use crate::scene::World;

/// The rows that a thread takes at a time.
const PIECE_ROWS: usize = 1 << 12;

/// The rows that are searched for a pending one at once.
const GROUP: usize = 32;

/// A chunk's findings, whose records are briefs of `width` words.
#[derive(Clone, Copy)]
struct Briefs<'a> {
    findings: Findings<'a>,
    width: usize,
}

/// Answers a chunk, and returns how many of its rows were refined.
pub(super) fn fill(cast: &RawCast, findings: Findings, out: Sink) -> Result<usize> {
    let briefs = Briefs { findings, width: cast.width() };
    let work = |mut row: usize, mut out: Sink| {
        write_settled(cast.world, briefs.words(row, out.rows()), &mut out);
        let mut refined = 0;
        while let Some(settled) = briefs.next_pending(row, out.rows()) {
            (row, out) = (row + settled, out.split_at(settled).1);
            // A ray that comes back from the device is a batch of its own.
            let (rays, len) = if cast.buffer.is_some() {
                (briefs.returned_ray(row, cast.rays), 1)
            } else {
                let run = (row..row + out.rows()).take_while(|&row| briefs.get(row).is_pending());
                (*cast.rays, run.count())
            };
            let (pending, rest) = out.split_at(len);
            refined += pending.fill(cast.world, &rays, row, &briefs)?;
            (row, out) = (row + len, rest);
        }
        Ok(refined)
    };
    in_pieces(findings.start, out, PIECE_ROWS, &work, &|head, tail| Ok(head? + tail?))
}

/// Pending rows may get any value.
fn write_settled(world: &World, words: &[u32], out: &mut Sink) {
    let values = words.iter().map(|&word| Brief(word).value());
    match out {
        Sink::Closest(hits) => write_hits(world, words.as_chunks().0, hits),
        Sink::Any(out) => out.iter_mut().zip(values).for_each(|(out, value)| *out = value != 0),
        Sink::Count(out) => out.iter_mut().zip(values).for_each(|(out, value)| *out = value),
        Sink::All(_) | Sink::Contains(_) => unreachable!("a brief cannot hold crossings"),
    }
}

fn write_hits(world: &World, briefs: &[[u32; 2]], hits: &mut HitsMut) {
    let hit = |word: u32| {
        let value = Brief(word).value();
        (if value == Entry::ID_BITS { NONE } else { value & Entry::ID_BITS }, value >= Entry::FRONT)
    };
    // The commonest case, in loops that have no branch on hit or miss.
    if let (FloatsMut::F32(ts), false, 1) = (&mut hits.t, hits.has_details, world.bodies.all.len())
    {
        ts.iter_mut().zip(briefs).for_each(|(t, &[_, bits])| *t = f32::from_bits(bits));
        hits.primitives.iter_mut().zip(briefs).for_each(|(id, &[word, _])| *id = hit(word).0);
        hits.fronts.iter_mut().zip(briefs).for_each(|(front, &[word, _])| *front = hit(word).1);
        return;
    }
    for (row, &[word, bits]) in briefs.iter().enumerate() {
        match hit(word) {
            _ if Brief(word).is_pending() => {}
            (NONE, _) => hits.set_miss(row),
            (id, front) => {
                let t = f32::from_bits(bits).into();
                hits.set(row, t, world.bodies.resolve(id), Side::front_if(front));
            }
        }
    }
}

impl<'a> Briefs<'a> {
    /// Those of `len` rows of the batch, from `row` on.
    fn words(self, row: usize, len: usize) -> &'a [u32] {
        &self.findings.records[(row - self.findings.start) * self.width..][..len * self.width]
    }

    fn get(self, row: usize) -> Brief {
        Brief(self.words(row, 1)[0])
    }

    /// How many rows from `row` on come before a pending one, if one of the next `len` is.
    fn next_pending(self, row: usize, len: usize) -> Option<usize> {
        // No early exit within a group, so that the loop vectorises.
        let has_pending = |words: &[u32]| {
            let all = match self.width {
                1 => words.iter().fold(0, |all, word| all | word),
                _ => words.as_chunks::<2>().0.iter().fold(0, |all, [word, _]| all | word),
            };
            Brief(all).is_pending()
        };
        let group = self.words(row, len).chunks(GROUP * self.width).position(has_pending)?;
        (group * GROUP..len).find(|&index| self.get(row + index).is_pending())
    }

    /// A pending row's full record, and what follows it in the list.
    fn filed(self, row: usize) -> &'a [Entry] {
        &self.findings.list[self.get(row).value() as usize - 1..]
    }

    /// The ray that follows a pending row's record, standing for every row.
    fn returned_ray<'r>(self, row: usize, options: &Rays<'r>) -> Rays<'r> {
        let [[ox, oy, oz, tmin], [hx, hy, hz, tmax]]: [[f32; 4]; 2] =
            [1, 2].map(|index| bytemuck::cast(self.filed(row)[index]));
        let (origins, heads) = ([ox, oy, oz].into(), [hx, hy, hz].into());
        Rays { origins, heads, ..options.tmin(tmin).tmax(tmax) }
    }
}

impl Vectorizer for Briefs<'_> {
    fn in_doubles<R>(&self, kernel: impl DoublesKernel<R>) -> R {
        self.findings.in_doubles(kernel)
    }
}

/// For tiles of pending rows.
impl Tracer for Briefs<'_> {
    fn trace<C: Collector>(&self, tile: &Tile, collectors: &mut [C]) {
        for (index, collector) in collectors.iter_mut().enumerate() {
            let row = tile.start + index;
            // Only a closest hit has any use for `t`.
            let unit = self.words(row, 1).get(1).map_or(1.0, |&bits| f32::from_bits(bits).into());
            self.findings.replay(tile.row(index), Some(self.filed(row)[0]), unit, collector);
        }
    }
}
