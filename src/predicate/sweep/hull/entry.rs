//! Which facet the path enters through, and when.

use super::{Facet, Hull};
use crate::exact::{Approx, Big, Estimate, Number, Residue, VALUE_ERROR, climb_for_sign};
use crate::predicate::sweep::no_later;
use crate::vector::max;

/// The most facets of a hull.
const FACETS: usize = 17;

/// A facet with its [terms](Hull::terms) on the first rung, which most decisions need alone.
#[derive(Clone, Copy)]
struct Passage(Facet, [Approx; 2]);

/// Evaluates a polynomial in the terms of some passages with `$climb`.
macro_rules! climb {
    ($climb:path, $hull:expr, $($terms:pat = $passage:expr),* => $polynomial:expr) => {
        $climb(
            { $(let $terms = $passage.1;)* $polynomial },
            || { $(let $terms = $hull.terms_apart::<Residue>($passage.0);)* $polynomial },
            || { $(let $terms = $hull.terms_apart::<Big>($passage.0);)* $polynomial },
        )
    };
}

impl Hull<'_> {
    #[inline(never)]
    fn terms_apart<N: Number>(&self, facet: Facet) -> [N; 2] {
        self.terms(facet)
    }

    #[inline(always)]
    fn passage(&self, facet: Facet) -> Passage {
        Passage(facet, self.terms_apart(facet))
    }

    /// `None` for a miss, `Some(None)` for an overlap, or else the facet that is entered, and when.
    pub fn enter(&self) -> Option<Option<(Facet, f64)>> {
        let entry = match self.clear_entry() {
            Some(facet) => Some(self.passage(facet)),
            None => self.exact_entry()?,
        };
        Some(entry.map(|entry| (entry.0, self.time(&entry))))
    }

    /// The facet of a hit that the first rung leaves no doubt of: when the path passes it, it is strictly
    /// behind all others. This is the common case, and has no branch that is hard to predict.
    #[inline(always)]
    fn clear_entry(&self) -> Option<Facet> {
        // For each facet: its gap and speed, and their errors.
        let (mut facets, mut terms) =
            ([Facet::Plane { is_front: true }; FACETS], [[0.0; FACETS]; 4]);
        let (mut len, mut latest) = (0, 0_u64);
        self.each_facet(
            #[inline(always)]
            |facet| {
                let [gap, speed] = self.terms::<Approx>(facet);
                (terms[0][len], terms[1][len]) = (gap.value(), speed.value());
                (terms[2][len], terms[3][len], facets[len]) = (gap.error(), speed.error(), facet);
                // Times that are not negative order as their bits do, whose last five can name the facet.
                let time = max(gap.value() / max(speed.value(), f64::MIN_POSITIVE), 0.0);
                (latest, len) = (latest.max(time.to_bits() & !31 | len as u64), len + 1);
                Some(())
            },
        );
        let ([gaps, speeds, gap_errors, speed_errors], at) = (&terms, latest as usize % 32);
        let is_accurate = (gap_errors[at] < gaps[at] * VALUE_ERROR)
            & (speed_errors[at] < speeds[at] * VALUE_ERROR);
        let t = gaps[at] / speeds[at];
        let doubt = 4.0 * VALUE_ERROR * t;
        let is_behind = |it: usize| {
            let error = gap_errors[it] + t * speed_errors[it] + doubt * speeds[it].abs();
            gaps[it] - t * speeds[it] + 2.0 * error + f64::MIN_POSITIVE < 0.0
        };
        let behind = (0..FACETS).filter(|&it| is_behind(it)).count();
        (is_accurate & (t > 1e-200) & (t + doubt < 1.0) & (behind + 1 == len)).then(|| facets[at])
    }

    /// Whether the path crosses the plane of `a` before that of `b`, given that their speeds have one
    /// sign; otherwise whether it does so after.
    fn is_before(&self, a: &Passage, b: &Passage) -> bool {
        climb!(climb_for_sign, self, [p, q] = a, [r, s] = b => p * s - r * q).is_lt()
    }

    /// `None` for a miss, `Some(None)` for an overlap, or else the facet that is entered.
    fn exact_entry(&self) -> Option<Option<Passage>> {
        let (mut entry, mut exit) = (None, None);
        self.each_facet(|facet| {
            let it = self.passage(facet);
            let starts_out = climb!(climb_for_sign, self, [gap, _] = it => gap).is_ge();
            let ends_out = climb!(climb_for_sign, self, [gap, speed] = it => gap - speed).is_ge();
            match (starts_out, ends_out) {
                (true, true) => return None,
                (true, false) if entry.is_none_or(|last| self.is_before(&last, &it)) => {
                    entry = Some(it)
                }
                (false, true) if exit.is_none_or(|first| self.is_before(&it, &first)) => {
                    exit = Some(it)
                }
                _ => {}
            }
            Some(())
        })?;
        entry.zip(exit).is_none_or(|(entry, exit)| self.is_before(&exit, &entry)).then_some(entry)
    }

    #[inline(always)]
    fn time(&self, entry: &Passage) -> f64 {
        #[inline(always)]
        fn gap_at<N: Number>([gap, speed]: [N; 2], t: f64) -> N {
            gap - N::of(t) * speed
        }
        let gap = climb!(Estimate::climb, self, [gap, _] = entry => gap);
        let speed = climb!(Estimate::climb, self, [_, speed] = entry => speed);
        no_later(gap / speed, |t| climb!(climb_for_sign, self, it = entry => gap_at(it, t)).is_ge())
    }
}
