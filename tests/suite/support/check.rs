//! Compares the answers for rays with the oracle's.

use std::fmt::Display;

use bulkcast::{Details, Hit, Hits, Precision, Scene, Sides};

use super::{
    Body, Delta, Format, PackedRays, PackedShapes, Primitive, Probe, V3, along, build, engines,
    largest,
};
use crate::oracle::{Contact, Contacts};

/// Each choice of `sides` and `solid`.
pub const OPTIONS: [(Sides, bool); 6] = [
    (Sides::Both, false),
    (Sides::Front, false),
    (Sides::Back, false),
    (Sides::Both, true),
    (Sides::Front, true),
    (Sides::Back, true),
];

/// What the contract promises of values in one precision.
#[derive(Clone, Copy)]
pub struct Accuracy {
    pub relative: f64,
    pub least: f64,
    pub most: f64,
}

impl Accuracy {
    pub fn of(precision: Precision) -> Self {
        match precision {
            Precision::F32 => {
                Self { relative: 1e-4, least: f32::from_bits(1).into(), most: f32::MAX.into() }
            }
            Precision::F64 => Self { relative: 1e-9, least: f64::from_bits(1), most: f64::MAX },
        }
    }

    /// Whether `found` is `truth`, saturated, to the promised share of `size`.
    pub fn accepts(self, found: f64, truth: f64, size: f64) -> bool {
        let error = (found - truth.clamp(-self.most, self.most)).abs();
        error <= self.relative * size.min(self.most) + self.least
    }

    pub fn accepts_all<const N: usize>(self, found: [f64; N], truth: [f64; N], size: f64) -> bool {
        (0..N).all(|i| self.accepts(found[i], truth[i], size))
    }
}

/// Scenes that must all answer as `bodies` do.
pub struct Subjects {
    pub label: String,
    pub bodies: Vec<Body>,
    pub precision: Precision,
    pub scenes: Vec<(&'static str, Scene)>,
}

impl Subjects {
    /// The scene on every engine.
    pub fn new(label: impl Display, format: Format, bodies: Vec<Body>) -> Self {
        let scenes = engines().iter().map(|(name, it)| (&name[..], build(it, format, &bodies)));
        let (label, scenes) = (format!("{label}, scene {format:?}"), scenes.collect());
        Self { label, bodies, precision: format.0, scenes }
    }

    /// Checks closest, any, count and all under every option. Returns how many rays hit.
    pub fn check_rays(&self, format: Format, probes: &[Probe]) -> usize {
        let has_solids = |body: &Body| !matches!(body.primitives[..], [Primitive::Triangle(_), ..]);
        let options = if self.bodies.iter().any(has_solids) { 6 } else { 4 };
        self.check_rays_with(format, probes, &OPTIONS[..options])
    }

    pub fn check_rays_with(
        &self,
        format: Format,
        probes: &[Probe],
        options: &[(Sides, bool)],
    ) -> usize {
        let truths: Vec<_> = probes.iter().map(|it| Contacts::of(it, &self.bodies)).collect();
        let (packed, precision) = (PackedRays::new(format, probes), self.precision.max(format.0));
        for (engine, scene) in &self.scenes {
            for &(sides, solid) in options {
                let label = format!("{}, rays {format:?}, {engine}, {sides:?}", self.label);
                let judge = |query: &str, details| Judge {
                    label: format!("{label}, solid {solid}, {query}"),
                    probes,
                    truths: &truths,
                    precision,
                    details,
                };
                let rays = packed.view().sides(sides).solid(solid);
                for details in [Details::NONE, Details::ALL] {
                    let hits = scene.closest(&rays.details(details)).unwrap();
                    judge("closest", details).first_hits(&hits, sides, solid);
                }
                judge("any", Details::NONE).answers(&scene.any(&rays).unwrap(), |truth| {
                    truth.closest(sides, solid).is_some()
                });
                if solid && sides != Sides::Both {
                    continue;
                }
                let count = |truth: &Contacts| truth.crossings(sides).count();
                judge("count", Details::NONE)
                    .answers(&scene.count(&rays).unwrap(), |truth| count(truth) as u32);

                let details = if solid { Details::NONE } else { Details::ALL };
                let (all, judge) =
                    (scene.all(&rays.details(details)).unwrap(), judge("all", details));
                let counts: Vec<_> = all.offsets().windows(2).map(|it| it[1] - it[0]).collect();
                judge.answers(&counts, count);
                assert_eq!(all.hits().t().precision(), precision, "{label}");
                for (row, truth) in truths.iter().enumerate() {
                    let is_sorted = all.of_ray(row).map(|hit| hit.t).is_sorted();
                    assert!(is_sorted, "{label}: t falls in row {row}\n{:?}", probes[row]);
                    let mut found = all.of_ray(row);
                    truth.crossings(sides).for_each(|it| judge.hit(row, found.next(), Some(it)));
                }
            }
        }
        truths.iter().filter(|truth| truth.closest(Sides::Both, false).is_some()).count()
    }
}

/// Checks `pairs` on every engine, and `intersect`. Either list may have one row, to be broadcast.
/// Returns how many rows hit.
pub fn check_pairs(
    label: impl Display,
    (ray_format, probes): (Format, &[Probe]),
    (shape_format, primitives): (Format, &[Primitive]),
    options: &[(Sides, bool)],
) -> usize {
    let rays = PackedRays::new(ray_format, probes);
    let shapes = PackedShapes::new(shape_format, primitives);
    let rows = probes.len().max(primitives.len());
    let probes: &[Probe] = &probes.iter().copied().cycle().take(rows).collect::<Vec<_>>();
    let index = |row: usize| row % primitives.len();
    let truth =
        |row| Contacts::among(&probes[row], [((0, index(row) as u32), primitives[index(row)])]);
    let truths: &[Contacts] = &(0..rows).map(truth).collect::<Vec<_>>();
    for &(sides, solid) in options {
        let label =
            format!("{label}, {ray_format:?} on {shape_format:?}, {sides:?}, solid {solid}");
        let judge = |engine: &str, precision, details| {
            let label = format!("{label}, {engine}");
            Judge { label, probes, truths, precision, details }
        };
        for (name, engine) in engines() {
            for details in [Details::NONE, Details::ALL] {
                let rays = rays.view().sides(sides).solid(solid).details(details);
                let hits = engine.pairs(&rays, &shapes.view()).unwrap();
                judge(name, ray_format.0.max(shape_format.0), details)
                    .first_hits(&hits, sides, solid);
            }
        }
        let judge = judge("intersect", Precision::F64, Details::ALL);
        for (row, probe) in
            probes.iter().enumerate().filter(|(_, it)| it.on_surface == [Delta::Off; 2])
        {
            let ray = probe.single().sides(sides).solid(solid);
            let mut hit = bulkcast::intersect(ray, primitives[index(row)].shape()).unwrap();
            hit.iter_mut().for_each(|hit| hit.primitive += index(row) as u32);
            judge.hit(row, hit, truths[row].closest(sides, solid));
        }
    }
    truths.iter().filter(|truth| truth.closest(Sides::Both, false).is_some()).count()
}

/// The oracle's side of one query.
struct Judge<'a> {
    label: String,
    probes: &'a [Probe],
    truths: &'a [Contacts],
    precision: Precision,
    details: Details,
}

impl Judge<'_> {
    fn answers<T: PartialEq + std::fmt::Debug>(&self, found: &[T], truth: impl Fn(&Contacts) -> T) {
        assert_eq!(found.len(), self.probes.len(), "{}", self.label);
        for (row, found) in found.iter().enumerate() {
            let (label, probe) = (&self.label, &self.probes[row]);
            assert_eq!(*found, truth(&self.truths[row]), "{label}, row {row}\n{probe:?}");
        }
    }

    fn first_hits(&self, hits: &Hits, sides: Sides, solid: bool) {
        let (label, shape) = (&self.label, (hits.len(), hits.t().precision()));
        assert_eq!(shape, (self.probes.len(), self.precision), "{label}");
        for (row, truth) in self.truths.iter().enumerate() {
            let hit = hits.get(row);
            self.hit(row, hit, truth.closest(sides, solid));
            if hit.is_none() {
                let columns = (hits.t().get(row), hits.fronts()[row]);
                assert_eq!(columns, (Some(f64::INFINITY), false), "{label}, the miss in row {row}");
            }
        }
    }

    fn hit(&self, row: usize, found: Option<Hit>, truth: Option<&Contact>) {
        let fault = match (&found, truth) {
            (None, None) => None,
            (Some(hit), Some(contact)) => self.fault(row, hit, contact),
            _ => Some("hit or miss"),
        };
        if let Some(fault) = fault {
            let truth = truth.map(|it| {
                (it.id, it.side, self.truths[row].values(it), it.uv, &it.faces, it.primitive)
            });
            let (label, probe) = (&self.label, self.probes[row]);
            panic!(
                "wrong {fault}: {label}, row {row}\n{probe:?}\nfound {found:?}\ntruth {truth:?}"
            );
        }
    }

    fn fault(&self, row: usize, hit: &Hit, contact: &Contact) -> Option<&'static str> {
        let (probe, truth) = (&self.probes[row], self.truths[row].values(contact));
        let accuracy = Accuracy::of(self.precision);
        let size = contact.primitive.magnitude().max(largest(probe.origin));
        let is_normal = |normal: V3| match truth.normal.or(hit.face.map(|face| face.normal())) {
            Some(truth) => largest(along(normal, -1.0, truth)) <= accuracy.relative,
            None => accuracy.accepts(normal.iter().map(|it| it * it).sum(), 1.0, 1.0),
        };
        let mut checks = vec![
            ("primitive", (hit.object, hit.primitive) == contact.id),
            ("side", hit.side == contact.side),
            ("t", accuracy.accepts(hit.t, truth.t, truth.t)),
            ("zero t", contact.t.sign() != 0 || hit.t.to_bits() == 0),
            ("range of t", (probe.tmin..=probe.tmax).contains(&hit.t)),
        ];
        if self.details == Details::ALL {
            let uv = match (hit.uv, contact.uv) {
                (Some(found), Some(truth)) => accuracy.accepts_all(found, truth, 1.0),
                (found, truth) => found == truth,
            };
            let faces = &contact.faces;
            checks.extend([
                ("point", hit.point.is_some_and(|it| accuracy.accepts_all(it, truth.point, size))),
                ("face", hit.face.map_or(faces.is_empty(), |face| faces.contains(&face))),
                ("normal", hit.normal.is_some_and(is_normal)),
                ("uv", uv),
            ]);
        } else {
            let details = (hit.point, hit.normal, hit.uv, hit.face);
            checks.push(("details", details == (None, None, None, None)));
        }
        checks.into_iter().find(|check| !check.1).map(|check| check.0)
    }
}
