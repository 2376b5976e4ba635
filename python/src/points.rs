//! The queries that take points.

use std::sync::Arc;

use bulkcast::{Containment, Details, FillRule, Monitor, NONE, PointQuery, Result};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::batch::{Answer, Batch};
use crate::error::{choose, flag, unknown_option};
use crate::hits::{INSTANCE, NORMAL, OBJECT, POINT, PRIMITIVE, UV};
use crate::input::{Block, Reals};
use crate::lists::COUNT;
use crate::nearness::Nearness;
use crate::scene::{Scene, State};
use crate::table::{Column, Kind, Table};
use crate::visibility::{Visibility, with_visibility};

const INSIDE: Column = Column::new("inside", Kind::Flag);
const ON_SURFACE: Column = Column::new("on_surface", Kind::Flag);
const FOUND: Column = Column::new("found", Kind::Flag);
const DISTANCE: Column = Column::new("distance", Kind::Real);
const WINDING: Column = Column::new("winding", Kind::Real);

const RULES: [(&str, FillRule); 3] = [
    ("even-odd", FillRule::EvenOdd),
    ("nonzero", FillRule::NonZero),
    ("winding", FillRule::Winding),
];

/// A block's answer exists twice for a moment, so it has about this many rows: for flags, and for numbers.
const FLAG_ROWS: usize = 1 << 26;
const REAL_ROWS: usize = 1 << 20;
/// A block of a grid has a multiple of this many values of x: the side of the library's bricks.
const GRID_LAYERS: usize = 32;

/// Points or a grid's three axes, a fill rule, and the keywords of `PointOptions`.
type PointCall<'py> = (Vec<Bound<'py, PyAny>>, Bound<'py, PyAny>, Bound<'py, PyDict>);

enum Source {
    List(Reals),
    Grid([Reals; 3]),
}

struct PointArguments {
    source: Source,
    rule: FillRule,
    skip_invalid: bool,
    visibility: Visibility,
    monitor: Option<Arc<Monitor>>,
}

impl PointArguments {
    fn new(batch: &mut Batch, (points, rule, options): &PointCall) -> PyResult<Self> {
        let source = match &points[..] {
            [x, y, z] => Source::Grid(batch.grid([x, y, z])?),
            _ => Source::List(batch.points("points", &points[0])?),
        };
        let (rule, mut visibility) = (choose("rule", rule, &RULES)?, Visibility::default());
        let mut skip_invalid = false;
        for (name, value) in options {
            match name.extract()? {
                "skip_invalid" => skip_invalid = flag("skip_invalid", &value)?,
                name if visibility.take(batch, name, &value)? => {}
                name => return Err(unknown_option(name)),
            }
        }
        Ok(Self { source, rule, skip_invalid, visibility, monitor: None })
    }

    /// Once all arguments are in. Points that share their work or may take long go to the library in large blocks, of
    /// about so many `rows`. With `usize::MAX`, any points are one block.
    fn aim(&mut self, batch: &mut Batch, state: &State, rows: usize) -> PyResult<()> {
        self.visibility.check(state)?;
        batch.aim_at(state)?;
        let rows = match &self.source {
            Source::Grid(axes) => {
                batch.check_grid(axes)?;
                let layer = (batch.shape[1] * batch.shape[2]).max(1);
                rows.div_ceil(layer).div_ceil(GRID_LAYERS).saturating_mul(GRID_LAYERS * layer)
            }
            Source::List(_) if self.rule == FillRule::Winding || rows == usize::MAX => rows,
            Source::List(_) => return Ok(()),
        };
        self.monitor = Some(batch.watch(rows));
        Ok(())
    }

    /// Lends a block's points to `query`.
    fn with<A>(&self, block: &Block, query: impl FnOnce(PointQuery) -> Result<A>) -> Result<A> {
        let visibility = self.visibility.read(block)?;
        let finish = |points: PointQuery| {
            let points = self.monitor.as_deref().map_or(points, |it| points.monitor(it));
            query(with_visibility!(
                points.rule(self.rule).skip_invalid(self.skip_invalid),
                visibility
            ))
        };
        match &self.source {
            Source::List(points) => finish(PointQuery::new(points.read(block)?.points())),
            Source::Grid(axes) => {
                let (shape, layer) = (block.shape, (block.shape[1] * block.shape[2]).max(1));
                let rows =
                    [block.rows.start / layer..block.rows.end / layer, 0..shape[1], 0..shape[2]];
                let [x, y, z] = [0, 1, 2].map(|at| {
                    axes[at].read_each(&Block {
                        shape: &shape[at..=at],
                        rows: rows[at].clone(),
                        varies: true,
                    })
                });
                finish(PointQuery::grid(x?.scalars(), y?.scalars(), z?.scalars()))
            }
        }
    }
}

#[pyfunction]
pub fn locate<'py>(
    scene: &Scene,
    call: PointCall<'py>,
    ignore_surface: &Bound<PyAny>,
    has_surfaces: bool,
) -> Answer<'py> {
    let mut batch = Batch::new(call.1.py());
    let (mut points, mut nearness) =
        (PointArguments::new(&mut batch, &call)?, Nearness::Switch(false));
    nearness.take(&mut batch, "ignore_surface", ignore_surface)?;
    let state = scene.read(batch.py)?;
    points.aim(&mut batch, &state, FLAG_ROWS)?;
    let scene = &state.scene;
    batch.answer(&[INSIDE, ON_SURFACE][..1 + usize::from(has_surfaces)], |block, part| {
        let nearness = nearness.read(block)?;
        let places =
            points.with(block, |points| scene.contains(points.ignore_surface(nearness.view())))?;
        part.flags(INSIDE, places.iter().map(|place| place.is_contained()));
        part.flags(ON_SURFACE, places.iter().map(|&place| place == Containment::OnSurface));
        Ok(places.report())
    })
}

#[pyfunction]
pub fn winding_number<'py>(
    scene: &Scene,
    call: PointCall<'py>,
    tolerance: Option<f64>,
) -> Answer<'py> {
    let mut batch = Batch::new(call.1.py());
    let (mut points, state) = (PointArguments::new(&mut batch, &call)?, scene.read(batch.py)?);
    points.aim(&mut batch, &state, 8 * REAL_ROWS)?;
    let scene = &state.scene;
    batch.answer(&[WINDING], |block, part| {
        let windings = points.with(block, |points| {
            scene.winding_number(tolerance.map_or(points, |it| points.tolerance(it)))
        })?;
        part.reals(WINDING, windings.values());
        Ok(windings.report())
    })
}

#[pyfunction]
pub fn nearest<'py>(
    scene: &Scene,
    call: PointCall<'py>,
    signed: &Bound<PyAny>,
    max_distance: Option<&Bound<PyAny>>,
    details: &Bound<PyAny>,
) -> Answer<'py> {
    let mut batch = Batch::new(call.1.py());
    let (mut points, signed) = (PointArguments::new(&mut batch, &call)?, flag("signed", signed)?);
    let limits = max_distance.map(|it| batch.scalars("max_distance", it)).transpose()?;
    let state = scene.read(batch.py)?;
    points.aim(&mut batch, &state, REAL_ROWS)?;
    let scene = &state.scene;
    let mut columns = state.naming.with_instance(&[FOUND, DISTANCE, PRIMITIVE, OBJECT, POINT]);
    let details = if flag("details", details)? {
        batch.add_topology(&state)?;
        columns.extend([NORMAL, UV]);
        Details::NORMAL | Details::UV
    } else {
        Details::NONE
    };
    batch.answer(&columns, |block, part| {
        let limits = Reals::read_any(&limits, block)?;
        let nearest = points.with(block, |points| {
            let points = limits.as_ref().map_or(points, |it| points.max_distance(it.scalars()));
            scene.nearest(points.signed(signed).details(details))
        })?;
        part.flags(FOUND, nearest.primitives().iter().map(|&primitive| primitive != NONE));
        part.reals(DISTANCE, nearest.distances());
        part.copy(PRIMITIVE, nearest.primitives());
        part.copy(OBJECT, nearest.objects());
        part.copy(INSTANCE, nearest.instances().unwrap_or_default());
        part.reals(POINT, nearest.points());
        if let (Some(normals), Some(uvs)) = (nearest.normals(), nearest.uvs()) {
            part.reals(NORMAL, normals);
            part.reals(UV, uvs);
        }
        Ok(nearest.report())
    })
}

/// Each point's `count`, and flat columns with a row for each primitive. All points are one block, so that the library
/// can refuse an answer that cannot fit.
#[pyfunction]
pub fn within<'py>(scene: &Scene, call: PointCall<'py>, radius: &Bound<PyAny>) -> Answer<'py> {
    let mut batch = Batch::new(call.1.py());
    let (mut points, radii) =
        (PointArguments::new(&mut batch, &call)?, batch.scalars("radius", radius)?);
    let state = scene.read(batch.py)?;
    points.aim(&mut batch, &state, usize::MAX)?;
    let scene = &state.scene;
    let (answer, blocks) = batch.answer_and_keep(&[COUNT], |block, part| {
        let radii = radii.read(block)?;
        let nearby = points.with(block, |points| scene.within(points, radii.scalars()))?;
        part.write(COUNT, nearby.offsets().windows(2).map(|ends| (ends[1] - ends[0]) as u32));
        Ok((nearby.report(), nearby))
    })?;
    let (nearby, rows) = (&blocks[0], blocks[0].primitives().len());
    let columns = state
        .naming
        .with_instance(&[PRIMITIVE, OBJECT][..1 + usize::from(nearby.objects().is_some())]);
    let mut table = Table::new(batch.py, &[rows], batch.precision, &columns)?;
    let mut part = table.whole(rows);
    part.copy(PRIMITIVE, nearby.primitives());
    part.copy(OBJECT, nearby.objects().unwrap_or_default());
    part.copy(INSTANCE, nearby.instances().unwrap_or_default());
    answer.update(table.into_dict()?.as_mapping())?;
    Ok(answer)
}
