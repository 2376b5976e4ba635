//! Queries of one ray, and batches that are so small that their rays go one at a time.

use super::Scene;
use crate::backends::SingleRay;
use crate::error::{Error, Result};
use crate::query::{Hit, Rays, Report};

/// Up to this many rays are quicker one at a time.
const FEW: usize = 4;

impl Scene {
    /// As [`closest`](Self::closest), for one ray. It runs on the CPU with any backend, and allocates only
    /// if a decision needs big integers.
    ///
    /// A [`Ray`](crate::Ray) gets every detail, to `f64` accuracy unless the scene has a
    /// [chosen precision](Self::with_precision). [`Rays`] of one row get the details and the precision that
    /// they ask for, and can have a mask and a primitive to ignore. There is no report to warn in,
    /// so in a scene of several objects use [`Rays::ignore_in`].
    ///
    /// ```
    /// use bulkcast::{Ray, Rays, Scene};
    ///
    /// let scene = Scene::spheres([0.0_f32; 3], 1.0_f32)?;
    /// let (origin, down) = ([0.0_f32, 0.0, 3.0], [0.0_f32, 0.0, -1.0]);
    /// let hit = scene.closest_one(Ray::new(origin, down))?.expect("a hit");
    /// assert_eq!((hit.t, hit.normal), (2.0, Some([0.0, 0.0, 1.0])));
    /// // The quickest form: `f32`, and no details.
    /// assert_eq!(scene.closest_one(Rays::new(origin, down))?.map(|hit| hit.t), Some(2.0));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the ray is invalid, or is not one ray.
    #[inline]
    pub fn closest_one<'a>(&self, ray: impl Into<Rays<'a>>) -> Result<Option<Hit>> {
        self.closest_of_one(&ray.into())
    }

    fn closest_of_one(&self, rays: &Rays) -> Result<Option<Hit>> {
        let layout = self.layout(rays);
        self.only(rays)?.closest(
            layout,
            #[inline(always)]
            |hit| Some(hit?.rounded(layout.precision)),
        )
    }

    /// As [`any`](Self::any), for one ray. See [`closest_one`](Self::closest_one).
    #[inline]
    pub fn any_one<'a>(&self, ray: impl Into<Rays<'a>>) -> Result<bool> {
        self.any_of_one(&ray.into())
    }

    fn any_of_one(&self, rays: &Rays) -> Result<bool> {
        self.only(rays)?.any()
    }

    /// As [`count`](Self::count), for one ray. See [`closest_one`](Self::closest_one).
    #[inline]
    pub fn count_one<'a>(&self, ray: impl Into<Rays<'a>>) -> Result<u32> {
        self.count_of_one(&ray.into().solid(false))
    }

    fn count_of_one(&self, rays: &Rays) -> Result<u32> {
        self.only(rays)?.count()
    }

    #[inline(always)]
    fn only<'a>(&'a self, rays: &'a Rays) -> Result<SingleRay<'a>> {
        self.data.check_worlds(&rays.visibility)?;
        match rays.rows()? {
            1 => Ok(SingleRay::new(self.isa, &self.data, rays, 0)),
            found => Err(Error::Length { array: "ray", expected: 1, found }),
        }
    }

    /// Whether a batch of this many rows goes through [`one_by_one`](Self::one_by_one).
    #[inline(always)]
    pub(super) fn is_few(&self, rows: usize) -> bool {
        (1..=FEW).contains(&rows) && self.is_on_cpu
    }

    #[inline(always)]
    pub(super) fn one_by_one(
        &self,
        rays: &Rays,
        rows: usize,
        mut answer: impl FnMut(usize, &SingleRay) -> Result<()>,
    ) -> Result<Report> {
        self.data.check_worlds(&rays.visibility)?;
        let mut report = Report::new(self.isa.backend(), 0);
        report.ambiguous_ignore = self.data.is_ignore_ambiguous(&rays.visibility);
        for row in 0..rows {
            let ray = SingleRay::new(self.isa, &self.data, rays, row);
            answer(row, &ray)?;
            report.refined += ray.refined_rows();
        }
        Ok(report)
    }
}
