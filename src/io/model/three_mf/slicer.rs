//! What slicers keep beside the model: the names of objects, and which meshes are not solid.
//!
//! Bambu Studio and OrcaSlicer describe an object's components as `<part>`s. PrusaSlicer
//! describes runs of its triangles as `<volume>`s.

use std::collections::HashMap;
use std::ops::Range;

use super::package::Package;
use super::xml::Tag;
use crate::io::warning::Warnings;
use crate::io::{ErrorKind, Result, number};
use crate::memory::{OutOfMemory, TryGrow};

const FILES: [&str; 2] = ["Metadata/model_settings.config", "Metadata/Slic3r_PE_model.config"];

/// By the id of an object in the root model.
#[derive(Default)]
pub(super) struct Settings(pub HashMap<u64, ObjectSettings>);

#[derive(Default)]
pub(super) struct ObjectSettings {
    pub name: Option<String>,
    /// Parts are sorted by `id` and `place`, and volumes by their triangles.
    pub pieces: Vec<Piece>,
}

/// A part or a volume.
#[derive(Default)]
pub(super) struct Piece {
    /// That of a part's object.
    id: Option<u64>,
    /// How many parts come before it.
    place: usize,
    /// Those of a volume.
    pub triangles: Range<u64>,
    pub name: Option<String>,
    pub role: Role,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Solid,
    /// It is cut out of the solids.
    Negative,
    /// It only marks where other settings apply.
    Modifier,
}

impl Role {
    fn of(name: Option<String>) -> Self {
        match name.as_deref().unwrap_or_default() {
            "negative_part" | "NegativeVolume" => Self::Negative,
            "modifier_part" | "support_blocker" | "support_enforcer" => Self::Modifier,
            "ParameterModifier" | "SupportBlocker" | "SupportEnforcer" => Self::Modifier,
            _ => Self::Solid,
        }
    }

    /// Whether such a piece is read. It warns of one that is not.
    pub fn is_kept(self, warnings: &Warnings) -> bool {
        match self {
            Self::Solid => return true,
            Self::Negative => warnings.add(
                "the slicer's negative volumes are left out, and not cut from the solids; export \
                 the result as STL",
            ),
            Self::Modifier => warnings.add("the slicer's modifiers and support marks are left out"),
        }
        false
    }
}

impl ObjectSettings {
    /// The part for the component at this `place`. Among parts that share their mesh, only that tells which.
    pub fn part(&self, id: u64, place: usize) -> Option<&Piece> {
        let from = |place| {
            self.pieces.get(self.pieces.partition_point(|it| (it.id, it.place) < (Some(id), place)))
        };
        let at_place = from(place).filter(|it| (it.id, it.place) == (Some(id), place));
        at_place.or_else(|| from(0).filter(|it| it.id == Some(id)))
    }
}

impl Settings {
    pub fn read(package: &mut Package, warnings: &Warnings) -> Result<Self> {
        let mut settings = Self::default();
        for path in FILES {
            let (Some(entry), mut object) = (package.find(path)?, 0) else { continue };
            match package.read(entry, |tag| settings.visit(tag, &mut object)) {
                Err(error) if error.kind() == ErrorKind::Invalid => {
                    warnings.add(format!("the slicer's modifiers may be read as solids: {error}"));
                }
                outcome => outcome?,
            }
        }
        for object in settings.0.values_mut() {
            object.pieces.sort_unstable_by_key(|it| (it.id, it.place, it.triangles.start));
        }
        Ok(settings)
    }

    /// `id` is that of the last object.
    fn visit(&mut self, tag: &Tag, id: &mut u64) -> Result<bool> {
        match (tag.depth, tag.name) {
            (0, _) => return Ok(true),
            (1, "object") => *id = number::count(tag.values(["id"])?[0])?,
            (1, _) => return Ok(false),
            _ => {}
        }
        self.0.try_reserve(1).map_err(OutOfMemory::from)?;
        let object = self.0.entry(*id).or_default();
        match (tag.depth, tag.name, tag.text("key")?.as_deref(), object.pieces.last_mut()) {
            (1, ..) => {}
            (2, "metadata", Some("name"), _) => object.name = tag.text("value")?,
            (2, "part", ..) => {
                let id = Some(number::count(tag.values(["id"])?[0])?);
                let (place, role) = (object.pieces.len(), Role::of(tag.text("subtype")?));
                object.pieces.try_push(Piece { id, place, role, ..Piece::default() })?;
            }
            (2, "volume", ..) => {
                let [first, last] = tag.values(["firstid", "lastid"])?.map(number::count);
                object
                    .pieces
                    .try_push(Piece { triangles: first?..last? + 1, ..Piece::default() })?;
            }
            (3, "metadata", Some("name"), Some(piece)) => piece.name = tag.text("value")?,
            (3, "metadata", Some("volume_type"), Some(piece)) => {
                piece.role = Role::of(tag.text("value")?)
            }
            _ => return Ok(false),
        }
        Ok(tag.name != "metadata")
    }
}
