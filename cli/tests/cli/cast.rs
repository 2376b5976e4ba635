//! `cast`: its queries, options and formats.

use crate::support::{BACKENDS, Folder, HIT_COLUMNS, npy, split_npy};

/// From above the cube, beside it, and inside it.
const RAYS: &str = "1.5,0.5,5,0,0,-1\n9,9,9,0,0,1\n1,0.5,1,1,0,0\n";

fn folder() -> Folder {
    Folder::with(&[
        ("rays.csv", RAYS),
        ("box.csv", "0,0,0,2,2,2"),
        ("triangle.csv", "0,0,1,4,0,1,0,4,1"),
    ])
}

#[test]
fn a_hit_has_every_column_and_a_miss_leaves_them_empty() {
    let folder = folder();
    let rows = "0,1,4,0,1,1.5,0.5,1,0,0,1,0.375,0.125 1,0,,,,,,,,,,, 2,0,,,,,,,,,,,";
    folder.expect("cast triangle.csv rays.csv", HIT_COLUMNS, rows);
    folder.expect("cast box.csv rays.csv", "t,front,nx,nz,u", "3,1,0,1, ,,,, 1,0,1,0,");
    let run = folder.ok("cast cube.obj - <rays.csv");
    assert_eq!((run.header(), run.stderr.as_str()), (HIT_COLUMNS, ""));
}

#[test]
fn each_query_has_its_own_columns() {
    let folder = folder();
    assert_eq!(folder.ok("cast cube.obj rays.csv --query any").stdout, "ray,hit\n0,1\n1,0\n2,1\n");
    assert_eq!(folder.ok("cast cube.obj rays.csv --query all").header(), HIT_COLUMNS);
    assert_eq!(folder.ok("cast cube.obj rays.csv --query count").header(), "ray,count");
    folder.expect("cast cube.obj rays.csv --query count", "ray,count", "0,2 1,0 2,1");
    folder.expect(
        "cast cube.obj rays.csv --query all",
        "ray,hit,t,front",
        "0,1,3,1 0,1,5,0 2,1,1,0",
    );
}

#[test]
fn sides_solid_ranges_and_segments_reach_the_engine() {
    let folder = folder();
    folder.expect("cast cube.obj rays.csv --sides back", "hit,t", "1,5 0, 1,1");
    folder.expect("cast cube.obj rays.csv --sides front", "hit,t", "1,3 0, 0,");
    folder.expect("cast box.csv rays.csv --solid", "hit,t", "1,3 0, 1,0");
    folder.write("ranges.csv", "1,1,5,0,0,-1,4,inf\n1,1,5,0,0,-1,0,2.5");
    folder.expect("cast cube.obj ranges.csv", "hit,t", "1,5 0,");
    folder.write("segments.csv", "1,1,4,1,1,2\n1,1,4,1,1,2.5");
    folder.expect("cast cube.obj segments.csv --segments", "hit,t", "1,1 0,");
}

#[test]
fn face_is_the_files_polygon_or_the_boxs_side() {
    let folder = folder();
    folder.expect("cast cube.obj rays.csv --face", "hit,face", "1,1 0, 1,5");
    folder.expect("cast box.csv rays.csv --face --query all", "face", "5 4 1");
}

#[test]
fn a_primitive_can_be_ignored_by_number_or_by_column() {
    let rays = "ox,oy,oz,dx,dy,dz,skip\n0,0,0,1,0,0,0\n0,0,0,1,0,0,\n0,0,0,1,0,0,1";
    let folder = Folder::with(&[("balls.csv", "3,0,0,1\n6,0,0,1"), ("rays.csv", rays)]);
    folder.expect("cast balls.csv rays.csv", "primitive", "0 0 0");
    folder.expect("cast balls.csv rays.csv --ignore 0", "primitive", "1 1 1");
    folder.expect("cast balls.csv rays.csv --ignore skip", "primitive", "1 0 0");
    folder.fails(
        "cast balls.csv rays.csv --ignore other",
        1,
        "rays.csv: no header names a column `other`",
    );
    folder.fails("cast balls.csv rays.csv --ignore 2", 1, "out of range");
}

#[test]
fn a_bounce_origin_is_just_on_the_near_side() {
    let run = folder().ok("cast cube.obj rays.csv --bounce");
    let [x, z] = ["ox", "oz"].map(|name| run.column(name));
    let (above, within) = (z[0].parse::<f64>().unwrap(), x[2].parse::<f64>().unwrap());
    assert!(above > 2.0 && above < 2.0 + 1e-12 && within < 2.0 && within > 2.0 - 1e-12);
    assert_eq!(z[1], "");
}

#[test]
fn npy_is_single_precision_only_if_all_input_is() {
    let folder = folder();
    folder.write("ball.npy", npy(&[[0.0, 0.0, 0.0, 1.0]]));
    folder
        .write("rays.npy", npy(&[[0.0, 0.0, 3.0, 0.0, 0.0, -1.0], [0.0, 0.0, 3.0, 0.0, 0.0, 1.0]]));
    folder.ok("cast ball.npy rays.npy -o hits.npy");
    let bytes = folder.read("hits.npy");
    let (header, data) = split_npy(&bytes);
    assert!(header.contains("('t', '<f4')") && header.contains("'shape': (2,)"), "{header}");
    let row = |ray: i64, hit: u8, t: f32, primitive: i64| {
        [&ray.to_le_bytes()[..], &[hit], &t.to_le_bytes(), &primitive.to_le_bytes(), &[hit]]
            .concat()
    };
    let (hit, miss) = data.split_at(data.len() / 2);
    assert!(hit.starts_with(&row(0, 1, 2.0, 0)) && miss.starts_with(&row(1, 0, f32::INFINITY, -1)));
    assert!(miss[22..].as_chunks().0.iter().all(|&bytes| f32::from_le_bytes(bytes).is_nan()));

    folder.ok("cast cube.obj rays.npy -o hits.npy");
    assert!(split_npy(&folder.read("hits.npy")).0.contains("('t', '<f8')"));
}

#[test]
fn a_point_cloud_has_only_the_hits() {
    let folder = folder();
    folder.ok("cast cube.obj rays.csv -o hits.ply");
    assert!(String::from_utf8_lossy(&folder.read("hits.ply")).contains("element vertex 2\n"));
}

#[test]
fn stats_name_the_backend_that_ran() {
    let folder = folder();
    folder.write("none.csv", "");
    for backend in BACKENDS {
        let stats = folder
            .ok(&format!("cast cube.obj rays.csv --stats --threads 1 --backend {backend}"))
            .stats();
        assert_eq!(stats["backend"], *backend);
        assert!(stats["build_seconds"].is_f64() && stats["query_seconds"].is_f64());
        assert!(stats["refined"].as_u64().unwrap() <= 3);
    }
    for rays in ["rays.csv", "none.csv"] {
        let stats = folder.ok(&format!("cast cube.obj {rays} --stats")).stats();
        assert!(BACKENDS.contains(&stats["backend"].as_str().unwrap()), "{stats}");
    }
}

#[test]
fn empty_tables_and_scenes_are_fine() {
    let folder = folder();
    folder.write("none.csv", "");
    for command in [
        "cast cube.obj",
        "cast cube.obj --query all",
        "pairs none.csv",
        "contains cube.obj",
        "nearest cube.obj",
    ] {
        for backend in BACKENDS {
            let run = folder.ok(&format!("{command} none.csv --backend {backend}"));
            assert_eq!(run.stdout.lines().count(), 1, "{command}");
        }
    }
    folder.expect("cast none.csv rays.csv", "hit", "0 0 0");
}
