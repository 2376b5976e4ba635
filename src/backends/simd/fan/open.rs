//! The rays of a fan that are not known to be blocked.

use bytemuck::cast;

use super::bearings::RaySet;
use crate::bvh::WIDTH;
use crate::driver::exposure::{FAN, FanBits};

pub(super) struct Open {
    /// The directions that have any.
    pub directions: RaySet,
    /// At each direction's [`place`], a bit for each point. If there is one point, all bits stay set.
    points: [u8; FAN],
    has_one_point: bool,
}

/// In each byte, exchanges bit `j` of row `i` with bit `i` of row `j`.
#[inline(always)]
fn transposed(mut rows: [FanBits; WIDTH]) -> [FanBits; WIDTH] {
    for (step, mask) in [(1, 0x55), (2, 0x33), (4, 0x0f)] {
        for row in (0..WIDTH).filter(|row| row & step == 0) {
            let (head, tail) = rows.split_at_mut(row + step);
            for (low, high) in head[row].iter_mut().zip(&mut tail[0]) {
                let changes = (*low >> step ^ *high) & u64::from_ne_bytes([mask; 8]);
                (*low, *high) = (*low ^ changes << step, *high ^ changes);
            }
        }
    }
    rows
}

/// Where that puts a direction's byte.
#[inline(always)]
fn place(direction: usize) -> usize {
    usize::from((direction as u8).rotate_right(3))
}

impl Open {
    /// From each point's bits.
    pub fn of(given: &[FanBits]) -> Self {
        let rows = std::array::from_fn(|point| given.get(point).copied().unwrap_or_default());
        let any: FanBits =
            std::array::from_fn(|word| rows.iter().fold(0, |any, row| any | row[word]));
        let has_one_point = given.len() == 1;
        Self {
            directions: std::array::from_fn(|word| (any[word / 2] >> (word % 2 * 32)) as u32),
            points: if has_one_point { [u8::MAX; FAN] } else { cast(transposed(rows)) },
            has_one_point,
        }
    }

    /// The reverse.
    pub fn write(&self, out: &mut [FanBits]) {
        if let [only] = out {
            *only = std::array::from_fn(|at| {
                u64::from(self.directions[2 * at]) | u64::from(self.directions[2 * at + 1]) << 32
            });
        } else {
            out.iter_mut().zip(transposed(cast(self.points))).for_each(|(out, row)| *out = row);
        }
    }

    /// The lanes that still matter to a direction.
    #[inline(always)]
    pub fn lanes(&self, direction: usize) -> u8 {
        let direction = direction % FAN;
        self.points[place(direction)]
            & (self.directions[direction / 32] >> (direction % 32) & 1).wrapping_neg() as u8
    }

    /// Takes note of hits in these `lanes` of one direction.
    #[inline(always)]
    pub fn block(&mut self, direction: usize, lanes: u8) {
        let direction = direction % FAN;
        let is_over = if self.has_one_point {
            lanes != 0
        } else {
            self.points[place(direction)] &= !lanes;
            self.points[place(direction)] == 0
        };
        self.directions[direction / 32] &= !(u32::from(is_over) << (direction % 32));
    }
}
