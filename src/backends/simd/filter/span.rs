//! What solids share: picking the first hit from an entry and an exit.

use super::{HitRules, RayLanes, Verdict};
use crate::geom::Sides;
use crate::lanes::Lanes;
use crate::lanewise::Interval;

/// Where a line is in a convex primitive, if it meets it.
pub(super) struct Span<V: Lanes> {
    pub may_meet: V::Mask,
    pub meets: V::Mask,
    pub entry: Interval<V>,
    pub exit: Interval<V>,
}

impl<V: Lanes> Span<V> {
    #[inline(always)]
    pub fn first_hit(&self, ray: &RayLanes<V>, rules: HitRules) -> Verdict<V> {
        let (entry, exit) = (self.classify_end(self.entry, ray), self.classify_end(self.exit, ray));
        let (entered, all) = (self.entry.high().lt(ray.tmin), V::all());
        match (rules.sides, rules.solid) {
            (Sides::Back, _) => Verdict { front: !all, ..exit },
            (Sides::Front, false) => entry,
            (Sides::Both, false) => Verdict {
                possible: entry.possible | exit.possible,
                certain: entry.certain | entered & exit.certain,
                front: !entered,
                t: Interval::select(entered, self.exit, self.entry),
            },
            (_, true) => {
                let has_range = ray.tmin.le(ray.tmax);
                let outside = self.entry.low().gt(ray.tmin) | self.exit.high().lt(ray.tmin);
                let start =
                    Interval { value: ray.tmin.abs(), error: ray.tmin * V::splat(f32::EPSILON) };
                Verdict {
                    possible: entry.possible | self.may_meet & has_range & !outside,
                    certain: entry.certain
                        | self.meets & has_range & entered & self.exit.low().gt(ray.tmin),
                    front: all,
                    t: Interval::select(entered, start, self.entry),
                }
            }
        }
    }

    /// Whether the entry or the exit is in the ray's range.
    #[inline(always)]
    fn classify_end(&self, t: Interval<V>, ray: &RayLanes<V>) -> Verdict<V> {
        Verdict {
            possible: self.may_meet & ray.tmin.le(t.high()) & t.low().le(ray.tmax),
            certain: self.meets & ray.tmin.lt(t.low()) & t.high().lt(ray.tmax),
            front: V::all(),
            t,
        }
    }
}
