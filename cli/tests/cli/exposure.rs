//! `exposure`, and the flags for rows that are on a surface.

use std::io::Cursor;

use bulkcast::io::Model;

use crate::support::{Folder, MANY, lines, npy};

const AXES: &str = "1,0,0\n-1,0,0\n0,1,0\n0,-1,0\n0,0,1\n0,0,-1";

fn folder() -> Folder {
    Folder::with(&[
        // On the cube's top, within it, and beside it.
        ("points.csv", "x,y,z,nx,ny,nz\n0.3,0.7,2,0,0,1\n1,1,1,0,0,1\n3,1,1,0,3,4"),
        ("axes.csv", AXES),
        ("slope.csv", "0,0,0,3,0,1,0,7,2"),
    ])
}

#[test]
fn points_count_their_open_directions() {
    let folder = folder();
    let run = folder.ok("exposure cube.obj points.csv hemisphere:10 --up z");
    assert_eq!((run.header(), &run.stderr[..]), ("point,count,total", ""));
    assert_eq!(run.pick("count")[..2], ["10", "0"]);
    let command = "exposure cube.obj points.csv axes.csv";
    folder.expect(command, "point,count,total", "0,1,1 1,0,0 2,5,5");
    folder.expect(&format!("{command} --normals --cosine"), "count,total", "1,1 0,0 2,1.4");
    folder.expect(&format!("{command} --start-on-surface=off"), "count", "0 0 5");
    folder.expect(&format!("{command} --tmax 0.5"), "count", "5 6 6");
    folder.expect(&format!("{command} --sides front"), "count", "6 6 5");
    folder.expect(&format!("{command} --ignore-object 0"), "count", "6 6 6");
}

#[test]
fn directions_have_weights_and_may_be_angles() {
    let folder = folder();
    folder.write("weighted.csv", "Weight,dz,dy,dx\n0.5,0,0,-1\n2,0,0,1\n4,1,0,0");
    folder.expect("exposure cube.obj points.csv weighted.csv", "total", "4 0 6");
    // East, west and up: the cube is to the west of the third point.
    folder.write("sun.csv", ",zenith,elevation,azimuth,weight\n2026-06-21 06:00,89,1,90,1\n18:00,89,1,270,2\nnoon,0,90,0,4\nnight,120,-30,0,8");
    folder.expect("exposure cube.obj points.csv sun.csv --up z", "total", "7 0 5");
    let run = folder.ok("exposure cube.obj points.csv sun.csv");
    assert!(run.stderr.ends_with("note: cube.obj: y is taken to be up; if not, give --up\n"));
    for (table, warning) in [
        ("azimuth;elevation\n0;-10,5\n90;45", "1 of 2 rows are below"),
        ("90,10,1", "for angles a header"),
        ("azimuth,elevation\n1.57,0.1\n3.14,0.9", "as small as radians"),
        ("", "no rows"),
    ] {
        folder.write("odd.csv", table);
        assert!(
            folder.ok("exposure slope.csv points.csv odd.csv").stderr.contains(warning),
            "{warning}"
        );
    }
}

#[test]
fn targets_end_on_a_surface() {
    let folder = folder();
    folder.write("targets.csv", "2,0.3,0.7\n1,1,9");
    let command = "exposure cube.obj points.csv --targets targets.csv";
    folder.expect(command, "count", "2 1 2");
    folder.expect(&format!("{command} --end-on-surface=off"), "count", "1 0 1");
}

#[test]
fn faces_look_from_their_centroids() {
    let folder = folder();
    folder.write("up.csv", "0,0,1");
    folder.write("floors.csv", "0,0,0,1,0,0,0,1,0\n0,0,1,0,9,1,9,0,1\n20,0,0,21,0,0,22,0,0");
    // The roof faces down, and the third has no area.
    folder.expect("exposure floors.csv --faces up.csv", "count,total", "0,0 1,1 0,0");
    folder.expect("exposure floors.csv up.csv --faces --normals", "count", "0 0 0");
    let run = folder.ok("exposure cube.obj --faces sphere:100 --normals");
    assert!(run.column("count").iter().all(|count| (48..=52).contains(&count.parse().unwrap())));
}

#[test]
fn one_run_writes_a_table_a_mesh_and_a_picture() {
    let folder = folder();
    folder.write("up.csv", "0,0,1");
    let view = "--up z --elevation 90 --azimuth 0 --size 200x50";
    let run = folder.ok(&format!(
        "exposure cube.obj --faces up.csv --normals {view} -o a.ply -o a.png -o - --stats"
    ));
    assert_eq!(
        (run.column("count").concat(), &run.stats()["rows"]),
        ("001100000000".into(), &12.into())
    );

    let (yellow, violet) = ([253, 231, 37], [68, 1, 84]);
    assert_eq!(folder.ok("info a.ply --json").json(), folder.ok("info cube.obj --json").json());
    assert!(matches!(Model::read(folder.path("a.ply")), Ok(Model::Mesh(_))));
    let bytes = folder.read("a.ply");
    let vertices = &bytes[bytes.windows(11).position(|it| it == b"end_header\n").unwrap() + 11..];
    assert_eq!([5, 6].map(|vertex| &vertices[27 * vertex + 24..][..3]), [violet, yellow]);

    let picture = |name| {
        let mut reader = png::Decoder::new(Cursor::new(folder.read(name))).read_info().unwrap();
        let mut pixels = vec![[0; 4]; 200 * reader.info().height as usize];
        reader.next_frame(pixels.as_flattened_mut()).unwrap();
        pixels.into_iter().map(|[red, green, blue, _]| [red, green, blue]).collect::<Vec<_>>()
    };
    let pixels = picture("a.png");
    assert_eq!(
        [25 * 200 + 100, 65 * 200 + 10, 65 * 200 + 189].map(|at| pixels[at]),
        [yellow, violet, yellow]
    );
    assert!(
        pixels[76 * 200..].iter().filter(|it| it[0] < 128).count() > 20,
        "the legend has no numbers"
    );

    folder.ok(&format!("exposure cube.obj points.csv up.csv {view} -o b.ply -o b.png"));
    assert!(picture("b.png")[..50 * 200].contains(&yellow));
    assert!(
        folder
            .read("b.ply")
            .ends_with(&[&yellow[..], &1_u32.to_le_bytes(), &1_f64.to_le_bytes()].concat())
    );
}

#[test]
fn a_long_table_is_answered_in_chunks() {
    let folder = folder();
    let mut points = vec![[3.0, 1.0, 1.0]; 4 * MANY];
    points[4 * MANY - 1][0] = -3.0;
    folder.write("many.npy", npy(&points));
    folder.write("west.npy", npy(&[[-1.0, 0.0, 0.0]]));
    let run = folder.ok("exposure cube.obj many.npy west.npy --backend simd");
    assert!(run.stdout.ends_with(&format!("\n{},0,0.0\n{},1,1.0\n", 4 * MANY - 2, 4 * MANY - 1)));
}

#[test]
fn bad_input_names_its_cause_and_leaves_no_file() {
    let folder = folder();
    folder.write("nan.csv", "0,0,1\n0,nan,1");
    folder.write("steep.csv", "azimuth,elevation\n0,10\n0,91");
    folder.write("ball.csv", "0,0,0,1");
    for (arguments, status, message) in [
        ("cube.obj points.csv nan.csv", 1, "nan.csv: line 2 (row 1): y is NaN"),
        ("cube.obj nan.csv axes.csv", 1, "nan.csv: line 2 (row 1): points: NaN"),
        ("cube.obj points.csv steep.csv", 1, "(row 1): elevation is 91"),
        ("cube.obj axes.csv axes.csv --normals", 1, "expected points with normals"),
        ("ball.csv --faces axes.csv", 1, "--faces needs triangles"),
        ("cube.obj --faces axes.csv --mask layer", 1, "--faces: no header names a column `layer`"),
        ("cube.obj axes.csv", 2, "give POINTS and DIRECTIONS"),
        ("cube.obj points.csv axes.csv --faces", 2, "give POINTS and DIRECTIONS"),
        ("cube.obj points.csv axes.csv --targets --tmax 300", 2, "a share of the way"),
        ("cube.obj points.csv axes.csv --cosine", 2, "--normals"),
        ("cube.obj points.csv steep.csv --targets", 2, "not of angles"),
        ("cube.obj points.csv sphere:many", 2, "needs a number of directions"),
        ("cube.obj points.csv axes.csv --start-on-surface=-1", 2, "of 0 or more"),
        ("cube.obj points.csv axes.csv -o ./out.png", 2, "given twice"),
    ] {
        folder.fails(&format!("exposure {arguments} -o out.csv -o out.png"), status, message);
        assert!(!folder.path("out.csv").exists() && !folder.has_temporary_file(), "{arguments}");
    }
}

#[test]
fn rays_start_and_end_on_a_surface() {
    let folder = folder();
    folder.write("rays.csv", "0.3,0.7,2,0,0,-1\n0.3,0.7,2.01,0,0,-1");
    folder.expect("cast cube.obj rays.csv", "t", "0 0.01");
    folder.expect("cast cube.obj --start-on-surface rays.csv", "t", "2 0.01");
    folder.expect("cast cube.obj rays.csv --start-on-surface=0.1 --query count", "count", "1 1");
    folder.write("sight.csv", "0.3,0.7,5,0.3,0.7,2");
    folder.expect("cast cube.obj sight.csv --segments --end-on-surface --query any", "hit", "0");
    folder.fails("cast cube.obj rays.csv --end-on-surface", 2, "--segments");
    folder.expect("contains cube.obj points.csv --ignore-surface", "inside", "0 1 0");
    folder.expect("contains cube.obj points.csv --ignore-surface=1", "inside", "0 0 0");
}

#[test]
fn self_hits_are_warned_of_once() {
    let folder = folder();
    let ray = |row: usize| format!("{},1,2,0,0,1", 0.1 + (row % 100) as f64 / 70.0);
    folder.write("rays.csv", lines(MANY, ray));
    for query in ["closest", "any", "count", "all"] {
        let run = folder.ok(&format!("cast cube.obj rays.csv --query {query} -o out.npy"));
        assert_eq!(
            run.stderr.matches("warning: many rays hit the very surface").count(),
            1,
            "{query}"
        );
    }
    for flag in ["--start-on-surface", "--start-on-surface=off", "--ignore 0"] {
        assert_eq!(folder.ok(&format!("cast cube.obj rays.csv {flag} -o out.npy")).stderr, "");
    }
}

#[test]
fn a_closed_pipe_does_not_stop_the_files() {
    let folder = folder();
    folder.write("many.npy", npy(&vec![[3.0, 1.0, 1.0]; MANY]));
    let mut command = folder.command("exposure cube.obj many.npy axes.csv -o - -o a.npy -o a.ply");
    let mut child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
    assert!(["a.npy", "a.ply"].iter().all(|name| folder.read(name).len() > 20 * MANY));
}

#[test]
fn short_decimals_and_coarse_models_are_warned_of() {
    let folder = folder();
    folder.write("short.csv", lines(200, |row| format!("{},1,1.9999", row as f64 / 101.0 + 0.01)));
    folder.write("far.npy", npy(&[[5e5, 5e6, 0.0, 5e5 + 9.0, 5e6, 0.0, 5e5, 5e6 + 9.0, 0.0]]));
    for (input, warning) in
        [("cube.obj short.csv", "close to a surface"), ("far.npy --faces", "too coarse")]
    {
        let command = format!("exposure {input} axes.csv");
        assert_eq!(folder.ok(&command).stderr.matches(warning).count(), 1);
        assert_eq!(folder.ok(&format!("{command} --start-on-surface=0.001")).stderr, "");
    }
}
