//! The flags that take a table as it is: `--keep`, `--columns`, `--from` and its like, and `--skip-invalid`.

use crate::support::{Folder, HIT_COLUMNS, MANY, lines, npy, split_npy};

/// Above the cube, inside it, and beside it.
const POINTS: &str =
    "id,x,y,z,name\n007,1,0.5,5,=top\n12345678901234567890,1,0.5,1,Zürich\n-3,9,0.5,5,\n";
const IDS: [&str; 3] = ["007", "12345678901234567890", "-3"];

const CLOUD: &str = "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y
property float z\nproperty uchar class\nproperty double time\nend_header\n1 1 3 2 0.1\n1 1 4 1 0.2\n";

fn folder() -> Folder {
    Folder::with(&[
        ("points.csv", POINTS),
        ("ball.csv", "id,n,x,y,z,r\nb,B,1,0.5,0,0.5"),
        ("cloud.ply", CLOUD),
    ])
}

#[test]
fn every_query_keeps_columns_after_its_own() {
    let folder = folder();
    for command in [
        "cast cube.obj points.csv --direction 0,0,-1",
        "cast cube.obj points.csv --direction 0,0,-1 --query any",
        "cast cube.obj points.csv --to 0,0,-1 --query count",
        "pairs points.csv ball.csv --direction 0,0,-1",
        "contains cube.obj points.csv",
        "nearest cube.obj points.csv --face",
        "exposure cube.obj points.csv sphere:9",
        "sweep cube.obj points.csv --sphere 0.1 --in-place --push-out",
    ] {
        let (plain, run) =
            (folder.ok(command), folder.ok(&format!("{command} --keep name --keep id")));
        let added = [",name,id", ",'=top,007", ",Zürich,12345678901234567890", ",,-3"];
        let expected: String =
            plain.stdout.lines().zip(added).map(|(a, b)| format!("{a}{b}\n")).collect();
        assert_eq!((run.stdout, run.stderr), (expected, plain.stderr), "{command}");
    }
    folder.fails(
        "nearest cube.obj points.csv --keep colour",
        1,
        "the columns are `id`, `x`, `y`, `z`, `name`",
    );
    folder.fails("exposure cube.obj --faces sphere:9 --keep id", 2, "--faces");
}

#[test]
fn a_kept_cell_goes_to_every_row_of_its_answer() {
    let folder = folder();
    let all = folder.ok("cast cube.obj points.csv --direction 0,0,-1 --query all --keep id");
    assert_eq!(all.column("id"), [IDS[0], IDS[0], IDS[1]]);

    folder.write("ray.csv", "id,x,y,z\nr,1,0.5,5");
    folder.write("balls.csv", "n,x,y,z,r\nA,1,0.5,0,1\nB,9,9,9,1");
    folder.expect(
        "pairs ray.csv balls.csv --direction 0,0,-1 --keep id,n",
        "hit,id,n",
        "1,r,A 0,r,B",
    );
    folder.expect("pairs points.csv ball.csv --direction 0,0,-1 --keep n", "n", "B B B");

    folder.write("poses.txt", "a 1 0 0 0 0 1 0 0 0 0 1 0\nb 1 0 0 5 0 1 0 0 0 0 1 0");
    let rays = "rays lidar --beams 1 --steps 2 --poses poses.txt --keep 1 --columns 2,3,4,5,6,7,8,9,10,11,12,13";
    assert_eq!(folder.ok(rays).pick("ox,column_1"), ["0,a", "0,a", "5,b", "5,b"]);
}

#[test]
fn kept_cells_stay_with_their_rows_from_chunk_to_chunk() {
    let folder = folder();
    let row = |at: usize| format!("p{at},{},0.5,5", if at.is_multiple_of(7) { "" } else { "1" });
    folder.write("many.csv", "id,x,y,z\n".to_owned() + &lines(MANY, row));
    let cast = "cast cube.obj many.csv --direction 0,0,-1 --keep id --skip-invalid";
    let run = folder.ok(&format!("{cast} --query all"));
    assert_eq!(run.column("id").len(), 2 * (MANY - MANY.div_ceil(7)));
    assert!(run.column("ray").iter().zip(run.column("id")).all(|(&ray, id)| ray == &id[1..]));
    assert_eq!(run.stderr, "note: skipped 38,572 of 270,000 rows as invalid\n");

    // The longest id is in the second chunk.
    folder.write("many.csv", "id,x,y,z\n".to_owned() + &lines(MANY, row) + "the longest,1,0.5,5");
    folder.ok(&format!("{cast} --query any -o hits.npy"));
    let bytes = folder.read("hits.npy");
    let (header, data) = split_npy(&bytes);
    assert!(header.contains("('hit', '|b1'), ('id', '<U11')]"), "{header}");
    let text = |row: &[u8]| {
        row[9..].iter().step_by(4).take_while(|&&it| it > 0).map(|&it| char::from(it)).collect()
    };
    let ids: Vec<String> = data.chunks(9 + 44).map(text).collect();
    assert!(ids.into_iter().eq((0..MANY).map(|at| format!("p{at}")).chain(["the longest".into()])));
}

#[test]
fn a_name_that_the_results_have_is_changed() {
    let run = folder().ok("nearest cube.obj points.csv --parts --keep x,name,x");
    assert_eq!(run.header(), "point,distance,primitive,x,y,z,name,element,input_x,input_name");
    assert_eq!(run.pick("x,input_x")[2], "2,9");
    assert!(run.stderr.contains(r#""x" is kept as "input_x""#));
}

#[test]
fn a_cloud_gives_its_fields_and_takes_kept_numbers() {
    let folder = folder();
    folder.expect(
        "nearest cube.obj cloud.ply --keep class,time",
        "distance,class,time",
        "1,2,0.1 2,1,0.2",
    );
    folder.write("masked.json", r#"{"objects": [{"file": "cube.obj", "mask": 1}]}"#);
    folder.expect("nearest masked.json cloud.ply --mask class", "distance", " 2");
    folder.ok("nearest cube.obj cloud.ply --keep class,time -o out.npy");
    let header = split_npy(&folder.read("out.npy")).0;
    assert!(header.contains("('class', '<i8'), ('time', '<f8')]"), "{header}");

    folder.write("numbered.csv", "Point no,x,y,z\n4000000000,1,1,3\n-2.5,1,1,4");
    for command in ["nearest cube.obj numbered.csv", "exposure cube.obj numbered.csv sphere:9"] {
        folder.ok(&format!("{command} --keep 1 -o out.ply"));
        folder.expect("contains cube.obj out.ply --keep Point_no", "Point_no", "4000000000 -2.5");
    }
    folder.fails(
        "nearest cube.obj points.csv --keep id -o out.ply",
        1,
        "line 2 (row 0): column id: PLY",
    );
}

#[test]
fn points_become_segments_rays_and_moves() {
    let folder = folder();
    for (flag, rows) in [
        ("--direction -0,0,-2", "1.5,2 0.5,0 ,"),
        ("--to 1,0.5,-1", "0.5,2 0.5,0 ,"),
        ("--from 1,0.5,-1", "0.166667,0 0.5,0 ,"),
        ("--from -1,0.5,1 --segments --end-on-surface", ", 0.5,1 0.1,1.4"),
    ] {
        folder.expect(&format!("cast cube.obj points.csv {flag}"), "t,z", rows);
    }
    folder.write("above.csv", "1,1,5");
    for (flag, end) in
        [("--direction 0,0,-1", "0,4"), ("--to 1,1,-9", "1,2.5"), ("--from 1,1,-9", "1,-0.5")]
    {
        folder.expect(&format!("sweep cube.obj above.csv --sphere 0.5 {flag}"), "hit,z", end);
    }
    folder.ok("bench cube.obj above.csv --to -1,-1,-1");
    for (flags, message) in [
        ("--from 0,0,0 --to 1,1,1", "cannot be used with"),
        ("--direction 0,0,1 --segments", "cannot be used with"),
        ("--direction 0,0,1 --end-on-surface", "--segments"),
        ("--to 1,2", "3 numbers"),
    ] {
        folder.fails(&format!("cast cube.obj points.csv {flags}"), 2, message);
    }
    folder.fails("cast cube.obj points.csv", 1, "--from, --to or --direction");
}

#[test]
fn columns_of_rays_beside_points_get_a_warning() {
    let folder = folder();
    folder.write("limited.csv", "x,y,z,Max Range\n1,0.5,5,1");
    for command in [
        "cast cube.obj limited.csv",
        "pairs limited.csv ball.csv",
        "sweep cube.obj limited.csv --sphere 1",
    ] {
        let said = |flags| folder.ok(&format!("{command} --direction 0,0,-1{flags}")).stderr;
        assert!(said("").contains("`max_range` is not read"), "{command}");
        assert_eq!(said(" --columns x,y,z"), "");
    }
}

#[test]
fn a_cloud_takes_decimal_commas_and_ignores_the_cells_of_skipped_rows() {
    let folder = folder();
    folder.write("holes.csv", "x;y;z;level\n1;1;NA;unknown\n1;1;3;-12,345");
    folder.ok("nearest cube.obj holes.csv --keep level --skip-invalid -o out.ply");
    folder.expect("contains cube.obj out.ply --keep level", "level", "-12.345");
    folder.write("pair.csv", "x,y,z,ids\n1,1,3,\"3,4\"");
    folder.fails("nearest cube.obj pair.csv --keep ids -o out.ply", 1, "only numbers");
}

#[test]
fn points_of_f32_keep_their_rounding_beside_a_flag() {
    let folder = Folder::with(&[("roof.csv", "-9,-9,0.7,9,-9,0.7,0,9,0.7")]);
    folder.write("on.npy", npy(&[[0.0, 0.0, 0.7]]));
    folder.expect("cast roof.csv on.npy --direction 0,0,1", "hit", "1");
    folder.expect("cast roof.csv on.npy --direction 0,0,1 --start-on-surface", "hit", "0");
}

#[test]
fn columns_are_named_for_the_rows_and_for_the_scene() {
    let folder = Folder::with(&[("odd.csv", "c,size,b,a\n5,0.5,1,1\n")]);
    folder.expect("nearest cube.obj odd.csv --columns a,b,c", "distance", "3");
    folder.expect(
        "nearest odd.csv odd.csv --scene-columns a,b,c,size --columns 4,3,2",
        "distance",
        "4",
    );
    assert_eq!(
        folder.ok("info odd.csv --columns a,b,c --radius 2 --json").json()["bounds"][1][2],
        7.0
    );
    folder.write(
        "list.json",
        r#"{"objects": [{"file": "odd.csv", "columns": ["a", 3, "c"], "radius": 3}]}"#,
    );
    assert_eq!(folder.ok("info list.json --radius 2 --json").json()["bounds"][1][2], 8.0);
}

#[test]
fn a_radius_makes_spheres_wherever_a_scene_is_read() {
    let folder = folder();
    folder.write("above.csv", "1,1,9");
    folder.write("list.json", r#"{"objects": [{"file": "cloud.ply"}]}"#);
    for (arguments, columns, rows) in [
        ("cast cloud.ply above.csv --direction 0,0,-1", "t", "4.5"),
        ("pairs above.csv cloud.ply --direction 0,0,-1", "t", "5.5 4.5"),
        ("nearest list.json above.csv", "distance", "4.5"),
        ("sweep cube.obj above.csv --add cloud.ply --sphere 2 --to 1,1,0", "z", "6.5"),
    ] {
        folder.expect(&format!("{arguments} --radius 0.5"), columns, rows);
        folder.fails(arguments, 1, "--radius");
    }
    folder.ok("rays camera cloud.ply --size 2x2 --radius 1");
}

#[test]
fn an_invalid_row_gets_an_empty_answer_on_request() {
    let rows =
        "id,x,y,z,w\na,1,0.5,5,0\nb,1,,5,0\nc,NaN,1,1,0\nd,1,1,NA,0\ne,inf,1,1,0\nf,1,0.5,5,0\n";
    let folder =
        Folder::with(&[("holes.csv", rows), ("ball.csv", "1,0.5,0,1"), ("nan.csv", "1,nan,1")]);
    for command in [
        "cast cube.obj holes.csv --direction 0,0,-1 --bounce --face --parts",
        "cast cube.obj holes.csv --to 1,0.5,-1 --query any",
        "cast cube.obj holes.csv --from 1,0.5,-1 --query count",
        "pairs holes.csv ball.csv --direction 0,0,-1",
        "contains cube.obj holes.csv",
        "nearest cube.obj holes.csv --signed --max-distance 9",
        "exposure cube.obj holes.csv sphere:9",
        "sweep cube.obj holes.csv --sphere 0.5 --to 1,1,0",
        "sweep cube.obj holes.csv --sphere 0.5 --from 1,1,9 --slide --max-slides 2 --push-out",
    ] {
        folder.fails(command, 1, "line 3 (row 1): column y: the cell is empty; --skip-invalid");
        folder.fails(&command.replace("holes", "nan"), 1, "--skip-invalid");
        let run = folder.ok(&format!("{command} --skip-invalid --keep id"));
        assert_eq!(run.stderr, "note: skipped 4 of 6 rows as invalid\n");
        let answers: Vec<_> = run.stdout.lines().skip(1).map(|it| &it[1..it.len() - 1]).collect();
        let is_empty: Vec<_> =
            answers.iter().map(|it| it.bytes().all(|byte| byte == b',')).collect();
        assert_eq!(is_empty, [false, true, true, true, true, false], "{command}: {}", run.stdout);
        assert_eq!((answers[0], run.column("id").concat()), (answers[5], "abcdef".into()));
    }
    folder.ok("exposure cube.obj holes.csv sphere:9 --skip-invalid -o a.ply -o a.png --size 9x9");
    folder.expect("contains cube.obj a.ply", "point", "0 1");

    folder.write("balls.csv", "1,0.5,0,1\n1,0.5,0,");
    folder.write("point.csv", "1,0.5,5");
    let run = folder.ok("pairs point.csv balls.csv --direction 0,0,-1 --skip-invalid");
    assert!(run.column("hit") == ["1", ""] && run.stderr.contains("1 of 2"));

    folder.write("worlds.csv", "x,y,z,w\n1,1,1,\n1,1,1,0");
    folder.expect("contains cube.obj worlds.csv --world w --skip-invalid", "inside", " 1");
    folder.write("ranges.csv", "0,0,5,0,0,-1,0,inf\n0,0,5,0,0,-1,0,nan");
    let run = folder.ok("cast cube.obj ranges.csv --skip-invalid --stats");
    assert_eq!(
        (run.header(), run.column("hit"), &run.stats()["rows"]),
        (HIT_COLUMNS, vec!["1", ""], &2.into())
    );
}
