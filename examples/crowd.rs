//! A crowd of capsules finds its way through a level, and walks it, over stairs and slopes.
//!
//! `cargo run --release --example crowd` generates a level, and saves the animation `crowd.png`.
//! For a level of your own: `cargo run --release --features io --example crowd -- dungeon.ply`.

#[path = "crowd/graph.rs"]
mod graph;
#[path = "crowd/level.rs"]
mod level;
#[path = "crowd/picture.rs"]
mod picture;
#[path = "crowd/routes.rs"]
mod routes;
mod support;

use graph::Graph;
use level::Level;
use routes::Regions;
use support::{Result, V3, along, between, length};

const AGENTS: usize = 100;
/// How far an agent walks in a step, in radii.
const PACE: f64 = 0.8;
/// Agents that are nearer than this many radii push each other aside, and often into a wall.
const ELBOW_ROOM: f64 = 2.5;

fn main() -> Result<()> {
    let level = match std::env::args().nth(1) {
        Some(path) => Level::read(&path)?,
        None => Level::generate()?,
    };
    let graph = Graph::build(&level)?;
    let regions = Regions::divide(&graph);
    println!(
        "{} triangles; one batch of {} sweeps links {} places, in {} regions",
        level.scene.triangle_count(),
        graph.sweeps,
        graph.walkable.len(),
        regions.count()
    );

    let mut random = fastrand::Rng::with_seed(1);
    let mut anywhere = || graph.walkable[random.usize(..graph.walkable.len())];
    let trips: Vec<_> = (0..AGENTS).map(|_| [anywhere(), anywhere()]).collect();
    let (mut plain_work, mut graded_work) = (0, 0);
    let plain = trips.iter().map(|&trip| routes::plain(&graph, trip, &mut plain_work));
    let plain: Vec<_> = plain.collect::<Option<_>>().ok_or("a trip has no route")?;
    let graded = trips.iter().map(|&trip| regions.route(&graph, trip, &mut graded_work));
    let graded: Vec<_> = graded.collect::<Option<_>>().ok_or("a trip has no route")?;
    let straight = routes::straighten(&level, &graph, &graded)?;

    println!("\nMeans over {AGENTS} trips   nodes expanded   path length");
    for (name, work, routes) in [
        ("plain A*", plain_work, &plain),
        ("graded A*", graded_work, &graded),
        ("graded and straightened", graded_work, &straight),
    ] {
        let legs = routes.iter().flat_map(|route| route.windows(2));
        let total: f64 = legs.map(|leg| length(between(leg[0], leg[1]))).sum();
        println!("{name:<24}{:>13}{:>14.2}", work / AGENTS, total / AGENTS as f64);
    }

    let steps = walk(&level, &straight)?;
    picture::save("crowd.png", &level, &graph, &regions, &straight, &steps)
}

/// Walks every agent along its route. Returns where all are after each step.
fn walk(level: &Level, routes: &[Vec<V3>]) -> Result<Vec<Vec<V3>>> {
    let Level { ref scene, radius, climb, .. } = *level;
    let gravity = [0.0, 0.0, -climb];
    let mut ahead: Vec<&[V3]> = routes.iter().map(|route| &route[1..]).collect();
    // Each starts a little above the floor, and drops to it in the first step.
    let mut agents: Vec<V3> = routes.iter().map(|route| route[0]).collect();
    let (mut steps, mut bumps) = (vec![agents.clone()], 0);
    while ahead.iter().any(|route| !route.is_empty()) && steps.len() < 1000 {
        let goal = |agent| along(agents[agent], 1.0, stride(agent, &agents, &ahead, radius));
        let goals: Vec<V3> = (0..agents.len()).map(|it| along(goal(it), 1.0, gravity)).collect();
        let walks = scene.walk(&level.agents(&agents), &goals, level.walking())?;
        bumps += (0..walks.len()).filter(|&agent| !walks.contacts(agent).is_empty()).count();
        let before = std::mem::replace(&mut agents, walks.iter().map(|it| it.end).collect());

        for (agent, (left, route)) in ahead.iter_mut().zip(routes).enumerate() {
            let Some(&next) = left.first() else { continue };
            let distance = |point| length(flat(between(agents[agent], point)));
            if distance(next) < radius {
                *left = &left[1..];
            } else if distance(before[agent]) < 0.1 * radius {
                // It has been jostled behind something, and tries its corners in turn, backwards.
                let passed = route.len() - left.len();
                *left = &route[passed.checked_sub(1).unwrap_or(route.len() - 1)..];
            }
        }
        steps.push(agents.clone());
    }
    let overlaps = scene.overlaps(&level.agents(&steps[1..].concat()))?;
    println!(
        "\n{} of {} agents arrived within {} steps, bumping into something {bumps} times. \
         Overlaps with the level: {}",
        ahead.iter().filter(|route| route.is_empty()).count(),
        agents.len(),
        steps.len() - 1,
        overlaps.iter().filter(|&&overlaps| overlaps).count()
    );
    Ok(steps)
}

/// Towards the agent's next corner, and away from its neighbours. One that has arrived stands still.
fn stride(agent: usize, agents: &[V3], ahead: &[&[V3]], radius: f64) -> V3 {
    let Some(&next) = ahead[agent].first() else { return [0.0; 3] };
    let unit = |vector: V3| vector.map(|it| it / length(vector).max(f64::MIN_POSITIVE));
    let mut heading = unit(flat(between(agents[agent], next)));
    for other in (0..agents.len()).filter(|&other| other != agent && !ahead[other].is_empty()) {
        let away = between(agents[other], agents[agent]);
        let crowding = 1.0 - length(away) / (ELBOW_ROOM * radius);
        heading = along(heading, crowding.max(0.0), unit(flat(away)));
    }
    unit(heading).map(|it| it * PACE * radius)
}

fn flat([x, y, _]: V3) -> V3 {
    [x, y, 0.0]
}
