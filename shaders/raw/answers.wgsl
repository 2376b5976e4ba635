// Binding 3: the answers, in the columns of `options.outputs`. One without a stride is not wanted.

@group(0) @binding(3) var<storage, read_write> answers: array<u32>;

fn is_wanted(output: u32) -> bool {
    return options.outputs[output].stride != 0u;
}

fn put_word(output: u32, index: u32, word: u32) {
    if is_wanted(output) {
        answers[options.outputs[output].first + index * options.outputs[output].stride] = word;
    }
}

// The first `count` numbers. As f32, they are in the high words.
fn put_numbers(output: u32, index: u32, bits: Bits, count: u32) {
    let column = options.outputs[output];
    if column.stride == 0u {
        return;
    }
    for (var axis = 0u; axis < count; axis++) {
        let at = column.first + index * column.stride + (axis << column.is_f64);
        answers[at] = bits.low[axis];
        answers[at + column.is_f64] = bits.high[axis];
    }
}

fn has_f64_answers() -> bool {
    return options.outputs[OUT_T].is_f64 != 0u;
}

fn infinities() -> Bits {
    return Bits(vec3(select(u32(INFINITE_ORDINAL), INFINITE_HIGH, has_f64_answers())), vec3(0u));
}

fn nans() -> Bits {
    return Bits(vec3(select(0x7fc00000u, 0x7ff80000u, has_f64_answers())), vec3(0u));
}
