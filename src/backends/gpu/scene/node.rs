//! A node of the device's tree: eight boxes, quantised to a byte for each plane (Ylitie, Karras and
//! Laine 2017).

use bytemuck::{Pod, Zeroable};

use crate::error_bounds::HOST_ROUNDOFF;
use crate::vector::{max, min};

/// The places of a node.
pub(in super::super) const CHILDREN: usize = 8;

/// Planes are widened by this share (2^-18) of their node's largest coordinate on the same axis.
/// Derivation: docs/numerics.md, "Quantised boxes".
const GRID_PAD: f32 = 64.0 * HOST_ROUNDOFF;

/// The biased exponent of the least step (2^-40), which no product with a reciprocal can flush.
const LEAST_STEP: u32 = 127 - 40;

/// For each axis, the least and the greatest coordinate of each place.
pub(in super::super) type Boxes = [[[f32; CHILDREN]; 2]; 3];

/// 64 bytes, which a shader reads as four vectors.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(in super::super) struct Node {
    /// For each axis, bits 31–8 are those of the `f32` at which the grid begins, and bits 7–0 are the
    /// biased exponent of its step.
    pub grid: [u32; 3],
    /// | Bits | Above nodes | Above primitives |
    /// |---|---|---|
    /// | 31 | 0 | 1 |
    /// | high | 30–8: their block of eight nodes | 30–3: the first of them |
    /// | low | 7–0: the places in use | 2–0: their number − 1 |
    pub children: u32,
    /// As [`Boxes`], in steps of the grid.
    pub planes: [[[u8; CHILDREN]; 2]; 3],
}

impl Node {
    pub const LEAF_BIT: u32 = 1 << 31;
    /// A shader's stack entry has a block from this bit on, which limits their number.
    pub const BLOCK_SHIFT: u32 = 11;
    pub const MAX_BLOCKS: usize = 1 << (32 - Self::BLOCK_SHIFT);

    pub fn link_nodes(block: usize, places: u8) -> u32 {
        (block as u32) << 8 | u32::from(places)
    }

    pub fn link_primitives(first: usize, count: usize) -> u32 {
        Self::LEAF_BIT | (first << 3 | (count - 1)) as u32
    }

    /// The node whose boxes hold these. A place that is not in use has to repeat one that is.
    #[inline]
    pub fn around(boxes: &Boxes, children: u32) -> Self {
        let mut node = Self { children, ..Self::zeroed() };
        for (axis, [lows, highs]) in boxes.iter().enumerate() {
            let (least, greatest) = (reduce(lows, min), reduce(highs, max));
            let pad = max(-least, greatest) * GRID_PAD;
            let corner = shorten_down(least - pad);
            let exponent = ((greatest + pad - corner).abs() / 254.5).to_bits() >> 23;
            let exponent = (exponent + 1).max(LEAST_STEP);
            let per_step = f32::from_bits((254 - exponent) << 23);
            node.grid[axis] = corner.to_bits() | exponent;
            let [low_bytes, high_bytes] = &mut node.planes[axis];
            for child_index in 0..CHILDREN {
                low_bytes[child_index] =
                    nearest_byte((lows[child_index] - pad - corner) * per_step - 0.5);
                high_bytes[child_index] =
                    nearest_byte((highs[child_index] + pad - corner) * per_step + 0.5);
            }
        }
        node
    }
}

#[inline(always)]
fn reduce(lanes: &[f32; CHILDREN], pick: impl Fn(f32, f32) -> f32) -> f32 {
    let four: [f32; 4] = std::array::from_fn(|lane| pick(lanes[lane], lanes[lane + 4]));
    pick(pick(four[0], four[2]), pick(four[1], four[3]))
}

/// The greatest number up to `value` whose lowest eight bits are zero.
#[inline(always)]
fn shorten_down(value: f32) -> f32 {
    let away = if value.is_sign_negative() { 0xff } else { 0 };
    f32::from_bits((value.to_bits() + away) & !0xff)
}

/// Adding 1.5 · 2^23 leaves the nearest integer in the low bits, without a saturating conversion.
#[inline(always)]
fn nearest_byte(value: f32) -> u8 {
    (value + (3 << 22) as f32).to_bits() as u8
}
