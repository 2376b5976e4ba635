// The list that a chunk's rows share. See `Header` in src/backends/gpu/layout.rs.

struct List {
    offered: atomic<u32>,
    counts: array<atomic<u32>, 6>,
    reported: atomic<u32>,
    entries: array<vec4<u32>>,
}

@group(0) @binding(5) var<storage, read_write> list: List;

// Adds to one of the list's 64-bit counts.
fn tally(counter: u32, amount: u32) {
    if atomicAdd(&list.counts[2u * counter], amount) > ~amount {
        atomicAdd(&list.counts[2u * counter + 1u], 1u);
    }
}
