//! The small files in `tests/io/inputs`, each of which stands for a way to misread a file.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Folder, Run};

fn folder() -> Folder {
    let folder = Folder::with(&[]);
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/io/inputs")).unwrap() {
        let path = entry.unwrap().path();
        if path.is_file() {
            fs::copy(&path, folder.path("").join(path.file_name().unwrap())).unwrap();
        }
    }
    folder
}

#[track_caller]
fn silent(folder: &Folder, arguments: &str) -> Run {
    let run = folder.ok(arguments);
    assert_eq!(run.stderr, "", "{arguments}");
    run
}

#[test]
fn models_are_read_rightly() {
    let folder = folder();
    let cube = silent(&folder, "info cube.obj --json").json();
    let expected: [(&str, &[(&str, Value)]); 12] = [
        ("skin-armature.gltf", &[("/bounds/0/0", json!(0.0)), ("/bounds/1/0", json!(1.0))]),
        ("morph-weight.gltf", &[("/bounds/0/2", json!(5.0)), ("/bounds/1/2", json!(5.0))]),
        ("sparse-no-view.gltf", &[("/triangles", json!(1)), ("/area", json!(0.5))]),
        ("decimal-integers.gltf", &[("/triangles", json!(1))]),
        ("frames-end.pdb", &[("/spheres", json!(1))]),
        ("aromatic.pdbqt", &[("/spheres", json!(1))]),
        ("free-format.off", &[("/triangles", json!(1))]),
        ("padded.obj.gz", &[("/triangles", json!(1))]),
        ("crlf-end.ply", &[("/triangles", json!(1))]),
        ("bare-comment.ply", &[("/triangles", json!(1))]),
        (
            "grid.asc",
            &[
                ("/triangles", json!(12)),
                ("/bounds/0/0", json!(500005.0)),
                ("/bounds/1/0", json!(500035.0)),
            ],
        ),
        ("matrix-4x4.json", &[("", cube)]),
    ];
    for (name, values) in expected {
        let info = folder.ok(&format!("info {name} --json")).json();
        for (pointer, value) in values {
            assert_eq!(info.pointer(pointer), Some(value), "{name}: {pointer}");
        }
    }
    let bounds = &silent(&folder, "info aromatic.pdbqt --json").json()["bounds"];
    let [least, most] = [0, 1].map(|at| bounds[at][0].as_f64().unwrap());
    assert!((most - least - 2.0 * 1.7).abs() < 1e-6);
}

#[test]
fn doubtful_files_are_warned_of() {
    let folder = folder();
    for (arguments, words) in [
        ("info points-only.gltf", "no faces"),
        ("info cloud-rgb.xyz", "looks like a point cloud with colours"),
        ("info empty.csv", "empty"),
        ("info units.csv", "in m and `radius [mm]` in mm"),
        ("cast cube.obj tx-rx.csv", "as origin and direction"),
        ("cast cube.obj max-range.csv --add units.csv", "in mm"),
        ("pairs max-range.csv units.csv", "in mm"),
        ("bench cube.obj tx-rx.csv", "as origin and direction"),
    ] {
        let stderr = folder.ok(arguments).stderr;
        let [warning] = stderr.lines().collect::<Vec<_>>()[..] else {
            panic!("{arguments}: {stderr}")
        };
        assert!(warning.starts_with("warning: ") && warning.contains(words), "{warning}");
    }
    assert_eq!(silent(&folder, "cast cube.obj empty.csv").stdout.lines().count(), 1);
    assert_eq!(silent(&folder, "info cloud-rgb.xyz --radius 0.1 --json").json()["spheres"], 2);
    silent(&folder, "cast cube.obj tx-rx.csv --segments --columns tx,rx");
}

#[test]
fn tables_are_read_rightly() {
    let folder = folder();
    for (arguments, columns, rows) in [
        ("cast cube.obj vector-fields.npy", "hit,t", "1,7.5"),
        ("cast cube.obj max-range.csv", "hit,t", "0,"),
        ("nearest cube.obj points.ply", "distance", "0.5 1.5"),
        (
            "nearest cube.obj northing.csv --keep id",
            "id,distance,x,y,z",
            "P7,1.5,0,1.5,0 P9,2.5,0,0,1.5",
        ),
    ] {
        assert_eq!(silent(&folder, arguments).pick(columns).join(" "), rows, "{arguments}");
    }
}
