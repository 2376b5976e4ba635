//! Every point in every direction, and points to ask that of.

use super::{Scene, skip};
use crate::backends::Job;
use crate::driver::exposure::ExposureJob;
use crate::error::Result;
use crate::query::{Buffer, Exposure, ExposureQuery, Report};
use crate::surface_points::SurfacePoints;

impl Scene {
    /// How much each point sees of some directions or targets: sunlight, sky view, ambient occlusion, a viewshed.
    ///
    /// The answer is that of [`any`](Self::any) on a ray for each point and direction. Those rays are never stored.
    ///
    /// ```
    /// use bulkcast::{ExposureQuery, Object, Scene, directions};
    ///
    /// let floor = [[[-9.0, -9.0, 0.0], [9.0, -9.0, 0.0], [0.0, 18.0, 0.0]]];
    /// let scene = Scene::new([Object::soup(&floor), Object::spheres([0.0, 0.0, 2.0], 1.0)])?;
    /// let (faces, sky) = (scene.face_points()?, directions::hemisphere(1000, [0.0, 0.0, 1.0])?);
    /// let query = ExposureQuery::directions(&faces.points, &sky).normals(&faces.normals);
    /// let light = scene.exposure(&query.weights(0.002).cosine(true))?;
    /// // The ball hides a cone of 30°, and so a quarter of the light from the sky.
    /// assert_eq!(light.counts(), [866]);
    /// assert!(light.totals().get(0).is_some_and(|total| (total - 0.75).abs() < 1e-3));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    pub fn exposure(&self, query: &ExposureQuery) -> Result<Exposure> {
        Exposure::filled(|exposure| self.exposure_into(query, exposure))
    }

    /// As [`exposure`](Self::exposure), into a buffer that is reused.
    pub fn exposure_into(&self, query: &ExposureQuery, exposure: &mut Exposure) -> Result<()> {
        if query.skip_invalid {
            return skip::exposure(query, exposure, &|query, out| self.exposure_into(query, out));
        }
        exposure.fill(|exposure| {
            let (scene, precision) = (&self.data, self.data.result_precision(query.precision()));
            let (job, shape) = (ExposureJob { scene, query }, query.shape()?);
            job.check(self.isa, shape)?;
            let report =
                self.run(Job::Exposure(job, exposure.resize(shape, precision, query.visible)?))?;
            let [self_hits, coarse_rounding] = self.judge_points(query, exposure.counts())?;
            Ok(Report {
                self_hits,
                coarse_rounding,
                ambiguous_ignore: scene.is_ignore_ambiguous(&query.rays().visibility),
                ..report
            })
        })
    }

    /// The centroid, the normal and the area of every triangle, in the order of objects, instances and rows.
    ///
    /// # Errors
    /// If they cannot be allocated.
    pub fn face_points(&self) -> Result<SurfacePoints> {
        SurfacePoints::of_faces(&self.data)
    }

    /// Every vertex of every mesh, likewise. A vertex's normal is the mean of its faces', weighted by their angles
    /// there, or zero where they cancel. It has a third of their area. Each corner of a [soup](crate::Object::soup) is a vertex of its own.
    ///
    /// # Errors
    /// If they cannot be allocated.
    pub fn vertex_points(&self) -> Result<SurfacePoints> {
        SurfacePoints::of_vertices(&self.data)
    }

    /// Random points on all surfaces, buried ones included, each standing for the same area. The same `seed` gives
    /// the same points.
    ///
    /// The sample is stratified, and comes in the order of its primitives. Each primitive gets its share of `count`
    /// to within two points.
    ///
    /// # Errors
    /// If the scene has no area, or they cannot be allocated.
    pub fn sample_points(&self, count: usize, seed: u64) -> Result<SurfacePoints> {
        SurfacePoints::sampled(&self.data, count, seed)
    }
}
