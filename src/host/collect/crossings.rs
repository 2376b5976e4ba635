//! Every crossing: counted, or listed in order.

use super::found::Found;
use super::{Collector, Goal, Output, Proved};
use crate::error::{Result, try_reserve};
use crate::host::cast::Tracer;
use crate::host::finish::KnownHit;
use crate::host::tile::{Row, Tile};
use crate::predicate::crossings;
use crate::query::CrossingsMut;
use crate::vector::max;

#[derive(Clone, Copy, Default)]
pub(crate) struct Count(pub u32);

impl Collector for Count {
    const GOAL: Goal = Goal::Count;

    #[inline(always)]
    fn accept(&mut self, _: Row, _: Proved) {
        self.0 += 1;
    }

    fn examine(&mut self, row: Row, id: u32) {
        let found = crossings(&row.ray(), &row.tile.world.bodies.shape(id));
        self.0 += found.iter().flatten().count() as u32;
    }

    fn accept_count(&mut self, count: u32) {
        self.0 += count;
    }
}

impl Output for &mut [u32] {
    type Collector = Count;

    fn answer(self, tile: &Tile, collectors: &mut [Count], tracer: &impl Tracer) -> Result<()> {
        tracer.trace(tile, collectors);
        self.iter_mut().zip(collectors).for_each(|(out, count)| *out = count.0);
        Ok(())
    }
}

#[derive(Clone, Default)]
pub(crate) struct All(Vec<Found>);

impl Collector for All {
    const GOAL: Goal = Goal::All;

    #[inline(always)]
    fn accept(&mut self, _: Row, hit: Proved) {
        self.0.push(hit.into());
    }

    fn examine(&mut self, row: Row, id: u32) {
        let (ray, shape) = (row.ray(), row.tile.world.bodies.shape(id));
        let found = crossings(&ray, &shape).into_iter().flatten();
        self.0.extend(found.map(|contact| Found::exact(&ray, &shape, id, contact)));
    }
}

impl Output for CrossingsMut<'_> {
    type Collector = All;

    fn answer(mut self, tile: &Tile, collectors: &mut [All], tracer: &impl Tracer) -> Result<()> {
        for (ray, All(found)) in collectors.iter_mut().enumerate() {
            try_reserve(found, self.rows_of(ray).len())?;
        }
        tracer.trace(tile, collectors);
        for (index, All(found)) in collectors.iter_mut().enumerate() {
            let (row, rows) = (tile.row(index), self.rows_of(index));
            assert_eq!(found.len(), rows.len(), "a ray's crossings are those that were counted");
            found.sort_unstable_by(|&(mut a), &(mut b)| a.order(&mut b, row));
            // Rounding can reverse hits that are closer than their errors. Raising the later `t` to
            // the earlier keeps both within their accuracy.
            let (mut floor, out) = (0.0, &mut self.hits);
            for (hit, at) in found.iter().zip(rows) {
                let (named, side, mut t) = (tile.world.bodies.resolve(hit.id), hit.side, hit.t);
                if out.has_details || hit.is_rough(out.t.precision().tolerance()) {
                    let body = &tile.world.bodies.all[named.0 as usize];
                    // A crossing is the ray's first hit on that side of its primitive.
                    let (ray, known) =
                        (row.ray().sides(side.into()), KnownHit { body, primitive: named.1, side });
                    let values = known.values(&ray, out.t.precision(), out.has_details);
                    t = values.0;
                    if let Some(surface) = values.1 {
                        out.set_surface(at, &surface);
                    }
                }
                floor = max(t, floor);
                out.set(at, floor, named, side);
            }
        }
        Ok(())
    }
}
