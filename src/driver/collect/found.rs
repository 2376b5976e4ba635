//! A hit whose `t` is known roughly, and exactly on demand.

use std::cmp::Ordering;

use super::Proved;
use crate::driver::tile::Row;
use crate::geom::{Ray, Side};
use crate::lanewise::Interval;
use crate::predicate::{self, Contact, VALUE_ERROR};
use crate::primitive::Shape;
use crate::scene::Name;

#[derive(Clone, Copy, Debug)]
pub(super) struct BoundedHit {
    /// Within the range, unless it [is rough](Self::is_rough).
    pub t: f64,
    /// Bounds the error of `t`.
    pub error: f64,
    pub name: Name,
    pub side: Side,
    /// Present once `t` has its full accuracy.
    pub contact: Option<Contact>,
}

impl BoundedHit {
    /// No hit: it comes after every real one.
    pub const MISS: Self =
        Self { t: f64::INFINITY, error: 0.0, name: Name::NONE, side: Side::Back, contact: None };

    #[inline(always)]
    pub fn exact(ray: &Ray, shape: &Shape, name: Name, contact: Contact) -> Self {
        let t = contact.t(ray, shape);
        let error = t * VALUE_ERROR + f64::MIN_POSITIVE;
        Self { t, error, name, side: contact.side, contact: Some(contact) }
    }

    /// Whether the error bounds alone put this before `other`.
    #[inline(always)]
    pub fn is_clearly_before(&self, other: &Self) -> bool {
        let interval = |it: &Self| Interval { value: it.t, error: it.error };
        interval(self).is_before(interval(other))
    }

    /// Gives `t` its full accuracy, and returns the hit's exact description.
    #[inline(always)]
    fn sharpen(&mut self, row: Row) -> (Shape, Contact) {
        let shape = row.tile.scene.shape(self.name);
        if let Some(contact) = self.contact {
            return (shape, contact);
        }
        let ray = row.ray();
        let contact = Contact::known(&ray, &shape, self.side);
        *self = Self::exact(&ray, &shape, self.name, contact);
        (shape, contact)
    }

    /// The order of two hits of one ray: by exact `t`, then name, then front before back.
    pub fn order(&mut self, other: &mut Self, row: Row) -> Ordering {
        if let Some(order) = self.clear_order(other) {
            return order;
        }
        if self.name == other.name {
            return self.side.cmp(&other.side);
        }
        if row.tile.scene.are_plainly_coplanar([self.name, other.name]) {
            return self.name.cmp(&other.name);
        }
        row.mark_refined();
        let ((a, a_contact), (b, b_contact)) = (self.sharpen(row), other.sharpen(row));
        let exact = || predicate::compare(&row.ray(), (&a, a_contact), (&b, b_contact));
        self.clear_order(other).unwrap_or_else(exact).then(self.name.cmp(&other.name))
    }

    #[inline(always)]
    fn clear_order(&self, other: &Self) -> Option<Ordering> {
        if self.is_clearly_before(other) {
            Some(Ordering::Less)
        } else {
            other.is_clearly_before(self).then_some(Ordering::Greater)
        }
    }

    /// Whether `t` is short of a relative `tolerance`. A miss is not.
    #[inline(always)]
    pub fn is_rough(&self, tolerance: f64) -> bool {
        self.error > self.t * tolerance
    }
}

impl From<Proved> for BoundedHit {
    #[inline(always)]
    fn from(Proved { name, side, t, error }: Proved) -> Self {
        Self { t, error, name, side, contact: None }
    }
}
