//! The settings of moves and slides.

use crate::error::{Error, Result};

/// How movers [move](crate::Scene::move_to) and [slide](crate::Scene::slide). None of it is needed to
/// keep them free, and none of it changes the precision of the result.
///
/// ```
/// let motion = bulkcast::Motion::new().skin(0.01).least_move(1e-4).max_slides(4);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Motion {
    pub(super) skin: f64,
    pub(super) least_move: f64,
    pub(super) max_slides: u32,
}

impl Default for Motion {
    fn default() -> Self {
        Self::new()
    }
}

impl Motion {
    /// The default of [`max_slides`](Self::max_slides).
    pub const DEFAULT_MAX_SLIDES: u32 = 16;

    /// No skin, no least move, and up to [`DEFAULT_MAX_SLIDES`](Self::DEFAULT_MAX_SLIDES) slides.
    pub const fn new() -> Self {
        Self { skin: 0.0, least_move: 0.0, max_slides: Self::DEFAULT_MAX_SLIDES }
    }

    /// Stops a mover this far from what it would hit, measured along the contact's normal. One that is
    /// already nearer comes no closer.
    ///
    /// It does not enlarge the mover: a move that hits nothing ends at its target, however near to a
    /// surface that is.
    #[must_use]
    pub const fn skin(self, distance: f64) -> Self {
        Self { skin: distance, ..self }
    }

    /// Leaves a mover where it is if it would end nearer than this to its start, blocked or not. Its
    /// contacts are still reported.
    #[must_use]
    pub const fn least_move(self, distance: f64) -> Self {
        Self { least_move: distance, ..self }
    }

    /// How often a slide may turn at a contact. A mover that needs more stops at the next, and is marked
    /// [`exhausted`](crate::Move::exhausted). Long steps along finely divided hollows need the most.
    #[must_use]
    pub const fn max_slides(self, count: u32) -> Self {
        Self { max_slides: count, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        check_length("skin", self.skin).and(check_length("least_move", self.least_move))
    }
}

pub(super) fn check_length(name: &'static str, value: f64) -> Result<()> {
    if value.is_finite() && value >= 0.0 {
        return Ok(());
    }
    Err(Error::argument(name, format!("must be finite and not negative, but is {value:?}")))
}
