// A mover against a ball.

fn bracket_sweep(ball: Shape, sweep: Sweep) -> Bracket {
    let middle = computed3(ball.center - sweep.origin);
    let margin = margin_of(sweep, 3.0 * ball.radius + sum_abs(middle));
    if IS_ROUND {
        return rounded(Core(middle, vec3(0.0)), computed(ball.radius + sweep.reach.x), margin, sweep);
    }
    return rounded(Core(middle, sweep.reach), ball.radius, margin, sweep);
}
