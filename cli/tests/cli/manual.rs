//! Runs every example of the command in the README and the manual, on small files with the names that it uses.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::manual_inputs::generate;
use crate::support::Folder;

/// The lines of a page's `sh` blocks that call the command.
fn examples(page: &str) -> Vec<String> {
    let blocks = page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let lines = blocks.map(|it| it.replace("\\\n", " ") + "\n").collect::<String>();
    let calls = |line: &&str| {
        line.split(['|', '&', ';']).any(|it| it.trim_start().starts_with("bulkcast "))
    };
    lines.lines().filter(calls).map(String::from).collect()
}

#[test]
fn every_example_runs() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages
        .filter(|it| it.extension().is_some_and(|it| it == "md"))
        .chain([root.join("README.md")]);
    let mut all: Vec<_> =
        pages.flat_map(|page| examples(&fs::read_to_string(page).unwrap())).collect();
    all.sort();
    all.dedup();
    assert!(all.len() > 20, "the examples have not been found");

    let run = |example: &String| {
        let folder = Folder::with(&[]);
        let words: Vec<_> = example.split_whitespace().take_while(|&it| it != "#").collect();
        let inputs = words.windows(2).filter(|pair| !["-o", ">"].contains(&pair[0]));
        inputs.for_each(|pair| generate(&folder, pair[1]));
        let script = format!("set -eo pipefail; bulkcast() {{ \"$0\" \"$@\"; }}; {example}");
        let mut shell = Command::new("bash");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_bulkcast")]).current_dir(folder.path(""));
        let output = shell.stdin(Stdio::null()).output().unwrap();
        let mut outputs = words.windows(2).filter(|pair| pair[0] == "-o");
        let is_good = output.status.success() && outputs.all(|pair| folder.path(pair[1]).exists());
        (!is_good).then(|| format!("{example}\n{}", String::from_utf8_lossy(&output.stderr)))
    };
    let failures: Vec<_> = all.iter().filter_map(run).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
