//! The hit of least `t`.

use super::found::Found;
use super::{Collector, Goal, Output, Proved};
use crate::bits::SetBits;
use crate::geom::{NONE, Ray, Shape, Side, Triangle, gather_columns};
use crate::host::tile::{Row, Tile};
use crate::predicate::{
    Contact, VALUE_ERROR, WHOLE, facing, first_contact, quick_t, shares_support,
};
use crate::query::HitsMut;
use crate::vector::{max, min};

/// The rows whose primitives are fetched together: a bit of a `u64` for each.
const GROUP: usize = 64;

/// With this many rough rows, a group is quicker to finish as a whole.
const BULK_ROWS: u32 = 6;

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
    #[inline(never)]
    fn contest(&mut self, row: Row, mut found: Found) {
        if self.0.id == NONE || found.order(&mut self.0, row).is_lt() {
            self.0 = found;
        }
    }

    /// Settles a triangle that shares the vertex or edge that the best hit lies on. The ray hits it
    /// at the same `t` or lies in its plane, so little or no arithmetic is needed.
    #[inline(always)]
    fn settle_neighbor(&mut self, row: Row, id: u32, shape: &Shape) -> bool {
        let best = &mut self.0;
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
    fn write(mut self, tile: &Tile, collectors: &mut [Closest]) {
        let tolerance = self.t.precision().tolerance();
        for (start, group) in (0..).step_by(GROUP).zip(collectors.chunks_mut(GROUP)) {
            let mut unfinished = 0;
            for (bit, Closest(best)) in group.iter().enumerate() {
                let is_rough = best.is_rough(tolerance) | self.has_details & (best.id != NONE);
                unfinished |= u64::from(is_rough) << bit;
            }
            tile.world.bodies.prefetch(SetBits(unfinished).map(|bit| group[bit].0.id));
            if !self.has_details && unfinished.count_ones() >= BULK_ROWS {
                unfinished = sharpen_in_bulk(tile, start, group, unfinished);
            }
            for bit in SetBits(unfinished) {
                group[bit].0.finish(tile.row(start + bit), &mut self, start + bit);
            }
        }
        if self.has_details || tile.world.bodies.all.len() != 1 {
            for (index, Closest(best)) in collectors.iter().enumerate() {
                match best.id {
                    NONE => self.set_miss(index),
                    _ => best.write(tile.row(index), &mut self, index),
                }
            }
            return;
        }
        // The commonest case, in loops that have no branch on hit or miss.
        self.t.fill(collectors.iter().map(|Closest(best)| best.t));
        for (Closest(best), (primitive, front)) in
            collectors.iter().zip(self.primitives.iter_mut().zip(self.fronts))
        {
            (*primitive, *front) = (best.id, best.side == Side::Front);
        }
    }
}

/// Gives the proved hits on triangles among a group's `rough` rows an accurate `t`, in a loop that
/// vectorises. Returns the rows that are still rough.
#[inline(always)]
fn sharpen_in_bulk(tile: &Tile, start: usize, group: &mut [Closest], mut rough: u64) -> u64 {
    let (mut rays, mut corners, mut t) = ([[0.0; GROUP]; 8], [[0.0; GROUP]; 9], [0.0; GROUP]);
    gather_columns(&tile.rays.columns(), tile.start + start, group.len(), &mut rays);
    for bit in SetBits(rough) {
        if let shape @ Shape::Triangle(_) = tile.world.bodies.shape(group[bit].0.id) {
            corners
                .iter_mut()
                .zip(shape.numbers())
                .for_each(|(column, number)| column[bit] = number);
        }
    }
    for (row, t) in t.iter_mut().enumerate() {
        let point = |columns: &[[f64; GROUP]]| [columns[0][row], columns[1][row], columns[2][row]];
        let ray = Ray::through(point(&rays), point(&rays[3..]), tile.rays.are_segments);
        let triangle =
            Triangle { corners: [point(&corners), point(&corners[3..]), point(&corners[6..])] };
        *t = quick_t(&ray, &triangle);
    }
    for bit in SetBits(rough).filter(|&bit| !t[bit].is_nan()) {
        let t = min(max(t[bit], rays[6][bit]), rays[7][bit]);
        (group[bit].0.t, group[bit].0.error) = (t, t * VALUE_ERROR);
        rough ^= 1 << bit;
    }
    rough
}
