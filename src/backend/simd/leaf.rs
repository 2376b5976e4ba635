//! A tree's leaf as lanes.

use super::filter::{Primitives, Rows};
use super::lanes::TreeLanes;
use crate::bvh::{Link, WIDTH};
use crate::scene::{Tree, leaf_width};

/// `width` rows of `count` numbers. Lanes beyond `count` hold numbers from neighbouring rows, which are
/// finite and mean nothing.
pub(super) struct Leaf<'a> {
    /// The rows, and [`WIDTH`] more numbers.
    numbers: &'a [f32],
    count: usize,
    width: usize,
}

impl<'a> Leaf<'a> {
    #[inline(always)]
    pub fn new<P: Primitives>(tree: &'a Tree, link: Link) -> Self {
        let (slots, width) = (link.slots(), leaf_width(P::KIND));
        let numbers = &tree.leaves[slots.start * width..slots.end * width + WIDTH];
        Self { numbers, count: slots.end - slots.start, width }
    }

    /// A bit for each lane that holds a primitive.
    #[inline(always)]
    pub fn present(&self) -> u64 {
        !(u64::MAX << self.count)
    }

    #[inline(always)]
    pub fn numbers(&self, row: usize) -> &'a [f32; WIDTH] {
        // Both sides are constants, so this costs nothing.
        assert!(row < self.width);
        // SAFETY: `new` made `numbers` `width · count + WIDTH` long, so `WIDTH` numbers from
        // `row · count` on are within it; an array has its elements' alignment.
        unsafe { &*self.numbers.as_ptr().add(row * self.count).cast() }
    }
}

impl<V: TreeLanes> Rows<V> for Leaf<'_> {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        V::load(self.numbers(index))
    }
}
