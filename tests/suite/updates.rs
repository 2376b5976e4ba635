//! After an update a scene answers as a new one would, and after a failed one as it did before.

use bulkcast::Precision::{F32, F64};
use bulkcast::{Change, Object, Shapes, Transform};

use crate::support::scenes::{cube, moved, rounded, scaled, scattered, torus};
use crate::support::{
    Body, Dice, Format, PackedPoints, PackedShapes, Primitive, Subjects, along, build, engines,
    indexed,
};

/// A mesh, loose triangles, spheres, boxes and capsules.
fn subjects(dice: &mut Dice) -> Subjects {
    let mut bodies = scattered(dice, 40, 0.2);
    bodies.insert(0, torus(6));
    let bodies = rounded(F32, &bodies);
    let packed = bodies.iter().map(|body| PackedShapes::new(Format::F32, &body.primitives));
    let (packed, (vertices, faces)) = (packed.collect::<Vec<_>>(), indexed(&bodies[0]));
    let vertices = PackedPoints::new(Format::F32, vertices);
    let objects = || {
        [Object::mesh(vertices.view(), &faces)]
            .into_iter()
            .chain(packed[1..].iter().map(|it| it.view().into()))
    };
    let scenes =
        engines().iter().map(|(name, it)| (&name[..], it.scene(objects()).unwrap())).collect();
    Subjects { label: "as built".into(), bodies, precision: F32, scenes }
}

fn check(subjects: &Subjects, dice: &mut Dice) {
    let format = if subjects.precision == F32 { Format::F32 } else { Format::F64 };
    dice.precision = format.0;
    let probes = dice.probes(&subjects.bodies, 80, false, true);
    assert!(subjects.check_rays(format, &probes) > 5, "{}", subjects.label);
    let spots = dice.spots(&subjects.bodies, 40, true);
    subjects.check_points(format, &spots);
    subjects.check_windings(format, &spots[..10]);
    let fresh = build(&engines()[0].1, format, &subjects.bodies);
    for (name, scene) in &subjects.scenes {
        assert_eq!((scene.bounds(), scene.precision()), (fresh.bounds(), format.0), "{name}");
    }
}

fn update(subjects: &mut Subjects, label: &str, changes: &[Change]) {
    subjects.label = label.into();
    subjects.scenes.iter_mut().for_each(|(_, scene)| scene.update(changes.to_vec()).unwrap());
}

#[test]
fn new_coordinates_of_any_size_and_precision() {
    let mut dice = Dice::new(0, F32);
    let mut subjects = subjects(&mut dice);
    let (vertices, faces) = indexed(&subjects.bodies[0]);
    let stages = [
        ("shuffled", Format::F32, 0, [0.0; 3]),
        ("surveyed", Format::F64, 0, [5e5, 5.4e6, 300.0]),
        ("huge", Format::F64, 600, [0.0; 3]),
        ("tiny", Format::F32, -100, [0.0; 3]),
    ];
    for (label, format, exponent, offset) in stages {
        let mut bodies = scattered(&mut dice, 40, 0.2);
        let jolted: Vec<_> = vertices.iter().map(|&at| along(at, 0.3, dice.point())).collect();
        let triangle = |face: &[u32; 3]| Primitive::Triangle(face.map(|at| jolted[at as usize]));
        bodies.insert(0, faces.iter().map(triangle).collect());
        subjects.bodies = rounded(format.0, &moved(&scaled(&bodies, exponent), offset));
        subjects.precision = format.0;
        let (vertices, same_faces) = indexed(&subjects.bodies[0]);
        assert_eq!(same_faces, faces);
        let vertices = PackedPoints::new(format, vertices);
        let shapes =
            [1, 2, 3, 4].map(|at| PackedShapes::new(format, &subjects.bodies[at].primitives));
        let mut changes = vec![Change::vertices(0, vertices.view())];
        changes.extend((1..).zip(&shapes).map(|(at, shapes)| Change::shapes(at, shapes.view())));
        update(&mut subjects, label, &changes);
        check(&subjects, &mut dice);
    }
}

#[test]
fn centres_masks_and_transforms() {
    let mut dice = Dice::new(1, F32);
    let mut subjects = subjects(&mut dice);
    let mut centers = Vec::new();
    let mut place = |_| {
        centers.push(dice.point());
        centers[centers.len() - 1]
    };
    subjects.bodies[2] = subjects.bodies[2].map(|sphere| sphere.map(&mut place, |radius| radius));
    let centers = PackedPoints::new(Format::F32, centers);
    (subjects.bodies[1].mask, subjects.bodies[3].mask) = (0, 2);
    let changes = [
        Change::mask(3, 1),
        Change::centers(2, centers.view()),
        Change::mask(1, 0),
        Change::mask(3, 2),
    ];
    update(&mut subjects, "centres and masks", &changes);
    check(&subjects, &mut dice);

    // A transform replaces the last one: the mirror leaves nothing behind.
    let offset = [3.0, 0.1, 0.0];
    update(&mut subjects, "mirrored", &[Change::transform(0, Transform::scale([-1.0; 3]))]);
    update(
        &mut subjects,
        "moved",
        &[0, 2, 4].map(|at| Change::transform(at, Transform::translation(offset))),
    );
    for at in [0, 2, 4] {
        subjects.bodies[at] = moved(&subjects.bodies[at..=at], offset).remove(0);
    }
    subjects.precision = F64;
    check(&subjects, &mut dice);

    // New coordinates go through the transform that the object has.
    update(&mut subjects, "centres again", &[Change::centers(2, [0.0_f32; 3])]);
    subjects.bodies[2] = subjects.bodies[2].map(|sphere| sphere.map(|_| offset, |radius| radius));
    check(&subjects, &mut dice);
}

#[test]
fn a_failed_update_changes_nothing() {
    let mut dice = Dice::new(2, F32);
    let mut subjects = subjects(&mut dice);
    let (far, spoiled) = (vec![[9.0; 3]; 36], vec![[f64::NAN; 3]; 36]);
    let (radii, negative) = (vec![1.0; 40], vec![-1.0; 40]);
    for bad in [
        Change::vertices(0, &spoiled),
        Change::vertices(0, &far[1..]),
        Change::vertices(2, &far),
        Change::centers(2, &far),
        Change::centers(3, [0.0; 3]),
        Change::shapes(2, Shapes::spheres([0.0; 3], &negative)),
        Change::shapes(2, Shapes::spheres([0.0; 3], &radii[1..])),
        Change::shapes(3, Shapes::spheres([0.0; 3], &radii)),
        Change::transform(2, Transform::scale([1.0, 2.0, 3.0])),
        Change::centers(4, [0.0; 3]),
        Change::shapes(4, Shapes::capsules([0.0; 3], [1.0; 3], &negative)),
        Change::shapes(4, Shapes::spheres([0.0; 3], &radii)),
        Change::transform(4, Transform::scale([1.0, 2.0, 3.0])),
        Change::mask(5, 1),
    ] {
        for (name, scene) in &mut subjects.scenes {
            let changes = [Change::vertices(0, &far), Change::mask(1, 0), bad];
            assert!(scene.update(changes).is_err(), "{name}: {bad:?}");
        }
    }
    update(&mut subjects, "after failures", &[]);
    check(&subjects, &mut dice);
}

#[test]
fn closedness_follows_the_vertices() {
    let whole = cube([0.0; 3], 1.0);
    let mut torn: Body = whole.clone();
    torn.primitives[0] = torn.primitives[0].map(|at| along(at, 0.5, [1.0; 3]), |radius| radius);
    let [whole, torn] = [whole, torn].map(|it| PackedShapes::new(Format::F32, &it.primitives));
    for (name, engine) in engines() {
        let mut scene = engine.scene([whole.view().into()]).unwrap();
        for (shapes, is_closed) in [(&whole, true), (&torn, false), (&whole, true)] {
            scene.update([Change::shapes(0, shapes.view())]).unwrap();
            assert_eq!(scene.is_closed(), is_closed, "{name}");
        }
    }
}

#[test]
fn a_clone_and_its_original_are_updated_apart() {
    let origins = [[0.0; 3]; 50];
    let t = |scene: &bulkcast::Scene| {
        scene
            .closest(&bulkcast::Rays::new(&origins, [0.0, 0.0, 1.0]))
            .unwrap()
            .get(49)
            .map(|hit| hit.t)
    };
    for (name, engine) in crate::support::engines() {
        let mut original = engine.scene([bulkcast::Object::spheres([0.0, 0.0, 2.0], 1.0)]).unwrap();
        let (mut moved, kept) = (original.clone(), original.clone());
        moved.update([Change::centers(0, [0.0, 0.0, 4.0])]).unwrap();
        assert_eq!([t(&original), t(&moved)], [Some(1.0), Some(3.0)], "{name}");
        original.update([Change::mask(0, 0)]).unwrap();
        assert_eq!([t(&original), t(&moved), t(&kept)], [None, Some(3.0), Some(1.0)], "{name}");
    }
}
