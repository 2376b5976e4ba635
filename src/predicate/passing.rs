//! What is left of a primitive for a ray that starts or ends on a surface.

use super::near::is_near;
use super::primitive::middle;
use super::{Contact, crossings, first_contact};
use crate::geom::{Delta, Precision, Ray, Side};
use crate::primitive::Shape;
use crate::vector::Each;

/// Whether a primitive is near a ray's start, and near its end.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Passing {
    pub start: bool,
    pub end: bool,
}

impl Passing {
    /// For a ray with these `deltas` at its start and its end, and a primitive of an `object` of this precision.
    pub fn of(ray: &Ray, deltas: [Option<Delta>; 2], shape: &Shape, object: Precision) -> Self {
        let near = |point, delta: Option<Delta>| {
            delta.is_some_and(|it| is_near(point, shape, it.on(object)))
        };
        Self { start: near(ray.origin, deltas[0]), end: near(ray.head, deltas[1]) }
    }

    #[inline(always)]
    pub fn is_near(self) -> bool {
        self.start | self.end
    }

    /// Whether the ray, which has a length, can still cross the front, and the back.
    fn kept(self, ray: &Ray, shape: &Shape) -> [bool; 2] {
        // An entry that is farther from the start than the exit is lies behind the start.
        let has_exit = !self.start || middle(ray, shape, 0.0).is_gt();
        match has_exit.then(|| self.end.then(|| middle(ray, shape, 1.0))) {
            None => [false; 2],
            Some(None) => [!self.start, true],
            Some(Some(middle)) => [!self.start && middle.is_lt(), middle.is_gt()],
        }
    }

    /// Whether the ray passes through where it would cross this side.
    pub fn passes(self, ray: &Ray, shape: &Shape, side: Side) -> bool {
        self.is_near() && (ray.has_zero_length() || !self.kept(ray, shape)[side as usize])
    }

    /// As [`first_contact`], among the hits that are left.
    #[inline(always)]
    pub fn first_contact(self, ray: &Ray, shape: &Shape) -> Option<Contact> {
        if self.is_near() { self.first_kept(ray, shape) } else { first_contact(ray, shape) }
    }

    fn first_kept(self, ray: &Ray, shape: &Shape) -> Option<Contact> {
        if !shape.kind().is_solid() || ray.is_empty() || ray.has_zero_length() {
            return None;
        }
        let may_be_held = ray.solid && !self.start && ray.sides.keep(Side::Front);
        let held = may_be_held.then(|| first_contact(&ray.tmax(ray.tmin), shape)).flatten();
        held.or_else(|| {
            let [entry, exit] = self.crossings(ray, shape);
            entry.or(exit)
        })
    }

    /// As [`crossings`], those that are left.
    #[inline(always)]
    pub fn crossings(self, ray: &Ray, shape: &Shape) -> [Option<Contact>; 2] {
        let is_crossed = self.is_near() && !ray.has_zero_length();
        let kept = if is_crossed { self.kept(ray, shape) } else { [true; 2] };
        if kept == [false; 2] {
            return [None; 2];
        }
        crossings(ray, shape).each(|contact| contact.filter(|it| kept[it.side as usize]))
    }
}
