//! Crowds of capsules walk, run, jump and fall in real levels.
//!
//! `BULKCAST_SOAK=2000x1000` sets the walkers and their steps in each level and at each place.

use bulkcast::{Movers, Object, Push, Rays, Scene, Walking};

use super::arena::{PLACES, SURVEY, dot, minus};
use super::soak::size;
use crate::support::scenes::{moved, rounded};
use crate::support::{Dice, Format, Layout, PackedPoints, V3, along, indexed, largest};

const RADIUS: f32 = 0.3;

struct Level {
    scene: Scene,
    dice: Dice,
    /// The axis that is up.
    axis: usize,
    label: String,
}

impl Level {
    fn up(&self) -> V3 {
        [0, 1, 2].map(|axis| f64::from(axis == self.axis))
    }

    fn pack(&self, points: &[V3]) -> PackedPoints {
        PackedPoints::new(Format(self.dice.precision, Layout::Rows), points.iter().copied())
    }

    fn movers<'a>(&self, at: &'a PackedPoints) -> Movers<'a> {
        Movers::capsules(at.view(), self.up().map(|it| 0.6 * it as f32), RADIUS)
    }

    /// A free position a little above some surface.
    fn spawn(&mut self) -> V3 {
        let bounds = self.scene.bounds().unwrap();
        loop {
            let origin = self.dice.random_rays([bounds.min(), bounds.max()], 1)[0].origin;
            let Some(hit) =
                self.scene.closest_one(Rays::new(origin, self.up().map(|it| -it))).unwrap()
            else {
                continue;
            };
            let at = self.dice.round(along(origin, 1.3 - hit.t, self.up()));
            if !self.scene.overlaps(&self.movers(&self.pack(&[at]))).unwrap()[0] {
                return at;
            }
        }
    }

    fn run(&mut self, [walkers, steps]: [usize; 2], skin: f64) {
        let (up, lowest) = (self.up(), self.scene.bounds().unwrap().min()[self.axis] - 2.0);
        let level = |vector: V3| along(vector, -dot(vector, up), up);
        let walking = Walking::new().up(up).step_height(0.35).snap_distance(0.35).skin(skin);
        let mut at: Vec<_> = (0..walkers).map(|_| self.spawn()).collect();
        let (mut paces, mut falls) = (vec![[0.0; 3]; walkers], vec![0.0; walkers]);
        let (mut grounded, mut bumped) = (0, 0);
        for step in 0..steps {
            for pace in &mut paces {
                if step == 0 || self.dice.one_in(30) {
                    let speed = self.dice.pick(&[0.0, 0.02, 0.1, 0.1, 0.2, 2.0]);
                    *pace = level(self.dice.point()).map(|it| speed * it);
                }
            }
            let ahead: Vec<_> =
                (0..walkers).map(|row| self.dice.round(along(at[row], 1.0, paces[row]))).collect();
            let to: Vec<_> = (0..walkers)
                .map(|row| self.dice.round(along(ahead[row], -falls[row], up)))
                .collect();
            let starts = self.pack(&at);
            let walks =
                self.scene.walk(&self.movers(&starts), self.pack(&to).view(), walking).unwrap();
            let ends: Vec<_> = walks.iter().map(|it| it.end).collect();
            let overlaps = self.scene.overlaps(&self.movers(&self.pack(&ends))).unwrap();
            let blocks = self.scene.sweep(&self.movers(&starts), &ahead).unwrap();
            let crossings = self.scene.any(&Rays::segments(&at, &ends)).unwrap();
            for (row, walk) in walks.iter().enumerate() {
                let case = || {
                    format!(
                        "{}, skin {skin}: {:?} to {:?}: {walk:?}, {:?}",
                        self.label,
                        at[row],
                        to[row],
                        walks.contacts(row)
                    )
                };
                let (way, is_alone) = (minus(walk.end, at[row]), walks.contacts(row).is_empty());
                assert!(!overlaps[row] && walk.push == Push::NotNeeded, "sunk: {}", case());
                // Only a long way round something can have it between its ends.
                assert!(
                    !crossings[row]
                        || blocks.get(row).is_some() && largest(way) > 0.4
                        || falls[row] > 0.6 && !is_alone,
                    "tunnelled: {}",
                    case()
                );
                let wanted = level(minus(ahead[row], at[row]));
                // A fall can slide down a slope, by as much as it snaps.
                let most = dot(wanted, wanted).sqrt() + 0.36 + falls[row].abs();
                assert!(dot(level(way), level(way)).sqrt() <= most, "thrown: {}", case());
                let is_held =
                    dot(way, wanted) < 0.1 * dot(wanted, wanted) && largest(wanted) > 1e-3;
                assert!(!(is_held && is_alone && blocks.get(row).is_none()), "stuck: {}", case());
                assert!(!(is_held && is_alone), "held by nothing: {}", case());
                assert!(
                    walk.ground.is_some() || falls[row] < 1e-2 || largest(way) > 0.0,
                    "hanging: {}",
                    case()
                );
                assert!(
                    walk.ground.is_none_or(|it| dot(it.normal, up) > 0.707),
                    "on a cliff: {}",
                    case()
                );
                (grounded, bumped) = (
                    grounded + usize::from(walk.ground.is_some()),
                    bumped + usize::from(!is_alone),
                );
                let jump = if self.dice.one_in(100) { -0.1 } else { 0.003 };
                falls[row] = if walk.ground.is_some() { jump } else { falls[row] + 0.003 };
                at[row] = walk.end;
                if walk.end[self.axis] < lowest {
                    (at[row], falls[row]) = (self.spawn(), 0.0);
                }
            }
        }
        let all = walkers * steps;
        println!(
            "{}, skin {skin}: {all} steps, {grounded} on the ground, {bumped} bumped",
            self.label
        );
        assert!(grounded * 4 > all && bumped > 0);
    }
}

fn soak(name: &str, axis: usize) {
    let body = crate::real_models::read(&format!("meshes/{name}.ply")).1;
    let [min, max] = body.bounds();
    let centered = moved(&[body], along(min, 1.0, max).map(|it| (-it / 2.0).round()));
    for (seed, (precision, origin)) in (0..).zip(PLACES) {
        let (vertices, faces) = indexed(&rounded(precision, &moved(&centered, origin))[0]);
        let vertices = PackedPoints::new(Format(precision, Layout::Rows), vertices);
        let scene = Scene::new([Object::mesh(vertices.view(), &faces)]).unwrap();
        let label = format!(
            "{name} in {precision:?}{}",
            if origin == SURVEY { " at survey coordinates" } else { "" }
        );
        let mut level = Level { scene, dice: Dice::new(seed, precision), axis, label };
        [0.0, 0.01].into_iter().for_each(|skin| level.run(size("BULKCAST_SOAK", [60, 100]), skin));
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn none_tunnels_sinks_or_sticks_in_the_dungeon() {
    soak("dungeon", 1);
}

#[test]
#[ignore = "needs ../shared/data"]
fn none_tunnels_sinks_or_sticks_in_the_atrium() {
    soak("sponza", 1);
}

#[test]
#[ignore = "needs ../shared/data"]
fn none_tunnels_sinks_or_sticks_in_the_city() {
    soak("city_delft", 2);
}
