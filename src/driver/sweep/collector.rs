//! The collector of sweeps: their rules, applied to one mover's candidates in any order.

use super::SweepQuery;
use crate::geom::{ConvexKind, Sweep};
use crate::predicate::Surface;
use crate::predicate::sweep::{ContactHalfSpace, EARLINESS, Touch, first_touch};
use crate::primitive::Shape;
use crate::query::Impact;
use crate::scene::{Name, Placed, SceneData, Visibility};
use crate::vector::min;

/// The limit that a hit no later than `time` sets. Finished times are early, so one that is truly a little later
/// can still come out first.
#[inline(always)]
pub(crate) fn limit_after(time: f64) -> f64 {
    time * (1.0 + 3.0 * EARLINESS) + 4.0 * f64::MIN_POSITIVE
}

/// One sweep's state. It is given only primitives that the mover can see.
pub(crate) struct SweepCollector<'a> {
    pub scene: &'a SceneData,
    is_canonical: bool,
    /// The sweep's row in the batch.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub row: usize,
    pub sweep: Sweep,
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    pub mover: ConvexKind,
    pub visibility: Visibility,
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
    name: Name,
    is_proved: bool,
}

struct BestTouch {
    touch: Touch,
    name: Name,
    shape: Shape,
    /// Worked out when it is first needed.
    surface: Option<Surface>,
}

impl BestTouch {
    #[inline(always)]
    fn surface(&mut self, sweep: &Sweep) -> Surface {
        *self.surface.get_or_insert_with(|| self.touch.surface(sweep, &self.shape))
    }

    fn rank(&self) -> (f64, bool, Name) {
        (self.touch.t, !self.touch.overlapped, self.name)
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
        let (sweep, visibility) = (sweeps.get(row), sweeps.movers.visibility.get(row));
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

    /// Calls `traverse` with each placed cell that the mover may reach in time.
    #[inline(always)]
    pub fn each_cell(&mut self, traverse: &mut impl FnMut(&mut Self, &Placed)) {
        let path = (&self.sweep.path(), self.sweep.body.half_extents());
        self.scene.along(path, &{ self.visibility }, self.limit, &mut |placed| {
            traverse(self, placed);
            self.limit
        });
    }

    /// Notes a hit that is no later than `time`.
    #[inline(always)]
    fn tighten(&mut self, time: f64) {
        self.limit = min(self.limit, limit_after(time));
    }

    /// Takes a primitive that a filter has not proved to be missed. If it is hit, then no earlier than
    /// `low`, which is positive only if the mover does not overlap it. If `high` is at most 1, it is
    /// proved to be hit no later than that; negative if it is proved to be overlapped.
    #[cfg(any(feature = "simd", feature = "gpu"))]
    #[inline(always)]
    pub fn offer(&mut self, name: Name, low: f64, high: f64) {
        if low > self.limit {
            return;
        }
        if high < 0.0 && !self.is_canonical {
            self.candidates.clear();
            self.limit = -1.0;
            return self.candidates.push(Candidate { low: -1.0, name, is_proved: true });
        }
        self.tighten(high.max(0.0));
        if self.limit >= 0.0 {
            self.candidates.push(Candidate { low, name, is_proved: high <= 1.0 });
        }
    }

    /// Decides a primitive exactly, and at once.
    pub fn examine(&mut self, name: Name) {
        if self.limit >= 0.0 {
            self.decide(name, self.scene.shape(name));
        }
    }

    #[inline(always)]
    fn decide(&mut self, name: Name, shape: Shape) {
        let Some(touch) = first_touch(&self.sweep, &shape) else { return };
        let found = BestTouch { touch, name, shape, surface: None };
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
        for &Candidate { low, name, is_proved } in &candidates {
            if low > self.limit {
                break;
            }
            let shape = self.scene.shape(name);
            if let (Some(best), None, false) = (&mut self.best, &half_space, self.is_canonical) {
                let normal = best.surface(&self.sweep).normal;
                half_space = ContactHalfSpace::new(&best.touch, &best.shape, normal);
            }
            if half_space.as_ref().is_none_or(|half_space| !half_space.hides(&shape)) {
                (self.refined, half_space) = (self.refined | !is_proved, None);
                self.decide(name, shape);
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
        Some(impact(&best.touch, surface, best.name))
    }
}

#[inline(always)]
pub(super) fn impact(
    touch: &Touch,
    surface: Surface,
    Name { object, instance, primitive }: Name,
) -> Impact {
    let (Touch { t, overlapped, .. }, Surface { normal, point, face, .. }) = (*touch, surface);
    Impact { t, object, instance, primitive, overlapped, normal, point, face }
}
