// A moving sphere against a triangle, by conservative advancement.

alias Core = Shape;

// From `point` to a point of the triangle, as near as may be.
fn gap_to(triangle: Core, point: vec3<f32>) -> vec3<f32> {
    return -gap_from(triangle, computed3(point - triangle.corner));
}

fn support(triangle: Core, direction: vec3<f32>) -> f32 {
    return triangle_support(triangle, direction);
}

fn mover_support(direction: vec3<f32>, sweep: Sweep) -> f32 {
    return sqrt(dot(direction, direction)) * sweep.half_extents.x;
}

fn finish_triangle(triangle: Shape, margin: f32, windows: Windows, counts: bool, sweep: Sweep) -> Bracket {
    let found = advance(triangle, sweep.half_extents.x, margin, sweep, windows.outer, UNPROVED);
    return Bracket(found.possible, found.low, select(UNPROVED, found.high, counts));
}
