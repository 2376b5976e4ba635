//! An open convex piece of a mover against a flat-sided primitive, by Fourier–Motzkin elimination.

use super::{Q, Span, Stretch, Vector, cross, dot, minus, vector};
use crate::support::V3;

/// The points with `normal · x < height` for each wall.
#[derive(Clone, Debug)]
pub struct Piece(Vec<(Vector, Q)>);

/// `Σ factor·variable + constant` is at least zero, or above it.
#[derive(Clone)]
struct Bound {
    /// The constant, and then the factors.
    terms: Vec<Q>,
    is_strict: bool,
}

impl Piece {
    /// The interior that these triangles' planes enclose. They face out.
    pub fn within(walls: impl IntoIterator<Item = [V3; 3]>) -> Self {
        let wall = |corners: [V3; 3]| {
            let [a, b, c] = corners.map(vector);
            let normal = cross(&minus(&b, &a), &minus(&c, &a));
            let height = dot(&normal, &a);
            (normal, height)
        };
        Self(walls.into_iter().map(wall).collect())
    }

    /// The variables are the time, and the point's place in `span`.
    pub(super) fn meets(&self, way: &Stretch, span: &Span) -> bool {
        let (corner, count) = (minus(&span.corner, &way.from), span.edges.len());
        let mut bounds = Vec::new();
        for (normal, height) in &self.0 {
            let mut terms =
                vec![height - &dot(normal, &corner), &dot(normal, &way.motion) * &way.share];
            terms.extend(span.edges.iter().map(|edge| -&dot(normal, edge)));
            // No variable exceeds 1, so most walls settle it alone.
            let gains = terms[1..].iter().filter(|factor| factor.sign() > 0);
            if gains.fold(terms[0].clone(), |sum, gain| &sum + gain).sign() <= 0 {
                return false;
            }
            bounds.push(Bound { terms, is_strict: true });
        }
        let mut add = |constant: f64, factor: f64, variables: std::ops::Range<usize>| {
            let factors = (0..=count).map(|at| if variables.contains(&at) { factor } else { 0.0 });
            let terms = [constant].into_iter().chain(factors).map(Q::of).collect();
            bounds.push(Bound { terms, is_strict: false });
        };
        for variable in 0..=count {
            add(0.0, 1.0, variable..variable + 1);
            if variable == 0 || !span.is_simplex {
                add(1.0, -1.0, variable..variable + 1);
            }
        }
        if span.is_simplex {
            add(1.0, -1.0, 1..count + 1);
        }
        is_feasible(bounds.into_iter().zip(0..).map(|(it, at)| (it, 1 << at)).collect(), 0)
    }
}

/// Each bound comes with the set of original ones that it combines. After `done` eliminations, one that
/// combines more than `done + 1` follows from the others (Chernikov's rule).
fn is_feasible(bounds: Vec<(Bound, u32)>, done: u32) -> bool {
    if bounds.first().is_none_or(|(bound, _)| bound.terms.len() == 1) {
        return bounds.iter().all(|(it, _)| it.terms[0].sign() >= i32::from(it.is_strict));
    }
    let (mut rest, mut lower, mut upper) = (Vec::new(), Vec::new(), Vec::new());
    for (mut bound, sources) in bounds {
        let factor = bound.terms.pop().unwrap();
        match factor.sign() {
            0 => rest.push((bound, sources)),
            1 => lower.push((bound, sources, factor)),
            _ => upper.push((bound, sources, -&factor)),
        }
    }
    for (low, low_sources, low_factor) in &lower {
        for (high, high_sources, high_factor) in &upper {
            let sources = low_sources | high_sources;
            if sources.count_ones() <= done + 2 {
                let pairs = low.terms.iter().zip(&high.terms);
                let terms = pairs.map(|(a, b)| &(a * high_factor) + &(b * low_factor)).collect();
                rest.push((Bound { terms, is_strict: low.is_strict || high.is_strict }, sources));
            }
        }
    }
    is_feasible(rest, done + 1)
}
