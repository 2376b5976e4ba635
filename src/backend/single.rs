//! Rays one at a time, on the CPU, with none of a batch's set-up.

use super::scalar::trace_row;
use crate::error::Result;
use crate::geom::{NONE, Rays};
use crate::host::collect::{Any, Closest, Collector, Count};
use crate::host::finish::KnownHit;
use crate::host::tile::Tile;
use crate::query::{BackendKind, Hit, Layout, Report};
use crate::scene::World;

/// The traversal that a backend has for one ray.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SingleTracer {
    Scalar,
    #[cfg(feature = "simd")]
    Simd(super::Simd),
}

/// One row of a batch, and the scene that it is cast at.
pub(crate) struct SingleRay<'a> {
    tracer: SingleTracer,
    tile: Tile<'a>,
}

impl<'a> SingleRay<'a> {
    #[inline(always)]
    pub fn new(tracer: SingleTracer, world: &'a World, rays: &'a Rays, row: usize) -> Self {
        Self { tracer, tile: Tile::trusted(world, rays, row, 1) }
    }

    #[inline(always)]
    fn trace<C: Collector>(&self) -> Result<C> {
        let (row, mut collector) = (self.tile.row(0), C::default());
        if self.tile.rays.ignore.is_some() {
            row.check()?;
        }
        #[cfg(feature = "simd")]
        if let SingleTracer::Simd(simd) = self.tracer {
            if simd.trace_one(row, &mut collector) {
                return Ok(collector);
            }
            row.mark_refined();
            collector = C::default();
        }
        row.check()?;
        trace_row(row, &mut collector);
        Ok(collector)
    }

    /// The closest hit, with the values of `layout`, not yet rounded to its precision.
    #[inline(always)]
    pub fn closest(&self, layout: Layout) -> Result<Option<Hit>> {
        let (id, side, t) = self.trace::<Closest>()?.result(layout.precision);
        if id == NONE {
            return Ok(None);
        }
        let (object, primitive) = self.tile.world.bodies.resolve(id);
        let hit = Hit::plain(t, (object, primitive), side);
        if layout.is_plain() && !t.is_nan() {
            return Ok(Some(hit));
        }
        let known =
            KnownHit { body: &self.tile.world.bodies.all[object as usize], primitive, side };
        let (t, surface) =
            known.values(&self.tile.row(0).ray(), layout.precision, layout.has_details());
        let hit = Hit { t, ..hit };
        Ok(Some(surface.map_or(hit, |surface| hit.with(&surface, layout.details))))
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

    /// Adds how this ray's query ran to a batch's `report`.
    #[inline(always)]
    pub fn add_to(&self, report: &mut Report) {
        match self.tracer {
            SingleTracer::Scalar => report.backend = BackendKind::Scalar,
            #[cfg(feature = "simd")]
            SingleTracer::Simd(_) => {
                report.backend = BackendKind::Simd;
                report.refined += self.tile.refined_rows();
            }
        }
    }
}
