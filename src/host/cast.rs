//! Drives a ray query: tile by tile, from rows through a backend's traversal to results.

use super::collect::{Collector, Goal, Output, Places};
use super::tile::Tile;
use super::{Vectorizer, in_tiles};
use crate::error::Result;
use crate::geom::Rays;
use crate::parallel::Split;
use crate::query::{CrossingsMut, HitsMut};
use crate::scene::World;

/// The collectors of this many rows need no allocation.
const FEW: usize = 4;

/// A backend's traversal.
pub(crate) trait Tracer: Vectorizer {
    /// Gives each ray's collector every primitive that could matter to it, once.
    fn trace<C: Collector>(&self, tile: &Tile, collectors: &mut [C]);
}

/// Where a ray query's results go, which also says what is asked.
pub(crate) enum Sink<'a> {
    Closest(HitsMut<'a>),
    Any(&'a mut [bool]),
    Count(&'a mut [u32]),
    All(CrossingsMut<'a>),
    Contains(Places<'a>),
}

/// Evaluates `$body` for whichever output the sink holds, with `$wrap` as its variant.
macro_rules! each_sink {
    ($sink:expr, $out:ident, $wrap:pat => $body:expr) => {
        each_sink!(@ $sink, $out, $wrap, $body, Closest Any Count All Contains)
    };
    (@ $sink:expr, $out:ident, $wrap:pat, $body:expr, $($variant:ident)*) => {
        match $sink {
            $(Sink::$variant($out) => {
                let $wrap = Sink::$variant;
                $body
            })*
        }
    };
}

impl Sink<'_> {
    pub fn goal(&self) -> Goal {
        fn goal_of<O: Output>(_: &O) -> Goal {
            O::Collector::GOAL
        }
        each_sink!(self, out, _ => goal_of(out))
    }

    /// Answers the rays from row `start` on, as many as this has room for. Returns how many of them
    /// were refined.
    pub fn fill(
        self,
        world: &World,
        rays: &Rays,
        start: usize,
        tracer: &impl Tracer,
    ) -> Result<usize> {
        each_sink!(self, out, _ => fill(out, world, rays, start, tracer))
    }
}

impl Split for Sink<'_> {
    fn rows(&self) -> usize {
        each_sink!(self, out, _ => out.rows())
    }

    fn split_at(self, row: usize) -> (Self, Self) {
        each_sink!(self, out, wrap => {
            let (head, tail) = Split::split_at(out, row);
            (wrap(head), wrap(tail))
        })
    }
}

/// As [`Sink::fill`], for one kind of output.
pub(crate) fn fill<O: Output>(
    out: O,
    world: &World,
    rays: &Rays,
    start: usize,
    tracer: &impl Tracer,
) -> Result<usize> {
    in_tiles(start, out, &|start, out: O| {
        let tile = Tile::checked(tracer, world, rays, start, out.rows())?;
        let (mut few, mut many): ([O::Collector; FEW], _);
        let collectors = if tile.len <= FEW {
            few = Default::default();
            &mut few[..tile.len]
        } else {
            many = vec![Default::default(); tile.len];
            &mut many[..]
        };
        out.answer(&tile, collectors, tracer)?;
        Ok(tile.refined_rows())
    })
}
