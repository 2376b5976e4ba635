//! One object as its scene keeps it.

use std::sync::Arc;

use super::baked::Baked;
use super::geometry::Geometry;
use super::object::{Object, What};
use super::placed::placed_bounds;
use super::pose::{Pose, check_range};
use super::{Name, Poses};
use crate::bvh::MAX_BOXES;
use crate::error::{Error, Result};
use crate::geom::{Integers, Precision, Transform, common_len};
use crate::memory::{self, try_reserve};
use crate::primitive::{Aabb, Shape};

/// Cloning shares the arrays.
#[derive(Clone, Debug)]
pub(super) struct Stored {
    pub baked: Baked,
    /// Out of date while it is [moving](Posing::Moving).
    transform: Option<Transform>,
    pub mask: u32,
    pub world: Option<u32>,
    pub posing: Posing,
}

/// Cloning shares the arrays.
#[derive(Clone, Debug)]
pub(crate) enum Posing {
    /// The transform, if any, is baked.
    Still,
    /// The transform has been changed, and serves as the pose of the object's one instance.
    Moving(Pose),
    /// The transform, if any, is baked.
    Instances(Instances),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Instances {
    poses: Arc<Vec<Pose>>,
    masks: Option<Arc<Vec<u32>>>,
    worlds: Option<Arc<Vec<u32>>>,
}

#[cfg(feature = "gpu")]
impl Posing {
    /// True only if each instance has the pose and the mask that it has in `other`.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Still, Self::Still) => true,
            (Self::Moving(a), Self::Moving(b)) => a.transform == b.transform,
            (Self::Instances(a), Self::Instances(b)) => {
                let masks = |it: &Instances| it.masks.as_ref().map(Arc::as_ptr);
                Arc::ptr_eq(&a.poses, &b.poses) && masks(a) == masks(b)
            }
            _ => false,
        }
    }
}

impl Stored {
    pub fn new(&Object { ref source, transform, mask, world, ref poses }: &Object) -> Result<Self> {
        memory::check_spare()?;
        let baked = Baked::new(Geometry::new(source)?, transform.as_ref())?;
        let posing = match poses {
            Some(poses) => Posing::Instances(Instances::default().with_poses(poses, &baked)?),
            None => Posing::Still,
        };
        Ok(Self { baked, transform, mask, world, posing })
    }

    /// After an error the object is spoilt.
    pub fn change(&mut self, what: &What) -> Result<()> {
        let geometry = &self.baked.geometry;
        let geometry = match *what {
            What::Vertices(vertices) => geometry.with_vertices(&vertices)?,
            What::Centers(centers) => geometry.with_centers(centers)?,
            What::Shapes(shapes) => geometry.with_shapes(&shapes)?,
            What::Transform(transform) => return self.set_transform(transform),
            What::Mask(mask) => {
                self.mask = mask;
                return Ok(());
            }
            What::World(world) => {
                self.world = world;
                return Ok(());
            }
            What::Poses(poses) => {
                let baked = self.baked.clone();
                return self.change_instances("poses", |old| old.with_poses(&poses, &baked));
            }
            What::InstanceMasks(masks) => {
                return self.change_instances("masks", |old| {
                    Ok(Instances { masks: copy("masks", masks, old.poses.len())?, ..old.clone() })
                });
            }
            What::InstanceWorlds(worlds) => {
                return self.change_instances("worlds", |old| {
                    Ok(Instances {
                        worlds: copy("worlds", worlds, old.poses.len())?,
                        ..old.clone()
                    })
                });
            }
        };
        self.set_geometry(geometry)
    }

    fn change_instances(
        &mut self,
        name: &'static str,
        change: impl FnOnce(&Instances) -> Result<Instances>,
    ) -> Result<()> {
        let Posing::Instances(instances) = &mut self.posing else {
            return Err(Error::argument(name, "can only change an object that has instances"));
        };
        change(instances).map(|changed| *instances = changed)
    }

    fn set_transform(&mut self, transform: Transform) -> Result<()> {
        self.transform = Some(transform);
        if self.has_instances() {
            return self.set_geometry(self.baked.geometry.clone());
        }
        if self.baked.has_transform() {
            self.baked = Baked::new(self.baked.geometry.clone(), None)?;
        }
        match Pose::new(&transform, &self.baked) {
            Ok(pose) => self.posing = Posing::Moving(pose),
            // This words the error as it is for a new object.
            Err(_) => *self = self.baked_with(Some(transform))?,
        }
        Ok(())
    }

    /// The pose that a transform gives it, if it already moves and can take that one.
    #[inline(always)]
    pub fn next_pose(&self, transform: &Transform) -> Option<Pose> {
        matches!(self.posing, Posing::Moving(_)).then(|| Pose::new(transform, &self.baked).ok())?
    }

    /// Swaps its own with a [next pose](Self::next_pose).
    #[inline(always)]
    pub fn swap_pose(&mut self, pose: &mut Pose) {
        if let Posing::Moving(own) = &mut self.posing {
            std::mem::swap(own, pose);
        }
    }

    fn set_geometry(&mut self, geometry: Geometry) -> Result<()> {
        if let Posing::Moving(Pose { transform, .. }) = self.posing {
            self.baked = Baked::new(geometry, None)?;
            return self.set_transform(transform);
        }
        self.baked = Baked::new(geometry, self.transform.as_ref())?;
        self.poses().iter().enumerate().try_for_each(|(row, pose)| {
            check_range(&pose.transform, &self.baked).map_err(|fault| fault.at("poses", row))
        })
    }

    /// An object without instances, with its transform baked.
    pub fn stilled(&self) -> Result<Self> {
        self.baked_with(self.poses().first().map(|pose| pose.transform).or(self.transform))
    }

    fn baked_with(&self, transform: Option<Transform>) -> Result<Self> {
        let baked = Baked::new(self.baked.geometry.clone(), transform.as_ref())?;
        Ok(Self { baked, transform, posing: Posing::Still, ..*self })
    }

    /// The number of its primitives.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.baked.geometry.len()
    }

    #[inline(always)]
    pub fn is_posed(&self) -> bool {
        !matches!(self.posing, Posing::Still)
    }

    #[inline(always)]
    pub fn has_instances(&self) -> bool {
        self.instances().is_some()
    }

    #[cfg(feature = "simd")]
    pub fn has_instance_masks(&self) -> bool {
        self.instances().is_some_and(|it| it.masks.is_some())
    }

    pub fn has_worlds(&self) -> bool {
        self.world.is_some() || self.instances().is_some_and(|it| it.worlds.is_some())
    }

    #[inline(always)]
    fn instances(&self) -> Option<&Instances> {
        if let Posing::Instances(instances) = &self.posing { Some(instances) } else { None }
    }

    /// One for each instance, if it [is posed](Self::is_posed).
    #[inline(always)]
    pub fn poses(&self) -> &[Pose] {
        match &self.posing {
            Posing::Still => &[],
            Posing::Moving(pose) => std::slice::from_ref(pose),
            Posing::Instances(instances) => &instances.poses,
        }
    }

    #[inline(always)]
    pub fn pose(&self, instance: u32) -> Option<&Pose> {
        self.poses().get(instance as usize)
    }

    /// A box that holds an instance, which must have primitives. It may be infinite.
    pub fn bounds(&self, instance: u32) -> Aabb {
        match (self.baked.bounds.unwrap_or(Aabb::EMPTY), self.pose(instance)) {
            (exact, None) if !self.baked.geometry.kind.has_radius() => exact,
            (bounds, pose) => placed_bounds(&bounds, pose),
        }
    }

    /// Whether each instance has the pose and the world that it has in `other`.
    pub fn is_placed_as(&self, other: &Self) -> bool {
        let same_poses = match (&self.posing, &other.posing) {
            (Posing::Still, Posing::Still) => true,
            (Posing::Instances(a), Posing::Instances(b)) => {
                let worlds = |it: &Instances| it.worlds.as_ref().map(Arc::as_ptr);
                Arc::ptr_eq(&a.poses, &b.poses) && worlds(a) == worlds(b)
            }
            _ => false,
        };
        same_poses && self.world == other.world
    }

    #[inline(always)]
    pub fn instance_count(&self) -> usize {
        self.instances().map_or(1, |it| it.poses.len())
    }

    /// An instance's own mask, which its object's is yet to be combined with.
    #[inline(always)]
    pub fn instance_mask(&self, instance: u32) -> u32 {
        let masks = self.instances().and_then(|it| it.masks.as_ref());
        masks.map_or(u32::MAX, |masks| masks[instance as usize])
    }

    #[inline(always)]
    pub fn instance_world(&self, instance: u32) -> Option<u32> {
        let worlds = self.instances().and_then(|it| it.worlds.as_ref());
        worlds.map_or(self.world, |worlds| Some(worlds[instance as usize]))
    }

    #[inline(always)]
    pub fn shape(&self, Name { instance, primitive, .. }: Name) -> Shape {
        let shape = self.baked.shape(primitive as usize);
        match self.poses().get(instance as usize) {
            Some(pose) => pose.place(shape),
            None => shape,
        }
    }

    /// Whether an instance's triangles have their last two corners swapped.
    #[inline(always)]
    pub fn is_mirrored(&self, instance: u32) -> bool {
        self.baked.mirrored ^ self.poses().get(instance as usize).is_some_and(|it| it.mirrored)
    }

    pub fn precision(&self) -> Precision {
        if self.is_posed() { Precision::F64 } else { self.baked.precision() }
    }

    /// A pose can only join vertices, so it keeps a closed mesh closed.
    pub fn is_closed(&self) -> Result<bool> {
        Ok(self.baked.is_closed()?
            || match self.posing {
                Posing::Still => false,
                Posing::Moving(_) => self.stilled()?.baked.is_closed()?,
                Posing::Instances(_) => self.instance_count() == 0,
            })
    }

    /// That of its instances. Its geometry counts with its group.
    pub fn heap_bytes(&self) -> usize {
        let bytes =
            |words: &Option<Arc<Vec<u32>>>| words.as_ref().map_or(0, |it| size_of_val(&it[..]));
        self.instances()
            .map_or(0, |it| size_of_val(&it.poses[..]) + bytes(&it.masks) + bytes(&it.worlds))
    }
}

impl Instances {
    fn with_poses(&self, given: &Poses, baked: &Baked) -> Result<Self> {
        let (count, mut poses) = (given.len(), Vec::new());
        if count > MAX_BOXES {
            return Err(Error::TooLarge(format!("a scene holds at most {MAX_BOXES} instances")));
        }
        let column = |name, given: Option<Integers>, old: &Option<Arc<Vec<u32>>>| match given {
            Some(given) => copy(name, given, count),
            None if old.is_none() || count == self.poses.len() => Ok(old.clone()),
            None => {
                Err(Error::argument(name, "must be given again when the number of poses changes"))
            }
        };
        let masks = column("masks", given.masks, &self.masks)?;
        let worlds = column("worlds", given.worlds, &self.worlds)?;
        try_reserve(&mut poses, count)?;
        for row in 0..count {
            poses.push(Pose::new(&given.get(row)?, baked).map_err(|fault| fault.at("poses", row))?);
        }
        Ok(Self { poses: Arc::new(poses), masks, worlds })
    }
}

/// A value for each of `count` instances.
fn copy(name: &'static str, values: Integers, count: usize) -> Result<Option<Arc<Vec<u32>>>> {
    common_len([("poses", Some(count)), (name, values.len())])?;
    Ok(Some(Arc::new(memory::collect((0..count).map(|row| values.get(row)))?)))
}
