//! One rotated box is driven into another: corner first, face first and edge on edge.
//!
//! `cargo run --release --example rotated_boxes` saves `rotated_boxes.png`.

mod support;

use std::f64::consts::{FRAC_PI_4, SQRT_2};

use bulkcast::{Camera, Details, Motion, MoverMesh, Movers, Object, Scene, Transform};
use support::{BOX_FACES, Canvas, Color, Result, V3, along, between, box_corners, dot, length};

/// The pixels across and down each panel.
const PANEL: [usize; 2] = [420, 220];
const PIXELS_A_UNIT: f64 = 42.0;
/// The rays along each side of a pixel.
const SAMPLES: usize = 2;
/// The point in the middle of each panel, which is seen along +y.
const MIDDLE: V3 = [-2.9, 0.0, 0.0];
const COLORS: [Color; 2] = [[0.55, 0.68, 0.85], [0.98, 0.68, 0.3]];

/// Cubes of half extent 1, the obstacle at the origin and the mover coming along +x.
struct Case {
    name: &'static str,
    obstacle: Transform,
    mover: Transform,
    /// How far apart their centres must end.
    apart: f64,
}

fn cases() -> [Case; 3] {
    let turn = Transform::rotation::<f64>;
    let (square, root_3) = (Transform::IDENTITY, 3.0_f64.sqrt());
    let diagonal_to_x = turn([0.0, 1.0, -1.0], root_3.recip().acos());
    let on_edge = [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0]].map(|axis| turn(axis, FRAC_PI_4));
    [
        Case { name: "corner first", obstacle: square, mover: diagonal_to_x, apart: 1.0 + root_3 },
        Case {
            name: "face first",
            obstacle: square,
            mover: turn([1.0, 0.0, 0.0], 0.6),
            apart: 2.0,
        },
        Case { name: "edge on edge", obstacle: on_edge[0], mover: on_edge[1], apart: 2.0 * SQRT_2 },
    ]
}

fn main() -> Result<()> {
    let corners = box_corners([-1.0; 3], [1.0; 3]);
    let cube = MoverMesh::new(&corners, &BOX_FACES)?;
    let placed = |pose| Object::mesh(&corners, &BOX_FACES).transform(pose);
    // Everything is tilted, so that no face and no motion follows an axis.
    let tilt =
        Transform::rotation([0.0, 0.0, 1.0], 0.3).then(Transform::rotation([1.0, 0.0, 0.0], 0.4));
    // The step would take the mover right through, and a thousand units on.
    let (from, to) = (tilt.apply([-6.2, 0.0, 0.0]), tilt.apply([1000.0, 0.0, 0.0]));

    let mut canvas = Canvas::new(3 * PANEL[0], PANEL[1]);
    for (panel, case) in cases().into_iter().enumerate() {
        let (obstacle, pose) = (placed(case.obstacle.then(tilt)), case.mover.then(tilt));
        let mover = cube.posed(pose)?;
        let moves =
            Scene::new([obstacle])?.move_to(&Movers::mesh(from, &mover), to, Motion::new())?;
        let end = moves.get(0).ok_or("no row")?.end;
        let contact = moves.contacts(0).first().ok_or("the mover went through")?;
        println!(
            "{:<12}  centres {:.15} apart ({:.15} in theory), touching at {:.3?}",
            case.name,
            length(end),
            case.apart,
            contact.point
        );

        let left = panel * PANEL[0];
        let stopped = placed(pose.then(Transform::translation(end)));
        shade(&mut canvas, left, &Scene::new([obstacle, stopped])?)?;
        let mut line = |ends: [V3; 2], radius, color| {
            canvas.stroke(ends.map(|point| project(left, point)), radius, color);
        };
        // The mover's edges where it started, and the way of its centre.
        let outline = corners.map(|corner| along(pose.apply(corner), 1.0, from));
        for (corner, bit) in (0..8).flat_map(|corner| [1, 2, 4].map(|bit| (corner, bit))) {
            if corner & bit == 0 {
                line([outline[corner], outline[corner | bit]], 0.5, COLORS[1]);
            }
        }
        line([from, along(from, 0.7, between(from, end))], 0.6, [0.4; 3]);
        line([contact.point, along(contact.point, 0.8, contact.normal)], 1.0, [0.8, 0.1, 0.1]);
        line([contact.point; 2], 4.0, [0.8, 0.1, 0.1]);
    }
    canvas.save("rotated_boxes.png", [].into_iter())
}

fn project(left: usize, point: V3) -> [f64; 2] {
    let [x, _, z] = between(MIDDLE, point).map(|it| it * PIXELS_A_UNIT);
    [(left + PANEL[0] / 2) as f64 + x, (PANEL[1] / 2) as f64 - z]
}

/// Draws a scene into the panel that starts at `left`.
fn shade(canvas: &mut Canvas, left: usize, scene: &Scene) -> Result<()> {
    let [width, height] = PANEL.map(|pixels| pixels * SAMPLES);
    let eye = along(MIDDLE, -10.0, [0.0, 1.0, 0.0]);
    let camera = Camera::orthographic(eye, MIDDLE, PANEL[1] as f64 / PIXELS_A_UNIT);
    let rays = camera.rays::<f32>(width, height)?;
    let hits = scene.closest(&rays.rays().details(Details::NORMAL))?;
    for (at, hit) in hits.iter().enumerate() {
        let color = hit.map_or([1.0; 3], |hit| {
            let light = 0.7 + 0.3 * dot(hit.normal.unwrap_or_default(), [-0.4, -0.45, 0.8]);
            COLORS[hit.object as usize].map(|it| it * light)
        });
        // Each pixel holds the mean of its samples so far.
        let (x, y) = (at % width, at / width);
        let count = y % SAMPLES * SAMPLES + x % SAMPLES + 1;
        canvas.paint(left + x / SAMPLES, y / SAMPLES, color, 1.0 / count as f64);
    }
    Ok(())
}
