//! Runs segment–sphere and ray–triangle pairs on each backend through the one trait, checks them against the
//! scalar reference, and prints the speeds.
//!
//! `cargo run --release --example cross_check`, and for a GPU add `--features gpu`

use std::time::Instant;

use bulkcast::backend::{Backend, Scalar, cross_check};
use bulkcast::{Rays, Shapes};

const PAIRS: usize = 1_000_000;

fn backends() -> Vec<Box<dyn Backend>> {
    let all: [bulkcast::Result<Box<dyn Backend>>; _] = [
        Ok(Box::new(Scalar::new())),
        #[cfg(feature = "simd")]
        Ok(Box::new(bulkcast::backend::Simd::new())),
        #[cfg(feature = "gpu")]
        bulkcast::backend::Gpu::new().map(|gpu| Box::new(gpu) as _),
    ];
    all.into_iter()
        .filter_map(|opened| opened.inspect_err(|error| eprintln!("{error}")).ok())
        .collect()
}

fn main() -> bulkcast::Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut points = || -> Vec<[f32; 3]> {
        (0..PAIRS).map(|_| [(); 3].map(|()| 2.0 * rng.f32() - 1.0)).collect()
    };
    let [origins, heads, a, b, c] = [(); 5].map(|()| points());
    let batches = [
        ("segment–sphere", Rays::segments(&origins, &heads), Shapes::spheres(&a, 0.5_f32)),
        ("ray–triangle", Rays::new(&origins, &heads), Shapes::triangles(&a, &b, &c)),
    ];

    let backends = backends();
    for (name, rays, shapes) in &batches {
        println!("{PAIRS} {name} pairs");
        for backend in &backends {
            let check = cross_check(&Scalar::new(), &**backend, |it| it.pairs(rays, shapes))?;

            // The check has compiled any shader, and its result has the memory for this run.
            let (engine, mut hits, start) = (backend.engine(), check.second, Instant::now());
            engine.pairs_into(rays, shapes, &mut hits)?;
            let rate = PAIRS as f64 / start.elapsed().as_secs_f64() / 1e6;

            let (info, found) = (backend.info(), hits.iter().flatten().count());
            let speed = if info.is_software {
                "emulated, not timed".into()
            } else {
                format!("{rate:.0} million a second")
            };
            let differing = check.differing_rows.len();
            println!(
                "  {:<7}{speed:>22}  {found} hits, {differing} rows differ  ({})",
                info.kind, info.device
            );
            assert_eq!(differing, 0, "the backends disagree");
        }
    }
    Ok(())
}
