//! Compares winding numbers and neighbours with the oracle's, and grids with their written-out points.

use bulkcast::{Containment, FillRule, Floats, PointQuery, Scene};

use super::{
    Accuracy, Format, PackedPoints, Primitive, Spot, Subjects, V3, floats, round, step, visible,
};
use crate::oracle;

impl Subjects {
    /// Checks the winding rule, and winding numbers to several tolerances.
    pub fn check_windings(&self, format: Format, spots: &[Spot]) {
        let packed = PackedPoints::new(format, spots.iter().map(|spot| spot.point));
        let masks: Vec<u32> = spots.iter().map(|spot| spot.mask).collect();
        let query = PointQuery::new(packed.view()).masks(&masks).rule(FillRule::Winding);
        let truth = |&Spot { point, mask }: &Spot| {
            let is_on = |it: &Primitive| {
                matches!(it, Primitive::Triangle(_)) && oracle::is_within(point, it, 0.0)
            };
            let winding = if visible(&self.bodies, mask).any(|it| is_on(&it.1)) {
                f64::NAN
            } else {
                let seen = self.bodies.iter().filter(|body| body.mask & mask != 0);
                seen.map(|body| oracle::winding_number(point, body)).sum()
            };
            (oracle::containment(point, mask, FillRule::Winding, &self.bodies), winding)
        };
        let truths: Vec<_> = spots.iter().map(truth).collect();
        let usual = Accuracy::of(self.precision.max(format.0)).relative;
        for (engine, scene) in &self.scenes {
            let label = |row: usize| {
                format!("{}, {format:?}, {engine}, row {row}: {:?}", self.label, spots[row])
            };
            let (places, nearest) =
                (scene.contains(query).unwrap(), scene.nearest(query.signed(true)).unwrap());
            for (row, &(place, _)) in truths.iter().enumerate() {
                assert_eq!(places[row], place, "{}", label(row));
                let is_negative = nearest.distances().get(row).unwrap().is_sign_negative();
                assert_eq!(is_negative, place == Containment::Inside, "{}", label(row));
            }
            for (query, tolerance) in
                [(query, usual), (query.tolerance(0.01), 0.01), (query.tolerance(0.2), 0.2)]
            {
                let found = scene.winding_number(query).unwrap();
                for (row, &(_, truth)) in truths.iter().enumerate() {
                    let value = found.values().get(row).unwrap();
                    let is_right = if truth.is_nan() {
                        value.is_nan()
                    } else {
                        (value - truth).abs() <= tolerance
                    };
                    assert!(is_right, "{value}, not {truth} to {tolerance}: {}", label(row));
                }
            }
        }
    }

    /// With radii that are within an ulp of the distance to some primitive.
    pub fn check_within(&self, format: Format, spots: &[Spot]) {
        let packed = PackedPoints::new(format, spots.iter().map(|spot| spot.point));
        let masks: Vec<u32> = spots.iter().map(|spot| spot.mask).collect();
        let all: Vec<_> = visible(&self.bodies, u32::MAX).collect();
        let radius = |(row, spot): (usize, &Spot)| {
            let distance = oracle::distance(spot.point, &all[row * 7 % all.len()].1).value();
            let radius = step(format.0, round(format.0, distance), (row % 3) as i32 - 1);
            if row % 5 == 0 { 0.0 } else { radius.max(0.0) }
        };
        let radii = floats(format.0, spots.iter().enumerate().map(radius));
        let truth = |(row, spot): (usize, &Spot)| -> Vec<_> {
            let near = visible(&self.bodies, spot.mask)
                .filter(|it| oracle::is_within(spot.point, &it.1, radii.get(row).unwrap()));
            near.map(|((object, primitive), _)| [object, 0, primitive]).collect()
        };
        let truths: Vec<_> = spots.iter().enumerate().map(truth).collect();
        for (engine, scene) in &self.scenes {
            let found = scene.within(PointQuery::new(packed.view()).masks(&masks), &radii).unwrap();
            assert_eq!(found.len(), spots.len());
            for (row, truth) in truths.iter().enumerate() {
                assert_eq!(
                    &Vec::from_iter(found.of_point(row)),
                    truth,
                    "{}, {format:?}, {engine}, row {row}",
                    self.label
                );
            }
        }
    }

    /// Checks the grid through the coordinates of some points.
    pub fn check_grid(&self, format: Format, points: &[V3]) {
        let grid = Grid::through(format, points);
        let accuracy = Accuracy::of(self.precision.max(format.0));
        grid.check(&self.scenes, &|query| query, accuracy, &self.label);
    }
}

pub struct Grid {
    axes: [Floats; 3],
    points: PackedPoints,
}

impl Grid {
    pub fn new(format: Format, axes: [Vec<f64>; 3]) -> Self {
        let [xs, ys, zs] = &axes;
        let all = xs
            .iter()
            .flat_map(|&x| ys.iter().flat_map(move |&y| zs.iter().map(move |&z| [x, y, z])));
        Self { points: PackedPoints::new(format, all), axes: axes.map(|it| floats(format.0, it)) }
    }

    pub fn through(format: Format, points: &[V3]) -> Self {
        let axis = |axis: usize| {
            let mut all: Vec<_> = points.iter().map(|it| it[axis]).collect();
            all.sort_by(f64::total_cmp);
            all
        };
        Self::new(format, [0, 1, 2].map(axis))
    }

    /// Every scene must answer it as the first does the written-out points, both with these `options`.
    pub fn check<'a>(
        &'a self,
        scenes: &[(&str, Scene)],
        options: &dyn Fn(PointQuery<'a>) -> PointQuery<'a>,
        accuracy: Accuracy,
        label: &str,
    ) {
        let ([x, y, z], reference) = (&self.axes, &scenes[0].1);
        let (grid, points) =
            (options(PointQuery::grid(x, y, z)), options(PointQuery::new(self.points.view())));
        let rules = [FillRule::EvenOdd, FillRule::NonZero, FillRule::Winding];
        let places = rules.map(|rule| reference.contains(points.rule(rule)).unwrap());
        let (nearest, windings) = (
            reference.nearest(points.signed(true)).unwrap(),
            reference.winding_number(points).unwrap(),
        );
        for (engine, scene) in scenes {
            for (rule, places) in rules.iter().zip(&places) {
                let found = scene.contains(grid.rule(*rule)).unwrap();
                let wrong = (0..places.len()).find(|&row| found[row] != places[row]);
                assert_eq!(
                    (found.len(), wrong),
                    (places.len(), None),
                    "{label}, {engine}, {rule:?}"
                );
            }
            let (found, values) =
                (scene.nearest(grid.signed(true)).unwrap(), scene.winding_number(grid).unwrap());
            for row in 0..nearest.len() {
                let [a, b] = [&found, &nearest].map(|it| it.distances().get(row).unwrap());
                let is_close = a == b || accuracy.accepts(a, b, 2.0 * b.abs());
                assert!(
                    is_close && a.is_sign_negative() == b.is_sign_negative(),
                    "{label}, {engine}, row {row}: {a}, not {b}"
                );
                let [a, b] = [&values, &windings].map(|it| it.values().get(row).unwrap());
                assert!(
                    a.is_nan() && b.is_nan() || accuracy.accepts(a, b, 2.0),
                    "{label}, {engine}, row {row}: winds {a}, not {b}"
                );
            }
        }
    }
}
