//! Plain A*, graded A*, and the straightening of what they find.

use std::collections::BTreeSet;

use pathfinding::prelude::astar;

use crate::graph::Graph;
use crate::level::Level;
use crate::support::{Result, V3, along};

/// A region lies within a square of this many cells.
const REGION_CELLS: i32 = 8;
/// How many corners ahead a shortcut may lead.
const LOOKAHEAD: usize = 32;

/// The shortest route over all places. `work` counts the nodes that a search expands.
pub fn plain(graph: &Graph, trip: [usize; 2], work: &mut usize) -> Option<Vec<V3>> {
    fine(graph, trip, |_| true, work)
}

fn fine(
    graph: &Graph,
    trip: [usize; 2],
    is_open: impl Fn(usize) -> bool,
    work: &mut usize,
) -> Option<Vec<V3>> {
    let links = |place: usize| graph.links[place].iter().copied().filter(|&next| is_open(next));
    let route = search(graph, &graph.places, links, trip, work)?;
    Some(route.into_iter().map(|place| graph.places[place]).collect())
}

/// A* over nodes that stand at `points`.
fn search<Links: Iterator<Item = usize>>(
    graph: &Graph,
    points: &[V3],
    links: impl Fn(usize) -> Links,
    [start, goal]: [usize; 2],
    work: &mut usize,
) -> Option<Vec<usize>> {
    let cost = |a: usize, b: usize| graph.cost(points[a], points[b]);
    let expand = |&node: &usize| {
        *work += 1;
        // Rounding each cost up keeps the estimate from exceeding it.
        links(node).map(move |next| (next, cost(node, next) + 1))
    };
    astar(&start, expand, |&node| cost(node, goal), |&node| node == goal).map(|(route, _)| route)
}

/// The coarse graph. Within a region every place reaches every other, so a chain of regions always
/// holds a route.
pub struct Regions {
    /// The region of each walkable place.
    pub of: Vec<usize>,
    centers: Vec<V3>,
    links: Vec<BTreeSet<usize>>,
}

impl Regions {
    pub fn divide(graph: &Graph) -> Self {
        let square = |place: usize| graph.cell(graph.places[place]).map(|at| at / REGION_CELLS);
        let groups = graph.groups(graph.walkable.iter().copied(), |a, b| square(a) == square(b));
        let (mut of, mut centers) = (vec![0; graph.places.len()], vec![[0.0; 3]; groups.len()]);
        for (region, group) in groups.iter().enumerate() {
            for &place in group {
                of[place] = region;
                let share = 1.0 / group.len() as f64;
                centers[region] = along(centers[region], share, graph.places[place]);
            }
        }
        let neighbours = |group: &Vec<usize>| {
            group.iter().flat_map(|&place| &graph.links[place]).map(|&next| of[next]).collect()
        };
        Self { links: groups.iter().map(neighbours).collect(), of, centers }
    }

    pub fn count(&self) -> usize {
        self.centers.len()
    }

    /// Graded A*: a search over the regions, and then one over the places in those that it chose.
    pub fn route(&self, graph: &Graph, trip: [usize; 2], work: &mut usize) -> Option<Vec<V3>> {
        let links = |region: usize| self.links[region].iter().copied();
        let chain = search(graph, &self.centers, links, trip.map(|place| self.of[place]), work)?;
        let mut is_chosen = vec![false; self.count()];
        chain.into_iter().for_each(|region| is_chosen[region] = true);
        fine(graph, trip, |place| is_chosen[self.of[place]], work)
    }
}

/// Cuts the corners of all routes. Each round is one batch of sweeps, from the last corner that each
/// route has kept to those ahead, and keeps the farthest that is reached.
pub fn straighten(level: &Level, graph: &Graph, routes: &[Vec<V3>]) -> Result<Vec<Vec<V3>>> {
    let mut kept = vec![vec![0]; routes.len()];
    loop {
        let mut shortcuts = Vec::new();
        for (agent, route) in routes.iter().enumerate() {
            let last = kept[agent][kept[agent].len() - 1];
            let ahead = (last + 1..route.len()).take(LOOKAHEAD);
            shortcuts.extend(ahead.map(|next| (agent, [last, next])));
            if last + 1 < route.len() {
                kept[agent].push(last + 1);
            }
        }
        if shortcuts.is_empty() {
            let points = |(route, kept): (&Vec<V3>, Vec<usize>)| {
                kept.into_iter().map(|corner| route[corner]).collect()
            };
            return Ok(routes.iter().zip(kept).map(points).collect());
        }
        let [from, to] = [0, 1].map(|end| -> Vec<V3> {
            shortcuts.iter().map(|&(agent, corners)| routes[agent][corners[end]]).collect()
        });
        let impacts = level.scene.sweep(&level.torsos(&from), &to)?;
        for (row, &(agent, [_, next])) in shortcuts.iter().enumerate() {
            if impacts.get(row).is_none() && graph.supports(from[row], to[row]) {
                kept[agent].pop();
                kept[agent].push(next);
            }
        }
    }
}
