//! Tells a model's format: by its signature, then its extension, then its first lines.

use std::path::Path;

use super::{heights, off, ply, stl};
use crate::io::foreign::{self, ZIP_MAGIC};
use crate::io::lines::head_text;
use crate::io::source::{NPY_MAGIC, Source, format_extension};
use crate::io::{Error, Result, cloud};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Obj,
    Off,
    Ply,
    Gltf,
    TextStl,
    BinaryStl,
    Pdb,
    Pqr,
    Mmcif,
    ThreeMf,
    EsriGrid,
    GeoTiff,
    /// LAS, LAZ, or PLY without faces.
    Cloud,
    Table,
}

pub(super) fn detect(source: &Source, name: &Path) -> Result<Format> {
    let head = &source.head[..];
    let suffix = format_extension(name);
    let text = head_text(head);
    if text.is_none() && source.len.is_some() && source.len == stl::promised_len(head) {
        return Ok(Format::BinaryStl);
    }
    if head.starts_with(NPY_MAGIC) {
        return Ok(Format::Table);
    }
    if head.starts_with(b"ply\n") || head.starts_with(b"ply\r") || ply::has_signature(head) {
        return Ok(if ply::is_cloud(head) { Format::Cloud } else { Format::Ply });
    }
    if cloud::has_las_signature(head) {
        return Ok(Format::Cloud);
    }
    if heights::has_tiff_signature(head) {
        return Ok(Format::GeoTiff);
    }
    if heights::has_esri_header(head) {
        return Ok(Format::EsriGrid);
    }
    if head.starts_with(b"glTF\x02") || head.starts_with(b"glTF\x01") {
        return Ok(Format::Gltf);
    }
    if head.starts_with(ZIP_MAGIC) && foreign::may_be_3mf(head, &suffix) {
        return Ok(Format::ThreeMf);
    }
    foreign::refuse(head, &suffix)?;
    let format = match suffix.as_str() {
        "obj" => Format::Obj,
        "off" => Format::Off,
        "ply" => Format::Ply,
        "gltf" | "glb" => Format::Gltf,
        "stl" if text.is_none() => Format::BinaryStl,
        "stl" => Format::TextStl,
        "pdb" | "ent" | "pdbqt" => Format::Pdb,
        "pqr" => Format::Pqr,
        "cif" | "mmcif" => Format::Mmcif,
        "3mf" => Format::ThreeMf,
        "tif" | "tiff" if text.is_none() => Format::GeoTiff,
        "las" | "laz" if text.is_none() => {
            return Err(Error::invalid("the file does not start as a LAS or LAZ file does"));
        }
        "csv" | "tsv" | "npy" => Format::Table,
        _ => match text {
            Some(text) => by_first_lines(&text),
            // Binary STL has no signature. In a stream, its length is checked as it is read.
            None if source.len.is_none() && suffix.is_empty() => Format::BinaryStl,
            None => return Err(unknown()),
        },
    };
    if head.is_empty() && format != Format::Table {
        return Err(Error::invalid("the file is empty"));
    }
    Ok(format)
}

fn by_first_lines(text: &str) -> Format {
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with('#'));
    let mut keywords = lines.filter_map(|line| line.split_ascii_whitespace().next());
    let has = |wanted: &[&str]| keywords.clone().any(|word| wanted.contains(&word));
    let is_stl = has(&["facet", "FACET", "endsolid", "ENDSOLID"]);
    let is_obj = has(&["v", "vn", "vt", "mtllib"]);
    let is_pdb = has(&["ATOM", "HETATM", "REMARK", "CRYST1", "COMPND"]);
    let is_cif = keywords.clone().any(|word| word.starts_with('_'));
    match keywords.next().unwrap_or_default() {
        "ply" => Format::Ply,
        first if first.starts_with('{') => Format::Gltf,
        first if first.starts_with("data_") && is_cif => Format::Mmcif,
        first if off::is_keyword(first.as_bytes()) => Format::Off,
        _ if is_stl => Format::TextStl,
        _ if is_obj => Format::Obj,
        _ if is_pdb => Format::Pdb,
        _ => Format::Table,
    }
}

fn unknown() -> Error {
    Error::unsupported(
        "the format is not OBJ, STL, PLY, OFF, glTF, GLB, 3MF, PDB, mmCIF, \
         an ESRI grid, GeoTIFF, LAS, LAZ, CSV or npy",
    )
}
