//! The backends side by side over batch sizes, on generated scenes. Throughput is in rows.
//!
//! `cargo bench --features gpu -- mesh/closest` runs one group. All cores are used unless
//! `RAYON_NUM_THREADS` says otherwise. A software adapter's times say nothing of a GPU's, so it is
//! left out unless `BULKCAST_SOFTWARE_GPU` is set, and is then called `gpu-software`.

mod shapes;

use bulkcast::{
    Answers, BackendKind, Crossings, Engine, Hits, NearestPoints, Object, Rays, Result, Scene,
    Shapes,
};
use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use fastrand::Rng;
use shapes::{Point, points, torus};

/// From a call's overhead, through batches that fit the caches, to those that do not.
const PAIR_ROWS: [usize; 4] = [1 << 4, 1 << 10, 1 << 16, 1 << 20];
const SCENE_ROWS: [usize; 3] = [1 << 4, 1 << 10, 1 << 16];
/// Enough to keep a GPU busy. Only the cheaper scene queries run at this size too.
const MOST_ROWS: usize = 1 << 20;
const SPHERES: usize = 100_000;

fn main() -> Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let (engines, rng) = (engines(), &mut Rng::with_seed(1));
    let (starts, ends) = (points(rng, MOST_ROWS), points(rng, MOST_ROWS));
    pairs(&mut criterion, &engines, rng, [&starts, &ends]);

    let (vertices, faces) = torus();
    let centers = points(rng, SPHERES);
    let objects = [
        ("mesh", Object::mesh(&vertices, &faces)),
        ("spheres", Object::spheres(&centers, 0.01_f32)),
    ];
    for (name, object) in objects {
        let scenes = engines.iter().map(|(label, engine)| Ok((*label, engine.scene([object])?)));
        queries(&mut criterion, name, &scenes.collect::<Result<Vec<_>>>()?, [&starts, &ends]);
    }
    criterion.final_summary();
    Ok(())
}

/// The backends to compare, with their labels.
fn engines() -> Vec<(&'static str, Engine)> {
    let open = |kind: BackendKind| match Engine::new(kind) {
        Ok(engine) if !engine.info().is_software => Ok((kind.name(), engine)),
        Ok(engine) if std::env::var_os("BULKCAST_SOFTWARE_GPU").is_some() => {
            Ok(("gpu-software", engine))
        }
        Ok(_) => Err("the adapter is software; set BULKCAST_SOFTWARE_GPU=1 to include it".into()),
        Err(error) => Err(error.to_string()),
    };
    [BackendKind::Scalar, BackendKind::Simd, BackendKind::Gpu]
        .into_iter()
        .filter_map(|kind| open(kind).inspect_err(|why| eprintln!("without {kind}: {why}")).ok())
        .collect()
}

/// Times `query` for each subject and number of rows. It refills one result, as a caller's loop would.
fn compare<S, R: Default>(
    criterion: &mut Criterion,
    name: &str,
    subjects: &[(&str, S)],
    sizes: &[usize],
    query: impl Fn(&S, usize, &mut R) -> Result<()>,
) {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    for &rows in sizes {
        group.throughput(Throughput::Elements(rows as u64));
        for (label, subject) in subjects {
            let mut result = R::default();
            group.bench_function(BenchmarkId::new(*label, rows), |bencher| {
                bencher.iter(|| query(subject, rows, &mut result).expect("the query runs"));
            });
        }
    }
    group.finish();
}

fn pairs(
    criterion: &mut Criterion,
    engines: &[(&str, Engine)],
    rng: &mut Rng,
    [starts, ends]: [&[Point]; 2],
) {
    let [a, b, c] = [(); 3].map(|()| points(rng, MOST_ROWS));
    let radii: Vec<f32> = (0..MOST_ROWS).map(|_| rng.f32()).collect();
    compare(criterion, "pairs/segment-sphere", engines, &PAIR_ROWS, |engine, rows, hits| {
        let segments = Rays::segments(&starts[..rows], &ends[..rows]);
        engine.pairs_into(&segments, &Shapes::spheres(&a[..rows], &radii[..rows]), hits)
    });
    compare(criterion, "pairs/ray-triangle", engines, &PAIR_ROWS, |engine, rows, hits| {
        let rays = Rays::new(&starts[..rows], &ends[..rows]);
        engine.pairs_into(&rays, &Shapes::triangles(&a[..rows], &b[..rows], &c[..rows]), hits)
    });
}

fn queries(
    criterion: &mut Criterion,
    name: &str,
    scenes: &[(&str, Scene)],
    [origins, directions]: [&[Point]; 2],
) {
    let rays = |rows: usize| Rays::new(&origins[..rows], &directions[..rows]);
    let (few, many) = (&SCENE_ROWS[..], &[&SCENE_ROWS[..], &[MOST_ROWS]].concat());
    let group = |query: &str| format!("{name}/{query}");
    compare(criterion, &group("closest"), scenes, many, |scene, rows, hits: &mut Hits| {
        scene.closest_into(&rays(rows), hits)
    });
    compare(criterion, &group("any"), scenes, many, |scene, rows, found: &mut Answers<bool>| {
        scene.any_into(&rays(rows), found)
    });
    compare(criterion, &group("count"), scenes, few, |scene, rows, counts: &mut Answers<u32>| {
        scene.count_into(&rays(rows), counts)
    });
    compare(criterion, &group("all"), scenes, few, |scene, rows, all: &mut Crossings| {
        scene.all_into(&rays(rows), all)
    });
    compare(criterion, &group("contains"), scenes, few, |scene, rows, places: &mut Answers<_>| {
        scene.contains_into(&origins[..rows], places)
    });
    compare(criterion, &group("nearest"), scenes, few, |scene, rows, near: &mut NearestPoints| {
        scene.nearest_into(&origins[..rows], near)
    });
}
