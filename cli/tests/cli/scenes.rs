//! Scenes of several objects, `info`, and the commands that compare backends.

use serde_json::json;

use crate::support::{BACKENDS, Folder, HIT_COLUMNS};

const LIST: &str = r#"{"objects": [
    {"file": "../cube.obj", "scale": 2, "rotate": [0, 0, 1, 90], "translate": [14, -1, -1], "mask": 1},
    {"file": "../ball.csv", "matrix": [[1, 0, 0, 20], [0, 1, 0, 0], [0, 0, 1, 0]], "mask": 2}
]}"#;

fn folder() -> Folder {
    let rays = "ox,oy,oz,dx,dy,dz,sees\n0,0,0,1,0,0,3\n0,0,0,1,0,0,2\n0,0,0,1,0,0,4";
    let folder = Folder::with(&[("ball.csv", "0,0,0,1"), ("rays.csv", rays)]);
    std::fs::create_dir(folder.path("sub")).unwrap();
    folder.write("sub/list.json", LIST);
    folder
}

#[test]
fn a_hit_names_its_object_and_masks_select_them() {
    let folder = folder();
    assert_eq!(folder.ok("cast sub/list.json rays.csv").header(), format!("{HIT_COLUMNS},object"));
    folder.expect("cast sub/list.json rays.csv --mask sees", "t,object", "10,0 19,1 ,");
    folder.expect("cast sub/list.json rays.csv --mask 0b10 --query count", "count", "2 2 2");
    let ignoring = "cast sub/list.json rays.csv --add ball.csv --ignore 0";
    folder.expect(&format!("{ignoring} --ignore-object 1"), "object", "2 2 2");
    folder.expect(&format!("{ignoring} --ignore-object 2"), "object", "0 0 0");
    folder.fails(ignoring, 2, "--ignore-object");
    folder.write("points.csv", "x,y,z,sees\n20,0,0.5,2\n20,0,0.5,1");
    folder.expect("contains sub/list.json points.csv --mask sees", "inside", "1 0");
    folder.expect("nearest sub/list.json points.csv --mask sees", "distance,object", "0.5,1 6,0");
}

#[test]
fn a_bad_list_is_refused_with_its_place() {
    let folder = folder();
    for (entry, message) in [
        (r#"{"file": "ball.csv", "scale": [1, 2, 3]}"#, "bad.json: object 1: `transform`"),
        (r#"{"file": "ball.csv", "rotate": [0, 0, 0, 9]}"#, "object 1: `rotate` has no axis"),
        (r#"{"file": "gone.csv"}"#, "gone.csv"),
        (r#"{"file": "ball.csv", "move": [1, 2, 3]}"#, "bad.json: unknown field `move`"),
    ] {
        folder.write("bad.json", format!(r#"{{"objects": [{{"file": "cube.obj"}}, {entry}]}}"#));
        folder.fails("info bad.json", 1, message);
    }
}

#[test]
fn info_counts_and_measures() {
    let folder = folder();
    let expected = json!({
        "objects": 1, "triangles": 12, "spheres": 0, "boxes": 0, "area": 24.0, "closed": true,
        "bounds": [[0.0, 0.0, 0.0], [2.0, 2.0, 2.0]], "degenerate": 0, "precision": "f64"
    });
    assert_eq!(folder.ok("info cube.obj --json").json(), expected);
    assert!(folder.ok("info - <cube.obj").stdout.contains("triangles   12\n"));
    let bounds = json!([[10.0, -1.0, -1.0], [21.0, 3.0, 3.0]]);
    assert_eq!(folder.ok("info sub/list.json --json").json()["bounds"], bounds);
}

#[test]
fn only_triangles_of_exactly_no_area_are_degenerate() {
    let triangles = "0,0,0,1,1,1,3,3,3\n5,5,5,5,5,5,5,5,5\n0,0,0,1,1,1,3,3,3.0000000000000004
0,0,0,1e-200,0,0,0,1e-200,0";
    let info = Folder::with(&[("thin.csv", triangles)]).ok("info thin.csv --json").json();
    assert_eq!((&info["degenerate"], &info["closed"]), (&json!(2), &json!(false)));
}

#[test]
fn backends_lists_those_that_are_built_in() {
    let folder = folder();
    let list = folder.ok("backends --json").json();
    let present = list.as_array().unwrap().iter().filter(|entry| entry["available"] == true);
    assert_eq!(
        present.map(|entry| entry["backend"].as_str().unwrap()).collect::<Vec<_>>(),
        BACKENDS
    );
    assert_eq!(folder.ok("backends").stdout.lines().count(), 3);
    if !cfg!(feature = "gpu") {
        folder.fails("cast cube.obj rays.csv --backend gpu", 1, "`gpu` feature");
    }
}

#[test]
#[cfg(feature = "gpu")]
fn an_adapter_is_chosen_by_its_number_or_its_name() {
    let folder = folder();
    let first = folder.ok("backends --adapters --json").json()[0].take();
    assert_eq!(first["adapter"], "0");
    let word = first["device"].as_str().unwrap().split(' ').next().unwrap().to_uppercase();
    for name in ["0", &word] {
        let run = folder.ok(&format!("cast cube.obj rays.csv --stats --adapter {name}"));
        assert_eq!(run.stats()["backend"], "gpu");
    }
    folder.ok("cast cube.obj rays.csv --backend gpu --adapter 0");
    folder.fails("cast cube.obj rays.csv --backend simd --adapter 0", 2, "does not use");
    folder.fails("cast cube.obj rays.csv --adapter abacus", 1, "no graphics adapter matches");
}

#[test]
fn bench_and_demo_find_the_backends_in_agreement() {
    let folder = folder();
    for arguments in [
        "bench sub/list.json --count 500",
        "bench cube.obj rays.csv --query all",
        "demo --count 2000 --size 32x18 --samples 4",
    ] {
        let run = folder.ok(arguments);
        assert_eq!(run.stdout.matches(" agree ").count(), BACKENDS.len() - 1, "{}", run.stdout);
    }
    assert!(folder.read("demo.png").starts_with(b"\x89PNG"));
}

#[test]
fn a_list_says_what_is_wrong_with_its_numbers() {
    let folder = Folder::with(&[(
        "city.json",
        r#"{"type": "CityJSON", "version": "2.0", "CityObjects": {}}"#,
    )]);
    folder.fails("info city.json", 1, "CityJSON");
    for (key, message) in [
        (r#""matrix": [[1,0,0,0], [0,1,0,0], [0,0,1,0], [5,0,0,1]]"#, "transpose it"),
        (r#""matrix": [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]"#, "three or four rows"),
        (r#""translate": [1, 2, 3, 1]"#, "`translate` has 4 numbers"),
        (r#""rotate": [0, 0, 90]"#, "an axis and degrees"),
        (r#""radius": -1"#, "radius is -1"),
    ] {
        folder.write("list.json", format!(r#"{{"objects": [{{"file": "cube.obj", {key}}}]}}"#));
        folder.fails("info list.json", 1, message);
    }
}
