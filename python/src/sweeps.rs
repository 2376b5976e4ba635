//! What movers run into, and what they overlap.

use std::sync::RwLockReadGuard;

use bulkcast::{Error, Impacts, NONE, Overlaps, Report, Shapes};
use pyo3::prelude::*;

use crate::batch::{Answer, Batch};
use crate::hits::{self, FACE, HIT, INSTANCE, NORMAL, OBJECT, POINT, PRIMITIVE, T};
use crate::lists::{self, Lists};
use crate::movers::{MoverArguments, MoverCall, of_movers};
use crate::scene::{Scene, State};
use crate::table::{Column, Kind, Part};
use crate::targets::{TargetCall, Targets};
use crate::threads::Plan;

const OVERLAPPED: Column = Column::new("overlapped", Kind::Flag);
const DEPTH: Column = Column::new("depth", Kind::Real);

/// Pairs have all but the last two.
pub const IMPACTS: [Column; 8] = [HIT, T, OVERLAPPED, POINT, NORMAL, FACE, PRIMITIVE, OBJECT];

pub fn write(impacts: &Impacts, part: &mut Part) {
    let primitives = impacts.primitives();
    part.flags(HIT, primitives.iter().map(|&primitive| primitive != NONE));
    part.reals(T, impacts.t());
    part.flags(OVERLAPPED, impacts.overlapped().iter().copied());
    part.reals(POINT, impacts.points());
    part.reals(NORMAL, impacts.normals());
    hits::write_faces(impacts.faces(), part);
    part.copy(PRIMITIVE, primitives);
    part.copy(INSTANCE, impacts.instances().unwrap_or_default());
    match impacts.objects() {
        Some(objects) => part.copy(OBJECT, objects),
        None => part.write(OBJECT, primitives.iter().map(|&it| if it == NONE { NONE } else { 0 })),
    }
}

pub fn begin<'a, 'py>(
    scene: &'a Scene,
    call: &MoverCall<'py>,
    to: Option<&Bound<PyAny>>,
) -> PyResult<(Batch<'py>, MoverArguments, RwLockReadGuard<'a, State>)> {
    let mut batch = Batch::new(call.0.py());
    let movers = MoverArguments::new(&mut batch, call, to)?;
    let state = scene.read(batch.py)?;
    movers.visibility.check(&state)?;
    batch.aim_at(&state)?;
    if movers.are_meshes() {
        batch.follow(Plan::SLOW);
    }
    Ok((batch, movers, state))
}

#[pyfunction]
pub fn sweep<'py>(scene: &Scene, call: MoverCall<'py>, to: &Bound<PyAny>) -> Answer<'py> {
    let (batch, movers, state) = begin(scene, &call, Some(to))?;
    let scene = &state.scene;
    batch.answer(&state.naming.with_instance(&IMPACTS), |block, part| {
        let impacts =
            movers.with(block, |movers, to| scene.sweep(movers, to)).map_err(of_movers)?;
        write(&impacts, part);
        Ok(impacts.report())
    })
}

#[pyfunction]
pub fn overlaps<'py>(scene: &Scene, call: MoverCall<'py>) -> Answer<'py> {
    let (batch, movers, state) = begin(scene, &call, None)?;
    let scene = &state.scene;
    batch.answer(&[OVERLAPPED], |block, part| {
        let answers = movers.with(block, |movers, _| scene.overlaps(movers)).map_err(of_movers)?;
        part.flags(OVERLAPPED, answers.iter().copied());
        Ok(answers.report())
    })
}

/// Each mover's `count`, and flat columns with a row for each primitive that it overlaps.
#[pyfunction]
pub fn overlapping<'py>(scene: &Scene, call: MoverCall<'py>) -> Answer<'py> {
    let (batch, movers, state) = begin(scene, &call, None)?;
    movers.refuse_meshes("have their overlaps listed")?;
    let scene = &state.scene;
    let columns = state.naming.with_instance(&[PRIMITIVE, OBJECT, DEPTH, NORMAL]);
    lists::answer(&batch, &columns, |block| {
        movers.with(block, |movers, _| scene.overlapping(movers)).map_err(of_movers)
    })
}

impl Lists for Overlaps {
    fn offsets(&self) -> &[usize] {
        self.offsets()
    }

    fn report(&self) -> Report {
        self.report()
    }

    fn write(&self, part: &mut Part) {
        part.copy(PRIMITIVE, self.primitives());
        // A new table holds zeros.
        part.write(OBJECT, self.objects().unwrap_or_default().iter().copied());
        part.copy(INSTANCE, self.instances().unwrap_or_default());
        part.reals(DEPTH, self.depths());
        part.reals(NORMAL, self.normals());
    }
}

/// Movers against primitives, row by row.
#[pyfunction]
pub fn sweep_pairs<'py>(
    call: MoverCall<'py>,
    to: &Bound<PyAny>,
    targets: TargetCall<'py>,
) -> Answer<'py> {
    let mut batch = Batch::new(call.0.py());
    let movers = MoverArguments::new(&mut batch, &call, Some(to))?;
    movers.refuse_meshes("run as pairs")?;
    let targets = Targets::new(&mut batch, &targets)?;
    batch.answer(&IMPACTS[..6], |block, part| {
        let impacts = movers.with(block, |movers, to| {
            let sweep = |shapes: &Shapes| targets.engine.sweep_pairs(movers, to, shapes);
            // Movers and targets can both have `centers` and `radii`. A mover's fault is there with any ball.
            targets.with(block, sweep).map_err(|error| {
                match (&error, sweep(&Shapes::spheres([0.0_f32; 3], 1.0_f32))) {
                    (&Error::Invalid { row, .. }, Err(Error::Invalid { row: own, .. }))
                        if row == own =>
                    {
                        of_movers(error)
                    }
                    _ => error,
                }
            })
        })?;
        write(&impacts, part);
        Ok(impacts.report())
    })
}
