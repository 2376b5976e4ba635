//! The outputs of `bulkcast grid`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use bulkcast::io::Output;
use bulkcast::{Containment, Floats};
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

use super::lattice::Lattice;
use crate::options::usage;
use crate::{output, picture};

/// A value for each point, with z changing fastest.
pub enum Field {
    Occupancy(Vec<Containment>),
    Distance(Floats),
}

#[derive(Clone, Copy)]
enum Format {
    Npy,
    Vti,
    Png,
}

/// The outputs, which are opened before the long work.
pub struct Files(Vec<(Output, Format)>);

impl Files {
    pub fn create(paths: &[PathBuf]) -> Result<Self> {
        output::check_distinct(paths)?;
        let create = |path: &PathBuf| {
            let format = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
                Some("npy") => Format::Npy,
                Some("vti") => Format::Vti,
                Some("png") => Format::Png,
                _ => {
                    return Err(usage(format!(
                        "{}: a grid can be written only as .npy, .vti or .png",
                        path.display()
                    )));
                }
            };
            Ok((output::create(path)?, format))
        };
        paths.iter().map(create).collect::<Result<_>>().map(Self)
    }

    /// A picture shows the layer at an index on an axis.
    pub fn write(self, lattice: &Lattice, field: &Field, layer: [usize; 2]) -> Result<()> {
        for (mut output, format) in self.0 {
            let mut out = BufWriter::new(&mut output);
            match (format, field) {
                (Format::Npy, Field::Occupancy(all)) => {
                    write_npy(&mut out, lattice, all.iter().map(|it| it.is_contained()))?
                }
                (Format::Npy, Field::Distance(Floats::F32(all))) => {
                    write_npy(&mut out, lattice, all.iter().copied())?
                }
                (Format::Npy, Field::Distance(Floats::F64(all))) => {
                    write_npy(&mut out, lattice, all.iter().copied())?
                }
                (Format::Vti, Field::Occupancy(all)) => {
                    write_vti(&mut out, lattice, ["occupancy", "UInt8"], |at| {
                        [all[at].is_contained().into()]
                    })?
                }
                (Format::Vti, Field::Distance(Floats::F32(all))) => {
                    write_vti(&mut out, lattice, ["distance", "Float32"], |at| {
                        all[at].to_le_bytes()
                    })?
                }
                (Format::Vti, Field::Distance(Floats::F64(all))) => {
                    write_vti(&mut out, lattice, ["distance", "Float64"], |at| {
                        all[at].to_le_bytes()
                    })?
                }
                (Format::Png, _) => {
                    drop(out);
                    draw(lattice, field, layer)?.save(output)?;
                    continue;
                }
            }
            out.flush()?;
            drop(out);
            output.commit()?;
        }
        Ok(())
    }
}

fn write_npy<T: AutoSerialize>(
    out: &mut impl Write,
    lattice: &Lattice,
    values: impl Iterator<Item = T>,
) -> Result<()> {
    let shape = lattice.shape.map(|it| it as u64);
    let mut writer = WriteOptions::new().default_dtype().shape(&shape).writer(out).begin_nd()?;
    writer.extend(values)?;
    Ok(writer.finish()?)
}

/// VTK's image data, in which x changes fastest.
fn write_vti<const SIZE: usize>(
    out: &mut impl Write,
    lattice @ &Lattice { origin: [x, y, z], spacing, shape: [nx, ny, nz] }: &Lattice,
    [name, kind]: [&str; 2],
    bytes: impl Fn(usize) -> [u8; SIZE],
) -> Result<()> {
    let extent = format!("0 {} 0 {} 0 {}", nx - 1, ny - 1, nz - 1);
    write!(
        out,
        r#"<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<ImageData WholeExtent="{extent}" Origin="{x:?} {y:?} {z:?}" Spacing="{spacing:?} {spacing:?} {spacing:?}">
<Piece Extent="{extent}"><PointData Scalars="{name}">
<DataArray Name="{name}" type="{kind}" format="appended" offset="0"/>
</PointData></Piece>
</ImageData>
<AppendedData encoding="raw">_"#
    )?;
    out.write_all(&((lattice.len() * SIZE) as u64).to_le_bytes())?;
    for (k, j) in (0..nz).flat_map(|k| (0..ny).map(move |j| (k, j))) {
        (0..nx).try_for_each(|i| out.write_all(&bytes((i * ny + j) * nz + k)))?;
    }
    Ok(out.write_all(b"</AppendedData>\n</VTKFile>\n")?)
}

/// Of the other two axes, the first runs to the right and the second up.
fn draw(
    &Lattice { shape, .. }: &Lattice,
    field: &Field,
    [axis, index]: [usize; 2],
) -> Result<picture::Picture> {
    let ([across, up], strides) =
        ([[1, 2], [0, 2], [0, 1]][axis], [shape[1] * shape[2], shape[2], 1]);
    let value = |[column, row]: [usize; 2]| {
        let at = index * strides[axis] + column * strides[across] + row * strides[up];
        match field {
            Field::Occupancy(all) => all[at].is_contained().into(),
            Field::Distance(all) => all.get(at).unwrap_or_default(),
        }
    };
    picture::draw_slice([shape[across], shape[up]], &value, matches!(field, Field::Distance(_)))
}
