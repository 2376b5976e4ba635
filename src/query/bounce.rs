//! The points that rays continue from.

use crate::error::Result;
use crate::geom::{Floats, Precision};
use crate::memory;
use crate::vector::Vec3;

/// The rays that have a [bounce origin](crate::Scene::bounce_origins), and those origins. Other rays
/// are left out, so [`points`](Self::points) can go straight into the next query.
#[derive(Clone, Debug, Default)]
pub struct BounceOrigins {
    rows: Vec<usize>,
    points: Floats,
}

impl BounceOrigins {
    /// The number of origins.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether no ray has an origin.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// For each origin, the row of its ray and hit. The rows increase.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// Three finite coordinates for each origin, in the precision of the hits.
    pub fn points(&self) -> &Floats {
        &self.points
    }

    /// Each origin's row and point. Coordinates in `f32` are widened exactly.
    pub fn iter(&self) -> impl Iterator<Item = (usize, [f64; 3])> + '_ {
        self.rows.iter().enumerate().filter_map(|(at, &row)| Some((row, self.points.row(at)?)))
    }

    pub(crate) fn new(by_row: &[Option<Vec3>], precision: Precision) -> Result<Self> {
        let rows = memory::collect((0..by_row.len()).filter(|&row| by_row[row].is_some()))?;
        let mut points = Floats::default();
        points.resize(precision, 3 * rows.len())?.fill(by_row.iter().flatten().flatten().copied());
        Ok(Self { rows, points })
    }
}
