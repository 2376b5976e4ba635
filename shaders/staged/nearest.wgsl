// The search for nearest primitives: the twin of src/backends/simd/nearest.rs.
//
// The record keeps the primitive with the least upper bound on its
// distance. Every other whose lower bound is within that becomes a candidate.

var<private> position: vec3<f32>;
// A small box that holds the point's true position.
var<private> padded: array<vec3<f32>, 2>;
// The nearest primitive is no farther than this.
var<private> limit: f32;

fn begin() {
    position = vec3(given.position[0], given.position[1], given.position[2]);
    padded = pad_point(position, given.slack);
    limit = given.limit;
    if record.tag != 0u {
        tighten();
    }
}

// Takes account of the record's primitive.
fn tighten() {
    limit = min(limit, computed(record.numbers.y * given.spread * (1.0 + SLAB_PAD) + SLAB_DRIFT));
}

fn visit_node(node: Node, present: u32) -> Reached {
    return near_boxes(node, present, Ball(padded, limit));
}

fn visit_primitive() {
    let bounds = distance(from_leaf(), position, given.slack);
    if bounds.x > limit || !is_visible(given.mask, given.ignored) {
        return;
    }
    var other = Entry(0u, PROVED | primitive_id(), bounds);
    if record.tag == 0u || bounds.y < record.numbers.y {
        other = replace_best(other);
        tighten();
    }
    if other.tag != 0u && other.numbers.x <= limit {
        append(other.tag, other.numbers);
    }
}
