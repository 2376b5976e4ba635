//! Files that other programs wrote, from `../shared/data`.

use std::fs;

use bulkcast::Precision::{F32, F64};
use bulkcast::io::Model;

use crate::data::data;
use crate::support::{gzip, model, normal, triangles, widen};

#[test]
#[ignore = "needs ../shared/data"]
fn formats_have_their_expected_count_area_and_bounds() {
    let folder = data("formats");
    for line in fs::read_to_string(folder.join("expected.tsv")).unwrap().lines().skip(1) {
        let cells: Vec<_> = line.split('\t').collect();
        let (name, path) = (cells[0], folder.join(cells[0]));
        let read = Model::read(&path).unwrap();
        assert!(model("bare", gzip(fs::read(&path).unwrap())).unwrap() == read, "{name}");

        let triangles = triangles(&read);
        assert_eq!(triangles.len().to_string(), cells[1], "{name}");
        if let Ok(expected) = cells[2].parse::<f64>() {
            let area = |&t: &_| normal(t).iter().map(|n| n * n).sum::<f64>().sqrt() / 2.0;
            let area: f64 = triangles.iter().map(area).sum();
            assert!((area - expected).abs() <= 1e-5 * expected, "{name}: area {area}");
        }
        let bounds: Vec<f64> = cells[3..].iter().map(|cell| cell.parse().unwrap()).collect();
        let size = bounds.iter().map(|bound| bound.abs()).fold(0.0, f64::max);
        for (at, expected) in bounds.iter().enumerate() {
            let values = triangles.iter().flatten().map(|point| point[at % 3]);
            let bound = values.reduce(if at < 3 { f64::min } else { f64::max }).unwrap();
            assert!((bound - expected).abs() <= 1e-6 * size, "{name}: bound {at} is {bound}");
        }
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn meshes_keep_their_counts_and_precision() {
    let folder = data("meshes");
    let meshes = [
        ("bunny", 69_451, 35_947, F32),
        ("fandisk", 12_946, 6_475, F32),
        ("armadillo", 86_482, 43_243, F32),
        ("dragon", 202_520, 100_250, F32),
        ("sponza", 66_454, 39_999, F32),
        ("kitchen", 56_939, 74_303, F32),
        ("cornell_box", 3_968, 2_076, F32),
        ("dungeon", 10_133, 5_101, F32),
        ("city_delft", 36_271, 18_262, F64),
        ("terrain_st_helens", 296_186, 148_885, F64),
        ("cad_tray", 4_520, 2_216, F32),
    ];
    for (name, triangles, vertices, precision) in meshes {
        let Model::Mesh(mesh) = Model::read(folder.join(format!("{name}.ply"))).unwrap() else {
            panic!("{name} is not a mesh");
        };
        let found = (mesh.triangles.len(), mesh.vertices.len() / 3, mesh.vertices.precision());
        assert_eq!(found, (triangles, vertices, precision), "{name}");
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn sphere_tables_match_a_plain_parse() {
    let folder = data("spheres");
    for (name, atoms) in [("3o21.csv", 12_793), ("4v5a.csv", 290_487)] {
        let Model::Spheres(values) = Model::read(folder.join(name)).unwrap() else {
            panic!("{name} is not spheres");
        };
        let text = fs::read_to_string(folder.join(name)).unwrap();
        let cells = text.lines().skip(1).flat_map(|line| line.split(','));
        assert!(cells.map(|cell| cell.parse::<f64>().unwrap()).eq(widen(&values)), "{name}");
        assert_eq!(values.len(), 4 * atoms);
    }
}
