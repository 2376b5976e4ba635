//! The results of moves and slides.

use crate::error::Result;
use crate::geom::Floats;
use crate::memory::try_resize;
use crate::query::{Buffer, Impact, Impacts, Ragged, Report, Skipped, Spread};

/// How one mover's move or slide went. Values that were computed in `f32` are widened exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Move {
    /// Where it ends.
    pub end: [f64; 3],
    /// What the straight way to its target hits first.
    pub impact: Option<Impact>,
    /// Whether it started in an overlap with something that its sides do not let it leave.
    pub overlapped: bool,
    /// Whether a slide was cut short by [`Motion::max_slides`](crate::Motion::max_slides), or by
    /// dozens of different planes that all touch it at once.
    pub exhausted: bool,
}

/// Something that stopped or turned a mover.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The object's position in the scene.
    pub object: u32,
    /// The [instance](crate::Object::instances)'s row among its object's poses; 0 if the object has none.
    pub instance: u32,
    /// The primitive's row in its object.
    pub primitive: u32,
    /// The unit normal, from the obstacle to the mover.
    pub normal: [f64; 3],
    /// Where the two touch, or would without a skin.
    pub point: [f64; 3],
}

/// Where each mover ends, how it got there, and what it touched. All but the report is the same on
/// every backend, bit for bit.
#[derive(Clone, Debug, Default)]
pub struct Moves {
    pub(crate) ends: Floats,
    pub(super) impacts: Impacts,
    pub(super) exhausted: Vec<bool>,
    pub(super) contacts: Ragged<Contact>,
    pub(super) corners: Ragged<[f64; 3]>,
}

impl Moves {
    /// The number of movers.
    pub fn len(&self) -> usize {
        self.exhausted.len()
    }

    /// Whether there are no movers.
    pub fn is_empty(&self) -> bool {
        self.exhausted.is_empty()
    }

    /// The move in `row`, if there is such a row.
    pub fn get(&self, row: usize) -> Option<Move> {
        (row < self.len()).then(|| self.row(row))
    }

    /// Each row's move.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Move> + '_ {
        (0..self.len()).map(|row| self.row(row))
    }

    fn row(&self, row: usize) -> Move {
        Move {
            end: self.ends.row(row).expect("every row has an end"),
            impact: self.impacts.get(row),
            overlapped: self.impacts.overlapped()[row],
            exhausted: self.exhausted[row],
        }
    }

    /// Three coordinates of where each mover ends. They can be the next step's positions as they are.
    pub fn ends(&self) -> &Floats {
        &self.ends
    }

    /// What a [sweep](crate::Scene::sweep) to each target finds, and which movers started overlapping.
    pub fn impacts(&self) -> &Impacts {
        &self.impacts
    }

    /// Whether each slide was [cut short](Move::exhausted).
    pub fn exhausted(&self) -> &[bool] {
        &self.exhausted
    }

    /// What stopped or turned the mover in `row`, in order. A surface that it follows is listed again
    /// wherever it meets another.
    pub fn contacts(&self, row: usize) -> &[Contact] {
        self.contacts.get(row)
    }

    /// The points of the path in `row` between its start and its end. A sweep along each leg misses.
    pub fn corners(&self, row: usize) -> &[[f64; 3]] {
        self.corners.get(row)
    }

    /// How the sweeps ran. A mover with several that were refined counts as several rows, up to the
    /// number of movers.
    pub fn report(&self) -> Report {
        self.impacts.report()
    }
}

impl Spread for Moves {
    fn spread(&mut self, skipped: &Skipped) -> Result<()> {
        self.ends.resize(self.ends.precision(), 3 * skipped.rows)?;
        skipped.spread_floats(&mut self.ends, f64::NAN);
        try_resize(&mut self.exhausted, skipped.rows, false)?;
        skipped.spread(&mut self.exhausted, false);
        self.impacts.spread(skipped)?;
        self.contacts.spread(skipped)?;
        self.corners.spread(skipped)
    }
}

impl Buffer for Moves {
    fn clear(&mut self) {
        self.ends.clear();
        self.impacts.clear();
        self.exhausted.clear();
        self.contacts.clear();
        self.corners.clear();
    }

    fn report_mut(&mut self) -> &mut Report {
        self.impacts.report_mut()
    }
}
