//! The collector of sweeps: their rules, applied to one mover's candidates in any order.

use std::hint::select_unpredictable;

use super::{Choice, OverlapList, SweepQuery};
use crate::driver::tally::Tally;
use crate::error::Result;
use crate::geom::{ConvexKind, Side, Sides, Sweep};
use crate::memory::{self, List};
use crate::predicate::sweep::{ContactHalfSpace, EARLINESS, Touch, depth, first_touch};
use crate::predicate::{Surface, front_normal};
use crate::primitive::Shape;
use crate::query::{Impact, Overlap};
use crate::scene::{Name, Placed, SceneData, Visibility};
use crate::vector::{dot, min};

/// The limit that a hit no later than `time` sets. Finished times are early, so one that is truly a little later
/// can still come out first.
#[inline(always)]
pub(crate) fn limit_after(time: f64) -> f64 {
    time * (1.0 + 3.0 * EARLINESS) + 4.0 * f64::MIN_POSITIVE
}

/// One sweep's state. It is given only primitives that the mover can see.
pub(crate) struct SweepCollector<'a> {
    pub scene: &'a SceneData,
    choice: Choice,
    /// The sweep's row in the batch.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub row: usize,
    pub sweep: Sweep,
    #[cfg_attr(not(feature = "simd"), allow(dead_code))]
    pub mover: ConvexKind,
    pub visibility: Visibility,
    limit: f64,
    candidates: &'a mut List<Candidate>,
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
    /// For [`Choice::Deepest`], the less the better.
    shallowness: (bool, f64),
}

impl BestTouch {
    #[inline(always)]
    fn surface(&mut self, sweep: &Sweep) -> Surface {
        *self.surface.get_or_insert_with(|| self.touch.surface(sweep, &self.shape))
    }

    fn rank(&self) -> (f64, bool, (bool, f64), Name) {
        (self.touch.t, !self.touch.overlapped, self.shallowness, self.name)
    }

    /// Works out how shallow an overlap is.
    #[inline(never)]
    fn sound(&mut self, sweep: &Sweep, sides: Sides) {
        let normal = self.surface(sweep).normal;
        let height =
            self.shape.as_triangle().and_then(front_normal).map(|front| dot(front, normal));
        let is_barred = height.is_some_and(|it| it != 0.0 && !sides.keep(Side::front_if(it > 0.0)));
        self.shallowness = (is_barred, -depth(sweep.body, sweep.from, &self.shape, normal));
    }
}

impl<'a> SweepCollector<'a> {
    #[inline(always)]
    pub(super) fn new(
        query: &SweepQuery<'a>,
        row: usize,
        choice: Choice,
        candidates: &'a mut List<Candidate>,
    ) -> Self {
        let SweepQuery { scene, sweeps, mover } = *query;
        let (sweep, visibility) = (sweeps.get(row), sweeps.movers.visibility.get(row));
        candidates.clear();
        Self {
            scene,
            choice,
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
        if self.scene.is_flat() {
            // This spares making the path.
            if let Some(base) = self.scene.seen_base(&self.visibility) {
                traverse(self, &base);
            }
            return;
        }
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
        if high < 0.0 && self.choice == Choice::Any {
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
        if self.choice == Choice::All {
            self.candidates.push(Candidate { low: 0.0, name, is_proved: false });
        } else if self.limit >= 0.0 {
            self.decide(name, self.scene.shape(name));
        }
    }

    #[inline(always)]
    fn decide(&mut self, name: Name, shape: Shape) {
        let Some(touch) = first_touch(&self.sweep, &shape) else { return };
        let mut found = BestTouch { touch, name, shape, surface: None, shallowness: (false, 0.0) };
        if let (Choice::Deepest(sides), true) = (self.choice, touch.overlapped) {
            found.sound(&self.sweep, sides);
        }
        if self.best.as_ref().is_none_or(|best| found.rank() < best.rank()) {
            self.best = Some(found);
            self.tighten(touch.t);
            if touch.overlapped && self.choice == Choice::Any {
                self.limit = -1.0;
            }
        }
    }

    /// Decides the candidates that can matter, the most promising first.
    #[inline(always)]
    fn finish(&mut self) {
        let lows = self.candidates.iter().map(|candidate| candidate.low).enumerate();
        let lower = |a: (usize, f64), b: (usize, f64)| select_unpredictable(b.1 < a.1, b, a);
        let Some((first, _)) = lows.reduce(lower).filter(|&(_, low)| low <= self.limit) else {
            return;
        };
        let Candidate { name, is_proved, .. } = self.candidates.swap_remove(first);
        self.refined |= !is_proved;
        self.decide(name, self.scene.shape(name));
        if !self.candidates.is_empty() {
            self.finish_rest();
        }
    }

    /// The others mostly tie with the first, and are dropped before they are sorted.
    #[inline(never)]
    fn finish_rest(&mut self) {
        let (mut candidates, scene, limit) =
            (std::mem::take(self.candidates), self.scene, self.limit);
        candidates.retain(|candidate| candidate.low <= limit);
        if !candidates.is_empty()
            && let Some(half_space) = self.half_space()
        {
            candidates.retain(|candidate| !half_space.hides(&scene.shape(candidate.name)));
        }
        candidates.sort_unstable_by(|a, b| a.low.total_cmp(&b.low));
        let (mut half_space, mut is_stale) = (None, false);
        for &Candidate { low, name, is_proved } in candidates.iter() {
            if low > self.limit {
                break;
            }
            let shape = scene.shape(name);
            if std::mem::take(&mut is_stale) {
                half_space = self.half_space();
            }
            if half_space.as_ref().is_none_or(|half_space| !half_space.hides(&shape)) {
                (self.refined, is_stale) = (self.refined | !is_proved, true);
                self.decide(name, shape);
            }
        }
        *self.candidates = candidates;
    }

    /// Where nothing can change the answer, if any of several ties will do.
    fn half_space(&mut self) -> Option<ContactHalfSpace> {
        let best = self.best.as_mut().filter(|_| self.choice == Choice::Any)?;
        let normal = best.surface(&self.sweep).normal;
        ContactHalfSpace::new(&best.touch, &best.shape, normal)
    }

    /// An error if a candidate has been lost for lack of memory.
    #[inline(always)]
    pub fn check(&self) -> memory::Result<()> {
        self.candidates.check()
    }

    /// Whether anything is hit.
    pub fn hits(&mut self) -> bool {
        self.candidates.iter().any(|candidate| candidate.is_proved) || {
            self.finish();
            self.best.is_some()
        }
    }

    /// The answer of [`Choice::All`].
    pub fn list(&mut self, tally: &Tally) -> Result<OverlapList> {
        let (scene, sweep) = (self.scene, &self.sweep);
        self.refined |= self.candidates.iter().any(|it| !it.is_proved);
        if !tally.keeps() {
            let count = self
                .candidates
                .iter()
                .filter(|it| it.is_proved || first_touch(sweep, &scene.shape(it.name)).is_some())
                .count();
            return tally.add(count).map(|()| OverlapList { count, overlaps: Box::default() });
        }
        self.candidates.sort_unstable_by_key(|it| it.name);
        let overlap =
            |&Candidate { name: name @ Name { object, instance, primitive }, .. }: &Candidate| {
                let shape = &scene.shape(name);
                let touch = first_touch(sweep, shape)?;
                let normal = touch.surface(sweep, shape).normal;
                let depth = touch.depth(sweep, shape).clamp(f64::from_bits(1), f64::MAX);
                Some(Overlap { object, instance, primitive, depth, normal })
            };
        let mut overlaps = memory::with_capacity(self.candidates.len())?;
        overlaps.extend(self.candidates.iter().filter_map(overlap));
        let overlaps = overlaps.into_boxed_slice();
        tally.add(overlaps.len()).map(|()| OverlapList { count: overlaps.len(), overlaps })
    }

    /// The answer.
    #[inline(always)]
    pub fn impact(&mut self) -> Option<Impact> {
        self.finish();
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
