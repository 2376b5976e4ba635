//! What becomes of a leaf that a ray may hit.

use super::flight::{FLIGHT, Flight, LEAVES};
use super::state::Memory;
use super::walk::Walk;
use crate::backend::simd::filter::{Filter, Primitives, Rules, Verdict};
use crate::backend::simd::lanes::{Lanes, Mask};
use crate::backend::simd::leaf::{self, SetLanes};
use crate::bvh::WIDTH;
use crate::geom::{Kind, Side, Sides};
use crate::host::TILE;
use crate::host::collect::{Collector, Goal};
use crate::vector::min;

impl<C: Collector> Walk<'_, C> {
    /// Judges the leaf of the ray at `place` in the queue, and drops what no longer matters to that ray.
    #[inline(always)]
    pub fn visit_leaf<V: Lanes, P: Primitives>(&mut self, place: usize) {
        let (flight, rays) = (self.memory.queues.0[LEAVES].get(place % FLIGHT), self.tile.rays);
        let ((primitives, present), ray) =
            (leaf::load::<V, P>(self.tree, flight.link), self.memory.ray(flight.row));
        if C::GOAL.wants_both_sides() && P::KIND != Kind::Triangle && rays.sides == Sides::Both {
            let entries = primitives.judge(&ray, Rules { sides: Sides::Front, solid: false });
            let exits = primitives.judge(&ray, Rules { sides: Sides::Back, solid: false });
            let open = present & (entries.maybe & !entries.sure | exits.maybe & !exits.sure);
            self.accept(flight, &entries, (entries.sure & present & !open).bits());
            self.accept(flight, &exits, (exits.sure & present & !open).bits());
            return self.refine(flight, open.bits());
        }
        let verdict = primitives.judge(&ray, Rules { sides: rays.sides, solid: rays.solid });
        let (mut sure, open) =
            ((verdict.sure & present).bits(), (verdict.maybe & present & !verdict.sure).bits());
        if C::GOAL == Goal::Closest && !self.tile.is_selective {
            sure = self.take_lead(flight, &verdict, verdict.sure & present, ray.tmax);
        }
        if sure | open != 0 {
            self.accept(flight, &verdict, sure);
            self.refine(flight, open);
            self.tighten(flight.row);
        }
        if !C::GOAL.wants_both_sides() {
            let top = self.cull::<V>(flight);
            self.memory.queues.0[LEAVES].advance(place % FLIGHT, flight.link, top);
        }
    }

    /// Makes the nearest of the `sure` lanes the ray's lead, without a branch on whether there is one.
    /// If it has a rival, returns the lanes that the collector must choose among instead.
    #[inline(always)]
    fn take_lead<V: Lanes>(
        &mut self,
        flight: Flight,
        verdict: &Verdict<V>,
        sure: V::Mask,
        old_limit: V,
    ) -> u8 {
        let Memory { leads, limit, .. } = &mut *self.memory;
        let nearest = V::select(sure, verdict.t.high(), old_limit).least();
        let (rivals, row) = ((sure & verdict.t.low().le(nearest)).bits(), flight.row);
        limit[row] = nearest.to_array()[0];
        if (rivals & rivals.wrapping_sub(1) != 0)
            | (rivals != 0) & (leads.t[row] - leads.error[row] <= limit[row])
        {
            return rivals;
        }
        let lane = rivals.trailing_zeros() as usize % WIDTH;
        let at = std::hint::select_unpredictable(rivals != 0, row, TILE);
        (leads.t[at], leads.error[at]) =
            (verdict.t.value.to_array()[lane], verdict.t.error.to_array()[lane]);
        leads.slot_and_side[at] = 2 * (flight.link.slots().start + lane) as u32
            + u32::from(verdict.front.bits() >> lane & 1);
        0
    }

    #[inline(always)]
    pub fn hand_over_leads(&mut self, rows: usize) {
        if C::GOAL != Goal::Closest {
            return;
        }
        let Memory { rays, leads, .. } = &*self.memory;
        for start in (0..rows).step_by(64) {
            let mut leading = 0_u64;
            for (bit, t) in leads.t[start..rows.min(start + 64)].iter().enumerate() {
                leading |= u64::from(*t < f32::INFINITY) << bit;
            }
            while leading != 0 {
                let row = (start + leading.trailing_zeros() as usize) % TILE;
                leading &= leading - 1;
                let (id, side) = (
                    self.tree.ids[leads.slot_and_side[row] as usize / 2],
                    Side::front_if(leads.slot_and_side[row] % 2 == 1),
                );
                let hit = rays.proved(row, id, side, [leads.t[row], leads.error[row]]);
                self.collectors[row].accept(self.tile.row(row), hit);
            }
        }
    }

    #[inline(always)]
    fn accept<V: Lanes>(&mut self, flight: Flight, verdict: &Verdict<V>, lanes: u8) {
        let (row, first) = (self.tile.row(flight.row), flight.link.slots().start);
        let (values, errors, fronts) =
            (verdict.t.value.to_array(), verdict.t.error.to_array(), verdict.front.bits());
        for lane in SetLanes(lanes) {
            let id = self.tree.ids[first + lane];
            if row.admits(id) {
                let side = Side::front_if(fronts >> lane & 1 == 1);
                let hit =
                    self.memory.rays.proved(flight.row, id, side, [values[lane], errors[lane]]);
                self.collectors[flight.row].accept(row, hit);
            }
        }
    }

    #[inline(always)]
    fn refine(&mut self, flight: Flight, lanes: u8) {
        let (row, first) = (self.tile.row(flight.row), flight.link.slots().start);
        for lane in SetLanes(lanes) {
            let id = self.tree.ids[first + lane];
            if row.admits(id) {
                self.collectors[flight.row].refine(row, id);
            }
        }
    }

    /// Brings the ray's limit down to its collector's.
    #[inline(always)]
    pub fn tighten(&mut self, row: usize) {
        let limit = (self.collectors[row].limit() * self.memory.rays.rate[row]) as f32;
        self.memory.limit[row] = min(limit, self.memory.limit[row]);
    }

    /// Drops the waiting boxes that begin beyond the ray's limit, so that a pop needs no test. Returns
    /// the stack's new top.
    #[inline(always)]
    fn cull<V: Lanes>(&mut self, flight: Flight) -> u16 {
        let Memory { limit, stack_base, stacks, .. } = &mut *self.memory;
        let (limit, bottom) = (limit[flight.row], stack_base[flight.row] + 1);
        if C::GOAL != Goal::Closest {
            // These queries want everything until they want nothing.
            return std::hint::select_unpredictable(limit < 0.0, bottom, flight.top);
        }
        let (mut read, mut top) = (bottom, bottom);
        loop {
            let (&mut entries, &mut links) = stacks.at(read);
            let waiting = V::first(usize::from(flight.top - read).min(WIDTH));
            let kept = (V::load(&entries).le(V::splat(limit)) & waiting).bits();
            let [entries, links] = V::keep(kept, [bytemuck::cast(entries), bytemuck::cast(links)]);
            let places = stacks.at(top);
            (*places.0, *places.1) = (bytemuck::cast(entries), bytemuck::cast(links));
            (read, top) = (read + WIDTH as u16, top + kept.count_ones() as u16);
            if read >= flight.top {
                return top;
            }
        }
    }
}
