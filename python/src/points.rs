//! The queries that take points.

use bulkcast::{Containment, FillRule, NONE, PointQuery};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::batch::Batch;
use crate::error::{choose, flag, unknown_option};
use crate::hits::{INSTANCE, OBJECT, POINT, PRIMITIVE};
use crate::input::{Block, Reals};
use crate::nearness::Nearness;
use crate::scene::Scene;
use crate::table::{Column, Kind};
use crate::visibility::{Visibility, with_visibility};

const INSIDE: Column = Column::new("inside", Kind::Flag);
const ON_SURFACE: Column = Column::new("on_surface", Kind::Flag);
const FOUND: Column = Column::new("found", Kind::Flag);
const DISTANCE: Column = Column::new("distance", Kind::Real);

const RULES: [(&str, FillRule); 2] =
    [("even-odd", FillRule::EvenOdd), ("nonzero", FillRule::NonZero)];

/// Points, a fill rule, and the keywords of `PointOptions`.
type PointCall<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>, Bound<'py, PyDict>);

struct PointArguments {
    points: Reals,
    rule: FillRule,
    visibility: Visibility,
}

impl PointArguments {
    fn new(batch: &mut Batch, (points, rule, options): &PointCall) -> PyResult<Self> {
        let (points, rule) = (batch.points("points", points)?, choose("rule", rule, &RULES)?);
        let mut visibility = Visibility::default();
        for (name, value) in options {
            let name = name.extract()?;
            if !visibility.take(batch, name, &value)? {
                return Err(unknown_option(name));
            }
        }
        Ok(Self { points, rule, visibility })
    }

    /// Lends a block's points to `query`.
    fn with<A>(&self, block: &Block, query: impl FnOnce(PointQuery) -> A) -> A {
        let (points, visibility) = (self.points.read(block), self.visibility.read(block));
        query(with_visibility!(PointQuery::new(points.points()).rule(self.rule), visibility))
    }
}

#[pyfunction]
pub fn locate<'py>(
    scene: &Scene,
    call: PointCall<'py>,
    ignore_surface: &Bound<PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    let mut batch = Batch::new(call.0.py());
    let (points, mut nearness) = (PointArguments::new(&mut batch, &call)?, Nearness::Switch(false));
    nearness.take(&mut batch, "ignore_surface", ignore_surface)?;
    let state = scene.read(batch.py);
    points.visibility.check(&state)?;
    batch.aim_at(&state)?;
    let scene = &state.scene;
    batch.answer(&[INSIDE, ON_SURFACE], |block, part| {
        let nearness = nearness.read(block);
        let places =
            points.with(block, |points| scene.contains(points.ignore_surface(nearness.view())))?;
        part.flags(INSIDE, places.iter().map(|place| place.is_contained()));
        part.flags(ON_SURFACE, places.iter().map(|&place| place == Containment::OnSurface));
        Ok(places.report())
    })
}

#[pyfunction]
pub fn nearest<'py>(
    scene: &Scene,
    call: PointCall<'py>,
    signed: &Bound<PyAny>,
    max_distance: Option<&Bound<PyAny>>,
) -> PyResult<Bound<'py, PyDict>> {
    let mut batch = Batch::new(call.0.py());
    let (points, signed) = (PointArguments::new(&mut batch, &call)?, flag("signed", signed)?);
    let limits = max_distance.map(|it| batch.scalars("max_distance", it)).transpose()?;
    let state = scene.read(batch.py);
    points.visibility.check(&state)?;
    batch.aim_at(&state)?;
    let scene = &state.scene;
    let columns = state.naming.with_instance(&[FOUND, DISTANCE, PRIMITIVE, OBJECT, POINT]);
    batch.answer(&columns, |block, part| {
        let limits = limits.as_ref().map(|limits| limits.read(block));
        let nearest = points.with(block, |points| {
            let points = limits.as_ref().map_or(points, |it| points.max_distance(it.scalars()));
            scene.nearest(points.signed(signed))
        })?;
        part.flags(FOUND, nearest.primitives().iter().map(|&primitive| primitive != NONE));
        part.reals(DISTANCE, nearest.distances());
        part.copy(PRIMITIVE, nearest.primitives());
        part.copy(OBJECT, nearest.objects());
        part.copy(INSTANCE, nearest.instances().unwrap_or_default());
        part.reals(POINT, nearest.points());
        Ok(nearest.report())
    })
}
