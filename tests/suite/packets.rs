//! Rays that share a direction, a start or an end: as packets, in the tiles of pictures, and sorted.

use bulkcast::Precision::{F32, F64};
use bulkcast::{BackendKind, Details, Error, Rays, Sides};

use crate::support::scenes::{self, moved, rounded, sheet, torus};
use crate::support::{
    Body, Dice, Format, LAYOUTS, OPTIONS, PackedRays, Primitive, Probe, Subjects, V3, along, seeds,
    visible,
};

const PLAIN: &[(Sides, bool)] = &[(Sides::Both, false)];

/// What the rays of a batch have in common.
#[derive(Clone, Copy, Debug)]
enum Shared {
    Direction,
    Start,
    End,
}

const ALL_SHARED: [Shared; 3] = [Shared::Direction, Shared::Start, Shared::End];

impl Shared {
    /// The ray through `target`, from or to a `lamp` that may be infinitely far away.
    fn through(self, target: V3, lamp: V3) -> Probe {
        match self {
            Self::Direction => Probe::ray(along(target, 1.0, lamp), lamp.map(|it| -it)),
            Self::Start => Probe::segment(lamp, target),
            Self::End => Probe::segment(target, lamp),
        }
    }

    /// Rays through corners, edges, poles and faces.
    fn at_features(self, dice: &mut Dice, bodies: &[Body], count: usize, lamp: V3) -> Vec<Probe> {
        let all: Vec<_> = visible(bodies, u32::MAX).collect();
        let ray = |_| {
            let (_, primitive) = dice.pick(&all);
            let probe = self.through(dice.feature(&primitive), lamp);
            Probe { origin: dice.round(probe.origin), head: dice.round(probe.head), ..probe }
        };
        (0..count).map(ray).collect()
    }
}

fn terrain(cells: usize) -> Body {
    sheet(cells, cells, |i, j| [i as f64, j as f64, (i * j % 3) as f64])
}

#[test]
fn packets_at_the_features_of_every_kind_with_every_option() {
    for seed in seeds(12) {
        let format = Format([F32, F64][seed % 2], LAYOUTS[seed / 2 % 3]);
        let (mut dice, shared) = (Dice::new(seed as u64, format.0), ALL_SHARED[seed % 3]);
        let make =
            [scenes::meshes, scenes::lattice, scenes::duplicates, scenes::slivers][seed / 3 % 4];
        let mut bodies = rounded(format.0, &make(&mut dice));
        bodies.iter_mut().for_each(|body| body.mask = dice.pick(&[1, 2, 3]));
        let subjects = Subjects::new(format!("seed {seed}, {shared:?}"), format, bodies);
        let mut probes = shared.at_features(&mut dice, &subjects.bodies, 150, [16.0, -24.0, 40.0]);
        assert!(subjects.check_rays_with(format, &probes, &OPTIONS[..3]) > 30, "seed {seed}");

        let all: Vec<_> = visible(&subjects.bodies, u32::MAX).collect();
        for probe in &mut probes {
            let (ignore, target) = dice.pick(&all);
            *probe = Probe { mask: dice.mask(), ignore, ..dice.restrict(*probe, &target) };
        }
        subjects.check_rays_with(format, &probes, &[OPTIONS[0], OPTIONS[3]]);
    }
}

#[test]
fn packets_at_survey_coordinates() {
    let (mut dice, far) = (Dice::new(1, F64), [5e5, 5.4e6, 300.0]);
    let subjects = Subjects::new("survey", Format::F64, moved(&scenes::meshes(&mut dice), far));
    for shared in ALL_SHARED {
        let lamp = along([16.0, -24.0, 40.0], f64::from(!matches!(shared, Shared::Direction)), far);
        let probes = shared.at_features(&mut dice, &subjects.bodies, 200, lamp);
        assert!(subjects.check_rays_with(Format::F64, &probes, PLAIN) > 100);
    }
}

#[test]
fn packets_of_every_length() {
    let subjects = Subjects::new("terrain", Format::F32, vec![terrain(3)]);
    for len in 1..=130 {
        let target = |at: usize| [(at % 13) as f64 / 4.0, (at / 13) as f64 / 4.0, -1.0];
        let shared = ALL_SHARED[len % 3];
        let probes: Vec<_> =
            (0..len).map(|at| shared.through(target(at), [-0.5, -0.25, 16.0])).collect();
        subjects.check_rays_with(Format::F32, &probes, PLAIN);
    }
}

#[test]
fn a_packet_with_one_stray_ray() {
    let mut dice = Dice::new(2, F32);
    let subjects = Subjects::new("stray", Format::F32, rounded(F32, &[torus(12)]));
    for (round, lane) in [0, 1, 31, 32, 62, 63].into_iter().cycle().take(18).enumerate() {
        let (shared, lamp) = (ALL_SHARED[round / 6], [1.0, 2.0, 8.0]);
        let target = |at: u32| [0.625 + f64::from(at % 8) / 64.0, f64::from(at / 8) / 64.0, -0.5];
        let mut probes: Vec<_> = (0..128).map(|at| shared.through(target(at % 64), lamp)).collect();
        // One is unrelated, and one heads the same way from far to the side.
        probes[lane] = dice.probes(&subjects.bodies, 1, probes[0].is_segment, false)[0];
        probes[64 + lane] = shared.through([-0.75, -0.25, -0.5], lamp);
        assert!(subjects.check_rays_with(Format::F32, &probes, PLAIN) > 100);
    }
}

/// Over 4,096 rows, so that they are put in order.
#[test]
fn grids_over_grids_in_order_and_shuffled() {
    let masked = |mask, body| Body { mask, ..body };
    let ball = Body::from_iter([Primitive::Sphere([2.0, 2.0, 3.0], 1.0)]);
    let bodies = vec![masked(1, terrain(4)), masked(2, terrain(2)), masked(3, ball)];
    // Fine primitives, out of the way, make the leaves small enough for sorting to pay.
    let dust = (0..600).map(|at| [f64::from(at % 25) / 6.0, f64::from(at / 25) / 6.0, -2.0]);
    let dust = dust.map(|at| Primitive::Box(at, along(at, 1.0 / 64.0, [1.0; 3]))).collect();
    let bodies = rounded(F32, &[bodies, vec![masked(4, dust)]].concat());
    for (round, shared) in ALL_SHARED.into_iter().cycle().take(6).enumerate() {
        let format = Format([F32, F64][round % 2], LAYOUTS[[1, 0, 0, 2, 0, 1][round]]);
        let (mut dice, width) = (Dice::new(round as u64, F32), [72, 67][round % 2]);
        let subjects = Subjects::new(format!("round {round}"), format, bodies.clone());
        let mut probe = |at: u32| {
            let target = [f64::from(at % width) / 16.0 - 0.25, f64::from(at / width) / 16.0, 0.0];
            let (mask, ignore) = (dice.pick(&[1, 2, 3]), (0, dice.rng.u32(..32)));
            Probe { mask, ignore, ..shared.through(target, [0.5, 0.25, 16.0]) }
        };
        let mut probes: Vec<_> = (0..width * 65 + 3).map(&mut probe).collect();
        if round >= 3 {
            dice.rng.shuffle(&mut probes);
        }
        assert!(subjects.check_rays_with(format, &probes, PLAIN) > 2000);
    }
}

#[test]
fn coincident_faces_tie_without_refinement() {
    // Floors of different triangles lie in one plane, and a slanted face is given twice.
    let floor = |size: f64| sheet(1, 1, |i, j| [size * i as f64 - 1.1, size * j as f64 - 1.3, 0.1]);
    let ramp = |corners| Body::from_iter([Primitive::Triangle(corners)]);
    let [a, b, c] = [[0.1, 0.2, 0.5], [1.1, 0.3, 0.9], [0.2, 1.2, 0.7]];
    let bodies = [floor(3.0), ramp([a, b, c]), floor(4.5), ramp([c, b, a]), floor(2.5)];
    for format in [Format::F32, Format::F64] {
        let subjects = Subjects::new("coincident", format, rounded(format.0, &bodies));
        let mut dice = Dice::new(3, format.0);
        let mut probes = dice.random_rays([[-1.0, -1.0, 0.2], [1.0, 1.0, 2.0]], 1024);
        for shared in ALL_SHARED {
            let mut ray = |_| {
                let [x, y, _] = dice.point();
                let probe = shared.through([x, y, -1.0], [0.5, 0.25, 4.0]);
                let (origin, head) = (dice.round(probe.origin), dice.round(probe.direction()));
                Probe::ray(origin, head)
            };
            probes.extend((0..256).map(&mut ray));
        }
        assert!(subjects.check_rays_with(format, &probes, PLAIN) > 900);
        for (engine, scene) in &subjects.scenes {
            let report = scene.closest(&PackedRays::new(format, &probes).view()).unwrap().report();
            let most = if report.backend == BackendKind::Scalar { 0 } else { probes.len() / 100 };
            assert!(report.refined <= most, "{engine}: {report:?}");
        }
    }
}

#[test]
fn the_lowest_bad_row_is_named_in_any_order() {
    let subjects = Subjects::new("errors", Format::F64, vec![terrain(40)]);
    let grid = |at: u32| [f64::from(at % 100) * 0.4, f64::from(at / 100) * 0.4, 9.0];
    for is_shuffled in [false, true] {
        let mut origins: Vec<_> = (0..10_000).map(grid).collect();
        if is_shuffled {
            Dice::new(4, F64).rng.shuffle(&mut origins);
        }
        (origins[9000][0], origins[5001][1], origins[5107][2]) =
            (f64::NAN, f64::INFINITY, f64::NAN);
        for (engine, scene) in &subjects.scenes {
            let found = scene.closest(&Rays::new(&origins, [0.0, 0.0, -1.0]).details(Details::ALL));
            assert!(matches!(found, Err(Error::Invalid { row: 5001, .. })), "{engine}");
        }
    }
}

/// An origin that a tile's rows all have is treated as one value. The larger batch is a picture.
#[test]
fn one_row_with_its_own_origin_keeps_it() {
    let floor = sheet(1, 1, |i, j| [8.0 * i as f64 - 4.0, 8.0 * j as f64 - 4.0, 0.0]);
    let subjects = Subjects::new("shared", Format::F32, vec![floor]);
    for rows in [3000_u16, 9000] {
        let way = |at: u16| [f32::from(at % 100) / 256.0, f32::from(at / 100) / 256.0, -1.0];
        let directions: Vec<_> = (0..rows).map(way).collect();
        for row in [0, 2, 1023, 1024, 2047, directions.len() - 2, directions.len() - 1] {
            for (engine, scene) in &subjects.scenes {
                let mut origins = vec![[0.0_f32, 0.0, 2.0]; directions.len()];
                origins[row][2] = 4.0;
                let rays = Rays::new(&origins, &directions).details(Details::POINT);
                let hits = scene.closest(&rays).unwrap();
                let heights = origins.iter().map(|it| Some(f64::from(it[2])));
                assert!(hits.iter().map(|hit| Some(hit?.t)).eq(heights), "{engine}, row {row}");

                origins[row..].fill([f32::NAN; 3]);
                let found = scene.any(&Rays::new(&origins, &directions));
                assert!(
                    matches!(found, Err(Error::Invalid { row: it, .. }) if it == row),
                    "{engine}"
                );
            }
        }
    }
}
