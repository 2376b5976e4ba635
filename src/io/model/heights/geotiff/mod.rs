//! GeoTIFF. The `tiff` crate decodes the samples, and what they mean is worked out here.

mod band;
mod directories;
mod place;

use std::io::BufReader;

use directories::{Directories, Patched};
use tiff::decoder::Limits;
use tiff::decoder::ifd::Value;
use tiff::tags::Tag;
use tiff::{TiffError, TiffResult};

use super::{Grid, leave_out, warn_of_fillers};
use crate::io::dependency::contain;
use crate::io::error::quote;
use crate::io::source::{Seekable, Source};
use crate::io::warning::Warnings;
use crate::io::{Error, Result, number};

type Decoder = tiff::decoder::Decoder<Patched<BufReader<Seekable>>>;

const GDAL_METADATA: Tag = Tag::Unknown(42112);

pub(in crate::io) fn has_signature(head: &[u8]) -> bool {
    [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"].iter().any(|signature| head.starts_with(*signature))
}

pub(super) fn read(source: Source) -> Result<Grid> {
    if !has_signature(&source.head) {
        return Err(Error::invalid("the file does not start as a TIFF file does"));
    }
    let warnings = source.warnings.clone();
    let file = source.into_seekable()?;
    contain("TIFF", || read_images(file, &warnings))
}

fn read_images(file: Seekable, warnings: &Warnings) -> Result<Grid> {
    let (len, mut file) = (file.len, BufReader::new(file));
    let directories = Directories::read(&mut file, len)?;
    if directories.has_more_pages {
        warnings.add("only the first of the file's images was read; `gdalinfo` lists the others");
    }
    let mut limits = Limits::default();
    limits.intermediate_buffer_size = usize::MAX;
    let decoder = Decoder::new(directories.patch(file)?).map_err(fault)?;
    let decoder = &mut decoder.with_limits(limits);

    let bands = band::Bands::of(decoder, directories.padding, len)?;
    let [columns, rows] = bands.size;
    let place = place::read(decoder, rows, warnings)?;
    let extras = integers(decoder, Tag::ExtraSamples)?;
    let has_alpha = bands.count > 1 && matches!(extras.last(), Some(1 | 2));
    if bands.count - usize::from(has_alpha) > 1 {
        warnings.add(format!(
            "the first of {} bands was taken for the heights; `gdal_translate -b N` picks another",
            bands.count
        ));
    }

    let no_data = text(decoder, Tag::GdalNodata)?.filter(|text| !text.trim().is_empty());
    // The largest `f64` is often written rounded up, which gives infinity.
    let parse = |text: String| {
        let cause = || format!("the no-data value {} is not a number", quote(text.as_bytes()));
        text.trim().parse::<f64>().map_err(|_| Error::invalid(cause()))
    };
    let no_data = no_data.map(parse).transpose()?;
    let (scale, offset) = scaling(decoder)?.or(place.scaling).unwrap_or((1.0, 0.0));

    let mut heights = bands.read(decoder, 0, no_data.unwrap_or(0.0))?;
    if has_alpha {
        hide(&mut heights, &bands.read(decoder, bands.count - 1, 0.0)?);
    }
    if let Some((index, padding)) = directories.mask {
        decoder.seek_to_image(index).map_err(fault)?;
        let mask = band::Bands::of(decoder, padding, len)?;
        if mask.size != bands.size {
            return Err(Error::invalid("the mask is not of the image's size"));
        }
        hide(&mut heights, &mask.read(decoder, 0, 0.0)?);
    }
    if let Some(value) = no_data {
        leave_out(&mut heights, value);
    }
    warn_of_fillers(&heights, warnings);
    if (scale, offset) != (1.0, 0.0) {
        heights.iter_mut().for_each(|height| *height = *height * scale + offset);
    }
    Ok(Grid { heights, columns, matrix: place.matrix })
}

fn hide(heights: &mut [f64], mask: &[f64]) {
    heights.iter_mut().zip(mask).filter(|it| *it.1 == 0.0).for_each(|it| *it.0 = f64::NAN);
}

/// The scale and offset that GDAL has noted for the first band.
fn scaling(decoder: &mut Decoder) -> Result<Option<(f64, f64)>> {
    let metadata = text(decoder, GDAL_METADATA)?.unwrap_or_default();
    let find = |role: &str| {
        let mut items = metadata.split("<Item").filter_map(|item| item.split_once('>'));
        let item = items.find(|it| it.0.contains(r#"sample="0""#) && it.0.contains(role));
        let value = item.and_then(|it| it.1.split('<').next());
        value.map(|value| number::coordinate(value.trim().as_bytes())).transpose()
    };
    let find = |role| find(role).map_err(|error| error.within("the scale or offset"));
    let (scale, offset) = (find(r#"role="scale""#)?, find(r#"role="offset""#)?);
    Ok(scale.or(offset).map(|_| (scale.unwrap_or(1.0), offset.unwrap_or(0.0))))
}

fn tag<T>(decoder: &mut Decoder, tag: Tag, to: fn(Value) -> TiffResult<T>) -> Result<Option<T>> {
    let value = decoder.find_tag(tag).and_then(|value| value.map(to).transpose());
    value.map_err(|error| fault(error).within(format!("tag {}", tag.to_u16())))
}

/// There are none if the tag is absent.
fn integers(decoder: &mut Decoder, name: Tag) -> Result<Vec<u64>> {
    tag(decoder, name, Value::into_u64_vec).map(Option::unwrap_or_default)
}

fn text(decoder: &mut Decoder, name: Tag) -> Result<Option<String>> {
    let Some(entry) = decoder.image_ifd().find_entry(name) else { return Ok(None) };
    let mut bytes = crate::memory::filled(0, entry.count() as usize)?;
    decoder.image_ifd().find_tag_bytes(name, &mut bytes, 0).map_err(fault)?;
    bytes.truncate(memchr::memchr(0, &bytes).unwrap_or(bytes.len()));
    // Only numbers and ASCII keys are looked for.
    bytes.iter_mut().filter(|byte| !byte.is_ascii()).for_each(|byte| *byte = b'?');
    Ok(String::from_utf8(bytes).ok())
}

fn fault(error: TiffError) -> Error {
    match error {
        TiffError::IoError(error) if error.kind() == std::io::ErrorKind::InvalidInput => {
            Error::invalid(format!("the TIFF data is damaged ({error})"))
        }
        TiffError::IoError(error) => error.into(),
        TiffError::UnsupportedError(cause) => unsupported(&format!("TIFF of this kind ({cause})")),
        error => Error::invalid(format!("the TIFF data is damaged ({error})")),
    }
}

fn unsupported(what: &str) -> Error {
    Error::unsupported(format!(
        "{what} is not read; convert it with `gdal_translate -ot Float32 -co COMPRESS=DEFLATE IN OUT.tif`"
    ))
}
