//! Scene lists with poses and worlds, and sensors with many poses.

use crate::support::{Folder, HIT_COLUMNS};

const HEADER: &str = "m00,m01,m02,m03,m10,m11,m12,m13,m20,m21,m22,m23";

/// Three cubes, one above another, with their tops at 2, 5 and 8, and a ball whose top is at -2.
fn stack(header: &str, [low, middle, high]: [&str; 3]) -> Folder {
    let rows = [(0, low), (3, middle), (6, high)]
        .map(|(z, rest)| format!("1,0,0,0,0,1,0,0,0,0,1,{z}{rest}\n"));
    Folder::with(&[
        ("poses.csv", &format!("{HEADER}{header}\n{}", rows.concat())),
        ("ball.csv", "1,0.5,-3,1\n"),
        (
            "list.json",
            r#"{"objects": [{"file": "ball.csv"}, {"file": "cube.obj", "poses": "poses.csv"}]}"#,
        ),
        (
            "rays.csv",
            "ox,oy,oz,dx,dy,dz,w,i\n1,0.5,10,0,0,-1,7,2\n1,0.5,10,0,0,-1,9,\n1,0.5,10,0,0,-1,8,0\n",
        ),
        ("points.csv", "x,y,z,w\n1,0.5,7.5,7\n1,0.5,7.5,9\n"),
        ("moves.csv", "1,0.5,10,1,0.5,-9\n"),
    ])
}

#[test]
fn results_name_instances_and_rows_can_ignore_them() {
    let folder = stack("", [""; 3]);
    let cast = "cast list.json rays.csv";
    assert_eq!(
        folder.ok(&format!("{cast} --face")).header(),
        format!("{HIT_COLUMNS},object,face,instance")
    );
    folder.expect(cast, "t,object,instance", "2,1,2 2,1,2 2,1,2");
    folder.expect(
        &format!("{cast} --ignore-object 1 --ignore-instance i"),
        "t,instance",
        "5,1 12,0 2,2",
    );
    folder.expect(
        &format!("{cast} --query all --ignore-object 0"),
        "instance",
        &["2 2 1 1 0 0"; 3].join(" "),
    );
    folder.expect("contains list.json points.csv --ignore-object 1", "inside", "0 0");
    folder.expect(
        "nearest list.json points.csv --ignore-object 1 --ignore-instance 2",
        "distance,instance",
        "2.5,1 2.5,1",
    );
    folder.expect(
        "sweep list.json moves.csv --sphere 1 --ignore-object 1 --ignore-instance 2",
        "z,instance",
        "6,1",
    );
    folder.fails(&format!("{cast} --ignore 2 --ignore-object 1"), 2, "needs --ignore-instance");
    folder.fails(&format!("{cast} --ignore-instance 1"), 2, "needs --ignore-object");
    folder.fails(&format!("{cast} --ignore-object 1 --ignore-instance 3"), 1, "rays.csv: line 2");
    let info = folder.ok("info list.json --json").stdout;
    assert!(
        info.contains(r#""instances":4,"triangles":36"#) && info.contains(r#""area":84.56"#),
        "{info}"
    );
}

#[test]
fn each_row_sees_its_world() {
    let folder = stack(",world,mask", [",7,1", ",7,2", ",9,4"]);
    folder.expect("cast list.json rays.csv --world w", "t", "5 2 12");
    folder.expect("cast list.json rays.csv --world 7 --mask 1", "t", "8 8 8");
    folder.expect("contains list.json points.csv --world w", "inside", "0 1");
    folder.expect("sweep list.json moves.csv --sphere 1 --world 7", "z", "6");
    folder.fails("nearest list.json points.csv", 2, "--world is needed");
    folder.fails("cast list.json rays.csv --world i", 1, "line 3");
    folder.fails("render list.json", 2, "--world is needed");
    let pictures = [7, 9].map(|world| {
        folder.ok(&format!("render list.json --world {world} --size 40x40 -o seen.png"));
        folder.read("seen.png")
    });
    assert_ne!(pictures[0], pictures[1]);
}

#[test]
fn a_bad_pose_is_placed_in_its_file() {
    stack(",world", [",1", ",-1", ",1"]).fails("info list.json", 1, "poses.csv: line 3");
    let folder = stack(",m30,m31,m32,m33", [",0,0,0,1", ",0,0,0,1", ",0,0,1,1"]);
    folder.fails("info list.json", 1, "poses.csv: line 4");
    folder.write("poses.csv", "1 0 0 0 0 1 0 0 0 0 1 nan\n");
    folder.fails("info list.json", 1, "NaN is not a finite number");
    folder.write("poses.csv", "x,y,z\n1,2,3\n");
    folder.fails("info list.json", 1, "expected 3 × 4 poses");
}

#[test]
fn a_header_of_poses_is_understood_or_refused() {
    let folder = stack(",world_id", [",7", ",7", ",9"]);
    folder.fails("sweep list.json moves.csv --sphere 1", 2, "--world is needed");
    folder.write("poses.csv", format!("{HEADER}\n1,0,0,5,0,1,0,6,0,0,1,7\n"));
    let expected = folder.ok("sweep list.json moves.csv --sphere 9").column("nx")[0].to_string();
    folder.write(
        "poses.csv",
        "tx,ty,tz,r11,r12,r13,r21,r22,r23,r31,r32,r33\n5,6,7,1,0,0,0,1,0,0,0,1\n",
    );
    assert_eq!(folder.ok("sweep list.json moves.csv --sphere 9").column("nx")[0], expected);
    assert!(expected.starts_with('-'), "{expected}");
    folder.write("poses.csv", "e,f,g,h,i,j,k,l,m,n,o,p\n1,0,0,0,1,0,0,0,1,5,6,7\n");
    folder.fails("info list.json", 1, "does not name all columns");
}

#[test]
fn results_are_f32_on_request() {
    let folder = stack("", [""; 3]);
    let ends_at_an_f32 = |flags: &str| {
        let table = folder.ok(&format!("sweep list.json moves.csv --sphere 0.1 {flags}"));
        let z: f64 = table.column("z")[0].parse().unwrap();
        f64::from(z as f32) == z
    };
    assert!(ends_at_an_f32("--f32") && !ends_at_an_f32(""));
    folder.write("moves.csv", "1,0.5,10.1,1,0.5,0\n");
    folder.fails("sweep list.json moves.csv --sphere 1 --f32", 1, "10.1 is not an f32 number");
}

#[test]
fn a_sensor_takes_many_poses_each_in_its_world() {
    let folder = stack(",world", [",7", ",7", ",9"]);
    folder.write(
        "lidars.csv",
        format!("{HEADER},world\n1,0,0,-5,0,1,0,1,0,0,1,7,9\n1,0,0,-4,0,1,0,1,0,0,1,7,7\n"),
    );
    for sensor in [
        "lidar --beams 1 --elevations 0,0 --steps 1",
        "camera --eye 0,0,0 --target 1,0,0 --size 1x1",
    ] {
        folder.ok(&format!("rays {sensor} --poses lidars.csv -o scan.npy"));
        folder.expect("cast list.json scan.npy --world world", "hit,t", "1,5 0,");
    }
}
