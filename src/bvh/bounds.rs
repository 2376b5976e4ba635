//! Boxes in `f32`.

use crate::vector::{max, min};

/// Beyond every coordinate that a tree or a staged ray has (2^44), and still small enough to multiply
/// by the reciprocal of a direction.
const FAR: f32 = (1_u64 << 44) as f32;

/// An axis-aligned box. The fourth lanes are padding, which lets the compiler use vector instructions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(16))]
pub(crate) struct Bounds {
    pub min: [f32; 4],
    pub max: [f32; 4],
}

impl Bounds {
    /// The box that holds nothing, and that no ray hits.
    pub const EMPTY: Self = Self { min: [FAR; 4], max: [-FAR; 4] };

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self {
            min: std::array::from_fn(|axis| min(self.min[axis], other.min[axis])),
            max: std::array::from_fn(|axis| max(self.max[axis], other.max[axis])),
        }
    }

    /// Twice the centre, as a box of no size.
    #[inline(always)]
    pub fn doubled_center(self) -> Self {
        let sum = std::array::from_fn(|axis| self.min[axis] + self.max[axis]);
        Self { min: sum, max: sum }
    }

    #[inline(always)]
    pub fn extent(self) -> [f32; 4] {
        std::array::from_fn(|axis| self.max[axis] - self.min[axis])
    }

    /// Half the surface area.
    #[inline(always)]
    pub fn area(self) -> f32 {
        let [x, y, z, _] = self.extent();
        x * y + y * z + z * x
    }
}
