//! `cases.json`: inputs that have tripped other engines, with their exact answers.

use bulkcast::{Precision, Sides};
use serde_json::Value;

use crate::support::{Accuracy, Format, PackedRays, Primitive, Probe, Spot, Subjects, V3};

#[test]
fn every_case_has_its_expected_answer() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../cases.json")).unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        let table = |key| serde_json::from_value::<Vec<Vec<f64>>>(case[key].clone()).unwrap();
        let body = table("primitives").iter().map(|row| Primitive::of_row(row)).collect();
        let subjects = Subjects::new(&case["id"], Format::F64, vec![body]);
        let (rows, expected) = (table("rows"), case["expect"].as_array().unwrap());
        let column = |at: usize| rows.iter().map(move |row| row.as_chunks::<3>().0[at]);
        assert_eq!(rows.len(), expected.len());
        if case["command"] == "contains" {
            check_points(&subjects, &column(0).collect::<Vec<_>>(), expected);
        } else {
            let make = if case["segments"] == true { Probe::segment } else { Probe::ray };
            let probes: Vec<_> = column(0).zip(column(1)).map(|(a, b)| make(a, b)).collect();
            check_rays(&subjects, &probes, expected);
        }
    }
}

fn check_points(subjects: &Subjects, points: &[V3], expected: &[Value]) {
    for (engine, scene) in &subjects.scenes {
        for (row, place) in scene.contains(points).unwrap().iter().enumerate() {
            let found = serde_json::json!({ "inside": u8::from(place.is_contained()) });
            assert_eq!(found, expected[row], "{}, {engine}, row {row}", subjects.label);
        }
    }
    subjects.check_points(Format::F64, &points.iter().copied().map(Spot::from).collect::<Vec<_>>());
}

fn check_rays(subjects: &Subjects, probes: &[Probe], expected: &[Value]) {
    let rays = PackedRays::new(Format::F64, probes);
    for (engine, scene) in &subjects.scenes {
        let (hits, counts) =
            (scene.closest(&rays.view()).unwrap(), scene.count(&rays.view()).unwrap());
        for (row, hit) in hits.iter().enumerate() {
            for (key, truth) in expected[row].as_object().unwrap() {
                let agrees = match &key[..] {
                    "count" => *truth == counts[row],
                    "hit" => *truth == u8::from(hit.is_some()),
                    "primitive" => *truth == hits.primitives()[row],
                    "t" => hit
                        .zip(truth.as_f64())
                        .is_some_and(|(hit, t)| Accuracy::of(Precision::F64).accepts(hit.t, t, t)),
                    _ => panic!("unknown key {key}"),
                };
                assert!(agrees, "{}, {engine}, row {row}: {key} {truth}, {hit:?}", subjects.label);
            }
        }
    }
    // This also holds the oracle to answers that were worked out elsewhere.
    subjects.check_rays_with(Format::F64, probes, &[(Sides::Both, false)]);
}
