//! OBJ, STL, PLY, OFF and tables as scenes.

use std::fs;

use bulkcast::io::{ErrorKind, Model};
use bulkcast::{Floats, Precision};

use crate::samples::{self, OBJ, OFF, PLY, STL, TRIANGLE};
use crate::support::{assert_refused, gzip, mesh, model, triangles};

#[test]
fn every_format_is_read_by_name_by_content_and_gzipped() {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in samples::meshes() {
        let zipped = gzip(&bytes);
        let (upper, gz) = (name.to_uppercase(), format!("{name}.gz"));
        for (name, bytes) in
            [(&*upper, &bytes), ("bare", &bytes), (&gz, &zipped), ("bare", &zipped)]
        {
            let path = folder.path().join(name);
            fs::write(&path, bytes).unwrap();
            assert_eq!(triangles(&Model::read(&path).unwrap()), [TRIANGLE], "{name}");
            assert_eq!(triangles(&model(name, bytes).unwrap()), [TRIANGLE], "{name}");
        }
    }
}

#[test]
fn binary_singles_stay_single_and_text_is_double() {
    for (name, bytes) in samples::meshes() {
        let precision = match model(name, bytes).unwrap() {
            Model::Mesh(mesh) => mesh.vertices.precision(),
            Model::Triangles(values) => values.precision(),
            other => panic!("{other:?}"),
        };
        let single = name.starts_with("binary") || name.ends_with("gltf");
        assert_eq!(precision == Precision::F32, single, "{name}");
    }
}

#[test]
fn text_formats_take_any_line_end_and_encoding() {
    let gltf = samples::gltf(&TRIANGLE).to_string();
    let texts = [("m.obj", OBJ), ("m.off", OFF), ("m.stl", STL), ("m.ply", PLY), ("m.gltf", &gltf)];
    for (name, text) in texts {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [marked.into_bytes(), utf16, text.replace('\n', "\r").into_bytes()] {
            assert_eq!(triangles(&model(name, &bytes).unwrap()), [TRIANGLE], "{name}");
            assert_eq!(triangles(&model("bare", &bytes).unwrap()), [TRIANGLE], "{name}");
        }
    }
}

#[test]
fn a_byte_order_mark_inside_a_joined_file_hides_no_vertex() {
    let joined = "\u{feff}v 0 0 0.5\n\u{feff}v 2 0 0.5\nv 0 3 0.5\nv 9 9 9\nf 1 2 3\n";
    assert_eq!(triangles(&model("m.obj", joined).unwrap()), [TRIANGLE]);
}

#[test]
fn every_truncation_of_a_binary_file_is_refused() {
    for (name, bytes) in samples::meshes() {
        let cut =
            if name.starts_with("binary") { vec![gzip(&bytes), bytes] } else { vec![gzip(bytes)] };
        for bytes in cut {
            for length in 3..bytes.len() {
                assert!(model(name, &bytes[..length]).is_err(), "{name} cut to {length}");
            }
        }
    }
}

#[test]
fn triangles_name_the_files_own_faces_and_vertices() {
    let obj =
        "f 3 2 1\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 9 9 9\nf 1 2 \\\n3 4\nl 1 2\nf -2 -3 -4";
    let mesh = mesh("m.obj", obj);
    assert_eq!(mesh.triangles, [[2, 1, 0], [0, 1, 2], [0, 2, 3], [3, 2, 1]]);
    assert_eq!(mesh.faces, Some(vec![0, 1, 1, 2]));
    assert_eq!(mesh.vertices.len(), 15);
    assert_eq!(crate::support::mesh("m.obj", OBJ).faces, None);
}

#[test]
fn big_endian_ply_keeps_doubles_and_skips_other_properties() {
    let mut bytes = b"ply\r\nformat binary_big_endian 1.0\r\nelement face 1\r\n\
        property list ushort uint vertex_index\r\nelement vertex 3\r\nproperty double z\r\n\
        property list uchar short other\r\nproperty double y\r\nproperty double x\r\nend_header\r\n"
        .to_vec();
    bytes.extend([0, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 0]);
    let points = [[85_000.001f64, 447_000.002, 0.1], [1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    for [x, y, z] in points {
        bytes.extend(
            [&z.to_be_bytes()[..], &[1, 7, 7], &y.to_be_bytes(), &x.to_be_bytes()].concat(),
        );
    }
    let mesh = mesh("m.ply", bytes);
    assert_eq!(mesh.vertices, Floats::F64(points.concat()));
    assert_eq!(mesh.triangles, [[2, 1, 0]]);
}

#[test]
fn several_solids_and_off_dialects_are_read() {
    let both = STL.to_owned() + &STL.to_uppercase();
    assert_eq!(triangles(&model("m.stl", both).unwrap()), [TRIANGLE; 2]);
    for start in ["OFF3 1 0", "COFF 3 1 0", "3 1 0", "# a\nOFF\n\n3 1"] {
        let off = OFF.replace("OFF\n3 1 0", start);
        assert_eq!(triangles(&model("m.off", off).unwrap()), [TRIANGLE], "{start}");
    }
}

#[test]
fn malformed_text_is_refused_with_its_line() {
    let cases = [
        ("m.obj", OBJ.replace("-1//1", "4"), 7, "index 4 is out of range"),
        ("m.obj", OBJ.replace("-1//1", "-4"), 7, "index -4 is out of range"),
        ("m.obj", OBJ.replace("-1//1", "0"), 7, "counts from 1"),
        ("m.obj", OBJ.replace(" -1//1", ""), 7, "at least 3 corners"),
        ("m.obj", OBJ.replace("v 2 0 0.5", "v 2 0 0,5"), 4, "`0,5` is not a number"),
        ("m.obj", OBJ.replace("v 2 0 0.5", "v2 0 0.5"), 4, "not an OBJ statement"),
        ("m.obj", OBJ.replace("v 2 0 0.5", "v 2 nan 0"), 4, "must be finite"),
        ("m.obj", "v 1 2 3\n".into(), 1, "no faces"),
        ("m.off", OFF.replace("3 1 0", "3 4000000000000 0"), 6, "after 1 of 4000000000000 faces"),
        ("m.off", OFF.replace("3 0 1 2", "3 0 1 3"), 6, "index 3 is out of range"),
        ("m.off", OFF.to_owned() + "3 0 1 2", 7, "more than the header's 1 faces"),
        ("m.stl", STL.replace("endsolid a\n", ""), 8, "truncated"),
        ("m.stl", STL.replace("vertex 2 0 0.5\n", ""), 6, "expected `vertex`"),
        ("m.ply", PLY.replace("face 1", "face 4000000000000"), 13, "truncated"),
        ("m.ply", PLY.replace("2 0 0.5", "2 0"), 11, "fewer values"),
        ("m.ply", PLY.replace("2 0 0.5", "2 0 0 1"), 11, "more values"),
        ("m.ply", PLY.replace("3 0 1 2", "3 0 -1 2"), 13, "-1 is not a valid index"),
        ("m.ply", PLY.replace("float y", "float w"), 9, "x, y and z"),
        ("m.csv", "x,y,z,r\n\n0,0,0,1\n0,0,0,-1\n".into(), 4, "(row 1): radius is -1"),
        ("m.csv", "0,0,0,1,1,1\n0,2,0,1,1,1\n".into(), 2, "min exceeds max"),
        ("m.csv", "0,0,inf,1\n".into(), 1, "z is inf"),
    ];
    for (name, text, line, cause) in cases {
        assert_refused(model(name, text), Some(line), cause);
    }
}

#[test]
fn a_binary_count_must_match_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.stl");
    fs::write(&path, samples::binary_stl(u32::MAX)).unwrap();
    assert_refused(Model::read(&path), None, "promises 4294967295 triangles");
    assert_refused(model("m.stl", samples::binary_stl(u32::MAX)), None, "truncated");
    assert_refused(model("m.stl", samples::binary_stl(0)), None, "more than the 0 triangles");
    assert_refused(model("m.ply", [samples::binary_ply(), vec![3]].concat()), None, "holds more");
}

#[test]
fn tables_are_spheres_or_boxes_by_their_width() {
    let values = |count| Floats::F64((1..=count).map(f64::from).collect());
    assert_eq!(model("m.csv", "1 2 3 4").unwrap(), Model::Spheres(values(4)));
    assert_eq!(model("m.csv", "1 2 3 4 5 6").unwrap(), Model::Boxes(values(6)));
    assert_eq!(model("m.csv", "x,y,z,radius\n").unwrap(), Model::Spheres(values(0)));
}

#[test]
fn errors_have_a_kind_and_name_the_file() {
    let missing = Model::read("no/such.obj").unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::Io(std::io::ErrorKind::NotFound));
    assert!(missing.to_string().starts_with("no/such.obj: "));
    assert_eq!(model("m.xlsx", b"PK\x03\x04").unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(model("m.obj", vec![b' '; 17 << 20]).unwrap_err().kind(), ErrorKind::Limit);
    assert_refused(model("m.obj", ""), None, "m.obj: the file is empty");
}
