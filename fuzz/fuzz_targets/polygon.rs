//! A polygon on a small grid gives n − 2 triangles, and none is flipped if it is simple.

#![no_main]

use std::io::Cursor;

use bulkcast::io::Model;
use libfuzzer_sys::fuzz_target;

type Point = [i32; 2];

fn turn(a: Point, b: Point, c: Point) -> i32 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

fn on_edge(p: Point, [a, b]: [Point; 2]) -> bool {
    turn(a, b, p) == 0 && (0..2).all(|axis| (p[axis] - a[axis]) * (p[axis] - b[axis]) <= 0)
}

fn is_simple(points: &[Point]) -> bool {
    let count = points.len();
    let edge = |at: usize| [points[at], points[(at + 1) % count]];
    let parts = |[a, b]: [Point; 2], [c, d]: [Point; 2]| turn(a, b, c) * turn(a, b, d) < 0;
    (0..count).all(|i| {
        (0..count).all(|j| {
            let touches = j != i && j != (i + 1) % count && on_edge(points[j], edge(i));
            let crosses = parts(edge(i), edge(j)) && parts(edge(j), edge(i));
            !touches && !crosses
        })
    })
}

fuzz_target!(|bytes: &[u8]| {
    let points: Vec<Point> =
        bytes.iter().take(64).map(|&byte| [byte & 7, byte >> 3 & 7].map(i32::from)).collect();
    if points.len() < 3 {
        return;
    }
    let mut obj: String = points.iter().map(|[x, y]| format!("v {x} {y} 0\n")).collect();
    obj += "f";
    obj.extend((1..=points.len()).map(|index| format!(" {index}")));
    let Ok(Model::Mesh(mesh)) = Model::from_reader("p.obj", Cursor::new(obj)) else {
        panic!("{points:?} was refused");
    };
    assert_eq!(mesh.triangles.len(), points.len() - 2);
    if is_simple(&points) {
        let corners = mesh.triangles.iter().map(|corners| corners.map(|at| points[at as usize]));
        let signs: Vec<_> = corners.map(|[a, b, c]| turn(a, b, c).signum()).collect();
        assert!(signs.iter().all(|&sign| sign == signs[0] && sign != 0), "{points:?}");
    }
});
