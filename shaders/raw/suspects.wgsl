// The search's part for rays that start or end on a surface. It lists as *suspects* the primitives that it cannot prove
// to be clear of those points, and goes on as if they were near. A later pass has to prove that they are.
// Derivation: docs/shader-numerics.md, "Starting on a surface".

// With a larger δ in a frame, the row is left to the host.
const MOST_DELTA: f32 = STAND_OFF / 2.0;

// For the start and the end: any distances that are given, their `t` in the cell, and what rounding adds to δ there.
var<private> distances: Bits;
var<private> end_times: vec2<f32>;
var<private> end_errors: vec2<f32>;

// Bounds on δ in the frame, for an object in f64 and for one in f32.
var<private> ceilings: array<vec2<f32>, 2>;

fn read_distances(index: u32) -> bool {
    distances = input_distances(index);
    return is_plain_range(distances) && top_exponent(distances) < 1024;
}

// Sets the ceilings, and returns the greatest that holds in this frame.
fn bound_deltas(frame: u32) -> f32 {
    let shift = table_i32(frame + FRAME_SHIFT);
    let stretch = select(1.01, 0.6 * table_f32(frame + FRAME_GAIN), is_posed(frame));
    let given = min(abs(pieces(distances, vec3(shift))[0].xy), vec2(NO_LIMIT)) + TINY;
    let reach = greatest(abs(pieces(table_bits(frame + FRAME_ANCHOR), vec3(shift))[0])) + 2.0 * SCENE_RADIUS;
    let kinds = options.nearness.xy;
    let is_given = kinds <= vec2(NEARNESS_DISTANCE);
    let shares = select(vec2(SURFACE_SHARE_F64), vec2(SURFACE_SHARE_F32), kinds == vec2(NEARNESS_F32));
    ceilings[0] = select(shares * min(reach, NO_LIMIT), given, is_given) * stretch;
    ceilings[1] = select(vec2(SURFACE_SHARE_F32 * reach * 1.01), ceilings[0], is_given | vec2(is_posed(frame) || options.scene.has_f32 == 0u));
    return max(ceilings[1].x, ceilings[1].y);
}

// For the `ray` of a cell, whose `t` is the frame's less `way`, times 2^exponent.
fn stage_ends(shift: i32, way: f32, exponent: i32) {
    let times = computed3(vec3(0.0, power_of_two(min(direction_exponent + shift, 60)), 0.0) - way).xy;
    end_times = clamp(times * power_of_two(exponent), vec2(-T_LIMIT), vec2(T_LIMIT));
    end_errors = END_ERROR * ray.length * abs(end_times) + 4.0 * EPSILON * sum_abs(ray.origin) + ray.slack + SMALL;
}

// AT_START and AT_END, for those that the primitive may be near.
fn unclear_ends(shape: Shape) -> u32 {
    let margins = select(ceilings[1], ceilings[0], table[member_record() + MEMBER_IS_F64] != 0u) + end_errors;
    var unclear = 0u;
    for (var end = 0u; end < 1u + u32(options.nearness.y != NEARNESS_OFF); end++) {
        let point = computed3(ray.origin + ray.direction * end_times[end]);
        if distance(shape, point, margins[end]).x <= 0.0 && options.nearness[end] != NEARNESS_OFF {
            unclear |= AT_START << end;
        }
    }
    return unclear;
}

fn add_suspect(ends: u32) {
    let count = states[state_at + SUSPECT_COUNT];
    if count == SUSPECTS {
        abandon();
        return;
    }
    let name = state_at + SUSPECT_NAMES + 3u * count;
    states[name] = primitive_id() | ends;
    states[name + 1u] = member_record();
    states[name + 2u] = placement;
    states[state_at + SUSPECT_COUNT] = count + 1u;
}

// The sides of a solid that are left if it is near these `ends`, or NONE: the twin of `Passing::kept`.
fn kept_sides(shape: Shape, ends: u32) -> u32 {
    let line = passage(shape, ray);
    let middles = computed3(vec3(0.5 * (line.entry.value + line.exit.value)) - vec3(end_times, 0.0)).xy;
    let errors = line.entry.error + line.exit.error + END_ERROR * (abs(middles) + abs(end_times)) + SMALL;
    let is_near = (vec2(ends) & vec2(AT_START, AT_END)) != vec2(0u);
    let may_hold = options.solid != 0u && !is_near.x && low(line.entry) <= ray.tmin;
    if !line.meets || may_hold || any(is_near & (abs(middles) <= errors)) {
        add_doubt(0.0);
        return NONE;
    }
    let has_entry = !any(is_near & (middles > vec2(0.0))) && options.sides != SIDES_BACK;
    let has_exit = !any(is_near & (middles < vec2(0.0))) && options.sides != SIDES_FRONT;
    return select(select(NONE, SIDES_BACK, has_exit), select(SIDES_FRONT, SIDES_BOTH, has_exit), has_entry);
}
