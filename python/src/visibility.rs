//! The options that hide objects, instances and primitives from a row.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::error::raise;
use crate::input::{Block, WordRows, Words};
use crate::scene::State;

/// As whole arrays (`Words`), or a block's part of them (`WordRows`).
pub struct Visibility<W = Words> {
    pub masks: Option<W>,
    pub worlds: Option<W>,
    pub ignore: Option<W>,
    pub ignore_object: Option<W>,
    pub ignore_instance: Option<W>,
}

impl Default for Visibility {
    fn default() -> Self {
        Self { masks: None, worlds: None, ignore: None, ignore_object: None, ignore_instance: None }
    }
}

impl Visibility {
    /// Reads a keyword, and says whether it is one of these.
    pub fn take(&mut self, batch: &mut Batch, name: &str, value: &Bound<PyAny>) -> PyResult<bool> {
        let (name, column, least) = match name {
            "masks" => ("masks", &mut self.masks, 0),
            "worlds" => ("worlds", &mut self.worlds, 0),
            "ignore" => ("ignore", &mut self.ignore, -1),
            "ignore_object" => ("ignore_object", &mut self.ignore_object, -1),
            "ignore_instance" => ("ignore_instance", &mut self.ignore_instance, -1),
            _ => return Ok(false),
        };
        if !value.is_none() {
            *column = Some(batch.words(name, value, least)?);
        }
        Ok(true)
    }

    /// Refuses to ignore what could belong to any of several objects or instances.
    pub fn check(&self, state: &State) -> PyResult<()> {
        let refuse = |several, given, needed| {
            Err(PyTypeError::new_err(format!("with several {several}, `{given}` needs `{needed}`")))
        };
        let (scene, objects) = (&state.scene, self.ignore_object.as_ref());
        if state.naming.has_objects && objects.is_none() {
            if self.ignore.is_some() {
                return refuse("objects", "ignore", "ignore_object");
            }
            if self.ignore_instance.is_some() {
                return refuse("objects", "ignore_instance", "ignore_object");
            }
        }
        if state.naming.has_instances && self.ignore.is_some() && self.ignore_instance.is_none() {
            let has_several = |&object: &u32| scene.instance_count(object as usize) > Some(1);
            let objects = objects.map(Words::whole).transpose().map_err(raise)?;
            if objects.map_or(has_several(&0), |objects| objects.iter().any(has_several)) {
                return refuse("instances", "ignore", "ignore_instance");
            }
        }
        Ok(())
    }

    pub fn read(&self, block: &Block) -> bulkcast::Result<Visibility<WordRows<'_>>> {
        let [masks, worlds, ignore, ignore_object, ignore_instance] =
            [&self.masks, &self.worlds, &self.ignore, &self.ignore_object, &self.ignore_instance]
                .map(|words| words.as_ref().map(|words| words.read(block)).transpose());
        Ok(Visibility {
            masks: masks?,
            worlds: worlds?,
            ignore: ignore?,
            ignore_object: ignore_object?,
            ignore_instance: ignore_instance?,
        })
    }
}

/// Gives a block's options to its rays, points or movers, whose methods are alike.
macro_rules! with_visibility {
    ($rows:expr, $visibility:expr) => {{
        let (mut rows, given) = ($rows, &$visibility);
        if let Some(masks) = &given.masks {
            rows = rows.masks(masks.integers());
        }
        if let Some(worlds) = &given.worlds {
            rows = rows.worlds(worlds.integers());
        }
        if let Some(instances) = &given.ignore_instance {
            rows = rows.ignore_instances(instances.integers());
        }
        match (&given.ignore_object, &given.ignore) {
            (Some(objects), Some(ignore)) => rows.ignore_in(objects.integers(), ignore.integers()),
            (Some(objects), None) => rows.ignore_objects(objects.integers()),
            (None, Some(ignore)) => rows.ignore(ignore.integers()),
            (None, None) => rows,
        }
    }};
}
pub(crate) use with_visibility;
