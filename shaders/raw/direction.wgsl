// A ray's origin and its direction. Derivation: docs/shader-numerics.md, "Entering a frame".

var<private> origin: Bits;

// The true one over 2^direction_exponent: its largest component is between 1 and 2.
var<private> direction: Wide;
var<private> direction_exponent: i32;

// Bounds its error, summed over the axes.
var<private> direction_error: f32;

// The axes on which it is exactly zero.
var<private> is_still: vec3<bool>;

// Returns whether they are fit, and the ray has a length.
fn read_direction(index: u32) -> bool {
    origin = input_point(IN_ORIGIN, index);
    let head = input_point(IN_HEAD, index);
    if options.are_segments != 0u {
        let shift = -max(top_exponent(head), top_exponent(origin));
        check(head, shift);
        let way = difference(head, origin, shift);
        let exponent = exponent_of(greatest(abs(way.high)));
        is_unfit |= exponent < -40;
        let rate = power_of_two(-max(exponent, -40));
        direction = times_power(way, rate);
        direction_exponent = exponent - shift;
        direction_error = DIFFERENCE_ERROR * (6.0 + 24.0 * EPSILON * rate);
        is_still = (head.high == origin.high) & (head.low == origin.low);
    } else {
        direction_exponent = top_exponent(head);
        direction = wide_of(head, -direction_exponent);
        direction_error = DOUBLE_FLOAT_SUM;
        is_still = are_zero(head);
    }
    check(origin, -top_exponent(origin));
    return !is_unfit && !all(is_still);
}
