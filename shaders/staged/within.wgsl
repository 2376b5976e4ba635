// The search for the primitives within a radius: the twin of src/backends/simd/within.rs.
//
// A point's `limit` is the radius. Each primitive that may be within that becomes a
// candidate, with the bounds on its distance.

var<private> position: vec3<f32>;
var<private> ball: Ball;

fn begin() {
    position = vec3(given.position[0], given.position[1], given.position[2]);
    ball = Ball(pad_point(position, given.slack), given.limit);
}

fn visit_node(node: Node, present: u32) -> Reached {
    return near_boxes(node, present, ball);
}

fn visit_primitive() {
    let bounds = solid_distance(from_leaf(), position, given.slack);
    if bounds.x <= given.limit && is_visible(given.mask, given.ignored) {
        append(PROVED | primitive_id(), bounds);
    }
}
