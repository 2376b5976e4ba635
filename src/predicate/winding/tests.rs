//! Attacks on the bound of a boundary's turns.

use fastrand::Rng;

use super::*;
use crate::driver::Isa;
use crate::vector::add;

fn point(rng: &mut Rng, size: f64) -> Vec3 {
    [(); 3].map(|()| size * (2.0 * rng.f64() - 1.0))
}

/// Loops of any size are seen from afar, from beside an edge, and along a ray that passes a corner.
#[test]
fn the_turns_stay_within_their_bound() {
    let (rng, mut worst) = (&mut Rng::with_seed(1), 0.0_f64);
    for case in 0..1500 {
        let (size, is_offset) = (0.5_f64.powi(rng.i32(0..30)), rng.bool());
        let center = point(rng, if is_offset { 1.0 } else { 0.0 });
        let count = if case % 100 == 0 { 700 } else { rng.usize(3..12) };
        let corners: Vec<_> = (0..count).map(|_| add(center, point(rng, size))).collect();
        let edges: Vec<_> = (0..count).map(|at| [corners[at], corners[(at + 1) % count]]).collect();
        let nearness = size * 0.5_f64.powi(rng.i32(0..22));
        let aim = match case % 3 {
            0 => point(rng, 2.0),
            1 => scale(add(corners[0], corners[1]), 0.5),
            _ => sub(corners[0], [rng.f64(), 0.0, 0.0]),
        };
        let outline = Outline { point: add(aim, point(rng, nearness)), edges: &edges, scale: 1.0 };
        let truth = outline.precise_turns();
        for isa in [Isa::scalar(), Isa::best()] {
            let Turns { value, error } = isa.in_doubles(outline);
            assert!(error < 1e-9, "case {case}: a bound of {error} is of no use");
            worst = worst.max((value - truth.value).abs() / (error + truth.error));
        }
    }
    println!("turns: {worst:.4} of their bound");
    assert!((0.01..1.0).contains(&worst), "{worst}");
}

#[test]
fn each_part_stays_within_its_bound() {
    let (rng, mut worst) = (&mut Rng::with_seed(2), 0.0_f64);
    for _ in 0..20_000 {
        let (from, size) = (point(rng, 1.0), 0.5_f64.powi(rng.i32(0..30)));
        let edge = [from, add(from, point(rng, size))];
        let outline = Outline { point: point(rng, 1.0), edges: &[], scale: 1.0 };
        let Rounded { parts, terms, .. } = outline.rounded::<f64>(edge);
        let truth = outline.precise(edge, 80);
        for at in 0..2 {
            let error = (Big::of(parts[at]) - truth[at].clone()).rounded().to_f64().abs();
            worst = worst.max(error / (PART_ERROR * terms[at]));
        }
    }
    println!("parts: {worst:.4} of their bound");
    assert!((0.1..1.0).contains(&worst), "{worst}");
}
