// Binding 2: rows as the caller has them. Nothing has checked them.

@group(0) @binding(2) var<storage, read> rows: array<u32>;

fn place_in(column: Column, index: u32) -> u32 {
    if column.cycle != 0u {
        return column.first + index % column.cycle * column.stride;
    }
    if column.period > 1u {
        return column.first + (index + options.phase) / column.period * column.stride;
    }
    return column.first + index * column.stride;
}

fn input_word(input: u32, index: u32) -> u32 {
    let column = options.inputs[input];
    if column.stride == 0u {
        return column.shared_bits.x;
    }
    return rows[place_in(column, index)];
}

// The low and the high word of a number, as f64.
fn input_number(input: u32, index: u32) -> vec2<u32> {
    let column = options.inputs[input];
    if column.stride == 0u {
        return column.shared_bits;
    }
    let at = place_in(column, index);
    if column.is_f64 != 0u {
        return vec2(rows[at], rows[at + 1u]);
    }
    return widened(rows[at]);
}

fn input_point(first: u32, index: u32) -> Bits {
    return bits_of(input_number(first, index), input_number(first + 1u, index), input_number(first + 2u, index));
}

// `tmin` and `tmax`, or 0 and the maximum distance.
fn input_range(index: u32) -> Bits {
    return bits_of(input_number(IN_TMIN, index), input_number(IN_TMAX, index), vec2(0u));
}

// The distances within which a surface counts as that of the start, and of the end.
fn input_distances(index: u32) -> Bits {
    return bits_of(input_number(IN_DISTANCES, index), input_number(IN_DISTANCES + 1u, index), vec2(0u));
}

// Whether neither end is negative, NaN or subnormal.
fn is_plain_range(range: Bits) -> bool {
    let is_number = (range.high < vec3(INFINITE_HIGH)) | ((range.high == vec3(INFINITE_HIGH)) & (range.low == vec3(0u)));
    return all((is_number | are_zero(range)) & !are_subnormal(range));
}

// Of such a range.
fn is_empty(range: Bits) -> bool {
    let high = range.high & vec3(MAGNITUDE_BITS);
    return high.x > high.y || (high.x == high.y && range.low.x > range.low.y);
}
