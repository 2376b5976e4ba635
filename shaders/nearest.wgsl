// The search for nearest primitives: the twin of src/backend/simd/nearest.rs.
//
// Binding 2: the staged points. The record keeps the primitive with the least upper bound on its
// distance. Every other whose lower bound is within that becomes a candidate.

struct PointRow {
    position: array<f32, 3>,
    slack: f32,
    // The maximum distance, rounded up; negative if the row is to be skipped.
    limit: f32,
    mask: u32,
}

@group(0) @binding(2) var<storage, read> rows: array<PointRow>;

var<private> given: PointRow;
var<private> position: vec3<f32>;
// A small box that holds the point's true position.
var<private> spot: array<vec3<f32>, 2>;
// The nearest primitive is no farther than this. It stays below the distance to an empty place.
var<private> limit: f32;

fn begin(index: u32) {
    given = rows[index];
    position = vec3(given.position[0], given.position[1], given.position[2]);
    let pad = abs(position) * SLAB_PAD + SLAB_DRIFT;
    spot = array(computed3(position - pad), computed3(position + pad));
    limit = given.limit;
    is_over = is_over || limit < 0.0;
    if record.tag != 0u {
        tighten();
    }
}

// Takes account of the record's primitive.
fn tighten() {
    limit = min(limit, computed(record.numbers.y * (1.0 + SLAB_PAD) + SLAB_DRIFT));
}

// The gaps to four places, on one axis.
fn gaps(node: u32, half: u32, axis: u32) -> vec4<f32> {
    let below = nodes[node].planes[4u * axis + half] - spot[1][axis];
    let above = spot[0][axis] - nodes[node].planes[4u * axis + 2u + half];
    return max(max(below, above), vec4(0.0));
}

// Integers that order four places by distance, each with its place in the lowest three bits. They are
// above MAGNITUDE_BITS for boxes beyond the limit.
fn keys(node: u32, half: u32) -> vec4<u32> {
    let x = gaps(node, half, 0u);
    let y = gaps(node, half, 1u);
    let z = gaps(node, half, 2u);
    let squares = x * x + y * y + z * z;
    let bits = bitcast<vec4<u32>>(squares) & vec4(MAGNITUDE_BITS - 7u);
    let sizes = select(vec4(~7u), bits, squares <= vec4(limit * limit));
    return sizes | (vec4(0u, 1u, 2u, 3u) + 4u * half);
}

// How many of `others` are below each key.
fn ranks(own: vec4<u32>, others: vec4<u32>) -> vec4<u32> {
    return vec4<u32>(others < own) + vec4<u32>(others.yzwx < own)
        + vec4<u32>(others.zwxy < own) + vec4<u32>(others.wxyz < own);
}

// Four places' part of the queue.
fn queued(own: vec4<u32>, others: vec4<u32>) -> u32 {
    let places = select(vec4(0u), (own & vec4(7u)) | vec4(8u), own <= vec4(MAGNITUDE_BITS));
    return dot(places << (4u * (ranks(own, own) + ranks(own, others))), vec4(1u));
}

// The queue of the children within the limit, the nearest first.
fn visit_node(node: u32) -> u32 {
    let head = keys(node, 0u);
    let tail = keys(node, 1u);
    return queued(head, tail) | queued(tail, head);
}

fn still_matters(node: u32, place: u32) -> bool {
    let below = corner(node, place, vec3(0u)) - spot[1];
    let gap = max(max(below, spot[0] - corner(node, place, vec3(1u))), vec3(0.0));
    return dot(gap, gap) <= limit * limit;
}

fn visit_primitive(index: u32) {
    let bounds = distance(from_leaf(), position, given.slack);
    if bounds.x > limit || (slots[index].mask & given.mask) == 0u {
        return;
    }
    var other = Entry(0u, PROVED | slots[index].id, bounds);
    if record.tag == 0u || bounds.y < record.numbers.y {
        let best = Entry(record.link, other.tag, other.numbers);
        other = record;
        record = best;
        tighten();
    }
    if other.tag != 0u && other.numbers.x <= limit {
        append(other.tag, other.numbers);
    }
}
