//! The hit of least `t`.

use super::found::Found;
use super::{Collector, Goal, Output, Proved};
use crate::error::Result;
use crate::geom::{NONE, Precision, Shape, Side};
use crate::host::cast::Tracer;
use crate::host::finish::finish;
use crate::host::tile::{Row, Tile};
use crate::predicate::{Contact, WHOLE, facing, first_contact, shares_support};
use crate::query::HitsMut;

#[derive(Clone, Copy)]
pub(crate) struct Closest {
    best: Found,
    /// The corner of the hit `corner.0`, as [`Collector::accept_border`] numbers it.
    corner: (u32, u32),
}

impl Default for Closest {
    fn default() -> Self {
        Self { best: Found::MISS, corner: (NONE, NONE) }
    }
}

impl Collector for Closest {
    const GOAL: Goal = Goal::Closest;

    #[inline(always)]
    fn limit(&self) -> f64 {
        self.best.t + self.best.error
    }

    #[inline(always)]
    fn accept(&mut self, row: Row, hit: Proved) {
        let found = Found::from(hit);
        if found.is_clearly_before(&self.best) {
            self.best = found;
        } else {
            self.contest(row, found);
        }
    }

    #[inline(always)]
    fn accept_border(&mut self, row: Row, hit: Proved, contact: Contact, corner: u32) {
        let found = Found { contact: Some(contact), ..hit.into() };
        if corner != NONE && self.corner == (self.best.id, corner) {
            // Both hits are that one point.
            self.best = std::hint::select_unpredictable(found.id < self.best.id, found, self.best);
            self.corner.0 = self.best.id;
            return;
        }
        if found.is_clearly_before(&self.best) {
            self.best = found;
        } else {
            self.contest(row, found);
        }
        if self.best.id == found.id {
            self.corner = (found.id, corner);
        }
    }

    fn examine(&mut self, row: Row, id: u32) {
        let shape = row.tile.world.bodies.shape(id);
        if self.settle_neighbor(row, id, &shape) {
            return;
        }
        let ray = row.ray();
        if let Some(contact) = first_contact(&ray, &shape) {
            self.contest(row, Found::exact(&ray, &shape, id, contact));
        }
    }
}

impl Closest {
    /// The hit's id, or [`NONE`]; its side; and its `t`, or NaN unless that is accurate for `precision`.
    #[inline(always)]
    pub fn result(&self, precision: Precision) -> (u32, Side, f64) {
        let Found { id, side, t, .. } = self.best;
        (id, side, if self.best.is_rough(precision.tolerance()) { f64::NAN } else { t })
    }

    /// Writes row `at` as [`finish`] expects it.
    #[inline(always)]
    pub fn write(&self, out: &mut HitsMut, at: usize) {
        let (id, side, t) = self.result(out.t.precision());
        out.t.set(at, [t]);
        (out.primitives[at], out.fronts[at]) = (id, side == Side::Front);
    }

    #[inline(never)]
    fn contest(&mut self, row: Row, mut found: Found) {
        if self.best.id == NONE || found.order(&mut self.best, row).is_lt() {
            self.best = found;
        }
    }

    /// Settles a triangle that shares the vertex or edge that the best hit lies on. The ray hits it
    /// at the same `t` or lies in its plane, so little or no arithmetic is needed.
    #[inline(always)]
    fn settle_neighbor(&mut self, row: Row, id: u32, shape: &Shape) -> bool {
        let best = &mut self.best;
        let support = best.contact.map_or(WHOLE, Contact::support);
        if support != WHOLE
            && let Shape::Triangle(other) = shape
            && let Shape::Triangle(triangle) = row.tile.world.bodies.shape(best.id)
            && let Some(support) = shares_support(&triangle, support, other)
        {
            if id < best.id
                && let Some(side) =
                    facing(&row.ray(), other).filter(|&side| row.tile.rays.sides.keep(side))
            {
                *best =
                    Found { id, side, contact: Some(Contact::on_triangle(side, support)), ..*best };
            }
            return true;
        }
        false
    }
}

impl Output for HitsMut<'_> {
    type Collector = Closest;

    fn answer(
        mut self,
        tile: &Tile,
        collectors: &mut [Closest],
        tracer: &impl Tracer,
    ) -> Result<()> {
        tracer.trace(tile, collectors);
        collectors.iter().enumerate().for_each(|(at, closest)| closest.write(&mut self, at));
        finish(tracer, tile, &mut self);
        Ok(())
    }
}
