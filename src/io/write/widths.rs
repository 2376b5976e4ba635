//! Rows of `.npy` whose columns of text have grown wider while they were written.

use std::io::{self, BufWriter, Read, Write};

/// Rows that were packed alike.
#[derive(Debug)]
pub(super) struct Run {
    /// The number of the row after its last.
    pub end: u64,
    /// The bytes of each cell.
    pub sizes: Vec<usize>,
}

/// Copies the rows of these `runs`, with each cell padded to its size in `sizes`.
pub(super) fn widen(
    rows: &mut impl Read,
    runs: &[Run],
    sizes: &[usize],
    output: &mut impl Write,
) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(super::BUFFER_BYTES, output);
    let mut start = 0;
    for run in runs {
        let mut row = vec![0; sizes.iter().sum()];
        for _ in start..run.end {
            let mut offset = 0;
            for (&old, &new) in run.sizes.iter().zip(sizes) {
                rows.read_exact(&mut row[offset..][..old])?;
                offset += new;
            }
            output.write_all(&row)?;
        }
        start = run.end;
    }
    output.flush()
}
