//! PDB: the `ATOM` and `HETATM` records of the first model, as spheres.

use std::ops::Range;

use super::Sections;
use super::atoms::radius;
use crate::Floats;
use crate::io::error::quote;
use crate::io::lines::Lines;
use crate::io::{Error, Result, number};

const NAME: Range<usize> = 12..16;
const CHAIN: Range<usize> = 21..22;
const COORDINATES: [Range<usize>; 3] = [30..38, 38..46, 46..54];
const ELEMENT: Range<usize> = 76..78;

pub(super) fn read(lines: &mut Lines, chains: &mut Sections) -> Result<Floats> {
    let mut values = Vec::new();
    let mut in_first_model = true;
    while lines.advance()? {
        let line = lines.text();
        in_first_model &= !line.starts_with(b"ENDMDL");
        let record = line.trim_ascii_start();
        if record.first().is_some_and(|byte| !byte.is_ascii_graphic()) {
            return Err(Error::invalid(format!("{} is not a PDB record", quote(record))));
        }
        if !in_first_model || !(record.starts_with(b"ATOM") || record.starts_with(b"HETATM")) {
            continue;
        }
        if record.len() < line.len() {
            return Err(Error::invalid("the record is indented, but PDB has fixed columns"));
        }
        for columns in COORDINATES {
            let field = line.get(columns).ok_or_else(|| {
                Error::invalid("the atom is truncated: its coordinates must fill columns 31 to 54")
            })?;
            // Shifted columns could still parse, with a digit lost or gained.
            if field[4] != b'.' && field.trim_ascii_start().contains(&b' ') {
                return Err(Error::invalid("the coordinates are not aligned in columns 31 to 54"));
            }
            values.push(number::coordinate(field.trim_ascii())?);
        }
        chains.begin(values.len() / 4, line[CHAIN].trim_ascii());
        values.push(radius(element(line)));
    }
    if values.is_empty() {
        return Err(Error::invalid("the file has no ATOM or HETATM records"));
    }
    Ok(Floats::F64(values))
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
