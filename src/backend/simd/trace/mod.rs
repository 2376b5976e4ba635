//! Ray traversal, with many rays in flight on one thread.
//!
//! Each ray in flight waits in a queue for a node or a leaf, and each queue is drained in a loop of its
//! own that has no data-dependent branch. The rays do not depend on each other, so the processor
//! overlaps their arithmetic and their cache misses.

mod flight;
mod hits;
mod state;
mod walk;

use std::marker::PhantomData;

use super::Simd;
use super::filter::{Boxes, Spheres, Triangles};
use crate::backend::scalar;
use crate::geom::Kind;
use crate::host::cast::Tracer;
use crate::host::collect::Collector;
use crate::host::sift::Sieve;
use crate::host::tile::Tile;
use crate::host::{Scratch, with_scratch};
use state::{Memory, Stage};
use walk::Walk;

impl Tracer for Simd {
    fn trace<C: Collector>(&self, tile: &Tile, collectors: &mut [C]) {
        thread_local! {
            static MEMORY: Scratch<Memory> = const { Scratch::new(None) };
        }
        with_scratch(&MEMORY, |memory| {
            self.level.run(Stage { tile, memory });
            for tree in &tile.world.trees {
                let walk = Walk { tile, tree, memory, collectors, sieve: Sieve::default() };
                match tree.kind {
                    Kind::Triangle => self.level.run((walk, PhantomData::<Triangles>)),
                    Kind::Sphere => self.level.run((walk, PhantomData::<Spheres>)),
                    Kind::Box => self.level.run((walk, PhantomData::<Boxes>)),
                }
            }
            if memory.has_wild_rays {
                for index in (0..tile.len).filter(|&index| memory.rays.is_wild(index)) {
                    tile.row(index).mark_refined();
                    scalar::trace_row(tile.row(index), &mut collectors[index]);
                }
            }
        });
    }
}
