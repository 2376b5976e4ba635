// The entry point for rows that the host has staged for one cell, and their chains of candidates.
//
// A query's file defines these, and what tree.wgsl needs:
//
//   read_row(index) -> bool  false leaves the row to the host
//   begin()                  gets ready, once the record is loaded

// The row's record, as the trees before this one left it.
var<private> record: Entry;

// Whether a row with this mask sees the primitive: the twin of `CellVisibility::sees`. `ignored` is an id, a
// member under WHOLE_MEMBER, or NONE.
fn is_visible(mask: u32, ignored: u32) -> bool {
    let is_ignored = primitive_id() == ignored || (primitive_member() | WHOLE_MEMBER) == ignored;
    return !is_ignored && (member_mask(options.masks[KIND]) & mask) != 0u;
}

// Makes `best` the record's primitive, and returns the one that it replaces.
fn replace_best(best: Entry) -> Entry {
    let old = record;
    record = Entry(old.link, best.tag, best.numbers);
    return old;
}

// Leaves the whole row to the host.
fn abandon() {
    record.link |= ABANDONED;
    is_over = true;
}

fn entry_words(entry: Entry) -> vec4<u32> {
    return vec4(entry.link, entry.tag, bitcast<vec2<u32>>(entry.numbers));
}

// Puts a candidate at the head of the row's chain. The host reruns a chunk that lacked the room, so it
// never follows a link beyond that.
fn append(tag: u32, numbers: vec2<f32>) {
    let rank = atomicAdd(&list.offered, 1u);
    if rank < options.room {
        list.entries[rank] = entry_words(Entry(record.link & ~STATUS_BITS, tag, numbers));
    }
    record.link = ((rank + 1u) << LINK_SHIFT) | (record.link & STATUS_BITS);
    if rank >= options.ceiling {
        abandon();
    }
}

fn run(index: u32, lane: u32) {
    let is_held = read_row(index);
    record = records[index];
    if is_held && (record.link & ABANDONED) == 0u {
        begin();
    } else {
        abandon();
    }
    if !is_over && !traverse(options.roots[KIND], lane) {
        abandon();
    }
    // One more pass is finished. A cell has no more trees than PASS_BITS.
    record.link++;
    records[index] = record;
    if COUNTS_STEPS {
        tally(0u, visited.x);
        tally(1u, visited.y);
        tally(2u, dot(visited, vec2(NODE_BYTES, PRIMITIVE_BYTES)));
    }
}
