//! The results of pushing movers out of overlaps.

use crate::error::Result;
use crate::geom::Floats;
use crate::query::{Answers, Buffer, Report, Skipped, Spread};

/// What became of a mover that was to be pushed out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Push {
    /// It overlapped nothing, and stays.
    #[default]
    NotNeeded,
    /// It has been moved to where it overlaps nothing.
    Freed,
    /// No free position was found, and it stays.
    Stuck,
}

/// Where each mover is after being [pushed out](crate::Scene::push_out).
#[derive(Clone, Debug, Default)]
pub struct Pushes {
    pub(crate) ends: Floats,
    pub(super) outcomes: Answers<Push>,
}

impl Pushes {
    /// The number of movers.
    pub fn len(&self) -> usize {
        self.outcomes.len()
    }

    /// Whether there are no movers.
    pub fn is_empty(&self) -> bool {
        self.outcomes.is_empty()
    }

    /// What became of the mover in `row`, and where it is. Coordinates in `f32` are widened exactly.
    pub fn get(&self, row: usize) -> Option<(Push, [f64; 3])> {
        self.outcomes.get(row).copied().zip(self.ends.row(row))
    }

    /// What became of each mover, and where it is.
    pub fn iter(&self) -> impl Iterator<Item = (Push, [f64; 3])> + '_ {
        (0..).map_while(|row| self.get(row))
    }

    /// Three coordinates of where each mover is.
    pub fn ends(&self) -> &Floats {
        &self.ends
    }

    /// What became of each mover.
    pub fn outcomes(&self) -> &[Push] {
        &self.outcomes
    }

    /// How the overlap tests ran.
    pub fn report(&self) -> Report {
        self.outcomes.report()
    }
}

impl Spread for Pushes {
    fn spread(&mut self, skipped: &Skipped) -> Result<()> {
        self.ends.resize(self.ends.precision(), 3 * skipped.rows)?;
        skipped.spread_floats(&mut self.ends, f64::NAN);
        self.outcomes.spread(skipped)
    }
}

impl Buffer for Pushes {
    fn clear(&mut self) {
        self.ends.clear();
        self.outcomes.clear();
    }

    fn report_mut(&mut self) -> &mut Report {
        self.outcomes.report_mut()
    }
}
