//! Runs one batch on every backend, checks that they agree, and prints their speeds.

use std::f64::consts::TAU;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bulkcast::{
    Aabb, Answers, BackendKind, Crossings, Engine, Error, Floats, Hits, Precision, Rays, Report,
    Scene,
};
use fastrand::Rng;

use crate::memory::collect;
use crate::options::RayQuery;
use crate::output;
use crate::vector::point_in;

/// The first is the reference.
pub const BACKENDS: [BackendKind; 3] = [BackendKind::Scalar, BackendKind::Simd, BackendKind::Gpu];
pub const SOFTWARE: &str = "a software adapter: it checks answers, and says nothing of GPU speed";

/// The fastest of these many runs counts, or of fewer once they have taken [`PATIENCE`].
const RUNS: usize = 5;
const PATIENCE: Duration = Duration::from_secs(1);

/// Rows of `ox oy oz dx dy dz`: from random points of `bounds` in random directions.
pub fn random_rays(bounds: &Aabb, count: usize, precision: Precision) -> Result<Floats> {
    let mut random = Rng::with_seed(1);
    let numbers = (0..count).flat_map(|_| {
        let [x, y, z] = point_in(bounds, [(); 3].map(|()| random.f64()));
        let (height, (sin, cos)) = (2.0 * random.f64() - 1.0, (TAU * random.f64()).sin_cos());
        let level = (1.0 - height * height).sqrt();
        [x, y, z, level * cos, level * sin, height]
    });
    Ok(match precision {
        Precision::F32 => Floats::F32(collect(numbers.map(|number| number as f32))?),
        Precision::F64 => Floats::F64(collect(numbers)?),
    })
}

/// A batch to compare the backends on.
pub struct Trial<'a> {
    pub rays: Rays<'a>,
    pub rows: usize,
    pub query: RayQuery,
}

impl Trial<'_> {
    /// Prints a line as each backend finishes. It fails if any disagrees with the first.
    pub fn run(&self, build: impl Fn(&Engine) -> Result<Scene>) -> Result<()> {
        output::print("backend   build ms   M rays/s   refined   answers     device\n")?;
        let (mut reference, mut all_agree) = (None, true);
        for kind in BACKENDS {
            let engine = match Engine::new(kind) {
                Err(error @ Error::Unavailable(_)) => {
                    output::print(format!("{kind:8}  {error}\n"))?;
                    continue;
                }
                engine => engine?,
            };
            let (info, start) = (engine.info(), Instant::now());
            let scene = build(&engine).context(kind)?;
            let build_ms = start.elapsed().as_secs_f64() * 1e3;
            let (outcome, time) = self.time(&scene, if info.is_software { 1 } else { RUNS })?;
            let refined = 100.0 * outcome.report().refined as f64 / self.rows.max(1) as f64;
            let difference = reference.as_ref().map(|it| outcome.first_difference(it, self.rows));
            let verdict = match difference {
                None => "reference".into(),
                Some(None) => "agree".into(),
                Some(Some(ray)) => format!("DIFFER at ray {ray}"),
            };
            all_agree &= difference.flatten().is_none();
            let (speed, device) = match info.is_software {
                true => ("-".into(), format!("{} ({SOFTWARE})", info.device)),
                false => {
                    (format!("{:.2}", self.rows as f64 / time.as_secs_f64() / 1e6), info.device)
                }
            };
            output::print(format!(
                "{kind:8}{build_ms:10.1}{speed:>11}{refined:9.2}%   {verdict:9}   {device}\n"
            ))?;
            reference.get_or_insert(outcome);
        }
        ensure!(all_agree, "the backends disagree, which is a bug in bulkcast or in a driver");
        Ok(())
    }

    fn time(&self, scene: &Scene, runs: usize) -> Result<(Outcome, Duration), Error> {
        let mut outcome = Outcome::new(self.query);
        let (first, mut best) = (Instant::now(), Duration::MAX);
        for _ in 0..runs {
            let start = Instant::now();
            outcome.fill(scene, &self.rays)?;
            best = best.min(start.elapsed());
            if first.elapsed() > PATIENCE {
                break;
            }
        }
        Ok((outcome, best))
    }
}

enum Outcome {
    Closest(Hits),
    Any(Answers<bool>),
    Count(Answers<u32>),
    All(Crossings),
}

impl Outcome {
    fn new(query: RayQuery) -> Self {
        match query {
            RayQuery::Closest => Self::Closest(Hits::default()),
            RayQuery::Any => Self::Any(Answers::default()),
            RayQuery::Count => Self::Count(Answers::default()),
            RayQuery::All => Self::All(Crossings::default()),
        }
    }

    fn fill(&mut self, scene: &Scene, rays: &Rays) -> Result<(), Error> {
        match self {
            Self::Closest(hits) => scene.closest_into(rays, hits),
            Self::Any(answers) => scene.any_into(rays, answers),
            Self::Count(counts) => scene.count_into(rays, counts),
            Self::All(crossings) => scene.all_into(rays, crossings),
        }
    }

    fn report(&self) -> Report {
        match self {
            Self::Closest(hits) => hits.report(),
            Self::Any(answers) => answers.report(),
            Self::Count(counts) => counts.report(),
            Self::All(crossings) => crossings.report(),
        }
    }

    fn first_difference(&self, other: &Self, rows: usize) -> Option<usize> {
        (0..rows).find(|&ray| match (self, other) {
            (Self::Closest(a), Self::Closest(b)) => hits_differ(a, b, ray),
            (Self::Any(a), Self::Any(b)) => a[ray] != b[ray],
            (Self::Count(a), Self::Count(b)) => a[ray] != b[ray],
            (Self::All(a), Self::All(b)) => {
                let (start, end) = (a.offsets()[ray], a.offsets()[ray + 1]);
                end != b.offsets()[ray + 1]
                    || (start..end).any(|row| hits_differ(a.hits(), b.hits(), row))
            }
            _ => true,
        })
    }
}

/// Decisions must be equal. Each `t` may be off by the promised accuracy.
fn hits_differ(a: &Hits, b: &Hits, row: usize) -> bool {
    let (accuracy, least) = match a.t().precision() {
        Precision::F32 => (1e-4, f32::MIN_POSITIVE.into()),
        Precision::F64 => (1e-9, f64::MIN_POSITIVE),
    };
    match (a.get(row), b.get(row)) {
        (Some(a), Some(b)) => {
            (a.object, a.primitive, a.side) != (b.object, b.primitive, b.side)
                || (a.t - b.t).abs() > 2.0 * accuracy * a.t.max(b.t) + least
        }
        (a, b) => a.is_some() != b.is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(query: RayQuery, centers: &[[f64; 3]]) -> Outcome {
        let origins = [[0.0, 9.0, 0.0], [0.0; 3]];
        let trial = Trial { rays: Rays::new(&origins, [1.0, 0.0, 0.0]), rows: 2, query };
        trial.time(&Scene::spheres(centers, 1.0).unwrap(), 1).unwrap().0
    }

    #[test]
    fn a_differing_answer_is_found() {
        let (ball, moved, aside) = ([5.0, 0.0, 0.0], [5.000001, 0.0, 0.0], [5.0, 5.0, 0.0]);
        let difference = |query, centers: &[_]| {
            outcome(query, &[ball]).first_difference(&outcome(query, centers), 2)
        };
        for query in [RayQuery::Closest, RayQuery::Any, RayQuery::Count, RayQuery::All] {
            assert_eq!(difference(query, &[ball]), None);
            assert_eq!(difference(query, &[aside]), Some(1));
        }
        for query in [RayQuery::Closest, RayQuery::All] {
            assert_eq!(difference(query, &[moved]), Some(1));
            assert_eq!(difference(query, &[aside, ball]), Some(1));
        }
    }
}
