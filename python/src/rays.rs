//! The arguments that all ray queries share.

use bulkcast::{Rays, Sides};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::batch::Batch;
use crate::error::{choose, flag, unknown_option};
use crate::input::{Block, RealRows, Reals};
use crate::nearness::Nearness;
use crate::threads::Plan;
use crate::visibility::{Visibility, with_visibility};

/// Origins, directions or `None`, and the keywords of `RayOptions`.
pub type RayCall<'py> = (Bound<'py, PyAny>, Option<Bound<'py, PyAny>>, Bound<'py, PyDict>);

pub const SIDES: [(&str, Sides); 3] =
    [("both", Sides::Both), ("front", Sides::Front), ("back", Sides::Back)];

/// Which hits each ray keeps, as whole arrays (`Reals`) or a block's part of them (`RealRows`).
pub struct Rules<R = Reals> {
    /// `tmin` and `tmax`.
    pub range: [Option<R>; 2],
    /// At the start and at the end.
    pub nearness: [Nearness<R>; 2],
    pub sides: Sides,
    pub solid: bool,
    pub skip_invalid: bool,
}

/// What each ray meets on its own, likewise.
pub struct Lines<R> {
    origins: R,
    /// Directions, or the ends of segments.
    heads: R,
    are_segments: bool,
    rules: Rules<R>,
}

pub struct RayArguments {
    lines: Lines<Reals>,
    pub visibility: Visibility,
}

/// Gives a block's rules to its rays or its exposure, whose methods are alike.
macro_rules! with_rules {
    ($rows:expr, $rules:expr) => {{
        let Rules { range: [tmin, tmax], nearness: [start, end], sides, solid, skip_invalid } =
            &$rules;
        let rows = $rows
            .sides(*sides)
            .solid(*solid)
            .skip_invalid(*skip_invalid)
            .start_on_surface(start.view())
            .end_on_surface(end.view());
        let rows = tmin.as_ref().map_or(rows, |tmin| rows.tmin(tmin.scalars()));
        tmax.as_ref().map_or(rows, |tmax| rows.tmax(tmax.scalars()))
    }};
}

pub(crate) use with_rules;

impl Rules {
    /// The defaults, for rays that start and end `on_surface` or not.
    pub fn new(on_surface: [bool; 2]) -> Self {
        Self {
            range: [None, None],
            nearness: on_surface.map(Nearness::Switch),
            sides: Sides::Both,
            solid: false,
            skip_invalid: false,
        }
    }

    /// Reads a keyword, and says whether it is one of these.
    pub fn take(&mut self, batch: &mut Batch, name: &str, value: &Bound<PyAny>) -> PyResult<bool> {
        match name {
            "tmin" | "tmax" if value.is_none() => {}
            "tmin" => self.range[0] = Some(batch.scalars("tmin", value)?),
            "tmax" => self.range[1] = Some(batch.scalars("tmax", value)?),
            "start_on_surface" => self.nearness[0].take(batch, "start_on_surface", value)?,
            "end_on_surface" => self.nearness[1].take(batch, "end_on_surface", value)?,
            "sides" => self.sides = choose("sides", value, &SIDES)?,
            "solid" => self.solid = flag("solid", value)?,
            "skip_invalid" => self.skip_invalid = flag("skip_invalid", value)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn read(&self, block: &Block) -> bulkcast::Result<Rules<RealRows<'_>>> {
        let Self { range: [tmin, tmax], nearness: [start, end], sides, solid, skip_invalid } = self;
        let range = [Reals::read_any(tmin, block)?, Reals::read_any(tmax, block)?];
        let nearness = [start.read(block)?, end.read(block)?];
        Ok(Rules { range, nearness, sides: *sides, solid: *solid, skip_invalid: *skip_invalid })
    }
}

impl RayArguments {
    pub fn new(batch: &mut Batch, (origins, directions, options): &RayCall) -> PyResult<Self> {
        let origins = batch.points("origins", origins)?;
        let directions =
            directions.as_ref().map(|it| batch.points("directions", it)).transpose()?;
        let (mut ends, mut rules, mut visibility) =
            (None, Rules::new([false; 2]), Visibility::default());
        for (name, value) in options {
            match name.extract()? {
                "ends" if value.is_none() => {}
                "ends" => ends = Some(batch.points("ends", &value)?),
                name if rules.take(batch, name, &value)?
                    || visibility.take(batch, name, &value)? => {}
                name => return Err(unknown_option(name)),
            }
        }
        let (heads, are_segments) = match (directions, ends) {
            (Some(directions), None) => (directions, false),
            (None, Some(ends)) => (ends, true),
            _ => return Err(PyTypeError::new_err("give either `directions` or `ends`")),
        };
        Ok(Self { lines: Lines { origins, heads, are_segments, rules }, visibility })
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
        let &Lines { ref origins, ref heads, are_segments, ref rules } = &self.lines;
        let lines = Lines {
            origins: origins.read(block)?,
            heads: heads.read(block)?,
            are_segments,
            rules: rules.read(block)?,
        };
        let visibility = self.visibility.read(block)?;
        Ok((query(with_visibility!(lines.rays(), visibility))?, lines))
    }
}

impl Lines<RealRows<'_>> {
    pub fn rays(&self) -> Rays<'_> {
        let new = if self.are_segments { Rays::segments } else { Rays::new };
        with_rules!(new(self.origins.points(), self.heads.points()), self.rules)
    }

    pub fn into_owned(self) -> bulkcast::Result<Lines<RealRows<'static>>> {
        let Self {
            origins,
            heads,
            are_segments,
            rules: Rules { range, nearness, sides, solid, skip_invalid },
        } = self;
        let [tmin, tmax] = range.map(|end| end.map(RealRows::into_owned).transpose());
        let [start, end] = nearness.map(Nearness::into_owned);
        let rules =
            Rules { range: [tmin?, tmax?], nearness: [start?, end?], sides, solid, skip_invalid };
        Ok(Lines {
            origins: origins.into_owned()?,
            heads: heads.into_owned()?,
            are_segments,
            rules,
        })
    }
}
