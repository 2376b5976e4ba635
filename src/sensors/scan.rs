//! A sensor's rays as a description, which a backend turns into rays as it goes.

use std::ops::Range;
use std::sync::Arc;

use super::RayBuffer;
use super::pattern::Pattern;
use crate::error::{Error, Fault, Result, check_finite};
use crate::geom::{Integers, Nearness, Precision, Real, Scalars, Sides, Transform, common_len};
use crate::memory::{collect, try_reserve, try_resize};
use crate::parallel::{Split, in_pieces};
use crate::query::{Details, Rays, Report, visibility_options};
use crate::scene::{Poses, SceneData, VisibilityColumns, VisibilityRows};
use crate::vector::{Each, Vec3};

/// The rays that a thread makes at a time.
const PIECE_ROWS: usize = 1 << 13;

/// The rays of a [`Camera`](super::Camera) or a [`Lidar`](super::Lidar) from one pose or many, and what to ask of them.
///
/// [`Scene::scan`](crate::Scene::scan) casts them without ever holding them all, and a GPU makes
/// [`f32` ones](Self::precision) itself.
/// On every backend they are exactly those that [`rays`](Self::rays) gives. Cloning is cheap.
///
/// An array of masks, worlds or things to ignore has a row for each pose.
///
/// ```
/// use bulkcast::{Lidar, Scene, Transform};
///
/// let scene = Scene::spheres([0.0; 3], 5.0)?;
/// let poses = [0.0, 2.0].map(|x| Transform::translation([x, 0.0, 0.0]));
/// let ranges = scene.scan(&Lidar::new([0.0], 2).scan(&poses)?.tmax(6.0))?;
/// assert_eq!(ranges.t().as_f64(), Some(&[5.0, 5.0, 3.0, f64::INFINITY][..]));
/// # Ok::<(), bulkcast::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scan<'a> {
    sensor: Arc<Sensor>,
    /// Those of the sensor's rays that it stands for.
    part: Range<usize>,
    /// Its points mean nothing.
    rules: Rays<'static>,
    visibility: VisibilityColumns<'a>,
    pub(crate) precision: Precision,
}

#[derive(Debug)]
struct Sensor {
    pattern: Pattern,
    poses: Option<Vec<Transform>>,
}

impl<'a> Scan<'a> {
    pub(super) fn new(pattern: Pattern, given: Option<Poses<'a>>) -> Result<Self> {
        let (mut poses, mut visibility) = (None, VisibilityColumns::default());
        if let Some(given) = given {
            visibility.worlds = given.worlds_alone()?;
            let poses = poses.insert(Vec::new());
            try_reserve(poses, given.len())?;
            for row in 0..given.len() {
                let pose = given.get(row)?;
                check_finite(pose.matrix.as_flattened(), "poses", row)?;
                check_finite(&pose.translation, "poses", row)?;
                if pose.orientation().is_eq() {
                    return Err(Fault::BadPose("flattens space").at("poses", row));
                }
                poses.push(pose);
            }
        }
        let len = pattern.len().checked_mul(poses.as_ref().map_or(1, Vec::len));
        let part = 0..len.ok_or_else(|| Error::TooLarge("too many rays".into()))?;
        let rules = Rays::new([0.0_f32; 3], [0.0_f32; 3]);
        Ok(Self {
            sensor: Arc::new(Sensor { pattern, poses }),
            part,
            rules,
            visibility,
            precision: Precision::F64,
        })
    }

    /// The number of rays.
    pub fn len(&self) -> usize {
        self.part.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.part.is_empty()
    }

    /// Only these of its rays, as far as it has them. Arrays still have a row for each pose.
    #[must_use]
    pub fn part(self, rays: Range<usize>) -> Self {
        let [start, end] =
            [rays.start, rays.end.max(rays.start)].map(|at| self.part.start + at.min(self.len()));
        Self { part: start..end, ..self }
    }

    /// Rounds the rays to this precision. By default they are `f64`. `f32` rays are faster, above all on a GPU, but their
    /// origins are rounded too: by up to 25 cm at survey coordinates.
    #[must_use]
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// One [`Rays::tmin`] for all rays. It has no say in the precision of the results.
    #[must_use]
    pub fn tmin(self, tmin: f64) -> Self {
        Self { rules: self.rules.tmin(narrowest(tmin)), ..self }
    }

    /// One [`Rays::tmax`], likewise.
    #[must_use]
    pub fn tmax(self, tmax: f64) -> Self {
        Self { rules: self.rules.tmax(narrowest(tmax)), ..self }
    }

    /// As [`Rays::sides`].
    #[must_use]
    pub fn sides(self, sides: Sides) -> Self {
        Self { rules: self.rules.sides(sides), ..self }
    }

    /// As [`Rays::solid`].
    #[must_use]
    pub fn solid(self, solid: bool) -> Self {
        Self { rules: self.rules.solid(solid), ..self }
    }

    /// One [`Rays::start_on_surface`] for all rays, for a sensor that sits on a surface.
    #[must_use]
    pub fn start_on_surface(self, nearness: impl Into<Nearness<'static>>) -> Self {
        Self { rules: self.rules.start_on_surface(nearness), ..self }
    }

    /// As [`Rays::details`].
    #[must_use]
    pub fn details(self, details: Details) -> Self {
        Self { rules: self.rules.details(details), ..self }
    }

    /// As [`Rays::masks`].
    #[must_use]
    pub fn masks(mut self, masks: impl Into<Integers<'a>>) -> Self {
        self.visibility.masks = Some(masks.into());
        self
    }

    visibility_options!();

    /// Its rays, written out with their worlds.
    ///
    /// # Errors
    /// If they cannot be allocated, or there is not a world for each pose.
    pub fn rays<T: Real>(&self) -> Result<RayBuffer<T>> {
        self.check_lens()?;
        let mut rays = self.make(0..self.len())?;
        if let Some(given) = self.visibility.worlds {
            let worlds = rays.worlds.insert(Vec::new());
            try_reserve(worlds, self.len())?;
            worlds.extend((0..self.len()).map(|row| given.get(self.pose_of(row))));
        }
        Ok(rays)
    }

    fn pose_count(&self) -> usize {
        self.sensor.poses.as_ref().map_or(1, Vec::len)
    }

    fn check_lens(&self) -> Result<()> {
        common_len([("poses", Some(self.pose_count()))].into_iter().chain(self.visibility.lens()))
            .map(drop)
    }

    /// An error unless its options are valid in this scene.
    pub(crate) fn check(&self, scene: &SceneData) -> Result<()> {
        self.check_lens()?;
        self.rules.check_shared()?;
        scene.check_worlds(&self.visibility)?;
        let mut poses =
            if self.is_empty() { 0..0 } else { self.pose_of(0)..self.pose_of(self.len() - 1) + 1 };
        poses.try_for_each(|pose| scene.check_ignored(&self.visibility, pose))
    }

    /// Its points mean nothing, and its arrays have a row for each pose.
    pub(crate) fn options(&self) -> Rays<'a> {
        let nearness = self.rules.nearness.each(|it| it.of_points(self.precision));
        Rays { visibility: self.visibility, nearness, ..self.rules }
    }

    pub(crate) fn pattern(&self) -> &Pattern {
        &self.sensor.pattern
    }

    /// The number of rays from each pose.
    pub(crate) fn each(&self) -> usize {
        self.pattern().len()
    }

    pub(crate) fn pose(&self, index: usize) -> Option<&Transform> {
        self.sensor.poses.as_ref().map(|all| &all[index])
    }

    /// The index of a row's pose, and its place among that one's rays.
    pub(crate) fn pose_of(&self, row: usize) -> usize {
        (self.part.start + row) / self.each()
    }

    #[cfg(feature = "gpu")]
    pub(crate) fn place_of(&self, row: usize) -> usize {
        (self.part.start + row) % self.each()
    }

    /// The origin and the direction of each ray from `row` on, before they are rounded.
    pub(crate) fn unrounded(&self, row: usize) -> impl Iterator<Item = [Vec3; 2]> {
        let (pattern, first) = (self.pattern(), self.part.start + row);
        let (height, width) = (pattern.rows.len(), pattern.columns.len());
        (first / width..).flat_map(move |line| {
            let (pose, columns) =
                (self.pose(line / height), first.saturating_sub(line * width)..width);
            columns.map(move |column| pattern.ray(pose, line % height, column))
        })
    }

    fn make<T: Real>(&self, rows: Range<usize>) -> Result<RayBuffer<T>> {
        let (mut origins, mut directions, zero) = (Vec::new(), Vec::new(), [T::nearest(0.0); 3]);
        try_resize(&mut origins, rows.len(), zero)?;
        try_resize(&mut directions, rows.len(), zero)?;
        let mut pieces =
            collect(origins.chunks_mut(PIECE_ROWS).zip(directions.chunks_mut(PIECE_ROWS)))?;
        type Piece<'p, T> = (&'p mut [[T; 3]], &'p mut [[T; 3]]);
        let fill = |index: usize, piece: &mut [Piece<T>]| {
            for (origins, directions) in piece {
                let places = origins.iter_mut().zip(directions.iter_mut());
                for ((origin, direction), ray) in
                    places.zip(self.unrounded(rows.start + index * PIECE_ROWS))
                {
                    [*origin, *direction] = ray.each(|vector| vector.each(T::nearest));
                }
            }
        };
        in_pieces(0, &mut pieces[..], 1, &fill, |(), ()| ());
        Ok(RayBuffer { origins, directions, worlds: None })
    }

    /// Makes the rays of `out`, which starts at row `start`, a `block` at a time, and gives each to
    /// `cast(rays, first row, their output)`.
    pub(crate) fn in_blocks<S: Split>(
        &self,
        mut start: usize,
        mut out: S,
        block: usize,
        cast: &dyn Fn(&Rays, usize, S) -> Result<Report>,
    ) -> Result<Report> {
        let (mut report, mut visibility) = (Report::default(), VisibilityRows::default());
        loop {
            let rows = start..start + out.rows().min(block);
            visibility.gather(&self.visibility, rows.clone().map(|row| self.pose_of(row)))?;
            let ((head, tail), visibility) = (out.split_at(rows.len()), visibility.columns());
            let cast = |Rays { origins, heads, .. }: Rays| {
                cast(&Rays { origins, heads, visibility, ..self.options() }, start, head)
            };
            let result = match self.precision {
                Precision::F32 => cast(self.make::<f32>(rows.clone())?.rays()),
                Precision::F64 => cast(self.make::<f64>(rows.clone())?.rays()),
            };
            report = match result {
                Err(Error::Invalid { array, row, fault }) => {
                    return Err(fault.at(array, start + row));
                }
                result => report.then(result?),
            };
            if tail.rows() == 0 {
                return Ok(report);
            }
            (start, out) = (rows.end, tail);
        }
    }
}

/// An `f32` if that holds it, which is the quicker to stage.
fn narrowest(number: f64) -> Scalars<'static> {
    if f64::from(number as f32) == number { (number as f32).into() } else { number.into() }
}
