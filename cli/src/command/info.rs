//! `bulkcast info`.

use std::f64::consts::PI;

use anyhow::Result;
use bulkcast::{BackendKind, Engine, Precision, Ray, Scene, Shape, Triangle};
use clap::Args;
use serde::Serialize;

use super::clashes::{instances, mesh};
use crate::options::Threads;
use crate::output;
use crate::scene::{Loaded, SceneFiles};
use crate::vector::{cross, length, sub};

#[derive(Args)]
#[command(mut_arg("scene_columns", crate::scene::also_columns))]
pub struct Info {
    #[command(flatten)]
    scene: SceneFiles,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
    /// Also count the meshes' self-intersections, open edges and inconsistently oriented edges
    #[arg(long)]
    check: bool,
}

/// Sums over the objects, each in its first instance.
#[derive(Default, Serialize)]
struct Faults {
    self_intersections: usize,
    open_edges: usize,
    inconsistent_edges: usize,
}

impl Faults {
    fn of(scene: &Scene) -> Result<Self> {
        let mut faults = Self::default();
        for object in 0..scene.object_count() {
            let Some(mesh) = mesh(scene, [object as u32, 0]) else { continue };
            let edges = scene.try_edge_counts(object)?.unwrap_or_default();
            faults.self_intersections += scene.self_intersections(mesh)?.len();
            faults.open_edges += edges.open;
            faults.inconsistent_edges += edges.inconsistent;
        }
        Ok(faults)
    }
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
    /// If there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    capsules: Option<usize>,
    bounds: Option<[[f64; 3]; 2]>,
    area: f64,
    closed: bool,
    degenerate: usize,
    precision: &'static str,
    #[serde(flatten)]
    faults: Option<Faults>,
    /// With `--parts`: that of each object.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    names: Vec<String>,
}

impl Info {
    pub fn run(&self) -> Result<()> {
        self.scene.check(None)?;
        Threads::default().run(|| self.describe())
    }

    fn describe(&self) -> Result<()> {
        let Loaded { scene, labels, .. } = &self.scene.load(&Engine::new(BackendKind::Simd)?)?;
        let summary = Summary {
            faults: self.check.then(|| Faults::of(scene)).transpose()?,
            names: labels.iter().flat_map(|it| it.object_names()).map(String::from).collect(),
            ..Summary::of(scene)?
        };
        output::print(if self.json {
            serde_json::to_string(&summary)? + "\n"
        } else {
            summary.text()
        })
    }
}

impl Summary {
    fn of(scene: &Scene) -> Result<Self> {
        let shapes = instances(scene).flat_map(|[object, instance]| {
            (0..).map_while(move |at| scene.instance_shape(object, instance, at))
        });
        let is_degenerate = |shape: &Shape| matches!(shape, Shape::Triangle(it) if has_no_area(it));
        let (area, degenerate) = shapes.fold((0.0, 0), |(sum, count), shape| {
            (sum + area(&shape), count + usize::from(is_degenerate(&shape)))
        });
        Ok(Self {
            objects: scene.object_count(),
            instances: scene.has_instances().then(|| instances(scene).count()),
            triangles: scene.triangle_count(),
            spheres: scene.sphere_count(),
            boxes: scene.box_count(),
            capsules: Some(scene.capsule_count()).filter(|&count| count > 0),
            bounds: scene.bounds().map(|bounds| [bounds.min(), bounds.max()]),
            area,
            closed: scene.try_is_closed()?,
            degenerate,
            precision: if scene.precision() == Precision::F32 { "f32" } else { "f64" },
            faults: None,
            names: Vec::new(),
        })
    }

    fn text(&self) -> String {
        let bounds = self.bounds.map_or("none".into(), |[min, max]| format!("{min:?} to {max:?}"));
        let counts = [
            ("objects", self.objects.to_string()),
            ("triangles", self.triangles.to_string()),
            ("spheres", self.spheres.to_string()),
            ("boxes", self.boxes.to_string()),
        ];
        let capsules = self.capsules.map(|count| ("capsules", count.to_string()));
        let measures = [
            ("bounds", bounds),
            ("area", format!("{:?}", self.area)),
            ("closed", if self.closed { "yes" } else { "no" }.into()),
            ("degenerate", self.degenerate.to_string()),
            ("precision", self.precision.into()),
        ];
        let instances = self.instances.map(|count| ("instances", count.to_string()));
        let faults = self.faults.iter().flat_map(|it| {
            [
                ("self-intersections", it.self_intersections),
                ("open edges", it.open_edges),
                ("inconsistent edges", it.inconsistent_edges),
            ]
        });
        let lines = counts
            .into_iter()
            .chain(capsules)
            .chain(measures)
            .chain(instances)
            .chain(faults.map(|(name, count)| (name, count.to_string())));
        let names = self
            .names
            .iter()
            .enumerate()
            .map(|(at, name)| (format!("object {at}"), name.replace(char::is_control, " ")));
        let width = if self.faults.is_some() { 19 } else { 11 };
        lines
            .map(|(name, value)| (name.into(), value))
            .chain(names)
            .map(|(name, value)| format!("{name:width$} {value}\n"))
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
        Shape::Capsule(capsule) => {
            let ([a, b], radius) = (capsule.ends(), capsule.radius());
            2.0 * PI * radius * (length(sub(b, a)) + 2.0 * radius)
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
