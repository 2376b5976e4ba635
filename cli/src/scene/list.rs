//! A JSON file that lists a scene's objects.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bulkcast::{Fault, Transform};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::{ModelOptions, Part, PoseFile};
use crate::{memory, overwrite};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"{"objects": [{"file": …}, …]}"#)]
struct List {
    objects: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object with a "file""#)]
struct Entry {
    file: PathBuf,
    radius: Option<f64>,
    columns: Option<Vec<ColumnName>>,
    scale: Option<Scale>,
    /// An axis, and degrees about it.
    rotate: Option<Vec<f64>>,
    translate: Option<Vec<f64>>,
    matrix: Option<Matrix>,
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

/// Rows of three factors and an offset.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "`matrix` must be a list of three or four rows, each a list of four numbers"
)]
enum Matrix {
    Affine([[f64; 4]; 3]),
    Square([[f64; 4]; 4]),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`columns` must be a list of names, or of numbers from 1")]
enum ColumnName {
    Name(String),
    Number(u32),
}

/// GeoJSON, CityJSON and their like say what they are.
#[derive(Deserialize)]
struct Typed {
    #[serde(rename = "type")]
    _type: IgnoredAny,
}

fn parse<T: DeserializeOwned>(path: &Path) -> Result<T> {
    Ok(serde_json::from_reader(BufReader::new(File::open(path)?))?)
}

pub(super) fn read(path: &Path, has_parts: bool, options: &ModelOptions) -> Result<Vec<Part>> {
    overwrite::check_input(path)?;
    let name = || path.display().to_string();
    let list: List = match parse(path) {
        Err(_) if parse::<Typed>(path).is_ok() => return Part::read(path, has_parts, options),
        list => list.with_context(name)?,
    };
    let folder = path.parent().filter(|&it| it != Path::new("")).unwrap_or(Path::new("."));
    let mut all = Vec::new();
    for (index, entry) in list.objects.iter().enumerate() {
        let name = format!("{}: object {index}", name());
        let transform = entry.transform().context(name.clone())?;
        let parts = Part::read(&folder.join(&entry.file), has_parts, &entry.options(options))
            .context(name.clone())?;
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
            memory::extend(&mut all, [part])?;
        }
    }
    Ok(all)
}

/// The `N` numbers of a `key`, which are as `wanted` says.
fn numbers<const N: usize>(
    key: &str,
    given: Option<&[f64]>,
    wanted: &str,
) -> Result<Option<[f64; N]>> {
    let count = |it: &[f64]| {
        it.try_into().map_err(|_| anyhow!("`{key}` has {} numbers, but must be {wanted}", it.len()))
    };
    given.map(count).transpose()
}

impl Entry {
    /// Its own, and where it has none, those of the command line.
    fn options(&self, flags: &ModelOptions) -> ModelOptions {
        let text = |column: &ColumnName| match column {
            ColumnName::Name(name) => name.clone(),
            ColumnName::Number(number) => number.to_string(),
        };
        let columns = self.columns.as_ref().map(|all| all.iter().map(text).collect());
        ModelOptions {
            radius: self.radius.or(flags.radius),
            scene_columns: columns.unwrap_or_else(|| flags.scene_columns.clone()),
        }
    }

    fn transform(&self) -> Result<Option<Transform>> {
        let rotate = numbers::<4>("rotate", self.rotate.as_deref(), "an axis and degrees")?;
        let translate = numbers("translate", self.translate.as_deref(), "x, y and z")?;
        ensure!(rotate.is_none_or(|it| it[..3] != [0.0; 3]), "`rotate` has no axis");
        let scale = self.scale.map(|scale| match scale {
            Scale::Even(factor) => Transform::scale([factor; 3]),
            Scale::ByAxis(factors) => Transform::scale(factors),
        });
        let rows = match self.matrix {
            None => None,
            Some(Matrix::Affine(rows) | Matrix::Square([rows @ .., [0.0, 0.0, 0.0, 1.0]])) => {
                Some(rows)
            }
            Some(Matrix::Square(_)) => bail!("`matrix`: {}", Fault::NotAffine),
        };
        let matrix = rows.map(|rows| {
            Transform::new(rows.map(|[x, y, z, _]| [x, y, z]), rows.map(|[.., offset]| offset))
        });
        let (rotate, translate) = (rotate.map(rotation), translate.map(Transform::translation));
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
