//! Movers take random slide steps inside a closed mesh.
//!
//! `BULKCAST_SOAK=10000x1000` sets the movers and their steps, and `BULKCAST_SOAK_MESH` those of mesh
//! movers. With `--nocapture` it prints the slides a second.

use std::time::{Duration, Instant};

use bulkcast::{BackendKind, Containment, Motion, Scene};

use super::arena::{Arena, Figure, MOVE, PLACES, SLIDE, dot, ends, minus, unit};
use crate::support::scenes::torus;
use crate::support::{Body, Dice, V3, along, largest};

pub fn size(variable: &str, default: [usize; 2]) -> [usize; 2] {
    let Ok(text) = std::env::var(variable) else { return default };
    <[&str; 2]>::from(text.split_once('x').expect("MOVERSxSTEPS")).map(|it| it.parse().unwrap())
}

struct Soak<'a> {
    arena: &'a Arena,
    scene: &'a Scene,
    figure: &'a Figure,
    dice: Dice,
}

impl Soak<'_> {
    /// Whether each mover is inside the mesh, and overlaps nothing.
    fn are_free(&self, at: &[V3]) -> Vec<bool> {
        let points = self.arena.pack(at);
        let places = self.scene.contains(points.view()).unwrap();
        let overlaps = self.scene.overlaps(&self.figure.at(points.view())).unwrap();
        places
            .iter()
            .zip(&overlaps)
            .map(|(&place, &it)| place == Containment::Inside && !it)
            .collect()
    }

    fn scatter(&mut self, movers: usize) -> Vec<V3> {
        let [min, max] = self.arena.subjects.bodies[0].bounds();
        let mut point = || [0, 1, 2].map(|i| min[i] + self.dice.rng.f64() * (max[i] - min[i]));
        let tries: Vec<_> =
            (0..20 * movers + 99).map(|_| self.arena.plus(point(), [0.0; 3])).collect();
        let free = tries.iter().zip(self.are_free(&tries)).filter(|it| it.1).map(|it| *it.0);
        free.collect::<Vec<_>>()[..movers].to_vec()
    }

    /// Steps from a thousandth of the mover's size to a hundred times it. Each mover keeps its heading
    /// for some steps, which takes it along the walls and into the corners.
    fn run(&mut self, [movers, steps]: [usize; 2]) {
        let (mut at, size) = (self.scatter(movers), self.figure.size());
        let (arena, figure) = (self.arena, self.figure);
        let mut headings = vec![[1.0, 0.0, 0.0]; movers];
        let (mut time, mut hits, mut exhausted) = (Duration::ZERO, 0, 0);
        for step in 0..steps {
            let mut to = Vec::new();
            for (&from, heading) in at.iter().zip(&mut headings) {
                if step == 0 || self.dice.one_in(4) {
                    *heading = unit(self.dice.point());
                }
                let usual = self.dice.pick(&[1e-3, 0.1, 0.5, 1.0, 1.0, 2.0]);
                let length = size * if self.dice.one_in(100) { 100.0 } else { usual };
                to.push(self.arena.plus(from, heading.map(|it| it * length)));
            }
            let (starts, targets) = (self.arena.pack(&at), self.arena.pack(&to));
            let start = Instant::now();
            let moves =
                self.scene.slide(&self.figure.at(starts.view()), targets.view(), Motion::new());
            time += start.elapsed();
            let moves = moves.unwrap();
            hits += moves.iter().filter(|it| it.impact.is_some()).count();
            exhausted += moves.iter().filter(|it| it.exhausted).count();
            let next = ends(&moves);
            let case = |row: usize| arena.case(figure, at[row], to[row]);
            if let Some(row) = self.are_free(&next).iter().position(|is_free| !is_free) {
                panic!("no longer free: {}", case(row));
            }
            let stopped = (0..movers).filter(|&row| next[row] == at[row] && at[row] != to[row]);
            if let Some(row) = self.first_stuck(stopped.collect(), &at, &to) {
                panic!("stuck: {}: {:?}", case(row), moves.contacts(row));
            }
            // Every mover that has come from somewhere can go back there.
            if step % 8 == 0 {
                let before = |row| *moves.corners(row).last().unwrap_or(&at[row]);
                let back: Vec<_> = (0..movers).map(before).collect();
                let (from, to) = (self.arena.pack(&next), self.arena.pack(&back));
                let returned = MOVE.run(self.scene, self.figure.at(from.view()), to.view());
                assert!(ends(&returned.unwrap()) == back, "a way back is blocked");
            }
            if step + 1 == steps {
                self.arena.run(SLIDE, self.figure, &at[..8.min(movers)], &to[..8.min(movers)]);
            }
            at = next;
        }
        let slides = movers * steps;
        println!(
            "{} {}, {movers} x {steps}: {:.0} slides/s, {:.1}% hit, {:.2}% exhausted",
            self.arena.subjects.label,
            self.figure.name(),
            slides as f64 / time.as_secs_f64(),
            100.0 * hits as f64 / slides as f64,
            100.0 * exhausted as f64 / slides as f64
        );
        assert!(hits * 8 > slides && exhausted * 50 < slides);
    }

    /// A mover that has not moved is stuck if a short sweep is open in some direction that its push has
    /// a clear part in.
    fn first_stuck(&mut self, rows: Vec<usize>, at: &[V3], to: &[V3]) -> Option<usize> {
        let (rows, size) = (rows.repeat(8), self.figure.size());
        let mut probe = |&row: &usize| {
            let (push, random) = (unit(minus(to[row], at[row])), self.dice.point());
            let aside = unit(along(random, -dot(random, push), push));
            self.arena.plus(at[row], along(aside, 0.2, push).map(|it| it * size / 4.0))
        };
        let targets: Vec<_> = rows.iter().map(&mut probe).collect();
        let from: Vec<_> = rows.iter().map(|&row| at[row]).collect();
        let impacts = self.scene.sweep(&self.figure.at(&from), &targets).unwrap();
        impacts.iter().position(|impact| impact.is_none()).map(|open| rows[open])
    }
}

fn soak(body: Body, shape: usize) {
    let size = match shape {
        2 => size("BULKCAST_SOAK_MESH", [12, 24]),
        _ => size("BULKCAST_SOAK", [100, 40]),
    };
    let [min, max] = body.bounds();
    let half = (largest(minus(max, min)) as f32 / 50.0).into();
    let figure = Figure::all(half).into_iter().nth(shape).unwrap_or(Figure::Capsule(half));
    for (seed, place) in (0..).zip(PLACES) {
        let arena = &Arena::new(place, std::slice::from_ref(&body));
        let on_cpu = |scene: &&Scene| scene.engine().info().kind != BackendKind::Gpu;
        let scene = arena.subjects.scenes.iter().map(|it| &it.1).rfind(on_cpu).unwrap();
        Soak { arena, scene, figure: &figure, dice: Dice::new(seed, place.0) }.run(size);
    }
}

#[test]
fn spheres_stay_inside_free_and_unstuck() {
    soak(torus(40), 0);
}

#[test]
fn boxes_stay_inside_free_and_unstuck() {
    soak(torus(40), 1);
}

#[test]
fn meshes_stay_inside_free_and_unstuck() {
    soak(torus(40), 2);
}

#[test]
fn capsules_stay_inside_free_and_unstuck() {
    soak(torus(40), 3);
}

/// A part with flat and curved faces, and creases of all kinds.
#[cfg(feature = "io")]
mod fandisk {
    use super::*;

    fn fandisk() -> Body {
        crate::real_models::read("meshes/fandisk.ply").1
    }

    #[test]
    #[ignore = "needs ../shared/data"]
    fn spheres_stay_inside_free_and_unstuck() {
        soak(fandisk(), 0);
    }

    #[test]
    #[ignore = "needs ../shared/data"]
    fn boxes_stay_inside_free_and_unstuck() {
        soak(fandisk(), 1);
    }

    #[test]
    #[ignore = "needs ../shared/data"]
    fn meshes_stay_inside_free_and_unstuck() {
        soak(fandisk(), 2);
    }

    #[test]
    #[ignore = "needs ../shared/data"]
    fn capsules_stay_inside_free_and_unstuck() {
        soak(fandisk(), 3);
    }

    /// A nudge off the wall lowers the sphere from the ceiling by several of the finer ulps of z.
    #[test]
    #[ignore = "needs ../shared/data"]
    fn coordinates_of_unequal_spacing_do_not_stall_a_slide() {
        let arena = Arena::new(PLACES[2], &[fandisk()]);
        let from = [500001.4463229868, 5400012.994778928, 299.8951099961993];
        let to = [500001.43858524365, 5400012.996176025, 299.9020522278714];
        let end = arena.end(SLIDE, &Figure::Sphere(0.10489_f32.into()), from, to);
        assert!(end[1] - from[1] > 1e-3, "{end:?}");
    }
}
