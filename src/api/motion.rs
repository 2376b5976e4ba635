//! Moving, sliding, pushing out and walking.

use super::{Scene, skip};
use crate::error::Result;
use crate::geom::Points;
use crate::motion::{
    Motion, MoveOptions, Moves, Pushes, Rounds, Walking, Walks, push_out, travel, walk,
};
use crate::query::{Buffer, Movers, Report, Sweeps};

impl Scene {
    /// Moves each mover straight towards its row of `to`, as far as it can go.
    ///
    /// One that hits nothing ends exactly at its target. One that does ends within a few units in the
    /// last place of the contact, however long its step. The way there is proved to miss, so a mover that
    /// starts free ends free. One that starts overlapping stays where it is, unless its
    /// [sides](Movers::sides) let it leave; see also [`push_out`](Self::push_out).
    ///
    /// ```
    /// use bulkcast::{Motion, Movers, Scene};
    ///
    /// let wall = Scene::boxes([5.0, -9.0, -9.0], [5.0, 9.0, 9.0])?;
    /// let moves = wall.move_to(&Movers::spheres([0.0; 3], 0.5), [1e6, 0.0, 0.0], Motion::new())?;
    /// assert_eq!(moves.ends().as_f64(), Some(&[4.5, 0.0, 0.0][..]));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    ///
    /// # Errors
    /// As a [sweep](Self::sweep), or if the skin or the least move is negative or not finite.
    pub fn move_to<'a>(
        &self,
        movers: &Movers<'a>,
        to: impl Into<Points<'a>>,
        motion: Motion,
    ) -> Result<Moves> {
        Moves::filled(|moves| self.move_to_into(movers, to, motion, moves))
    }

    /// As [`move_to`](Self::move_to), into a buffer that is reused.
    pub fn move_to_into<'a>(
        &self,
        movers: &Movers<'a>,
        to: impl Into<Points<'a>>,
        motion: Motion,
        moves: &mut Moves,
    ) -> Result<()> {
        let sweeps = &Sweeps { movers: *movers, to: to.into() };
        if movers.skip_invalid {
            return skip::sweeps(sweeps, moves, Some(|it| &mut it.ends), &|it, out| {
                self.move_to_into(&it.movers, it.to, motion, out)
            });
        }
        let options = &MoveOptions::straight(motion);
        moves.fill(|moves| self.in_rounds(movers, |rounds| travel(rounds, sweeps, options, moves)))
    }

    /// As [`move_to`](Self::move_to), but spends the rest of each motion along what the mover touches.
    ///
    /// At each contact the motion loses the least that lets it clear all that is touched there. So a push
    /// along a slanted wall keeps its tangential part, one into a crease follows it, and one into a
    /// corner comes to rest. Movers do not meet each other.
    ///
    /// ```
    /// use bulkcast::{Motion, Movers, Scene};
    ///
    /// let floor_and_wall = Scene::boxes(&[[-9.0, -9.0, -1.0], [4.0, -9.0, 0.0]], &[[9.0, 9.0, 0.0], [9.0; 3]])?;
    /// let crate_ = Movers::boxes([0.0, 0.0, 2.0], [1.0; 3]);
    /// let moves = floor_and_wall.slide(&crate_, [8.0, 4.0, -6.0], Motion::new())?;
    /// assert_eq!(moves.ends().as_f64(), Some(&[3.0, 4.0, 1.0][..]));
    /// assert_eq!(moves.contacts(0)[0].normal, [0.0, 0.0, 1.0]);
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    pub fn slide<'a>(
        &self,
        movers: &Movers<'a>,
        to: impl Into<Points<'a>>,
        motion: Motion,
    ) -> Result<Moves> {
        Moves::filled(|moves| self.slide_into(movers, to, motion, moves))
    }

    /// As [`slide`](Self::slide), into a buffer that is reused.
    pub fn slide_into<'a>(
        &self,
        movers: &Movers<'a>,
        to: impl Into<Points<'a>>,
        motion: Motion,
        moves: &mut Moves,
    ) -> Result<()> {
        let sweeps = &Sweeps { movers: *movers, to: to.into() };
        if movers.skip_invalid {
            return skip::sweeps(sweeps, moves, Some(|it| &mut it.ends), &|it, out| {
                self.slide_into(&it.movers, it.to, motion, out)
            });
        }
        let options = &MoveOptions::sliding(motion);
        moves.fill(|moves| self.in_rounds(movers, |rounds| travel(rounds, sweeps, options, moves)))
    }

    /// Finds a near position for each sphere, box or capsule at which it [overlaps](Self::overlaps) nothing.
    ///
    /// That the position is free is exact. A shallow overlap is left by nearly the shortest way. The search is
    /// bounded, so from a deep one the way may be longer, or none be found. The centre passes through no triangle,
    /// except towards the side that the mover's [sides](Movers::sides) name.
    ///
    /// ```
    /// use bulkcast::{Movers, Push, Scene};
    ///
    /// let floor = Scene::boxes([-9.0, -9.0, -1.0], [9.0, 9.0, 0.0])?;
    /// let pushes = floor.push_out(&Movers::spheres([2.0, 3.0, 0.25], 1.0))?;
    /// assert_eq!(pushes.get(0), Some((Push::Freed, [2.0, 3.0, 1.0])));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    ///
    /// # Errors
    /// As a [sweep](Self::sweep), or if the movers are meshes.
    pub fn push_out(&self, movers: &Movers) -> Result<Pushes> {
        Pushes::filled(|pushes| self.push_out_into(movers, pushes))
    }

    /// As [`push_out`](Self::push_out), into a buffer that is reused.
    pub fn push_out_into(&self, movers: &Movers, pushes: &mut Pushes) -> Result<()> {
        if movers.skip_invalid {
            let sweeps = &Sweeps { movers: *movers, to: movers.positions };
            return skip::sweeps(sweeps, pushes, Some(|it| &mut it.ends), &|it, out| {
                self.push_out_into(&it.movers, out)
            });
        }
        pushes.fill(|pushes| self.in_rounds(movers, |rounds| push_out(rounds, movers, pushes)))
    }

    /// Takes a step towards each row of `to` as a character would: along the ground, up low steps, and down under its
    /// own weight.
    ///
    /// The part of the motion along [`up`](Walking::up) is a jump or a fall, so add gravity to it. The rest is the walk.
    /// A mover that starts overlapping is [pushed out](Self::push_out) first. Its sides apply only to that.
    /// Nothing is kept from one call to the next.
    ///
    /// ```
    /// use bulkcast::{Movers, Scene, Walking};
    ///
    /// let floor_and_step = Scene::boxes(&[[-9.0, -9.0, -1.0], [1.0, -9.0, 0.0]], &[[9.0, 9.0, 0.0], [9.0, 9.0, 0.25]])?;
    /// let person = Movers::capsules([0.0, 0.0, 1.0], [0.0, 0.0, 0.5], 0.5);
    /// let walks = floor_and_step.walk(&person, [1.5, 0.0, 0.9], Walking::new().step_height(0.3))?;
    /// assert_eq!(walks.ends().as_f64(), Some(&[1.5, 0.0, 1.25][..]));
    /// assert_eq!(walks.grounds()[0].map(|it| (it.primitive, it.normal)), Some((1, [0.0, 0.0, 1.0])));
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    ///
    /// # Errors
    /// As a [sweep](Self::sweep), or if the movers are meshes, or a setting is out of its range.
    pub fn walk<'a>(
        &self,
        movers: &Movers<'a>,
        to: impl Into<Points<'a>>,
        walking: Walking,
    ) -> Result<Walks> {
        Walks::filled(|walks| self.walk_into(movers, to, walking, walks))
    }

    /// As [`walk`](Self::walk), into a buffer that is reused.
    pub fn walk_into<'a>(
        &self,
        movers: &Movers<'a>,
        to: impl Into<Points<'a>>,
        walking: Walking,
        walks: &mut Walks,
    ) -> Result<()> {
        let sweeps = &Sweeps { movers: *movers, to: to.into() };
        if movers.skip_invalid {
            return skip::sweeps(sweeps, walks, Some(|it| &mut it.ends), &|it, out| {
                self.walk_into(&it.movers, it.to, walking, out)
            });
        }
        walks.fill(|walks| self.in_rounds(movers, |rounds| walk(rounds, sweeps, &walking, walks)))
    }

    fn in_rounds(
        &self,
        movers: &Movers,
        work: impl FnOnce(&Rounds) -> Result<Report>,
    ) -> Result<Report> {
        work(&Rounds {
            scene: &self.data,
            sweep: &|sweeps, choice, impacts| self.sweep_canonical(sweeps, choice, impacts),
            wants_large_batches: !self.is_on_cpu && movers.convex_kind().is_some(),
        })
    }
}
