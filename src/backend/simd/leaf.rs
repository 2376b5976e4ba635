//! A tree's leaf as lanes.

use super::filter::{Filter, Primitives, Rows};
use super::lanes::Lanes;
use crate::bvh::{Link, WIDTH};
use crate::scene::{Tree, leaf_width};

/// The primitives of the leaf at `link`, and the lanes that hold one. The other lanes hold numbers
/// from neighbouring rows, which are finite and mean nothing.
#[inline(always)]
pub(super) fn load<V: Lanes, P: Primitives>(tree: &Tree, link: Link) -> (P::Lanes<V>, V::Mask) {
    let (slots, width) = (link.slots(), leaf_width(P::KIND));
    let count = slots.end - slots.start;
    let numbers = &tree.leaves[slots.start * width..][..count * width + WIDTH];
    (Filter::from_leaf(&Leaf { numbers, count, width }), V::first(count))
}

/// `numbers` holds `width` rows of `count`, and [`WIDTH`] more.
struct Leaf<'a> {
    numbers: &'a [f32],
    count: usize,
    width: usize,
}

impl<V: Lanes> Rows<V> for Leaf<'_> {
    #[inline(always)]
    fn row(&self, index: usize) -> V {
        // Both sides are constants, so this costs nothing.
        assert!(index < self.width);
        // SAFETY: `load` made `numbers` `width · count + WIDTH` long, so `WIDTH` numbers from
        // `index · count` on are within it; an array has its elements' alignment.
        V::load(unsafe { &*self.numbers.as_ptr().add(index * self.count).cast::<[f32; WIDTH]>() })
    }
}

/// The lanes whose bits are set, lowest first.
pub(super) struct SetLanes(pub u8);

impl Iterator for SetLanes {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let bits = self.0;
        self.0 &= bits.wrapping_sub(1);
        (bits != 0).then_some(bits.trailing_zeros() as usize % WIDTH)
    }
}
