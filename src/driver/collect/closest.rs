//! The hit of least `t`.

use super::found::BoundedHit;
use super::{Collector, Proved, RayQueryKind};
use crate::driver::tile::Row;
use crate::geom::{NONE, Precision, Side};
use crate::predicate::{Contact, WHOLE, facing, first_contact, shares_support};
use crate::primitive::Shape;
use crate::query::HitsMut;

#[derive(Clone, Copy)]
pub(crate) struct Closest {
    best: BoundedHit,
    /// The corner of the hit `corner.0`, as [`Collector::accept_border`] numbers it.
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    corner: (u32, u32),
}

impl Default for Closest {
    fn default() -> Self {
        Self { best: BoundedHit::MISS, corner: (NONE, NONE) }
    }
}

impl Collector for Closest {
    const QUERY_KIND: RayQueryKind = RayQueryKind::Closest;

    #[inline(always)]
    fn limit(&self) -> f64 {
        self.best.t + self.best.error
    }

    #[inline(always)]
    fn accept(&mut self, row: Row, hit: Proved) {
        let found = BoundedHit::from(hit);
        if found.is_clearly_before(&self.best) {
            self.best = found;
        } else {
            self.resolve_tie(row, found);
        }
    }

    #[inline(always)]
    fn accept_border(&mut self, row: Row, hit: Proved, contact: Contact, corner: u32) {
        let found = BoundedHit { contact: Some(contact), ..hit.into() };
        if corner != NONE && self.corner == (self.best.id, corner) {
            // Both hits are that one point.
            self.best = std::hint::select_unpredictable(found.id < self.best.id, found, self.best);
            self.corner.0 = self.best.id;
            return;
        }
        if found.is_clearly_before(&self.best) {
            self.best = found;
        } else {
            self.resolve_tie(row, found);
        }
        if self.best.id == found.id {
            self.corner = (found.id, corner);
        }
    }

    fn examine(&mut self, row: Row, id: u32) {
        let shape = row.tile.scene.shape(id);
        if self.resolve_neighbor(row, id, &shape) {
            return;
        }
        let ray = row.ray();
        if let Some(contact) = first_contact(&ray, &shape) {
            self.resolve_tie(row, BoundedHit::exact(&ray, &shape, id, contact));
        }
    }
}

impl Closest {
    /// The hit's id, or [`NONE`]; its side; and its `t`, or NaN unless that is accurate for `precision`.
    #[inline(always)]
    pub fn result(&self, precision: Precision) -> (u32, Side, f64) {
        let BoundedHit { id, side, t, .. } = self.best;
        (id, side, if self.best.is_rough(precision.tolerance()) { f64::NAN } else { t })
    }

    /// Writes row `at` as [`finish`](crate::driver::finish::finish) expects it.
    #[inline(always)]
    pub fn write(&self, out: &mut HitsMut, at: usize) {
        let (id, side, t) = self.result(out.t.precision());
        out.t.set(at, [t]);
        (out.primitives[at], out.fronts[at]) = (id, side == Side::Front);
    }

    #[inline(never)]
    fn resolve_tie(&mut self, row: Row, mut found: BoundedHit) {
        if self.best.id == NONE || found.order(&mut self.best, row).is_lt() {
            self.best = found;
        }
    }

    /// Decides a triangle that shares the vertex or edge that the best hit lies on. The ray hits it
    /// at the same `t` or lies in its plane, so little or no arithmetic is needed.
    #[inline(always)]
    fn resolve_neighbor(&mut self, row: Row, id: u32, shape: &Shape) -> bool {
        let best = &mut self.best;
        let support = best.contact.map_or(WHOLE, Contact::support);
        if support != WHOLE
            && let Some(other) = shape.as_triangle()
            && let Some(triangle) = row.tile.scene.shape(best.id).as_triangle()
            && let Some(support) = shares_support(triangle, support, other)
        {
            if id < best.id
                && let Some(side) =
                    facing(&row.ray(), other).filter(|&side| row.tile.rays.sides.keep(side))
            {
                *best = BoundedHit {
                    id,
                    side,
                    contact: Some(Contact::on_triangle(side, support)),
                    ..*best
                };
            }
            return true;
        }
        false
    }
}
