//! Any bytes give an error or whole rows, and the same ones at every chunk size.

#![no_main]

use std::io::Cursor;

use bulkcast::Floats;
use bulkcast::io::{Expect, TableReader};
use libfuzzer_sys::fuzz_target;

fn read(bytes: &[u8], expect: Expect, chunk_rows: usize) -> Option<Vec<u64>> {
    let mut reader = TableReader::from_reader("t", Cursor::new(bytes.to_vec()), expect).ok()?;
    let (mut chunk, mut bits) = (Floats::default(), Vec::new());
    loop {
        let rows = reader.read_chunk(&mut chunk, chunk_rows).ok()?;
        assert_eq!(chunk.len(), rows * reader.layout().columns().len());
        if rows == 0 {
            return Some(bits);
        }
        bits.extend((0..chunk.len()).filter_map(|at| chunk.get(at)).map(f64::to_bits));
    }
}

fuzz_target!(|bytes: &[u8]| {
    for expect in [
        Expect::Rays,
        Expect::Segments,
        Expect::Points,
        Expect::Primitives,
        Expect::Poses,
        Expect::PointsWithNormals,
        Expect::Directions,
    ] {
        if let Some(bits) = read(bytes, expect, usize::MAX) {
            assert_eq!(read(bytes, expect, 2), Some(bits));
        }
    }
});
