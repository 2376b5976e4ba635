//! The queries that take rays.

use std::sync::RwLockReadGuard;

use bulkcast::{BackendKind, Crossings, Report};
use pyo3::prelude::*;

use crate::batch::{Answer, Batch};
use crate::deferred::{Deferred, Record};
use crate::error::raise;
use crate::hits::{self, HIT};
use crate::lists::{self, COUNT, Lists};
use crate::memory::{collect, with_capacity};
use crate::rays::{RayArguments, RayCall};
use crate::scene::{Scene, State};
use crate::table::{Column, Kind, Part};
use crate::targets::{TargetCall, Targets};

const FOUND: Column = Column::new("found", Kind::Flag);
const ORIGIN: Column = Column::vector("origin", 3);

fn begin<'a, 'py>(
    scene: &'a Scene,
    call: &RayCall<'py>,
) -> PyResult<(Batch<'py>, RayArguments, RwLockReadGuard<'a, State>)> {
    let mut batch = Batch::new(call.0.py());
    let rays = RayArguments::new(&mut batch, call)?;
    let state = scene.read(batch.py)?;
    rays.visibility.check(&state)?;
    batch.aim_at(&state)?;
    if rays.seem_related(&batch) && state.scene.backend_for(1) == BackendKind::Simd {
        batch.expect_related_rows();
    }
    Ok((batch, rays, state))
}

/// The closest hits. Without a choice of `details`, the answer has `_deferred` to compute them.
#[pyfunction]
pub fn cast<'py>(owner: &Bound<Scene>, call: RayCall<'py>, details: Option<bool>) -> Answer<'py> {
    let (mut batch, rays, state) = begin(owner.get(), &call)?;
    if details != Some(false) {
        batch.add_topology(&state)?;
    }
    let (scene, is_eager) = (&state.scene, details == Some(true));
    let columns = hits::columns(Some(state.naming), is_eager);
    let (answer, records) = batch.answer_and_keep(&columns, |block, part| {
        hits::with_buffer(block.rows.len(), |found| {
            let ((), lines) = rays.with(block, |rays| {
                scene.closest_into(&rays.details(hits::details(is_eager)), found)
            })?;
            hits::write(found, part);
            Ok((found.report(), details.is_none().then(|| Record::new(lines, found)).transpose()?))
        })
    })?;
    if details.is_none() {
        let mut all = with_capacity(records.len()).map_err(raise)?;
        all.extend(records.into_iter().flatten());
        let name = pyo3::intern!(batch.py, "_deferred");
        answer.set_item(name, Deferred::new(owner, &state, batch, all))?;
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
    let (mut batch, rays, state) = begin(scene, &call)?;
    if details {
        batch.add_topology(&state)?;
    }
    let scene = &state.scene;
    lists::answer_after_count(
        &batch,
        &hits::columns(Some(state.naming), details),
        |block| Ok(rays.with(block, |rays| scene.count(&rays))?.0),
        |block, counts| {
            let details = hits::details(details);
            Ok(rays.with(block, |rays| scene.all_after_count(&rays.details(details), counts))?.0)
        },
    )
}

impl Lists for Crossings {
    fn offsets(&self) -> &[usize] {
        self.offsets()
    }

    fn report(&self) -> Report {
        self.report()
    }

    fn write(&self, part: &mut Part) {
        hits::write(self.hits(), part);
    }
}

/// The closest hits with their details, and a point just before each.
#[pyfunction]
pub fn bounce<'py>(scene: &Scene, call: RayCall<'py>) -> Answer<'py> {
    let (mut batch, rays, state) = begin(scene, &call)?;
    batch.add_topology(&state)?;
    let scene = &state.scene;
    let mut columns = hits::columns(Some(state.naming), true);
    columns.extend([FOUND, ORIGIN]);
    batch.answer(&columns, |block, part| {
        let ((found, origins), _) = rays.with(block, |rays| {
            let found = scene.closest(&rays.details(hits::details(true)))?;
            scene.bounce_origins(&rays, &found).map(|origins| (found, origins))
        })?;
        let mut by_row = collect(std::iter::repeat_n(None, found.len()))?;
        origins.iter().for_each(|(row, origin)| by_row[row] = Some(origin));
        hits::write(&found, part);
        part.flags(FOUND, by_row.iter().map(Option::is_some));
        part.round(ORIGIN, by_row.iter().map(|origin| origin.unwrap_or([f64::NAN; 3])));
        Ok(found.report())
    })
}

/// Rays against primitives, row by row.
#[pyfunction]
pub fn pairs<'py>(call: RayCall<'py>, targets: TargetCall<'py>, details: bool) -> Answer<'py> {
    let mut batch = Batch::new(call.0.py());
    let rays = RayArguments::new(&mut batch, &call)?;
    let targets = Targets::new(&mut batch, &targets)?;
    batch.answer(&hits::columns(None, details), |block, part| {
        let (found, _) = rays.with(block, |rays| {
            let rays = &rays.details(hits::details(details));
            targets.with(block, |shapes| targets.engine.pairs(rays, shapes))
        })?;
        hits::write(&found, part);
        Ok(found.report())
    })
}
