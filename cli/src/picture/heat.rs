//! Pictures of a number for each face or point.

use anyhow::Result;
use bulkcast::{Details, Hit, PointQuery, Scene, SurfacePoints};

use super::{Picture, Scale, View, pixel};
use crate::memory::collect;
use crate::vector::{Vec3, dot, length, sub};

/// What has no number.
const GREY: [u8; 3] = [190; 3];

/// The most light that a surface loses by its slope to the eye: enough to show its shape, but not to change its colour.
const SHADING: f64 = 0.2;

/// How many points are asked for their nearest neighbours.
const SAMPLE: usize = 1000;

fn shaded(color: [u8; 3], hit: &Hit, direction: Vec3, shading: f64) -> [u8; 3] {
    let light = 1.0 - shading * (1.0 - dot(hit.normal.unwrap_or_default(), direction).abs());
    color.map(|part| (f64::from(part) * light).round() as u8)
}

/// The scene, with each of its `faces` in the colour of its value.
pub fn draw_faces(
    scene: &Scene,
    view: &View,
    faces: &SurfacePoints,
    values: &[f64],
) -> Result<Picture> {
    let (rays, scale) = (view.rays()?, Scale::of(values));
    let hits = scene.closest(&view.of_world(rays.rays()).details(Details::NORMAL))?;
    let name = |at: usize| (faces.objects[at], faces.instances[at], faces.indices[at]);
    let names = collect((0..values.len()).map(name))?;
    let color =
        |hit: Hit, direction| match names.binary_search(&(hit.object, hit.instance, hit.primitive))
        {
            Ok(face) => shaded(scale.color(values[face]), &hit, direction, SHADING),
            Err(_) => shaded(GREY, &hit, direction, 3.0 * SHADING),
        };
    let pixels = hits
        .iter()
        .zip(&rays.directions)
        .map(|(hit, &direction)| pixel(hit.map(|it| color(it, direction))));
    Picture { size: view.size, pixels: collect(pixels)? }.with_legend(scale)
}

/// The scene in grey, and each point as a dot in the colour of its value.
pub fn draw_points(scene: &Scene, view: &View, points: &[Vec3], values: &[f64]) -> Result<Picture> {
    let (rays, scale) = (view.rays()?, Scale::of(values));
    let hits = scene.closest(&view.of_world(rays.rays()).details(Details::NORMAL))?;
    let dots = Scene::spheres(points, dot_radius(scene, view, points)?)?.closest(&rays.rays())?;
    let pixels =
        hits.iter().zip(dots.iter()).zip(&rays.directions).map(|((hit, dot), &direction)| {
            let dot = dot.filter(|dot| hit.is_none_or(|hit| dot.t <= hit.t));
            let color = dot.map(|dot| scale.color(values[dot.primitive as usize]));
            pixel(color.or_else(|| hit.map(|hit| shaded(GREY, &hit, direction, 3.0 * SHADING))))
        });
    Picture { size: view.size, pixels: collect(pixels)? }.with_legend(scale)
}

/// One at which the dots of a grid close up, but which is at least a pixel or so, and small beside the scene.
fn dot_radius(scene: &Scene, view: &View, points: &[Vec3]) -> Result<f64> {
    let centers = Scene::spheres(points, 0.0)?;
    let rows: Vec<_> =
        (0..points.len() as u32).step_by(points.len().div_ceil(SAMPLE).max(1)).collect();
    let sample: Vec<_> = rows.iter().map(|&row| points[row as usize]).collect();
    let nearest = centers.nearest(PointQuery::new(&sample).ignore(&rows))?;
    let mut gaps: Vec<_> = nearest.iter().flatten().map(|it| it.distance).collect();
    gaps.sort_by(f64::total_cmp);
    let size =
        scene.bounds().or(centers.bounds()).map_or(0.0, |it| length(sub(it.max(), it.min())));
    let gap = gaps.get(gaps.len() / 2).copied().unwrap_or(f64::INFINITY);
    Ok((0.75 * gap).min(size / 80.0).max(size / f64::from(view.size.width.max(view.size.height))))
}
