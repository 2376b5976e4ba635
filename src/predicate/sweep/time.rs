//! Times of impact, rounded so that they are never late.

use crate::exact::Estimate;

/// A [`Touch::t`] is early by less than this share of itself, short of underflow.
/// Derivation: docs/sweep-numerics.md, "Times of impact".
pub(crate) const EARLINESS: f64 = 5e-10;

/// A time that is not after the estimated one. `is_reached(t)` says exactly whether that holds of `t`.
#[inline(always)]
pub(in crate::predicate) fn no_later(time: Estimate, is_reached: impl FnOnce(f64) -> bool) -> f64 {
    let value = time.value.to_f64();
    if value < 2.0 * f64::MIN_POSITIVE {
        return 0.0;
    }
    let (error, short) = (value * (1.01 * time.error + f64::EPSILON), f64::from(value as f32));
    // A round time, such as 0.5, is worth an exact test. Other input all but never comes here.
    if (short - value).abs() <= error && is_reached(short) { short } else { value - error }
}
