//! Triangulation of faces.

use std::collections::BTreeMap;

use bulkcast::io::Model;

use crate::support::{Random, mesh, normal, triangles};

/// Checks, from every first corner, in each winding and plane, that the triangles keep the
/// outline and that none is flipped. Together these mean that they cover the polygon once.
fn check(outline: &[[i32; 2]]) {
    let count = outline.len();
    for start in 0..count {
        for reversed in [false, true] {
            let mut points = outline.to_vec();
            points.rotate_left(start);
            if reversed {
                points.reverse();
            }
            let axis = start % 3;
            let mesh = mesh("p.obj", obj(&points, axis, 1.0));
            assert_eq!(mesh.triangles.len(), count - 2);

            let mut edges = BTreeMap::new();
            let mut add = |a: u32, b: u32| {
                *edges.entry((a.min(b), a.max(b))).or_insert(0) += if a < b { 1 } else { -1 };
            };
            for &[a, b, c] in &mesh.triangles {
                [(a, b), (b, c), (c, a)].into_iter().for_each(|(a, b)| add(a, b));
            }
            (0..count as u32).for_each(|at| add((at + 1) % count as u32, at));
            assert!(edges.values().all(|&uses| uses == 0), "{points:?}");

            let sign = if reversed { -1.0 } else { 1.0 };
            let faces_front = |&triangle: &_| sign * normal(triangle)[axis] >= 0.0;
            assert!(triangles(&Model::Mesh(mesh)).iter().all(faces_front), "{points:?}");
        }
    }
}

fn obj(points: &[[i32; 2]], axis: usize, scale: f64) -> String {
    let mut text = String::new();
    for &[u, v] in points {
        let mut point = [7, u, v].map(|value| f64::from(value) * scale);
        point.rotate_right(axis);
        text += &format!("v {:e} {:e} {:e}\n", point[0], point[1], point[2]);
    }
    (1..=points.len()).fold(text + "f", |text, index| format!("{text} {index}"))
}

const DART: [[i32; 2]; 4] = [[0, 0], [2, 1], [4, 0], [2, 4]];

#[test]
fn a_concave_quad_is_cut_at_its_notch() {
    check(&DART);
}

#[test]
fn collinear_and_repeated_corners_are_kept() {
    check(&[[0, 0], [1, 0], [2, 0], [2, 0], [2, 1], [2, 2], [1, 1]]);
    check(&[[0, 0], [1, 0], [2, 0], [3, 0]]);
    check(&[[0, 0], [4, 0], [4, 4], [2, 2], [4, 4], [0, 4]]);
}

#[test]
fn a_hole_joined_by_a_bridge_stays_open() {
    let hole = [[0, 0], [2, 2], [2, 4], [4, 4], [4, 2], [2, 2]];
    check(&[&[[0, 0], [6, 0], [6, 6], [0, 6]][..], &hole].concat());
}

#[test]
fn random_skylines_are_covered_exactly() {
    let mut random = Random(1);
    for _ in 0..100 {
        let width = 2 + random.below(7) as i32;
        let mut outline: Vec<_> = (0..=width).map(|x| [x, -(random.below(3) as i32)]).collect();
        for x in (0..width).rev() {
            let height = 1 + random.below(3) as i32;
            outline.extend([[x + 1, height], [x, height]]);
        }
        check(&outline);
    }
}

#[test]
fn the_cut_does_not_depend_on_scale() {
    let cut = |scale| mesh("p.obj", obj(&DART, 2, scale)).triangles;
    for exponent in [-1000, -500, 500, 1000] {
        assert_eq!(cut(2f64.powi(exponent)), cut(1.0));
    }
}
