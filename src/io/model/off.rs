//! Text OFF. Colours, normals and texture coordinates are skipped.
//!
//! Most files have one vertex or face a line, and may add numbers that their keyword does not
//! announce. Others break their lines anywhere. The count of lines tells the two apart.

use super::Mesh;
use super::builder::{MeshBuilder, vertex_index};
use crate::Precision;
use crate::io::error::quote;
use crate::io::lines::{Lines, before_hash, words};
use crate::io::{Error, ErrorKind, Result, number};
use crate::memory::TryGrow;

pub(super) fn is_keyword(word: &[u8]) -> bool {
    after_keyword(word).is_some_and(|rest| rest.iter().all(u8::is_ascii_digit))
}

/// What follows `[ST][C][N]OFF` in a word. Some data sets have the first count there.
fn after_keyword(word: &[u8]) -> Option<&[u8]> {
    let start = word.iter().position(|byte| !b"STCN".contains(byte))?;
    word[start..].strip_prefix(b"OFF")
}

pub(super) fn read(lines: &mut Lines) -> Result<Mesh> {
    let (mut items, mut rest) = header(lines)?;
    // Up to the first line that holds anything but one item, both layouts read the same.
    while rest.text.is_empty() && lines.advance_to_words()? {
        let mut words = lines.words();
        match items.parse(&mut words).map(|item| (item, words.count())) {
            Ok((item, more)) if more == items.skipped_after(item) => items.add(item)?,
            _ => rest.add_line(before_hash(lines.text()), lines.number())?,
        }
    }
    while lines.advance()? {
        rest.add_line(before_hash(lines.text()), lines.number())?;
    }
    rest.read(&mut items)?;
    match items.next() {
        Some((done, promised, kind)) => Err(Error::invalid(format!(
            "the file is truncated: it ends after {done} of {promised} {kind}"
        ))),
        None => items.mesh.finish(Precision::F64),
    }
}

/// Reads the keyword and the counts, and returns what follows them on their line too.
fn header(lines: &mut Lines) -> Result<(Items, Rest)> {
    let (mut counts, mut items, mut rest) = (Vec::new(), Items::default(), Rest::default());
    while counts.len() < 3 {
        if !lines.advance_to_words()? {
            if counts.len() == 2 {
                break;
            }
            return Err(Error::invalid("the file ends before the counts of vertices and faces"));
        }
        let mut line = before_hash(lines.text()).trim_ascii();
        // The count of edges may be missing.
        let is_vertex = counts.len() == 2 && words(line).nth(1).is_some();
        while let Some(word) = words(line).next().filter(|_| counts.len() < 3 && !is_vertex) {
            line = line[word.len()..].trim_ascii_start();
            if after_keyword(word).is_some() {
                let announced = [(b'N', 3), (b'C', 4), (b'T', 2)];
                items.extras =
                    announced.iter().filter(|it| word.contains(&it.0)).map(|it| it.1).sum();
            }
            match after_keyword(word).unwrap_or(word) {
                [] => {}
                word if word == b"BINARY" || word.ends_with(b"OFF") => {
                    let cause = format!("{} is not supported, only text OFF in 3D", quote(word));
                    return Err(Error::unsupported(cause));
                }
                word => counts.push(number::count(word).map_err(|e| e.within("OFF header"))?),
            }
        }
        if !line.is_empty() {
            rest.add_line(line, lines.number())?;
            break;
        }
    }
    (items.vertices, items.faces) = (counts[0], counts[1]);
    Ok((items, rest))
}

#[derive(Clone, Copy)]
enum Item {
    Vertex([f64; 3]),
    /// Its corners are in [`Items`].
    Face,
}

/// The vertices and then the faces.
#[derive(Default)]
struct Items {
    /// As the header promises.
    vertices: u64,
    faces: u64,
    /// How many numbers the keyword announces after each position.
    extras: usize,
    mesh: MeshBuilder,
    corners: Vec<u32>,
}

impl Items {
    /// Of the kind that comes next: how many have been read and are promised, and their name.
    fn next(&self) -> Option<(u64, u64, &'static str)> {
        let vertices = (self.mesh.vertices.len() as u64, self.vertices, "vertices");
        let faces = (self.mesh.faces.into(), self.faces, "faces");
        [vertices, faces].into_iter().find(|(done, promised, _)| done < promised)
    }

    fn vertices_left(&self) -> u64 {
        self.vertices - self.mesh.vertices.len() as u64
    }

    fn faces_left(&self) -> u64 {
        self.faces - u64::from(self.mesh.faces)
    }

    fn parse<'a>(&mut self, words: &mut impl Iterator<Item = &'a [u8]>) -> Result<Item> {
        if self.vertices_left() > 0 {
            return number::point(words).map(Item::Vertex);
        }
        if self.faces_left() == 0 {
            let cause = format!("there is more than the header's {} faces", self.faces);
            return Err(Error::invalid(cause));
        }
        let count = number::count(words.next().unwrap_or_default())?;
        self.corners.clear();
        for _ in 0..count {
            let word = words.next().ok_or_else(|| {
                Error::invalid(format!("the face lists fewer than its {count} corners"))
            })?;
            self.corners.try_push(vertex_index(number::count(word)?, self.vertices)?)?;
        }
        Ok(Item::Face)
    }

    fn skipped_after(&self, item: Item) -> usize {
        if let Item::Vertex(_) = item { self.extras } else { 0 }
    }

    fn add(&mut self, item: Item) -> Result<()> {
        match item {
            Item::Vertex(point) => self.mesh.vertex(point),
            Item::Face => self.mesh.face(&self.corners),
        }
    }
}

/// The lines whose layout is known only at the end of the file, without their comments.
#[derive(Default)]
struct Rest {
    text: Vec<u8>,
    first_line: u64,
    /// How many have words.
    filled: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// An item a line if there are as many lines as items, and else free.
    ByCount,
    Free,
}

impl Rest {
    fn add_line(&mut self, line: &[u8], number: u64) -> Result<()> {
        if self.text.is_empty() {
            self.first_line = number;
        }
        self.filled += u64::from(words(line).next().is_some());
        self.text.try_extend_from_slice(line)?;
        Ok(self.text.try_push(b'\n')?)
    }

    /// Free format may have a line for each item by chance, so it is tried if the lines fail.
    fn read(&self, items: &mut Items) -> Result<()> {
        let mark = items.mesh.mark();
        self.read_as(items, Layout::ByCount).or_else(|error| {
            items.mesh.rewind(mark);
            let is_free =
                error.kind() == ErrorKind::Invalid && self.read_as(items, Layout::Free).is_ok();
            if is_free && items.next().is_none() { Ok(()) } else { Err(error) }
        })
    }

    fn read_as(&self, items: &mut Items, layout: Layout) -> Result<()> {
        let mut cursor = Cursor { text: &self.text, line: self.first_line, filled: self.filled };
        let (mut by_lines, mut is_first) = (false, true);
        while cursor.skip_space() {
            // Faces that have colours take a line each, even if the vertices do not.
            if is_first || !by_lines && items.vertices_left() == 0 && items.mesh.faces == 0 {
                let left = items.vertices_left().saturating_add(items.faces_left());
                (by_lines, is_first) = (layout == Layout::ByCount && cursor.filled == left, false);
            }
            let item = if by_lines {
                items.parse(&mut words(cursor.rest_of_line()))
            } else {
                let item = items.parse(&mut cursor);
                item.inspect(|&item| cursor.by_ref().take(items.skipped_after(item)).for_each(drop))
            };
            item.and_then(|item| items.add(item)).map_err(|error| {
                let is_free = !by_lines && items.next().is_some();
                let note = "read as free format, since the lines do not match the header's counts";
                if is_free { error.within(note) } else { error }.at_line(cursor.line)
            })?;
        }
        Ok(())
    }
}

/// The words of a text whose last line has an end.
struct Cursor<'a> {
    text: &'a [u8],
    /// That of the last word, or of the next once space is skipped.
    line: u64,
    /// How many lines have words from that one on.
    filled: u64,
}

impl<'a> Cursor<'a> {
    /// Moves to the next word, if there is one.
    fn skip_space(&mut self) -> bool {
        let rest = self.text.trim_ascii_start();
        if !rest.is_empty() {
            let space = &self.text[..self.text.len() - rest.len()];
            let ends = space.iter().filter(|&&byte| byte == b'\n').count() as u64;
            (self.text, self.line, self.filled) =
                (rest, self.line + ends, self.filled - ends.min(1));
        }
        !rest.is_empty()
    }

    fn take_until(&mut self, is_end: impl Fn(&u8) -> bool) -> &'a [u8] {
        let length = self.text.iter().position(is_end).unwrap_or(self.text.len());
        self.text.split_off(..length).unwrap_or_default()
    }

    fn rest_of_line(&mut self) -> &'a [u8] {
        self.take_until(|&byte| byte == b'\n')
    }
}

impl<'a> Iterator for Cursor<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        self.skip_space().then(|| self.take_until(u8::is_ascii_whitespace))
    }
}
