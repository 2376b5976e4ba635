//! Takes the document and the binary chunk out of a `.gltf` or `.glb` file.

use std::io::Read;

use super::document::Document;
use crate::io::error::quote;
use crate::io::lines::decode;
use crate::io::source::Source;
use crate::io::{Error, Result};

/// The most that the 32-bit length of a GLB file can say.
const MAX_BYTES: u64 = u32::MAX as u64;
const GLB_HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// Required extensions that start so change no geometry, or are supported.
const HARMLESS_EXTENSIONS: [&str; 7] = [
    "EXT_mesh_gpu_instancing",
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "KHR_lights_",
    "KHR_techniques_",
    "KHR_mesh_quantization",
];

pub(super) fn open(source: Source) -> Result<(Document, Option<Vec<u8>>)> {
    let (json, chunk) = if source.head.starts_with(b"glTF") {
        let glb = read_all(source.stream)?;
        let (json, chunk) = split(&glb)?;
        (read_all(decode(json, json))?, chunk.map(<[u8]>::to_vec))
    } else {
        (read_all(decode(&source.head, source.stream))?, None)
    };
    let document: Document = serde_json::from_slice(&json).map_err(|error| {
        let line = error.line() as u64;
        let error = Error::invalid(format!("the JSON is not valid glTF 2: {error}"));
        if chunk.is_none() { error.at_line(line) } else { error }
    })?;
    if !document.asset.version.starts_with('2') {
        return Err(old_version());
    }
    let is_harmless = |name: &&String| HARMLESS_EXTENSIONS.iter().any(|ok| name.starts_with(ok));
    if let Some(name) = document.extensions_required.iter().find(|name| !is_harmless(name)) {
        return Err(Error::unsupported(format!(
            "the extension {} is not supported; export the model without it",
            quote(name.as_bytes())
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

fn split(glb: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let truncated = || Error::invalid("the file is truncated: its GLB header promises more bytes");
    let word = |bytes: &[u8], at: usize| {
        let word = bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(truncated)?;
        Ok::<_, Error>(u32::from_le_bytes(*word) as usize)
    };
    if word(glb, 4)? != 2 {
        return Err(old_version());
    }
    let mut rest = glb.get(GLB_HEADER_BYTES..word(glb, 8)?).ok_or_else(truncated)?;
    let (mut json, mut binary) = (None, None);
    while !rest.is_empty() {
        let (header, body) = rest.split_at_checked(CHUNK_HEADER_BYTES).ok_or_else(truncated)?;
        let (chunk, after) = body.split_at_checked(word(header, 0)?).ok_or_else(truncated)?;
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
