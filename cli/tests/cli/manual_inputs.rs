//! The files that the manual's examples name.

use serde_json::json;

use crate::support::{CUBE, Folder, cube_object, npy};

const POINTS: &str = "id,name,x,y,z\n007,Gate,1,1,3\n008,Well,5,1,1\n";
const POSES: &str =
    "time,m00,m01,m02,m03,m10,m11,m12,m13,m20,m21,m22,m23,world\n0.5,1,0,0,5,0,1,0,0,0,0,1,0,0\n";

/// A tetrahedron, whose faces look outward. It is thin, so that grids and pictures of it take little time.
const CORNERS: [[f32; 3]; 4] = [[0.0; 3], [200.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 2.0]];
const FACES: [[usize; 3]; 4] = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];

/// Along x, and likewise far apart.
const ATOMS: [u32; 2] = [1, 200];

/// Writes a file that suits this name, if it is that of a file. A table is told by its stem, and a model by its extension.
pub fn generate(folder: &Folder, name: &str) {
    let Some((stem, extension)) = name.rsplit_once('.') else { return };
    let bytes: Vec<u8> = match (stem, extension) {
        ("rays", "csv") => "id,ox,oy,oz,dx,dy,dz\nr1,0.5,0.5,5,0,0,-1\n".into(),
        ("moves" | "segments", "csv") => "id,ax,ay,az,bx,by,bz\nm1,0.5,0.5,5,0.5,0.5,-5\n".into(),
        ("links", "csv") => "link,tx_x,tx_y,tx_z,rx_x,rx_y,rx_z\nA-B,0,0,5,0,0,1\n".into(),
        ("survey", "csv") => "Point,Grid E,Grid N,Ground\nP7,1,2,3\nP9,1,,4\n".into(),
        ("sun", "csv") => "azimuth,elevation,weight\n180,40,1\n".into(),
        ("spheres" | "balls", "csv") => "x,y,z,radius\n0,0,0,1\n".into(),
        ("robots" | "poses", "csv") => POSES.into(),
        (_, "csv") => POINTS.into(),
        ("rays" | "moves" | "sightlines", "npy") => npy(&[[0.5, 0.5, 5.0, 0.0, 0.0, -1.0]]),
        (_, "npy") => npy(&[[1.0, 1.0, 3.0]]),
        (_, "xyz") => "1.5 1 3 117 73 49\n".into(),
        (_, "json") => {
            folder.write("poses.csv", POSES);
            json!({"objects": [{"file": "cube.obj", "poses": "poses.csv"}]}).to_string().into()
        }
        ("cube", "obj") => CUBE.into(),
        (_, "obj") => (cube_object("a", [0.0; 3], 2.0) + &cube_object("b", [3.0; 3], 1.0)).into(),
        ("cloud" | "points", "ply") => ply(&[]),
        (_, "ply") => ply(&FACES),
        (_, "stl") => stl(),
        (_, "glb") => glb(),
        (_, "pdb") => ATOMS
            .map(|x| format!("ATOM  {x:5}  CA  GLY A{x:4}    {x:4}.000   1.000   1.000\n"))
            .concat()
            .into(),
        (_, "cif") => {
            let names = ["type_symbol", "Cartn_x", "Cartn_y", "Cartn_z"]
                .map(|it| format!("_atom_site.{it}\n"));
            format!(
                "data_a\nloop_\n{}{}",
                names.concat(),
                ATOMS.map(|x| format!("C {x} 1 1\n")).concat()
            )
            .into()
        }
        (_, "asc") => "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2\n1 1\n".into(),
        (_, "tif") => geotiff(),
        // A reader tells the two apart by their content.
        (_, "las" | "laz") => las(),
        _ => return,
    };
    folder.write(name, bytes);
}

fn ply(faces: &[[usize; 3]]) -> Vec<u8> {
    let mut text = "ply\nformat ascii 1.0\nelement vertex 4\n".to_owned();
    text += "property float x\nproperty float y\nproperty float z\n";
    text += &format!(
        "element face {}\nproperty list uchar int vertex_indices\nend_header\n",
        faces.len()
    );
    text.extend(CORNERS.map(|[x, y, z]| format!("{x} {y} {z}\n")));
    text.extend(faces.iter().map(|[a, b, c]| format!("3 {a} {b} {c}\n")));
    text.into()
}

fn corners(face: [usize; 3]) -> Vec<u8> {
    face.iter().flat_map(|&at| CORNERS[at]).flat_map(f32::to_le_bytes).collect()
}

fn stl() -> Vec<u8> {
    let facets = FACES.map(|face| [&[0; 12][..], &corners(face), &[0; 2]].concat());
    [&[0; 80][..], &4_u32.to_le_bytes(), &facets.concat()].concat()
}

/// Two of the tetrahedra, a little apart.
fn glb() -> Vec<u8> {
    let data = FACES.map(corners).concat();
    let document = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [{"mesh": 0}, {"mesh": 0, "translation": [0, 2.25, 0]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": data.len()}],
        "buffers": [{"byteLength": data.len()}],
    });
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let length = |count: usize| (count as u32).to_le_bytes();
    let chunks =
        [&length(text.len()), b"JSON", &text[..], &length(data.len()), b"BIN\0", &data].concat();
    [&b"glTF\x02\0\0\0"[..], &length(12 + chunks.len()), &chunks].concat()
}

/// Two rows of two heights.
fn geotiff() -> Vec<u8> {
    const SHORT: u16 = 3;
    const LONG: u16 = 4;
    const DOUBLE: u16 = 12;
    let heights = [1_f32, 2.0, 1.0, 1.0].map(f32::to_le_bytes).concat();
    // The scale, and then the tie point.
    let place = [1_f64, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0].map(f64::to_le_bytes).concat();
    let tags: [(u16, u16, u32, u32); 11] = [
        (256, SHORT, 1, 2),
        (257, SHORT, 1, 2),
        (258, SHORT, 1, 32),
        (259, SHORT, 1, 1),
        (262, SHORT, 1, 1),
        (273, LONG, 1, 8),
        (278, SHORT, 1, 2),
        (279, LONG, 1, 16),
        (339, SHORT, 1, 3),
        (33550, DOUBLE, 3, 24),
        (33922, DOUBLE, 6, 48),
    ];
    let entries = tags.map(|(tag, kind, count, value)| {
        [&tag.to_le_bytes()[..], &kind.to_le_bytes(), &count.to_le_bytes(), &value.to_le_bytes()]
            .concat()
    });
    [&b"II*\0\x60\0\0\0"[..], &heights, &place, &[11, 0], &entries.concat(), &[0; 4]].concat()
}

/// Version 1.2, with one point of format 3.
fn las() -> Vec<u8> {
    let mut bytes = vec![0; 227 + 34];
    let mut put = |at: usize, value: &[u8]| bytes[at..][..value.len()].copy_from_slice(value);
    put(0, b"LASF");
    put(24, &[1, 2]);
    put(94, &[227, 0, 227, 0]);
    put(104, &[3, 34, 0, 1]);
    put(131, &[0.5_f64; 3].map(f64::to_le_bytes).concat());
    put(227, &[2_i32, 2, 6].map(i32::to_le_bytes).concat());
    bytes
}
