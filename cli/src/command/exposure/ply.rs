//! Faces or points, coloured by their totals, as binary PLY.

use std::io::{BufWriter, Write};

use anyhow::{Context, Result};
use bulkcast::io::Output;
use bulkcast::{Scene, Shape, SurfacePoints};

use super::results::Held;
use crate::picture::Scale;
use crate::vector::Vec3;

pub const VERTEX: &str = "property double x\nproperty double y\nproperty double z
property uchar red\nproperty uchar green\nproperty uchar blue";
/// Those of [`VERTEX`] and [`ANSWER`].
pub const PROPERTIES: [&str; 8] = ["x", "y", "z", "red", "green", "blue", "count", "total"];
const ANSWER: &str = "property uint count\nproperty double total";

fn begin(
    output: &mut Output,
    Scale { least, most }: Scale,
    vertices: usize,
) -> Result<BufWriter<&mut Output>> {
    let mut out = BufWriter::new(output);
    writeln!(out, "ply\nformat binary_little_endian 1.0")?;
    writeln!(out, "comment viridis shows total from {least:?} to {most:?}")?;
    writeln!(out, "element vertex {vertices}\n{VERTEX}")?;
    Ok(out)
}

pub fn write_vertex(out: &mut impl Write, point: Vec3, color: [u8; 3]) -> Result<()> {
    out.write_all(point.map(f64::to_le_bytes).as_flattened())?;
    Ok(out.write_all(&color)?)
}

fn write_answer(out: &mut impl Write, held: &Held, row: usize) -> Result<()> {
    out.write_all(&held.counts[row].to_le_bytes())?;
    Ok(out.write_all(&held.totals[row].to_le_bytes())?)
}

/// Each face has vertices of its own, since more programs show those colours than a face's.
pub fn write_faces(
    output: &mut Output,
    scene: &Scene,
    faces: &SurfacePoints,
    held: &Held,
) -> Result<()> {
    let vertices = u32::try_from(3 * held.totals.len()).context("too many faces for a PLY file")?;
    let scale = Scale::of(&held.totals);
    let mut out = begin(output, scale, vertices as usize)?;
    writeln!(
        out,
        "element face {}\nproperty list uchar uint vertex_indices\n{ANSWER}\nend_header",
        vertices / 3
    )?;
    for (row, &total) in held.totals.iter().enumerate() {
        let shape =
            scene.instance_shape(faces.objects[row], faces.instances[row], faces.indices[row]);
        let Some(Shape::Triangle(triangle)) = shape else { unreachable!("a face is a triangle") };
        triangle
            .corners()
            .into_iter()
            .try_for_each(|corner| write_vertex(&mut out, corner, scale.color(total)))?;
    }
    for (row, first) in (0..vertices).step_by(3).enumerate() {
        out.write_all(&[3])?;
        out.write_all([first, first + 1, first + 2].map(u32::to_le_bytes).as_flattened())?;
        write_answer(&mut out, held, row)?;
    }
    Ok(out.flush()?)
}

pub fn write_points(output: &mut Output, held: &Held) -> Result<()> {
    let scale = Scale::of(&held.totals);
    let mut out = begin(output, scale, held.points.len())?;
    writeln!(out, "{ANSWER}")?;
    held.kept_names.iter().try_for_each(|name| writeln!(out, "property double {name}"))?;
    writeln!(out, "end_header")?;
    let width = held.kept_names.len();
    for (row, &point) in held.points.iter().enumerate() {
        write_vertex(&mut out, point, scale.color(held.totals[row]))?;
        write_answer(&mut out, held, row)?;
        held.kept[row * width..][..width]
            .iter()
            .try_for_each(|it| out.write_all(&it.to_le_bytes()))?;
    }
    Ok(out.flush()?)
}
