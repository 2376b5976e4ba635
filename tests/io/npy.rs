//! `.npy` tables.

use std::fs;

use bulkcast::Precision;
use bulkcast::io::Expect::{Points, Primitives, Rays};
use bulkcast::io::TableReader;

use crate::samples::{npy, singles};
use crate::support::{assert_refused, drain, gzip, reader, table};

/// The number that a file holds at a position.
type ValueAt = fn(u32) -> u32;

/// The bytes of a value in a NumPy type.
fn encode(descr: &str, value: f64) -> Vec<u8> {
    let mut bytes = match &descr[1..] {
        "f4" => (value as f32).to_le_bytes().to_vec(),
        "f8" => value.to_le_bytes().to_vec(),
        other => (value as i64).to_le_bytes()[..other[1..].parse().unwrap()].to_vec(),
    };
    if descr.starts_with('>') {
        bytes.reverse();
    }
    bytes
}

#[test]
fn every_type_and_order_gives_the_same_triangles() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let expected: Vec<_> = (0..45).map(f64::from).collect();
    for descr in
        ["<f4", ">f4", "<f8", ">f8", "|i1", "|u1", ">i2", "<u2", "<i4", ">u4", ">i8", "<u8"]
    {
        let orders: [(bool, &str, ValueAt); 4] = [
            (false, "(5, 9)", |at| at),
            (false, "(5, 3, 3)", |at| at),
            (true, "(5, 9)", |at| at % 5 * 9 + at / 5),
            (true, "(5, 3, 3)", |at| at % 5 * 9 + at / 5 % 3 * 3 + at / 15),
        ];
        for (fortran, shape, value) in orders {
            let data: Vec<_> = (0..45).flat_map(|at| encode(descr, value(at).into())).collect();
            let bytes = npy(&format!("'{descr}'"), fortran, shape, &data);
            fs::write(&file, &bytes).unwrap();
            let reader = TableReader::open(&file, Primitives).unwrap();
            assert_eq!(reader.precision() == Precision::F32, descr.ends_with("f4"));
            assert_eq!(drain(reader, 2).unwrap(), expected, "{descr} {fortran} {shape}");
            assert_eq!(table(gzip(bytes), Primitives).unwrap(), expected);
        }
    }
}

#[test]
fn a_chunk_may_span_many_blocks() {
    let expected: Vec<_> = (0..300_000).map(f64::from).collect();
    let columns: Vec<_> =
        (0..300_000).map(|at| f64::from(at % 100_000 * 3 + at / 100_000)).collect();
    for (fortran, values) in [(false, &expected), (true, &columns)] {
        let bytes = npy("'<f4'", fortran, "(100000, 3)", &singles(values));
        assert!(drain(reader(bytes, Points).unwrap(), 70_000).unwrap() == expected);
    }
}

#[test]
fn fields_of_a_structured_array_are_selected_by_name() {
    let descr = "[('z', '<f4'), ('id', '<U1'), ('y', '>i2'), ('x', '<f8')]";
    let row = [encode("<f4", 3.0), vec![7; 4], encode(">i2", -2.0), encode("<f8", 0.1)].concat();
    let bytes = npy(descr, false, "(3,)", &row.repeat(3));
    assert_eq!(table(bytes, Points).unwrap(), [0.1, -2.0, 3.0].repeat(3));
}

#[test]
fn headers_of_python_2_and_other_writers_are_read() {
    let values = [1.0, 2.0, 3.0];
    let native: Vec<_> = values.iter().flat_map(|&value| f64::to_ne_bytes(value)).collect();
    for (descr, shape) in [("'=f8'", "(1L, 3L)"), ("\"|f8\"", "(3)"), ("'=f8'", "[1,\r\n 3]")] {
        assert_eq!(table(npy(descr, false, shape, &native), Points).expect(shape), values);
    }
}

#[test]
fn other_fields_may_have_any_name_and_type() {
    let others = [("<M8", 8), ("<m8[10ms]", 8), ("<f12", 12), ("|V3", 3), ("=U2", 8), ("|b1", 1)];
    for (other, size) in others {
        let descr = format!("[(\"~'s\\\", '{other}'), ('x', '<f4'), ('y', '<f4'), ('z', '<f4')]");
        let mut bytes = npy(&descr, false, "(1,)", &vec![0; size]);
        // NumPy writes a name in Latin-1 if it can.
        *bytes[10..].iter_mut().find(|byte| **byte == b'~').unwrap() = 0xe9;
        bytes.extend(singles(&[1.0, 2.0, 3.0]));
        assert_eq!(table(bytes, Points).expect(other), [1.0, 2.0, 3.0]);
    }
}

#[test]
fn a_vector_is_one_row_and_an_empty_array_none() {
    let values = [1.0, 2.0, 3.0];
    assert_eq!(table(npy("'<f4'", false, "(3,)", &singles(&values)), Points).unwrap(), values);
    for shape in ["(0,)", "(0, 6)"] {
        assert_eq!(table(npy("'<f8'", true, shape, &[]), Rays).unwrap(), [0.0; 0]);
    }
}

#[test]
fn bad_arrays_are_refused() {
    let huge = "(4611686018427387903, 3)";
    let integers = [0, 0, 0, 0, i64::MAX, 0].map(i64::to_le_bytes).concat();
    let cases = [
        (npy("'<i8'", false, "(2, 3)", &integers), "row 1: 9223372036854775807 is an integer"),
        (npy("'<f4'", false, huge, &[0; 12]), "truncated"),
        (npy("'<f4'", true, huge, &[0; 12]), "truncated"),
        (npy("'<f4'", false, "(1, 3)", &[0; 13]), "holds more"),
        (npy("'<f4'", false, "(3, 5)", &[0; 60]), "shape is (3, 5)"),
        (npy("'<f4'", false, "(1, 3, 9223372036854775807)", &[]), "shape is"),
        (npy("'<c8'", false, "(1, 3)", &[0; 24]), "`<c8` is not"),
        (npy("'|O'", false, "(1, 3)", &[]), "`|O` is not"),
        (npy(&"[".repeat(9999), false, "(1, 3)", &[]), "malformed"),
        (npy("'float32'", false, "(1, 3)", &[0; 12]), "malformed: invalid type string"),
        (
            npy("[('x', '<f4', (99,)), ('y', '<f4'), ('z', '<f4')]", false, "(0,)", &[]),
            "that shape",
        ),
        // Each of these would make `npyz` panic or overflow its stack.
        (npy("'<f4'", false, "(9223372036854775807, 3)", &[]), "shape is too large"),
        (npy("'<f4'", false, "(0, 4294967296, 4294967296)", &[]), "shape is too large"),
        (npy("'<f4'", false, &format!("(1e0+{},)", "9".repeat(400)), &[]), "not a 64-bit count"),
        (npy(&format!("[('x', '<f4', ({}))]", "1,".repeat(30_000)), false, "(1,)", &[]), "large"),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    for (bytes, cause) in cases {
        fs::write(&file, &bytes).unwrap();
        for reader in [TableReader::open(&file, Points), reader(bytes, Points)] {
            assert_refused(reader.and_then(|reader| drain(reader, usize::MAX)), None, cause);
        }
    }
}
