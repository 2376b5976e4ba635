//! `bulkcast sweep`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use bulkcast::io::{Expect, Model, Values};
use bulkcast::{Floats, Motion, MoverMesh, Movers, Moves, NONE, Points, Precision, Scene};
use clap::Args;

use crate::options::{SidesName, finite, numbers, positive};
use crate::output;
use crate::scene::{LabelColumns, SceneFiles};
use crate::stream::{
    Answered, Column, Input, Plan, Query, SceneOptions, Stats, StreamOptions, Table, Visibility,
    float_columns, instance_column, refill, with_visibility,
};

#[derive(Args)]
pub struct Sweep {
    #[command(flatten)]
    scene: SceneFiles,
    /// A table of ax ay az bx by bz: where each mover starts, and where it is bound
    moves: PathBuf,
    #[command(flatten)]
    shape: Shape,
    /// Which side of a triangle stops a mover; with front, one inside a solid can leave it
    #[arg(long, default_value = "both")]
    sides: SidesName,
    /// Spend the rest of each motion along what the mover touches
    #[arg(long)]
    slide: bool,
    /// Stop this far from what would be hit
    #[arg(long, value_name = "D", default_value = "0", value_parser = distance, allow_negative_numbers = true)]
    skin: f64,
    /// Leave a mover where it is if it would get less far than this
    #[arg(long, value_name = "D", default_value = "0", value_parser = distance, allow_negative_numbers = true)]
    least_move: f64,
    #[arg(long, value_name = "N", requires = "slide", help = format!(
        "Turn at most this often, and add the column exhausted [default: {}]",
        Motion::DEFAULT_MAX_SLIDES
    ))]
    max_slides: Option<u32>,
    #[command(flatten)]
    seen: SceneOptions,
    #[command(flatten)]
    stream: StreamOptions,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Shape {
    /// The movers are spheres of this radius
    #[arg(long, value_name = "R", value_parser = positive, allow_negative_numbers = true)]
    sphere: Option<f64>,
    /// The movers are axis-aligned boxes with these half extents
    #[arg(long = "box", value_name = "HX,HY,HZ", value_parser = half_extents, allow_hyphen_values = true)]
    half_extents: Option<[f64; 3]>,
    /// The movers are this mesh, with its origin at their positions
    #[arg(long, value_name = "FILE")]
    mesh: Option<PathBuf>,
}

fn distance(text: &str) -> Result<f64, String> {
    finite(text).and_then(|n| if n >= 0.0 { Ok(n) } else { Err("it must not be negative".into()) })
}

fn half_extents(text: &str) -> Result<[f64; 3], String> {
    let all = numbers(text)?;
    if all.iter().all(|&it| it > 0.0) { Ok(all) } else { Err("each must be positive".into()) }
}

enum Mover {
    Sphere(f64),
    Box([f64; 3]),
    Mesh(MoverMesh),
}

impl Sweep {
    pub fn run(&self) -> Result<()> {
        self.scene
            .check([&self.moves].into_iter().chain(&self.shape.mesh).map(PathBuf::as_path))?;
        self.stream.engine.run(|engine| {
            let output = self.stream.output.create()?;
            let mut table = Table::open(&self.moves, Expect::Segments)?;
            let (mut loaded, visibility) = self.seen.load(&self.scene, engine, &mut table)?;
            let mover = match self.shape {
                Shape { sphere: Some(radius), .. } => Mover::Sphere(radius),
                Shape { half_extents: Some(half_extents), .. } => Mover::Box(half_extents),
                Shape { ref mesh, .. } => {
                    let path = mesh.as_ref().context("no mover is given")?;
                    let (model, start) = (Model::read(path)?, Instant::now());
                    let mesh = mover_mesh(&model, path)?;
                    loaded.build_time += start.elapsed();
                    Mover::Mesh(mesh)
                }
            };
            let (moves, is_hit, has_warned) = Default::default();
            let scene = &loaded.scene;
            let mut query = Travel {
                flags: self,
                scene,
                mover,
                visibility,
                moves,
                is_hit,
                has_warned,
                labels: loaded.label_columns(),
            };
            let precision = query.precision(table.precision())?;
            self.stream.run(Plan { output, precision, build_time: loaded.build_time }, table, query)
        })
    }
}

fn mover_mesh(model: &Model, path: &Path) -> Result<MoverMesh> {
    let mesh = match model {
        Model::Mesh(mesh) => MoverMesh::new(&mesh.vertices, &mesh.triangles),
        Model::Triangles(corners) => {
            let faces = (0..corners.len() as u32 / 9).map(|face| [0, 1, 2].map(|at| 3 * face + at));
            MoverMesh::new(corners, &faces.collect::<Vec<_>>())
        }
        _ => bail!("{}: a mover's mesh must be of triangles", path.display()),
    };
    mesh.with_context(|| path.display().to_string())
}

struct Travel<'a> {
    flags: &'a Sweep,
    scene: &'a Scene,
    mover: Mover,
    visibility: Visibility,
    moves: Moves,
    is_hit: Vec<bool>,
    has_warned: bool,
    labels: Option<LabelColumns<'a>>,
}

impl Travel<'_> {
    /// That of the results, as a batch without rows shows it. A backend that cannot move this shape thus
    /// says so before anything is written.
    fn precision(&mut self, of_table: Precision) -> Result<Precision> {
        let none = if of_table == Precision::F32 { Floats::default() } else { Floats::F64(vec![]) };
        let movers = self.mover.at((&none).into()).worlds(0);
        self.scene.move_to_into(&movers, &none, Motion::new(), &mut self.moves)?;
        Ok(self.moves.ends().precision())
    }
}

impl Mover {
    fn at<'a>(&'a self, positions: Points<'a>) -> Movers<'a> {
        match self {
            &Self::Sphere(radius) => Movers::spheres(positions, radius),
            &Self::Box(half_extents) => Movers::boxes(positions, half_extents),
            Self::Mesh(mesh) => Movers::mesh(positions, mesh),
        }
    }
}

impl Query for Travel<'_> {
    type Input = Table;

    fn answer(&mut self, table: &Table, _: usize, stats: &mut Stats) -> Result<Answered> {
        let Self { flags, scene, moves, .. } = self;
        let rows = 0..table.chunk().len();
        let [from, to] = [0, 3].map(|column| table.chunk().points(column, &rows));
        let movers = self.mover.at(from).sides(flags.sides.into());
        let movers = with_visibility!(movers, self.visibility, table, &rows);
        let motion = Motion::new().skin(flags.skin).least_move(flags.least_move);
        let motion = flags.max_slides.map_or(motion, |count| motion.max_slides(count));
        let travel = if flags.slide { Scene::slide_into } else { Scene::move_to_into };
        (stats.time(|| travel(scene, &movers, to, motion, moves)))
            .map_err(|error| table.locate(error, 0))?;
        stats.record(moves.len(), moves.report());
        refill(&mut self.is_hit, moves.impacts().primitives().iter().map(|&it| it != NONE));
        if let Some((labels, impacts)) = self.labels.as_mut().zip(Some(moves.impacts())) {
            labels.update(impacts.objects(), impacts.instances(), impacts.primitives());
        }
        let cut_short = moves.exhausted().iter().position(|&exhausted| exhausted);
        if let Some(row) = cut_short.filter(|_| flags.max_slides.is_none() && !self.has_warned) {
            self.has_warned = true;
            output::note(format_args!(
                "warning: move {} ran out of slides, and others may; see --max-slides",
                table.rows().start + row as u64
            ));
        }
        Ok(Answered::whole(moves.len()))
    }

    fn columns(&self, first: u64) -> Vec<Column<'_>> {
        let impacts = self.moves.impacts();
        let mut columns = vec![
            ("move", Values::sequence(first)),
            ("hit", Values::flags(&self.is_hit)),
            ("t", Values::floats(impacts.t(), 1, 0).only_where(&self.is_hit)),
            ("primitive", Values::indices(impacts.primitives())),
            ("overlapped", Values::flags(impacts.overlapped()).only_where(&self.is_hit)),
        ];
        columns.extend(float_columns(["x", "y", "z"], self.moves.ends()));
        columns.extend(float_columns(["nx", "ny", "nz"], impacts.normals()));
        columns.extend(impacts.objects().map(|objects| ("object", Values::indices(objects))));
        if self.flags.max_slides.is_some() {
            columns.push(("exhausted", Values::flags(self.moves.exhausted())));
        }
        columns.extend(instance_column(self.scene, impacts.instances()));
        columns.extend(self.labels.iter().flat_map(LabelColumns::columns));
        columns
    }
}
