//! What a query says about its own run.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;

/// A backend, by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BackendKind {
    /// The fastest of the others for each call.
    #[default]
    Auto,
    /// The plain reference.
    Scalar,
    /// Vector instructions on the CPU (feature `simd`).
    Simd,
    /// Compute shaders (feature `gpu`).
    Gpu,
}

impl BackendKind {
    /// The name that [`FromStr`] reads: `auto`, `scalar`, `simd` or `gpu`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Scalar => "scalar",
            Self::Simd => "simd",
            Self::Gpu => "gpu",
        }
    }
}

impl fmt::Display for BackendKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for BackendKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let all = [Self::Auto, Self::Scalar, Self::Simd, Self::Gpu];
        all.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
            Error::argument("backend", format!("must be auto, scalar, simd or gpu, not {name:?}"))
        })
    }
}

/// How a query ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The backend that ran, or that had the most rows while two were being timed. It is [`Auto`](BackendKind::Auto)
    /// only in a buffer that holds no answer.
    pub backend: BackendKind,
    /// The rows with a decision that the `f32` filter left undecided, and the host decided. The scalar
    /// backend has no such filter, and reports 0.
    pub refined: usize,
    /// Of the rows that went to a GPU, those whose answer the host finished. The refined ones
    /// are among them. The other backends report 0.
    pub host_finished: usize,
    /// A warning: the answer depends on the inside of a mesh that is not
    /// [closed](crate::Scene::is_closed). [The winding rule](crate::FillRule::Winding) is for those, and does not set it.
    /// `clashes` sets it if such a mesh's box holds an object that is not found to overlap it.
    pub open_mesh: bool,
    /// A warning: the answer depends on the winding number of a mesh that has
    /// [inconsistent](crate::EdgeCounts::inconsistent) edges.
    pub inconsistent_orientation: bool,
    /// A warning: what to ignore was given without its objects in a scene of several, or a primitive without its
    /// instance in a scene that has instances. So it was hidden in the first alone.
    /// [`Rays::ignore_hits`](crate::Rays::ignore_hits) names both.
    pub ambiguous_ignore: bool,
    /// A warning: [`Auto`](BackendKind::Auto) began on a GPU, which failed, and the CPU answered instead.
    pub gpu_failed: bool,
    /// A warning: many rays hit the very surface that they start or end on, and ignore nothing. They probably need
    /// [`start_on_surface`](crate::Rays::start_on_surface) or [`end_on_surface`](crate::Rays::end_on_surface). It is
    /// judged from a sample of a batch of at least 100 [`Rays`](crate::Rays).
    ///
    /// For an [exposure](crate::Scene::exposure) that only allows for rounding: many points see nothing, and are close
    /// to a surface without being on it. They probably need a distance.
    pub self_hits: bool,
    /// A warning: an exposure allows for rounding that is large beside the scene, as that of `f32` at survey coordinates
    /// is. Its rays may pass through real walls.
    pub coarse_rounding: bool,
    /// The rows that had a NaN or an infinity, and were [skipped](crate::Rays::skip_invalid). An exposure counts its
    /// points.
    pub skipped: usize,
}

impl Report {
    pub(crate) fn new(backend: BackendKind, refined: usize) -> Self {
        Self { backend, refined, ..Self::default() }
    }

    /// That of a call which went on with the rows of `later`.
    pub(crate) fn then(self, later: Self) -> Self {
        Self {
            refined: self.refined + later.refined,
            host_finished: self.host_finished + later.host_finished,
            skipped: self.skipped + later.skipped,
            gpu_failed: self.gpu_failed | later.gpu_failed,
            ..later
        }
    }

    /// That of several queries of the same `rows`.
    pub(crate) fn at_most(self, rows: usize) -> Self {
        Self {
            refined: self.refined.min(rows),
            host_finished: self.host_finished.min(rows),
            ..self
        }
    }
}
