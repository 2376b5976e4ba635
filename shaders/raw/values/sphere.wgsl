// Hits and nearest points on spheres. Derivation: docs/shader-numerics.md, "Values".

// Its centre and its radius.
fn sphere() -> array<Wide, 2> {
    let center = stored_point(4u * primitive);
    let given = stored_number(member, 4u * primitive + 3u);
    var radius = wide_of(bits_of(given, given, given), cell_shift());
    if is_posed(placement) {
        let factor = table_number(placement + PLACEMENT_FACTOR);
        radius = wide_mul(radius, wide_of(bits_of(factor, factor, factor), shift - cell_shift()));
    }
    slack += 8.0 * INPUT_ERROR * scalar(radius);
    extent += scalar(radius);
    return array(center, radius);
}

fn solve(line: Line, is_front: bool) -> Solution {
    let given = sphere();
    let offset = wide_sub(given[0], line.origin);
    let reach = size(offset);
    let radius = scalar(given[1]);
    var found = Solution();
    if reach > FARTHEST || radius < LEAST_LENGTH {
        return found;
    }
    let moment = wide_cross(offset, line.direction);
    let square = wide_dot(line.direction, line.direction);
    let rim = wide_mul(square, wide_mul(given[1], given[1]));
    let miss = wide_dot(moment, moment);
    let discriminant = wide_sub(rim, miss);

    let moved = line.length * (slack_from(line.origin) + 8.0 * line.roundoff * reach);
    let bound = moved * (2.0 * size(moment) + moved) + 16.0 * line.roundoff * (scalar(rim) + scalar(miss))
        + scalar(square) * slack * (2.0 * radius + slack);
    if scalar(discriminant) <= bound {
        return found;
    }
    let root = wide_sqrt(discriminant);
    let signed_root = wide_select(root, negated(root), vec3(is_front));
    found.t = wide_div(wide_add(wide_dot(offset, line.direction), signed_root), square);
    let error = moved + bound / scalar(root);
    found.t_error = 2.0 * error / scalar(square);
    found.is_accurate = found.t_error < share() * scalar(found.t) && error < share() * radius;
    if HAS_DETAILS && found.is_accurate {
        let outward = wide_add(wide_cross(moment, line.direction), wide_mul(line.direction, signed_root));
        found.normal = wide_div(outward, wide_length(outward));
        found.point = wide_add(given[0], wide_mul(found.normal, given[1]));
    }
    return found;
}

fn are_coplanar(a: vec3<u32>, b: vec3<u32>) -> bool {
    return false;
}

fn nearest_on(point: Wide) -> Nearest {
    let given = sphere();
    let offset = wide_sub(point, given[0]);
    let rough = greatest(abs(rounded(offset)));
    var found = Nearest();
    if rough < LEAST_LENGTH || rough > ORIGIN_LIMIT {
        return found;
    }
    let way = wide_length(offset);
    found.distance = wide_abs(wide_sub(way, given[1]));
    found.point = wide_add(given[0], wide_mul(wide_div(offset, way), given[1]));
    found.is_bounded = true;
    found.error = 2.0 * slack_from(point) + 8.0 * WIDE_ROUNDOFF * (scalar(way) + scalar(given[1]));
    found.is_accurate = slack_from(point) < share() * rough;
    return found;
}

// At least the distance from a point of the caller's to the surface.
fn gap_bound(given: Bits) -> f32 {
    let way = way_to(4u * primitive, given);
    extent = 0.0;
    let radius = sphere()[1];
    if size(way.offset) > 16.0 * SCENE_RADIUS {
        return NO_LIMIT;
    }
    let square = wide_dot(way.offset, way.offset);
    let power = abs(scalar(wide_sub(square, wide_mul(radius, radius))));
    let lengths = sqrt(max(scalar(square), TINY)) + scalar(radius);
    let rounding = WIDE_ROUNDOFF * (5.5 * scalar(square) + 2.0 * scalar(radius) * scalar(radius));
    return (power + rounding + TINY) / lengths + way.error + 8.0 * INPUT_ERROR * scalar(radius) + 0x1p-49f;
}
