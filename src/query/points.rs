//! A batch of points, with the options of its query.

use super::visibility_options;
use crate::error::Result;
use crate::geom::{Integers, Nearness, Points, Precision, Scalars, common_len};
use crate::scene::VisibilityColumns;

/// Which points a mesh holds, judged by the crossings of a ray from the point along +x.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FillRule {
    /// Those with an odd number of crossings. The triangles' orientation does not matter.
    #[default]
    EvenOdd,
    /// Those with unequal numbers of front and back crossings, so that overlapping parts of one mesh
    /// stay filled.
    NonZero,
}

/// Points for [`contains`](crate::Scene::contains) or [`nearest`](crate::Scene::nearest), with
/// options. Without options, pass the points themselves.
#[derive(Clone, Copy, Debug)]
pub struct PointQuery<'a> {
    pub(crate) points: Points<'a>,
    pub(crate) rule: FillRule,
    pub(crate) ignore_surface: Nearness<'a>,
    pub(crate) signed: bool,
    pub(crate) max_distance: Scalars<'a>,
    pub(crate) visibility: VisibilityColumns<'a>,
}

impl<'a> PointQuery<'a> {
    /// These points, with the default options.
    pub fn new(points: impl Into<Points<'a>>) -> Self {
        Self {
            points: points.into(),
            rule: FillRule::EvenOdd,
            ignore_surface: false.into(),
            signed: false,
            max_distance: Scalars::constant(f64::INFINITY),
            visibility: VisibilityColumns::default(),
        }
    }

    /// The rule for what a mesh holds: for `contains`, and for signed distances.
    #[must_use]
    pub fn rule(self, rule: FillRule) -> Self {
        Self { rule, ..self }
    }

    /// For `contains`: leaves out what each point is on, or nearly on. Pass `true`, or a distance δ.
    ///
    /// That is each sphere or box whose surface is within δ, and each mesh or instance of one that has a triangle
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

    /// Lets a point see only the objects whose [mask](crate::Object::mask) shares a bit with its own.
    #[must_use]
    pub fn masks(mut self, masks: impl Into<Integers<'a>>) -> Self {
        self.visibility.masks = Some(masks.into());
        self
    }

    visibility_options!();

    /// The number of points, if the arrays agree on it.
    pub(crate) fn rows(&self) -> Result<usize> {
        let options = [
            ("max_distance", self.max_distance.len()),
            ("ignore_surface", self.ignore_surface.len()),
        ]
        .into_iter()
        .chain(self.visibility.lens());
        common_len(self.points.lens("points").into_iter().chain(options))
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
