//! Boxes in `f32`.

use crate::error_bounds::{SCENE_RADIUS, SLAB_PAD};
use crate::vector::{Each, Vec3, max, min};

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

    /// The box between two corners of a frame, which may be infinite or NaN: nothing that the frame holds is
    /// beyond twice its radius.
    #[inline(always)]
    pub fn rounded(low: Vec3, high: Vec3) -> Self {
        let [x, y, z] = low.each(|at| max(at, -2.0 * SCENE_RADIUS) as f32);
        let [far_x, far_y, far_z] = high.each(|at| min(at, 2.0 * SCENE_RADIUS) as f32);
        Self { min: [x, y, z, 0.0], max: [far_x, far_y, far_z, 0.0] }
    }

    /// Widened as a tree's boxes are.
    #[inline(always)]
    pub fn padded(self) -> Self {
        Self {
            min: std::array::from_fn(|axis| self.min[axis] - self.min[axis].abs() * SLAB_PAD),
            max: std::array::from_fn(|axis| self.max[axis] + self.max[axis].abs() * SLAB_PAD),
        }
    }

    /// Its longest side.
    #[inline(always)]
    pub fn size(self) -> f32 {
        let [x, y, z, _] = self.extent();
        max(max(x, y), z)
    }

    /// As [`area`](Self::area), but 0 if it is empty.
    #[inline(always)]
    pub fn area_or_zero(self) -> f32 {
        if self.min[0] <= self.max[0] { self.area() } else { 0.0 }
    }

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
