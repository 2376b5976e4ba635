//! An object's geometry as its trees hold it: what exact decisions are made from.

use std::sync::{Arc, OnceLock};

use super::cell::MOST_CUTS;
use super::edges::{BoundaryEdge, boundary_edges, components};
use super::geometry::Geometry;
use super::group::Group;
use super::members::Member;
use super::{Boundary, EdgeCounts};
use crate::error::{Error, Heed, Result, check_finite};
use crate::geom::{Floats, Precision, Real, Scalars, Transform};
use crate::memory;
use crate::parallel::{Lazy, cached};
use crate::primitive::{Aabb, Kind, Primitive, Shape, Triangle, with_kind};
use crate::vector::{Vec3, max, max_abs};

/// Geometry, with a transform perhaps applied to its numbers. Cloning shares the arrays.
#[derive(Clone, Debug)]
pub(super) struct Baked {
    pub geometry: Geometry,
    /// The geometry's numbers after the transform.
    pub numbers: Arc<Floats>,
    /// Whether the transform mirrors, so that each triangle's last two corners are swapped.
    pub mirrored: bool,
    /// Those of the primitives: rounded for spheres, and always finite.
    pub bounds: Option<Aabb>,
    /// The greatest magnitude of its numbers and bounds. Vertices that no face has count too.
    pub reach: f64,
    derived: Arc<Derived>,
}

/// What is worked out when a query first needs it.
#[derive(Debug, Default)]
struct Derived {
    edges: Lazy<(Vec<BoundaryEdge>, EdgeCounts)>,
    boundary: Lazy<Boundary>,
    components: Lazy<Vec<u32>>,
    alone: OnceLock<Group>,
}

impl Baked {
    pub fn new(geometry: Geometry, transform: Option<&Transform>) -> Result<Self> {
        let (numbers, mirrored) = match transform {
            Some(map) => {
                let numbers = transformed(&geometry, map)?;
                (Arc::new(numbers), map.orientation().is_lt())
            }
            None => (geometry.numbers.clone(), false),
        };
        let baked =
            Self { geometry, numbers, mirrored, bounds: None, reach: 0.0, derived: Arc::default() };
        let (bounds, reach) = baked.measure();
        Ok(Self { bounds, reach, ..baked })
    }

    /// Whether a further transform leaves every number finite.
    pub fn stays_finite(&self, map: &Transform) -> bool {
        let (mut block, len) = (vec![0.0; 64 * self.geometry.row_width()], self.numbers.len());
        map.is_finite()
            && (0..len).step_by(block.len()).all(|start| {
                block.truncate(len - start);
                Scalars::from(&*self.numbers).gather(start, &mut block);
                with_kind!(self.geometry.kind, P => P::transform(&mut block, map)).is_ok()
                    && block.iter().all(|it| it.is_finite())
            })
    }

    pub fn has_transform(&self) -> bool {
        !Arc::ptr_eq(&self.numbers, &self.geometry.numbers)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.numbers, &other.numbers)
    }

    pub fn is_closed(&self) -> memory::Result<bool> {
        Ok(self.edge_counts()?.open == 0)
    }

    #[inline]
    fn edges(&self) -> memory::Result<&(Vec<BoundaryEdge>, EdgeCounts)> {
        self.derived.edges.get(|| {
            let all = boundary_edges(self)?;
            let open = all.iter().filter(|it| it.is_open()).count();
            let inconsistent = all.iter().filter(|it| it.is_inconsistent()).count();
            Ok((all, EdgeCounts { open, inconsistent }))
        })
    }

    #[inline]
    pub fn boundary_edges(&self) -> memory::Result<&[BoundaryEdge]> {
        Ok(&self.edges()?.0)
    }

    pub fn edge_counts(&self) -> memory::Result<EdgeCounts> {
        Ok(self.edges()?.1)
    }

    pub fn boundary(&self) -> memory::Result<&Boundary> {
        self.derived.boundary.get(|| Boundary::of(self))
    }

    /// As [`components`].
    pub fn components(&self) -> memory::Result<&[u32]> {
        Ok(self.derived.components.get(|| components(self))?)
    }

    /// A group that has it alone.
    pub fn alone(&self, heed: Heed) -> Result<&Group> {
        cached(&self.derived.alone, || {
            // The member must not share what holds its group, or neither would be freed.
            let baked = Self { derived: Arc::default(), ..self.clone() };
            Group::new(
                vec![Member { object: 0, mask: u32::MAX, baked, has_left: false }],
                MOST_CUTS,
                heed,
            )
        })
    }

    pub fn precision(&self) -> Precision {
        self.numbers.precision()
    }

    #[inline(always)]
    pub fn shape(&self, primitive: usize) -> Shape {
        match &*self.numbers {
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
            *rows = if self.mirrored { [a, c, b] } else { [a, b, c] }.map(|row| row as u32);
        }
        match &*self.numbers {
            Floats::F32(all) => copy(all, &rows[..triangles.len()], columns),
            Floats::F64(all) => copy(all, &rows[..triangles.len()], columns),
        }
    }

    /// The vertices of triangles.
    pub fn points(&self) -> impl Iterator<Item = Vec3> {
        (0..).map_while(|row| self.numbers.row(row))
    }

    /// Its bounds and its reach.
    fn measure(&self) -> (Option<Aabb>, f64) {
        let mut unused = 0.0;
        let bounds = if self.geometry.kind == Kind::Triangle {
            let points = self.points().enumerate().filter(|&(row, at)| {
                let is_used = self.geometry.is_used(row);
                unused = if is_used { unused } else { max(max_abs(at), unused) };
                is_used
            });
            points.map(|(_, at)| Aabb { min: at, max: at }).reduce(Aabb::union)
        } else {
            (0..self.geometry.len())
                .map(|primitive| self.shape(primitive).bounds())
                .reduce(Aabb::union)
        };
        (bounds, max(bounds.map_or(0.0, |it| max_abs(it.reach())), unused))
    }

    pub fn heap_bytes(&self) -> usize {
        let own = if self.has_transform() { self.numbers.heap_bytes() } else { 0 };
        self.geometry.heap_bytes() + own
    }
}

/// The `geometry`'s numbers under `map`.
fn transformed(geometry: &Geometry, map: &Transform) -> Result<Floats> {
    let refuse = |problem| Error::argument("transform", problem);
    if !map.is_finite() {
        return Err(refuse("has a number that is not finite"));
    }
    let mut table = memory::filled(0.0, geometry.numbers.len())?;
    Scalars::from(&*geometry.numbers).gather(0, &mut table);
    with_kind!(geometry.kind, P => P::transform(&mut table, map)).map_err(refuse)?;
    for (row, numbers) in table.chunks(geometry.row_width()).enumerate() {
        check_finite(numbers, "transformed coordinates", row)?;
    }
    Ok(Floats::F64(table))
}
