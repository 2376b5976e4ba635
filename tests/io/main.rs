//! The readers and writers, through the public API.

#![cfg(feature = "io")]

mod capsules;
mod clouds;
mod columns;
#[path = "../suite/support/data.rs"]
mod data;
mod geotiff;
mod gltf;
mod heights;
mod las;
mod meshes;
mod misread_models;
mod misread_tables;
mod molecules;
mod mutations;
mod npy;
mod parts;
mod polygons;
mod real_files;
mod refusals;
mod samples;
mod support;
mod text_tables;
mod three_mf;
mod writing;
