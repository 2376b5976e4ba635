//! Numbers in text, each rounded once to the nearest `f64`.

use super::error::quote;
use super::{Error, Result};

/// 2⁵³: from here on, `f64` does not hold every integer.
const DENSE_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Parses the common case: a plain number too small to need any of the checks in [`float`].
#[inline]
pub(super) fn plain(text: &[u8]) -> Option<f64> {
    fast_float2::parse(text).ok().filter(|value: &f64| value.abs() < DENSE_INTEGERS)
}

/// Parses as [`plain`] does at the start of `text`, and returns the rest too.
#[inline]
pub(super) fn plain_prefix(text: &[u8]) -> Option<(f64, &[u8])> {
    let (value, length): (f64, _) = fast_float2::parse_partial(text).ok()?;
    (value.abs() < DENSE_INTEGERS).then(|| (value, &text[length..]))
}

/// Parses a number with a decimal point, or `inf` or `nan`.
#[inline]
pub(super) fn float(text: &[u8]) -> Result<f64> {
    plain(text).map_or_else(|| unusual(text), Ok)
}

#[cold]
fn unusual(original: &[u8]) -> Result<f64> {
    let refuse = |why: &str| Err(Error::invalid(format!("{} {why}", quote(original))));
    // Typeset signs, and Fortran's exponent letter.
    let text = String::from_utf8_lossy(original);
    let text = text.trim().replace('−', "-").replace('∞', "inf").replace(['d', 'D'], "e");
    let Ok(value) = text.parse::<f64>() else {
        return refuse("is not a number");
    };
    let digits = text.trim_start_matches(['+', '-']).trim_start_matches('0');
    if value.is_infinite() && !digits.starts_with(['i', 'I']) {
        return refuse("is too large for a 64-bit float");
    }
    // Some programs print a large float as its shortest digits, padded with zeros.
    let size = value.abs();
    if size >= DENSE_INTEGERS
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && digits != format!("{size:.0}")
        && digits != size.to_string()
    {
        return refuse("is an integer that a 64-bit float cannot hold exactly");
    }
    Ok(value)
}

/// Parses a finite coordinate.
pub(super) fn coordinate(text: &[u8]) -> Result<f64> {
    finite(float(text)?)
}

pub(super) fn finite(value: f64) -> Result<f64> {
    if value.is_finite() {
        Ok(value)
    } else {
        Err(Error::invalid(format!("a coordinate is {value}, but must be finite")))
    }
}

/// Parses the next three words as a finite point.
pub(super) fn point<'a>(words: &mut impl Iterator<Item = &'a [u8]>) -> Result<[f64; 3]> {
    let mut next = || match words.next() {
        Some(word) => coordinate(word),
        None => Err(Error::invalid("a vertex needs three coordinates")),
    };
    Ok([next()?, next()?, next()?])
}

pub(super) fn integer(text: &[u8]) -> Result<i64> {
    let value = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
    value.ok_or_else(|| Error::invalid(format!("{} is not an integer", quote(text))))
}

pub(super) fn count(text: &[u8]) -> Result<u64> {
    let value = integer(text)?;
    value.try_into().map_err(|_| Error::invalid(format!("{value} must not be negative")))
}
