//! What solids share: a line enters once and leaves once.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::{Contact, ExactPrimitive, Place};
use crate::geom::{Ray, Side};
use crate::vector::Each;

/// The part of a ray's line that lies in a convex primitive.
pub(super) trait Span {
    /// How the entry and the exit compare with a finite `t`.
    fn against(&self, t: f64) -> [Ordering; 2];

    /// The places of the entry and of the exit.
    fn places(&self) -> [Place; 2];
}

/// How the entry and the exit of a line that meets a quadric compare with a point of it: given whether that is
/// `outside` (`Greater`), and whether the line is `receding` there.
#[inline(always)]
pub(super) fn against_roots(
    outside: Ordering,
    receding: impl FnOnce() -> Ordering,
) -> [Ordering; 2] {
    if outside == Less {
        return [Less, Greater];
    }
    match (outside, receding()) {
        (Equal, Less) => [Equal, Greater],
        (Equal, Greater) => [Less, Equal],
        (_, receding) => [receding.reverse(); 2],
    }
}

/// The entry and the exit, where the range and the sides keep them. `span` is absent if the line misses.
pub(super) fn both(ray: &Ray, span: Option<impl Span>) -> [Option<Contact>; 2] {
    span.map_or([None; 2], |span| kept(ray, &span, span.against(ray.tmin)))
}

/// The first hit on a `solid`. `span` is called only for a ray that has a length.
pub(super) fn first<S: Span>(
    ray: &Ray,
    solid: &impl ExactPrimitive,
    span: impl FnOnce() -> Option<S>,
) -> Option<Contact> {
    if ray.has_zero_length() {
        let is_hit = ray.sides.keep(Side::Front) && solid.locate(ray.origin).is_le();
        return is_hit.then_some(Contact::START);
    }
    let span = &span()?;
    let start @ [entry, exit] = span.against(ray.tmin);
    if ray.solid && ray.sides.keep(Side::Front) && entry == Less && exit != Less {
        return Some(Contact::START);
    }
    let [entry, exit] = kept(ray, span, start);
    entry.or(exit)
}

fn kept(ray: &Ray, span: &impl Span, start: [Ordering; 2]) -> [Option<Contact>; 2] {
    let end = if ray.tmax == f64::INFINITY { [Less; 2] } else { span.against(ray.tmax) };
    [(0, Side::Front), (1, Side::Back)].each(|(which, side)| {
        let kept = ray.sides.keep(side) && start[which] != Less && end[which] != Greater;
        kept.then(|| Contact { side, place: span.places()[which] })
    })
}
