//! Chooses the way that a job takes through the device.

use super::context::Context;
use super::crossings::Crossings;
use super::nearest::Nearest;
use super::pairs::Table;
use super::raw::{self, Raw, rays_of, sensor};
use super::scene::DeviceScene;
use super::shader::RawQuery;
use super::stream::Batch;
use super::sweep::SceneSweeps;
use super::within::Within;
use super::{OWN_SCENE, placed, staged};
use crate::backends::cpu::Cpu;
use crate::backends::job::{Job, RaySource, Target};
use crate::backends::stage::RAY_COLUMNS;
use crate::driver::collect::RayQueryKind;
use crate::driver::nearest::NearestQuery;
use crate::driver::ray::{RayOutput, RayQuery};
use crate::driver::within::WithinQuery;
use crate::error::Result;
use crate::error_bounds::FAR_ORIGIN;
use crate::parallel::Split;
use crate::primitive::{Primitive, with_kind};
use crate::query::{DEVICE_POINTS, Rays, Report};
use crate::scene::SceneData;
use crate::vector::sum_abs;

/// The rays of a scan that the host makes at a time, if it has to: enough for several chunks.
const SCAN_BLOCK: usize = 1 << 21;

/// Whether a scene is its base alone, so that each staged row of a batch is one row on the device.
fn is_one_cell(scene: &SceneData) -> bool {
    scene.is_flat() && scene.base().is_some()
}

/// Whether a sample of the rays start so far from the base that they are better moved to it.
fn are_far(RayQuery { scene, rays }: RayQuery, start: usize, rows: usize) -> bool {
    let is_far = |&row: &usize| {
        scene
            .base()
            .is_some_and(|it| sum_abs(it.cell.frame.point(rays.origins.get(row))) > FAR_ORIGIN)
    };
    (start..start + rows).step_by(rows.div_ceil(16).max(1)).filter(is_far).count() > 1
}

fn raw_query(kind: RayQueryKind) -> RawQuery {
    match kind {
        RayQueryKind::Closest => RawQuery::Closest,
        RayQueryKind::Any => RawQuery::Any,
        RayQueryKind::Count => RawQuery::Count,
        RayQueryKind::Contains => RawQuery::Contains,
        RayQueryKind::All | RayQueryKind::Line => unreachable!("crossings are staged"),
    }
}

/// Answers a job's rows from `start` on, with this copy of its scene if it has one.
pub(super) fn run(
    context: &Context,
    resident: Option<&DeviceScene>,
    start: usize,
    job: Job,
) -> Result<Report> {
    let scene = || resident.expect(OWN_SCENE);
    // Sends it through a staged query: cell by cell, unless `$is_direct`.
    macro_rules! staged {
        ($cells:expr, $is_direct:expr, $query:ident, $out:ident) => {
            if $is_direct {
                staged::run(context, $cells, Batch { start, out: $out })
            } else {
                placed::run(scene(), ($cells, &$query), Batch { start, out: $out })
            }
        };
    }
    match job {
        Job::MeshSweeps(..) => Cpu::new().run_from(start, job),
        Job::Exposure(job, out) => raw::exposure::run(scene(), job, Batch { start, out }),
        Job::Rays(query, out @ (RayOutput::All(_) | RayOutput::Candidates(_))) => {
            let is_direct = is_one_cell(query.scene) && !are_far(query, start, out.rows());
            staged!(&Crossings { query, resident: scene() }, is_direct, query, out)
        }
        Job::Rays(query, out) => {
            let raw = Raw::new(
                query.scene,
                scene(),
                RaySource::Host(query.rays),
                raw_query(out.query_kind()),
            );
            raw.cast(Batch { start, out })
        }
        Job::DeviceRays(query, rows, out) => {
            let source = RaySource::Buffer(query.rays, rows);
            let raw = Raw::new(query.scene, scene(), source, raw_query(out.query_kind()));
            if !raw.needs_lanes(&out) {
                return raw.cast(Batch { start, out });
            }
            let table = raw.read_rays(start + out.rows())?;
            let rays = &rays_of(&table, query.rays)?;
            run(context, resident, start, Job::Rays(RayQuery { rays, ..query }, out))
        }
        Job::Scan(data, scan, out) => {
            let raw = Raw::new(data, scene(), RaySource::Scan(scan), raw_query(out.query_kind()));
            if sensor::suits(context, scan) && !raw.needs_lanes(&out) {
                return raw.cast(Batch { start, out });
            }
            scan.in_blocks(start, out, SCAN_BLOCK, &|rays, _, out| {
                run(context, resident, 0, Job::Rays(RayQuery { scene: data, rays }, out))
            })
        }
        Job::IntoBuffer(data, RaySource::Scan(scan), kind, target)
            if !sensor::suits(context, scan) =>
        {
            let words = target.words as u64;
            scan.in_blocks(0, &mut vec![(); target.rows][..], SCAN_BLOCK, &|rays, first, rows| {
                let target = Target {
                    first: target.first + first as u64 * words,
                    rows: rows.len(),
                    ..target
                };
                Raw::new(data, scene(), RaySource::Host(rays), raw_query(kind)).cast_into(target)
            })
        }
        Job::IntoBuffer(data, source, kind, target) => {
            Raw::new(data, scene(), source, raw_query(kind)).cast_into(target)
        }
        Job::Nearest(query, out) if raw::can_finish(scene(), out.precision()) => {
            let (points, rays) = (query.points, Rays::new(query.points.points, [0.0_f32; 3]));
            let rays = &Rays { visibility: points.visibility, ..rays.tmax(points.max_distance) };
            let raw = Raw::new(query.scene, scene(), RaySource::Host(rays), RawQuery::Nearest);
            raw.find_nearest(Batch { start, out })
        }
        Job::Nearest(query, out) => {
            staged!(&Nearest { query, resident: scene() }, is_one_cell(query.scene), query, out)
        }
        Job::NearestOnGrid(NearestQuery { scene, points }, out) => {
            points.in_blocks(out, DEVICE_POINTS, &|points, out| {
                run(context, resident, 0, Job::Nearest(NearestQuery { scene, points }, out))
            })
        }
        Job::Inside(job, out) => job.run(scene(), out),
        Job::Within(query @ WithinQuery { scene: data, points, .. }, out) => {
            let nearest =
                Nearest { query: NearestQuery { scene: data, points }, resident: scene() };
            staged!(&Within { query, nearest }, is_one_cell(data), query, out)
        }
        Job::Sweeps(query, out) => {
            let sweeps = &SceneSweeps { query, resident: scene(), choice: out.choice() };
            staged!(sweeps, is_one_cell(query.scene), query, out)
        }
        Job::Pairs(pairs, out) => with_kind!(pairs.shapes.kind, P => {
            staged::run(context, &Table::<{ RAY_COLUMNS + P::WIDTH }>(pairs), Batch { start, out })
        }),
        Job::SweepPairs(pairs, out) => staged::run(context, pairs, Batch { start, out }),
    }
}
