//! How callers describe a scene's objects, and changes to them.

use super::Poses;
use crate::geom::{Integers, Points, Real, Scalars, Transform};
use crate::primitive::Shapes;

/// A mesh, or a set of triangles, spheres, boxes or capsules, to put in a [`Scene`](crate::Scene).
///
/// The scene checks and copies the numbers, so they need to live only until it is built. A
/// primitive's index is its row here.
#[derive(Clone, Copy, Debug)]
pub struct Object<'a> {
    pub(super) source: Source<'a>,
    pub(super) transform: Option<Transform>,
    pub(super) mask: u32,
    pub(super) world: Option<u32>,
    pub(super) poses: Option<Poses<'a>>,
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

    /// Capsules, each around the segment from its row of `a` to that of `b`.
    pub fn capsules(
        a: impl Into<Points<'a>>,
        b: impl Into<Points<'a>>,
        radii: impl Into<Scalars<'a>>,
    ) -> Self {
        Shapes::capsules(a, b, radii).into()
    }

    fn of(source: Source<'a>) -> Self {
        Self { source, transform: None, mask: u32::MAX, world: None, poses: None }
    }

    /// Places the object. The transformed coordinates are `f64`, and so are the scene's results unless it
    /// [chooses](crate::Scene::with_precision) otherwise.
    ///
    /// A mirroring transform keeps each triangle's front. Spheres and capsules take only transforms that keep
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

    /// Shows the object only to the rows of this world. By default it is in all worlds. Every query of a
    /// scene that has worlds must give its rows' [worlds](crate::Rays::worlds).
    #[must_use]
    pub fn world(self, world: u32) -> Self {
        Self { world: Some(world), ..self }
    }

    /// Puts the object in the scene once for each pose, and stores it only once.
    ///
    /// Each instance decides exactly as a copy with that pose as its [transform](Self::transform) would.
    /// The object's own transform is applied first, and rounded. Results name the instance by its row.
    ///
    /// ```
    /// use bulkcast::{Object, Rays, Scene, Transform};
    ///
    /// let poses = [0.0, 5.0, 10.0].map(|x| Transform::translation([x, 0.0, 0.0]));
    /// let scene = Scene::new([Object::spheres([0.0; 3], 1.0).instances(&poses)])?;
    /// let hit = scene.closest_one(Rays::new([5.0, 0.0, 3.0], [0.0, 0.0, -1.0]))?;
    /// assert_eq!(hit.map(|hit| (hit.instance, hit.t)), Some((1, 2.0)));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    #[must_use]
    pub fn instances(self, poses: impl Into<Poses<'a>>) -> Self {
        Self { poses: Some(poses.into()), ..self }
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
    World(Option<u32>),
    Poses(Poses<'a>),
    InstanceMasks(Integers<'a>),
    InstanceWorlds(Integers<'a>),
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

    /// Replaces a set of triangles, spheres, boxes or capsules with as many of the same kind.
    pub fn shapes(object: usize, shapes: Shapes<'a>) -> Self {
        Self { object, what: What::Shapes(shapes) }
    }

    /// Replaces the object's [transform](Object::transform), which by default makes the scene's results `f64`.
    pub fn transform(object: usize, transform: Transform) -> Self {
        Self { object, what: What::Transform(transform) }
    }

    /// Replaces the object's mask.
    pub fn mask(object: usize, mask: u32) -> Self {
        Self { object, what: What::Mask(mask) }
    }

    /// Moves the object to one [world](Object::world), or with `None` to all.
    pub fn world(object: usize, world: Option<u32>) -> Self {
        Self { object, what: What::World(world) }
    }

    /// Replaces the poses of an object's [instances](Object::instances). They keep their masks and worlds,
    /// unless new ones come with the poses. If their number changes, any that they had must be given again.
    pub fn poses(object: usize, poses: impl Into<Poses<'a>>) -> Self {
        Self { object, what: What::Poses(poses.into()) }
    }

    /// Replaces the [masks](Poses::masks) of an object's instances.
    pub fn instance_masks(object: usize, masks: impl Into<Integers<'a>>) -> Self {
        Self { object, what: What::InstanceMasks(masks.into()) }
    }

    /// Replaces the [worlds](Poses::worlds) of an object's instances.
    pub fn instance_worlds(object: usize, worlds: impl Into<Integers<'a>>) -> Self {
        Self { object, what: What::InstanceWorlds(worlds.into()) }
    }
}
