//! Tables whose columns could be taken for others, and the options that settle what they are.

use std::fs;
use std::io::Cursor;

use bulkcast::Floats;
use bulkcast::io::Expect::{Directions, Points, Poses, Primitives, Rays, Segments};
use bulkcast::io::{Error, Expect, Model, ModelReader, TableOptions, TableReader};

use crate::samples::{npy, singles};
use crate::support::{assert_refused, drain, table, widen};

const INF: f64 = f64::INFINITY;

fn input(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/io/inputs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn open(
    options: TableOptions,
    bytes: impl AsRef<[u8]>,
    expect: Expect,
) -> Result<TableReader, Error> {
    options.open_reader("table", Cursor::new(bytes.as_ref().to_vec()), expect)
}

fn columns(names: &str) -> TableOptions {
    TableOptions::new().columns(names.split(','))
}

/// The numbers, and the warnings as one text.
fn read(options: TableOptions, bytes: impl AsRef<[u8]>, expect: Expect) -> (Vec<f64>, String) {
    let (mut reader, mut chunk) = (open(options, bytes, expect).unwrap(), Floats::default());
    reader.read_chunk(&mut chunk, usize::MAX).unwrap();
    (widen(&chunk), reader.warnings().iter().map(|it| format!("{it}\n")).collect())
}

#[track_caller]
fn assert_silent(bytes: impl AsRef<[u8]>, expect: Expect, values: &[f64]) {
    assert_eq!(read(TableOptions::new(), bytes, expect), (values.to_vec(), String::new()));
}

#[track_caller]
fn assert_warned(bytes: impl AsRef<[u8]>, expect: Expect, values: &[f64], warning: &str) {
    let (found, warnings) = read(TableOptions::new(), bytes, expect);
    assert_eq!(found, values);
    assert!(warnings.contains(warning), "`{warnings}` does not say `{warning}`");
}

fn model(
    mut reader: ModelReader,
    name: &str,
    bytes: impl AsRef<[u8]>,
) -> Result<(Model, String), Error> {
    let model = reader.read_from(name, Cursor::new(bytes.as_ref().to_vec()))?;
    Ok((model, reader.warnings().iter().map(|it| format!("{it}\n")).collect()))
}

#[test]
fn the_names_of_surveyors_are_axes() {
    assert_silent(input("northing.csv"), Points, &[0.0, 3.0, 0.0, 0.0, 0.0, 4.0]);
    for header in [
        "Northing,Easting,Elevation",
        "Job 7\nNORTH (m),EAST (m),Height (m)",
        "N,E,H",
        "northing,easting,z",
        "# northing easting elev",
        "y_m,x_m,z_m",
    ] {
        assert_silent(format!("{header}\n2,1,3\n"), Points, &[1.0, 2.0, 3.0]);
    }
    let header = "from_northing,from_easting,from_height,to_northing,to_easting,to_height";
    assert_silent(format!("{header}\n2,1,3,5,4,6"), Segments, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    // The usual names go first.
    assert_silent("easting,northing,height,x,y,z\n7,8,9,1,2,3", Points, &[1.0, 2.0, 3.0]);
    for header in ["northing,easting,depth", "utm_northing,utm_easting,utm_height"] {
        assert_refused(table(format!("{header}\n2,1,3"), Points), Some(1), "--columns");
    }
}

#[test]
fn unknown_names_are_read_in_order_with_a_warning() {
    let ray = [0.0, 0.0, 5.0, 0.0, 0.0, 1.0];
    assert_warned(input("tx-rx.csv"), Rays, &ray, "as origin and direction");
    assert_warned(input("tx-rx.csv"), Rays, &ray, "--segments");
    assert_warned("lat,lon,alt\n1,2,3", Points, &[1.0, 2.0, 3.0], "--columns");
    assert_eq!(read(columns("tx,rx"), input("tx-rx.csv"), Segments), (ray.into(), String::new()));
    assert_silent("0,0,5,0,0,1", Rays, &ray);
}

#[test]
fn a_range_is_read_under_its_other_names() {
    assert_silent(input("max-range.csv"), Rays, &[0.0, 0.0, 5.0, 0.0, 0.0, -1.0, 0.0, 1.0]);
    let rays = |names: &str, cells: &str| format!("ox,oy,oz,dx,dy,dz,{names}\n0,0,0,{cells}");
    let along_x = |length, tmin, tmax| [0.0, 0.0, 0.0, length, 0.0, 0.0, tmin, tmax];
    assert_silent(rays("Max Distance [m],range_min", "1,0,0,9,2"), Rays, &along_x(1.0, 2.0, 9.0));
    assert_silent(rays("min_dist_m", "1,0,0,2"), Rays, &along_x(1.0, 2.0, INF));
    assert_warned(rays("max_range", "2,0,0,9"), Rays, &along_x(2.0, 0.0, 9.0), "has length 1");
    assert_warned(rays("tmax,max_range", "1,0,0,8,9"), Rays, &along_x(1.0, 0.0, 8.0), "not read");
    let (text, whole) = (rays("range", "1,0,0,9"), along_x(1.0, 0.0, 9.0));
    assert_warned(&text, Rays, &whole[..6], "`range` is not read");
    assert_eq!(read(columns("ox,oy,oz,dx,dy,dz,range"), text, Rays), (whole.into(), String::new()));
}

#[test]
fn different_units_are_warned_of() {
    let sphere = [0.0, 0.0, 0.0, 200.0];
    assert_warned(input("units.csv"), Primitives, &sphere, "in m and `radius [mm]` in mm");
    assert_warned("x_m,y_m,z_m,radius_cm\n0,0,0,200", Primitives, &sphere, "in cm");
    assert_warned("x (Metres),y (m),z (feet)\n0,0,0", Points, &[0.0; 3], "`z (feet)` in ft");
    assert_warned("x (m),y (m),z (ftUS)\n0,0,0", Points, &[0.0; 3], "in US ft");
    assert_warned("azimuth [rad],elevation [rad]\n1,1", Directions, &[1.0; 2], "radians");
    assert_silent("x [m],y [meters],z,width [mm]\n0,0,0,7", Points, &[0.0; 3]);
}

#[test]
fn a_cloud_in_text_is_recognised_and_a_radius_makes_spheres_of_it() {
    let (plain, round) = (ModelReader::new, || ModelReader::new().radius(0.1));
    let spheres = Model::Spheres(Floats::F64(vec![0.5, 0.25, 1.5, 0.1, 0.75, 0.5, 1.25, 0.1]));
    let cloud = input("cloud-rgb.xyz");
    for name in ["cloud.xyz", "cloud.txt"] {
        let (boxes, warning) = model(plain(), name, &cloud).unwrap();
        assert!(matches!(boxes, Model::Boxes(_)));
        assert!(warning.contains("point cloud with colours") && warning.contains("--radius"));
        assert_eq!(model(round(), name, &cloud).unwrap().0, spheres);
    }
    assert_eq!(model(round(), "cloud.xyz", &cloud).unwrap().1, "");
    assert!(model(round(), "cloud.txt", &cloud).unwrap().1.contains("could be boxes"));
    assert_eq!(
        model(round().columns(["1", "2", "3"]), "a.txt", &cloud).unwrap(),
        (spheres, "".into())
    );
    for name in ["scan.xyz", "scan.asc"] {
        assert!(model(plain(), name, "1 2 3 40").unwrap().1.contains("by its extension"));
    }
    assert_refused(model(plain(), "scan.xyz", "1 2 3 0 0 1"), Some(1), "--radius");
    assert!(read(TableOptions::new(), &cloud, Rays).1.contains("--direction"));
    assert_eq!(model(plain(), "boxes.csv", "0.5,0.5,0.5,1,2,3\n0,0,0,100,100,4").unwrap().1, "");

    let points = TableReader::from_reader("cloud.xyz", Cursor::new(cloud), Points).unwrap();
    assert_eq!(drain(points, 9).unwrap(), [0.5, 0.25, 1.5, 0.75, 0.5, 1.25]);
}

#[test]
fn a_radius_is_for_points_alone() {
    let with = |radius, bytes: &[u8]| model(ModelReader::new().radius(radius), "a.csv", bytes);
    let sphere = |radius| Model::Spheres(Floats::F64(vec![1.0, 2.0, 3.0, radius]));
    assert_eq!(with(0.5, b"z,y,x,r,g,b\n3,2,1,9,9,9").unwrap(), (sphere(0.5), "".into()));
    let (own, warning) = with(0.5, b"x,y,z,radius\n1,2,3,4").unwrap();
    assert!(own == sphere(4.0) && warning.contains("their own radii"));
    let narrow = npy("'<f4'", false, "(1, 3)", &singles(&[1.0, 2.0, 3.0]));
    assert_eq!(with(0.1, &narrow).unwrap().0, sphere(0.1));
    assert_eq!(
        with(0.5, &narrow).unwrap().0,
        Model::Spheres(Floats::F32(vec![1.0, 2.0, 3.0, 0.5]))
    );
    assert_refused(with(-1.0, b"1,2,3"), None, "not negative");
    assert_refused(with(1.0, b"1,2,3\n1,nan,3"), Some(2), "y is NaN");
    assert_refused(model(ModelReader::new(), "a.csv", "1,2,3"), Some(1), "--radius");
    assert_refused(model(ModelReader::new(), "a.csv", "x,y,z\n1,2,3"), Some(1), "--radius");
    assert_refused(model(ModelReader::new(), "a.npy", narrow), None, "--radius");
}

#[test]
fn a_field_may_hold_a_vector_or_a_matrix() {
    assert_silent(input("vector-fields.npy"), Rays, &[0.25, 0.25, 9.0, 0.0, 0.0, -1.0]);
    let counting = |count| Vec::from_iter((0..count).map(f64::from));
    let array = |fields: &str, count| npy(fields, false, "(1,)", &singles(&counting(count)));
    let fields = "[('directions', '<f4', (3,)), ('more', '<f4', (20,)), ('origins', '<f4', (3,))]";
    assert_silent(array(fields, 26), Rays, &[23.0, 24.0, 25.0, 0.0, 1.0, 2.0]);
    let facet = "[('normals', '<f4', (3,)), ('vectors', '<f4', (3, 3)), ('attr', '<f4', (1,))]";
    assert_silent(array(facet, 13), Primitives, &counting(12)[3..]);
    assert_silent(array("[('pose', '<f4', (4, 4))]", 16), Poses, &counting(16));
    let named = array("[('tx', '<f4', (3,)), ('rx', '<f4', (3,))]", 6);
    assert_eq!(read(columns("rx"), named, Points).0, [3.0, 4.0, 5.0]);
}

#[test]
fn columns_are_chosen_by_name_or_number() {
    for (names, text) in [
        ("c,b,a", "Survey\nid,a,b,c,note\nP1,3,2,1,ok"),
        ("Höhe B,b,A", "a;b;höhe_b;x;y;z\n3;2;1;7;8;9"),
        ("4,3,2", "P1 3 2 1"),
        ("4,3,2", ",3,2,1"),
        ("c,2,a", "# a b c\n3 2 1"),
        ("u,U,w", "U,u,w\n2,1,3"),
    ] {
        assert_eq!(read(columns(names), text, Points), (vec![1.0, 2.0, 3.0], "".into()), "{text}");
    }
    for (fortran, cells) in [(false, [9, 3, 2, 1, 9, 6, 5, 4]), (true, [9, 9, 3, 6, 2, 5, 1, 4])] {
        let array = npy("'<f4'", fortran, "(2, 4)", &singles(&cells.map(f64::from)));
        assert_eq!(read(columns("4,3,2"), array, Points).0, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    }
    let refused = |names, expect| open(columns(names), "a,b,c\n1,2,3", expect);
    assert_refused(refused("a,b,d", Points), Some(1), "column `d`; the columns are `a`, `b`, `c`");
    assert_refused(refused("1,2,4", Points), Some(1), "from 1 to 3");
    assert_refused(refused("a,b", Points), Some(1), "2 columns are chosen");
    assert_refused(refused("a,b,c", Rays), Some(1), "--direction");
}

#[test]
fn missing_values_are_nan_on_request() {
    let holes = |text: &str| {
        let (values, _) = read(TableOptions::new().missing_as_nan(true), text, Points);
        values.iter().map(|it| if it.is_nan() { '_' } else { '1' }).collect::<String>()
    };
    assert_eq!(holes("x,y,z\n1,,1\nNA,1,null\n\n,,\n#N/A,1,1\n1,1,\n"), "1_1_1_____1111_");
    assert_eq!(holes("NA,NA,NA\n,1,1\n1,1,\n1,1,1"), "____1111_111");
    let six = read(TableOptions::new().missing_as_nan(true), "1,1,1,1,1,\n1,1,1,1,1,1", Rays).0;
    assert!(six.len() == 12 && six[5].is_nan());
    let word = open(TableOptions::new().missing_as_nan(true), "x,y,z\n1,one,1", Points).unwrap();
    assert_refused(drain(word, 9), Some(2), "`one` is not a number");
    assert_refused(table("x,y,z\n1,NA,1", Points), Some(2), "--skip-invalid");
    assert_refused(table("N,E,H\n1,,1", Points), Some(2), "column E: the cell is empty");
}

#[test]
fn no_row_is_lost_for_lacking_its_values() {
    let rows = |options: TableOptions, text: &str| {
        read(options.missing_as_nan(true), text, Points).0.len() / 3
    };
    for first in ["P1,,,", "P1,NA,NA,NA", ",,,", "P1,1.5,,", "0,,,"] {
        for above in ["", "id,a,b,c\n", "Survey,,,\nid,a,b,c\n", "# id a b c\n"] {
            let text = format!("{above}{first}\n\n2,1.5,2.5,3.5");
            assert_eq!(rows(columns("2,3,4"), &text), 2, "{text}");
        }
    }
    assert_eq!(rows(columns("2,3,4"), "1,0.5,2.5,0.5,\"a\nb\"\n2,3.5,,1.5,c\n3,1.5,1.5,1.5,d"), 3);
    assert_eq!(rows(TableOptions::new(), ",,\n,,\n1,2,3"), 3);
    assert_eq!(rows(TableOptions::new(), ",,\na,b,c\n1,2,3"), 1);
    let refused = |options, text| open(options, text, Points).and_then(|it| drain(it, 9));
    assert_refused(refused(columns("2,3,4"), "id,a,b,c\nP1,,,\nP2,1,2,3"), Some(2), "empty");
    let skipping = || TableOptions::new().missing_as_nan(true);
    assert_refused(refused(skipping(), "id,x,y,z\n#7,,,\n"), Some(2), "comment or a row");
    for text in ["0,1,2\n,0.5,0.5", "0,1,2\nnan,NA,NA\n0.5,0.5,0.5"] {
        assert_refused(refused(skipping(), text), Some(1), "header or a row");
    }
    for text in ["0,1,2,3\nP1,0.5,0.5,0.5", "0,1,2,3\n7,0.5,0.5,0.5"] {
        assert_refused(refused(columns("2,3,4"), text), Some(1), "header or a row");
    }
}

#[test]
fn a_last_column_that_is_not_chosen_may_be_empty() {
    assert_eq!(read(columns("1,2,3"), "1,2,3,\n4,5,6", Points).0.len(), 6);
    for above in ["", "a,b,c,note\n", "a,b,c,\n"] {
        let text = format!("{above}1,2,3,\n4,5,6,moved");
        assert_eq!(read(columns("3,2,1"), text, Points).0, [3.0, 2.0, 1.0, 6.0, 5.0, 4.0]);
    }
}

#[test]
fn the_counts_of_scans_are_no_rows() {
    let points = |name, text: &'static str| {
        TableReader::from_reader(name, text.as_bytes(), Points).and_then(|it| drain(it, 2))
    };
    let scans = "2\n1 2 3 9\n4 5 6 9\n0\n1\n7 8 9 9\n";
    assert_eq!(points("a.pts", scans).unwrap(), Vec::from_iter((1..10).map(f64::from)));
    assert_refused(points("a.pts", "3\n1 2 3\n4\n7 8 9"), Some(3), "the row has 1");
    assert_refused(points("a.txt", "2\n1 2 3\n4 5 6"), Some(1), "the row has 1");
}

#[test]
fn a_cloud_serves_as_points_or_as_spheres() {
    assert_silent(input("points.ply"), Points, &[0.0, 0.0, 2.0, 0.0, 0.0, 3.0]);
    assert_refused(table(input("points.ply"), Rays), None, "--direction");
    assert_refused(model(ModelReader::new(), "a.ply", input("points.ply")), None, "--radius");
    let Model::Spheres(all) =
        model(ModelReader::new().radius(0.5), "a.ply", input("points.ply")).unwrap().0
    else {
        panic!("a cloud must become spheres");
    };
    assert_eq!(widen(&all), [0.0, 0.0, 2.0, 0.5, 0.0, 0.0, 3.0, 0.5]);
}
