//! The distance between two primitives, and whether triangles intersect.

use super::number::{Q, Surd, Vector, cross, dot, minus, vector};
use super::{distance, is_within};
use crate::support::{Primitive, V3};

/// A convex polytope or a segment.
struct Hull {
    corners: Vec<Vector>,
    /// Each is a start and a vector.
    edges: Vec<[Vector; 2]>,
    normals: Vec<Vector>,
}

impl Hull {
    fn of(primitive: &Primitive) -> Self {
        let corners: Vec<_> = corners(primitive).into_iter().map(vector).collect();
        if corners.len() == 3 {
            return Self::around(corners);
        }
        let ends =
            (0..8).flat_map(|at| [1, 2, 4].map(|bit| (at, at | bit))).filter(|it| it.0 != it.1);
        let edges =
            ends.map(|(i, j)| [corners[i].clone(), minus(&corners[j], &corners[i])]).collect();
        Self {
            corners,
            edges,
            normals: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(vector).into(),
        }
    }

    /// Of three corners.
    fn around(corners: Vec<Vector>) -> Self {
        let edge = |at: usize| [corners[at].clone(), minus(&corners[(at + 1) % 3], &corners[at])];
        let edges: Vec<_> = (0..3).map(edge).collect();
        let normal = cross(&edges[0][1], &edges[1][1]);
        let normals = (dot(&normal, &normal).sign() > 0).then_some(normal).into_iter().collect();
        Self { corners, edges, normals }
    }

    /// By separating axes. One of them must have a face.
    fn meets(&self, other: &Self) -> bool {
        let parts = |axis: &Vector| {
            let [own, others] = [self, other]
                .map(|it| it.corners.iter().map(|at| dot(at, axis)).collect::<Vec<_>>());
            let mut signs = own.iter().flat_map(|a| others.iter().map(move |b| (a - b).sign()));
            signs.next().is_some_and(|first| first != 0 && signs.all(|it| it == first))
        };
        let normals = || self.normals.iter().chain(&other.normals);
        let ways = || self.edges.iter().chain(&other.edges).map(|it| &it[1]).chain(normals());
        !normals().any(parts)
            && !ways().enumerate().any(|(at, a)| ways().take(at).any(|b| parts(&cross(a, b))))
    }
}

fn corners(primitive: &Primitive) -> Vec<V3> {
    match *primitive {
        Primitive::Triangle(corners) => corners.into(),
        Primitive::Sphere(center, _) => vec![center],
        Primitive::Capsule(ends, _) => ends.into(),
        Primitive::Box(min, max) => {
            (0..8).map(|bits| [0, 1, 2].map(|i| [min, max][bits >> i & 1][i])).collect()
        }
    }
}

/// The distance between two primitives, taken as solid.
pub fn separation(a: &Primitive, b: &Primitive) -> Surd {
    let to_solid = |point: V3, to: &Primitive| {
        if is_within(point, to, 0.0) { Surd::of(0.0) } else { distance(point, to) }
    };
    let less = |distance: Surd, radius: f64| {
        let excess = distance.affine(&Q::of(-radius), &Q::of(1.0));
        if excess.sign() > 0 { excess } else { Surd::of(0.0) }
    };
    if let (&Primitive::Capsule([p, q], radius), other)
    | (other, &Primitive::Capsule([p, q], radius)) = (a, b)
    {
        return less(separation(&Primitive::Triangle([p, q, q]), other), radius);
    }
    if let (&Primitive::Sphere(center, radius), other)
    | (other, &Primitive::Sphere(center, radius)) = (a, b)
    {
        return less(to_solid(center, other), radius);
    }
    let [first, second] = [a, b].map(Hull::of);
    if first.normals.len() + second.normals.len() > 0 && first.meets(&second) {
        return Surd::of(0.0);
    }
    let of_corners =
        [(a, b), (b, a)].map(|(own, to)| corners(own).into_iter().map(move |at| to_solid(at, to)));
    let of_edges = first
        .edges
        .iter()
        .flat_map(|e| second.edges.iter().filter_map(move |f| between_edges(e, f)));
    of_corners.into_iter().flatten().chain(of_edges).min_by(Surd::compare).unwrap()
}

/// The distance between their lines, if that is taken within both.
fn between_edges([a, e]: &[Vector; 2], [b, f]: &[Vector; 2]) -> Option<Surd> {
    let (offset, normal) = (minus(b, a), cross(e, f));
    let (area, height) = (dot(&normal, &normal), dot(&normal, &offset));
    let is_within = |other| {
        let share = dot(&cross(&offset, other), &normal);
        share.sign() > 0 && (&area - &share).sign() > 0
    };
    (is_within(f) && is_within(e)).then(|| Surd::root(&(&height * &height), &area))
}

/// Whether two triangles have area and share a point: if they are of `one_mesh`, beyond a common corner or edge.
pub fn intersect(a: [V3; 3], b: [V3; 3], one_mesh: bool) -> bool {
    let [first, second] = [a, b].map(|it| Hull::of(&Primitive::Triangle(it)));
    if first.normals.is_empty() || second.normals.is_empty() {
        return false;
    }
    let (shared, own): (Vec<V3>, Vec<V3>) =
        a.iter().partition(|corner| one_mesh && b.contains(corner));
    let others: Vec<_> = b.into_iter().filter(|corner| !shared.contains(corner)).collect();
    match shared[..] {
        [] => first.meets(&second),
        // The far edge of one meets the other, once that has been made endless for all purposes.
        [corner] => {
            let from = |point: V3, factor: &Q| {
                minus(&vector(point), &vector(corner)).map(|it| &it * factor)
            };
            let (one, huge) =
                (Q::of(1.0), (0..5).fold(Q::of(1.0), |it, _| &it * &Q::of(2_f64.powi(1000))));
            let edge = Hull::around([own[0], own[1], own[1]].map(|it| from(it, &one)).into());
            edge.meets(&Hull::around(
                [corner, others[0], others[1]].map(|it| from(it, &huge)).into(),
            ))
        }
        [p, q] => {
            let normal =
                |apex: V3| cross(&minus(&vector(q), &vector(p)), &minus(&vector(apex), &vector(p)));
            let (m, n) = (normal(own[0]), normal(others[0]));
            cross(&m, &n).iter().all(|it| it.sign() == 0) && dot(&m, &n).sign() > 0
        }
        _ => true,
    }
}
