//! The point of a hit, a nearest point and that of an impact lie on their primitives, however far the row came from.

use bulkcast::Precision::{F32, F64};
use bulkcast::{Details, Hits, MoverMesh, Movers};

use crate::oracle::distance;
use crate::support::scenes::{moved, rounded, scattered};
use crate::support::{
    Dice, Format, LAYOUTS, PackedPoints, PackedRays, Primitive, Probe, Subjects, along, largest,
    seeds,
};

#[test]
fn points_are_within_sixteen_roundings_of_their_primitives() {
    let mut checked = [0; 4];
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
        let probes: Vec<_> = (0..150).map(&mut ray).collect();
        let packed = PackedRays::new(format, &probes);
        let [starts, ends] = [0, 1].map(|end| {
            PackedPoints::new(format, probes.iter().map(|it| [it.origin, it.head][end]))
        });
        let tip = [[0.0_f32, 0.0, 0.125], [0.125, 0.0, 0.0], [0.0, 0.125, 0.0]];
        let mesh = MoverMesh::new(&tip, &[[0, 1, 2]]).unwrap();
        let movers = [
            Movers::mesh(starts.view(), &mesh),
            Movers::spheres(starts.view(), 0.125_f32),
            Movers::boxes(starts.view(), [0.125_f32, 0.25, 0.0625]),
            Movers::capsules(starts.view(), [0.125_f32, -0.25, 0.0625], 0.125_f32),
        ];
        let rays = packed.view().details(Details::POINT);
        for (engine, scene) in &subjects.scenes {
            let (closest, all) = (scene.closest(&rays).unwrap(), scene.all(&rays).unwrap());
            let hits = [&closest, all.hits()].into_iter().flat_map(Hits::iter).flatten();
            let mut found: Vec<_> =
                hits.map(|it| ("hit", it.object, it.primitive, it.point.unwrap())).collect();
            for nearest in [&starts, &ends].map(|it| scene.nearest(it.view()).unwrap()) {
                found.extend(
                    nearest
                        .iter()
                        .flatten()
                        .map(|it| ("nearest", it.object, it.primitive, it.point)),
                );
            }
            for impacts in movers.map(|it| scene.sweep(&it, ends.view()).unwrap()) {
                let first_touches = impacts.iter().flatten().filter(|it| !it.overlapped);
                found.extend(first_touches.map(|it| ("impact", it.object, it.primitive, it.point)));
            }
            for (query, object, primitive, point) in found {
                let primitive = subjects.bodies[object as usize].primitives[primitive as usize];
                let allowed = 16.0 * epsilon * primitive.magnitude().max(largest(point));
                let off = distance(point, &primitive).value() / allowed;
                assert!(
                    off <= 1.0,
                    "seed {seed}, {engine}, {query}: {point:?} is {off} times δ off {primitive:?}"
                );
                checked[match primitive {
                    Primitive::Triangle(_) => 0,
                    Primitive::Sphere(..) => 1,
                    Primitive::Box(..) => 2,
                    Primitive::Capsule(..) => 3,
                }] += 1;
            }
        }
    }
    assert!(checked.iter().all(|&count| count > 100), "{checked:?} prove little");
}
