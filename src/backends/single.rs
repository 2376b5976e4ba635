//! Rays one at a time, on the CPU, with none of a batch's set-up.

use std::cell::Cell;

use super::scalar::trace_row;
use crate::driver::Isa;
use crate::driver::collect::{Any, Closest, Collector, Collectors, Count};
use crate::driver::finish::KnownHit;
use crate::driver::tile::{Row, Tile};
use crate::error::Result;

use crate::query::{BackendKind, Hit, Layout, Rays};
use crate::scene::SceneData;

/// One row of a batch, and the scene that it is cast at.
pub(crate) struct SingleRay<'a> {
    isa: Isa,
    scene: &'a SceneData,
    rays: &'a Rays<'a>,
    row: usize,
    is_refined: Cell<bool>,
}

impl<'a> SingleRay<'a> {
    #[inline(always)]
    pub fn new(isa: Isa, scene: &'a SceneData, rays: &'a Rays, row: usize) -> Self {
        Self { isa, scene, rays, row, is_refined: Cell::new(false) }
    }

    #[inline(always)]
    fn trace<C: Collector>(&self) -> Result<C> {
        #[cfg(feature = "simd")]
        if let Some(level) = self.isa.level {
            let ray = (self.scene, self.rays, self.row);
            return super::simd::trace_one(level, ray, |trace| self.collect(trace));
        }
        self.collect(&mut trace_row)
    }

    /// Checks the ray, and has `trace` fill a collector.
    #[inline(never)]
    fn collect<C: Collector>(&self, trace: &mut dyn FnMut(Row, &mut dyn Collectors)) -> Result<C> {
        let (tile, mut collector) =
            (Tile::trusted(self.scene, self.rays, self.row, 1), C::default());
        tile.row(0).check()?;
        trace(tile.row(0), &mut std::slice::from_mut(&mut collector));
        self.is_refined.set(self.isa.backend() != BackendKind::Scalar && tile.refined_rows() > 0);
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
            take(Some(self.solve(KnownHit { scene: self.scene, name, side }, layout)))
        })
    }

    #[inline(never)]
    fn solve(&self, known: KnownHit, layout: Layout) -> Hit {
        let (t, surface) =
            known.values(&self.rays.get(self.row), layout.precision, layout.has_details());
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
        self.is_refined.get().into()
    }
}
