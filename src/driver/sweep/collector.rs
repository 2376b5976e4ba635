//! The collector of sweeps: their rules, applied to one mover's candidates in any order.

use super::SweepQuery;
use crate::geom::{ConvexKind, Sweep};
use crate::predicate::Surface;
use crate::predicate::sweep::{ContactHalfSpace, EARLINESS, Touch, first_touch};
use crate::primitive::Shape;
use crate::query::Impact;
use crate::scene::{SceneData, Visibility};
use crate::vector::min;

/// One sweep's state.
pub(crate) struct SweepCollector<'a> {
    pub scene: &'a SceneData,
    is_canonical: bool,
    /// The sweep's row in the batch.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub row: usize,
    pub sweep: Sweep,
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    pub mover: ConvexKind,
    visibility: Visibility,
    limit: f64,
    candidates: &'a mut Vec<Candidate>,
    best: Option<BestTouch>,
    /// Whether the filter left one of this row's decisions undecided.
    pub refined: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    /// If it is hit at all, then no earlier than this.
    low: f64,
    id: u32,
    is_proved: bool,
}

struct BestTouch {
    touch: Touch,
    id: u32,
    shape: Shape,
    /// Worked out when it is first needed.
    surface: Option<Surface>,
}

impl BestTouch {
    #[inline(always)]
    fn surface(&mut self, sweep: &Sweep) -> Surface {
        *self.surface.get_or_insert_with(|| self.touch.surface(sweep, &self.shape))
    }

    fn rank(&self) -> (f64, bool, u32) {
        (self.touch.t, !self.touch.overlapped, self.id)
    }
}

impl<'a> SweepCollector<'a> {
    #[inline(always)]
    pub(super) fn new(
        query: &SweepQuery<'a>,
        row: usize,
        is_canonical: bool,
        candidates: &'a mut Vec<Candidate>,
    ) -> Self {
        let SweepQuery { scene, sweeps, mover } = *query;
        let (sweep, visibility) =
            (sweeps.get(row), scene.visibility(&sweeps.movers.visibility, row));
        candidates.clear();
        Self {
            scene,
            is_canonical,
            row,
            sweep,
            mover,
            visibility,
            limit: 1.0,
            candidates,
            best: None,
            refined: false,
        }
    }

    /// Nothing that is first hit after this time can change the answer. It is negative once nothing at
    /// all can.
    #[inline(always)]
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// Whether no primitive is hidden from the mover, so that any proved hit bounds the answer.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn sees_everything(&self) -> bool {
        self.scene.sees_everything(self.visibility)
    }

    /// The limit, rounded up to `f32`.
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn staged_limit(&self) -> f32 {
        min(self.limit as f32 * (1.0 + f32::EPSILON) + f32::MIN_POSITIVE, 1.0)
    }

    /// Notes a hit that is no later than `time`. Finished times are early, so one that is truly a little
    /// later can still come out first.
    #[inline(always)]
    fn tighten(&mut self, time: f64) {
        self.limit = min(self.limit, time * (1.0 + 3.0 * EARLINESS) + 4.0 * f64::MIN_POSITIVE);
    }

    /// Takes a primitive that a filter has not proved to be missed. If it is hit, then no earlier than
    /// `low`, which is positive only if the mover does not overlap it. If `high` is at most 1, it is
    /// proved to be hit no later than that; negative if it is proved to be overlapped.
    #[cfg(any(feature = "simd", feature = "gpu"))]
    #[inline(always)]
    pub fn offer(&mut self, id: u32, low: f64, high: f64) {
        if low > self.limit || !self.scene.is_visible(self.visibility, id) {
            return;
        }
        if high < 0.0 && !self.is_canonical {
            self.candidates.clear();
            self.limit = -1.0;
            return self.candidates.push(Candidate { low: -1.0, id, is_proved: true });
        }
        self.tighten(high.max(0.0));
        if self.limit >= 0.0 {
            self.candidates.push(Candidate { low, id, is_proved: high <= 1.0 });
        }
    }

    /// Decides a primitive exactly, and at once.
    pub fn examine(&mut self, id: u32) {
        if self.limit >= 0.0 && self.scene.is_visible(self.visibility, id) {
            self.decide(id, self.scene.shape(id));
        }
    }

    #[inline(always)]
    fn decide(&mut self, id: u32, shape: Shape) {
        let Some(touch) = first_touch(&self.sweep, &shape) else { return };
        let found = BestTouch { touch, id, shape, surface: None };
        if self.best.as_ref().is_none_or(|best| found.rank() < best.rank()) {
            self.best = Some(found);
            self.tighten(touch.t);
            if touch.overlapped && !self.is_canonical {
                self.limit = -1.0;
            }
        }
    }

    /// Decides the candidates that can matter, the most promising first.
    #[inline(always)]
    fn finish(&mut self) {
        let (mut candidates, limit) = (std::mem::take(self.candidates), self.limit);
        candidates.retain(|candidate| candidate.low <= limit);
        candidates.sort_unstable_by(|a, b| a.low.total_cmp(&b.low));
        let mut half_space = None;
        for &Candidate { low, id, is_proved } in &candidates {
            if low > self.limit {
                break;
            }
            let shape = self.scene.shape(id);
            if let (Some(best), None, false) = (&mut self.best, &half_space, self.is_canonical) {
                let normal = best.surface(&self.sweep).normal;
                half_space = ContactHalfSpace::new(&best.touch, &best.shape, normal);
            }
            if half_space.as_ref().is_none_or(|half_space| !half_space.hides(&shape)) {
                (self.refined, half_space) = (self.refined | !is_proved, None);
                self.decide(id, shape);
            }
        }
        *self.candidates = candidates;
    }

    /// Whether anything is hit.
    pub fn hits(&mut self) -> bool {
        self.candidates.iter().any(|candidate| candidate.is_proved) || {
            self.finish();
            self.best.is_some()
        }
    }

    /// The answer.
    #[inline(always)]
    pub fn impact(&mut self) -> Option<Impact> {
        if !self.candidates.is_empty() {
            self.finish();
        }
        let best = self.best.as_mut()?;
        let surface = best.surface(&self.sweep);
        Some(impact(&best.touch, surface, self.scene.resolve(best.id)))
    }
}

#[inline(always)]
pub(super) fn impact(touch: &Touch, surface: Surface, (object, primitive): (u32, u32)) -> Impact {
    let (Touch { t, overlapped, .. }, Surface { normal, point, face, .. }) = (*touch, surface);
    Impact { t, object, primitive, overlapped, normal, point, face }
}
