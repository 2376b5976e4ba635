//! What a thread keeps while it traces a tile, and the answers that are read from that.

use bytemuck::Zeroable;

use super::best_hits::{BLOCKED, BestHits, StagedHit};
use super::candidates::Candidates;
use super::cell_rays::CellRays;
use super::packet::Packets;
use super::ray_stream::RayStream;
use super::refine::RefineQueue;
use super::rows::RowSet;
use super::tile_rays::TileRays;

use crate::backends::stage::Column;
use crate::bits::SetBits;
use crate::driver::TILE;
use crate::driver::collect::{Closest, Collector, RayQueryKind};
use crate::driver::tile::Tile;
use crate::geom::{FloatsMut, NONE, Precision};
use crate::query::HitsMut;
use crate::vector::min;

/// What a thread keeps for a tile.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(in super::super) struct TraceScratch {
    pub(super) rows: TileRays,
    pub(super) best_hits: BestHits,
    /// The crossings that the filter proved, or their [windings](super::Traversal::sums_windings).
    pub counts: Column<u32>,
    pub(super) candidates: Candidates,
    pub(super) deferred: RefineQueue,
    pub(super) packets: Packets,
    pub(super) stream: RayStream,
    /// The rows whose collectors have been given something.
    pub(super) collector_used: RowSet,
    /// The last two primitives that were found to be coplanar, and their instance. Neighbouring rays ask of the same.
    pub(super) coplanar: [u32; 3],
}

impl TraceScratch {
    /// Readies the first `rows` staged rays for their traversals.
    #[inline(always)]
    pub(super) fn reset(&mut self, rows: usize, query_kind: RayQueryKind) {
        let rows = rows.min(TILE);
        (self.collector_used, self.coplanar) = (Default::default(), [NONE; 3]);
        self.rows.slabs.reset(&self.rows.rays, rows);
        match query_kind {
            RayQueryKind::Closest => self.best_hits.clear(rows),
            RayQueryKind::Count | RayQueryKind::Contains => self.counts[..rows].fill(0),
            RayQueryKind::Any | RayQueryKind::All | RayQueryKind::Line => {}
        }
    }

    /// Ends the rays that are known to be `blocked`.
    #[inline(always)]
    pub(super) fn block(&mut self, blocked: &[bool]) {
        let TileRays { rays, slabs, .. } = &mut self.rows;
        for ((limit, &tmax), &is_blocked) in slabs.limit.iter_mut().zip(&rays.tmax).zip(blocked) {
            *limit = if is_blocked { BLOCKED } else { tmax };
        }
    }

    /// Brings a ray's limit down to its collector's, which has been given something.
    #[inline(always)]
    pub(super) fn tighten(&mut self, row: usize, limit: f64) {
        let row = row % TILE;
        self.rows.slabs.limit[row] =
            min(self.rows.rays.staged_t(row, limit), self.rows.slabs.limit[row]);
        self.collector_used[row / 64] |= 1 << (row % 64);
    }
}

/// What is left to read once all trees are traced.
impl TraceScratch {
    /// Writes the closest hits as [`finish`](crate::driver::finish::finish) expects them, and leaves the
    /// collectors as new.
    #[inline(always)]
    pub fn write_closest(&self, tile: &Tile, collectors: &mut [Closest], out: &mut HitsMut) {
        let BestHits { t, error, keys } = &self.best_hits;
        if let (FloatsMut::F32(out), false) = (&mut out.t, out.has_details) {
            let tolerance = Precision::F32.tolerance() as f32;
            for (((out, &t), error), unit) in
                out.iter_mut().zip(t).zip(error).zip(&self.rows.rays.unit)
            {
                // A hit at `tmin` inherits that number's underflow.
                let is_rough = error + f32::MIN_POSITIVE > t * tolerance;
                let rounded = min((f64::from(t) * unit) as f32, f32::MAX);
                let hit = if is_rough { f32::NAN } else { rounded };
                *out = if t == f32::INFINITY { t } else { hit };
            }
        }
        for (front, &key) in out.fronts.iter_mut().zip(keys) {
            *front = (key >= StagedHit::FRONT) & (key != NONE);
        }
        for (id, &key) in out.primitives.iter_mut().zip(keys) {
            *id = if key == NONE { NONE } else { key & !StagedHit::FRONT };
        }
        let base = tile.scene.base();
        if let Some(instances) = &mut out.instances {
            instances
                .iter_mut()
                .zip(keys)
                .for_each(|(out, &key)| *out = if key == NONE { NONE } else { 0 });
        }
        match (&mut out.objects, &base) {
            (Some(objects), Some(base)) => base.members().resolve_all(out.primitives, objects),
            (Some(objects), None) => objects.fill(NONE),
            (None, _) => {}
        }
        for row in self.collector_rows() {
            let (mut closest, best) =
                (std::mem::take(&mut collectors[row]), self.best_hits.get(row));
            if let Some(base) = base.as_ref().filter(|_| best.key != NONE) {
                closest.accept(
                    tile.row(row),
                    CellRays::new(tile, base, None).proved(&self.rows, row, best),
                );
            }
            closest.write(out, row);
        }
    }

    #[inline(always)]
    pub fn write_blocked(&self, out: &mut [bool]) {
        out.iter_mut()
            .zip(&self.rows.slabs.limit)
            .for_each(|(out, &limit)| *out = limit == BLOCKED);
    }

    #[inline(always)]
    pub(super) fn collector_rows(&self) -> impl Iterator<Item = usize> + use<> {
        let words = self.collector_used.into_iter().enumerate();
        words.flat_map(|(word, bits)| SetBits(bits).map(move |bit| (64 * word + bit) % TILE))
    }
}
