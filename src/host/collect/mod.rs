//! Collectors: the rules of each ray query, applied to one ray's candidates in any order.

mod closest;
mod contains;
mod crossings;
mod found;

pub(crate) use closest::Closest;
pub(crate) use contains::Places;
pub(crate) use crossings::Count;

use super::cast::Tracer;
use super::tile::{Row, Tile};
use crate::error::Result;
use crate::geom::{Kind, Side};
use crate::parallel::Split;
use crate::predicate::{Contact, first_contact};

/// What a collector wants from a traversal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    /// Each primitive's first hit, up to the nearest.
    Closest,
    /// Any one hit.
    Any,
    /// The number of crossings.
    Count,
    /// Each crossing.
    All,
    /// Each crossing of a triangle, and the spheres and boxes that hold the origin.
    Contains,
}

impl Goal {
    /// Whether the collector must hear of each hit, rather than of the best or of their number.
    pub const fn lists_hits(self) -> bool {
        matches!(self, Self::All | Self::Contains)
    }

    /// Whether a sphere's or box's exit is wanted as well as its entry.
    pub const fn wants_both_sides(self) -> bool {
        matches!(self, Self::Count | Self::All)
    }

    /// Whether the range shrinks to the origin for this kind. The rays of such a query are solid.
    pub const fn stays_at_origin(self, kind: Kind) -> bool {
        matches!(self, Self::Contains) && !matches!(kind, Kind::Triangle)
    }
}

/// A hit that a filter proved: strictly inside a triangle's edges, strictly inside the range or, for
/// a solid ray, at a start strictly inside the primitive.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Proved {
    pub id: u32,
    pub side: Side,
    pub t: f64,
    /// Bounds the error of `t`.
    pub error: f64,
}

impl Proved {
    /// From a filter's `t` and error, in multiples of `unit`.
    #[inline(always)]
    pub fn staged(id: u32, side: Side, [t, error]: [f32; 2], unit: f64) -> Self {
        // A hit at `tmin` inherits that number's underflow.
        let error = f64::from(error) + f64::from(f32::MIN_POSITIVE);
        Self { id, side, t: f64::from(t) * unit, error: error * unit }
    }
}

/// One ray's state. The caller passes only primitives that the ray [admits](Row::admits), and each
/// either to `accept` (with all its wanted hits) or to `examine`, never to both.
pub(crate) trait Collector: Clone + Default {
    const GOAL: Goal;

    /// Nothing beyond this `t` can change the answer. It is negative once nothing at all can.
    #[inline(always)]
    fn limit(&self) -> f64 {
        f64::INFINITY
    }

    fn accept(&mut self, row: Row, hit: Proved);

    /// Decides a primitive exactly.
    fn examine(&mut self, row: Row, id: u32);

    /// Accepts a hit on a triangle's border or at an end of the range, whose `t` has full accuracy. If
    /// it is on a corner, `corner` is a number that no other point of the scene has.
    #[inline(always)]
    fn accept_border(&mut self, row: Row, hit: Proved, _contact: Contact, _corner: u32) {
        self.examine(row, hit.id);
    }

    /// Examines a primitive that a filter left open.
    #[inline(always)]
    fn refine(&mut self, row: Row, id: u32) {
        row.mark_refined();
        self.examine(row, id);
    }

    /// Accepts this many proved crossings at once. Only for [`Goal::Count`].
    fn accept_count(&mut self, _count: u32) {
        unreachable!("only a count can do without its hits");
    }
}

/// A tile's results.
pub(crate) trait Output: Split {
    type Collector: Collector;

    /// Has `tracer` fill a new collector for each row, and writes the results.
    fn answer(
        self,
        tile: &Tile,
        collectors: &mut [Self::Collector],
        tracer: &impl Tracer,
    ) -> Result<()>;
}

/// Whether anything was hit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Any(pub bool);

impl Collector for Any {
    const GOAL: Goal = Goal::Any;

    #[inline(always)]
    fn limit(&self) -> f64 {
        if self.0 { f64::NEG_INFINITY } else { f64::INFINITY }
    }

    #[inline(always)]
    fn accept(&mut self, _: Row, _: Proved) {
        self.0 = true;
    }

    #[inline(always)]
    fn accept_border(&mut self, row: Row, hit: Proved, _: Contact, _: u32) {
        self.accept(row, hit);
    }

    fn examine(&mut self, row: Row, id: u32) {
        self.0 = self.0 || first_contact(&row.ray(), &row.tile.world.bodies.shape(id)).is_some();
    }
}

impl Output for &mut [bool] {
    type Collector = Any;

    fn answer(self, tile: &Tile, collectors: &mut [Any], tracer: &impl Tracer) -> Result<()> {
        tracer.trace(tile, collectors);
        self.iter_mut().zip(collectors).for_each(|(out, any)| *out = any.0);
        Ok(())
    }
}
