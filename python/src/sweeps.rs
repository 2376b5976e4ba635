//! The queries that take movers.

use std::convert::Infallible;
use std::sync::RwLockReadGuard;

use bulkcast::{Error, Impacts, Motion, Moves, NONE, Push, Shapes};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::batch::{Answer, Batch};
use crate::hits::{self, FACE, HIT, INSTANCE, NORMAL, OBJECT, POINT, PRIMITIVE, T};
use crate::movers::{MoverArguments, MoverCall, of_movers};
use crate::scene::{Scene, State};
use crate::table::{Column, Kind, Part, Table};
use crate::targets::{TargetCall, Targets};
use crate::threads::Plan;

const OVERLAPPED: Column = Column::new("overlapped", Kind::Flag);
const END: Column = Column::vector("end", 3);
const EXHAUSTED: Column = Column::new("exhausted", Kind::Flag);
const CONTACT_COUNT: Column = Column::new("_contact_count", Kind::Index);
const CORNER_COUNT: Column = Column::new("_corner_count", Kind::Index);
const FREED: Column = Column::new("freed", Kind::Flag);
const STUCK: Column = Column::new("stuck", Kind::Flag);

/// Pairs have all but the last two.
const IMPACTS: [Column; 8] = [HIT, T, OVERLAPPED, POINT, NORMAL, FACE, PRIMITIVE, OBJECT];

fn write(impacts: &Impacts, part: &mut Part) {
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

fn begin<'a, 'py>(
    scene: &'a Scene,
    call: &MoverCall<'py>,
    to: Option<&Bound<PyAny>>,
) -> PyResult<(Batch<'py>, MoverArguments, RwLockReadGuard<'a, State>)> {
    let mut batch = Batch::new(call.0.py());
    let movers = MoverArguments::new(&mut batch, call, to)?;
    let state = scene.read(batch.py);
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

/// A slide, or without `max_slides` a move. `contacts` and `corners` hold flat columns.
#[pyfunction]
pub fn travel<'py>(
    scene: &Scene,
    call: MoverCall<'py>,
    to: &Bound<PyAny>,
    skin: f64,
    least_move: f64,
    max_slides: Option<u32>,
) -> Answer<'py> {
    let (mut batch, movers, state) = begin(scene, &call, Some(to))?;
    batch.expect_slow_rows();
    let (scene, motion) = (&state.scene, Motion::new().skin(skin).least_move(least_move));
    let columns = [&[END, EXHAUSTED, CONTACT_COUNT, CORNER_COUNT][..], &IMPACTS].concat();
    let columns = state.naming.with_instance(&columns);
    let (answer, blocks) = batch.answer_and_keep(&columns, |block, part| {
        let moves = movers.with(block, |movers, to| match max_slides {
            Some(count) => scene.slide(movers, to, motion.max_slides(count)),
            None => scene.move_to(movers, to, motion),
        });
        let moves = moves.map_err(of_movers)?;
        write(moves.impacts(), part);
        part.reals(END, moves.ends());
        part.flags(EXHAUSTED, moves.exhausted().iter().copied());
        part.write(CONTACT_COUNT, (0..moves.len()).map(|row| moves.contacts(row).len() as u32));
        part.write(CORNER_COUNT, (0..moves.len()).map(|row| moves.corners(row).len() as u32));
        Ok((moves.report(), moves))
    })?;
    let columns = state.naming.with_instance(&[PRIMITIVE, OBJECT, POINT, NORMAL]);
    let contacts = flatten(&batch, &blocks, Moves::contacts, &columns, |contacts, part| {
        part.write(PRIMITIVE, contacts.iter().map(|contact| contact.primitive));
        part.write(OBJECT, contacts.iter().map(|contact| contact.object));
        part.write(INSTANCE, contacts.iter().map(|contact| contact.instance));
        part.round(POINT, contacts.iter().map(|contact| contact.point));
        part.round(NORMAL, contacts.iter().map(|contact| contact.normal));
    })?;
    let corners = flatten(&batch, &blocks, Moves::corners, &[POINT], |corners, part| {
        part.round(POINT, corners.iter().copied());
    })?;
    answer.set_item("contacts", contacts)?;
    answer.set_item("corners", corners)?;
    Ok(answer)
}

/// Columns with a row for each item of each mover's `list`.
fn flatten<'py, I: Copy>(
    batch: &Batch<'py>,
    blocks: &[Moves],
    list: fn(&Moves, usize) -> &[I],
    columns: &[Column],
    write: impl Fn(&[I], &mut Part) + Sync,
) -> Answer<'py> {
    let len = |moves: &Moves| (0..moves.len()).map(|row| list(moves, row).len()).sum();
    let lens: Vec<usize> = blocks.iter().map(len).collect();
    let rows = lens.iter().sum();
    let mut table = Table::new(batch.py, &[rows], batch.precision, columns)?;
    let jobs = blocks.iter().zip(table.parts(lens.into_iter()));
    let Ok(_) = Plan::CPU.run(batch.py, rows, jobs, |(moves, mut part)| {
        let items = (0..moves.len()).flat_map(|row| list(moves, row));
        write(&Vec::from_iter(items.copied()), &mut part);
        Ok::<_, Infallible>(())
    })?;
    table.into_dict()
}

#[pyfunction]
pub fn push_out<'py>(scene: &Scene, call: MoverCall<'py>) -> Answer<'py> {
    let (mut batch, movers, state) = begin(scene, &call, None)?;
    if movers.are_meshes() {
        return Err(PyTypeError::new_err("only spheres and boxes can be pushed out, not a `mesh`"));
    }
    batch.expect_slow_rows();
    let scene = &state.scene;
    batch.answer(&[END, FREED, STUCK], |block, part| {
        let pushes = movers.with(block, |movers, _| scene.push_out(movers)).map_err(of_movers)?;
        part.reals(END, pushes.ends());
        part.flags(FREED, pushes.outcomes().iter().map(|&push| push == Push::Freed));
        part.flags(STUCK, pushes.outcomes().iter().map(|&push| push == Push::Stuck));
        Ok(pushes.report())
    })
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
    if movers.are_meshes() {
        return Err(PyTypeError::new_err("only spheres and boxes run as pairs, not a `mesh`"));
    }
    let targets = Targets::new(&mut batch, &targets)?;
    batch.answer(&IMPACTS[..6], |block, part| {
        let impacts = movers.with(block, |movers, to| {
            let sweep = |shapes: &Shapes| targets.engine.sweep_pairs(movers, to, shapes);
            // Movers and balls both have `centers` and `radii`. A mover's fault is there with any ball.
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
