//! Ignoring what was hit, in scenes of one object and of several.

use bulkcast::{Movers, NONE, Object, Rays};

use crate::support::engines;

const UP: [f32; 3] = [0.0, 0.0, 1.0];

#[test]
fn hits_are_ignored_in_whichever_object_they_are() {
    let (far, near) = ([[0.0_f32, 0.0, 8.0]], [[9.0_f32, 0.0, 4.0], [0.0, 0.0, 4.0]]);
    let objects = [Object::spheres(&near, 1.0_f32), Object::spheres(&far, 1.0_f32)];
    // One batch goes ray by ray, and the other as a tile.
    for copies in [1, 40] {
        let origins = [[0.0_f32, 0.0, 0.0], [0.0, 0.0, 6.0], [5.0, 0.0, 0.0]].repeat(copies);
        let rays = Rays::new(&origins, UP);
        for (name, engine) in engines() {
            for (count, expected) in [(1, [NONE; 3]), (2, [0, NONE, NONE])] {
                let scene = engine.scene(objects[..count].iter().copied()).unwrap();
                let first = scene.closest(&rays).unwrap();
                let second = scene.closest(&rays.ignore_hits(&first)).unwrap();
                assert_eq!(second.primitives(), expected.repeat(copies), "{name}");
                assert!(!second.report().ambiguous_ignore, "{name}");
            }
        }
    }
}

#[test]
fn ignore_alone_warns_in_a_scene_of_several_objects() {
    let ball = Object::spheres([0.0_f32, 0.0, 4.0], 1.0_f32);
    for (name, engine) in engines() {
        for (objects, rows) in [(1, 1), (1, 50), (2, 1), (2, 50)] {
            let (scene, origins) =
                (engine.scene(vec![ball; objects]).unwrap(), vec![[0.0_f32; 3]; rows]);
            let (rays, movers) = (Rays::new(&origins, UP), Movers::spheres(&origins, 0.5_f32));
            let warnings = |rays: Rays, movers: Movers| {
                let reports = [
                    scene.closest(&rays).unwrap().report(),
                    scene.any(&rays).unwrap().report(),
                    scene.all(&rays).unwrap().report(),
                    scene.pairs(&rays, 0, 0).unwrap().report(),
                    scene.sweep(&movers, UP).unwrap().report(),
                    scene.slide(&movers, UP, Default::default()).unwrap().report(),
                ];
                reports.map(|report| report.ambiguous_ignore)
            };
            assert_eq!(warnings(rays.ignore(0), movers.ignore(0)), [objects > 1; 6], "{name}");
            assert_eq!(
                warnings(rays.ignore_in(0, 0), movers.ignore_in(0, 0)),
                [false; 6],
                "{name}"
            );
            let without_objects =
                bulkcast::pairs(&rays, &bulkcast::Shapes::spheres(UP, 0.5_f32)).unwrap();
            assert_eq!(
                warnings(rays.ignore_hits(&without_objects), movers.ignore(0)),
                [objects > 1; 6],
                "{name}"
            );
            assert_eq!(warnings(rays, movers), [false; 6], "{name}");
        }
    }
}
