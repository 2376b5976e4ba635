//! `bulkcast rays`.

use std::path::PathBuf;

use anyhow::Result;
use bulkcast::io::{Output, TableFormat, Values};
use bulkcast::{BackendKind, Engine, Floats, Lidar, Precision, RayBuffer, Transform};
use clap::{Args, Subcommand, value_parser};

use crate::options::{Threads, column, numbers, usage};
use crate::output::TableOutput;
use crate::picture::CameraOptions;
use crate::scene::{ModelOptions, PoseFile, SceneFiles, rotation};
use crate::stream::{Kept, float_columns, table_writer, write};

#[derive(Subcommand)]
pub enum Generator {
    /// A ray through each pixel, row by row from the top left
    #[command(after_help = "Example:
  bulkcast rays camera model.ply --size 640x480 | bulkcast cast model.ply - -o depth.npy")]
    Camera {
        /// A scene to frame as render does; not needed with --eye and --target
        #[arg(required_unless_present_all = ["eye", "target"])]
        scene: Option<PathBuf>,
        #[command(flatten)]
        model: ModelOptions,
        #[command(flatten)]
        table: RayTable,
        #[command(flatten)]
        camera: CameraOptions,
    },
    /// One turn of a fan of beams about z, beam by beam, each from +x towards +y
    #[command(after_help = "Example:
  bulkcast rays lidar --position 10,20,2 | bulkcast cast city.ply - -o scan.ply")]
    Lidar {
        #[command(flatten)]
        lidar: LidarOptions,
        #[command(flatten)]
        table: RayTable,
    },
}

#[derive(Args)]
pub struct LidarOptions {
    /// Where the lidar is
    #[arg(long, value_name = "X,Y,Z", default_value = "0,0,0", conflicts_with = "poses")]
    #[arg(value_parser = numbers::<3>, allow_hyphen_values = true)]
    position: [f64; 3],
    /// Turn it about an axis; 1,0,0,-90 suits a scene with y up
    #[arg(long, value_name = "X,Y,Z,DEGREES", value_parser = numbers::<4>, allow_hyphen_values = true)]
    #[arg(conflicts_with = "poses")]
    rotate: Option<[f64; 4]>,
    /// How many beams it has
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = value_parser!(u16).range(1..))]
    beams: u16,
    /// The angles of the first and last beam above the horizontal, in degrees
    #[arg(long, value_name = "FIRST,LAST", default_value = "-25,15")]
    #[arg(value_parser = numbers::<2>, allow_hyphen_values = true)]
    elevations: [f64; 2],
    /// How often each beam fires in a turn
    #[arg(long, value_name = "N", default_value_t = 1024, value_parser = value_parser!(u32).range(1..))]
    steps: u32,
}

#[derive(Args)]
pub struct RayTable {
    #[command(flatten)]
    output: TableOutput,
    /// Write the rays once for each pose in this table, which carries the sensor; its column world is copied
    #[arg(long, value_name = "FILE")]
    poses: Option<PathBuf>,
    /// Copy these columns of the poses, such as ids and times, to their rays
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', value_parser = column, requires = "poses")]
    keep: Vec<String>,
    /// The 12 or 16 columns of the poses, row by row: names, or numbers from 1
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', value_parser = column, requires = "poses")]
    columns: Vec<String>,
    /// Round the numbers to f32
    #[arg(long)]
    f32: bool,
}

impl Generator {
    pub fn run(&self) -> Result<()> {
        let (Self::Camera { table, .. } | Self::Lidar { table, .. }) = self;
        Threads::default().run(|| {
            let output = table.output.create()?;
            let poses =
                table.poses.as_ref().map(|it| PoseFile::read_with(it, &table.columns, &table.keep));
            let poses = poses.transpose()?;
            table.write(output, self.rays(poses.as_ref())?, poses.as_ref())
        })
    }

    fn rays(&self, poses: Option<&PoseFile>) -> Result<RayBuffer<f64>> {
        let (scene, model, camera) = match self {
            Self::Camera { scene, model, camera, .. } => (scene, model, camera),
            Self::Lidar { lidar, .. } => return lidar.rays(poses),
        };
        let view = match scene {
            None => camera.view(None)?,
            Some(path) => {
                let files = SceneFiles {
                    scene: path.clone(),
                    add: Vec::new(),
                    parts: false,
                    options: model.clone(),
                };
                let loaded = files.load(&Engine::new(BackendKind::Scalar)?)?;
                camera.view(Some((path, &loaded.scene)))?
            }
        };
        let Some(file) = poses else { return view.rays() };
        let (width, height) = (view.size.width.into(), view.size.height.into());
        view.camera.rays_from(width, height, file.poses()).map_err(|it| file.locate(it))
    }
}

impl LidarOptions {
    fn rays(&self, poses: Option<&PoseFile>) -> Result<RayBuffer<f64>> {
        if self.rotate.is_some_and(|rotate| rotate[..3] == [0.0; 3]) {
            return Err(usage("--rotate has no axis"));
        }
        let turn = self.rotate.map_or(Transform::IDENTITY, rotation);
        let [first, last] = self.elevations.map(f64::to_radians);
        let lidar = Lidar::even(self.beams, first, last, self.steps as usize);
        if let Some(file) = poses {
            return lidar.rays_from(file.poses()).map_err(|error| file.locate(error));
        }
        Ok(lidar.rays(&turn.then(Transform::translation(self.position)))?)
    }
}

impl RayTable {
    fn write(
        &self,
        output: (Output, TableFormat),
        rays: RayBuffer<f64>,
        poses: Option<&PoseFile>,
    ) -> Result<()> {
        let rows = rays.origins.len();
        let [origins, directions] =
            [rays.origins, rays.directions].map(|rows| Floats::F64(rows.into_flattened()));
        let mut columns = [
            float_columns(["ox", "oy", "oz"], &origins),
            float_columns(["dx", "dy", "dz"], &directions),
        ]
        .concat();
        columns.extend(rays.worlds.as_ref().map(|worlds| ("world", Values::indices(worlds))));
        let precision = if self.f32 { Precision::F32 } else { Precision::F64 };
        let sources = poses.map(PoseFile::kept).unwrap_or_default();
        let mut kept =
            Kept::new(&sources, &Vec::from_iter(columns.iter().map(|it| it.0)), output.1)?;
        let mut writer = table_writer(output, &columns, precision, &kept)?;
        let count = poses.map_or(1, PoseFile::len);
        kept.fill(&sources, (0..rows).map(|row| row / (rows / count)))?;
        columns.extend(kept.columns());
        write(&mut writer, rows, &columns)?;
        Ok(writer.finish()?)
    }
}
