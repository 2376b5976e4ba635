//! The options that hide objects and primitives from a ray or a mover.

use bulkcast::Integers;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::input::{Block, WordRows, Words};

/// As whole arrays (`Words`), or a block's part of them (`WordRows`).
pub struct Visibility<W = Words> {
    masks: Option<W>,
    ignore: Option<W>,
    ignore_object: Option<W>,
}

impl Default for Visibility {
    fn default() -> Self {
        Self { masks: None, ignore: None, ignore_object: None }
    }
}

impl Visibility {
    /// Reads a keyword, and says whether it is one of these.
    pub fn take(&mut self, batch: &mut Batch, name: &str, value: &Bound<PyAny>) -> PyResult<bool> {
        match name {
            "masks" | "ignore" | "ignore_object" if value.is_none() => {}
            "masks" => self.masks = Some(batch.masks("masks", value)?),
            "ignore" => self.ignore = Some(batch.indices("ignore", value)?),
            "ignore_object" => self.ignore_object = Some(batch.indices("ignore_object", value)?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Call it once all keywords are read.
    pub fn checked(self) -> PyResult<Self> {
        if self.ignore_object.is_some() && self.ignore.is_none() {
            return Err(PyTypeError::new_err("`ignore_object` needs `ignore`"));
        }
        Ok(self)
    }

    /// Refuses primitives to ignore that could belong to any of several objects.
    pub fn check_objects(&self, objects: usize) -> PyResult<()> {
        if objects > 1 && self.ignore.is_some() && self.ignore_object.is_none() {
            return Err(PyTypeError::new_err(
                "with several objects, `ignore` needs `ignore_object`",
            ));
        }
        Ok(())
    }

    pub fn read(&self, block: &Block) -> Visibility<WordRows<'_>> {
        let [masks, ignore, ignore_object] = [&self.masks, &self.ignore, &self.ignore_object]
            .map(|words| words.as_ref().map(|words| words.read(block)));
        Visibility { masks, ignore, ignore_object }
    }
}

impl Visibility<WordRows<'_>> {
    pub fn masks(&self) -> Option<Integers<'_>> {
        self.masks.as_ref().map(WordRows::integers)
    }

    /// Objects and primitives.
    pub fn ignored(&self) -> Option<(Integers<'_>, Integers<'_>)> {
        let objects = self.ignore_object.as_ref().map_or(0.into(), WordRows::integers);
        Some((objects, self.ignore.as_ref()?.integers()))
    }
}
