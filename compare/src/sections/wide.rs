//! Scenes that are too wide for `f32`, and rows from far away, each beside the plain case.

use bulkcast::{Hits, Impacts, Movers, NearestPoints, Object, Rays, Scene};
use fastrand::Rng;
use glam::{DVec3, Vec3};

use crate::data::{self, Mesh};
use crate::race::{Table, race_all};
use crate::rays::direction;
use crate::{Options, Result};

type Point = [f64; 3];

/// Of the model, in metres.
const SIZE: f64 = 10.0;
const SURVEY: DVec3 = DVec3::new(5e5, 5.4e6, 300.0);

/// A scene, and segments that end in the box of its model.
struct Case {
    scene: Scene,
    starts: Vec<Point>,
    ends: Vec<Point>,
}

pub fn run(options: &Options) -> Result<()> {
    let columns = ["Input", "Rays", "`nearest`", "Sweeps", "Most"];
    let mut table =
        Table::new("Wide scenes and far origins (time, over the plain case's)", &columns);
    let (engine, model) = (options.engine()?, data::mesh(options, "bunny")?.fitted(SIZE as f32));
    let rows = options.rows / 8;
    let at = |mesh: &Mesh, shift: DVec3| -> Vec<Point> {
        mesh.vertices.iter().map(|&it| (Vec3::from(it).as_dvec3() + shift).into()).collect()
    };
    // `away` leads from each end to its start.
    let case =
        |mesh: &Mesh, copies: &[Vec<Point>], center: DVec3, away: &dyn Fn(&mut Rng) -> DVec3| {
            let scene = engine.scene(copies.iter().map(|it| Object::mesh(it, &mesh.faces)))?;
            let random = &mut Rng::with_seed(6);
            let segment = |_| {
                let end = center + SIZE * DVec3::from([(); 3].map(|()| random.f64() - 0.5));
                (Point::from(end + away(random)), Point::from(end))
            };
            let (starts, ends) = (0..rows).map(segment).unzip();
            Result::Ok(Case { scene, starts, ends })
        };
    let from = |sizes: f64| move |random: &mut Rng| direction(random).as_dvec3() * sizes * SIZE;
    let (home, near) = (at(&model, DVec3::ZERO), from(1.0));
    let plain = case(&model, std::slice::from_ref(&home), DVec3::ZERO, &near)?;
    let mut row = |name: &str, plain: &Case, hard: Case| {
        let ratios = slowdowns(options, plain, &hard);
        table.row(
            name,
            &ratios.map(|it| format!("{it:.2}")),
            ratios.into_iter().fold(0.0, f64::max),
        );
    };

    for (name, shift) in [
        ("At survey coordinates, with a copy at the origin", SURVEY),
        ("Two models 100 km apart", 1e5 * DVec3::X),
    ] {
        row(name, &plain, case(&model, &[at(&model, shift), home.clone()], shift, &near)?);
    }
    for depth in [-9999.0, f32::MIN] {
        let mut vertices = home.clone();
        vertices[model.faces[0][0] as usize][2] = depth.into();
        row(
            &format!("One vertex at {depth:.1e}"),
            &plain,
            case(&model, &[vertices], DVec3::ZERO, &near)?,
        );
    }
    for sizes in [3e4, 7e5] {
        let far = case(&model, std::slice::from_ref(&home), DVec3::ZERO, &from(sizes))?;
        row(&format!("From {sizes} sizes away"), &plain, far);
    }
    let mut flat = Mesh::hills(300).fitted(SIZE as f32);
    flat.vertices.iter_mut().for_each(|vertex| vertex[2] = 0.0);
    let grid = [at(&flat, DVec3::ZERO)];
    let above = |sizes: f64| case(&flat, &grid, DVec3::ZERO, &|_| DVec3::Z * sizes * SIZE);
    for sizes in [30.0, 1e4] {
        row(&format!("From {sizes} sizes above a flat grid"), &above(0.5)?, above(sizes)?);
    }
    Ok(())
}

/// Of rays, of the points nearest to their starts, and of small spheres.
fn slowdowns(options: &Options, plain: &Case, hard: &Case) -> [f64; 3] {
    fn ratio<B: Default>(
        options: &Options,
        [plain, hard]: [&Case; 2],
        query: impl Fn(&Case, &mut B) -> bulkcast::Result<()>,
    ) -> f64 {
        let (mut first, mut second) = (B::default(), B::default());
        let run = |case, buffer: &mut B| query(case, buffer).expect("the rows are valid");
        let times = race_all!(options.rounds, || run(plain, &mut first), || run(hard, &mut second));
        times[1] / times[0]
    }
    let both = [plain, hard];
    [
        ratio(options, both, |it, hits: &mut Hits| {
            it.scene.closest_into(&Rays::segments(&it.starts, &it.ends), hits)
        }),
        ratio(options, both, |it, nearest: &mut NearestPoints| {
            it.scene.nearest_into(&it.starts[..it.starts.len() / 8], nearest)
        }),
        ratio(options, both, |it, impacts: &mut Impacts| {
            it.scene.sweep_into(&Movers::spheres(&it.starts, SIZE / 200.0), &it.ends, impacts)
        }),
    ]
}
