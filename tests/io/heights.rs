//! Height grids from arrays and from ESRI's text format.

use bulkcast::io::{ErrorKind, ModelReader};
use bulkcast::{Error, HeightGrid, Monitor, Terrain};

use crate::support::{
    Random, Triangle, assert_refused, gzip, input, mesh, model, normal, triangles, warned, widen,
};

const HEADER: &str = "ncols 3\nnrows 2\nxllcorner 100\nyllcorner 200\ncellsize 10\n";
const VERTICES: [[f64; 3]; 6] = [
    [105.0, 215.0, 1.0],
    [115.0, 215.0, 2.5],
    [125.0, 215.0, 3.0],
    [105.0, 205.0, 4.0],
    [115.0, 205.0, -5.0],
    [125.0, 205.0, 6.0],
];

fn corners(terrain: &Terrain) -> Vec<Triangle> {
    terrain.triangles.iter().map(|it| it.map(|at| terrain.vertices[at as usize])).collect()
}

/// The triangles, whatever their order and that of their corners.
fn surface(terrain: &Terrain) -> Vec<Triangle> {
    let mut all = corners(terrain);
    all.iter_mut().for_each(|it| it.sort_by(|a, b| a.partial_cmp(b).unwrap()));
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    all
}

#[test]
fn the_surface_faces_up_and_is_the_same_whichever_way_the_axes_run() {
    for seed in 0..200 {
        let mut random = Random(seed);
        let (columns, rows) = (1 + random.below(6), 1 + random.below(6));
        let height = |_| [f64::NAN, -1.0, 2.0, 3.0, 5.0, 8.0, 13.0][random.below(7)];
        let heights: Vec<_> = (0..columns * rows).map(height).collect();
        let upright = HeightGrid::new(&heights, columns).at([7.0, 9.0], [2.0, 3.0]).no_data(-1.0);
        let upright = upright.mesh().unwrap();
        assert_eq!(upright.vertices.len(), heights.iter().filter(|&&it| it > 0.0).count());
        let squares = (0..columns * (rows - 1)).filter(|at| at % columns < columns - 1);
        let present = |at: usize| {
            [0, 1, columns, columns + 1].iter().filter(|&by| heights[at + by] > 0.0).count()
        };
        let expected: usize = squares.map(|at| present(at).saturating_sub(2)).sum();
        assert_eq!(upright.triangles.len(), expected);

        for (flips_x, flips_y) in [(false, false), (true, false), (false, true), (true, true)] {
            let column = |at: usize| if flips_x { columns - 1 - at } else { at };
            let row = |at: usize| if flips_y { rows - 1 - at } else { at };
            let cell = |at| heights[row(at / columns) * columns + column(at % columns)] as f32;
            let flipped: Vec<_> = (0..heights.len()).map(cell).collect();
            let x: Vec<_> = (0..columns).map(|at| 7.0 + 2.0 * column(at) as f64).collect();
            let y: Vec<_> = (0..rows).map(|at| 9.0 + 3.0 * row(at) as f64).collect();
            let steps = [if flips_x { -2.0 } else { 2.0 }, if flips_y { -3.0 } else { 3.0 }];
            let grid = HeightGrid::new(&flipped, columns).no_data(-1.0);
            for terrain in [grid.at([x[0], y[0]], steps), grid.axes(&x, &y)].map(|it| it.mesh()) {
                let terrain = terrain.unwrap();
                assert!(
                    corners(&terrain).into_iter().all(|it| normal(it)[2] == 6.0),
                    "seed {seed}"
                );
                assert_eq!(surface(&terrain), surface(&upright), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_turned_grid_faces_up_and_no_data_is_rounded_as_the_heights_are() {
    let grid = HeightGrid::new(&[1.0_f32, 2.0, 3.0, 0.1], 2).no_data(0.1);
    for sign in [1.0, -1.0] {
        let terrain = grid.transform([[3.0, -4.0 * sign, 10.0], [4.0, 3.0 * sign, 20.0]]);
        let terrain = terrain.mesh().unwrap();
        let last = [10.0 - 4.0 * sign, 20.0 + 3.0 * sign, 3.0];
        assert_eq!(terrain.vertices, [[10.0, 20.0, 1.0], [13.0, 24.0, 2.0], last]);
        assert_eq!(corners(&terrain).into_iter().map(|it| normal(it)[2]).sum::<f64>(), 25.0);
    }
}

#[test]
fn a_bad_grid_is_refused_by_its_argument() {
    let grid = HeightGrid::new(&[0.0; 6], 3);
    let cases = [
        (HeightGrid::new(&[0.0; 6], 4), "`columns` is 4"),
        (HeightGrid::new(&[0.0; 6], 0), "`columns` is 0"),
        (HeightGrid::new(&[0.0, 0.0, f64::INFINITY], 1), "`heights` row 2"),
        (grid.at([0.0, 0.0], [0.0, 1.0]), "`steps` must set the cells apart"),
        (grid.at([1e20, 0.0], [1.0, 1.0]), "`steps` must set the cells apart"),
        (grid.at([f64::NAN, 0.0], [1.0, 1.0]), "finite"),
        (grid.transform([[1.0, 2.0, 0.0], [2.0, 4.0, 0.0]]), "`transform` must set"),
        (grid.axes(&[0.0, 1.0], &[0.0, 1.0]), "`x` has 2 rows, but 3"),
        (grid.axes(&[0.0, 2.0, 1.0], &[0.0, 1.0]), "1 follows 2"),
        (grid.axes(&[0.0, 1.0, 2.0], &[1.0, 1.0]), "`y` must ascend or descend"),
        (grid.axes(&[0.0, 1.0, 2.0], &[1.0, f64::NAN]), "`y` row 1"),
    ];
    for (grid, cause) in cases {
        let error = grid.mesh().unwrap_err().to_string();
        assert!(error.contains(cause), "`{error}` does not say `{cause}`");
    }
    let monitor = Monitor::new();
    monitor.cancel();
    assert_eq!(grid.monitor(&monitor).mesh(), Err(Error::Cancelled));
}

#[test]
fn an_esri_grid_is_a_terrain_through_the_centres_of_its_cells() {
    let bytes = input("grid.asc");
    for (name, bytes) in [("grid.asc", bytes.clone()), ("grid.txt", gzip(&bytes)), ("g.csv", bytes)]
    {
        let (model, warnings) = warned(ModelReader::new(), name, bytes);
        let triangles = triangles(&model);
        assert_eq!((triangles.len(), warnings.len()), (12, 0));
        assert!(triangles.iter().all(|&it| normal(it)[2] == 100.0));
        let has = |corner| triangles.as_flattened().contains(&corner);
        assert!(has([500_005.0, 4_000_025.0, 100.0]) && has([500_035.0, 4_000_005.0, 105.0]));
    }
}

#[test]
fn esri_headers_and_rows_may_be_written_in_many_ways() {
    let plain = format!("{HEADER}1 2.5 3\n4 -5 6\n");
    for text in [
        plain.to_uppercase().replace(' ', "\t ").replace('\n', " \r\n"),
        plain.replace("xllcorner 100\nyllcorner 200", "yllcenter 205\nxllcenter 105.0"),
        plain.replace("cellsize 10", "dx 10\ndy 1e1"),
        plain.replace("2.5", "2,5").replace("cellsize 10", "cellsize 10,0"),
        format!("\u{feff}A title\n# a comment\n{HEADER}\n 1\n2.5 3 4 -5\n\n6"),
    ] {
        assert_eq!(widen(&mesh("g.asc", &text).vertices), VERTICES.as_flattened(), "{text}");
    }
    let oblong = mesh("g.asc", plain.replace("cellsize 10", "dx 2\ndy 4"));
    assert_eq!(widen(&oblong.vertices)[..6], [101.0, 206.0, 1.0, 103.0, 206.0, 2.5]);
}

#[test]
fn esri_cells_without_data_are_left_out() {
    for (line, cell, warning) in [
        ("NODATA_value -1\n", "-1.000", None),
        ("nodata_value nan\n", "NaN", None),
        ("NODATA_value null\n", "null", None),
        ("NODATA_value -3.40282e+38\n", "-3.4028234663852886e+38", None),
        ("NODATA_value -9999.9\n", "-9999.900390625", None),
        ("NODATA_value -1.7976931348623e+308\n", "-1.7976931348623157e+308", None),
        ("NODATA_value -1.#QNAN # from Windows\n", "-1.#QNAN", None),
        ("", "-9999", Some("`NODATA_value`")),
    ] {
        let text = format!("{HEADER}{line}{cell} 2.5 3\n4 -5 6\n");
        assert_eq!(widen(&mesh("g.asc", &text).vertices), VERTICES[1..].as_flattened());
        let (model, warnings) = warned(ModelReader::new(), "g.asc", text);
        assert_eq!((triangles(&model).len(), warnings.len()), (3, warning.iter().len()));
        assert!(warning.is_none_or(|it| warnings[0].contains(it)));
    }
}

#[test]
fn an_esri_grid_in_degrees_with_fillers_or_without_a_surface_gets_a_warning() {
    let degrees = HEADER.replace("200", "45").replace("cellsize 10", "cellsize 0.000277");
    for (text, cause) in [
        (degrees + "1 2 3 4 5 6", "degrees"),
        (HEADER.to_owned() + "NODATA_value -1\n1 2 3 4 5 -32768", "-a_nodata -32768"),
        (HEADER.replace("nrows 2", "nrows 1") + "1 2 3", "the model is empty"),
    ] {
        let warnings = warned(ModelReader::new(), "g.asc", text).1;
        assert!(warnings.len() == 1 && warnings[0].contains(cause), "{warnings:?}");
    }
}

#[test]
fn a_bad_esri_grid_is_refused_with_its_line() {
    let plain = format!("{HEADER}1 2 3\n4 5 6\n");
    for (from, to, line, cause) in [
        ("4 5 6", "4 5", Some(7), "after 5 of 3 × 2 heights"),
        ("4 5 6", "4 5 6 7", Some(7), "more than its header's 3 × 2"),
        ("4 5 6", "4 5m 6", Some(7), "`5m` is not a number"),
        ("4 5 6", "4 inf 6", None, "row 1 of the grid"),
        ("ncols 3", "ncols 2.5", Some(1), "a positive integer"),
        ("cellsize 10", "cellsize 0", Some(5), "must be positive"),
        ("cellsize 10", "dx 10", Some(6), "`cellsize` or `dy`"),
        ("yllcorner 200", "xllcorner 1", Some(4), "must come once"),
        ("yllcorner 200", "", Some(6), "`yllcorner`"),
        ("xllcorner 100", "xllcorner 1e30", None, "its own place"),
    ] {
        assert_refused(model("g.asc", plain.replace(from, to)), line, cause);
    }
    for size in ["ncols 2000000000", "ncols 1e300"] {
        let error = model("g.asc", plain.replace("ncols 3", size)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
    }
}
