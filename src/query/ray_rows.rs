//! A batch made from some rows of another.

use super::Rays;
use crate::error::Result;
use crate::geom::{Floats, Points, Scalars};
use crate::scene::VisibilityRows;

/// The memory for that. Each column keeps its precision, and one value for all rows stays so.
#[derive(Default)]
pub(crate) struct RayRows {
    /// The origins' coordinates, the range and the distances.
    numbers: [Floats; 7],
    visibility: VisibilityRows,
}

impl RayRows {
    /// These `rows` of all but the heads of `rays`.
    pub fn gather<'a>(&'a mut self, rays: &Rays<'a>, rows: &[usize]) -> Result<Rays<'a>> {
        let Rays { origins: Points([x, y, z]), tmin, tmax, nearness: [start, end], .. } = *rays;
        let distances = [start, end].map(|it| it.distances().unwrap_or(Scalars::constant(0.0)));
        let mut columns = [x, y, z, tmin, tmax, distances[0], distances[1]];
        for (column, copy) in columns.iter_mut().zip(&mut self.numbers) {
            if column.len().is_some() {
                copy.resize(column.precision(), rows.len())?
                    .fill(rows.iter().map(|&row| column.get(row)));
                *column = Scalars::from(&*copy);
            }
        }
        self.visibility.gather(&rays.visibility, rows.iter().copied())?;
        let [x, y, z, tmin, tmax, at_start, at_end] = columns;
        let (origins, nearness) =
            (Points([x, y, z]), [start.map(|_| at_start), end.map(|_| at_end)]);
        Ok(Rays { origins, tmin, tmax, nearness, visibility: self.visibility.columns(), ..*rays })
    }
}
