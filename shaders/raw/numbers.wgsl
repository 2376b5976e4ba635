// The caller's numbers, which are read as bits until they are known to be of a size that can neither overflow nor
// be flushed. Derivation: docs/shader-numerics.md, "Reading numbers".

// Three f64.
struct Bits {
    high: vec3<u32>,
    low: vec3<u32>,
}

// Some number was not finite, was subnormal, or was out of range.
var<private> is_unfit: bool;

const SIGN: u32 = ~MAGNITUDE_BITS;
const INFINITE_HIGH: u32 = 0x7ff00000u;
// No scaled number has a greater exponent.
const GREATEST_EXPONENT: i32 = 100;

// docs/shader-numerics.md has the reasons for these limits.
// Outweighs any underflow.
const TINY: f32 = 0x1p-100f;
// In a row's units, beyond all that can be found.
const NO_LIMIT: f32 = 0x1p90f;
// A cell's units are within 2 to this power of a row's.
const MOST_APART: i32 = 32;
// No frame is entered from this far, and a moved origin that is still as far as the second misses it.
const FARTHEST: f32 = 0x1p50f;
const PASSES_BY: f32 = 0x1p34f;
// Values are made only from longer lengths.
const LEAST_LENGTH: f32 = 0x1p-20f;
// Added to a sensor's terms, this covers what reading them can lose.
const SENSOR_FLOOR: f32 = 0x1p-54f;

// The low and the high word of an f32's value. A subnormal one stays subnormal.
fn widened(single: u32) -> vec2<u32> {
    let size = single & MAGNITUDE_BITS;
    let field = size >> 23u;
    let bias = select(select(896u, 1792u, field == 255u), 0u, field == 0u);
    return vec2(single << 29u, (single & SIGN) | ((size >> 3u) + (bias << 20u)));
}

fn bits_of(x: vec2<u32>, y: vec2<u32>, z: vec2<u32>) -> Bits {
    return Bits(vec3(x.y, y.y, z.y), vec3(x.x, y.x, z.x));
}

fn exponents(bits: Bits) -> vec3<i32> {
    return vec3<i32>((bits.high & vec3(INFINITE_HIGH)) >> vec3(20u)) - 1023;
}

fn top_exponent(bits: Bits) -> i32 {
    let each = exponents(bits);
    return max(max(each.x, each.y), each.z);
}

fn are_zero(bits: Bits) -> vec3<bool> {
    return ((bits.high << vec3(1u)) | bits.low) == vec3(0u);
}

fn are_subnormal(bits: Bits) -> vec3<bool> {
    return (exponents(bits) == vec3(-1023)) & !are_zero(bits);
}

fn exponent_of(value: f32) -> i32 {
    return i32((bitcast<u32>(value) & MAGNITUDE_BITS) >> 23u) - 127;
}

// Zero below the normal numbers.
fn powers_of_two(exponent: vec3<i32>) -> vec3<f32> {
    return computed3(bitcast<vec3<f32>>(vec3<u32>(clamp(exponent + 127, vec3(0), vec3(254))) << vec3(23u)));
}

fn power_of_two(exponent: i32) -> f32 {
    return powers_of_two(vec3(exponent)).x;
}

// Notes numbers that `pieces` cannot give.
fn check(bits: Bits, shift: i32) {
    let each = exponents(bits);
    let is_large = (each == vec3(1024)) | (each + shift > vec3(GREATEST_EXPONENT));
    is_unfit |= any((is_large & !are_zero(bits)) | are_subnormal(bits));
}

// The numbers times 2^shift, as their first 24 bits, the next 24 and the last 5. A larger or infinite one gets
// GREATEST_EXPONENT, and what is under 2^-101 may be lost.
fn pieces(bits: Bits, shift: vec3<i32>) -> array<vec3<f32>, 3> {
    let each = exponents(bits);
    let finite = select(min(each + shift, vec3(GREATEST_EXPONENT)), vec3(-200), each == vec3(-1023));
    let exponent = select(finite, vec3(GREATEST_EXPONENT), each == vec3(1024));
    let signs = select(vec3(1.0), vec3(-1.0), bits.high >= vec3(SIGN));
    let first = ((bits.high & vec3(0xfffffu)) << vec3(3u)) | (bits.low >> vec3(29u)) | vec3(0x800000u);
    let second = (bits.low >> vec3(5u)) & vec3(0xffffffu);
    return array(
        computed3(vec3<f32>(first) * signs * powers_of_two(exponent - 23)),
        computed3(vec3<f32>(second) * signs * powers_of_two(exponent - 47)),
        computed3(vec3<f32>(bits.low & vec3(31u)) * signs * powers_of_two(exponent - 52)),
    );
}

// The bits of these numbers times 2^shift. It is unfit unless they stay normal.
fn scaled_singles(values: vec3<f32>, shift: i32) -> vec3<u32> {
    let bits = bitcast<vec3<u32>>(values);
    let field = vec3<i32>((bits & vec3(MAGNITUDE_BITS)) >> vec3(23u));
    let is_zero = field == vec3(0);
    is_unfit |= any(!is_zero & ((field + shift < vec3(1)) | (field + shift > vec3(254))));
    return select(bits + vec3(bitcast<u32>(shift) << 23u), vec3(0u), is_zero);
}
