//! What spheres and boxes share: picking the first hit from an entry and an exit.

use super::{Estimate, RayLanes, Rules, Verdict};
use crate::backend::simd::lanes::Lanes;
use crate::geom::Sides;

/// Where a line is in a convex primitive, if it meets it.
pub(super) struct Span<V: Lanes> {
    pub may_meet: V::Mask,
    pub meets: V::Mask,
    pub entry: Estimate<V>,
    pub exit: Estimate<V>,
}

impl<V: Lanes> Span<V> {
    #[inline(always)]
    pub fn first_hit(&self, ray: &RayLanes<V>, rules: Rules) -> Verdict<V> {
        let (entry, exit) = (self.judge_end(self.entry, ray), self.judge_end(self.exit, ray));
        let (entered, all) = (self.entry.high().lt(ray.tmin), V::all());
        match (rules.sides, rules.solid) {
            (Sides::Back, _) => Verdict { front: !all, ..exit },
            (Sides::Front, false) => entry,
            (Sides::Both, false) => Verdict {
                maybe: entry.maybe | exit.maybe,
                sure: entry.sure | entered & exit.sure,
                front: !entered,
                t: Estimate::select(entered, self.exit, self.entry),
            },
            (_, true) => {
                let has_range = ray.tmin.le(ray.tmax);
                let outside = self.entry.low().gt(ray.tmin) | self.exit.high().lt(ray.tmin);
                let start =
                    Estimate { value: ray.tmin.abs(), error: ray.tmin * V::splat(f32::EPSILON) };
                Verdict {
                    maybe: entry.maybe | self.may_meet & has_range & !outside,
                    sure: entry.sure
                        | self.meets & has_range & entered & self.exit.low().gt(ray.tmin),
                    front: all,
                    t: Estimate::select(entered, start, self.entry),
                }
            }
        }
    }

    /// Whether the entry or the exit is in the ray's range.
    #[inline(always)]
    fn judge_end(&self, t: Estimate<V>, ray: &RayLanes<V>) -> Verdict<V> {
        Verdict {
            maybe: self.may_meet & ray.tmin.le(t.high()) & t.low().le(ray.tmax),
            sure: self.meets & ray.tmin.lt(t.low()) & t.high().lt(ray.tmax),
            front: V::all(),
            t,
        }
    }
}
