//! End-to-end tests, which drive the built command.

mod capsules;
mod cases;
mod cast;
mod clashes;
mod exposure;
mod failures;
mod grid;
mod instances;
mod pairs;
mod parts;
mod pictures;
mod points;
mod scenes;
mod streaming;
mod support;
mod sweep;
