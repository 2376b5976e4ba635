//! Whether a point is in a scene. Its ray is solid, and runs along +x.

use std::cmp::Ordering;

use super::{Collector, Goal, Output, Proved};
use crate::error::Result;
use crate::geom::{Kind, Shape, Side};
use crate::host::cast::Tracer;
use crate::host::tile::{Row, Tile};
use crate::parallel::Split;
use crate::predicate::{crossings, locate};
use crate::query::{Containment, FillRule};

#[derive(Clone, Default)]
pub(crate) struct Contains {
    /// Object 0's back crossings less its front ones. Most scenes have no other object.
    winding: i32,
    /// The object and the ±1 of each other crossing.
    others: Vec<(u32, i32)>,
    in_volume: bool,
    on_surface: bool,
}

impl Contains {
    #[inline(always)]
    fn cross(&mut self, object: u32, side: Side) {
        let step = if side == Side::Back { 1 } else { -1 };
        if object == 0 {
            self.winding += step;
        } else {
            self.others.push((object, step));
        }
    }

    fn place(&mut self, rule: FillRule) -> Containment {
        let fills =
            |winding: i32| if rule == FillRule::EvenOdd { winding % 2 != 0 } else { winding != 0 };
        self.others.sort_unstable();
        let objects = self.others.chunk_by(|a, b| a.0 == b.0);
        let mut windings = objects.map(|steps| steps.iter().map(|&(_, step)| step).sum());
        if self.on_surface {
            Containment::OnSurface
        } else if self.in_volume || fills(self.winding) || windings.any(fills) {
            Containment::Inside
        } else {
            Containment::Outside
        }
    }
}

impl Collector for Contains {
    const GOAL: Goal = Goal::Contains;

    #[inline(always)]
    fn limit(&self) -> f64 {
        if self.on_surface { f64::NEG_INFINITY } else { f64::INFINITY }
    }

    #[inline(always)]
    fn accept(&mut self, row: Row, hit: Proved) {
        let bodies = &row.tile.world.bodies;
        let (object, _) = bodies.resolve(hit.id);
        if bodies.all[object as usize].kind == Kind::Triangle {
            self.cross(object, hit.side);
        } else {
            self.in_volume = true;
        }
    }

    fn examine(&mut self, row: Row, id: u32) {
        let (ray, bodies) = (row.ray(), &row.tile.world.bodies);
        let shape = bodies.shape(id);
        match locate(ray.origin, &shape) {
            Ordering::Less => self.in_volume = true,
            Ordering::Equal => self.on_surface = true,
            Ordering::Greater => {
                if let Shape::Triangle(_) = shape
                    && let [Some(contact), _] = crossings(&ray, &shape)
                {
                    self.cross(bodies.resolve(id).0, contact.side);
                }
            }
        }
    }
}

/// The results of `contains`, and the rule that gives them.
pub(crate) struct Places<'a> {
    pub places: &'a mut [Containment],
    pub rule: FillRule,
}

impl Split for Places<'_> {
    fn rows(&self) -> usize {
        self.places.len()
    }

    fn split_at(self, row: usize) -> (Self, Self) {
        let (head, tail) = self.places.split_at_mut(row);
        (Self { places: head, rule: self.rule }, Self { places: tail, rule: self.rule })
    }
}

impl Output for Places<'_> {
    type Collector = Contains;

    fn answer(self, tile: &Tile, collectors: &mut [Contains], tracer: &impl Tracer) -> Result<()> {
        tracer.trace(tile, collectors);
        for (out, point) in self.places.iter_mut().zip(collectors) {
            *out = point.place(self.rule);
        }
        Ok(())
    }
}
