// Binding 2: points that the host has checked and staged.

struct PointRow {
    position: array<f32, 3>,
    slack: f32,
    // The maximum distance, rounded up; negative if the row is to be skipped.
    limit: f32,
    mask: u32,
    ignored: u32,
    // Under a pose, what is nearest in the world can be this many times as far as what is nearest here.
    spread: f32,
}

@group(0) @binding(2) var<storage, read> rows: array<PointRow>;

var<private> given: PointRow;

fn read_row(index: u32) -> bool {
    given = rows[index];
    return given.limit >= 0.0;
}
