// A moving box against a triangle, by the separating axes of the nine pairs of edges.

fn mover_support(direction: vec3<f32>, sweep: Sweep) -> f32 {
    return dot(abs(direction), sweep.half_extents);
}

// The slabs across an edge and each axis. `beyond` leads across the triangle from its first `corner`.
fn edge_slabs(windows: Windows, corner: vec3<f32>, side: vec3<f32>, beyond: vec3<f32>, margin: f32, sweep: Sweep) -> Windows {
    // A device may flush a subnormal in one product and not in the next.
    let edge = computed3(select(side, vec3(0.0), abs(side) < vec3(SWEEP_TINY)));
    let across = computed3(beyond * 0.5);
    let sizes = abs(edge);
    let spread = abs(computed3(cross(across, edge)));
    let width = computed3(spread + sizes.zxy * sweep.half_extents.yzx + sizes.yzx * sweep.half_extents.zxy);
    let middle = cross(computed3(corner + across), edge);
    let error = computed3((sizes.yzx + sizes.zxy) * margin);
    return three_slabs(windows, middle, cross(sweep.motion, edge), width, width, error);
}

fn finish_triangle(triangle: Shape, margin: f32, so_far: Windows, counts: bool, sweep: Sweep) -> Bracket {
    let ab = triangle.edges[0];
    let ac = triangle.edges[1];
    var windows = edge_slabs(so_far, triangle.corner, ab, ac, margin, sweep);
    windows = edge_slabs(windows, triangle.corner, ac, ab, margin, sweep);
    windows = edge_slabs(windows, triangle.corner, computed3(ac - ab), ab, margin, sweep);
    return bracket_of(windows, counts);
}
