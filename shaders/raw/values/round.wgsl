// What spheres and capsules share. Derivation: docs/shader-numerics.md, "Values".

// The radius that is one of the member's numbers, as it is written out.
fn stored_radius(index: u32) -> Wide {
    let given = stored_number(member, index);
    var radius = wide_of(bits_of(given, given, given), cell_shift());
    if is_posed(placement) {
        let factor = table_number(placement + PLACEMENT_FACTOR);
        radius = wide_mul(radius, wide_of(bits_of(factor, factor, factor), shift - cell_shift()));
    }
    slack += 8.0 * INPUT_ERROR * scalar(radius);
    extent += scalar(radius);
    return radius;
}

// Where a line enters or leaves the ball that is `offset` from its origin, but for the point. Rounding has `moved` its
// moment. `error` bounds that of the normal, times the radius and the direction's length.
struct Root {
    solution: Solution,
    error: f32,
}

fn ball_root(offset: Wide, direction: Wide, wide_radius: Wide, moved: f32, roundoff: f32, is_front: bool) -> Root {
    let radius = scalar(wide_radius);
    let moment = wide_cross(offset, direction);
    let square = wide_dot(direction, direction);
    let rim = wide_mul(square, wide_mul(wide_radius, wide_radius));
    let miss = wide_dot(moment, moment);
    let discriminant = wide_sub(rim, miss);
    let bound = moved * (2.0 * size(moment) + moved) + 16.0 * roundoff * (scalar(rim) + scalar(miss))
        + scalar(square) * slack * (2.0 * radius + slack);
    var found = Solution();
    if scalar(discriminant) <= bound {
        return Root(found, 0.0);
    }
    let root = wide_sqrt(discriminant);
    let signed_root = wide_select(root, negated(root), vec3(is_front));
    found.t = wide_div(wide_add(wide_dot(offset, direction), signed_root), square);
    let error = moved + bound / scalar(root);
    found.t_error = 2.0 * error / scalar(square);
    found.is_accurate = found.t_error < share() * scalar(found.t) && error < share() * radius;
    if (HAS_DETAILS || KIND == KIND_CAPSULE) && found.is_accurate {
        let outward = wide_add(wide_cross(moment, direction), wide_mul(direction, signed_root));
        found.normal = wide_div(outward, wide_length(outward));
    }
    return Root(found, error);
}

fn are_coplanar(a: vec3<u32>, b: vec3<u32>) -> bool {
    return false;
}

// The nearest point of a ball whose centre is off by up to `error`, beyond one operation's.
fn nearest_on_ball(point: Wide, center: Wide, radius: Wide, error: f32) -> Nearest {
    let offset = wide_sub(point, center);
    let rough = greatest(abs(rounded(offset)));
    var found = Nearest();
    if rough < LEAST_LENGTH || rough > ORIGIN_LIMIT {
        return found;
    }
    let way = wide_length(offset);
    found.distance = wide_abs(wide_sub(way, radius));
    found.point = wide_add(center, wide_mul(wide_div(offset, way), radius));
    found.is_bounded = true;
    found.error = 2.0 * error + 8.0 * WIDE_ROUNDOFF * (scalar(way) + scalar(radius));
    found.is_accurate = error < share() * rough;
    return found;
}

// At least the distance to the surface of a ball from a point that has this way to its centre.
fn ball_gap(way: Way, radius: Wide) -> f32 {
    if size(way.offset) > 16.0 * SCENE_RADIUS {
        return NO_LIMIT;
    }
    let square = wide_dot(way.offset, way.offset);
    let power = abs(scalar(wide_sub(square, wide_mul(radius, radius))));
    let lengths = sqrt(max(scalar(square), TINY)) + scalar(radius);
    let rounding = WIDE_ROUNDOFF * (5.5 * scalar(square) + 2.0 * scalar(radius) * scalar(radius));
    return (power + rounding + TINY) / lengths + way.error + 8.0 * INPUT_ERROR * scalar(radius) + 0x1p-49f;
}
