//! Objects against each other.

use bulkcast::{ClashQuery, MeshQuery, Monitor};
use pyo3::prelude::*;

use crate::batch::{Answer, reported};
use crate::error::raise;
use crate::scene::Scene;
use crate::table::{Column, Kind, Table};
use crate::threads::watched;

const fn indices(names: [&'static str; 2]) -> [Column; 2] {
    [Column::new(names[0], Kind::Index), Column::new(names[1], Kind::Index)]
}

const SIDES: [Column; 2] = indices(["a", "b"]);
const INSTANCES: [Column; 2] = indices(["a_instance", "b_instance"]);
const PRIMITIVES: [Column; 2] = indices(["a_primitive", "b_primitive"]);
const POINTS: [Column; 2] = [Column::vector("point_a", 3), Column::vector("point_b", 3)];
const OVERLAP: Column = Column::new("overlap", Kind::Flag);
const DISTANCE: Column = Column::new("distance", Kind::Real);

#[pyfunction]
pub fn clashes<'py>(py: Python<'py>, scene: &Scene, clearance: f64) -> Answer<'py> {
    let (state, monitor) = (scene.read(py)?, &Monitor::new());
    let scene = &state.scene;
    let found =
        watched(py, monitor, || scene.clashes(ClashQuery::new(clearance).monitor(monitor)))?
            .map_err(raise)?;
    let columns = [SIDES, [OVERLAP, DISTANCE], POINTS, INSTANCES, PRIMITIVES];
    let mut table = Table::new(py, &[found.len()], found.precision(), columns.as_flattened())?;
    let mut part = table.whole(found.len());
    for side in 0..2 {
        part.write(SIDES[side], found.iter().map(|it| it.objects[side]));
        part.write(INSTANCES[side], found.iter().map(|it| it.instances[side]));
        part.write(PRIMITIVES[side], found.iter().map(|it| it.primitives[side]));
        part.round(POINTS[side], found.iter().map(|it| it.points[side]));
    }
    part.flags(OVERLAP, found.iter().map(|it| it.overlap));
    part.round(DISTANCE, found.iter().map(|it| [it.distance]));
    reported(table.into_dict()?, state.labels(py)?.as_ref(), &[found.report()])
}

/// Each mesh is an object and its instance. Without a second, they are those of the first with itself.
#[pyfunction]
pub fn intersections<'py>(
    py: Python<'py>,
    scene: &Scene,
    first: [usize; 2],
    second: Option<[usize; 2]>,
) -> Answer<'py> {
    let (state, monitor) = (scene.read(py)?, &Monitor::new());
    let (scene, mesh) = (&state.scene, |[object, instance]: [usize; 2]| {
        MeshQuery::new(object).instance(instance).monitor(monitor)
    });
    let search = || match second {
        Some(second) => scene.intersections(mesh(first), mesh(second)),
        None => scene.self_intersections(mesh(first)),
    };
    let pairs = watched(py, monitor, search)?.map_err(raise)?;
    let mut table = Table::new(py, &[pairs.len()], scene.precision(), &SIDES)?;
    let mut part = table.whole(pairs.len());
    (0..2).for_each(|side| part.write(SIDES[side], pairs.iter().map(|it| it[side])));
    reported(table.into_dict()?, None, &[pairs.report()])
}
