//! Stages many rays as they enter a frame, in loops that vectorise.

use std::ops::Range;

use crate::backends::stage::{Line, StagedRay, StagedRays};
use crate::driver::TILE;
use crate::geom::Frame;

const BLOCK: usize = 32;

/// The [numbers](Line::numbers) of some lines. It belongs on the stack, where the compiler sees that no staged
/// column overlaps it.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct LineBlock([[f64; BLOCK]; 10]);

impl LineBlock {
    /// Stages each of these `rows` from its `line`. Returns whether none needs `f64`.
    #[inline(always)]
    pub fn stage(
        &mut self,
        frame: Frame,
        rows: Range<usize>,
        line: impl Fn(usize) -> Line,
        out: &mut StagedRays,
    ) -> bool {
        let (end, mut out_of_range) = (rows.end.min(TILE), 0);
        for first in (rows.start..end).step_by(BLOCK) {
            // The further limits change nothing, but spare the loops their bounds checks.
            let (first, len) = (first.min(TILE), BLOCK.min(end - first));
            let len = len.min(TILE - first);
            for at in 0..len {
                let numbers = line(first + at).numbers();
                for column in 0..numbers.len() {
                    self.0[column][at] = numbers[column];
                }
            }
            for at in 0..len {
                let ray = StagedRay::entering(&frame, &Line::from_numbers(row_of(&self.0, at)));
                out.set(first + at, &ray);
                out_of_range |= u64::from(ray.unit == 0.0);
            }
        }
        out_of_range == 0
    }
}

#[inline(always)]
pub(super) fn row_of<const N: usize, const LEN: usize>(
    columns: &[[f64; LEN]; N],
    row: usize,
) -> [f64; N] {
    let mut numbers = [0.0; N];
    for at in 0..N {
        numbers[at] = columns[at][row];
    }
    numbers
}
