// Triangles. Both movers pass the slabs of the three axes and of the plane. A box then passes those of
// the nine pairs of edges, and a sphere advances.

alias Core = Shape;

// From `point` to a point of the triangle, as near as may be.
fn gap_to(triangle: Core, point: vec3<f32>) -> vec3<f32> {
    return -gap_from(triangle, computed3(point - triangle.corner));
}

// The least dot product of `direction` with a point of the triangle.
fn support(triangle: Core, direction: vec3<f32>) -> f32 {
    let along = min(dot(direction, triangle.edges[0]), dot(direction, triangle.edges[1]));
    return computed(dot(direction, triangle.corner)) + computed(min(along, 0.0));
}

// The slabs across an edge and each axis. `beyond` leads across the triangle from its first `corner`.
fn edge_slabs(windows: Windows, corner: vec3<f32>, side: vec3<f32>, beyond: vec3<f32>, margin: f32, sweep: Sweep) -> Windows {
    // A device may flush a subnormal in one product and not in the next.
    let edge = computed3(select(side, vec3(0.0), abs(side) < vec3(SWEEP_TINY)));
    let across = computed3(beyond * 0.5);
    let sizes = abs(edge);
    let spread = abs(computed3(cross(across, edge)));
    let width = computed3(spread + sizes.zxy * sweep.reach.yzx + sizes.yzx * sweep.reach.zxy);
    let middle = cross(computed3(corner + across), edge);
    let error = computed3((sizes.yzx + sizes.zxy) * margin);
    return three_slabs(windows, middle, cross(sweep.motion, edge), width, width, error);
}

fn bracket_sweep(placed: Shape, sweep: Sweep) -> Bracket {
    let corner = computed3(placed.corner - sweep.origin);
    let triangle = Shape(corner, placed.edges, placed.size);
    let ab = triangle.edges[0];
    let ac = triangle.edges[1];
    let margin = margin_of(sweep, 2.0 * triangle.size + sum_abs(corner));
    let lows = min(min(ab, ac), vec3(0.0));
    let highs = max(max(ab, ac), vec3(0.0));
    let widths = computed3((highs - lows) * 0.5 + sweep.reach);
    let middle = computed3(lows + highs) * 0.5 + corner;
    var windows = three_slabs(all_times(sweep), middle, sweep.motion, widths, widths, vec3(margin));

    let upright = normal(triangle);
    let terms = normal_terms(triangle);
    let speed = computed(dot(upright, sweep.motion));
    let round_width = sqrt(dot(upright, upright)) * sweep.reach.x;
    let width = vec3(computed(select(dot(abs(upright), sweep.reach), round_width, IS_ROUND)));
    let error = vec3(computed(sum_abs(terms) * margin));
    windows = three_slabs(windows, vec3(dot(upright, corner)), vec3(speed), width, width, error);

    // Only a triangle that surely has area, and that the sides surely keep, can be proved to be hit.
    var counts = any(abs(upright) > terms * FACTOR_PLANE);
    var is_dropped = false;
    if options.sides != SIDES_BOTH {
        let doubt = computed(dot(terms, abs(sweep.motion) + SMALL) * FACTOR_PLANE);
        let kept = select(speed, -speed, options.sides == SIDES_FRONT);
        counts = kept > doubt;
        is_dropped = kept < -doubt;
    }
    if is_dropped || !is_open(windows.outer) {
        return Bracket(false, 0.0, UNPROVED);
    }

    if IS_ROUND {
        let found = advance(triangle, sweep.reach.x, margin, sweep, windows.outer, UNPROVED);
        return Bracket(found.maybe, found.low, select(UNPROVED, found.high, counts));
    }
    windows = edge_slabs(windows, corner, ab, ac, margin, sweep);
    windows = edge_slabs(windows, corner, ac, ab, margin, sweep);
    windows = edge_slabs(windows, corner, computed3(ac - ab), ab, margin, sweep);
    return bracket_of(windows, counts);
}
