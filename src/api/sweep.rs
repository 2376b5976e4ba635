//! Sweeps and overlap tests.

use super::{Engine, Scene, skip};
use crate::backends::Job;
use crate::driver::mesh::MeshSweepQuery;
use crate::driver::sweep::{Choice, OverlapList, SweepOutput, SweepPairs, SweepQuery};
use crate::driver::tally::Tally;
use crate::error::Result;
use crate::geom::{ConvexKind, Points, Precision, Sides};
use crate::memory::try_resize;
use crate::primitive::Shapes;
use crate::query::{
    Answers, Buffer, Impacts, MoverKind, Movers, Overlap, Overlaps, Report, Sweeps,
};

impl Scene {
    /// Moves each mover in a straight line to its row of `to`, and finds what its interior meets first.
    ///
    /// No step is too long and no wall too thin. Touching is not a hit, so a mover can rest on a floor
    /// and slide along it; pushing into it is a hit at 0. Any primitive that is touched within the
    /// accuracy of `t` may be named. Meshes are swept on the CPU with any backend, as the report says.
    ///
    /// ```
    /// use bulkcast::{Movers, Scene};
    ///
    /// let wall = Scene::boxes([4.0, -9.0, -9.0], [4.0, 9.0, 9.0])?;
    /// let impacts = wall.sweep(&Movers::spheres([0.0; 3], 1.0), &[[6.0, 0.0, 0.0], [3.0, 0.0, 0.0]])?;
    /// assert_eq!(impacts.get(0).map(|it| (it.t, it.normal)), Some((0.5, [-1.0, 0.0, 0.0])));
    /// assert_eq!(impacts.get(1), None); // it stops exactly in touch
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    pub fn sweep<'a>(&self, movers: &Movers<'a>, to: impl Into<Points<'a>>) -> Result<Impacts> {
        Impacts::filled(|impacts| self.sweep_into(movers, to, impacts))
    }

    /// As [`sweep`](Self::sweep), into a buffer that is reused.
    pub fn sweep_into<'a>(
        &self,
        movers: &Movers<'a>,
        to: impl Into<Points<'a>>,
        impacts: &mut Impacts,
    ) -> Result<()> {
        let sweeps = &Sweeps { movers: *movers, to: to.into() };
        if movers.skip_invalid {
            return skip::sweeps(sweeps, impacts, None, &|it, out| {
                self.sweep_into(&it.movers, it.to, out)
            });
        }
        let precision = self.data.result_precision(sweeps.precision());
        impacts.fill(|impacts| {
            let out = impacts.resize(sweeps.rows()?, precision, self.data.naming())?;
            self.run_sweeps(sweeps, SweepOutput::Impacts(out, Choice::Any))
        })
    }

    /// As [`sweep_into`](Self::sweep_into), with a canonical `choice`, and answers in `f64`.
    pub(crate) fn sweep_canonical(
        &self,
        sweeps: &Sweeps,
        choice: Choice,
        impacts: &mut Impacts,
    ) -> Result<()> {
        impacts.fill(|impacts| {
            let out = impacts.resize(sweeps.rows()?, Precision::F64, self.data.naming())?;
            self.run_sweeps(sweeps, SweepOutput::Impacts(out, choice))
        })
    }

    /// Whether each mover's interior meets a primitive where it stands. Touching is no
    /// overlap, and nor is lying wholly within a mesh. The movers' sides do not apply.
    pub fn overlaps(&self, movers: &Movers) -> Result<Answers<bool>> {
        Answers::filled(|answers| self.overlaps_into(movers, answers))
    }

    /// As [`overlaps`](Self::overlaps), into a buffer that is reused.
    pub fn overlaps_into(&self, movers: &Movers, answers: &mut Answers<bool>) -> Result<()> {
        let sweeps = &Sweeps { movers: movers.sides(Sides::Both), to: movers.positions };
        if movers.skip_invalid {
            return skip::sweeps(sweeps, answers, None, &|it, out| {
                self.overlaps_into(&it.movers, out)
            });
        }
        answers.fill(|answers| {
            self.run_sweeps(sweeps, SweepOutput::Overlaps(answers.resize(sweeps.rows()?)?))
        })
    }

    /// Lists the primitives that each sphere, box or capsule [overlaps](Self::overlaps), with the shortest way out of each.
    ///
    /// ```
    /// use bulkcast::{Movers, Scene};
    ///
    /// let balls = Scene::spheres(&[[0.0, 0.0, 0.0], [0.0, 0.0, 9.0]], 1.0)?;
    /// let found = balls.overlapping(&Movers::capsules([1.25, 0.0, 0.0], [0.0, 0.0, 2.0], 0.5))?;
    /// let all: Vec<_> = found.of_mover(0).map(|it| (it.primitive, it.depth, it.normal)).collect();
    /// assert_eq!(all, [(0, 0.25, [1.0, 0.0, 0.0])]);
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    ///
    /// # Errors
    /// As a [sweep](Self::sweep), or if the movers are meshes, or the answer does not fit in memory.
    pub fn overlapping(&self, movers: &Movers) -> Result<Overlaps> {
        Overlaps::filled(|overlaps| self.overlapping_into(movers, overlaps))
    }

    /// As [`overlapping`](Self::overlapping), into a buffer that is reused.
    pub fn overlapping_into(&self, movers: &Movers, overlaps: &mut Overlaps) -> Result<()> {
        let sweeps = &Sweeps { movers: movers.sides(Sides::Both), to: movers.positions };
        if movers.skip_invalid {
            return skip::sweeps(sweeps, overlaps, None, &|it, out| {
                self.overlapping_into(&it.movers, out)
            });
        }
        overlaps.fill(|overlaps| {
            movers.refuse_meshes("have their overlaps listed")?;
            // Each is held in its mover's list, and then in the columns.
            let (tally, mut lists) = (Tally::new("overlaps", 2 * size_of::<Overlap>()), Vec::new());
            try_resize(&mut lists, sweeps.rows()?, OverlapList::default())?;
            let report = self.run_sweeps(sweeps, SweepOutput::Lists(&mut lists, &tally))?;
            if lists.iter().any(|list| list.overlaps.len() < list.count) {
                tally.check()?;
                self.run_sweeps(sweeps, SweepOutput::Lists(&mut lists, &tally.keeping_all()))?;
            }
            let precision = self.data.result_precision(sweeps.precision());
            overlaps
                .write(lists.iter().map(|list| &*list.overlaps), precision, self.data.naming())
                .map(|()| report)
        })
    }

    fn run_sweeps(&self, sweeps: &Sweeps, output: SweepOutput) -> Result<Report> {
        let scene = &self.data;
        scene.check_worlds(&sweeps.movers.visibility)?;
        let convex = |mover| SweepQuery { scene, sweeps, mover };
        let report = self.run(match sweeps.movers.kind {
            MoverKind::Spheres(_) => Job::Sweeps(convex(ConvexKind::Sphere), output),
            MoverKind::Boxes(_) => Job::Sweeps(convex(ConvexKind::Box), output),
            MoverKind::Capsules(..) => Job::Sweeps(convex(ConvexKind::Capsule), output),
            MoverKind::Mesh(mesh) => {
                Job::MeshSweeps(MeshSweepQuery { scene, sweeps, mesh }, output)
            }
        })?;
        Ok(Report {
            ambiguous_ignore: scene.is_ignore_ambiguous(&sweeps.movers.visibility),
            ..report
        })
    }
}

impl Engine {
    /// The [sweep](Scene::sweep) of sphere, box or capsule `i` against primitive `i`, for every `i`. One sweep,
    /// or one primitive, is tested against all of the other.
    ///
    /// # Errors
    /// If the lengths differ otherwise, a row is invalid, the movers have masks or primitives to ignore,
    /// or the device fails.
    pub fn sweep_pairs<'a>(
        &self,
        movers: &Movers<'a>,
        to: impl Into<Points<'a>>,
        shapes: &Shapes,
    ) -> Result<Impacts> {
        Impacts::filled(|impacts| self.sweep_pairs_into(movers, to, shapes, impacts))
    }

    /// As [`sweep_pairs`](Self::sweep_pairs), into a buffer that is reused. After an error it is empty.
    pub fn sweep_pairs_into<'a>(
        &self,
        movers: &Movers<'a>,
        to: impl Into<Points<'a>>,
        shapes: &Shapes,
        impacts: &mut Impacts,
    ) -> Result<()> {
        let sweeps = &Sweeps { movers: *movers, to: to.into() };
        if movers.skip_invalid {
            return skip::sweep_pairs((sweeps, shapes), impacts, &|it, shapes, out| {
                self.sweep_pairs_into(&it.movers, it.to, shapes, out)
            });
        }
        impacts.fill(|impacts| {
            let pairs = &SweepPairs::new(sweeps, shapes)?;
            let out = impacts.resize(pairs.rows, pairs.precision, Default::default())?;
            self.backend.run(Job::SweepPairs(pairs, out), None)
        })
    }
}

/// [`Engine::sweep_pairs`] on the default engine.
///
/// ```
/// use bulkcast::{BoxFace, Movers, Shapes};
///
/// let cube = Movers::boxes([0.0; 3], [1.0; 3]);
/// let crate_ = Shapes::boxes([3.0, 0.5, 0.5], [5.0, 2.5, 2.5]);
/// let impact = bulkcast::sweep_pairs(&cube, [8.0, 0.0, 0.0], &crate_)?.get(0);
/// assert_eq!(impact.map(|it| (it.t, it.face)), Some((0.25, Some(BoxFace::MinX))));
/// # Ok::<(), bulkcast::Error>(())
/// ```
pub fn sweep_pairs<'a>(
    movers: &Movers<'a>,
    to: impl Into<Points<'a>>,
    shapes: &Shapes,
) -> Result<Impacts> {
    Engine::default().sweep_pairs(movers, to, shapes)
}
