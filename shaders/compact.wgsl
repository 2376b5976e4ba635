// Binding 1: a short record for each raw ray, which holds its final answer if the filters gave one.
// A *pending* row's full record goes to the list instead. See `CompactRecord` in src/backends/gpu/layout.rs.

const COMPACT_WORDS: u32 = select(1u, 2u, QUERY_KIND == QUERY_CLOSEST);

@group(0) @binding(1) var<storage, read_write> compact_records: array<u32>;

// The number, from 1, of the row's full record in the list; or 0.
var<private> full_record: u32;

// The record that the passes before this one have left.
fn load_record(index: u32) -> Entry {
    let compact = compact_records[index * COMPACT_WORDS];
    let value = compact >> LINK_SHIFT;
    var entry = Entry(compact & PASS_BITS, 0u, vec2(0.0));
    if (compact & PENDING) != 0u {
        full_record = value;
        if full_record == 0u {
            entry.link |= ABANDONED;
            return entry;
        }
        let words = list.entries[full_record - 1u];
        return Entry(words.x, words.y, bitcast<vec2<f32>>(words.zw));
    }
    if QUERY_KIND == QUERY_COUNT {
        entry.tag = value;
    } else if QUERY_KIND == QUERY_ANY {
        entry.tag = value * PROVED;
    } else if compact != 0u && value != ID_BITS {
        let t = computed(bitcast<f32>(compact_records[index * COMPACT_WORDS + 1u]) * power_of_two(rate_exponent));
        entry.tag = PROVED | value;
        entry.numbers = vec2(t, computed(t * options.tolerance));
    }
    return entry;
}

// Whether the host has nothing to add.
fn is_final(entry: Entry) -> bool {
    let has_hit = QUERY_KIND != QUERY_COUNT && entry.tag != 0u;
    if QUERY_KIND == QUERY_ANY && has_hit {
        return (entry.link & ABANDONED) == 0u;
    }
    let t = entry.numbers.x;
    let is_accurate = t >= LEAST_FINAL_T && entry.numbers.y < t * options.tolerance * (1.0 + SLAB_PAD);
    return (entry.link & ~PASS_BITS) == 0u && (!has_hit || is_accurate);
}

// Puts the full record in the list, with the ray if the host does not have that.
fn file_record(index: u32, entry: Entry) {
    var words = entry_words(entry);
    if full_record == 0u {
        let size = select(1u, 3u, options.returns_rays != 0u);
        let rank = atomicAdd(&list.offered, size);
        if rank + size <= options.room {
            full_record = rank + 1u;
        } else if options.rows == 1u {
            // The chunk cannot shrink, so this takes the place of the row's own candidates.
            full_record = 1u;
            words.x |= ABANDONED;
        } else {
            return;
        }
        if options.returns_rays != 0u {
            list.entries[full_record] = vec4(point_bits(0u, index), column_bits(6u, index));
            list.entries[full_record + 1u] = vec4(point_bits(3u, index), column_bits(7u, index));
        }
    }
    list.entries[full_record - 1u] = words;
}

fn store_record(index: u32, entry: Entry) {
    var status = entry.link & PASS_BITS;
    var value = entry.tag;
    var number = u32(INFINITE_ORDINAL);
    let unit = power_of_two(-clamp(rate_exponent, -MAX_EXPONENT, MAX_EXPONENT));
    if !is_final(entry) {
        file_record(index, entry);
        status |= PENDING;
        value = full_record;
        number = bitcast<u32>(unit);
    } else if QUERY_KIND == QUERY_ANY {
        value = u32(entry.tag != 0u);
    } else if QUERY_KIND == QUERY_CLOSEST && entry.tag == 0u {
        value = ID_BITS;
    } else if QUERY_KIND == QUERY_CLOSEST {
        value &= ID_BITS | FRONT;
        number = bitcast<u32>(entry.numbers.x * unit);
    }
    compact_records[index * COMPACT_WORDS] = (value << LINK_SHIFT) | status;
    if QUERY_KIND == QUERY_CLOSEST {
        compact_records[index * COMPACT_WORDS + 1u] = number;
    }
    if index == 0u {
        compact_records[options.rows * COMPACT_WORDS] = options.serial;
    }
}
