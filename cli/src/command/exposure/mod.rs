//! `bulkcast exposure`.

mod directions;
mod ply;
mod results;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bulkcast::io::Expect;
use bulkcast::{Engine, ExposureQuery, Floats, Nearness, Points, Precision, Scene, SurfacePoints};
use clap::Args;
use indicatif::HumanCount;

use crate::memory::collect;
use crate::options::{EngineOptions, PerRow, SidesName, nearness, not_negative, usage};
use crate::output;
use crate::picture::{CameraOptions, View};
use crate::progress::Progress;
use crate::scene::SceneFiles;
use crate::stream::{Input, RowOptions, SceneOptions, Stats, Table, Visibility, with_visibility};
use directions::Directions;
pub use ply::{VERTEX as PLY_VERTEX, write_vertex};
use results::{Files, Results};

/// As many as the library puts in order together.
const CHUNK_POINTS: usize = 1 << 20;

const COARSE: &str = "the model's numbers are too coarse for its place, as f32 is at survey coordinates, so rays may pass \
    through real walls; move it to the origin, or give a small --start-on-surface=D";
const ASTRAY: &str = "many points see nothing, and are close to a surface without being on it; if their coordinates are \
    rounded, give --start-on-surface=D with a little more than that rounding";

#[derive(Args)]
#[command(override_usage = "bulkcast exposure [OPTIONS] <SCENE> <POINTS|--faces> <DIRECTIONS>")]
pub struct Exposure {
    #[command(flatten)]
    scene: SceneFiles,
    /// A point cloud or a table of x y z, and with --normals nx ny nz; left out with --faces
    #[arg(value_name = "POINTS")]
    first: PathBuf,
    /// A table of x y z, or of azimuth and elevation in degrees, and optionally weight; or sphere:N or hemisphere:N
    #[arg(value_name = "DIRECTIONS")]
    second: Option<PathBuf>,
    /// In place of POINTS, take the centroid of every triangle
    #[arg(long)]
    faces: bool,
    /// The rows of DIRECTIONS are points to look at
    #[arg(long)]
    targets: bool,
    /// Block the directions that are behind each point's normal
    #[arg(long)]
    normals: bool,
    /// Multiply each weight by the cosine to the normal
    #[arg(long, requires = "normals")]
    cosine: bool,
    /// Only what is hit at this t or later blocks a ray
    #[arg(long, value_name = "T", value_parser = not_negative, allow_negative_numbers = true)]
    tmin: Option<f64>,
    /// Only what is hit by this t does: a distance if the directions have length 1, or a share of the way to a target
    #[arg(long, value_name = "T", value_parser = not_negative, allow_negative_numbers = true)]
    tmax: Option<f64>,
    /// Which hits block a ray
    #[arg(long, default_value = "both")]
    sides: SidesName,
    /// A point in a sphere, box or capsule sees nothing
    #[arg(long)]
    solid: bool,
    /// Pass through all that is within D of the point, or with `off` nothing [default: its rounding]
    #[arg(long, value_name = "D", value_parser = nearness)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    start_on_surface: Option<Nearness<'static>>,
    /// Likewise at each target
    #[arg(long, value_name = "D", value_parser = nearness, requires = "targets")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "on")]
    end_on_surface: Option<Nearness<'static>>,
    #[command(flatten)]
    seen: SceneOptions,
    #[command(flatten)]
    rows: RowOptions,
    /// A file to write: CSV, .npy, a coloured .ply or a .png; may be repeated [default: CSV on standard output]
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: Vec<PathBuf>,
    #[command(flatten)]
    engine: EngineOptions,
    /// End standard error with a line of JSON: backend, build_seconds, query_seconds, refined and host_finished
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    camera: CameraOptions,
}

impl Exposure {
    pub fn run(&self) -> Result<()> {
        let (points, directions) = match (self.faces, &self.second) {
            (true, None) => (None, &self.first),
            (false, Some(second)) => (Some(self.first.as_path()), second),
            _ => return Err(usage("give POINTS and DIRECTIONS, or --faces and DIRECTIONS")),
        };
        if self.faces && (self.rows.read.are_given() || !self.rows.keep.is_empty()) {
            return Err(usage(
                "--keep, --columns and --skip-invalid are for POINTS, which --faces replaces",
            ));
        }
        if self.targets && self.tmax.is_some_and(|tmax| tmax > 1.0) {
            return Err(usage(
                "with --targets, --tmax is a share of the way, so it must be at most 1",
            ));
        }
        self.scene.check(points.into_iter().chain([directions.as_path()]))?;
        self.engine.run(|engine| self.run_on(engine, points, directions))
    }

    fn run_on(&self, engine: &Engine, points: Option<&Path>, directions: &Path) -> Result<()> {
        let (files, path) = (Files::create(&self.output)?, &self.scene.scene);
        let directions = Directions::read(directions, self.targets, self.camera.up(path))?;
        if directions.are_upright && self.camera.guesses_y(path) {
            output::note(format_args!(
                "note: {}: y is taken to be up; if not, give --up",
                path.display()
            ));
        }
        let mut table = match points {
            Some(path) if self.normals => self.rows.open(path, Expect::PointsWithNormals)?,
            Some(path) => self.rows.open(path, Expect::Points)?,
            None => Table::empty("--faces")?,
        };
        let (loaded, visibility) = self.seen.load(&self.scene, engine, &mut table)?;
        let scene = &loaded.scene;
        let view = files.has_picture().then(|| self.view(scene)).transpose()?;
        let is_narrow =
            table.precision().max(scene.precision()).max(directions.precision()) == Precision::F32;
        let precision = if is_narrow && self.tmin.or(self.tmax).is_none() {
            Precision::F32
        } else {
            Precision::F64
        };
        let mut run = Run {
            flags: self,
            scene,
            directions,
            visibility,
            progress: Progress::new(!files.are_shown()),
            results: files.begin(self.seen.precision(precision), &table)?,
            stats: Stats::new(loaded.build_time),
            rays: bulkcast::Monitor::new(),
        };
        let faces = self.faces.then(|| scene.face_points()).transpose()?;
        match &faces {
            Some(faces) => run.of_faces(&table, faces)?,
            None => run.of_table(&mut table)?,
        }
        drop(run.progress);
        run.results.finish(scene, faces.as_ref(), view.as_ref())?;
        table.note_skipped();
        if self.stats {
            output::note(run.stats.to_json());
        }
        Ok(())
    }

    fn view(&self, scene: &Scene) -> Result<View> {
        let world = match self.seen.world() {
            None => None,
            Some(&PerRow::Value(world)) => Some(world),
            Some(PerRow::Column(_)) => {
                return Err(usage("a picture shows one world, so --world must be a number"));
            }
        };
        Ok(View { world, ..self.camera.view(Some((&self.scene.scene, scene)))? })
    }

    fn query<'a>(
        &self,
        points: Points<'a>,
        normals: Option<Points<'a>>,
        directions: &'a Directions,
    ) -> ExposureQuery<'a> {
        let new = if self.targets { ExposureQuery::targets } else { ExposureQuery::directions };
        let query = new(points, directions.heads())
            .cosine(self.cosine)
            .sides(self.sides.into())
            .solid(self.solid);
        let query = normals.map_or(query, |normals| query.normals(normals));
        let query = directions.weights.as_ref().map_or(query, |weights| query.weights(weights));
        let query = self.tmin.map_or(query, |tmin| query.tmin(tmin));
        let query = self.tmax.map_or(query, |tmax| query.tmax(tmax));
        let query = self.start_on_surface.map_or(query, |it| query.start_on_surface(it));
        self.end_on_surface.map_or(query, |it| query.end_on_surface(it))
    }
}

/// The command at work.
struct Run<'a> {
    flags: &'a Exposure,
    scene: &'a Scene,
    directions: Directions,
    visibility: Visibility,
    results: Results,
    stats: Stats,
    progress: Progress,
    /// Those that have been answered.
    rays: bulkcast::Monitor,
}

impl Run<'_> {
    fn of_faces(&mut self, table: &Table, faces: &SurfacePoints) -> Result<()> {
        if faces.points.is_empty() && self.scene.bounds().is_some() {
            bail!("{}: --faces needs triangles, and the scene has none", self.flags.scene.name());
        }
        let normals = self.flags.normals.then(|| (&faces.normals).into());
        let light = self.answer(
            table,
            (&faces.points).into(),
            normals,
            faces.points.len(),
            Some([0.0, 1.0]),
        )?;
        // A face of no area has no side to look from.
        let has_area = |row: usize| faces.normals[row] != [0.0; 3];
        let rows = || 0..light.counts().len();
        let counts =
            collect(rows().map(|row| if has_area(row) { light.counts()[row] } else { 0 }))?;
        let totals =
            rows().map(|row| light.totals().get(row).filter(|_| has_area(row)).unwrap_or(0.0));
        self.results.push(None, &counts, &Floats::F64(collect(totals)?))
    }

    fn of_table(&mut self, table: &mut Table) -> Result<()> {
        let mut before = 0.0;
        loop {
            let unreadable = table.advance(CHUNK_POINTS).err();
            let (chunk, rows) = (table.chunk(), 0..table.chunk().len());
            let read =
                table.progress().and_then(|it| Some(it.bytes_read as f64 / it.total_bytes? as f64));
            let normals = self.flags.normals.then(|| chunk.points(3, &rows));
            let light = self.answer(
                table,
                chunk.points(0, &rows),
                normals,
                rows.len(),
                read.map(|read| [before, read]),
            )?;
            // Only now, since the engine may have refused a lower row.
            if let Some(error) = unreadable {
                return Err(error);
            }
            self.results.push(Some(table), light.counts(), light.totals())?;
            if rows.len() < CHUNK_POINTS {
                return Ok(());
            }
            before = read.unwrap_or_default();
        }
    }

    /// Answers so many `rows`, which take the work from one of these `shares` to the other.
    fn answer(
        &mut self,
        table: &Table,
        points: Points,
        normals: Option<Points>,
        rows: usize,
        shares: Option<[f64; 2]>,
    ) -> Result<bulkcast::Exposure> {
        const STEPS: f64 = 1e6;
        let Self { flags, scene, directions, stats, rays, .. } = self;
        let query = with_visibility!(
            flags.query(points, normals, directions),
            self.visibility,
            table,
            &(0..rows)
        );
        let (before, count) = (rays.done(), rows as f64 * directions.len() as f64);
        let show = |progress: &mut Progress| {
            let part = (rays.done() - before) as f64 / count;
            let [first, last] = shares.unwrap_or_default();
            let done = (STEPS * (first + part * (last - first))) as u64;
            progress.set(done, shares.map(|_| STEPS as u64), || {
                format!("{} rays", HumanCount(rays.done()))
            });
        };
        let light =
            self.progress.during(show, || stats.time(|| scene.exposure(&query.monitor(rays))));
        let light = light.map_err(|error| table.locate(error, 0))?;
        let report = light.report();
        if flags.start_on_surface.is_none() {
            stats.warn_once(report.coarse_rounding, COARSE);
            stats.warn_once(report.self_hits, ASTRAY);
        }
        stats.record(rows, report);
        Ok(light)
    }
}
