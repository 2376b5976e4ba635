// Hits and nearest points on triangles. Derivation: docs/shader-numerics.md, "Values".

// Where a member's numbers have a triangle's corners: in the caller's order, whether or not they are mirrored.
fn corner_places(owner: u32, triangle: u32) -> vec3<u32> {
    let places = 3u * triangle + vec3(0u, 1u, 2u);
    let faces = table[owner + MEMBER_FACES];
    if faces == NONE {
        return 3u * places;
    }
    return 3u * vec3(geometry[faces + places.x], geometry[faces + places.y], geometry[faces + places.z]);
}

fn corners() -> array<Wide, 3> {
    let places = corner_places(member, primitive);
    return array(stored_point(places.x), stored_point(places.y), stored_point(places.z));
}

// Whether two triangles have the same corners, or lie in one axis-aligned plane: the twin of `are_plainly_coplanar`.
// Each is an id, a member and a placement.
fn are_coplanar(a: vec3<u32>, b: vec3<u32>) -> bool {
    let ours = corner_places(a.y, a.x - table[a.y + MEMBER_FIRST_ID]);
    let theirs = corner_places(b.y, b.x - table[b.y + MEMBER_FIRST_ID]);
    var is_flat = vec3(true);
    var matches = 0u;
    for (var pair = 0u; pair < 9u; pair++) {
        let p = stored_bits(a.y, ours[pair / 3u]);
        let q = stored_bits(b.y, theirs[pair % 3u]);
        let is_equal = ((p.high == q.high) & (p.low == q.low)) | (are_zero(p) & are_zero(q));
        is_flat &= is_equal;
        matches += u32(all(is_equal));
    }
    let are_still = !is_posed(a.z) && !is_posed(b.z);
    return (are_still && any(is_flat)) || (matches == 3u && (are_still || a.z == b.z));
}

// Of the cross product of two edges of these sizes, summed over the axes.
fn normal_error(sizes: vec2<f32>) -> f32 {
    return 8.0 * WIDE_ROUNDOFF * sizes.x * sizes.y + slack * (sizes.x + sizes.y + slack);
}

// The weights of the second and third corner, kept on the triangle.
fn clamped_weights(weights: Wide) -> Wide {
    let u = wide_clamp(xxx(weights), wide(vec3(1.0)));
    return wide_vector(u, wide_clamp(yyy(weights), wide_sub(wide(vec3(1.0)), u)), Wide());
}

fn blend(a: Wide, ab: Wide, ac: Wide, weights: Wide) -> Wide {
    return wide_add(a, wide_add(wide_mul(ab, xxx(weights)), wide_mul(ac, yyy(weights))));
}

fn solve(line: Line, is_front: bool) -> Solution {
    let all = corners();
    let offset = wide_sub(all[0], line.origin);
    let ab = wide_sub(all[1], all[0]);
    let ac = wide_sub(all[2], all[0]);
    let normal = wide_cross(ab, ac);
    let moment = wide_cross(offset, line.direction);
    let height = wide_dot(offset, normal);
    let det = wide_dot(line.direction, normal);

    let reach = size(offset);
    let sizes = vec2(size(ab), size(ac));
    let edges = sizes.x + sizes.y + 2.0 * slack;
    let tilt = normal_error(sizes);
    let moved = slack_from(line.origin) + 8.0 * line.roundoff * reach;
    let det_error = line.length * (tilt + 8.0 * line.roundoff * sizes.x * sizes.y);
    let weight_error = edges * line.length * moved + size(moment) * (slack + 8.0 * WIDE_ROUNDOFF * edges);
    let height_error = reach * tilt + moved * (size(normal) + tilt);
    var found = Solution();
    found.is_accurate = det_error + select(0.0, weight_error, HAS_DETAILS) < share() * abs(scalar(det))
        && height_error < share() * abs(scalar(height))
        && abs(scalar(det)) > LEAST_LENGTH
        && reach < FARTHEST;
    if !found.is_accurate {
        return found;
    }
    let shares = wide_div(wide_vector(wide_dot(moment, ac), negated(wide_dot(moment, ab)), height), det);
    found.t = zzz(shares);
    found.t_error = 1.01 * (height_error + abs(scalar(found.t)) * det_error) / abs(scalar(det));
    if HAS_DETAILS {
        found.uv = clamped_weights(shares);
        found.point = blend(all[0], ab, ac, found.uv);
        let is_mirrored = (table[member + MEMBER_IS_MIRRORED] != 0u) != has_flag(placement, IS_MIRRORED);
        found.normal = wide_div(wide_select(normal, negated(normal), vec3(is_mirrored)), wide_length(normal));
    }
    return found;
}

// By the point's Voronoi region. Edge k runs from corner k to the next.
fn nearest_on(point: Wide) -> Nearest {
    let all = corners();
    let edges = array(wide_sub(all[1], all[0]), wide_sub(all[2], all[1]), wide_sub(all[0], all[2]));
    let offsets = array(wide_sub(point, all[0]), wide_sub(point, all[1]), wide_sub(point, all[2]));
    let normal = wide_cross(edges[2], edges[0]);
    let area = greatest(abs(rounded(normal)));
    let sizes = vec3(size(edges[0]), size(edges[1]), size(edges[2]));
    let reach = size(offsets[0]) + greatest(sizes);
    let tilt = normal_error(sizes.xz);
    var found = Nearest();
    if area < max(LEAST_LENGTH, 64.0 * tilt) || least(sizes) < 2.0 * LEAST_LENGTH || reach > ORIGIN_LIMIT {
        return found;
    }
    let squares = wide_vector(wide_dot(edges[0], edges[0]), wide_dot(edges[1], edges[1]), wide_dot(edges[2], edges[2]));
    let along = wide_div(wide_vector(wide_dot(offsets[0], edges[0]), wide_dot(offsets[1], edges[1]), wide_dot(offsets[2], edges[2])), squares);
    let normal_square = wide_dot(normal, normal);
    // For each edge, the weight of the opposite corner.
    let weights = wide_div(
        wide_vector(
            wide_dot(wide_cross(edges[0], offsets[0]), normal),
            wide_dot(wide_cross(edges[1], offsets[1]), normal),
            wide_dot(wide_cross(edges[2], offsets[2]), normal),
        ),
        normal_square,
    );
    let one = wide(vec3(1.0));
    let is_beyond = rounded(weights) <= vec3(0.0);
    let is_before = rounded(along) <= vec3(0.0);
    let is_after = !is_less(along, one);
    let is_on_edge = is_beyond & !is_before & !is_after;
    let is_at_corner = is_before & is_after.zxy;
    var gap: Wide;
    var uv: Wide;
    if any(is_on_edge | is_at_corner) {
        let which = first_true(is_on_edge | is_at_corner);
        let part = wide_clamp(component(along, which), one);
        let rest = wide_sub(one, part);
        uv = wide_select(wide_select(wide_vector(part, Wide(), Wide()), wide_vector(rest, part, Wide()), which.yyy), wide_vector(Wide(), rest, Wide()), which.zzz);
        gap = wide_sub(offsets[0], blend(Wide(), edges[0], negated(edges[2]), uv));
    } else if !any(is_beyond) {
        uv = clamped_weights(yzx(yzx(weights)));
        gap = wide_mul(normal, wide_div(wide_dot(offsets[0], normal), normal_square));
    } else {
        return found;
    }
    let rough = greatest(abs(rounded(gap)));
    if rough < LEAST_LENGTH {
        return found;
    }
    let blur = 4.0 * (slack_from(point) + reach * (8.0 * WIDE_ROUNDOFF + tilt / area + slack / least(sizes)));
    let astray = 4.0 * blur * (greatest(sizes) * greatest(sizes) / area);
    found.distance = wide_length(gap);
    found.point = blend(all[0], edges[0], negated(edges[2]), uv);
    found.is_bounded = astray < rough;
    found.error = blur + astray * min(astray / rough, 1.0);
    found.is_accurate = astray < 2.0 * share() * extent;
    return found;
}

// At least the distance from a point of the caller's: that to one point of the triangle, whose weights only have to be good.
fn gap_bound(given: Bits) -> f32 {
    let places = corner_places(member, primitive);
    var ways: array<Way, 3>;
    for (var corner = 0u; corner < 3u; corner++) {
        ways[corner] = way_to(places[corner], given);
    }
    let a = ways[0].offset;
    if size(a) > 16.0 * SCENE_RADIUS {
        return NO_LIMIT;
    }
    let ab = wide_sub(ways[1].offset, a);
    let ac = wide_sub(ways[2].offset, a);
    let normal = wide_cross(ab, ac);
    var weights = Wide();
    if greatest(abs(rounded(normal))) > 1.0 / SCENE_RADIUS {
        let turned = wide_cross(a, normal);
        let parts = wide_vector(wide_dot(turned, ac), negated(wide_dot(turned, ab)), Wide());
        let square = wide_dot(normal, normal);
        weights = clamped_weights(wide_div(wide_clamp(parts, square), square));
    }
    let reach = dot(rounded(weights).xy, vec2(size(ab), size(ac)));
    let errors = ways[0].error + ways[1].error + ways[2].error + 2.0 * INPUT_ERROR * size(ac);
    return sum_abs(rounded(blend(a, ab, ac, weights))) + 7.0 * WIDE_ROUNDOFF * reach + errors;
}
