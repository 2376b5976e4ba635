//! Pairs beside parry and beside kernels without a filter, each engine on the layout that suits it.

use bulkcast::{Details, Hits, Points, Rays, Real, Scalars, Shapes};
use fastrand::Rng;
use parry3d::math::Vector;
use parry3d::query::{Ray, RayCast};
use parry3d::shape::{Ball, Triangle};

use super::differences;
use super::unfiltered::{self, Columns, Output};
use crate::race::{Contender, Table, percent, race, race_all, rate};
use crate::{Options, Result, score};

/// Pairs that each timing covers, in as many calls as that takes.
const TIMED_PAIRS: usize = 4_000_000;

/// Pairs that fit in a second-level cache. With far fewer, the branch predictor learns parry's answers
/// by heart from one call to the next.
const CACHED_PAIRS: usize = 10_000;

/// Random points of a cube, as rows and as columns.
struct Cloud<T = f32> {
    rows: Vec<[T; 3]>,
    columns: [Vec<T>; 3],
}

impl<T: Real> Cloud<T> {
    fn of(rows: Vec<[T; 3]>) -> Self {
        Self { columns: [0, 1, 2].map(|axis| rows.iter().map(|row| row[axis]).collect()), rows }
    }

    fn views(&self) -> [Points<'_>; 2] {
        let [x, y, z] = &self.columns;
        [Points::columns(x, y, z), (&self.rows).into()]
    }
}

impl Cloud {
    fn new(random: &mut Rng, len: usize, size: f32) -> Self {
        Self::of((0..len).map(|_| [(); 3].map(|()| size * (random.f32() - 0.5))).collect())
    }

    fn widened(&self) -> Cloud<f64> {
        Cloud::of(self.rows.iter().map(|row| row.map(f64::from)).collect())
    }

    fn vectors(&self) -> impl Iterator<Item = Vector> {
        self.rows.iter().map(|&row| row.into())
    }
}

pub fn run(options: &Options) -> Result<()> {
    beside_peers(options)?;
    with_values(options)
}

/// `f64` and details, as a share of the speed of plain `f32` pairs in the same layout.
fn with_values(options: &Options) -> Result<()> {
    let columns = ["Pairs", "Plain", "f64", "With details", "f64 × plain", "Details × plain"];
    let mut table = Table::new("Pairs from memory (millions a second)", &columns);
    let (engine, random) = (options.engine()?, &mut Rng::with_seed(3));
    let clouds = [2.0, 8.0, 8.0, 8.0, 8.0].map(|size| Cloud::new(random, TIMED_PAIRS, size));
    let radii: Vec<f32> = (0..TIMED_PAIRS).map(|_| 0.5 + 1.5 * random.f32()).collect();
    let (wide, wide_radii): (_, Vec<f64>) =
        (clouds.each_ref().map(Cloud::widened), radii.iter().map(|&it| it.into()).collect());
    let mut shares = [vec![], vec![]];
    for (kind, name) in ["Segment–sphere", "Ray–triangle"].into_iter().enumerate() {
        for (layout, layout_name) in ["columns", "rows"].into_iter().enumerate() {
            let narrow =
                pairs_of(clouds.each_ref().map(|it| it.views()[layout]), (&radii).into())[kind];
            let wide =
                pairs_of(wide.each_ref().map(|it| it.views()[layout]), (&wide_radii).into())[kind];
            let detailed =
                (narrow.0.details(Details::POINT | Details::NORMAL | Details::UV), narrow.1);
            let mut contenders = [narrow, wide, detailed].map(|(rays, shapes)| -> Contender {
                let (mut hits, engine) = (Hits::default(), &engine);
                Box::new(move || {
                    engine.pairs_into(&rays, &shapes, &mut hits).expect("the pairs are valid")
                })
            });
            let (times, name) =
                (race(options.rounds, &mut contenders), format!("{name}, {layout_name}"));
            let mut cells: Vec<_> = times.iter().map(|&time| rate(TIMED_PAIRS, time)).collect();
            cells.push(format!("{:.2}", times[0] / times[1]));
            table.row(&name, &cells, times[0] / times[2]);
            shares
                .iter_mut()
                .zip(&times[1..])
                .for_each(|(all, time)| all.push((name.clone(), times[0] / time)));
        }
    }
    score::record("Pairs in f64, from memory", "plain f32 pairs", &shares[0]);
    score::record("Pairs with details, from memory", "plain f32 pairs", &shares[1]);
    Ok(())
}

/// Segments and spheres, and rays and triangles.
fn pairs_of<'a>(
    [near, far, a, b, c]: [Points<'a>; 5],
    radii: Scalars<'a>,
) -> [(Rays<'a>, Shapes<'a>); 2] {
    [
        (Rays::segments(a, far), Shapes::spheres(near, radii)),
        (Rays::new(near, far), Shapes::triangles(a, b, c)),
    ]
}

fn beside_peers(options: &Options) -> Result<()> {
    let columns = [
        "Pairs",
        "Hit",
        "Refined",
        "bulkcast, columns",
        "bulkcast, rows",
        "Unfiltered",
        "Touching",
        "parry",
        "Columns × parry",
    ];
    let mut table = Table::new("Pairs (millions a second)", &columns);
    for (place, len) in [("in cache", CACHED_PAIRS), ("from memory", TIMED_PAIRS)] {
        let random = &mut Rng::with_seed(3);
        let [starts, ends, centers] = [8.0, 8.0, 2.0].map(|size| Cloud::new(random, len, size));
        let radii: Vec<f32> = (0..len).map(|_| 0.5 + 1.5 * random.f32()).collect();
        let ours = [0, 1].map(|it| {
            (
                Rays::segments(starts.views()[it], ends.views()[it]),
                Shapes::spheres(centers.views()[it], &radii),
            )
        });
        let theirs =
            starts.vectors().zip(ends.vectors()).zip(centers.vectors().zip(radii.iter().copied()));
        let test = |&((start, end), (center, radius)): &((Vector, Vector), (Vector, f32))| {
            Ball::new(radius).cast_local_ray(&Ray::new(start - center, end - start), 1.0, false)
        };
        heat(
            options,
            &mut table,
            Heat {
                name: format!("Segment–sphere pairs, {place}"),
                ours,
                columns: columns_of(&[&starts, &ends, &centers], &[&radii]),
            },
            unfiltered::segment_sphere,
            &theirs.collect::<Vec<_>>(),
            test,
        )?;

        let [a, b, c] = [8.0; 3].map(|size| Cloud::new(random, len, size));
        let ours = [0, 1].map(|it| {
            (
                Rays::new(centers.views()[it], ends.views()[it]),
                Shapes::triangles(a.views()[it], b.views()[it], c.views()[it]),
            )
        });
        let triangles =
            a.vectors().zip(b.vectors()).zip(c.vectors()).map(|((a, b), c)| Triangle::new(a, b, c));
        let theirs = centers
            .vectors()
            .zip(ends.vectors())
            .map(|(origin, direction)| Ray::new(origin, direction))
            .zip(triangles);
        let test =
            |(ray, triangle): &(Ray, Triangle)| triangle.cast_local_ray(ray, f32::MAX, false);
        heat(
            options,
            &mut table,
            Heat {
                name: format!("Ray–triangle pairs, {place}"),
                ours,
                columns: columns_of(&[&centers, &ends, &a, &b, &c], &[]),
            },
            unfiltered::ray_triangle,
            &theirs.collect::<Vec<_>>(),
            test,
        )?;
    }
    Ok(())
}

fn columns_of<'a, const N: usize>(clouds: &[&'a Cloud], more: &[&'a Vec<f32>]) -> Columns<'a, N> {
    let all = clouds.iter().flat_map(|cloud| &cloud.columns).chain(more.iter().copied());
    all.map(Vec::as_slice).collect::<Vec<_>>().try_into().expect("a column for each number")
}

struct Heat<'a, const N: usize> {
    name: String,
    /// The pairs as columns and as rows.
    ours: [(Rays<'a>, Shapes<'a>); 2],
    columns: Columns<'a, N>,
}

fn heat<P, const N: usize>(
    options: &Options,
    table: &mut Table,
    Heat { name, ours, columns }: Heat<N>,
    kernel: impl Fn([f32; N]) -> (f32, bool) + Copy,
    theirs: &[P],
    test: impl Fn(&P) -> Option<f32>,
) -> Result<()> {
    let (engine, len) = (options.engine()?, theirs.len());
    let (mut hits, mut row_hits, mut parry_t) = (Hits::default(), Hits::default(), vec![0.0; len]);
    let cast = |(rays, shapes): &(Rays, Shapes), hits: &mut Hits| {
        (0..TIMED_PAIRS / len)
            .for_each(|_| engine.pairs_into(rays, shapes, hits).expect("the pairs are valid"));
    };
    let (mut plain, mut touched) = (Output::new(len), Output::new(len));
    let times = race_all!(
        options.rounds,
        || cast(&ours[0], &mut hits),
        || cast(&ours[1], &mut row_hits),
        || (0..TIMED_PAIRS / len).for_each(|_| plain.fill(std::hint::black_box(columns), kernel)),
        || (0..TIMED_PAIRS / len)
            .for_each(|_| touched.fill(std::hint::black_box(columns), unfiltered::touch)),
        || {
            for _ in 0..TIMED_PAIRS / len {
                for (pair, t) in std::hint::black_box(theirs).iter().zip(&mut parry_t) {
                    *t = test(pair).unwrap_or(f32::INFINITY);
                }
            }
        }
    );
    let t = hits.t().as_f32().expect("all input is f32");
    differences("parry", t, parry_t)?;
    differences("the unfiltered kernel", t, plain.t)?;
    let shares = [
        format!("{}%", 100 * t.iter().filter(|t| t.is_finite()).count() / len),
        percent(hits.report().refined, len),
    ];
    table.row(
        &name,
        &[&shares[..], &times.map(|time| rate(TIMED_PAIRS, time))].concat(),
        times[4] / times[0],
    );
    let record = |peer, time: f64| score::record(&name, peer, &[(String::new(), time / times[0])]);
    if len == CACHED_PAIRS {
        record("parry", times[4]);
        record("an unfiltered kernel", times[2]);
    } else {
        record("touching the data", times[3]);
    }
    Ok(())
}
