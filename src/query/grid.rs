//! Points that are given as a grid, and taking any batch of points a block at a time.

use std::ops::Range;

use super::{PointQuery, Report};
use crate::error::{Error, Fault, Result, check_finite};
use crate::geom::{Floats, Points};
use crate::memory::try_reserve;
use crate::parallel::Split;
use crate::vector::Vec3;

/// The points of a block, for the CPU and for a device.
pub(crate) const CPU_POINTS: usize = 1 << 16;
pub(crate) const DEVICE_POINTS: usize = 1 << 20;
const AXES: [&str; 3] = ["x", "y", "z"];

impl<'a> PointQuery<'a> {
    /// The number of points along each axis, if they are a grid.
    pub(crate) fn grid_shape(&self) -> Option<[usize; 3]> {
        self.is_grid.then(|| self.points.0.map(|axis| axis.len().unwrap_or(1)))
    }

    /// The point in `row`, unchecked.
    pub(crate) fn point(&self, row: usize) -> Vec3 {
        let Some([_, ny, nz]) = self.grid_shape() else { return self.points.get(row) };
        let [x, y, z] = &self.points.0;
        [x.get(row / nz / ny), y.get(row / nz % ny), z.get(row % nz)]
    }

    /// The coordinates along each axis, if they are a grid that is valid.
    pub(crate) fn grid_axes(&self) -> Result<Option<[Vec<f64>; 3]>> {
        let Some(shape) = self.grid_shape() else { return Ok(None) };
        let mut axes: [Vec<f64>; 3] = Default::default();
        for (at, axis) in axes.iter_mut().enumerate() {
            if shape[at] >= u32::MAX as usize {
                return Err(Error::TooLarge(format!(
                    "`{}` has {} coordinates",
                    AXES[at], shape[at]
                )));
            }
            try_reserve(axis, shape[at])?;
            for row in 0..shape[at] {
                let value = self.points.0[at].get(row);
                check_finite(&[value], AXES[at], row)?;
                if axis.last().is_some_and(|&last| value < last) {
                    return Err(Fault::Descending(value).at(AXES[at], row));
                }
                axis.push(value);
            }
        }
        Ok(Some(axes))
    }

    /// Whether they are a grid whose points all have the same options, and ignore no surface.
    pub(crate) fn is_plain_grid(&self) -> bool {
        self.is_grid && !self.ignore_surface.is_on() && self.option_lens().all(|it| it.1.is_none())
    }

    /// Some rows of points that are no grid, or of a grid's options.
    pub(crate) fn slice(&self, rows: Range<usize>) -> Self {
        let points = if self.is_grid {
            self.points
        } else {
            Points(self.points.0.map(|it| it.slice(&rows)))
        };
        Self {
            points,
            ignore_surface: self.ignore_surface.map(|it| it.slice(&rows)),
            max_distance: self.max_distance.slice(&rows),
            visibility: self.visibility.slice(&rows),
            ..*self
        }
    }

    /// Answers its rows by `run`, which gets up to `size` points that are written out.
    pub(crate) fn in_blocks<S: Split>(
        &self,
        mut out: S,
        size: usize,
        run: &dyn Fn(&PointQuery, S) -> Result<Report>,
    ) -> Result<Report> {
        let (mut start, mut report, mut numbers) = (0, Report::default(), Floats::default());
        loop {
            let len = out.rows().min(size);
            let (mut block, (head, tail)) = (self.slice(start..start + len), out.split_at(len));
            if let Some([_, ny, nz]) = self.grid_shape() {
                let mut table = numbers.resize(self.points.precision(), 3 * len)?;
                for (at, row) in (start..start + len).enumerate() {
                    let [x, y, z] = &self.points.0;
                    table.set(at, [x.get(row / nz / ny), y.get(row / nz % ny), z.get(row % nz)]);
                }
                block = PointQuery { points: (&numbers).into(), is_grid: false, ..block };
            }
            let part =
                run(&PointQuery { monitor: None, ..block }, head).map_err(|error| match error {
                    Error::Invalid { array, row, fault } => fault.at(array, start + row),
                    _ => error,
                })?;
            self.advance(len)?;
            (start, out, report) = (start + len, tail, report.then(part));
            if out.rows() == 0 {
                return Ok(report);
            }
        }
    }
}
