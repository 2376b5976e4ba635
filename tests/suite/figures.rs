//! The promised figures: refined shares, memory, and the typical error of `t`. `--nocapture` shows them.

use bulkcast::Precision::{F32, F64};
use bulkcast::{BackendKind, Hit, Hits, Sides};

use crate::oracle::Contacts;
use crate::support::properties::check_economy;
use crate::support::scenes::{moved, rounded, scattered, torus};
use crate::support::{Dice, Format, PackedRays, PackedShapes, Probe, Subjects, engines, indexed};

#[test]
fn few_random_rays_are_refined_in_scenes() {
    let mut bodies = scattered(&mut Dice::new(0, F64), 3000, 0.05);
    bodies[0] = torus(100);
    for (name, body) in ["ring", "spheres", "boxes"].into_iter().zip(bodies) {
        let bodies = [body];
        check_economy(&Subjects::new(name, Format::F32, rounded(F32, &bodies)), 0.01);
        let surveyed = moved(&bodies, [5e5, 5.4e6, 300.0]);
        check_economy(&Subjects::new(format!("surveyed {name}"), Format::F64, surveyed), 0.02);
    }
}

#[test]
fn few_random_pairs_are_refined() {
    const ROWS: usize = 10_000;
    for format in [Format::F32, Format::F64] {
        let mut dice = Dice::new(0, format.0);
        let rays = PackedRays::new(format, &dice.random_rays([[-1.0; 3], [1.0; 3]], ROWS));
        for (kind, body) in rounded(format.0, &scattered(&mut dice, ROWS, 1.0)).iter().enumerate() {
            let shapes = PackedShapes::new(format, &body.primitives);
            for (name, engine) in engines() {
                let refined = engine.pairs(&rays.view(), &shapes.view()).unwrap().report().refined;
                println!("pairs of kind {kind}, {format:?}, {name}: {refined} of {ROWS} refined");
                assert!(refined < ROWS / 100, "kind {kind}, {format:?}, {name}: {refined}");
            }
        }
    }
}

#[test]
fn the_report_names_the_backend_and_counts_the_rows_at_vertices() {
    let subjects = Subjects::new("ring", Format::F32, rounded(F32, &[torus(8)]));
    let (vertices, _) = indexed(&subjects.bodies[0]);
    let probes: Vec<_> = vertices.iter().map(|&at| Probe::ray(at, [0.0, 0.0, 1.0])).collect();
    let rays = PackedRays::new(Format::F32, &probes);
    for (engine, scene) in &subjects.scenes {
        let (report, kind) =
            (scene.closest(&rays.view()).unwrap().report(), scene.engine().info().kind);
        assert_eq!(report.backend, kind, "{engine}");
        let refined = if report.backend == BackendKind::Scalar { 0 } else { probes.len() };
        assert_eq!(report.refined, refined, "{engine}");
    }
}

/// Checks that the median error is a few units in the last place of an `f32`.
fn check_ulps(label: &str, hits: &Hits, truths: &[Contacts]) {
    let error = |(hit, truth): (Option<Hit>, &Contacts)| {
        let t = truth.closest(Sides::Both, false)?.t.value();
        Some((hit?.t - t).abs() / f64::from((t as f32).next_up() - t as f32))
    };
    let mut errors: Vec<f64> = hits.iter().zip(truths).filter_map(error).collect();
    errors.sort_by(f64::total_cmp);
    let [median, high, worst] = [50, 99, 100].map(|rank| errors[(errors.len() - 1) * rank / 100]);
    println!(
        "{label}: of {} hits, median {median:.2}, 99% {high:.1}, worst {worst:.1} ulp",
        errors.len()
    );
    assert!(errors.len() > 100 && median < 2.0, "{label}: the median error is {median} ulp");
}

#[test]
fn t_is_typically_within_an_ulp_or_two_in_f32() {
    const ROWS: usize = 5000;
    let mut dice = Dice::new(0, F32);
    let probes = dice.random_rays([[-1.0; 3], [1.0; 3]], ROWS);
    let rays = PackedRays::new(Format::F32, &probes);
    for (kind, body) in rounded(F32, &scattered(&mut dice, ROWS, 2.0)).iter().enumerate() {
        let pairs = probes.iter().zip(&body.primitives);
        let truths: Vec<_> = pairs.map(|(ray, &it)| Contacts::among(ray, [((0, 0), it)])).collect();
        let shapes = PackedShapes::new(Format::F32, &body.primitives);
        for (name, engine) in engines() {
            let hits = engine.pairs(&rays.view(), &shapes.view()).unwrap();
            check_ulps(&format!("pairs of kind {kind}, {name}"), &hits, &truths);
        }
    }
    for (kind, body) in rounded(F32, &scattered(&mut dice, 200, 0.2)).into_iter().enumerate() {
        let subjects = Subjects::new("scattered", Format::F32, vec![body]);
        let truths: Vec<_> = probes.iter().map(|ray| Contacts::of(ray, &subjects.bodies)).collect();
        for (name, scene) in &subjects.scenes {
            let hits = scene.closest(&rays.view()).unwrap();
            check_ulps(&format!("scene of kind {kind}, {name}"), &hits, &truths);
        }
    }
}
