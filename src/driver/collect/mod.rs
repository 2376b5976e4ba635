//! Collectors: the rules of each ray query, applied to one ray's candidates in any order.

mod closest;
mod contains;
mod crossings;
mod found;

pub(crate) use closest::Closest;
pub(crate) use contains::{Contains, ContainsOutput};
pub(crate) use crossings::{All, Count};

use super::tile::Row;
use crate::geom::Side;
use crate::predicate::Contact;
use crate::primitive::Kind;
use crate::scene::Name;

/// What a collector wants from a traversal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RayQueryKind {
    /// Each primitive's first hit, up to the nearest.
    Closest,
    /// Any one hit: an occlusion query.
    Any,
    /// The number of crossings.
    Count,
    /// Each crossing.
    All,
    /// Each crossing of a triangle, and the spheres, boxes and capsules that hold the origin.
    Contains,
    /// Each crossing, and each other primitive that the ray touches.
    Line,
}

impl RayQueryKind {
    /// Whether the collector must be given each hit, rather than the best or their number.
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    pub const fn lists_hits(self) -> bool {
        matches!(self, Self::All | Self::Contains | Self::Line)
    }

    /// Whether a solid's exit is wanted as well as its entry.
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    pub const fn wants_both_sides(self) -> bool {
        matches!(self, Self::Count | Self::All | Self::Line)
    }

    /// Whether the range shrinks to the origin for this kind. The rays of such a query are solid.
    pub const fn stays_at_origin(self, kind: Kind) -> bool {
        matches!(self, Self::Contains) && kind.is_solid()
    }
}

/// A hit that a filter proved: strictly inside a triangle's edges, strictly inside the range or, for
/// a solid ray, at a start strictly inside the primitive. The ray does not [pass](crate::predicate::Passing) it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Proved {
    pub name: Name,
    pub side: Side,
    pub t: f64,
    /// Bounds the error of `t`.
    pub error: f64,
}

impl Proved {
    /// From a filter's `t` and error, in multiples of `unit` from `start` on.
    #[cfg_attr(not(any(feature = "simd", feature = "gpu")), allow(dead_code))]
    #[inline(always)]
    pub fn staged(name: Name, side: Side, [t, error]: [f32; 2], [start, unit]: [f64; 2]) -> Self {
        // A hit at `tmin` inherits that number's underflow.
        let (t, error) =
            (start + f64::from(t) * unit, f64::from(error) + f64::from(f32::MIN_POSITIVE));
        Self { name, side, t, error: error * unit + 4.0 * f64::EPSILON * start }
    }
}

/// One ray's state. The caller passes only primitives that the ray can see, and each
/// either to `accept` (with all its wanted hits) or to `examine`, never to both.
pub(crate) trait Collector: Clone + Default {
    const QUERY_KIND: RayQueryKind;

    /// With the `best` hit and the `count` of a filter that left nothing undecided. Only for a query that does
    /// not [list hits](RayQueryKind::lists_hits).
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    fn of_filter(_best: Option<Proved>, _count: u32) -> Self {
        unreachable!("it must be given each hit");
    }

    /// Nothing beyond this `t` can change the answer. It is negative once nothing at all can.
    #[inline(always)]
    fn limit(&self) -> f64 {
        f64::INFINITY
    }

    fn accept(&mut self, row: Row, hit: Proved);

    /// Decides a primitive exactly.
    fn examine(&mut self, row: Row, name: Name);

    /// Accepts a hit on a triangle's border or at an end of the range, whose `t` has full accuracy. If
    /// it is on a corner, `corner` is a number that no other point of its instance has.
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    #[inline(always)]
    fn accept_border(&mut self, row: Row, hit: Proved, _contact: Contact, _corner: u32) {
        self.examine(row, hit.name);
    }

    /// Accepts this many proved crossings at once. Only for [`RayQueryKind::Count`].
    fn accept_count(&mut self, _count: u32) {
        unreachable!("only a count can do without its hits");
    }
}

/// A tile's collectors behind one type, so that a traversal is compiled once for all queries. Each method is
/// that of the row's [`Collector`], and returns its new limit.
pub(crate) trait Collectors {
    fn query_kind(&self) -> RayQueryKind;
    fn limit(&self, index: usize) -> f64;
    #[cfg_attr(not(any(feature = "simd", feature = "gpu")), allow(dead_code))]
    fn accept(&mut self, row: Row, hit: Proved) -> f64;
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    fn accept_border(&mut self, row: Row, hit: Proved, contact: Contact, corner: u32) -> f64;
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    fn accept_count(&mut self, row: Row, count: u32) -> f64;
    fn examine(&mut self, row: Row, name: Name) -> f64;
}

impl<C: Collector> Collectors for &mut [C] {
    fn query_kind(&self) -> RayQueryKind {
        C::QUERY_KIND
    }

    fn limit(&self, index: usize) -> f64 {
        self[index].limit()
    }

    fn accept(&mut self, row: Row, hit: Proved) -> f64 {
        self[row.index].accept(row, hit);
        self.limit(row.index)
    }

    fn accept_border(&mut self, row: Row, hit: Proved, contact: Contact, corner: u32) -> f64 {
        self[row.index].accept_border(row, hit, contact, corner);
        self.limit(row.index)
    }

    fn accept_count(&mut self, row: Row, count: u32) -> f64 {
        self[row.index].accept_count(count);
        self.limit(row.index)
    }

    fn examine(&mut self, row: Row, name: Name) -> f64 {
        self[row.index].examine(row, name);
        self.limit(row.index)
    }
}

/// Whether anything was hit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Any(pub bool);

impl Collector for Any {
    const QUERY_KIND: RayQueryKind = RayQueryKind::Any;

    #[inline(always)]
    fn of_filter(best: Option<Proved>, _: u32) -> Self {
        Self(best.is_some())
    }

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

    fn examine(&mut self, row: Row, name: Name) {
        if !self.0 {
            let shape = &row.tile.scene.shape(name);
            self.0 = row.passing(name, shape).first_contact(&row.ray(), shape).is_some();
        }
    }
}
