//! Which facet the path enters through, and when.

use super::{Facet, MinkowskiSum};
use crate::exact::{Approx, Big, Estimate, Number, Residue, adaptive_sign};
use crate::predicate::sweep::no_later;

/// A facet with its [terms](MinkowskiSum::terms) on the first stage, which most decisions need alone.
#[derive(Clone, Copy)]
pub(super) struct Passage(pub Facet, pub [Approx; 2]);

/// Evaluates a polynomial in the terms of some passages with `$evaluate`.
macro_rules! evaluate {
    ($evaluate:path, $minkowski:expr, $($terms:pat = $passage:expr),* => $polynomial:expr) => {
        $evaluate(
            { $(let $terms = $passage.1;)* $polynomial },
            &|| { $(let $terms = $minkowski.terms_apart::<Residue>($passage.0);)* $polynomial },
            &|| { $(let $terms = $minkowski.terms_apart::<Big>($passage.0);)* $polynomial },
        )
    };
}

impl MinkowskiSum<'_> {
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
        let entry = match if self.segment.is_none() { self.clear_entry() } else { None } {
            Some(facet) => Some(self.passage(facet)),
            None => self.exact_entry()?,
        };
        Some(entry.map(|entry| (entry.0, self.time(&entry))))
    }

    /// Whether the path crosses the plane of `a` before that of `b`, given that their speeds have one
    /// sign; otherwise whether it does so after.
    fn is_before(&self, a: &Passage, b: &Passage) -> bool {
        evaluate!(adaptive_sign, self, [p, q] = a, [r, s] = b => p * s - r * q).is_lt()
    }

    /// `None` for a miss, `Some(None)` for an overlap, or else the facet that is entered.
    pub(super) fn exact_entry(&self) -> Option<Option<Passage>> {
        let (mut entry, mut exit) = (None, None);
        self.each_facet(|facet| {
            let it = self.passage(facet);
            let starts_out = evaluate!(adaptive_sign, self, [gap, _] = it => gap).is_ge();
            let ends_out = evaluate!(adaptive_sign, self, [gap, speed] = it => gap - speed).is_ge();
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
    pub(super) fn time(&self, entry: &Passage) -> f64 {
        #[inline(always)]
        fn gap_at<N: Number>([gap, speed]: [N; 2], t: f64) -> N {
            gap - N::of(t) * speed
        }
        let gap = evaluate!(Estimate::adaptive, self, [gap, _] = entry => gap);
        let speed = evaluate!(Estimate::adaptive, self, [_, speed] = entry => speed);
        no_later(gap / speed, |t| {
            evaluate!(adaptive_sign, self, it = entry => gap_at(it, t)).is_ge()
        })
    }
}
