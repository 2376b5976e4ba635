//! Rays and points against capsules.
//!
//! With the axis `e` and `m = o − a`, the line is on the cylinder around the axis where `|(m + t·d) × e|² = r²·|e|²`. It
//! enters the capsule where it enters that cylinder, if that is between the planes across the two ends. Otherwise it
//! enters the ball beyond whose plane that is, or misses. The same holds for its exit.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::span::{self, Span, against_roots};
use super::sphere::Chord;
use super::{ExactPrimitive, Place, Surface};
use crate::doubles::Doubles;
use crate::error_bounds::SOLVE_FLOOR;
use crate::exact::{Big, Number, Scaled, sign, value, values};
use crate::geom::{Ray, Side};
use crate::predicate::VALUE_ERROR;
use crate::predicate::chords::CapsuleOffset;
use crate::predicate::contact::{Contact, ExactT};
use crate::predicate::feature::{Feature, Features};
use crate::predicate::formulas::{
    axis, axis_normal, direction, point_beside, side_power, start_point, unit,
};
use crate::predicate::order::compare_roots;
use crate::predicate::solve::{End, RayLanes, Solution, l1_norm, normalized};
use crate::primitive::Capsule;
use crate::vector::{Each, Vec3, add, cross, dot, norm_squared, scale, square, sub};

impl ExactPrimitive for Capsule {
    fn first_contact(&self, ray: &Ray) -> Option<Contact> {
        span::first(ray, self, || Passage::new(ray, self))
    }

    fn crossings(&self, ray: &Ray) -> [Option<Contact>; 2] {
        span::both(ray, Passage::new(ray, self))
    }

    fn middle(&self, ray: &Ray, t: f64) -> Ordering {
        let Some(Passage { places, .. }) = Passage::new(ray, self) else { return Equal };
        let is_tangent = match places {
            [Place::End(first), Place::End(last)] if first == last => {
                return self.ball(first.into()).middle(ray, t);
            }
            [Place::End(first), _] => Chord { ray, sphere: &self.ball(first.into()) }.is_tangent(),
            _ => sign!(N => discriminant::<N>(ray, self)).is_eq(),
        };
        if is_tangent {
            return Equal;
        }
        let ends = [
            Contact { side: Side::Front, place: places[0] },
            Contact { side: Side::Back, place: places[1] },
        ];
        let ([entry, exit], twice) =
            (ends.each(|end| self.t(ray, end)), Scaled::of(t) + Scaled::of(t));
        let error = (entry.abs() + exit.abs() + twice.abs()) * Scaled::of(2.0 * VALUE_ERROR);
        if (entry + exit - twice).abs().compare(error).is_gt() {
            return (entry + exit).compare(twice);
        }
        // The exit, reflected about `t`.
        let ExactT { numerator, root, denominator } = self.exact_t::<Big>(ray, ends[1]);
        let numerator = Big::difference(t, -t) * denominator.clone() - numerator;
        let root = root.map(|[factor, radicand]| [-factor, radicand]);
        compare_roots(self.exact_t(ray, ends[0]), ExactT { numerator, root, denominator })
    }

    #[inline(always)]
    fn evident_contact(&self, _: &Ray, _: Side) -> Option<Contact> {
        None
    }

    fn t(&self, ray: &Ray, contact: Contact) -> Scaled {
        if let Place::End(end) = contact.place {
            return self.ball(end.into()).t(ray, contact);
        }
        // By whichever form of the root does not cancel.
        let (b, root) =
            (value!(N => recession::<N>(ray, self, 0.0)), signed_root(ray, self, contact.side));
        if b.sign() == root.sign() && !b.is_zero() {
            value!(N => side_power(N::between(self.ends[0], ray.origin), self)) / (-b - root)
        } else {
            (root - b) / value!(N => norm_squared(across::<N>(ray, self)))
        }
    }

    fn exact_t<N: Number>(&self, ray: &Ray, contact: Contact) -> ExactT<N> {
        if let Place::End(end) = contact.place {
            return self.ball(end.into()).exact_t(ray, contact);
        }
        let factor = N::of(if contact.side == Side::Front { -1.0 } else { 1.0 });
        ExactT {
            numerator: -recession::<N>(ray, self, 0.0),
            root: Some([factor, norm_squared(axis::<N>(self)) * discriminant(ray, self)]),
            denominator: norm_squared(across(ray, self)),
        }
    }

    fn surface(&self, ray: &Ray, contact: Contact) -> Surface {
        match contact.place {
            Place::End(end) => self.ball(end.into()).surface(ray, contact),
            Place::Start => interior(ray, self, contact),
            _ => on_side(ray, self, contact.side),
        }
    }

    fn locate(&self, point: Vec3) -> Ordering {
        match end_beside(&Ray::new(point, [0.0; 3]), self) {
            Some(end) => self.ball(end).locate(point),
            None => sign!(N => side_power(N::between(self.ends[0], point), self)),
        }
    }

    fn features(&self, point: Vec3) -> Features {
        let end = nearest_ball(&Ray::new(point, [0.0; 3]), self);
        end.map_or(Feature::Side(*self), |end| Feature::Sphere(self.ball(end))).alone()
    }

    #[inline(always)]
    fn solve<D: Doubles>(
        ray: &RayLanes<D>,
        [a, b, [radius, ..]]: [[D; 3]; 3],
        share: D,
    ) -> (Solution<D>, D) {
        let (zero, half, length) = (D::splat(0.0), D::splat(0.5), l1_norm(ray.direction));
        let capsule = CapsuleOffset { offset: sub(a, ray.origin), axis: sub(b, a), radius };
        let margin = capsule.margin(zero);
        let [outer, inner] = capsule.chords(ray.direction, length, margin);
        let meets = inner.entry.le(inner.exit);
        let (latest, earliest) =
            (D::select(meets, inner.entry, outer.exit), D::select(meets, inner.exit, outer.entry));
        let entry = [(outer.entry + latest) * half, (latest - outer.entry) * half];
        let exit = [(outer.exit + earliest) * half, (outer.exit - earliest) * half];
        let end = End::first(ray, entry, exit);
        let error = D::select(end.is_front, entry[1], exit[1]);
        let is_hit = end.is_hit
            & meets
            & error.lt(share * end.t)
            & (error * length + margin).lt(share * radius);

        let seen =
            CapsuleOffset { offset: sub(capsule.offset, scale(ray.direction, end.t)), ..capsule };
        let foot = scale(capsule.axis, seen.foot());
        let normal = normalized(sub([zero; 3], add(seen.offset, foot)));
        let solution = Solution {
            is_hit,
            is_miss: outer.exit.lt(outer.entry) | end.is_miss,
            is_accurate: is_hit,
            is_front: end.is_front,
            t: end.t,
            point: add(add(a, foot), scale(normal, radius)),
            normal,
            ..Solution::nowhere()
        };
        let is_valid = zero.le(radius) & length.gt(D::splat(SOLVE_FLOOR));
        (solution, D::select(is_valid, capsule.lengths() + length, D::splat(f64::INFINITY)))
    }
}

/// From one end to the ray's point at `t`.
#[inline(always)]
fn offset_at<N: Number>(ray: &Ray, end: Vec3, t: f64) -> [N; 3] {
    add(N::between(end, ray.origin), scale(direction(ray), N::of(t)))
}

/// The end whose ball is nearest to the ray's point at `tmin`, unless the side is.
fn end_beside(ray: &Ray, capsule: &Capsule) -> Option<usize> {
    let progress = |end: usize| sign!(N => dot(offset_at::<N>(ray, capsule.ends[end], ray.tmin), axis(capsule)));
    if progress(0).is_le() { Some(0) } else { progress(1).is_ge().then_some(1) }
}

/// The same, but none at an end of the axis itself: half of the ball around that is buried, and all of its rim is the side's.
fn nearest_ball(ray: &Ray, capsule: &Capsule) -> Option<usize> {
    end_beside(ray, capsule).filter(|&end| {
        capsule.ends[0] == capsule.ends[1]
            || sign!(N => norm_squared(offset_at::<N>(ray, capsule.ends[end], ray.tmin))).is_gt()
    })
}

/// `d × e`.
#[inline(always)]
fn across<N: Number>(ray: &Ray, capsule: &Capsule) -> [N; 3] {
    cross(direction(ray), axis(capsule))
}

/// The distance between the line and the axis, times the length of [`across`].
#[inline(always)]
fn skew<N: Number>(ray: &Ray, capsule: &Capsule) -> N {
    dot(N::between(capsule.ends[0], ray.origin), across(ray, capsule))
}

/// Positive if the ray recedes from the axis at `t`.
#[inline(always)]
fn recession<N: Number>(ray: &Ray, capsule: &Capsule, t: f64) -> N {
    dot(cross(offset_at(ray, capsule.ends[0], t), axis(capsule)), across(ray, capsule))
}

/// That of the cylinder, over `|e|²`.
#[inline(always)]
fn discriminant<N: Number>(ray: &Ray, capsule: &Capsule) -> N {
    norm_squared(across::<N>(ray, capsule)) * square(N::of(capsule.radius))
        - skew::<N>(ray, capsule).cancelled_square()
}

/// The root of the cylinder's discriminant: negative for the entry.
fn signed_root(ray: &Ray, capsule: &Capsule, side: Side) -> Scaled {
    let root = value!(N => norm_squared(axis::<N>(capsule)) * discriminant(ray, capsule)).sqrt();
    if side == Side::Front { -root } else { root }
}

/// A line that meets a capsule.
struct Passage<'a> {
    ray: &'a Ray,
    capsule: &'a Capsule,
    /// Where it enters and leaves. The rim between the side and a ball counts as the ball's.
    places: [Place; 2],
}

impl<'a> Passage<'a> {
    fn new(ray: &'a Ray, capsule: &'a Capsule) -> Option<Self> {
        let heading = sign!(N => dot(direction::<N>(ray), axis(capsule)));
        let (first, last) = if heading == Less { (1, 0) } else { (0, 1) };
        let places = if heading == Equal {
            [end_beside(ray, capsule).map_or(Place::Root, |end| Place::End(end as u8)); 2]
        } else if sign!(N => norm_squared(across::<N>(ray, capsule))) == Equal {
            [Place::End(first), Place::End(last)]
        } else if sign!(N => discriminant::<N>(ray, capsule)) == Less {
            return None;
        } else {
            let [before, after] =
                [first, last].each(|end| against_plane(ray, capsule, end, heading));
            [0, 1].each(|which| match (before[which], after[which]) {
                (Less | Equal, _) => Place::End(first),
                (_, Greater | Equal) => Place::End(last),
                _ => Place::Root,
            })
        };
        let meets = match places[0] {
            Place::End(end) => Chord::new(ray, &capsule.ball(end.into())).is_some(),
            _ => heading != Equal || sign!(N => discriminant::<N>(ray, capsule)) != Less,
        };
        meets.then_some(Self { ray, capsule, places })
    }
}

/// From one end to where the line crosses the plane across the axis there, times `d·e`.
#[inline(always)]
fn crossing<N: Number>(ray: &Ray, capsule: &Capsule, end: u8) -> [N; 3] {
    cross(
        axis(capsule),
        cross(N::between(capsule.ends[usize::from(end)], ray.origin), direction(ray)),
    )
}

/// Positive if that point is outside the capsule.
#[inline(always)]
fn crossing_power<N: Number>(ray: &Ray, capsule: &Capsule, end: u8) -> N {
    let [x, y, z] = crossing::<N>(ray, capsule, end).each(N::cancelled_square);
    x + y + z - square(N::of(capsule.radius) * dot(direction::<N>(ray), axis(capsule)))
}

/// How the line's entry into the cylinder and its exit compare with its crossing of the plane across one end.
/// `heading` is the sign of `d·e`.
fn against_plane(ray: &Ray, capsule: &Capsule, end: u8, heading: Ordering) -> [Ordering; 2] {
    let outside = sign!(N => crossing_power::<N>(ray, capsule, end));
    against_roots(outside, || {
        let receding = sign!(N => dot(crossing::<N>(ray, capsule, end), direction(ray)));
        if heading == Less { receding.reverse() } else { receding }
    })
}

impl Span for Passage<'_> {
    fn against(&self, t: f64) -> [Ordering; 2] {
        let Self { ray, capsule, places } = *self;
        let on = |place| match place {
            Place::End(end) => Chord { ray, sphere: &capsule.ball(end.into()) }.against(t),
            _ => against_roots(
                sign!(N => side_power(offset_at::<N>(ray, capsule.ends[0], t), capsule)),
                || sign!(N => recession::<N>(ray, capsule, t)),
            ),
        };
        let first = on(places[0]);
        if places[0] == places[1] { first } else { [first[0], on(places[1])[1]] }
    }

    fn places(&self) -> [Place; 2] {
        self.places
    }
}

/// The point and the normal at the side. Both come from the axis, so they are as good for a thin capsule far away.
fn on_side(ray: &Ray, capsule: &Capsule, side: Side) -> Surface {
    let root = signed_root(ray, capsule, side);
    let beside = values!(N => scale(across::<N>(ray, capsule), norm_squared(axis::<N>(capsule)) * skew(ray, capsule)));
    let ahead = values!(N => cross(axis::<N>(capsule), across(ray, capsule)));
    let normal =
        unit(add(beside, scale(ahead, root))).unwrap_or_else(|| normal_on_axis(ray, capsule, side));
    // The foot of the hit is that of the lines' nearest points, moved on by the root.
    let nearest = value!(N => dot(cross(direction::<N>(ray), N::between(capsule.ends[0], ray.origin)), across(ray, capsule)));
    let rate = value!(N => dot(direction::<N>(ray), axis(capsule)))
        / value!(N => norm_squared(axis::<N>(capsule)));
    let share = foot_share(ray, capsule, nearest, root * rate)
        / value!(N => norm_squared(across::<N>(ray, capsule)));
    Surface { point: point_beside(capsule, share.to_f64(), normal), normal, uv: None, face: None }
}

/// `nearest + onward`, by whichever form does not cancel. They nearly do for a ray that runs nearly along the axis.
fn foot_share(ray: &Ray, capsule: &Capsule, nearest: Scaled, onward: Scaled) -> Scaled {
    if nearest.is_zero() || nearest.sign() != onward.sign().reverse() {
        return nearest + onward;
    }
    // The product of the shares at the entry and at the exit is a polynomial.
    let power = value!(N => crossing_power::<N>(ray, capsule, 0));
    let weight = value!(N => norm_squared(across::<N>(ray, capsule)))
        / value!(N => norm_squared(axis::<N>(capsule)));
    power * weight / (nearest - onward)
}

/// The point at `tmin`, and the normal of the nearest point of the surface.
fn interior(ray: &Ray, capsule: &Capsule, contact: Contact) -> Surface {
    if let Some(end) = nearest_ball(ray, capsule) {
        return capsule.ball(end).surface(ray, contact);
    }
    let outward = values!(N => cross(axis(capsule), cross(offset_at::<N>(ray, capsule.ends[0], ray.tmin), axis(capsule))));
    let normal = unit(outward).unwrap_or_else(|| normal_on_axis(ray, capsule, Side::Front));
    Surface { point: start_point(ray), normal, uv: None, face: None }
}

/// The axis has no outward direction, so take the one across it that agrees best with the side.
fn normal_on_axis(ray: &Ray, capsule: &Capsule, side: Side) -> Vec3 {
    let ahead = values!(N => cross(axis::<N>(capsule), across(ray, capsule)));
    unit(if side == Side::Front { ahead.each(|it| -it) } else { ahead })
        .unwrap_or_else(|| axis_normal(capsule))
}
