// Triangles: the Möller–Trumbore test with error bounds.
// Derivations: docs/numerics.md, "Triangles" and "Distances".

struct Shape {
    corner: vec3<f32>,
    edges: array<vec3<f32>, 2>,
    // At least the longest edge's length, and at least SMALL.
    size: f32,
}

// Where a line meets the plane, in barycentric coordinates times d·n.
struct EdgeFunctions {
    least: f32,
    greatest: f32,
    // Bounds the error of each.
    error: f32,
    // Their sum, d·n.
    det: f32,
}

fn from_leaf() -> Shape {
    return Shape(row_point(0u), array(row_point(3u), row_point(6u)), row(9u));
}

fn from_table() -> Shape {
    let corner = row_point(0u);
    let edges = array(computed3(row_point(3u) - corner), computed3(row_point(6u) - corner));
    // No edge is longer than the other two together.
    return Shape(corner, edges, computed(sum_abs(edges[0]) + reach(edges[1])));
}

fn is_valid() -> bool {
    return true;
}

fn magnitude(triangle: Shape, origin: vec3<f32>) -> f32 {
    return reach(computed3(triangle.corner - origin)) + triangle.size;
}

fn normal(triangle: Shape) -> vec3<f32> {
    return computed3(cross(triangle.edges[0], triangle.edges[1]));
}

// The normal with both terms of each component made positive: what its error is relative to.
fn normal_terms(triangle: Shape) -> vec3<f32> {
    let a = abs(triangle.edges[0]);
    let b = abs(triangle.edges[1]);
    return computed3(a.yzx * b.zxy + a.zxy * b.yzx + SMALL * SMALL);
}

fn edge_functions(triangle: Shape, ray: Ray) -> EdgeFunctions {
    let offset = computed3(triangle.corner - ray.origin);
    let moment = computed3(cross(offset, ray.direction));
    let det = computed(dot(ray.direction, normal(triangle)));
    let second = computed(dot(moment, triangle.edges[1]));
    let third = computed(-dot(moment, triangle.edges[0]));
    let each = vec3(det - second - third, second, third);
    let near = ray.length * triangle.size + sum_abs(moment);
    let error = triangle.size * computed(near * FACTOR_EDGE + drift(ray, reach(offset)));
    return EdgeFunctions(least(each), greatest(each), error, det);
}

// Not proved to have both signs.
fn may_agree(found: EdgeFunctions) -> bool {
    return min(-found.least, found.greatest) <= found.error;
}

fn classify(triangle: Shape, ray: Ray, rules: HitRules) -> Verdict {
    let found = edge_functions(triangle, ray);
    let offset = computed3(triangle.corner - ray.origin);
    let inside = max(found.least, -found.greatest) > found.error;
    let terms = normal_terms(triangle);
    let det_terms = computed(dot(terms, abs(ray.direction) + ray.length * SMALL));
    // Only a ray that is clearly not parallel has a known side and a bounded t.
    let steep = abs(found.det) > det_terms * (8.0 * FACTOR_PLANE);
    if !(may_agree(found) && steep) {
        return Verdict(may_agree(found), false, false, Estimate(), ray.tmin);
    }
    let reciprocal = computed(1.0 / found.det);
    let value = computed(computed(dot(offset, normal(triangle))) * reciprocal);
    let all_terms = computed(abs(value) * det_terms + dot(terms, abs(offset) + SMALL));
    let spread = computed(all_terms * FACTOR_PLANE + ray.slack * greatest(terms));
    let t = Estimate(value, computed(spread * 1.15 * abs(reciprocal)));
    let front = found.det < 0.0;
    // Near an edge, the side is only certain if the corners have moved together, and an instance's have not.
    let hidden = inside && rules.sides == select(SIDES_FRONT, SIDES_BACK, front);
    let out = high(t) < ray.tmin || low(t) > ray.tmax || hidden;
    let within = low(t) > ray.tmin && high(t) < ray.tmax;
    return Verdict(!out, inside && within && !out, front, t, low(t));
}

// It has no interior.
fn passage(triangle: Shape, ray: Ray) -> Span {
    return Span();
}

// From a point of the triangle, as near as may be, to the point `from_a` from its first corner.
fn gap_from(triangle: Shape, from_a: vec3<f32>) -> vec3<f32> {
    let ab = triangle.edges[0];
    let ac = triangle.edges[1];
    let upright = normal(triangle);
    let turned = cross(upright, from_a);
    let base = dot(upright, upright);
    let u = share(dot(turned, ac), base);
    let v = computed(min(share(-dot(turned, ab), base), 1.0 - u));
    var gap = computed3(from_a - ab * u - ac * v);
    gap = nearer(gap, from_a, ab);
    gap = nearer(gap, from_a, ac);
    return nearer(gap, computed3(from_a - ab), computed3(ac - ab));
}

// Any point of the triangle bounds the distance from above, and the direction to it gives a plane
// that bounds it from below. So the point only has to be good, not right.
fn distance(triangle: Shape, point: vec3<f32>, slack: f32) -> vec2<f32> {
    let from_a = computed3(point - triangle.corner);
    let from_b = computed3(from_a - triangle.edges[0]);
    let from_c = computed3(from_a - triangle.edges[1]);
    let gap = gap_from(triangle, from_a);
    let above = computed(sqrt(dot(gap, gap)) + FACTOR_DISTANCE * SMALL);
    let below = least(vec3(dot(gap, from_a), dot(gap, from_b), dot(gap, from_c))) / above;
    return widen(vec2(below, above), triangle.size * 2.0 + reach(from_a), slack);
}

// The shorter of `gap` and the gap to an edge, for a point `offset` from that edge's start.
fn nearer(gap: vec3<f32>, offset: vec3<f32>, edge: vec3<f32>) -> vec3<f32> {
    let other = computed3(offset - edge * share(dot(offset, edge), dot(edge, edge)));
    return select(gap, other, dot(other, other) < dot(gap, gap));
}

// part / whole, kept within [0, 1].
fn share(part: f32, whole: f32) -> f32 {
    return computed(min(min(max(part, 0.0), whole) / max(whole, 1e-30), 1.0));
}

fn solid_distance(shape: Shape, point: vec3<f32>, slack: f32) -> vec2<f32> {
    return distance(shape, point, slack);
}
