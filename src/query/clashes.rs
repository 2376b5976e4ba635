//! The options and the results of objects against each other.

use super::{Buffer, Monitor, Report};
use crate::error::Result;
use crate::geom::Precision;
use crate::memory::TryGrow;
use crate::scene::Name;
use crate::vector::Vec3;

/// The options of [`clashes`](crate::Scene::clashes). Without others, pass the clearance itself.
#[derive(Clone, Copy, Debug)]
pub struct ClashQuery<'a> {
    pub(crate) clearance: f64,
    pub(crate) monitor: Option<&'a Monitor>,
}

impl<'a> ClashQuery<'a> {
    /// For the pairs that are at most this far apart. It may be 0, or infinite.
    pub fn new(clearance: f64) -> Self {
        Self { clearance, monitor: None }
    }

    /// Lets another thread count the pairs that are looked at, and stop the query.
    #[must_use]
    pub fn monitor(self, monitor: &'a Monitor) -> Self {
        Self { monitor: Some(monitor), ..self }
    }

    pub(crate) fn advance(&self, pairs: usize) -> Result<()> {
        self.monitor.map_or(Ok(()), |it| it.advance(pairs))
    }
}

impl From<f64> for ClashQuery<'_> {
    fn from(clearance: f64) -> Self {
        Self::new(clearance)
    }
}

/// Two objects or instances that overlap, touch or are near each other. The first is the lower.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clash {
    /// Their positions in the scene.
    pub objects: [u32; 2],
    /// The [instance](crate::Object::instances) of each; 0 for an object that has none.
    pub instances: [u32; 2],
    /// The primitive of each that has its point. It is [`NONE`](crate::NONE) if that is in the interior of a mesh.
    pub primitives: [u32; 2],
    /// Whether they run into each other, rather than only touch.
    pub overlap: bool,
    /// It is 0 if they overlap or touch.
    pub distance: f64,
    /// The point of each that is nearest to the other, or twice a point that they share.
    pub points: [[f64; 3]; 2],
}

impl Clash {
    pub(crate) fn new([a, b]: [Name; 2], overlap: bool, distance: f64, points: [Vec3; 2]) -> Self {
        Self {
            objects: [a.object, b.object],
            instances: [a.instance, b.instance],
            primitives: [a.primitive, b.primitive],
            overlap,
            distance,
            points,
        }
    }
}

/// [`Clash`]es, sorted by the first object, its instance, the second object and its instance.
#[derive(Clone, Debug)]
pub struct Clashes {
    all: Vec<Clash>,
    precision: Precision,
    report: Report,
}

impl Clashes {
    pub(crate) const ROW_BYTES: usize = size_of::<Clash>();

    /// That which their distances and points have been rounded to.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// How the query ran.
    pub fn report(&self) -> Report {
        self.report
    }

    pub(crate) fn begin(&mut self, precision: Precision) {
        self.all.clear();
        self.precision = precision;
    }

    pub(crate) fn push(&mut self, clash: Clash) -> Result<()> {
        self.all.try_grow(1)?;
        // Adding zero turns `-0.0` into `0.0`.
        let round = |value: f64| self.precision.round(value) + 0.0;
        self.all.push(Clash {
            distance: round(clash.distance),
            points: clash.points.map(|it| it.map(round)),
            ..clash
        });
        Ok(())
    }
}

impl std::ops::Deref for Clashes {
    type Target = [Clash];

    fn deref(&self) -> &[Clash] {
        &self.all
    }
}

impl<'a> IntoIterator for &'a Clashes {
    type Item = &'a Clash;
    type IntoIter = std::slice::Iter<'a, Clash>;

    fn into_iter(self) -> Self::IntoIter {
        self.all.iter()
    }
}

impl Default for Clashes {
    fn default() -> Self {
        Self { all: Vec::new(), precision: Precision::F32, report: Report::default() }
    }
}

impl Buffer for Clashes {
    fn clear(&mut self) {
        self.all.clear();
    }

    fn report_mut(&mut self) -> &mut Report {
        &mut self.report
    }
}

/// One mesh of a scene, for [`intersections`](crate::Scene::intersections). Without options, pass its object's index.
#[derive(Clone, Copy, Debug)]
pub struct MeshQuery<'a> {
    pub(crate) object: usize,
    pub(crate) instance: usize,
    pub(crate) monitor: Option<&'a Monitor>,
}

impl<'a> MeshQuery<'a> {
    /// The object with this index, in its first instance.
    pub fn new(object: usize) -> Self {
        Self { object, instance: 0, monitor: None }
    }

    /// Another of its [instances](crate::Object::instances).
    #[must_use]
    pub fn instance(self, instance: usize) -> Self {
        Self { instance, ..self }
    }

    /// Lets another thread stop the query.
    #[must_use]
    pub fn monitor(self, monitor: &'a Monitor) -> Self {
        Self { monitor: Some(monitor), ..self }
    }
}

impl From<usize> for MeshQuery<'_> {
    fn from(object: usize) -> Self {
        Self::new(object)
    }
}
