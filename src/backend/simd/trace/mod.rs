//! Ray traversal, with many rays in flight on one thread.
//!
//! Each ray in flight waits in a queue for a node or a leaf, and each queue is drained in a loop of its
//! own that has no data-dependent branch. The rays do not depend on each other, so the processor
//! overlaps their arithmetic and their cache misses. A run of rays that lie side by side flies as one
//! *beam*.

mod alone;
mod beam;
mod flight;
mod hits;
mod leads;
mod queue;
mod slabs;
mod walk;

use std::marker::PhantomData;

use super::Simd;
use super::filter::{Boxes, Spheres, Triangles};
use crate::backend::scalar;
use crate::geom::{Kind, Precision};
use crate::host::cast::Tracer;
use crate::host::collect::{Closest, Collector, Output};
use crate::host::tile::Tile;
use crate::host::{Scratch, Vectorizer, with_scratch};
use crate::query::HitsMut;
use crate::scene::Tree;
use alone::Alone;
use walk::{Memory, Walk};

/// Fewer rays than this are quicker one at a time.
const FLOCK_ROWS: usize = 5;

thread_local! {
    static MEMORY: Scratch<Memory> = const { Scratch::new(None) };
}

/// Runs a kernel for the kind of primitive in a tree.
macro_rules! run_for {
    ($simd:expr, $tree:expr, $kernel:expr) => {
        match $tree.kind {
            Kind::Triangle => $simd.level.run(($kernel, PhantomData::<Triangles>)),
            Kind::Sphere => $simd.level.run(($kernel, PhantomData::<Spheres>)),
            Kind::Box => $simd.level.run(($kernel, PhantomData::<Boxes>)),
        }
    };
}

impl Tracer for Simd {
    fn trace<C: Collector>(&self, tile: &Tile, collectors: &mut [C]) {
        with_scratch(&MEMORY, |memory| {
            self.stage(tile, memory, collectors);
            for tree in &tile.world.trees {
                if const { C::GOAL.wants_one_hit() } && tile.len < FLOCK_ROWS {
                    run_for!(self, tree, Alone(Walk { tile, tree, memory, collectors }));
                } else {
                    self.walk(tile, tree, memory, collectors);
                    self.vectorized(
                        #[inline(always)]
                        || memory.hand_over_leads(tile, tree, collectors),
                    );
                }
            }
        });
    }

    #[inline(always)]
    fn trace_closest(&self, tile: &Tile, collectors: &mut [Closest], out: HitsMut) {
        let is_plain = !out.has_details && out.t.precision() == Precision::F32;
        match (&tile.world.trees[..], tile.world.bodies.all.len()) {
            ([tree], 1) if is_plain && tile.len >= FLOCK_ROWS => with_scratch(
                &MEMORY,
                #[inline(always)]
                |memory| {
                    self.stage(tile, memory, collectors);
                    self.walk(tile, tree, memory, collectors);
                    memory.write_leads(tile, tree, collectors, out);
                },
            ),
            _ => {
                self.trace(tile, collectors);
                out.write(tile, collectors);
            }
        }
    }
}

impl Simd {
    /// Stages a tile, and answers the rays that `f32` cannot hold.
    fn stage<C: Collector>(&self, tile: &Tile, memory: &mut Memory, collectors: &mut [C]) {
        memory.told = Default::default();
        if self.stage_rays(tile, memory) {
            return;
        }
        for index in (0..tile.len).filter(|&index| memory.rays.is_wild(index)) {
            tile.row(index).mark_refined();
            scalar::trace_row(tile.row(index), &mut collectors[index]);
            memory.told[index / 64] |= 1 << (index % 64);
        }
    }

    /// Returns whether no ray is wild.
    fn stage_rays(&self, tile: &Tile, memory: &mut Memory) -> bool {
        self.vectorized(
            #[inline(always)]
            || memory.rays.load(tile),
        )
    }

    fn walk<C: Collector>(
        &self,
        tile: &Tile,
        tree: &Tree,
        memory: &mut Memory,
        collectors: &mut [C],
    ) {
        run_for!(self, tree, Walk { tile, tree, memory, collectors });
    }
}
