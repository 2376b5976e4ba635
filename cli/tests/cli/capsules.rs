//! A table of capsules as the scene of each command.

use std::f64::consts::PI;

use crate::support::{Folder, npy, split_npy};

/// One along x, and one of no length.
const CAPSULES: &str = "ax,ay,az,bx,by,bz,radius\n0,0,0,4,0,0,1\n0,9,0,0,9,0,2\n";

/// Onto the first one's side, and onto the second.
const RAYS: &str = "2,0,5,0,0,-1\n-5,9,0,1,0,0\n";

fn folder() -> Folder {
    Folder::with(&[("rods.csv", CAPSULES), ("rays.csv", RAYS)])
}

#[test]
fn info_counts_capsules_only_where_there_are_any() {
    let folder = folder();
    let info = folder.ok("info rods.csv --json --check").json();
    assert_eq!((&info["capsules"], &info["spheres"]), (&2.into(), &0.into()));
    assert_eq!(info["bounds"], serde_json::json!([[-2.0, -1.0, -2.0], [5.0, 11.0, 2.0]]));
    assert!((info["area"].as_f64().unwrap() - 28.0 * PI).abs() < 1e-12, "{info}");
    assert!(folder.ok("info rods.csv").stdout.contains("boxes       0\ncapsules    2\nbounds"));
    for flags in ["", "--json"] {
        assert!(!folder.ok(&format!("info cube.obj {flags}")).stdout.contains("capsules"));
    }
}

#[test]
fn rays_hit_capsules_in_a_scene_and_in_pairs() {
    let folder = folder();
    let rows = [[0.0, 0.0, 0.0, 4.0, 0.0, 0.0, 1.0], [0.0, 9.0, 0.0, 0.0, 9.0, 0.0, 2.0]];
    folder.write("rods.npy", npy(&rows));
    for file in ["rods.csv", "rods.npy"] {
        for command in [format!("cast {file} rays.csv"), format!("pairs rays.csv {file}")] {
            folder.expect(&(command + " --face"), "t,primitive,nx,nz,face", "4,0,0,1, 3,1,-1,0,");
        }
    }
    folder.expect("cast rods.csv rays.csv --query all", "ray,t", "0,4 0,6 1,3 1,7");
    folder.expect("cast rods.csv rays.csv --parts", "name,element", "rods,0 rods,1");
}

#[test]
fn a_bad_capsule_is_named_in_its_own_file() {
    let folder = folder();
    for row in ["nan,0,0,1,0,0,1", "0,0,0,1,inf,0,1", "0,0,0,1,0,0,-1"] {
        folder.write("bad.csv", format!("0,0,0,1,0,0,1\n{row}\n"));
        for command in ["cast bad.csv rays.csv", "pairs rays.csv bad.csv"] {
            folder.fails(command, 1, "bad.csv: line 2");
        }
    }
}

#[test]
fn capsules_are_solids() {
    let folder = folder();
    folder.write("points.csv", "2,0,0.5\n5,0,0\n2,0,3\n");
    folder.expect("contains rods.csv points.csv", "on_surface", "0 1 0");
    folder.expect("nearest rods.csv points.csv --signed", "distance", "-0.5 0 2");
    folder.write("down.csv", "0,0,-1\n");
    folder.expect("exposure rods.csv points.csv down.csv --solid", "count", "0 1 0");
    folder.ok("grid rods.csv --bounds 2,0,0,2,0,2 --spacing 1 -o voxels.npy");
    assert_eq!(split_npy(&folder.read("voxels.npy")).1, [1, 1, 0]);
}

#[test]
fn capsules_are_placed_but_not_stretched() {
    let folder = folder();
    let list = |scale| format!(r#"{{"objects": [{{"file": "rods.csv", "scale": {scale}}}]}}"#);
    folder.write("placed.json", list("2"));
    folder.expect("cast placed.json rays.csv", "t", "3 ");
    folder.write("placed.json", list("[1, 2, 1]"));
    folder.fails("cast placed.json rays.csv", 1, "would stretch or shear capsules");
}

#[test]
fn capsules_clash_and_stop_movers() {
    let folder = folder();
    assert_eq!(folder.ok("clashes rods.csv --add cube.obj").pick("a,b,overlap"), ["0,1,1"]);
    let run = folder.ok("clashes rods.csv --add cube.obj -o found.ply");
    assert!(run.stderr.contains("spheres, boxes and capsules are left out"), "{}", run.stderr);
    folder.write("drop.csv", "2,0,6,2,0,-2\n");
    for shape in ["--sphere 1", "--box 1,1,1", "--capsule 0,0,0.5,0.5", "--capsule 0,3,0,1"] {
        folder.expect(&format!("sweep rods.csv drop.csv {shape}"), "t,z,nz", "0.5,2,1");
    }
}

#[test]
fn a_capsule_of_no_length_is_drawn_as_its_sphere() {
    let folder = Folder::with(&[("capsule.csv", "1,2,3,1,2,3,2"), ("sphere.csv", "1,2,3,2")]);
    let [capsule, sphere] = ["capsule", "sphere"].map(|name| {
        folder.ok(&format!("render {name}.csv --mode primitives --size 32x32 -o out.png"));
        folder.read("out.png")
    });
    assert_eq!(capsule, sphere);
}
