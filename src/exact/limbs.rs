//! The digits of a big number.

use std::ops::{Deref, DerefMut};

/// So many serve a determinant of ordinary coordinates without allocating.
const INLINE: usize = 6;

/// Digits of 64 bits, the lowest first.
#[derive(Clone, Debug)]
pub(super) enum Limbs {
    Inline(u8, [u64; INLINE]),
    Heap(Vec<u64>),
}

impl Limbs {
    #[inline]
    pub fn zeros(len: usize) -> Self {
        if len <= INLINE { Self::Inline(len as u8, [0; INLINE]) } else { Self::Heap(vec![0; len]) }
    }

    #[inline]
    pub fn of(limbs: &[u64]) -> Self {
        let mut all = Self::zeros(limbs.len());
        all.copy_from_slice(limbs);
        all
    }

    /// Removes the zeros at both ends, and returns how many were at the low one.
    #[inline]
    pub fn trim(&mut self) -> usize {
        let end = self.iter().rposition(|&limb| limb != 0).map_or(0, |last| last + 1);
        let start = self[..end].iter().position(|&limb| limb != 0).unwrap_or(0);
        if start > 0 {
            self.copy_within(start..end, 0);
        }
        match self {
            Self::Inline(len, _) => *len = (end - start) as u8,
            Self::Heap(limbs) => limbs.truncate(end - start),
        }
        start
    }
}

impl Deref for Limbs {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        match self {
            Self::Inline(len, limbs) => &limbs[..usize::from(*len)],
            Self::Heap(limbs) => limbs,
        }
    }
}

impl DerefMut for Limbs {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u64] {
        match self {
            Self::Inline(len, limbs) => &mut limbs[..usize::from(*len)],
            Self::Heap(limbs) => limbs,
        }
    }
}
