//! How callers describe a scene's objects, and changes to them.

use crate::geom::{Points, Real, Scalars, Transform};
use crate::primitive::Shapes;

/// A mesh, or a set of triangles, spheres or boxes, to put in a [`Scene`](crate::Scene).
///
/// The scene checks and copies the numbers, so they need to live only until it is built. A
/// primitive's index is its row here.
#[derive(Clone, Copy, Debug)]
pub struct Object<'a> {
    pub(super) source: Source<'a>,
    pub(super) transform: Option<Transform>,
    pub(super) mask: u32,
}

#[derive(Clone, Copy, Debug)]
#[expect(clippy::large_enum_variant, reason = "a box would cost `Object` its `Copy`")]
pub(super) enum Source<'a> {
    Mesh { vertices: Points<'a>, faces: &'a [[u32; 3]] },
    Shapes(Shapes<'a>),
}

impl<'a> Object<'a> {
    /// An indexed triangle mesh: each face names three rows of `vertices`.
    pub fn mesh(vertices: impl Into<Points<'a>>, faces: &'a [[u32; 3]]) -> Self {
        Self::of(Source::Mesh { vertices: vertices.into(), faces })
    }

    /// Triangles, each with its own three corners.
    pub fn soup<T: Real>(triangles: &'a [[[T; 3]; 3]]) -> Self {
        Shapes::soup(triangles).into()
    }

    /// Spheres.
    pub fn spheres(centers: impl Into<Points<'a>>, radii: impl Into<Scalars<'a>>) -> Self {
        Shapes::spheres(centers, radii).into()
    }

    /// Axis-aligned boxes.
    pub fn boxes(mins: impl Into<Points<'a>>, maxs: impl Into<Points<'a>>) -> Self {
        Shapes::boxes(mins, maxs).into()
    }

    fn of(source: Source<'a>) -> Self {
        Self { source, transform: None, mask: u32::MAX }
    }

    /// Places the object. The transformed coordinates are `f64`, and so are the scene's results.
    ///
    /// A mirroring transform keeps each triangle's front. Spheres take only transforms that keep
    /// shapes, and boxes only those that keep the axes, both to a relative 1e-6.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform: Some(transform), ..self }
    }

    /// Shows the object only to rays and points whose mask shares a bit with this one. By default
    /// all bits are set.
    #[must_use]
    pub fn mask(self, mask: u32) -> Self {
        Self { mask, ..self }
    }
}

impl<'a> From<Shapes<'a>> for Object<'a> {
    fn from(shapes: Shapes<'a>) -> Self {
        Self::of(Source::Shapes(shapes))
    }
}

/// A change to one object, for [`Scene::update`](crate::Scene::update).
///
/// New coordinates replace the old ones row for row, before the object's transform.
#[derive(Clone, Copy, Debug)]
pub struct Change<'a> {
    pub(super) object: usize,
    pub(super) what: What<'a>,
}

#[derive(Clone, Copy, Debug)]
#[expect(clippy::large_enum_variant, reason = "a box would cost `Change` its `Copy`")]
pub(super) enum What<'a> {
    Vertices(Points<'a>),
    Centers(Points<'a>),
    Shapes(Shapes<'a>),
    Transform(Transform),
    Mask(u32),
}

impl<'a> Change<'a> {
    /// Moves the vertices of an indexed mesh.
    pub fn vertices(object: usize, vertices: impl Into<Points<'a>>) -> Self {
        Self { object, what: What::Vertices(vertices.into()) }
    }

    /// Moves spheres, keeping their radii.
    pub fn centers(object: usize, centers: impl Into<Points<'a>>) -> Self {
        Self { object, what: What::Centers(centers.into()) }
    }

    /// Replaces a set of triangles, spheres or boxes with as many of the same kind.
    pub fn shapes(object: usize, shapes: Shapes<'a>) -> Self {
        Self { object, what: What::Shapes(shapes) }
    }

    /// Replaces the object's [transform](Object::transform), which makes the scene's results `f64`.
    pub fn transform(object: usize, transform: Transform) -> Self {
        Self { object, what: What::Transform(transform) }
    }

    /// Replaces the object's mask.
    pub fn mask(object: usize, mask: u32) -> Self {
        Self { object, what: What::Mask(mask) }
    }
}
