//! Listing every crossing.

use super::self_hits::Found;
use super::{Scene, skip};
use crate::driver::ray::RayOutput;
use crate::driver::tally::{MOST_KEPT, Tally};
use crate::error::{Error, Result};
use crate::memory;
use crate::primitive::Kind;
use crate::query::{Answers, Buffer, Crossings, Rays, Report};

/// The rays that are counted first, and the most at a time. Each block has four times the last one's.
const FIRST_BLOCK: usize = 1 << 12;
const MOST_BLOCK: usize = 1 << 22;

impl Scene {
    /// Every crossing that [`count`](Self::count) counts, each ray's in the order of
    /// [`closest`](Self::closest). They are counted first, so the answer is allocated once, exactly. One that cannot fit is
    /// refused as soon as the count so far shows that.
    pub fn all(&self, rays: &Rays) -> Result<Crossings> {
        Crossings::filled(|crossings| self.all_into(rays, crossings))
    }

    /// As [`all`](Self::all), into a buffer that is reused.
    pub fn all_into(&self, rays: &Rays, crossings: &mut Crossings) -> Result<()> {
        if rays.skip_invalid {
            return skip::rays(rays, crossings, &|rays, out| self.all_into(rays, out));
        }
        let (rays, layout) = (&rays.solid(false), self.layout(rays));
        crossings.fill(|crossings| {
            let mut counts = memory::filled(0, rays.rows()?)?;
            let tally = Tally::new("crossings", layout.row_bytes());
            let gpu_failed = self.tally(rays, &mut counts, (&tally, crossings.room(layout)))?;
            self.list(rays, (&counts, gpu_failed), crossings)
        })
    }

    /// For the Python package, which counts all blocks of a batch before it lists one. `counts` must be those of these rays.
    #[doc(hidden)]
    pub fn all_after_count(&self, rays: &Rays, counts: &Answers<u32>) -> Result<Crossings> {
        if counts.report().skipped > 0 {
            return self.all(rays);
        }
        let (rays, counted) = (&rays.solid(false), (&counts[..], counts.report().gpu_failed));
        Crossings::filled(|crossings| crossings.fill(|out| self.list(rays, counted, out)))
    }

    fn list(
        &self,
        rays: &Rays,
        (counts, gpu_failed): (&[u32], bool),
        crossings: &mut Crossings,
    ) -> Result<Report> {
        let self_hits = self.has_self_hits(rays, Found::Counts(counts));
        let report =
            self.cast(rays, RayOutput::All(crossings.resize(counts, self.layout(rays))?))?;
        Ok(Report { gpu_failed: report.gpu_failed | gpu_failed, self_hits, ..report })
    }

    /// Counts the crossings, unless they exceed the `room` that there is already and cannot fit. Returns whether a GPU has
    /// failed.
    fn tally(
        &self,
        rays: &Rays,
        counts: &mut [u32],
        (tally, room): (&Tally, usize),
    ) -> Result<bool> {
        let primitives = Kind::ALL.map(|kind| self.data.primitive_count(kind) as f64);
        let is_small = counts.len() as f64 * primitives.iter().sum::<f64>() <= MOST_KEPT as f64;
        let (mut start, mut gpu_failed) = (0, false);
        let mut size = if is_small { counts.len() } else { FIRST_BLOCK };
        while start < counts.len() {
            let rows = start..counts.len().min(start + size);
            let report = self.cast(&rays.slice(&rows), RayOutput::Count(&mut counts[rows.clone()]));
            gpu_failed |= report
                .map_err(|error| match error {
                    Error::Invalid { array, row, fault } => fault.at(array, start + row),
                    _ => error,
                })?
                .gpu_failed;
            tally.note(counts[rows.clone()].iter().map(|&count| count as usize).sum());
            if tally.total() > room {
                tally.check()?;
            }
            (start, size) = (rows.end, MOST_BLOCK.min(4 * size));
        }
        Ok(gpu_failed)
    }
}
