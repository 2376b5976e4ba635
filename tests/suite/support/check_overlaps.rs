//! Compares the lists of overlaps with the oracle's.

use bulkcast::{Overlap, Sides};

use super::{
    Accuracy, Format, PackedTrips, Primitive, Subjects, Trip, V3, along, inner, largest,
    normalized, visible,
};
use crate::oracle::meeting;

fn overlaps_at(position: V3, trip: &Trip, primitive: &Primitive) -> bool {
    meeting(&Trip::new(trip.mover, position, position), primitive, Sides::Both).is_some()
}

/// What is wrong with the depth or the way out.
fn fault(
    trip: &Trip,
    primitive: &Primitive,
    found: Overlap,
    accuracy: Accuracy,
) -> Option<&'static str> {
    let Overlap { depth, normal, .. } = found;
    let is_unit = accuracy.accepts(inner(normal, normal), 1.0, 1.0);
    if !(is_unit && depth > 0.0 && depth.is_finite()) {
        return Some("that is no way");
    } else if largest(trip.from).max(depth) > accuracy.most / 16.0 {
        return None;
    }
    // The depth's own error, and the rounding of the position that it leads to.
    let slack =
        2.0 * (accuracy.relative * depth + accuracy.least + f64::EPSILON * largest(trip.from));
    let stays = |way: V3, length: f64| overlaps_at(along(trip.from, length, way), trip, primitive);
    let others = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]
        .into_iter()
        .flat_map(|axis| [axis, along(normal, -0.25, axis)])
        .chain([normal, normal.map(|it| -it)]);
    if stays(normal, depth + slack) {
        Some("that does not free it")
    } else {
        let mut ways = others.filter_map(normalized);
        (depth > slack && !ways.all(|way| stays(way, depth - slack)))
            .then_some("a shorter way frees it")
    }
}

impl Subjects {
    /// Checks what the movers overlap at their starts, and a few ways out of each. Returns how many overlaps there are.
    pub fn check_overlapping(&self, format: Format, trips: &[Trip]) -> usize {
        let truth = |trip: &Trip| -> Vec<_> {
            visible(&self.bodies, trip.mask)
                .filter(|it| it.0 != trip.ignore && overlaps_at(trip.from, trip, &it.1))
                .collect()
        };
        let truths: Vec<_> = trips.iter().map(truth).collect();
        let (packed, precision) = (PackedTrips::new(format, trips), self.precision.max(format.0));
        let mut first = None;
        for (engine, scene) in &self.scenes {
            let label = format!("{}, {engine}, {format:?}", self.label);
            let found = scene.overlapping(&packed.movers().sides(Sides::Back)).unwrap();
            assert_eq!(
                (found.len(), found.depths().precision()),
                (trips.len(), precision),
                "{label}"
            );
            let lists: Vec<Vec<_>> =
                (0..trips.len()).map(|row| found.of_mover(row).collect()).collect();
            for (row, trip) in trips.iter().enumerate() {
                assert_eq!(
                    Vec::from_iter(lists[row].iter().map(|it| (it.object, it.primitive))),
                    Vec::from_iter(truths[row].iter().map(|it| it.0)),
                    "{label}: {trip:?}"
                );
                if let Some(first) = first.as_ref().map(|it: &Vec<_>| &it[row]) {
                    assert_eq!(&lists[row], first, "{label}: {trip:?}");
                    continue;
                }
                let pairs = lists[row].iter().zip(&truths[row]);
                for (&overlap, (_, primitive)) in pairs.step_by(lists[row].len().div_ceil(3).max(1))
                {
                    if let Some(fault) = fault(trip, primitive, overlap, Accuracy::of(precision)) {
                        panic!("{label}: {trip:?} in {primitive:?} gave {overlap:?}, but {fault}");
                    }
                }
            }
            first.get_or_insert(lists);
        }
        truths.iter().map(Vec::len).sum()
    }
}
