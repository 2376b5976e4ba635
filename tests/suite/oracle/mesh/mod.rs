//! Whether a moving mesh hits, by methods that know nothing of separating axes or parity.
//!
//! A closed mover is given as a union of open convex pieces, and decided by linear programming. An open
//! one is decided by trying shifts.

mod ball;
mod shifts;
mod solid;

pub use solid::Piece;

use super::number::{Vector, plus, times};
use super::sweep::{Core, enters_sum};
use super::{Q, cross, dot, minus, vector};
use crate::support::{Primitive, V3};

/// A mover's faces, and its interior if it has one.
#[derive(Clone, Debug, Default)]
pub struct Figure {
    pub faces: Vec<[V3; 3]>,
    pub pieces: Vec<Piece>,
}

/// The first `share` of the way from `from` by `motion`.
pub struct Stretch {
    from: Vector,
    motion: Vector,
    share: Q,
}

impl Stretch {
    pub fn new(from: V3, to: V3, share: Q) -> Self {
        Self { from: vector(from), motion: minus(&vector(to), &vector(from)), share }
    }
}

impl Figure {
    pub fn hits(&self, way: &Stretch, scene: &[Primitive]) -> bool {
        let is_round = |it: &&Primitive| matches!(it, Primitive::Sphere(_, radius) | Primitive::Capsule(_, radius) if *radius > 0.0);
        let enters_round = scene.iter().filter(is_round).any(|it| {
            self.faces.iter().any(|face| match *it {
                Primitive::Sphere(center, radius) => ball::enters(face, way, center, radius),
                Primitive::Capsule(ends, radius) => enters_capsule(face, way, ends, radius),
                _ => unreachable!(),
            })
        });
        let mut spans = scene.iter().filter_map(Span::of);
        enters_round
            || if self.pieces.is_empty() {
                let flat = scene.iter().filter(|it| !is_round(it)).filter_map(Span::of);
                shifts::all_meet(&self.faces, way, &flat.collect::<Vec<_>>())
            } else {
                spans.any(|span| self.pieces.iter().any(|piece| piece.meets(way, &span)))
            }
    }
}

/// Whether the face comes nearer to the segment between the `ends` than `radius`.
fn enters_capsule(face: &[V3; 3], way: &Stretch, ends: [V3; 2], radius: f64) -> bool {
    let (ends, radius) = (ends.map(|end| minus(&vector(end), &way.from)), Q::of(radius));
    let (reflected, step) =
        (face.map(|corner| vector(corner.map(|it| -it))), times(&way.motion, &way.share));
    let is_aside = |axis: usize, sign: i32| {
        let gaps =
            ends.iter().flat_map(|end| reflected.iter().map(move |it| &end[axis] + &it[axis]));
        gaps.flat_map(|gap| [&gap - &step[axis], gap])
            .all(|it| (&it.signed(sign) - &radius).sign() >= 0)
    };
    !(0..3).any(|axis| is_aside(axis, 1) || is_aside(axis, -1))
        && enters_sum(&Core::Triangle(reflected), &ends, &radius, &step).is_some()
}

/// The points `corner + Σ λ·edge`, with each `λ` from 0 to 1; in a simplex their sum is at most 1.
#[derive(Clone)]
struct Span {
    corner: Vector,
    edges: Vec<Vector>,
    is_simplex: bool,
}

impl Span {
    fn simplex(points: &[V3]) -> Self {
        let corner = vector(points[0]);
        let edges = points[1..].iter().map(|&point| minus(&vector(point), &corner)).collect();
        Self { corner, edges, is_simplex: true }
    }

    /// A ball stands for its centre, a capsule for its axis, and a triangle of no area for nothing.
    fn of(primitive: &Primitive) -> Option<Self> {
        match *primitive {
            Primitive::Triangle(corners) => Some(Self::simplex(&corners)).filter(|it| {
                let normal = cross(&it.edges[0], &it.edges[1]);
                dot(&normal, &normal).sign() > 0
            }),
            Primitive::Sphere(center, _) => Some(Self::simplex(&[center])),
            Primitive::Capsule(ends, _) => {
                Some(Self::simplex(&ends[..1 + usize::from(ends[0] != ends[1])]))
            }
            Primitive::Box(min, max) => {
                let edge = |axis: usize| {
                    let end = [0, 1, 2].map(|i| if i == axis { max[i] } else { min[i] });
                    (min[axis] < max[axis]).then(|| minus(&vector(end), &vector(min)))
                };
                let edges = (0..3).filter_map(edge).collect();
                Some(Self { corner: vector(min), edges, is_simplex: false })
            }
        }
    }
}
