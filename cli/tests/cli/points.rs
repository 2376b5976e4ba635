//! `contains` and `nearest`.

use crate::support::{CUBE, Folder, MANY, npy};

fn folder() -> Folder {
    Folder::with(&[("points.csv", "1,0.75,0.5\n2,1,1\n1,1,5"), ("open.csv", "0,0,1,4,0,1,0,4,1")])
}

#[test]
fn contains_tells_inside_from_the_surface() {
    let run = folder().ok("contains cube.obj points.csv");
    assert_eq!(run.stdout, "point,inside,on_surface\n0,1,0\n1,1,1\n2,0,0\n");
    assert_eq!(run.stderr, "");
}

#[test]
fn the_nonzero_rule_fills_a_doubled_mesh() {
    let folder = folder();
    let cube = String::from_utf8(folder.read("cube.obj")).unwrap();
    folder.write("twice.obj", cube.repeat(2));
    folder.expect("contains twice.obj points.csv", "inside", "0 1 0");
    folder.expect("contains twice.obj points.csv --rule nonzero", "inside", "1 1 0");
}

#[test]
fn the_winding_rule_fills_a_mesh_with_a_hole() {
    let folder = folder();
    folder.write("holed.obj", CUBE.replace("f 2 3 7 6\n", ""));
    folder.write("flipped.obj", CUBE.replace("f 2 3 7 6", "f 6 7 3 2"));
    folder.write("two.csv", "1,0.75,0.5\n-1,0.75,0.5");
    folder.expect("contains holed.obj two.csv", "inside", "0 1");
    folder.expect("contains holed.obj two.csv --rule winding", "inside", "1 0");
    folder.expect("nearest holed.obj two.csv --signed --rule winding", "distance", "-0.5 1");
    let warning = |arguments: &str| folder.ok(&format!("contains {arguments}")).stderr;
    assert!(warning("holed.obj two.csv").contains("--rule winding"));
    assert_eq!(warning("holed.obj two.csv --rule winding"), "");
    assert!(warning("flipped.obj two.csv --rule winding").contains("face opposite ways"));
}

#[test]
fn nearest_can_be_signed_and_limited() {
    let folder = folder();
    assert_eq!(folder.ok("nearest cube.obj points.csv").header(), "point,distance,primitive,x,y,z");
    folder.expect("nearest cube.obj points.csv --face", "distance,z,face", "0.5,0,0 0,1,5 3,2,1");
    folder.expect("nearest cube.obj points.csv --signed", "distance", "-0.5 0 3");
    folder.expect("nearest cube.obj points.csv --max-distance 0.5", "distance,x", "0.5,1 0,2 ,");
    folder.expect(
        "nearest cube.obj points.csv --max-distance 0.25 --signed",
        "distance",
        "-inf 0 inf",
    );
}

#[test]
fn an_open_mesh_is_warned_of_once_and_before_the_stats() {
    let folder = folder();
    folder.write("many.npy", npy(&vec![[1.0, 1.0, 3.0]; MANY]));
    for command in ["contains open.csv many.npy", "nearest open.csv points.csv --signed"] {
        let run = folder.ok(&format!("{command} --stats -o out.npy"));
        assert_eq!(run.stderr.matches("warning: open.csv: a mesh is not closed").count(), 1);
        assert!(run.stats()["query_seconds"].is_f64());
    }
    assert_eq!(folder.ok("nearest open.csv points.csv").stderr, "");
}
