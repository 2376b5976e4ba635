//! STL, text and binary. The order of the corners gives the front; stored normals are ignored.

use std::io::{BufReader, Read};

use super::Sections;
use crate::Floats;
use crate::io::error::quote;
use crate::io::lines::{Lines, words};
use crate::io::source::{Source, count_rest};
use crate::io::{Error, Result, number};
use crate::memory::TryGrow;

const HEADER_BYTES: usize = 84;
const FACET_BYTES: usize = 50;

fn promised_triangles(header: &[u8]) -> Option<u64> {
    Some(u32::from_le_bytes(*header.get(HEADER_BYTES - 4..)?.first_chunk()?).into())
}

/// The length of a binary STL file that starts with `header`.
pub(super) fn promised_len(header: &[u8]) -> Option<u64> {
    Some(HEADER_BYTES as u64 + FACET_BYTES as u64 * promised_triangles(header)?)
}

pub(super) fn read_binary(source: Source) -> Result<Floats> {
    let mut stream = BufReader::new(source.stream);
    let mut header = [0; HEADER_BYTES];
    stream.read_exact(&mut header)?;
    let count = promised_triangles(&header).unwrap_or(0);
    if let Some(len) = source.len.filter(|&len| Some(len) < promised_len(&header)) {
        return Err(Error::invalid(format!(
            "the file is truncated: its header promises {count} triangles, but it has {len} bytes"
        )));
    }
    let mut values = Vec::new();
    for triangle in 0..count {
        let place =
            |error: Error| error.within(format!("binary STL triangle {triangle} of {count}"));
        let mut facet = [0; FACET_BYTES];
        stream.read_exact(&mut facet).map_err(|error| place(error.into()))?;
        values.try_grow(9)?;
        for &bytes in &facet.as_chunks().0[3..] {
            let value = f32::from_le_bytes(bytes);
            number::finite(value.into()).map_err(place)?;
            values.push(value);
        }
    }
    // A little padding is harmless, but room for a triangle means that the count is wrong.
    if count_rest(stream, FACET_BYTES as u64)? == FACET_BYTES as u64 {
        return Err(Error::invalid(format!(
            "the file holds more than the {count} triangles that its binary STL header promises"
        )));
    }
    Ok(Floats::F32(values))
}

#[derive(Clone, Copy)]
enum State {
    Outside,
    InSolid,
    InFacet { corners: usize },
}

pub(super) fn read_text(lines: &mut Lines, solids: &mut Sections) -> Result<Floats> {
    use State::{InFacet, InSolid, Outside};
    let mut values = Vec::new();
    let mut state = Outside;
    solids.are_separate = true;
    let (mut keyword, mut any_solid) = (Vec::new(), false);
    while lines.advance()? {
        let mut words = words(lines.text());
        while let Some(word) = words.next() {
            keyword.clear();
            keyword.try_extend(word.iter().map(u8::to_ascii_lowercase))?;
            match (state, &keyword[..]) {
                // A name or a comment takes the rest of the line.
                (_, [b'#', ..]) | (InSolid, b"color") => break,
                (Outside, b"solid") => {
                    (state, any_solid) = (InSolid, true);
                    if words.any(|word| word.eq_ignore_ascii_case(b"endfacet")) {
                        return Err(Error::invalid("the facets must not be on the `solid` line"));
                    }
                    // Outside a solid, a word is the first of its line.
                    let name = &lines.text().trim_ascii()[word.len()..];
                    solids.begin(values.len() / 9, name.trim_ascii())?;
                }
                (InSolid, b"endsolid" | b"end") => {
                    state = Outside;
                    break;
                }
                (InSolid, b"facet") => state = InFacet { corners: 0 },
                (InFacet { corners: 0 }, b"normal") => words.by_ref().take(3).for_each(drop),
                (InFacet { corners: 0 }, b"outer" | b"loop") => {}
                (InFacet { corners: corners @ 0..3 }, b"vertex") => {
                    values.try_extend(number::point(&mut words)?)?;
                    state = InFacet { corners: corners + 1 };
                }
                (InFacet { corners: 3 }, b"endloop") => {}
                (InFacet { corners: 3 }, b"endfacet") => state = InSolid,
                _ => return Err(unexpected(word, state)),
            }
        }
    }
    match state {
        Outside if any_solid => Ok(Floats::F64(values)),
        _ => Err(Error::invalid("the file is truncated: it ends before `endsolid`")),
    }
}

fn unexpected(word: &[u8], state: State) -> Error {
    let expected = match state {
        State::Outside => "`solid`",
        State::InSolid => "`facet` or `endsolid`",
        State::InFacet { corners: 3 } => "the end of the facet after three vertices",
        State::InFacet { .. } => "`vertex`, since a facet has three",
    };
    Error::invalid(format!("found {}, but expected {expected}", quote(word)))
}
