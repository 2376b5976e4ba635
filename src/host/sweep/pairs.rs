//! Drives sweeps as pairs: mover `i` against primitive `i`.

use super::search::impact;
use crate::error::{Error, Result};
use crate::geom::{MoverKind, NONE, Precision, Shapes, Sweeps};
use crate::host::in_tiles;
use crate::parallel::Split;
use crate::predicate::sweep::first_touch;
use crate::query::{Impact, ImpactsMut};

/// Sweeps and primitives with as many rows each.
pub(crate) struct SweepPairs<'a> {
    pub sweeps: Sweeps<'a>,
    pub shapes: Shapes<'a>,
    pub rows: usize,
    pub precision: Precision,
    /// 0 if one primitive stands for all rows, or else 1.
    primitive_step: u32,
}

impl<'a> SweepPairs<'a> {
    pub fn new(sweeps: &Sweeps<'a>, shapes: &Shapes<'a>) -> Result<Self> {
        let movers = &sweeps.movers;
        if matches!(movers.kind, MoverKind::Mesh(_)) {
            return Err(Error::argument("movers", "must be spheres or boxes to run as pairs"));
        }
        for (name, given) in
            [("masks", movers.masks.is_some()), ("ignore", movers.ignore.is_some())]
        {
            if given {
                return Err(Error::argument(name, "applies to scenes, not to pairs"));
            }
        }
        let precision = sweeps.precision().max(shapes.precision());
        let (sweeps, shapes, rows, primitive_step) = match (sweeps.rows()?, shapes.rows()?) {
            (expected, found) if expected == found => (*sweeps, *shapes, expected, 1),
            (1, rows) => (sweeps.broadcast(), *shapes, rows, 1),
            (rows, 1) => (*sweeps, shapes.broadcast(), rows, 0),
            (expected, found) => return Err(Error::Length { array: "shapes", expected, found }),
        };
        if rows >= NONE as usize {
            return Err(Error::TooLarge(format!("a batch holds fewer than {NONE} pairs")));
        }
        Ok(Self { sweeps, shapes, rows, precision, primitive_step })
    }

    /// Answers the rows from `start` on, as many as `out` has room for, with no filter.
    pub fn fill_exactly(&self, out: ImpactsMut, start: usize) -> Result<usize> {
        in_tiles(start, out, &|start, mut out: ImpactsMut| {
            for index in 0..out.rows() {
                out.set(index, self.examine(start + index)?);
            }
            Ok(0)
        })
    }

    fn examine(&self, row: usize) -> Result<Option<Impact>> {
        let (sweep, shape) = (self.sweeps.get(row), self.shapes.get(row));
        self.sweeps.check(row)?;
        shape.check(row)?;
        let place = (0, row as u32 * self.primitive_step);
        Ok(first_touch(&sweep, &shape).map(|touch| impact(&sweep, &shape, &touch, place)))
    }
}
