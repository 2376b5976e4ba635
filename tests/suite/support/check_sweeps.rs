//! Compares the answers for sweeps with the oracle's.

use bulkcast::{BoxFace, Impact, Precision, Sides};

use super::{
    Accuracy, Format, Id, Mover, PackedShapes, PackedTrips, Primitive, Subjects, Trip, V3, along,
    engines, largest, visible,
};
use crate::oracle::{Meeting, Surd, distance, is_within, meeting};

/// All that one sweep meets.
struct Truth(Vec<(Id, Primitive, Meeting)>);

impl Truth {
    fn new(trip: &Trip, sides: Sides, all: impl IntoIterator<Item = (Id, Primitive)>) -> Self {
        let meet = |(id, primitive)| Some((id, primitive, meeting(trip, &primitive, sides)?));
        Self(all.into_iter().filter(|&(id, _)| id != trip.ignore).filter_map(meet).collect())
    }

    fn overlaps(&self) -> bool {
        self.0.iter().any(|it| it.2.overlapped)
    }

    /// What is wrong with an answer.
    fn fault(&self, trip: &Trip, found: Option<Impact>, precision: Precision) -> Option<String> {
        let first = self.0.iter().map(|it| &it.2.t).min_by(|a, b| a.compare(b));
        let (Some(found), Some(first)) = (found, first) else {
            let first = first.map(Surd::value);
            return (found.is_some() != first.is_some()).then(|| format!("t is {first:?}"));
        };
        let named = self.0.iter().find(|it| it.0 == (found.object, found.primitive));
        let Some((_, primitive, meeting)) = named else { return Some("that is not hit".into()) };
        let (accuracy, t) = (Accuracy::of(precision), meeting.t.value());
        let problem = if Surd::of(found.t).compare(first).is_gt() {
            "t is late"
        } else if !accuracy.accepts(found.t, t, t) {
            "t is too early"
        } else if found.overlapped != self.overlaps() || found.overlapped != meeting.overlapped {
            "the flag is wrong"
        } else {
            contact_fault(trip, primitive, meeting, &found, accuracy)?
        };
        Some(format!("{problem}: the first t is {}, and {primitive:?} has {t}", first.value()))
    }
}

/// What is wrong with the point, the normal or the face.
fn contact_fault(
    trip: &Trip,
    primitive: &Primitive,
    meeting: &Meeting,
    &Impact { point, normal, face, overlapped, .. }: &Impact,
    accuracy: Accuracy,
) -> Option<&'static str> {
    let dot = |a: V3, b: V3| (0..3).map(|i| a[i] * b[i]).sum::<f64>();
    let is_nearest = |face: BoxFace| dot(face.normal(), normal) >= largest(normal) - 1e-6;
    if (dot(normal, normal) - 1.0).abs() > accuracy.relative || !dot(normal, normal).is_finite() {
        return Some("the normal is no unit vector");
    } else if meeting.normal.is_some_and(|truth| !accuracy.accepts_all(normal, truth, 1.0)) {
        return Some("the normal is wrong");
    } else if face.is_some_and(is_nearest) != matches!(primitive, Primitive::Box(..)) {
        return Some("the face is wrong");
    }
    let size = largest([trip.from, trip.to, trip.mover.reach()].into_iter().flatten());
    let size = size.max(primitive.magnitude());
    if size > accuracy.most / 16.0 {
        return point.iter().any(|at| !at.is_finite()).then_some("the point is not finite");
    }
    // Lengths are in units of the tolerance, from the point.
    let unit = accuracy.relative * size + 8.0 * accuracy.least;
    let seen = |at: V3| along(at, -1.0, point).map(|it| it / unit);
    let center = seen(along(trip.from, meeting.t.value(), along(trip.to, -1.0, trip.from)));
    let (is_in_mover, mover_depth) = match trip.mover {
        Mover::Sphere(radius) => (dot(center, center).sqrt() <= radius / unit + 1.0, radius / unit),
        Mover::Box(half) => (
            (0..3).all(|i| center[i].abs() <= half[i] / unit + 1.0),
            dot(half.map(|it| it / unit), normal.map(f64::abs)),
        ),
        Mover::Capsule(half, radius) => {
            let half = half.map(|it| it / unit);
            let axis = Primitive::Capsule([-1.0, 1.0].map(|end| along(center, end, half)), 0.0);
            (
                is_within([0.0; 3], &axis, radius / unit + 1.0),
                dot(half, normal).abs() + radius / unit,
            )
        }
    };
    let (is_in_solid, top) = match *primitive {
        Primitive::Triangle(corners) => {
            (false, corners.map(|it| dot(seen(it), normal)).into_iter().fold(f64::MIN, f64::max))
        }
        Primitive::Sphere(center, radius) => {
            let (center, radius) = (seen(center), radius / unit);
            (dot(center, center).sqrt() <= radius, dot(center, normal) + radius)
        }
        Primitive::Box(min, max) => (
            (0..3).all(|i| (min[i]..=max[i]).contains(&point[i])),
            (0..3).map(|i| (seen(min)[i] * normal[i]).max(seen(max)[i] * normal[i])).sum(),
        ),
        Primitive::Capsule([a, b], radius) => (
            is_within(point, primitive, 0.0),
            dot(seen(a), normal).max(dot(seen(b), normal)) + radius / unit,
        ),
    };
    let closing = dot(along(seen(trip.from), -1.0, seen(trip.to)), normal);
    if !is_in_mover || !is_in_solid && distance(point, primitive).value() > unit {
        Some("the point is not in both")
    } else if !overlapped && (top > 2.0 || dot(center, normal) - mover_depth < -2.0) {
        Some("the normal does not separate them")
    } else {
        (!overlapped && closing < -2.0).then_some("the normal follows the motion")
    }
}

/// How many sweeps missed, hit and overlapped.
pub type Tally = [usize; 3];

fn tally(truths: &[Truth]) -> Tally {
    let class = |it: &Truth| usize::from(!it.0.is_empty()) + usize::from(it.overlaps());
    [0, 1, 2].map(|wanted| truths.iter().filter(|it| class(it) == wanted).count())
}

impl Subjects {
    /// Checks sweeps and, where both sides count, overlaps.
    pub fn check_sweeps(&self, format: Format, trips: &[Trip], sides: Sides) -> Tally {
        let truth = |trip| Truth::new(trip, sides, visible(&self.bodies, trip.mask));
        let truths: Vec<_> = trips.iter().map(truth).collect();
        let (packed, precision) = (PackedTrips::new(format, trips), self.precision.max(format.0));
        for (engine, scene) in &self.scenes {
            let label = format!("{}, {engine}, {format:?}, {sides:?}", self.label);
            let result = scene.sweep(&packed.movers().sides(sides), packed.to());
            let impacts = result.unwrap();
            assert_eq!((impacts.len(), impacts.t().precision()), (trips.len(), precision));
            for ((trip, truth), found) in trips.iter().zip(&truths).zip(impacts.iter()) {
                if let Some(fault) = truth.fault(trip, found, precision) {
                    panic!("{label}: {trip:?} gave {found:?}, but {fault}");
                }
            }
            if sides == Sides::Both {
                let overlaps = scene.overlaps(&packed.movers().sides(Sides::Front)).unwrap();
                for (row, trip) in trips.iter().enumerate() {
                    assert_eq!(overlaps[row], truths[row].overlaps(), "{label}: {trip:?}");
                }
            }
        }
        tally(&truths)
    }
}

/// Checks sweep `i` against primitive `i` on every engine.
pub fn check_sweep_pairs(
    label: &str,
    (format, trips): (Format, &[Trip]),
    (shape_format, primitives): (Format, &[Primitive]),
    sides: Sides,
) -> Tally {
    let truth = |(row, (trip, &it))| Truth::new(trip, sides, [((0, row), it)]);
    let truths: Vec<_> = (0..).zip(trips.iter().zip(primitives)).map(truth).collect();
    let (packed, shapes) =
        (PackedTrips::new(format, trips), PackedShapes::new(shape_format, primitives));
    for (name, engine) in engines() {
        let result = engine.sweep_pairs(&packed.movers().sides(sides), packed.to(), &shapes.view());
        let impacts = result.unwrap();
        for (row, trip) in trips.iter().enumerate() {
            let (found, target) = (impacts.get(row), primitives[row]);
            if let Some(fault) = truths[row].fault(trip, found, format.0.max(shape_format.0)) {
                panic!(
                    "{label}, {name}, {sides:?}: {trip:?} at {target:?} gave {found:?}, but {fault}"
                );
            }
        }
    }
    tally(&truths)
}
