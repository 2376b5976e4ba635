//! Moving, sliding, pushing out and walking.

use bulkcast::{Contact, Motion, NONE, Push, Walking};
use pyo3::prelude::*;

use crate::batch::{Answer, Batch};
use crate::hits::{INSTANCE, NORMAL, Naming, OBJECT, POINT, PRIMITIVE};
use crate::memory::{unzip, with_capacity};
use crate::movers::{MoverCall, of_movers};
use crate::scene::Scene;
use crate::sweeps::{self, IMPACTS, begin};
use crate::table::{Column, Kind, Part};

const END: Column = Column::vector("end", 3);
const EXHAUSTED: Column = Column::new("exhausted", Kind::Flag);
const CONTACT_COUNT: Column = Column::new("_contact_count", Kind::Index);
const CORNER_COUNT: Column = Column::new("_corner_count", Kind::Index);
const FREED: Column = Column::new("freed", Kind::Flag);
const STUCK: Column = Column::new("stuck", Kind::Flag);
const GROUNDED: Column = Column::new("grounded", Kind::Flag);

/// The columns for a contact's object, instance, primitive, point and normal.
const TOUCH: [Column; 5] = [OBJECT, INSTANCE, PRIMITIVE, POINT, NORMAL];
const GROUND: [Column; 5] = [
    Column::new("ground_object", Kind::Index),
    Column::new("ground_instance", Kind::Index),
    Column::new("ground_primitive", Kind::Index),
    Column::vector("ground_point", 3),
    Column::vector("ground_normal", 3),
];

fn write_contacts<'a>(
    contacts: impl Iterator<Item = Option<&'a Contact>> + Clone,
    [object, instance, primitive, point, normal]: [Column; 5],
    part: &mut Part,
) {
    part.write(object, contacts.clone().map(|it| it.map_or(NONE, |it| it.object)));
    part.write(instance, contacts.clone().map(|it| it.map_or(NONE, |it| it.instance)));
    part.write(primitive, contacts.clone().map(|it| it.map_or(NONE, |it| it.primitive)));
    part.round(point, contacts.clone().map(|it| it.map_or([f64::NAN; 3], |it| it.point)));
    part.round(normal, contacts.map(|it| it.map_or([f64::NAN; 3], |it| it.normal)));
}

fn write_pushes(pushes: &[Push], part: &mut Part) {
    part.flags(FREED, pushes.iter().map(|&push| push == Push::Freed));
    part.flags(STUCK, pushes.iter().map(|&push| push == Push::Stuck));
}

/// The items of the movers' `lists`, one after another. Their counts go into a `column`.
fn gather<'a, I: Copy + 'a>(
    lists: impl Iterator<Item = &'a [I]> + Clone,
    column: Column,
    part: &mut Part,
) -> bulkcast::Result<Vec<I>> {
    part.write(column, lists.clone().map(|list| list.len() as u32));
    let mut items = with_capacity(lists.clone().map(<[I]>::len).sum())?;
    lists.for_each(|list| items.extend_from_slice(list));
    Ok(items)
}

/// Flat columns for the contacts of all blocks.
fn touches<'py>(batch: &Batch<'py>, naming: Naming, blocks: Vec<Vec<Contact>>) -> Answer<'py> {
    let columns = naming.with_instance(&[PRIMITIVE, OBJECT, POINT, NORMAL]);
    batch.flatten(blocks, &columns, Vec::len, |contacts, part| {
        write_contacts(contacts.iter().map(Some), TOUCH, part);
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
        sweeps::write(moves.impacts(), part);
        part.reals(END, moves.ends());
        part.flags(EXHAUSTED, moves.exhausted().iter().copied());
        let rows = 0..moves.len();
        let contacts = gather(rows.clone().map(|row| moves.contacts(row)), CONTACT_COUNT, part)?;
        let corners = gather(rows.map(|row| moves.corners(row)), CORNER_COUNT, part)?;
        Ok((moves.report(), (contacts, corners)))
    })?;
    let (contacts, corners) = unzip(blocks)?;
    let corners = batch.flatten(corners, &[POINT], Vec::len, |corners, part| {
        part.round(POINT, corners.into_iter());
    })?;
    answer.set_item("contacts", touches(&batch, state.naming, contacts)?)?;
    answer.set_item("corners", corners)?;
    Ok(answer)
}

#[pyfunction]
pub fn push_out<'py>(scene: &Scene, call: MoverCall<'py>) -> Answer<'py> {
    let (mut batch, movers, state) = begin(scene, &call, None)?;
    movers.refuse_meshes("be pushed out")?;
    batch.expect_slow_rows();
    let scene = &state.scene;
    batch.answer(&[END, FREED, STUCK], |block, part| {
        let pushes = movers.with(block, |movers, _| scene.push_out(movers)).map_err(of_movers)?;
        part.reals(END, pushes.ends());
        write_pushes(pushes.outcomes(), part);
        Ok(pushes.report())
    })
}

/// `contacts` holds flat columns.
#[pyfunction]
pub fn walk<'py>(
    scene: &Scene,
    call: MoverCall<'py>,
    to: &Bound<PyAny>,
    up: [f64; 3],
    settings: [f64; 4],
) -> Answer<'py> {
    let (mut batch, movers, state) = begin(scene, &call, Some(to))?;
    movers.refuse_meshes("walk")?;
    batch.expect_slow_rows();
    let (scene, [max_slope, step_height, snap_distance, skin]) = (&state.scene, settings);
    let walking = Walking::new().up(up).max_slope(max_slope).step_height(step_height);
    let walking = walking.snap_distance(snap_distance).skin(skin);
    let columns = [&[END, GROUNDED][..], &GROUND, &[FREED, STUCK, CONTACT_COUNT]].concat();
    let (answer, contacts) = batch.answer_and_keep(&columns, |block, part| {
        let walks = movers.with(block, |movers, to| scene.walk(movers, to, walking));
        let walks = walks.map_err(of_movers)?;
        part.reals(END, walks.ends());
        part.flags(GROUNDED, walks.grounds().iter().map(Option::is_some));
        write_contacts(walks.grounds().iter().map(Option::as_ref), GROUND, part);
        write_pushes(walks.pushes(), part);
        let lists = (0..walks.len()).map(|row| walks.contacts(row));
        Ok((walks.report(), gather(lists, CONTACT_COUNT, part)?))
    })?;
    answer.set_item("contacts", touches(&batch, state.naming, contacts)?)?;
    Ok(answer)
}
