//! Compares the answers for points with the oracle's.

use bulkcast::{Containment, FillRule, NearestPoint, PointQuery};

use super::{
    Accuracy, Format, PackedPoints, Primitive, Subjects, V3, floats, largest, round, step,
};
use crate::oracle::{self, Surd};

/// One row of a batch of points.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub point: V3,
    pub mask: u32,
}

impl From<V3> for Spot {
    fn from(point: V3) -> Self {
        Self { point, mask: u32::MAX }
    }
}

impl Subjects {
    /// Checks contains under both rules, and nearest: plain, signed, and limited to within an ulp of
    /// the true distance.
    pub fn check_points(&self, format: Format, spots: &[Spot]) {
        let packed = PackedPoints::new(format, spots.iter().map(|spot| spot.point));
        let masks: Vec<u32> = spots.iter().map(|spot| spot.mask).collect();
        let mut query = PointQuery::new(packed.view());
        if masks.iter().any(|&mask| mask != u32::MAX) {
            query = query.masks(&masks);
        }
        let rules = [FillRule::EvenOdd, FillRule::NonZero].map(|rule| {
            let place = |it: &Spot| oracle::containment(it.point, it.mask, rule, &self.bodies);
            (rule, spots.iter().map(place).collect::<Vec<_>>())
        });
        let distances: Vec<_> =
            spots.iter().map(|it| oracle::nearest(it.point, it.mask, &self.bodies)).collect();
        let limit = |(row, distance): (usize, &Option<Surd>)| {
            let rounded = round(format.0, distance.as_ref().map_or(1.0, Surd::value));
            step(format.0, rounded, (row % 3) as i32 - 1).max(0.0)
        };
        let limits = floats(format.0, distances.iter().enumerate().map(limit));
        let precision = self.precision.max(format.0);
        // Engines mostly agree to the bit, and an answer that passed once needs no second look.
        let mut passed = vec![None; spots.len()];

        for (engine, scene) in &self.scenes {
            let label = format!("{}, points {format:?}, {engine}", self.label);
            for (rule, places) in &rules {
                let found = scene.contains(query.rule(*rule)).unwrap();
                assert_eq!(found.len(), spots.len(), "{label}");
                for (row, spot) in spots.iter().enumerate() {
                    assert_eq!(found[row], places[row], "{label}, {rule:?}, row {row}\n{spot:?}");
                }
            }
            for (signs, is_limited) in
                [(None, false), (Some(&rules[0]), false), (Some(&rules[1]), true)]
            {
                let query = signs.map_or(query, |(rule, _)| query.signed(true).rule(*rule));
                let query = if is_limited { query.max_distance(&limits) } else { query };
                let all = scene.nearest(query).unwrap();
                assert_eq!((all.len(), all.distances().precision()), (spots.len(), precision));
                for (row, spot) in spots.iter().enumerate() {
                    let limit = limits.get(row).filter(|_| is_limited);
                    let truth = distances[row].as_ref().filter(|distance| {
                        limit.is_none_or(|limit| distance.compare(&Surd::of(limit)).is_le())
                    });
                    let inside = signs.is_some_and(|it| it.1[row] == Containment::Inside);
                    let mut found = all.get(row);
                    found.iter_mut().for_each(|it| it.distance = it.distance.abs());
                    let fault = match (&found, truth) {
                        _ if all.distances().get(row).unwrap().is_sign_negative() != inside => {
                            Some("sign")
                        }
                        (None, None) => None,
                        (Some(_), Some(_)) if found == passed[row] => None,
                        (Some(it), Some(truth)) => {
                            self.fault(spot, it, truth, Accuracy::of(precision))
                        }
                        _ => Some("presence"),
                    };
                    if let Some(fault) = fault {
                        let named = found.map(|it| scene.shape(it.object, it.primitive));
                        panic!(
                            "wrong {fault}: {label}, nearest, row {row}, limit {limit:?}\n{spot:?}\n\
                             found {found:?} on {named:?}\ntruth {:?}, inside {inside}",
                            distances[row].as_ref().map(Surd::value)
                        );
                    }
                    passed[row] = found;
                }
            }
        }
    }

    fn fault(
        &self,
        spot: &Spot,
        found: &NearestPoint,
        truth: &Surd,
        accuracy: Accuracy,
    ) -> Option<&'static str> {
        let body = &self.bodies[found.object as usize];
        let primitive = &body.primitives[found.primitive as usize];
        let (least, named) = (truth.value(), oracle::distance(spot.point, primitive).value());
        let size = primitive.magnitude().max(largest(spot.point));
        // The point is on the primitive and at its distance, unless it may have saturated.
        let is_nearest = |point: V3| {
            let off = oracle::distance(point, primitive).value();
            let reach = oracle::distance(point, &Primitive::Sphere(spot.point, 0.0)).value();
            let slack = 2.0 * (accuracy.relative * size + accuracy.least);
            largest(point) == accuracy.most || (off <= slack && (reach - named).abs() <= slack)
        };
        let checks = [
            ("object", body.mask & spot.mask != 0),
            ("distance", accuracy.accepts(found.distance, least, least)),
            ("zero distance", truth.sign() != 0 || found.distance == 0.0),
            ("primitive", named - least <= accuracy.relative * least + accuracy.least),
            ("point", found.point.iter().all(|it| it.is_finite()) && is_nearest(found.point)),
        ];
        checks.into_iter().find(|check| !check.1).map(|check| check.0)
    }
}
