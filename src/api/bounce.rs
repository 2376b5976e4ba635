//! Origins for the rays that continue from hits.

use super::Scene;
use crate::driver::bounce::BounceQuery;
use crate::error::Result;
use crate::query::{BounceOrigins, Hits, Rays};

impl Scene {
    /// For each hit, a point to start a bounce or a shadow ray from. `hits` must be what
    /// [`closest`](Self::closest) gave for `rays`.
    ///
    /// The point is on the ray to within rounding, and just before the hit: typically one or two units
    /// in the last place. An exact test proves that the segment from the ray's origin to the point
    /// touches nothing that the ray can see, so the point is on the near side of the surface, and of
    /// its neighbours in a corner. No offset has to be chosen.
    ///
    /// Misses are left out, and so is a hit with no such point before it, as at `t = tmin`.
    ///
    /// ```
    /// use bulkcast::{Rays, Scene};
    ///
    /// let scene = Scene::soup(&[[[0.0, 0.0, 0.1], [1.0, 0.0, 0.2], [0.0, 1.0, 0.3]]])?;
    /// let rays = Rays::new(&[[2.0, 2.0, 5.0], [0.3, 0.3, 5.0]], [0.0, 0.0, -1.0]);
    /// let origins = scene.bounce_origins(&rays, &scene.closest(&rays)?)?;
    /// let shaded = scene.any(&Rays::new(origins.points(), [0.5, 0.0, 1.0]))?;
    /// assert_eq!((origins.rows(), &shaded[..]), (&[1][..], &[false][..]));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    ///
    /// # Errors
    /// As a query, or if a hit does not belong to its ray.
    pub fn bounce_origins(&self, rays: &Rays, hits: &Hits) -> Result<BounceOrigins> {
        BounceQuery { scene: &self.data, any: &|segments| self.any(segments) }.origins(rays, hits)
    }
}
