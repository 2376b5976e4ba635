//! Sets of small numbers, as the bits of a word.

/// The positions of the set bits, lowest first.
pub(crate) struct SetBits(pub u64);

impl Iterator for SetBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let bits = self.0;
        self.0 &= bits.wrapping_sub(1);
        (bits != 0).then_some(bits.trailing_zeros() as usize % 64)
    }
}
