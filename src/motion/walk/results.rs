//! The results of walks.

use crate::error::Result;
use crate::geom::Floats;
use crate::memory::try_resize;
use crate::motion::{Contact, Push};
use crate::query::{Answers, Buffer, Ragged, Report, Skipped, Spread};

/// How one mover's walk went. Values that were computed in `f32` are widened exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Walk {
    /// Where it ends.
    pub end: [f64; 3],
    /// What it stands on there. The normal is that of the face, even where the mover rests on its edge.
    pub ground: Option<Contact>,
    /// Whether it had to be pushed out first. One that is [stuck](Push::Stuck) stays where it is.
    pub push: Push,
}

/// Where each walker ends, what it stands on, and what it bumped into. All but the report is the same on every
/// backend, bit for bit.
#[derive(Clone, Debug, Default)]
pub struct Walks {
    pub(crate) ends: Floats,
    pub(super) grounds: Vec<Option<Contact>>,
    pub(super) pushes: Answers<Push>,
    pub(super) contacts: Ragged<Contact>,
}

impl Walks {
    /// The number of movers.
    pub fn len(&self) -> usize {
        self.grounds.len()
    }

    /// Whether there are no movers.
    pub fn is_empty(&self) -> bool {
        self.grounds.is_empty()
    }

    /// The walk in `row`, if there is such a row.
    pub fn get(&self, row: usize) -> Option<Walk> {
        (row < self.len()).then(|| self.row(row))
    }

    /// Each row's walk.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Walk> + '_ {
        (0..self.len()).map(|row| self.row(row))
    }

    fn row(&self, row: usize) -> Walk {
        Walk {
            end: self.ends.row(row).expect("every row has an end"),
            ground: self.grounds[row],
            push: self.pushes[row],
        }
    }

    /// Three coordinates of where each mover ends. They can be the next step's positions as they are.
    pub fn ends(&self) -> &Floats {
        &self.ends
    }

    /// The [ground](Walk::ground) of each mover, if it stands on any.
    pub fn grounds(&self) -> &[Option<Contact>] {
        &self.grounds
    }

    /// Whether each mover was [pushed out](Walk::push) first.
    pub fn pushes(&self) -> &[Push] {
        &self.pushes
    }

    /// The walls, ceilings and steep slopes that the mover in `row` bumped into, each once. A step that it climbed is
    /// none of them.
    pub fn contacts(&self, row: usize) -> &[Contact] {
        self.contacts.get(row)
    }

    /// How the sweeps ran, as [`Moves::report`](crate::Moves::report) counts.
    pub fn report(&self) -> Report {
        self.pushes.report()
    }
}

impl Spread for Walks {
    fn spread(&mut self, skipped: &Skipped) -> Result<()> {
        self.ends.resize(self.ends.precision(), 3 * skipped.rows)?;
        skipped.spread_floats(&mut self.ends, f64::NAN);
        try_resize(&mut self.grounds, skipped.rows, None)?;
        skipped.spread(&mut self.grounds, None);
        self.pushes.spread(skipped)?;
        self.contacts.spread(skipped)
    }
}

impl Buffer for Walks {
    fn clear(&mut self) {
        self.ends.clear();
        self.grounds.clear();
        self.pushes.clear();
        self.contacts.clear();
    }

    fn report_mut(&mut self) -> &mut Report {
        self.pushes.report_mut()
    }
}
