//! Takes the document and the binary chunk out of a `.gltf` or `.glb` file.

use std::io::Read;
use std::ops::Range;

use super::document::{AnyDocument, Document};
use super::json;
use crate::io::error::quote;
use crate::io::lines::decode;
use crate::io::source::Source;
use crate::io::{Error, ErrorKind, Result};

/// The most that the 32-bit length of a GLB file can say.
const MAX_BYTES: u64 = u32::MAX as u64;
const GLB_HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// Required extensions that start so change no geometry, or are supported.
const HARMLESS_EXTENSIONS: [&str; 16] = [
    "EXT_mesh_gpu_instancing",
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "KHR_lights_",
    "KHR_techniques_",
    "KHR_mesh_quantization",
    "KHR_node_",
    "KHR_animation_",
    "KHR_audio",
    "KHR_xmp",
    "EXT_lights_",
    "EXT_mesh_features",
    "EXT_instance_features",
    "EXT_structural_metadata",
    "MSFT_texture_",
];

pub(super) fn open(source: Source) -> Result<(Document, Option<Vec<u8>>)> {
    let is_text = !source.head.starts_with(b"glTF");
    let (mut json, chunk) = if is_text {
        (read_all(decode(&source.head, source.stream))?, None)
    } else {
        let mut glb = read_all(source.stream)?;
        let (json, chunk) = split(&glb)?;
        // The padding should be spaces, but some exporters write zeros.
        let mut json = read_all(decode(&glb[json.clone()], &glb[json]))?;
        while json.pop_if(|byte| *byte == 0).is_some() {}
        let chunk = chunk.map(|Range { start, end }| {
            glb.truncate(end);
            glb.drain(..start);
            glb
        });
        (json, chunk)
    };
    let document: Document = json::parse(&mut json, is_text).map_err(|error| {
        let mut is_old =
            || json::parse(&mut json, is_text).is_ok_and(|it: AnyDocument| !it.asset.is_2());
        if error.kind() == ErrorKind::Invalid && is_old() { old_version() } else { error }
    })?;
    if !document.asset.is_2() {
        return Err(old_version());
    }
    if let Some(needed) = document.asset.min_version.as_deref().filter(|it| **it > b"2.0"[..]) {
        let needed = quote(needed);
        source.warnings.add(format!("it needs glTF {needed}, and only what 2.0 has is read"));
    }
    let is_harmless =
        |name: &[u8]| HARMLESS_EXTENSIONS.iter().any(|ok| name.starts_with(ok.as_bytes()));
    if let Some(name) = document.extensions_required.iter().find(|name| !is_harmless(name)) {
        return Err(Error::unsupported(format!(
            "the extension {} is not supported; export the model without it",
            quote(name)
        )));
    }
    Ok((document, chunk))
}

fn read_all(stream: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if stream.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(Error::limit("the glTF file is larger than 4 GiB"));
    }
    Ok(bytes)
}

/// Where the JSON and the binary chunk are.
fn split(glb: &[u8]) -> Result<(Range<usize>, Option<Range<usize>>)> {
    let truncated = || Error::invalid("the file is truncated: its GLB header promises more bytes");
    let word = |bytes: &[u8], at: usize| {
        let word = bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(truncated)?;
        Ok::<_, Error>(u32::from_le_bytes(*word) as usize)
    };
    if word(glb, 4)? != 2 {
        return Err(old_version());
    }
    let length = word(glb, 8)?;
    let mut rest = glb.get(GLB_HEADER_BYTES..length).ok_or_else(truncated)?;
    let (mut json, mut binary) = (None, None);
    while !rest.is_empty() {
        let (header, body) = rest.split_at_checked(CHUNK_HEADER_BYTES).ok_or_else(truncated)?;
        let after = body.get(word(header, 0)?..).ok_or_else(truncated)?;
        let chunk = length - body.len()..length - after.len();
        match &header[4..] {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
        rest = after;
    }
    Ok((json.ok_or_else(|| Error::invalid("the GLB file has no JSON chunk"))?, binary))
}

fn old_version() -> Error {
    Error::unsupported("only glTF version 2 is supported")
}
