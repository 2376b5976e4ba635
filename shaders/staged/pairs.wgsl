// The filter for pairs. One invocation classifies one row, and writes its record.
//
// Binding 2: the rows, each as origin, head, tmin, tmax and the primitive's numbers. Nothing has
// checked them, so they are read as bits until they are known to be finite and valid.

@group(0) @binding(2) var<storage, read> numbers: array<u32>;

// Where this invocation's row starts.
var<private> first_column: u32;

fn column_bits(index: u32) -> u32 {
    return numbers[first_column + index];
}

fn column_point(first: u32) -> vec3<f32> {
    let bits = vec3(column_bits(first), column_bits(first + 1u), column_bits(first + 2u));
    return bitcast<vec3<f32>>(bits);
}

fn row_bits(index: u32) -> u32 {
    return column_bits(RAY_COLUMNS + index);
}

// Whether the row is valid, and `magnitude` cannot overflow on it.
fn is_plain(tmin: i32, tmax: i32) -> bool {
    var largest = 0u;
    for (var column = 0u; column < PAIR_COLUMNS; column++) {
        // The last of a ray's columns is tmax, which may be infinite.
        let size = select(column_bits(column) & MAGNITUDE_BITS, 0u, column == RAY_COLUMNS - 1u);
        largest = max(largest, size);
    }
    let has_start = tmin == 0 || tmin >= LEAST_NORMAL_ORDINAL;
    return largest < COORDINATE_LIMIT_BITS && has_start && abs(tmax) <= INFINITE_ORDINAL && is_valid();
}

fn classify_row() -> Entry {
    let undecided = Entry(1u, UNDECIDED, vec2(0.0));
    let miss = Entry(1u, 0u, vec2(0.0));
    let tmin = ordinal(column_bits(6u));
    let tmax = ordinal(column_bits(7u));
    if !is_plain(tmin, tmax) {
        return undecided;
    }
    if tmax < tmin {
        return miss;
    }
    let origin = column_point(0u);
    let head = column_point(3u);
    let direction = computed3(select(head, head - origin, options.are_segments != 0u));
    let end = bitcast<f32>(min(tmax, PAIR_T_LIMIT_ORDINAL));
    let ray = Ray(origin, bitcast<f32>(tmin), direction, end, computed(sum_abs(direction)), 0.0);
    let shape = from_table();
    if magnitude(shape, origin) + ray.length >= LARGE || ray.length <= SMALL {
        return undecided;
    }
    let verdict = classify(shape, ray, HitRules(options.sides, options.solid != 0u));
    if verdict.certain {
        return Entry(1u, proved(verdict), vec2(verdict.t.value, verdict.t.error));
    }
    if verdict.possible {
        return undecided;
    }
    return miss;
}

fn run(index: u32, lane: u32) {
    first_column = index * PAIR_COLUMNS;
    records[index] = classify_row();
}
