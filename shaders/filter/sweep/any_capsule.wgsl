// Any mover against a capsule. The mover's core is a box or a segment, as the file of `Core` has it.

fn bracket_sweep(capsule: Shape, sweep: Sweep) -> Bracket {
    let half = computed3(0.5 * capsule.axis);
    let middle = computed3(computed3(capsule.first - sweep.origin) + half);
    let margin = margin_of(sweep, 3.0 * capsule.radius + sum_abs(middle) + 2.0 * sum_abs(half));
    return rounded(Core(middle, sweep.core, half), computed(capsule.radius + sweep.radius), margin, sweep);
}
