// Hits and nearest points on boxes. Derivation: docs/shader-numerics.md, "Values".

// Its least and its greatest corner.
fn corners() -> array<Wide, 2> {
    let a = stored_point(6u * primitive);
    let b = stored_point(6u * primitive + 3u);
    let is_reversed = is_less(b, a);
    return array(wide_select(a, b, is_reversed), wide_select(b, a, is_reversed));
}

// The face is guessed in f32. It is right if the line meets its plane clearly within both other slabs.
fn solve(line: Line, is_front: bool) -> Solution {
    let all = corners();
    let speed = rounded(line.direction);
    let is_max = (speed < vec3(0.0)) == vec3(is_front);
    let planes = wide_select(all[0], all[1], is_max);
    let ways = wide_sub(planes, line.origin);
    var found = Solution();
    if size(ways) > FARTHEST {
        return found;
    }
    let moves = abs(speed) > vec3(LEAST_LENGTH);
    let times = rounded(ways) / select(vec3(1.0), speed, moves) * select(-1.0, 1.0, is_front);
    let ranks = computed3(select(vec3(-NO_LIMIT), times, moves));
    let is_face = first_true(ranks == vec3(greatest(ranks)));
    let rate = component(line.direction, is_face);
    found.t = wide_div(component(ways, is_face), rate);
    let t = abs(scalar(found.t));
    let moved = slack_from(line.origin) + 8.0 * line.roundoff * line.length * (t + LEAST_LENGTH);
    let error = moved / abs(scalar(rate));
    found.t_error = error;
    let passed = wide_add(line.origin, wide_mul(found.t, line.direction));
    let margin = 2.0 * (moved + error * line.length) + 4.0 * WIDE_ROUNDOFF * (size(line.origin) + extent);
    let depths = min(rounded(wide_sub(passed, all[0])), rounded(wide_sub(all[1], passed)));
    found.is_accurate = error < share() * t && least(select(depths, vec3(NO_LIMIT), is_face)) > margin && margin < share() * extent;
    found.point = wide_select(passed, planes, is_face);
    found.normal = wide(select(vec3(0.0), select(vec3(-1.0), vec3(1.0), is_max), is_face));
    return found;
}

fn are_coplanar(a: vec3<u32>, b: vec3<u32>) -> bool {
    return false;
}

fn nearest_on(point: Wide) -> Nearest {
    let all = corners();
    let below = wide_sub(all[0], point);
    let above = wide_sub(point, all[1]);
    let is_max = is_less(below, above);
    let planes = wide_select(all[0], all[1], is_max);
    let beyond = wide_select(below, above, is_max);
    let rough = rounded(beyond);
    let is_outside = rough > vec3(0.0);
    var found = Nearest();
    if abs(greatest(rough)) < LEAST_LENGTH || greatest(rough) > ORIGIN_LIMIT {
        return found;
    }
    let blur = 2.0 * slack_from(point) + 8.0 * WIDE_ROUNDOFF * (size(below) + size(above));
    if any(is_outside) {
        found.distance = wide_length(wide_select(Wide(), beyond, is_outside));
        found.point = wide_select(point, planes, is_outside);
        found.is_bounded = true;
        found.error = blur;
        found.is_accurate = blur < share() * extent;
        return found;
    }
    // Inside, the nearest face has to be clearly nearer than the other five.
    let is_face = first_true(rough == vec3(greatest(rough)));
    let nearest = component(beyond, is_face);
    let others = wide_select(beyond, wide_select(above, below, is_max), is_face);
    found.distance = negated(nearest);
    found.point = wide_select(point, planes, is_face);
    found.is_bounded = least(rounded(wide_sub(nearest, others))) > 2.0 * blur;
    found.error = blur;
    found.is_accurate = blur < share() * extent;
    return found;
}

// At least the distance from a point of the caller's to the surface.
fn gap_bound(given: Bits) -> f32 {
    let a = way_to(6u * primitive, given);
    let b = way_to(6u * primitive + 3u, given);
    let beyond = max(min(rounded(a.offset), rounded(b.offset)), -max(rounded(a.offset), rounded(b.offset)));
    return sum_abs(max(beyond, vec3(0.0))) - min(greatest(beyond), 0.0) + a.error + b.error;
}
