//! A hit's point lies on its primitive, however far the ray came.

use bulkcast::Precision::{F32, F64};
use bulkcast::{Details, Hits};

use crate::oracle::distance;
use crate::support::scenes::{moved, rounded, scattered};
use crate::support::{
    Dice, Format, LAYOUTS, PackedRays, Primitive, Probe, Subjects, along, largest, seeds,
};

#[test]
fn points_are_within_sixteen_roundings_of_their_primitives() {
    let mut checked = [0; 3];
    for seed in seeds(8) {
        let format = Format([F32, F64][seed % 2], LAYOUTS[0]);
        let (mut dice, epsilon) =
            (Dice::new(seed as u64, format.0), 0.5_f64.powi([24, 53][seed % 2]));
        let shift = [0.0, 1e3][seed / 2 % 2];
        let bodies = rounded(format.0, &moved(&scattered(&mut dice, 6, 0.5), [shift; 3]));
        let subjects = Subjects::new(format!("seed {seed}"), format, bodies);
        let mut ray = |_| {
            let far = 2.0_f64.powi(dice.rng.i32(0..[20, 45][seed % 2]));
            let (target, way) = (along([shift; 3], 1.0, dice.point()), dice.point());
            Probe {
                tmax: 2.0,
                ..Probe::segment(dice.round(along(target, far, way)), dice.round(target))
            }
        };
        let packed = PackedRays::new(format, &(0..150).map(&mut ray).collect::<Vec<_>>());
        let rays = packed.view().details(Details::POINT);
        for (engine, scene) in &subjects.scenes {
            let (closest, all) = (scene.closest(&rays).unwrap(), scene.all(&rays).unwrap());
            for hit in [&closest, all.hits()].into_iter().flat_map(Hits::iter).flatten() {
                let primitive =
                    subjects.bodies[hit.object as usize].primitives[hit.primitive as usize];
                let point = hit.point.unwrap();
                let allowed = 16.0 * epsilon * primitive.magnitude().max(largest(point));
                assert!(
                    distance(point, &primitive).value() <= allowed,
                    "seed {seed}, {engine}: {hit:?}"
                );
                checked[match primitive {
                    Primitive::Triangle(_) => 0,
                    Primitive::Sphere(..) => 1,
                    Primitive::Box(..) => 2,
                }] += 1;
            }
        }
    }
    assert!(checked.iter().all(|&count| count > 100), "{checked:?} prove little");
}
