//! The warning that many rays have hit the surface that they start or end on.
//!
//! It looks at a sample of the answers, so the traversals do nothing for it.

use super::Scene;
use crate::backends::SingleRay;
use crate::geom::{Delta, Precision, Ray};
use crate::predicate::Passing;
use crate::query::{Details, Hit, Hits, Layout, Rays};
use crate::vector::max_abs;

/// A smaller batch does not have many such rays.
const FEWEST_ROWS: usize = 100;

/// The rows of the sample, and how many of them make many.
const SAMPLE: usize = 64;
const MANY: usize = 6;

/// The answers of a batch.
#[derive(Clone, Copy)]
pub(super) enum Found<'a> {
    Hits(&'a Hits),
    Any(&'a [bool]),
    Counts(&'a [u32]),
}

impl Scene {
    /// For [`Report::self_hits`](crate::Report::self_hits). The rays are valid.
    #[inline(always)]
    pub(super) fn has_self_hits(&self, rays: &Rays, found: Found) -> bool {
        let rows = match found {
            Found::Hits(hits) => hits.len(),
            Found::Any(hits) => hits.len(),
            Found::Counts(counts) => counts.len(),
        };
        rows >= FEWEST_ROWS
            && !rays.are_on_surface()
            && !rays.visibility.ignores()
            && self.sample_self_hits(rays, found, rows)
    }

    fn sample_self_hits(&self, rays: &Rays, found: Found, rows: usize) -> bool {
        // Steps of the golden ratio spread any first few evenly, and out of step with a picture's lines.
        let sample =
            (1..=SAMPLE).map(|at| ((at as f64 * 0.618_033_988_75).fract() * rows as f64) as usize);
        let mut hits = sample.filter(|&row| match found {
            Found::Hits(hits) => hits.primitives()[row] != crate::NONE,
            Found::Any(hits) => hits[row],
            Found::Counts(counts) => counts[row] > 0,
        });
        let is_self_hit = |row: usize| match found {
            Found::Hits(hits) => hits.get(row).is_some_and(|hit| self.would_pass(rays, row, &hit)),
            Found::Any(_) | Found::Counts(_) => self.hits_near_ends(rays, row),
        };
        // Most calls have none, and stop after so few rows that those take no time beside the batch.
        let first = 1 << (rows.ilog2() / 3);
        hits.by_ref().take(first).any(is_self_hit)
            && 1 + hits.filter(|&row| is_self_hit(row)).count() >= MANY
    }

    /// Whether a row's ray would pass this hit if it started and ended on a surface.
    fn would_pass(&self, rays: &Rays, row: usize, hit: &Hit) -> bool {
        let (ray, shape) = (&rays.get(row), &self.data.shape(hit.name()));
        let deltas = rays.start_on_surface(true).end_on_surface(rays.are_segments).deltas(row);
        Passing::of(ray, deltas, shape, self.data.precision_of(hit.object))
            .passes(ray, shape, hit.side)
    }

    /// Whether it has such a hit right at its start or its end.
    fn hits_near_ends(&self, rays: &Rays, row: usize) -> bool {
        let (ray, visibility) = (rays.get(row), rays.visibility.row(row));
        let delta = Delta::Rounding(Precision::F32).at(max_abs(ray.origin).max(max_abs(ray.head)));
        let way = delta / max_abs(ray.rounded_direction());
        let stretches = [[0.0, way], [1.0 - way, 1.0 + way]];
        stretches[..1 + usize::from(ray.is_segment)].iter().any(|&[first, last]| {
            let part = Ray { tmin: ray.tmin.max(first), tmax: ray.tmax.min(last), ..ray };
            let part = &Rays { visibility, details: Details::NONE, ..part.into() };
            let layout = Layout { precision: Precision::F32, ..self.layout(part) };
            let found = SingleRay::new(self.isa, &self.data, part, 0).closest(layout, |hit| hit);
            found.ok().flatten().is_some_and(|hit| self.would_pass(rays, row, &hit))
        })
    }
}
