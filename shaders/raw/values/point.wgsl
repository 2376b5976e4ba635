// The entry point that chooses among a point's candidates of one kind of primitive, and works out the nearest point.
// Derivation: docs/shader-numerics.md, "Nearest points".

fn finish(index: u32) {
    let given = input_point(IN_ORIGIN, index);
    // Distances are in the row's units. No candidate is nearer than `lowest`, and nothing else than `left_out`.
    var best = Nearest();
    var best_place = 0u;
    var best_shift = 0;
    var lowest = wide(vec3(NO_LIMIT));
    var left_out = select(NO_LIMIT, state.doubt, is(HAS_DOUBT));
    var is_complete = !is(HAS_DOUBT);
    for (var place = 0u; place < CANDIDATES; place++) {
        let key = candidate_key(place);
        if key > MAGNITUDE_BITS || lower_bound(key) > state.t {
            continue;
        }
        let name = state_at + CANDIDATE_NAMES + 3u * place;
        var found = Nearest();
        if table[states[name + 1u] + MEMBER_KIND] == KIND {
            open(states[name], states[name + 1u], states[name + 2u]);
            found = nearest_on(wide_of(given, shift));
        }
        if !found.is_bounded || is_unfit {
            left_out = min(left_out, lower_bound(key));
            is_complete = false;
            continue;
        }
        let unit = power_of_two(options.shift - shift);
        found.distance = times_power(found.distance, unit);
        found.error = found.error * unit + 2.0 * WIDE_ROUNDOFF * scalar(found.distance);
        found.is_accurate = found.is_accurate && is_on_surface();
        lowest = wide_min(lowest, wide_sub(found.distance, wide(vec3(found.error))));
        if !best.is_bounded || is_less(found.distance, best.distance).x {
            best = found;
            best_place = place;
            best_shift = shift;
        }
    }
    is_unfit = false;
    let most = yyy(wide_unchecked(input_range(index), options.shift));
    let distance = scalar(best.distance);
    if best.is_bounded && is_complete && scalar(wide_sub(lowest, most)) > 4.0 * WIDE_ROUNDOFF * distance && !is_unfit {
        states[state_at] = (state.status & ~FOUND) | FINISHED;
        return;
    }
    let doubt = scalar(wide_sub(best.distance, lowest)) + best.error;
    let is_nearest = doubt < 2.0 * share() * distance && left_out > distance * (1.0 + 4.0 * EPSILON - 2.0 * share()) + best.error;
    let is_within = scalar(wide_sub(most, best.distance)) > 4.0 * share() * distance;
    let numbers = array(encoded(best.distance, -options.shift), encoded(best.point, -best_shift));
    if !(best.is_accurate && is_nearest && is_within) || is_unfit {
        return;
    }
    put_numbers(OUT_T, index, numbers[0], 1u);
    put_numbers(OUT_POINT, index, numbers[1], 3u);
    let name = state_at + CANDIDATE_NAMES + 3u * best_place;
    state.status |= FINISHED;
    state.id = states[name];
    state.member = states[name + 1u];
    state.placement = states[name + 2u];
    store_state();
}

fn run(index: u32, lane: u32) {
    load_state(index);
    if is(FOUND) && !is(ABANDONED | FINISHED) {
        finish(index);
    }
}
