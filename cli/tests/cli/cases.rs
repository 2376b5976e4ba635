//! Inputs that trip other engines, with their exact answers.

use serde_json::Value;

use crate::support::{BACKENDS, Folder};

fn csv(rows: &Value) -> String {
    let line = |row: &Value| row.to_string().trim_matches(['[', ']']).to_owned() + "\n";
    rows.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn every_case_passes_on_every_backend() {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../../../tests/cases.json")).unwrap();
    assert!(!cases.is_empty());
    for case in &cases {
        let folder = Folder::with(&[
            ("scene.csv", &csv(&case["primitives"])),
            ("rows.csv", &csv(&case["rows"])),
        ]);
        let command = case["command"].as_str().unwrap();
        let query = case["query"].as_str().map_or(String::new(), |it| format!("--query {it}"));
        let segments = if case["segments"] == true { "--segments" } else { "" };
        let expected = case["expect"].as_array().unwrap();
        for backend in BACKENDS {
            let run = folder.ok(&format!(
                "{command} scene.csv rows.csv {query} {segments} --backend {backend}"
            ));
            assert_eq!(run.stdout.lines().count(), expected.len() + 1);
            for (row, cells) in expected.iter().enumerate() {
                for (name, value) in cells.as_object().unwrap() {
                    let (found, value) = (run.column(name)[row], value.as_f64().unwrap());
                    assert!(
                        found.parse().is_ok_and(|it: f64| (it - value).abs() <= 1e-9 * value.abs()),
                        "{} on {backend}, row {row}: {name} is `{found}`, not {value}",
                        case["id"]
                    );
                }
            }
        }
    }
}
