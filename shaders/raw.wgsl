// Binding 2: rays as the caller has them. This stages them: the twin of src/backends/stage/ray.rs.
//
// Nothing has checked them, so they are read as bits until they are known to be valid, and of a size
// that can neither overflow nor be flushed. Derivation: docs/numerics.md, "Staging in a shader".

@group(0) @binding(2) var<storage, read> rows: array<u32>;

// Staged t is the caller's times 2 to this power.
var<private> rate_exponent: i32;

fn column_bits(column: u32, index: u32) -> u32 {
    let place = options.columns[column];
    if place.stride == 0u {
        return place.first;
    }
    return rows[place.first + index * place.stride];
}

fn point_bits(first: u32, index: u32) -> vec3<u32> {
    return vec3(column_bits(first, index), column_bits(first + 1u, index), column_bits(first + 2u, index));
}

fn power_of_two(exponent: i32) -> f32 {
    return computed(bitcast<f32>(u32(exponent + 127) << 23u));
}

fn is_moderate(bits: vec3<u32>) -> bool {
    let sizes = bits & vec3(MAGNITUDE_BITS);
    return all((sizes == vec3(0u)) | ((sizes >= vec3(LEAST_RAW_BITS)) & (sizes < vec3(RAW_LIMIT_BITS))));
}

// Neither subnormal nor NaN.
fn is_plain_end(end: i32) -> bool {
    return end == 0 || (abs(end) >= LEAST_NORMAL_ORDINAL && abs(end) <= INFINITE_ORDINAL);
}

// An end of the range in staged units, from its ordinal, which is not negative.
fn staged_end(end: i32) -> f32 {
    let exponent = min((end >> 23u) + rate_exponent, 254);
    let bits = min((max(exponent, 0) << 23u) | (end & (LEAST_NORMAL_ORDINAL - 1)), T_LIMIT_ORDINAL);
    return bitcast<f32>(select(0, bits, end != 0 && exponent > 0));
}

fn read_row(index: u32) -> bool {
    let origin_bits = point_bits(0u, index);
    let head_bits = point_bits(3u, index);
    let tmin = ordinal(column_bits(6u, index));
    let tmax = ordinal(column_bits(7u, index));
    given.mask = column_bits(8u, index);
    given.ignored = column_bits(9u, index);
    let has_range = tmin >= 0 && is_plain_end(tmin) && is_plain_end(tmax);
    if !(is_moderate(origin_bits) && is_moderate(head_bits) && has_range) || given.ignored == BAD_ID {
        return false;
    }
    let staging = options.staging;
    let origin = bitcast<vec3<f32>>(origin_bits);
    let head = bitcast<vec3<f32>>(head_bits);
    let shifted = computed3(computed3(origin - staging.center) - staging.center_rest);
    let direction = computed3(select(head, head - origin, options.are_segments != 0u));
    let exponent = i32((bitcast<u32>(greatest(abs(direction))) & MAGNITUDE_BITS) >> 23u) - 127;
    rate_exponent = exponent + staging.scale_exponent;
    if sum_abs(shifted) >= staging.origin_limit || exponent == -127 || abs(rate_exponent) > MAX_EXPONENT {
        return false;
    }
    given.origin = computed3(shifted * power_of_two(staging.scale_exponent));
    given.direction = computed3(direction * power_of_two(-exponent));
    given.length = computed(sqrt(dot(given.direction, given.direction)));
    given.slack = computed(dot(abs(given.origin), staging.slack_shares) + staging.slack);
    given.tmin = staged_end(tmin);
    given.tmax = staged_end(max(tmax, 0));
    is_over = tmax < tmin;
    return true;
}
