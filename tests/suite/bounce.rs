//! The origins for rays that continue from a hit.

use bulkcast::Precision::{F32, F64};
use bulkcast::{Error, Floats, Points, Rays, Scene, Sides};

use crate::oracle::Contacts;
use crate::support::scenes::{self, moved, rounded, scaled};
use crate::support::{
    Body, Dice, Format, OPTIONS, PackedRays, Probe, Subjects, V3, along, largest, seeds,
};

/// Each ray's origin for a bounce, on each engine.
fn origins(subjects: &Subjects, rays: &Rays) -> Vec<(&'static str, Vec<Option<V3>>)> {
    let of_scene = |scene: &Scene| {
        let hits = scene.closest(rays).unwrap();
        let origins = scene.bounce_origins(rays, &hits).unwrap();
        assert_eq!(origins.points().precision(), subjects.precision);
        let mut by_row = vec![None; hits.len()];
        origins.iter().for_each(|(row, point)| by_row[row] = Some(point));
        by_row
    };
    subjects.scenes.iter().map(|(name, scene)| (*name, of_scene(scene))).collect()
}

#[test]
fn nothing_lies_between_the_ray_and_its_bounce_origin() {
    let makers: [fn(&mut Dice) -> Vec<Body>; 6] =
        [scenes::random, scenes::lattice, scenes::meshes, scenes::slivers, scenes::wild, |dice| {
            scaled(&scenes::random(dice), if dice.precision == F32 { 127 } else { 1023 })
        }];
    for seed in seeds(12) {
        let format = if seed % 2 == 0 { Format::F32 } else { Format::F64 };
        let mut dice = Dice::new(seed as u64, format.0);
        let bodies = rounded(format.0, &makers[seed / 2 % 6](&mut dice));
        let subjects = Subjects::new(format!("seed {seed}"), format, bodies);
        let ((sides, solid), segments) = (dice.pick(&OPTIONS), dice.rng.bool());
        let probes = dice.probes(&subjects.bodies, 200, segments, true);
        let found =
            origins(&subjects, &PackedRays::new(format, &probes).view().sides(sides).solid(solid));
        for (row, probe) in probes.iter().enumerate() {
            let (truth, point) = (Contacts::of(probe, &subjects.bodies), found[0].1[row]);
            let label = format!("seed {seed}, {sides:?}, solid {solid}, {probe:?} gave {point:?}");
            for (name, points) in &found {
                assert_eq!(points[row], point, "{name}, {label}");
            }
            let hit = truth.closest(sides, solid);
            let Some(point) = point else {
                // The ray's own origin would always do.
                assert!(hit.is_none_or(|hit| probe.tmin > 0.0 || hit.t.sign() == 0), "{label}");
                continue;
            };
            let hit = hit.expect(&label);
            let way = Probe {
                mask: probe.mask,
                ignore: probe.ignore,
                ..Probe::segment(probe.origin, point)
            };
            if point == probe.origin {
                assert!(hit.t.sign() > 0, "{label}");
            } else if probe.tmin == 0.0 {
                assert!(
                    Contacts::of(&way, &subjects.bodies).closest(sides, solid).is_none(),
                    "{label}"
                );
            } else {
                // Other surfaces may lie before `tmin`, but not the one that was hit.
                let contacts = Contacts::among(&way, [(hit.id, hit.primitive)]);
                assert!(contacts.closest(hit.side.into(), false).is_none(), "{label}");
            }
        }
    }
}

#[test]
fn a_bounce_origin_is_typically_a_few_ulps_from_the_hit() {
    for (format, offset) in
        [(Format::F32, [0.0; 3]), (Format::F64, [0.0; 3]), (Format::F64, [5e5, 5.4e6, 300.0])]
    {
        let mut dice = Dice::new(0, format.0);
        let bodies = rounded(format.0, &moved(&scenes::random(&mut dice), offset));
        let subjects = Subjects::new("seed 0", format, bodies);
        let probes = dice.random_rays(subjects.bodies[0].bounds(), 1000);
        let ulp = if format.0 == F64 { f64::EPSILON } else { f32::EPSILON.into() };
        let (_, points) = origins(&subjects, &PackedRays::new(format, &probes).view()).remove(0);
        let gap = |(probe, point): (&Probe, Option<V3>)| {
            let truth = Contacts::of(probe, &subjects.bodies);
            let hit = truth.values(truth.closest(Sides::Both, false)?).point;
            Some(largest(along(point.unwrap(), -1.0, hit)) / (ulp * largest(hit)))
        };
        let mut gaps: Vec<f64> = probes.iter().zip(points).filter_map(gap).collect();
        gaps.sort_by(f64::total_cmp);
        let (median, worst) = (gaps[gaps.len() / 2], gaps[gaps.len() - 1]);
        assert!(
            gaps.len() > 100 && median < 4.0 && worst < 5000.0,
            "{format:?}: {median}, {worst}"
        );
    }
}

#[test]
fn a_hit_whose_t_underflows_bounces_from_the_origin() {
    let scene = Scene::boxes([1e-300, -1.0, -1.0], [1.0; 3]).unwrap();
    let rays = Rays::new([0.0; 3], [1e300, 0.0, 0.0]);
    let origins = scene.bounce_origins(&rays, &scene.closest(&rays).unwrap()).unwrap();
    assert_eq!(origins.points().as_f64(), Some(&[0.0; 3][..]));
}

#[test]
fn hits_of_other_rays_are_refused() {
    let scene = Scene::spheres([0.0; 3], 1.0).unwrap();
    let [down, up] = [-1.0, 1.0].map(|z| Rays::new([0.0, 0.0, 5.0], [0.0, 0.0, z]));
    let hits = scene.closest(&down).unwrap();
    assert!(matches!(scene.bounce_origins(&up, &hits), Err(Error::Argument { name: "hits", .. })));
    let longer = scene.bounce_origins(&down.tmin(&[0.0; 2]), &hits);
    assert!(matches!(longer, Err(Error::Length { array: "hits", .. })));
}

#[test]
fn origins_leave_out_the_misses_and_start_the_next_rays() {
    // Enough rows for several threads. Every third ray passes the box, and one starts on it.
    let scene = Scene::boxes([0.0_f32; 3], [1e4_f32, 1.0, 1.0]).unwrap();
    let start = |row: u16| [row.into(), if row.is_multiple_of(3) { 2.0 } else { 0.5 }, 5.0_f32];
    let mut starts: Vec<_> = (0..5000).map(start).collect();
    starts[4000][2] = 1.0;
    let (down, up) = ([0.0_f32, 0.0, -1.0], [0.0_f32, 0.0, 1.0]);
    let rays = Rays::new(&starts, down);
    let hits = scene.closest(&rays).unwrap();
    let origins = scene.bounce_origins(&rays, &hits).unwrap();
    let rows: Vec<_> = (0..5000).filter(|&row| row % 3 != 0 && row != 4000).collect();
    assert_eq!(origins.rows(), rows);
    assert!(origins.iter().all(|(row, [x, _, z])| x == row as f64 && z > 1.0 && z < 1.01));
    for (direction, is_blocked) in [(down, true), (up, false)] {
        let blocked = scene.any(&Rays::new(origins.points(), direction)).unwrap();
        assert_eq!(blocked.into_vec(), vec![is_blocked; rows.len()]);
    }

    (starts[1500][0], starts[4500][0]) = (f32::NAN, f32::NAN);
    let refused = scene.bounce_origins(&Rays::new(&starts, down), &hits);
    assert!(matches!(refused, Err(Error::Invalid { row: 1500, .. })));
}

#[test]
fn floats_that_are_not_whole_points_are_refused() {
    let scene = Scene::spheres([0.0; 3], 1.0).unwrap();
    for len in 0..9 {
        let floats = Floats::F64(vec![0.0; len]);
        match scene.contains(Points::from(&floats)) {
            Ok(places) => assert_eq!(3 * places.len(), len),
            Err(error) => assert!(len % 3 != 0 && matches!(error, Error::Length { .. })),
        }
    }
}
