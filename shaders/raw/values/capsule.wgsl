// Hits and nearest points on capsules. Derivation: docs/shader-numerics.md, "Values".

struct Capsule {
    first: Wide,
    axis: Wide,
    radius: Wide,
    // The axis over its square, or zero if it is too short for that.
    inverse: Wide,
}

fn capsule() -> Capsule {
    let first = stored_point(7u * primitive);
    let axis = wide_sub(stored_point(7u * primitive + 3u), first);
    let radius = stored_radius(7u * primitive + 6u);
    let is_short = greatest(abs(rounded(axis))) < LEAST_LENGTH;
    slack += select(0.0, sum_abs(rounded(axis)), is_short);
    let square = wide_select(wide_dot(axis, axis), wide(vec3(1.0)), vec3(is_short));
    return Capsule(first, axis, radius, wide_select(wide_div(axis, square), Wide(), vec3(is_short)));
}

// From the first end to the point of the axis that is nearest to one that is `offset` from that end.
fn foot(given: Capsule, offset: Wide) -> Wide {
    return wide_mul(given.axis, wide_clamp(wide_dot(offset, given.inverse), wide(vec3(1.0))));
}

// Tries the side, which is a ball as seen along the axis, and then the ball at each end. A hit on one of them is the
// capsule's if it is clearly between the planes across the ends, or beyond that ball's own.
fn solve(line: Line, is_front: bool) -> Solution {
    let given = capsule();
    let to_first = wide_sub(given.first, line.origin);
    let reach = size(to_first) + size(given.axis);
    let radius = scalar(given.radius);
    if reach > FARTHEST || radius < LEAST_LENGTH {
        return Solution();
    }
    let blur = 2.0 * slack_from(line.origin) + 64.0 * line.roundoff * (reach + radius);
    let length = sqrt(scalar(wide_dot(given.axis, given.axis)));
    let is_ball = all(rounded(given.inverse) == vec3(0.0));
    for (var part = u32(is_ball); part < 3u; part++) {
        let inverse = wide_select(Wide(), given.inverse, vec3(part == 0u));
        var offset = wide_select(to_first, wide_add(to_first, given.axis), vec3(part == 2u));
        offset = wide_sub(offset, wide_mul(given.axis, wide_dot(offset, inverse)));
        let direction = wide_sub(line.direction, wide_mul(given.axis, wide_dot(line.direction, inverse)));
        let speed = sum_abs(rounded(direction));
        if speed < 0x1p-12f {
            continue;
        }
        let root = ball_root(offset, direction, given.radius, speed * blur, line.roundoff, is_front);
        var found = root.solution;
        let hit = wide_sub(wide_mul(line.direction, found.t), to_first);
        let along = wide_dot(hit, given.inverse);
        // How far the hit is beyond the first end's plane, and short of the second's.
        let within = vec2(scalar(along), scalar(wide_sub(wide(vec3(1.0)), along))) * length;
        let clearance = select(-within[(part + 1u) & 1u], min(within.x, within.y), part == 0u);
        let is_own = is_ball || clearance > 2.0 * (found.t_error * line.length + blur) * (1.0 + radius / max(length, LEAST_LENGTH));
        if found.is_accurate && is_own && 2.0 * root.error < share() * radius * speed {
            if HAS_DETAILS {
                found.point = wide_add(wide_add(given.first, foot(given, hit)), wide_mul(found.normal, given.radius));
                found.is_accurate = found.t_error * line.length < share() * extent;
            }
            return found;
        }
    }
    return Solution();
}

fn nearest_on(point: Wide) -> Nearest {
    let given = capsule();
    let offset = wide_sub(point, given.first);
    if size(offset) > ORIGIN_LIMIT {
        return Nearest();
    }
    let error = 2.0 * slack_from(point) + 16.0 * WIDE_ROUNDOFF * (size(offset) + size(given.axis));
    // From the first end, since the foot's own coordinates would be rounded.
    var found = nearest_on_ball(offset, foot(given, offset), given.radius, error);
    found.point = wide_add(given.first, found.point);
    // Beside a short axis, its direction is the less certain.
    found.is_accurate = found.is_accurate && size(offset) * slack < share() * extent * size(given.axis);
    return found;
}

// At least the distance from a point of the caller's to the surface.
fn gap_bound(given: Bits) -> f32 {
    let way = way_to(7u * primitive, given);
    extent = 0.0;
    let own = capsule();
    if size(way.offset) > 16.0 * SCENE_RADIUS {
        return NO_LIMIT;
    }
    let error = way.error + slack + 16.0 * WIDE_ROUNDOFF * (size(way.offset) + size(own.axis));
    return ball_gap(Way(wide_add(way.offset, foot(own, negated(way.offset))), error), own.radius);
}
