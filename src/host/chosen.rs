//! A traversal that needs no tree: the caller has chosen one primitive for each ray.

use super::cast::Tracer;
use super::collect::Collector;
use super::sift::Doubts;
use super::tile::Tile;
use super::{Scratch, Vectorizer, with_scratch};
use crate::error::{Result, check_index};
use crate::geom::{Integers, Kind, NONE};
use crate::scene::World;

pub(crate) struct Chosen<'a, V> {
    pub objects: Integers<'a>,
    pub primitives: Integers<'a>,
    pub vectorizer: V,
}

impl<V> Chosen<'_, V> {
    /// Whether the first `rows` rows name primitives of `world`, as tracing requires.
    pub fn check(&self, world: &World, rows: usize) -> Result<()> {
        let bodies = &world.bodies.all;
        (0..rows).try_for_each(|row| {
            let Some((object, primitive)) = self.get(row) else { return Ok(()) };
            check_index(object as usize, bodies.len(), "objects", row)?;
            check_index(primitive as usize, bodies[object as usize].len(), "primitives", row)
        })
    }

    #[inline(always)]
    fn get(&self, row: usize) -> Option<(u32, u32)> {
        Some((self.objects.get(row), self.primitives.get(row))).filter(|&(_, it)| it != NONE)
    }
}

impl<V: Vectorizer> Vectorizer for Chosen<'_, V> {
    #[inline(always)]
    fn vectorized<R>(&self, work: impl FnOnce() -> R) -> R {
        self.vectorizer.vectorized(work)
    }
}

impl<V: Vectorizer> Tracer for Chosen<'_, V> {
    #[inline(always)]
    fn trace<C: Collector>(&self, tile: &Tile, collectors: &mut [C]) {
        thread_local! {
            static DOUBTS: Scratch<Doubts> = const { Scratch::new(None) };
        }
        let bodies = &tile.world.bodies;
        with_scratch(
            &DOUBTS,
            #[inline(always)]
            |doubts| {
                for index in 0..tile.len {
                    if let Some((object, primitive)) = self.get(tile.start + index)
                        && let (row, id) = (tile.row(index), bodies.id(object, primitive))
                        && row.admits(id)
                    {
                        match bodies.all[object as usize].kind {
                            Kind::Triangle => doubts.push(index, id),
                            _ => collectors[index].examine(row, id),
                        }
                    }
                    if !doubts.has_room_for(1) || index + 1 == tile.len {
                        let verdicts = doubts.sift(tile);
                        let _ = doubts.settle(verdicts, tile, collectors);
                    }
                }
            },
        );
    }
}
