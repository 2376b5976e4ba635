//! Sweeps of meshes beside parry's shape cast of one `TriMesh` against another.

use std::f32::consts::TAU;

use bulkcast::{Impacts, MoverMesh, Movers, Scene};
use glam::{DVec3, Quat, Vec3};
use parry3d::math::{Pose, Rotation, Vector};
use parry3d::query::{ShapeCastOptions, cast_shapes};
use parry3d::shape::TriMesh;

use super::sweeps::{differences, resize};
use crate::data;
use crate::race::{Table, percent, race_all};
use crate::rays::Region;
use crate::{Options, Result};

/// A mover's radius, as a share of the scene's diagonal.
const SIZE: f32 = 0.02;

/// A closed mesh of radius about 1.
type Figure = (Vec<Vec3>, Vec<[u32; 3]>);

pub fn run(options: &Options) -> Result<()> {
    table(options, "a cube of 12 triangles, in one pose", &cube(), false)?;
    table(options, "the cube, with a rotation for each row", &cube(), true)?;
    table(options, "a ring of 1,024 triangles, in one pose", &ring(32, 16), false)
}

fn table(
    options: &Options,
    title: &str,
    (vertices, faces): &Figure,
    is_turned: bool,
) -> Result<()> {
    let columns = ["Scene", "Hits", "parry differs", "bulkcast", "parry", "× parry"];
    let mut table = Table::new(&format!("Sweeps of {title} (thousands a second)"), &columns);
    for mut mesh in data::meshes(options)? {
        resize(&mut mesh);
        let scene = mesh.scene(&options.engine()?)?;
        let bounds = scene.bounds().ok_or("the scene is empty")?;
        let size = SIZE * DVec3::from(bounds.min()).distance(bounds.max().into()) as f32;
        let pose = Quat::from_axis_angle(Vec3::new(2.0, 3.0, 6.0) / 7.0, 1.0);
        let vertices: Vec<[f32; 3]> =
            vertices.iter().map(|&at| (pose * at * size).into()).collect();
        let mover = MoverMesh::new(&vertices, faces)?;
        let moves = Moves::new(&scene, &mover, (options.rows / 256).max(200), is_turned)?;
        let peer = |vertices: &[[f32; 3]], faces: &[[u32; 3]]| {
            TriMesh::new(vertices.iter().map(|&at| at.into()).collect(), faces.to_vec())
        };
        let (level, figure) = (peer(&mesh.vertices, &mesh.faces)?, peer(&vertices, faces)?);

        let rows = moves.from.len();
        let (mut impacts, mut outer, mut inner) =
            (Impacts::default(), vec![0.0; rows], vec![0.0; rows]);
        let [ours, scene_first, mover_first] = race_all!(
            options.rounds,
            || scene
                .sweep_into(&moves.movers(&mover), &moves.to, &mut impacts)
                .expect("the moves are valid"),
            || moves.cast(&level, &figure, false, &mut outer),
            || moves.cast(&level, &figure, true, &mut inner),
        );
        let times = if scene_first < mover_first { outer } else { inner };
        let wrong = differences([&moves.from, &moves.to], size, &impacts, &times)?;
        let theirs = scene_first.min(mover_first);
        let rate = |seconds: f64| format!("{:.1}", rows as f64 / seconds / 1e3);
        let hits = percent(impacts.iter().flatten().count(), rows);
        table.row(&mesh.name, &[hits, wrong.to_string(), rate(ours), rate(theirs)], theirs / ours);
    }
    table.score(&format!("Sweeps of {title}"), "parry");
    Ok(())
}

/// Steps between random points in and around a scene, each of which starts free.
#[derive(Default)]
struct Moves {
    from: Vec<[f32; 3]>,
    to: Vec<[f32; 3]>,
    /// Empty if all rows have one pose.
    rotations: Vec<[f32; 4]>,
}

impl Moves {
    fn new(scene: &Scene, mover: &MoverMesh, rows: usize, is_turned: bool) -> Result<Self> {
        let (mut region, mut moves) = (Region::of(scene), Self::default());
        while moves.from.len() < rows {
            let turn = Quat::from_array([(); 4].map(|()| region.random.f32() - 0.5)).normalize();
            let one = Self {
                from: vec![region.point(1.2).into()],
                to: vec![region.point(1.0).into()],
                rotations: is_turned.then_some(turn.to_array()).into_iter().collect(),
            };
            if !scene.overlaps(&one.movers(mover))?[0] {
                moves.from.extend(one.from);
                moves.to.extend(one.to);
                moves.rotations.extend(one.rotations);
            }
        }
        Ok(moves)
    }

    fn movers<'a>(&'a self, mesh: &'a MoverMesh) -> Movers<'a> {
        let movers = Movers::mesh(&self.from, mesh);
        if self.rotations.is_empty() { movers } else { movers.rotations(&self.rotations) }
    }

    /// parry walks its first shape's tree on the outside, so the order matters to its speed.
    fn cast(&self, level: &TriMesh, figure: &TriMesh, is_mover_first: bool, out: &mut [f32]) {
        let (options, still) = (ShapeCastOptions::with_max_time_of_impact(1.0), Pose::IDENTITY);
        for (row, out) in out.iter_mut().enumerate() {
            let turn =
                self.rotations.get(row).map_or(Rotation::IDENTITY, |&it| Rotation::from_array(it));
            let (from, to) = (Vector::from(self.from[row]), Vector::from(self.to[row]));
            let pose = Pose::from_parts(from, turn);
            let hit = if is_mover_first {
                cast_shapes(&pose, to - from, figure, &still, Vector::ZERO, level, options)
            } else {
                cast_shapes(&still, Vector::ZERO, level, &pose, to - from, figure, options)
            };
            *out = hit.expect("parry casts meshes").map_or(f32::INFINITY, |hit| hit.time_of_impact);
        }
    }
}

fn cube() -> Figure {
    let corner = |bits: u32| Vec3::from([0, 1, 2].map(|axis| (bits >> axis & 1) as f32 - 0.5));
    let sides =
        [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    ((0..8).map(corner).collect(), sides.into_iter().flat_map(halves).collect())
}

fn ring(around: u32, across: u32) -> Figure {
    let cells = || (0..around).flat_map(|i| (0..across).map(move |j| (i, j)));
    let vertex = |(i, j): (u32, u32)| {
        let (u, v) = (TAU * i as f32 / around as f32, TAU * j as f32 / across as f32);
        Quat::from_rotation_z(u) * Vec3::new(0.7 + 0.3 * v.cos(), 0.0, 0.3 * v.sin())
    };
    let at = |i: u32, j: u32| i % around * across + j % across;
    let cell = |(i, j)| halves([at(i, j), at(i + 1, j), at(i + 1, j + 1), at(i, j + 1)]);
    (cells().map(vertex).collect(), cells().flat_map(cell).collect())
}

fn halves([a, b, c, d]: [u32; 4]) -> [[u32; 3]; 2] {
    [[a, b, c], [a, c, d]]
}
