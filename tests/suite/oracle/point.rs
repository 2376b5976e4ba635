//! Where a point lies, and how far it is from each surface.

use bulkcast::{Containment, FillRule, Precision, Side, Sides};

use super::Contacts;
use super::number::{Q, Surd, Vector, cross, dot, minus, vector};
use crate::support::{Body, Delta, Primitive, Probe, V3, largest, visible};

pub fn containment(point: V3, mask: u32, rule: FillRule, bodies: &[Body]) -> Containment {
    let around = || visible(bodies, mask).map(|it| it.1).filter(|it| gap(point, it) == 0.0);
    if around().any(|primitive| distance(point, &primitive).sign() == 0) {
        return Containment::OnSurface;
    }
    let mut windings = vec![0_i32; bodies.len()];
    let probe = Probe { mask, ..Probe::ray(point, [1.0, 0.0, 0.0]) };
    // A solid that holds the point is left and not entered, so it winds once.
    for contact in Contacts::of(&probe, bodies).crossings(Sides::Both) {
        windings[contact.id.0 as usize] += if contact.side == Side::Front { -1 } else { 1 };
    }
    let holds = |(body, &winding): (&Body, &i32)| match (body.primitives.first(), rule) {
        (Some(Primitive::Triangle(_)), FillRule::EvenOdd) => winding % 2 != 0,
        (Some(Primitive::Triangle(_)), FillRule::Winding) if body.mask & mask != 0 => {
            let excess = super::winding_number(point, body).abs() - (0.5 - 0.5_f64.powi(32));
            assert!(excess.abs() > 1e-12, "the oracle cannot place {point:?}");
            excess > 0.0
        }
        _ => winding != 0,
    };
    if bodies.iter().zip(&windings).any(holds) { Containment::Inside } else { Containment::Outside }
}

/// Whether a primitive's surface is within δ of a point.
pub fn is_near(point: V3, primitive: &Primitive, delta: Delta) -> bool {
    let limit = match delta {
        Delta::Off => return false,
        Delta::Distance(distance) => Q::of(distance),
        Delta::Rounding(precision) => {
            let [own, core, radius] = match *primitive {
                Primitive::Sphere(center, radius) => [largest(point), largest(center), radius],
                Primitive::Capsule(ends, radius) => {
                    [largest(point), largest(ends.concat()), radius]
                }
                _ => [largest(point), primitive.magnitude(), 0.0],
            }
            .map(Q::of);
            let reach = &core + &radius;
            let epsilon = 0.5_f64.powi(if precision == Precision::F32 { 24 } else { 53 });
            &Q::of(16.0 * epsilon) * if (&own - &reach).sign() > 0 { &own } else { &reach }
        }
    };
    let limit = Surd::ratio(&limit, &Q::of(1.0));
    gap(point, primitive) <= limit.value() * 1.001 + 1e-300
        && distance(point, primitive).compare(&limit).is_le()
}

/// As [`containment`], without the solids and the meshes that are near the point.
pub fn containment_beyond(
    point: V3,
    delta: Delta,
    mask: u32,
    rule: FillRule,
    bodies: &[Body],
) -> Containment {
    let rest = |body: &Body| {
        let mut primitives = body.primitives.clone();
        primitives.retain(|it| !is_near(point, it, delta));
        if primitives.len() < body.primitives.len()
            && matches!(body.primitives[0], Primitive::Triangle(_))
        {
            primitives.clear();
        }
        Body { primitives, ..*body }
    };
    containment(point, mask, rule, &bodies.iter().map(rest).collect::<Vec<_>>())
}

/// The distance to the nearest surface, if there is one.
pub fn nearest(point: V3, mask: u32, bodies: &[Body]) -> Option<Surd> {
    let mut candidates: Vec<_> =
        visible(bodies, mask).map(|(_, primitive)| (gap(point, &primitive), primitive)).collect();
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut least = distance(point, &candidates.first()?.1);
    let reach = least.value() * 1.001 + 1e-300;
    for (_, primitive) in candidates.iter().skip(1).take_while(|it| it.0 <= reach) {
        least = std::cmp::min_by(least, distance(point, primitive), Surd::compare);
    }
    Some(least)
}

/// Whether a primitive, taken as solid, is at most `radius` from a point.
pub fn is_within(point: V3, primitive: &Primitive, radius: f64) -> bool {
    let is_inside = || {
        let body = [[*primitive].into_iter().collect()];
        !matches!(primitive, Primitive::Triangle(_))
            && containment(point, 1, FillRule::NonZero, &body) == Containment::Inside
    };
    is_near(point, primitive, Delta::Distance(radius))
        || gap(point, primitive) == 0.0 && is_inside()
}

/// A shortcut: how far the point is outside a box around the primitive, along the worst axis.
fn gap(point: V3, primitive: &Primitive) -> f64 {
    let [min, max] = primitive.bounds();
    (0..3).map(|i| (min[i] - point[i]).max(point[i] - max[i])).fold(0.0, f64::max)
}

/// The distance from a point to a primitive's surface.
pub fn distance(point: V3, primitive: &Primitive) -> Surd {
    let (p, one) = (vector(point), Q::of(1.0));
    let least = |all: Vec<Surd>| all.into_iter().min_by(Surd::compare).unwrap();
    match *primitive {
        Primitive::Triangle(corners) => {
            let corners = corners.map(|corner| minus(&vector(corner), &p));
            let edges = [(0, 1), (1, 2), (2, 0)].map(|(i, j)| (&corners[i], &corners[j]));
            let normal = cross(&minus(&corners[1], &corners[0]), &minus(&corners[2], &corners[0]));
            let (area, height) = (dot(&normal, &normal), dot(&normal, &corners[0]));
            if area.sign() > 0 && edges.iter().all(|(a, b)| dot(&cross(a, b), &normal).sign() >= 0)
            {
                Surd::root(&(&height * &height), &area)
            } else {
                least(edges.iter().map(|(a, b)| distance_from_origin(a, b)).collect())
            }
        }
        Primitive::Sphere(center, radius) => {
            let offset = minus(&p, &vector(center));
            let signed = Surd::new(Q::of(-radius), 1, dot(&offset, &offset), one);
            signed.affine(&Q::default(), &Q::of(signed.sign().into()))
        }
        Primitive::Capsule(ends, radius) => {
            let [a, b] = ends.map(|end| minus(&vector(end), &p));
            let signed = distance_from_origin(&a, &b).affine(&Q::of(-radius), &one);
            signed.affine(&Q::default(), &Q::of(signed.sign().into()))
        }
        Primitive::Box(min, max) => {
            let outside = minus(&p, &vector([0, 1, 2].map(|i| point[i].clamp(min[i], max[i]))));
            let square = dot(&outside, &outside);
            if square.sign() > 0 {
                return Surd::root(&square, &one);
            }
            let depths = [minus(&p, &vector(min)), minus(&vector(max), &p)];
            least(depths.as_flattened().iter().map(|depth| Surd::ratio(depth, &one)).collect())
        }
    }
}

/// The distance from the origin to the segment between `a` and `b`.
pub(super) fn distance_from_origin(a: &Vector, b: &Vector) -> Surd {
    let along = minus(b, a);
    if dot(a, &along).sign() >= 0 {
        Surd::root(&dot(a, a), &Q::of(1.0))
    } else if dot(b, &along).sign() <= 0 {
        Surd::root(&dot(b, b), &Q::of(1.0))
    } else {
        let moment = cross(a, b);
        Surd::root(&dot(&moment, &moment), &dot(&along, &along))
    }
}
