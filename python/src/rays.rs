//! The arguments that all ray queries share.

use bulkcast::{Rays, Sides};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::batch::Batch;
use crate::error::{choose, flag, unknown_option};
use crate::input::{Block, RealRows, Reals};
use crate::threads::Plan;
use crate::visibility::{Visibility, with_visibility};

/// Origins, directions or `None`, and the keywords of `RayOptions`.
pub type RayCall<'py> = (Bound<'py, PyAny>, Option<Bound<'py, PyAny>>, Bound<'py, PyDict>);

pub const SIDES: [(&str, Sides); 3] =
    [("both", Sides::Both), ("front", Sides::Front), ("back", Sides::Back)];

/// What each ray meets on its own, as whole arrays (`Reals`) or a block's part of them (`RealRows`).
pub struct Lines<R> {
    origins: R,
    /// Directions, or the ends of segments.
    heads: R,
    are_segments: bool,
    tmin: Option<R>,
    tmax: Option<R>,
    sides: Sides,
    solid: bool,
}

pub struct RayArguments {
    lines: Lines<Reals>,
    pub visibility: Visibility,
}

impl RayArguments {
    pub fn new(batch: &mut Batch, (origins, directions, options): &RayCall) -> PyResult<Self> {
        let origins = batch.points("origins", origins)?;
        let directions =
            directions.as_ref().map(|it| batch.points("directions", it)).transpose()?;
        let (mut ends, mut tmin, mut tmax) = (None, None, None);
        let (mut sides, mut solid, mut visibility) = (Sides::Both, false, Visibility::default());
        for (name, value) in options {
            let given = Some(&value).filter(|value| !value.is_none());
            match name.extract()? {
                "ends" => ends = given.map(|it| batch.points("ends", it)).transpose()?,
                "tmin" => tmin = given.map(|it| batch.scalars("tmin", it)).transpose()?,
                "tmax" => tmax = given.map(|it| batch.scalars("tmax", it)).transpose()?,
                "sides" => sides = choose("sides", &value, &SIDES)?,
                "solid" => solid = flag("solid", &value)?,
                name if visibility.take(batch, name, &value)? => {}
                name => return Err(unknown_option(name)),
            }
        }
        let (heads, are_segments) = match (directions, ends) {
            (Some(directions), None) => (directions, false),
            (None, Some(ends)) => (ends, true),
            _ => return Err(PyTypeError::new_err("give either `directions` or `ends`")),
        };
        let lines = Lines { origins, heads, are_segments, tmin, tmax, sides, solid };
        Ok(Self { lines, visibility })
    }

    /// Whether the rays seem to share a start, a direction or an end, over more than an ordinary block.
    pub fn seem_related(&self, batch: &Batch) -> bool {
        let (Lines { origins, heads, .. }, rows) = (&self.lines, [0, Plan::CPU.block_rows]);
        batch.rows > rows[1] && [origins, heads].iter().any(|it| it.repeats(&batch.shape, rows))
    }

    /// Lends a block's rays to `query`. Returns its answer, and the numbers that it read.
    pub fn with<A>(
        &self,
        block: &Block,
        query: impl FnOnce(Rays) -> bulkcast::Result<A>,
    ) -> bulkcast::Result<(A, Lines<RealRows<'_>>)> {
        let Lines { origins, heads, tmin, tmax, .. } = &self.lines;
        let [tmin, tmax] = [tmin, tmax].map(|end| end.as_ref().map(|end| end.read(block)));
        let lines = self.lines.with_numbers(origins.read(block), heads.read(block), tmin, tmax);
        let visibility = self.visibility.read(block);
        Ok((query(with_visibility!(lines.rays(), visibility))?, lines))
    }
}

impl<R> Lines<R> {
    fn with_numbers<S>(&self, origins: S, heads: S, tmin: Option<S>, tmax: Option<S>) -> Lines<S> {
        let Self { are_segments, sides, solid, .. } = *self;
        Lines { origins, heads, are_segments, tmin, tmax, sides, solid }
    }
}

impl Lines<RealRows<'_>> {
    pub fn rays(&self) -> Rays<'_> {
        let (origins, heads) = (self.origins.points(), self.heads.points());
        let new = if self.are_segments { Rays::segments } else { Rays::new };
        let rays = new(origins, heads).sides(self.sides).solid(self.solid);
        let rays = self.tmin.as_ref().map_or(rays, |tmin| rays.tmin(tmin.scalars()));
        self.tmax.as_ref().map_or(rays, |tmax| rays.tmax(tmax.scalars()))
    }

    pub fn into_owned(self) -> Lines<RealRows<'static>> {
        let Self { origins, heads, are_segments, tmin, tmax, sides, solid } = self;
        let [origins, heads] = [origins, heads].map(RealRows::into_owned);
        let [tmin, tmax] = [tmin, tmax].map(|end| end.map(RealRows::into_owned));
        Lines { origins, heads, are_segments, tmin, tmax, sides, solid }
    }
}
