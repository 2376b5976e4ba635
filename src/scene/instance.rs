//! An object's geometry where its transform puts it: what exact decisions are made from.

use std::sync::Arc;

use super::geometry::Geometry;
use super::object::{Object, What};
use crate::error::{Error, Result, check_finite};
use crate::geom::{Floats, Precision, Real, Scalars, Transform};
use crate::primitive::{Aabb, Kind, Primitive, Shape, Triangle, with_kind, with_shape};
use crate::vector::{Each, Vec3};

/// Cloning shares the arrays.
#[derive(Clone, Debug)]
pub(super) struct Instance {
    pub geometry: Geometry,
    pub mask: u32,
    /// Whether the transform mirrors, so that each triangle's last two corners are swapped.
    pub mirrored: bool,
    transform: Option<Transform>,
    /// The geometry's numbers after the transform.
    pub placed: Arc<Floats>,
}

impl Instance {
    pub fn new(object: &Object) -> Result<Self> {
        Self::place(Geometry::new(&object.source)?, object.transform, object.mask)
    }

    pub fn changed(&self, what: &What) -> Result<Self> {
        let (geometry, transform) = match *what {
            What::Mask(mask) => return Ok(Self { mask, ..self.clone() }),
            What::Transform(transform) => (self.geometry.clone(), Some(transform)),
            What::Vertices(vertices) => (self.geometry.with_vertices(&vertices)?, self.transform),
            What::Centers(centers) => (self.geometry.with_centers(centers)?, self.transform),
            What::Shapes(shapes) => (self.geometry.with_shapes(&shapes)?, self.transform),
        };
        Self::place(geometry, transform, self.mask)
    }

    fn place(geometry: Geometry, transform: Option<Transform>, mask: u32) -> Result<Self> {
        let Some(map) = &transform else {
            return Ok(Self {
                placed: geometry.numbers.clone(),
                geometry,
                mask,
                mirrored: false,
                transform,
            });
        };
        let refuse = |problem| Error::argument("transform", problem);
        if !map.is_finite() {
            return Err(refuse("has a number that is not finite"));
        }
        let mut placed = vec![0.0; geometry.numbers.len()];
        Scalars::from(&*geometry.numbers).gather(0, &mut placed);
        with_kind!(geometry.kind, P => P::transform(&mut placed, map)).map_err(refuse)?;
        for (row, numbers) in placed.chunks(geometry.row_width()).enumerate() {
            check_finite(numbers, "transformed coordinates", row)?;
        }
        let (placed, mirrored) = (Arc::new(Floats::F64(placed)), map.orientation().is_lt());
        Ok(Self { geometry, mask, mirrored, transform, placed })
    }

    /// Whether at most their masks differ.
    pub fn shares_coordinates(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.placed, &other.placed)
    }

    pub fn precision(&self) -> Precision {
        self.placed.precision()
    }

    #[inline(always)]
    pub fn shape(&self, primitive: usize) -> Shape {
        match &*self.placed {
            Floats::F32(numbers) => self.shape_in(numbers, primitive),
            Floats::F64(numbers) => self.shape_in(numbers, primitive),
        }
    }

    #[inline(always)]
    fn shape_in<T: Real>(&self, numbers: &[T], primitive: usize) -> Shape {
        if self.geometry.kind != Kind::Triangle {
            let row = &numbers[primitive * self.geometry.kind.width()..];
            return self.geometry.kind.assemble(|at| row[at].into());
        }
        let [a, b, c] = self.geometry.corner_rows(primitive);
        let (b, c) = if self.mirrored { (c, b) } else { (b, c) };
        let points: &[[T; 3]] = numbers.as_chunks().0;
        Triangle::new(points[a], points[b], points[c]).into()
    }

    /// Writes a column for each number of these triangles, and their [rows](Geometry::corner_rows).
    #[cfg(feature = "simd")]
    #[inline(always)]
    pub fn gather_triangles<const N: usize>(
        &self,
        triangles: &[u32],
        columns: &mut [[f64; N]; 9],
        rows: &mut [[u32; 3]; N],
    ) {
        #[inline(always)]
        fn copy<T: Real, const N: usize>(
            all: &[T],
            rows: &[[u32; 3]],
            columns: &mut [[f64; N]; 9],
        ) {
            for (at, rows) in rows.iter().enumerate().take(N) {
                for (corner, &row) in rows.iter().enumerate() {
                    for (axis, number) in
                        all.as_chunks::<3>().0[row as usize].into_iter().enumerate()
                    {
                        columns[3 * corner + axis][at] = number.into();
                    }
                }
            }
        }
        // Two short loops, so that the cache misses of each overlap.
        for (rows, &triangle) in rows.iter_mut().zip(triangles) {
            let [a, b, c] = self.geometry.corner_rows(triangle as usize);
            *rows = if self.mirrored { [a, c, b] } else { [a, b, c] }.each(|row| row as u32);
        }
        match &*self.placed {
            Floats::F32(all) => copy(all, &rows[..triangles.len()], columns),
            Floats::F64(all) => copy(all, &rows[..triangles.len()], columns),
        }
    }

    /// The vertices of triangles.
    pub fn points(&self) -> impl Iterator<Item = Vec3> {
        (0..).map_while(|row| self.placed.row(row))
    }

    /// The bounds of the primitives: rounded for spheres, and always finite.
    pub fn bounds(&self) -> Option<Aabb> {
        if self.geometry.kind == Kind::Triangle {
            let points = self.points().enumerate().filter(|&(row, _)| self.geometry.is_used(row));
            return points.map(|(_, at)| Aabb { min: at, max: at }).reduce(Aabb::union);
        }
        let bounds = |primitive| {
            let (core, radius) = with_shape!(self.shape(primitive), it => it.core_bounds());
            let grown = |at: f64, step: f64| {
                if radius > 0.0 { (at + step).clamp(f64::MIN, f64::MAX) } else { at }
            };
            Aabb {
                min: core.min.each(|at| grown(at, -radius)),
                max: core.max.each(|at| grown(at, radius)),
            }
        };
        (0..self.geometry.len()).map(bounds).reduce(Aabb::union)
    }

    pub fn heap_bytes(&self) -> usize {
        self.geometry.heap_bytes() + self.transform.map_or(0, |_| self.placed.heap_bytes())
    }
}
