//! Any bytes give an error or whole rows, and the same ones at every chunk size.

#![no_main]

mod panics;

use std::io::Cursor;

use bulkcast::Floats;
use bulkcast::io::{Expect, TableOptions};
use libfuzzer_sys::fuzz_target;

/// The options, what the rows are, and the columns to keep if the table has them.
type Request = (TableOptions, Expect, &'static [&'static str]);

fn read(bytes: &[u8], (options, expect, keep): &Request, chunk_rows: usize) -> Option<Vec<u64>> {
    let mut reader = options.open_reader("t", Cursor::new(bytes.to_vec()), *expect).ok()?;
    keep.iter().for_each(|name| _ = reader.keep(name));
    let (mut chunk, mut bits) = (Floats::default(), Vec::new());
    loop {
        let rows = reader.read_chunk(&mut chunk, chunk_rows).ok()?;
        let width = reader.layout().columns().len();
        assert_eq!(chunk.len(), rows * width);
        if rows == 0 {
            reader.warnings();
            return Some(bits);
        }
        for row in 0..rows {
            let cells = (row * width..(row + 1) * width).map(|at| chunk.get(at));
            let kept = reader.kept().iter().map(|column| column.number(row));
            bits.extend(cells.chain(kept).flatten().map(f64::to_bits));
        }
    }
}

fuzz_target!(|bytes: &[u8]| {
    panics::allow_those_of_decoders();
    let plain = [
        Expect::Rays,
        Expect::Segments,
        Expect::Points,
        Expect::Primitives,
        Expect::Poses,
        Expect::PointsWithNormals,
        Expect::Directions,
    ];
    let with_options: [Request; 3] = [
        (TableOptions::new().missing_as_nan(true), Expect::Points, &["1", "id", "4", "20"]),
        (TableOptions::new().columns(["3", "1", "2"]), Expect::Points, &["x"]),
        (TableOptions::new().columns(["a", "b"]).missing_as_nan(true), Expect::Segments, &["a"]),
    ];
    let plain = plain.map(|expect| (TableOptions::new(), expect, &[][..]));
    for request in plain.iter().chain(&with_options) {
        if let Some(bits) = read(bytes, request, usize::MAX) {
            assert_eq!(read(bytes, request, 2), Some(bits));
        }
    }
});
