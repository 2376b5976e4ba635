//! `--parts`, and the names that it adds to results.

use serde_json::json;

use crate::support::{Folder, HIT_COLUMNS, cube_object, split_npy};

/// The triangle (0, 0, 0), (1, 0, 0), (0, 1, 0), at the heights 1 and 2.
const SHELVES: &str = r#"{"asset": {"version": "2.0"},
"nodes": [{"mesh": 0, "name": "low", "translation": [0, 0, 1]}, {"mesh": 0, "name": "high", "translation": [0, 0, 2]}],
"meshes": [{"name": "shelf", "primitives": [{"attributes": {"POSITION": 0}}]}],
"accessors": [{"bufferView": 0, "componentType": 5121, "count": 3, "type": "VEC3"}],
"bufferViews": [{"buffer": 0, "byteLength": 9}], "buffers": [{"uri": "data:;base64,AAAAAQAAAAEA"}]}"#;

fn folder() -> Folder {
    Folder::with(&[
        (
            "two.obj",
            &(cube_object("Tür", [0.0; 3], 2.0) + &cube_object("=lid", [0.0, 0.0, 3.0], 2.0)),
        ),
        ("shelves.gltf", SHELVES),
        // Up, down and past.
        ("rays.csv", "0.25,0.5,-1,0,0,1\n0.25,0.5,9,0,0,-1\n9,9,9,0,0,1"),
        ("points.csv", "0.25,0.5,-1\n0.25,0.5,9"),
    ])
}

#[test]
fn results_name_the_part_and_the_files_own_polygon() {
    let folder = folder();
    folder.write("moves.csv", "0.5,1,-1,0.5,1,9\n9,9,9,8,8,8");
    assert_eq!(folder.ok("cast two.obj rays.csv").header(), HIT_COLUMNS);
    let header = format!("{HIT_COLUMNS},object,name,element");
    assert_eq!(folder.ok("cast two.obj rays.csv --parts").header(), header);
    let columns = "object,name,element";
    folder.expect("cast two.obj rays.csv --parts", columns, "0,Tür,0 1,'=lid,7 ,,");
    folder.expect("cast two.obj rays.csv --parts --face", "face", "0 7 ");
    folder.expect("cast two.obj rays.csv --parts --query all", "element", "0 1 6 7 7 6 1 0");
    folder.expect("nearest two.obj points.csv --parts", columns, "0,Tür,0 1,'=lid,7");
    folder.expect("nearest two.obj points.csv --parts --max-distance 2", "name", "Tür ");
    folder.expect("sweep two.obj moves.csv --parts --sphere 0.25", columns, "0,Tür,0 ,,");
    folder.expect("cast cube.obj rays.csv --parts", "name,element", "cube,0 cube,1 ,");
}

#[test]
fn an_instance_has_the_name_of_its_node() {
    let folder = folder();
    let columns = "t,instance,name";
    folder.expect("cast shelves.gltf rays.csv --parts", columns, "2,0,low 7,1,high ,,");
    folder.expect("nearest shelves.gltf points.csv --parts", "name", "low high");
    folder.write("moved.json", r#"{"objects": [{"file": "shelves.gltf", "scale": 2}]}"#);
    folder.expect("cast moved.json rays.csv --parts", columns, "3,0,low 5,1,high ,,");
}

#[test]
fn poses_place_every_part_that_has_no_instances() {
    let folder = folder();
    folder.write("poses.csv", "1,0,0,0,0,1,0,0,0,0,1,0\n1,0,0,0,0,1,0,0,0,0,1,3");
    let list = |file| json!({"objects": [{"file": file, "poses": "poses.csv"}]}).to_string();
    folder.write("posed.json", list("two.obj"));
    folder.expect("cast posed.json rays.csv --parts", "t,instance,name", "1,0,Tür 1,1,'=lid ,,");
    folder.write("twice.json", list("shelves.gltf"));
    folder.fails("cast twice.json rays.csv --parts", 1, "cannot take `poses` too");
}

#[test]
fn npy_has_the_names_and_ply_only_the_elements() {
    let folder = folder();
    folder.ok("nearest two.obj points.csv --parts -o out.npy");
    let bytes = folder.read("out.npy");
    let (header, data) = split_npy(&bytes);
    assert!(header.contains("('name', '<U4'), ('element', '<i8')]"), "{header}");
    assert!(data.ends_with(&[b"=\0\0\0l\0\0\0i\0\0\0d\0\0\0", &7_i64.to_le_bytes()[..]].concat()));
    folder.ok("nearest two.obj points.csv --parts -o out.ply");
    let bytes = folder.read("out.ply");
    assert!(String::from_utf8_lossy(&bytes).contains("object\nproperty int element\nend_header"));
    assert!(bytes.ends_with(&7_i32.to_le_bytes()));
}

#[test]
fn info_lists_the_names() {
    let folder = folder();
    let info = folder.ok("info two.obj --add shelves.gltf --parts --json").json();
    assert_eq!([&info["names"], &info["instances"]], [&json!(["Tür", "=lid", "shelf"]), &json!(4)]);
    assert!(
        folder.ok("info two.obj --parts").stdout.ends_with("object 0    Tür\nobject 1    =lid\n")
    );
    assert_eq!(folder.ok("info two.obj --json").json().get("names"), None);
}
