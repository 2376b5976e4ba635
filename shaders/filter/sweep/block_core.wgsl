// A box as the core.

alias Core = Block;

fn gap_to(core: Core, point: vec3<f32>) -> vec3<f32> {
    return block_gap(core, point);
}

fn support(core: Core, direction: vec3<f32>) -> f32 {
    return block_support(core, direction);
}

fn rounded(core: Core, radius: f32, margin: f32, sweep: Sweep) -> Bracket {
    let windows = core_windows(core, radius, margin, sweep);
    return advance(core, radius, margin, sweep, windows.outer, bracket_of(windows, true).high);
}
