//! The origins for rays that continue from a hit.

use bulkcast::Precision::{F32, F64};
use bulkcast::{Error, Rays, Scene, Sides};

use crate::oracle::Contacts;
use crate::support::scenes::{self, moved, rounded, scaled};
use crate::support::{
    Body, Dice, Format, OPTIONS, PackedRays, Probe, Subjects, V3, along, largest, seeds,
};

/// Each ray's origin for a bounce, on each engine.
fn origins(subjects: &Subjects, rays: &Rays) -> Vec<(&'static str, Vec<Option<V3>>)> {
    let of_scene = |scene: &Scene| {
        let origins = scene.bounce_origins(rays, &scene.closest(rays).unwrap()).unwrap();
        assert_eq!(origins.precision(), subjects.precision);
        let row = |row: usize| [0, 1, 2].map(|i| origins.get(3 * row + i).unwrap());
        (0..origins.len() / 3).map(|at| Some(row(at)).filter(|it| !it[0].is_nan())).collect()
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
    assert_eq!(origins.as_f64(), Some(&[0.0; 3][..]));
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
