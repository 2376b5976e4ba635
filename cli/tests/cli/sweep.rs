//! `sweep`.

use crate::support::{BACKENDS, Folder, MANY, lines, npy, split_npy};

const COLUMNS: &str = "move,hit,t,primitive,overlapped,x,y,z,nx,ny,nz";

/// Head on, a miss, slanting down onto the top, and from within the top.
const MOVES: &str = "-3,1,0.75,5,1,0.75\n-3,1,5,5,1,5\n0.5,1,3.5,1.5,1,1.5\n1,0.5,2,1,0.5,9";

fn folder() -> Folder {
    let small = "v -.5 -.5 -.5\nv .5 -.5 -.5\nv .5 .5 -.5\nv -.5 .5 -.5\nv -.5 -.5 .5\nv .5 -.5 .5
v .5 .5 .5\nv -.5 .5 .5\nf 1 4 3 2\nf 5 6 7 8\nf 1 2 6 5\nf 3 4 8 7\nf 1 5 8 4\nf 2 3 7 6\n";
    Folder::with(&[("moves.csv", MOVES), ("small.obj", small)])
}

/// Checks the picked columns for each shape on every backend.
#[track_caller]
fn expect(folder: &Folder, flags: &str, columns: &str, rows: &str) {
    for shape in
        ["--sphere 0.5", "--box 0.5,0.5,0.5", "--mesh small.obj", "--capsule 0,-0.25,0,0.5"]
    {
        for backend in BACKENDS {
            let command = format!("sweep cube.obj moves.csv {shape} {flags} --backend {backend}");
            let run = folder.run(&command);

            assert_eq!(run.status, Some(0), "{command}: {}", run.stderr);
            assert_eq!(run.pick(columns).join(" "), rows, "{command}");
        }
    }
}

#[test]
fn a_mover_ends_at_its_impact_or_its_target() {
    let folder = folder();
    let run = folder.ok("sweep cube.obj moves.csv --sphere 0.5");
    assert_eq!((run.header(), &run.stderr[..]), (COLUMNS, ""));
    assert_eq!(run.column("x")[0].parse(), Ok(-0.5));
    assert_eq!(run.column("primitive")[1], "");
    expect(&folder, "", "hit,t,overlapped", "1,0.3125,0 0,, 1,0.5,0 1,0,1");
    expect(&folder, "", "x,y,z", "-0.5,1,0.75 5,1,5 1,1,2.5 1,0.5,2");
    assert_eq!(run.pick("nx,ny,nz")[..3], ["-1,0,0", ",,", "0,0,1"]);
}

#[test]
fn a_slide_goes_on_and_front_sides_let_a_mover_out() {
    let rows = "1,-0.5,0.75 0,5,5 1,1.5,2.5 0,1,9";
    expect(&folder(), "--slide --sides front", "hit,x,z", rows);
}

#[test]
fn skin_and_least_move_apply() {
    expect(&folder(), "--slide --skin 0.25", "x,z", "-0.75,0.75 5,5 1.5,2.75 1,2");
    expect(&folder(), "--least-move 2", "hit,x,z", "1,-0.5,0.75 0,5,5 1,0.5,3.5 1,1,2");
}

#[test]
fn running_out_of_slides_is_reported() {
    let folder = folder();
    expect(&folder, "--slide --max-slides 0", "x,exhausted", "-0.5,0 5,0 1,1 1,0");
    // A round wall of a hundred panels.
    let corner =
        |at: usize, z| format!("{},{},{z}", (at as f64 / 16.0).cos(), (at as f64 / 16.0).sin());
    let panel = |at| format!("{},{},{}", corner(at, -1), corner(at + 1, 0), corner(at, 1));
    folder.write("round.csv", lines(100, panel));
    folder.write("along.csv", "0.8,0,0,0.8,50,0\n".repeat(2));
    let run = folder.ok("sweep round.csv along.csv --sphere 0.1 --slide --stats");
    assert_eq!(run.header(), COLUMNS);
    assert_eq!(run.stderr.matches("warning: move 0 ran out of slides").count(), 1);
    assert_eq!(run.stats()["rows"], 2);
}

#[test]
fn a_capsule_reaches_along_its_half_axis_either_way() {
    let folder = Folder::with(&[("drop.csv", "1,1,8,1,1,0")]);
    for flags in ["0.25,0,1.5,0.5", "-0.25,0,-1.5,0.5", "-0.25,0,1.5,0.5 --f32"] {
        folder.expect(&format!("sweep cube.obj drop.csv --capsule {flags}"), "t,z,nz", "0.5,4,1");
    }
}

#[test]
fn in_place_a_hit_is_an_overlap() {
    let folder = folder();
    // In the top, on it, and above it.
    folder.write("moves.csv", "x,y,z\n1,1,2.25\n1,1,2.5\n1,1,9\n");
    for flags in ["--in-place", "--in-place --sides front"] {
        expect(&folder, flags, "hit,overlapped,z", "1,1,2.25 0,,2.5 0,,9");
    }
}

#[test]
fn a_mover_that_is_pushed_out_keeps_its_motion() {
    let folder = Folder::with(&[
        ("moves.csv", "1,1,2.25,1.5,1,2.25\n1,1,4.5,1,1,0.5\n"),
        ("spawns.csv", "1,1,2.25\n1,1,9\n"),
    ]);
    for shape in ["--sphere 0.5", "--box 0.5,0.5,0.5 --f32", "--capsule 0,0,0.25,0.25"] {
        let command = |table| format!("sweep cube.obj {table} {shape} --push-out");
        folder.expect(&command("moves.csv"), "hit,x,z,pushed,stuck", "0,1.5,2.5,1,0 1,1,2.5,0,0");
        folder.expect(&command("spawns.csv --in-place"), "hit,z,pushed", "0,2.5,1 0,9,0");
    }
    let run = folder.ok("sweep cube.obj moves.csv --sphere 0.5 --push-out --parts --stats");
    assert_eq!(run.header(), format!("{COLUMNS},name,element,pushed,stuck"));
    assert_eq!(run.stats()["rows"], 2);

    folder.write("caged.csv", "1,1,1\n");
    let caged = "sweep cube.obj caged.csv --capsule 0,0,1,0.5 --in-place --push-out";
    folder.expect(caged, "overlapped,z,pushed,stuck", "1,1,0,1");
    folder.write("bad.csv", "1,1,9,1,1,nan\nnan,1,9,1,1,9\n");
    folder.fails("sweep cube.obj bad.csv --sphere 1 --push-out", 1, "line 1");
}

#[test]
fn several_objects_are_named_and_can_be_masked() {
    let folder = folder();
    folder.write("ball.csv", "1,1,5,1");
    let objects =
        r#"{"objects": [{"file": "cube.obj", "mask": 1}, {"file": "ball.csv", "mask": 2}]}"#;
    folder.write("both.json", objects);
    let objects = |flags| folder.ok(&format!("sweep both.json moves.csv --sphere 0.25 {flags}"));
    assert_eq!(objects("").column("object"), ["0", "1", "0", "0"]);
    assert_eq!(objects("--mask 2").column("object"), ["", "1", "", "1"]);
}

#[test]
fn a_long_table_streams_to_npy_and_a_bad_row_is_named() {
    let folder = folder();
    let mut rows = vec![[-3.0, 1.0, 9.0, 5.0, 1.0, 9.0]; MANY];
    rows[MANY - 1] = [-3.0, 1.0, 1.0, 5.0, 1.0, 1.0];
    folder.write("many.npy", npy(&rows));
    let run = folder.ok("sweep cube.obj many.npy --box 1,1,1 --backend scalar --stats -o out.npy");
    assert_eq!((&run.stats()["rows"], &run.stats()["backend"]), (&MANY.into(), &"scalar".into()));
    let written = folder.read("out.npy");
    let (header, data) = split_npy(&written);
    assert!(COLUMNS.split(',').all(|name| header.contains(&format!("('{name}',"))), "{header}");
    // After the move's number and the flag comes t; the row ends with the position and the normal.
    let width = data.len() / MANY;
    let number = |at: usize| f64::from_le_bytes(data[at..at + 8].try_into().unwrap());
    assert_eq!([number(9), number(width - 48)], [f64::INFINITY, 5.0]);
    assert_eq!([number(data.len() - width + 9), number(data.len() - 48)], [0.25, -1.0]);

    rows[MANY - 2][4] = f32::NAN;
    folder.write("many.npy", npy(&rows));
    folder.fails("sweep cube.obj many.npy --sphere 1 -o out.npy", 1, &format!("row {}", MANY - 2));
    assert_eq!(folder.read("out.npy"), written);
}

#[test]
fn results_are_f32_only_if_all_input_is() {
    let folder = folder();
    folder.write("wall.npy", npy(&[[0.1, -9.0, -9.0, 0.1, 9.0, -9.0, 0.1, 0.0, 9.0]]));
    folder.write("blade.npy", npy(&[[0.0, 0.0, 0.0, -1.0, 1.0, 0.0, -1.0, 0.0, 1.0]]));
    folder.write("moves.npy", npy(&[[-3.0, 0.0, 0.0, 5.0, 0.0, 0.0]]));
    for (shape, kind) in [("--mesh blade.npy", "<f4"), ("--sphere 1", "<f8")] {
        folder.ok(&format!("sweep wall.npy moves.npy {shape} -o out.npy"));
        let (header, _) = split_npy(&folder.read("out.npy"));
        assert!(header.contains(&format!("('x', '{kind}')")), "{header}");
    }
}

#[test]
fn wrong_movers_are_refused() {
    let folder = folder();
    for (flags, message) in [
        ("", "--sphere <R>|--box <HX,HY,HZ>|--mesh <FILE>"),
        ("--sphere 1 --box 1,1,1", "cannot be used with"),
        ("--sphere 0", "must be positive"),
        ("--box -1,1,1", "must be positive"),
        ("--box 1,1", "expected 3 numbers"),
        ("--capsule 0,0,1,0", "'--capsule <HX,HY,HZ,R>': the radius must be positive"),
        ("--capsule -1,0,1,-1", "'--capsule <HX,HY,HZ,R>': the radius must be positive"),
        ("--capsule 0,0,1", "'--capsule <HX,HY,HZ,R>': expected 4 numbers"),
        ("--capsule 0,nan,1,1", "not a finite number"),
        ("--capsule 0,0,1,1 --sphere 1", "cannot be used with"),
        ("--mesh small.obj --push-out", "cannot be used with"),
        ("--sphere 1 --in-place --slide", "cannot be used with"),
        ("--sphere 1 --skin -1", "must not be negative"),
        ("--sphere 1 --least-move inf", "not a finite number"),
        ("--sphere 1 --max-slides 3", "--slide"),
        ("--mesh - --add -", "only one input"),
    ] {
        folder.fails(&format!("sweep cube.obj moves.csv {flags}"), 2, message);
    }
    folder.write("ball.csv", "1,1,5,1");
    folder.fails("sweep cube.obj moves.csv --mesh ball.csv", 1, "ball.csv: a mover's mesh must be");
    folder.fails("sweep cube.obj moves.csv --mesh absent.obj", 1, "absent.obj");
}
