//! The handle to a backend, and the queries that need no scene.

use std::sync::Arc;

use super::backend::Backend;
use super::skip;
use crate::backends::{Auto, BackendInfo, Job, Scalar};
use crate::driver::pairs::Pairs;
use crate::error::Result;
use crate::geom::Ray;
use crate::predicate::first_contact;
use crate::primitive::{Shape, Shapes};
use crate::query::{BackendKind, Buffer, Details, Hit, Hits, Layout, Rays};
use crate::scene::Name;

/// A backend, ready to build scenes and answer pairs. Clones share it.
///
/// The default is [`Auto`]. Any [`Backend`] converts into one.
///
/// ```
/// use bulkcast::{BackendKind, Engine, Object};
///
/// let engine = Engine::new(BackendKind::Scalar)?;
/// let scene = engine.scene([Object::spheres([0.0, 0.0, 0.0], 1.0)])?;
/// # Ok::<(), bulkcast::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Engine {
    pub(super) backend: Arc<dyn Backend>,
}

impl Default for Engine {
    fn default() -> Self {
        Auto::new().into()
    }
}

impl Engine {
    /// The named backend with its default settings.
    ///
    /// # Errors
    /// If it is not compiled in, or finds no device. The message names the missing feature or driver.
    pub fn new(kind: BackendKind) -> Result<Self> {
        match kind {
            BackendKind::Auto => Ok(Self::default()),
            BackendKind::Scalar => Ok(Scalar::new().into()),
            #[cfg(feature = "simd")]
            BackendKind::Simd => Ok(crate::backends::Simd::new().into()),
            #[cfg(feature = "gpu")]
            BackendKind::Gpu => Ok(crate::backends::Gpu::new()?.into()),
            #[cfg(not(all(feature = "simd", feature = "gpu")))]
            _ => Err(crate::Error::Unavailable(format!(
                "bulkcast was built without its `{kind}` feature"
            ))),
        }
    }

    /// The graphics adapters, the best first. There are none without the feature `gpu`.
    pub fn adapters() -> Vec<BackendInfo> {
        #[cfg(feature = "gpu")]
        return crate::backends::Gpu::adapters();
        #[cfg(not(feature = "gpu"))]
        Vec::new()
    }

    /// The GPU backend on one of the [adapters](Self::adapters): that at a place such as `"1"`, or the best one
    /// that has `name` in its own, whatever the case.
    ///
    /// # Errors
    /// As [`new`](Self::new), or if no adapter matches. The message then lists them.
    #[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
    pub fn on_adapter(name: &str) -> Result<Self> {
        #[cfg(feature = "gpu")]
        return crate::backends::Gpu::open(Some(name), |_| true).map(Self::from);
        #[cfg(not(feature = "gpu"))]
        Self::new(BackendKind::Gpu)
    }

    /// The backend, for code that takes any: [`cross_check`](crate::backend::cross_check), or your own.
    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    /// What the backend is, and what it runs on.
    pub fn info(&self) -> BackendInfo {
        self.backend.describe()
    }

    /// The first hit of ray `i` on primitive `i`, for every `i`. One ray, or one primitive, is tested
    /// against all of the other.
    ///
    /// # Errors
    /// If the lengths differ otherwise, a row is invalid, the rays have masks or primitives to ignore,
    /// or the device fails.
    pub fn pairs(&self, rays: &Rays, shapes: &Shapes) -> Result<Hits> {
        Hits::filled(|hits| self.pairs_into(rays, shapes, hits))
    }

    /// As [`pairs`](Self::pairs), into a buffer that is reused. After an error it is empty.
    pub fn pairs_into(&self, rays: &Rays, shapes: &Shapes, hits: &mut Hits) -> Result<()> {
        if rays.skip_invalid {
            return skip::pairs((rays, shapes), hits, &|rays, shapes, out| {
                self.pairs_into(rays, shapes, out)
            });
        }
        hits.fill(|hits| {
            let pairs = &Pairs::new(rays, shapes)?;
            let layout = Layout {
                precision: pairs.precision,
                details: rays.details,
                naming: Default::default(),
            };
            self.backend.run(Job::Pairs(pairs, hits.resize(pairs.rows, layout)?), None)
        })
    }
}

/// [`Engine::pairs`] on the default engine.
///
/// ```
/// use bulkcast::{Rays, Shapes};
///
/// let ends = [[4.0_f32, 0.0, 0.0], [0.0, 4.0, 0.0]];
/// let ball = Shapes::spheres([2.0_f32, 0.0, 0.0], 1.0_f32);
/// let hits = bulkcast::pairs(&Rays::segments([0.0_f32; 3], &ends), &ball)?;
/// assert_eq!(hits.t().as_f32(), Some(&[0.25, f32::INFINITY][..]));
/// # Ok::<(), bulkcast::Error>(())
/// ```
pub fn pairs(rays: &Rays, shapes: &Shapes) -> Result<Hits> {
    Engine::default().pairs(rays, shapes)
}

/// The first hit of one ray on one primitive, with every detail, to `f64` accuracy.
///
/// ```
/// use bulkcast::{Ray, Sphere};
///
/// let segment = Ray::segment([0.0, 1.0, 0.0], [4.0, 1.0, 0.0]);
/// let tangent = bulkcast::intersect(segment, Sphere::new([1.0, 0.0, 0.0], 1.0))?;
/// assert_eq!(tangent.map(|hit| hit.t), Some(0.25));
/// # Ok::<(), bulkcast::Error>(())
/// ```
///
/// # Errors
/// If the ray or the primitive is invalid.
pub fn intersect(ray: Ray, shape: impl Into<Shape>) -> Result<Option<Hit>> {
    let shape = shape.into();
    ray.check(0)?;
    shape.check(0)?;
    Ok(first_contact(&ray, &shape).map(|contact| {
        let hit = Hit::plain(contact.t(&ray, &shape), Name::of_pair(0), contact.side);
        hit.with(&contact.surface(&ray, &shape), Details::ALL)
    }))
}
