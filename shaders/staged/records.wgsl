// Binding 1: a record for each row.

// A row's record, or a candidate.
struct Entry {
    link: u32,
    tag: u32,
    numbers: vec2<f32>,
}

@group(0) @binding(1) var<storage, read_write> records: array<Entry>;

// The flags of a proved hit's tag.
fn proved(verdict: Verdict) -> u32 {
    return PROVED | select(0u, FRONT, verdict.front);
}
