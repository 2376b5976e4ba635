//! A query that needs no tree: the caller has chosen one primitive for each ray.

use super::finish::{finish_row, solve_block};
use super::isa::Isa;
use super::solver::{Solved, Solver};
use super::tile::Tile;
use super::{BULK, TILE, in_tiles};
use crate::bits::{SetBits, bits_where, spread_bits};
use crate::error::Result;
use crate::geom::{Integers, NONE, Side};
use crate::parallel::Split;
use crate::predicate::first_contact;
use crate::query::{HitsMut, Rays};
use crate::scene::SceneData;

pub(crate) struct IndexedPairs<'a> {
    pub objects: Integers<'a>,
    pub primitives: Integers<'a>,
}

impl IndexedPairs<'_> {
    /// Whether the first `rows` rows name primitives of `scene`, as [`fill`](Self::fill) requires.
    pub fn check(&self, scene: &SceneData, rows: usize) -> Result<()> {
        scene.first_unknown((self.objects, self.primitives), 0..rows).map_or(Ok(()), |row| {
            scene.check_exists(
                (self.objects.get(row), self.primitives.get(row)),
                ["objects", "primitives"],
                row,
            )
        })
    }

    /// Answers all rows. None counts as refined, since no `f32` filter sees them.
    pub fn fill(&self, isa: Isa, scene: &SceneData, rays: &Rays, out: HitsMut) -> Result<usize> {
        in_tiles(0, out, TILE, &|start, mut out: HitsMut| {
            isa.vectorized(
                #[inline(always)]
                || {
                    let tile = Tile::checked(isa, scene, rays, start, out.rows())?;
                    self.name(&tile, &mut out);
                    let solver = Solver::new(rays, start);
                    for first in (0..tile.len).step_by(BULK) {
                        answer_block(isa, (&tile, &solver), &mut out, first);
                    }
                    Ok(0)
                },
            )
        })
    }

    /// Writes each row's object and primitive, or [`NONE`] if its ray cannot see that.
    #[inline(always)]
    fn name(&self, tile: &Tile, out: &mut HitsMut) {
        self.primitives.gather(tile.start, out.primitives);
        for (index, primitive) in out.primitives.iter_mut().enumerate() {
            if tile.is_selective && *primitive != NONE {
                let id = tile.scene.id(self.objects.get(tile.start + index), *primitive);
                *primitive = if tile.row(index).is_visible(id) { *primitive } else { NONE };
            }
        }
        if let Some(objects) = &mut out.objects {
            self.objects.gather(tile.start, objects);
            for (object, &primitive) in objects.iter_mut().zip(&*out.primitives) {
                *object |= if primitive == NONE { NONE } else { 0 };
            }
        }
    }
}

#[inline(always)]
fn answer_block(isa: Isa, (tile, solver): (&Tile, &Solver), out: &mut HitsMut, first: usize) {
    let rows = first..tile.len.min(first + BULK);
    let named = bits_where(&out.primitives[rows.clone()], |it| it != NONE);
    let Solved { hits, misses, fronts } = solve_block(isa, (tile, solver), out, (first, named));
    spread_bits(fronts & hits, &mut out.fronts[rows]);
    for at in SetBits(named & !hits) {
        let (row, object) = (first + at, out.objects.as_ref().map_or(0, |all| all[first + at]));
        let shape = tile.scene.shape_of((object, out.primitives[row]));
        let decide = || first_contact(&tile.row(row).ray(), &shape);
        match (misses >> at & 1 == 0).then(decide).flatten() {
            Some(contact) => {
                out.fronts[row] = contact.side == Side::Front;
                finish_row(tile, out, row);
            }
            None => out.set_miss(row),
        }
    }
}
