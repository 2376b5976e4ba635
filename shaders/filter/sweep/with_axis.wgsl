// What the cores that have a `middle`, a `half` and a `half_axis` share.

// Passes the slabs of the box around the core, and then advances.
fn rounded(core: Core, radius: f32, margin: f32, sweep: Sweep) -> Bracket {
    let bounds = Block(core.middle, computed3(abs(core.half) + abs(core.half_axis)));
    return advance(core, radius, margin, sweep, core_windows(bounds, radius, margin, sweep).outer, UNPROVED);
}
