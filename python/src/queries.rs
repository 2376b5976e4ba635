//! The queries that take rays.

use std::convert::Infallible;
use std::sync::RwLockReadGuard;

use bulkcast::{BackendKind, Shapes};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::batch::Batch;
use crate::deferred::{Deferred, Record};
use crate::engine::{self, GPU_BLOCK_ROWS};
use crate::hits::{self, HIT};
use crate::rays::{RayArguments, RayCall};
use crate::scene::{Scene, State};
use crate::table::{Column, Kind, Table};
use crate::threads::Plan;

type Answer<'py> = PyResult<Bound<'py, PyDict>>;

const COUNT: Column = Column::new("count", Kind::Index);
const FOUND: Column = Column::new("found", Kind::Flag);
const ORIGIN: Column = Column::vector("origin", 3);

fn begin<'a, 'py>(
    scene: &'a Scene,
    call: &RayCall<'py>,
) -> PyResult<(Batch<'py>, RayArguments, RwLockReadGuard<'a, State>)> {
    let mut batch = Batch::new(call.0.py());
    let rays = RayArguments::new(&mut batch, call)?;
    let state = scene.read(batch.py);
    rays.check_objects(state.scene.object_count())?;
    batch.aim_at(&state)?;
    Ok((batch, rays, state))
}

/// The closest hits. Without a choice of `details`, the answer has `_deferred` to compute them.
#[pyfunction]
pub fn cast<'py>(owner: &Bound<Scene>, call: RayCall<'py>, details: Option<bool>) -> Answer<'py> {
    let (batch, rays, state) = begin(owner.get(), &call)?;
    let (scene, is_eager) = (&state.scene, details == Some(true));
    let columns = hits::columns(Some(scene.object_count()), is_eager);
    let (answer, records) = batch.answer_and_keep(&columns, |block, part| {
        let (found, lines) =
            rays.with(block, |rays| scene.closest(&rays.details(hits::details(is_eager))))?;
        hits::write(&found, part);
        Ok((found.report(), details.is_none().then(|| Record::new(lines, &found))))
    })?;
    if let Some(records) = records.into_iter().collect() {
        let name = pyo3::intern!(batch.py, "_deferred");
        answer.set_item(name, Deferred::new(owner, &state, batch, records))?;
    }
    Ok(answer)
}

#[pyfunction]
pub fn any<'py>(scene: &Scene, call: RayCall<'py>) -> Answer<'py> {
    let (batch, rays, state) = begin(scene, &call)?;
    let scene = &state.scene;
    batch.answer(&[HIT], |block, part| {
        let (answers, _) = rays.with(block, |rays| scene.any(&rays))?;
        part.flags(HIT, answers.iter().copied());
        Ok(answers.report())
    })
}

#[pyfunction]
pub fn count<'py>(scene: &Scene, call: RayCall<'py>) -> Answer<'py> {
    let (batch, rays, state) = begin(scene, &call)?;
    let scene = &state.scene;
    batch.answer(&[COUNT], |block, part| {
        let (counts, _) = rays.with(block, |rays| scene.count(&rays))?;
        part.copy(COUNT, &counts);
        Ok(counts.report())
    })
}

/// Each ray's `count`, and flat columns with a row for each crossing.
#[pyfunction]
pub fn crossings<'py>(scene: &Scene, call: RayCall<'py>, details: bool) -> Answer<'py> {
    let (batch, rays, state) = begin(scene, &call)?;
    let scene = &state.scene;
    let (answer, blocks) = batch.answer_and_keep(&[COUNT], |block, part| {
        let (all, _) = rays.with(block, |rays| scene.all(&rays.details(hits::details(details))))?;
        part.write(COUNT, all.offsets().windows(2).map(|ends| (ends[1] - ends[0]) as u32));
        Ok((all.report(), all))
    })?;
    let lens: Vec<usize> = blocks.iter().map(|all| all.hits().len()).collect();
    let (rows, columns) = (lens.iter().sum(), hits::columns(Some(scene.object_count()), details));
    let mut table = Table::new(batch.py, &[rows], batch.precision, &columns)?;
    let jobs = blocks.into_iter().zip(table.parts(lens.into_iter()));
    let Ok(_) = Plan::CPU.run(batch.py, rows, jobs, |(all, mut part)| {
        hits::write(all.hits(), &mut part);
        Ok::<_, Infallible>(())
    })?;
    answer.update(table.into_dict()?.as_mapping())?;
    Ok(answer)
}

/// The closest hits with their details, and a point just before each.
#[pyfunction]
pub fn bounce<'py>(scene: &Scene, call: RayCall<'py>) -> Answer<'py> {
    let (batch, rays, state) = begin(scene, &call)?;
    let scene = &state.scene;
    let mut columns = hits::columns(Some(scene.object_count()), true);
    columns.extend([FOUND, ORIGIN]);
    batch.answer(&columns, |block, part| {
        let ((found, origins), _) = rays.with(block, |rays| {
            let found = scene.closest(&rays.details(hits::details(true)))?;
            scene.bounce_origins(&rays, &found).map(|origins| (found, origins))
        })?;
        let mut by_row = vec![None; found.len()];
        origins.iter().for_each(|(row, origin)| by_row[row] = Some(origin));
        hits::write(&found, part);
        part.flags(FOUND, by_row.iter().map(Option::is_some));
        part.round(ORIGIN, by_row.iter().map(|origin| origin.unwrap_or([f64::NAN; 3])));
        Ok(found.report())
    })
}

/// Rays against primitives, row by row. `arrays` are a triangle's three corners, a sphere's centre and
/// radius, or a box's two corners.
#[pyfunction]
pub fn pairs<'py>(
    call: RayCall<'py>,
    kind: &str,
    arrays: Vec<Bound<'py, PyAny>>,
    details: bool,
    backend: &str,
) -> Answer<'py> {
    let mut batch = Batch::new(call.0.py());
    let rays = RayArguments::new(&mut batch, &call)?;
    let arrays = match (kind, &arrays[..]) {
        ("triangles", [_, _, _]) => {
            arrays.iter().map(|it| batch.points("triangles", it)).collect::<PyResult<_>>()?
        }
        ("spheres", [centers, radii]) => {
            vec![batch.points("centers", centers)?, batch.scalars("radii", radii)?]
        }
        ("boxes", [lo, hi]) => vec![batch.points("lo", lo)?, batch.points("hi", hi)?],
        _ => return Err(PyValueError::new_err(format!("`{kind}` must be a pair of arrays"))),
    };
    let (backend, engine) = engine::open(batch.py, backend)?;
    if backend == BackendKind::Gpu {
        batch.follow(Plan::gpu(GPU_BLOCK_ROWS));
    }
    batch.answer(&hits::columns(None, details), |block, part| {
        let rows: Vec<_> = arrays.iter().map(|array| array.read(block)).collect();
        let shapes = match kind {
            "triangles" => Shapes::triangles(rows[0].points(), rows[1].points(), rows[2].points()),
            "spheres" => Shapes::spheres(rows[0].points(), rows[1].scalars()),
            _ => Shapes::boxes(rows[0].points(), rows[1].points()),
        };
        let (found, _) =
            rays.with(block, |rays| engine.pairs(&rays.details(hits::details(details)), &shapes))?;
        hits::write(&found, part);
        Ok(found.report())
    })
}
