//! One ray a call, with its answer by value.

use bulkcast::Precision::{F32, F64};
use bulkcast::{BackendKind, Details, Error, Object, Ray, Rays, Scene};

use crate::support::scenes::{self, rounded, torus};
use crate::support::{Dice, Format, LAYOUTS, OPTIONS, PackedRays, Subjects, engines};

/// The oracle has checked a batch of one row in each case.
#[test]
fn one_ray_is_answered_as_a_batch_of_one_is() {
    for (seed, precision) in [F32, F64].into_iter().enumerate() {
        let (mut dice, format) = (Dice::new(seed as u64, precision), Format(precision, LAYOUTS[0]));
        let mut bodies = rounded(precision, &[vec![torus(7)], scenes::lattice(&mut dice)].concat());
        bodies.iter_mut().for_each(|body| body.mask = dice.pick(&[1, 2, 3]));
        let (subjects, mut hits) = (Subjects::new("one", format, bodies), 0);
        for round in 0..60 {
            let probes = dice.probes(&subjects.bodies, 1, round % 3 == 0, round % 2 == 0);
            let (packed, (sides, solid)) = (PackedRays::new(format, &probes), dice.pick(&OPTIONS));
            hits += subjects.check_rays_with(format, &probes, &[(sides, solid)]);
            let details = dice.pick(&[Details::NONE, Details::NORMAL, Details::ALL]);
            let ray = packed.view().sides(sides).solid(solid).details(details);
            for (engine, scene) in &subjects.scenes {
                let (batch, one) = (scene.closest(&ray).unwrap(), scene.closest_one(ray).unwrap());
                if batch.report().backend == BackendKind::Gpu {
                    let decisions =
                        |hit: bulkcast::Hit| (hit.object, hit.primitive, hit.side, hit.face);
                    assert_eq!(one.map(decisions), batch.get(0).map(decisions), "round {round}");
                } else {
                    assert_eq!(one, batch.get(0), "{engine}, round {round}");
                }
                assert_eq!(scene.any_one(ray), Ok(one.is_some()), "{engine}, round {round}");
                assert_eq!(
                    scene.count_one(ray),
                    Ok(scene.count(&ray).unwrap()[0]),
                    "{engine}, round {round}"
                );
            }
        }
        assert!(hits > 20, "{hits} hits prove little");
    }
}

/// A batch's values come from lanes, and one ray's from the same formulas on plain numbers.
#[test]
fn details_do_not_depend_on_the_batch() {
    for seed in 0..6 {
        let format = Format([F32, F64][seed % 2], LAYOUTS[seed / 2]);
        let mut dice = Dice::new(seed as u64, format.0);
        let bodies = rounded(format.0, &[vec![torus(7)], scenes::lattice(&mut dice)].concat());
        let subjects = Subjects::new("lanes", format, bodies);
        let probes = dice.random_rays([[-2.0; 3], [2.0; 3]], 203);
        let closest = |scene: &Scene, probes| {
            scene.closest(&PackedRays::new(format, probes).view().details(Details::ALL)).unwrap()
        };
        for (engine, scene) in &subjects.scenes {
            let all = closest(scene, &probes);
            assert!(all.iter().flatten().count() > 30, "seed {seed} proves little");
            for row in 0..probes.len() {
                // A GPU has formulas of its own.
                let is_on_gpu = all.report().backend == bulkcast::BackendKind::Gpu;
                let one = closest(
                    if is_on_gpu { scene } else { &subjects.scenes[0].1 },
                    &probes[row..=row],
                );
                assert_eq!(all.get(row), one.get(0), "{engine}, seed {seed}, row {row}");
            }
        }
    }
}

#[test]
fn a_ray_keeps_its_options_and_gets_every_detail() {
    let scene = Scene::boxes([0.0_f32; 3], [1.0_f32; 3]).unwrap();
    let ray = Ray::segment([0.5, 0.25, 3.0], [0.5, 0.25, -1.0]);
    for ray in [
        ray,
        ray.tmin(0.6),
        ray.tmax(0.4),
        ray.tmin(0.6).solid(true),
        ray.sides(bulkcast::Sides::Back),
    ] {
        assert_eq!(scene.closest_one(ray), bulkcast::intersect(ray, scene.shape(0, 0).unwrap()));
    }
}

#[test]
fn bad_rays_and_batches_are_refused() {
    let (scene, down) = (Scene::spheres([0.0; 3], 1.0).unwrap(), [0.0, 0.0, -1.0]);
    let two = scene.closest_one(Rays::new(&[[0.0; 3]; 2], down));
    assert!(matches!(two, Err(Error::Length { expected: 1, found: 2, .. })), "{two:?}");
    let refusal = |ray: Rays| scene.any_one(ray).unwrap_err().to_string();
    assert!(refusal(Rays::new([f64::NAN, 0.0, 0.0], down)).starts_with("`origins` row 0"));
    assert!(refusal(Rays::new([0.0; 3], down).tmin(-1.0)).starts_with("`tmin` row 0"));
    assert!(refusal(Rays::new([0.0; 3], down).ignore(1)).starts_with("`ignore` row 0"));
    // The sum of these overflows, but each is valid.
    assert_eq!(scene.count_one(Ray::new([f64::MAX; 3], [f64::MAX; 3])), Ok(0));
}

/// The filter lists up to 256 primitives that it cannot decide.
#[test]
fn one_ray_through_the_apex_of_a_large_fan_hits_its_first_triangle_once() {
    for count in [255, 256, 257, 700] {
        let rim = |at: u32| {
            let (sin, cos) = (std::f32::consts::TAU * (at % count) as f32 / count as f32).sin_cos();
            [cos, sin, 0.0]
        };
        let fan: Vec<_> = (0..count).map(|at| [[0.0, 0.0, 0.5], rim(at), rim(at + 1)]).collect();
        for (name, engine) in engines() {
            let scene = engine.scene([Object::soup(&fan)]).unwrap();
            let plain = Rays::new([0.25_f32, 0.125, 2.5], [-0.125_f32, -0.0625, -1.0]);
            for ray in [plain, plain.masks(1)] {
                let hit = scene.closest_one(ray).unwrap().map(|hit| (hit.t, hit.primitive));
                let found = (hit, scene.any_one(ray), scene.count_one(ray));
                assert_eq!(found, (Some((2.0, 0)), Ok(true), Ok(1)), "{name}, {count} triangles");
            }
        }
    }
}
