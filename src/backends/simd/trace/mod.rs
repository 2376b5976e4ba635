//! Ray traversal: as a stream of unrelated rays, as packets, or one ray alone.
//!
//! In the stream, each ray in flight waits in a queue for a node or a leaf, and each queue is drained in a
//! loop of its own that has no data-dependent branch. The rays do not depend on each other, so the
//! processor overlaps their arithmetic and their cache misses.

mod best_hits;
mod candidates;
mod cell_rays;
mod packet;
mod packet_leaf;
mod packets;
mod queue;
mod ray_stream;
mod refine;
mod rounds;
mod rows;
mod scratch;
mod single;
mod slabs;
mod stream;
mod tile_rays;
mod top;
mod traversal;
mod triangle_soa;

use std::marker::PhantomData;

use cell_rays::CellRays;
pub(super) use rows::PACKET;
use scratch::TraceScratch;
pub(crate) use single::trace_one;
use traversal::Traversal;

use super::Simd;
use super::filter::SimdPrimitive;
use crate::backends::Execute;
use crate::driver::Traverser;
use crate::driver::collect::Collectors;
use crate::driver::ray::{RayQuery, TileCollector};
use crate::driver::tile::Tile;
use crate::error_bounds::FAR_ORIGIN;
use crate::lanes::{Kernel, TreeLanes, apart};
use crate::primitive::with_kind;
use crate::scratch::{Scratch, scratch};

impl Simd {
    /// Traces a tile's rays through the scene. Each row's answer is that of its collector together with its
    /// best hit or its count in the base, which are returned, and which the collector has not been given.
    pub(super) fn trace_tile(
        &self,
        tile: &Tile,
        collectors: &mut dyn Collectors,
    ) -> Scratch<TraceScratch> {
        let (mut kept, query_kind) = (scratch!(TraceScratch), collectors.query_kind());
        let (scratch, mut are_near) = (&mut *kept, true);
        if let Some(base) = &tile.scene.base() {
            let rays = CellRays::new(tile, base, None);
            self.isa().vectorized(
                #[inline(always)]
                || {
                    are_near = scratch.rows.rays.load(tile, &base.cell.frame, FAR_ORIGIN);
                    scratch.reset(tile.len, query_kind);
                    if rays.is_selective {
                        rays.write_visibilities(&mut scratch.rows);
                    }
                },
            );
            self.trace_cell(rays, scratch, collectors);
        } else {
            scratch.rows.rays.tmax.fill(-1.0);
            scratch.reset(tile.len, query_kind);
        }
        if !(are_near && tile.scene.is_flat()) {
            rounds::trace_placements(self, tile, (scratch, are_near), collectors);
        }
        kept
    }

    /// Traces staged rays through each tree of their cell.
    fn trace_cell(
        &self,
        rays: CellRays,
        scratch: &mut TraceScratch,
        collectors: &mut dyn Collectors,
    ) {
        let query_kind = collectors.query_kind();
        for tree in &rays.placed.cell.trees {
            let traversal = Traversal { rays, tree, query_kind, scratch, collectors };
            with_kind!(tree.kind, P => self.level.run((traversal, PhantomData::<P>)));
        }
    }
}

/// For the queries whose collectors take every hit: all crossings, and inside or outside.
impl Traverser<RayQuery<'_>> for Simd {
    type Memory = ();

    fn traverse(&self, collector: &mut TileCollector, (): &mut ()) {
        collector.lend(|tile, collectors| {
            debug_assert!(collectors.query_kind().lists_hits());
            self.trace_tile(tile, collectors);
        });
    }
}

impl<P: SimdPrimitive> Kernel for (Traversal<'_>, PhantomData<P>) {
    #[inline(always)]
    fn run<V: TreeLanes>(self) {
        let mut traversal = self.0;
        let mut rows = traversal.live_rows::<V::Widest>();
        traversal.trace_packets::<V, P>(&mut rows);
        if rows.iter().any(|&bits| bits != 0) {
            apart!(
                V,
                traversal.scratch.rows.slabs.prepare_stream(&traversal.scratch.rows.rays, &rows)
            );
            traversal.scratch.stream.start(traversal.tree, &rows);
            traversal.trace_stream::<V, P>();
        }
    }
}
