//! A backend's way to its device, which opens a new one after a loss.

use std::sync::{Arc, Mutex, PoisonError};

use wgpu::{Device, Queue};

use super::adapter::{self, Choice};
use super::context::Context;
use super::handle::Handle;
use super::meter::Meter;
use super::scene::DeviceScene;
use super::shader::Budget;
use crate::error::Result;
use crate::parallel::lock;
use crate::scene::SceneData;

pub(super) struct Link {
    context: Mutex<Arc<Context>>,
    /// The adapters that a new device may come from. A caller's device is never replaced.
    choice: Option<Choice>,
}

impl Link {
    pub fn open(choice: Choice) -> Result<Self> {
        let context = Mutex::new(Arc::new(open(&choice, None)?));
        Ok(Self { context, choice: Some(choice) })
    }

    pub fn to_callers(device: Device, queue: Queue, budget: Budget) -> Result<Self> {
        let context = Context::new(Handle::new(device, queue, budget)?, budget);
        Ok(Self { context: Mutex::new(Arc::new(context)), choice: None })
    }

    /// Another to the same device, which measures its queries.
    pub fn metered(&self, meter: Meter) -> Self {
        let context = Mutex::new(Arc::new(self.latest().metered(meter)));
        Self { context, choice: self.choice.clone() }
    }

    /// That of the last device, which may be lost.
    pub fn latest(&self) -> Arc<Context> {
        lock(&self.context).clone()
    }

    /// That of a new device, if the last is known to be lost.
    pub fn live(&self) -> Result<Arc<Context>> {
        let mut context = lock(&self.context);
        if let Some(choice) = self.choice.as_ref().filter(|_| context.is_lost()) {
            *context = Arc::new(open(choice, context.meter)?);
        }
        Ok(context.clone())
    }
}

fn open(choice: &Choice, meter: Option<Meter>) -> Result<Context> {
    let ((device, queue), budget) = (adapter::open(choice)?, Budget::default());
    let mut handle = Handle::new(device, queue, budget)?.owned();
    handle.meter = meter;
    Ok(Context::new(handle, budget))
}

/// A scene's copy on a backend's device, which follows that to a new one.
pub(super) struct SceneCopy(Mutex<Arc<DeviceScene>>);

impl SceneCopy {
    pub fn new(context: &Arc<Context>, scene: &SceneData) -> Result<Self> {
        Ok(Self(Mutex::new(Arc::new(DeviceScene::new(context, scene)?))))
    }

    /// An upload runs on the thread pool, so no thread may wait for another's.
    pub fn get(&self, context: &Arc<Context>, scene: &SceneData) -> Result<Arc<DeviceScene>> {
        let mut copy = lock(&self.0).clone();
        if !Arc::ptr_eq(&copy.context, context) {
            let new = DeviceScene::new(context, scene)?;
            // A watchdog may have cost the last device, so the chunks stay as small as they have become.
            lock(&new.paces).clone_from(&lock(&copy.paces));
            copy = Arc::new(new);
            *lock(&self.0) = copy.clone();
        }
        Ok(copy)
    }

    pub fn update(&mut self, context: &Arc<Context>, scene: &SceneData) -> Result<()> {
        let copy = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        match Arc::get_mut(copy).filter(|it| Arc::ptr_eq(&it.context, context)) {
            Some(copy) => copy.write(scene).map(drop),
            None => DeviceScene::new(context, scene).map(|new| *copy = Arc::new(new)),
        }
    }
}
