//! The options that say which surface a point is on.

use bulkcast::Result;
use pyo3::prelude::*;

use crate::batch::Batch;
use crate::input::{Block, RealRows, Reals};

/// As a whole array (`Reals`), or a block's part of it (`RealRows`).
pub enum Nearness<R = Reals> {
    Switch(bool),
    Distances(R),
}

impl Nearness {
    /// Reads `True`, `False` or distances. `None` leaves it as it is.
    pub fn take(
        &mut self,
        batch: &mut Batch,
        name: &'static str,
        value: &Bound<PyAny>,
    ) -> PyResult<()> {
        if let Ok(is_on) = value.extract() {
            *self = Self::Switch(is_on);
        } else if !value.is_none() {
            // Distances have no say in the type of the results.
            let precision = batch.precision;
            *self = Self::Distances(batch.scalars(name, value)?);
            batch.precision = precision;
        }
        Ok(())
    }

    pub fn read(&self, block: &Block) -> Result<Nearness<RealRows<'_>>> {
        match self {
            &Self::Switch(is_on) => Ok(Nearness::Switch(is_on)),
            Self::Distances(distances) => distances.read(block).map(Nearness::Distances),
        }
    }
}

impl Nearness<RealRows<'_>> {
    pub fn view(&self) -> bulkcast::Nearness<'_> {
        match self {
            &Self::Switch(is_on) => is_on.into(),
            Self::Distances(distances) => distances.scalars().into(),
        }
    }

    pub fn into_owned(self) -> Result<Nearness<RealRows<'static>>> {
        match self {
            Self::Switch(is_on) => Ok(Nearness::Switch(is_on)),
            Self::Distances(distances) => distances.into_owned().map(Nearness::Distances),
        }
    }
}
