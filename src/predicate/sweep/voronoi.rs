//! Follows a moving point through the Voronoi regions around a convex core, until it comes within a radius.
//!
//! In each region one corner, edge or face of the core is nearest. The distance is convex along the
//! path and its slope has no jumps, so it is enough to look at each boundary between two regions. The path
//! reaches a boundary at a rational time, so no decision needs a root.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::approach::{Flat, Path};
use crate::exact::{Big, Scaled};

/// A convex core, and a path.
pub(super) trait VoronoiRegions {
    /// A closed region.
    type Region: Copy;

    /// A region that holds the start.
    fn first(&self) -> Self::Region;

    /// Where the path first leaves `region`, unless it ends there.
    fn exit(&self, region: Self::Region) -> Option<Exit<Self::Region>>;

    /// Asks a question of the flat that is nearest in `region`.
    fn ask<Q: Question>(&self, region: Self::Region, question: Q) -> Q::Answer;
}

/// The state at a boundary.
pub(super) struct Exit<R> {
    /// The region beyond it.
    pub next: R,
    /// Whether the distance is falling.
    pub is_closing: bool,
    /// If so, whether it is under the radius.
    pub is_near: bool,
}

/// A closure that is generic over the kind of flat.
pub(super) trait Question {
    type Answer;

    fn of(self, flat: &impl Flat, path: &Path) -> Self::Answer;
}

macro_rules! questions {
    ($($(#[$doc:meta])* $name:ident($flat:ident, $path:ident) -> $answer:ty $body:block)*) => {$(
        $(#[$doc])*
        pub(super) struct $name;

        impl Question for $name {
            type Answer = $answer;

            #[inline(always)]
            fn of(self, $flat: &impl Flat, $path: &Path) -> $answer $body
        }
    )*};
}

questions! {
    StartDistance(flat, path) -> Ordering { flat.distance(path, path.from) }
    StartsClosing(flat, path) -> bool { flat.is_closing(path, path.from) }
    EndDistance(flat, path) -> Ordering { flat.distance(path, path.to) }
    EndsClosing(flat, path) -> bool { flat.is_closing(path, path.to) }
    LineDistance(flat, path) -> Ordering { flat.line_distance(path) }
    LeastOffset(flat, path) -> [Big; 3] { flat.least_offset(path) }
    Entry(flat, path) -> f64 { flat.entry(path) }
    Depth(flat, path) -> Scaled { flat.depth(path) }
    /// The normal at the entry.
    Normal(flat, path) -> Option<[f64; 3]> { flat.normal(path) }
    /// The direction to the start.
    Outward(flat, path) -> Option<[f64; 3]> { flat.outward(path.from) }
}

/// How near a path comes to a core, and in which region it first is at the radius or within it.
#[derive(Clone, Copy)]
pub(super) enum Approach<R> {
    StartsWithin(R),
    Enters(R),
    /// It comes to the radius, and no nearer.
    Touches(R),
    Misses,
}

#[inline(always)]
pub(super) fn approach<R: VoronoiRegions>(core: &R) -> Approach<R::Region> {
    let mut region = core.first();
    let mut least = core.ask(region, StartDistance);
    if least == Less {
        return Approach::StartsWithin(region);
    }
    if core.ask(region, StartsClosing) {
        // Where the path enters each region, it is closing and not yet near.
        least = loop {
            break match core.exit(region) {
                Some(Exit { is_closing: true, is_near: false, next }) => {
                    region = next;
                    continue;
                }
                Some(Exit { is_closing: true, .. }) => Less,
                None if core.ask(region, EndsClosing) => core.ask(region, EndDistance),
                // It passes its nearest point in this region.
                _ => core.ask(region, LineDistance),
            };
        };
    }
    match least {
        Less => Approach::Enters(region),
        Equal => Approach::Touches(region),
        Greater => Approach::Misses,
    }
}

/// The region in which the path first is within the radius, and when: `None` if it starts so.
#[inline(always)]
pub(super) fn enter<R: VoronoiRegions>(core: &R) -> Option<(R::Region, Option<f64>)> {
    match approach(core) {
        Approach::StartsWithin(region) => Some((region, None)),
        Approach::Enters(region) => Some((region, Some(core.ask(region, Entry)))),
        Approach::Touches(_) | Approach::Misses => None,
    }
}
