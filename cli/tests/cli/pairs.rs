//! `pairs`, and how its two tables are kept in step.

use crate::support::{Folder, HIT_COLUMNS, MANY, lines, npy};

#[test]
fn rows_pair_up_or_broadcast() {
    let folder = Folder::with(&[
        ("rays.csv", "0,0,0,1,0,0\n0,0,0,0,1,0"),
        ("ray.csv", "0,0,0,1,0,0"),
        ("balls.csv", "3,0,0,1\n0,5,0,1"),
        ("ball.csv", "0,5,0,1"),
        ("box.csv", "2,-1,-1,3,1,1"),
    ]);
    assert_eq!(folder.ok("pairs rays.csv - <balls.csv").header(), HIT_COLUMNS);
    folder.expect("pairs rays.csv balls.csv", "ray,t,primitive", "0,2,0 1,4,1");
    folder.expect("pairs ray.csv balls.csv", "ray,t,primitive", "0,2,0 1,,");
    folder.expect("pairs rays.csv ball.csv", "ray,t,primitive", "0,, 1,4,0");
    folder.expect("pairs ray.csv box.csv --face --sides back", "t,face", "3,1");
}

#[test]
fn a_model_serves_as_primitives() {
    let folder = Folder::with(&[("ray.csv", "1.5,0.25,5,0,0,-1")]);
    let rows = folder.ok("pairs ray.csv cube.obj").pick("t");
    assert_eq!((rows.len(), rows.concat().as_str()), (12, "53"));
}

#[test]
fn numbers_run_on_across_chunks() {
    let folder = Folder::with(&[("ray.csv", "0,0,0,1,0,0"), ("ball.csv", "2,0,0,1")]);
    let balls: Vec<_> = (0..MANY).map(|row| [row as f32 + 2.0, 0.0, 0.0, 1.0]).collect();
    folder.write("balls.npy", npy(&balls));
    folder.write("rays.npy", npy(&vec![[0.0, 0.0, 0.0, 1.0, 0.0, 0.0]; MANY]));
    let numbers: Vec<_> = (0..MANY).map(|row| row.to_string()).collect();
    for rays in ["ray.csv", "rays.npy"] {
        let run = folder.ok(&format!("pairs {rays} balls.npy"));
        assert!(run.column("ray") == numbers && run.column("primitive") == numbers);
        assert_eq!(run.column("t")[MANY - 1].parse::<f64>().unwrap().round(), MANY as f64);
    }
    let run = folder.ok("pairs rays.npy ball.csv");
    assert!(run.column("ray") == numbers && run.column("primitive") == ["0"; MANY]);
}

#[test]
fn a_last_chunk_of_one_row_does_not_broadcast() {
    let rows = (1 << 18) + 1;
    let folder = Folder::with(&[]);
    folder.write("rays.npy", npy(&vec![[0.0, 0.0, 0.0, 1.0, 0.0, 0.0]; rows]));
    folder.write("balls.npy", npy(&vec![[0.0, 9.0, 0.0, 1.0]; rows + 1]));
    folder.fails(
        "pairs rays.npy balls.npy -o hits.npy",
        1,
        &format!("rays.npy ends after {rows} rows"),
    );
}

#[test]
fn an_error_names_the_file_that_it_is_in() {
    let folder = Folder::with(&[
        ("rays.csv", &lines(3, |_| "0,0,0,1,0,0".into())),
        ("bad-rays.csv", "0,0,0,1,0,0\n0,0,0,nan,0,0\n0,0,0,1,0,0"),
        ("balls.csv", "x,y,z,r\n3,0,0,1\n3,0,0,1\n3,0,0,-1"),
        ("two.csv", "3,0,0,1\n3,0,0,1"),
    ]);
    folder.fails(
        "pairs rays.csv balls.csv",
        1,
        "balls.csv: line 4 (row 2): radii: -1.0 is negative",
    );
    folder.fails("pairs bad-rays.csv balls.csv", 1, "bad-rays.csv: line 2 (row 1): directions");
    folder.fails("pairs rays.csv two.csv", 1, "two.csv ends after 2 rows, but rays.csv has more");
}
