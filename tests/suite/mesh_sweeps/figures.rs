//! Movers whose interiors are known by construction.

use bulkcast::{MoverMesh, Precision};

use crate::oracle::mesh::{Figure, Piece};
use crate::oracle::{cross, dot, minus, vector};
use crate::support::{Body, Dice, Format, PackedPoints, Primitive, V3, along, indexed, scenes};

pub type Cell = [i32; 3];

pub fn corners(body: Body) -> Vec<[V3; 3]> {
    let corners = |it| if let Primitive::Triangle(corners) = it { corners } else { unreachable!() };
    body.primitives.into_iter().map(corners).collect()
}

pub fn mover(precision: Precision, faces: &[[V3; 3]]) -> MoverMesh {
    let (vertices, faces) = indexed(&faces.iter().copied().map(Primitive::Triangle).collect());
    let format = if precision == Precision::F32 { Format::F32 } else { Format::F64 };
    MoverMesh::new(PackedPoints::new(format, vertices).view(), &faces).unwrap()
}

/// The cube from -1 to 1.
pub fn cube() -> MoverMesh {
    mover(Precision::F64, &corners(scenes::cube([-1.0; 3], 2.0)))
}

/// The union of unit cubes, taken through `map`: linear, and not a mirror.
pub fn voxels(cells: &[Cell], map: impl Fn(V3) -> V3) -> Figure {
    let mut figure = Figure::default();
    let unit = corners(scenes::cube([0.0; 3], 1.0));
    for &cell in cells {
        let place = |face: [V3; 3], size: Cell| {
            face.map(|at| map([0, 1, 2].map(|i| f64::from(cell[i]) + at[i] * f64::from(size[i]))))
        };
        let has = |step: Cell| cells.contains(&[0, 1, 2].map(|i| cell[i] + step[i]));
        for (index, &face) in unit.iter().enumerate() {
            let step = [0, 1, 2].map(|i| i32::from(i == index / 4) * [-1, 1][index / 2 % 2]);
            figure.faces.extend((!has(step)).then(|| place(face, [1; 3])));
        }
        // The interior is the union of all full blocks of up to two cubes each way.
        let steps = || (0..8).map(|bits| [0, 1, 2].map(|i| bits >> i & 1));
        for last in steps() {
            if steps().filter(|step| (0..3).all(|i| step[i] <= last[i])).all(has) {
                let walls = unit.iter().step_by(2).map(|&face| place(face, last.map(|it| it + 1)));
                figure.pieces.push(Piece::within(walls));
            }
        }
    }
    figure
}

/// Up to seven cubes of a small grid: steps, slots, and cubes that share only an edge. Some are sheared.
pub fn random_voxels(dice: &mut Dice) -> Figure {
    let mut cell = || [dice.rng.i32(-1..2), dice.rng.i32(-1..1), dice.rng.i32(-1..1)];
    let mut cells: Vec<Cell> = (0..7).map(|_| cell()).collect();
    cells.truncate(dice.rng.usize(1..=7));
    cells.sort_unstable();
    cells.dedup();
    let (size, [a, b, c]) =
        (dice.pick(&[1.0, 2.0]), if dice.one_in(3) { dice.lattice(1) } else { [0.0; 3] });
    voxels(&cells, |[x, y, z]| along([0.0; 3], size, [x + a * y + b * z, y + c * z, z]))
}

pub fn tetrahedron(mut point: impl FnMut() -> V3) -> Figure {
    loop {
        let mut points = [(); 4].map(|()| point());
        let [a, b, c, d] = points.map(vector);
        match dot(&cross(&minus(&b, &a), &minus(&c, &a)), &minus(&d, &a)).sign() {
            0 => continue,
            1 => points.swap(0, 1),
            _ => {}
        }
        let faces = [[0, 1, 2], [1, 0, 3], [2, 1, 3], [0, 2, 3]].map(|it| it.map(|at| points[at]));
        return Figure { faces: faces.into(), pieces: vec![Piece::within(faces)] };
    }
}

/// One to three loose triangles, of which some may have no area; or a cube without a lid.
pub fn open(dice: &mut Dice, mut point: impl FnMut(&mut Dice) -> V3) -> Figure {
    let count = dice.rng.usize(..7);
    let faces = match count {
        0 => corners(scenes::cube([0.0; 3], 1.0))[..10].into(),
        _ => (0..count.div_ceil(2)).map(|_| [(); 3].map(|()| point(dice))).collect(),
    };
    Figure { faces, pieces: Vec::new() }
}
