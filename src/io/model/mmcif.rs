//! PDBx/mmCIF: the `_atom_site` rows of the first model in the first data block, as spheres.

use super::Sections;
use super::atoms::radius;
use crate::Floats;
use crate::io::lines::Lines;
use crate::io::{Error, Result, number};
use crate::memory::{self, TryGrow};

const CATEGORY: &[u8] = b"_atom_site.";
const NEEDED: [&str; 4] = ["Cartn_x", "Cartn_y", "Cartn_z", "type_symbol"];
/// The model, the chain as its authors and PDB files name it, and the chain as the archive does.
const OPTIONAL: [&str; 3] = ["pdbx_PDB_model_num", "auth_asym_id", "label_asym_id"];

pub(super) fn read(lines: &mut Lines, chains: &mut Sections) -> Result<Floats> {
    let mut atoms = Atoms::default();
    while lines.advance()? {
        let mut rest = lines.text();
        if rest.starts_with(b";") {
            skip_text_field(lines)?;
            atoms.value(b"")?;
            rest = &lines.text()[1..];
        }
        while let Some((token, quoted)) = next_token(&mut rest)? {
            if quoted {
                atoms.value(token)?;
            } else {
                atoms.word(token)?;
            }
        }
    }
    atoms.end_category()?;
    if atoms.spheres.is_empty() {
        return Err(Error::invalid("the file has no `_atom_site` rows with Cartesian coordinates"));
    }
    *chains = atoms.chains;
    Ok(Floats::F64(atoms.spheres))
}

fn skip_text_field(lines: &mut Lines) -> Result<()> {
    while lines.advance()? {
        if lines.text().starts_with(b";") {
            return Ok(());
        }
    }
    Err(Error::invalid("the file is truncated: it ends inside a text field"))
}

/// Takes the next token off a line, and says whether it was quoted.
fn next_token<'a>(rest: &mut &'a [u8]) -> Result<Option<(&'a [u8], bool)>> {
    let text = rest.trim_ascii_start();
    let ends_token = |at: usize| text.get(at).is_none_or(u8::is_ascii_whitespace);
    match text.first() {
        None | Some(b'#') => Ok(None),
        Some(&mark @ (b'\'' | b'"')) => {
            // A quote closes only before white space, as in "O5'" or 'it's'.
            let end = (1..text.len()).find(|&at| text[at] == mark && ends_token(at + 1));
            let end = end.ok_or_else(|| Error::invalid("a quote is not closed"))?;
            *rest = &text[end + 1..];
            Ok(Some((&text[1..end], true)))
        }
        Some(_) => {
            let end = (1..text.len()).find(|&at| ends_token(at)).unwrap_or(text.len());
            *rest = &text[end..];
            Ok(Some((&text[..end], false)))
        }
    }
}

#[derive(Default)]
struct Atoms {
    /// For each tag of the category, which of `NEEDED` or `OPTIONAL` it is.
    columns: Vec<Option<usize>>,
    in_loop: bool,
    done: bool,
    /// The column of the next value.
    column: usize,
    sphere: [f64; 4],
    optional: [Vec<u8>; OPTIONAL.len()],
    chains: Sections,
    first_model: Option<Vec<u8>>,
    spheres: Vec<f64>,
}

impl Atoms {
    fn word(&mut self, word: &[u8]) -> Result<()> {
        let starts = |prefix: &[u8]| {
            word.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
        };
        if starts(CATEGORY) && !self.done {
            let is_named =
                |name: &&str| word[CATEGORY.len()..].eq_ignore_ascii_case(name.as_bytes());
            self.columns.try_push(NEEDED.iter().chain(&OPTIONAL).position(is_named))?;
        } else if starts(b"_") || starts(b"data_") {
            self.end_category()?;
            self.in_loop = false;
        } else if starts(b"loop_") {
            self.end_category()?;
            self.in_loop = true;
        } else {
            self.value(word)?;
        }
        Ok(())
    }

    fn value(&mut self, value: &[u8]) -> Result<()> {
        if self.done || self.columns.is_empty() {
            self.in_loop = false;
            return Ok(());
        }
        match self.columns.get(self.column) {
            None => return Err(Error::invalid("an `_atom_site` value has no tag")),
            Some(&Some(axis @ 0..3)) => {
                // A standard uncertainty may follow, as in 1.234(5).
                let digits = value.split(|&byte| byte == b'(').next().unwrap_or(value);
                self.sphere[axis] =
                    number::coordinate(digits).map_err(|e| e.within(NEEDED[axis]))?;
            }
            Some(Some(3)) => self.sphere[3] = radius(value),
            Some(Some(at)) => {
                let kept = &mut self.optional[at - NEEDED.len()];
                kept.clear();
                kept.try_extend_from_slice(value)?;
            }
            Some(None) => {}
        }
        self.column += 1;
        if self.in_loop && self.column == self.columns.len() {
            self.end_row()?;
        }
        Ok(())
    }

    fn end_row(&mut self) -> Result<()> {
        if self.first_model.is_none()
            && let Some(lacking) = (0..NEEDED.len()).find(|&at| !self.columns.contains(&Some(at)))
        {
            return Err(Error::invalid(format!("`_atom_site.{}` is missing", NEEDED[lacking])));
        }
        let [model, chains @ ..] = &self.optional;
        if self.first_model.is_none() {
            self.first_model = Some(memory::copied(model)?);
        }
        if self.first_model.as_ref() == Some(model) {
            let chain = chains.iter().find(|it| !matches!(it[..], [] | [b'.' | b'?']));
            self.chains.begin(self.spheres.len() / 4, chain.map_or(&[], |it| it))?;
            self.spheres.try_extend(self.sphere)?;
        }
        self.column = 0;
        Ok(())
    }

    fn end_category(&mut self) -> Result<()> {
        if self.done || self.columns.is_empty() {
            return Ok(());
        }
        self.done = true;
        match self.column {
            0 => Ok(()),
            // A single atom is written as tags and values, without a loop.
            count if count == self.columns.len() => self.end_row(),
            count => Err(Error::invalid(format!(
                "the atoms are truncated: the last has {count} of {} values",
                self.columns.len()
            ))),
        }
    }
}
