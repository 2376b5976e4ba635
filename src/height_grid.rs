//! A terrain from heights in rows and columns.

use crate::error::{Error, Fault, Result, check_finite};
use crate::geom::{FloatsRef, Real};
use crate::memory;
use crate::pages::prepare_for_writing;
use crate::query::Monitor;
use crate::scene::Object;

/// Stands for the vertex of a cell that has no height.
const ABSENT: u32 = u32::MAX;

/// Heights in rows and columns, such as an elevation model, with their place on a map.
///
/// ```
/// use bulkcast::{HeightGrid, Rays, Scene};
///
/// let heights = [100.0_f32, 100.0, -9999.0, 102.0, 102.0, 102.0];
/// let grid = HeightGrid::new(&heights, 3).at([500_000.0, 4_000_010.0], [10.0, -10.0]);
/// let terrain = grid.no_data(-9999.0).mesh()?;
/// assert_eq!((terrain.vertices.len(), terrain.triangles.len()), (5, 3));
///
/// let scene = Scene::mesh(&terrain.vertices, &terrain.triangles)?;
/// let hits = scene.closest(&Rays::new(&[[500_002.0, 4_000_005.0, 200.0]], [0.0, 0.0, -1.0]))?;
/// assert_eq!(hits.get(0).map(|hit| hit.t.round()), Some(99.0));
/// # Ok::<(), bulkcast::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct HeightGrid<'a> {
    heights: FloatsRef<'a>,
    columns: usize,
    place: Place<'a>,
    no_data: f64,
    monitor: Option<&'a Monitor>,
}

#[derive(Clone, Copy, Debug)]
enum Place<'a> {
    /// With the name of the argument that gave the steps.
    Affine([[f64; 3]; 2], &'static str),
    Axes(&'a [f64], &'a [f64]),
}

/// The surface through the heights of a [`HeightGrid`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Terrain {
    /// One for each cell that has a height, row by row.
    pub vertices: Vec<[f64; 3]>,
    /// They face up. Four neighbouring cells give two, or one if only three have a height.
    pub triangles: Vec<[u32; 3]>,
}

impl Terrain {
    /// The terrain as an object to build a scene from.
    pub fn object(&self) -> Object<'_> {
        Object::mesh(&self.vertices, &self.triangles)
    }
}

impl<'a> HeightGrid<'a> {
    /// Takes one row of `columns` heights after another. NaN means that a cell has none.
    ///
    /// Until the grid is placed, x is a cell's column and y is its row.
    pub fn new<T: Real>(heights: &'a [T], columns: usize) -> Self {
        let place = Place::Affine([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], "steps");
        Self { heights: T::erase(heights), columns, place, no_data: f64::NAN, monitor: None }
    }

    /// Puts the first height at `origin`. From column to column x changes by `steps[0]`, and from
    /// row to row y changes by `steps[1]`, which is negative if the first row is the northernmost.
    pub fn at(self, origin: [f64; 2], steps: [f64; 2]) -> Self {
        let matrix = [[steps[0], 0.0, origin[0]], [0.0, steps[1], origin[1]]];
        Self { place: Place::Affine(matrix, "steps"), ..self }
    }

    /// Gives each column its x and each row its y. Each axis ascends or descends, by any steps.
    pub fn axes(self, x: &'a [f64], y: &'a [f64]) -> Self {
        Self { place: Place::Axes(x, y), ..self }
    }

    /// Places a grid that is turned or sheared: (x, y) is `matrix` times (column, row, 1).
    pub fn transform(self, matrix: [[f64; 3]; 2]) -> Self {
        Self { place: Place::Affine(matrix, "transform"), ..self }
    }

    /// Cells with this value have no height either. For `f32` heights it is rounded to `f32`.
    pub fn no_data(self, value: f64) -> Self {
        Self { no_data: value, ..self }
    }

    /// Lets another thread stop [`mesh`](Self::mesh).
    pub fn monitor(self, monitor: &'a Monitor) -> Self {
        Self { monitor: Some(monitor), ..self }
    }

    /// Joins the heights by triangles. Unless the grid is turned, a square is cut from its corner
    /// of least x and y to the opposite one, so the order of rows and columns does not matter.
    pub fn mesh(&self) -> Result<Terrain> {
        match self.heights {
            FloatsRef::F32(heights) => self.mesh_of(heights),
            FloatsRef::F64(heights) => self.mesh_of(heights),
        }
    }

    fn mesh_of<T: Real>(&self, heights: &[T]) -> Result<Terrain> {
        let columns = self.columns;
        if heights.is_empty() {
            return Ok(Terrain::default());
        }
        if !heights.len().is_multiple_of(columns) {
            let problem = format!("is {columns}, but there are {} heights", heights.len());
            return Err(Error::argument("columns", problem));
        }
        let rows = heights.len() / columns;
        let is_mirrored = self.place.is_mirrored(columns, rows)?;
        let no_data: f64 = T::PRECISION.round(self.no_data);
        let is_height = |value: f64| !value.is_nan() & (value != no_data);
        let count = heights.iter().filter(|&&value| is_height(value.into())).count();
        if count >= 1 << 31 {
            return Err(Error::TooLarge(format!("{count} heights give 2³² triangles or more")));
        }
        let mut vertices = memory::with_capacity(count)?;
        let mut triangles = memory::with_capacity(2 * count.min((rows - 1) * (columns - 1)))?;
        prepare_for_writing(vertices.spare_capacity_mut());
        prepare_for_writing(triangles.spare_capacity_mut());
        let mut previous = memory::filled(ABSENT, columns)?;
        let mut current = memory::filled(ABSENT, columns)?;
        for (row, heights) in heights.chunks_exact(columns).enumerate() {
            self.monitor.map_or(Ok(()), |monitor| monitor.advance(0))?;
            for (column, (&height, index)) in heights.iter().zip(&mut current).enumerate() {
                let z: f64 = height.into();
                *index = ABSENT;
                if is_height(z) {
                    if z.is_infinite() {
                        return Err(Fault::NotFinite(z).at("heights", row));
                    }
                    let [x, y] = self.place.of(column, row);
                    *index = vertices.len() as u32;
                    vertices.push([x, y, z]);
                }
            }
            let (near, far) =
                if is_mirrored { (&current, &previous) } else { (&previous, &current) };
            join(near, far, &mut triangles);
            std::mem::swap(&mut previous, &mut current);
        }
        Ok(Terrain { vertices, triangles })
    }
}

/// Adds the triangles between two rows of vertices. Seen along them, `far` is on the left.
fn join(near: &[u32], far: &[u32], triangles: &mut Vec<[u32; 3]>) {
    for (near, far) in near.windows(2).zip(far.windows(2)) {
        let [a, b, c, d] = [near[0], near[1], far[1], far[0]];
        match [a, b, c, d].map(|corner| corner != ABSENT) {
            [true, true, true, true] => triangles.extend([[a, b, c], [a, c, d]]),
            [false, true, true, true] => triangles.push([b, c, d]),
            [true, false, true, true] => triangles.push([a, c, d]),
            [true, true, false, true] => triangles.push([a, b, d]),
            [true, true, true, false] => triangles.push([a, b, c]),
            _ => {}
        }
    }
}

impl Place<'_> {
    #[inline(always)]
    fn of(&self, column: usize, row: usize) -> [f64; 2] {
        match self {
            Self::Affine(matrix, _) => matrix.map(|[across, down, origin]| {
                origin + (across * column as f64 + down * row as f64)
            }),
            Self::Axes(x, y) => [x[column], y[row]],
        }
    }

    /// Whether the turn from rising columns to rising rows is clockwise. Cells must lie apart.
    fn is_mirrored(&self, columns: usize, rows: usize) -> Result<bool> {
        let (matrix, name) = match *self {
            Self::Axes(x, y) => return Ok(descends(x, "x", columns)? != descends(y, "y", rows)?),
            Self::Affine(matrix, name) => (matrix, name),
        };
        let reach = matrix.map(|[across, down, origin]| {
            origin.abs() + (across * columns as f64).abs() + (down * rows as f64).abs()
        });
        if !reach.iter().all(|reach| reach.is_finite()) {
            return Err(Error::argument(name, "and the origin must give finite coordinates"));
        }
        // In units of the largest coordinates, so that rounding moves a cell by a few ε at most.
        let [[a, b], [c, d]] = [0, 1].map(|axis| [0, 1].map(|by| matrix[axis][by] / reach[axis]));
        let area = a * d - b * c;
        let [across, down] = [a.abs() + c.abs(), b.abs() + d.abs()];
        if area.abs() > 16.0 * f64::EPSILON * across.max(down) {
            return Ok(area < 0.0);
        }
        Err(Error::argument(name, "must set the cells apart, by more than rounding"))
    }
}

fn descends(axis: &[f64], array: &'static str, expected: usize) -> Result<bool> {
    if axis.len() != expected {
        return Err(Error::Length { array, expected, found: axis.len() });
    }
    (0..axis.len()).try_for_each(|at| check_finite(&axis[at..=at], array, at))?;
    let descends = axis.len() > 1 && axis[1] < axis[0];
    let is_out_of_order = |pair: &[f64]| pair[0] == pair[1] || (pair[1] < pair[0]) != descends;
    match axis.windows(2).position(is_out_of_order) {
        None => Ok(descends),
        Some(at) => {
            let (before, value) = (axis[at], axis[at + 1]);
            let problem =
                format!("must ascend or descend throughout, but {value} follows {before}");
            Err(Error::argument(array, problem))
        }
    }
}
