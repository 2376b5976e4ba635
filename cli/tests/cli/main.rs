//! End-to-end tests, which drive the built command.

mod cases;
mod cast;
mod exposure;
mod failures;
mod instances;
mod pairs;
mod pictures;
mod points;
mod scenes;
mod streaming;
mod support;
mod sweep;
