//! A batch of rays or segments, with the options of its query.

use super::details::Details;
use super::hits::Hits;
use super::{Columns, Precision, Takes, visibility_options};
use crate::error::{Error, Result};
use crate::geom::{Delta, Integers, Nearness, Points, Ray, Scalars, Sides, common_len};
use crate::scene::VisibilityColumns;
use crate::vector::Each;

/// A batch of rays or segments, borrowed from the caller, and what to ask of them.
///
/// Each argument is an array with a row for each ray, or a single value for all of them. Nothing is
/// checked or copied until a query runs.
///
/// Results are `f32` only if every number of the rays and of the scene is, so write `10.0_f32` for
/// the `tmax` of an `f32` batch.
///
/// ```
/// use bulkcast::{Details, Rays, Sides};
///
/// let directions = [[0.0_f32, 0.0, -1.0], [0.1, 0.0, -1.0]];
/// let rays = Rays::new([0.0_f32, 0.0, 5.0], &directions)
///     .tmax(100.0_f32)
///     .sides(Sides::Front)
///     .details(Details::POINT | Details::NORMAL);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Rays<'a> {
    pub(crate) origins: Points<'a>,
    /// Directions, or the ends of segments.
    pub(crate) heads: Points<'a>,
    pub(crate) are_segments: bool,
    pub(crate) tmin: Scalars<'a>,
    pub(crate) tmax: Scalars<'a>,
    pub(crate) visibility: VisibilityColumns<'a>,
    /// At the start, and at the end.
    pub(crate) nearness: [Nearness<'a>; 2],
    pub(crate) sides: Sides,
    pub(crate) solid: bool,
    pub(crate) details: Details,
    pub(crate) skip_invalid: bool,
}

impl<'a> Rays<'a> {
    /// The names of the options for the start and for the end.
    pub(crate) const NEARNESS_NAMES: [&'static str; 2] = ["start_on_surface", "end_on_surface"];

    /// The points `origin + t·direction` for `t ≥ 0`. Directions may have any length, so `t` is a
    /// distance only if they have length 1.
    pub fn new(origins: impl Into<Points<'a>>, directions: impl Into<Points<'a>>) -> Self {
        Self {
            origins: origins.into(),
            heads: directions.into(),
            are_segments: false,
            tmin: Scalars::constant(0.0),
            tmax: Scalars::constant(f64::INFINITY),
            visibility: VisibilityColumns::default(),
            nearness: [false.into(), false.into()],
            sides: Sides::Both,
            solid: false,
            details: Details::NONE,
            skip_invalid: false,
        }
    }

    /// Segments from `starts` (`t = 0`) to `ends` (`t = 1`), both included. The direction is the
    /// exact difference, so a segment that ends on a surface hits it.
    pub fn segments(starts: impl Into<Points<'a>>, ends: impl Into<Points<'a>>) -> Self {
        Self { are_segments: true, tmax: Scalars::constant(1.0), ..Self::new(starts, ends) }
    }

    /// Keeps hits with `t ≥ tmin`. It must not be negative.
    #[must_use]
    pub fn tmin(self, tmin: impl Into<Scalars<'a>>) -> Self {
        Self { tmin: tmin.into(), ..self }
    }

    /// Keeps hits with `t ≤ tmax`. It may be infinite; below `tmin` the ray misses. For segments it replaces
    /// the 1, so a greater one reaches beyond their ends.
    #[must_use]
    pub fn tmax(self, tmax: impl Into<Scalars<'a>>) -> Self {
        Self { tmax: tmax.into(), ..self }
    }

    /// Keeps hits on these sides. The default is both.
    #[must_use]
    pub fn sides(self, sides: Sides) -> Self {
        Self { sides, ..self }
    }

    /// Whether a ray whose point at `tmin` lies in a sphere, box or capsule hits it there, as a front hit.
    /// By default such a ray hits where it leaves. Crossings take no notice of this.
    #[must_use]
    pub fn solid(self, solid: bool) -> Self {
        Self { solid, ..self }
    }

    /// Lets each ray pass through the surface that its origin is on, or nearly on: pass `true`, or a distance δ.
    ///
    /// The ray passes every triangle that is within δ of its origin, whatever its `tmin`. A sphere, box or capsule whose
    /// surface is that near loses the crossing that is nearer to the origin, and does not hold a
    /// [`solid`](Self::solid) ray's start. Whether a primitive is that near is decided exactly. A distance has no say
    /// in the precision of the results.
    ///
    /// ```
    /// use bulkcast::{Rays, Scene};
    ///
    /// let scene = Scene::spheres([0.0; 3], 1.0)?;
    /// let rays = Rays::new([0.6, 0.8, 0.0], &[[0.6, 0.8, 0.0], [-0.6, -0.8, 0.0]]).start_on_surface(true);
    /// let hits = scene.closest(&rays)?;
    /// assert_eq!((hits.get(0), hits.get(1).map(|hit| hit.t.round())), (None, Some(2.0)));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    #[must_use]
    pub fn start_on_surface(mut self, nearness: impl Into<Nearness<'a>>) -> Self {
        self.nearness[0] = nearness.into().of_points(self.origins.precision());
        self
    }

    /// As [`start_on_surface`](Self::start_on_surface), for the ends of [segments](Self::segments). For rays it is
    /// an error.
    #[must_use]
    pub fn end_on_surface(mut self, nearness: impl Into<Nearness<'a>>) -> Self {
        self.nearness[1] = nearness.into().of_points(self.heads.precision());
        self
    }

    /// Computes these further values for each hit.
    #[must_use]
    pub fn details(self, details: Details) -> Self {
        Self { details, ..self }
    }

    /// Whether a row that has a NaN, or an infinity where none is allowed, misses rather than fails the call. In
    /// [pairs](crate::pairs) that goes for its primitive too. The report counts [those rows](crate::Report::skipped), and
    /// the others get the answers that they would without them.
    ///
    /// A bad value that stands for all rows is still an error, and so is a bad ray for
    /// [`closest_one`](crate::Scene::closest_one) and its like. If any row is skipped, the others are copied.
    ///
    /// ```
    /// use bulkcast::{Rays, Scene};
    ///
    /// let origins = [[f64::NAN, 0.0, 3.0], [0.0, 0.0, 3.0]];
    /// let rays = Rays::new(&origins, [0.0, 0.0, -1.0]).skip_invalid(true);
    /// let counts = Scene::spheres([0.0; 3], 1.0)?.count(&rays)?;
    /// assert_eq!((&counts[..], counts.report().skipped), (&[0, 2][..], 1));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    #[must_use]
    pub fn skip_invalid(self, skip_invalid: bool) -> Self {
        Self { skip_invalid, ..self }
    }

    /// Lets a ray see only the objects whose [mask](crate::Object::mask) shares a bit with its own.
    /// By default all bits are set. For scenes only.
    #[must_use]
    pub fn masks(mut self, masks: impl Into<Integers<'a>>) -> Self {
        self.visibility.masks = Some(masks.into());
        self
    }

    visibility_options!();

    /// Hides from each ray the primitive that the same row of `hits` names, in whichever object and instance.
    /// For scenes only.
    ///
    /// A miss hides nothing, but its point is NaN, so its row needs another origin or
    /// [`skip_invalid`](Self::skip_invalid). Only the one
    /// primitive is hidden, and all of it: a ray from an edge can hit the neighbour at `t = 0`, and one into a
    /// sphere does not see its far side. [`Scene::bounce_origins`](crate::Scene::bounce_origins) has
    /// neither limit.
    ///
    /// ```
    /// use bulkcast::{Details, Object, Rays, Scene};
    ///
    /// let scene = Scene::new([0.0, 4.0].map(|z| Object::spheres([0.0, 0.0, z], 1.0)))?;
    /// let down = Rays::new(&[[0.0, 0.0, 2.0], [9.0, 0.0, 2.0]], [0.0, 0.0, -1.0]);
    /// let first = scene.closest(&down.details(Details::POINT))?;
    /// let origins: Vec<_> = first.iter().map(|hit| hit.and_then(|it| it.point).unwrap_or([9.0; 3])).collect();
    /// let second = scene.closest(&Rays::new(&origins, [0.0, 0.0, 1.0]).ignore_hits(&first))?;
    /// assert_eq!(second.get(0).map(|hit| (hit.object, hit.t)), Some((1, 2.0)));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    #[must_use]
    pub fn ignore_hits(self, hits: &'a Hits) -> Self {
        let [objects, instances] =
            [hits.objects(), hits.instances()].map(|it| it.map(Integers::from));
        let visibility = self.visibility.ignore(objects, Some(hits.primitives().into()));
        Self { visibility: VisibilityColumns { instances, ..visibility }, ..self }
    }

    /// The number of rays, if the arrays agree on it.
    #[inline(always)]
    pub(crate) fn rows(&self) -> Result<usize> {
        let are_single = self.columns().iter().all(|column| column.len().is_none());
        if are_single && self.visibility.is_empty() && !self.are_on_surface() {
            Ok(1)
        } else {
            self.common_len()
        }
    }

    fn common_len(&self) -> Result<usize> {
        let [origins, heads] = Ray::array_names(self.are_segments);
        let ([ox, oy, oz], [hx, hy, hz]) = (self.origins.lens(origins), self.heads.lens(heads));
        let arrays = [ox, oy, oz, hx, hy, hz, ("tmin", self.tmin.len()), ("tmax", self.tmax.len())];
        if self.visibility.is_empty() && !self.are_on_surface() {
            return common_len(arrays.iter().copied());
        }
        if self.nearness[1].is_on() && !self.are_segments {
            return Err(Error::argument(
                Self::NEARNESS_NAMES[1],
                "needs segments, since a ray has no end",
            ));
        }
        common_len(arrays[..6].iter().copied().chain(self.option_lens()))
    }

    /// The name and the length of each array but the origins and the heads.
    pub(crate) fn option_lens(
        &self,
    ) -> impl Iterator<Item = (&'static str, Option<usize>)> + use<> {
        let [start, end] = [0, 1].each(|at| (Self::NEARNESS_NAMES[at], self.nearness[at].len()));
        [("tmin", self.tmin.len()), ("tmax", self.tmax.len()), start, end]
            .into_iter()
            .chain(self.visibility.lens())
    }

    /// Whether they start or end on a surface.
    #[inline(always)]
    pub(crate) fn are_on_surface(&self) -> bool {
        self.nearness[0].is_on() | self.nearness[1].is_on()
    }

    /// A row's δ at its start and at its end.
    #[inline(always)]
    pub(crate) fn deltas(&self, row: usize) -> [Option<Delta>; 2] {
        [self.nearness[0].get(row), self.nearness[1].get(row)]
    }

    /// An error unless a row's numbers are valid.
    #[inline]
    pub(crate) fn check(&self, row: usize) -> Result<()> {
        self.get(row).check(row)?;
        self.nearness[0].check(Self::NEARNESS_NAMES[0], row)?;
        self.nearness[1].check(Self::NEARNESS_NAMES[1], row)
    }

    /// The same for the options of rays that are described, not listed. Each must be one value.
    pub(crate) fn check_shared(&self) -> Result<()> {
        if let Some(at) = self.nearness.iter().position(|it| it.len().is_some()) {
            return Err(Error::argument(
                Self::NEARNESS_NAMES[at],
                "must be one value for all of these rays",
            ));
        }
        self.rows().and_then(|_| self.check(0))
    }

    #[inline(always)]
    pub(crate) fn precision(&self) -> Precision {
        let points = self.origins.precision().max(self.heads.precision());
        points.max(self.tmin.precision()).max(self.tmax.precision())
    }

    /// The ray in `row`, unchecked.
    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Ray {
        let ray = Ray::through(self.origins.get(row), self.heads.get(row), self.are_segments);
        let (tmin, tmax) = (self.tmin.get(row), self.tmax.get(row));
        Ray { tmin, tmax, sides: self.sides, solid: self.solid, ..ray }
    }

    /// Origin, head, `tmin` and `tmax`, a column for each number.
    pub(crate) fn columns(&self) -> [Scalars<'a>; 8] {
        let ([ox, oy, oz], [hx, hy, hz]) = (self.origins.0, self.heads.0);
        [ox, oy, oz, hx, hy, hz, self.tmin, self.tmax]
    }

    pub(crate) fn columns_mut(&mut self) -> Columns<'_, 'a> {
        let [origins, heads] = Ray::array_names(self.are_segments);
        self.named_columns_mut(origins, Some(heads))
    }

    /// The same under these names. Heads that have none are left out.
    pub(super) fn named_columns_mut(
        &mut self,
        origins: &'static str,
        heads: Option<&'static str>,
    ) -> Columns<'_, 'a> {
        let mut columns = Columns::default();
        columns.finite(origins, &mut self.origins.0);
        if let Some(heads) = heads {
            columns.finite(heads, &mut self.heads.0);
        }
        columns.scalars("tmin", &mut self.tmin, Takes::PositiveInfinity);
        columns.scalars("tmax", &mut self.tmax, Takes::Infinities);
        for (name, nearness) in Self::NEARNESS_NAMES.into_iter().zip(&mut self.nearness) {
            columns.finite(name, nearness.distances_mut());
        }
        columns.integers(self.visibility.given_mut());
        columns
    }

    /// The same `len` rays from row `start` on. An origin or a head that they all have is given once.
    #[cfg(feature = "simd")]
    pub(crate) fn compacted(&self, start: usize, len: usize) -> Self {
        let [origins, heads] =
            [self.origins, self.heads].each(|all| all.shared(start, len).unwrap_or(all));
        Self { origins, heads, ..*self }
    }

    /// Some of its rows, which must exist.
    pub(crate) fn slice(&self, rows: &std::ops::Range<usize>) -> Self {
        let [origins, heads] =
            [self.origins, self.heads].map(|it| Points(it.0.map(|it| it.slice(rows))));
        Self {
            origins,
            heads,
            tmin: self.tmin.slice(rows),
            tmax: self.tmax.slice(rows),
            nearness: self.nearness.map(|it| it.map(|distances| distances.slice(rows))),
            visibility: self.visibility.slice(rows),
            ..*self
        }
    }

    /// One ray with its options, standing for every row.
    pub(crate) fn repeated(&self, row: usize) -> Self {
        Self {
            origins: self.origins.repeated(row),
            heads: self.heads.repeated(row),
            tmin: self.tmin.repeated(row),
            tmax: self.tmax.repeated(row),
            nearness: self.nearness.each(|it| it.map(|distances| distances.repeated(row))),
            visibility: self.visibility.row(row),
            ..*self
        }
    }
}

/// A batch of one row in `f64`, with every detail.
impl From<Ray> for Rays<'_> {
    #[inline]
    fn from(ray: Ray) -> Self {
        let rays = Self { are_segments: ray.is_segment, ..Self::new(ray.origin, ray.head) };
        rays.tmin(ray.tmin).tmax(ray.tmax).sides(ray.sides).solid(ray.solid).details(Details::ALL)
    }
}
