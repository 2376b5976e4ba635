//! Walking: steps, slopes, stairs, corners and platforms.

use bulkcast::{Movers, Points, Push, Scene, Walk, Walking};

use super::arena::{Arena, PLACES, floor, minus};
use crate::support::scenes::sheet;
use crate::support::{Body, Primitive, V3, largest};

/// A person's radius, and the height of the centre.
const RADIUS: f64 = 0.375;
const HEIGHT: f64 = 0.875;

#[derive(Clone, Copy, Debug)]
enum Person {
    Capsule,
    Box,
}

const PEOPLE: [Person; 2] = [Person::Capsule, Person::Box];

impl Person {
    fn at<'a>(self, positions: impl Into<Points<'a>>) -> Movers<'a> {
        let (radius, height) = (RADIUS as f32, HEIGHT as f32);
        match self {
            Self::Capsule => Movers::capsules(positions, [0.0, 0.0, height - radius], radius),
            Self::Box => Movers::boxes(positions, [radius, radius, height]),
        }
    }
}

/// One person's frames. Positions are given and returned relative to the arena's origin.
#[derive(Clone, Copy)]
struct Course<'a> {
    arena: &'a Arena,
    person: Person,
    walking: Walking,
}

impl Course<'_> {
    /// Every frame must leave the person free. The last is made on all engines, which must agree to the bit.
    #[track_caller]
    fn walk(&self, from: V3, step: V3, frames: usize) -> Vec<Walk> {
        let (arena, mut at) = (self.arena, self.arena.place(from));
        let frame = |index: usize| {
            let (start, to) = (arena.pack(&[at]), arena.pack(&[arena.plus(at, step)]));
            let walk =
                |scene: &Scene| scene.walk(&self.person.at(start.view()), to.view(), self.walking);
            let walks = walk(arena.scalar()).unwrap();
            if index + 1 == frames {
                for (name, other) in arena.on_engines(walk) {
                    let spelled =
                        [&walks, &other].map(|it| format!("{:?}", (it.get(0), it.contacts(0))));
                    assert_eq!(spelled[0], spelled[1], "{name}, {}", self.case());
                }
            }
            let found = walks.get(0).unwrap();
            at = found.end;
            assert!(!arena.scalar().overlaps(&self.person.at(at)).unwrap()[0], "{}", self.case());
            found
        };
        (0..frames).map(frame).collect()
    }

    fn local(&self, walk: &Walk) -> V3 {
        minus(walk.end, self.arena.origin)
    }

    #[track_caller]
    fn end(&self, from: V3, step: V3, frames: usize) -> V3 {
        self.local(&self.walk(from, step, frames)[frames - 1])
    }

    fn case(&self) -> String {
        format!("{}, {:?}, {:?}", self.arena.subjects.label, self.person, self.walking)
    }
}

/// Tries each person at each place, with a skin and without.
fn on_courses(bodies: &[Body], walking: Walking, check: impl Fn(Course)) {
    for arena in &Arena::everywhere(bodies) {
        for (person, skin) in PEOPLE.into_iter().flat_map(|it| [(it, 0.0), (it, 0.01)]) {
            check(Course { arena, person, walking: walking.skin(skin) });
        }
    }
}

/// A strip from y = −8 to 8 through these points (x, z).
fn profile(points: &[[f64; 2]]) -> Body {
    sheet(points.len() - 1, 2, |i, j| [points[i][0], 8.0 * j as f64 - 8.0, points[i][1]])
}

fn stairs(rise: f64, tread: f64) -> Body {
    let step = |at: u32| [0.0, rise].map(|up| [tread * f64::from(at), rise * f64::from(at) + up]);
    profile(
        &[
            &[[-8.0, 0.0]],
            (0..6).map(step).collect::<Vec<_>>().as_flattened(),
            &[[12.0, 6.0 * rise]],
        ]
        .concat(),
    )
}

fn ramp(degrees: f64) -> Body {
    let slope = degrees.to_radians().tan();
    profile(&[[-8.0, 0.0], [0.0, 0.0], [0.2, 0.2 * slope], [0.5, 0.5 * slope], [9.0, 9.0 * slope]])
}

const START: V3 = [-1.0, 0.0, HEIGHT];

#[test]
fn a_step_is_climbed_up_to_its_height_and_no_higher() {
    for (limit, height) in [
        (0.25, 0.25),
        (0.25, 0.26),
        (0.5, 0.49),
        (0.5, 0.51),
        (0.03, 0.03),
        (0.03, 0.06),
        (0.0, 0.02),
    ] {
        let block = vec![
            floor(4),
            [Primitive::Box([0.0, -4.0, 0.0], [4.0, 4.0, height])].into_iter().collect(),
        ];
        for bodies in
            [vec![profile(&[[-8.0, 0.0], [0.0, 0.0], [0.0, height], [8.0, height]])], block]
        {
            on_courses(&bodies, Walking::new().step_height(limit), |course| {
                for (pace, aside, frames) in [(0.04, 0.0, 50), (0.1, 0.1, 20), (1.0, 0.0, 2)] {
                    let [x, _, z] = course.end(START, [pace, aside, -0.02], frames);
                    let (is_up, is_down) = (
                        x > 0.9 && (z - HEIGHT - height).abs() < 0.02,
                        x < 0.0 && z - HEIGHT < 0.011,
                    );
                    assert!(
                        if height <= limit { is_up } else { is_down },
                        "{height} at {pace}: {x} {z}, {}",
                        course.case()
                    );
                }
            });
        }
    }
}

#[test]
fn a_step_that_is_too_high_is_not_climbed_from_a_tilted_floor() {
    // Rounding leaves a gap to the floor, so the walker may be nearer to the step's edge than to that.
    let tilt = |at: V3| [at[0], at[1], at[2] + 0.07 * at[1]];
    let body = profile(&[[-8.0, 0.0], [0.0, 0.0], [0.0, 0.27], [8.0, 0.27]])
        .map(|it| it.map(tilt, |radius| radius));
    on_courses(&[body], Walking::new().step_height(0.25).snap_distance(0.25), |course| {
        for aside in [-0.013, 0.0, 0.021] {
            let walks = course.walk([-1.0, 0.0, HEIGHT + 0.05], [0.07, aside, -0.02], 100);
            assert!(course.local(&walks[99])[0] < -0.35, "{:?}, {}", walks[99], course.case());
        }
    });
}

#[test]
fn a_low_edge_costs_no_pace_or_else_is_bumped_into() {
    let arena =
        Arena::new(PLACES[1], &[profile(&[[-8.0, 0.0], [0.0, 0.0], [0.0, 0.05], [8.0, 0.05]])]);
    let walk = |height| {
        arena
            .scalar()
            .walk(&Person::Capsule.at(START), [2.0, 0.0, 0.8], Walking::new().step_height(height))
            .unwrap()
    };
    let (over, blocked) = (walk(0.1), walk(0.0));
    assert!(
        largest(minus(over.get(0).unwrap().end, [2.0, 0.0, HEIGHT + 0.05])) < 1e-9
            && over.contacts(0).is_empty()
    );
    assert!(
        blocked.get(0).unwrap().end[0] < 0.0
            && (blocked.contacts(0)[0].point[2] - 0.05).abs() < 1e-9
    );
}

#[test]
fn stairs_are_walked_up_and_down_without_leaving_them() {
    for (rise, tread) in [(0.2, 0.3), (0.25, 0.2), (0.1, 1.0)] {
        on_courses(
            &[stairs(rise, tread)],
            Walking::new().step_height(0.25).snap_distance(0.3),
            |course| {
                let top = [6.0 * tread + 0.5, 0.0, 6.0 * rise + HEIGHT];
                for (from, pace, goal) in [
                    (START, 0.05, top),
                    (START, 0.6, top),
                    (top, -0.05, START),
                    (top, -0.15, START),
                ] {
                    let frames = ((goal[0] - from[0]) / pace).ceil() as usize + 2;
                    let walks = course.walk(from, [pace, 0.0, -0.001], frames);
                    let astray = walks
                        .iter()
                        .find(|it| it.ground.is_none_or(|it| it.normal[2] < 1.0 - 1e-9));
                    let (end, case) = (course.local(&walks[frames - 1]), course.case());
                    assert!((end[2] - goal[2]).abs() < 0.011, "{rise} at {pace}: {end:?}, {case}");
                    assert_eq!(astray, None, "{rise} at {pace}, {case}");
                }
            },
        );
    }
}

#[test]
fn no_slope_is_climbed_that_is_too_steep() {
    for degrees in [46.0, 60.0, 70.0, 89.0] {
        on_courses(
            &[ramp(degrees)],
            Walking::new().step_height(0.3).snap_distance(0.3),
            |course| {
                for step in [[0.05, 0.0, -0.01], [0.05, 0.05, 0.0], [2.0, 0.1, -0.01]] {
                    let walks = course.walk(START, step, 40);
                    let [_, y, z] = course.local(&walks[39]);
                    assert!(
                        z < HEIGHT + 0.011 && (y - 40.0 * step[1]).abs() < 0.01,
                        "{degrees} by {step:?}: {y} {z}, {}",
                        course.case()
                    );
                    assert!(
                        walks.iter().all(|it| it.ground.is_some()),
                        "{degrees} by {step:?}, {}",
                        course.case()
                    );
                }
                // From above, it slides down to the foot.
                let end = course.end(
                    [0.0, 0.0, 3.0 + 0.4 * degrees.to_radians().tan()],
                    [0.0, 0.0, -2.0],
                    40,
                );
                assert!(end[2] < HEIGHT + 0.011, "{degrees}: {end:?}, {}", course.case());
            },
        );
    }
}

#[test]
fn a_gentler_slope_is_walked_at_full_pace_and_stood_on_without_creeping() {
    for degrees in [5.0, 30.0, 45.0] {
        on_courses(&[ramp(degrees)], Walking::new().snap_distance(0.2), |course| {
            let walks = course.walk(START, [0.1, 0.05, -0.05], 40);
            let (before, end) = (course.local(&walks[19]), course.local(&walks[39]));
            assert!(
                (end[0] - 3.0).abs().max((end[1] - 2.0).abs()) < 1e-4,
                "{degrees}: {end:?}, {}",
                course.case()
            );
            let (sin, cos) = degrees.to_radians().sin_cos();
            assert!(
                largest(minus(minus(end, before), [2.0, 1.0, 2.0 * sin / cos])) < 0.011,
                "{degrees}: {end:?}, {}",
                course.case()
            );
            assert!(
                largest(minus(walks[39].ground.unwrap().normal, [-sin, 0.0, cos])) < 1e-6,
                "{degrees}, {}",
                course.case()
            );
            let rest = course.walk(end, [0.0, 0.0, -0.3], 20);
            assert!(
                rest.iter().all(|it| it.end == rest[0].end && it.ground.is_some()),
                "{degrees}, {}",
                course.case()
            );
            assert_eq!(course.local(&rest[0])[..2], end[..2], "{degrees}, {}", course.case());
            assert!(
                course.walk(end, [-0.1, 0.0, 0.0], 40).iter().all(|it| it.ground.is_some()),
                "{degrees}, {}",
                course.case()
            );
        });
    }
}

#[test]
fn nothing_jitters_in_a_corner_or_under_a_sloping_ceiling() {
    let walls = |[x, y]: [f64; 2], lean: f64| {
        sheet(2, 1, |i, j| {
            [[-x, 2.0, -x][i] + lean * j as f64, [-y, 0.1, y][i], 4.0 * j as f64 - 1.0]
        })
    };
    let ceiling = profile(&[[-2.0, 3.0], [4.0, 0.5]]);
    let tilted = sheet(1, 1, |i, j| {
        [16.0 * i as f64 - 8.0, 16.0 * j as f64 - 8.0, 3.0 * i as f64 + j as f64 - 2.0]
    });
    for obstacle in [
        walls([1.0, 3.0], 0.0),
        walls([6.0, 2.0], 0.0),
        walls([1.0, 3.0], 1.5),
        walls([1.0, 3.0], -0.5),
        ceiling,
    ] {
        for ground in [floor(4), tilted.clone()] {
            on_courses(
                &[ground, obstacle.clone()],
                Walking::new().step_height(0.3).snap_distance(0.3),
                |course| {
                    let walks = course.walk([-1.0, 0.0, HEIGHT + 0.1], [0.1, 0.0, -0.05], 60);
                    let heights: Vec<_> = walks[45..].iter().map(|it| it.end[2]).collect();
                    // Under the ceiling, tilted ground leads it aside for ever, but only one way.
                    let is_steady = heights.is_sorted() || heights.iter().rev().is_sorted();
                    let is_still = walks[45..].iter().all(|it| it.end == walks[59].end);
                    let may_drift =
                        obstacle.primitives.len() == 4 && obstacle.bounds()[0][2] == 0.5;
                    assert!(
                        is_still || may_drift && is_steady,
                        "{:?}, {:?}, {}",
                        obstacle.bounds(),
                        &walks[56..],
                        course.case()
                    );
                    assert!(walks[45..].iter().all(|it| it.ground.is_some()), "{}", course.case());
                },
            );
        }
    }
}

#[test]
fn a_jump_leaves_the_ground_and_a_cliff_is_fallen_from() {
    on_courses(
        &[profile(&[[-8.0, 0.0], [0.0, 0.0], [0.0, -2.0], [8.0, -2.0]])],
        Walking::new().snap_distance(0.5),
        |course| {
            let jump = course.walk(START, [0.125, 0.0, 0.25], 1)[0];
            assert_eq!((course.local(&jump), jump.ground), ([-0.875, 0.0, HEIGHT + 0.25], None));
            let walks = course.walk(START, [0.25, 0.0, -0.125], 30);
            assert!(
                walks[8].ground.is_none() && course.local(&walks[8])[2] > 0.0,
                "{}",
                course.case()
            );
            assert!(
                walks[29].ground.is_some()
                    && (course.local(&walks[29])[2] + 2.0 - HEIGHT).abs() < 0.011,
                "{}",
                course.case()
            );
        },
    );
}

#[test]
fn a_pipe_a_rail_and_a_bevelled_step_are_stepped_over() {
    let solid = |primitive| [primitive].into_iter().collect::<Body>();
    let rail = solid(Primitive::Box([0.0, -4.0, 0.0], [0.0, 4.0, 0.2]));
    let bevel = profile(&[[0.0, 0.0], [0.0, 0.17], [0.02, 0.2], [0.5, 0.2], [0.5, 0.0]]);
    let kerb = profile(&[[0.0, 0.0], [0.15, 0.2], [0.5, 0.2], [0.65, 0.0]]);
    for obstacle in
        [solid(Primitive::Capsule([[0.0, -4.0, 0.1], [0.0, 4.0, 0.1]], 0.1)), rail, bevel, kerb]
    {
        on_courses(
            &[floor(4), obstacle],
            Walking::new().step_height(0.25).snap_distance(0.25),
            |course| {
                for (pace, frames) in [(0.05, 50), (0.01, 250)] {
                    let end = course.end(START, [pace, 0.0, -0.01], frames);
                    assert!(
                        largest(minus(end, [1.5, 0.0, HEIGHT])) < 0.05,
                        "{pace}: {end:?}, {}",
                        course.case()
                    );
                }
            },
        );
    }
}

#[test]
fn a_platform_that_has_risen_lifts_its_rider_and_a_wall_is_named() {
    let platform = [Primitive::Box([-2.0, -2.0, -1.0], [2.0, 2.0, 0.125])].into_iter().collect();
    let arena = Arena::new(PLACES[0], &[profile(&[[1.0, 0.0], [1.0, 4.0]]), platform]);
    for (name, walks) in arena.on_engines(|it| {
        it.walk(
            &Person::Capsule.at([0.0, 0.5, HEIGHT as f32]),
            &[[0.25_f32, 0.5, 0.5], [2.0, 1.5, 0.5]],
            Walking::new(),
        )
    }) {
        assert_eq!(walks.ends().as_f32(), Some(&[0.25, 0.5, 1.0, 0.625, 1.5, 1.0][..]), "{name}");
        assert_eq!(walks.pushes(), [Push::Freed; 2], "{name}");
        assert_eq!(
            walks.grounds()[1].map(|it| (it.object, it.normal)),
            Some((1, [0.0, 0.0, 1.0])),
            "{name}"
        );
        let bumps = [0, 1]
            .map(|row| Vec::from_iter(walks.contacts(row).iter().map(|it| (it.object, it.normal))));
        assert_eq!(bumps, [vec![], vec![(0, [-1.0, 0.0, 0.0])]], "{name}");
    }
}

#[test]
fn any_direction_can_be_up() {
    let turn = bulkcast::Transform::rotation([1.0, 2.0, 0.5], 1.1);
    let body = stairs(0.2, 0.3).map(|it| it.map(|at| turn.apply(at), |radius| radius));
    let (arena, up) = (Arena::new(PLACES[1], &[body]), turn.apply([0.0, 0.0, 3.0]));
    let walking = Walking::new().up(up).step_height(0.25).snap_distance(0.25);
    let mut at = turn.apply([-1.0, 0.0, HEIGHT + 1e-9]);
    for _ in 0..40 {
        let person = Movers::capsules(at, turn.apply([0.0, 0.0, HEIGHT - RADIUS]), RADIUS);
        let walk = arena
            .scalar()
            .walk(&person, arena.plus(at, turn.apply([0.1, 0.0, 0.0])), walking)
            .unwrap()
            .get(0)
            .unwrap();
        assert!(largest(minus(walk.ground.unwrap().normal.map(|it| 3.0 * it), up)) < 1e-9);
        at = walk.end;
    }
    assert!(largest(minus(at, turn.apply([3.0, 0.0, 1.2 + HEIGHT]))) < 1e-3, "{at:?}");
}

#[test]
fn bad_settings_and_rows_are_named() {
    let (arena, walking) = (Arena::new(PLACES[0], &[floor(1)]), Walking::new());
    let refusal = |movers: Movers, to: V3, walking| {
        arena.scalar().walk(&movers, to, walking).unwrap_err().to_string()
    };
    for (name, walking) in [
        ("up", walking.up([0.0; 3])),
        ("up", walking.up([f64::NAN, 1.0, 0.0])),
        ("max_slope", walking.max_slope(-1.0)),
        ("max_slope", walking.max_slope(90.5)),
        ("max_slope", walking.max_slope(f64::NAN)),
        ("step_height", walking.step_height(-0.1)),
        ("snap_distance", walking.snap_distance(f64::INFINITY)),
        ("skin", walking.skin(-1.0)),
    ] {
        let error = refusal(Person::Capsule.at(START), START, walking);
        assert!(error.starts_with(&format!("`{name}`")), "{error}");
    }
    assert!(
        refusal(Movers::capsules(START, START, &[1.0, 0.0]), START, walking)
            .starts_with("`radii` row 1")
    );
    assert!(refusal(Person::Box.at(START), [f64::NAN; 3], walking).starts_with("`to` row 0"));
    assert!(
        arena.scalar().walk(&Person::Box.at(&[[0.0; 3]; 0]), START, walking).unwrap().is_empty()
    );
}

fn blocks(corners: impl IntoIterator<Item = [f64; 3]>) -> Body {
    corners
        .into_iter()
        .map(|[start, end, top]| Primitive::Box([start, -4.0, 0.0], [end, 4.0, top]))
        .collect()
}

#[test]
fn neither_a_kerb_nor_a_ramp_launches_a_walker_onto_a_wall() {
    for obstacle in [blocks([[0.0, 0.05, 0.1]]), profile(&[[0.0, 0.0], [0.9, 0.8], [0.9, 0.0]])] {
        let walking = Walking::new().step_height(0.3).snap_distance(0.3);
        on_courses(&[floor(4), obstacle, blocks([[3.0, 9.0, 2.0]])], walking, |course| {
            let [x, _, z] = course.end(START, [7.0, 0.0, -0.01], 1);
            assert!(
                (x - 3.0 + RADIUS).abs() < 0.02 && z < HEIGHT + 1.0,
                "{x} {z}, {}",
                course.case()
            );
        });
    }
}

#[test]
fn neither_a_skin_nor_a_small_drop_makes_a_step_lower() {
    on_courses(
        &[floor(4), blocks([[0.0, 4.0, 0.27]])],
        Walking::new().step_height(0.25),
        |course| {
            for (skin, start) in [0.0, 0.05]
                .into_iter()
                .flat_map(|skin| (0..8).map(move |at| (skin, 0.44 + 0.003 * f64::from(at))))
            {
                let course = Course { walking: course.walking.skin(skin), ..course };
                let walks =
                    course.walk([-start, 0.0, HEIGHT + skin + 0.01], [0.02, 0.0, -0.001], 30);
                assert!(
                    course.local(&walks[29])[2] < HEIGHT + skin + 0.005,
                    "{start}: {:?}, {}",
                    walks[29],
                    course.case()
                );
            }
        },
    );
}

#[test]
fn a_wall_of_narrow_ledges_is_no_stair() {
    let wall = blocks((0..12).map(|at| [0.01 * f64::from(at), 4.0, 0.2 * f64::from(at + 1)]));
    on_courses(&[floor(4), wall], Walking::new().step_height(0.25), |course| {
        let end = course.end(START, [0.05, 0.0, -0.01], 40);
        assert!(end[2] < HEIGHT + 0.011, "{end:?}, {}", course.case());
    });
}

#[test]
fn a_slow_walker_climbs_in_f32_far_from_the_origin() {
    let arena = &Arena::new(
        (bulkcast::Precision::F32, [10_000.0, 0.0, 0.0]),
        &[floor(4), blocks([[0.0, 4.0, 0.2]])],
    );
    for person in PEOPLE {
        let end = Course { arena, person, walking: Walking::new().step_height(0.25) }.end(
            START,
            [0.008, 0.0, -0.003],
            200,
        );
        assert!(end[0] > 0.4 && (end[2] - HEIGHT - 0.2).abs() < 1e-6, "{person:?}: {end:?}");
    }
}

#[test]
fn a_triangle_blocks_a_walker_from_behind_too() {
    let arena = Arena::new(PLACES[1], &[profile(&[[-8.0, 2.0], [8.0, 2.0]])]);
    let walks = arena
        .scalar()
        .walk(
            &Person::Capsule.at(START).sides(bulkcast::Sides::Front),
            [-1.0, 0.0, 2.0],
            Walking::new(),
        )
        .unwrap();
    assert_eq!(walks.get(0).map(|it| (it.end[2], it.ground)), Some((2.0 - HEIGHT, None)));
}

/// Rounding tilts a level way a little, into the edge that it then slides along.
#[test]
fn a_step_is_climbed_at_an_angle_in_f32_with_a_slanted_up() {
    let turn = bulkcast::Transform::rotation([1.0, 0.0, 0.0], -0.64);
    let body = profile(&[[-8.0, 0.0], [0.0, 0.0], [0.0, 0.2], [8.0, 0.2]])
        .map(|it| it.map(|[x, y, z]| turn.apply([y, x, z]), |radius| radius));
    let (arena, up) =
        (Arena::new((bulkcast::Precision::F32, [30.0; 3]), &[body]), turn.apply([0.0, 0.0, 1.0]));
    let (walking, half_axis) =
        (Walking::new().up(up).step_height(0.25), up.map(|it| 0.5 * it as f32));
    for aside in [0.001, 0.003, 0.006, 0.01] {
        let mut at = arena.place(turn.apply([0.0, -0.4, HEIGHT + 0.001]));
        for _ in 0..60 {
            let [from, to] = [at, arena.plus(at, turn.apply([aside, 0.016, -0.003]))]
                .map(|it| it.map(|at| at as f32));
            at = arena
                .scalar()
                .walk(&Movers::capsules(from, half_axis, RADIUS as f32), to, walking)
                .unwrap()
                .get(0)
                .unwrap()
                .end;
        }
        let height = super::arena::dot(minus(at, arena.origin), up);
        assert!((height - HEIGHT - 0.2).abs() < 1e-3, "{aside}: {height}");
    }
}

#[test]
fn a_skin_does_not_lose_stairs_whose_edges_are_grazed() {
    let blocks = (0..10).map(|k| f64::from(k) * 0.3);
    let (lows, highs): (Vec<V3>, Vec<V3>) =
        blocks.map(|x| ([x, -8.0, -1.0], [9.0, 8.0, x + 0.3])).unzip();
    let scene = Scene::boxes(&lows, &highs).unwrap();
    for (radius, skin) in [(0.3, 0.01), (0.3, 0.001), (0.3, 0.02), (0.25, 0.01)] {
        let walking = Walking::new().step_height(0.3).snap_distance(0.6).skin(skin);
        // Some of these come down just within a radius of each riser.
        for offset in [0.0, 1e-9, 1e-4, 1e-3, 0.004, 0.013] {
            let mut at = [3.5 + offset, 0.0, 3.6 + radius + skin];
            while at[0] > 0.2 {
                let (mover, to) = (
                    Movers::capsules(at, [0.0, 0.0, 0.6], radius),
                    [at[0] - 0.05, 0.0, at[2] - 0.003],
                );
                let walk = scene.walk(&mover, to, walking).unwrap().get(0).unwrap();
                assert!(
                    walk.ground.is_some() && walk.end[0] < at[0] - 0.04,
                    "{radius}, {skin}, {offset}: from {at:?}, {walk:?}"
                );
                at = walk.end;
            }
        }
    }
}

#[test]
fn a_long_walk_round_a_steep_mound_ends_no_further_than_it_was_sent() {
    let at = |radius: f64, angle: f64, z: f64| [radius * angle.cos(), radius * angle.sin(), z];
    let foot = |side: u32| at(1.0, f64::from(side) * std::f64::consts::TAU / 12.0, 0.0);
    let mut triangles: Vec<_> =
        (0..12).map(|side| [foot(side), foot(side + 1), [0.0, 0.0, 1.5]]).collect();
    triangles.push([[-50.0, -50.0, 0.0], [50.0, -50.0, 0.0], [0.0, 50.0, 0.0]]);
    let scene = Scene::soup(&triangles).unwrap();
    let walking = Walking::new().step_height(0.35).snap_distance(0.35).skin(0.01);
    for turn in (0..500).map(f64::from) {
        let (from, [x, y, _]) =
            (at(1.4, turn, HEIGHT + 0.01), at(-2.0, turn + turn / 500.0 - 0.5, 0.0));
        let walks = scene
            .walk(&Person::Capsule.at(from), [from[0] + x, from[1] + y, HEIGHT], walking)
            .unwrap();
        let [x, y, _] = minus(walks.get(0).unwrap().end, from);
        assert!(x.hypot(y) < 2.1, "{turn}: {x}, {y}");
    }
}
