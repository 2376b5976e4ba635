//! Morph targets and skins.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bulkcast::Precision;
use serde_json::{Value, json};

use super::read;
use crate::misread_models::warnings;
use crate::samples::{TRIANGLE, gltf, singles};
use crate::support::{Triangle, assert_refused, mesh, model, normal, parts, triangles};

fn push(document: &mut Value, list: &str, item: Value) -> usize {
    let list = document[list].as_array_mut().unwrap();
    list.push(item);
    list.len() - 1
}

fn view(document: &mut Value, bytes: &[u8]) -> usize {
    let uri = format!("data:;base64,{}", STANDARD.encode(bytes));
    let buffer = push(document, "buffers", json!({"uri": uri}));
    push(document, "bufferViews", json!({"buffer": buffer, "byteLength": bytes.len()}))
}

/// Adds one of `count` elements. They are floats, unless there is a byte for each number.
fn accessor(document: &mut Value, shape: &str, count: usize, bytes: &[u8]) -> usize {
    let code = if bytes.len() == 4 * count { 5121 } else { 5126 };
    let view = view(document, bytes);
    let accessor =
        json!({"bufferView": view, "componentType": code, "count": count, "type": shape});
    push(document, "accessors", accessor)
}

fn moved(by: [[f64; 3]; 3]) -> Triangle {
    [0, 1, 2].map(|corner| [0, 1, 2].map(|axis| TRIANGLE[corner][axis] + by[corner][axis]))
}

/// With a target that lifts the triangle by 1, one without positions, and a sparse one that moves its last corner along x.
fn morphed() -> Value {
    let mut document = gltf(&TRIANGLE);
    let lift = accessor(&mut document, "VEC3", 3, &singles(&[0.0, 0.0, 1.0].repeat(3)));
    let sparse = json!({
        "count": 1,
        "indices": {"bufferView": view(&mut document, &[2]), "componentType": 5121},
        "values": {"bufferView": view(&mut document, &singles(&[1.0, 0.0, 0.0]))},
    });
    let shift = json!({"componentType": 5126, "count": 3, "type": "VEC3", "sparse": sparse});
    let shift = push(&mut document, "accessors", shift);
    document["meshes"][0]["primitives"][0]["targets"] =
        json!([{"POSITION": lift}, {"NORMAL": 0}, {"POSITION": shift}]);
    document
}

#[test]
fn a_nodes_morph_weights_replace_its_meshs_and_apply_before_its_transform() {
    let mut document = morphed();
    assert_eq!(read(&document), [TRIANGLE]);
    document["meshes"][0]["weights"] = json!([2, 0, 0]);
    document["scenes"] = json!([]);
    document["nodes"] = json!([
        {"mesh": 0},
        {"mesh": 0, "weights": [0.5, 0, -0.1], "scale": [1, 1, 2], "name": "own"},
        {"mesh": 0, "weights": [2, 9, 0]},
    ]);
    let lifted = moved([[0.0, 0.0, 2.0]; 3]);
    let own = moved([[0.0, 0.0, 1.5], [0.0, 0.0, 1.5], [-0.1, 0.0, 1.5]]);
    assert_eq!(read(&document), [lifted, own, lifted]);
    let [shared, single] = &parts("m.gltf", document.to_string()).unwrap()[..] else { panic!() };
    assert_eq!((triangles(&shared.model), shared.poses.len()), (vec![lifted], 2));
    assert_eq!((triangles(&single.model), &*single.name), (vec![own], "own"));
}

#[test]
fn primitives_share_vertices_only_if_they_are_morphed_alike() {
    let mut document = morphed();
    document["meshes"][0]["weights"] = json!([0.1, 0, 0]);
    push(&mut document["meshes"][0], "primitives", json!({"attributes": {"POSITION": 0}}));
    assert_eq!(read(&document), [moved([[0.0, 0.0, 0.1]; 3]), TRIANGLE]);
}

/// Its corners have joint 0, joint 1, and both, from two sets. The joints are nodes 2 and 3.
pub fn skinned(weights: [&[u8]; 2]) -> Value {
    let mut document = morphed();
    for (set, weights) in weights.into_iter().enumerate() {
        let joints = accessor(&mut document, "VEC4", 3, &[set as u8, 7, 7, 7].repeat(3));
        let own = accessor(&mut document, "VEC4", 3, weights);
        document["accessors"][own]["normalized"] = json!(weights.len() == 12);
        let attributes = &mut document["meshes"][0]["primitives"][0]["attributes"];
        attributes[format!("JOINTS_{set}")] = json!(joints);
        attributes[format!("WEIGHTS_{set}")] = json!(own);
    }
    document["skins"] = json!([{"joints": [2, 3]}]);
    document["nodes"] = json!([
        {"children": [1, 2]},
        {"mesh": 0, "skin": 0, "translation": [100, 0, 0]},
        {"translation": [0, 0, 4], "children": [3]},
        {"translation": [0, 8, 0]},
    ]);
    document
}

pub const WEIGHTS: [&[u8]; 2] =
    [&[255, 0, 0, 0, 0, 0, 0, 0, 192, 0, 0, 0], &[0, 0, 0, 0, 255, 0, 0, 0, 64, 0, 0, 0]];
const POSED: [[f64; 3]; 3] = [[0.0, 0.0, 4.0], [0.0, 8.0, 4.0], [0.0, 2.0, 4.0]];

#[test]
fn joints_place_a_skinned_mesh_by_weights_of_any_type_and_sum() {
    let floats = WEIGHTS.map(|set| singles(&Vec::from_iter(set.iter().map(|&it| f64::from(it)))));
    for mut document in [skinned(WEIGHTS), skinned([&floats[0], &floats[1]])] {
        assert_eq!(read(&document), [moved(POSED)]);
        let part = parts("m.gltf", document.to_string()).unwrap().remove(0);
        assert_eq!(triangles(&part.model), [moved(POSED)]);
        document["nodes"][0]["children"] = json!([1]);
        assert_eq!(read(&document), [moved(POSED)], "with the joints outside the scene");
    }
}

#[test]
fn morphs_come_first_then_inverse_bind_matrices_and_then_joints() {
    let mut document = skinned(WEIGHTS);
    let lowered = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 2, 0, 0, 0, -1, 1].map(f64::from);
    let binds = accessor(&mut document, "MAT4", 3, &singles(&lowered.repeat(3)));
    document["skins"][0]["inverseBindMatrices"] = json!(binds);
    document["nodes"][1]["weights"] = json!([1, 0, 0]);
    document["nodes"][2]["scale"] = json!([1, 1, 3]);
    assert_eq!(
        read(&document),
        [moved(POSED).map(|[x, y, _]| [x, y, (1.5 * 2.0 - 1.0) * 3.0 + 4.0])]
    );
}

#[test]
fn a_skin_moves_only_the_primitives_with_joints_of_the_nodes_that_have_it() {
    let mut document = skinned(WEIGHTS);
    push(&mut document["meshes"][0], "primitives", json!({"attributes": {"POSITION": 0}}));
    document["nodes"][0]["mesh"] = json!(0);
    let expected = [TRIANGLE, TRIANGLE, moved(POSED), moved([[100.0, 0.0, 0.0]; 3])];
    assert_eq!(read(&document), expected);
    let parts = parts("m.gltf", document.to_string()).unwrap();
    assert_eq!(Vec::from_iter(parts.iter().flat_map(|it| triangles(&it.model))), expected);
}

#[test]
fn a_skin_at_rest_changes_nothing_and_a_mirrored_one_keeps_its_front() {
    let mut document = skinned(WEIGHTS);
    document["nodes"] = json!([{"children": [1, 2, 3]}, {"mesh": 0, "skin": 0}, {}, {}]);
    assert_eq!(read(&document), [TRIANGLE]);
    assert_eq!(mesh("m.gltf", document.to_string()).vertices.precision(), Precision::F32);
    document["nodes"][0]["scale"] = json!([-1, 1, 1]);
    assert_eq!(normal(read(&document)[0])[2], 6.0);
}

#[test]
fn a_vertex_without_weights_follows_its_first_joint() {
    let document = skinned([&[0; 12], &[0; 12]]);
    assert_eq!(read(&document), [moved([[0.0, 0.0, 4.0]; 3])]);
    assert!(warnings("m.gltf", document.to_string()).contains("have no weights"));
}

#[test]
fn broken_skins_and_targets_are_refused() {
    for (pointer, key, value, cause) in [
        ("/nodes/1", "skin", json!(1), "skin 1 does not exist"),
        ("/skins/0", "joints", json!([2]), "the skin has no joint 1"),
        ("/skins/0", "joints", json!([2, 9]), "node 9 does not exist"),
        ("/skins/0", "inverseBindMatrices", json!(0), "must be MAT4"),
        ("/accessors/4", "count", json!(2), "2 elements for 3 vertices"),
        ("/accessors/2", "count", json!(4_000_000_000u32), "4000000000 elements for 3 vertices"),
        ("/accessors/2/sparse", "count", json!(4), "more elements than it has"),
    ] {
        let mut document = skinned(WEIGHTS);
        document["meshes"][0]["weights"] = json!([1, 1, 1]);
        document.pointer_mut(pointer).unwrap()[key] = value;
        assert_refused(model("m.gltf", document.to_string()), None, cause);
        assert_refused(parts("m.gltf", document.to_string()), None, cause);
    }
}

#[test]
fn the_skin_of_gpu_instances_is_ignored() {
    let mut document = skinned(WEIGHTS);
    document["nodes"][1]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}});
    assert_eq!(read(&document), [moved([[100.0, 0.0, 1.0]; 3]); 3]);
    assert!(warnings("m.gltf", document.to_string()).contains("is ignored"));
}

#[test]
fn many_nodes_that_deform_many_primitives_are_refused() {
    let mut document = gltf(&TRIANGLE);
    document["scenes"] = json!([]);
    document["nodes"] = json!(vec![json!({"mesh": 0, "weights": [1]}); 5000]);
    document["meshes"][0]["primitives"][0]["targets"] = json!(vec![json!({}); 5000]);
    assert_refused(model("m.gltf", document.to_string()), None, "more than 16777216 attributes");
}
