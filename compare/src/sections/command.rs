//! `bulkcast cast` from `.npy` to `.npy`, by its own `query_seconds`, beside Embree with details.

use std::path::Path;
use std::process::Command;

use super::casts::QUALITIES;
use super::differences;
use crate::data::{self, Mesh};
use crate::embree::{Mode, Outputs, Query};
use crate::race::{Table, race_all, rate};
use crate::rays::Batch;
use crate::{Options, Result};

/// The command maps the memory for its answers during its first chunk, and Embree's is mapped beforehand.
const CHUNKS: usize = 4;

pub fn run(options: &Options) -> Result<()> {
    let name = "Random rays, through the command";
    let columns = ["Scene", "bulkcast", "Embree", "× Embree"];
    let (mut table, device) =
        (Table::new(&format!("{name} (Mray/s)"), &columns), options.embree(1));
    let folder = tempfile::tempdir()?;
    for mesh in data::meshes(options)? {
        let batch = Batch::random(&mesh.scene(&options.engine()?)?, CHUNKS * options.rows);
        std::fs::write(folder.path().join("mesh.ply"), ply(&mesh))?;
        std::fs::write(folder.path().join("rays.npy"), npy(&batch))?;

        let (embree, mut out) =
            (QUALITIES.map(|it| device.mesh(&mesh, it)), Outputs::new(batch.len()));
        let mut time = |(tree, mode): (usize, Mode)| {
            race_all!(2, || embree[tree].cast(&batch, Query::Details, mode, &mut out))[0]
        };
        let modes = Mode::all(&batch).flat_map(|mode| [(0, mode), (1, mode)]);
        let trials = modes.map(|mode| (time(mode), mode));
        let (mut theirs, best) = trials.min_by(|a, b| a.0.total_cmp(&b.0)).expect("it has modes");
        let mut ours = f64::INFINITY;
        for _ in 0..options.rounds {
            ours = ours.min(cast(options, folder.path(), "hits.npy")?);
            theirs = theirs.min(time(best));
        }
        cast(options, folder.path(), "hits.csv")?;
        differences("Embree", &column_t(&folder.path().join("hits.csv"))?, out.t)?;
        table.row(&mesh.name, &[ours, theirs].map(|time| rate(batch.len(), time)), theirs / ours);
    }
    table.score(name, "Embree");
    Ok(())
}

/// Runs the command in `folder`, and returns its `query_seconds`.
fn cast(options: &Options, folder: &Path, output: &str) -> Result<f64> {
    let done = Command::new(&options.command)
        .args(["cast", "--threads", "1", "--backend", "simd", "--stats"])
        .args([folder.join("mesh.ply"), folder.join("rays.npy"), "-o".into(), folder.join(output)])
        .output()?;
    let said = String::from_utf8_lossy(&done.stderr);
    let stats: serde_json::Value = serde_json::from_str(&said).map_err(|_| said.to_string())?;
    Ok(stats["query_seconds"].as_f64().ok_or("the command gave no query_seconds")?)
}

/// A miss has an empty cell or an infinite one.
fn column_t(path: &Path) -> Result<Vec<f32>> {
    let text = std::fs::read_to_string(path)?;
    let mut rows = text.lines().map(|line| line.split(','));
    let column = rows.next().and_then(|mut names| names.position(|name| name == "t"));
    let column = column.ok_or("the command wrote no t")?;
    Ok(rows
        .map(|mut row| row.nth(column).and_then(|t| t.parse().ok()).unwrap_or(f32::INFINITY))
        .collect())
}

fn ply(mesh: &Mesh) -> Vec<u8> {
    let mut bytes = format!(
        "ply\nformat binary_little_endian 1.0\nelement vertex {}\n\
         property float x\nproperty float y\nproperty float z\n\
         element face {}\nproperty list uchar uint vertex_indices\nend_header\n",
        mesh.vertices.len(),
        mesh.faces.len()
    )
    .into_bytes();
    bytes.extend(mesh.vertices.as_flattened().iter().flat_map(|it| it.to_le_bytes()));
    for face in &mesh.faces {
        bytes.push(3);
        bytes.extend(face.iter().flat_map(|it| it.to_le_bytes()));
    }
    bytes
}

fn npy(batch: &Batch) -> Vec<u8> {
    let header =
        format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, 6), }}", batch.len());
    let mut bytes = b"\x93NUMPY\x01\x00\x76\x00".to_vec();
    bytes.extend(format!("{header:117}\n").bytes());
    for (origin, direction) in batch.origins.iter().zip(&batch.directions) {
        bytes.extend(origin.iter().chain(direction).flat_map(|it| it.to_le_bytes()));
    }
    bytes
}
