//! `grid`.

use std::io::Cursor;

use crate::support::{BACKENDS, CUBE, Folder, split_npy};

/// The box of `box.csv`, and a grid on which it is different along each axis.
const HIGH: [f64; 3] = [1.0, 2.0, 3.5];
const GRID: &str = "grid box.csv --bounds -1,-0.5,0,2,3,4 --spacing 0.5";
const ORIGIN: [f64; 3] = [-1.0, -0.5, 0.0];
const SHAPE: [usize; 3] = [7, 8, 9];

fn folder() -> Folder {
    Folder::with(&[("box.csv", "0,0,0,1,2,3.5")])
}

/// The signed distance of a point of the grid from the box.
fn distance(indices: [usize; 3]) -> f64 {
    let point = |axis: usize| ORIGIN[axis] + 0.5 * indices[axis] as f64;
    let beyond = [0, 1, 2].map(|axis| (-point(axis)).max(point(axis) - HIGH[axis]));
    let outside = beyond.iter().map(|it| it.max(0.0).powi(2)).sum::<f64>().sqrt();
    outside + beyond.into_iter().fold(f64::MIN, f64::max).min(0.0)
}

/// With z changing fastest.
fn distances() -> impl Iterator<Item = f64> {
    let [nx, ny, nz] = SHAPE;
    (0..nx * ny * nz).map(move |at| distance([at / nz / ny, at / nz % ny, at % nz]))
}

fn read_npy<T: npyz::Deserialize>(folder: &Folder) -> (Vec<u64>, Vec<T>) {
    let file = npyz::NpyFile::new(Cursor::new(folder.read("out.npy"))).unwrap();
    assert_eq!(file.order(), npyz::Order::C);
    (file.shape().to_vec(), file.into_vec().unwrap())
}

#[track_caller]
fn assert_near(found: impl IntoIterator<Item = f64>, expected: impl Iterator<Item = f64>) {
    let [found, expected] = [Vec::from_iter(found), expected.collect()];
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.into_iter().zip(expected).enumerate() {
        assert!((found - expected).abs() < 1e-6, "value {at} is {found}, not {expected}");
    }
}

#[test]
fn npy_has_occupancy_or_signed_distance() {
    let folder = folder();
    for backend in BACKENDS {
        let run =
            |flags: &str| folder.ok(&format!("{GRID} -o out.npy --backend {backend} {flags}"));
        assert_eq!(run("").stderr, "grid: 7 × 8 × 9 points, origin -1.0,-0.5,0.0, spacing 0.5\n");
        assert_eq!(read_npy(&folder), (vec![7, 8, 9], distances().map(|it| it <= 0.0).collect()));
        assert_eq!(run("--distance --stats").stats()["rows"], 504);
        assert_near(read_npy::<f64>(&folder).1, distances());
        run("--distance --max-distance 0.25 --f32");
        let clamped = distances().map(|it| it.clamp(-0.25, 0.25));
        assert_near(read_npy::<f32>(&folder).1.into_iter().map(f64::from), clamped);
    }
}

#[test]
fn vti_has_the_place_of_the_grid_and_x_changes_fastest() {
    let (folder, [nx, ny, nz]) = (folder(), SHAPE);
    let expected = || (0..nx * ny * nz).map(|at| distance([at % nx, at / nx % ny, at / nx / ny]));
    let data = |flags: &str, array: &str| {
        folder.ok(&format!("{GRID} -o out.vti {flags}"));
        let bytes = folder.read("out.vti");
        let start = bytes.windows(2).position(|it| it == b">_").unwrap() + 2;
        let header = str::from_utf8(&bytes[..start]).unwrap();
        let place = r#"WholeExtent="0 6 0 7 0 8" Origin="-1.0 -0.5 0.0" Spacing="0.5 0.5 0.5""#;
        assert!(header.contains(place) && header.contains(array), "{header}");
        let rest = bytes[start..].strip_suffix(b"</AppendedData>\n</VTKFile>\n").unwrap();
        let (len, data) = rest.split_first_chunk().unwrap();
        assert_eq!(u64::from_le_bytes(*len), data.len() as u64);
        data.to_vec()
    };
    let occupancy = data("", r#"Name="occupancy" type="UInt8""#);
    assert_eq!(occupancy, Vec::from_iter(expected().map(|it| u8::from(it <= 0.0))));
    let distances = data("--distance", r#"Name="distance" type="Float64""#);
    assert_near(distances.as_chunks().0.iter().map(|&it| f64::from_le_bytes(it)), expected());
}

#[test]
fn the_grid_covers_the_scene_with_a_margin() {
    let folder = folder();
    for (flags, grid) in [
        ("cube.obj --resolution 12", "12 × 12 × 12 points, origin -0.1,-0.1,-0.1, spacing 0.2"),
        ("box.csv --resolution 8 --margin 0", "3 × 5 × 8 points, origin 0.0,0.0,0.0, spacing 0.5"),
        ("box.csv --spacing 1 --margin 1", "4 × 5 × 7 points, origin -1.0,-1.0,-1.0, spacing 1.0"),
        ("box.csv --bounds 0,0,1,1,1,1", "128 × 128 × 1 points"),
    ] {
        let stderr = folder.ok(&format!("grid {flags} -o out.npy")).stderr;
        assert!(stderr.starts_with(&format!("grid: {grid}")), "{stderr}");
    }
}

#[test]
fn the_rule_and_the_masks_decide_what_is_inside() {
    let folder = folder();
    folder.write("holed.obj", CUBE.replace("f 2 3 7 6\n", ""));
    let row = |flags: &str| {
        let grid = "grid holed.obj --bounds -1,0.7,1,3,0.7,1 --spacing 2 -o out.npy";
        let stderr = folder.ok(&format!("{grid} {flags}")).stderr;
        (split_npy(&folder.read("out.npy")).1.to_vec(), stderr.contains("not closed"))
    };
    assert_eq!(row(""), (vec![1, 0, 0], true));
    assert_eq!(row("--rule winding"), (vec![0, 1, 0], false));
    assert_eq!(row("--rule winding --mask 0"), (vec![0, 0, 0], false));
}

/// The width of a picture, and its pixels.
fn picture(folder: &Folder, arguments: &str) -> (usize, Vec<[u8; 4]>) {
    folder.ok(&format!("{arguments} -o out.png"));
    let mut reader = png::Decoder::new(Cursor::new(folder.read("out.png"))).read_info().unwrap();
    let mut pixels = vec![[0; 4]; reader.output_buffer_size().unwrap() / 4];
    (reader.next_frame(pixels.as_flattened_mut()).unwrap().width as usize, pixels)
}

#[test]
fn a_picture_shows_one_layer_the_right_way_up() {
    let folder = folder();
    let [violet, yellow] = [0.0, 1.0].map(|it| colorous::VIRIDIS.eval_continuous(it).into_array());
    for (slice, axis, index) in [("", 2, 4), ("--slice x=0.9", 0, 4), ("--slice y=3", 1, 7)] {
        let (width, pixels) = picture(&folder, &format!("{GRID} {slice}"));
        let [across, up] = [[1, 2], [0, 2], [0, 1]][axis];
        let cell = width / SHAPE[across];
        for (column, row) in
            (0..SHAPE[across]).flat_map(|it| (0..SHAPE[up]).map(move |row| (it, row)))
        {
            let mut point = [index; 3];
            (point[across], point[up]) = (column, SHAPE[up] - 1 - row);
            let color = if distance(point) <= 0.0 { yellow } else { violet };
            assert_eq!(pixels[(row * width + column) * cell][..3], color, "{slice}: {point:?}");
        }
    }
}

#[test]
fn a_narrow_picture_has_room_for_its_legend() {
    let (width, pixels) = picture(&folder(), "grid box.csv --bounds 0,-1,1,0,3,1 --distance");
    assert_eq!((width, pixels[0][3], pixels[width / 2][3]), (320, 0, 255));
}

#[test]
fn wrong_uses_and_grids_too_large_leave_no_file() {
    let folder = folder();
    folder.write("point.csv", "0,0,0,0");
    for (arguments, status, message) in [
        ("box.csv -o out.csv", 2, "only as .npy, .vti or .png"),
        ("box.csv -o ./out.npy", 2, "given twice"),
        ("box.csv --bounds 1,1,1,0,2,2", 2, "the least corner must come first"),
        ("box.csv --max-distance 1", 2, "--distance"),
        ("box.csv --slice x", 2, "no output is a .png"),
        ("box.csv --slice z=9 -o out.png", 2, "--slice is outside the grid"),
        ("box.csv --mask layer", 2, "a grid has no columns"),
        ("point.csv", 1, "no usable size"),
        ("cube.obj --resolution 5000", 1, "5000 × 5000 × 5000 points"),
        ("cube.obj --spacing 1e-300", 1, "2.2e300 × 2.2e300 × 2.2e300 points"),
    ] {
        folder.fails(&format!("grid {arguments} -o out.npy"), status, message);
        assert!(!folder.path("out.npy").exists() && !folder.has_temporary_file());
    }
}
