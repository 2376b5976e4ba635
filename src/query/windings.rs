//! Winding numbers.

use super::{Buffer, Report, Skipped, Spread};
use crate::error::Result;
use crate::geom::{Floats, FloatsMut, Precision};

/// The winding number of each point.
#[derive(Clone, Debug, Default)]
pub struct WindingNumbers {
    values: Floats,
    report: Report,
}

impl WindingNumbers {
    /// One for each point; NaN where that is on a mesh.
    pub fn values(&self) -> &Floats {
        &self.values
    }

    /// How the query ran.
    pub fn report(&self) -> Report {
        self.report
    }

    pub(crate) fn resize(&mut self, rows: usize, precision: Precision) -> Result<FloatsMut<'_>> {
        self.values.resize(precision, rows)
    }
}

impl Spread for WindingNumbers {
    fn spread(&mut self, skipped: &Skipped) -> Result<()> {
        self.resize(skipped.rows, self.values.precision())?;
        skipped.spread_floats(&mut self.values, f64::NAN);
        Ok(())
    }
}

impl Buffer for WindingNumbers {
    fn clear(&mut self) {
        self.values.clear();
    }

    fn report_mut(&mut self) -> &mut Report {
        &mut self.report
    }
}
