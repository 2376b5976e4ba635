//! Objects that are placed by a transform.

use std::f64::consts::FRAC_PI_2;

use bulkcast::Precision::{F32, F64};
use bulkcast::{Aabb, Object, Rays, Scene, Side, Transform};

use crate::support::scenes::{cube, lattice, rounded, scattered};
use crate::support::{
    Body, Dice, Format, LAYOUTS, PackedBody, Primitive, Subjects, V3, along, engines, largest,
    visible,
};

/// The rows of a matrix, a translation, the factor on radii, and whether the map mirrors.
type Map = ([V3; 3], V3, f64, bool);

const SHEAR: Map =
    ([[0.9, 0.3, 0.0], [-0.2, 1.1, 0.4], [0.1, 0.0, 0.7]], [0.1, 0.2, 0.3], 0.0, false);
const MIRRORED_SHEAR: Map =
    ([[-1.0, 2.0, 0.0], [0.0, 1.0, 0.0], [0.0, 1.0, 1.0]], [0.0; 3], 0.0, true);
const FLATTEN: Map = ([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0; 3]], [0.0; 3], 0.0, false);
const TURN: Map =
    ([[0.0, -2.0, 0.0], [2.0, 0.0, 0.0], [0.0, 0.0, 2.0]], [0.1, 0.0, 0.0], 2.0, false);
const MIRROR: Map = ([[0.0, 0.5, 0.0], [0.5, 0.0, 0.0], [0.0, 0.0, 0.5]], [1.0; 3], 0.5, true);
const SURVEY: Map =
    ([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], [5e5, 5.4e6, 300.0], 1.0, false);

fn placed(body: &Body, (rows, offset, factor, is_mirrored): Map) -> Body {
    let image = |[x, y, z]: V3| {
        [0, 1, 2].map(|i| rows[i][0] * x + rows[i][1] * y + rows[i][2] * z + offset[i])
    };
    let body = body.map(|primitive| match primitive.map(image, |radius| radius * factor) {
        Primitive::Triangle([a, b, c]) if is_mirrored => Primitive::Triangle([a, c, b]),
        other => other,
    });
    Body { is_mirrored, ..body }
}

#[test]
fn the_rounded_image_is_the_input() {
    let turns = [
        [SHEAR, TURN, MIRROR, MIRROR],
        [MIRRORED_SHEAR, MIRROR, TURN, TURN],
        [FLATTEN, TURN, FLATTEN, MIRROR],
        [SURVEY; 4],
    ];
    for (seed, maps) in turns.into_iter().enumerate() {
        let format = Format([F64, F32][seed % 2], LAYOUTS[seed % 3]);
        let mut dice = Dice::new(seed as u64, F64);
        let given = if seed < 3 { lattice(&mut dice) } else { scattered(&mut dice, 10, 0.3) };
        let given = rounded(format.0, &given);
        let packed: Vec<_> = given.iter().map(|body| PackedBody::new(format, body)).collect();
        let objects = || {
            packed
                .iter()
                .zip(maps)
                .map(|(it, map)| it.view().transform(Transform::new(map.0, map.1)))
        };
        let subjects = Subjects {
            label: format!("seed {seed}"),
            bodies: given.iter().zip(maps).map(|(body, map)| placed(body, map)).collect(),
            precision: F64,
            scenes: engines()
                .iter()
                .map(|(name, it)| (&name[..], it.scene(objects()).unwrap()))
                .collect(),
        };
        for (id, primitive) in visible(&subjects.bodies, u32::MAX) {
            assert_eq!(
                subjects.scenes[0].1.shape(id.0, id.1),
                Some(primitive.shape()),
                "seed {seed}"
            );
        }
        assert!(
            subjects.check_rays(Format::F64, &dice.probes(&subjects.bodies, 100, false, true)) > 10
        );
        let spots = dice.spots(&subjects.bodies, 50, false);
        subjects.check_points(Format::F64, &spots);
        subjects.check_windings(Format::F64, &spots);
    }
}

#[test]
fn mirroring_keeps_the_outside_in_front() {
    let mesh = PackedBody::new(Format::F32, &cube([-1.0; 3], 2.0));
    let ray = Rays::new([5.0, 0.25, 0.5], [-1.0, 0.0, 0.0]);
    for (name, engine) in engines() {
        for factors in [[1.0; 3], [-1.0, 1.0, 1.0], [-1.0, -1.0, 1.0], [-1.0; 3]] {
            let scene = engine.scene([mesh.view().transform(Transform::scale(factors))]).unwrap();
            let sides: Vec<_> = scene.all(&ray).unwrap().of_ray(0).map(|hit| hit.side).collect();
            assert_eq!(sides, [Side::Front, Side::Back], "{name}, {factors:?}");
        }
    }
}

#[test]
fn transforms_turn_counter_clockwise_and_compose_in_order() {
    let turn = Transform::rotation([0.0, 0.0, 3.0], FRAC_PI_2);
    let map =
        Transform::scale([2.0, 1.0, 1.0]).then(turn).then(Transform::translation([0.0, 0.0, 1.0]));
    assert!(largest(along(map.apply([1.0, 1.0, 0.0]), -1.0, [-1.0, 2.0, 1.0])) < 1e-15);

    // A computed quarter turn is not exactly one, and still suits boxes and spheres.
    let objects =
        [Object::boxes([1.0, 0.0, 0.0], [2.0, 1.0, 1.0]), Object::spheres([3.0, 0.0, 0.0], 0.5)];
    let scene = Scene::new(objects.map(|object| object.transform(turn))).unwrap();
    let (found, truth) = (scene.bounds().unwrap(), Aabb::new([-1.0, 1.0, -0.5], [0.5, 3.5, 1.0]));
    for (found, truth) in [(found.min(), truth.min()), (found.max(), truth.max())] {
        assert!(largest(along(found, -1.0, truth)) < 1e-14, "{found:?}");
    }
    assert_eq!([scene.triangle_count(), scene.sphere_count(), scene.box_count()], [0, 1, 1]);
}
