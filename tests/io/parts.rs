//! Files as their named parts.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bulkcast::Scene;
use bulkcast::io::{Model, Part};
use serde_json::{Value, json};

use crate::samples::{self, STL, TRIANGLE, gltf, singles};
use crate::support::{assert_refused, gzip, model, parts, triangles, widen};

const VERTICES: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 0 0 7\n";

/// The name and the elements of each part.
fn outline(name: &str, bytes: impl AsRef<[u8]>) -> String {
    let line = |part: &Part| format!("{}{:?}", part.name, part.elements);
    parts(name, bytes).unwrap().iter().map(line).collect::<Vec<_>>().join(" ")
}

/// From statements with `;` between them, in which `f` is a triangle.
fn obj(statements: &str) -> String {
    let lines = statements.split(';').map(|it| if it == "f" { "f 1 2 3" } else { it });
    lines.fold(VERTICES.to_owned(), |text, line| text + line + "\n")
}

#[test]
fn obj_is_divided_by_its_objects_or_else_by_its_groups() {
    for (statements, expected) in [
        ("f;f", "m[0, 1]"),
        ("o a;g x;f;g y;f;o b;f", "a[0, 1] b[2]"),
        ("o a;g x;f;g y;f", "x[0] y[1]"),
        ("o a;g x;f;f", "a[0, 1]"),
        ("g x;f", "x[0]"),
        ("g x;f;g y;f;g x;f", "x[0, 2] y[1]"),
        ("f;o a;f;o;f", "m[0] a[1] m[2]"),
        ("o bolt;g x;f;o bolt;g y;f", "bolt[0] bolt[1]"),
        ("g default;g x;f;g default;g y;f;g unused", "x[0] y[1]"),
        ("o empty;o a;g x;f;g y;f;o last", "x[0] y[1]"),
    ] {
        assert_eq!(outline("m.obj", obj(statements)), expected, "{statements}");
    }
}

#[test]
fn an_obj_name_is_the_rest_of_its_line() {
    for (statements, expected) in [
        ("o Group#1;f;o Group#2;f", "Group#1[0] Group#2[1]"),
        ("g Box #1;f;g\t#2;f", "Box #1[0] #2[1]"),
        ("  o  left  door # a comment;f;o b #;f", "left  door[0] b[1]"),
        ("g a\\;b#1;f", "a b#1[0]"),
        ("o C:\\parts\\;f", "C:\\parts\\[0]"),
    ] {
        assert_eq!(outline("m.obj", obj(statements)), expected, "{statements}");
    }
}

#[test]
fn a_part_has_its_own_vertices_and_the_files_polygons() {
    let text = obj("g a;f 1 2 5;g b;f 1 2 3 4;g a;f 2 1 5");
    assert_eq!(outline("m.obj", &text), "a[0, 2] b[1, 1]");
    let (whole, parts) =
        (triangles(&model("m.obj", &text).unwrap()), parts("m.obj", &text).unwrap());
    assert_eq!(triangles(&parts[0].model), [whole[0], whole[3]]);
    assert_eq!(triangles(&parts[1].model), whole[1..3]);
    let Model::Mesh(mesh) = &parts[0].model else { panic!("{parts:?}") };
    assert_eq!(widen(&mesh.vertices), [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 7.0]);
}

#[test]
fn each_stl_solid_is_a_part() {
    let named = |name: &str| STL.replace("solid a", &format!("solid {name}"));
    let text =
        [named("a"), "solid empty\nendsolid\n".into(), named("a"), named(""), named(" B  #2")];
    assert_eq!(outline("m.stl", text.concat()), "a[0] a[1] m[2] B  #2[3]");
    assert_eq!(triangles(&parts("m.stl", text.concat()).unwrap()[3].model), [TRIANGLE]);
}

#[test]
fn a_file_without_parts_is_one_under_its_own_name() {
    for (name, bytes) in samples::meshes() {
        let found = parts(name, &bytes).unwrap();
        assert_eq!(
            Vec::from_iter(found.iter().map(|it| &it.model)),
            [&model(name, &bytes).unwrap()]
        );
        assert_eq!(found[0].elements, [0], "{name}");
    }
    assert_eq!(outline("models/v1.2.ply.gz", gzip(samples::PLY)), "v1.2[0]");
    assert_eq!(outline("balls.csv", "0,0,0,1\n5,0,0,1"), "balls[0, 1]");
}

#[test]
fn chains_are_parts_and_atoms_their_elements() {
    let atom = |(x, chain)| format!("ATOM      1  CA  GLY {chain}   1    {x:8}   0.000   0.000\n");
    let pdb: String = "AB A".chars().enumerate().map(atom).collect();
    assert_eq!(outline("m.pdb", &pdb), "A[0, 3] B[1] m[2]");
    let Model::Spheres(atoms) = &parts("m.pdb", &pdb).unwrap()[0].model else { panic!() };
    assert_eq!(widen(atoms), [0.0, 0.0, 0.0, 1.7, 3.0, 0.0, 0.0, 1.7]);

    let tags = "type_symbol Cartn_x Cartn_y Cartn_z label_asym_id auth_asym_id pdbx_PDB_model_num";
    let head = tags
        .split(' ')
        .fold("data_x\nloop_\n".to_owned(), |it, tag| it + "_atom_site." + tag + "\n");
    let rows = "C 0 0 0 A Ha 1\nC 1 0 0 B ? 1\nO 2 0 0 C 'Ha' 1\nC 3 0 0 . . 1\nC 0 0 0 D Z 2\n";
    assert_eq!(outline("m.cif", head + rows), "Ha[0, 2] B[1] m[3]");
}

#[test]
fn names_are_the_same_however_the_file_is_saved() {
    let mut document = gltf(&TRIANGLE);
    document["nodes"][0]["name"] = json!("Tür");
    let stl = STL.replace("solid a", "solid Tür");
    for (name, text) in
        [("m.obj", obj("o Tür;f")), ("m.stl", stl), ("m.gltf", format!("{document:#}"))]
    {
        let marked = format!("\u{feff}{text}");
        let latin: Vec<_> = text.chars().map(|it| it as u8).collect();
        assert!(model(name, &latin).is_ok(), "{name}");
        assert!(parts(name, latin).unwrap_err().to_string().contains("is not UTF-8"), "{name}");
        let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [marked.into_bytes(), text.replace('\n', "\r\n").into_bytes(), wide] {
            assert_eq!(outline(name, bytes), "Tür[0]", "{name}");
        }
    }
}

/// With these nodes as its roots, and a second mesh of the same triangle.
fn scene(nodes: Value) -> Value {
    let mut document = gltf(&TRIANGLE);
    let primitives = &document["meshes"][0]["primitives"];
    document["meshes"] =
        json!([{"primitives": primitives, "name": "bolt"}, {"primitives": primitives}]);
    document["scenes"] = json!([]);
    document["nodes"] = nodes;
    document
}

fn lifted(height: f64) -> [[f64; 4]; 3] {
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, height]]
}

#[test]
fn a_gltf_mesh_of_several_nodes_is_stored_once() {
    let document = scene(json!([
        {"mesh": 1, "name": null, "translation": [0, 0, 1], "children": [1]},
        {"mesh": 0, "name": "left", "translation": [0, 0, 2]},
        {"mesh": 0, "name": ""},
    ]));
    assert_eq!(outline("m.gltf", document.to_string()), "node 0[0] bolt[0]");
    let [single, shared] = &parts("m.gltf", document.to_string()).unwrap()[..] else { panic!() };
    assert_eq!(triangles(&single.model), [TRIANGLE.map(|[x, y, z]| [x, y, z + 1.0])]);
    assert!(single.poses.is_empty() && single.instance_names.is_empty());
    assert_eq!(triangles(&shared.model), [TRIANGLE]);
    assert_eq!(shared.poses, [lifted(3.0), lifted(0.0)]);
    assert_eq!(shared.instance_names, ["left".into(), "bolt".into()]);
    assert_eq!(Scene::new([shared.object()]).unwrap().instance_count(0), Some(2));
}

#[test]
fn a_gltf_mesh_without_triangles_is_no_part() {
    let mut document = scene(json!([{"mesh": 1}, {"mesh": 0}]));
    let two = json!({"bufferView": 0, "componentType": 5126, "count": 2, "type": "VEC3"});
    document["accessors"].as_array_mut().unwrap().push(two);
    for mode in [1, 5] {
        document["meshes"][1]["primitives"] =
            json!([{"attributes": {"POSITION": 1}, "mode": mode}]);
        assert_eq!(outline("m.gltf", document.to_string()), "bolt[0]");
    }
}

/// A node at the height 10 with two instances, which have these attributes.
fn instanced(attributes: &[(&str, &[f64])]) -> Value {
    let mut document = scene(json!([{"mesh": 0, "name": "row", "translation": [0, 0, 10]}]));
    document["extensionsRequired"] = json!(["EXT_mesh_gpu_instancing"]);
    for (at, &(name, values)) in (1..).zip(attributes) {
        let (bytes, shape) = (singles(values), format!("VEC{}", values.len() / 2));
        for (list, item) in [
            ("buffers", json!({"uri": format!("data:;base64,{}", STANDARD.encode(&bytes))})),
            ("bufferViews", json!({"buffer": at, "byteLength": bytes.len()})),
            (
                "accessors",
                json!({"bufferView": at, "componentType": 5126, "count": 2, "type": shape}),
            ),
        ] {
            document[list].as_array_mut().unwrap().push(item);
        }
        document["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"][name] =
            json!(at);
    }
    document
}

#[test]
fn gpu_instances_are_scaled_turned_and_moved_within_their_node() {
    let document = instanced(&[
        ("TRANSLATION", &[0.0, 0.0, 1.0, 5.0, 0.0, 0.0]),
        ("ROTATION", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0]),
        ("SCALE", &[1.0, 1.0, 1.0, 2.0, 3.0, 4.0]),
    ]);
    let [part] = &parts("m.gltf", document.to_string()).unwrap()[..] else { panic!() };
    let turned = [[0.0, -3.0, 0.0, 5.0], [2.0, 0.0, 0.0, 0.0], [0.0, 0.0, 4.0, 10.0]];
    assert_eq!(part.poses, [lifted(11.0), turned]);
    assert_eq!(part.instance_names, ["row".into(), "row".into()]);
    let written_out = triangles(&model("m.gltf", document.to_string()).unwrap());
    assert_eq!(written_out[1..], [[[5.0, 0.0, 12.0], [5.0, 4.0, 12.0], [-4.0, 0.0, 12.0]]]);
}

#[test]
fn broken_instances_are_refused() {
    let with_count = |attributes: &[(&str, &[f64])], count: u32| {
        let mut document = instanced(attributes);
        document["accessors"][1]["count"] = json!(count);
        document
    };
    let [moved, scaled, own] = ["TRANSLATION", "SCALE", "_ID"].map(|name| (name, &[1.0; 6][..]));
    for (document, cause) in [
        (with_count(&[moved, scaled], 1), "differ in length"),
        (with_count(&[moved], 3), "node 0, instances: it promises 3 elements"),
        (with_count(&[moved], u32::MAX), "4294967295 instances, and the limit is"),
        (with_count(&[own], 1 << 24), "no TRANSLATION, ROTATION or SCALE"),
        (instanced(&[("ROTATION", &[1.0; 6])]), "must be VEC4"),
        (instanced(&[("ROTATION", &[0.0; 8])]), "finite"),
    ] {
        assert_refused(parts("m.gltf", document.to_string()), None, cause);
        assert_refused(model("m.gltf", document.to_string()), None, cause);
    }
}
