// The node test of anything that moves along a line. Derivation: docs/numerics.md, "Quantised boxes".

// A plane is reached at plane · reciprocal − shift, where the shifts err early for near planes and
// late for far ones.
struct Slabs {
    reciprocal: vec3<f32>,
    near_shift: vec3<f32>,
    far_shift: vec3<f32>,
    // Bit `axis` is set if the line falls along it.
    octant: u32,
}

// For a line whose boxes are grown on each side by `growth`, which must cover its own rounding.
fn aim(origin: vec3<f32>, direction: vec3<f32>, growth: vec3<f32>) -> Slabs {
    let falls = direction < vec3(0.0);
    let signs = select(vec3(1.0), vec3(-1.0), falls);
    let reciprocal = computed3(signs / max(abs(direction), vec3(LEAST_COMPONENT)));
    let pad = (abs(origin) * SLAB_PAD + SLAB_DRIFT + growth) * signs;
    return Slabs(
        reciprocal,
        computed3(computed3(origin + pad) * reciprocal),
        computed3(computed3(origin - pad) * reciprocal),
        dot(vec3<u32>(falls), vec3(1u, 2u, 4u)),
    );
}

// When a line reaches a grid's corner, as a near and as a far plane, and how long a step takes it.
struct Pace {
    near: vec3<f32>,
    far: vec3<f32>,
    step: vec3<f32>,
    falls: vec3<bool>,
}

fn crosses_four(pace: Pace, lows: vec3<u32>, highs: vec3<u32>, range: vec2<f32>) -> vec4<bool> {
    let near = select(lows, highs, pace.falls);
    let far = select(highs, lows, pace.falls);
    let entry = max(
        max(bytes(near.x) * pace.step.x + pace.near.x, bytes(near.y) * pace.step.y + pace.near.y),
        max(bytes(near.z) * pace.step.z + pace.near.z, vec4(range.x)),
    );
    let exit = min(
        min(bytes(far.x) * pace.step.x + pace.far.x, bytes(far.y) * pace.step.y + pace.far.y),
        min(bytes(far.z) * pace.step.z + pace.far.z, vec4(range.y)),
    );
    return entry <= exit;
}

// The `present` places whose boxes the line may reach within `range`.
fn cross_boxes(node: Node, present: u32, line: Slabs, range: vec2<f32>) -> Reached {
    let grid = grid_of(node);
    let pace = Pace(
        grid.corner * line.reciprocal - line.near_shift,
        grid.corner * line.reciprocal - line.far_shift,
        grid.step * line.reciprocal,
        line.reciprocal < vec3(0.0),
    );
    let head = crosses_four(pace, planes(node, 0u), planes(node, 2u), range);
    let tail = crosses_four(pace, planes(node, 1u), planes(node, 3u), range);
    return Reached(place_bits(head, tail) & present, line.octant);
}
