//! Changing a scene.

use std::sync::Arc;

use super::Scene;
use crate::error::{GO_ON, Heed, Result};
use crate::memory::TryClone;
use crate::query::Monitor;
use crate::scene::{Change, Object, Replacements};

impl Scene {
    /// Applies the changes in order. Answers are then those of a newly built scene.
    ///
    /// It costs time for what changes, not for the rest of the scene. A new transform or new poses leave an
    /// object's own tree as it is. New coordinates refit it, and once that has made it slow it is built again.
    ///
    /// # Errors
    /// If a change is invalid, memory runs out, or the GPU fails. The scene is then as it was.
    pub fn update<'a>(&mut self, changes: impl IntoIterator<Item = Change<'a>>) -> Result<()> {
        self.replace(self.data.plan(changes.into_iter(), GO_ON)?, GO_ON)
    }

    /// As [`update`](Self::update), but it ends soon with [`Error::Cancelled`](crate::Error::Cancelled) once `monitor` is
    /// cancelled. The scene is then as it was.
    pub fn update_monitored<'a>(
        &mut self,
        changes: impl IntoIterator<Item = Change<'a>>,
        monitor: &Monitor,
    ) -> Result<()> {
        let heed = &|| monitor.advance(0);
        self.replace(self.data.plan(changes.into_iter(), heed)?, heed)
    }

    /// Adds an object, and returns its index: the lowest that is free.
    ///
    /// ```
    /// use bulkcast::{Object, Rays, Scene};
    ///
    /// let ball = |z: f64| Object::spheres([0.0, 0.0, z], 1.0);
    /// let mut scene = Scene::new([ball(3.0), ball(9.0)])?;
    /// scene.remove(0)?;
    /// let up = Rays::new([0.0; 3], [0.0, 0.0, 1.0]);
    /// assert_eq!(scene.closest_one(up)?.map(|hit| hit.object), Some(1));
    /// assert_eq!([scene.insert(ball(6.0))?, scene.insert(ball(12.0))?], [0, 2]);
    /// # Ok::<(), bulkcast::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the object is invalid, the scene would be too large, or the GPU fails. The scene is then as it was.
    pub fn insert(&mut self, object: Object) -> Result<usize> {
        self.insert_monitored(object, &Monitor::new())
    }

    /// As [`insert`](Self::insert), and stopped as an [update](Self::update_monitored) is.
    pub fn insert_monitored(&mut self, object: Object, monitor: &Monitor) -> Result<usize> {
        let (replacements, index) = self.data.plan_insert(&object)?;
        self.replace(replacements, &|| monitor.advance(0)).map(|()| index)
    }

    /// Takes an object out. No other object's index changes.
    ///
    /// # Errors
    /// If there is no such object, memory runs out, or the GPU fails. The scene is then as it was.
    pub fn remove(&mut self, object: usize) -> Result<()> {
        self.replace(self.data.plan_remove(object)?, GO_ON)
    }

    fn replace(&mut self, replacements: Replacements, heed: Heed) -> Result<()> {
        let backend = &self.engine.backend;
        let Some(resident) = Arc::get_mut(&mut self.resident) else {
            // What a clone shares must stay as it is, and it only serves this very data.
            let mut data = self.data.try_clone()?;
            data.apply(replacements, heed, &mut |_| Ok(()))?;
            (self.resident, self.data) = (backend.prepare(&data)?, data);
            return Ok(());
        };
        self.data.apply(replacements, heed, &mut |data| backend.update(data, resident)).inspect_err(
            |_| {
                // If this fails too, no query gives a stale answer.
                let _ = backend.update(&self.data, resident);
            },
        )
    }
}
