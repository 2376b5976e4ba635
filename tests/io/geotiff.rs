//! GeoTIFF. GDAL wrote the files in `inputs/survey`: 20 × 18 cells of 2 m, whose heights are
//! 100 + 3 × row + column, with none in row 5 of column 17.

use std::collections::BTreeMap;

use bulkcast::io::{ErrorKind, Model, ModelReader};

use crate::support::{Random, assert_refused, gzip, input, mesh, model, normal, triangles};
use crate::support::{warned, widen};

const FILES: [&str; 8] = [
    "alpha-planar.tif",
    "bigtiff-point.tif",
    "overview-mask.tif",
    "packbits-white-is-zero.tif",
    "scaled.tif",
    "strips-lzw-big-endian.tif",
    "tiles-float-predictor.tif",
    "tiles-lzw.tif",
];

#[derive(Clone, Copy)]
enum Value {
    Shorts(&'static [u16]),
    Long(u32),
    Doubles(&'static [f64]),
    Text(&'static str),
    Absent,
}
use Value::{Absent, Doubles, Long, Shorts, Text};

/// One strip of 2 × 2 heights, 10 apart from a corner at (100, 200), with some tags changed.
fn tiff(heights: &[i16], changes: &[(u16, Value)]) -> Vec<u8> {
    let mut tags = BTreeMap::from([
        (256, Long(2)),
        (257, Long(2)),
        (258, Shorts(&[16])),
        (262, Shorts(&[1])),
        (273, Long(8)),
        (279, Long(2 * heights.len() as u32)),
        (339, Shorts(&[2])),
        (33550, Doubles(&[10.0, 10.0, 0.0])),
        (33922, Doubles(&[0.0, 0.0, 0.0, 100.0, 200.0, 0.0])),
    ]);
    tags.extend(changes.iter().copied());
    let mut file = b"II*\0....".to_vec();
    file.extend(heights.iter().flat_map(|it| it.to_le_bytes()));
    let mut entries = Vec::new();
    for (tag, value) in tags {
        let (kind, count, mut bytes): (u16, _, Vec<u8>) = match value {
            Shorts(all) => (3, all.len(), all.iter().flat_map(|it| it.to_le_bytes()).collect()),
            Long(one) => (4, 1, one.to_le_bytes().into()),
            Doubles(all) => (12, all.len(), all.iter().flat_map(|it| it.to_le_bytes()).collect()),
            Text(text) => (2, text.len() + 1, [text.as_bytes(), &[0]].concat()),
            Absent => continue,
        };
        if bytes.len() > 4 {
            let place = (file.len() as u32).to_le_bytes().into();
            file.extend(std::mem::replace(&mut bytes, place));
        }
        bytes.resize(4, 0);
        let head = [tag, kind, count as u16, 0].map(u16::to_le_bytes);
        entries.extend([head.as_flattened(), &bytes].concat());
    }
    let directory = (file.len() as u32).to_le_bytes();
    file[4..8].copy_from_slice(&directory);
    [&file[..], &(entries.len() as u16 / 12).to_le_bytes(), &entries, &[0; 4]].concat()
}

#[test]
fn every_way_to_store_a_grid_gives_the_same_terrain() {
    let cells = (0..18).flat_map(|row| (0..20).map(move |column| (row, column)));
    let vertex =
        |(row, column)| [500_001 + 2 * column, 3_999_999 - 2 * row, 100 + 3 * row + column];
    let expected: Vec<_> =
        cells.filter(|&it| it != (5, 17)).flat_map(vertex).map(f64::from).collect();
    for name in FILES {
        let bytes = input(&format!("survey/{name}"));
        let (read, warnings) = warned(ModelReader::new(), name, &bytes);
        assert!(warnings.is_empty(), "{warnings:?}");
        assert_eq!(widen(&mesh("bare", gzip(&bytes)).vertices), expected, "{name}");
        let triangles = triangles(&read);
        assert_eq!(triangles.len(), 2 * 19 * 17 - 4);
        assert!(triangles.into_iter().all(|it| normal(it)[2] == 4.0));
        let path = format!("{}/tests/io/inputs/survey/{name}", env!("CARGO_MANIFEST_DIR"));
        assert_eq!(Model::read(path).unwrap(), read);
    }
}

#[test]
fn tags_place_the_cells_and_doubts_get_a_warning() {
    const TURNED: &[f64] = &[6., 8., 0., 100., 8., -6., 0., 200., 0., 0., 0., 0., 0., 0., 0., 1.];
    let usual = [105.0, 195.0, 1.0, 115.0, 185.0, 4.0];
    // The first vertex and the last, and any warning.
    const FEET: &[u16] = &[1, 1, 0, 2, 3076, 0, 1, 9001, 4099, 0, 1, 9003];
    let cases: [(&[_], _, _); 10] = [
        (&[], usual, None),
        (&[(34735, Shorts(FEET))], usual, Some("another unit")),
        (&[(33922, Doubles(&[1.0, 2.0, 0.0, 110.0, 180.0, 0.0]))], usual, None),
        (&[(34735, Shorts(&[1, 1, 0, 1, 1025, 0, 1, 2]))], [100., 200., 1., 110., 190., 4.], None),
        (&[(33550, Absent), (34264, Doubles(TURNED))], [107., 201., 1., 121., 203., 4.], None),
        (
            &[
                (33550, Doubles(&[10.0, 10.0, 0.5])),
                (34735, Shorts(&[1, 1, 0, 1, 4096, 0, 1, 5703])),
            ],
            [105.0, 195.0, 0.5, 115.0, 185.0, 2.0],
            None,
        ),
        (&[(33550, Doubles(&[10.0, -10.0, 0.0]))], usual, Some("northernmost")),
        (&[(34735, Shorts(&[1, 1, 0, 1, 1024, 0, 1, 2]))], usual, Some("degrees")),
        (&[(33550, Absent), (33922, Absent)], [0., 1., 1., 1., 0., 4.], Some("no georeferencing")),
        (&[(279, Long(0))], [105.0, 195.0, 0.0, 115.0, 185.0, 0.0], None),
    ];
    for (changes, ends, warning) in cases {
        let bytes = tiff(&[1, 2, 3, 4], changes);
        let vertices = widen(&mesh("g.tif", &bytes).vertices);
        assert_eq!([&vertices[..3], &vertices[9..]].concat(), ends);
        let (model, warnings) = warned(ModelReader::new(), "g.tif", bytes);
        assert!(triangles(&model).into_iter().all(|it| normal(it)[2] > 0.0));
        assert_eq!(warnings.len(), warning.iter().len(), "{warnings:?}");
        assert!(warning.is_none_or(|it| warnings[0].contains(it)), "{warnings:?}");
    }
}

#[test]
fn further_bands_and_undeclared_fillers_get_a_warning() {
    let bands = tiff(&[1, 9, 2, 9, 3, 9, 4, 9], &[(277, Shorts(&[2]))]);
    let (model, warnings) = warned(ModelReader::new(), "g.tif", bands);
    assert_eq!(model, Model::Mesh(mesh("g.tif", tiff(&[1, 2, 3, 4], &[]))));
    assert!(warnings[0].contains("the first of 2 bands"));
    let warnings = warned(ModelReader::new(), "g.tif", tiff(&[1, -32768, 3, 4], &[])).1;
    assert!(warnings[0].contains("-a_nodata -32768"));
}

#[test]
fn the_largest_double_means_no_data_however_it_is_written() {
    let bytes = [1.0, f64::MIN, 3.0, 4.0].map(f64::to_le_bytes).concat();
    let halves = Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| i16::from_le_bytes(it)));
    for text in ["-1.7976931348623e+308", "-1.79769313486232e+308"] {
        let tags = [(258, Shorts(&[64])), (339, Shorts(&[3])), (42113, Text(text))];
        let (model, warnings) = warned(ModelReader::new(), "g.tif", tiff(&halves, &tags));
        assert_eq!((triangles(&model).len(), warnings.len()), (1, 0), "{text}");
    }
}

#[test]
fn what_cannot_be_read_is_refused_by_its_cause() {
    use ErrorKind::{Invalid, Limit, Unsupported};
    let cases: [(&[_], _, _); 9] = [
        (&[(259, Shorts(&[50000]))], Unsupported, "Zstandard is not read; convert it with"),
        (&[(259, Shorts(&[34887]))], Unsupported, "LERC"),
        (&[(258, Shorts(&[12]))], Unsupported, "12 bits"),
        (&[(33550, Absent), (33922, Doubles(&[0.0; 18]))], Unsupported, "control points"),
        (&[(256, Long(u32::MAX)), (257, Long(u32::MAX))], Limit, "the limit is 400 million"),
        (&[(256, Long(20_000)), (257, Long(20_000)), (279, Long(0))], Limit, "cells a byte"),
        (&[(256, Long(20_000)), (257, Long(20_000)), (259, Shorts(&[8]))], Invalid, "cannot hold"),
        (&[(273, Long(1 << 20))], Invalid, "truncated"),
        (&[(259, Shorts(&[8]))], Invalid, "damaged"),
    ];
    for (changes, kind, cause) in cases {
        let error = model("g.tif", tiff(&[1, 2, 3, 4], changes)).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(cause), "{error}");
    }
    assert_refused(model("g.tif", [0; 200]), None, "does not start as a TIFF");
}

#[test]
fn damaged_files_are_refused_or_sound() {
    for name in FILES {
        let bytes = input(&format!("survey/{name}"));
        for seed in 0..300 {
            let mut random = Random(seed);
            if let Ok(Model::Mesh(mesh)) = model(name, random.damage(&bytes)) {
                assert!(widen(&mesh.vertices).iter().all(|it| it.is_finite()), "{name}, {seed}");
            }
            let cut = model(name, &bytes[..4 + random.below(bytes.len() / 2)]);
            assert!(cut.is_err(), "{name}, {seed}");
        }
    }
}
