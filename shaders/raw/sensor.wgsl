// Makes the vector that varies among the rays of one pose of a camera or a lidar: the very f32 that the host would.
// Where it cannot be sure of that, it writes NaN, which leaves the row to the host.
// Derivation: docs/shader-numerics.md, "Sensors". src/backends/gpu/raw/sensor.rs has the layout of binding 2.

@group(0) @binding(2) var<storage, read_write> rows: array<u32>;

// Beyond it, the host's own products could underflow or overflow.
const MOST_SENSOR_SHIFT: i32 = 200;

fn vector_at(at: u32) -> Bits {
    return bits_of(vec2(rows[at], rows[at + 1u]), vec2(rows[at + 2u], rows[at + 3u]), vec2(rows[at + 4u], rows[at + 5u]));
}

// 1 for each number that is not zero.
fn presence(bits: Bits) -> vec3<f32> {
    return select(vec3(1.0), vec3(0.0), are_zero(bits));
}

// The f32 nearest to all numbers within `error` of the value. It is unfit if there is none.
fn nearest_single(value: Wide, error: vec3<f32>) -> vec3<f32> {
    let bits = bitcast<vec3<u32>>(value.high);
    let is_outward = (value.low < vec3(0.0)) == (bits >= vec3(SIGN));
    let neighbour = bitcast<vec3<f32>>(select(bits - 1u, bits + 1u, is_outward | (value.high == vec3(0.0))));
    let spacing = computed3(abs(neighbour - value.high));
    let excess = computed3(abs(value.low) - 0.5 * spacing);
    let is_zero = error == vec3(0.0);
    is_unfit |= !all(is_zero | ((abs(excess) > error) & (8.0 * error < spacing)));
    return select(select(value.high, neighbour, excess > vec3(0.0)), vec3(0.0), is_zero);
}

fn make(index: u32) -> vec3<u32> {
    let sensor = options.sensor;
    let count = sensor.width * sensor.height;
    let ray = (index + options.phase) % count;
    let pose = sensor.poses + (index + options.phase) / count * SENSOR_POSE_WORDS;
    let given = array(vector_at(0u), vector_at(6u + 6u * (ray / sensor.width)), vector_at(6u + 6u * (sensor.height + ray % sensor.width)));
    let down = wide_of(given[1], sensor.shift);
    let across = wide_of(given[2], sensor.shift);
    var own: Wide;
    var terms: vec3<f32>;
    var present: vec3<f32>;
    if sensor.form == FORM_LIDAR {
        own = wide_mul(down, across);
        terms = abs(own.high);
        present = presence(given[1]) * presence(given[2]);
    } else {
        let base = wide_of(given[0], sensor.shift);
        own = wide_add(base, wide_add(down, across));
        terms = abs(base.high) + abs(down.high) + abs(across.high);
        present = presence(given[0]) + presence(given[1]) + presence(given[2]);
    }

    let at = pose + SENSOR_POSE_COLUMNS;
    let matrix = array(vector_at(at), vector_at(at + 6u), vector_at(at + 12u));
    let shift = bitcast<i32>(rows[pose + SENSOR_POSE_SHIFT]);
    is_unfit |= max(abs(shift), abs(sensor.shift)) > MOST_SENSOR_SHIFT;
    let columns = array(wide_of(matrix[0], shift), wide_of(matrix[1], shift), wide_of(matrix[2], shift));
    let placed = mapped(columns, own);
    present = mat3x3(presence(matrix[0]), presence(matrix[1]), presence(matrix[2])) * present;
    terms = mapped_terms(columns, terms) + present * SENSOR_FLOOR;

    if sensor.form == FORM_ORTHOGRAPHIC {
        let given_translation = vector_at(at + 18u);
        let translation = wide_of(given_translation, shift + sensor.shift);
        terms += abs(translation.high) + presence(given_translation) * SENSOR_FLOOR;
        return scaled_singles(nearest_single(wide_add(placed, translation), terms * SENSOR_ERROR), -shift - sensor.shift);
    }
    if greatest(abs(placed.high)) < 0x1p-20f {
        is_unfit = true;
        return vec3(0u);
    }
    let size = wide_length(placed);
    let unit = wide_div(placed, size);
    let error = (terms + abs(unit.high) * (sum_abs(terms) + 2.0 * size.high)) / size.high * SENSOR_ERROR;
    return scaled_singles(nearest_single(unit, computed3(error)), 0);
}

fn run(index: u32, lane: u32) {
    let made = make(index);
    let at = options.sensor.made + 3u * index;
    rows[at] = select(made.x, NONE, is_unfit);
    rows[at + 1u] = made.y;
    rows[at + 2u] = made.z;
}
