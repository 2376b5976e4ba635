//! The hit of least `t`.

use super::found::BoundedHit;
use super::{Collector, Proved, RayQueryKind};
use crate::driver::tile::Row;
use crate::geom::{NONE, Precision, Side};
use crate::predicate::{Contact, WHOLE, facing, shares_support};
use crate::primitive::Shape;
use crate::query::HitsMut;
use crate::scene::Name;

#[derive(Clone, Copy)]
pub(crate) struct Closest {
    best: BoundedHit,
    /// The corner that the best hit is on, as [`Collector::accept_border`] numbers it, or [`NONE`].
    corner: u32,
}

impl Default for Closest {
    fn default() -> Self {
        Self { best: BoundedHit::MISS, corner: NONE }
    }
}

impl Collector for Closest {
    const QUERY_KIND: RayQueryKind = RayQueryKind::Closest;

    #[inline(always)]
    fn of_filter(best: Option<Proved>, _: u32) -> Self {
        Self { best: best.map_or(BoundedHit::MISS, BoundedHit::from), corner: NONE }
    }

    #[inline(always)]
    fn limit(&self) -> f64 {
        self.best.t + self.best.error
    }

    #[inline(always)]
    fn accept(&mut self, row: Row, hit: Proved) {
        let found = BoundedHit::from(hit);
        if found.is_clearly_before(&self.best) {
            (self.best, self.corner) = (found, NONE);
        } else {
            self.resolve_tie(row, found);
        }
    }

    #[inline(always)]
    fn accept_border(&mut self, row: Row, hit: Proved, contact: Contact, corner: u32) {
        let found = BoundedHit { contact: Some(contact), ..hit.into() };
        let (new, old) = (found.name, self.best.name);
        if corner != NONE
            && (self.corner, old.object, old.instance) == (corner, new.object, new.instance)
        {
            // Both hits are that one point.
            self.best =
                std::hint::select_unpredictable(new.primitive < old.primitive, found, self.best);
            return;
        }
        if found.is_clearly_before(&self.best) {
            self.best = found;
        } else {
            self.resolve_tie(row, found);
        }
        if self.best.name == new {
            self.corner = corner;
        }
    }

    fn examine(&mut self, row: Row, name: Name) {
        let shape = row.tile.scene.shape(name);
        let passing = row.passing(name, &shape);
        if !passing.is_near() && self.resolve_neighbor(row, name, &shape) {
            return;
        }
        let ray = row.ray();
        if let Some(contact) = passing.first_contact(&ray, &shape) {
            self.resolve_tie(row, BoundedHit::exact(&ray, &shape, name, contact));
        }
    }
}

impl Closest {
    /// The hit's name, its side, and its `t`, or NaN unless that is accurate for `precision`.
    #[inline(always)]
    pub fn result(&self, precision: Precision) -> (Name, Side, f64) {
        let BoundedHit { name, side, t, .. } = self.best;
        (name, side, if self.best.is_rough(precision.tolerance()) { f64::NAN } else { t })
    }

    /// Writes row `at` as [`finish`](crate::driver::finish::finish) expects it.
    #[inline(always)]
    pub fn write(&self, out: &mut HitsMut, at: usize) {
        let (name, side, t) = self.result(out.t.precision());
        out.set(at, t, name, side);
    }

    #[inline(never)]
    fn resolve_tie(&mut self, row: Row, mut found: BoundedHit) {
        if self.best.name.is_none() || found.order(&mut self.best, row).is_lt() {
            (self.best, self.corner) = (found, NONE);
        }
    }

    /// Decides a triangle that shares the vertex or edge that the best hit lies on. The ray hits it
    /// at the same `t` or lies in its plane, so little or no arithmetic is needed.
    #[inline(always)]
    fn resolve_neighbor(&mut self, row: Row, name: Name, shape: &Shape) -> bool {
        let best = &mut self.best;
        let support = best.contact.map_or(WHOLE, Contact::support);
        if support != WHOLE
            && let Some(other) = shape.as_triangle()
            && let Some(triangle) = row.tile.scene.shape(best.name).as_triangle()
            && let Some(support) = shares_support(triangle, support, other)
        {
            if name < best.name
                && let Some(side) =
                    facing(&row.ray(), other).filter(|&side| row.tile.rays.sides.keep(side))
            {
                *best = BoundedHit {
                    name,
                    side,
                    contact: Some(Contact::on_triangle(side, support)),
                    ..*best
                };
                self.corner = NONE;
            }
            return true;
        }
        false
    }
}
