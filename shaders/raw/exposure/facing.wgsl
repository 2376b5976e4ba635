// The first pass of an exposure. Each point has `period` rows, one for each direction and perhaps some to spare. A ray
// that does not leave on its normal's side starts as FOUND. Another gets its weight, as `t` plus `error`.
// Derivation: docs/shader-numerics.md, "Exposure".

fn weigh(index: u32) {
    if (index + options.phase) % options.exposure.period >= options.exposure.directions {
        state.status = FOUND;
        return;
    }
    let number = input_number(IN_WEIGHT, index);
    let given = bits_of(number, number, number);
    var weight = wide_of(given, options.exposure.weight_shift);
    is_unfit |= abs(weight.high.x) < 0x1p-60f && !are_zero(given).x;
    if options.exposure.has_normals != 0u {
        let bits = input_point(IN_NORMAL, index);
        let normal = wide_of(bits, -top_exponent(bits));
        let is_fit = read_direction(index);
        if all(are_zero(bits) | is_still) {
            state.status = FOUND;
            return;
        }
        let product = wide_dot(normal, direction);
        let error = sum_abs(normal.high) * (direction_error + 4.0 * WIDE_ROUNDOFF * sum_abs(direction.high));
        if !is_fit || abs(product.high.x) <= 1.01 * error || (options.exposure.has_cosine != 0u && 8.0 * error > options.tolerance) {
            state.status = ABANDONED;
            return;
        }
        state.status = select(0u, FOUND, product.high.x < 0.0);
        if options.exposure.has_cosine != 0u {
            let lengths = wide_sqrt(wide_mul(wide_dot(normal, normal), wide_dot(direction, direction)));
            weight = wide_mul(weight, wide_div(product, lengths));
        }
    }
    state.status |= select(0u, ABANDONED, is_unfit);
    state.t = weight.high.x;
    state.error = weight.low.x;
}

fn run(index: u32, lane: u32) {
    state_at = index * options.scratch_words;
    weigh(index);
    store_state();
}
