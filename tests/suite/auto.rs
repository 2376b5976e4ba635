//! The default engine, which hands each call to another backend.

use bulkcast::Precision::F32;
use bulkcast::{BackendKind, Change, Engine, Rays, Sides};

use crate::support::scenes::{rounded, scattered};
use crate::support::{Dice, Format, MoverKind, Subjects, build};

#[test]
fn auto_answers_as_the_oracle_and_names_the_backend_that_ran() {
    let mut dice = Dice::new(0, F32);
    let mut bodies = rounded(F32, &scattered(&mut dice, 40, 0.2));
    let mut scene = build(&Engine::default(), Format::F32, &bodies);
    bodies[1].mask = 2;
    scene.update([Change::mask(1, 2)]).unwrap();

    let cpu = if cfg!(feature = "simd") { BackendKind::Simd } else { BackendKind::Scalar };
    let hits = scene.closest(&Rays::new(&[[0.0_f32; 3]; 100], [0.0_f32, 0.0, 1.0])).unwrap();
    assert_eq!((scene.engine().info().kind, hits.report().backend), (BackendKind::Auto, cpu));

    let scenes = vec![("auto", scene)];
    let subjects = Subjects { label: "scattered".into(), bodies, precision: F32, scenes };
    assert!(subjects.check_rays(Format::F32, &dice.probes(&subjects.bodies, 80, false, true)) > 5);
    subjects.check_points(Format::F32, &dice.spots(&subjects.bodies, 40, true));
    let targets = subjects.bodies.iter().flat_map(|body| &body.primitives[..10]);
    let trips: Vec<_> = targets.map(|target| dice.trip(target, MoverKind::Sphere)).collect();
    subjects.check_sweeps(Format::F32, &trips, Sides::Both);
}
