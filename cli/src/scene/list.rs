//! A JSON file that lists a scene's objects.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bulkcast::Transform;
use serde::Deserialize;

use super::{Part, PoseFile};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"{"objects": [{"file": …}, …]}"#)]
struct List {
    objects: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object with a "file""#)]
struct Entry {
    file: PathBuf,
    scale: Option<Scale>,
    /// An axis, and degrees about it.
    rotate: Option<[f64; 4]>,
    translate: Option<[f64; 3]>,
    /// Rows of three factors and an offset.
    matrix: Option<[[f64; 4]; 3]>,
    mask: Option<u32>,
    world: Option<u32>,
    /// A table with a row for each instance.
    poses: Option<PathBuf>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "`scale` must be one number or three")]
enum Scale {
    Even(f64),
    ByAxis([f64; 3]),
}

pub(super) fn read(path: &Path, has_parts: bool) -> Result<Vec<Part>> {
    let name = || path.display().to_string();
    let file = BufReader::new(File::open(path).with_context(name)?);
    let list: List = serde_json::from_reader(file).with_context(name)?;
    let folder = path.parent().filter(|&it| it != Path::new("")).unwrap_or(Path::new("."));
    let mut all = Vec::new();
    for (index, entry) in list.objects.iter().enumerate() {
        let name = format!("{}: object {index}", name());
        let transform = entry.transform().context(name.clone())?;
        let parts = Part::read(&folder.join(&entry.file), has_parts).context(name.clone())?;
        let poses = entry.poses.as_ref().map(|file| PoseFile::read(&folder.join(file)));
        let poses = poses.transpose().context(name.clone())?.map(Arc::new);
        for part in parts {
            let has_instances = part.named().is_some_and(|it| !it.poses.is_empty());
            ensure!(
                !has_instances || poses.is_none(),
                "{name}: a part that has instances cannot take `poses` too"
            );
            let (name, mask, poses) =
                (name.clone(), entry.mask.unwrap_or(part.mask), poses.clone());
            let mut part = Part { name, mask, world: entry.world, poses, ..part };
            transform.into_iter().for_each(|it| part.set_transform(it));
            all.push(part);
        }
    }
    Ok(all)
}

impl Entry {
    fn transform(&self) -> Result<Option<Transform>> {
        ensure!(self.rotate.is_none_or(|it| it[..3] != [0.0; 3]), "`rotate` has no axis");
        let scale = self.scale.map(|scale| match scale {
            Scale::Even(factor) => Transform::scale([factor; 3]),
            Scale::ByAxis(factors) => Transform::scale(factors),
        });
        let matrix = self.matrix.map(|rows| {
            Transform::new(rows.map(|[x, y, z, _]| [x, y, z]), rows.map(|[.., offset]| offset))
        });
        let (rotate, translate) =
            (self.rotate.map(rotation), self.translate.map(Transform::translation));
        Ok([scale, rotate, translate, matrix].into_iter().flatten().reduce(Transform::then))
    }
}

/// Quarter turns about a coordinate axis are exact, so that what lay in a plane stays in one.
pub fn rotation([x, y, z, degrees]: [f64; 4]) -> Transform {
    let turn = Transform::rotation([x, y, z], (degrees % 360.0).to_radians());
    if degrees % 90.0 != 0.0 || [x, y, z].iter().filter(|&&part| part != 0.0).count() != 1 {
        return turn;
    }
    let columns = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|axis| turn.apply(axis));
    Transform::new([0, 1, 2].map(|row| columns.map(|column| column[row].round())), [0.0; 3])
}
