//! The warnings that rays or points are not on their surfaces as the caller may think.
//!
//! They look at a sample of the answers, so the traversals do nothing for them.

use super::Scene;
use crate::backends::{Execute, Job, Scalar, SingleRay};
use crate::driver::nearest::NearestQuery;
use crate::error::Result;
use crate::geom::{Delta, Precision, Ray};
use crate::predicate::{Passing, is_near};
use crate::primitive::Aabb;
use crate::query::{
    Details, ExposureQuery, Hit, Hits, Layout, NearestPoints, PointQuery, RayRows, Rays,
};
use crate::scene::Name;
use crate::vector::{max_abs, sub};

/// A smaller batch does not have many such rows.
const FEWEST_ROWS: usize = 100;

/// The rows of the sample, and how many of them make many.
const SAMPLE: usize = 64;
const MANY: usize = 6;

/// A point that is within this share of the scene's size from a surface may be meant to be on it.
const CLOSE: f64 = 1e-3;

/// A δ over this share of that size is no mere rounding.
const COARSE: f64 = 2e-4;

/// The answers of a batch.
#[derive(Clone, Copy)]
pub(super) enum Found<'a> {
    Hits(&'a Hits),
    Any(&'a [bool]),
    Counts(&'a [u32]),
}

/// Steps of the golden ratio spread any first few evenly, and out of step with a picture's lines.
fn sample(rows: usize) -> impl Iterator<Item = usize> {
    (1..=SAMPLE.min(rows))
        .map(move |at| ((at as f64 * 0.618_033_988_75).fract() * rows as f64) as usize)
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
        let reach = self.data.base().map_or(0.0, |base| max_abs(base.bounds().reach()));
        // The `t` in which a ray goes further than δ can be.
        let way = |ray: &Ray| {
            let size = max_abs(ray.origin).max(max_abs(ray.head)).max(reach);
            Delta::Rounding(Precision::F32).at(size) / max_abs(ray.rounded_direction())
        };
        let mut hits = sample(rows).filter(|&row| match found {
            Found::Hits(hits) => hits.primitives()[row] != crate::NONE,
            Found::Any(hits) => hits[row],
            Found::Counts(counts) => counts[row] > 0,
        });
        let is_self_hit = |row: usize| match (found, &rays.get(row)) {
            (Found::Hits(hits), ray) => {
                let is_early =
                    |t: f64| t.min(if ray.is_segment { (1.0 - t).abs() } else { t }) <= way(ray);
                hits.t().get(row).is_some_and(is_early)
                    && hits.get(row).is_some_and(|hit| self.would_pass(rays, row, &hit))
            }
            (Found::Any(_) | Found::Counts(_), ray) => self.hits_near_ends(rays, row, way(ray)),
        };
        // Most calls have none, and stop after so few rows that those take no time beside the batch.
        let first = rows.isqrt() / if let Found::Hits(_) = found { 1 } else { 2 };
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

    /// Whether it has such a hit within this `way` of its start or its end.
    fn hits_near_ends(&self, rays: &Rays, row: usize, way: f64) -> bool {
        let (ray, visibility) = (rays.get(row), rays.visibility.row(row));
        let stretches = [[0.0, way], [1.0 - way, 1.0 + way]];
        stretches[..1 + usize::from(ray.is_segment)].iter().any(|&[first, last]| {
            let part = Ray { tmin: ray.tmin.max(first), tmax: ray.tmax.min(last), ..ray };
            let part = &Rays { visibility, details: Details::NONE, ..part.into() };
            let layout = Layout { precision: Precision::F32, ..self.layout(part) };
            let found = SingleRay::new(self.isa, &self.data, part, 0).closest(layout, |hit| hit);
            found.ok().flatten().is_some_and(|hit| self.would_pass(rays, row, &hit))
        })
    }

    /// For an exposure that has these `counts`: [`self_hits`](crate::Report::self_hits), and
    /// [`coarse_rounding`](crate::Report::coarse_rounding).
    pub(super) fn judge_points(&self, query: &ExposureQuery, counts: &[u32]) -> Result<[bool; 2]> {
        let rays = &query.rays();
        let Some(delta @ Delta::Rounding(_)) = counts.first().and_then(|_| rays.deltas(0)[0])
        else {
            return Ok([false; 2]);
        };
        // The scene's own bounds would have to look at every instance.
        let (base, points) =
            (self.data.base(), sample(counts.len()).map(|row| rays.origins.get(row)));
        let bounds = points.fold(base.map_or(Aabb::EMPTY, |it| it.bounds()), |all, it| {
            all.union(Aabb::new(it, it))
        });
        let size = max_abs(sub(bounds.max, bounds.min));
        let widest = base.map_or(delta.at(max_abs(bounds.reach())), |it| it.ceiling(delta));
        let is_coarse = size > 0.0 && widest > COARSE * size;

        let dark: Vec<_> = sample(counts.len()).filter(|&row| counts[row] == 0).collect();
        if counts.len() < FEWEST_ROWS || dark.len() < MANY {
            return Ok([false, is_coarse]);
        }
        let (mut copy, mut nearest) = (RayRows::default(), NearestPoints::default());
        let Rays { origins, visibility, .. } = copy.gather(rays, &dark)?;
        let points =
            &PointQuery { visibility, ..PointQuery::new(origins).max_distance(CLOSE * size) };
        let out = nearest.resize(dark.len(), Precision::F64, self.data.naming())?;
        Scalar.run(Job::Nearest(NearestQuery { scene: &self.data, points }, out), None)?;
        let astray = nearest.iter().enumerate().filter(|&(at, found)| {
            found.is_some_and(|it| {
                let name =
                    Name { object: it.object, instance: it.instance, primitive: it.primitive };
                !is_near(
                    origins.get(at),
                    &self.data.shape(name),
                    delta.on(self.data.precision_of(it.object)),
                )
            })
        });
        Ok([astray.count() >= MANY, is_coarse])
    }
}
