//! The tables of `bulkcast clashes`.

use anyhow::Result;
use bulkcast::io::{Output, TableFormat, Values};
use bulkcast::{Clash, Floats};

use super::Name;
use crate::memory::collect;
use crate::scene::{LabelColumns, Loaded};
use crate::stream::{CHUNK_ROWS, Column, Kept, float_columns, table_writer, write};

/// The columns of one side of some pairs.
struct Side<'a> {
    /// The objects, instances and primitives.
    names: [Vec<u32>; 3],
    labels: Option<LabelColumns<'a>>,
}

impl<'a> Side<'a> {
    fn of(loaded: &'a Loaded, all: impl Iterator<Item = Name> + Clone) -> Result<Self> {
        let part = |at: usize| collect(all.clone().map(|name| name[at]));
        let names = [part(0)?, part(1)?, part(2)?];
        let mut labels = loaded.label_columns();
        labels
            .iter_mut()
            .try_for_each(|it| it.update(Some(&names[0]), Some(&names[1]), &names[2]))?;
        Ok(Self { names, labels })
    }

    fn column(&self, name: &'static str, part: usize) -> Column<'_> {
        (name, Values::indices(&self.names[part]))
    }
}

/// Takes the columns of some rows.
type Sink<'a> = Box<dyn FnOnce(&[Column]) -> Result<()> + 'a>;

pub fn write_clashes(output: (Output, TableFormat), loaded: &Loaded, all: &[&Clash]) -> Result<()> {
    write_all(output, loaded, all, clash_columns)
}

/// For pairs of triangles of one mesh each.
pub fn write_pairs(
    output: (Output, TableFormat),
    loaded: &Loaded,
    all: &[[Name; 2]],
) -> Result<()> {
    write_all(output, loaded, all, pair_columns)
}

fn clash_columns(loaded: &Loaded, all: &[&Clash], sink: Sink) -> Result<()> {
    let side = |at: usize| {
        Side::of(
            loaded,
            all.iter().map(move |it| [it.objects[at], it.instances[at], it.primitives[at]]),
        )
    };
    let (a, b, overlaps) = (side(0)?, side(1)?, collect(all.iter().map(|it| it.overlap))?);
    let distances = Floats::F64(collect(all.iter().map(|it| it.distance))?);
    let points = Floats::F64(collect(all.iter().flat_map(|it| it.points).flatten())?);
    let mut columns =
        vec![a.column("a", 0), b.column("b", 0), ("overlap", Values::flags(&overlaps))];
    columns.extend(float_columns(["distance"], &distances));
    columns.extend(float_columns(["ax", "ay", "az", "bx", "by", "bz"], &points));
    columns.extend([a.column("a_primitive", 2), b.column("b_primitive", 2)]);
    if loaded.scene.has_instances() {
        columns.extend([a.column("a_instance", 1), b.column("b_instance", 1)]);
    }
    if let Some((a, b)) = a.labels.as_ref().zip(b.labels.as_ref()) {
        columns.extend([
            ("a_name", a.names()),
            ("b_name", b.names()),
            ("a_element", a.elements()),
            ("b_element", b.elements()),
        ]);
    }
    sink(&columns)
}

fn pair_columns(loaded: &Loaded, all: &[[Name; 2]], sink: Sink) -> Result<()> {
    let side = |at: usize| Side::of(loaded, all.iter().map(move |pair| pair[at]));
    let (a, b) = (side(0)?, side(1)?);
    let mut columns = vec![a.column("a", 2), b.column("b", 2)];
    columns.extend((loaded.scene.object_count() > 1).then(|| a.column("object", 0)));
    columns.extend(loaded.scene.has_instances().then(|| a.column("instance", 1)));
    if let Some((a, b)) = a.labels.as_ref().zip(b.labels.as_ref()) {
        columns.extend([
            ("name", a.names()),
            ("a_element", a.elements()),
            ("b_element", b.elements()),
        ]);
    }
    sink(&columns)
}

/// Only a chunk of the rows is held as columns.
fn write_all<T>(
    output: (Output, TableFormat),
    loaded: &Loaded,
    all: &[T],
    columns: fn(&Loaded, &[T], Sink) -> Result<()>,
) -> Result<()> {
    let with_header = |header: &[Column]| {
        let mut writer = table_writer(output, header, loaded.scene.precision(), &Kept::default())?;
        for chunk in all.chunks(CHUNK_ROWS) {
            columns(loaded, chunk, Box::new(|it| write(&mut writer, chunk.len(), it)))?;
        }
        Ok(writer.finish()?)
    };
    columns(loaded, &[], Box::new(with_header))
}
