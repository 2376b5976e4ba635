//! The results of a search for the nearest surface.

use super::{Answers, Buffer, Containment, Report, RowsMut, column};
use crate::error::{Result, try_resize};
use crate::geom::{Floats, FloatsMut, NONE, Precision};
use crate::parallel::split_columns;
use crate::scene::Naming;

/// The point of a scene's surfaces that is nearest to a given one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NearestPoint {
    /// How far it is: negative inside, if a signed distance was asked for.
    pub distance: f64,
    /// The object's position in the scene.
    pub object: u32,
    /// The [instance](crate::Object::instances)'s row among its object's poses; 0 if the object has none.
    pub instance: u32,
    /// The primitive's row in its object.
    pub primitive: u32,
    /// Where it is.
    pub point: [f64; 3],
}

/// The nearest surface point for each row, stored as columns.
///
/// A row finds nothing if the scene is empty for it, or beyond its maximum distance.
#[derive(Clone, Debug, Default)]
pub struct NearestPoints {
    distances: Floats,
    objects: Vec<u32>,
    instances: Vec<u32>,
    has_instances: bool,
    primitives: Vec<u32>,
    points: Floats,
    report: Report,
}

impl NearestPoints {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.primitives.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.primitives.is_empty()
    }

    /// What `row` found, if anything.
    pub fn get(&self, row: usize) -> Option<NearestPoint> {
        Some(NearestPoint {
            primitive: *self.primitives.get(row).filter(|&&primitive| primitive != NONE)?,
            object: self.objects[row],
            instance: self.instances.get(row).copied().unwrap_or(0),
            distance: self.distances.get(row)?,
            point: self.points.row(row)?,
        })
    }

    /// What each row found.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<NearestPoint>> + '_ {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Each row's distance; infinite, with its sign, where nothing was found.
    pub fn distances(&self) -> &Floats {
        &self.distances
    }

    /// Each row's object; [`NONE`] where nothing was found.
    pub fn objects(&self) -> &[u32] {
        &self.objects
    }

    /// Each row's instance, if an object of the scene has instances; [`NONE`] where nothing was found.
    pub fn instances(&self) -> Option<&[u32]> {
        self.has_instances.then_some(&self.instances)
    }

    /// Each row's primitive; [`NONE`] where nothing was found.
    pub fn primitives(&self) -> &[u32] {
        &self.primitives
    }

    /// Three coordinates for each row; NaN where nothing was found.
    pub fn points(&self) -> &Floats {
        &self.points
    }

    /// How the query ran.
    pub fn report(&self) -> Report {
        self.report
    }

    /// Sizes the columns. The caller must then write every row.
    pub(crate) fn resize(
        &mut self,
        rows: usize,
        precision: Precision,
        naming: Naming,
    ) -> Result<NearestMut<'_>> {
        self.has_instances = naming.has_instances;
        try_resize(&mut self.objects, rows, NONE)?;
        try_resize(&mut self.primitives, rows, NONE)?;
        Ok(NearestMut {
            distances: self.distances.resize(precision, rows)?,
            objects: &mut self.objects,
            instances: column(naming.has_instances, &mut self.instances, rows, NONE)?,
            primitives: &mut self.primitives,
            points: RowsMut(self.points.resize(precision, rows.saturating_mul(3))?),
        })
    }

    /// Negates the distances of the rows that are inside.
    pub(crate) fn apply_signs(&mut self, places: &Answers<Containment>) {
        for (row, _) in places.iter().enumerate().filter(|&(_, &it)| it == Containment::Inside) {
            match &mut self.distances {
                Floats::F32(distances) => distances[row] = -distances[row],
                Floats::F64(distances) => distances[row] = -distances[row],
            }
        }
    }
}

impl Buffer for NearestPoints {
    fn clear(&mut self) {
        self.distances.clear();
        self.objects.clear();
        self.instances.clear();
        self.primitives.clear();
        self.points.clear();
    }

    fn report_mut(&mut self) -> &mut Report {
        &mut self.report
    }
}

/// Some rows of [`NearestPoints`], to be written.
pub(crate) struct NearestMut<'a> {
    pub distances: FloatsMut<'a>,
    pub objects: &'a mut [u32],
    pub instances: Option<&'a mut [u32]>,
    pub primitives: &'a mut [u32],
    pub points: RowsMut<'a, 3>,
}

impl NearestMut<'_> {
    pub fn precision(&self) -> Precision {
        self.distances.precision()
    }

    pub fn set(&mut self, row: usize, found: Option<NearestPoint>) {
        const NOTHING: NearestPoint = NearestPoint {
            distance: f64::INFINITY,
            object: NONE,
            instance: NONE,
            primitive: NONE,
            point: [f64::NAN; 3],
        };
        let found = found.unwrap_or(NOTHING);
        self.distances.set(row, [found.distance]);
        (self.objects[row], self.primitives[row]) = (found.object, found.primitive);
        if let Some(instances) = &mut self.instances {
            instances[row] = found.instance;
        }
        self.points.0.set(row, found.point);
    }
}

split_columns!(NearestMut { primitives, distances, objects, instances, points });
