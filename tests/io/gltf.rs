//! glTF scenes and buffers.

use std::fs;

use bulkcast::io::Model;
use serde_json::{Value, json};

use crate::samples::{TRIANGLE, gltf, singles};
use crate::support::{assert_refused, mesh, model, normal, triangles};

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
    assert_eq!(triangles(&read("my%20data.bin").unwrap()), [TRIANGLE]);
    for uri in ["../outside.bin", "%2e%2e%2foutside.bin", outside.to_str().unwrap()] {
        assert_refused(read(uri), None, "own folder");
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, folder.join("link.bin")).unwrap();
        assert_refused(read("link.bin"), None, "own folder");
    }
}
