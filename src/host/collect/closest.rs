//! The hit of least `t`.

use super::finish::finish_hits;
use super::found::Found;
use super::{Collector, Goal, Output, Proved};
use crate::error::Result;
use crate::geom::{NONE, Shape, Side};
use crate::host::cast::Tracer;
use crate::host::tile::{Row, Tile};
use crate::predicate::{Contact, WHOLE, facing, first_contact, shares_support};
use crate::query::HitsMut;

#[derive(Clone)]
pub(crate) struct Closest {
    pub(super) best: Found,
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
    /// Writes this one row's hit or miss.
    pub fn write(&mut self, row: Row, out: &mut HitsMut) {
        if self.best.id == NONE {
            return out.set_miss(row.index);
        }
        if out.has_details || self.best.is_rough(out.t.precision().tolerance()) {
            self.best.finish(row, out, row.index);
        }
        self.best.write(row, out, row.index);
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

    #[inline(always)]
    fn answer(self, tile: &Tile, collectors: &mut [Closest], tracer: &impl Tracer) -> Result<()> {
        tracer.trace_closest(tile, collectors, self);
        Ok(())
    }

    #[inline(always)]
    fn write(mut self, tile: &Tile, collectors: &mut [Closest]) {
        if let [closest] = collectors {
            return closest.write(tile.row(0), &mut self);
        }
        finish_hits(tile, collectors, &mut self);
        if self.has_details || tile.world.bodies.all.len() != 1 {
            for (index, Closest { best, .. }) in collectors.iter().enumerate() {
                match best.id {
                    NONE => self.set_miss(index),
                    _ => best.write(tile.row(index), &mut self, index),
                }
            }
            return;
        }
        // The commonest case, in loops that have no branch on hit or miss.
        self.t.fill(collectors.iter().map(|closest| closest.best.t));
        for (Closest { best, .. }, (primitive, front)) in
            collectors.iter().zip(self.primitives.iter_mut().zip(self.fronts))
        {
            (*primitive, *front) = (best.id, best.side == Side::Front);
        }
    }
}
