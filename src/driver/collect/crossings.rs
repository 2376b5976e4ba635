//! Every crossing: counted, or listed in order.

use super::found::BoundedHit;
use super::{Collector, Proved, RayQueryKind};
use crate::driver::finish::KnownHit;
use crate::driver::tile::Row;
use crate::error::{Error, Result};
use crate::memory::try_reserve;
use crate::parallel::Split;
use crate::query::CrossingsMut;
use crate::scene::Name;
use crate::vector::max;

#[derive(Clone, Copy, Default)]
pub(crate) struct Count(pub u32);

impl Collector for Count {
    const QUERY_KIND: RayQueryKind = RayQueryKind::Count;

    #[inline(always)]
    fn of_filter(_: Option<Proved>, count: u32) -> Self {
        Self(count)
    }

    #[inline(always)]
    fn accept(&mut self, _: Row, _: Proved) {
        self.0 += 1;
    }

    fn examine(&mut self, row: Row, name: Name) {
        let shape = &row.tile.scene.shape(name);
        let found = row.passing(name, shape).crossings(&row.ray(), shape);
        self.0 += found.iter().flatten().count() as u32;
    }

    fn accept_count(&mut self, count: u32) {
        self.0 += count;
    }
}

#[derive(Clone, Default)]
pub(crate) struct All(Vec<BoundedHit>);

impl Collector for All {
    const QUERY_KIND: RayQueryKind = RayQueryKind::All;

    #[inline(always)]
    fn accept(&mut self, _: Row, hit: Proved) {
        self.0.push(hit.into());
    }

    fn examine(&mut self, row: Row, name: Name) {
        let (ray, shape) = (row.ray(), row.tile.scene.shape(name));
        let found = row.passing(name, &shape).crossings(&ray, &shape).into_iter().flatten();
        self.0.extend(found.map(|contact| BoundedHit::exact(&ray, &shape, name, contact)));
    }
}

impl All {
    /// One for each ray of `out`, with room for the crossings that were counted.
    pub fn with_room(out: &CrossingsMut) -> Result<Vec<Self>> {
        let mut each = vec![Self::default(); out.rows()];
        for (ray, Self(found)) in each.iter_mut().enumerate() {
            try_reserve(found, out.rows_of(ray).len())?;
        }
        Ok(each)
    }

    /// Writes the crossings in order.
    pub fn write(&mut self, row: Row, out: &mut CrossingsMut) -> Result<()> {
        let (scene, rows) = (row.tile.scene, out.rows_of(row.index));
        if self.0.len() != rows.len() {
            return Err(Error::Device("a ray's crossings are not those that were counted".into()));
        }
        self.0.sort_unstable_by(|&(mut a), &(mut b)| a.order(&mut b, row));
        // Rounding can reverse hits that are closer than their errors. Raising the later `t` to
        // the earlier keeps both within their accuracy.
        let (mut floor, out) = (0.0, &mut out.hits);
        for (hit, at) in self.0.iter().zip(rows) {
            let (name, side, mut t) = (hit.name, hit.side, hit.t);
            if out.has_details || hit.is_rough(out.t.precision().tolerance()) {
                let values = KnownHit { scene, name, side }.values(
                    &row.ray(),
                    out.t.precision(),
                    out.has_details,
                );
                t = values.0;
                if let Some(surface) = values.1 {
                    out.set_surface(at, &surface);
                }
            }
            floor = max(t, floor);
            out.set(at, floor, name, side);
        }
        Ok(())
    }
}
