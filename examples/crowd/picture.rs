//! The level from above, with its regions, the routes and the walking crowd.

use bulkcast::{Details, Rays};

use crate::graph::Graph;
use crate::level::Level;
use crate::routes::Regions;
use crate::support::{Canvas, Color, Result, V3, between, dot};

/// The pixels along the longer side.
const SIZE: f64 = 800.0;
const MOST_FRAMES: usize = 100;
/// More routes than this would hide the level.
const DRAWN_ROUTES: usize = 16;

pub fn save(
    path: &str,
    level: &Level,
    graph: &Graph,
    regions: &Regions,
    routes: &[Vec<V3>],
    steps: &[Vec<V3>],
) -> Result<()> {
    let Level { min, max, radius, .. } = *level;
    let extent = between(min, max);
    let pixel = extent[0].max(extent[1]) / SIZE;
    let [width, height] = [0, 1].map(|axis| (extent[axis] / pixel).ceil() as usize);
    let project = |point: V3| [(point[0] - min[0]) / pixel, (max[1] - point[1]) / pixel];
    let above = |at: usize| {
        let [x, y] = [at % width, at / width].map(|index| (index as f64 + 0.5) * pixel);
        [min[0] + x, max[1] - y, max[2] + 1.0]
    };

    let mut is_walkable = vec![false; graph.places.len()];
    graph.walkable.iter().for_each(|&place| is_walkable[place] = true);
    let tops: Vec<V3> = (0..width * height).map(above).collect();
    let rays = Rays::new(&tops, [0.0, 0.0, -1.0]).details(Details::POINT | Details::NORMAL);
    let mut canvas = Canvas::new(width, height);
    let crossings = level.scene.all(&rays)?;
    for at in 0..tops.len() {
        let surfaces = crossings.of_ray(at).filter_map(|hit| {
            let (point, normal) = hit.point.zip(hit.normal)?;
            let mut places = graph.near(level.torso_over(point));
            let region = places.find(|&place| is_walkable[place]).map(|place| regions.of[place]);
            Some((point, normal, region))
        });
        // Floors that are walked on show through roofs.
        let surface = surfaces.min_by_key(|(.., region)| region.is_none());
        let color = surface.map_or([1.0; 3], |(point, normal, region)| {
            let tint = region.map_or([0.62; 3], |region| hue(region).map(|it| 0.88 + 0.12 * it));
            let lit = 0.6 + 0.45 * dot(normal, [-0.3, 0.3, 0.9]).abs();
            let deep = 1.05 - 0.45 * (point[2] - min[2]) / extent[2].max(radius);
            tint.map(|it| (it * lit * deep).min(1.0))
        });
        canvas.paint(at % width, at / width, color, 1.0);
    }
    for (agent, route) in routes.iter().enumerate().take(DRAWN_ROUTES) {
        let color = hue(agent).map(|it| 0.7 * it);
        for leg in route.windows(2) {
            canvas.stroke([leg[0], leg[1]].map(project), 0.7, color);
        }
        canvas.stroke([project(route[route.len() - 1]); 2], 2.0, color);
    }

    let crowd = |agents: &Vec<V3>| {
        let mut overlay = Canvas::new(width, height);
        for (agent, &point) in agents.iter().enumerate() {
            overlay.stroke([project(point); 2], radius / pixel, hue(agent).map(|it| 0.85 * it));
        }
        overlay
    };
    canvas.save(path, steps.iter().step_by(steps.len().div_ceil(MOST_FRAMES)).map(crowd))
}

/// A colour that differs well from those of neighbouring numbers.
fn hue(number: usize) -> Color {
    [0.0, 2.1, 4.2].map(|phase| 0.5 + 0.5 * (2.4 * number as f64 + phase).cos())
}
