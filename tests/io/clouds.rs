//! PLY files as point clouds, and what all clouds share.

use bulkcast::Floats;
use bulkcast::io::{Expect, Model, ModelReader};

use crate::samples::{PLY, TRIANGLE, binary_ply};
use crate::support::{assert_refused, gzip, input, kept, model, table, triangles, warned};

/// The points (1, 2, 3) and (4, 5, 6) with the ids 7 and 8, among other things.
fn shuffled(format: &str, has_list: bool) -> Vec<u8> {
    let list = if has_list { "property list uchar short near\n" } else { "" };
    let header = format!(
        "ply\nformat {format} 1.0\nelement camera 1\nproperty uchar a\nelement vertex 2\n\
         property uchar Z\nproperty uchar id\n{list}property short x\nproperty uchar y\n\
         element face 0\nproperty list uchar int vertex_indices\nend_header\n"
    );
    let body: &[u8] = match (format, has_list) {
        ("ascii", false) => b"9\n3 7 1 2\n6 8.0 4 5\n",
        ("ascii", true) => b"9\n3 7 1 -1 1 2\n6 8 0 4 5\n",
        ("binary_big_endian", false) => &[9, 3, 7, 0, 1, 2, 6, 8, 0, 4, 5],
        _ => &[9, 3, 7, 1, 9, 9, 1, 0, 2, 6, 8, 0, 4, 0, 5],
    };
    [header.as_bytes(), body].concat()
}

#[test]
fn ply_vertices_are_points_whatever_else_the_file_has() {
    assert_eq!(table(input("points.ply"), Expect::Points).unwrap(), [0., 0., 2., 0., 0., 3.]);
    let utf16: Vec<_> =
        format!("\u{feff}{PLY}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [PLY.into(), utf16, binary_ply(), gzip(binary_ply())] {
        assert_eq!(table(bytes, Expect::Points).unwrap(), TRIANGLE.as_flattened());
    }
    for (format, has_list) in [
        ("ascii", false),
        ("ascii", true),
        ("binary_big_endian", false),
        ("binary_little_endian", true),
    ] {
        let bytes = shuffled(format, has_list);
        assert_eq!(table(&bytes, Expect::Points).unwrap(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
        assert_eq!(kept(&bytes, "id"), [7.0, 8.0]);
        let spheres = Floats::F64(vec![1.0, 2.0, 3.0, 0.5, 4.0, 5.0, 6.0, 0.5]);
        let read = warned(ModelReader::new().radius(0.5), "bare", &bytes);
        assert_eq!(read, (Model::Spheres(spheres), Vec::new()));
        let refusal = |bytes: &[u8]| table(bytes, Expect::Points).unwrap_err().to_string();
        let cut = refusal(&bytes[..bytes.len() - 2]);
        assert!(cut.contains("truncated") || cut.contains("fewer values"), "{cut}");
        assert!(refusal(&[&bytes[..], b"1 2 3 4\n"].concat()).contains("holds more"));
    }
}

#[test]
fn a_long_cloud_keeps_its_order_and_an_error_has_its_line() {
    let header = PLY.split("element face").next().unwrap().replace("vertex 3", "vertex 9000");
    let rows: String = (0..9000).map(|at| format!("{at} 1 2\n")).collect();
    let text = format!("{header}end_header\n{rows}");
    let expected: Vec<_> = (0..9000).flat_map(|at| [at.into(), 1.0, 2.0]).collect();
    assert_eq!(table(&text, Expect::Points).unwrap(), expected);
    assert_refused(table(text.replace("\n8000 ", "\nx "), Expect::Points), Some(8008), "`x`");
}

#[test]
fn a_cloud_as_a_model_needs_a_sound_radius() {
    for name in ["points.ply", "survey/format-3.laz"] {
        assert_refused(model(name, input(name)), None, "`--radius`");
    }
    for radius in [-1.0, f64::NAN, f64::INFINITY] {
        let read = ModelReader::new().radius(radius).read_from("m.ply", PLY.as_bytes());
        assert_refused(read, None, "the radius is");
    }
    assert_eq!(triangles(&warned(ModelReader::new().radius(1.0), "m.ply", PLY).0), [TRIANGLE]);
}

#[test]
fn ply_headers_may_mix_line_ends_and_have_bare_comments() {
    for name in ["crlf-end.ply", "bare-comment.ply"] {
        let triangle = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
        assert_eq!(triangles(&model(name, input(name)).unwrap()), [triangle]);
    }
    // The data starts with the byte of a line feed.
    let header = "ply|format binary_little_endian 1.0|element vertex 1|property uchar x|\
                  property uchar y|property uchar z|end_header";
    for (end, last) in
        [("\n", "\n"), ("\n", "\r\n"), ("\r\n", "\r\n"), ("\r\n", "\n"), ("\r", "\r")]
    {
        let bytes = header.replace('|', end) + last + "\n\x01\x02";
        assert_eq!(table(bytes, Expect::Points).unwrap(), [10.0, 1.0, 2.0], "{end:?}, {last:?}");
    }
    assert_refused(model("m.ply", PLY.replace("end_header\n", "")), Some(9), "does not belong");
    assert_refused(model("m.ply", PLY.replace("float z", "z")), Some(6), "does not belong");
}
