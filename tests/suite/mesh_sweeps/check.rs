//! Compares every engine's sweeps of a mesh with the oracle.

use bulkcast::{BackendKind, Engine, Impact, Movers, Precision, Scene, Sides};

use super::figures::mover;
use crate::oracle::mesh::{Figure, Stretch};
use crate::oracle::{Q, cross, dot, minus, vector};
use crate::support::{
    Body, Format, PackedPoints, Primitive, V3, along, build, engines, largest, shifted,
};

pub fn cpu_engines() -> impl Iterator<Item = &'static (String, Engine)> {
    engines().iter().filter(|(_, engine)| engine.info().kind != BackendKind::Gpu)
}

/// The same sweep on every engine. All must agree to the bit, but for which overlap they name.
pub fn agreed(bodies: &[Body], format: Format, movers: &Movers, to: &[V3]) -> Vec<Option<Impact>> {
    let (to, mut first) = (PackedPoints::new(format, to.iter().copied()), None);
    for (name, engine) in cpu_engines() {
        let found: Vec<_> =
            build(engine, format, bodies).sweep(movers, to.view()).unwrap().iter().collect();
        let key = |it: &Option<Impact>| it.map(|it| (!it.overlapped).then_some(it));
        let first: &Vec<_> = first.get_or_insert(found.clone());
        for (row, (found, first)) in found.iter().zip(first).enumerate() {
            assert_eq!(key(found), key(first), "{name} differs from the first engine in row {row}");
        }
    }
    first.unwrap()
}

#[derive(Debug)]
pub struct Case {
    pub figure: Figure,
    pub bodies: Vec<Body>,
    pub paths: Vec<[V3; 2]>,
    pub sides: Sides,
}

/// How the library is shown a case. It must lose nothing, so that the answers stay the same.
#[derive(Clone, Copy, Debug)]
pub struct Guise {
    pub format: Format,
    /// Is added to the scene and the paths, and then `anchor` moves from the paths to the mesh.
    pub offset: V3,
    pub anchor: V3,
    pub exponent: i32,
}

impl Guise {
    pub const PLAIN: Self =
        Self { format: Format::F64, offset: [0.0; 3], anchor: [0.0; 3], exponent: 0 };

    fn scaled(&self, point: V3) -> V3 {
        point.map(|at| shifted(at, self.exponent))
    }

    fn point(&self, point: V3) -> V3 {
        self.scaled(along(point, 1.0, self.offset))
    }
}

/// How many rows missed, hit at once, hit later, and overlapped.
pub type Tally = [usize; 4];

impl Case {
    pub fn check(&self, guise: Guise, tally: &mut Tally, label: &str) {
        let place = |it: &Primitive| it.map(|at| guise.point(at), |it| shifted(it, guise.exponent));
        let bodies: Vec<Body> =
            self.bodies.iter().map(|it| it.primitives.iter().map(place).collect()).collect();
        let vertex = |at: V3| guise.scaled(along(at, 1.0, guise.anchor));
        let faces: Vec<_> = self.figure.faces.iter().map(|face| face.map(vertex)).collect();
        let mesh = mover(guise.format.0, &faces);
        let ends = |end: usize| {
            self.paths.iter().map(move |it| guise.point(along(it[end], -1.0, guise.anchor)))
        };
        let from = PackedPoints::new(guise.format, ends(0));
        let movers = Movers::mesh(from.view(), &mesh).sides(self.sides);
        let impacts = agreed(&bodies, guise.format, &movers, &ends(1).collect::<Vec<_>>());

        let all: Vec<_> = self.bodies.iter().flat_map(|it| it.primitives.clone()).collect();
        let at_rest =
            |path: &[V3; 2]| self.figure.hits(&Stretch::new(path[0], path[0], Q::of(1.0)), &all);
        let overlaps: Vec<bool> = self.paths.iter().map(at_rest).collect();
        for (name, engine) in cpu_engines() {
            let found = build(engine, guise.format, &bodies).overlaps(&movers).unwrap();
            assert_eq!(
                found[..],
                overlaps,
                "{label}, {name}: {:?} {all:?} {:?}",
                self.figure.faces,
                self.paths
            );
        }
        for (&path, impact) in self.paths.iter().zip(impacts) {
            let kept: Vec<_> = all.iter().copied().filter(|it| self.keeps(it, path)).collect();
            if let Err(problem) = self.check_row(path, &kept, impact, guise) {
                let (faces, sides) = (&self.figure.faces, self.sides);
                panic!(
                    "{label}: {problem}\n{impact:?}\n{path:?} {sides:?} {guise:?}\n{faces:?}\n{kept:?}"
                );
            }
            tally[impact
                .map_or(0, |it| if it.overlapped { 3 } else { 1 + usize::from(it.t > 0.0) })] += 1;
        }
    }

    fn keeps(&self, primitive: &Primitive, [from, to]: [V3; 2]) -> bool {
        let Primitive::Triangle(corners) = primitive else { return true };
        let [a, b, c] = corners.map(vector);
        let facing =
            dot(&cross(&minus(&b, &a), &minus(&c, &a)), &minus(&vector(to), &vector(from)));
        self.sides == Sides::Both
            || facing.sign() == if self.sides == Sides::Front { -1 } else { 1 }
    }

    fn check_row(
        &self,
        [from, to]: [V3; 2],
        scene: &[Primitive],
        impact: Option<Impact>,
        guise: Guise,
    ) -> Result<(), &str> {
        let require = |holds: bool, problem| if holds { Ok(()) } else { Err(problem) };
        let hits =
            |share: Q, scene: &[Primitive]| self.figure.hits(&Stretch::new(from, to, share), scene);
        let Some(impact) = impact else {
            return require(!hits(Q::of(1.0), scene), "a hit is missed");
        };
        let overlaps = self.figure.hits(&Stretch::new(from, from, Q::of(1.0)), scene);
        require(impact.overlapped == overlaps, "`overlapped` is wrong")?;
        require(!overlaps || impact.t == 0.0, "an overlap is late")?;

        let accuracy = if guise.format.0 == Precision::F32 { 1e-6 } else { 1e-9 };
        let before = &Q::of(impact.t) * &(&Q::of(1.0) - &Q::of(1e-30));
        require(impact.t == 0.0 || !hits(before, scene), "`t` is late")?;
        let named = self.bodies[impact.object as usize].primitives[impact.primitive as usize];
        // An open mesh may need several primitives to stop it.
        let blamed = if self.figure.pieces.is_empty() { scene } else { &[named] };
        let after = Q::of((impact.t * (1.0 + accuracy)).clamp(1e-40, 1.0));
        require(scene.contains(&named) && hits(after, blamed), "the primitive is not hit by then")?;

        let (normal, motion) = (impact.normal, along(to, -1.0, from));
        let inner = |a: V3, b: V3| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        require((inner(normal, normal) - 1.0).abs() < accuracy, "the normal is not a unit")?;
        require(
            overlaps || inner(normal, motion) < accuracy * largest(motion),
            "the normal leads on",
        )?;
        require(impact.face.is_some() == matches!(named, Primitive::Box(..)), "the face is wrong")?;

        let point = along(impact.point.map(|at| shifted(at, -guise.exponent)), -1.0, guise.offset);
        let size = largest([from, guise.offset, guise.anchor].concat()) + named.magnitude();
        let (slack, position) = (10.0 * accuracy * size, along(from, impact.t, motion));
        let is_solid = overlaps || matches!(named, Primitive::Triangle(_));
        let holds = |it: &Scene| is_solid && it.contains(point).unwrap()[0].is_contained();
        let theirs = build(&engines()[0].1, Format::F64, &[[named].into_iter().collect()]);
        let distance = |it: &Scene, point: V3| it.nearest(point).unwrap().get(0).unwrap().distance;
        require(
            distance(&theirs, point) <= slack || holds(&theirs),
            "the point is off the primitive",
        )?;
        let ours = Scene::new([bulkcast::Object::soup(&self.figure.faces)]).unwrap();
        require(
            overlaps || distance(&ours, along(point, -1.0, position)) <= slack,
            "the point is off the mover",
        )?;

        // The plane of contact parts a convex mover from the primitive.
        if self.figure.pieces.len() == 1 && !overlaps {
            let height = |at: V3| inner(normal, along(at, -1.0, point));
            let mut vertices = self.figure.faces.iter().flatten();
            require(
                vertices.all(|&at| height(along(at, 1.0, position)) >= -slack),
                "the normal cuts the mover",
            )?;
            let top = match named {
                Primitive::Triangle(corners) => {
                    corners.map(height).into_iter().fold(f64::MIN, f64::max)
                }
                Primitive::Sphere(center, radius) => height(center) + radius,
                Primitive::Capsule([a, b], radius) => height(a).max(height(b)) + radius,
                Primitive::Box(min, max) => {
                    height([0, 1, 2].map(|i| if normal[i] > 0.0 { max[i] } else { min[i] }))
                }
            };
            require(top <= slack, "the normal cuts the primitive")?;
        }
        Ok(())
    }
}
