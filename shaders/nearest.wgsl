// The search for nearest primitives: the twin of src/backends/simd/nearest.rs.
//
// Binding 2: the staged points. The record keeps the primitive with the least upper bound on its
// distance. Every other whose lower bound is within that becomes a candidate.

struct PointRow {
    position: array<f32, 3>,
    slack: f32,
    // The maximum distance, rounded up; negative if the row is to be skipped.
    limit: f32,
    mask: u32,
    ignored: u32,
    // Under a pose, what is nearest in the world can be this many times as far as what is nearest here.
    spread: f32,
}

@group(0) @binding(2) var<storage, read> rows: array<PointRow>;

var<private> given: PointRow;
var<private> position: vec3<f32>;
// A small box that holds the point's true position.
var<private> padded: array<vec3<f32>, 2>;
// The nearest primitive is no farther than this.
var<private> limit: f32;

fn read_row(index: u32) -> bool {
    given = rows[index];
    return given.limit >= 0.0;
}

fn begin() {
    position = vec3(given.position[0], given.position[1], given.position[2]);
    let pad = abs(position) * SLAB_PAD + (SLAB_DRIFT + given.slack);
    padded = array(computed3(position - pad), computed3(position + pad));
    limit = given.limit;
    if record.tag != 0u {
        tighten();
    }
}

// Takes account of the record's primitive.
fn tighten() {
    limit = min(limit, computed(record.numbers.y * given.spread * (1.0 + SLAB_PAD) + SLAB_DRIFT));
}

// The gaps to four boxes on one axis, from the bytes of their least and greatest planes.
fn gaps(grid: Grid, axis: u32, lows: u32, highs: u32) -> vec4<f32> {
    let below = bytes(lows) * grid.step[axis] + (grid.corner[axis] - padded[1][axis]);
    let above = (padded[0][axis] - grid.corner[axis]) - bytes(highs) * grid.step[axis];
    return max(max(below, above), vec4(0.0));
}

// Integers that order four `places` by distance, each with its place in the lowest three bits. They
// are above MAGNITUDE_BITS for boxes that are absent or beyond the limit.
fn keys(grid: Grid, lows: vec3<u32>, highs: vec3<u32>, places: vec4<u32>, present: u32) -> vec4<u32> {
    let x = gaps(grid, 0u, lows.x, highs.x);
    let y = gaps(grid, 1u, lows.y, highs.y);
    let z = gaps(grid, 2u, lows.z, highs.z);
    let squares = x * x + y * y + z * z;
    let bits = bitcast<vec4<u32>>(squares) & vec4(MAGNITUDE_BITS - 7u);
    let is_present = ((vec4(present) >> places) & vec4(1u)) == vec4(1u);
    return select(vec4(~7u), bits, is_present & (squares <= vec4(limit * limit))) | places;
}

fn visit_node(node: Node, present: u32) -> Reached {
    let grid = grid_of(node);
    let head = keys(grid, planes(node, 0u), planes(node, 2u), vec4(0u, 1u, 2u, 3u), present);
    let tail = keys(grid, planes(node, 1u), planes(node, 3u), vec4(4u, 5u, 6u, 7u), present);
    let four = min(head, tail);
    let within = vec4(MAGNITUDE_BITS);
    let nearest = min(min(four.x, four.y), min(four.z, four.w)) & 7u;
    return Reached(place_bits(head <= within, tail <= within), nearest);
}

fn visit_primitive() {
    let bounds = distance(from_leaf(), position, given.slack);
    if bounds.x > limit || !is_visible(given.mask, given.ignored) {
        return;
    }
    var other = Entry(0u, PROVED | primitive_id(), bounds);
    if record.tag == 0u || bounds.y < record.numbers.y {
        other = replace_best(other);
    }
    if other.tag != 0u && other.numbers.x <= limit {
        append(other.tag, other.numbers);
    }
}
