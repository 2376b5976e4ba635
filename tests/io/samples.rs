//! Small files of every format. Each mesh is the one triangle `TRIANGLE`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::Triangle;

pub const TRIANGLE: Triangle = [[0.0, 0.0, 0.5], [2.0, 0.0, 0.5], [0.0, 3.0, 0.5]];

pub const OBJ: &str = "# part\no a\nv 0 0 0.5\nv 2 0 0.5\nv 0 3 0.5\nvn 0 0 1\nf 1//1 2//1 -1//1\n";
pub const OFF: &str = "OFF\n3 1 0\n0 0 0.5\n2 0 0.5\n0 3 0.5\n3 0 1 2\n";
pub const STL: &str = "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0.5\nvertex 2 0 0.5\n\
    vertex 0 3 0.5\nendloop\nendfacet\nendsolid a\n";
pub const PLY: &str = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\n\
    property float y\nproperty float z\nelement face 1\nproperty list uchar int vertex_indices\n\
    end_header\n0 0 0.5\n2 0 0.5\n0 3 0.5\n3 0 1 2\n";
pub const CSV: &str = "ax,ay,az,bx,by,bz,cx,cy,cz\n0,0,0.5,2,0,0.5,0,3,0.5\n";

pub const PDB: &str = "\
MODEL        1
ATOM      1  CA  GLY A   1      11.104-106.134  -6.504  1.00  0.00           C
HETATM    2 ZN    ZN A   2       1.000   2.000   3.000  1.00  0.00          ZN
ENDMDL
MODEL        2
ATOM      1  CA  GLY A   1      12.000-106.134  -6.504  1.00  0.00           C
ENDMDL
";
pub const MMCIF: &str = "\
data_TEST
_struct.title
;A title with
_atom_site.Cartn_x in it
;
loop_
_atom_site.id
_atom_site.type_symbol
_atom_site.label_atom_id
_atom_site.Cartn_z
_atom_site.Cartn_x
_atom_site.Cartn_y
_atom_site.pdbx_PDB_model_num
1 C \"C5' a\" -6.504 11.104 -106.134 1
2 Zn ZN 3.000(2)
1.000 2.000 1
3 C CA -6.504 12.000 -106.134 2
#
loop_
_other.id
7
";
pub const ATOMS: [f64; 8] = [11.104, -106.134, -6.504, 1.7, 1.0, 2.0, 3.0, 1.39];

pub fn singles(values: &[f64]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect()
}

pub fn binary_stl(count: u32) -> Vec<u8> {
    let mut bytes = format!("{:80}", "solid, but binary").into_bytes();
    bytes.extend(count.to_le_bytes());
    bytes.extend([0; 12]);
    bytes.extend(singles(TRIANGLE.as_flattened()));
    bytes.extend([0; 2]);
    bytes
}

pub fn binary_ply() -> Vec<u8> {
    let header = PLY.split_inclusive("end_header\n").next().unwrap();
    let mut bytes = header.replace("ascii", "binary_little_endian").into_bytes();
    bytes.extend(singles(TRIANGLE.as_flattened()));
    bytes.push(3);
    bytes.extend([0, 1, 2].map(i32::to_le_bytes).as_flattened());
    bytes
}

pub fn npy(descr: &str, fortran_order: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran_order { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

/// A document with one mesh, whose vertices are `points` in an embedded buffer.
pub fn gltf(points: &[[f64; 3]]) -> Value {
    let bytes = singles(points.as_flattened());
    json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": points.len(), "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"uri": format!("data:application/gltf-buffer;base64,{}", STANDARD.encode(bytes))}],
    })
}

pub fn glb() -> Vec<u8> {
    let mut document = gltf(&TRIANGLE);
    document["buffers"] = json!([{}]);
    let word = |value: usize| (value as u32).to_le_bytes();
    let chunk = |kind: &[u8], data: &[u8]| [&word(data.len()), kind, data].concat();
    let json = chunk(b"JSON", document.to_string().as_bytes());
    let data = chunk(b"BIN\0", &singles(TRIANGLE.as_flattened()));
    [b"glTF", &word(2), &word(12 + json.len() + data.len()), &json[..], &data].concat()
}

pub fn meshes() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("m.obj", OBJ.into()),
        ("m.off", OFF.into()),
        ("m.stl", STL.into()),
        ("m.ply", PLY.into()),
        ("m.csv", CSV.into()),
        ("m.gltf", gltf(&TRIANGLE).to_string().into()),
        ("binary.stl", binary_stl(1)),
        ("binary.ply", binary_ply()),
        ("binary.glb", glb()),
        ("binary.npy", npy("'<f4'", false, "(1, 3, 3)", &singles(TRIANGLE.as_flattened()))),
    ]
}
