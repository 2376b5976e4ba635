//! Refuses the formats that are known and not read, each by its name and with a way to convert it.

mod formats;

use std::path::Path;

use formats::FORMATS;
use memchr::memmem;

use super::lines::head_text;
use super::model::heights;
use super::source::{NPY_MAGIC, Source, format_extension};
use super::{Error, Result, cloud};

pub(super) const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

struct Foreign {
    /// Completes "the file is".
    name: &'static str,
    marks: &'static [Mark],
    /// With spaces between them.
    extensions: &'static str,
    advice: &'static str,
}

/// What shows a format near the start of a file. No file that is read may have it by chance.
enum Mark {
    /// Bytes at the very start.
    Start(&'static [u8]),
    /// Bytes at an offset, in a binary file.
    At(usize, &'static [u8]),
    /// The first words of a text, which spaces or line ends separate. `*` is any word.
    Words(&'static str),
    /// A piece of an XML text.
    Xml(&'static str),
    /// A piece of a JSON text other than glTF, without white space.
    Json(&'static str),
    /// A piece of the name of one of the first entries of a zip archive.
    Zip(&'static str),
    /// The first line of IGES: 80 columns, the last of which number it in section S.
    Iges,
    /// A STEP file whose schema starts so.
    Schema(&'static str),
}

struct Head<'a> {
    bytes: &'a [u8],
    text: Option<String>,
    /// Without white space. It is empty unless the text is JSON other than glTF.
    json: String,
}

impl<'a> Head<'a> {
    fn new(bytes: &'a [u8], extension: &str) -> Self {
        let text = head_text(bytes);
        let json = text.as_deref().map_or("", |text| text.trim_start_matches('\x1e').trim_start());
        let is_gltf = || {
            let keys = ["asset", "accessors", "buffers", "bufferViews", "meshes", "scenes"];
            extension == "gltf" || keys.iter().any(|key| json.contains(&format!("\"{key}\"")))
        };
        let json = if json.starts_with('{') && !is_gltf() { json } else { "" };
        Self { bytes, json: json.split_ascii_whitespace().collect(), text }
    }

    fn has(&self, mark: &Mark) -> bool {
        let text = self.text.as_deref().unwrap_or_default();
        match *mark {
            Mark::Start(bytes) => self.bytes.starts_with(bytes),
            Mark::At(offset, bytes) => {
                self.text.is_none()
                    && self.bytes.get(offset..).is_some_and(|rest| rest.starts_with(bytes))
            }
            Mark::Words(words) => {
                let mut found = text.split_ascii_whitespace();
                words
                    .split(' ')
                    .all(|word| found.next().is_some_and(|it| word == "*" || it == word))
            }
            Mark::Xml(piece) => text.trim_start().starts_with('<') && text.contains(piece),
            Mark::Json(piece) => self.json.contains(piece),
            Mark::Zip(piece) => zip_names(self.bytes).any(|name| name.contains(piece)),
            Mark::Iges => matches!(text.get(72..80), Some("S      1" | "S0000001")),
            Mark::Schema(schema) => {
                let rest = text.split_once("FILE_SCHEMA").map_or("", |it| it.1);
                text.trim_start().starts_with("ISO-10303-21")
                    && rest.trim_start_matches([' ', '(', '\'', '\r', '\n']).starts_with(schema)
            }
        }
    }

    /// Whether this may be a file that is read, whatever it is called.
    fn may_be_read(&self) -> bool {
        let Some(text) = &self.text else {
            return self.bytes.starts_with(NPY_MAGIC) || cloud::has_signature(self.bytes);
        };
        let is_row = |line: &str| {
            let cells = line.split([',', ';', '|', '\t', ' ']).filter(|cell| !cell.is_empty());
            cells.count() >= 2 && line.contains(|it: char| it.is_ascii_digit() || it == ',')
        };
        let is_markup = !self.json.is_empty() || text.trim_start().starts_with('<');
        !is_markup && (text.trim().is_empty() || text.split(['\n', '\r']).any(is_row))
    }
}

/// The names of the entries that begin in `head`, if that is the start of a zip archive.
fn zip_names(head: &[u8]) -> impl Iterator<Item = &str> {
    let head = if head.starts_with(ZIP_MAGIC) { head } else { &[] };
    memmem::find_iter(head, ZIP_MAGIC).filter_map(|at| {
        let length = u16::from_le_bytes(*head.get(at + 26..)?.first_chunk()?);
        str::from_utf8(head.get(at + 30..)?.get(..length.into())?).ok()
    })
}

/// Whether a zip archive that starts so and has this extension is for the reader of 3MF to judge.
pub(super) fn may_be_3mf(head: &[u8], extension: &str) -> bool {
    let head = Head::new(head, extension);
    let is_other = |format: &Foreign| {
        format.has_extension(extension)
            || format.marks.iter().any(|mark| matches!(mark, Mark::Zip(_)) && head.has(mark))
    };
    extension == "3mf" || zip_names(head.bytes).any(is_3mf_model) || !FORMATS.iter().any(is_other)
}

impl Foreign {
    fn has_extension(&self, extension: &str) -> bool {
        self.extensions.split_ascii_whitespace().any(|own| own == extension)
    }
}

/// Refuses a file by what it starts with, or else by its extension.
pub(super) fn refuse(head: &[u8], extension: &str) -> Result<()> {
    let head = Head::new(head, extension);
    let marked = || FORMATS.iter().filter(|it| it.marks.iter().any(|mark| head.has(mark)));
    let named = FORMATS.iter().find(|format| format.has_extension(extension));
    // The extension tells apart the formats that share a container.
    let in_zip = |format: &&Foreign| {
        head.bytes.starts_with(ZIP_MAGIC)
            && format.marks.iter().any(|mark| matches!(mark, Mark::Zip(_)))
    };
    let found = named.filter(in_zip).or_else(|| marked().next());
    match found.or(named.filter(|_| !head.may_be_read())) {
        Some(format) => Err(refusal(format.name, format.advice)),
        None => Ok(()),
    }
}

/// The same for a table, which cannot be one of the models that would be taken for one either.
pub(super) fn refuse_as_table(source: &Source, name: &Path) -> Result<()> {
    let (head, extension) = (&source.head[..], format_extension(name));
    if heights::has_tiff_signature(head) || heights::has_esri_header(head) {
        let advice = "give it as the scene, or list its cells with `gdal_translate -of XYZ`";
        return Err(refusal("a height grid, not a table", advice));
    }
    if head.starts_with(ZIP_MAGIC) && (extension == "3mf" || zip_names(head).any(is_3mf_model)) {
        return Err(refusal("3MF, not a table", "give it as the scene"));
    }
    refuse(head, &extension)
}

fn is_3mf_model(entry: &str) -> bool {
    entry.starts_with("3D/") || entry.ends_with(".model")
}

fn refusal(name: &str, advice: &str) -> Error {
    Error::unsupported(format!("the file is {name}; {advice}"))
}
