//! The offending triangles as binary PLY, in a colour for each object or instance.

use std::io::{BufWriter, Write};

use anyhow::{Context, Result};
use bulkcast::io::Output;
use bulkcast::{Scene, Shape};

use super::Name;
use crate::command::exposure::{PLY_VERTEX, write_vertex};

/// The names must be of triangles. Each face has vertices of its own.
pub fn write(mut output: Output, scene: &Scene, names: &[Name]) -> Result<()> {
    let corners = |[object, instance, primitive]: Name| match scene
        .instance_shape(object, instance, primitive)
    {
        Some(Shape::Triangle(triangle)) => Some(triangle.corners()),
        _ => None,
    };
    let vertices = u32::try_from(3 * names.len()).context("too many faces for a PLY file")?;
    let mut out = BufWriter::new(&mut output);
    writeln!(out, "ply\nformat binary_little_endian 1.0\nelement vertex {vertices}\n{PLY_VERTEX}")?;
    writeln!(out, "element face {}\nproperty list uchar uint vertex_indices", names.len())?;
    writeln!(
        out,
        "property uint object\nproperty uint instance\nproperty uint primitive\nend_header"
    )?;
    for (body, color) in
        names.chunk_by(|a, b| a[..2] == b[..2]).zip(colorous::CATEGORY10.iter().cycle())
    {
        let mut all = body.iter().filter_map(|&name| corners(name)).flatten();
        all.try_for_each(|corner| write_vertex(&mut out, corner, color.into_array()))?;
    }
    for (name, first) in names.iter().zip((0..vertices).step_by(3)) {
        out.write_all(&[3])?;
        [first, first + 1, first + 2]
            .iter()
            .chain(name)
            .try_for_each(|it| out.write_all(&it.to_le_bytes()))?;
    }
    out.flush()?;
    drop(out);
    Ok(output.commit()?)
}
