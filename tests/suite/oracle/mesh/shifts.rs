//! The rule for open movers, taken literally: tiny shifts of the path are tried one by one.
//!
//! After a shift in general position, a face meets a primitive only if some part of each, and the path or
//! its start, span three dimensions and meet in one point. That point's coordinates are affine in the shift.

use super::{Q, Span, Stretch, Vector, cross, dot, minus, plus, times};
use crate::support::V3;

type Ints = [i128; 3];

/// Whether the faces meet the spans after every small enough shift. Where anything touches, all edges and
/// the motion must be small integers.
pub(super) fn all_meet(faces: &[[V3; 3]], way: &Stretch, spans: &[Span]) -> bool {
    // For each meeting that is in the balance, the gradients of its coordinates that are at a limit.
    let mut balanced: Vec<Vec<Vector>> = Vec::new();
    for (face, span) in faces.iter().flat_map(|face| spans.iter().map(move |span| (face, span))) {
        let face = Span::simplex(face);
        if are_apart(&face, way, span) {
            continue;
        }
        let theirs = span.parts();
        for ours in face.parts() {
            balanced.extend(theirs.iter().filter_map(|theirs| meeting(&ours, way, theirs)));
        }
    }
    if balanced.len() <= 1 || balanced.iter().any(Vec::is_empty) {
        return balanced.iter().any(Vec::is_empty);
    }
    let mut cones: Vec<Vec<Ints>> =
        balanced.iter().map(|it| it.iter().map(reduced).collect()).collect();
    cones.sort();
    cones.dedup();
    let mut planes: Vec<Ints> =
        cones.iter().flatten().map(|&it| it.max(it.map(|part| -part))).collect();
    planes.extend([[1, 0, 0], [0, 1, 0], [0, 0, 1]]);
    planes.sort();
    planes.dedup();
    let meets = |shift: Ints| cones.iter().any(|cone| cone.iter().all(|&it| inner(it, shift) >= 0));
    // The planes cut the directions into cells. Each cell has a corner, and this tries all around each.
    planes.iter().enumerate().all(|(at, &first)| {
        planes[..at].iter().all(|&second| {
            let corner = outer(first, second);
            let ways = [corner.map(|part| part << 60), outer(first, corner), outer(second, corner)];
            (0..8).all(|signs| {
                let signed = |way: usize, i: usize| ways[way][i] * (1 - 2 * (signs >> way & 1));
                meets([0, 1, 2].map(|i| signed(0, i) + signed(1, i) + signed(2, i)))
            })
        })
    })
}

/// Whether an axis of space parts them, which saves time.
fn are_apart(face: &Span, way: &Stretch, span: &Span) -> bool {
    let (gap, step) =
        (minus(&plus(&face.corner, &way.from), &span.corner), times(&way.motion, &way.share));
    (0..6).any(|side| {
        let (axis, sign) = (side / 2, if side % 2 == 0 { 1 } else { -1 });
        let ours = face.edges.iter().chain([&step]).map(|edge| edge[axis].signed(sign));
        let terms = ours.chain(span.edges.iter().map(|edge| edge[axis].signed(-sign)));
        terms.filter(|it| it.sign() > 0).fold(gap[axis].signed(sign), |sum, it| &sum + &it).sign()
            < 0
    })
}

/// If the two parts meet without a shift: the gradients that a shift must not oppose for that to last.
fn meeting(ours: &Span, way: &Stretch, theirs: &Span) -> Option<Vec<Vector>> {
    let (mine, count) = (ours.edges.len(), ours.edges.len() + theirs.edges.len());
    if !(2..=3).contains(&count) {
        return None;
    }
    let backwards = theirs.edges.iter().map(|edge| times(edge, &Q::of(-1.0)));
    let columns: Vec<_> =
        ours.edges.iter().cloned().chain(backwards).chain([way.motion.clone()]).collect();
    let rows = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| cross(&columns[i], &columns[j]));
    let determinant = dot(&rows[0], &columns[0]);
    let sign = Some(determinant.sign()).filter(|&sign| sign != 0)?;
    let (rows, whole) =
        (rows.map(|row| row.map(|part| part.signed(sign))), determinant.signed(sign));

    let mut limits: Vec<(Vector, Q)> = rows.iter().map(|row| (row.clone(), Q::default())).collect();
    let mut at_most = |rows: &[Vector], limit: Q| {
        limits.extend(
            rows.iter().cloned().reduce(|a, b| plus(&a, &b)).map(|sum| (sum.map(|it| -&it), limit)),
        );
    };
    at_most(&rows[..mine], whole.clone());
    for group in rows[mine..count].chunks(if theirs.is_simplex { 3 } else { 1 }) {
        at_most(group, whole.clone());
    }
    at_most(&rows[count..], &whole * &way.share);

    let (gap, mut gradients) = (minus(&theirs.corner, &plus(&ours.corner, &way.from)), Vec::new());
    for (gradient, constant) in limits {
        match (&dot(&gradient, &gap) + &constant).sign() {
            -1 => return None,
            0 => gradients.push(gradient),
            _ => {}
        }
    }
    Some(gradients)
}

impl Span {
    /// Its corners, its edges and so on, up to itself.
    fn parts(&self) -> Vec<Self> {
        let count = self.edges.len();
        let members = |set: usize| (0..=count).filter(move |at| set >> at & 1 == 1);
        if self.is_simplex {
            let mut points = vec![self.corner.clone()];
            points.extend(self.edges.iter().map(|edge| plus(&self.corner, edge)));
            let part = |set: usize| {
                let corner = points[set.trailing_zeros() as usize].clone();
                let edges = members(set).skip(1).map(|at| minus(&points[at], &corner)).collect();
                Self { corner, edges, is_simplex: true }
            };
            return (1..2 << count).map(part).collect();
        }
        let sets = (0..1 << count).flat_map(|free| (0..1 << count).map(move |far| (free, far)));
        let part = |(free, far)| Self {
            corner: members(far).fold(self.corner.clone(), |sum, at| plus(&sum, &self.edges[at])),
            edges: members(free).map(|at| self.edges[at].clone()).collect(),
            is_simplex: false,
        };
        sets.filter(|(free, far)| free & far == 0).map(part).collect()
    }
}

/// The same direction in the smallest integers.
fn reduced(vector: &Vector) -> Ints {
    let parts = vector.each_ref().map(|part| part.over(&Q::of(1.0)));
    assert!(
        parts.iter().all(|part| part.fract() == 0.0 && part.abs() < 4096.0),
        "{parts:?} is off the lattice"
    );
    let parts = parts.map(|part| part as i128);
    let largest = parts.iter().map(|part| part.abs()).max().unwrap();
    let divisor = (1..=largest).rev().find(|it| parts.iter().all(|part| part % it == 0)).unwrap();
    parts.map(|part| part / divisor)
}

fn inner(a: Ints, b: Ints) -> i128 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn outer(a: Ints, b: Ints) -> Ints {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}
