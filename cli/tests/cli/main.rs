//! End-to-end tests, which drive the built command.

mod capsules;
mod cases;
mod cast;
mod clashes;
mod exposure;
mod failures;
mod grid;
mod instances;
mod losses;
#[cfg(unix)]
mod manual;
#[cfg(unix)]
mod manual_inputs;
mod pairs;
mod parts;
mod pictures;
mod points;
mod rows;
mod samples;
mod scenes;
mod streaming;
mod support;
mod sweep;
