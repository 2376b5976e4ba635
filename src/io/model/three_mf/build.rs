//! Follows the build items through their components, and through model files, to the meshes.

use std::collections::{HashMap, HashSet};

use super::model::{ModelFile, Reference, Resources};
use super::package::{Package, missing};
use super::slicer::{ObjectSettings, Settings};
use crate::geom::Transform;
use crate::io::model::parts::placement::{Placement, check_instances};
use crate::io::source::{Meter, Source};
use crate::io::warning::Warnings;
use crate::io::{Error, Result};
use crate::memory::{OutOfMemory, TryGrow};

#[derive(Clone, Copy)]
enum State {
    Unseen,
    /// Its components are being counted.
    Open,
    /// How many objects a use of it places, itself included.
    Counted(u64),
}

pub(super) struct Build {
    pub resources: Resources,
    pub settings: Settings,
    pub warnings: Warnings,
    /// The object of each item.
    pub items: Vec<usize>,
    /// For each object that is placed, the one that first has it as a component.
    pub parents: Vec<Option<usize>>,
    package: Package,
    root: usize,
    /// The entries that have been read, and the object of each entry and id.
    loaded: HashSet<usize>,
    places: HashMap<(usize, u64), usize>,
    states: Vec<State>,
    /// The object of each component that is placed.
    targets: Vec<Option<usize>>,
}

impl Build {
    pub fn open(source: Source) -> Result<Self> {
        let warnings = source.warnings.clone();
        let mut package = Package::open(source)?;
        let root = package.root_model()?;
        let settings = Settings::read(&mut package, &warnings)?;
        let (resources, items, parents, loaded, places, states, targets) = Default::default();
        let mut build = Self {
            resources,
            settings,
            warnings,
            items,
            parents,
            package,
            root,
            loaded,
            places,
            states,
            targets,
        };
        build.load(root)?;
        build.drop_volumes();
        Ok(build)
    }

    /// Removes the runs of triangles that a slicer says are not solid.
    fn drop_volumes(&mut self) {
        let Resources { objects, triangles, .. } = &mut self.resources;
        for object in objects {
            let Some(settings) = self.settings.0.get(&object.id) else { continue };
            let own = &mut triangles[object.triangles.clone()];
            let clamp = |at: u64| at.min(object.triangles.len() as u64) as usize;
            let dropped = (settings.pieces.iter())
                .filter(|it| !it.triangles.is_empty() && !it.role.is_kept(&self.warnings))
                .map(|it| (clamp(it.triangles.start), clamp(it.triangles.end)));
            let (mut from, mut kept) = (0, 0);
            for (start, end) in dropped.chain([(own.len(), own.len())]) {
                own.copy_within(from..start.max(from), kept);
                (from, kept) = (end.max(from), kept + start.saturating_sub(from));
            }
            object.triangles.end = object.triangles.start + kept;
        }
    }

    /// What a slicer says of an object.
    pub fn settings_of(&self, object: usize) -> Option<&ObjectSettings> {
        let object = &self.resources.objects[object];
        self.settings.0.get(&object.id).filter(|_| object.entry == self.root)
    }

    /// Those of the meshes, depth first. Each one's owner is its item.
    pub fn placements(&mut self, meter: &Meter) -> Result<Vec<Placement>> {
        let mut count = 0u64;
        for item in 0..self.resources.items.len() {
            let object = (self.resolve(|all| &all.items[item], self.root))
                .map_err(|error| error.within(format!("item {item}")))?;
            self.items.try_push(object)?;
            count = count.saturating_add(self.uses(object)?);
        }
        check_instances(count)?;
        let (Resources { objects, components, items, .. }, mut all) = (&self.resources, Vec::new());
        let mut stack: Vec<(usize, Transform)> = Vec::new();
        for (owner, (item, &object)) in items.iter().zip(&self.items).enumerate() {
            stack.try_push((object, item.transform))?;
            while let Some((mesh, transform)) = stack.pop() {
                meter.check()?;
                let object = &objects[mesh];
                if object.is_other && !object.triangles.is_empty() {
                    self.warnings.add("the objects of type `other` are left out");
                } else if !object.triangles.is_empty() {
                    all.try_push(Placement { mesh, owner, transform })?;
                }
                let place =
                    |at: usize| Some((self.targets[at]?, components[at].transform.then(transform)));
                stack.try_extend(object.components.clone().rev().filter_map(place))?;
            }
        }
        Ok(all)
    }

    /// How many objects a use of one places. It finds the objects of all components on the way.
    fn uses(&mut self, top: usize) -> Result<u64> {
        if let State::Counted(count) = self.states[top] {
            return Ok(count);
        }
        // Each open object, its components that are left, and its count so far.
        let mut stack = vec![(top, self.resources.objects[top].components.clone(), 1u64)];
        let mut last = 0;
        while let Some((object, left, count)) = stack.last_mut() {
            let (object, id) = (*object, self.resources.objects[*object].id);
            *count = count.saturating_add(std::mem::take(&mut last));
            let Some(at) = left.next() else {
                (self.states[object], last) = (State::Counted(*count), *count);
                stack.pop();
                continue;
            };
            self.states[object] = State::Open;
            let place = at - self.resources.objects[object].components.start;
            let part = self
                .settings_of(object)
                .and_then(|it| it.part(self.resources.components[at].id, place));
            if part.is_some_and(|part| !part.role.is_kept(&self.warnings)) {
                // It still takes time at each use.
                last = 1;
                continue;
            }
            let target = (self
                .resolve(|all| &all.components[at], self.resources.objects[object].entry))
            .map_err(|error| error.within(format!("object {id}")))?;
            self.targets[at] = Some(target);
            match self.states[target] {
                State::Counted(count) => last = count,
                State::Open => {
                    return Err(Error::invalid(format!("object {id} is a component of itself")));
                }
                State::Unseen => {
                    self.parents[target] = Some(object);
                    stack.try_push((
                        target,
                        self.resources.objects[target].components.clone(),
                        1,
                    ))?;
                }
            }
        }
        Ok(last)
    }

    /// The object of a reference in the model file `from`.
    fn resolve(
        &mut self,
        reference: impl Fn(&Resources) -> &Reference,
        from: usize,
    ) -> Result<usize> {
        let Reference { ref path, id, .. } = *reference(&self.resources);
        let entry = match path {
            Some(path) => self.package.find(path)?.ok_or_else(|| missing(path))?,
            None => from,
        };
        self.load(entry)?;
        self.places.get(&(entry, id)).copied().ok_or_else(|| {
            Error::invalid(format!("{} has no object {id}", self.package.name(entry)))
        })
    }

    fn load(&mut self, entry: usize) -> Result<()> {
        self.loaded.try_reserve(1).map_err(OutOfMemory::from)?;
        if !self.loaded.insert(entry) {
            return Ok(());
        }
        let first = self.resources.objects.len();
        let mut file = ModelFile::new(entry, &mut self.resources, &self.warnings);
        self.package.read(entry, |tag| file.visit(tag))?;
        let Resources { objects, components, .. } = &self.resources;
        self.places.try_reserve(objects.len() - first).map_err(OutOfMemory::from)?;
        for (at, object) in objects.iter().enumerate().skip(first) {
            if self.places.insert((entry, object.id), at).is_some() {
                let name = self.package.name(entry);
                return Err(Error::invalid(format!(
                    "{name} has two objects with the id {}",
                    object.id
                )));
            }
        }
        self.states.try_extend((first..objects.len()).map(|_| State::Unseen))?;
        self.parents.try_extend((first..objects.len()).map(|_| None))?;
        Ok(self.targets.try_extend((self.targets.len()..components.len()).map(|_| None))?)
    }
}
