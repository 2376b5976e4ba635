//! The columns that hits are returned in.

use std::sync::Mutex;

use bulkcast::{BoxFace, Details, Hits, NONE};

use crate::engine::LEAST_GPU_ROWS;
use crate::table::{Column, Kind, Part};

pub const HIT: Column = Column::new("hit", Kind::Flag);
pub const T: Column = Column::new("t", Kind::Real);
pub const FRONT: Column = Column::new("front", Kind::Flag);
pub const PRIMITIVE: Column = Column::new("primitive", Kind::Index);
pub const OBJECT: Column = Column::new("object", Kind::Index);
pub const INSTANCE: Column = Column::new("instance", Kind::Index);
pub const POINT: Column = Column::vector("point", 3);
pub const NORMAL: Column = Column::vector("normal", 3);
pub const UV: Column = Column::vector("uv", 2);
pub const FACE: Column = Column::new("face", Kind::Code);

pub const DETAILS: [(Column, Details); 4] =
    [(POINT, Details::POINT), (NORMAL, Details::NORMAL), (UV, Details::UV), (FACE, Details::FACE)];

/// Which indices a scene's results have beside the primitive's. Python derives the others when they are read.
#[derive(Clone, Copy)]
pub struct Naming {
    pub has_objects: bool,
    pub has_instances: bool,
}

impl Naming {
    /// These `columns`, and that of the instances if there are any.
    pub fn with_instance(self, columns: &[Column]) -> Vec<Column> {
        columns.iter().copied().chain(self.has_instances.then_some(INSTANCE)).collect()
    }
}

/// The columns for hits on a scene, or on none for pairs.
pub fn columns(naming: Option<Naming>, with_details: bool) -> Vec<Column> {
    let mut columns = Vec::with_capacity(12);
    columns.extend([HIT, T, FRONT]);
    if let Some(Naming { has_objects, has_instances }) = naming {
        columns.push(PRIMITIVE);
        columns.extend(has_objects.then_some(OBJECT));
        columns.extend(has_instances.then_some(INSTANCE));
    }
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
    part.copy(INSTANCE, hits.instances().unwrap_or_default());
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

/// Lends `query` a buffer for the hits of some `rows`. A GPU's large blocks share one, unless it is in use, since
/// clearing new memory for each would take a third of the host's time.
pub fn with_buffer<R>(rows: usize, query: impl FnOnce(&mut Hits) -> R) -> R {
    static SPARE: Mutex<Option<Hits>> = Mutex::new(None);
    match (rows >= LEAST_GPU_ROWS).then(|| SPARE.try_lock()) {
        Some(Ok(mut hits)) => query(hits.get_or_insert_default()),
        _ => query(&mut Hits::default()),
    }
}
