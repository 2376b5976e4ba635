//! `bulkcast sweep`.

mod mover;
mod push;

use std::path::PathBuf;

use anyhow::Result;
use bulkcast::io::{Expect, Layout, Values};
use bulkcast::{Floats, Motion, Moves, NONE, Precision, Scene, Sides};
use clap::Args;

use crate::memory::{collect, refill};
use crate::options::{SidesName, finite};
use crate::output;
use crate::scene::{LabelColumns, SceneFiles};
use crate::stream::{
    Answered, Chunk, Column, Ends, Input, Plan, Query, Rows, SceneOptions, Stats, StreamOptions,
    Table, Visibility, float_columns, instance_column, with_visibility,
};
use mover::{Mover, Shape};
use push::PushOut;

#[derive(Args)]
pub struct Sweep {
    #[command(flatten)]
    scene: SceneFiles,
    /// A table of ax ay az bx by bz: where each mover starts, and where it is bound; with --from, --to or --direction, of points
    moves: PathBuf,
    #[command(flatten)]
    shape: Shape,
    #[command(flatten)]
    ends: Ends,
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
    /// First push each mover out of what it overlaps, and add the columns pushed and stuck
    #[arg(long, conflicts_with = "mesh")]
    push_out: bool,
    /// The table is of x y z, where the movers stand; a hit is then an overlap
    #[arg(long, conflicts_with_all = ["slide", "skin", "least_move", "from", "to", "direction"])]
    in_place: bool,
    #[command(flatten)]
    seen: SceneOptions,
    #[command(flatten)]
    stream: StreamOptions,
}

fn distance(text: &str) -> Result<f64, String> {
    finite(text).and_then(|n| if n >= 0.0 { Ok(n) } else { Err("it must not be negative".into()) })
}

impl Sweep {
    pub fn run(&self) -> Result<()> {
        self.scene
            .check([&self.moves].into_iter().chain(&self.shape.mesh).map(PathBuf::as_path))?;
        self.stream.engine.run(|engine| {
            let output = self.stream.output.create()?;
            let expect = if self.in_place || self.ends.are_given() {
                Expect::Points
            } else {
                Expect::Segments
            };
            let mut table = self.stream.rows.open(&self.moves, expect)?;
            self.stream.rows.read.warn_of_unread(&table, self.ends);
            let (mut loaded, visibility) = self.seen.load(&self.scene, engine, &mut table)?;
            let mover = self.shape.load(&mut loaded.build_time)?;
            let (moves, is_hit, has_warned) = Default::default();
            let scene = &loaded.scene;
            let mut query = Travel {
                flags: self,
                scene,
                mover,
                visibility,
                push_out: self.push_out.then(PushOut::default),
                moves,
                is_hit,
                has_warned,
                labels: loaded.label_columns(),
            };
            let precision = query.precision(self.ends.precision(table.precision()))?;
            self.stream.run(Plan { output, precision, build_time: loaded.build_time }, table, query)
        })
    }
}

/// The moves that these `ends` make of some points.
fn moves_of(points: &Chunk, ends: Ends) -> Result<Chunk> {
    let moves = collect((0..points.len()).map(|row| ends.of_move(points.point(0, row))))?;
    Ok(Chunk {
        layout: Layout::Segments,
        values: Floats::F64(moves.into_flattened().into_flattened()),
    })
}

struct Travel<'a> {
    flags: &'a Sweep,
    scene: &'a Scene,
    mover: Mover,
    visibility: Visibility,
    push_out: Option<PushOut>,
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

impl Query for Travel<'_> {
    type Input = Table;

    fn answer(&mut self, table: &Table, _: usize, stats: &mut Stats) -> Result<Answered> {
        let Self { flags, scene, moves, .. } = self;
        let rows = 0..table.chunk().len();
        let written_out =
            flags.ends.are_given().then(|| moves_of(table.chunk(), flags.ends)).transpose()?;
        let chunk = written_out.as_ref().unwrap_or(table.chunk());
        let columns = if flags.in_place { [0, 0] } else { [0, 3] };
        let movers_at = |positions| -> Result<_> {
            let movers = self.mover.at(positions).sides(flags.sides.into());
            Ok(with_visibility!(movers, self.visibility, table, &rows))
        };
        let [mut from, mut to] = columns.map(|column| chunk.points(column, &rows));
        if let Some(push_out) = &mut self.push_out {
            let movers = movers_at(from)?;
            let pushed = stats.time(|| push_out.run(scene, &movers));
            let report = pushed.map_err(|error| {
                // A target may be at fault in a lower row.
                let lowest = scene.move_to_into(&movers, to, Motion::new(), moves).err();
                table.locate(lowest.unwrap_or(error), 0)
            })?;
            stats.record(0, report);
            push_out.aim(chunk, columns)?;
            [from, to] = push_out.moves();
        }
        let movers = movers_at(from)?;
        // Without a motion, no triangle would count as met from its front or back.
        let movers = if flags.in_place { movers.sides(Sides::Both) } else { movers };
        let motion = Motion::new().skin(flags.skin).least_move(flags.least_move);
        let motion = flags.max_slides.map_or(motion, |count| motion.max_slides(count));
        let travel = if flags.slide { Scene::slide_into } else { Scene::move_to_into };
        (stats.time(|| travel(scene, &movers, to, motion, moves)))
            .map_err(|error| table.locate(error, 0))?;
        stats.record(moves.len(), moves.report());
        refill(&mut self.is_hit, moves.impacts().primitives().iter().map(|&it| it != NONE))?;
        if let Some((labels, impacts)) = self.labels.as_mut().zip(Some(moves.impacts())) {
            labels.update(impacts.objects(), impacts.instances(), impacts.primitives())?;
        }
        let cut_short = moves.exhausted().iter().position(|&exhausted| exhausted);
        if let Some(row) = cut_short.filter(|_| flags.max_slides.is_none() && !self.has_warned) {
            self.has_warned = true;
            output::warn(format_args!(
                "move {} ran out of slides, and others may; see --max-slides",
                table.rows().start + row as u64
            ));
        }
        Ok(Answered::whole(moves.len()))
    }

    fn columns<'a>(&'a self, rows: Rows<'a>) -> Vec<Column<'a>> {
        let impacts = self.moves.impacts();
        let if_valid = |(name, values)| (name, rows.if_valid(values));
        let mut columns = vec![
            ("move", rows.numbers()),
            ("hit", rows.if_valid(Values::flags(&self.is_hit))),
            ("t", Values::floats(impacts.t(), 1, 0).only_where(&self.is_hit)),
            ("primitive", Values::indices(impacts.primitives())),
            ("overlapped", Values::flags(impacts.overlapped()).only_where(&self.is_hit)),
        ];
        columns.extend(float_columns(["x", "y", "z"], self.moves.ends()).map(if_valid));
        columns.extend(float_columns(["nx", "ny", "nz"], impacts.normals()));
        columns.extend(impacts.objects().map(|objects| ("object", Values::indices(objects))));
        if self.flags.max_slides.is_some() {
            columns.push(("exhausted", rows.if_valid(Values::flags(self.moves.exhausted()))));
        }
        columns.extend(instance_column(self.scene, impacts.instances()));
        columns.extend(self.labels.iter().flat_map(LabelColumns::columns));
        columns.extend(self.push_out.iter().flat_map(PushOut::columns).map(if_valid));
        columns
    }
}
