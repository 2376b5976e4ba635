//! Exact numbers: binary fractions, and quotients with one square root.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::{BigInt, Sign};
use num_traits::{Float, ToPrimitive, Zero};

/// The bits to which roots and quotients are worked out when they become values.
const BITS: i64 = 96;

/// `digits · 2^exponent`. Sums and products of floats stay in this form, so no step needs a gcd.
#[derive(Clone, Debug, Default)]
pub struct Q {
    digits: BigInt,
    exponent: i64,
}

impl Q {
    pub fn of(value: f64) -> Self {
        assert!(value.is_finite(), "the oracle was given {value}");
        if value == 0.0 {
            return Self::default();
        }
        let (digits, exponent, sign) = value.integer_decode();
        let zeros = digits.trailing_zeros();
        Self {
            digits: BigInt::from((digits >> zeros) as i64 * i64::from(sign)),
            exponent: i64::from(exponent) + i64::from(zeros),
        }
    }

    pub fn sign(&self) -> i32 {
        match self.digits.sign() {
            Sign::Minus => -1,
            Sign::NoSign => 0,
            Sign::Plus => 1,
        }
    }

    /// `self` times -1, 0 or 1.
    pub fn signed(&self, sign: i32) -> Self {
        Self { digits: &self.digits * sign, exponent: self.exponent }
    }

    /// The same number with about `bits` digits: cut off if it had more.
    fn resized(&self, bits: i64) -> Self {
        let excess = self.digits.bits() as i64 - bits;
        let excess = excess + ((self.exponent + excess) & 1);
        let digits = if excess > 0 { &self.digits >> excess } else { &self.digits << -excess };
        Self { digits, exponent: self.exponent + excess }
    }

    /// The square root, to this many bits.
    pub fn root(&self, bits: i64) -> Self {
        let Self { digits, exponent } = self.resized(2 * bits);
        Self { digits: digits.sqrt(), exponent: exponent / 2 }
    }

    /// `self / divisor` to an ulp, saturating.
    pub fn over(&self, divisor: &Self) -> f64 {
        let [top, bottom] = [self, divisor].map(|it| it.resized(BITS));
        let quotient = top.digits.to_f64().unwrap() / bottom.digits.to_f64().unwrap();
        let exponent = (top.exponent - bottom.exponent).clamp(-2000, 2000) as i32;
        let half = exponent / 2;
        (quotient * 2_f64.powi(half) * 2_f64.powi(exponent - half)).clamp(f64::MIN, f64::MAX)
    }
}

impl Add for &Q {
    type Output = Q;

    fn add(self, other: &Q) -> Q {
        let (low, high) =
            if self.exponent < other.exponent { (self, other) } else { (other, self) };
        if low.digits.is_zero() {
            return high.clone();
        }
        let digits = (&high.digits << (high.exponent - low.exponent)) + &low.digits;
        Q { digits, exponent: low.exponent }
    }
}

impl Neg for &Q {
    type Output = Q;

    fn neg(self) -> Q {
        Q { digits: -&self.digits, exponent: self.exponent }
    }
}

impl Sub for &Q {
    type Output = Q;

    fn sub(self, other: &Q) -> Q {
        self + &-other
    }
}

impl Mul for &Q {
    type Output = Q;

    fn mul(self, other: &Q) -> Q {
        Q { digits: &self.digits * &other.digits, exponent: self.exponent + other.exponent }
    }
}

pub type Vector = [Q; 3];

pub fn vector(point: [f64; 3]) -> Vector {
    point.map(Q::of)
}

pub fn minus(a: &Vector, b: &Vector) -> Vector {
    [0, 1, 2].map(|i| &a[i] - &b[i])
}

pub fn plus(a: &Vector, b: &Vector) -> Vector {
    [0, 1, 2].map(|i| &a[i] + &b[i])
}

pub fn times(a: &Vector, factor: &Q) -> Vector {
    a.each_ref().map(|part| part * factor)
}

/// The part of `a` that is across `axis`, times the square of that.
pub fn across(a: &Vector, axis: &Vector) -> Vector {
    minus(&times(a, &dot(axis, axis)), &times(axis, &dot(a, axis)))
}

pub fn dot(a: &Vector, b: &Vector) -> Q {
    &(&(&a[0] * &b[0]) + &(&a[1] * &b[1])) + &(&a[2] * &b[2])
}

pub fn cross(a: &Vector, b: &Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| &(&a[i] * &b[j]) - &(&a[j] * &b[i]))
}

/// The direction of `vector`, unless it is zero.
pub fn unit(vector: &Vector) -> Option<[f64; 3]> {
    let length = dot(vector, vector).root(BITS);
    (length.sign() != 0).then(|| vector.each_ref().map(|part| part.over(&length)))
}

/// `(whole + factor·√radicand) / divisor`, with a positive divisor.
#[derive(Clone, Debug)]
pub struct Surd {
    whole: Q,
    factor: Q,
    radicand: Q,
    divisor: Q,
}

impl Surd {
    pub fn new(whole: Q, factor: i32, radicand: Q, divisor: Q) -> Self {
        assert!(divisor.sign() > 0 && radicand.sign() >= 0);
        Self { whole, factor: Q::of(factor.into()), radicand, divisor }
    }

    pub fn ratio(top: &Q, bottom: &Q) -> Self {
        Self::new(top.signed(bottom.sign()), 0, Q::default(), bottom.signed(bottom.sign()))
    }

    pub fn of(value: f64) -> Self {
        Self::ratio(&Q::of(value), &Q::of(1.0))
    }

    /// `√(top / bottom)`.
    pub fn root(top: &Q, bottom: &Q) -> Self {
        Self::new(Q::default(), 1, top * bottom, bottom.clone())
    }

    /// `offset + slope · self`.
    pub fn affine(&self, offset: &Q, slope: &Q) -> Self {
        Self {
            whole: &(offset * &self.divisor) + &(slope * &self.whole),
            factor: slope * &self.factor,
            ..self.clone()
        }
    }

    pub fn sign(&self) -> i32 {
        sign_with_root(&self.whole, &self.factor, &self.radicand)
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        // The difference has the sign of (a + b√x) - c√y.
        let a = &(&self.whole * &other.divisor) - &(&other.whole * &self.divisor);
        let (b, c) = (&self.factor * &other.divisor, &other.factor * &self.divisor);
        let (x, y) = (&self.radicand, &other.radicand);
        let (left, right) = (sign_with_root(&a, &b, x), c.sign() * y.sign());
        if left != right || left == 0 {
            return left.cmp(&right);
        }
        let squares = &(&(&a * &a) + &(&(&b * &b) * x)) - &(&(&c * &c) * y);
        (left * sign_with_root(&squares, &(&(&a + &a) * &b), x)).cmp(&0)
    }

    /// `self / scale` to an ulp or two, saturating.
    pub fn over(&self, scale: &Q) -> f64 {
        let Self { whole, factor, radicand, divisor } = self;
        let (part, divisor) = (factor * &radicand.root(BITS), divisor * scale);
        if whole.sign() * part.sign() >= 0 {
            return (whole + &part).over(&divisor);
        }
        // The two terms cancel, and those of the conjugate do not.
        let product = &(whole * whole) - &(&(factor * factor) * radicand);
        product.over(&(&(whole - &part) * &divisor))
    }

    pub fn value(&self) -> f64 {
        self.over(&Q::of(1.0))
    }
}

/// The sign of `a + b·√x`.
fn sign_with_root(a: &Q, b: &Q, x: &Q) -> i32 {
    let (first, second) = (a.sign(), b.sign() * x.sign());
    if first * second >= 0 {
        (first + second).signum()
    } else {
        first * (&(a * a) - &(&(b * b) * x)).sign()
    }
}

#[test]
fn floats_come_back_unchanged() {
    for value in [0.0, 0.1, -3.0, f64::MAX, f64::MIN_POSITIVE, 5e-324, -1e300] {
        assert_eq!(Surd::of(value).value(), value);
    }
}

#[test]
fn surds_are_ordered_as_their_values() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut surd = || {
        let numbers = [rng.i32(-4..5), rng.i32(-1..2), rng.i32(0..13), rng.i32(1..4)];
        let [a, b, x, q] = numbers.map(f64::from);
        (Surd::new(Q::of(a), numbers[1], Q::of(x), Q::of(q)), (a + b * x.sqrt()) / q)
    };
    for _ in 0..5000 {
        let ((a, rough_a), (b, rough_b)) = (surd(), surd());
        let gap = ((rough_a - rough_b) * 1e9).round() as i64;
        assert_eq!(a.compare(&b), gap.cmp(&0), "{a:?} and {b:?}");
        assert!((a.value() - rough_a).abs() < 1e-14, "{a:?}");
    }
}
