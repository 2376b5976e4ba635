//! The layout of a node, which every backend reads.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::Bounds;
use crate::vector::{Each, max, min};

/// The most children of a node, and the most primitives of a leaf.
pub(crate) const WIDTH: usize = 8;

/// The most primitives of one tree: a [`Link`] can address as many leaves, short of [`Link::NONE`].
pub(crate) const MAX_BOXES: usize = (1 << 28) - WIDTH;

/// A child of a node.
///
/// | Bits | Node | Leaf |
/// |---|---|---|
/// | 31 | 0 | 1 |
/// | 30–3 | index, in bits 30–0 | index |
/// | 2–0 | | slots in use − 1 |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Link(pub u32);

impl Link {
    pub const LEAF_BIT: u32 = 1 << 31;
    pub const ROOT: Self = Self(0);
    /// No child.
    pub const NONE: Self = Self(u32::MAX);

    pub fn to_node(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn to_leaf(index: usize, used: usize) -> Self {
        Self(Self::LEAF_BIT | (index << 3 | (used - 1)) as u32)
    }

    /// Also true of [`NONE`](Self::NONE).
    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.0 >= Self::LEAF_BIT
    }

    #[inline(always)]
    pub fn node(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub fn leaf(self) -> usize {
        (self.0 & !Self::LEAF_BIT) as usize / WIDTH
    }

    /// A leaf's slots that are in use.
    #[inline(always)]
    pub fn slots(self) -> Range<usize> {
        self.leaf() * WIDTH..(self.0 & !Self::LEAF_BIT) as usize + 1
    }

    /// A bit for each of those.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn lanes(self) -> u64 {
        (2 << (self.0 & 7)) - 1
    }
}

/// Which way a ray moves along an axis, as the offset in bytes of the planes that it reaches first.
#[derive(Clone, Copy, PartialEq, Eq, Zeroable)]
#[repr(u8)]
#[cfg(feature = "simd")]
pub(crate) enum DirSign {
    Positive = 0,
    Negative = size_of::<[f32; WIDTH]>() as u8,
}

#[cfg(feature = "simd")]
impl DirSign {
    /// That of a direction's component, or of its reciprocal.
    #[inline(always)]
    pub fn of(speed: f32) -> Self {
        if speed.is_sign_negative() { Self::Negative } else { Self::Positive }
    }

    /// A number whose bit `axis` is set if the ray falls along it.
    #[inline(always)]
    pub fn octant([x, y, z]: [Self; 3]) -> usize {
        let falls = |dir_sign: Self| u8::from(dir_sign == Self::Negative);
        (falls(x) | falls(y) << 1 | falls(z) << 2).into()
    }

    /// The least and the greatest coordinate, in the order that the ray passes them.
    #[inline(always)]
    pub fn order(self, [low, high]: [f32; 2]) -> [f32; 2] {
        if self == Self::Negative { [high, low] } else { [low, high] }
    }
}

/// Up to [`WIDTH`] children and their boxes, in 256 bytes. Unused places have [`Bounds::EMPTY`] and
/// [`Link::NONE`]. In a [`Bvh`](super::Bvh) they come last.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Node {
    /// `planes[axis][0]` holds each child's least coordinate, and `planes[axis][1]` its greatest.
    pub planes: [[[f32; WIDTH]; 2]; 3],
    pub children: [Link; WIDTH],
    /// For each [octant](DirSign::octant) of directions, all eight places
    /// from the farthest to the nearest: four bits each, the farthest lowest.
    pub orders: [u32; 8],
}

impl Node {
    pub fn child_count(&self) -> usize {
        self.children.iter().position(|&link| link == Link::NONE).unwrap_or(WIDTH)
    }

    /// The places from the farthest to the nearest, for rays of `octant`.
    #[inline(always)]
    pub fn far_to_near(&self, octant: usize) -> impl DoubleEndedIterator<Item = usize> + use<> {
        let order = self.orders[octant];
        (0..WIDTH).map(move |rank| (order >> (4 * rank)) as usize % WIDTH)
    }

    /// The planes on `axis` that a ray reaches first, and those that it reaches last.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn near_and_far(&self, axis: usize, dir_sign: DirSign) -> [&[f32; WIDTH]; 2] {
        let (planes, near) = (self.planes[axis].as_ptr(), dir_sign as usize);
        // SAFETY: each offset is 0 or the size of one of the two arrays.
        unsafe { [&*planes.byte_add(near), &*planes.byte_add(near ^ DirSign::Negative as usize)] }
    }

    /// The box around all children.
    #[inline]
    pub fn around(&self) -> Bounds {
        // By halves, so that the steps do not wait for each other.
        #[inline(always)]
        fn reduce(all: &[f32; WIDTH], pick: impl Fn(f32, f32) -> f32) -> f32 {
            let [a, b, c, d, e, f, g, h] = *all;
            pick(pick(pick(a, e), pick(c, g)), pick(pick(b, f), pick(d, h)))
        }
        let mut all = Bounds::EMPTY;
        for (axis, [lows, highs]) in self.planes.iter().enumerate() {
            (all.min[axis], all.max[axis]) = (reduce(lows, min), reduce(highs, max));
        }
        all
    }

    #[inline]
    pub fn set_child_bounds(&mut self, child_index: usize, bounds: Bounds) {
        for (axis, [lows, highs]) in self.planes.iter_mut().enumerate() {
            (lows[child_index], highs[child_index]) = (bounds.min[axis], bounds.max[axis]);
        }
    }

    /// A node of these children, with orders by their centres.
    pub fn of(children: &[(Link, Bounds)]) -> Self {
        let mut node = Self { children: [Link::NONE; WIDTH], ..Self::zeroed() };
        node.set_bounds(&[Bounds::EMPTY; WIDTH]);
        for (child_index, &(link, bounds)) in children.iter().enumerate() {
            node.children[child_index] = link;
            node.set_child_bounds(child_index, bounds);
        }
        let centers = node.planes.map(|[lows, highs]| -> [f32; WIDTH] {
            std::array::from_fn(|at| lows[at] + highs[at])
        });
        for octant in 0..4 {
            let [x, y] = [0, 1].each(|axis| if octant >> axis & 1 == 1 { -1.0 } else { 1.0 });
            let depths: [f32; WIDTH] =
                std::array::from_fn(|at| x * centers[0][at] + y * centers[1][at] + centers[2][at]);
            for (at, &depth) in depths.iter().enumerate() {
                let is_farther =
                    |other: usize| depths[other] > depth || depths[other] == depth && other < at;
                let rank = (0..WIDTH).filter(|&other| is_farther(other)).count();
                node.orders[octant] |= (at as u32) << (4 * rank);
                node.orders[7 - octant] |= (at as u32) << (4 * (WIDTH - 1 - rank));
            }
        }
        node
    }

    #[inline]
    pub fn bounds(&self, child_index: usize) -> Bounds {
        let corner = |side: usize| {
            let [x, y, z] = self.planes.each_ref().each(|planes| planes[side][child_index]);
            [x, y, z, 0.0]
        };
        Bounds { min: corner(0), max: corner(1) }
    }

    pub(super) fn set_bounds(&mut self, bounds: &[Bounds; WIDTH]) {
        for (axis, planes) in self.planes.iter_mut().enumerate() {
            *planes = [bounds.map(|child| child.min[axis]), bounds.map(|child| child.max[axis])];
        }
    }
}
