//! A prepared scene and its queries.

use std::fmt;
use std::sync::Arc;

use super::self_hits::Found;
use super::{Engine, skip};
use crate::backends::{Job, Resident};
use crate::driver::Isa;
use crate::driver::ray::{RayOutput, RayQuery};
use crate::error::{GO_ON, Heed, Result};
use crate::geom::{Points, Precision, Real, Scalars};
use crate::memory::{self, TryClone};
use crate::primitive::{Aabb, Kind, Shape};
use crate::query::{Answers, BackendKind, Buffer, Hits, Layout, Monitor, Rays, Report};
use crate::scene::{EdgeCounts, Name, Object, SceneData};

/// Objects and their trees: built once, and then asked any number of times, from any thread.
///
/// Every query has two forms. One returns a new result; the other, ending in `_into`, refills a result
/// and keeps its memory. A query fails if its arrays differ in length, if a row is invalid (the error
/// names the lowest), if the answer cannot be allocated, or if the GPU fails. The refilled result is
/// then empty.
///
/// A clone has trees of its own, so updating one leaves the other as it is. Until then the two share their
/// copy of the input, and what is on a GPU.
#[derive(Clone)]
pub struct Scene {
    pub(super) data: SceneData,
    pub(super) engine: Engine,
    pub(super) resident: Arc<Resident>,
    /// What single rays are traced with, and whether that holds for a batch of a few too.
    pub(super) isa: Isa,
    pub(super) is_on_cpu: bool,
}

impl Engine {
    /// Builds a scene whose queries run on this backend.
    ///
    /// # Errors
    /// If an object is invalid, or the scene is too large for the memory or the backend.
    pub fn scene<'a>(&self, objects: impl IntoIterator<Item = Object<'a>>) -> Result<Scene> {
        Scene::build(self.clone(), &memory::collect(objects)?, GO_ON)
    }

    /// As [`scene`](Self::scene), but it ends soon with [`Error::Cancelled`](crate::Error::Cancelled) once `monitor` is
    /// cancelled. A build adds nothing to what the monitor counts.
    pub fn scene_monitored<'a>(
        &self,
        objects: impl IntoIterator<Item = Object<'a>>,
        monitor: &Monitor,
    ) -> Result<Scene> {
        Scene::build(self.clone(), &memory::collect(objects)?, &|| monitor.advance(0))
    }
}

impl Scene {
    /// A scene of several objects on the default engine. For another, see [`Engine::scene`].
    ///
    /// # Errors
    /// If an object is invalid, there are too many primitives, or memory runs out.
    pub fn new<'a>(objects: impl IntoIterator<Item = Object<'a>>) -> Result<Self> {
        Engine::default().scene(objects)
    }

    /// A scene of one [indexed mesh](Object::mesh).
    pub fn mesh<'a>(vertices: impl Into<Points<'a>>, faces: &'a [[u32; 3]]) -> Result<Self> {
        Self::new([Object::mesh(vertices, faces)])
    }

    /// A scene of [triangles](Object::soup).
    pub fn soup<T: Real>(triangles: &[[[T; 3]; 3]]) -> Result<Self> {
        Self::new([Object::soup(triangles)])
    }

    /// A scene of [spheres](Object::spheres).
    pub fn spheres<'a>(
        centers: impl Into<Points<'a>>,
        radii: impl Into<Scalars<'a>>,
    ) -> Result<Self> {
        Self::new([Object::spheres(centers, radii)])
    }

    /// A scene of [boxes](Object::boxes).
    pub fn boxes<'a>(mins: impl Into<Points<'a>>, maxs: impl Into<Points<'a>>) -> Result<Self> {
        Self::new([Object::boxes(mins, maxs)])
    }

    pub(super) fn build(engine: Engine, objects: &[Object], heed: Heed) -> Result<Self> {
        let (data, backend) = (SceneData::build(objects, heed)?, &engine.backend);
        let (resident, isa, is_on_cpu) =
            (backend.prepare(&data)?, backend.isa(), !backend.is_device());
        Ok(Self { data, engine, resident, isa, is_on_cpu })
    }

    /// As `clone`, which aborts the process where this gives an error.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn try_clone(&self) -> Result<Self> {
        let (engine, resident) = (self.engine.clone(), self.resident.clone());
        Ok(Self { data: self.data.try_clone()?, engine, resident, ..*self })
    }

    /// Gives all results this precision, whatever that of the input. Decisions are still those of the input.
    ///
    /// With [`F32`](Precision::F32), [moves](Self::move_to) round their targets to `f32`, and refuse a start that
    /// `f32` cannot hold. So a mover that starts free ends free at a position that the caller can keep as it is.
    #[must_use]
    pub fn with_precision(mut self, precision: Precision) -> Self {
        self.data.chosen_precision = Some(precision);
        self
    }

    /// Each ray's hit of least `t`. On an exact tie it is the lowest object, then the lowest instance, then the
    /// lowest primitive, then front before back.
    pub fn closest(&self, rays: &Rays) -> Result<Hits> {
        Hits::filled(|hits| self.closest_into(rays, hits))
    }

    /// As [`closest`](Self::closest), into a buffer that is reused.
    pub fn closest_into(&self, rays: &Rays, hits: &mut Hits) -> Result<()> {
        if rays.skip_invalid {
            return skip::rays(rays, hits, &|rays, out| self.closest_into(rays, out));
        }
        hits.fill(|hits| {
            let (rows, layout) = (rays.rows()?, self.layout(rays));
            if !self.is_few(rows) {
                let report = self.cast(rays, RayOutput::Closest(hits.resize(rows, layout)?))?;
                return Ok(Report {
                    self_hits: self.has_self_hits(rays, Found::Hits(hits)),
                    ..report
                });
            }
            hits.reshape(rows, layout)?;
            self.one_by_one(rays, rows, |row, ray| {
                ray.closest(
                    layout,
                    #[inline(always)]
                    |hit| hits.set(row, hit),
                )
            })
        })
    }

    /// Whether each ray hits anything: whether [`closest`](Self::closest) would find a hit.
    pub fn any(&self, rays: &Rays) -> Result<Answers<bool>> {
        Answers::filled(|answers| self.any_into(rays, answers))
    }

    /// As [`any`](Self::any), into a buffer that is reused.
    pub fn any_into(&self, rays: &Rays, answers: &mut Answers<bool>) -> Result<()> {
        if rays.skip_invalid {
            return skip::rays(rays, answers, &|rays, out| self.any_into(rays, out));
        }
        answers.fill(|answers| match answers.resize(rays.rows()?)? {
            out if !self.is_few(out.len()) => {
                let report = self.cast(rays, RayOutput::Any(out))?;
                Ok(Report { self_hits: self.has_self_hits(rays, Found::Any(out)), ..report })
            }
            out => self.one_by_one(rays, out.len(), |row, ray| ray.any().map(|it| out[row] = it)),
        })
    }

    /// How many surfaces each ray crosses.
    ///
    /// A crossing through an edge or vertex that triangles share counts once, and a graze counts 0 or 2,
    /// so a ray from outside a closed mesh has an even count. The open border of a mesh can be a hit
    /// for [`closest`](Self::closest) and no crossing. A ray of zero length crosses nothing.
    pub fn count(&self, rays: &Rays) -> Result<Answers<u32>> {
        Answers::filled(|counts| self.count_into(rays, counts))
    }

    /// As [`count`](Self::count), into a buffer that is reused.
    pub fn count_into(&self, rays: &Rays, counts: &mut Answers<u32>) -> Result<()> {
        if rays.skip_invalid {
            return skip::rays(rays, counts, &|rays, out| self.count_into(rays, out));
        }
        let rays = &rays.solid(false);
        counts.fill(|counts| match counts.resize(rays.rows()?)? {
            out if !self.is_few(out.len()) => {
                let report = self.cast(rays, RayOutput::Count(out))?;
                Ok(Report { self_hits: self.has_self_hits(rays, Found::Counts(out)), ..report })
            }
            out => self.one_by_one(rays, out.len(), |row, ray| ray.count().map(|it| out[row] = it)),
        })
    }

    /// Whether each mesh uses every edge an even number of times. Edges are matched by position, so
    /// repeated vertices do no harm. The answer is kept until the next update.
    ///
    /// # Panics
    /// If memory runs out, for which [`try_is_closed`](Self::try_is_closed) gives an error.
    pub fn is_closed(&self) -> bool {
        self.try_is_closed().expect("the edges of the meshes do not fit")
    }

    /// As [`is_closed`](Self::is_closed).
    ///
    /// # Errors
    /// If memory runs out.
    pub fn try_is_closed(&self) -> Result<bool> {
        self.data.is_closed()
    }

    /// How many edges of an object are open or inconsistent, before any pose. It is `None` if there is no such object.
    ///
    /// # Panics
    /// If memory runs out, for which [`try_edge_counts`](Self::try_edge_counts) gives an error.
    pub fn edge_counts(&self, object: usize) -> Option<EdgeCounts> {
        self.try_edge_counts(object).expect("the edges of the mesh do not fit")
    }

    /// As [`edge_counts`](Self::edge_counts).
    ///
    /// # Errors
    /// If memory runs out.
    pub fn try_edge_counts(&self, object: usize) -> Result<Option<EdgeCounts>> {
        self.data.edge_counts(object)
    }

    /// The box around all primitives, unless there are none. A sphere's part in it is rounded.
    pub fn bounds(&self) -> Option<Aabb> {
        self.data.bounds()
    }

    /// The one that was [chosen](Self::with_precision), or else [`F32`](Precision::F32) if every object is `f32`
    /// and has neither a transform nor instances.
    pub fn precision(&self) -> Precision {
        self.data.result_precision(Precision::F32)
    }

    /// The number of objects. After a [removal](Self::remove), their indices can have gaps.
    pub fn object_count(&self) -> usize {
        self.data.object_count()
    }

    /// The number of an object's [instances](Object::instances): 1 for an ordinary one, and `None` if there is
    /// no such object.
    pub fn instance_count(&self, object: usize) -> Option<usize> {
        self.data.instance_count(object)
    }

    /// Whether some object has [instances](Object::instances). Only then do results have a column of them.
    pub fn has_instances(&self) -> bool {
        self.data.naming().has_instances
    }

    /// The number of triangles in all objects and instances.
    pub fn triangle_count(&self) -> usize {
        self.data.primitive_count(Kind::Triangle)
    }

    /// The number of spheres in all objects and instances.
    pub fn sphere_count(&self) -> usize {
        self.data.primitive_count(Kind::Sphere)
    }

    /// The number of boxes in all objects and instances.
    pub fn box_count(&self) -> usize {
        self.data.primitive_count(Kind::Box)
    }

    /// The number of capsules in all objects and instances.
    pub fn capsule_count(&self) -> usize {
        self.data.primitive_count(Kind::Capsule)
    }

    /// A primitive as queries see it, if it exists: transformed, and with a triangle's last two corners
    /// swapped if the transform mirrors.
    pub fn shape(&self, object: u32, primitive: u32) -> Option<Shape> {
        self.instance_shape(object, 0, primitive)
    }

    /// As [`shape`](Self::shape), in one of an object's instances.
    pub fn instance_shape(&self, object: u32, instance: u32, primitive: u32) -> Option<Shape> {
        self.data.find_shape(Name { object, instance, primitive })
    }

    /// The memory that the scene holds on the host: its trees, and its copy of the input.
    pub fn memory_bytes(&self) -> usize {
        self.data.heap_bytes()
    }

    /// The engine that its queries run on.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The backend that a query of this many rows would run on, for callers that divide their work
    /// into batches. It is never [`Auto`](BackendKind::Auto), which makes its choice here as it would for
    /// the query, and so may open a GPU and upload the scene. It names the GPU if any kind of query that the scene
    /// has had would go there.
    pub fn backend_for(&self, rows: usize) -> BackendKind {
        self.engine.backend.backend_for(&self.data, &*self.resident, rows)
    }

    pub(super) fn run(&self, job: Job) -> Result<Report> {
        self.engine.backend.run(job, Some(&*self.resident))
    }

    #[inline(always)]
    pub(super) fn layout(&self, rays: &Rays) -> Layout {
        let precision = self.data.result_precision(rays.precision());
        Layout { precision, details: rays.details, naming: self.data.naming() }
    }

    pub(super) fn cast(&self, rays: &Rays, output: RayOutput) -> Result<Report> {
        self.data.check_worlds(&rays.visibility)?;
        let report = self.run(Job::Rays(RayQuery { scene: &self.data, rays }, output))?;
        Ok(Report { ambiguous_ignore: self.data.is_ignore_ambiguous(&rays.visibility), ..report })
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene")
            .field("triangles", &self.triangle_count())
            .field("spheres", &self.sphere_count())
            .field("boxes", &self.box_count())
            .field("engine", &self.engine)
            .finish_non_exhaustive()
    }
}
