//! `clashes` and `info --check`.

use bulkcast::io::Model;

use crate::support::{CUBE, Folder, cube_object, lines, split_npy};

/// Triangle 2 pierces triangle 0, of which 1 is a plain neighbour.
const PIERCED: &str =
    "o sheet\nv 0 0 0\nv 4 0 0\nv 4 4 0\nv 0 4 0\nv 3 1 -1\nv 3 1 1\nv 3 2 1\nf 1 2 3 4\nf 5 6 7\n";

fn folder() -> Folder {
    let assembly = [
        cube_object("base", [0.0; 3], 4.0),
        cube_object("resting", [1.0, 1.0, 4.0], 1.0),
        cube_object("buried", [1.0; 3], 1.0),
        cube_object("near", [4.5, 1.0, 1.0], 1.0),
    ];
    Folder::with(&[
        ("all.obj", &assembly.concat()),
        ("pierced.obj", PIERCED),
        ("ball.csv", "1,1,5,1"),
    ])
}

/// The object and the primitive of each face of a PLY file, and its corners.
fn faces(folder: &Folder, name: &str) -> Vec<([u32; 2], [[f64; 3]; 3])> {
    let Model::Mesh(mesh) = Model::read(folder.path(name)).unwrap() else { panic!("no mesh") };
    let point = |at: u32| [0, 1, 2].map(|axis| mesh.vertices.get(3 * at as usize + axis).unwrap());
    let bytes = folder.read(name);
    let rows = bytes[bytes.len() - 25 * mesh.triangles.len()..].chunks(25);
    let name =
        |row: &[u8]| [13, 21].map(|at| u32::from_le_bytes(*row[at..].first_chunk().unwrap()));
    rows.map(name).zip(mesh.triangles.iter().map(|it| it.map(point))).collect()
}

#[test]
fn touching_is_told_from_overlapping_and_from_being_near() {
    let folder = folder();
    let columns = "a_name,b_name,overlap,distance";
    folder.expect("clashes all.obj --parts", columns, "base,resting,0,0 base,buried,1,0");
    folder.expect("clashes all.obj --parts --overlaps", "a,b,a_primitive,a_element", "0,2,,");
    folder.expect("clashes all.obj --parts --clearance 0.499", "b", "1 2");
    let run = folder.ok("clashes all.obj --parts --clearance 0.5");
    assert_eq!(run.pick("b,distance,ax,bx,a_element")[2..], ["3,0.5,4,4.5,5"]);
    assert_eq!(run.stderr, "");
    assert_eq!(folder.ok("clashes all.obj --parts --clearance inf").pick("a").len(), 6);
    let run = folder.ok("clashes cube.obj --add ball.csv --clearance 2 --stats");
    assert_eq!(run.header(), "a,b,overlap,distance,ax,ay,az,bx,by,bz,a_primitive,b_primitive");
    assert_eq!(run.pick("distance,ax,ay,az,bz"), ["2,1,1,2,4"]);
    assert_eq!(run.stats()["rows"], 1);
}

#[test]
fn instances_clash_within_their_worlds() {
    let pose = |x, world| format!("1,0,0,{x},0,1,0,0,0,0,1,0,{world}\n");
    let header = "m00,m01,m02,m03,m10,m11,m12,m13,m20,m21,m22,m23,world\n".to_owned();
    let folder = Folder::with(&[
        ("poses.csv", &[header, pose(0, 0), pose(0, 1), pose(1, 0), pose(2, 1)].concat()),
        ("scene.json", r#"{"objects": [{"file": "cube.obj", "poses": "poses.csv"}]}"#),
    ]);
    folder.expect("clashes scene.json", "a_instance,b_instance,overlap", "0,2,1 1,3,0");
}

#[test]
fn a_table_of_several_chunks_has_every_row() {
    // Their pairs are a few more than a chunk.
    const COUNT: usize = 725;
    let pose = |x| format!("1,0,0,{},0,1,0,0,0,0,1,0", 3 * x);
    let folder = Folder::with(&[
        ("ball.csv", "0,0,0,1"),
        ("poses.csv", &lines(COUNT, pose)),
        ("row.json", r#"{"objects": [{"file": "ball.csv", "poses": "poses.csv"}]}"#),
    ]);
    folder.ok("clashes row.json --clearance inf -o out.npy");
    let bytes = folder.read("out.npy");
    let (header, data) = split_npy(&bytes);
    assert!(header.contains(&format!("({},)", COUNT * (COUNT - 1) / 2)), "{header}");
    assert!(data.ends_with([723, 724].map(i64::to_le_bytes).as_flattened()));
}

#[test]
fn self_intersections_are_pairs_of_triangles() {
    let folder = folder();
    assert_eq!(folder.ok("clashes pierced.obj --self").stdout, "a,b\n0,2\n");
    assert_eq!(folder.ok("clashes cube.obj --self").stdout, "a,b\n");
    let run = folder.ok("clashes ball.csv --add pierced.obj --self --parts");
    assert_eq!(run.stdout, "a,b,object,name,a_element,b_element\n0,2,1,sheet,0,1\n");
}

#[test]
fn a_check_has_a_status_of_its_own_and_still_writes() {
    let folder = folder();
    folder.fails(
        "clashes all.obj --parts --check -o out.csv",
        3,
        "clashes: 2, of which overlap: 1",
    );
    assert_eq!(folder.read("out.csv"), folder.ok("clashes all.obj --parts").stdout.into_bytes());
    folder.fails("clashes pierced.obj --self --check", 3, "intersect: 1");
    folder.write("beside.obj", cube_object("beside", [2.0, 0.0, 0.0], 2.0));
    folder.fails("clashes cube.obj --add beside.obj --check", 3, "overlap: 0");
    assert_eq!(
        folder.ok("clashes cube.obj --add beside.obj --check --overlaps").pick("a"),
        [""; 0]
    );
}

#[test]
fn a_check_that_could_find_nothing_does_not_pass() {
    let folder = folder();
    for (arguments, cause) in [("all.obj", "give --parts"), ("ball.csv --self", "has no mesh")] {
        folder.fails(&format!("clashes {arguments} --check"), 1, cause);
        assert!(folder.ok(&format!("clashes {arguments}")).stderr.contains(cause));
    }
}

#[test]
fn the_ply_has_the_offending_triangles() {
    let folder = folder();
    folder.ok("clashes pierced.obj --self -o out.ply");
    let sheet = [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [4.0, 4.0, 0.0]];
    let spike = [[3.0, 1.0, -1.0], [3.0, 1.0, 1.0], [3.0, 2.0, 1.0]];
    assert_eq!(faces(&folder, "out.ply"), [([0, 0], sheet), ([0, 2], spike)]);

    let names = |arguments: &str| {
        let run = folder.ok(&format!("clashes {arguments} -o out.ply"));
        (Vec::from_iter(faces(&folder, "out.ply").iter().map(|it| it.0)), run.stderr)
    };
    assert_eq!(names("all.obj --parts --overlaps").0, Vec::from_iter((0..12).map(|at| [2, at])));
    folder.write("nail.csv", "1.5,0.5,1,1.5,0.5,3,1.6,0.5,3");
    assert_eq!(names("cube.obj --add nail.csv").0, [[0, 2], [1, 0]]);
    folder.write("ball.csv", "1.5,0.5,5,1");
    let (nearest, note) = names("cube.obj --add ball.csv --clearance 2");
    assert_eq!(nearest, [[0, 2]]);
    assert!(note.contains("only triangles"));
}

#[test]
fn wrong_uses_leave_no_file() {
    let folder = folder();
    for (arguments, status, message) in [
        ("--clearance -1", 2, "not negative"),
        ("--clearance nan", 2, "not negative"),
        ("--self --clearance 1", 2, "cannot be used with"),
        ("-o ./out.csv", 2, "given twice"),
        ("-o out.vti", 1, "only as .csv"),
        ("--add absent.obj", 1, "absent.obj"),
    ] {
        folder.fails(&format!("clashes all.obj -o out.csv {arguments}"), status, message);
        assert!(!folder.path("out.csv").exists() && !folder.has_temporary_file());
    }
}

#[test]
fn info_counts_the_faults_of_meshes() {
    let folder = folder();
    folder.write("flipped.obj", CUBE.replace("f 2 3 7 6", "f 6 7 3 2"));
    for (scene, counts) in [
        ("cube.obj", [0, 0, 0]),
        ("flipped.obj", [0, 0, 4]),
        ("pierced.obj --add ball.csv --add flipped.obj", [1, 7, 4]),
    ] {
        let info = folder.ok(&format!("info {scene} --check --json")).json();
        let keys = ["self_intersections", "open_edges", "inconsistent_edges"];
        assert_eq!(keys.map(|key| info[key].as_u64().unwrap()), counts, "{scene}");
    }
    let text = folder.ok("info pierced.obj --check").stdout;
    assert!(
        text.ends_with("self-intersections  1\nopen edges          7\ninconsistent edges  0\n")
    );
    assert_eq!(folder.ok("info cube.obj --json").json().get("open_edges"), None);
}
