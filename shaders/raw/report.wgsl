// The last pass. It writes names, misses and counts, and lists the pending rows.

fn put_miss(index: u32) {
    put_numbers(OUT_T, index, infinities(), 1u);
    put_word(OUT_ID, index, NONE);
    put_word(OUT_OBJECT, index, NONE);
    put_word(OUT_INSTANCE, index, NONE);
    put_word(OUT_FRONT, index, 0u);
    put_numbers(OUT_POINT, index, nans(), 3u);
    put_numbers(OUT_NORMAL, index, nans(), 3u);
    put_numbers(OUT_UV, index, nans(), 2u);
    put_word(OUT_FACE, index, NONE);
}

fn put_name(index: u32) {
    let primitive = state.id - table[state.member + MEMBER_FIRST_ID];
    put_word(OUT_ID, index, primitive | select(0u, FRONT, is(FROM_FRONT) && !is_wanted(OUT_FRONT)));
    put_word(OUT_OBJECT, index, table[state.member + MEMBER_OBJECT]);
    put_word(OUT_INSTANCE, index, table[state.placement + PLACEMENT_INSTANCE]);
    put_word(OUT_FRONT, index, u32(is(FROM_FRONT)));
}

fn report(index: u32) {
    let has_names = QUERY == QUERY_CLOSEST || QUERY == QUERY_NEAREST;
    let is_refined = select(!is_decided() || has_suspects() || rivals() > 0u, !is(FINISHED) && is(FOUND | HAS_DOUBT | ABANDONED), QUERY == QUERY_NEAREST);
    let takes_t = options.finishing == FINISHING_PLAIN && state.final_t != 0u;
    let has_values = is(FINISHED) || takes_t || options.finishing == FINISHING_HOST;
    if is_refined || (has_names && is(FOUND) && !has_values) {
        list_as_pending(index, is_refined);
        state.status &= ~FOUND;
    }
    if !has_names {
        put_word(OUT_ID, index, select(u32(is(FOUND)), state.id, QUERY == QUERY_COUNT));
    } else if is(FOUND) {
        put_name(index);
        if takes_t {
            put_word(OUT_T, index, state.final_t);
        }
    } else {
        put_miss(index);
    }
}

fn run(index: u32, lane: u32) {
    load_state(index);
    report(index);
    account();
    if lane == 0u {
        atomicAdd(&list.reported, 1u);
    }
}
