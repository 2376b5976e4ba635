//! Seeded numbers, and the rays and points that are hardest for a given primitive.

use bulkcast::{Precision, Sides};
use fastrand::Rng;

use super::{Body, Primitive, Probe, Spot, V3, along, largest, normalized, outer, visible};
use crate::oracle::Contacts;

/// The nearest finite number of this precision.
pub fn round(precision: Precision, value: f64) -> f64 {
    match precision {
        _ if value.is_nan() => 0.0,
        Precision::F32 => (value as f32).clamp(f32::MIN, f32::MAX).into(),
        Precision::F64 => value.clamp(f64::MIN, f64::MAX),
    }
}

/// The number before (-1) or after (1) `value`, or `value` itself (0).
pub fn step(precision: Precision, value: f64, way: i32) -> f64 {
    let stepped = match (precision, way) {
        (_, 0) => value,
        (Precision::F32, 1) => (value as f32).next_up().into(),
        (Precision::F32, _) => (value as f32).next_down().into(),
        (Precision::F64, 1) => value.next_up(),
        (Precision::F64, _) => value.next_down(),
    };
    round(precision, stepped)
}

/// `value · 2^exponent`, for exponents beyond what one `f64` holds too.
pub fn shifted(value: f64, exponent: i32) -> f64 {
    value * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2)
}

fn mix(a: V3, share: f64, b: V3) -> V3 {
    along(a.map(|at| at * (1.0 - share)), share, b)
}

/// The seeds of a test with `count` cases. `BULKCAST_ROUNDS=50` runs fifty times as many.
pub fn seeds(count: usize) -> std::ops::Range<usize> {
    0..count * std::env::var("BULKCAST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

/// Random numbers for input of one precision.
pub struct Dice {
    pub rng: Rng,
    pub precision: Precision,
}

impl Dice {
    pub fn new(seed: u64, precision: Precision) -> Self {
        Self { rng: Rng::with_seed(seed), precision }
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    pub fn round(&self, point: V3) -> V3 {
        point.map(|at| round(self.precision, at))
    }

    /// Uniform in the cube from -1 to 1.
    pub fn point(&mut self) -> V3 {
        [(); 3].map(|()| round(self.precision, 2.0 * self.rng.f64() - 1.0))
    }

    /// Integers from `-reach` to `reach`, with zeros of both signs.
    pub fn lattice(&mut self, reach: i32) -> V3 {
        [(); 3].map(|()| f64::from(self.rng.i32(-reach..=reach)) * self.pick(&[1.0, -1.0]))
    }

    /// `point` with one coordinate moved by an ulp.
    pub fn nudge(&mut self, point: V3) -> V3 {
        let (mut point, axis) = (self.round(point), self.rng.usize(..3));
        point[axis] = step(self.precision, point[axis], self.pick(&[-1, 1]));
        point
    }

    /// A corner, a point of an edge or a face, a pole or a centre: exact where the numbers allow.
    pub fn feature(&mut self, primitive: &Primitive) -> V3 {
        let point = match *primitive {
            Primitive::Triangle(mut corners) => {
                corners.rotate_left(self.rng.usize(..3));
                let any = self.rng.f64();
                let edge = mix(corners[0], self.pick(&[0.0, 0.5, 0.25, any]), corners[1]);
                mix(edge, self.pick(&[0.0, 0.0, 0.0, 0.5, any]), corners[2])
            }
            Primitive::Sphere(center, radius) => {
                let any = self.point();
                let (mut way, length) = self.pick(&[
                    ([1.0, 0.0, 0.0], 1.0),
                    ([1.0, 0.0, 0.0], 1.0),
                    ([1.0, 2.0, 2.0], 3.0),
                    ([3.0, 4.0, 0.0], 5.0),
                    ([0.0; 3], 1.0),
                    (any, any.iter().map(|it| it * it).sum::<f64>().sqrt()),
                ]);
                self.rng.shuffle(&mut way);
                along(center, radius / length, way.map(|at| at * self.pick(&[1.0, -1.0])))
            }
            Primitive::Box(min, max) => [0, 1, 2].map(|i| {
                let any = self.rng.f64();
                mix(min, self.pick(&[0.0, 0.0, 1.0, 1.0, 0.5, any]), max)[i]
            }),
            Primitive::Capsule(ends, radius) => {
                let [foot, radial] = self.spoke(ends, radius);
                along(foot, 1.0, radial)
            }
        };
        self.round(point)
    }

    /// A point of a capsule's axis, and the way from there to an end's ball, to its rim or to the side. That way may be zero.
    pub fn spoke(&mut self, [a, b]: [V3; 2], radius: f64) -> [V3; 2] {
        let (any, radial) = (self.rng.f64(), self.feature(&Primitive::Sphere([0.0; 3], radius)));
        let share = self.pick(&[0.0, 1.0, 0.0, 1.0, 0.5, 0.25, any]);
        let axis = normalized(along(b, -1.0, a)).filter(|_| share.fract() != 0.0 || self.one_in(3));
        let across = axis.and_then(|axis| normalized(outer(axis, normalized(radial)?)));
        [mix(a, share, b), across.map_or(radial, |it| it.map(|at| at * radius))]
    }

    /// A power of two near the primitive's size, or now and then far beyond it.
    pub fn unit(&mut self, primitive: &Primitive) -> f64 {
        let [min, max] = primitive.bounds();
        let size = largest(along(max, -1.0, min)).min(f64::MAX);
        let size = if size > 1e-320 { size } else { primitive.magnitude() };
        let far = if self.one_in(8) { self.rng.i32(0..40) } else { self.rng.i32(-2..1) };
        round(self.precision, shifted(1.0, size.max(5e-324).log2() as i32 + far))
    }

    /// A ray or segment that only just hits or misses `target`. It may start on `other`.
    pub fn probe(&mut self, target: &Primitive, other: &Primitive, is_segment: bool) -> Probe {
        let (mut aim, unit) = (self.feature(target), self.unit(target));
        let mut way = self.lattice(2);
        if let (Primitive::Sphere(center, _), true) = (target, self.rng.bool()) {
            way = outer(along(aim, -1.0, *center).map(|at| at / unit), way);
        }
        if let Primitive::Capsule([a, b], radius) = *target {
            let [foot, radial] = self.spoke([a, b], radius);
            let [axis, outward] = [along(b, -1.0, a), radial].map(|it| it.map(|at| at / unit));
            let tilted = along(axis, shifted(1.0, -self.rng.i32(4..50)), way);
            aim = self.round(along(foot, 1.0, radial));
            way = self.pick(&[
                way,
                axis,
                tilted,
                outer(axis, way),
                outer(outward, way),
                outer(outward, way),
            ]);
        }
        let mut start = match self.rng.u32(..12) {
            0 | 1 => along(aim, 4.0 * unit, self.point()),
            2 => {
                aim = along(aim, unit, self.point());
                along(aim, 4.0 * unit, self.point())
            }
            // Along an axis, and so in the planes of the tree's boxes.
            3 | 4 => {
                let mut start = aim;
                start[self.rng.usize(..3)] += self.pick(&[-4.0, 4.0]) * unit;
                start
            }
            5 => self.feature(other),
            // In a triangle's plane, or along a box's face.
            6 => along(aim, self.pick(&[1.0, 2.0]), along(self.feature(target), -1.0, aim)),
            7 => {
                let on_surface = aim;
                aim = along(aim, unit, way);
                on_surface
            }
            _ => along(aim, unit, way),
        };
        if self.one_in(40) {
            start = aim;
        }
        let (start, aim) = (self.round(start), self.round(aim));
        let towards = along(aim, -1.0, start).map(|at| match at == 0.0 && self.rng.bool() {
            true => -0.0,
            false => at,
        });
        let mut probe = if is_segment {
            Probe::segment(start, along(aim, self.pick(&[0.0, 0.0, 1.0, 3.0]), towards))
        } else {
            let reach = if self.precision == Precision::F32 { 140 } else { 1050 };
            let exponent = if self.one_in(8) { self.rng.i32(-reach..reach) } else { 0 };
            Probe::ray(start, towards.map(|at| shifted(at, exponent)))
        };
        probe.head = self.round(probe.head);
        match self.rng.u32(..6) {
            0 => probe.origin = self.nudge(probe.origin),
            1 => probe.head = self.nudge(probe.head),
            _ => {}
        }
        probe
    }

    /// Puts the ends of the range on the ray's crossings of `target`, or an ulp from them.
    pub fn restrict(&mut self, probe: Probe, target: &Primitive) -> Probe {
        let contacts = Contacts::among(&probe, [((0, 0), *target)]);
        let mut ends = vec![self.pick(&[0.0, 0.5, 1.0, 2.0])];
        ends.extend(contacts.crossings(Sides::Both).flat_map(|it| [it.t.value(); 2]));
        let mut end = || {
            let end = round(self.precision, self.pick(&ends));
            step(self.precision, end, self.pick(&[-1, 0, 0, 1]))
        };
        let (tmin, tmax) = (end().abs(), end());
        match self.rng.u32(..16) {
            0..5 => Probe { tmin, ..probe },
            5..10 => Probe { tmax, ..probe },
            10..13 => Probe { tmin, tmax, ..probe },
            13 => Probe { tmin: -0.0, tmax: f64::INFINITY, ..probe },
            14 => Probe { tmin: tmin.max(self.pick(&[0.0, f64::INFINITY])), ..probe },
            _ => probe,
        }
    }

    /// Hard rays for a scene. With `options`, they have ranges and masks, and ignore primitives.
    pub fn probes(
        &mut self,
        bodies: &[Body],
        count: usize,
        segments: bool,
        options: bool,
    ) -> Vec<Probe> {
        let all: Vec<_> = visible(bodies, u32::MAX).collect();
        let probe = |_| {
            let ((id, target), (other_id, other)) = (self.pick(&all), self.pick(&all));
            let probe = self.probe(&target, &other, segments);
            if !options {
                return probe;
            }
            let ignore = self.pick(&[id, other_id, probe.ignore]);
            Probe { mask: self.mask(), ignore, ..self.restrict(probe, &target) }
        };
        (0..count).map(probe).collect()
    }

    /// Rays from anywhere in a box, in any direction.
    pub fn random_rays(&mut self, [min, max]: [V3; 2], count: usize) -> Vec<Probe> {
        let ray = |_| {
            let origin = [0, 1, 2].map(|i| min[i] + self.rng.f64() * (max[i] - min[i]));
            Probe::ray(self.round(origin), self.point())
        };
        (0..count).map(ray).collect()
    }

    /// Points on surfaces, an ulp off them, level with their features, and anywhere near.
    pub fn spots(&mut self, bodies: &[Body], count: usize, masks: bool) -> Vec<Spot> {
        let all: Vec<_> = visible(bodies, u32::MAX).collect();
        let spot = |_| {
            let (_, target) = self.pick(&all);
            let (on, unit) = (self.feature(&target), self.unit(&target));
            let point = match self.rng.u32(..6) {
                0 => on,
                1 => self.nudge(on),
                2 => along(on, unit, [-1.0, 0.0, 0.0]),
                3 => along(on, unit, self.lattice(2)),
                _ => along(on, unit, self.point()),
            };
            Spot { point: self.round(point), mask: if masks { self.mask() } else { u32::MAX } }
        };
        (0..count).map(spot).collect()
    }

    pub fn mask(&mut self) -> u32 {
        if self.one_in(3) { self.pick(&[0, 1, 2, 3, 1 << 31]) } else { u32::MAX }
    }
}
