//! Whether a point is in a scene. Its ray is solid, and runs along +x.

use std::cmp::Ordering;

use super::{Collector, Proved, RayQueryKind};
use crate::driver::tile::Row;
use crate::geom::Side;
use crate::parallel::split_columns;
use crate::predicate::{crossings, locate};
use crate::query::{Containment, FillRule};

#[derive(Clone, Default)]
pub(crate) struct Contains {
    /// Object 0's back crossings less its front ones. Most scenes have no other object.
    winding: i32,
    /// For each other crossing, twice its object, plus 1 for a back.
    others: Vec<u64>,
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
            self.others.push(2 * u64::from(object) + u64::from(side == Side::Back));
        }
    }

    pub fn place(&mut self, rule: FillRule) -> Containment {
        let fills =
            |winding: i32| if rule == FillRule::EvenOdd { winding % 2 != 0 } else { winding != 0 };
        self.others.sort_unstable();
        let objects = self.others.chunk_by(|a, b| a / 2 == b / 2);
        let mut windings =
            objects.map(|steps| steps.iter().map(|step| 2 * (step % 2) as i32 - 1).sum());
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
    const QUERY_KIND: RayQueryKind = RayQueryKind::Contains;

    #[inline(always)]
    fn limit(&self) -> f64 {
        if self.on_surface { f64::NEG_INFINITY } else { f64::INFINITY }
    }

    #[inline(always)]
    fn accept(&mut self, row: Row, hit: Proved) {
        let (object, _) = row.tile.scene.resolve(hit.id);
        if row.tile.scene.object_kind(object).is_solid() {
            self.in_volume = true;
        } else {
            self.cross(object, hit.side);
        }
    }

    fn examine(&mut self, row: Row, id: u32) {
        let (ray, scene) = (row.ray(), row.tile.scene);
        let shape = scene.shape(id);
        match locate(ray.origin, &shape) {
            Ordering::Less => self.in_volume = true,
            Ordering::Equal => self.on_surface = true,
            Ordering::Greater => {
                if !shape.kind().is_solid()
                    && let [Some(contact), _] = crossings(&ray, &shape)
                {
                    self.cross(scene.resolve(id).0, contact.side);
                }
            }
        }
    }
}

/// The results of `contains`, and the rule that gives them.
pub(crate) struct ContainsOutput<'a> {
    pub places: &'a mut [Containment],
    pub rule: FillRule,
}

split_columns!(ContainsOutput { places; rule });
