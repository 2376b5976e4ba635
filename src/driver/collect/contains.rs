//! Whether a point is in a scene. Its ray is solid, and runs along +x. To ignore a surface, it starts on that.

use std::cmp::Ordering;

use super::{Collector, Proved, RayQueryKind};
use crate::driver::tile::Row;
use crate::geom::Side;
use crate::memory::{self, List};
use crate::parallel::split_columns;
use crate::predicate::{crossings, locate};
use crate::query::{Containment, FillRule};
use crate::scene::Name;

#[derive(Clone, Default)]
pub(crate) struct Contains {
    /// Each instance is a solid of its own. This is the first that is crossed, and its back crossings less its
    /// front ones. Most rays cross no other.
    first: Option<(u64, i32)>,
    /// For each other crossing, its instance, and 1 for a back or −1.
    others: List<(u64, i32)>,
    in_volume: bool,
    on_surface: bool,
    /// Whether nothing can change the answer any more.
    is_settled: bool,
}

impl Contains {
    #[inline(always)]
    fn cross(&mut self, name: Name, side: Side) {
        let solid = u64::from(name.object) << 32 | u64::from(name.instance);
        let step = if side == Side::Back { 1 } else { -1 };
        match self.first.get_or_insert((solid, 0)) {
            (first, winding) if *first == solid => *winding += step,
            _ => self.others.push((solid, step)),
        }
    }

    /// A point that ignores its surfaces cannot be found to be on one.
    #[inline(always)]
    fn enter_volume(&mut self, row: Row) {
        self.in_volume = true;
        self.is_settled |= row.tile.rays.are_on_surface();
    }

    /// An error if a crossing has been lost for lack of memory.
    pub fn check(&self) -> memory::Result<()> {
        self.others.check()
    }

    pub fn place(&mut self, row: Row, rule: FillRule) -> Containment {
        // The ray has passed some triangles of a mesh that is near, but that mesh is left out whatever its winding.
        let is_near = |solid: u64| {
            row.deltas()[0].is_some_and(|delta| {
                let mesh = [(solid >> 32) as u32, solid as u32];
                row.tile.scene.is_near_mesh((row.ray().origin, delta), mesh, &row.visibility())
            })
        };
        let fills = |(solid, winding): (u64, i32)| {
            (if rule == FillRule::EvenOdd { winding % 2 != 0 } else { winding != 0 })
                && !is_near(solid)
        };
        self.others.sort_unstable();
        let solids = self.others.chunk_by(|a, b| a.0 == b.0);
        let windings = solids.map(|steps| (steps[0].0, steps.iter().map(|step| step.1).sum()));
        if self.on_surface {
            Containment::OnSurface
        } else if self.in_volume || windings.chain(self.first).any(fills) {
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
        if self.is_settled { f64::NEG_INFINITY } else { f64::INFINITY }
    }

    #[inline(always)]
    fn accept(&mut self, row: Row, hit: Proved) {
        if row.tile.scene.kind(hit.name).is_solid() {
            self.enter_volume(row);
        } else {
            self.cross(hit.name, hit.side);
        }
    }

    fn examine(&mut self, row: Row, name: Name) {
        let (ray, scene) = (row.ray(), row.tile.scene);
        let shape = scene.shape(name);
        if row.passing(name, &shape).is_near() {
            return;
        }
        match locate(ray.origin, &shape) {
            Ordering::Less => self.enter_volume(row),
            Ordering::Equal => (self.on_surface, self.is_settled) = (true, true),
            Ordering::Greater => {
                if !shape.kind().is_solid()
                    && let [Some(contact), _] = crossings(&ray, &shape)
                {
                    self.cross(name, contact.side);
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
