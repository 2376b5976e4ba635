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

    /// Those of `value`, without zeros at the high end.
    #[inline(always)]
    pub fn of_two(value: u128) -> Self {
        let mut limbs = [0; INLINE];
        (limbs[0], limbs[1]) = (value as u64, (value >> 64) as u64);
        Self::Inline(u8::from(value != 0) + u8::from(limbs[1] != 0), limbs)
    }

    /// Removes the zeros at both ends, and returns how many were at the low one.
    #[inline(always)]
    pub fn trim(&mut self) -> usize {
        let limbs = &mut self[..];
        let (mut start, mut end) = (0, limbs.len());
        while end > 0 && limbs[end - 1] == 0 {
            end -= 1;
        }
        if end > 0 && limbs[0] == 0 {
            start = limbs.iter().take_while(|&&limb| limb == 0).count();
            limbs.copy_within(start..end, 0);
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
