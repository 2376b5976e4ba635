// Triangles. Every mover passes the slabs of the three axes and of the plane. Its own file defines
// `mover_support`, and `finish_triangle` for the rest.

// The least dot product of `direction` with a point of the triangle.
fn triangle_support(triangle: Shape, direction: vec3<f32>) -> f32 {
    let along = min(dot(direction, triangle.edges[0]), dot(direction, triangle.edges[1]));
    return computed(dot(direction, triangle.corner)) + computed(min(along, 0.0));
}

fn bracket_sweep(placed: Shape, sweep: Sweep) -> Bracket {
    let corner = computed3(placed.corner - sweep.origin);
    let triangle = Shape(corner, placed.edges, placed.size);
    let ab = triangle.edges[0];
    let ac = triangle.edges[1];
    let margin = margin_of(sweep, 2.0 * triangle.size + sum_abs(corner));
    let lows = min(min(ab, ac), vec3(0.0));
    let highs = max(max(ab, ac), vec3(0.0));
    let widths = computed3((highs - lows) * 0.5 + sweep.half_extents);
    let middle = computed3(lows + highs) * 0.5 + corner;
    var windows = three_slabs(all_times(sweep), middle, sweep.motion, widths, widths, vec3(margin));

    let upright = normal(triangle);
    let terms = normal_terms(triangle);
    let speed = computed(dot(upright, sweep.motion));
    let width = vec3(computed(mover_support(upright, sweep)));
    let error = vec3(computed(sum_abs(terms) * margin));
    windows = three_slabs(windows, vec3(dot(upright, corner)), vec3(speed), width, width, error);

    // Only a triangle that surely has area, and that the sides surely keep, can be proved to be hit.
    var counts = any(abs(upright) > terms * FACTOR_PLANE);
    var is_dropped = false;
    if options.sides != SIDES_BOTH {
        let uncertainty = computed(dot(terms, abs(sweep.motion) + SMALL) * FACTOR_PLANE);
        let kept = select(speed, -speed, options.sides == SIDES_FRONT);
        counts = kept > uncertainty;
        is_dropped = kept < -uncertainty;
    }
    if is_dropped || !is_open(windows.outer) {
        return Bracket(false, 0.0, UNPROVED);
    }

    return finish_triangle(triangle, margin, windows, counts, sweep);
}
