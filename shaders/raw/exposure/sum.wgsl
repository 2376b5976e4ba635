// The last pass of an exposure. For each `run` of rows it writes a bit for each ray that is not blocked, and the sum of
// their weights in two parts. The pending rows are left out of both.

fn add_up(group: u32) {
    var bits = 0u;
    var total = Wide();
    for (var at = 0u; at < options.exposure.run; at++) {
        let index = group * options.exposure.run + at;
        load_state(index);
        account();
        if !is_decided() || has_suspects() {
            list_as_pending(index, true);
        } else if !is(FOUND) {
            bits |= 1u << at;
            total = wide_add(total, Wide(vec3(state.t), vec3(state.error)));
        }
    }
    answers[3u * group] = bits;
    answers[3u * group + 1u] = bitcast<u32>(total.high.x);
    answers[3u * group + 2u] = bitcast<u32>(total.low.x);
}

fn run(index: u32, lane: u32) {
    if index < options.rows / options.exposure.run {
        add_up(index);
    }
    if lane == 0u {
        atomicAdd(&list.reported, 1u);
    }
}
