//! What must hold of scenes too large for brute force.

use std::collections::BTreeSet;

use bulkcast::{Containment, Precision};

use super::{Body, Dice, Format, Layout, PackedRays, Probe, Subjects, V3, along, indexed};

/// A mesh's vertices, and the rounded middles of its edges.
pub fn vertices_and_edges(mesh: &Body) -> Vec<V3> {
    let (vertices, faces) = indexed(mesh);
    let sides = faces.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    let edges: BTreeSet<_> = sides.map(|(a, b)| (a.min(b) as usize, a.max(b) as usize)).collect();
    let middle = |(a, b): (usize, usize)| along(vertices[a], 1.0, vertices[b]).map(|at| at / 2.0);
    vertices.iter().copied().chain(edges.into_iter().map(middle)).collect()
}

/// Aims at `targets` on a closed mesh. No ray from `inside` escapes and each has an odd count; each
/// from outside has an even one. Unbounded segments pass exactly through their targets.
pub fn check_watertight(subjects: &Subjects, inside: V3, targets: &[V3]) {
    let (dice, [min, max]) = (Dice::new(0, subjects.precision), subjects.bodies[0].bounds());
    let outside = along(max, 0.7, along(max, -1.0, min));
    for (origin, place) in [(inside, Containment::Inside), (outside, Containment::Outside)] {
        let (origin, is_inside) = (dice.round(origin), place.is_contained());
        for is_segment in [false, true] {
            let probe = |&target: &V3| match is_segment {
                true => Probe { tmax: f64::INFINITY, ..Probe::segment(origin, dice.round(target)) },
                false => Probe::ray(origin, dice.round(along(target, -1.0, origin))),
            };
            let probes: Vec<_> = targets.iter().map(probe).collect();
            let rays = PackedRays::new(Format(subjects.precision, Layout::Rows), &probes);
            let mut first = None;
            for (engine, scene) in &subjects.scenes {
                let label = format!("{}, {engine}", subjects.label);
                assert!(scene.is_closed(), "{label}");
                assert_eq!(scene.contains(origin).unwrap()[..], [place], "{label}");
                let hits = scene.closest(&rays.view()).unwrap();
                let counts = scene.count(&rays.view()).unwrap().into_vec();
                for (row, probe) in probes.iter().enumerate() {
                    assert!(hits.get(row).is_some() || !is_inside, "{label}: {probe:?} escapes");
                    assert_eq!(counts[row] % 2 == 1, is_inside, "{label}: parity of {probe:?}");
                }
                let decisions = (hits.primitives().to_vec(), hits.fronts().to_vec(), counts);
                assert!(*first.get_or_insert(decisions.clone()) == decisions, "{label} differs");
            }
        }
    }
}

/// Checks the share of random rays that closest refines, and the memory of an `f32` mesh.
pub fn check_economy(subjects: &Subjects, most_refined: f64) {
    const RAYS: usize = 10_000;
    let probes = Dice::new(0, subjects.precision).random_rays(subjects.bodies[0].bounds(), RAYS);
    let rays = PackedRays::new(Format(subjects.precision, Layout::Rows), &probes);
    for (engine, scene) in &subjects.scenes {
        let (label, hits) = (&subjects.label, scene.closest(&rays.view()).unwrap());
        assert!(hits.iter().flatten().count() > RAYS / 10, "{label}: too few rays hit");
        let share = hits.report().refined as f64 / RAYS as f64;
        println!("{label}, {engine}: {:.2}% refined", 100.0 * share);
        assert!(share < most_refined, "{label}, {engine}: a share of {share} is refined");
    }
    let scene = &subjects.scenes[0].1;
    if scene.triangle_count() > 0 {
        let bytes = scene.memory_bytes() as f64 / scene.triangle_count() as f64;
        println!("{}: {bytes:.1} bytes a triangle", subjects.label);
        assert!(bytes <= 100.0 || subjects.precision == Precision::F64, "{bytes} bytes a triangle");
    }
}
