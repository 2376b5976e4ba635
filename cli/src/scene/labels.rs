//! What the files call a scene's objects, instances and primitives.

use std::sync::Arc;

use anyhow::Result;
use bulkcast::NONE;
use bulkcast::io::{self, Values};

use crate::memory::{collect, extend, refill};

/// Those of a scene that was read with `--parts`.
#[derive(Default)]
pub struct Labels {
    names: Vec<Arc<str>>,
    objects: Vec<Label>,
}

struct Label {
    /// Where its name is. Those of its instances follow, if they have their own.
    first: u32,
    has_instance_names: bool,
    elements: Vec<u32>,
}

impl Labels {
    /// Adds the next object.
    pub fn push(&mut self, part: &io::Part) -> Result<()> {
        let (first, has_instance_names) =
            (self.names.len() as u32, !part.instance_names.is_empty());
        extend(&mut self.names, [&part.name].into_iter().chain(&part.instance_names).cloned())?;
        let elements = collect(part.elements.iter().copied())?;
        extend(&mut self.objects, [Label { first, has_instance_names, elements }])
    }

    /// Those of the objects.
    pub fn object_names(&self) -> impl Iterator<Item = &str> {
        self.objects.iter().map(|it| &*self.names[it.first as usize])
    }
}

/// A name and an element for each row of a result.
pub struct LabelColumns<'a> {
    labels: &'a Labels,
    names: Vec<u32>,
    elements: Vec<u32>,
}

impl<'a> LabelColumns<'a> {
    pub fn new(labels: &'a Labels) -> Self {
        Self { labels, names: Vec::new(), elements: Vec::new() }
    }

    /// Takes a result's columns. One that it lacks is 0 wherever there is a primitive.
    pub fn update(
        &mut self,
        objects: Option<&[u32]>,
        instances: Option<&[u32]>,
        primitives: &[u32],
    ) -> Result<()> {
        let label = |row: usize| {
            let only = if primitives[row] == NONE { NONE } else { 0 };
            self.labels.objects.get(objects.map_or(only, |all| all[row]) as usize)
        };
        let name = |row: usize, it: &Label| {
            it.first + instances.filter(|_| it.has_instance_names).map_or(0, |all| all[row] + 1)
        };
        let element = |row: usize| label(row)?.elements.get(primitives[row] as usize).copied();
        refill(
            &mut self.names,
            (0..primitives.len()).map(|row| label(row).map_or(NONE, |it| name(row, it))),
        )?;
        refill(&mut self.elements, (0..primitives.len()).map(|row| element(row).unwrap_or(NONE)))
    }

    pub fn names(&self) -> Values<'_> {
        Values::texts(&self.labels.names, &self.names)
    }

    pub fn elements(&self) -> Values<'_> {
        Values::indices(&self.elements)
    }

    /// As a table's last columns.
    pub fn columns(&self) -> [crate::stream::Column<'_>; 2] {
        [("name", self.names()), ("element", self.elements())]
    }
}
