// A moving capsule against a ball.

fn bracket_sweep(ball: Shape, sweep: Sweep) -> Bracket {
    let middle = computed3(ball.center - sweep.origin);
    let margin = ball_margin(middle, ball.radius, sweep);
    return rounded(Core(middle, vec3(0.0), sweep.core), computed(ball.radius + sweep.radius), margin, sweep);
}
