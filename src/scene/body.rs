//! One object's checked copy of the caller's numbers: what exact decisions are made from.

use std::sync::Arc;

use super::object::{Object, Source, What};
use super::picked::PickedPoints;
use crate::bits::SetBits;
use crate::error::{Error, Result, check_finite, check_index};
use crate::geom::{
    Aabb, Floats, FloatsMut, Kind, Points, Precision, Real, Scalars, Shape, Shapes, Transform,
    Triangle, common_len,
};
use crate::vector::{Vec3, max, min};

/// Cloning shares the arrays.
#[derive(Clone, Debug)]
pub(crate) struct Body {
    pub kind: Kind,
    pub mask: u32,
    /// Whether the transform mirrors, so that each triangle's last two corners are swapped.
    pub mirrored: bool,
    /// Row-major: a mesh's vertices, or else the primitives.
    given: Arc<Floats>,
    /// `given` after the transform.
    placed: Arc<Floats>,
    transform: Option<Transform>,
    pub(super) topology: Option<Arc<Topology>>,
}

#[derive(Debug)]
pub(super) struct Topology {
    pub faces: Vec<[u32; 3]>,
    /// Which vertices a face names. The others must not stretch the scene's bounds.
    used: Vec<bool>,
}

impl Body {
    pub(super) fn new(object: &Object) -> Result<Self> {
        let (kind, given, topology) = match object.source {
            Source::Mesh { vertices, faces } => {
                let given = copy_vertices(&vertices)?;
                let topology = Topology::new(faces, given.len() / 3)?;
                (Kind::Triangle, given, Some(Arc::new(topology)))
            }
            Source::Shapes(shapes) => (shapes.kind, copy_shapes(&shapes)?, None),
        };
        let (given, Object { transform, mask, .. }) = (Arc::new(given), *object);
        Self { kind, mask, mirrored: false, placed: given.clone(), given, transform, topology }
            .place()
    }

    pub(super) fn changed(&self, what: &What) -> Result<Self> {
        let refuse = |name, needs| Err(Error::argument(name, format!("can only change {needs}")));
        let rows = Some(self.given.len() / self.row_width());
        let (array, given) = match *what {
            What::Mask(mask) => return Ok(Self { mask, ..self.clone() }),
            What::Transform(to) => return Self { transform: Some(to), ..self.clone() }.place(),
            What::Vertices(_) if self.topology.is_none() => return refuse("vertices", "a mesh"),
            What::Vertices(vertices) => ("vertices", copy_vertices(&vertices)?),
            What::Centers(_) if self.kind != Kind::Sphere => return refuse("centers", "spheres"),
            What::Centers(centers) => {
                common_len([("radii", rows)].into_iter().chain(centers.lens("centers")))?;
                let radii = Scalars::interleaved(self.given.view(), 4, 3);
                ("centers", copy_shapes(&Shapes::spheres(centers, radii))?)
            }
            What::Shapes(shapes) if shapes.kind != self.kind || self.topology.is_some() => {
                return refuse("shapes", "a set of the same kind");
            }
            What::Shapes(shapes) => ("shapes", copy_shapes(&shapes)?),
        };
        common_len([(array, rows), (array, Some(given.len() / self.row_width()))])?;
        Self { given: Arc::new(given), ..self.clone() }.place()
    }

    fn row_width(&self) -> usize {
        if self.topology.is_some() { 3 } else { self.kind.width() }
    }

    /// Derives `placed` and `mirrored` from `given` and the transform.
    fn place(self) -> Result<Self> {
        let Some(transform) = self.transform else {
            return Ok(Self { placed: self.given.clone(), ..self });
        };
        let refuse = |problem| Error::argument("transform", problem);
        if !transform.is_finite() {
            return Err(refuse("has a number that is not finite"));
        }
        let mut placed = vec![0.0; self.given.len()];
        Scalars::from(&*self.given).gather(0, &mut placed);
        match self.kind {
            Kind::Triangle => {
                placed
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .for_each(|point| *point = transform.apply(*point));
            }
            Kind::Sphere => {
                let factor = transform.similarity_factor();
                let factor = factor.ok_or_else(|| refuse("would stretch or shear spheres"))?;
                for [x, y, z, radius] in placed.as_chunks_mut().0 {
                    [*x, *y, *z] = transform.apply([*x, *y, *z]);
                    *radius *= factor;
                }
            }
            Kind::Box if !transform.keeps_axes() => {
                return Err(refuse("would turn boxes off the axes"));
            }
            Kind::Box => {
                for [low, high] in placed.as_chunks_mut().0.as_chunks_mut().0 {
                    let [a, b] = [*low, *high].map(|corner| transform.apply(corner));
                    let ordered =
                        [0, 1, 2].map(|i| if a[i] <= b[i] { (a[i], b[i]) } else { (b[i], a[i]) });
                    (*low, *high) = (ordered.map(|ends| ends.0), ordered.map(|ends| ends.1));
                }
            }
        }
        for (row, numbers) in placed.chunks(self.row_width()).enumerate() {
            check_finite(numbers, "transformed coordinates", row)?;
        }
        let mirrored = transform.orientation().is_lt();
        Ok(Self { placed: Arc::new(Floats::F64(placed)), mirrored, ..self })
    }

    /// The number of primitives.
    pub fn len(&self) -> usize {
        match &self.topology {
            Some(topology) => topology.faces.len(),
            None => self.placed.len() / self.kind.width(),
        }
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
        if self.kind != Kind::Triangle {
            let row = &numbers[primitive * self.kind.width()..];
            return self.kind.assemble(|at| row[at].into());
        }
        let [a, b, c] = self.corner_rows(primitive);
        let (b, c) = if self.mirrored { (c, b) } else { (b, c) };
        let points: &[[T; 3]] = numbers.as_chunks().0;
        Triangle::new(points[a], points[b], points[c]).into()
    }

    /// Copies the primitives in these `rows`. `T` must hold their numbers exactly.
    #[inline(always)]
    pub(super) fn pick<T: Real>(&self, primitives: &[u32], rows: u64, out: &mut PickedPoints<T>) {
        match &*self.placed {
            Floats::F32(all) => self.pick_from(all, primitives, rows, out),
            Floats::F64(all) => self.pick_from(all, primitives, rows, out),
        }
    }

    #[inline(always)]
    fn pick_from<S: Real, T: Real>(
        &self,
        all: &[S],
        primitives: &[u32],
        rows: u64,
        [a, b, c]: &mut PickedPoints<T>,
    ) {
        let primitives = SetBits(rows).map(|at| (at, primitives[at] as usize));
        let (b, c) = if self.mirrored && self.kind == Kind::Triangle { (c, b) } else { (b, c) };
        #[inline(always)]
        fn point<S: Real, T: Real>([x, y, z]: [S; 3]) -> [T; 3] {
            [T::nearest(x.into()), T::nearest(y.into()), T::nearest(z.into())]
        }
        let points = all.as_chunks().0;
        match (self.kind, &self.topology) {
            (Kind::Triangle, Some(topology)) => {
                let faces = &topology.faces[..];
                for (at, primitive) in primitives {
                    let [first, second, third] = faces[primitive];
                    a[at] = point(points[first as usize]);
                    b[at] = point(points[second as usize]);
                    c[at] = point(points[third as usize]);
                }
            }
            (Kind::Triangle, None) => {
                for (at, primitive) in primitives {
                    let [first, second, third] = points.as_chunks().0[primitive];
                    (a[at], b[at], c[at]) = (point(first), point(second), point(third));
                }
            }
            (Kind::Sphere, _) => {
                for (at, primitive) in primitives {
                    let [x, y, z, radius] = all.as_chunks().0[primitive];
                    (a[at], b.as_flattened_mut()[at]) =
                        (point([x, y, z]), T::nearest(radius.into()));
                }
            }
            (Kind::Box, _) => {
                for (at, primitive) in primitives {
                    let [min, max] = points.as_chunks().0[primitive];
                    (a[at], b[at]) = (point(min), point(max));
                }
            }
        }
    }

    /// Writes a column for each number of these triangles, and their [rows](Self::corner_rows).
    #[inline(always)]
    pub(super) fn gather_triangles<const N: usize>(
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
            let [a, b, c] = self.corner_rows(triangle as usize);
            *rows = if self.mirrored { [a, c, b] } else { [a, b, c] }.map(|row| row as u32);
        }
        match &*self.placed {
            Floats::F32(all) => copy(all, &rows[..triangles.len()], columns),
            Floats::F64(all) => copy(all, &rows[..triangles.len()], columns),
        }
    }

    /// The rows of [`points`](Self::points) that are a triangle's corners.
    #[inline(always)]
    pub(super) fn corner_rows(&self, triangle: usize) -> [usize; 3] {
        match &self.topology {
            Some(topology) => {
                let [a, b, c] = topology.faces[triangle];
                [a as usize, b as usize, c as usize]
            }
            None => [3 * triangle, 3 * triangle + 1, 3 * triangle + 2],
        }
    }

    /// The vertices of a body of triangles.
    pub(super) fn points(&self) -> impl Iterator<Item = Vec3> {
        (0..).map_while(|row| self.placed.row(row))
    }

    /// The bounds of the primitives: rounded for spheres, and always finite.
    pub(super) fn bounds(&self) -> Option<Aabb> {
        if self.kind == Kind::Triangle {
            let used =
                |row: usize| self.topology.as_ref().is_none_or(|topology| topology.used[row]);
            let points = self.points().enumerate().filter(|&(row, _)| used(row));
            return points.map(|(_, at)| Aabb { min: at, max: at }).reduce(union);
        }
        let bounds = |primitive| match self.shape(primitive) {
            Shape::Sphere(sphere) => Some(Aabb {
                min: sphere.center.map(|center| max(center - sphere.radius, f64::MIN)),
                max: sphere.center.map(|center| min(center + sphere.radius, f64::MAX)),
            }),
            Shape::Box(aabb) => Some(aabb),
            Shape::Triangle(_) => None,
        };
        (0..self.len()).filter_map(bounds).reduce(union)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let placed = if self.transform.is_some() { self.placed.heap_bytes() } else { 0 };
        let topology = self.topology.as_ref();
        let topology = topology.map_or(0, |it| size_of_val(&it.faces[..]) + it.used.len());
        self.given.heap_bytes() + placed + topology
    }
}

impl Topology {
    fn new(faces: &[[u32; 3]], vertices: usize) -> Result<Self> {
        let mut used = vec![false; vertices];
        for (row, face) in faces.iter().enumerate() {
            for &vertex in face {
                check_index(vertex as usize, vertices, "faces", row)?;
                used[vertex as usize] = true;
            }
        }
        Ok(Self { faces: faces.to_vec(), used })
    }
}

#[inline(always)]
pub(super) fn union(a: Aabb, b: Aabb) -> Aabb {
    Aabb {
        min: [0, 1, 2].map(|axis| min(a.min[axis], b.min[axis])),
        max: [0, 1, 2].map(|axis| max(a.max[axis], b.max[axis])),
    }
}

fn copy_vertices(vertices: &Points) -> Result<Floats> {
    let rows = common_len(vertices.lens("vertices"))?;
    let check = |row| check_finite(&vertices.get(row), "vertices", row);
    (0..rows).try_for_each(check)?;
    interleave(&vertices.0, rows, vertices.precision())
}

fn copy_shapes(shapes: &Shapes) -> Result<Floats> {
    let rows = shapes.rows()?;
    (0..rows).try_for_each(|row| shapes.get(row).check(row))?;
    interleave(shapes.columns(), rows, shapes.precision())
}

fn interleave(columns: &[Scalars], rows: usize, precision: Precision) -> Result<Floats> {
    let mut table = Floats::default();
    let mut out: FloatsMut = table.resize(precision, rows * columns.len())?;
    for row in 0..rows {
        for (at, column) in columns.iter().enumerate() {
            out.set(row * columns.len() + at, [column.get(row)]);
        }
    }
    Ok(table)
}
