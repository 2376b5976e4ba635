//! Rays that leave the plane of a box's face too slowly for the `f32` filter to see.

use bulkcast::{BackendKind, Engine, Object, Rays, Shapes, Side};

#[test]
fn a_ray_that_creeps_through_a_face_crosses_it_at_its_origin() {
    let kinds = [
        BackendKind::Scalar,
        #[cfg(feature = "simd")]
        BackendKind::Simd,
        #[cfg(feature = "gpu")]
        BackendKind::Gpu,
    ];
    let (min, max) = ([0.0_f32; 3], [1.0_f32; 3]);
    for kind in kinds {
        let engine = Engine::new(kind).unwrap();
        let scene = engine.scene([Object::boxes(min, max)]).unwrap();
        for speed in [1e-20_f32, -1e-20, 1e-44, -1e-44] {
            for (x, outward) in [(0.0, -1.0), (1.0, 1.0)] {
                let side = if speed * outward > 0.0 { Side::Back } else { Side::Front };
                let rays = Rays::new([x, 0.5_f32, 0.5], [speed, 1.0, 0.5])
                    .tmax(0.25_f32)
                    .sides(side.into());
                for hits in [scene.closest(&rays), engine.pairs(&rays, &Shapes::boxes(min, max))] {
                    let hit = hits.unwrap().get(0).map(|hit| (hit.t, hit.side));
                    assert_eq!(hit, Some((0.0, side)), "{kind}: from x = {x} at {speed:e}");
                }
            }
        }
    }
}
