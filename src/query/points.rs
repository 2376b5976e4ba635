//! A batch of points, with the options of its query.

use super::{Columns, Details, Monitor, Takes, visibility_options};
use crate::error::{Error, Result};
use crate::geom::{Integers, Nearness, Points, Precision, Scalars, common_len};
use crate::scene::VisibilityColumns;

/// Which points a mesh holds. The first two go by the crossings of a ray from the point along +x.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FillRule {
    /// Those with an odd number of crossings. The triangles' orientation does not matter.
    #[default]
    EvenOdd,
    /// Those with unequal numbers of front and back crossings, so that overlapping parts of one mesh
    /// stay filled.
    NonZero,
    /// Those where its [winding number](crate::Scene::winding_number) exceeds 1/2 − 2^-32 in magnitude, exactly. This
    /// suits meshes with holes, whose triangles must be oriented consistently.
    Winding,
}

/// Points for [`contains`](crate::Scene::contains), [`nearest`](crate::Scene::nearest) and their like, with
/// options. Without options, pass the points themselves.
#[derive(Clone, Copy, Debug)]
pub struct PointQuery<'a> {
    /// The columns of a grid are its axes.
    pub(crate) points: Points<'a>,
    pub(crate) is_grid: bool,
    pub(crate) tolerance: Option<f64>,
    pub(crate) monitor: Option<&'a Monitor>,
    /// Whether the monitor is told of its rows: not if an earlier pass has counted them.
    pub(crate) counts_rows: bool,
    pub(crate) rule: FillRule,
    pub(crate) ignore_surface: Nearness<'a>,
    pub(crate) signed: bool,
    pub(crate) details: Details,
    pub(crate) skip_invalid: bool,
    pub(crate) max_distance: Scalars<'a>,
    pub(crate) visibility: VisibilityColumns<'a>,
}

impl<'a> PointQuery<'a> {
    /// These points, with the default options.
    pub fn new(points: impl Into<Points<'a>>) -> Self {
        Self {
            points: points.into(),
            is_grid: false,
            tolerance: None,
            monitor: None,
            counts_rows: true,
            rule: FillRule::EvenOdd,
            ignore_surface: false.into(),
            signed: false,
            details: Details::NONE,
            skip_invalid: false,
            max_distance: Scalars::constant(f64::INFINITY),
            visibility: VisibilityColumns::default(),
        }
    }

    /// The points of a grid: each `x` with each `y` and each `z`. Every axis must ascend, and may be one number.
    ///
    /// The answers are those of the written-out points, with `z` changing fastest: that of `(x[i], y[j], z[k])` is in
    /// row `(i·ny + j)·nz + k`. The points are never stored, and neighbours share their work.
    ///
    /// ```
    /// use bulkcast::{Containment, PointQuery, Scene};
    ///
    /// let axis = [-2.0, -1.0, 0.0, 1.0, 2.0];
    /// let places = Scene::spheres([0.0; 3], 2.0)?.contains(PointQuery::grid(&axis, &axis, &axis))?;
    /// assert_eq!(places.iter().filter(|&&it| it == Containment::Inside).count(), 27);
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    pub fn grid(
        x: impl Into<Scalars<'a>>,
        y: impl Into<Scalars<'a>>,
        z: impl Into<Scalars<'a>>,
    ) -> Self {
        Self { is_grid: true, ..Self::new(Points::columns(x, y, z)) }
    }

    /// For `winding_number`: the absolute error that each may have before it is rounded to the results' type. From about
    /// 0.01 on, long boundaries take far less time.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Lets another thread count the points that are answered, and stop the query.
    #[must_use]
    pub fn monitor(self, monitor: &'a Monitor) -> Self {
        Self { monitor: Some(monitor), ..self }
    }

    /// The rule for what a mesh holds: for `contains`, and for signed distances.
    #[must_use]
    pub fn rule(self, rule: FillRule) -> Self {
        Self { rule, ..self }
    }

    /// For `contains`: leaves out what each point is on, or nearly on. Pass `true`, or a distance δ.
    ///
    /// That is each sphere, box or capsule whose surface is within δ, and each mesh or instance of one that has a triangle
    /// within δ. The point is then inside something else, or outside.
    #[must_use]
    pub fn ignore_surface(self, nearness: impl Into<Nearness<'a>>) -> Self {
        Self { ignore_surface: nearness.into().of_points(self.points.precision()), ..self }
    }

    /// For `nearest`: whether distances are negative inside.
    #[must_use]
    pub fn signed(self, signed: bool) -> Self {
        Self { signed, ..self }
    }

    /// For `nearest`: finds nothing for a point that is farther than this from every surface. The
    /// comparison is exact.
    #[must_use]
    pub fn max_distance(self, max_distance: impl Into<Scalars<'a>>) -> Self {
        Self { max_distance: max_distance.into(), ..self }
    }

    /// For `nearest`: computes the [normal](Details::NORMAL) or the [weights](Details::UV) at each nearest point too.
    /// The other details have no effect.
    ///
    /// ```
    /// use bulkcast::{Details, PointQuery, Scene};
    ///
    /// let scene = Scene::soup(&[[[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0]]])?;
    /// let nearest = scene.nearest(PointQuery::new([1.0, 2.0, -5.0]).details(Details::NORMAL | Details::UV))?;
    /// assert_eq!(nearest.get(0).map(|it| (it.normal, it.uv)), Some((Some([0.0, 0.0, 1.0]), Some([0.25, 0.5]))));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    #[must_use]
    pub fn details(self, details: Details) -> Self {
        Self { details, ..self }
    }

    /// As [`Rays::skip_invalid`](crate::Rays::skip_invalid). A skipped point is outside, has nothing near it, and has
    /// a winding number of NaN. A grid's axes must be valid all the same.
    #[must_use]
    pub fn skip_invalid(self, skip_invalid: bool) -> Self {
        Self { skip_invalid, ..self }
    }

    /// Lets a point see only the objects whose [mask](crate::Object::mask) shares a bit with its own.
    #[must_use]
    pub fn masks(mut self, masks: impl Into<Integers<'a>>) -> Self {
        self.visibility.masks = Some(masks.into());
        self
    }

    visibility_options!();

    /// The number of points, if the arrays agree on it.
    pub(crate) fn rows(&self) -> Result<usize> {
        let Some(shape @ [nx, ny, nz]) = self.grid_shape() else {
            return common_len(self.points.lens("points").into_iter().chain(self.option_lens()));
        };
        let rows = nx.checked_mul(ny).and_then(|it| it.checked_mul(nz));
        let rows = rows.ok_or_else(|| Error::TooLarge(format!("a grid of {shape:?} points")))?;
        common_len([("points", Some(rows))].into_iter().chain(self.option_lens()))
    }

    pub(super) fn option_lens(&self) -> impl Iterator<Item = (&'static str, Option<usize>)> {
        [("max_distance", self.max_distance.len()), ("ignore_surface", self.ignore_surface.len())]
            .into_iter()
            .chain(self.visibility.lens())
    }

    /// The maximum distance goes by this name, and takes these numbers.
    pub(crate) fn columns_mut(&mut self, (name, takes): (&'static str, Takes)) -> Columns<'_, 'a> {
        let mut columns = Columns::default();
        if !self.is_grid {
            columns.finite("points", &mut self.points.0);
        }
        columns.scalars(name, &mut self.max_distance, takes);
        columns.finite("ignore_surface", self.ignore_surface.distances_mut());
        columns.integers(self.visibility.given_mut());
        columns
    }

    /// Tells any monitor of some answered rows. It is an error if that has stopped the query.
    #[inline]
    pub(crate) fn advance(&self, rows: usize) -> Result<()> {
        self.monitor.map_or(Ok(()), |it| it.advance(if self.counts_rows { rows } else { 0 }))
    }

    pub(crate) fn precision(&self) -> Precision {
        self.points.precision().max(self.max_distance.precision())
    }
}

impl<'a, P: Into<Points<'a>>> From<P> for PointQuery<'a> {
    fn from(points: P) -> Self {
        Self::new(points)
    }
}
