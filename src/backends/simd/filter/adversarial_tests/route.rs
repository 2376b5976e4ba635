//! Takes a case through the library's own staging, and through its whole query.

use super::cases::Case;
use crate::backends::job::Job;
use crate::backends::simd::filter::SimdPrimitive;
use crate::backends::simd::leaf::Leaf;
use crate::backends::simd::{Simd, pairs};
use crate::backends::stage::{RAY_COLUMNS, StagedPairs, StagedRays};
use crate::backends::{Execute, Scalar, SingleRay};
use crate::driver::Isa;
use crate::driver::pairs::{Pairs, Verdicts};
use crate::driver::ray::{RayOutput, RayQuery};
use crate::driver::tile::Tile;
use crate::error_bounds::ORIGIN_LIMIT;
use crate::geom::{Precision, Real};
use crate::lanes::SimdLevel;
use crate::primitive::{Kind, Shapes};
use crate::query::Rays;
use crate::scene::{Object, SceneData};
use crate::scratch::scratch;
use crate::vector::sub;

/// A way for numbers to reach a filter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Route {
    pub precision: Precision,
    pub is_scene: bool,
}

/// What a filter is given.
#[derive(Debug)]
pub(super) struct Staged {
    pub origin: [f32; 3],
    pub direction: [f32; 3],
    pub range: [f32; 2],
    pub length: f32,
    pub slack: f32,
    /// A leaf's numbers in a scene, and a table's in a pair.
    pub numbers: Vec<f32>,
    /// Staged `t` and staged lengths, for each unit of the case's.
    pub rate: f64,
    pub scale: f64,
}

impl Route {
    pub const ALL: [Self; 4] = [
        Self { precision: Precision::F32, is_scene: false },
        Self { precision: Precision::F64, is_scene: false },
        Self { precision: Precision::F32, is_scene: true },
        Self { precision: Precision::F64, is_scene: true },
    ];

    /// The nearest finite number of this precision.
    pub fn round(self, number: f64) -> f64 {
        match self.precision {
            Precision::F32 => (number as f32).clamp(f32::MIN, f32::MAX).into(),
            Precision::F64 => number.clamp(f64::MIN, f64::MAX),
        }
    }
}

/// Asserts that the query finds a hit just if `hits`. Stages the case, unless its ray needs `f64`.
pub(super) fn follow<P: SimdPrimitive>(case: &Case, hits: bool) -> Option<Staged> {
    match case.route.precision {
        Precision::F32 => follow_as::<P, f32>(case, hits, |number| number as f32),
        Precision::F64 => follow_as::<P, f64>(case, hits, |number| number),
    }
}

fn follow_as<P: SimdPrimitive, T: Real>(
    case: &Case,
    hits: bool,
    cast: fn(f64) -> T,
) -> Option<Staged> {
    let (ray, numbers) = (case.ray, case.numbers.map(cast));
    let [origin, head, anchor] = [ray.origin, ray.head, case.anchor].map(|it| [it.map(cast)]);
    let (range, points) = ([ray.tmin, ray.tmax].map(cast), numbers.as_chunks::<3>().0);
    let rays =
        if ray.is_segment { Rays::segments(&origin, &head) } else { Rays::new(&origin, &head) };
    let rays = rays.tmin(&range[..1]).tmax(&range[1..]).sides(ray.sides).solid(ray.solid);
    let soup = [[points[0], points[1], points[2]]];
    let (first, second, radius) = (&points[..1], &points[1..2], &numbers[3..4]);
    let (shapes, object) = match P::KIND {
        Kind::Triangle => (Shapes::soup(&soup), Object::soup(&soup)),
        Kind::Sphere => (Shapes::spheres(first, radius), Object::spheres(first, radius)),
        Kind::Box => (Shapes::boxes(first, second), Object::boxes(first, second)),
        Kind::Capsule => {
            let shapes = Shapes::capsules(first, second, &numbers[6..7]);
            (shapes, shapes.into())
        }
    };
    if !case.route.is_scene {
        return Some(as_pair(case, hits, &Pairs::new(&rays, &shapes).unwrap()));
    }
    // A triangle of no area is never hit, and neither is a hidden box.
    let padded = [[anchor[0]; 3]];
    let anchor = match P::KIND {
        Kind::Triangle => Object::boxes(&anchor, &anchor).mask(0),
        _ => Object::soup(&padded),
    };
    in_scene::<P>(case, hits, &SceneData::uncut(&[object, anchor]), &rays)
}

fn as_pair(case: &Case, hits: bool, pairs: &Pairs) -> Staged {
    for level in SimdLevel::available() {
        let verdicts = &mut *scratch!(Verdicts);
        pairs::filter(Simd::with_level(level).unwrap().level, pairs, 0, 1, verdicts);
        let is_right = verdicts.undecided[0] & 1 == 1 || verdicts.t[0].is_finite() == hits;
        assert!(is_right, "a wrong pair on {level}: {case:?}");
    }
    let room = &mut *scratch!(StagedPairs);
    let row = pairs.stage(Isa::best(), 0, 1, room).map(|column| column[0]);
    let (origin, head) = ([row[0], row[1], row[2]], [row[3], row[4], row[5]]);
    let direction = if pairs.stages_segments() { sub(head, origin) } else { head };
    Staged {
        origin,
        direction,
        range: [row[6], row[7]],
        length: direction.iter().map(|component| component.abs()).sum(),
        slack: 0.0,
        numbers: row[RAY_COLUMNS..].to_vec(),
        rate: 1.0,
        scale: 1.0,
    }
}

fn in_scene<P: SimdPrimitive>(
    case: &Case,
    hits: bool,
    scene: &SceneData,
    rays: &Rays,
) -> Option<Staged> {
    assert_eq!(any(&Scalar, scene, rays), hits, "a wrong scalar walk: {case:?}");
    for level in SimdLevel::available() {
        let simd = Simd::with_level(level).unwrap();
        assert_eq!(any(&simd, scene, rays), hits, "a wrong walk on {level}: {case:?}");
        let alone = SingleRay::new(simd.isa(), scene, rays, 0).any().unwrap();
        assert_eq!(alone, hits, "a wrong walk of one ray on {level}: {case:?}");
    }
    let cell = scene.base().unwrap().cell;
    let tree = cell.trees.iter().find(|tree| tree.kind == P::KIND).unwrap();
    let leaf = Leaf::new::<P>(tree.rows(), tree.bvh.nodes[0].children[0]);
    let mut staged = scratch!(StagedRays);
    // Half of the cases are staged in `f32` lanes, and half in `f64`.
    let isa = [Isa::best(), Isa::scalar()][case.ray.origin[0].to_bits().count_ones() as usize % 2];
    staged.load(isa, &Tile::trusted(scene, rays, 0, 1), 0..1, &cell.frame, ORIGIN_LIMIT);
    (staged.tmax[0] >= 0.0).then(|| Staged {
        origin: staged.origin.each_ref().map(|column| column[0]),
        direction: staged.direction.each_ref().map(|column| column[0]),
        range: [staged.tmin[0], staged.tmax[0]],
        length: staged.length[0],
        slack: staged.slack[0],
        numbers: (0..P::LEAF_WIDTH).map(|row| leaf.0[row][0]).collect(),
        rate: 1.0 / staged.unit[0],
        scale: cell.frame.scale,
    })
}

fn any(backend: &dyn Execute, scene: &SceneData, rays: &Rays) -> bool {
    let mut found = [false];
    backend.run(Job::Rays(RayQuery { scene, rays }, RayOutput::Any(&mut found)), None).unwrap();
    found[0]
}
