//! PDB, PDBQT and PQR: the `ATOM` and `HETATM` records of the first model, as spheres.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::take;
use std::ops::Range;

use super::Sections;
use super::atoms::{autodock_radius, radius};
use crate::Floats;
use crate::io::error::quote;
use crate::io::lines::{Lines, words};
use crate::io::{Error, Result, number};
use crate::memory::{self, TryGrow};

const NAME: Range<usize> = 12..16;
const CHAIN: Range<usize> = 21..22;
/// The atom's name, its alternate location, and its residue and chain.
const LABEL: Range<usize> = 12..27;
const COORDINATES: [Range<usize>; 3] = [30..38, 38..46, 46..54];
const SEGMENT: Range<usize> = 72..76;
const ELEMENT: Range<usize> = 76..78;
/// In PDBQT. A space and the atom's type follow it.
const CHARGE: Range<usize> = 66..76;

struct Atom<'a> {
    centre: [f64; 3],
    radius: f64,
    chain: &'a [u8],
    /// What tells it from the other atoms of its frame.
    label: [&'a [u8]; 2],
}

pub(super) fn read(lines: &mut Lines, chains: &mut Sections) -> Result<Floats> {
    read_atoms(lines, chains, pdb_atom)
}

pub(super) fn read_pqr(lines: &mut Lines, chains: &mut Sections) -> Result<Floats> {
    read_atoms(lines, chains, pqr_atom)
}

fn read_atoms(
    lines: &mut Lines,
    chains: &mut Sections,
    parse: fn(&[u8]) -> Result<Atom<'_>>,
) -> Result<Floats> {
    let mut blocks = Blocks::default();
    while lines.advance()? {
        let line = lines.text();
        let record = line.trim_ascii_start();
        if record.first().is_some_and(|byte| !byte.is_ascii_graphic()) {
            return Err(Error::invalid(format!("{} is not a PDB record", quote(record))));
        }
        if !(record.starts_with(b"ATOM") || record.starts_with(b"HETATM")) {
            blocks.other_record(line)?;
        } else if !blocks.is_past_model && !blocks.is_past_frame {
            let atom = parse(line)?;
            chains.begin(blocks.spheres.len() / 4, atom.chain)?;
            blocks.add(&atom)?;
        }
    }
    blocks.end();
    if blocks.is_past_frame {
        lines.warnings.add(
            "the atoms come again after `END`, so only the first frame is read; if they are \
             copies of a molecule, remove the `END` lines",
        );
    }
    if blocks.spheres.is_empty() {
        return Err(Error::invalid("the file has no ATOM or HETATM records"));
    }
    Ok(Floats::F64(blocks.spheres))
}

/// The atoms between `END` records: files that were joined, or the frames of a trajectory.
#[derive(Default)]
struct Blocks {
    spheres: Vec<f64>,
    /// Where those of the current block start, and the hash of their labels.
    start: usize,
    labels: DefaultHasher,
    /// That hash for the first block.
    first_labels: Option<u64>,
    /// The number in the file's first `MODEL` record.
    first_model: Option<Vec<u8>>,
    /// Whether the current block has had such a record.
    has_model: bool,
    /// Whether the rest of the block is left out.
    is_past_model: bool,
    /// Whether the rest of the file is.
    is_past_frame: bool,
}

impl Blocks {
    fn add(&mut self, atom: &Atom) -> Result<()> {
        let [x, y, z] = atom.centre;
        atom.label.hash(&mut self.labels);
        Ok(self.spheres.try_extend([x, y, z, atom.radius])?)
    }

    fn other_record(&mut self, line: &[u8]) -> Result<()> {
        let mut words = words(line);
        match words.next().filter(|word| line.starts_with(word)) {
            Some(b"END") => self.end(),
            Some(b"MODEL") => {
                let number = words.next().unwrap_or_default();
                match &self.first_model {
                    Some(first) => self.is_past_model |= self.has_model || first != number,
                    None => self.first_model = Some(memory::copied(number)?),
                }
                self.has_model = true;
            }
            _ => self.is_past_model |= line.starts_with(b"ENDMDL"),
        }
        Ok(())
    }

    /// A block that has the atoms of the first starts the second frame.
    fn end(&mut self) {
        let labels = take(&mut self.labels).finish();
        if self.first_labels == Some(labels) {
            self.spheres.truncate(self.start);
            self.is_past_frame = true;
        } else if !self.spheres.is_empty() {
            self.first_labels.get_or_insert(labels);
        }
        (self.start, self.has_model, self.is_past_model) = (self.spheres.len(), false, false);
    }
}

fn pdb_atom(line: &[u8]) -> Result<Atom<'_>> {
    Ok(Atom {
        centre: centre(line)?,
        radius: autodock_type(line).map_or_else(|| radius(element(line)), autodock_radius),
        chain: line[CHAIN].trim_ascii(),
        label: [&line[LABEL], line.get(SEGMENT).unwrap_or_default().trim_ascii()],
    })
}

/// From the fixed columns.
fn centre(line: &[u8]) -> Result<[f64; 3]> {
    if line[0].is_ascii_whitespace() {
        return Err(Error::invalid("the record is indented, but PDB has fixed columns"));
    }
    let [x, y, z] = COORDINATES.map(|columns| {
        let field = line.get(columns).ok_or_else(|| {
            Error::invalid("the atom is truncated: its coordinates must fill columns 31 to 54")
        })?;
        // Shifted columns could still parse, with a digit lost or gained.
        if field[4] != b'.' && field.trim_ascii_start().contains(&b' ') {
            return Err(Error::invalid("the coordinates are not aligned in columns 31 to 54"));
        }
        number::coordinate(field.trim_ascii())
    });
    Ok([x?, y?, z?])
}

/// PQR has words in place of columns: the label, the centre, the charge and the radius.
fn pqr_atom(line: &[u8]) -> Result<Atom<'_>> {
    let (mut rest, mut size) = last_word(line);
    // Some programs add the element.
    if size.first().is_some_and(u8::is_ascii_alphabetic) {
        (rest, size) = last_word(rest);
    }
    let (rest, charge) = last_word(rest);
    let (rest, z) = last_word(rest);
    let (rest, y) = last_word(rest);
    let (before, x) = last_word(rest);
    let (before_residue, residue) = last_word(before);
    let (centre, before, chain) = match [x, y, z, charge].map(number::plain) {
        [Some(x), Some(y), Some(z), Some(_)] if residue.iter().any(u8::is_ascii_digit) => {
            let has_chain = words(before_residue).count() > 3 + usize::from(has_serial_word(line));
            let chain = match residue {
                [letter, ..] if letter.is_ascii_alphabetic() => &residue[..1],
                _ if has_chain => last_word(before_residue).1,
                _ => &[],
            };
            ([x, y, z], before, chain)
        }
        // Where a writer keeps to the columns of PDB, long coordinates touch.
        _ if words(line.get(COORDINATES[2].end..).unwrap_or_default()).count() >= 2 => {
            (centre(line)?, &line[..LABEL.end], line[CHAIN].trim_ascii())
        }
        _ => return Err(Error::invalid("a PQR atom must end with x, y, z, charge and radius")),
    };
    let radius = number::coordinate(size).map_err(|error| error.within("radius"))?;
    if radius < 0.0 {
        return Err(Error::invalid(format!("the radius is {radius}, but must not be negative")));
    }
    Ok(Atom { centre, radius, chain, label: [before.trim_ascii(), &[]] })
}

/// A long serial number touches the record's name.
fn has_serial_word(line: &[u8]) -> bool {
    matches!(words(line).next(), Some(b"ATOM" | b"HETATM"))
}

/// What comes before it, and the word.
fn last_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_end();
    text.split_at(text.iter().rposition(u8::is_ascii_whitespace).map_or(0, |at| at + 1))
}

/// The type of an atom in PDBQT, which is told from PDB by its charge.
fn autodock_type(line: &[u8]) -> Option<&[u8]> {
    let charge = line.get(CHARGE)?.trim_ascii();
    let mut pieces = line[CHARGE.end..].strip_prefix(b" ")?.split(|it| !it.is_ascii_alphanumeric());
    let kind = pieces.find(|it| !it.is_empty())?;
    (charge.contains(&b'.') && number::plain(charge).is_some()).then_some(kind)
}

/// The element column, or else the symbol at the start of the atom's name.
fn element(line: &[u8]) -> &[u8] {
    let column = line.get(ELEMENT.start..ELEMENT.end.min(line.len())).unwrap_or_default();
    let column = column.trim_ascii();
    if !column.is_empty() && column.iter().all(u8::is_ascii_alphabetic) {
        return column;
    }
    // A one-letter symbol starts in the name's second column, unless the name fills all four or
    // its writer aligns left. Standard residues have no two-letter elements.
    let name = &line[NAME];
    if !name[0].is_ascii_alphabetic() {
        &name[1..2]
    } else if line.starts_with(b"ATOM") || name[3] != b' ' {
        &name[..1]
    } else {
        &name[..2]
    }
}
