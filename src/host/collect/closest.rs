//! The hit of least `t`.

use super::found::Found;
use super::{Collector, Goal, Output, Proved};
use crate::geom::{NONE, Ray, Shape};
use crate::host::tile::{Row, Tile};
use crate::predicate::{Contact, WHOLE, facing, first_contact, shares_support};
use crate::query::HitsMut;

#[derive(Clone)]
pub(crate) struct Closest(Found);

impl Default for Closest {
    fn default() -> Self {
        Self(Found::MISS)
    }
}

impl Collector for Closest {
    const GOAL: Goal = Goal::Closest;

    #[inline(always)]
    fn limit(&self) -> f64 {
        self.0.t + self.0.error
    }

    #[inline(always)]
    fn accept(&mut self, row: Row, hit: Proved) {
        let found = Found::from(hit);
        if found.is_clearly_before(&self.0) {
            self.0 = found;
        } else {
            self.contest(row, found);
        }
    }

    fn examine(&mut self, row: Row, id: u32) {
        let (ray, shape) = (row.ray(), row.tile.world.bodies.shape(id));
        if !self.settle_neighbor(row, &ray, id, &shape)
            && let Some(contact) = first_contact(&ray, &shape)
        {
            self.contest(row, Found::exact(&ray, &shape, id, contact));
        }
    }
}

impl Closest {
    #[inline(never)]
    fn contest(&mut self, row: Row, mut found: Found) {
        if self.0.id == NONE || found.order(&mut self.0, row).is_lt() {
            self.0 = found;
        }
    }

    /// Settles a triangle that shares the vertex or edge that the best hit lies on. The ray hits it
    /// at the same `t` or lies in its plane, so little or no arithmetic is needed.
    fn settle_neighbor(&mut self, row: Row, ray: &Ray, id: u32, shape: &Shape) -> bool {
        let best = &mut self.0;
        let support = best.contact.map_or(WHOLE, Contact::support);
        if support != WHOLE
            && let Shape::Triangle(other) = shape
            && let Shape::Triangle(triangle) = row.tile.world.bodies.shape(best.id)
            && let Some(support) = shares_support(&triangle, support, other)
        {
            if id < best.id
                && let Some(side) = facing(ray, other).filter(|&side| ray.sides.keep(side))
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

    fn write(mut self, tile: &Tile, collectors: &mut [Closest]) {
        for (index, Closest(best)) in collectors.iter_mut().enumerate() {
            if best.id == NONE {
                self.set_miss(index);
            } else {
                best.write(tile.row(index), &mut self, index);
            }
        }
    }
}
