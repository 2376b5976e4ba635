//! Where a ray meets primitives.

use std::cell::OnceCell;

use bulkcast::BoxFace::{self, MaxX, MaxY, MaxZ, MinX, MinY, MinZ};
use bulkcast::{Side, Sides};

use super::is_near;
use super::number::{Q, Surd, Vector, across, cross, dot, minus, unit, vector};
use super::point::distance_from_origin;
use crate::support::{Body, Id, Primitive, Probe, V3, visible};

const FACES: [[BoxFace; 2]; 3] = [[MinX, MaxX], [MinY, MaxY], [MinZ, MaxZ]];

/// Which queries see a contact.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    /// A hit and a crossing.
    Crossing,
    /// A hit only: a border that the shifted ray misses, or the point of a ray of zero length.
    Touch,
    /// A hit only for solids: the ray starts inside.
    Start,
}

#[derive(Clone)]
pub struct Contact {
    pub id: Id,
    pub primitive: Primitive,
    pub side: Side,
    pub t: Surd,
    role: Role,
    /// The faces that may be reported.
    pub faces: Vec<BoxFace>,
    pub uv: Option<[f64; 2]>,
    values: OnceCell<Values>,
}

#[derive(Clone, Copy, Debug)]
pub struct Values {
    pub t: f64,
    pub point: V3,
    /// `None` for a box, and at a sphere's centre or on a capsule's axis.
    pub normal: Option<V3>,
}

/// Everything that one ray meets within its range, in the contract's order.
#[derive(Clone)]
pub struct Contacts {
    line: Line,
    all: Vec<Contact>,
}

#[derive(Clone)]
struct Line {
    origin: Vector,
    direction: Vector,
}

impl Contacts {
    pub fn of(probe: &Probe, bodies: &[Body]) -> Self {
        let seen = visible(bodies, probe.mask).filter(|&(id, _)| id != probe.ignore);
        let mut contacts = Self::among(probe, seen);
        for contact in contacts.all.iter_mut().filter(|it| bodies[it.id.0 as usize].is_mirrored) {
            contact.uv = contact.uv.map(|[u, v]| [v, u]);
        }
        contacts
    }

    pub fn among(probe: &Probe, primitives: impl IntoIterator<Item = (Id, Primitive)>) -> Self {
        let (origin, head) = (vector(probe.origin), vector(probe.head));
        let direction = if probe.is_segment { minus(&head, &origin) } else { head };
        let line = Line { origin, direction };
        let mut all = Vec::new();
        if probe.tmin > probe.tmax || probe.tmin.is_infinite() {
            return Self { line, all };
        }
        let tmin = Surd::of(probe.tmin);
        let tmax = probe.tmax.is_finite().then(|| Surd::of(probe.tmax));
        for (id, primitive) in primitives {
            if passes_by(probe, &primitive) {
                continue;
            }
            let (faces, values) = (Vec::new(), OnceCell::new());
            let (side, t, role) = (Side::Front, tmin.clone(), Role::Crossing);
            let blank = Contact { id, primitive, side, t, role, faces, uv: None, values };
            let mut own: Vec<_> = match primitive {
                Primitive::Triangle(corners) => {
                    line.triangle(corners, blank.clone()).into_iter().collect()
                }
                Primitive::Sphere(center, radius) => line
                    .ball(center, radius)
                    .into_iter()
                    .flat_map(|it| passage(it, &blank))
                    .collect(),
                Primitive::Box(min, max) => {
                    line.aabb([min, max], &blank).into_iter().flatten().collect()
                }
                Primitive::Capsule(ends, radius) => line
                    .capsule(ends, radius)
                    .into_iter()
                    .flat_map(|it| passage(it, &blank))
                    .collect(),
            };
            let mut start = line.start(probe.tmin, blank);
            let crossings = own.clone();
            for (end, point) in [probe.origin, probe.head].into_iter().enumerate() {
                if (!own.is_empty() || start.is_some())
                    && is_near(point, &primitive, probe.on_surface[end])
                {
                    let kept = line.farther_side(&crossings, end as f64);
                    own.retain(|it| Some(it.side) == kept);
                    start = start.filter(|_| end == 1 && !line.is_point());
                }
            }
            all.extend(own.into_iter().chain(start));
        }
        all.retain(|it| {
            it.t.compare(&tmin).is_ge() && tmax.as_ref().is_none_or(|end| it.t.compare(end).is_le())
        });
        all.sort_by(|a, b| {
            let rank = |it: &Contact| (it.id, it.side == Side::Back, it.role == Role::Start);
            a.t.compare(&b.t).then(rank(a).cmp(&rank(b)))
        });
        Self { line, all }
    }

    pub fn closest(&self, sides: Sides, solid: bool) -> Option<&Contact> {
        self.on(sides).find(|contact| solid || contact.role != Role::Start)
    }

    pub fn crossings(&self, sides: Sides) -> impl Iterator<Item = &Contact> {
        self.on(sides).filter(|contact| contact.role == Role::Crossing)
    }

    fn on(&self, sides: Sides) -> impl Iterator<Item = &Contact> {
        self.all.iter().filter(move |contact| match contact.side {
            Side::Front => sides != Sides::Back,
            Side::Back => sides != Sides::Front,
        })
    }

    pub fn values(&self, contact: &Contact) -> Values {
        let Line { origin, direction } = &self.line;
        *contact.values.get_or_init(|| Values {
            t: contact.t.value(),
            point: [0, 1, 2].map(|i| contact.t.affine(&origin[i], &direction[i]).value()),
            normal: match contact.primitive {
                Primitive::Triangle(corners) => {
                    let [a, b, c] = corners.map(vector);
                    unit(&cross(&minus(&b, &a), &minus(&c, &b)))
                }
                Primitive::Sphere(center, radius) => {
                    let offset = minus(origin, &vector(center));
                    radial(&contact.t, [&offset, direction], &Q::of(1.0), radius)
                }
                Primitive::Capsule(ends, radius) => match self.line.end_beside(&contact.t, ends) {
                    Some(end) => radial(
                        &contact.t,
                        [&minus(origin, &vector(end)), direction],
                        &Q::of(1.0),
                        radius,
                    ),
                    None => {
                        let [a, b] = ends.map(vector);
                        let (axis, offset) = (minus(&b, &a), minus(origin, &a));
                        let [offset, speed] = [&offset, direction].map(|it| across(it, &axis));
                        radial(&contact.t, [&offset, &speed], &dot(&axis, &axis), radius)
                    }
                },
                Primitive::Box(..) => None,
            },
        })
    }
}

/// The direction of `(offset + t·speed) / divisor`, which is at most `radius` long.
fn radial(t: &Surd, [offset, speed]: [&Vector; 2], divisor: &Q, radius: f64) -> Option<V3> {
    let radial = [0, 1, 2].map(|i| t.affine(&offset[i], &speed[i]));
    // A start can be anywhere in the solid, so try the units that keep its digits.
    [radius, 1.0, 1e-300].into_iter().filter(|&it| it > 0.0).find_map(|scale| {
        let parts = radial.each_ref().map(|part| part.over(&(&Q::of(scale) * divisor)));
        unit(&vector(parts)).filter(|_| parts.iter().any(|it| it.abs() > 1e-290))
    })
}

/// Where `t·speed` is `radius` from `center`: the roots of `a·t² - 2b·t + c`.
fn roots(center: &Vector, speed: &Vector, radius: &Q) -> Option<[Surd; 2]> {
    let (a, b) = (dot(speed, speed), dot(speed, center));
    let c = &dot(center, center) - &(radius * radius);
    let discriminant = &(&b * &b) - &(&a * &c);
    (a.sign() > 0 && discriminant.sign() >= 0)
        .then(|| [-1, 1].map(|root| Surd::new(b.clone(), root, discriminant.clone(), a.clone())))
}

fn passage([entry, exit]: [Surd; 2], blank: &Contact) -> [Contact; 2] {
    [(entry, Side::Front), (exit, Side::Back)].map(|(t, side)| Contact { t, side, ..blank.clone() })
}

impl Line {
    fn is_point(&self) -> bool {
        self.direction.iter().all(|part| part.sign() == 0)
    }

    /// Of the entry and the exit of a line that passes through a solid's interior, the one that is farther from `t`.
    fn farther_side(&self, crossings: &[Contact], t: f64) -> Option<Side> {
        let [entry, exit] = crossings else { return None };
        let is_along_face = |bounds: [V3; 2]| {
            (0..3).any(|i| {
                self.direction[i].sign() == 0
                    && bounds.iter().any(|it| (&Q::of(it[i]) - &self.origin[i]).sign() == 0)
            })
        };
        let is_along_side = |ends: [V3; 2], radius| {
            let axis = minus(&vector(ends[1]), &vector(ends[0]));
            cross(&axis, &self.direction).iter().all(|it| it.sign() == 0)
                && self.ball(ends[0], radius).is_some_and(|[a, b]| a.compare(&b).is_eq())
        };
        if entry.t.compare(&exit.t).is_eq()
            || matches!(entry.primitive, Primitive::Capsule(ends, radius) if is_along_side(ends, radius))
            || matches!(entry.primitive, Primitive::Box(min, max) if is_along_face([min, max]))
        {
            return None;
        }
        let [to_entry, to_exit] = [entry, exit].map(|it| {
            let way = it.t.affine(&Q::of(-t), &Q::of(1.0));
            way.affine(&Q::default(), &Q::of(way.sign().into()))
        });
        let order = to_entry.compare(&to_exit);
        order.is_ne().then_some(if order.is_gt() { Side::Front } else { Side::Back })
    }

    /// Solves `origin + t·direction = a + u·(b - a) + v·(c - a)` by Cramer's rule.
    fn triangle(&self, corners: [V3; 3], blank: Contact) -> Option<Contact> {
        let [a, b, c] = corners.map(vector);
        let (ab, ac, offset) = (minus(&b, &a), minus(&c, &a), minus(&self.origin, &a));
        let (u_slope, v_slope) = (cross(&self.direction, &ac), cross(&ab, &self.direction));
        let determinant = dot(&ab, &u_slope);
        let (u, v) = (dot(&offset, &u_slope), dot(&offset, &v_slope));
        let w = &determinant - &(&u + &v);
        let sign = determinant.sign();
        if sign == 0 || [&u, &v, &w].iter().any(|weight| weight.sign() == -sign) {
            return None;
        }
        // Each weight is affine in the origin, so after the shift its sign is that of the first
        // term that is not zero.
        let w_slope = [0, 1, 2].map(|i| -&(&u_slope[i] + &v_slope[i]));
        let crosses =
            [(&u, &u_slope), (&v, &v_slope), (&w, &w_slope)].iter().all(|&(at, slope)| {
                [at].into_iter().chain(slope).map(Q::sign).find(|&it| it != 0) == Some(sign)
            });
        Some(Contact {
            t: Surd::ratio(&dot(&offset, &cross(&ab, &ac)), &determinant),
            side: if sign > 0 { Side::Front } else { Side::Back },
            role: if crosses { Role::Crossing } else { Role::Touch },
            uv: Some([u.over(&determinant), v.over(&determinant)]),
            ..blank
        })
    }

    fn ball(&self, center: V3, radius: f64) -> Option<[Surd; 2]> {
        roots(&minus(&vector(center), &self.origin), &self.direction, &Q::of(radius))
    }

    /// The first and the last of the line's points on the two balls, and on the tube between them.
    fn capsule(&self, ends: [V3; 2], radius: f64) -> Option<[Surd; 2]> {
        let [a, b] = ends.map(|end| minus(&vector(end), &self.origin));
        let axis = minus(&b, &a);
        let reach = &Q::of(radius) * &dot(&axis, &axis);
        let tube = roots(&across(&a, &axis), &across(&self.direction, &axis), &reach);
        let tube = tube.into_iter().flatten().filter(|t| self.end_beside(t, ends).is_none());
        let balls = ends.into_iter().filter_map(|end| self.ball(end, radius)).flatten();
        let mut all: Vec<_> = balls.chain(tube).collect();
        all.sort_by(Surd::compare);
        Some([all.first()?.clone(), all.last()?.clone()])
    }

    /// The end of a segment that is its nearest point to the line's at `t`, if one is.
    fn end_beside(&self, t: &Surd, [a, b]: [V3; 2]) -> Option<V3> {
        let is_beyond = |&(end, other): &(V3, V3)| {
            let (offset, inward) =
                (minus(&self.origin, &vector(end)), minus(&vector(other), &vector(end)));
            t.affine(&dot(&offset, &inward), &dot(&self.direction, &inward)).sign() <= 0
        };
        [(a, b), (b, a)].into_iter().find(is_beyond).map(|it| it.0)
    }

    /// Meets the line with each face's plane, and keeps the first entry and exit that lie on the box.
    fn aabb(&self, bounds: [V3; 2], blank: &Contact) -> Option<[Contact; 2]> {
        let (offsets, d) = (bounds.map(|it| minus(&vector(it), &self.origin)), &self.direction);
        let through = |side: Side| {
            (0..3).filter(|&axis| d[axis].sign() != 0).find_map(|axis| {
                let end = usize::from((d[axis].sign() > 0) == (side == Side::Back));
                let reach = &offsets[end][axis];
                let beyond = |bound: usize, i: usize| {
                    (&(reach * &d[i]) - &(&offsets[bound][i] * &d[axis])).sign() * d[axis].sign()
                };
                (0..3).all(|i| i == axis || (beyond(0, i) >= 0 && beyond(1, i) <= 0)).then(|| {
                    let (t, faces) = (Surd::ratio(reach, &d[axis]), vec![FACES[axis][end]]);
                    Contact { t, side, faces, ..blank.clone() }
                })
            })
        };
        Some([through(Side::Front)?, through(Side::Back)?])
    }

    /// The hit at `tmin`, if the point there is in the solid.
    fn start(&self, tmin: f64, blank: Contact) -> Option<Contact> {
        let point = [0, 1, 2].map(|i| &self.origin[i] + &(&Q::of(tmin) * &self.direction[i]));
        let role = if self.is_point() { Role::Touch } else { Role::Start };
        match blank.primitive {
            Primitive::Triangle(_) => None,
            Primitive::Sphere(center, radius) => {
                let (offset, radius) = (minus(&point, &vector(center)), Q::of(radius));
                let excess = &dot(&offset, &offset) - &(&radius * &radius);
                (excess.sign() <= 0).then_some(Contact { role, ..blank })
            }
            Primitive::Capsule(ends, radius) => {
                let [a, b] = ends.map(|end| minus(&vector(end), &point));
                let is_in = distance_from_origin(&a, &b).compare(&Surd::of(radius)).is_le();
                is_in.then_some(Contact { role, ..blank })
            }
            Primitive::Box(min, max) => {
                let depths = [minus(&point, &vector(min)), minus(&vector(max), &point)];
                let depths = depths.as_flattened();
                depths.iter().all(|depth| depth.sign() >= 0).then(|| {
                    let is_least =
                        |&at: &usize| depths.iter().all(|it| (it - &depths[at]).sign() >= 0);
                    let faces = (0..6).filter(is_least).map(|at| FACES[at % 3][at / 3]).collect();
                    Contact { role, faces, ..blank }
                })
            }
        }
    }
}

/// A shortcut: whether, seen along some axis, the primitive's bounds are far to one side of the line.
/// The margin is a million times the rounding error, and overflow makes the comparison false.
fn passes_by(probe: &Probe, primitive: &Primitive) -> bool {
    let (o, d, [min, max]) = (probe.origin, probe.direction(), primitive.bounds());
    let is_beside = |(i, j): (usize, usize)| {
        [(min, min), (min, max), (max, min), (max, max)].iter().all(|(p, q)| {
            let (a, b) = ((p[i] - o[i]) * d[j], (q[j] - o[j]) * d[i]);
            a - b > 1e-9 * (a.abs() + b.abs()) + 1e-300
        })
    };
    let views = [(0, 1), (1, 0), (1, 2), (2, 1), (2, 0), (0, 2)];
    primitive.magnitude() < f64::MAX && views.into_iter().any(is_beside)
}
