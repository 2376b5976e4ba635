// The pass that orders a ray's rivals of one kind of primitive, and works out the values of the closest hit.

// The caller's `t` is a solution's over 2 to this power and its shift.
var<private> direction_exponent: i32;

// With a placeholder for its origin.
fn read_line(index: u32) -> Line {
    let head = input_point(IN_HEAD, index);
    direction_exponent = top_exponent(head);
    var direction = wide_unchecked(head, -direction_exponent);
    var roundoff = WIDE_ROUNDOFF;
    if options.are_segments != 0u {
        let start = input_point(IN_ORIGIN, index);
        let top = max(direction_exponent, top_exponent(start));
        let way = wide_sub(wide_unchecked(head, -top), wide_unchecked(start, -top));
        // The search has refused a segment that is shorter than 2^-40 of its coordinates.
        let own = max(exponent_of(greatest(abs(rounded(way)))), -42);
        direction = times_power(way, power_of_two(-own));
        direction_exponent = top + own;
        roundoff += 12.0 * INPUT_ERROR * power_of_two(-own);
    }
    return Line(Wide(), direction, sum_abs(rounded(direction)), roundoff);
}

// A hit's object, instance and primitive, from its id, member and placement.
fn name_of(hit: vec3<u32>) -> vec3<u32> {
    return vec3(table[hit.y + MEMBER_OBJECT], table[hit.z + PLACEMENT_INSTANCE], hit.x - table[hit.y + MEMBER_FIRST_ID]);
}

fn has_lower_name(a: vec3<u32>, b: vec3<u32>) -> bool {
    return any(first_true(name_of(a) != name_of(b)) & (name_of(a) < name_of(b)));
}

// Makes the closest hit the state's only one. Its solution is not accurate if that could not be done.
fn choose(index: u32) -> Solution {
    var line = read_line(index);
    let is_line_fit = !is_unfit;
    var best = Solution();
    var is_best_on_surface = false;
    var best_shift = 0;
    let count = rivals();
    for (var rank = 0u; rank <= count; rank++) {
        let chosen = vec3(state.id, state.member, state.placement);
        var hit = chosen;
        var is_front = is(FROM_FRONT);
        if rank > 0u {
            let name = state_at + RIVAL_NAMES + 3u * (rank - 1u);
            hit = vec3(states[name] & ID_BITS, states[name + 1u], states[name + 2u]);
            is_front = (states[name] & FRONT) != 0u;
        }
        if table[hit.y + MEMBER_KIND] != KIND {
            return Solution();
        }
        open(hit.x, hit.y, hit.z);
        line.origin = wide_of(input_point(IN_ORIGIN, index), shift);
        let found = solve(line, is_front);
        // The hit of a solid ray may be at its start instead.
        if !found.is_accurate || is_unfit || !is_line_fit || (IS_SOLID && count > 0u && options.solid != 0u) {
            return Solution();
        }
        if rank > 0u {
            let unit = power_of_two(best_shift - shift);
            let gap = scalar(wide_sub(times_power(found.t, unit), best.t));
            let is_clear = abs(gap) > 2.0 * (found.t_error * unit + best.t_error);
            if !is_clear && !are_coplanar(hit, chosen) {
                return Solution();
            }
            if !select(has_lower_name(hit, chosen), gap < 0.0, is_clear) {
                continue;
            }
        }
        best = found;
        best_shift = shift;
        is_best_on_surface = is_on_surface();
        state.status = (state.status & ~FROM_FRONT) | select(0u, FROM_FRONT, is_front);
        state.id = hit.x;
        state.member = hit.y;
        state.placement = hit.z;
    }
    state.status %= RIVAL;
    store_state();
    shift = best_shift;
    best.is_accurate = !HAS_DETAILS || is_best_on_surface;
    return best;
}

fn finish(index: u32) {
    let found = choose(index);
    if !found.is_accurate || scalar(found.t) < LEAST_LENGTH || options.finishing == FINISHING_HOST {
        return;
    }
    // It has to stay in the range as both are rounded. A solid ray's hit at its start does not.
    let ends = wide_unchecked(input_range(index), direction_exponent + shift);
    let margins = rounded(wide_sub(ends, found.t)).xy * vec2(-1.0, 1.0);
    let t = encoded(found.t, -direction_exponent - shift);
    var details: array<Bits, 3>;
    if HAS_DETAILS {
        details = array(encoded(found.point, -shift), encoded(found.normal, 0), encoded(found.uv, 0));
    }
    if is_unfit || min(margins.x, margins.y) <= 4.0 * share() * scalar(found.t) {
        return;
    }
    put_numbers(OUT_T, index, t, 1u);
    if HAS_DETAILS {
        let normal = rounded(found.normal);
        let face = dot(vec3<u32>(normal != vec3(0.0)), vec3(0u, 2u, 4u)) + u32(greatest(normal) > 0.0);
        put_numbers(OUT_POINT, index, details[0], 3u);
        put_numbers(OUT_NORMAL, index, details[1], 3u);
        if IS_SOLID {
            details[2] = nans();
        }
        put_numbers(OUT_UV, index, details[2], 2u);
        put_word(OUT_FACE, index, select(NONE, face, KIND == KIND_BOX));
    }
    states[state_at] = state.status | FINISHED;
}

fn run(index: u32, lane: u32) {
    load_state(index);
    let has_t = options.finishing == FINISHING_PLAIN && state.final_t != 0u;
    let has_work = rivals() > 0u || !(has_t || options.finishing == FINISHING_HOST);
    if is(FOUND) && is_decided() && has_work && table[state.member + MEMBER_KIND] == KIND {
        finish(index);
    }
}
