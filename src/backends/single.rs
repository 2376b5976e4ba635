//! Rays one at a time, on the CPU, with none of a batch's set-up.

use super::scalar::trace_row;
use crate::driver::Isa;
use crate::driver::collect::{Any, Closest, Collector, Count};
use crate::driver::finish::KnownHit;
use crate::driver::tile::Tile;
use crate::error::Result;

use crate::query::{BackendKind, Hit, Layout, Rays};
use crate::scene::SceneData;

/// One row of a batch, and the scene that it is cast at.
pub(crate) struct SingleRay<'a> {
    isa: Isa,
    tile: Tile<'a>,
}

impl<'a> SingleRay<'a> {
    #[inline(always)]
    pub fn new(isa: Isa, scene: &'a SceneData, rays: &'a Rays, row: usize) -> Self {
        Self { isa, tile: Tile::trusted(scene, rays, row, 1) }
    }

    #[inline(always)]
    fn trace<C: Collector>(&self) -> Result<C> {
        let (row, mut collector) = (self.tile.row(0), C::default());
        if self.tile.rays.visibility.ignores() {
            row.check()?;
        }
        #[cfg(feature = "simd")]
        if let Some(level) = self.isa.level {
            if super::simd::trace_one(level, row, &mut collector) {
                return Ok(collector);
            }
            row.mark_refined();
        }
        row.check()?;
        trace_row(row, &mut std::slice::from_mut(&mut collector));
        Ok(collector)
    }

    /// Gives `take` the closest hit, with the values of `layout`, not yet rounded to its precision. A plain hit
    /// and a miss each have their own call, which is compiled to what they need.
    #[inline(always)]
    pub fn closest<R>(&self, layout: Layout, take: impl FnOnce(Option<Hit>) -> R) -> Result<R> {
        let (name, side, t) = self.trace::<Closest>()?.result(layout.precision);
        Ok(if name.is_none() {
            take(None)
        } else if layout.is_plain() && !t.is_nan() {
            take(Some(Hit::plain(t, name, side)))
        } else {
            take(Some(self.solve(KnownHit { scene: self.tile.scene, name, side }, layout)))
        })
    }

    #[inline(never)]
    fn solve(&self, known: KnownHit, layout: Layout) -> Hit {
        let (t, surface) =
            known.values(&self.tile.row(0).ray(), layout.precision, layout.has_details());
        let hit = Hit::plain(t, known.name, known.side);
        surface.map_or(hit, |surface| hit.with(&surface, layout.details))
    }

    #[inline(always)]
    pub fn any(&self) -> Result<bool> {
        self.trace().map(|Any(is_hit)| is_hit)
    }

    /// The ray must not be solid.
    #[inline(always)]
    pub fn count(&self) -> Result<u32> {
        self.trace().map(|Count(count)| count)
    }

    /// 1 if a filter left one of its decisions undecided, or else 0.
    #[inline(always)]
    pub fn refined_rows(&self) -> usize {
        if self.isa.backend() == BackendKind::Scalar { 0 } else { self.tile.refined_rows() }
    }
}
