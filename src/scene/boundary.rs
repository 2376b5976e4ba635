//! The boundary of an open mesh: all that its winding number depends on, beyond the crossings of a ray.

use std::sync::{Arc, OnceLock};

use super::baked::Baked;
use super::cap::CapTree;
use super::pose::Pose;
use crate::geom::{Frame, Precision};
use crate::memory::{self, Result, TryGrow};
use crate::parallel::cached;
use crate::primitive::Aabb;
use crate::vector::{Each, Vec3, cross, max, max_abs, norm_squared};

#[derive(Clone, Debug)]
pub(crate) struct Boundary {
    /// Each runs the way that the mesh's triangles do, and comes as often as it is left over.
    pub edges: Vec<[Vec3; 2]>,
    /// That of the edges.
    pub frame: Frame,
    /// Triangles that have the same boundary. Each corner is given by an edge, and is the `end` of that.
    cap: Option<Arc<Vec<[u32; 3]>>>,
    end: usize,
    /// The root of the sum of the squares of those triangles' longest edges.
    breadth: f64,
    tree: OnceLock<CapTree>,
}

impl Boundary {
    pub(super) fn of(mesh: &Baked) -> Result<Self> {
        memory::check_spare()?;
        let at = |row: u32| mesh.numbers.row(row as usize).unwrap_or_default();
        let (mut edges, mut ends) = (Vec::new(), Vec::new());
        each_loop(mesh, &mut |rows| {
            let next = rows.iter().cycle().skip(1);
            edges.try_extend(rows.iter().zip(next).map(|(&from, &to)| [at(from), at(to)]))?;
            ends.try_push(edges.len() as u32)
        })?;
        let (frame, mut cap, mut start) =
            (frame_of(&edges), memory::with_capacity(edges.len())?, 0);
        for end in ends {
            let first = std::mem::replace(&mut start, end);
            triangulate([first, end - 1], &|edge| frame.point(edges[edge as usize][0]), &mut cap);
        }
        let longest = |corners: &[u32; 3]| {
            let [a, b, c] = corners.each(|edge| edges[edge as usize][0]);
            max_abs([(a, b), (b, c), (c, a)].each(|(p, q)| norm_squared(frame.vector(p, q))))
                + 1e-200
        };
        let breadth = cap.iter().map(longest).sum::<f64>().sqrt() * frame.unit;
        let boundary =
            Self { edges, frame, cap: Some(cap.into()), end: 0, breadth, tree: OnceLock::new() };
        if mesh.mirrored { boundary.mapped(|at| at, true) } else { Ok(boundary) }
    }

    /// That of an instance.
    pub(super) fn posed(&self, pose: &Pose) -> Result<Self> {
        self.mapped(|at| pose.transform.apply(at), pose.mirrored)
    }

    fn mapped(&self, map: impl Fn(Vec3) -> Vec3, is_mirrored: bool) -> Result<Self> {
        let mut edges = memory::collect(self.edges.iter().map(|edge| edge.each(&map)))?;
        if is_mirrored {
            edges.iter_mut().for_each(|edge| edge.reverse());
        }
        let (cap, end) = (self.cap.clone(), self.end ^ usize::from(is_mirrored));
        Ok(Self {
            frame: frame_of(&edges),
            edges,
            cap,
            end,
            breadth: self.breadth,
            tree: OnceLock::new(),
        })
    }

    /// That of the mesh less one of its triangles. It has no cap.
    pub(super) fn without(&self, [a, b, c]: [Vec3; 3]) -> Result<Self> {
        let mut edges = memory::with_capacity(self.edges.len() + 3)?;
        edges.extend_from_slice(&self.edges);
        for side @ [from, to] in [[a, b], [b, c], [c, a]] {
            match edges.iter().position(|&edge| edge == side) {
                Some(at) => _ = edges.swap_remove(at),
                None => edges.push([to, from]),
            }
        }
        edges.retain(|[from, to]| from != to);
        Ok(Self {
            frame: frame_of(&edges),
            edges,
            cap: None,
            end: 0,
            breadth: 0.0,
            tree: OnceLock::new(),
        })
    }

    /// Farther than this from the box of the mesh, under a `pose`, its winding number is under 0.45 in magnitude.
    /// Derivation: docs/solid-numerics.md, "How far an open mesh reaches".
    pub(super) fn reach(&self, pose: Option<&Pose>, mesh: &Aabb) -> f64 {
        let breadth = pose.map_or(self.breadth, |pose| {
            let rounding = 4.0 * max_abs(pose.rounding(mesh)) * (self.edges.len() as f64).sqrt();
            pose.most_stretch() * self.breadth + rounding
        });
        // An infinite breadth times no stretch is NaN.
        crate::vector::min(0.3 * breadth + f64::MIN_POSITIVE, f64::INFINITY)
    }

    pub fn has_tree(&self) -> bool {
        self.tree.get().is_some()
    }

    /// That of its cap, unless it has none.
    pub fn tree(&self) -> crate::Result<Option<&CapTree>> {
        let Some(cap) = self.cap.as_ref().filter(|cap| !cap.is_empty()) else { return Ok(None) };
        let corners = |triangle: u32| {
            let [a, b, c] = cap[triangle as usize].each(|edge| self.edges[edge as usize][self.end]);
            if self.end == 0 { [a, b, c] } else { [a, c, b] }
        };
        cached(&self.tree, || CapTree::build(self.frame, cap.len() as u32, &corners)).map(Some)
    }
}

fn frame_of(edges: &[[Vec3; 2]]) -> Frame {
    let ends = edges.as_flattened().iter().map(|&at| Aabb { min: at, max: at });
    Frame::around(ends.reduce(Aabb::union).map(|it| [it.min, it.max]), Precision::F64)
}

/// Divides a mesh's boundary into loops that pass no vertex twice, and visits the vertices of each.
fn each_loop(mesh: &Baked, visit: &mut dyn FnMut(&[u32]) -> Result<()>) -> Result<()> {
    const OFF_PATH: u32 = u32::MAX;
    let sorted = mesh.boundary_edges()?;
    let mut edges = memory::copied(sorted)?;
    // A vertex is known by the first edge that leaves it. As many leave it as arrive.
    let first_from = |row: u32| sorted.partition_point(|edge| edge.rows[0] < row);
    let mut unused = memory::collect(0..edges.len() as u32)?;
    let (mut places, mut path) = (memory::filled(OFF_PATH, edges.len())?, Vec::new());
    for start in 0..edges.len() {
        let mut row = edges[start].rows[0];
        while edges[start].surplus > 0 || !path.is_empty() {
            let vertex = first_from(row);
            if places[vertex] != OFF_PATH {
                let closed = &path[places[vertex] as usize..];
                visit(closed)?;
                closed.iter().for_each(|&row| places[first_from(row)] = OFF_PATH);
                path.truncate(path.len() - closed.len());
                continue;
            }
            places[vertex] = path.len() as u32;
            path.try_push(row)?;
            let edge = &mut edges[unused[vertex] as usize];
            (row, edge.surplus) = (edge.rows[1], edge.surplus - 1);
            unused[vertex] += u32::from(edge.surplus == 0);
        }
    }
    Ok(())
}

/// Fills the polygon of the corners from `first` to `last`. The chord between those takes the corner that is farthest
/// from it, among the middle ones.
fn triangulate([first, last]: [u32; 2], at: &dyn Fn(u32) -> Vec3, out: &mut Vec<[u32; 3]>) {
    if last - first < 2 {
        return;
    }
    let (from, to, margin) = (at(first), at(last), (last - first).div_ceil(4));
    let area = |corner: u32| {
        let [a, b] = [from, to].each(|end| crate::vector::sub(end, at(corner)));
        max(norm_squared(cross(a, b)), 0.0).to_bits()
    };
    let apex = (first + margin..=last - margin).max_by_key(|&it| area(it)).unwrap_or(first + 1);
    out.push([first, apex, last]);
    triangulate([first, apex], at, out);
    triangulate([apex, last], at, out);
}
