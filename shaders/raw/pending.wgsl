// What the last passes share. They list the *pending* rows: those that the host has to answer.

// The ray is that of a caller's buffer, or of a sensor, so each of its numbers is an f32 or is shared.
fn four_inputs(point: u32, end: u32, index: u32) -> vec4<u32> {
    return vec4(input_word(point, index), input_word(point + 1u, index), input_word(point + 2u, index), input_word(end, index));
}

fn list_as_pending(index: u32, is_refined: bool) {
    let size = select(1u, 3u, options.returns_rays != 0u);
    let rank = atomicAdd(&list.offered, size);
    if rank + size > options.room {
        return;
    }
    list.entries[rank] = vec4(index, u32(is_refined), 0u, 0u);
    if options.returns_rays != 0u {
        list.entries[rank + 1u] = four_inputs(IN_ORIGIN, IN_TMIN, index);
        list.entries[rank + 2u] = four_inputs(IN_HEAD, IN_TMAX, index);
    }
}

// Tells the host of a row whose state is loaded: whether it has missed a search, and its steps.
fn account() {
    if (state.status & PASS_BITS) != options.searches {
        atomicOr(&list.reported, SIGN);
    }
    if COUNTS_STEPS {
        for (var counter = 0u; counter < 3u; counter++) {
            tally(counter, states[state_at + options.scratch_words - 3u + counter]);
        }
    }
}
