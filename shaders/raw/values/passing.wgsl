// The pass that proves a ray's suspects of one kind of primitive to be near its start or its end.
// Derivation: docs/shader-numerics.md, "Starting on a surface".

fn is_near(index: u32, end: u32) -> bool {
    let given = input_point(IN_ORIGIN + 3u * end, index);
    let gap = gap_bound(given);
    let kind = options.nearness[end];
    let is_single = kind == NEARNESS_F32 || (table[member + MEMBER_IS_F64] == 0u && !is_posed(placement));
    let magnitude = max(extent - slack, greatest(abs(pieces(given, vec3(shift))[0])));
    let rounding = select(SURFACE_SHARE_F64, SURFACE_SHARE_F32, is_single) * magnitude;
    let delta = select(rounding, pieces(input_distances(index), vec3(shift))[0][end], kind == NEARNESS_DISTANCE);
    return !is_unfit && gap * (1.0 + 8.0 * SLAB_PAD) + TINY < delta;
}

fn run(index: u32, lane: u32) {
    load_state(index);
    if is(ABANDONED) || !has_suspects() {
        return;
    }
    for (var rank = 0u; rank < states[state_at + SUSPECT_COUNT]; rank++) {
        let name = suspect(rank);
        if table[name.y + MEMBER_KIND] != KIND {
            continue;
        }
        // A triangle has to be near one of its ends, and a solid near each.
        var ends = name.x & (AT_START | AT_END);
        var proved = 0u;
        while ends != 0u {
            let end = u32((ends & AT_START) == 0u);
            open(name.x & ID_BITS, name.y, name.z);
            proved |= select(0u, AT_START << end, is_near(index, end));
            ends &= ends - 1u;
        }
        states[state_at + PROVED_SUSPECTS] += u32(proved == (name.x & ~ID_BITS) || (!IS_SOLID && proved != 0u));
    }
}
