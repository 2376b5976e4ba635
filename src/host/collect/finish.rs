//! Gives a tile's closest hits their full accuracy and their details.

use bytemuck::Zeroable;

use super::Closest;
use crate::bits::SetBits;
use crate::geom::NONE;
use crate::host::bulk::{BULK, TrianglePairs};
use crate::host::tile::Tile;
use crate::host::{Scratch, with_scratch};
use crate::predicate::{Surface, VALUE_ERROR, quick_surface, quick_t};
use crate::query::HitsMut;

/// Fewer hits are quicker to finish one by one.
const FEWEST: usize = 4;

#[derive(Zeroable)]
struct Room {
    pairs: TrianglePairs,
    t: [f64; BULK],
    /// The point, the normal, `u` and `v`.
    surfaces: [[f64; BULK]; 8],
}

#[inline(always)]
pub(super) fn finish_hits(tile: &Tile, collectors: &mut [Closest], out: &mut HitsMut) {
    thread_local! {
        static ROOM: Scratch<Room> = const { Scratch::new(None) };
    }
    let (tolerance, mut next) = (out.t.precision().tolerance(), 0);
    while next < collectors.len() {
        let (mut rows, mut ids, mut len) = ([0; BULK], [0; BULK], 0);
        while next < collectors.len() && len < BULK {
            let best = &collectors[next].best;
            (rows[len], ids[len]) = (next as u16, best.id);
            len += usize::from(best.is_rough(tolerance) | out.has_details & (best.id != NONE));
            next += 1;
        }
        let mut left = u64::MAX.unbounded_shr((BULK - len) as u32);
        if len >= FEWEST {
            left = with_scratch(
                &ROOM,
                #[inline(always)]
                |room| {
                    room.pairs.gather(tile, &rows[..len], &ids[..len]);
                    room.evaluate(tile, len, out.has_details);
                    room.write(tile, &rows[..len], collectors, out)
                },
            );
        }
        for row in SetBits(left).map(|at| usize::from(rows[at])) {
            collectors[row].best.finish(tile.row(row), out, row);
        }
    }
}

impl Room {
    /// The first rung alone, in loops that vectorise. `t` is NaN where that is not enough.
    #[inline(always)]
    fn evaluate(&mut self, tile: &Tile, len: usize, has_details: bool) {
        let len = len.next_multiple_of(8).min(BULK);
        for at in 0..len {
            self.t[at] = quick_t(&self.pairs.ray(tile, at), &self.pairs.triangle(at));
        }
        for at in 0..if has_details { len } else { 0 } {
            let (numbers, is_accurate) =
                quick_surface(&self.pairs.ray(tile, at), &self.pairs.triangle(at));
            for (column, number) in self.surfaces.iter_mut().zip(numbers) {
                column[at] = number;
            }
            self.t[at] = if is_accurate { self.t[at] } else { f64::NAN };
        }
    }

    /// Returns a bit for each of `rows` that is still unfinished.
    #[inline(always)]
    fn write(
        &self,
        tile: &Tile,
        rows: &[u16],
        collectors: &mut [Closest],
        out: &mut HitsMut,
    ) -> u64 {
        let mut left = 0;
        for (at, (&row, &t)) in rows.iter().zip(&self.t).enumerate() {
            if t.is_nan() {
                left |= 1 << at;
                continue;
            }
            let best = &mut collectors[usize::from(row)].best;
            (best.t, best.error) = (t, t * VALUE_ERROR);
            if out.has_details {
                let [x, y, z, nx, ny, nz, u, v] = self.surfaces.each_ref().map(|column| column[at]);
                let surface = Surface {
                    point: [x, y, z],
                    normal: [nx, ny, nz],
                    uv: Some([u, v]),
                    face: None,
                };
                best.write_surface(tile, surface, out, row.into());
            }
        }
        left
    }
}
