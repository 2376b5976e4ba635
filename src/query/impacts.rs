//! The results of sweeps.

use super::{Buffer, Report, RowsMut, Skipped, Spread, column};
use crate::error::Result;
use crate::geom::{Floats, FloatsMut, NONE, Precision};
use crate::memory::try_resize;
use crate::parallel::split_columns;
use crate::primitive::BoxFace;
use crate::scene::{Name, Naming};

/// Where a mover is stopped. Values that were computed in `f32` are widened exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impact {
    /// The time of impact, as a share of the motion: at most 1, and never later than the true one.
    pub t: f64,
    /// The object's position in the scene; 0 for pairs.
    pub object: u32,
    /// The [instance](crate::Object::instances)'s row among its object's poses; 0 if the object has none.
    pub instance: u32,
    /// The primitive's row in its object, or among the pairs' primitives.
    pub primitive: u32,
    /// Whether the mover's interior meets the primitive from the start. Then `t` is 0.
    pub overlapped: bool,
    /// The unit normal, from the obstacle to the mover. In an overlap it is the shortest way out of
    /// this primitive; for a mesh, that of the box around it.
    pub normal: [f64; 3],
    /// A point where the two touch, or in an overlap one that they share.
    pub point: [f64; 3],
    /// If the obstacle is a box, its face that is nearest to the normal.
    pub face: Option<BoxFace>,
}

impl Impact {
    pub(crate) fn name(&self) -> Name {
        Name { object: self.object, instance: self.instance, primitive: self.primitive }
    }
}

/// An impact or a miss for each row, stored as columns.
#[derive(Clone, Debug, Default)]
pub struct Impacts {
    t: Floats,
    primitives: Vec<u32>,
    overlapped: Vec<bool>,
    objects: Vec<u32>,
    instances: Vec<u32>,
    points: Floats,
    normals: Floats,
    faces: Vec<Option<BoxFace>>,
    naming: Naming,
    report: Report,
}

impl Impacts {
    /// The number of rows, impacts and misses together.
    pub fn len(&self) -> usize {
        self.primitives.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.primitives.is_empty()
    }

    /// The impact in `row`: `None` for a miss, or if there is no such row.
    #[inline]
    pub fn get(&self, row: usize) -> Option<Impact> {
        let primitive = *self.primitives.get(row).filter(|&&primitive| primitive != NONE)?;
        Some(Impact {
            t: self.t.get(row)?,
            object: self.objects.get(row).copied().unwrap_or(0),
            instance: self.instances.get(row).copied().unwrap_or(0),
            primitive,
            overlapped: self.overlapped[row],
            normal: self.normals.row(row)?,
            point: self.points.row(row)?,
            face: self.faces[row],
        })
    }

    /// Each row's impact, or `None` for a miss.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<Impact>> + '_ {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Each row's time of impact; infinite for a miss.
    pub fn t(&self) -> &Floats {
        &self.t
    }

    /// Each row's primitive; [`NONE`] for a miss.
    pub fn primitives(&self) -> &[u32] {
        &self.primitives
    }

    /// Whether each row's mover overlaps something from the start.
    pub fn overlapped(&self) -> &[bool] {
        &self.overlapped
    }

    /// Each row's object, if the scene has more than one; [`NONE`] for a miss.
    pub fn objects(&self) -> Option<&[u32]> {
        self.naming.has_objects.then_some(&self.objects)
    }

    /// Each row's instance, if an object of the scene has instances; [`NONE`] for a miss.
    pub fn instances(&self) -> Option<&[u32]> {
        self.naming.has_instances.then_some(&self.instances)
    }

    /// Three coordinates of each row's point of contact; NaN for a miss.
    pub fn points(&self) -> &Floats {
        &self.points
    }

    /// Three components of each row's normal; NaN for a miss.
    pub fn normals(&self) -> &Floats {
        &self.normals
    }

    /// The face for each row; `None` unless a box was hit.
    pub fn faces(&self) -> &[Option<BoxFace>] {
        &self.faces
    }

    /// How the query ran.
    pub fn report(&self) -> Report {
        self.report
    }

    pub(crate) fn primitives_mut(&mut self) -> &mut [u32] {
        &mut self.primitives
    }

    /// Sizes the columns. The caller must then write every row.
    pub(crate) fn resize(
        &mut self,
        rows: usize,
        precision: Precision,
        naming: Naming,
    ) -> Result<ImpactsMut<'_>> {
        self.naming = naming;
        try_resize(&mut self.primitives, rows, NONE)?;
        try_resize(&mut self.overlapped, rows, false)?;
        try_resize(&mut self.faces, rows, None)?;
        Ok(ImpactsMut {
            t: self.t.resize(precision, rows)?,
            primitives: &mut self.primitives,
            overlapped: &mut self.overlapped,
            objects: column(naming.has_objects, &mut self.objects, rows, NONE)?,
            instances: column(naming.has_instances, &mut self.instances, rows, NONE)?,
            points: RowsMut(self.points.resize(precision, rows.saturating_mul(3))?),
            normals: RowsMut(self.normals.resize(precision, rows.saturating_mul(3))?),
            faces: &mut self.faces,
        })
    }
}

impl Spread for Impacts {
    fn spread(&mut self, skipped: &Skipped) -> Result<()> {
        self.resize(skipped.rows, self.t.precision(), self.naming)?;
        skipped.spread_floats(&mut self.t, f64::INFINITY);
        for names in [&mut self.objects, &mut self.instances, &mut self.primitives] {
            skipped.spread(names, NONE);
        }
        skipped.spread_floats(&mut self.points, f64::NAN);
        skipped.spread_floats(&mut self.normals, f64::NAN);
        skipped.spread(&mut self.overlapped, false);
        skipped.spread(&mut self.faces, None);
        Ok(())
    }
}

impl Buffer for Impacts {
    fn clear(&mut self) {
        [&mut self.t, &mut self.points, &mut self.normals].into_iter().for_each(Floats::clear);
        self.primitives.clear();
        self.overlapped.clear();
        self.objects.clear();
        self.instances.clear();
        self.faces.clear();
    }

    fn report_mut(&mut self) -> &mut Report {
        &mut self.report
    }
}

/// Some rows of [`Impacts`], to be written.
pub(crate) struct ImpactsMut<'a> {
    t: FloatsMut<'a>,
    primitives: &'a mut [u32],
    overlapped: &'a mut [bool],
    objects: Option<&'a mut [u32]>,
    instances: Option<&'a mut [u32]>,
    points: RowsMut<'a, 3>,
    normals: RowsMut<'a, 3>,
    faces: &'a mut [Option<BoxFace>],
}

impl ImpactsMut<'_> {
    /// Writes a row, with `t` rounded down.
    #[inline(always)]
    pub fn set(&mut self, row: usize, impact: Option<Impact>) {
        const MISS: Impact = Impact {
            t: f64::INFINITY,
            object: NONE,
            instance: NONE,
            primitive: NONE,
            overlapped: false,
            normal: [f64::NAN; 3],
            point: [f64::NAN; 3],
            face: None,
        };
        let impact = impact.unwrap_or(MISS);
        match &mut self.t {
            FloatsMut::F32(all) => {
                let nearest = impact.t as f32;
                all[row] = f32::from_bits(nearest.to_bits() - u32::from(impact.t < nearest.into()));
            }
            FloatsMut::F64(all) => all[row] = impact.t,
        }
        (self.primitives[row], self.overlapped[row]) = (impact.primitive, impact.overlapped);
        if let Some(objects) = &mut self.objects {
            objects[row] = impact.object;
        }
        if let Some(instances) = &mut self.instances {
            instances[row] = impact.instance;
        }
        self.points.0.set(row, impact.point);
        self.normals.0.set(row, impact.normal);
        self.faces[row] = impact.face;
    }
}

split_columns!(ImpactsMut {
    primitives,
    t,
    overlapped,
    objects,
    instances,
    points,
    normals,
    faces
});
