//! The elements of an XML document, one at a time and in bounded memory.

use std::borrow::Cow;
use std::io::{self, BufReader, Read};
use std::sync::Arc;

use quick_xml::events::attributes::Attribute;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::io::error::quote;
use crate::io::lines::decode;
use crate::io::model::parts::check_spare_room;
use crate::io::{Error, Result};
use crate::memory::TryGrow;

/// `quick-xml` grows its buffers without a check, so these bound them.
const MAX_TAG_BYTES: usize = 16 << 20;
const MAX_NAME_BYTES: usize = 256;
const MAX_DEPTH: usize = 256;
const BUFFER_BYTES: usize = 64 << 10;

/// The start of an element.
pub(super) struct Tag<'a> {
    /// Without the prefix that the root has, so that those of other namespaces keep theirs.
    pub name: &'a str,
    /// The root's is 0.
    pub depth: usize,
    start: &'a BytesStart<'a>,
}

impl Tag<'_> {
    pub fn attributes(&self) -> impl Iterator<Item = Result<Attribute<'_>>> {
        let mut all = self.start.attributes();
        // The check for equal names would allocate for each element.
        all.with_checks(false);
        all.map(|it| it.map_err(|error| xml_error(error.into())))
    }

    /// The values of attributes that hold numbers, which must all be there.
    #[inline]
    pub fn values<const N: usize>(&self, names: [&str; N]) -> Result<[&[u8]; N]> {
        let mut found = [None; N];
        for attribute in self.attributes() {
            if let Attribute { key, value: Cow::Borrowed(value) } = attribute?
                && let Some(at) = names.iter().position(|&name| name == key.0)
            {
                found[at] = Some(value.as_bytes().trim_ascii());
            }
        }
        match found.iter().position(Option::is_none) {
            Some(at) => Err(Error::invalid(format!("`<{}>` lacks `{}`", self.name, names[at]))),
            None => Ok(found.map(Option::unwrap_or_default)),
        }
    }

    /// The value of an attribute, unless it is absent or empty.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        self.text_where(|key| key == name)
    }

    /// That of the first whose name passes a test.
    pub fn text_where(&self, test: impl Fn(&str) -> bool) -> Result<Option<String>> {
        for attribute in self.attributes() {
            let attribute = attribute?;
            if test(attribute.key.0) {
                check_spare_room(2 * attribute.value.len())?;
                // Some programs write a name with a bare `&`.
                let text = attribute.normalized_value(XmlVersion::Explicit1_0);
                return Ok(
                    Some(text.unwrap_or(attribute.value).into_owned()).filter(|it| !it.is_empty())
                );
            }
        }
        Ok(None)
    }
}

/// Visits the elements in order. The visitor returns whether it wants those within the one it has.
pub(super) fn read(
    stream: impl Read,
    buffer: &mut Vec<u8>,
    mut visit: impl FnMut(&Tag) -> Result<bool>,
) -> Result<()> {
    buffer.clear();
    buffer.try_grow(MAX_TAG_BYTES)?;
    check_spare_room(BUFFER_BYTES + 2 * MAX_DEPTH * MAX_NAME_BYTES)?;
    let text = BufReader::with_capacity(BUFFER_BYTES, decode(&[], stream));
    let mut reader = Reader::from_reader(text.take(0));
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().trim_text_start = true;
    // Elements deeper than `wanted` are passed over.
    let (mut depth, mut wanted, mut prefix) = (0, 0, None::<String>);
    loop {
        buffer.clear();
        reader.get_mut().set_limit(MAX_TAG_BYTES as u64);
        let event = reader.read_event_into(buffer);
        if reader.get_ref().limit() == 0 {
            return Err(Error::limit(format!(
                "a tag or text is longer than {} MiB",
                MAX_TAG_BYTES >> 20
            )));
        }
        let (start, is_open) = match event.map_err(xml_error)? {
            Event::Start(start) => (start, true),
            Event::Empty(start) => (start, false),
            Event::End(_) => {
                depth -= 1;
                continue;
            }
            Event::Eof if depth == 0 && prefix.is_some() => return Ok(()),
            Event::Eof => return Err(Error::invalid("the XML is truncated")),
            _ => continue,
        };
        let name = start.name().0;
        if depth >= MAX_DEPTH || name.len() > MAX_NAME_BYTES {
            return Err(Error::limit(format!(
                "the XML has more than {MAX_DEPTH} levels, or {MAX_NAME_BYTES} bytes in a name"
            )));
        }
        if depth <= wanted {
            let prefix =
                prefix.get_or_insert_with(|| name[..name.find(':').map_or(0, |at| at + 1)].into());
            let name = name.strip_prefix(prefix.as_str()).unwrap_or(name);
            wanted = depth + usize::from(visit(&Tag { name, depth, start: &start })?);
        }
        depth += usize::from(is_open);
    }
}

fn xml_error(error: quick_xml::Error) -> Error {
    match error {
        quick_xml::Error::Io(error) => {
            Arc::try_unwrap(error).unwrap_or_else(|shared| io::Error::from(shared.kind())).into()
        }
        error => {
            Error::invalid(format!("the XML is not valid: {}", quote(error.to_string().as_bytes())))
        }
    }
}
