//! Wavefront OBJ: the `v` and `f` statements of all objects and groups.

use super::builder::MeshBuilder;
use super::{Mesh, Sections};
use crate::Precision;
use crate::io::error::quote;
use crate::io::lines::{Lines, MAX_LINE_BYTES, before_hash, line_too_long, words};
use crate::io::{Error, Result, number};
use crate::memory::TryGrow;

pub(super) fn read(lines: &mut Lines, parts: &mut Sections) -> Result<Mesh> {
    let (mut mesh, mut groups) = (MeshBuilder::default(), Sections::default());
    // Exporters repeat an object's name for each of its instances.
    parts.are_separate = true;
    let (mut statement, mut corners) = (Vec::new(), Vec::new());
    // A face may come before its vertices, so the highest index is checked at the end.
    let (mut vertices_needed, mut needed_at_line) = (0, 0);
    while next_statement(lines, &mut statement)? {
        let mut words = words(&statement);
        match words.next() {
            Some(b"v" | b"V") => mesh.vertex(number::point(&mut words)?)?,
            Some(b"f" | b"F" | b"fo") => {
                corners.clear();
                for word in words {
                    let index = corner(word, mesh.vertices.len())?;
                    if index as usize >= vertices_needed {
                        (vertices_needed, needed_at_line) = (index as usize + 1, lines.number());
                    }
                    corners.try_push(index)?;
                }
                mesh.face(&corners)?;
            }
            Some(b"o") => parts.begin(mesh.faces as usize, name(&statement))?,
            Some(b"g") => groups.begin(mesh.faces as usize, name(&statement))?,
            Some(b"surf") => {
                return Err(Error::unsupported(
                    "free-form surfaces are not supported; export the model as polygons",
                ));
            }
            Some(word) if !is_other_keyword(word) => {
                return Err(Error::invalid(format!("{} is not an OBJ statement", quote(word))));
            }
            _ => {}
        }
    }
    if vertices_needed > mesh.vertices.len() {
        let cause = format!(
            "vertex index {vertices_needed} is out of range: there are {} vertices",
            mesh.vertices.len()
        );
        return Err(Error::invalid(cause).at_line(needed_at_line));
    }
    if mesh.vertices.is_empty() {
        return Err(Error::invalid("the file has no vertices"));
    }
    // Within objects, groups mostly stand for materials, and are not solids.
    let faces = mesh.faces as usize;
    if parts.are_none(faces) || !parts.are_several(faces) && groups.are_several(faces) {
        *parts = groups;
    }
    mesh.finish(Precision::F64)
}

/// Exporters invent statements, so any name passes. `v1.5` or `f1` is a lost space, not a name.
fn is_other_keyword(word: &[u8]) -> bool {
    let is_name = word[0].is_ascii_alphabetic()
        && word.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name && !matches!(word, [b'v' | b'f', b'0'..=b'9', ..])
}

/// Reads a line without its comment, and the lines that a final backslash joins to it.
fn next_statement(lines: &mut Lines, statement: &mut Vec<u8>) -> Result<bool> {
    statement.clear();
    while lines.advance()? {
        let line = lines.text().trim_ascii();
        let start = if statement.is_empty() { line } else { &statement[..] };
        let names_part = matches!(start, [b'o' | b'g', b' ' | b'\t', ..]);
        let line = if names_part { before_lone_hash(line) } else { before_hash(line) };
        statement.try_extend_from_slice(line.trim_ascii_end())?;
        // In a name, a final backslash ends a Windows path and must not swallow a vertex.
        let is_named = matches!(words(statement).next(), Some(b"o" | b"mtllib" | b"usemtl"));
        match statement.last_mut() {
            Some(last @ b'\\') if !is_named => *last = b' ',
            _ => return Ok(true),
        }
        if statement.len() > MAX_LINE_BYTES {
            return Err(line_too_long());
        }
    }
    if statement.is_empty() {
        Ok(false)
    } else {
        Err(Error::invalid("the file is truncated: its last line ends in a backslash"))
    }
}

/// Programs number their parts as `Group#2` or `Box #2`, so in a name only a `#` that is a word starts a comment.
fn before_lone_hash(line: &[u8]) -> &[u8] {
    let is_gap = |at: usize| line.get(at).is_none_or(u8::is_ascii_whitespace);
    let mut hashes = memchr::memchr_iter(b'#', line);
    &line[..hashes.find(|&at| is_gap(at.wrapping_sub(1)) && is_gap(at + 1)).unwrap_or(line.len())]
}

/// All that follows the keyword of an `o` or `g` statement.
fn name(statement: &[u8]) -> &[u8] {
    statement.trim_ascii()[1..].trim_ascii()
}

/// The zero-based vertex of `v`, `v/vt`, `v//vn` or `v/vt/vn`.
fn corner(word: &[u8], vertices_so_far: usize) -> Result<u32> {
    let index = number::integer(word.split(|&byte| byte == b'/').next().unwrap_or(word))?;
    let resolved = if index < 0 { index + vertices_so_far as i64 } else { index - 1 };
    u32::try_from(resolved).ok().filter(|&index| index < u32::MAX).ok_or_else(|| {
        Error::invalid(format!(
            "vertex index {index} is out of range: OBJ counts from 1, and {vertices_so_far} \
             vertices come before this face"
        ))
    })
}
