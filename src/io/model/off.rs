//! Text OFF, with one vertex or face a line. Colours, normals and texture coordinates are skipped.

use super::Mesh;
use super::builder::{MeshBuilder, vertex_index};
use crate::Precision;
use crate::io::error::quote;
use crate::io::lines::Lines;
use crate::io::{Error, Result, number};

pub(super) fn is_keyword(word: &[u8]) -> bool {
    after_keyword(word).is_some_and(|rest| rest.iter().all(u8::is_ascii_digit))
}

/// What follows `[ST][C][N]OFF` in a word. Some data sets have the first count there.
fn after_keyword(word: &[u8]) -> Option<&[u8]> {
    let start = word.iter().position(|byte| !b"STCN".contains(byte))?;
    word[start..].strip_prefix(b"OFF")
}

pub(super) fn read(lines: &mut Lines) -> Result<Mesh> {
    let (vertices, faces) = counts(lines)?;
    let mut mesh = MeshBuilder::default();
    for done in 0..vertices {
        next_item(lines, done, vertices, "vertices")?;
        mesh.vertices.push(number::point(&mut lines.words())?);
    }
    let mut corners = Vec::new();
    for done in 0..faces {
        next_item(lines, done, faces, "faces")?;
        let mut words = lines.words();
        let count = number::count(words.next().unwrap_or_default())?;
        corners.clear();
        for _ in 0..count {
            let word = words.next().ok_or_else(|| {
                Error::invalid(format!("the face lists fewer than its {count} corners"))
            })?;
            corners.push(vertex_index(number::count(word)?, vertices)?);
        }
        mesh.face(&corners)?;
    }
    if lines.advance_to_words()? {
        return Err(Error::invalid(format!("there is more than the header's {faces} faces")));
    }
    mesh.finish(Precision::F64)
}

fn counts(lines: &mut Lines) -> Result<(u64, u64)> {
    let mut counts = Vec::new();
    while counts.len() < 2 {
        if !lines.advance_to_words()? {
            return Err(Error::invalid("the file ends before the counts of vertices and faces"));
        }
        for word in lines.words() {
            match after_keyword(word).unwrap_or(word) {
                [] => {}
                word if word == b"BINARY" || word.ends_with(b"OFF") => {
                    let cause = format!("{} is not supported, only text OFF in 3D", quote(word));
                    return Err(Error::unsupported(cause));
                }
                word => counts.push(number::count(word).map_err(|e| e.within("OFF header"))?),
            }
        }
    }
    if counts.len() > 3 {
        return Err(Error::invalid("the OFF header has more than three counts"));
    }
    Ok((counts[0], counts[1]))
}

fn next_item(lines: &mut Lines, done: u64, promised: u64, items: &str) -> Result<()> {
    if lines.advance_to_words()? {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "the file is truncated: it ends after {done} of {promised} {items}"
    )))
}
