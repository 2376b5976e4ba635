//! How a mesh's triangles hang together. Vertices are matched by position.

use super::baked::Baked;
use crate::memory::{self, Result, TryGrow};
use crate::vector::Each;

/// An edge that its triangles run along more often one way than the other.
#[derive(Clone, Copy, Debug)]
pub(super) struct BoundaryEdge {
    /// The vertices that it runs from and to, before any mirroring.
    pub rows: [u32; 2],
    /// How much more often.
    pub surplus: u32,
}

impl BoundaryEdge {
    /// Whether it is used an odd number of times.
    pub fn is_open(&self) -> bool {
        self.surplus % 2 == 1
    }

    /// Whether turning some of its triangles over would lessen the surplus.
    pub fn is_inconsistent(&self) -> bool {
        self.surplus > 1
    }
}

/// Those of a mesh, sorted by the vertex that they run from. An edge of no length bounds nothing, and is passed over.
pub(super) fn boundary_edges(mesh: &Baked) -> Result<Vec<BoundaryEdge>> {
    if mesh.geometry.kind.is_solid() {
        return Ok(Vec::new());
    }
    let welded = weld(mesh)?;
    let sides = || {
        (0..mesh.geometry.len()).flat_map(|triangle| {
            let [a, b, c] = mesh.geometry.corner_rows(triangle).each(|row| welded[row]);
            [(a, b), (b, c), (c, a)]
        })
    };
    // A counting sort by the lower vertex. Each use keeps the higher one, and whether it leads there.
    let mut ends = memory::filled(0_u32, welded.len() + 1)?;
    sides().for_each(|(p, q)| ends[p.min(q) as usize + 1] += 1);
    (1..ends.len()).for_each(|at| ends[at] += ends[at - 1]);
    let mut uses = memory::filled(0_u32, 3 * mesh.geometry.len())?;
    sides().for_each(|(p, q)| {
        let end = &mut ends[p.min(q) as usize];
        uses[*end as usize] = p.max(q) << 1 | u32::from(p < q);
        *end += 1;
    });
    let (mut edges, mut start) = (Vec::new(), 0);
    for (low, end) in (0..).zip(ends) {
        let own = &mut uses[std::mem::replace(&mut start, end as usize)..end as usize];
        own.sort_unstable();
        for run in own.chunk_by(|a, b| a >> 1 == b >> 1) {
            let (high, rising) = (run[0] >> 1, run.iter().map(|it| it & 1).sum::<u32>());
            let falling = run.len() as u32 - rising;
            if rising != falling && high != low {
                let rows = if rising > falling { [low, high] } else { [high, low] };
                edges.try_push(BoundaryEdge { rows, surplus: rising.abs_diff(falling) })?;
            }
        }
    }
    edges.sort_unstable_by_key(|edge| edge.rows);
    Ok(edges)
}

/// The first triangle of each connected component of a mesh.
pub(super) fn components(mesh: &Baked) -> Result<Vec<u32>> {
    fn root(parents: &mut [u32], mut at: usize) -> usize {
        while parents[at] as usize != at {
            parents[at] = parents[parents[at] as usize];
            at = parents[at] as usize;
        }
        at
    }
    let (mut parents, triangles) = (weld(mesh)?, 0..mesh.geometry.len());
    for triangle in triangles.clone() {
        let roots = mesh.geometry.corner_rows(triangle).each(|row| root(&mut parents, row));
        let least = roots[0].min(roots[1]).min(roots[2]) as u32;
        roots.into_iter().for_each(|root| parents[root] = least);
    }
    let mut is_seen = memory::filled(false, parents.len())?;
    let is_first = |&triangle: &usize| {
        let root = root(&mut parents, mesh.geometry.corner_rows(triangle)[0]);
        !std::mem::replace(&mut is_seen[root], true)
    };
    memory::collect(triangles.filter(is_first).map(|triangle| triangle as u32))
}

/// For each vertex that a face has, the first such at its position.
fn weld(mesh: &Baked) -> Result<Vec<u32>> {
    let mut welded = memory::collect(0..(mesh.numbers.len() / 3) as u32)?;
    let used = mesh.points().zip(0..).filter(|&(_, row)| mesh.geometry.is_used(row as usize));
    let mut sorted: Vec<([u64; 3], u32)> = memory::with_capacity(welded.len())?;
    sorted.extend(used.map(|(at, row)| (position_key(at), row)));
    sorted.sort_unstable();
    for group in sorted.chunk_by(|a, b| a.0 == b.0) {
        group.iter().for_each(|&(_, row)| welded[row as usize] = group[0].1);
    }
    Ok(welded)
}

/// The same for two points just if they are at one position.
pub(super) fn position_key(point: [f64; 3]) -> [u64; 3] {
    // Adding zero makes `-0.0` and `0.0` one.
    point.each(|coordinate| (coordinate + 0.0).to_bits())
}
