//! Frames of a walking crowd, beside Rapier's character controller.

use bulkcast::{Details, Movers, Rays, Scene, Walking, Walks};
use glam::{Quat, Vec3};
use rapier3d::control::{CharacterAutostep, CharacterLength, KinematicCharacterController};
use rapier3d::prelude::{Capsule, ColliderBuilder, PhysicsWorld, Pose, Vector};

use crate::data::{self, Mesh};
use crate::race::{Table, percent, race_all};
use crate::rays::Region;
use crate::{Options, Result};

const WALKERS: usize = 10_000;

/// The frames that are walked before the measured one, so that many walkers have met something.
const FRAMES: usize = 60;

/// The models that one can walk in. Their units are about metres.
const LEVELS: [&str; 5] = ["city", "dungeon", "generated", "sponza", "terrain"];

// A person who runs at 3 m/s, at 60 frames a second.
const RADIUS: f32 = 0.3;
const HALF_AXIS: f32 = 0.6;
const STEP: f32 = 0.3;
const PACE: f32 = 0.05;
const FALL: f32 = 0.02;

/// Rapier needs a gap. bulkcast is measured with the same, and with none.
const SKIN: f32 = 0.01;

struct Crowd {
    up: Vec3,
    at: Vec<[f32; 3]>,
    steps: Vec<Vec3>,
}

impl Crowd {
    /// On level ground that is seen from above or from within the scene, each with a heading of its own.
    fn new(mesh: &Mesh, scene: &Scene) -> Result<Self> {
        let (mut region, up) = (Region::of(scene), mesh.up());
        let mut crowd = Self { up, at: Vec::new(), steps: Vec::new() };
        while crowd.at.len() < WALKERS {
            let origins: Vec<[f32; 3]> = (0..WALKERS).map(|_| region.point(1.0).into()).collect();
            let hits = scene.closest(
                &Rays::new(&origins, (-up).to_array()).details(Details::POINT | Details::NORMAL),
            )?;
            let vector = |it: Option<[f64; 3]>| glam::DVec3::from(it.unwrap_or_default()).as_vec3();
            let grounds =
                hits.iter().flatten().filter(|hit| vector(hit.normal).dot(up).abs() > 0.8);
            let tried: Vec<[f32; 3]> = grounds
                .map(|hit| (vector(hit.point) + up * (HALF_AXIS + 1.4 * RADIUS)).into())
                .collect();
            let overlaps = scene.overlaps(&crowd.movers(&tried))?;
            crowd.at.extend(tried.iter().zip(&overlaps).filter(|it| !it.1).map(|it| *it.0));
        }
        crowd.at.truncate(WALKERS);
        let mut heading =
            || Quat::from_axis_angle(up, std::f32::consts::TAU * region.random.f32()) * Vec3::X;
        crowd.steps = (0..WALKERS).map(|_| heading() * PACE - up * FALL).collect();
        Ok(crowd)
    }

    fn movers<'a>(&self, at: &'a [[f32; 3]]) -> Movers<'a> {
        Movers::capsules(at, (self.up * HALF_AXIS).to_array(), RADIUS)
    }

    fn walk(&self, scene: &Scene, at: &[[f32; 3]], skin: f32, walks: &mut Walks) {
        let to: Vec<[f32; 3]> =
            at.iter().zip(&self.steps).map(|(&at, &step)| (Vec3::from(at) + step).into()).collect();
        let walking = Walking::new()
            .up(self.up.to_array())
            .step_height(STEP.into())
            .snap_distance(STEP.into());
        scene
            .walk_into(&self.movers(at), &to, walking.skin(skin.into()), walks)
            .expect("the rows are valid");
    }

    /// Where the frames before the measured one leave the crowd.
    fn settled(&self, scene: &Scene, skin: f32) -> Vec<[f32; 3]> {
        let mut walks = Walks::default();
        (0..FRAMES).fold(self.at.clone(), |at, _| {
            self.walk(scene, &at, skin, &mut walks);
            ends(&walks).to_vec()
        })
    }

    /// Writes each end, whether it is on the ground, and all that was met.
    fn peer_walk(&self, world: &PhysicsWorld, at: &[[f32; 3]], out: &mut Vec<([f32; 3], bool)>) {
        let (up, step) = (Vector::from(self.up.to_array()), CharacterLength::Absolute(STEP));
        let autostep = CharacterAutostep {
            max_height: step,
            min_width: CharacterLength::Absolute(PACE),
            include_dynamic_bodies: false,
        };
        let controller = KinematicCharacterController {
            up,
            offset: CharacterLength::Absolute(SKIN),
            autostep: Some(autostep),
            snap_to_ground: Some(step),
            ..Default::default()
        };
        let (shape, queries, mut met) = (
            Capsule::new(-up * HALF_AXIS, up * HALF_AXIS, RADIUS),
            world.query_pipeline(),
            Vec::new(),
        );
        out.clear();
        out.extend(at.iter().zip(&self.steps).map(|(&at, step)| {
            let (pose, step) = (Pose::from_translation(at.into()), step.to_array().into());
            let moved =
                controller.move_shape(1.0 / 60.0, &queries, &shape, &pose, step, |it| met.push(it));
            ((pose.translation + moved.translation).to_array(), moved.grounded)
        }));
    }
}

fn ends(walks: &Walks) -> &[[f32; 3]] {
    walks.ends().as_f32().expect("all input is f32").as_chunks().0
}

pub fn run(options: &Options) -> Result<()> {
    let columns = [
        "Scene",
        "On the ground",
        "Bumped",
        "Rapier differs",
        "No skin",
        "bulkcast",
        "Rapier",
        "× Rapier",
    ];
    let mut table = Table::new("A frame of 10,000 walking capsules (ms)", &columns);
    for mesh in data::meshes(options)?
        .iter()
        .filter(|mesh| LEVELS.iter().any(|it| mesh.name.starts_with(it)))
    {
        let (scene, mut world) = (mesh.scene(&options.engine()?)?, PhysicsWorld::default());
        world.insert_collider(
            ColliderBuilder::trimesh(
                mesh.vertices.iter().map(|&at| at.into()).collect(),
                mesh.faces.clone(),
            )?,
            None,
        );
        world.step();
        let crowd = Crowd::new(mesh, &scene)?;
        let (touching, at) = (crowd.settled(&scene, 0.0), crowd.settled(&scene, SKIN));
        let (mut bare, mut walks, mut theirs) = (Walks::default(), Walks::default(), Vec::new());
        let times = race_all!(
            options.rounds,
            || crowd.walk(&scene, &touching, 0.0, &mut bare),
            || crowd.walk(&scene, &at, SKIN, &mut walks),
            || crowd.peer_walk(&world, &at, &mut theirs),
        );
        let differs = ends(&walks)
            .iter()
            .zip(&theirs)
            .filter(|&(&ours, theirs)| Vec3::from(ours).distance(theirs.0.into()) > PACE)
            .count();
        if differs * 10 > WALKERS {
            return Err(format!("Rapier differs in {differs} of {WALKERS} rows").into());
        }
        let counts = [
            walks.grounds().iter().flatten().count(),
            (0..WALKERS).filter(|&row| !walks.contacts(row).is_empty()).count(),
            differs,
        ];
        let cells = [
            counts.map(|count| percent(count, WALKERS)),
            times.map(|time| format!("{:.1}", 1e3 * time)),
        ];
        table.row(&mesh.name, cells.as_flattened(), times[2] / times[1]);
    }
    table.score("A frame of walking capsules", "Rapier");
    Ok(())
}
