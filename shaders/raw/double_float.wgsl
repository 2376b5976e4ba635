// Wide numbers as sums of two f32, for any device. Derivation: docs/shader-numerics.md, "Double-floats".

// Three of them. Each low part is within an ulp of its high one.
struct Wide {
    high: vec3<f32>,
    low: vec3<f32>,
}

// Bounds the error of one operation, relative to its terms; and that of a difference of two inputs, relative to them.
const WIDE_ROUNDOFF: f32 = DOUBLE_FLOAT_ROUNDOFF;
const INPUT_ERROR: f32 = DOUBLE_FLOAT_SUM;

// Dekker's, which holds for any direction of rounding.
fn two_sum(a: vec3<f32>, b: vec3<f32>) -> Wide {
    let is_reversed = abs(a) < abs(b);
    let larger = select(a, b, is_reversed);
    let smaller = select(b, a, is_reversed);
    let sum = computed3(a + b);
    return Wide(sum, computed3(smaller - computed3(sum - larger)));
}

fn first_half(value: vec3<f32>) -> vec3<f32> {
    return bitcast<vec3<f32>>(bitcast<vec3<u32>>(value) & vec3(~0xfffu));
}

fn wide(value: vec3<f32>) -> Wide {
    return Wide(value, vec3(0.0));
}

// Large and infinite numbers saturate.
fn wide_unchecked(bits: Bits, shift: i32) -> Wide {
    let parts = pieces(bits, vec3(shift));
    return Wide(parts[0], parts[1]);
}

fn rounded(value: Wide) -> vec3<f32> {
    return value.high;
}

fn wide_add(a: Wide, b: Wide) -> Wide {
    let sum = two_sum(a.high, b.high);
    return two_sum(sum.high, computed3(sum.low + a.low + b.low));
}

fn negated(a: Wide) -> Wide {
    return Wide(-a.high, -a.low);
}

// The products of halves are exact.
fn wide_mul(a: Wide, b: Wide) -> Wide {
    let a_first = first_half(a.high);
    let b_first = first_half(b.high);
    let a_second = computed3(a.high - a_first);
    let b_second = computed3(b.high - b_first);
    let middle = two_sum(computed3(a_first * b_second), computed3(a_second * b_first));
    let sum = two_sum(computed3(a_first * b_first), middle.high);
    let rest = sum.low + middle.low + a_second * b_second + a.high * b.low + a.low * b.high;
    return two_sum(sum.high, computed3(rest));
}

fn wide_div(a: Wide, b: Wide) -> Wide {
    let guess = computed3(a.high / b.high);
    let rest = wide_add(a, negated(wide_mul(wide(guess), b)));
    return two_sum(guess, computed3(rest.high / b.high));
}

// Of positive numbers.
fn wide_sqrt(a: Wide) -> Wide {
    let guess = computed3(sqrt(a.high));
    let rest = wide_add(a, negated(wide_mul(wide(guess), wide(guess))));
    return two_sum(guess, computed3(rest.high / (2.0 * guess)));
}

fn times_power(a: Wide, power: f32) -> Wide {
    return Wide(computed3(a.high * power), computed3(a.low * power));
}

fn wide_select(no: Wide, yes: Wide, condition: vec3<bool>) -> Wide {
    return Wide(select(no.high, yes.high, condition), select(no.low, yes.low, condition));
}

fn yzx(a: Wide) -> Wide {
    return Wide(a.high.yzx, a.low.yzx);
}

fn xxx(a: Wide) -> Wide {
    return Wide(a.high.xxx, a.low.xxx);
}

// The difference of numbers that have passed their check, times 2^shift. Its error is nearly relative to itself.
fn difference(a: Bits, b: Bits, shift: i32) -> Wide {
    let ours = pieces(a, vec3(shift));
    let theirs = pieces(b, vec3(shift));
    let most = wide_add(two_sum(ours[0], -theirs[0]), two_sum(ours[1], -theirs[1]));
    return wide_add(most, wide(computed3(ours[2] - theirs[2])));
}

// They are never asked for f64 results.
fn scaled_doubles(values: Wide, shift: i32) -> Bits {
    is_unfit = true;
    return Bits();
}

fn check_arithmetic() {}
