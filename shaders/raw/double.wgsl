// Wide numbers as f64, for a device that has them. Derivation: docs/shader-numerics.md, "Doubles".

alias Wide = vec3<f64>;

// Bounds the error of one operation. Inputs have none.
const WIDE_ROUNDOFF: f32 = DOUBLE_ROUNDOFF;
const INPUT_ERROR: f32 = 0.0;

// As `computed`, for numbers above -2^127.
fn as_written(value: Wide) -> Wide {
    return max(value, Wide(computed3(vec3(-0x1p127f))));
}

fn wide(value: vec3<f32>) -> Wide {
    return Wide(value);
}

// Large and infinite numbers saturate. One that cannot be held exactly is unfit.
fn wide_unchecked(bits: Bits, shift: i32) -> Wide {
    let each = exponents(bits);
    let raised = select(max(-(each + shift), vec3(0)), vec3(0), each == vec3(1024));
    is_unfit |= any((raised > vec3(376)) & !are_zero(bits));
    let parts = pieces(bits, raised + shift);
    let third = Wide(powers_of_two(-(raised / 3)));
    let power = as_written(third * third) * Wide(powers_of_two(2 * (raised / 3) - raised));
    return as_written((Wide(parts[0]) + Wide(parts[1]) + Wide(parts[2])) * power);
}

fn rounded(value: Wide) -> vec3<f32> {
    return computed3(vec3<f32>(value));
}

fn wide_add(a: Wide, b: Wide) -> Wide {
    return as_written(a + b);
}

fn negated(a: Wide) -> Wide {
    return -a;
}

fn wide_mul(a: Wide, b: Wide) -> Wide {
    return as_written(a * b);
}

// No accuracy is promised for quotients and roots, so each is multiplied out again.
fn check_product(a: Wide, b: Wide, product: Wide) {
    let miss = abs(wide_add(wide_mul(a, b), -product));
    is_unfit |= any(miss > abs(product) * f64(4.0 * DOUBLE_ROUNDOFF));
}

fn wide_div(a: Wide, b: Wide) -> Wide {
    let quotient = as_written(a / b);
    check_product(quotient, b, a);
    return quotient;
}

// Of positive numbers.
fn wide_sqrt(a: Wide) -> Wide {
    let root = as_written(sqrt(a));
    check_product(root, root, a);
    return root;
}

fn times_power(a: Wide, power: f32) -> Wide {
    return a * f64(power);
}

fn wide_select(no: Wide, yes: Wide, condition: vec3<bool>) -> Wide {
    return select(no, yes, condition);
}

fn yzx(a: Wide) -> Wide {
    return a.yzx;
}

fn xxx(a: Wide) -> Wide {
    return a.xxx;
}

fn difference(a: Bits, b: Bits, shift: i32) -> Wide {
    return wide_add(wide_unchecked(a, shift), -wide_unchecked(b, shift));
}

// The bits of these numbers times 2^shift, where those under 2^-100 count as zero. It is unfit unless they stay normal.
fn scaled_doubles(values: Wide, shift: i32) -> Bits {
    let near = bitcast<vec3<u32>>(rounded(values));
    let guess = vec3<i32>((near & vec3(MAGNITUDE_BITS)) >> vec3(23u)) - 127;
    let is_zero = guess < vec3(-100);
    // Rounding may have reached the next power of two.
    let exponent = select(guess, guess - 1, abs(values) < Wide(powers_of_two(guess)));
    let scaled = abs(values) * Wide(powers_of_two(select(20 - exponent, vec3(0), is_zero)));
    let whole = vec3<u32>(scaled);
    let low = vec3<u32>(as_written(scaled - Wide(whole)) * 4294967296.0lf);
    let field = exponent + shift + 1023;
    is_unfit |= any(!is_zero & ((field < vec3(1)) | (field > vec3(2046))));
    let high = (near & vec3(SIGN)) | (vec3<u32>(field) << vec3(20u)) | (whole & vec3(0xfffffu));
    return Bits(select(high, vec3(0u), is_zero), select(low, vec3(0u), is_zero));
}

// A pose gives the host's coordinates only if sums and products round to the nearest, and ties to even.
fn check_arithmetic() {
    let one = wide(computed3(vec3(1.0)));
    let ulp = wide(computed3(vec3(2.0 * DOUBLE_ROUNDOFF)));
    let sums = wide_add(wide_add(one, wide_mul(ulp, Wide(0.25lf, 0.5lf, 0.75lf))), -one);
    let factors = Wide(1.25lf, 1.5lf, 1.75lf);
    let products = wide_add(wide_mul(wide_add(one, ulp), factors), -factors);
    let is_right = (sums == ulp * Wide(0.0lf, 0.0lf, 1.0lf)) & (products == ulp * Wide(1.0lf, 2.0lf, 2.0lf));
    is_unfit |= !all(is_right);
}
