// A moving capsule against a triangle, by conservative advancement towards a prism.

struct Core {
    triangle: Shape,
    half_axis: vec3<f32>,
}

fn shorter(a: vec3<f32>, b: vec3<f32>) -> vec3<f32> {
    return select(a, b, dot(b, b) < dot(a, a));
}

// The nearest of the three edges, and of the face from the point of the axis that is nearest to its plane.
fn gap_to(core: Core, point: vec3<f32>) -> vec3<f32> {
    let ab = core.triangle.edges[0];
    let ac = core.triangle.edges[1];
    let to_corner = computed3(core.triangle.corner - point);
    let upright = shortened(normal(core.triangle));
    let rise = dot(upright, core.half_axis);
    let height = dot(upright, to_corner);
    let offset = computed3(to_corner - core.half_axis * signed_share(select(height, -height, rise < 0.0), abs(rise)));
    let area = abs(dot(upright, normal(core.triangle)));
    let u = share(dot(offset, cross(upright, ac)), area);
    let v = computed(min(share(dot(offset, cross(ab, upright)), area), 1.0 - u));
    var gap = computed3(offset + ab * u + ac * v);
    gap = shorter(gap, parallelogram_gap(computed3(to_corner + 0.5 * ab), 0.5 * ab, core.half_axis));
    gap = shorter(gap, parallelogram_gap(computed3(to_corner + 0.5 * ac), 0.5 * ac, core.half_axis));
    let middle = computed3(to_corner + computed3(0.5 * (ab + ac)));
    return shorter(gap, parallelogram_gap(middle, computed3(0.5 * (ac - ab)), core.half_axis));
}

fn support(core: Core, direction: vec3<f32>) -> f32 {
    return computed(triangle_support(core.triangle, direction)) - abs(computed(dot(direction, core.half_axis)));
}

fn mover_support(direction: vec3<f32>, sweep: Sweep) -> f32 {
    return sqrt(dot(direction, direction)) * sweep.radius + abs(computed(dot(direction, sweep.core)));
}

fn finish_triangle(triangle: Shape, margin: f32, windows: Windows, counts: bool, sweep: Sweep) -> Bracket {
    let found = advance(Core(triangle, sweep.core), sweep.radius, margin, sweep, windows.outer, UNPROVED);
    return Bracket(found.possible, found.low, select(UNPROVED, found.high, counts));
}
