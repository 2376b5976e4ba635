//! LAS and LAZ. laspy wrote the files in `inputs/survey`.

use std::io::Cursor;

use bulkcast::Floats;
use bulkcast::io::{ErrorKind, Expect, Model, ModelReader, TableReader};
use laz::{LasZipCompressor, LazVlrBuilder};

use crate::support::{Random, assert_refused, drain, gzip, input, kept, table, warned};

const SIZES: [u16; 11] = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67];
const FILES: [&str; 2] = ["survey/format-3.laz", "survey/format-8-extra.laz"];

#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Plain,
    Chunks,
    VariableChunks,
}

/// LAS 1.4 with two extra bytes. Point n is stored as (n, -2n, n²), with the intensity n.
fn las(format: u8, count: i32, storage: Storage) -> Vec<u8> {
    let size = SIZES[usize::from(format)] + 2;
    let point = |n: i32| {
        let mut point = [n, -2 * n, n * n, n].map(i32::to_le_bytes).concat();
        point[14] = if format < 6 { 0o11 } else { 0x11 };
        point.resize(size.into(), 0);
        point
    };
    let mut file = vec![0; 375];
    let mut put = |at: usize, bytes: &[u8]| file[at..at + bytes.len()].copy_from_slice(bytes);
    put(0, b"LASF");
    put(24, &[1, 4]);
    put(94, &375_u16.to_le_bytes());
    put(96, &375_u32.to_le_bytes());
    put(104, &[format]);
    put(105, &size.to_le_bytes());
    put(131, &[0.5, 0.25, 0.001, 5e5, 4e6, -1.0].map(f64::to_le_bytes).concat());
    put(247, &i64::from(count).to_le_bytes());
    if storage == Storage::Plain {
        return [file, (0..count).flat_map(point).collect()].concat();
    }
    let builder = LazVlrBuilder::default().with_point_format(format, 2).unwrap();
    let builder = match storage {
        Storage::Chunks => builder.with_fixed_chunk_size(20),
        _ => builder.with_variable_chunk_size(),
    };
    let (description, mut body) = (builder.build(), Vec::new());
    description.write_to(&mut body).unwrap();
    let sizes = [22204, body.len() as u16].map(u16::to_le_bytes);
    file.extend([&b"\0\0laszip encoded\0\0"[..], sizes.as_flattened(), &[0; 32], &body].concat());
    let start = file.len() as u32;
    file[96..105]
        .copy_from_slice(&[&start.to_le_bytes()[..], &[1, 0, 0, 0, format | 128]].concat());
    let mut file = Cursor::new(file);
    file.set_position(start.into());
    let mut compressor = LasZipCompressor::new(file, description).unwrap();
    for n in 0..count {
        compressor.compress_one(&point(n)).unwrap();
        if storage == Storage::VariableChunks && n % 13 == 5 {
            compressor.finish_current_chunk().unwrap();
        }
    }
    compressor.done().unwrap();
    compressor.into_inner().into_inner()
}

fn points(count: i32) -> Vec<f64> {
    let point = |n: f64| [n * 0.5 + 5e5, -2.0 * n * 0.25 + 4e6, n * n * 0.001 - 1.0];
    (0..count).map(f64::from).flat_map(point).collect()
}

#[test]
fn every_point_format_is_read_plain_and_compressed() {
    for format in 0..=10 {
        for storage in [Storage::Plain, Storage::Chunks, Storage::VariableChunks] {
            let bytes = las(format, 45, storage);
            assert_eq!(table(gzip(&bytes), Expect::Points).unwrap(), points(45), "{format}");
            assert_eq!(kept(&bytes, "intensity"), (0..45).map(f64::from).collect::<Vec<_>>());
            let spheres = points(45).chunks(3).flat_map(|it| [it, &[2.0]].concat()).collect();
            let read = warned(ModelReader::new().radius(2.0), "bare", bytes);
            assert_eq!(read, (Model::Spheres(Floats::F64(spheres)), Vec::new()));
            assert!(table(las(format, 0, storage), Expect::Points).unwrap().is_empty());
        }
    }
    assert_eq!(table(las(0, 9000, Storage::Plain), Expect::Points).unwrap(), points(9000));
}

#[test]
fn fields_have_the_names_and_values_that_laspy_gives_them() {
    let column = |value: fn(f64) -> f64| (0..5).map(f64::from).map(value).collect::<Vec<_>>();
    for bytes in FILES.map(input) {
        let point = |n: f64| [n * 101.0 * 0.01 + 5e5, -n * 7.0 * 0.01 + 4e6, n * n * 0.001];
        let expected: Vec<_> = (0..5).map(f64::from).flat_map(point).collect();
        assert_eq!(table(&bytes, Expect::Points).unwrap(), expected);
        assert_eq!(kept(&bytes, "intensity"), column(|n| 1000.0 * n));
        assert_eq!(kept(&bytes, "classification"), column(|n| n + 2.0));
        assert_eq!(kept(&bytes, "return_number"), column(|n| n + 1.0));
        assert_eq!(kept(&bytes, "withheld"), column(|n| n % 2.0));
        assert_eq!(kept(&bytes, "gps_time"), column(|n| n + 0.5));
        assert_eq!(kept(&bytes, "blue"), column(|n| 3.0 * n));
    }
    assert_eq!(kept(input(FILES[1]), "nir"), column(|n| n + 9.0));
    assert_eq!(kept(input(FILES[1]), "tree"), column(|n| n + 40.0));
    assert_eq!(kept(input(FILES[1]), "height"), column(|n| 1.5 * n + 1.0));
}

#[test]
fn a_count_must_match_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let open = |storage, count: u64| {
        let (mut bytes, path) = (las(6, 45, storage), folder.path().join("c.las"));
        bytes[247..255].copy_from_slice(&count.to_le_bytes());
        std::fs::write(&path, &bytes).unwrap();
        (bytes, TableReader::open(path, Expect::Points))
    };
    let (bytes, opened) = open(Storage::Plain, u64::MAX);
    assert_refused(opened, None, "but it has room for 45");
    assert_refused(table(bytes, Expect::Points), None, "truncated");
    assert_refused(open(Storage::Chunks, u64::MAX).1, None, "its header promises");
    assert_refused(drain(open(Storage::Chunks, 60).1.unwrap(), 7), None, "damaged or truncated");
    assert!(open(Storage::Plain, 0).1.unwrap().warnings()[0].to_string().contains("room for 45"));
    let whole = las(6, 45, Storage::Chunks);
    assert_refused(table(&whole[..whole.len() - 40], Expect::Points), None, "table of chunks");
}

#[test]
fn a_bad_header_is_refused_by_its_cause() {
    let cases: [(usize, &[u8], _, _); 5] = [
        (104, &[11], ErrorKind::Unsupported, "point format 11"),
        (104, &[128], ErrorKind::Invalid, "LASzip record is missing"),
        (105, &[19], ErrorKind::Invalid, "takes 20 bytes"),
        (131, &[0; 8], ErrorKind::Invalid, "do not give coordinates"),
        (96, &[255; 4], ErrorKind::Invalid, "ends before its points"),
    ];
    for (at, changed, kind, cause) in cases {
        let mut bytes = las(0, 3, Storage::Plain);
        bytes[at..at + changed.len()].copy_from_slice(changed);
        let error = table(bytes, Expect::Points).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn damaged_files_are_refused_or_sound() {
    for bytes in [input(FILES[0]), input(FILES[1]), las(1, 5, Storage::Plain)] {
        for seed in 0..400 {
            let damaged = Random(seed).damage(&bytes);
            if let Ok(points) = table(&damaged, Expect::Points) {
                assert!(points.iter().all(|it| it.is_finite()), "seed {seed}");
            }
        }
    }
}
