// Hits and nearest points on spheres. Derivation: docs/shader-numerics.md, "Values".

// Its centre and its radius.
fn sphere() -> array<Wide, 2> {
    let center = stored_point(4u * primitive);
    return array(center, stored_radius(4u * primitive + 3u));
}

fn solve(line: Line, is_front: bool) -> Solution {
    let given = sphere();
    let offset = wide_sub(given[0], line.origin);
    let reach = size(offset);
    if reach > FARTHEST || scalar(given[1]) < LEAST_LENGTH {
        return Solution();
    }
    let moved = line.length * (slack_from(line.origin) + 8.0 * line.roundoff * reach);
    var found = ball_root(offset, line.direction, given[1], moved, line.roundoff, is_front).solution;
    if HAS_DETAILS {
        found.point = wide_add(given[0], wide_mul(found.normal, given[1]));
    }
    return found;
}

fn nearest_on(point: Wide) -> Nearest {
    let given = sphere();
    return nearest_on_ball(point, given[0], given[1], slack_from(point));
}

// At least the distance from a point of the caller's to the surface.
fn gap_bound(given: Bits) -> f32 {
    let way = way_to(4u * primitive, given);
    extent = 0.0;
    return ball_gap(way, sphere()[1]);
}
