//! Objects against each other. These queries run on the CPU with any backend, as their reports say.

use super::Scene;
use crate::driver::clash::{ClashSearch, intersections};
use crate::error::{Error, Result};
use crate::query::{Answers, Buffer, ClashQuery, Clashes, MeshQuery, Report};

impl Scene {
    /// Each pair of objects or instances that overlap, or are at most a clearance apart, exactly.
    ///
    /// Two solids *overlap* if their interiors share a point, so a part that rests on another only touches it. An open
    /// mesh overlaps a solid whose interior it meets, and another open mesh if no small shift frees it. Pairs in different
    /// worlds are left out, and masks have no say. It runs on the CPU with any backend.
    ///
    /// ```
    /// use bulkcast::{Object, Scene};
    ///
    /// let table = Object::boxes([-2.0, -2.0, -1.0], [2.0, 2.0, 0.0]);
    /// let [resting, sunk] = [[-1.5, 0.0, 1.0], [1.5, 0.0, 0.5]].map(|at| Object::spheres(at, 1.0));
    /// let clashes = Scene::new([table, resting, sunk])?.clashes(0.0)?;
    /// let found: Vec<_> = clashes.iter().map(|it| (it.objects, it.overlap)).collect();
    /// assert_eq!(found, [([0, 1], false), ([0, 2], true)]);
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the clearance is negative or NaN, or the answer cannot fit.
    pub fn clashes<'a>(&self, clearance: impl Into<ClashQuery<'a>>) -> Result<Clashes> {
        Clashes::filled(|clashes| self.clashes_into(clearance, clashes))
    }

    /// As [`clashes`](Self::clashes), into a buffer that is reused.
    pub fn clashes_into<'a>(
        &self,
        clearance: impl Into<ClashQuery<'a>>,
        clashes: &mut Clashes,
    ) -> Result<()> {
        self.find_clashes(&clearance.into(), clashes)
    }

    fn find_clashes(&self, query: &ClashQuery, clashes: &mut Clashes) -> Result<()> {
        clashes.fill(|clashes| {
            if query.clearance.is_nan() || query.clearance < 0.0 {
                return Err(Error::argument(
                    "clearance",
                    format!("must be 0 or more, not {}", query.clearance),
                ));
            }
            clashes.begin(self.precision());
            let search = ClashSearch::new(self.isa, &self.data, query)?;
            let report = self.cpu_report(search.run(clashes)?);
            Ok(Report { open_mesh: search.may_miss.into_inner(), ..report })
        })
    }

    /// The pairs of closed triangles, one of each mesh, that share a point: sorted, and exact. Triangles of no area are
    /// left out. It runs on the CPU with any backend.
    ///
    /// # Errors
    /// If either is not a mesh of the scene, or the answer cannot fit.
    pub fn intersections<'a>(
        &self,
        first: impl Into<MeshQuery<'a>>,
        second: impl Into<MeshQuery<'a>>,
    ) -> Result<Answers<[u32; 2]>> {
        self.intersect(first.into(), Some(second.into()))
    }

    /// The pairs of one mesh's triangles that share a point beyond any corner or edge that they have in common by
    /// position. A repeated face counts. The lower of each pair comes first. Otherwise it is as
    /// [`intersections`](Self::intersections).
    ///
    /// ```
    /// use bulkcast::Scene;
    ///
    /// let corners = [[0.0, 0.0, 0.0], [4.0, 0.0, 0.0], [0.0, 4.0, 0.0], [0.0, -4.0, 0.0], [1.0, 1.0, 0.0]];
    /// // The second face is a plain neighbour of the first, and the third is folded onto it.
    /// let scene = Scene::mesh(&corners, &[[0, 1, 2], [1, 0, 3], [0, 2, 4]])?;
    /// assert_eq!(scene.self_intersections(0)?[..], [[0, 2]]);
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    pub fn self_intersections<'a>(
        &self,
        mesh: impl Into<MeshQuery<'a>>,
    ) -> Result<Answers<[u32; 2]>> {
        self.intersect(mesh.into(), None)
    }

    fn intersect(&self, first: MeshQuery, second: Option<MeshQuery>) -> Result<Answers<[u32; 2]>> {
        let monitor = first.monitor.or(second.and_then(|it| it.monitor));
        let heed = &|| monitor.map_or(Ok(()), |it| it.advance(0));
        let body = |it: MeshQuery| self.data.mesh(it.object, it.instance, heed);
        let (keys, refined) = match (body(first)?, second.map(body).transpose()?) {
            (None, _) | (_, Some(None)) => Default::default(),
            (Some(first), second) => intersections(self.isa, (first, second.flatten()), monitor)?,
        };
        Answers::filled(|pairs| {
            pairs.fill(|pairs| {
                let out = pairs.resize(keys.len())?.iter_mut().zip(keys);
                out.for_each(|(out, key)| *out = [(key >> 32) as u32, key as u32]);
                Ok(self.cpu_report(refined))
            })
        })
    }

    fn cpu_report(&self, refined: usize) -> Report {
        let backend = self.isa.backend();
        Report::new(backend, if backend == crate::BackendKind::Scalar { 0 } else { refined })
    }
}
