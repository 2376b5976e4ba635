//! Running one batch on two backends, and comparing the answers.

use super::Backend;
use crate::error::Result;
use crate::geom::{Floats, Precision};
use crate::memory;
use crate::motion::{Moves, Pushes};
use crate::query::{
    Answers, Crossings, Exposure, Hit, Hits, Impact, Impacts, Nearby, NearestPoint, NearestPoints,
};

/// The answers of two backends to one batch, and where they differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CrossCheck<R> {
    /// The rows whose answers differ by more than the rules allow, in order. A row that only one answer has
    /// counts too.
    pub differing_rows: Vec<usize>,
    /// The first backend's answer.
    pub first: R,
    /// The second backend's answer.
    pub second: R,
}

/// Runs `query` on two backends, and lists the rows in which they differ. Any such row is a fault of
/// bulkcast or of a driver.
///
/// A scene keeps the backend that built it, so `query` must build its own from the one that it is given.
///
/// Decisions must be equal, and values as close as their promised accuracy implies. For each result, see
/// [`Comparable`].
///
/// ```
/// use bulkcast::backend::{Auto, Scalar, cross_check};
/// use bulkcast::{Rays, Shapes};
///
/// let ends = [[4.0_f32, 1.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]];
/// let (segments, ball) = (Rays::segments([0.0_f32, 1.0, 0.0], &ends), Shapes::spheres([2.0_f32, 0.0, 0.0], 1.0_f32));
/// let check = cross_check(&Scalar::new(), &Auto::new(), |backend| backend.pairs(&segments, &ball))?;
/// assert!(check.differing_rows.is_empty());
/// # Ok::<(), bulkcast::Error>(())
/// ```
///
/// # Errors
/// The first that `query` returns, or that memory has run out.
pub fn cross_check<R: Comparable>(
    first: &dyn Backend,
    second: &dyn Backend,
    mut query: impl FnMut(&dyn Backend) -> Result<R>,
) -> Result<CrossCheck<R>> {
    let (first, second) = (query(first)?, query(second)?);
    let (shared, all) = (first.rows().min(second.rows()), first.rows().max(second.rows()));
    let differing_rows =
        memory::collect((0..all).filter(|&row| row >= shared || !first.agrees(&second, row)))?;
    Ok(CrossCheck { differing_rows, first, second })
}

/// A result that [`cross_check`] can compare.
///
/// | Result | Equal | Within their accuracy |
/// |---|---|---|
/// | [`Hits`], [`Crossings`] | hit or miss, object, instance, primitive, side, face | `t`, normal, `uv` |
/// | [`Impacts`] | hit or miss, overlapped; on the same primitive, the face | `t`; on the same primitive, the normal |
/// | [`NearestPoints`] | whether anything is found | the distance, with its sign |
/// | [`Exposure`] | the count, and which rays are visible | |
/// | [`Answers`], [`Nearby`], [`Moves`], [`Pushes`] | everything | |
///
/// A sweep or a search for the nearest point may name any of several primitives that tie, so that is not
/// compared. Nor is any point or total, since its accuracy is relative to numbers that a result does not hold.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Comparable: Rows {}

trait Rows {
    fn rows(&self) -> usize;

    fn agrees(&self, other: &Self, row: usize) -> bool;
}

macro_rules! comparable {
    ($($result:ty $(where $item:ident)?: |$a:ident, $b:ident, $row:ident| $agrees:expr;)*) => {$(
        impl$(<$item: PartialEq>)? Comparable for $result {}

        impl$(<$item: PartialEq>)? Rows for $result {
            fn rows(&self) -> usize {
                self.len()
            }

            fn agrees(&self, $b: &Self, $row: usize) -> bool {
                let $a = self;
                $agrees
            }
        }
    )*};
}

comparable! {
    Answers<T> where T: |a, b, row| a[row] == b[row];
    Hits: |a, b, row| both(a.get(row), b.get(row), |x, y| same_hit(x, y, Accuracy::of(a.t(), b.t())));
    Crossings: |a, b, row| {
        let accuracy = Accuracy::of(a.hits().t(), b.hits().t());
        a.of_ray(row).count() == b.of_ray(row).count()
            && a.of_ray(row).zip(b.of_ray(row)).all(|(x, y)| same_hit(x, y, accuracy))
    };
    Impacts: |a, b, row| both(a.get(row), b.get(row), |x: Impact, y| {
        let accuracy = Accuracy::of(a.t(), b.t());
        x.overlapped == y.overlapped
            && accuracy.is_relative(x.t, y.t)
            && (x.name() != y.name()
                || x.face == y.face && accuracy.is_within(&x.normal, &y.normal, 1.0))
    });
    NearestPoints: |a, b, row| both(a.get(row), b.get(row), |x: NearestPoint, y| {
        Accuracy::of(a.distances(), b.distances()).is_relative(x.distance, y.distance)
    });
    Moves: |a, b, row| (a.get(row), a.contacts(row), a.corners(row)) == (b.get(row), b.contacts(row), b.corners(row));
    Exposure: |a, b, row| (a.counts()[row], a.visible_from(row)) == (b.counts()[row], b.visible_from(row));
    Nearby: |a, b, row| a.of_point(row).eq(b.of_point(row));
    Pushes: |a, b, row| a.get(row) == b.get(row);
}

/// Whether neither is present, or both are and `agree`.
fn both<T>(a: Option<T>, b: Option<T>, agree: impl FnOnce(T, T) -> bool) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => agree(a, b),
        (a, b) => a.is_none() && b.is_none(),
    }
}

fn same_hit(a: Hit, b: Hit, accuracy: Accuracy) -> bool {
    (a.name(), a.side, a.face) == (b.name(), b.side, b.face)
        && accuracy.is_relative(a.t, b.t)
        && both(a.normal, b.normal, |a, b| accuracy.is_within(&a, &b, 1.0))
        && both(a.uv, b.uv, |a, b| accuracy.is_within(&a, &b, 1.0))
}

/// That of the coarser of two results.
#[derive(Clone, Copy)]
struct Accuracy(Precision);

impl Accuracy {
    fn of(a: &Floats, b: &Floats) -> Self {
        Self(a.precision().min(b.precision()))
    }

    /// Whether some value can be within the promised error of both, for numbers of this `size`.
    fn is_within(self, a: &[f64], b: &[f64], size: f64) -> bool {
        let (share, underflow) = match self.0 {
            Precision::F32 => (1e-4, f32::MIN_POSITIVE.into()),
            Precision::F64 => (1e-9, f64::MIN_POSITIVE),
        };
        a.iter().zip(b).all(|(a, b)| (a - b).abs() <= 2.0 * share * size + underflow)
    }

    fn is_relative(self, a: f64, b: f64) -> bool {
        self.is_within(&[a], &[b], a.abs().max(b.abs()))
    }
}
