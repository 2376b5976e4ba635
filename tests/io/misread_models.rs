//! Ordinary models that are easily misread: the files in `inputs`, and others of their kinds.

use std::io::Cursor;

use bulkcast::io::{Model, ModelReader};

use crate::samples::TRIANGLE;
use crate::support::{assert_refused, mesh, model, parts, triangles, widen};

macro_rules! input {
    ($name:literal) => {
        ($name, include_str!(concat!("inputs/", $name)))
    };
}

/// Those of a file, which must be the same when it is read as parts.
pub fn warnings(name: &str, bytes: impl AsRef<[u8]>) -> String {
    let (mut whole, mut divided) = (ModelReader::new(), ModelReader::new());
    whole.read_from(name, Cursor::new(bytes.as_ref().to_vec())).unwrap();
    divided.read_parts_from(name, Cursor::new(bytes.as_ref().to_vec())).unwrap();
    assert_eq!(whole.warnings(), divided.warnings());
    whole.warnings().iter().map(|it| format!("{it}\n")).collect()
}

fn atoms(name: &str, text: &str) -> Vec<[f64; 4]> {
    let Model::Spheres(values) = model(name, text).unwrap() else { panic!("{name} has no atoms") };
    widen(&values).as_chunks().0.to_vec()
}

pub const INPUTS: [(&str, &str); 8] = [
    input!("skin-armature.gltf"),
    input!("morph-weight.gltf"),
    input!("sparse-no-view.gltf"),
    input!("decimal-integers.gltf"),
    input!("free-format.off"),
    input!("points-only.gltf"),
    input!("frames-end.pdb"),
    input!("aromatic.pdbqt"),
];

#[test]
fn the_meshes_are_a_unit_triangle_whole_and_as_parts() {
    for ((name, text), z) in INPUTS.into_iter().zip([0.0, 5.0, 0.0, 0.0, 0.0]) {
        let expected = [[[0.0, 0.0, z], [1.0, 0.0, z], [0.0, 1.0, z]]];
        assert_eq!(triangles(&model(name, text).unwrap()), expected, "{name}");
        assert_eq!(triangles(&parts(name, text).unwrap()[0].model), expected, "{name}");
        assert_eq!(warnings(name, text), "");
    }
}

#[test]
fn a_gltf_scene_without_faces_says_why() {
    let (name, points) = input!("points-only.gltf");
    for (text, cause) in [
        (points.to_owned(), "no faces, and points and lines are not read"),
        (points.replace(r#""mode": 0"#, r#""mode": 3"#), "points and lines are not read"),
        (points.replace(r#"{"mesh": 0}"#, "{}"), "uses none of the file's meshes"),
        (r#"{"asset": {"version": "2.0"}}"#.to_owned(), "has no faces"),
    ] {
        assert!(mesh(name, &text).triangles.is_empty() && parts(name, &text).unwrap().is_empty());
        assert!(warnings(name, &text).contains(cause), "{cause}");
    }
}

/// From records with `;` between them, in which a letter is an atom of that chain. Its x counts the records.
fn pdb(records: &str) -> String {
    let line = |(x, record): (usize, &str)| match record.len() {
        1 => format!("ATOM  {x:5}  CA  GLY {record}   1    {x:8}   0.000   0.000\n"),
        _ => format!("{record}\n"),
    };
    records.split(';').enumerate().map(line).collect()
}

#[test]
fn end_ends_the_first_frame_only_if_its_atoms_come_again() {
    let (name, text) = input!("frames-end.pdb");
    assert_eq!(atoms(name, text), [[0.0, 0.0, 0.0, 1.52]]);
    assert_eq!(parts(name, text).unwrap()[0].elements, [0]);
    for (records, expected, is_cut) in [
        ("A;B;END;A;B", &[0, 1][..], true),
        ("END;A;END   ;END;A;END;B", &[1], true),
        ("A;END;L;END;A;END;L;END", &[0, 2], true),
        ("A;B;END;L;END", &[0, 1, 3], false),
        ("A;B;END;A;END;A;B;L", &[0, 1, 3, 5, 6, 7], false),
        ("A;ENDROOT;A;ENDBRANCH 1 2;A", &[0, 2, 4], false),
        ("MODEL 1;A;ENDMDL;MODEL 2;A;ENDMDL;END;L", &[1, 7], false),
        ("A;END;MODEL 1;L;ENDMDL;MODEL 2;L;ENDMDL", &[0, 3], false),
        ("MODEL 1;A;ENDMDL;END;MODEL 2;A;B;ENDMDL;END", &[1], false),
        ("MODEL 1;A;MODEL 2;A", &[1], false),
    ] {
        let text = pdb(records);
        let found: Vec<_> = atoms(name, &text).iter().map(|atom| atom[0] as i32).collect();
        assert_eq!(found, expected, "{records}");
        let in_parts: usize = parts(name, &text).unwrap().iter().map(|it| it.elements.len()).sum();
        assert_eq!(in_parts, expected.len(), "{records}");
        assert_eq!(warnings(name, &text).contains("only the first frame"), is_cut, "{records}");
    }
}

#[test]
fn autodock_types_have_the_radii_of_their_elements() {
    let (name, text) = input!("aromatic.pdbqt");
    assert_eq!(atoms(name, text), [[0.0, 0.0, 0.0, 1.7]]);
    for (kinds, radius) in [
        ("A C G GA J Q CG0 CG3", 1.7),
        ("H HD HS", 1.2),
        ("N NA NS", 1.55),
        ("O OA OS W", 1.52),
        ("S SA P", 1.8),
        ("Cl CL", 1.75),
        ("Br BR", 1.85),
        ("Zn ZN", 1.39),
        ("Mg MG", 1.73),
        ("Na", 2.27),
        ("Si", 2.1),
        ("Se", 1.9),
        ("Ca CA Fe FE Mn MN", 2.0),
        ("G0 G3 TZ", 0.0),
    ] {
        for kind in kinds.split(' ') {
            let text = text.replace("-0.056 A ", &format!("-0.056 {kind}"));
            assert_eq!(
                [atoms(name, &text)[0][3], atoms("bare", &text)[0][3]],
                [radius; 2],
                "{kind}"
            );
        }
    }
    assert_eq!(atoms(name, &text.replace("A \n", "A\0\n"))[0][3], 1.7);
    let sodium = text.replace("    -0.056 A ", "          NA");
    assert_eq!(atoms("m.pdb", &sodium)[0][3], 2.27);
}

pub const PQR: &str = "\
REMARK   1 radii from a force field
ATOM      1  N   MET     1      11.104   6.134  -6.504  0.1592 1.8240
ATOM      2  CA  MET B   1      11.104-106.134-116.504 -0.0221 1.9080
HETATM10000 O HOH C 2 1000.25 2 3 -0.834 0 O
ATOM 4 H HOH C1000 1 2 3 0.417 0.6
";

#[test]
fn pqr_has_its_own_radii_in_words_or_columns() {
    let expected = [
        [11.104, 6.134, -6.504, 1.824],
        [11.104, -106.134, -116.504, 1.908],
        [1000.25, 2.0, 3.0, 0.0],
        [1.0, 2.0, 3.0, 0.6],
    ];
    assert_eq!(atoms("m.pqr", PQR), expected);
    assert_eq!(atoms("m.pqr", &format!("{PQR}END\n{PQR}")), expected);
    let chains: Vec<_> = parts("m.pqr", PQR).unwrap().into_iter().map(|it| it.name).collect();
    assert_eq!(chains, ["m".into(), "B".into(), "C".into()]);
    assert_refused(model("m.pqr", PQR.replace(" 0.6", "")), Some(5), "charge and radius");
    assert_refused(model("m.pqr", PQR.replace(" 0.6", " -1")), Some(5), "must not be negative");
}

#[test]
fn off_may_break_its_lines_anywhere() {
    let words: Vec<_> = "OFF 3 2 0 0 0 0.5 2 0 0.5 0 3 0.5 3 0 1 2 3 0 1 2".split(' ').collect();
    // With three words a line, the count of edges cannot be told from a file that lacks it.
    for width in (1..=words.len()).filter(|&width| width != 3) {
        let text: String = words.chunks(width).map(|line| line.join(" ") + " # a\n\n").collect();
        assert_eq!(triangles(&model("m.off", &text).unwrap()), [TRIANGLE; 2], "{text}");
    }
    for text in [
        "OFF\n3 1 0\n0 0 0.5 2 0 0.5 0 3 0.5\n3 0 1 2 255 0 0\n",
        "OFF\n3 1\n0 0 0.5 1 1 1\n2 0 0.5 1 1 1\n0 3 0.5 1 1 1\n3 0 1 2 1 1 1\n",
        "COFF\n3 1 0\n0 0 0.5 9 9 9\n2 0 0.5 9 9 9\n0 3 0.5 9 9 9\n3 0 1 2\n",
        "COFF\n3 1 0\n0 0 0.5 9 9 9 9 2 0 0.5 9 9 9 9 0 3 0.5 9 9 9 9\n3 0 1 2\n",
        "STNOFF\n3 1 0\n0 0 0.5\n0 0 1 7 7\n2 0 0.5\n0 0 1 7 7\n0 3 0.5\n0 0 1 7 7\n3\n0 1 2\n",
    ] {
        assert_eq!(triangles(&model("m.off", text).unwrap()), [TRIANGLE], "{text}");
    }
}

#[test]
fn damaged_free_format_off_is_refused_with_its_line() {
    let (name, text) = input!("free-format.off");
    assert_refused(model(name, text.replace("3 0 1 2", "\n3 0\n1 3")), Some(6), "index 3 is out");
    assert_refused(model(name, text.replace("3 0 1 2", "")), Some(4), "after 0 of 1 faces");
    assert_refused(model(name, text.replace("1 0 0", "1 x 0")), Some(3), "`x` is not a number");
    assert_refused(model(name, format!("{text}3 0 1 2")), Some(5), "more than the header's");
}
