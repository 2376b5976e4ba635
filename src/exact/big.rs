//! The last stage: exact arithmetic of any size.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use super::limbs::Limbs;
use super::{Number, Scaled, decompose};
use crate::vector::{Each, Ring, Vec3};

/// The number `±limbs · 2^(64 · exponent)`. As its exponent counts whole limbs, a sum shifts no bits.
#[derive(Debug)]
pub(crate) struct Big {
    /// Neither the first nor the last is zero, so zero has none.
    limbs: Limbs,
    exponent: i32,
    is_negative: bool,
}

impl Clone for Big {
    #[inline(never)]
    fn clone(&self) -> Self {
        Self { limbs: self.limbs.clone(), ..*self }
    }
}

impl Big {
    #[inline(always)]
    fn new(mut limbs: Limbs, exponent: i32, is_negative: bool) -> Self {
        let dropped = limbs.trim();
        Self { limbs, exponent: exponent + dropped as i32, is_negative }
    }

    /// `mantissa · 2^exponent`, for a mantissa that is odd or zero.
    #[inline(always)]
    fn of_parts(mantissa: i64, exponent: i32) -> Self {
        let shifted = u128::from(mantissa.unsigned_abs()) << (exponent & 63);
        Self { limbs: Limbs::of_two(shifted), exponent: exponent >> 6, is_negative: mantissa < 0 }
    }

    /// The exponent of the limb after its last.
    fn end(&self) -> i32 {
        self.exponent + self.limbs.len() as i32
    }

    /// The exponent of the power of two just above its magnitude. Zero has none.
    fn top(&self) -> Option<i32> {
        self.limbs.last().map(|last| 64 * self.end() - last.leading_zeros() as i32)
    }

    /// Without the limbs below this `exponent`.
    fn truncated(self, exponent: i32) -> Self {
        let dropped = (exponent - self.exponent).clamp(0, self.limbs.len() as i32);
        let kept = Limbs::of(&self.limbs[dropped as usize..]);
        Self::new(kept, self.exponent + dropped, self.is_negative)
    }

    #[inline(never)]
    pub fn sign(&self) -> Ordering {
        match (self.limbs.is_empty(), self.is_negative) {
            (true, _) => Ordering::Equal,
            (_, true) => Ordering::Less,
            _ => Ordering::Greater,
        }
    }

    /// To the nearest.
    #[inline(never)]
    pub fn rounded(&self) -> Scaled {
        let (high, low) = match self.limbs[..] {
            [] => return Scaled::ZERO,
            [only] => (only, 0),
            [low, high] => (high, low),
            // The last bit, far below the 53 that are kept, stands for the limbs that are left out.
            [.., low, high] => (high, low | 1),
        };
        let magnitude = (u128::from(high) << 64 | u128::from(low)) as f64;
        Scaled::new(if self.is_negative { -magnitude } else { magnitude }, 64 * (self.end() - 2))
    }

    /// The root of a number that is not negative, within a relative 2^-`bits`.
    pub fn sqrt(self, bits: usize) -> Self {
        let Some(top) = self.top() else { return self };
        let short = |number: Self| {
            let lowest = number.end() - bits.div_ceil(64) as i32 - 2;
            number.truncated(lowest)
        };
        // Newton's iteration for the root's inverse needs no division.
        let half = top >> 1;
        let near_one = (self.rounded() * Scaled::new(1.0, -2 * half)).to_f64().abs();
        let mut inverse = Self::of(1.0 / near_one.sqrt()) * Self::of_parts(1, -half);
        loop {
            let root = short(self.clone() * inverse.clone());
            let shortfall = Self::of(1.0) - root.clone() * inverse.clone();
            // The root's relative error is at most that of its square.
            let error = root.clone() * root.clone() - self.clone();
            if error.top().is_none_or(|error| error < top - bits as i32) || self.is_negative {
                return root;
            }
            inverse = short(inverse.clone() + inverse * shortfall * Self::of(0.5));
        }
    }

    /// About a positive multiple of a complex number, within 2^-`bits` of its length. Both parts become integers.
    pub fn shortened(parts: [Self; 2], bits: usize) -> [Self; 2] {
        let top = parts[0].top().max(parts[1].top()).unwrap_or(0);
        parts.each(|part| (part * Self::of_parts(1, bits as i32 + 3 - top)).truncated(0))
    }

    fn has_less_magnitude(&self, other: &Self) -> bool {
        match self.end().cmp(&other.end()) {
            Ordering::Equal => self.limbs.iter().rev().lt(other.limbs.iter().rev()),
            order => order.is_lt(),
        }
    }
}

impl Ring for Big {
    const IS_COSTLY: bool = true;
}

impl Number for Big {
    #[inline(never)]
    fn of(value: f64) -> Self {
        let (mantissa, exponent) = decompose(value).unwrap_or_default();
        Self::of_parts(mantissa, exponent)
    }

    #[inline(never)]
    fn difference(a: f64, b: f64) -> Self {
        Self::of(a) + Self::of(-b)
    }

    #[inline(never)]
    fn between(from: Vec3, to: Vec3) -> [Self; 3] {
        [0, 1, 2].each(|axis| Self::difference(to[axis], from[axis]))
    }
}

impl Add for Big {
    type Output = Self;

    #[inline(never)]
    fn add(self, other: Self) -> Self {
        if self.limbs.is_empty() {
            return other;
        }
        if other.limbs.is_empty() {
            return self;
        }
        let (small, large) =
            if self.has_less_magnitude(&other) { (&self, &other) } else { (&other, &self) };
        let exponent = small.exponent.min(large.exponent);
        let place = |at: i32| (at - exponent) as usize;
        let mut sum = Limbs::zeros(place(large.end()) + 1);
        sum[place(large.exponent)..place(large.end())].copy_from_slice(&large.limbs);
        let (mut terms, mut carry) = (small.limbs.iter(), 0_i128);
        let are_opposed = small.is_negative != large.is_negative;
        for limb in &mut sum[place(small.exponent)..] {
            let term = i128::from(terms.next().copied().unwrap_or(0));
            carry += i128::from(*limb) + if are_opposed { -term } else { term };
            (*limb, carry) = (carry as u64, carry >> 64);
        }
        Self::new(sum, exponent, large.is_negative)
    }
}

impl Mul for Big {
    type Output = Self;

    #[inline(never)]
    fn mul(self, other: Self) -> Self {
        let (factors, others) = (&self.limbs[..], &other.limbs[..]);
        if factors.is_empty() || others.is_empty() {
            return Self::new(Limbs::zeros(0), 0, false);
        }
        let mut product = Limbs::zeros(factors.len() + others.len());
        let limbs = &mut product[..];
        for (at, &factor) in factors.iter().enumerate() {
            let mut carry = 0_u128;
            for (limb, &other) in limbs[at..].iter_mut().zip(others) {
                carry += u128::from(*limb) + u128::from(factor) * u128::from(other);
                (*limb, carry) = (carry as u64, carry >> 64);
            }
            limbs[at + others.len()] = carry as u64;
        }
        Self::new(product, self.exponent + other.exponent, self.is_negative != other.is_negative)
    }
}

impl Neg for Big {
    type Output = Self;

    #[inline(never)]
    fn neg(self) -> Self {
        Self { is_negative: !self.is_negative, ..self }
    }
}

impl Sub for Big {
    type Output = Self;

    #[inline(never)]
    fn sub(self, other: Self) -> Self {
        self + Self { is_negative: !other.is_negative, ..other }
    }
}
