//! Ray traversal: as a stream of unrelated rays, as packets, or one ray alone.
//!
//! In the stream, each ray in flight waits in a queue for a node or a leaf, and each queue is drained in a
//! loop of its own that has no data-dependent branch. The rays do not depend on each other, so the
//! processor overlaps their arithmetic and their cache misses.

mod collectors;
mod flight;
mod hits;
mod leads;
mod packet;
mod queue;
mod single;
mod slabs;
mod walk;

use std::marker::PhantomData;

use super::Simd;
use super::filter::{Boxes, Spheres, Triangles};
use crate::doubles::DoublesKernel;
use crate::geom::Kind;
use crate::host::cast::Tracer;
use crate::host::collect::Collector;
use crate::host::tile::Tile;
use crate::host::{Scratch, Vectorizer, with_scratch};
use collectors::Collectors;
pub(super) use packet::PACKET;
pub(super) use walk::Memory;
use walk::Walk;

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

impl Simd {
    /// Walks a tile's rays through every tree, and lends `read` what that left. Each row's answer is that
    /// of its collector together with its lead or its count, which the collector has not heard of.
    #[inline(always)]
    pub(super) fn walk<C: Collector, R>(
        &self,
        tile: &Tile,
        mut collectors: &mut [C],
        read: impl FnOnce(&mut Memory, &mut [C]) -> R,
    ) -> R {
        thread_local! {
            static MEMORY: Scratch<Memory> = const { Scratch::new(None) };
        }
        with_scratch(&MEMORY, |memory| {
            self.walk_trees(tile, memory, &mut collectors);
            read(memory, collectors)
        })
    }

    fn walk_trees(&self, tile: &Tile, memory: &mut Memory, collectors: &mut dyn Collectors) {
        let goal = collectors.goal();
        self.vectorized(
            #[inline(always)]
            || memory.stage(tile, goal, collectors),
        );
        for tree in &tile.world.trees {
            run_for!(self, tree, Walk { tile, tree, goal, memory, collectors });
        }
    }
}

/// The traversal for queries whose collectors hear of every hit: all crossings, and inside or outside.
pub(super) struct EveryHit(pub Simd);

impl Vectorizer for EveryHit {
    #[inline(always)]
    fn vectorized<R>(&self, work: impl FnOnce() -> R) -> R {
        self.0.vectorized(work)
    }

    #[inline(always)]
    fn in_doubles<R>(&self, kernel: impl DoublesKernel<R>) -> R {
        self.0.in_doubles(kernel)
    }
}

impl Tracer for EveryHit {
    fn trace<C: Collector>(&self, tile: &Tile, collectors: &mut [C]) {
        const { assert!(C::GOAL.lists_hits()) };
        self.0.walk(tile, collectors, |_, _| {});
    }
}
