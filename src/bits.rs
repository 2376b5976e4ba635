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

/// The lowest `count` bits, of at most 64.
#[inline(always)]
pub(crate) fn first_bits(count: usize) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

/// A bit for each of up to 64 `values` that passes `test`.
#[inline(always)]
pub(crate) fn bits_where<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> u64 {
    // Loops of a known length vectorise.
    let half = |values: &[T]| {
        values.iter().enumerate().fold(0, |bits, (at, &value)| bits | u32::from(test(value)) << at)
    };
    match values.as_chunks::<32>() {
        ([low, high], _) => u64::from(half(low)) | u64::from(half(high)) << 32,
        _ => values.iter().rev().fold(0, |bits, &value| bits << 1 | u64::from(test(value))),
    }
}

/// Writes a truth value for each of the lowest bits, up to 64.
#[inline(always)]
pub(crate) fn spread_bits(bits: u64, out: &mut [bool]) {
    static TRUTHS: [[bool; 8]; 256] = {
        let mut table = [[false; 8]; 256];
        let mut at = 0;
        while at < 256 * 8 {
            table[at / 8][at % 8] = (at / 8) >> (at % 8) & 1 == 1;
            at += 1;
        }
        table
    };
    let truths = bits.to_le_bytes().map(|byte| TRUTHS[usize::from(byte)]);
    match <&mut [bool; 64]>::try_from(&mut *out) {
        Ok(whole) => whole.copy_from_slice(truths.as_flattened()),
        Err(_) => out.copy_from_slice(&truths.as_flattened()[..out.len()]),
    }
}
