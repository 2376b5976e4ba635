//! Rays and points against axis-aligned boxes.
//!
//! A line is in the box from the last of the near faces' planes that it passes to the first of the
//! far ones. It passes none on an axis that it does not move along. The direction is never zero here.

use std::cmp::Ordering::{self, Greater, Less};

use super::span::{self, Span};
use super::{ExactPrimitive, Place, Surface};
use crate::doubles::Doubles;
use crate::error_bounds::{SOLVE_ERROR, SOLVE_FLOOR};
use crate::exact::{Number, Scaled, sign, value};
use crate::geom::{Ray, Side};
use crate::predicate::contact::{Contact, ExactT};
use crate::predicate::feature::{Feature, Features};
use crate::predicate::formulas::start_point;
use crate::predicate::solve::{End, RayLanes, Solution, l1_norm};
use crate::primitive::{Aabb, BoxFace};
use crate::vector::{Each, Vec3, dot, sub};

impl ExactPrimitive for Aabb {
    fn first_contact(&self, ray: &Ray) -> Option<Contact> {
        span::first(ray, self, || Passage::new(ray, self))
    }

    fn crossings(&self, ray: &Ray) -> [Option<Contact>; 2] {
        span::both(ray, Passage::new(ray, self))
    }

    #[expect(clippy::clone_on_copy, reason = "the last type that `sign!` tries is not `Copy`")]
    fn middle(&self, ray: &Ray, t: f64) -> Ordering {
        let is_in_face = |axis: usize| {
            ray.head[axis] == ray.tail[axis]
                && [self.min[axis], self.max[axis]].contains(&ray.origin[axis])
        };
        match Passage::new(ray, self).map(|passage| passage.faces) {
            Some([entry, exit])
                if !(0..3).any(is_in_face) && order(ray, self, entry, exit) == Less =>
            {
                sign!(N => {
                    let (a, b) = (fraction::<N>(ray, self, entry), fraction::<N>(ray, self, exit));
                    dot([a.0, b.0, N::of(-2.0 * t)], [b.1.clone(), a.1.clone(), a.1 * b.1])
                })
            }
            _ => Ordering::Equal,
        }
    }

    #[inline(always)]
    fn evident_contact(&self, _: &Ray, _: Side) -> Option<Contact> {
        None
    }

    fn t(&self, ray: &Ray, contact: Contact) -> Scaled {
        let face = face_of(contact);
        value!(N => fraction::<N>(ray, self, face).0)
            / value!(N => fraction::<N>(ray, self, face).1)
    }

    fn exact_t<N: Number>(&self, ray: &Ray, contact: Contact) -> ExactT<N> {
        ExactT::rational(fraction(ray, self, face_of(contact)))
    }

    fn surface(&self, ray: &Ray, contact: Contact) -> Surface {
        if contact.place == Place::Start {
            interior(ray, self)
        } else {
            surface(ray, self, face_of(contact))
        }
    }

    fn locate(&self, point: Vec3) -> Ordering {
        let on_axis = |axis: usize| match point[axis] {
            at if at < self.min[axis] || at > self.max[axis] => Greater,
            at if at == self.min[axis] || at == self.max[axis] => Ordering::Equal,
            _ => Less,
        };
        on_axis(0).max(on_axis(1)).max(on_axis(2))
    }

    fn features(&self, point: Vec3) -> Features {
        let mut at = [0, 1, 2].each(|axis| point[axis].clamp(self.min[axis], self.max[axis]));
        if at == point {
            let face = nearest_face(&Ray::new(point, [0.0; 3]), self);
            at[face.axis()] = face.plane(self);
        }
        Feature::Point(at).alone()
    }

    /// The slab test.
    #[inline(always)]
    fn solve<D: Doubles>(ray: &RayLanes<D>, [min, max, _]: [[D; 3]; 3], _: D) -> (Solution<D>, D) {
        #[inline(always)]
        fn error<D: Doubles>(t: D) -> D {
            D::splat(SOLVE_ERROR) * (t.abs() + D::splat(SOLVE_FLOOR))
        }
        let (zero, one, floor) = (D::splat(0.0), D::splat(1.0), D::splat(SOLVE_FLOOR));
        let (direction, mut is_valid) = (ray.direction, D::all(true));
        let (to_min, to_max) = (sub(min, ray.origin), sub(max, ray.origin));
        let (mut near, mut far, mut is_beside) = ([zero; 3], [zero; 3], D::all(false));
        for axis in 0..3 {
            let (speed, reciprocal) = (direction[axis].abs(), one / direction[axis]);
            let (at_min, at_max) = (to_min[axis] * reciprocal, to_max[axis] * reciprocal);
            let is_still = speed.le(zero);
            near[axis] = D::select(is_still, D::splat(f64::MIN), at_min.min(at_max));
            far[axis] = D::select(is_still, D::splat(f64::MAX), at_min.max(at_max));
            is_beside = is_beside | is_still & (to_min[axis].gt(zero) | to_max[axis].lt(zero));
            is_valid = is_valid & min[axis].le(max[axis]) & (is_still | speed.gt(floor));
        }
        let (entry, exit) = (near[0].max(near[1]).max(near[2]), far[0].min(far[1]).min(far[2]));
        let end = End::first(ray, [entry, error(entry)], [exit, error(exit)]);
        let (early, late) = (end.t - error(end.t), end.t + error(end.t));

        // A face is certain if the point is clearly within both other slabs.
        let (mut point, mut normal, mut within) = ([zero; 3], [zero; 3], [D::all(false); 3]);
        for axis in 0..3 {
            within[axis] = near[axis].lt(early) & late.lt(far[axis]);
            let is_max =
                D::select(end.is_front, direction[axis], direction[axis].negated()).lt(zero);
            let passed = (ray.origin[axis] + end.t * direction[axis]).max(min[axis]).min(max[axis]);
            point[axis] = D::select(within[axis], passed, D::select(is_max, max[axis], min[axis]));
            normal[axis] = D::select(within[axis], zero, D::select(is_max, one, one.negated()));
        }
        // The hit is never within the slab that it comes from.
        let [x, y, z] = within;
        let is_hit = end.is_hit & (x & y | (x | y) & z) & !is_beside & end.t.gt(floor);
        let solution = Solution {
            is_hit,
            is_miss: is_beside | (entry - error(entry)).gt(exit + error(exit)) | end.is_miss,
            is_accurate: is_hit,
            is_front: end.is_front,
            t: end.t,
            point,
            normal,
            ..Solution::nowhere()
        };
        let (length, reach) = (l1_norm(direction), l1_norm(to_min) + l1_norm(to_max));
        (solution, D::select(is_valid & length.gt(zero), reach + length, D::splat(f64::INFINITY)))
    }
}

fn face_of(contact: Contact) -> BoxFace {
    let Place::Face(face) = contact.place else {
        unreachable!("a line passes into a box through a face")
    };
    face
}

/// `t` at the plane of `face`, with a positive denominator.
#[inline(always)]
fn fraction<N: Number>(ray: &Ray, aabb: &Aabb, face: BoxFace) -> (N, N) {
    let axis = face.axis();
    let gap = N::difference(face.plane(aabb), ray.origin[axis]);
    let speed = N::difference(ray.head[axis], ray.tail[axis]);
    if ray.head[axis] < ray.tail[axis] { (-gap, -speed) } else { (gap, speed) }
}

/// How `t` at the plane of `a` compares with `t` at the plane of `b`.
fn order(ray: &Ray, aabb: &Aabb, a: BoxFace, b: BoxFace) -> Ordering {
    sign!(N => {
        let (a, b) = (fraction::<N>(ray, aabb, a), fraction::<N>(ray, aabb, b));
        a.0 * b.1 - b.0 * a.1
    })
}

/// A line that meets a box.
struct Passage<'a> {
    ray: &'a Ray,
    aabb: &'a Aabb,
    /// Where it enters and leaves; on a tie, the face of the lowest axis.
    faces: [BoxFace; 2],
}

impl<'a> Passage<'a> {
    pub fn new(ray: &'a Ray, aabb: &'a Aabb) -> Option<Self> {
        let mut faces: Option<[BoxFace; 2]> = None;
        for axis in 0..3 {
            if ray.head[axis] == ray.tail[axis] {
                if !(aabb.min[axis]..=aabb.max[axis]).contains(&ray.origin[axis]) {
                    return None;
                }
                continue;
            }
            let falling = ray.head[axis] < ray.tail[axis];
            let [near, far] = [falling, !falling].each(|is_max| BoxFace::new(axis, is_max));
            faces = Some(match faces {
                None => [near, far],
                Some([entry, exit]) => [
                    if order(ray, aabb, near, entry) == Greater { near } else { entry },
                    if order(ray, aabb, far, exit) == Less { far } else { exit },
                ],
            });
        }
        let faces @ [entry, exit] = faces?;
        let meets = entry.axis() == exit.axis() || order(ray, aabb, entry, exit).is_le();
        meets.then_some(Self { ray, aabb, faces })
    }
}

impl Span for Passage<'_> {
    fn against(&self, t: f64) -> [Ordering; 2] {
        self.faces.each(|face| {
            sign!(N => {
                let (gap, speed) = fraction::<N>(self.ray, self.aabb, face);
                gap - N::of(t) * speed
            })
        })
    }

    fn places(&self) -> [Place; 2] {
        self.faces.each(Place::Face)
    }
}

fn surface(ray: &Ray, aabb: &Aabb, face: BoxFace) -> Surface {
    let speed = value!(N => fraction::<N>(ray, aabb, face).1);
    let point = [0, 1, 2].each(|axis| {
        if axis == face.axis() {
            return face.plane(aabb);
        }
        let (origin, head, tail) = (ray.origin[axis], ray.head[axis], ray.tail[axis]);
        if head == tail {
            return origin;
        }
        let times_speed = value!(N => {
            let (gap, speed) = fraction::<N>(ray, aabb, face);
            N::of(origin) * speed + gap * N::difference(head, tail)
        });
        (times_speed / speed).to_f64().clamp(aabb.min[axis], aabb.max[axis])
    });
    Surface { point, normal: face.normal(), uv: None, face: Some(face) }
}

/// The point at `tmin`, and the face nearest to it.
fn interior(ray: &Ray, aabb: &Aabb) -> Surface {
    let point = start_point(ray);
    let face = nearest_face(ray, aabb);
    Surface { point, normal: face.normal(), uv: None, face: Some(face) }
}

/// The face nearest to the ray's exact point at `tmin`, which is within the box; on a tie, the first
/// of [`BoxFace::ALL`].
fn nearest_face(ray: &Ray, aabb: &Aabb) -> BoxFace {
    fn depth<N: Number>(ray: &Ray, aabb: &Aabb, face: BoxFace) -> N {
        let axis = face.axis();
        let above = N::difference(ray.origin[axis], face.plane(aabb))
            + N::of(ray.tmin) * N::difference(ray.head[axis], ray.tail[axis]);
        if face.is_max() { -above } else { above }
    }
    let nearer = |best: BoxFace, face: BoxFace| {
        let order = sign!(N => depth::<N>(ray, aabb, face) - depth(ray, aabb, best));
        if order == Less { face } else { best }
    };
    BoxFace::ALL[1..].iter().copied().fold(BoxFace::ALL[0], nearer)
}
