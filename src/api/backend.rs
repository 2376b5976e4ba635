//! The trait that all backends share.

use std::sync::Arc;

use super::{Engine, Scene};
use crate::backends::{BackendInfo, Execute};
use crate::error::{GO_ON, Result};
use crate::geom::Points;
use crate::primitive::Shapes;
use crate::query::{Hits, Impacts, Movers, Rays};
use crate::scene::Object;

/// Something that answers queries: the scalar reference, SIMD on the CPU, or a GPU. Every backend makes the
/// same decisions, and [`cross_check`](super::cross_check) shows that for a batch of your own.
///
/// ```
/// use bulkcast::backend::{Auto, Backend, Scalar};
/// use bulkcast::{Object, Rays};
///
/// fn is_blocked(backend: &dyn Backend) -> bulkcast::Result<bool> {
///     let scene = backend.scene(&[Object::spheres([0.0, 0.0, 2.0], 1.0)])?;
///     scene.any_one(Rays::segments([0.0, 1.0, 0.0], [0.0, 1.0, 4.0]))
/// }
/// assert!(is_blocked(&Scalar::new())? && is_blocked(&Auto::new())?);
/// # Ok::<(), bulkcast::Error>(())
/// ```
///
/// The trait is sealed, so that it can learn new queries.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Backend: Execute + std::fmt::Debug + Send + Sync + 'static {
    /// A handle that owns a clone of this backend. It has the methods below, and their `_into` forms.
    fn engine(&self) -> Engine;

    /// What it is, and what it runs on.
    fn info(&self) -> BackendInfo {
        self.describe()
    }

    /// As [`Engine::scene`]. Every query of the scene runs on this backend.
    fn scene(&self, objects: &[Object]) -> Result<Scene> {
        Scene::build(self.engine(), objects, GO_ON)
    }

    /// As [`Engine::pairs`].
    fn pairs(&self, rays: &Rays, shapes: &Shapes) -> Result<Hits> {
        self.engine().pairs(rays, shapes)
    }

    /// As [`Engine::sweep_pairs`]. Write `(&to).into()` for the targets.
    fn sweep_pairs(&self, movers: &Movers, to: Points, shapes: &Shapes) -> Result<Impacts> {
        self.engine().sweep_pairs(movers, to, shapes)
    }
}

macro_rules! backends {
    ($($(#[$condition:meta])* $name:ident),*) => {$(
        $(#[$condition])*
        impl Backend for crate::backends::$name {
            fn engine(&self) -> Engine {
                self.clone().into()
            }
        }
    )*};
}
backends!(
    Auto,
    Scalar,
    #[cfg(feature = "simd")]
    Simd,
    #[cfg(feature = "gpu")]
    Gpu
);

impl<B: Backend> From<B> for Engine {
    fn from(backend: B) -> Self {
        Self { backend: Arc::new(backend) }
    }
}
