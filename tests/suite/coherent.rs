//! Rays that lie side by side, as in a picture, and rays that come one at a time.

use bulkcast::Precision::{self, F32, F64};
use bulkcast::Sides;

use crate::support::scenes::{self, moved, rounded, sheet, torus};
use crate::support::{
    Body, Dice, Format, LAYOUTS, Primitive, Probe, Subjects, V3, along, largest, seeds,
};

/// A run of rays through `middle`, whose origins and heads move by even steps of about `spacing`.
fn run(dice: &mut Dice, middle: Probe, spacing: f64) -> Vec<Probe> {
    let mut step = |moves: bool| {
        let way = if dice.rng.bool() { dice.lattice(1) } else { dice.point() };
        way.map(|it| if moves { it * spacing } else { 0.0 })
    };
    let (shift, turn) = (step(true), step(true));
    let (zero, back) = ([0.0; 3], shift.map(|it| -it));
    // A fan, parallel rays, rays through one far point, and a twisted band.
    let [shift, turn]: [V3; 2] = match (dice.rng.usize(..4), middle.is_segment) {
        (0, _) => [zero, turn],
        (1, false) | (2, true) => [shift, zero],
        (1, true) => [shift, shift],
        (2, false) => [shift, back],
        _ => [shift, turn],
    };
    let len = dice.pick(&[8, 16, 24, 64, 67]);
    let (first, has_ranges) = (-dice.rng.i32(0..len), dice.one_in(4));
    let unevenness = if middle.is_segment { 0.0 } else { dice.pick(&[0.0, 0.0, 1e-5]) };
    let ray = |at: i32| {
        let size = 1.0 + unevenness * f64::from(at * at);
        let head = along(middle.head, at.into(), turn).map(|it| it * size);
        let origin = dice.round(along(middle.origin, at.into(), shift));
        let (tmin, tmax) = match has_ranges {
            true => (dice.pick(&[0.0, 0.5, 1.0]), dice.pick(&[0.75, 1.0, 2.0])),
            false => (middle.tmin, middle.tmax),
        };
        Probe { origin, head: dice.round(head), tmin, tmax, ..middle }
    };
    (first..first + len).map(ray).collect()
}

fn is_mesh(body: &Body) -> bool {
    matches!(body.primitives[..], [Primitive::Triangle(_), ..])
}

/// Checks runs through awkward rays, from far under an ulp apart to a good part of a triangle.
fn check_runs(precisions: &[Precision], make: impl Fn(&mut Dice) -> Vec<Body>) {
    let mut hits = 0;
    for seed in seeds(2 * precisions.len()) {
        let precision = precisions[seed / 2 % precisions.len()];
        let (mut dice, format) = (Dice::new(seed as u64, precision), Format(precision, LAYOUTS[0]));
        let mut bodies = rounded(precision, &make(&mut dice));
        if seed % 2 == 0 {
            bodies =
                vec![bodies.into_iter().filter(is_mesh).flat_map(|it| it.primitives).collect()];
        }
        let subjects = Subjects::new(format!("seed {seed}"), format, bodies);
        let mut probes = Vec::new();
        for middle in dice.probes(&subjects.bodies, 12, seed % 4 == 1, false) {
            let spacing = largest(middle.direction()) * 0.5_f64.powi(dice.rng.i32(6..28));
            probes.extend(run(&mut dice, middle, spacing));
        }
        let sides = dice.pick(&[Sides::Both, Sides::Both, Sides::Front, Sides::Back]);
        hits += subjects.check_rays_with(format, &probes, &[(sides, false)]);
    }
    assert!(hits > 100, "{hits} hits prove little");
}

#[test]
fn runs_across_meshes() {
    check_runs(&[F32, F64], scenes::meshes);
    check_runs(&[F64], |dice| moved(&scenes::meshes(dice), [5e5, 5.4e6, 300.0]));
}

#[test]
fn runs_across_awkward_triangles() {
    for make in [scenes::lattice, scenes::slivers, scenes::duplicates] {
        check_runs(&[F32], make);
    }
}

#[test]
fn a_grid_through_every_vertex_and_edge() {
    let terrain = sheet(8, 8, |i, j| [i as f64, j as f64, (i * j % 3) as f64]);
    let subjects = Subjects::new("terrain", Format::F32, vec![terrain]);
    let above = |at: u32| [f64::from(at % 40) / 4.0 - 1.0, f64::from(at / 40) / 2.0, 5.0];
    for direction in [[0.0, -0.0, -1.0], [0.25, 0.0, -1.0]] {
        let probes: Vec<_> = (0..680).map(|at| Probe::ray(above(at), direction)).collect();
        assert!(subjects.check_rays_with(Format::F32, &probes, &[(Sides::Both, false)]) > 400);
    }
}

/// Runs that suit the large triangles reach very many of the small ones.
#[test]
fn a_run_across_a_fine_patch_on_a_coarse_floor() {
    let floor = sheet(2, 2, |i, j| [1000.0 * i as f64 - 999.0, 1000.0 * j as f64 - 998.0, -1.0]);
    let patch = sheet(64, 64, |i, j| [i as f64, j as f64, (i * j % 5) as f64 / 8.0]);
    let subjects = Subjects::new(
        "patch",
        Format::F32,
        vec![[floor, patch].into_iter().flat_map(|it| it.primitives).collect()],
    );
    let diagonal = |at| {
        Probe::ray([1.25 * f64::from(at) - 4.0, 1.25 * f64::from(at) - 3.5, 9.0], [0.0, 0.0, -1.0])
    };
    let probes: Vec<_> = (0..64).map(diagonal).collect();
    assert_eq!(subjects.check_rays_with(Format::F32, &probes, &[(Sides::Both, false)]), 64);
}

#[test]
fn awkward_rays_a_few_at_a_time() {
    for (seed, precision) in [F32, F64].into_iter().enumerate() {
        let (mut dice, format) = (Dice::new(seed as u64, precision), Format(precision, LAYOUTS[0]));
        let bodies = rounded(precision, &[vec![torus(7)], scenes::lattice(&mut dice)].concat());
        let (subjects, mut hits) = (Subjects::new("a few", format, bodies), 0);
        for batch in 0..24 {
            let probes = dice.probes(&subjects.bodies, batch % 4 + 1, batch % 3 == 0, batch >= 12);
            hits += subjects.check_rays_with(format, &probes, &[(Sides::Both, batch % 5 == 0)]);
        }
        assert!(hits > 10, "{hits} hits prove little");
    }
}
