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
