//! Every point in every direction, and the points and directions to ask that of.

use bulkcast::{ExposureQuery, SurfacePoints, directions};
use numpy::IntoPyArray;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::batch::{Answer, Batch};
use crate::error::{flag, raise, unknown_option};
use crate::input::{Block, Reals};
use crate::rays::{Rules, with_rules};
use crate::scene::Scene;
use crate::table::{Column, Kind};
use crate::threads::detached;
use crate::visibility::{Visibility, with_visibility};

const COUNT: Column = Column::new("count", Kind::Index);
const TOTAL: Column = Column::new("total", Kind::Real);

/// As many as the library puts in order together.
const BLOCK_POINTS: usize = 1 << 20;

/// A block's part of `visible` exists twice for a moment, so it is kept to this many bytes.
const BLOCK_VISIBLE: usize = 1 << 25;

/// `options` are all the other arguments of `Scene.exposure`. The answer also has `_each`, the shape of the directions,
/// and `_is_coarse`.
#[pyfunction]
pub fn exposure<'py>(
    scene: &Scene,
    points: &Bound<'py, PyAny>,
    options: Bound<'py, PyDict>,
) -> Answer<'py> {
    let (mut batch, mut each) = (Batch::new(points.py()), Batch::new(points.py()));
    let points = batch.points("points", points)?;
    let has = |name| Ok::<_, PyErr>(options.get_item(name)?.filter(|it| !it.is_none()));
    let (heads, are_targets) = match (has("directions")?, has("targets")?) {
        (Some(directions), None) => (each.points("directions", &directions)?, false),
        (None, Some(targets)) => (each.points("targets", &targets)?, true),
        _ => return Err(PyTypeError::new_err("give either `directions` or `targets`")),
    };
    let (shape, rays) = (each.shape.clone(), each.rows);
    let weights = has("weights")?.map(|it| each.scalars("weights", &it)).transpose()?;
    if each.shape != shape {
        let (name, shape) =
            (if are_targets { "target" } else { "direction" }, PyTuple::new(batch.py, shape)?);
        return Err(PyValueError::new_err(format!(
            "`weights` must have one value for each {name}, of shape {shape}"
        )));
    }
    let normals = has("normals")?.map(|it| batch.points("normals", &it)).transpose()?;
    let (mut rules, mut visibility) = (Rules::new([true, are_targets]), Visibility::default());
    let (mut cosine, mut visible) = (false, false);
    for (name, value) in &options {
        match name.extract()? {
            "directions" | "targets" | "weights" | "normals" => {}
            "cosine" => cosine = flag("cosine", &value)?,
            "visible" => visible = flag("visible", &value)?,
            name if rules.take(&mut batch, name, &value)?
                || visibility.take(&mut batch, name, &value)? => {}
            name => return Err(unknown_option(name)),
        }
    }
    let state = scene.read(batch.py)?;
    visibility.check(&state)?;
    let all = &Block { shape: &shape, rows: 0..rays, varies: true };
    let (heads, weights) =
        (heads.read_each(all).map_err(raise)?, Reals::read_any(&weights, all).map_err(raise)?);
    let block_points =
        if visible { (BLOCK_VISIBLE / rays.max(1)).clamp(1, BLOCK_POINTS) } else { BLOCK_POINTS };
    let monitor = batch.aim_each_at(&state, each, block_points)?;
    let (scene, seen) = (&state.scene, Column::new("visible", Kind::Flag).wide(rays));
    let (answer, are_coarse) = batch.answer_and_keep(
        &[COUNT, TOTAL, seen][..2 + usize::from(visible)],
        |block, part| {
            let (points, normals) = (points.read(block)?, Reals::read_any(&normals, block)?);
            let (rules, visibility) = (rules.read(block)?, visibility.read(block)?);
            let new = if are_targets { ExposureQuery::targets } else { ExposureQuery::directions };
            let query = with_rules!(new(points.points(), heads.points()), rules);
            let query = normals.as_ref().map_or(query, |it| query.normals(it.points()));
            let query = weights.as_ref().map_or(query, |it| query.weights(it.scalars()));
            let query = query.cosine(cosine).visible(visible).monitor(&monitor);
            let light = scene.exposure(&with_visibility!(query, visibility))?;
            part.copy(COUNT, light.counts());
            part.reals(TOTAL, light.totals());
            part.flags(seen, light.visible().unwrap_or_default().iter().copied());
            Ok((light.report(), light.report().coarse_rounding))
        },
    )?;
    answer.set_item("_each", shape)?;
    answer.set_item("_is_coarse", are_coarse.contains(&true))?;
    Ok(answer)
}

/// Those of the "faces" or the "vertices", or else a sample, as flat arrays in the order of Python's `SurfacePoints`.
#[pyfunction]
pub fn surface_points<'py>(
    py: Python<'py>,
    scene: &Scene,
    kind: &str,
    count: usize,
    seed: u64,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let scene = &scene.read(py)?.scene;
    let found = detached(py, false, || match kind {
        "faces" => scene.face_points(),
        "vertices" => scene.vertex_points(),
        _ => scene.sample_points(count, seed),
    });
    let SurfacePoints { points, normals, areas, objects, instances, indices, .. } =
        found?.map_err(raise)?;
    let reals = [points.into_flattened(), normals.into_flattened(), areas]
        .map(|it| it.into_pyarray(py).into_any());
    let indices = [objects, instances, indices].map(|it| it.into_pyarray(py).into_any());
    Ok(reals.into_iter().chain(indices).collect())
}

/// Those of the hemisphere around `up`, or without it of the sphere, as a flat array.
#[pyfunction]
pub fn even_directions(
    py: Python<'_>,
    count: usize,
    up: Option<[f64; 3]>,
) -> PyResult<Bound<'_, PyAny>> {
    let all = up.map_or_else(|| directions::sphere(count), |up| directions::hemisphere(count, up));
    Ok(all.map_err(raise)?.into_flattened().into_pyarray(py).into_any())
}
