//! Hits, one by one and as columns.

use super::details::Details;
use super::{Buffer, Report, RowsMut, Skipped, Spread, column};
use crate::error::{Error, Result};
use crate::geom::{Floats, FloatsMut, NONE, Precision, Side};
use crate::memory::try_resize;
use crate::parallel::{Split, split_columns};
use crate::predicate::Surface;
use crate::primitive::BoxFace;
use crate::scene::{Name, NameColumns, Naming};
use crate::vector::Each;

/// One hit. Values that were computed in `f32` are widened exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The hit is at `origin + t·direction`.
    pub t: f64,
    /// The object's position in the scene; 0 for pairs.
    pub object: u32,
    /// The [instance](crate::Object::instances)'s row among its object's poses; 0 if the object has none.
    pub instance: u32,
    /// The primitive's row in its object, or among the pairs' primitives.
    pub primitive: u32,
    /// The side that was hit.
    pub side: Side,
    /// The point, if [`Details::POINT`] was asked for.
    pub point: Option<[f64; 3]>,
    /// The unit normal, outward or towards a triangle's front, if [`Details::NORMAL`] was asked for.
    pub normal: Option<[f64; 3]>,
    /// The weights of a triangle's second and third corner, if [`Details::UV`] was asked for.
    pub uv: Option<[f64; 2]>,
    /// A box's face, if [`Details::FACE`] was asked for.
    pub face: Option<BoxFace>,
}

impl Hit {
    /// With no details.
    #[inline(always)]
    pub(crate) fn plain(t: f64, Name { object, instance, primitive }: Name, side: Side) -> Self {
        let (point, normal, uv, face) = (None, None, None, None);
        Self { t, object, instance, primitive, side, point, normal, uv, face }
    }

    pub(crate) fn name(&self) -> Name {
        Name { object: self.object, instance: self.instance, primitive: self.primitive }
    }

    /// With these `details` of its `surface`.
    #[inline(always)]
    pub(crate) fn with(self, surface: &Surface, details: Details) -> Self {
        Self {
            point: details.contains(Details::POINT).then_some(surface.point),
            normal: details.contains(Details::NORMAL).then_some(surface.normal),
            uv: surface.uv.filter(|_| details.contains(Details::UV)),
            face: surface.face.filter(|_| details.contains(Details::FACE)),
            ..self
        }
    }

    /// As [`Hits`] of this precision would hold it.
    #[inline(always)]
    pub(crate) fn rounded(self, precision: Precision) -> Self {
        let round = |value: f64| precision.round(value);
        Self {
            t: round(self.t),
            point: self.point.map(|point| point.each(round)),
            normal: self.normal.map(|normal| normal.each(round)),
            uv: self.uv.map(|uv| uv.each(round)),
            ..self
        }
    }
}

/// A hit or a miss for each row, stored as columns.
#[derive(Clone, Debug, Default)]
pub struct Hits {
    t: Floats,
    primitives: Vec<u32>,
    fronts: Vec<bool>,
    objects: Vec<u32>,
    instances: Vec<u32>,
    points: Floats,
    normals: Floats,
    uvs: Floats,
    faces: Vec<Option<BoxFace>>,
    details: Details,
    naming: Naming,
    report: Report,
}

/// Which columns a query fills.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub precision: Precision,
    pub details: Details,
    pub naming: Naming,
}

impl Layout {
    #[inline(always)]
    pub fn has_details(self) -> bool {
        self.details != Details::NONE
    }

    /// The bytes of a row in all columns.
    pub fn row_bytes(self) -> usize {
        let has = |detail| usize::from(self.details.contains(detail));
        let numbers = 1 + 3 * has(Details::POINT) + 3 * has(Details::NORMAL) + 2 * has(Details::UV);
        let width = if self.precision == Precision::F32 { 4 } else { 8 };
        numbers * width + super::Nearby::item_bytes(self.naming) + 1 + has(Details::FACE)
    }

    /// Whether an `f32` filter's `t` is all that a hit needs.
    #[inline(always)]
    pub fn is_plain(self) -> bool {
        !self.has_details() && self.precision == Precision::F32
    }
}

impl Hits {
    /// The number of rows, hits and misses together.
    pub fn len(&self) -> usize {
        self.primitives.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.primitives.is_empty()
    }

    /// The hit in `row`: `None` for a miss, or if there is no such row.
    #[inline]
    pub fn get(&self, row: usize) -> Option<Hit> {
        let primitive = *self.primitives.get(row).filter(|&&primitive| primitive != NONE)?;
        Some(Hit {
            t: self.t.get(row)?,
            object: self.objects.get(row).copied().unwrap_or(0),
            instance: self.instances.get(row).copied().unwrap_or(0),
            primitive,
            side: Side::front_if(self.fronts[row]),
            point: self.points.row(row),
            normal: self.normals.row(row),
            uv: self.uvs.row(row).filter(|[u, _]| !u.is_nan()),
            face: self.faces.get(row).copied().flatten(),
        })
    }

    /// Each row's hit, or `None` for a miss.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<Hit>> + '_ {
        (0..self.len()).map(|row| self.get(row))
    }

    /// Each row's `t`: finite for a hit, infinite for a miss.
    pub fn t(&self) -> &Floats {
        &self.t
    }

    /// Each row's primitive; [`NONE`] for a miss.
    pub fn primitives(&self) -> &[u32] {
        &self.primitives
    }

    /// Whether each row is a hit on the front.
    pub fn fronts(&self) -> &[bool] {
        &self.fronts
    }

    /// Each row's object, unless the scene has only object 0; [`NONE`] for a miss.
    pub fn objects(&self) -> Option<&[u32]> {
        self.naming.has_objects.then_some(&self.objects)
    }

    /// Each row's instance, if an object of the scene has instances; [`NONE`] for a miss.
    pub fn instances(&self) -> Option<&[u32]> {
        self.naming.has_instances.then_some(&self.instances)
    }

    /// Three coordinates for each row, if asked for; NaN for a miss.
    pub fn points(&self) -> Option<&Floats> {
        self.details.contains(Details::POINT).then_some(&self.points)
    }

    /// Three components for each row, if asked for; NaN for a miss.
    pub fn normals(&self) -> Option<&Floats> {
        self.details.contains(Details::NORMAL).then_some(&self.normals)
    }

    /// Two weights for each row, if asked for; NaN unless a triangle was hit.
    pub fn uvs(&self) -> Option<&Floats> {
        self.details.contains(Details::UV).then_some(&self.uvs)
    }

    /// The face for each row, if asked for; `None` unless a box was hit.
    pub fn faces(&self) -> Option<&[Option<BoxFace>]> {
        self.details.contains(Details::FACE).then_some(&self.faces)
    }

    /// How the query ran.
    pub fn report(&self) -> Report {
        self.report
    }

    /// As [`resize`](Self::resize), for [`set`](Self::set). It is quick if nothing changes.
    #[inline(always)]
    pub(crate) fn reshape(&mut self, rows: usize, layout: Layout) -> Result<()> {
        let is_same = (self.len(), self.t.precision(), self.details, self.naming)
            == (rows, layout.precision, layout.details, layout.naming);
        if is_same { Ok(()) } else { self.resize(rows, layout).map(drop) }
    }

    /// Writes a row, whose `hit` has the details that there are columns for.
    #[inline(always)]
    pub(crate) fn set(&mut self, row: usize, hit: Option<Hit>) {
        let hit = hit.unwrap_or(Hit::plain(f64::INFINITY, Name::NONE, Side::Back));
        self.t.view_mut().set(row, [hit.t]);
        (self.primitives[row], self.fronts[row]) = (hit.primitive, hit.side == Side::Front);
        if self.naming.has_objects {
            self.objects[row] = hit.object;
        }
        if self.naming.has_instances {
            self.instances[row] = hit.instance;
        }
        if self.details.contains(Details::POINT) {
            self.points.view_mut().set(row, hit.point.unwrap_or([f64::NAN; 3]));
        }
        if self.details.contains(Details::NORMAL) {
            self.normals.view_mut().set(row, hit.normal.unwrap_or([f64::NAN; 3]));
        }
        if self.details.contains(Details::UV) {
            self.uvs.view_mut().set(row, hit.uv.unwrap_or([f64::NAN; 2]));
        }
        if self.details.contains(Details::FACE) {
            self.faces[row] = hit.face;
        }
    }

    pub(crate) fn primitives_mut(&mut self) -> &mut [u32] {
        &mut self.primitives
    }

    /// Sizes the columns. The caller must then write every row.
    pub(crate) fn resize(&mut self, rows: usize, layout: Layout) -> Result<HitsMut<'_>> {
        let Layout { precision, details, naming } = layout;
        (self.details, self.naming) = (details, naming);
        let wants = |detail| details.contains(detail);
        try_resize(&mut self.primitives, rows, NONE)?;
        try_resize(&mut self.fronts, rows, false)?;
        Ok(HitsMut {
            t: self.t.resize(precision, rows)?,
            primitives: &mut self.primitives,
            fronts: &mut self.fronts,
            objects: column(naming.has_objects, &mut self.objects, rows, NONE)?,
            instances: column(naming.has_instances, &mut self.instances, rows, NONE)?,
            points: RowsMut::of(wants(Details::POINT), &mut self.points, precision, rows)?,
            normals: RowsMut::of(wants(Details::NORMAL), &mut self.normals, precision, rows)?,
            uvs: RowsMut::of(wants(Details::UV), &mut self.uvs, precision, rows)?,
            faces: column(wants(Details::FACE), &mut self.faces, rows, None)?,
            has_details: layout.has_details(),
        })
    }
}

impl Spread for Hits {
    fn spread(&mut self, skipped: &Skipped) -> Result<()> {
        let Self { details, naming, .. } = *self;
        self.resize(skipped.rows, Layout { precision: self.t.precision(), details, naming })?;
        skipped.spread_floats(&mut self.t, f64::INFINITY);
        for names in [&mut self.objects, &mut self.instances, &mut self.primitives] {
            skipped.spread(names, NONE);
        }
        for values in [&mut self.points, &mut self.normals, &mut self.uvs] {
            skipped.spread_floats(values, f64::NAN);
        }
        skipped.spread(&mut self.fronts, false);
        skipped.spread(&mut self.faces, None);
        Ok(())
    }
}

impl Buffer for Hits {
    fn clear(&mut self) {
        [&mut self.t, &mut self.points, &mut self.normals, &mut self.uvs]
            .into_iter()
            .for_each(Floats::clear);
        self.primitives.clear();
        self.fronts.clear();
        self.objects.clear();
        self.instances.clear();
        self.faces.clear();
    }

    fn report_mut(&mut self) -> &mut Report {
        &mut self.report
    }
}

/// Some rows of [`Hits`], to be written.
pub(crate) struct HitsMut<'a> {
    pub t: FloatsMut<'a>,
    pub primitives: &'a mut [u32],
    pub fronts: &'a mut [bool],
    pub objects: Option<&'a mut [u32]>,
    pub instances: Option<&'a mut [u32]>,
    pub points: Option<RowsMut<'a, 3>>,
    pub normals: Option<RowsMut<'a, 3>>,
    pub uvs: Option<RowsMut<'a, 2>>,
    pub faces: Option<&'a mut [Option<BoxFace>]>,
    /// Whether each row also needs [`set_surface`](Self::set_surface).
    pub has_details: bool,
}

impl<'a> HitsMut<'a> {
    /// As [`Layout::is_plain`].
    pub fn is_plain(&self) -> bool {
        !self.has_details && self.t.precision() == Precision::F32
    }

    /// With no other columns.
    #[cfg(feature = "simd")]
    pub fn plain(t: &'a mut [f32], primitives: &'a mut [u32], fronts: &'a mut [bool]) -> Self {
        let (objects, instances, points, normals, uvs, faces) = Default::default();
        let (t, has_details) = (FloatsMut::F32(t), false);
        Self { t, primitives, fronts, objects, instances, points, normals, uvs, faces, has_details }
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, t: f64, name: Name, side: Side) {
        self.t.set(row, [t]);
        self.primitives[row] = name.primitive;
        self.fronts[row] = side == Side::Front;
        if let Some(objects) = &mut self.objects {
            objects[row] = name.object;
        }
        if let Some(instances) = &mut self.instances {
            instances[row] = name.instance;
        }
    }

    /// Those that have been written, from row `first` on.
    #[inline(always)]
    pub fn names(&self, first: usize) -> NameColumns<'_> {
        NameColumns {
            objects: self.objects.as_ref().map(|all| &all[first..]),
            instances: self.instances.as_ref().map(|all| &all[first..]),
            primitives: &self.primitives[first..],
        }
    }

    #[inline(always)]
    pub fn set_surface(&mut self, row: usize, surface: &Surface) {
        if let Some(RowsMut(points)) = &mut self.points {
            points.set(row, surface.point);
        }
        if let Some(RowsMut(normals)) = &mut self.normals {
            normals.set(row, surface.normal);
        }
        if let Some(RowsMut(uvs)) = &mut self.uvs {
            uvs.set(row, surface.uv.unwrap_or([f64::NAN; 2]));
        }
        if let Some(faces) = &mut self.faces {
            faces[row] = surface.face;
        }
    }

    /// Writes a row, whose `hit` has the details that there are columns for.
    #[cfg(feature = "gpu")]
    pub fn set_hit(&mut self, row: usize, hit: Option<Hit>) {
        let Some(hit @ Hit { point, normal, uv, face, .. }) = hit else {
            return self.set_miss(row);
        };
        self.set(row, hit.t, hit.name(), hit.side);
        self.set_surface(
            row,
            &Surface {
                point: point.unwrap_or_default(),
                normal: normal.unwrap_or_default(),
                uv,
                face,
            },
        );
    }

    #[inline(always)]
    pub fn set_miss(&mut self, row: usize) {
        self.set(row, f64::INFINITY, Name::NONE, Side::Back);
        if self.has_details {
            let nowhere = [f64::NAN; 3];
            self.set_surface(
                row,
                &Surface { point: nowhere, normal: nowhere, uv: None, face: None },
            );
        }
    }
}

split_columns!(HitsMut { primitives, t, fronts, objects, instances, points, normals, uvs, faces; has_details });

/// Every crossing of every ray, as offsets into flat columns.
#[derive(Clone, Debug, Default)]
pub struct Crossings {
    /// Empty until a query has succeeded.
    offsets: Vec<usize>,
    hits: Hits,
}

impl Crossings {
    /// The number of rays.
    pub fn len(&self) -> usize {
        self.offsets().len() - 1
    }

    /// Whether there are no rays.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The crossings of ray `i` are the rows `offsets[i]..offsets[i + 1]` of [`hits`](Self::hits).
    pub fn offsets(&self) -> &[usize] {
        if self.offsets.is_empty() { &[0] } else { &self.offsets }
    }

    /// The crossings, ray after ray. No row is a miss.
    pub fn hits(&self) -> &Hits {
        &self.hits
    }

    /// The crossings of one ray, nearest first; none if there is no such ray.
    pub fn of_ray(&self, ray: usize) -> impl Iterator<Item = Hit> + '_ {
        let rows = if ray < self.len() { self.offsets[ray]..self.offsets[ray + 1] } else { 0..0 };
        rows.filter_map(|row| self.hits.get(row))
    }

    /// How the query ran.
    pub fn report(&self) -> Report {
        self.hits.report
    }

    /// How many crossings of this layout it holds, and so needs no new memory for.
    pub(crate) fn room(&self, Layout { precision, details, naming }: Layout) -> usize {
        let is_same = (self.hits.t.precision(), self.hits.details, self.hits.naming)
            == (precision, details, naming);
        if is_same { self.hits.len() } else { 0 }
    }

    /// Makes room for exactly these numbers of crossings.
    pub(crate) fn resize(&mut self, counts: &[u32], layout: Layout) -> Result<CrossingsMut<'_>> {
        try_resize(&mut self.offsets, counts.len() + 1, 0)?;
        for (ray, &count) in counts.iter().enumerate() {
            let end = self.offsets[ray].checked_add(count as usize);
            self.offsets[ray + 1] =
                end.ok_or_else(|| Error::TooLarge("too many crossings".into()))?;
        }
        let hits = self.hits.resize(self.offsets[counts.len()], layout)?;
        Ok(CrossingsMut { offsets: &self.offsets, hits })
    }
}

impl Spread for Crossings {
    fn spread(&mut self, skipped: &Skipped) -> Result<()> {
        skipped.spread_lists(&mut self.offsets, 1)
    }
}

impl Buffer for Crossings {
    fn clear(&mut self) {
        self.offsets.clear();
        self.hits.clear();
    }

    fn report_mut(&mut self) -> &mut Report {
        &mut self.hits.report
    }
}

/// The crossings of some rays, to be written.
pub(crate) struct CrossingsMut<'a> {
    offsets: &'a [usize],
    pub hits: HitsMut<'a>,
}

impl CrossingsMut<'_> {
    /// The rows of `hits` that belong to `ray`.
    pub fn rows_of(&self, ray: usize) -> std::ops::Range<usize> {
        self.offsets[ray] - self.offsets[0]..self.offsets[ray + 1] - self.offsets[0]
    }
}

impl Split for CrossingsMut<'_> {
    type Reborrowed<'s>
        = CrossingsMut<'s>
    where
        Self: 's;
    fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    fn split_at(self, ray: usize) -> (Self, Self) {
        let (head, tail) = self.hits.split_at(self.offsets[ray] - self.offsets[0]);
        (
            Self { offsets: &self.offsets[..=ray], hits: head },
            Self { offsets: &self.offsets[ray..], hits: tail },
        )
    }

    fn reborrow(&mut self) -> CrossingsMut<'_> {
        CrossingsMut { offsets: self.offsets, hits: self.hits.reborrow() }
    }
}
