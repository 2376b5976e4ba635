//! When a moving sphere, box or capsule first meets a primitive.
//!
//! Flat shapes are a system of inequalities, from which all unknowns but `t` are eliminated. Round ones
//! are the union of an interval of `t` for each corner, edge and face.

use std::cmp::{Ordering, max_by, min_by};

use bulkcast::Sides;

use super::number::{Vector, across, plus, times, unit};
use super::{Q, Surd, cross, dot, minus, vector};
use crate::support::{Mover, Primitive, Trip, V3};

#[derive(Clone, Debug)]
pub struct Meeting {
    pub t: Surd,
    pub overlapped: bool,
    /// Towards the mover, where round shapes leave no choice.
    pub normal: Option<V3>,
}

/// `constant + Σ factors[k]·x[k] < 0`, or `≤ 0`. The first unknown is `t`.
#[derive(Clone)]
struct Inequality {
    constant: Q,
    factors: Vec<Q>,
    is_strict: bool,
}

/// The first meeting of the mover's interior with the primitive, if `sides` keeps that.
pub fn meeting(trip: &Trip, primitive: &Primitive, sides: Sides) -> Option<Meeting> {
    if is_far(trip, primitive) {
        return None;
    }
    let (start, zero) = (vector(trip.from), [0.0; 3]);
    let motion = minus(&vector(trip.to), &start);
    if let Primitive::Triangle(corners) = primitive {
        let [a, b, c] = corners.map(vector);
        let normal = cross(&minus(&b, &a), &minus(&c, &a));
        let is_kept = match sides {
            Sides::Both => dot(&normal, &normal).sign() > 0,
            Sides::Front => dot(&normal, &motion).sign() < 0,
            Sides::Back => dot(&normal, &motion).sign() > 0,
        };
        is_kept.then_some(())?;
    }
    let from_start = |point: V3| minus(&vector(point), &start);
    let (parts, radius) = match (trip.mover, *primitive) {
        (Mover::Box(half), Primitive::Triangle([a, b, c])) => {
            let edges = [b, c].map(|corner| minus(&vector(corner), &vector(a)));
            return flat(&from_start(a), &edges, &[&[0, 1]], half, &motion);
        }
        (Mover::Box(half), Primitive::Box(min, max)) => {
            let edge = |i| std::array::from_fn(|j| if i == j { max[j] } else { min[j] });
            let edges = [0, 1, 2].map(|i| minus(&vector(edge(i)), &vector(min)));
            return flat(&from_start(min), &edges, &[&[0], &[1], &[2]], half, &motion);
        }
        (Mover::Box(half), Primitive::Sphere(center, 0.0)) => {
            return flat(&from_start(center), &[], &[], half, &motion);
        }
        (Mover::Box(half), Primitive::Sphere(center, radius)) => {
            let [min, max] =
                [half, half.map(|it| -it)].map(|it| minus(&from_start(center), &vector(it)));
            (box_parts(&min, &max, &motion), Q::of(radius))
        }
        (Mover::Sphere(radius), Primitive::Sphere(center, other)) => {
            let part = Part::corner(&from_start(center), &motion);
            (vec![part], &Q::of(radius) + &Q::of(other))
        }
        (Mover::Sphere(radius), Primitive::Box(min, max)) => {
            (box_parts(&from_start(min), &from_start(max), &motion), Q::of(radius))
        }
        (Mover::Sphere(radius), Primitive::Triangle(corners)) => {
            (triangle_parts(&corners.map(from_start), &motion), Q::of(radius))
        }
        (Mover::Box(half), Primitive::Capsule([a, b], 0.0)) => {
            return flat(&from_start(a), &[minus(&vector(b), &vector(a))], &[&[0]], half, &motion);
        }
        (Mover::Box(half), Primitive::Capsule(ends, radius)) => {
            let core = Core::Box([half.map(|it| -it), half].map(vector));
            return enters_sum(&core, &ends.map(from_start), &Q::of(radius), &motion);
        }
        (Mover::Sphere(radius), Primitive::Capsule(ends, other)) => (
            Core::Segment(ends.map(from_start)).parts(&vector(zero), &motion),
            &Q::of(radius) + &Q::of(other),
        ),
        (Mover::Capsule(half, radius), _) => {
            let (core, other) = match *primitive {
                Primitive::Triangle(corners) => (Core::Triangle(corners.map(from_start)), 0.0),
                Primitive::Sphere(center, other) => {
                    (Core::Segment([center; 2].map(from_start)), other)
                }
                Primitive::Box(min, max) => (Core::Box([min, max].map(from_start)), 0.0),
                Primitive::Capsule(ends, other) => (Core::Segment(ends.map(from_start)), other),
            };
            let ends = [half.map(|it| -it), half].map(vector);
            return enters_sum(&core, &ends, &(&Q::of(radius) + &Q::of(other)), &motion);
        }
    };
    earliest(&parts, &radius)
}

fn earliest(parts: &[Part], radius: &Q) -> Option<Meeting> {
    let order = |a: &Meeting, b: &Meeting| a.t.compare(&b.t).then(b.overlapped.cmp(&a.overlapped));
    parts.iter().filter_map(|part| part.meeting(radius)).min_by(order)
}

/// A shape without its radius.
pub(super) enum Core {
    Segment([Vector; 2]),
    Triangle([Vector; 3]),
    Box([Vector; 2]),
}

impl Core {
    /// Its own, once it is moved by `shift`.
    fn parts(&self, shift: &Vector, motion: &Vector) -> Vec<Part> {
        let moved = |corner: &Vector| plus(corner, shift);
        match self {
            Self::Segment(ends) => {
                let [a, b] = &ends.each_ref().map(moved);
                vec![Part::corner(a, motion), Part::corner(b, motion), Part::edge(a, b, motion)]
            }
            Self::Triangle(corners) => triangle_parts(&corners.each_ref().map(moved), motion),
            Self::Box([min, max]) => box_parts(&moved(min), &moved(max), motion),
        }
    }

    /// Its corners, and the pairs of them that are edges.
    fn skeleton(&self) -> (Vec<Vector>, Vec<(usize, usize)>) {
        match self {
            Self::Segment(ends) => (ends.into(), vec![(0, 1)]),
            Self::Triangle(corners) => (corners.into(), vec![(0, 1), (1, 2), (2, 0)]),
            Self::Box(bounds) => {
                let corner = |bits: usize| [0, 1, 2].map(|i| bounds[bits >> i & 1][i].clone());
                let edges = (0..8).flat_map(|at| [1, 2, 4].map(|bit| (at, at | bit)));
                ((0..8).map(corner).collect(), edges.filter(|it| it.0 != it.1).collect())
            }
        }
    }
}

/// When `t·motion` first comes nearer than `radius` to the sum of a core and the segment between the `ends`.
///
/// It starts so if a ball that runs along the segment meets the core. Otherwise it comes to the core at an end of the
/// segment, or to what a corner or an edge of the core sweeps between them.
pub(super) fn enters_sum(
    core: &Core,
    ends: &[Vector; 2],
    radius: &Q,
    motion: &Vector,
) -> Option<Meeting> {
    let [a, b] = ends;
    if core.parts(a, &minus(a, b)).iter().any(|part| part.meeting(radius).is_some()) {
        return Some(Meeting { t: Surd::of(0.0), overlapped: true, normal: None });
    } else if motion.iter().all(|it| it.sign() == 0) {
        return None;
    }
    let (corners, edges) = core.skeleton();
    let rails: Vec<_> = corners.iter().map(|corner| [plus(corner, a), plus(corner, b)]).collect();
    let mut parts: Vec<_> = ends.iter().flat_map(|end| core.parts(end, motion)).collect();
    parts.extend(rails.iter().map(|[p, q]| Part::edge(p, q, motion)));
    parts.extend(edges.into_iter().map(|(i, j)| {
        Part::face(&[&rails[i][0], &rails[j][0], &rails[j][1], &rails[i][1]], motion)
    }));
    earliest(&parts, radius).inspect(|it| assert!(!it.overlapped, "the oracle contradicts itself"))
}

/// A shortcut: whether the boxes around the two are clearly apart.
fn is_far(trip: &Trip, primitive: &Primitive) -> bool {
    let ([min, max], reach) = (primitive.bounds(), trip.mover.reach());
    (0..3).any(|i| {
        let (low, high) = (trip.from[i].min(trip.to[i]), trip.from[i].max(trip.to[i]));
        (low - reach[i]).next_down() > max[i] || (high + reach[i]).next_up() < min[i]
    })
}

/// A box about the origin against the points `corner + Σ x·edge`, where each `x` is at least 0 and those
/// of each group add up to at most 1.
fn flat(
    corner: &Vector,
    edges: &[Vector],
    groups: &[&[usize]],
    half: V3,
    motion: &Vector,
) -> Option<Meeting> {
    let bound = |constant: f64, factor: f64, group: &[usize]| {
        let factor = |k: usize| if k > 0 && group.contains(&(k - 1)) { factor } else { 0.0 };
        let factors = (0..=edges.len()).map(factor).map(Q::of).collect();
        Inequality { constant: Q::of(constant), factors, is_strict: false }
    };
    let mut system: Vec<_> = (0..edges.len()).map(|k| bound(0.0, -1.0, &[k])).collect();
    system.extend(groups.iter().map(|group| bound(-1.0, 1.0, group)));
    for (i, side) in (0..3).flat_map(|i| [(i, 1), (i, -1)]) {
        let factors = [-&motion[i]].into_iter().chain(edges.iter().map(|edge| edge[i].clone()));
        let constant = &corner[i].signed(side) - &Q::of(half[i]);
        let factors = factors.map(|factor| factor.signed(side)).collect();
        system.push(Inequality { constant, factors, is_strict: true });
    }
    for unknown in (1..=edges.len()).rev() {
        system = eliminate(&system, unknown);
    }
    let mut times = Times::whole();
    system.iter().for_each(|it| times.limit(&it.constant, &it.factors[0], it.is_strict));
    times.meeting(|_| None)
}

/// Fourier and Motzkin's step: what `system` says of the unknowns before this one.
fn eliminate(system: &[Inequality], unknown: usize) -> Vec<Inequality> {
    let with = |sign| system.iter().filter(move |it| it.factors[unknown].sign() == sign);
    let pairs = with(1).flat_map(|upper| with(-1).map(move |lower| (upper, lower)));
    let sums = pairs.map(|(upper, lower)| {
        let mix = |a: &Q, b: &Q| &(b * &upper.factors[unknown]) - &(a * &lower.factors[unknown]);
        Inequality {
            constant: mix(&upper.constant, &lower.constant),
            factors: (0..unknown).map(|k| mix(&upper.factors[k], &lower.factors[k])).collect(),
            is_strict: upper.is_strict || lower.is_strict,
        }
    });
    sums.chain(with(0).cloned()).collect()
}

/// An interval: each end with whether it is left out.
struct Times {
    first: (Surd, bool),
    last: (Surd, bool),
}

impl Times {
    fn whole() -> Self {
        Self { first: (Surd::of(0.0), false), last: (Surd::of(1.0), false) }
    }

    fn after(&mut self, t: Surd, is_strict: bool) {
        let order = |a: &(Surd, bool), b: &(Surd, bool)| a.0.compare(&b.0).then(a.1.cmp(&b.1));
        self.first = max_by(self.first.clone(), (t, is_strict), order);
    }

    fn before(&mut self, t: Surd, is_strict: bool) {
        let order = |a: &(Surd, bool), b: &(Surd, bool)| a.0.compare(&b.0).then(b.1.cmp(&a.1));
        self.last = min_by(self.last.clone(), (t, is_strict), order);
    }

    /// Keeps the times with `constant + slope·t < 0`, or `≤ 0`.
    fn limit(&mut self, constant: &Q, slope: &Q, is_strict: bool) {
        match slope.sign() {
            1 => self.before(Surd::ratio(&-constant, slope), is_strict),
            -1 => self.after(Surd::ratio(&-constant, slope), is_strict),
            _ if constant.sign() + i32::from(is_strict) > 0 => self.before(Surd::of(-1.0), true),
            _ => {}
        }
    }

    fn meeting(self, normal: impl FnOnce(&Surd) -> Option<V3>) -> Option<Meeting> {
        let Self { first: (t, is_open), last } = self;
        let order = t.compare(&last.0);
        (order == Ordering::Less || order == Ordering::Equal && !is_open && !last.1)
            .then(|| Meeting { overlapped: t.sign() == 0 && !is_open, normal: normal(&t), t })
    }
}

/// A corner, edge or face. The centre is `(offset + t·speed) / scale` from its nearest point, so long as
/// `constant + slope·t ≤ 0` for each of the `limits`.
struct Part {
    offset: Vector,
    speed: Vector,
    scale: Q,
    limits: Vec<[Q; 2]>,
}

impl Part {
    fn across(offset: &Vector, speed: &Vector) -> Self {
        Self { offset: offset.clone(), speed: speed.clone(), scale: Q::of(1.0), limits: Vec::new() }
    }

    fn corner(at: &Vector, motion: &Vector) -> Self {
        Self::across(&back(at), motion)
    }

    fn edge(p: &Vector, q: &Vector, motion: &Vector) -> Self {
        let edge = minus(q, p);
        let limits =
            vec![[dot(p, &edge), -&dot(motion, &edge)], [-&dot(q, &edge), dot(motion, &edge)]];
        let (offset, speed) = (across(&back(p), &edge), across(motion, &edge));
        Self { offset, speed, scale: dot(&edge, &edge), limits }
    }

    /// A convex polygon. One without area is never met.
    fn face(corners: &[&Vector], motion: &Vector) -> Self {
        let normal = cross(&minus(corners[1], corners[0]), &minus(corners[2], corners[0]));
        let upright = |vector: &Vector| times(&normal, &dot(vector, &normal));
        let limit = |(at, &p): (usize, &&Vector)| {
            let outward = cross(&minus(corners[(at + 1) % corners.len()], p), &normal);
            [dot(&back(p), &outward), dot(motion, &outward)]
        };
        let (offset, limits) = (upright(&back(corners[0])), corners.iter().enumerate().map(limit));
        Self {
            offset,
            speed: upright(motion),
            scale: dot(&normal, &normal),
            limits: limits.collect(),
        }
    }

    fn meeting(&self, radius: &Q) -> Option<Meeting> {
        // A shortcut: a limit that is broken at both ends of the way is broken all along.
        if self.limits.iter().any(|[at, slope]| at.sign() > 0 && (at + slope).sign() > 0) {
            return None;
        }
        let (Self { offset, speed, .. }, reach) = (self, radius * &self.scale);
        let (a, b) = (dot(speed, speed), dot(offset, speed));
        let (c, mut times) = (&dot(offset, offset) - &(&reach * &reach), Times::whole());
        if a.sign() == 0 {
            times.limit(&c, &a, true);
        } else {
            let discriminant = Some(&(&b * &b) - &(&a * &c)).filter(|it| it.sign() > 0)?;
            times.after(Surd::new(-&b, -1, discriminant.clone(), a.clone()), true);
            times.before(Surd::new(-&b, 1, discriminant, a), true);
        }
        self.limits.iter().for_each(|[constant, slope]| times.limit(constant, slope, false));
        let meeting = times.meeting(|t| {
            unit(&vector([0, 1, 2].map(|i| t.affine(&offset[i], &speed[i]).over(&reach))))
        });
        meeting.map(|it| Meeting { normal: it.normal.filter(|_| !it.overlapped), ..it })
    }
}

/// The inside, faces, edges and corners of a box, as the start sees them.
fn box_parts(min: &Vector, max: &Vector, motion: &Vector) -> Vec<Part> {
    let part = |choice: usize| {
        let mut part = Part::across(&vector([0.0; 3]), motion);
        for (i, place) in [choice % 3, choice / 3 % 3, choice / 9].into_iter().enumerate() {
            if place < 2 {
                part.offset[i] = -[&min[i], &max[i]][place];
            } else {
                part.speed[i] = Q::default();
                part.limits.extend([[min[i].clone(), -&motion[i]], [-&max[i], motion[i].clone()]]);
            }
        }
        part
    };
    (0..27).map(part).collect()
}

/// The face, edges and corners of a triangle, as the start sees them.
fn triangle_parts(corners: &[Vector; 3], motion: &Vector) -> Vec<Part> {
    let edges = [(0, 1), (1, 2), (2, 0)].map(|(i, j)| (&corners[i], &corners[j]));
    let rims =
        edges.into_iter().flat_map(|(p, q)| [Part::corner(p, motion), Part::edge(p, q, motion)]);
    rims.chain([Part::face(&corners.each_ref(), motion)]).collect()
}

fn back(vector: &Vector) -> Vector {
    vector.each_ref().map(|it| -it)
}
