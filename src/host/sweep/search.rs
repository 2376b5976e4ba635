//! The collector of sweeps: their rules, applied to one mover's candidates in any order.

use super::{Sight, SweepTile};
use crate::geom::{Convex, Shape, Sides, Sweep};
use crate::predicate::Surface;
use crate::predicate::sweep::{EARLINESS, Shadow, Touch, first_touch};
use crate::query::Impact;
use crate::scene::World;
use crate::vector::min;

/// One sweep's state. It is reused from row to row.
pub(crate) struct Search<'a> {
    pub world: &'a World,
    is_settled: bool,
    /// The sweep's row in the batch.
    pub row: usize,
    pub sweep: Sweep,
    sight: Sight,
    limit: f64,
    candidates: Vec<Candidate>,
    best: Option<Found>,
    /// Whether the filter left one of this row's decisions open.
    pub refined: bool,
}

#[derive(Clone, Copy)]
struct Candidate {
    /// If it is hit at all, then no earlier than this.
    low: f64,
    id: u32,
    is_proved: bool,
}

struct Found {
    touch: Touch,
    id: u32,
    shape: Shape,
    /// Worked out when it is first needed.
    surface: Option<Surface>,
}

impl Found {
    #[inline(always)]
    fn surface(&mut self, sweep: &Sweep) -> Surface {
        *self.surface.get_or_insert_with(|| self.touch.surface(sweep, &self.shape))
    }

    fn rank(&self) -> (f64, bool, u32) {
        (self.touch.t, !self.touch.overlapped, self.id)
    }
}

impl<'a> Search<'a> {
    pub fn new(world: &'a World, is_settled: bool) -> Self {
        let body = Convex::Sphere(1.0);
        Self {
            world,
            is_settled,
            row: 0,
            sweep: Sweep { from: [0.0; 3], to: [0.0; 3], body, sides: Sides::Both },
            sight: Sight::ALL,
            limit: 1.0,
            candidates: Vec::new(),
            best: None,
            refined: false,
        }
    }

    /// Forgets the last row, and starts on this one of the tile.
    #[inline(always)]
    pub fn start(&mut self, tile: &SweepTile, index: usize) {
        self.row = tile.start + index;
        (self.sweep, self.sight) = (tile.sweeps.get(self.row), tile.sight(self.row));
        (self.limit, self.best, self.refined) = (1.0, None, false);
        self.candidates.clear();
    }

    /// Nothing that is first hit after this time can change the answer. It is negative once nothing at
    /// all can.
    #[inline(always)]
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// Whether no primitive is hidden from the mover, so that any proved hit bounds the answer.
    #[inline(always)]
    pub fn sees_everything(&self) -> bool {
        self.sight == Sight::ALL && !self.world.has_hidden_object
    }

    /// The limit, rounded up to `f32`.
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
    #[inline(always)]
    pub fn offer(&mut self, id: u32, low: f64, high: f64) {
        if low > self.limit || !self.sight.admits(self.world, id) {
            return;
        }
        if high < 0.0 && !self.is_settled {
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
        if self.limit >= 0.0 && self.sight.admits(self.world, id) {
            self.decide(id, self.world.bodies.shape(id));
        }
    }

    #[inline(always)]
    fn decide(&mut self, id: u32, shape: Shape) {
        let Some(touch) = first_touch(&self.sweep, &shape) else { return };
        let found = Found { touch, id, shape, surface: None };
        if self.best.as_ref().is_none_or(|best| found.rank() < best.rank()) {
            self.best = Some(found);
            self.tighten(touch.t);
            if touch.overlapped && !self.is_settled {
                self.limit = -1.0;
            }
        }
    }

    /// Decides the candidates that can matter, the most promising first.
    #[inline(always)]
    fn finish(&mut self) {
        let (mut candidates, limit) = (std::mem::take(&mut self.candidates), self.limit);
        candidates.retain(|candidate| candidate.low <= limit);
        candidates.sort_unstable_by(|a, b| a.low.total_cmp(&b.low));
        let mut shadow = None;
        for &Candidate { low, id, is_proved } in &candidates {
            if low > self.limit {
                break;
            }
            let shape = self.world.bodies.shape(id);
            if let (Some(best), None, false) = (&mut self.best, &shadow, self.is_settled) {
                let normal = best.surface(&self.sweep).normal;
                shadow = Shadow::new(&best.touch, &best.shape, normal);
            }
            if shadow.as_ref().is_none_or(|shadow| !shadow.hides(&shape)) {
                (self.refined, shadow) = (self.refined | !is_proved, None);
                self.decide(id, shape);
            }
        }
        self.candidates = candidates;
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
        Some(impact(&best.touch, surface, self.world.bodies.resolve(best.id)))
    }
}

#[inline(always)]
pub(super) fn impact(touch: &Touch, surface: Surface, (object, primitive): (u32, u32)) -> Impact {
    let (Touch { t, overlapped, .. }, Surface { normal, point, face, .. }) = (*touch, surface);
    Impact { t, object, primitive, overlapped, normal, point, face }
}
