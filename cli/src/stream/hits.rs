//! The columns of a table of hits.

use anyhow::Result;
use bulkcast::io::Values;
use bulkcast::{Details, Floats, Hits, NONE};

use super::{Column, Rows, float_columns};
use crate::memory::refill;
use crate::scene::Faces;

static EMPTY: Floats = Floats::F32(Vec::new());

/// Which columns are wanted, and those that [`Hits`] does not hold as they are written.
pub struct HitColumns<'a> {
    has_objects: bool,
    /// `Some` if the column `face` is wanted.
    files_faces: Option<&'a Faces>,
    is_hit: Vec<bool>,
    primitives: Vec<i64>,
    faces: Vec<u32>,
}

impl<'a> HitColumns<'a> {
    pub fn new(has_objects: bool, files_faces: Option<&'a Faces>) -> Self {
        let (is_hit, primitives, faces) = Default::default();
        Self { has_objects, files_faces, is_hit, primitives, faces }
    }

    /// What the query must compute.
    pub fn details(&self) -> Details {
        let face = if self.files_faces.is_some() { Details::FACE } else { Details::NONE };
        Details::POINT | Details::NORMAL | Details::UV | face
    }

    /// Takes new `hits`, whose primitive 0 is number `first_primitive` of its file.
    pub fn update(&mut self, hits: &Hits, first_primitive: u64) -> Result<()> {
        let primitives = || hits.primitives().iter().copied();
        refill(&mut self.is_hit, primitives().map(|primitive| primitive != NONE))?;
        let in_file = |primitive| first_primitive.cast_signed() + i64::from(primitive);
        refill(&mut self.primitives, primitives().map(in_file))?;
        if let (Some(files_faces), Some(box_faces)) = (self.files_faces, hits.faces()) {
            let face = |(row, primitive): (usize, u32)| match box_faces[row] {
                Some(face) => face as u32,
                None => files_faces.of(hits.objects().map_or(0, |objects| objects[row]), primitive),
            };
            refill(&mut self.faces, primitives().enumerate().map(face))?;
        }
        Ok(())
    }

    pub fn columns<'b>(&'b self, rows: Rows<'b>, hits: &'b Hits) -> Vec<Column<'b>> {
        let mut columns = vec![
            ("ray", rows.numbers()),
            ("hit", rows.if_valid(Values::flags(&self.is_hit))),
            ("t", Values::floats(hits.t(), 1, 0).only_where(&self.is_hit)),
            ("primitive", Values::integers(&self.primitives).only_where(&self.is_hit)),
            ("front", Values::flags(hits.fronts()).only_where(&self.is_hit)),
        ];
        columns.extend(float_columns(["x", "y", "z"], hits.points().unwrap_or(&EMPTY)));
        columns.extend(float_columns(["nx", "ny", "nz"], hits.normals().unwrap_or(&EMPTY)));
        columns.extend(float_columns(["u", "v"], hits.uvs().unwrap_or(&EMPTY)));
        if self.has_objects {
            columns.push(("object", Values::indices(hits.objects().unwrap_or_default())));
        }
        if self.files_faces.is_some() {
            columns.push(("face", Values::indices(&self.faces)));
        }
        columns
    }
}
