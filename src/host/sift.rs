//! The first rung of refinement for many candidates at once.
//!
//! A ray that is aimed at a vertex leaves every triangle around it open, and `f64` shows most of them to
//! miss. Doing that in one vectorised loop spares their exact tests.

use super::tile::Row;
use crate::bits::SetBits;
use crate::geom::{Ray, Shape, Triangle};
use crate::predicate::clearly_misses;

/// The most candidates: a bit of a `u64` for each.
const MOST: usize = 64;

/// Fewer candidates are quicker to examine one by one.
const FEWEST: u32 = 6;

/// After a poor yield, this many chances are passed over.
const REST: u8 = 15;

/// Sifts while that pays: rays exactly through vertices hit every triangle there, and leave nothing to drop.
#[derive(Default)]
pub(crate) struct Sieve {
    resting: u8,
}

impl Sieve {
    /// The `open` candidates, perhaps less triangles that their ray's line clearly misses.
    /// `candidate(bit)` gives the ray and the primitive.
    #[inline(always)]
    pub fn sift<'a>(&mut self, open: u64, candidate: impl Fn(usize) -> (Row<'a>, u32)) -> u64 {
        if open.count_ones() < FEWEST {
            return open;
        }
        if self.resting > 0 {
            self.resting -= 1;
            return open;
        }
        let left = without_clear_misses(open, candidate);
        if 3 * left.count_ones() > 2 * open.count_ones() {
            self.resting = REST;
        }
        left
    }
}

#[inline(always)]
fn without_clear_misses<'a>(mut open: u64, candidate: impl Fn(usize) -> (Row<'a>, u32)) -> u64 {
    let tile = candidate(open.trailing_zeros() as usize).0.tile;
    tile.world.bodies.prefetch(SetBits(open).map(|bit| candidate(bit).1));
    // The origin, the head and the three corners; another shape stays a point, which is never clear.
    let mut points = [[[0.0; MOST]; 3]; 5];
    for (at, (row, id)) in SetBits(open).map(&candidate).enumerate() {
        if let Shape::Triangle(Triangle { corners: [a, b, c] }) = tile.world.bodies.shape(id) {
            let ray = row.ray();
            for (columns, point) in points.iter_mut().zip([ray.origin, ray.head, a, b, c]) {
                (0..3).for_each(|axis| columns[axis][at % MOST] = point[axis]);
            }
        }
    }
    let mut misses = [false; MOST];
    for (at, miss) in
        misses[..(open.count_ones() as usize).next_multiple_of(8)].iter_mut().enumerate()
    {
        let point =
            |which: usize| [points[which][0][at], points[which][1][at], points[which][2][at]];
        let ray = Ray::through(point(0), point(1), tile.rays.are_segments);
        *miss = clearly_misses(&ray, &Triangle { corners: [point(2), point(3), point(4)] });
    }
    for (bit, miss) in SetBits(open).zip(misses) {
        open ^= u64::from(miss) << bit;
    }
    open
}
