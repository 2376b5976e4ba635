// Writes the answers of pending rows into a caller's buffer. Each row of binding 2 is a place there, and its words.

@group(0) @binding(2) var<storage, read> rows: array<u32>;

fn run(index: u32, lane: u32) {
    let words = options.patch_words;
    let at = index * (words + 1u);
    for (var word = 0u; word < words; word++) {
        answers[options.outputs[OUT_ID].first + rows[at] * words + word] = rows[at + 1u + word];
    }
    if lane == 0u {
        atomicAdd(&list.reported, 1u);
    }
}
