//! Points, the directions that each of them looks in, and the options of that query.

use super::{Columns, Monitor, Rays, visibility_options};
use crate::error::{Error, Result};
use crate::geom::{Integers, Nearness, Points, Precision, Scalars, Sides, common_len};
use crate::scene::VisibilityColumns;

/// Every one of some points in every one of some directions, for [`exposure`](crate::Scene::exposure).
///
/// The rays [start on a surface](Rays::start_on_surface), and those to targets end on one, unless that is turned off.
/// Weights have a row for each direction, and every other array has one for each point.
#[derive(Clone, Copy, Debug)]
pub struct ExposureQuery<'a> {
    /// Their heads and their visibility mean nothing.
    rules: Rays<'a>,
    visibility: VisibilityColumns<'a>,
    /// The directions, or the targets.
    pub(crate) heads: Points<'a>,
    pub(crate) normals: Option<Points<'a>>,
    pub(crate) weights: Scalars<'a>,
    pub(crate) cosine: bool,
    pub(crate) visible: bool,
    pub(crate) skip_invalid: bool,
    monitor: Option<&'a Monitor>,
}

impl<'a> ExposureQuery<'a> {
    /// A ray from each point in each direction.
    pub fn directions(points: impl Into<Points<'a>>, directions: impl Into<Points<'a>>) -> Self {
        Self::of(Rays::new(points, directions))
    }

    /// A segment from each point to each target.
    pub fn targets(points: impl Into<Points<'a>>, targets: impl Into<Points<'a>>) -> Self {
        Self::of(Rays::segments(points, targets).end_on_surface(true))
    }

    fn of(rays: Rays<'a>) -> Self {
        Self {
            rules: rays.start_on_surface(true),
            visibility: VisibilityColumns::default(),
            heads: rays.heads,
            normals: None,
            weights: Scalars::constant(1.0),
            cosine: false,
            visible: false,
            skip_invalid: false,
            monitor: None,
        }
    }

    /// Blocks each direction `d` with `normal · d ≤ 0`, exactly. Normals may have any length, and one of zero
    /// blocks all.
    #[must_use]
    pub fn normals(self, normals: impl Into<Points<'a>>) -> Self {
        Self { normals: Some(normals.into()), ..self }
    }

    /// What each direction or target adds to a point's [total](super::Exposure::totals). The default is 1.
    #[must_use]
    pub fn weights(self, weights: impl Into<Scalars<'a>>) -> Self {
        Self { weights: weights.into(), ..self }
    }

    /// Whether each weight is multiplied by the cosine of its ray to the point's normal. That needs
    /// [`normals`](Self::normals).
    #[must_use]
    pub fn cosine(self, cosine: bool) -> Self {
        Self { cosine, ..self }
    }

    /// Whether to keep a [truth value for each ray](super::Exposure::visible).
    #[must_use]
    pub fn visible(self, visible: bool) -> Self {
        Self { visible, ..self }
    }

    /// Counts the rays in `monitor` as they are answered, and stops if that is cancelled.
    #[must_use]
    pub fn monitor(self, monitor: &'a Monitor) -> Self {
        Self { monitor: Some(monitor), ..self }
    }

    /// As [`Rays::start_on_surface`].
    #[must_use]
    pub fn start_on_surface(self, nearness: impl Into<Nearness<'a>>) -> Self {
        Self { rules: self.rules.start_on_surface(nearness), ..self }
    }

    /// As [`Rays::end_on_surface`].
    #[must_use]
    pub fn end_on_surface(self, nearness: impl Into<Nearness<'a>>) -> Self {
        Self { rules: self.rules.end_on_surface(nearness), ..self }
    }

    /// As [`Rays::tmin`].
    #[must_use]
    pub fn tmin(self, tmin: impl Into<Scalars<'a>>) -> Self {
        Self { rules: self.rules.tmin(tmin), ..self }
    }

    /// As [`Rays::tmax`].
    #[must_use]
    pub fn tmax(self, tmax: impl Into<Scalars<'a>>) -> Self {
        Self { rules: self.rules.tmax(tmax), ..self }
    }

    /// As [`Rays::sides`].
    #[must_use]
    pub fn sides(self, sides: Sides) -> Self {
        Self { rules: self.rules.sides(sides), ..self }
    }

    /// As [`Rays::solid`].
    #[must_use]
    pub fn solid(self, solid: bool) -> Self {
        Self { rules: self.rules.solid(solid), ..self }
    }

    /// As [`Rays::skip_invalid`], for the points with their normals and options. A skipped point sees nothing.
    /// Directions, targets and weights serve all points, and must be valid.
    #[must_use]
    pub fn skip_invalid(self, skip_invalid: bool) -> Self {
        Self { skip_invalid, ..self }
    }

    /// As [`Rays::masks`].
    #[must_use]
    pub fn masks(mut self, masks: impl Into<Integers<'a>>) -> Self {
        self.visibility.masks = Some(masks.into());
        self
    }

    visibility_options!();

    /// A row for each point. The heads mean nothing.
    pub(crate) fn rays(&self) -> Rays<'a> {
        Rays { heads: [0.0_f32; 3].into(), visibility: self.visibility, ..self.rules }
    }

    pub(crate) fn points(&self) -> &Points<'a> {
        &self.rules.origins
    }

    /// Those that have a row for each point.
    pub(crate) fn columns_mut(&mut self) -> Columns<'_, 'a> {
        let mut columns = self.rules.named_columns_mut("points", None);
        self.normals.iter_mut().for_each(|it| columns.finite("normals", &mut it.0));
        columns.integers(self.visibility.given_mut());
        columns
    }

    pub(crate) fn heads_name(&self) -> &'static str {
        if self.rules.are_segments { "targets" } else { "directions" }
    }

    /// The number of points and that of directions, if the options and the lengths agree.
    pub(crate) fn shape(&self) -> Result<[usize; 2]> {
        let (rays, name) = (&self.rays(), self.heads_name());
        if self.cosine && self.normals.is_none() {
            return Err(Error::argument("cosine", "needs normals"));
        }
        if rays.nearness[1].is_on() && !rays.are_segments {
            return Err(Error::argument(
                "end_on_surface",
                "needs targets, since a direction has no end",
            ));
        }
        let normals = self.normals.iter().flat_map(|it| it.lens("normals"));
        let points = common_len(
            rays.origins.lens("points").into_iter().chain(normals).chain(rays.option_lens()),
        )?;
        let directions =
            common_len(self.heads.lens(name).into_iter().chain([("weights", self.weights.len())]))?;
        if u32::try_from(directions).is_err() || points.checked_mul(2 * directions).is_none() {
            return Err(Error::TooLarge(format!("{points} points with {directions} {name} each")));
        }
        Ok([points, directions])
    }

    pub(crate) fn precision(&self) -> Precision {
        let normals = self.normals.map_or(Precision::F32, |it| it.precision());
        self.rules.precision().max(normals).max(self.weights.precision())
    }

    /// Notes that so many more rays have been answered, and says whether to go on.
    pub(crate) fn advance(&self, rays: usize) -> Result<()> {
        self.monitor.map_or(Ok(()), |monitor| monitor.advance(rays))
    }
}
