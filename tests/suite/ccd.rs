//! Published vertex–face collision queries. Where the triangle only translates, the vertex's motion
//! relative to it is a segment.

use bulkcast::{Precision, Shapes};

use crate::mesh_sweeps::{mover, sweep};
use crate::oracle::mesh::{Figure, Stretch};
use crate::oracle::{Q, cross, dot, minus, vector};
use crate::support::{Format, PackedRays, Primitive, Probe, V3, data, engines};

/// The vertex and the three corners at the start and then at the end, and whether they touch.
fn queries(text: &str) -> Vec<([V3; 8], bool)> {
    let numbers = text.lines().flat_map(|line| line.split(','));
    let numbers: Vec<f64> = numbers.map(|number| number.trim().parse().unwrap()).collect();
    let query = |rows: &[[f64; 7]; 8]| {
        (rows.map(|row| [0, 2, 4].map(|at| row[at] / row[at + 1])), rows[0][6] == 1.0)
    };
    numbers.as_chunks().0.as_chunks().0.iter().map(query).collect()
}

/// `vector` as floats, if that loses nothing.
fn exactly(vector: [Q; 3]) -> Option<V3> {
    let rounded = vector.each_ref().map(|it| it.over(&Q::of(1.0)));
    (0..3).all(|i| (&vector[i] - &Q::of(rounded[i])).sign() == 0).then_some(rounded)
}

/// The query as a segment and a triangle at rest, if it is one.
fn at_rest(points: [V3; 8]) -> Option<(Probe, [V3; 3])> {
    let [start, a, b, c, end, a_end, b_end, c_end] = points.map(vector);
    let back = minus(&a, &a_end);
    let moves = [minus(&b, &b_end), minus(&c, &c_end)];
    if moves.iter().any(|it| minus(it, &back).iter().any(|part| part.sign() != 0)) {
        return None;
    }
    let relative_end = minus(&end, &minus(&a_end, &a));
    let normal = cross(&minus(&b, &a), &minus(&c, &a));
    if [&start, &relative_end].iter().all(|at| dot(&minus(at, &a), &normal).sign() == 0) {
        return None;
    }
    // Seen from the triangle's first place or from its last, whichever `f64` can hold.
    let [first, last] = [1, 5].map(|at| [points[at], points[at + 1], points[at + 2]]);
    let forward = exactly(relative_end).map(|end| (Probe::segment(points[0], end), first));
    let backward =
        exactly(minus(&start, &back)).map(|start| (Probe::segment(start, points[4]), last));
    let pair = forward.or(backward);
    if pair.is_none() {
        println!("no exact segment for {points:?}");
    }
    pair
}

/// The queries that apply, and whether each touches.
type Published = (Vec<Probe>, Vec<[V3; 3]>, Vec<bool>);

fn published() -> Published {
    let folder = data("ccd");
    let mut files: Vec<_> = (folder.read_dir().unwrap())
        .filter_map(|set| set.unwrap().path().join("vertex-face").read_dir().ok())
        .flat_map(|files| files.map(|file| file.unwrap().path()))
        .collect();
    files.sort();
    let all = files.iter().flat_map(|file| queries(&std::fs::read_to_string(file).unwrap()));
    let ((probes, triangles), touches): ((Vec<_>, Vec<_>), Vec<_>) =
        all.filter_map(|(points, touch)| Some((at_rest(points)?, touch))).unzip();
    let touching = touches.iter().filter(|&&touch| touch).count();
    println!("{} queries apply, and {touching} of them touch", probes.len());
    assert!(probes.len() >= 430 && touching > 0, "only {} queries apply", probes.len());
    (probes, triangles, touches)
}

/// The triangle moves against the vertex, and the vertex against the triangle. Only a touch can be a hit,
/// and the oracle says which of them are mere grazes.
#[test]
#[ignore = "needs ../shared/data"]
fn mesh_sweeps_hit_only_where_a_touch_is_published() {
    let (probes, triangles, touches) = published();
    let (point, mut hits) = ([0.0; 3], 0);
    let (speck, vertex) = (mover(Precision::F64, &[[point; 3]]), Primitive::Sphere(point, 0.0));
    for ((probe, triangle), touches) in probes.into_iter().zip(triangles).zip(touches) {
        let [from, to] = [probe.origin, probe.head].map(|end| end.map(|at| -at));
        let figure = Figure { faces: vec![triangle], pieces: Vec::new() };
        let expected = figure.hits(&Stretch::new(from, to, Q::of(1.0)), &[vertex]);
        assert!(touches || !expected, "{probe:?} {triangle:?}");
        let found = [
            sweep(&mover(Precision::F64, &figure.faces), &[vertex].into_iter().collect(), from, to),
            sweep(
                &speck,
                &[Primitive::Triangle(triangle)].into_iter().collect(),
                probe.origin,
                probe.head,
            ),
        ];
        assert_eq!(found.map(|it| it.is_some()), [expected; 2], "{probe:?} {triangle:?}");
        hits += usize::from(expected);
    }
    println!("{hits} of them hit");
    assert!(hits > 0);
}

#[test]
#[ignore = "needs ../shared/data"]
fn vertex_face_queries_have_their_published_answers() {
    let (probes, triangles, touches) = published();
    let rays = PackedRays::new(Format::F64, &probes);
    for (name, engine) in engines() {
        let hits = engine.pairs(&rays.view(), &Shapes::soup(&triangles)).unwrap();
        for (row, hit) in hits.iter().enumerate() {
            assert_eq!(
                hit.is_some(),
                touches[row],
                "{name}: {:?} {:?}",
                probes[row],
                triangles[row]
            );
        }
    }
}
