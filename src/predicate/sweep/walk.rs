//! Follows a moving point through the regions around a convex core, until it comes within a radius.
//!
//! In each region one corner, edge or face of the core is nearest. The distance is convex along the
//! path and its slope has no jumps, so it is enough to look at each wall between two regions. The path
//! reaches a wall at a rational time, so no decision needs a root.

use super::approach::{Flat, Path};

/// A convex core, and a path.
pub(super) trait Regions {
    /// A closed region.
    type Region: Copy;

    /// A region that holds the start.
    fn first(&self) -> Self::Region;

    /// Where the path first leaves `region`, unless it ends there.
    fn exit(&self, region: Self::Region) -> Option<Exit<Self::Region>>;

    /// Asks a question of the flat that is nearest in `region`.
    fn ask<Q: Question>(&self, region: Self::Region, question: Q) -> Q::Answer;
}

/// The state at a wall.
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
    StartsNear(flat, path) -> bool { flat.is_near(path, path.from) }
    StartsClosing(flat, path) -> bool { flat.is_closing(path, path.from) }
    EndsNear(flat, path) -> bool { flat.is_near(path, path.to) }
    EndsClosing(flat, path) -> bool { flat.is_closing(path, path.to) }
    IsPierced(flat, path) -> bool { flat.is_pierced(path) }
    Entry(flat, path) -> f64 { flat.entry(path) }
    /// The normal at the entry.
    Normal(flat, path) -> Option<[f64; 3]> { flat.normal(path) }
    /// The direction to the start.
    Outward(flat, path) -> Option<[f64; 3]> { flat.outward(path.from) }
}

/// The region in which the path first is within the radius, and when: `None` if it starts so.
#[inline(always)]
pub(super) fn enter<R: Regions>(core: &R) -> Option<(R::Region, Option<f64>)> {
    let mut region = core.first();
    if core.ask(region, StartsNear) {
        return Some((region, None));
    }
    if !core.ask(region, StartsClosing) {
        return None;
    }
    // Where the path enters each region, it is closing and not yet near.
    let hits = loop {
        break match core.exit(region) {
            Some(Exit { is_closing: true, is_near: false, next }) => {
                region = next;
                continue;
            }
            Some(Exit { is_closing: true, .. }) => true,
            None if core.ask(region, EndsClosing) => core.ask(region, EndsNear),
            // It passes its nearest point in this region.
            _ => core.ask(region, IsPierced),
        };
    };
    hits.then(|| (region, Some(core.ask(region, Entry))))
}
