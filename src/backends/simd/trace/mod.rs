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
mod visits;

use std::marker::PhantomData;
use std::ops::Range;

use cell_rays::CellRays;
pub(super) use rows::PACKET;
use scratch::TraceScratch;
pub(crate) use single::trace_one;
use traversal::Traversal;

use super::Simd;
use super::filter::SimdPrimitive;
use crate::backends::Execute;
use crate::backends::stage::StagedRays;
use crate::driver::Traverser;
use crate::driver::collect::{Collectors, RayQueryKind};
use crate::driver::ray::{RayQuery, TileCollector};
use crate::driver::tile::Tile;
use crate::error_bounds::FAR_ORIGIN;
use crate::geom::Frame;
use crate::lanes::{Kernel, TreeLanes};
use crate::primitive::with_kind;
use crate::scene::Placed;
use crate::scratch::{Scratch, scratch};

impl Simd {
    /// Traces a tile's rays through the scene. Each row's answer is that of its collector together with its
    /// best hit or its count in the base, which are returned, and which the collector has not been given.
    pub(super) fn trace_tile(
        &self,
        tile: &Tile,
        collectors: &mut dyn Collectors,
    ) -> Scratch<TraceScratch> {
        self.trace_rest((tile, tile.scene.base()), collectors, &[])
    }

    /// The same for a query that may know some rows to be `blocked`, and may be done with the `base`.
    pub(super) fn trace_rest(
        &self,
        (tile, base): (&Tile, Option<Placed>),
        collectors: &mut dyn Collectors,
        blocked: &[bool],
    ) -> Scratch<TraceScratch> {
        let (mut kept, query_kind) = (scratch!(TraceScratch), collectors.query_kind());
        let scratch = &mut *kept;
        let rays = base.as_ref().map(|base| CellRays::new(tile, base, None));
        let are_near = match &base {
            Some(base) => self.load(&mut scratch.rows.rays, tile, 0..tile.len, &base.cell.frame),
            None => {
                scratch.rows.rays.tmax.fill(-1.0);
                true
            }
        };
        self.isa().vectorized(
            #[inline(always)]
            || {
                scratch.reset(tile.len, query_kind);
                scratch.block(blocked);
                if let Some(rays) = rays.filter(|it| it.is_selective) {
                    rays.write_visibilities(&mut scratch.rows);
                }
                if let Some(base) = base.as_ref().filter(|_| tile.rays.are_on_surface()) {
                    scratch.rows.ends.load(tile, base, &mut scratch.rows.rays);
                }
            },
        );
        if !(are_near && tile.scene.is_flat()) {
            rounds::trace_levels(self, tile, (rays, are_near), scratch, collectors);
        } else if let Some(rays) = rays {
            self.trace_cell(rays, scratch, collectors);
        }
        kept
    }

    /// Stages some `rows` from where they start. Returns whether all are near enough for that.
    fn load(&self, out: &mut StagedRays, tile: &Tile, rows: Range<usize>, frame: &Frame) -> bool {
        out.load(self.isa(), tile, rows, frame, FAR_ORIGIN)
    }

    /// Traces staged rays through each tree of their cell.
    fn trace_cell(
        &self,
        rays: CellRays,
        scratch: &mut TraceScratch,
        collectors: &mut dyn Collectors,
    ) {
        let (isa, query_kind) = (self.isa(), collectors.query_kind());
        for tree in &rays.placed.cell.trees {
            let sums_windings = query_kind == RayQueryKind::Contains
                && !tree.kind.is_solid()
                && rays.placed.members().masks().len() == 1;
            let traversal =
                Traversal { isa, rays, tree, query_kind, sums_windings, scratch, collectors };
            with_kind!(tree.kind, P => self.level.run((traversal, PhantomData::<P>)));
            if sums_windings {
                Traversal { isa, rays, tree, query_kind, sums_windings, scratch, collectors }
                    .forward_windings();
            }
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
            traversal.start_stream::<V>(&rows);
            traversal.trace_stream::<V, P>();
        }
    }
}
