//! The rays of a fan that are not known to be blocked.

use super::bearings::RaySet;
use crate::bvh::WIDTH;
use crate::driver::exposure::{FAN, FanBits};

pub(super) struct Open {
    /// The directions that have any.
    pub directions: RaySet,
    /// For each direction, a bit for each point. If there is one point, all bits stay set.
    pub points: [u8; FAN],
    has_one_point: bool,
}

/// Exchanges the rows and the columns of eight bytes.
#[inline(always)]
fn transposed(bytes: [u8; 8]) -> [u8; 8] {
    let mut bits = u64::from_le_bytes(bytes);
    for (step, mask) in
        [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0x0000_0000_f0f0_f0f0)]
    {
        let changes = (bits ^ bits >> step) & mask;
        bits ^= changes | changes << step;
    }
    bits.to_le_bytes()
}

impl Open {
    /// From each point's bits.
    pub fn of(given: &[FanBits]) -> Self {
        let mut open = Self {
            directions: RaySet::default(),
            points: [u8::MAX; FAN],
            has_one_point: given.len() == 1,
        };
        let mut bytes = [[0; FAN / 8]; WIDTH];
        for (bytes, bits) in bytes.iter_mut().zip(given) {
            (0..FAN / 32).for_each(|word| {
                open.directions[word] |= (bits[word / 2] >> (word % 2 * 32)) as u32
            });
            *bytes = bytemuck::cast(bits.map(u64::to_le_bytes));
        }
        if !open.has_one_point {
            for (at, out) in open.points.as_chunks_mut().0.iter_mut().enumerate() {
                *out = transposed(std::array::from_fn(|point| bytes[point][at]));
            }
        }
        open
    }

    /// The reverse.
    pub fn write(&self, out: &mut [FanBits]) {
        if let [only] = out {
            *only = std::array::from_fn(|at| {
                u64::from(self.directions[2 * at]) | u64::from(self.directions[2 * at + 1]) << 32
            });
            return;
        }
        let bytes: [_; FAN / 8] =
            std::array::from_fn(|at| transposed(self.points.as_chunks().0[at]));
        for (point, out) in out.iter_mut().enumerate().take(WIDTH) {
            *out = std::array::from_fn(|word| {
                u64::from_le_bytes(std::array::from_fn(|at| bytes[8 * word + at][point]))
            });
        }
    }

    /// The lanes that still matter to a direction.
    #[inline(always)]
    pub fn lanes(&self, direction: usize) -> u8 {
        let direction = direction % FAN;
        self.points[direction]
            & (self.directions[direction / 32] >> (direction % 32) & 1).wrapping_neg() as u8
    }

    /// Takes note of hits in these `lanes` of one direction.
    #[inline(always)]
    pub fn block(&mut self, direction: usize, lanes: u8) {
        let direction = direction % FAN;
        let is_over = if self.has_one_point {
            lanes != 0
        } else {
            self.points[direction] &= !lanes;
            self.points[direction] == 0
        };
        self.directions[direction / 32] &= !(u32::from(is_over) << (direction % 32));
    }
}
