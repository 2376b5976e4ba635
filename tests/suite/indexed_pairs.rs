//! Rays against primitives of a scene that the caller names.

use bulkcast::{Details, Hit, NONE, Object, Rays, Scene, Transform};

use crate::support::scenes::{self, rounded};
use crate::support::{Body, Dice, Format, OPTIONS, PackedRays, Subjects, seeds};

#[test]
fn the_closest_hits_are_found_again_with_their_details() {
    let makers: [fn(&mut Dice) -> Vec<Body>; 3] = [scenes::random, scenes::lattice, scenes::meshes];
    for seed in seeds(6) {
        let format = if seed % 2 == 0 { Format::F32 } else { Format::F64 };
        let mut dice = Dice::new(seed as u64, format.0);
        let bodies = rounded(format.0, &makers[seed / 2 % 3](&mut dice));
        let subjects = Subjects::new(format!("seed {seed}"), format, bodies);
        let ((sides, solid), segments) = (dice.pick(&OPTIONS), dice.rng.bool());
        let packed = PackedRays::new(format, &dice.probes(&subjects.bodies, 1500, segments, true));
        let rays = packed.view().sides(sides).solid(solid).details(Details::ALL);
        let scene = &subjects.scenes[0].1;
        let hits = scene.closest(&rays).unwrap();
        let objects = hits.objects().map_or(0.into(), bulkcast::Integers::from);
        let again = scene.pairs(&rays, objects, hits.primitives()).unwrap();
        let facts = |it: Hit| (it.object, it.primitive, it.side, it.point, it.normal, it.uv);
        for (row, (found, expected)) in again.iter().zip(hits.iter()).enumerate() {
            assert_eq!(found.map(facts), expected.map(facts), "seed {seed}, row {row}");
        }
    }
}

#[test]
fn any_primitive_can_be_named_if_it_exists() {
    let floors = [1.0, 2.0].map(|z| [[0.0, 0.0, z], [-4.0, 0.0, z], [0.0, 4.0, z]]);
    let mirrored = Object::soup(&floors).transform(Transform::scale([-1.0, 1.0, 1.0]));
    let scene = Scene::new([mirrored]).unwrap();
    let origins = [[1.0, 2.0, 5.0], [1.0, 2.0, 5.0], [1.0, 2.0, 5.0], [9.0, 9.0, 5.0]];
    let rays = Rays::new(&origins, [0.0, 0.0, -1.0]).details(Details::UV);
    let hits = scene.pairs(&rays, 0, &[0, 1, NONE, 0]).unwrap();
    let found: Vec<_> = hits.iter().map(|hit| hit.map(|hit| (hit.t, hit.uv.unwrap()))).collect();
    assert_eq!(found, [Some((4.0, [0.25, 0.5])), Some((3.0, [0.25, 0.5])), None, None]);
    assert_eq!(scene.pairs(&rays.ignore(1), 0, 1).unwrap().primitives(), [NONE; 4]);
    let one = Rays::new(&origins[..1], [0.0, 0.0, -1.0]);
    assert_eq!(scene.pairs(&one, 0, &[1, 0]).unwrap().primitives(), [1, 0]);

    let refusal =
        |object: u32, rows: &[u32]| scene.pairs(&rays, object, rows).unwrap_err().to_string();
    assert!(refusal(0, &[0, 0, 2, 0]).starts_with("`primitives` row 2"));
    assert!(refusal(1, &[NONE, 0, 0, 0]).starts_with("`objects` row 1"));
    assert!(refusal(0, &[0]).starts_with("`primitives` has 1 rows"));
}
