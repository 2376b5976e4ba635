// Axis-aligned boxes: the slab test. Derivations: docs/numerics.md, "Boxes" and "Distances".

struct Shape {
    min: vec3<f32>,
    max: vec3<f32>,
}

fn from_leaf() -> Shape {
    return Shape(row_point(0u), row_point(3u));
}

fn from_table() -> Shape {
    return from_leaf();
}

fn is_ordered(axis: u32) -> bool {
    return ordinal(row_bits(axis)) <= ordinal(row_bits(axis + 3u));
}

fn is_valid() -> bool {
    return is_ordered(0u) && is_ordered(1u) && is_ordered(2u);
}

// At least the distance from `point` to the farthest corner.
fn reach_from(aabb: Shape, point: vec3<f32>) -> f32 {
    return reach(computed3(aabb.min - point)) + sum_abs(computed3(aabb.max - point));
}

fn magnitude(aabb: Shape, origin: vec3<f32>) -> f32 {
    return reach_from(aabb, origin);
}

// For each axis a lower bound, the value and an upper bound.
fn bracket(t: vec3<f32>, shift: vec3<f32>) -> array<vec3<f32>, 3> {
    let error = computed3(abs(t) * FACTOR_SLAB + shift);
    return array(computed3(t - error), t, computed3(t + error));
}

fn passage(aabb: Shape, ray: Ray) -> Span {
    let slowest = vec3(ray.length * BOX_LEAST_COMPONENT);
    let moved = computed(reach_from(aabb, ray.origin) * (16.0 * BOX_LEAST_COMPONENT) + ray.slack);
    let is_slow = abs(ray.direction) < slowest;
    let reciprocal = computed3(1.0 / select(ray.direction, slowest, is_slow));
    let at_min = computed3(aabb.min - ray.origin) * reciprocal;
    let at_max = computed3(aabb.max - ray.origin) * reciprocal;
    let shift = computed3(moved * abs(reciprocal));
    let near = bracket(computed3(min(at_min, at_max)), shift);
    let far = bracket(computed3(max(at_min, at_max)), shift);
    // A raised component has lost its sign, so the line may pass that slab the other way.
    let late = select(near[2], max(near[2], -far[0]), is_slow);
    let early = select(far[0], -late, is_slow);
    let entry = vec3(greatest(near[0]), greatest(near[1]), greatest(late));
    let exit = vec3(least(early), least(far[1]), least(far[2]));
    return Span(
        entry[0] <= exit[2],
        entry[2] < exit[0],
        Estimate(entry[1], computed(entry[2] - entry[0])),
        Estimate(exit[1], computed(exit[2] - exit[0])),
    );
}

fn distance(aabb: Shape, point: vec3<f32>, slack: f32) -> vec2<f32> {
    let beyond = max(computed3(aabb.min - point), computed3(point - aabb.max));
    let outside = max(beyond, vec3(0.0));
    let gap = sqrt(dot(outside, outside)) - min(greatest(beyond), 0.0);
    return widen(vec2(gap), reach_from(aabb, point), slack);
}

// The same to the solid box.
fn solid_distance(aabb: Shape, point: vec3<f32>, slack: f32) -> vec2<f32> {
    let outside = max(max(computed3(aabb.min - point), computed3(point - aabb.max)), vec3(0.0));
    return widen(vec2(sqrt(dot(outside, outside))), reach_from(aabb, point), slack);
}
