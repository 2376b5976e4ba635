//! Where a GeoTIFF's cells lie on the map.

use tiff::decoder::ifd::Value;
use tiff::tags::Tag;

use super::{Decoder, integers, tag};
use crate::io::model::heights::PROJECT;
use crate::io::warning::Warnings;
use crate::io::{Error, Result};

const MODEL_TYPE: u64 = 1024;
const GEOGRAPHIC: u64 = 2;
const RASTER_TYPE: u64 = 1025;
const PIXEL_IS_POINT: u64 = 2;
const LINEAR_UNITS: u64 = 3076;
const VERTICAL_SYSTEM: u64 = 4096;
const VERTICAL_UNITS: u64 = 4099;

pub(super) struct Place {
    /// Takes (column, row, 1) to the centre of that cell.
    pub matrix: [[f64; 3]; 2],
    /// The scale and offset of heights in a vertical coordinate system.
    pub scaling: Option<(f64, f64)>,
}

pub(super) fn read(decoder: &mut Decoder, rows: usize, warnings: &Warnings) -> Result<Place> {
    let keys = integers(decoder, Tag::GeoKeyDirectoryTag)?;
    // After a header, each has its number, where its value is, its count, and that value if it is here.
    let key = |wanted: u64| {
        let mut keys = keys.as_chunks::<4>().0.iter().skip(1);
        keys.find(|key| key[0] == wanted && key[1] == 0).map(|key| key[3])
    };
    let mut doubles = |name| tag(decoder, name, Value::into_f64_vec).map(Option::unwrap_or_default);
    let (scale, ties) = (doubles(Tag::ModelPixelScaleTag)?, doubles(Tag::ModelTiepointTag)?);
    let transformation = doubles(Tag::ModelTransformationTag)?;
    let mut scaling = None;
    let matrix = match (&scale[..], &ties[..], &transformation[..]) {
        (&[dx, dy, ref dz @ ..], &[column, row, level, x, y, z, ..], _)
            if dx != 0.0 && dy != 0.0 =>
        {
            if dy < 0.0 {
                warnings.add(
                    "the cells' height on the map is negative; as in GDAL, the first row was \
                     still taken for the northernmost, which `gdal_translate -a_ullr` can change",
                );
            }
            let dz = dz.first().filter(|&&dz| dz != 0.0 && key(VERTICAL_SYSTEM).is_some());
            scaling = dz.map(|&dz| (dz, z - level * dz));
            if scaling.is_some_and(|(scale, offset)| !scale.is_finite() || !offset.is_finite()) {
                return Err(Error::invalid("the scale and offset of the heights must be finite"));
            }
            [[dx, 0.0, x - column * dx], [0.0, -dy.abs(), y + row * dy.abs()]]
        }
        (_, _, &[a, b, _, x, c, d, _, y, ..]) => [[a, b, x], [c, d, y]],
        _ if ties.len() > 6 => {
            return Err(Error::unsupported(
                "the grid is placed by control points; resample it with `gdalwarp IN OUT.tif`",
            ));
        }
        _ => {
            warnings.add(
                "the file has no georeferencing, so its cells lie 1 apart from (0, 0) at the lower left; \
                 `gdal_translate` copies it in from a world file, or from `-a_ullr`",
            );
            return Ok(Place {
                matrix: [[1.0, 0.0, 0.0], [0.0, -1.0, (rows - 1) as f64]],
                scaling,
            });
        }
    };
    if key(MODEL_TYPE) == Some(GEOGRAPHIC) {
        warnings.add(format!("x and y are degrees, which the heights are not in; {PROJECT}"));
    }
    if key(LINEAR_UNITS).zip(key(VERTICAL_UNITS)).is_some_and(|(across, up)| across != up) {
        warnings.add("the heights are in another unit than x and y, and are not converted");
    }
    let centre = if key(RASTER_TYPE) == Some(PIXEL_IS_POINT) { 0.0 } else { 0.5 };
    let matrix = matrix.map(|[across, down, at]| [across, down, at + centre * (across + down)]);
    Ok(Place { matrix, scaling })
}
