// Binding 2: rays that the host has checked and staged.

@group(0) @binding(2) var<storage, read> rows: array<RayRow>;

fn read_row(index: u32) -> bool {
    given = rows[index];
    return true;
}
