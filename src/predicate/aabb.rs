//! Rays against axis-aligned boxes.
//!
//! A line is in the box from the last of the near faces' planes that it passes to the first of the
//! far ones. It passes none on an axis that it does not move along. The direction is never zero here.

use std::cmp::Ordering::{self, Greater, Less};

use super::span::Span;
use super::{Place, Surface, start_point};
use crate::exact::{Number, sign, value};
use crate::geom::{Aabb, BoxFace, Ray};

/// `t` at the plane of `face`, with a positive denominator.
#[inline(always)]
pub(super) fn fraction<N: Number>(ray: &Ray, aabb: &Aabb, face: BoxFace) -> (N, N) {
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
pub(super) struct Passage<'a> {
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
            let [near, far] = [falling, !falling].map(|is_max| BoxFace::new(axis, is_max));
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
        self.faces.map(|face| {
            sign!(N => {
                let (gap, speed) = fraction::<N>(self.ray, self.aabb, face);
                gap - N::of(t) * speed
            })
        })
    }

    fn places(&self) -> [Place; 2] {
        self.faces.map(Place::Face)
    }
}

pub(super) fn surface(ray: &Ray, aabb: &Aabb, face: BoxFace) -> Surface {
    let speed = value!(N => fraction::<N>(ray, aabb, face).1);
    let point = [0, 1, 2].map(|axis| {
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
pub(super) fn interior(ray: &Ray, aabb: &Aabb) -> Surface {
    let point = start_point(ray);
    let face = nearest_face(ray, aabb);
    Surface { point, normal: face.normal(), uv: None, face: Some(face) }
}

/// The face nearest to the ray's exact point at `tmin`, which is within the box; on a tie, the first
/// of [`BoxFace::ALL`].
pub(super) fn nearest_face(ray: &Ray, aabb: &Aabb) -> BoxFace {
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
