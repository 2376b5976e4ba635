//! glTF scenes and buffers.

mod deformed;

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bulkcast::io::Model;
pub use deformed::{WEIGHTS, skinned};
use serde_json::{Value, json};

use crate::misread_models::warnings;
use crate::samples::{TRIANGLE, glb, gltf, singles};
use crate::support::{Triangle, assert_refused, mesh, model, normal, triangles};

fn with(pointer: &str, key: &str, value: Value) -> String {
    let mut document = gltf(&TRIANGLE);
    document.pointer_mut(pointer).unwrap()[key] = value;
    document.to_string()
}

#[test]
fn transforms_compose_in_double_precision() {
    let nodes = json!([
        {"translation": [5_000_000.1, 0, 0], "rotation": [0, 0, 1, 1], "children": [1]},
        {"mesh": 0, "matrix": [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, 1, 1]},
    ]);
    let expected =
        [[5_000_000.1, 0.0, 2.0], [5_000_000.1, 4.0, 2.0], [5_000_000.1 - 6.0, 0.0, 2.0]];
    assert_eq!(triangles(&model("m.gltf", with("", "nodes", nodes)).unwrap()), [expected]);
}

#[test]
fn a_mirrored_instance_keeps_its_front() {
    let nodes = json!([
        {"mesh": 0, "children": [1]},
        {"mesh": 0, "scale": [1, 1, -1], "children": [2]},
        {"mesh": 0, "scale": [-1, 1, 1]},
    ]);
    let triangles = triangles(&model("m.gltf", with("", "nodes", nodes)).unwrap());
    let fronts: Vec<_> = triangles.into_iter().map(|triangle| normal(triangle)[2]).collect();
    assert_eq!(fronts, [6.0, -6.0, -6.0]);
}

#[test]
fn a_mirror_is_noticed_where_its_determinant_underflows() {
    let scale = json!([1e-120, 1e-120, -1e-120]);
    assert_eq!(mesh("m.gltf", with("/nodes/0", "scale", scale)).triangles, [[0, 2, 1]]);
}

#[test]
fn strips_and_fans_are_unrolled_and_lines_skipped() {
    let mut document = gltf(&[[0.0; 3]; 4]);
    let primitives = [5, 1, 6].map(|mode| json!({"attributes": {"POSITION": 0}, "mode": mode}));
    document["meshes"][0]["primitives"] = json!(primitives);
    let mesh = mesh("m.gltf", document.to_string());
    assert_eq!(mesh.triangles, [[0, 1, 2], [1, 3, 2], [1, 2, 0], [2, 3, 0]]);
    assert_eq!(mesh.vertices.len(), 12);
}

#[test]
fn a_sparse_accessor_replaces_elements() {
    // The buffer's first byte is 0, and its second vertex is 12 bytes in.
    let sparse = json!({
        "count": 1,
        "indices": {"bufferView": 0, "componentType": 5121},
        "values": {"bufferView": 0, "byteOffset": 12},
    });
    let model = model("m.gltf", with("/accessors/0", "sparse", sparse)).unwrap();
    assert_eq!(triangles(&model), [[TRIANGLE[1], TRIANGLE[1], TRIANGLE[2]]]);
}

#[test]
fn broken_documents_are_refused() {
    let cases = [
        (with("/nodes/0", "children", json!([0])), "cycle"),
        (with("/nodes/0", "mesh", json!(1)), "mesh 1 does not exist"),
        (with("/accessors/0", "count", json!(99_999_999)), "its bufferView holds 3"),
        (with("/accessors/0", "count", json!(u32::MAX)), "the limit is"),
        (with("/bufferViews/0", "byteLength", json!(37)), "truncated"),
        (with("", "extensionsRequired", json!(["KHR_draco_mesh_compression"])), "KHR_draco"),
        (with("/buffers/0", "uri", json!("a.bin")), "must embed its buffers"),
    ];
    for (document, cause) in cases {
        assert_refused(model("m.gltf", document), None, cause);
    }
    assert_refused(model("m.gltf", "{\n\"asset\": ]"), Some(2), "not valid glTF");
}

#[test]
fn buffers_come_only_from_the_models_folder() {
    let root = tempfile::tempdir().unwrap();
    let (folder, outside) = (root.path().join("model"), root.path().join("outside.bin"));
    fs::create_dir(&folder).unwrap();
    for path in [&folder.join("my data.bin"), &outside] {
        fs::write(path, singles(TRIANGLE.as_flattened())).unwrap();
    }
    let read = |uri: &str| {
        fs::write(folder.join("m.gltf"), with("/buffers/0", "uri", json!(uri))).unwrap();
        Model::read(folder.join("m.gltf"))
    };
    for uri in ["my%20data.bin", " my data.bin\n", ".\\my data.bin", "sub/../my data.bin"] {
        assert_eq!(triangles(&read(uri).unwrap()), [TRIANGLE], "{uri}");
    }
    for uri in [
        "../outside.bin",
        "a/../../outside.bin",
        "..\\outside.bin",
        "%2e%2e%2foutside.bin",
        outside.to_str().unwrap(),
    ] {
        assert_refused(read(uri), None, "own folder");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, folder.join("link.bin")).unwrap();
        assert_refused(read("link.bin"), None, "own folder");
    }
}

fn read(document: &Value) -> Vec<Triangle> {
    triangles(&model("m.gltf", document.to_string()).unwrap())
}

#[test]
fn an_accessor_without_data_is_zeros_up_to_a_limit() {
    let mut document = gltf(&TRIANGLE);
    document["accessors"][0]["bufferView"] = json!(null);
    assert_eq!(read(&document), [[[0.0; 3]; 3]]);
    assert!(warnings("m.gltf", document.to_string()).contains("have no data"));
    document["accessors"][0]["count"] = json!(99_999_999);
    assert_refused(model("m.gltf", document.to_string()), None, "the limit is 1048576");
}

#[test]
fn every_integer_may_have_a_point_or_an_exponent() {
    fn written(value: &Value, suffix: &str) -> String {
        let list = |items: Vec<String>| items.join(",");
        match value {
            Value::Number(it) if it.is_u64() => format!("{it}{suffix}"),
            Value::Array(all) => {
                format!("[{}]", list(all.iter().map(|it| written(it, suffix)).collect()))
            }
            Value::Object(all) => {
                let entry = |(key, it)| format!("\"{key}\":{}", written(it, suffix));
                format!("{{{}}}", list(all.iter().map(entry).collect()))
            }
            other => other.to_string(),
        }
    }
    let mut document = skinned(WEIGHTS);
    (document["scene"], document["meshes"][0]["weights"]) = (json!(0), json!([1, 1, 1]));
    document["meshes"][0]["primitives"][0]["mode"] = json!(4);
    for suffix in [".0", "e0", ".000E+0"] {
        assert_eq!(
            triangles(&model("m.gltf", written(&document, suffix)).unwrap()),
            read(&document)
        );
    }
    for count in [2.5, -3.0] {
        assert_refused(
            model("m.gltf", with("/accessors/0", "count", json!(count))),
            Some(1),
            "an integer",
        );
    }
}

#[test]
fn the_last_of_two_equal_keys_counts() {
    let text = gltf(&TRIANGLE).to_string().replace(r#""count""#, r#""count":9,"c\u006funt""#);
    let text = text.replace(r#""POSITION""#, r#""POSITION":9,"POSITION""#);
    assert_eq!(triangles(&model("m.gltf", text).unwrap()), [TRIANGLE]);
}

#[test]
fn data_urls_may_be_escaped_wrapped_or_without_base64() {
    // The longer one is unescaped before it is parsed.
    for count in [1, 3000] {
        let points = [[-1.0e-3, 1.999_999_9, 0.5], [7.9, 0.0, 0.5], [0.0, 3.0, 0.49]].repeat(count);
        let (document, bytes) = (gltf(&points), singles(points.as_flattened()));
        let (text, data) = (document.to_string(), STANDARD.encode(&bytes));
        assert!(data.contains('/') && data.contains('+'));
        for uri in [
            format!("data:;base64,{}", data.replace('/', "\\/").replace('+', "\\u002B")),
            format!("DATA:;BASE64,{}", data.replace('+', "%2B")),
            format!("data:;base64,{}", data.replace('A', "A\\r\\n")),
            bytes.iter().fold("data:,".to_owned(), |uri, byte| uri + &format!("%{byte:02x}")),
        ] {
            let text = text.replace(document["buffers"][0]["uri"].as_str().unwrap(), &uri);
            assert_eq!(triangles(&model("m.gltf", text).unwrap()), read(&document));
        }
    }
    let extras = with("", "extras", json!("\"a\\\n".repeat(50_000)));
    assert_eq!(triangles(&model("m.gltf", extras).unwrap()), [TRIANGLE]);
    assert_refused(
        model("m.gltf", format!("{{\"a\":{}", "[".repeat(70_000))),
        None,
        "65536 levels",
    );
}

#[test]
fn a_glb_may_pad_its_json_with_zeros() {
    let mut bytes = glb();
    let end = 20 + u32::from_le_bytes(*bytes[12..].first_chunk().unwrap()) as usize;
    bytes.splice(end..end, [0; 2]);
    for at in [8, 12] {
        let length = bytes[at..].first_chunk_mut().unwrap();
        *length = (u32::from_le_bytes(*length) + 2).to_le_bytes();
    }
    assert_eq!(triangles(&model("m.glb", bytes).unwrap()), [TRIANGLE]);
}

#[test]
fn versions_scenes_and_hidden_nodes_are_heeded() {
    let old = r#"{"scenes": {"a": {}}, "asset": {"version": "1.0"}}"#;
    assert_refused(model("m.gltf", old), None, "only glTF version 2");
    assert_eq!(warnings("m.gltf", with("/asset", "minVersion", json!("2.0"))), "");
    assert!(warnings("m.gltf", with("/asset", "minVersion", json!("2.1"))).contains("`2.1`"));
    let scenes = with("", "scenes", json!([{"nodes": [0]}, {}]));
    assert!(warnings("m.gltf", scenes).contains("none of its 2 scenes is the default"));

    let hidden = json!({"KHR_node_visibility": {"visible": false}});
    let nodes =
        json!([{"mesh": 0, "children": [1]}, {"extensions": hidden, "children": [2]}, {"mesh": 0}]);
    let text = with("", "nodes", nodes);
    assert_eq!(triangles(&model("m.gltf", &text).unwrap()), [TRIANGLE]);
    assert!(warnings("m.gltf", text).contains("hides"));
}
