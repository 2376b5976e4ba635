//! `bulkcast info`.

use std::f64::consts::PI;

use anyhow::Result;
use bulkcast::{BackendKind, Engine, Precision, Ray, Scene, Shape, Triangle};
use clap::Args;
use serde::Serialize;

use crate::output;
use crate::scene::SceneFiles;
use crate::vector::{cross, length, sub};

#[derive(Args)]
pub struct Info {
    #[command(flatten)]
    scene: SceneFiles,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Summary {
    objects: usize,
    /// If some object has any. An ordinary one counts as one.
    #[serde(skip_serializing_if = "Option::is_none")]
    instances: Option<usize>,
    triangles: usize,
    spheres: usize,
    boxes: usize,
    bounds: Option<[[f64; 3]; 2]>,
    area: f64,
    closed: bool,
    degenerate: usize,
    precision: &'static str,
}

impl Info {
    pub fn run(&self) -> Result<()> {
        self.scene.check(None)?;
        let summary = Summary::of(&self.scene.load(&Engine::new(BackendKind::Scalar)?)?.scene);
        output::print(if self.json {
            serde_json::to_string(&summary)? + "\n"
        } else {
            summary.text()
        })
    }
}

impl Summary {
    fn of(scene: &Scene) -> Self {
        let instances = || {
            let count = |object: u32| scene.instance_count(object as usize).unwrap_or(0) as u32;
            let objects = 0..scene.object_count() as u32;
            objects
                .flat_map(move |object| (0..count(object)).map(move |instance| (object, instance)))
        };
        let shapes = instances().flat_map(|(object, instance)| {
            (0..).map_while(move |at| scene.instance_shape(object, instance, at))
        });
        let is_degenerate = |shape: &Shape| matches!(shape, Shape::Triangle(it) if has_no_area(it));
        let (area, degenerate) = shapes.fold((0.0, 0), |(sum, count), shape| {
            (sum + area(&shape), count + usize::from(is_degenerate(&shape)))
        });
        Self {
            objects: scene.object_count(),
            instances: scene.has_instances().then(|| instances().count()),
            triangles: scene.triangle_count(),
            spheres: scene.sphere_count(),
            boxes: scene.box_count(),
            bounds: scene.bounds().map(|bounds| [bounds.min(), bounds.max()]),
            area,
            closed: scene.is_closed(),
            degenerate,
            precision: if scene.precision() == Precision::F32 { "f32" } else { "f64" },
        }
    }

    fn text(&self) -> String {
        let bounds = self.bounds.map_or("none".into(), |[min, max]| format!("{min:?} to {max:?}"));
        let lines = [
            ("objects", self.objects.to_string()),
            ("triangles", self.triangles.to_string()),
            ("spheres", self.spheres.to_string()),
            ("boxes", self.boxes.to_string()),
            ("bounds", bounds),
            ("area", format!("{:?}", self.area)),
            ("closed", if self.closed { "yes" } else { "no" }.into()),
            ("degenerate", self.degenerate.to_string()),
            ("precision", self.precision.into()),
        ];
        let instances = self.instances.map(|count| ("instances", count.to_string()));
        lines
            .into_iter()
            .chain(instances)
            .map(|(name, value)| format!("{name:12}{value}\n"))
            .collect()
    }
}

fn area(shape: &Shape) -> f64 {
    match shape {
        Shape::Triangle(triangle) => {
            let [a, b, c] = triangle.corners();
            length(cross(sub(b, a), sub(c, a))) / 2.0
        }
        Shape::Sphere(sphere) => 4.0 * PI * sphere.radius().powi(2),
        Shape::Box(aabb) => {
            let [x, y, z] = sub(aabb.max(), aabb.min());
            2.0 * (x * y + y * z + z * x)
        }
        _ => 0.0,
    }
}

/// Exact: a triangle with any area is hit from its own corner along at least one axis.
fn has_no_area(triangle: &Triangle) -> bool {
    /// Far above the rounding error of a cross product, relative to its factors.
    const CLEAR_SINE: f64 = 1e-12;
    let [a, b, c] = triangle.corners();
    let (first, second) = (sub(b, a), sub(c, a));
    let doubt = CLEAR_SINE * length(first) * length(second) + f64::MIN_POSITIVE;
    if (doubt..f64::MAX).contains(&length(cross(first, second))) {
        return false;
    }
    let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    axes.into_iter().all(|axis| bulkcast::intersect(Ray::new(a, axis), *triangle) == Ok(None))
}
