//! Whether a moving mesh hits, by methods that know nothing of separating axes or parity.
//!
//! A closed mover is given as a union of open convex pieces, and decided by linear programming. An open
//! one is decided by trying shifts.

mod ball;
mod shifts;
mod solid;

pub use solid::Piece;

use super::number::Vector;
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
        let is_round =
            |it: &&Primitive| matches!(it, Primitive::Sphere(_, radius) if *radius > 0.0);
        let enters_ball = scene.iter().filter(is_round).any(|it| {
            let Primitive::Sphere(center, radius) = *it else { unreachable!() };
            self.faces.iter().any(|face| ball::enters(face, way, center, radius))
        });
        let mut spans = scene.iter().filter_map(Span::of);
        enters_ball
            || if self.pieces.is_empty() {
                let flat = scene.iter().filter(|it| !is_round(it)).filter_map(Span::of);
                shifts::all_meet(&self.faces, way, &flat.collect::<Vec<_>>())
            } else {
                spans.any(|span| self.pieces.iter().any(|piece| piece.meets(way, &span)))
            }
    }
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

    /// A ball stands for its centre, and a triangle of no area for nothing.
    fn of(primitive: &Primitive) -> Option<Self> {
        match *primitive {
            Primitive::Triangle(corners) => Some(Self::simplex(&corners)).filter(|it| {
                let normal = cross(&it.edges[0], &it.edges[1]);
                dot(&normal, &normal).sign() > 0
            }),
            Primitive::Sphere(center, _) => Some(Self::simplex(&[center])),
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

fn plus(a: &Vector, b: &Vector) -> Vector {
    [0, 1, 2].map(|i| &a[i] + &b[i])
}

fn times(a: &Vector, factor: &Q) -> Vector {
    a.each_ref().map(|part| part * factor)
}
