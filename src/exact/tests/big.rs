//! The last stage on numbers that carry, borrow, cancel and tie.

use fastrand::Rng;

use super::oracle::{Exact, number};
use crate::exact::{Big, Number};

/// A sum of a few terms. Powers of two, and those just below them, give limbs of all zeros and all ones.
fn terms(rng: &mut Rng) -> Vec<f64> {
    let spread = [3, 70, 200, 1000][rng.usize(..4)];
    let term = |rng: &mut Rng| {
        let power = f64::from(rng.i32(-spread..spread) & [-1, -32][rng.usize(..2)]).exp2();
        let size = [power, power.next_down(), number(rng, -spread..spread), 0.0][rng.usize(..4)];
        if rng.bool() { size } else { -size }
    };
    (0..rng.usize(1..6)).map(|_| term(rng)).collect()
}

fn sum<N: Number>(terms: &[f64]) -> N {
    terms.iter().fold(N::of(0.0), |sum, &term| sum + N::of(term))
}

/// Takes the number apart, 53 bits at a time, so that every limb is compared.
fn assert_same(mut big: Big, mut exact: Exact, case: &dyn std::fmt::Debug) {
    while big.sign().is_ne() {
        assert_eq!(big.sign(), exact.sign(), "{case:?}");
        assert!(exact.error_of(big.rounded()) <= f64::EPSILON / 2.0, "{case:?}");
        let (mut part, mut steps) = (big.rounded(), Vec::new());
        while !(1e-200..1e200).contains(&part.to_f64().abs()) {
            steps.push(if part.to_f64().abs() > 1.0 { 512_f64.exp2() } else { (-512_f64).exp2() });
            part = part / crate::exact::Scaled::of(steps[steps.len() - 1]);
        }
        fn product<N: Number>(first: f64, steps: &[f64]) -> N {
            steps.iter().fold(N::of(first), |product, &step| product * N::of(step))
        }
        (big, exact) =
            (big - product(part.to_f64(), &steps), exact - product(part.to_f64(), &steps));
    }
    assert!(exact.sign().is_eq(), "{case:?}");
}

#[test]
fn sums_and_products_are_exact_in_every_limb() {
    fn polynomial<N: Number>([a, b, c]: &[Vec<f64>; 3]) -> N {
        let [a, b, c] = [a, b, c].map(|terms| sum::<N>(terms));
        (a.clone() + b.clone()) * (a.clone() - b) * c.clone() - a.clone() * a * c.clone() - -c
    }
    let mut rng = Rng::with_seed(5);
    for _ in 0..3000 {
        let case = [(); 3].map(|()| terms(&mut rng));
        assert_same(sum(&case[0]), sum(&case[0]), &case);
        assert_same(polynomial(&case), polynomial(&case), &case);
    }
}

#[test]
fn a_far_bit_breaks_a_tie_in_rounding() {
    for power in (0..64).map(|exponent| f64::from(exponent).exp2()) {
        let rounded =
            |last: f64| sum::<Big>(&[power, power * f64::EPSILON / 2.0, last]).rounded().to_f64();
        assert_eq!([1e-200, 0.0, -1e-200].map(rounded), [power.next_up(), power, power]);
    }
}

#[test]
fn a_root_has_the_bits_that_were_asked_for() {
    let mut rng = Rng::with_seed(6);
    assert!(Big::of(0.0).sqrt(100).sign().is_eq());
    for _ in 0..2000 {
        let (case, bits) = ([(); 2].map(|()| terms(&mut rng)), rng.usize(1..1000));
        let [a, b] = case.each_ref().map(|terms| sum::<Big>(terms));
        let square = a.clone() * a + b.clone() * b;
        let (root, error) = (square.clone().sqrt(bits), Big::of((-(bits as f64)).exp2()));
        let excess = |factor: Big| {
            (root.clone() * root.clone() - square.clone() * factor.clone() * factor).sign()
        };
        assert!(root.sign().is_ge(), "{case:?}");
        assert!(excess(Big::of(1.0) + error.clone()).is_le(), "{bits}: {case:?}");
        assert!(excess(Big::of(1.0) - error).is_ge(), "{bits}: {case:?}");
    }
}

#[test]
fn a_shortened_number_keeps_its_direction() {
    let mut rng = Rng::with_seed(7);
    for _ in 0..2000 {
        let (case, bits) = ([(); 2].map(|()| terms(&mut rng)), rng.usize(4..500));
        let [x, y] = case.each_ref().map(|terms| sum::<Big>(terms));
        let [u, v] = Big::shortened([x.clone(), y.clone()], bits);
        let (along, across) = (x.clone() * u.clone() + y.clone() * v.clone(), x * v - y * u);
        let allowed = along * Big::of((-(bits as f64)).exp2());
        assert!((allowed.clone() - across.clone()).sign().is_ge(), "{bits}: {case:?}");
        assert!((allowed + across).sign().is_ge(), "{bits}: {case:?}");
    }
}
