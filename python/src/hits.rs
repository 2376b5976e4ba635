//! The columns that hits are returned in.

use bulkcast::{BoxFace, Details, Hits, NONE};

use crate::table::{Column, Kind, Part};

pub const HIT: Column = Column::new("hit", Kind::Flag);
pub const T: Column = Column::new("t", Kind::Real);
pub const FRONT: Column = Column::new("front", Kind::Flag);
pub const PRIMITIVE: Column = Column::new("primitive", Kind::Index);
pub const OBJECT: Column = Column::new("object", Kind::Index);
pub const POINT: Column = Column::vector("point", 3);
pub const NORMAL: Column = Column::vector("normal", 3);
pub const UV: Column = Column::vector("uv", 2);
pub const FACE: Column = Column::new("face", Kind::Code);

pub const DETAILS: [(Column, Details); 4] =
    [(POINT, Details::POINT), (NORMAL, Details::NORMAL), (UV, Details::UV), (FACE, Details::FACE)];

/// The columns for hits on a scene of this many objects, or on none for pairs. With one object,
/// Python derives `object` when it is read.
pub fn columns(objects: Option<usize>, with_details: bool) -> Vec<Column> {
    let mut columns = Vec::with_capacity(12);
    columns.extend([HIT, T, FRONT]);
    columns.extend(objects.map(|_| PRIMITIVE));
    columns.extend(objects.filter(|&count| count > 1).map(|_| OBJECT));
    columns.extend(DETAILS.iter().filter(|_| with_details).map(|&(column, _)| column));
    columns
}

pub fn details(wanted: bool) -> Details {
    if wanted { Details::ALL } else { Details::NONE }
}

pub fn write(hits: &Hits, part: &mut Part) {
    part.flags(HIT, hits.primitives().iter().map(|&primitive| primitive != NONE));
    part.reals(T, hits.t());
    part.flags(FRONT, hits.fronts().iter().copied());
    part.copy(PRIMITIVE, hits.primitives());
    if let Some(objects) = hits.objects() {
        part.copy(OBJECT, objects);
    }
    for (column, values) in [(POINT, hits.points()), (NORMAL, hits.normals()), (UV, hits.uvs())] {
        if let Some(values) = values {
            part.reals(column, values);
        }
    }
    write_faces(hits.faces().unwrap_or_default(), part);
}

pub fn write_faces(faces: &[Option<BoxFace>], part: &mut Part) {
    part.write(FACE, faces.iter().map(|face| face.map_or(-1, |face| face as i8)));
}
