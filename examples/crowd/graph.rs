//! Where an agent can stand, and which places it can walk between.

use std::collections::HashMap;

use bulkcast::{Details, Rays};
use pathfinding::prelude::bfs_reach;

use crate::level::{Level, MAX_SLOPE};
use crate::support::{Result, V3, along, between, length};

/// The distance between places, in radii of an agent.
const SPACING: f64 = 1.4;

pub type Cell = [i32; 2];

pub struct Graph {
    /// The centre of an agent's torso over each spot of floor.
    pub places: Vec<V3>,
    pub links: Vec<Vec<usize>>,
    /// The largest set of places that are all linked.
    pub walkable: Vec<usize>,
    pub sweeps: usize,
    /// A cell has a place on each storey.
    by_cell: HashMap<Cell, Vec<usize>>,
    origin: V3,
    spacing: f64,
    climb: f64,
}

impl Graph {
    pub fn build(level: &Level) -> Result<Self> {
        let spacing = SPACING * level.radius;
        let places = find_places(level, spacing)?;
        let (links, by_cell) = (vec![Vec::new(); places.len()], HashMap::new());
        let (origin, climb, walkable) = (level.min, level.climb, Vec::new());
        let mut graph =
            Self { places, links, walkable, sweeps: 0, by_cell, origin, spacing, climb };
        for place in 0..graph.places.len() {
            graph.by_cell.entry(graph.cell(graph.places[place])).or_default().push(place);
        }

        let mut pairs = Vec::new();
        for (place, &point) in graph.places.iter().enumerate() {
            for way in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0], [1.0, -1.0, 0.0]] {
                pairs.extend(graph.near(along(point, spacing, way)).map(|other| [place, other]));
            }
        }
        let [from, to] =
            [0, 1].map(|end| pairs.iter().map(|pair| graph.places[pair[end]]).collect::<Vec<_>>());
        let impacts = level.scene.sweep(&level.torsos(&from), &to)?;
        for (&[a, b], _) in pairs.iter().zip(impacts.iter()).filter(|(_, impact)| impact.is_none())
        {
            graph.links[a].push(b);
            graph.links[b].push(a);
        }
        graph.sweeps = pairs.len();

        let groups = graph.groups(0..graph.places.len(), |_, _| true);
        graph.walkable = groups.into_iter().max_by_key(Vec::len).ok_or("the level has no floor")?;
        Ok(graph)
    }

    pub fn cell(&self, point: V3) -> Cell {
        [0, 1].map(|axis| ((point[axis] - self.origin[axis]) / self.spacing).floor() as i32)
    }

    /// The places in the cell of `point` that are within a step of its height.
    pub fn near(&self, point: V3) -> impl Iterator<Item = usize> {
        let in_cell = self.by_cell.get(&self.cell(point)).into_iter().flatten().copied();
        in_cell.filter(move |&place| (self.places[place][2] - point[2]).abs() <= self.climb)
    }

    /// Whether there is floor all the way under a line.
    pub fn supports(&self, from: V3, to: V3) -> bool {
        let line = between(from, to);
        let samples = (length(line) / self.spacing).ceil();
        (1..samples as u32)
            .all(|at| self.near(along(from, f64::from(at) / samples, line)).next().is_some())
    }

    /// Divides places into those that reach each other by links that `joins` accepts.
    pub fn groups(
        &self,
        places: impl Iterator<Item = usize>,
        joins: impl Fn(usize, usize) -> bool + Copy,
    ) -> Vec<Vec<usize>> {
        let (mut seen, mut groups) = (vec![false; self.places.len()], Vec::new());
        for first in places {
            if !seen[first] {
                let next = |&a: &usize| self.links[a].iter().copied().filter(move |&b| joins(a, b));
                let group: Vec<_> = bfs_reach(first, next).collect();
                group.iter().for_each(|&place| seen[place] = true);
                groups.push(group);
            }
        }
        groups
    }

    /// A distance as a whole number, which A* can order.
    pub fn cost(&self, from: V3, to: V3) -> u64 {
        (1000.0 * length(between(from, to)) / self.spacing) as u64
    }
}

/// Drops a ray through the middle of each cell, and keeps the floors that it crosses.
fn find_places(level: &Level, spacing: f64) -> Result<Vec<V3>> {
    let Level { min, max, .. } = *level;
    let line = |axis: usize| {
        let all = (0..).map(move |index| min[axis] + (f64::from(index) + 0.5) * spacing);
        all.take_while(move |&at| at < max[axis])
    };
    let tops: Vec<V3> = line(1).flat_map(|y| line(0).map(move |x| [x, y, max[2] + 1.0])).collect();
    let rays = Rays::new(&tops, [0.0, 0.0, -1.0]).details(Details::POINT | Details::NORMAL);
    let crossings = level.scene.all(&rays)?;
    let least_rise = MAX_SLOPE.to_radians().cos();
    let floors = crossings.hits().iter().flatten().filter_map(|hit| {
        let point = hit.point.filter(|_| hit.normal.is_some_and(|it| it[2] >= least_rise))?;
        Some(level.torso_over(point))
    });
    Ok(floors.collect())
}
