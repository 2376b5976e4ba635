//! The results of a search for the nearest surface.

use super::{
    Answers, Buffer, Containment, Details, PointQuery, Report, RowsMut, Skipped, Spread, column,
};
use crate::error::Result;
use crate::geom::{Floats, FloatsMut, NONE, Precision};
use crate::memory::try_resize;
use crate::parallel::split_columns;
use crate::predicate::ClosestPoint;
use crate::scene::{Name, Naming, SceneData};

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
    /// The primitive's unit normal there, outward or towards a triangle's front, if [`Details::NORMAL`] was asked for.
    /// A triangle of no area has none.
    pub normal: Option<[f64; 3]>,
    /// The weights of a triangle's second and third corner, if [`Details::UV`] was asked for.
    pub uv: Option<[f64; 2]>,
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
    normals: Floats,
    uvs: Floats,
    details: Details,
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
            normal: self.normals.row(row).filter(|[x, _, _]| !x.is_nan()),
            uv: self.uvs.row(row).filter(|[u, _]| !u.is_nan()),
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

    /// Three components for each row, if [asked for](crate::PointQuery::details); NaN where nothing was found, or a
    /// triangle of no area.
    pub fn normals(&self) -> Option<&Floats> {
        self.details.contains(Details::NORMAL).then_some(&self.normals)
    }

    /// Two weights for each row, if asked for; NaN unless a triangle was found.
    pub fn uvs(&self) -> Option<&Floats> {
        self.details.contains(Details::UV).then_some(&self.uvs)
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

    /// Sizes the columns of these details, for the rows that it has.
    pub(crate) fn resize_details(&mut self, details: Details) -> Result<DetailsMut<'_>> {
        self.details = details;
        let (rows, precision) = (self.len(), self.distances.precision());
        Ok(DetailsMut {
            objects: &mut self.objects,
            instances: self.has_instances.then_some(&mut self.instances),
            primitives: &mut self.primitives,
            normals: RowsMut::of(
                details.contains(Details::NORMAL),
                &mut self.normals,
                precision,
                rows,
            )?,
            uvs: RowsMut::of(details.contains(Details::UV), &mut self.uvs, precision, rows)?,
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

impl Spread for NearestPoints {
    fn spread(&mut self, skipped: &Skipped) -> Result<()> {
        let naming = Naming { has_objects: true, has_instances: self.has_instances };
        self.resize(skipped.rows, self.distances.precision(), naming)?;
        self.resize_details(self.details)?;
        skipped.spread_floats(&mut self.distances, f64::INFINITY);
        for names in [&mut self.objects, &mut self.instances, &mut self.primitives] {
            skipped.spread(names, NONE);
        }
        for values in [&mut self.points, &mut self.normals, &mut self.uvs] {
            skipped.spread_floats(values, f64::NAN);
        }
        Ok(())
    }
}

impl Buffer for NearestPoints {
    fn clear(&mut self) {
        self.distances.clear();
        self.objects.clear();
        self.instances.clear();
        self.primitives.clear();
        self.points.clear();
        self.normals.clear();
        self.uvs.clear();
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
            normal: None,
            uv: None,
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

/// What some rows of [`NearestPoints`] have found, and their details to be written.
pub(crate) struct DetailsMut<'a> {
    objects: &'a mut [u32],
    instances: Option<&'a mut [u32]>,
    primitives: &'a mut [u32],
    normals: Option<RowsMut<'a, 3>>,
    uvs: Option<RowsMut<'a, 2>>,
}

impl DetailsMut<'_> {
    /// Writes those of each row's point on the primitive that it has found. The first is row `start` of `points`.
    pub fn write(mut self, scene: &SceneData, points: &PointQuery, start: usize) {
        for (at, &primitive) in self.primitives.iter().enumerate() {
            let instance = self.instances.as_ref().map_or(0, |all| all[at]);
            let name = Name { object: self.objects[at], instance, primitive };
            let surface = (primitive != NONE).then(|| {
                let (point, shape) = (points.point(start + at), &scene.shape(name));
                ClosestPoint::of(point, shape)
                    .surface(point, shape)
                    .mirrored_if(scene.is_mirrored(name))
            });
            if let Some(RowsMut(normals)) = &mut self.normals {
                normals.set(at, surface.map_or([f64::NAN; 3], |it| it.normal));
            }
            if let Some(RowsMut(uvs)) = &mut self.uvs {
                uvs.set(at, surface.and_then(|it| it.uv).unwrap_or([f64::NAN; 2]));
            }
        }
    }
}

split_columns!(DetailsMut { primitives, objects, instances, normals, uvs });
