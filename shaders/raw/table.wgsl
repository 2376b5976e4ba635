// The scene's table, whose records src/backends/gpu/scene/records.rs explains.

@group(0) @binding(TABLE_BINDING) var<storage, read> table: array<u32>;

fn table_f32(at: u32) -> f32 {
    return bitcast<f32>(table[at]);
}

fn table_i32(at: u32) -> i32 {
    return bitcast<i32>(table[at]);
}

fn table_vector(at: u32) -> vec3<f32> {
    return vec3(table_f32(at), table_f32(at + 1u), table_f32(at + 2u));
}

fn table_number(at: u32) -> vec2<u32> {
    return vec2(table[at], table[at + 1u]);
}

fn table_bits(at: u32) -> Bits {
    return bits_of(table_number(at), table_number(at + 2u), table_number(at + 4u));
}

fn has_flag(frame: u32, flag: u32) -> bool {
    return (table[frame + FRAME_FLAGS] & flag) != 0u;
}

fn is_posed(frame: u32) -> bool {
    return HAS_TOP && has_flag(frame, IS_POSED);
}

// A word of the record of a placement's cell.
fn cell_word(placement: u32, at: u32) -> u32 {
    return table[table[placement + PLACEMENT_CELL] + at];
}
