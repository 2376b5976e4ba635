//! Origins for the rays that continue from hits.

use crate::error::{Error, Result};
use crate::geom::{Precision, Ray};
use crate::memory::{collect, try_resize};
use crate::parallel::in_pieces;
use crate::predicate::first_contact;
use crate::query::{Answers, BounceOrigins, Hit, Hits, RayRows, Rays};
use crate::scene::SceneData;
use crate::vector::{Each, Vec3, add, max_abs, scale};

/// How much farther from the hit each attempt is than the last.
const GROWTH: f64 = 4.0;
/// The attempts that a thread takes at a time.
const PIECE: usize = 1024;

/// A scene, and the way to ask whether segments hit it.
pub(crate) struct BounceQuery<'a> {
    pub scene: &'a SceneData,
    pub any: &'a (dyn Fn(&Rays) -> Result<Answers<bool>> + Sync),
}

impl BounceQuery<'_> {
    /// As [`Scene::bounce_origins`](crate::Scene::bounce_origins).
    pub fn origins(&self, rays: &Rays, hits: &Hits) -> Result<BounceOrigins> {
        let (rows, precision) = (rays.rows()?, self.scene.result_precision(rays.precision()));
        if hits.len() != rows {
            return Err(Error::Length { array: "hits", expected: rows, found: hits.len() });
        }
        let (mut attempts, mut origins) = (Vec::new(), Vec::new());
        try_resize(&mut attempts, rows, Attempt::default())?;
        try_resize(&mut origins, rows, None)?;
        for_each(&mut attempts, |row, attempt| {
            if rays.skip_invalid && hits.get(row).is_none() {
                return Ok(());
            }
            let ray = rays.get(row);
            rays.check(row)?;
            if let Some(hit) = hits.get(row) {
                *attempt = Attempt::first(row, &ray, self.accurate_t(&ray, &hit, row)?, precision);
                self.place(attempt, &ray, hits, precision);
            }
            Ok(())
        })?;
        loop {
            attempts.retain(|attempt| {
                if attempt.state == State::Proved {
                    origins[attempt.row] = Some(attempt.point);
                }
                attempt.state == State::Untested
            });
            if attempts.is_empty() {
                return BounceOrigins::new(&origins, precision);
            }
            let blocked = self.blocked(rays, &attempts)?;
            for_each(&mut attempts, |at, attempt| {
                if blocked[at] || self.passes_hit(rays, hits, attempt.row, attempt.point) {
                    attempt.back *= GROWTH;
                    self.place(attempt, &rays.get(attempt.row), hits, precision);
                } else {
                    attempt.state = State::Proved;
                }
                Ok(())
            })?;
        }
    }

    /// Gives an attempt its point. One that has backed off to the start of the range is the last.
    fn place(&self, attempt: &mut Attempt, ray: &Ray, hits: &Hits, precision: Precision) {
        // A tiny `t` underflows, so whether it is 0 takes an exact test.
        let starts_on_hit = || self.meets(&ray.tmax(0.0), hits.get(attempt.row));
        (attempt.state, attempt.point) = if attempt.t() > ray.tmin {
            (State::Untested, rounded(point_at(ray, attempt.t()), precision))
        } else if ray.tmin == 0.0
            && rounded(ray.origin, precision) == ray.origin
            && !starts_on_hit()
        {
            (State::Proved, ray.origin)
        } else {
            (State::NoOrigin, ray.origin)
        };
    }

    fn accurate_t(&self, ray: &Ray, hit: &Hit, row: usize) -> Result<f64> {
        let ray = &ray.sides(hit.side.into());
        let t = self
            .scene
            .find_shape(hit.name())
            .and_then(|shape| first_contact(ray, &shape).map(|contact| contact.t(ray, &shape)));
        t.ok_or_else(|| {
            Error::argument("hits", format!("has in row {row} a hit that its ray does not have"))
        })
    }

    /// Whether the segment from a ray's origin to `end` passes the surface that the ray hit. With a
    /// positive `tmin`, rounding can move that crossing out of the range that `blocked` tests.
    fn passes_hit(&self, rays: &Rays, hits: &Hits, row: usize, end: Vec3) -> bool {
        let sides = hits.get(row).map_or(rays.sides, |hit| hit.side.into());
        let segment = Ray::segment(rays.origins.get(row), end).sides(sides);
        rays.tmin.get(row) > 0.0 && self.meets(&segment, hits.get(row))
    }

    /// Whether `ray` hits the primitive of `hit`.
    fn meets(&self, ray: &Ray, hit: Option<Hit>) -> bool {
        let shape = hit.and_then(|hit| self.scene.find_shape(hit.name()));
        shape.is_some_and(|shape| first_contact(ray, &shape).is_some())
    }

    /// Whether the segment from each attempt's origin to its point touches anything that its ray sees.
    fn blocked(&self, rays: &Rays, attempts: &[Attempt]) -> Result<Vec<bool>> {
        let (rows, mut copy): (Vec<_>, _) =
            (collect(attempts.iter().map(|it| it.row))?, RayRows::default());
        let Rays { origins, visibility, nearness: [start, _], .. } = copy.gather(rays, &rows)?;
        let ends: Vec<Vec3> = collect(attempts.iter().map(|attempt| attempt.point))?;
        let tmin: Vec<f64> = collect(attempts.iter().map(|it| rays.tmin.get(it.row) / it.t()))?;
        let segments =
            Rays::segments(origins, &ends).tmin(&tmin).sides(rays.sides).solid(rays.solid);
        Ok((self.any)(&Rays { visibility, nearness: [start, false.into()], ..segments })?
            .into_vec())
    }
}

/// Calls `work` with each attempt and its index, in parallel. Returns the error of the lowest index.
fn for_each(
    attempts: &mut [Attempt],
    work: impl Fn(usize, &mut Attempt) -> Result<()> + Sync,
) -> Result<()> {
    let piece = |start: usize, piece: &mut [Attempt]| {
        (start..).zip(piece).try_for_each(|(at, attempt)| work(at, attempt))
    };
    in_pieces(0, attempts, PIECE, &piece, Result::and)
}

/// A try at a point `back` before a hit, in units of `t`.
#[derive(Clone, Default)]
struct Attempt {
    row: usize,
    hit_t: f64,
    back: f64,
    point: Vec3,
    state: State,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    NoOrigin,
    Untested,
    Proved,
}

impl Attempt {
    /// About one unit in the last place before the hit.
    fn first(row: usize, ray: &Ray, hit_t: f64, precision: Precision) -> Self {
        let ulp = if precision == Precision::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let step = ulp * max_abs(point_at(ray, hit_t)) / max_abs(ray.rounded_direction());
        let back = step.max(hit_t * f64::EPSILON).max(f64::MIN_POSITIVE);
        Self { row, hit_t, back, ..Self::default() }
    }

    fn t(&self) -> f64 {
        self.hit_t - self.back
    }
}

fn rounded(point: Vec3, precision: Precision) -> Vec3 {
    match precision {
        Precision::F32 => point.each(|at| (at as f32).clamp(f32::MIN, f32::MAX).into()),
        Precision::F64 => point,
    }
}

/// Always finite, even where the direction or the step overflows.
fn point_at(ray: &Ray, t: f64) -> Vec3 {
    let finite = |vector: Vec3| vector.each(|at| at.clamp(f64::MIN, f64::MAX));
    finite(add(ray.origin, scale(finite(ray.rounded_direction()), t)))
}
