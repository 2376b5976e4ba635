//! Finds a file's columns by what the caller calls them.

use super::spelling::simplify;
use crate::io::error::quote;
use crate::io::{Error, Result};

/// The columns of a file.
#[derive(Default)]
pub(super) struct Header {
    /// Empty if the file has no header.
    pub names: Vec<String>,
    pub width: usize,
}

impl Header {
    pub fn of(names: Vec<String>) -> Self {
        Self { width: names.len(), names }
    }

    pub fn of_cells(cells: &[&[u8]]) -> Self {
        Self::of(cells.iter().map(|it| String::from_utf8_lossy(it).replace("\"\"", "\"")).collect())
    }

    pub fn unnamed(width: usize) -> Self {
        Self { names: Vec::new(), width }
    }

    pub fn quoted(&self) -> String {
        quote(self.names.join(" ").as_bytes())
    }

    fn listed(&self) -> String {
        const SHOWN: usize = 40;
        let names = self.names.iter().take(SHOWN).map(|name| quote(name.as_bytes()));
        Vec::from_iter(names).join(", ") + if self.names.len() > SHOWN { " and more" } else { "" }
    }

    /// What results call a column.
    pub fn name(&self, at: usize) -> String {
        let name = self.names.get(at).filter(|name| !name.is_empty());
        name.cloned().unwrap_or_else(|| format!("column_{}", at + 1))
    }

    /// The columns called `name`, whatever the case and the punctuation.
    fn alike(&self, name: &str) -> Vec<usize> {
        let wanted = simplify(name);
        (0..self.names.len()).filter(|&at| simplify(&self.names[at]) == wanted).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        !self.alike(name).is_empty()
    }

    /// The place of the one column that is called `name`, or something like it.
    pub fn position(&self, name: &str) -> Result<usize> {
        self.only(&self.alike(name), name)
    }

    /// The column with this name or this number from 1, or the three of the vector with this name.
    pub fn find(&self, name: &str) -> Result<Vec<usize>> {
        let exact = Vec::from_iter((0..self.names.len()).filter(|&at| self.names[at] == name));
        if let Ok(number) = name.parse::<usize>() {
            return match (1..=self.width).contains(&number) {
                _ if !exact.is_empty() => Ok(vec![self.only(&exact, name)?]),
                true => Ok(vec![number - 1]),
                false => Err(Error::invalid(format!(
                    "there is no column {number}: the columns count from 1 to {}",
                    self.width
                ))),
            };
        }
        let is_word = !simplify(name).is_empty();
        let found = if exact.is_empty() && is_word { self.alike(name) } else { exact };
        let axes = ["x", "y", "z"].map(|axis| self.position(&format!("{name}_{axis}")));
        match axes {
            [Ok(x), Ok(y), Ok(z)] if found.is_empty() && is_word => Ok(vec![x, y, z]),
            _ => Ok(vec![self.only(&found, name)?]),
        }
    }

    /// Whether it has all those of `wanted` that are not numbers, and there are any.
    pub fn has_all(&self, wanted: &[String]) -> bool {
        let mut names = wanted.iter().filter(|it| it.parse::<usize>().is_err()).peekable();
        names.peek().is_some() && names.all(|name| self.has(name) || self.find(name).is_ok())
    }

    fn only(&self, found: &[usize], name: &str) -> Result<usize> {
        Err(Error::invalid(match *found {
            [at] => return Ok(at),
            [] if self.names.is_empty() => format!("no header names a column `{name}`"),
            [] => format!("no header names a column `{name}`; the columns are {}", self.listed()),
            _ => format!("the header names `{name}` more than once"),
        }))
    }
}
