//! A query that needs no tree: the caller has chosen one primitive for each ray.

use super::finish::{finish_row, solve_block};
use super::isa::Isa;
use super::solver::{Solved, Solver};
use super::tile::Tile;
use super::{BULK, TILE, in_tiles};
use crate::bits::{SetBits, bits_where, spread_bits};
use crate::error::{Result, check_index};
use crate::geom::{Integers, NONE, Side};
use crate::parallel::Split;
use crate::query::{HitsMut, Rays};
use crate::scene::{Name, SceneData, VisibilityColumns};

const ARRAYS: [&str; 3] = ["objects", "instances", "primitives"];

pub(crate) struct IndexedPairs<'a> {
    pub objects: Integers<'a>,
    pub instances: Integers<'a>,
    pub primitives: Integers<'a>,
}

impl IndexedPairs<'_> {
    pub fn lens(&self) -> [(&'static str, Option<usize>); 3] {
        let columns = [self.objects, self.instances, self.primitives];
        std::array::from_fn(|at| (ARRAYS[at], columns[at].len()))
    }

    #[inline(always)]
    fn get(&self, row: usize) -> Name {
        let Self { objects, instances, primitives } = self;
        Name {
            object: objects.get(row),
            instance: instances.get(row),
            primitive: primitives.get(row),
        }
    }

    /// Whether the first `rows` rows name primitives of `scene`, as [`fill`](Self::fill) requires.
    pub fn check(&self, scene: &SceneData, rows: usize) -> Result<()> {
        let columns =
            VisibilityColumns::default().ignore(Some(self.objects), Some(self.primitives));
        if self.instances.single() == Some(0) && scene.has_ignored(&columns, 0..rows) {
            return Ok(());
        }
        let mut names = (0..rows).map(|row| (row, self.get(row)));
        names.find(|&(_, name)| !name.is_none() && !scene.has(name)).map_or(
            Ok(()),
            |(row, name)| {
                scene.check_exists(name, ARRAYS, row)?;
                let count = scene.instance_count(name.object as usize).unwrap_or(0);
                check_index(name.instance as usize, count, ARRAYS[1], row)
            },
        )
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

    /// Writes each row's name, or [`NONE`] if its ray cannot see that.
    #[inline(always)]
    fn name(&self, tile: &Tile, out: &mut HitsMut) {
        self.primitives.gather(tile.start, out.primitives);
        if tile.scene.may_hide(&tile.rays.visibility) {
            for (index, primitive) in out.primitives.iter_mut().enumerate() {
                let is_seen = || {
                    tile.scene
                        .is_visible(&tile.row(index).visibility(), self.get(tile.start + index))
                };
                *primitive = if *primitive != NONE && is_seen() { *primitive } else { NONE };
            }
        }
        for (column, given) in
            [(&mut out.objects, self.objects), (&mut out.instances, self.instances)]
        {
            let Some(column) = column else { continue };
            given.gather(tile.start, column);
            for (index, &primitive) in column.iter_mut().zip(&*out.primitives) {
                *index |= if primitive == NONE { NONE } else { 0 };
            }
        }
    }
}

#[inline(always)]
fn answer_block(isa: Isa, (tile, solver): (&Tile, &Solver), out: &mut HitsMut, first: usize) {
    let rows = first..tile.len.min(first + BULK);
    let named = bits_where(&out.primitives[rows.clone()], |it| it != NONE);
    let Solved { mut hits, misses, fronts } = solve_block(isa, (tile, solver), out, (first, named));
    if tile.rays.are_on_surface() {
        hits &= !near_rows(tile, out, first, hits);
    }
    spread_bits(fronts & hits, &mut out.fronts[rows]);
    for at in SetBits(named & !hits) {
        let (row, name) = (first + at, out.names(first).get(at));
        let shape = &tile.scene.shape(name);
        let decide =
            || tile.row(row).passing(name, shape).first_contact(&tile.row(row).ray(), shape);
        match (misses >> at & 1 == 0).then(decide).flatten() {
            Some(contact) => {
                out.fronts[row] = contact.side == Side::Front;
                finish_row(tile, out, row);
            }
            None => out.set_miss(row),
        }
    }
}

/// Those of a block's `rows` whose primitives are near their rays' starts or ends.
#[inline(never)]
fn near_rows(tile: &Tile, out: &HitsMut, first: usize, rows: u64) -> u64 {
    let is_near = |&at: &usize| {
        let name = out.names(first).get(at);
        tile.row(first + at).passing(name, &tile.scene.shape(name)).is_near()
    };
    SetBits(rows).filter(is_near).map(|at| 1 << at).sum()
}
