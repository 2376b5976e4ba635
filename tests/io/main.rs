//! The readers and writers, through the public API.

#![cfg(feature = "io")]

mod capsules;
mod columns;
#[path = "../suite/support/data.rs"]
mod data;
mod gltf;
mod meshes;
mod molecules;
mod mutations;
mod npy;
mod parts;
mod polygons;
mod real_files;
mod samples;
mod support;
mod text_tables;
mod writing;
