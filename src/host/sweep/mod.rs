//! Drives sweeps: tile by tile, from rows through a backend's search to results.

mod pairs;
mod search;
mod stage;

pub(crate) use pairs::{PairFilter, PairVerdicts, SweepPairs};
pub(crate) use search::Search;
pub(crate) use stage::{PAIR_BLOCK, StagedSweep, StagedSweepPairs};

use super::in_tiles;
use crate::error::{Result, check_index};
use crate::geom::{NONE, Sweeps, all_pass};
use crate::parallel::Split;
use crate::query::ImpactsMut;
use crate::scene::World;

/// A backend's search.
pub(crate) trait Sweeper: Sync {
    /// For each row of the tile in turn: [starts](Search::start) `search` on it, gives it every primitive
    /// that the mover could hit within its limit, and then calls `done`.
    fn sweep(&self, tile: &SweepTile, search: &mut Search, done: &mut dyn FnMut(&mut Search));
}

/// Where the results of sweeps go, which also says what is asked.
pub(crate) enum SweepSink<'a> {
    /// Any primitive that is touched first, within the accuracy of `t`.
    Impacts(ImpactsMut<'a>),
    /// The least (`t`, not overlapped, id) among all primitives that are hit: a function of the input
    /// alone, so the same on every backend.
    Settled(ImpactsMut<'a>),
    /// Whether anything is hit. The movers must stand still.
    Overlaps(&'a mut [bool]),
}

impl SweepSink<'_> {
    /// Answers the sweeps from row `start` on, as many as this has room for. Returns how many of them
    /// were refined.
    pub fn fill(
        self,
        world: &World,
        sweeps: &Sweeps,
        start: usize,
        sweeper: &impl Sweeper,
    ) -> Result<usize> {
        in_tiles(start, self, &|start, mut out: Self| {
            let tile = SweepTile::new(world, sweeps, start, out.rows())?;
            let mut search = Search::new(world, matches!(out, Self::Settled(_)));
            let mut refined = 0;
            sweeper.sweep(&tile, &mut search, &mut |search| {
                let index = search.row - start;
                match &mut out {
                    Self::Impacts(out) | Self::Settled(out) => out.set(index, search.impact()),
                    Self::Overlaps(out) => out[index] = search.hits(),
                }
                refined += usize::from(search.refined);
            });
            Ok(refined)
        })
    }
}

impl Split for SweepSink<'_> {
    fn rows(&self) -> usize {
        match self {
            Self::Impacts(out) | Self::Settled(out) => out.rows(),
            Self::Overlaps(out) => out.len(),
        }
    }

    fn split_at(self, row: usize) -> (Self, Self) {
        fn halves<S: Split, T>(out: S, row: usize, wrap: fn(S) -> T) -> (T, T) {
            let (head, tail) = out.split_at(row);
            (wrap(head), wrap(tail))
        }
        match self {
            Self::Impacts(out) => halves(out, row, Self::Impacts),
            Self::Settled(out) => halves(out, row, Self::Settled),
            Self::Overlaps(out) => halves(out, row, Self::Overlaps),
        }
    }
}

/// At most [`TILE`](super::TILE) valid sweeps, and the scene that they move in.
pub(crate) struct SweepTile<'a> {
    pub world: &'a World,
    pub sweeps: &'a Sweeps<'a>,
    /// The batch's row that the tile starts at.
    pub start: usize,
    pub len: usize,
}

impl<'a> SweepTile<'a> {
    /// Checks `len` sweeps from row `start` on.
    pub fn new(world: &'a World, sweeps: &'a Sweeps, start: usize, len: usize) -> Result<Self> {
        let tile = Self { world, sweeps, start, len };
        let has_options = sweeps.movers.ignore.is_some() || sweeps.movers.rotations.is_some();
        if has_options || !are_valid(sweeps, start, len) {
            (start..start + len).try_for_each(|row| tile.check(row))?;
        }
        Ok(tile)
    }

    fn check(&self, row: usize) -> Result<()> {
        self.sweeps.check(row)?;
        let Some((object, primitive)) = self.ignored(row) else { return Ok(()) };
        let bodies = &self.world.bodies.all;
        check_index(object as usize, bodies.len(), "ignore", row)?;
        check_index(primitive as usize, bodies[object as usize].len(), "ignore", row)
    }

    #[inline(always)]
    fn ignored(&self, row: usize) -> Option<(u32, u32)> {
        let (objects, primitives) = self.sweeps.movers.ignore?;
        Some((objects.get(row), primitives.get(row))).filter(|&(_, primitive)| primitive != NONE)
    }

    /// What the mover in a row of the batch can meet.
    #[inline(always)]
    pub fn sight(&self, row: usize) -> Sight {
        let ignored = self.ignored(row);
        Sight {
            mask: self.sweeps.movers.masks.map_or(u32::MAX, |masks| masks.get(row)),
            ignored: ignored.map_or(NONE, |(object, it)| self.world.bodies.id(object, it)),
        }
    }
}

/// Whether the numbers of `len` rows from `start` on would all pass [`Sweeps::check`].
#[inline(always)]
fn are_valid(sweeps: &Sweeps, start: usize, len: usize) -> bool {
    all_pass(&sweeps.movers.positions.0, start, len, f64::is_finite)
        && all_pass(&sweeps.to.0, start, len, f64::is_finite)
        && all_pass(sweeps.movers.sizes().1, start, len, |size| (size > 0.0) & size.is_finite())
}

/// Which primitives one mover can meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sight {
    pub mask: u32,
    /// The primitive that is hidden from it, or [`NONE`].
    pub ignored: u32,
}

impl Sight {
    pub const ALL: Self = Self { mask: u32::MAX, ignored: NONE };

    #[inline(always)]
    pub fn admits(self, world: &World, id: u32) -> bool {
        id != self.ignored
            && (self.mask == u32::MAX && !world.has_hidden_object
                || self.mask & world.bodies.owner(id).mask != 0)
    }
}
