//! Sets of capsules: the bonds of molecules, the edges of meshes, and strands.

use std::collections::BTreeSet;

use bulkcast::{Engine, Object, Scene};
use fastrand::Rng;
use glam::Vec3;

use crate::data::{self, Mesh, Molecule};
use crate::rays::direction;
use crate::{Options, Result};

/// In ångströms: atoms this close are bonded, and a bond is drawn this thick.
const BOND: [f32; 2] = [1.9, 0.25];

pub struct Tubes {
    pub name: String,
    pub ends: Vec<[[f32; 3]; 2]>,
    pub radius: f32,
}

impl Tubes {
    pub fn all(options: &Options) -> Result<Vec<Self>> {
        let bonds = data::molecules(options)?.into_iter().map(Self::bonds);
        let meshes = data::meshes(options)?
            .into_iter()
            .filter(|it| ["bunny", "fandisk"].contains(&&*it.name));
        bonds.chain(meshes.map(|it| Ok(Self::edges(&it)))).chain([Ok(Self::strands())]).collect()
    }

    fn bonds(Molecule { name, atoms }: Molecule) -> Result<Self> {
        let centers: Vec<_> = atoms.iter().map(|&[x, y, z, _]| [x, y, z]).collect();
        let near = Scene::spheres(&centers, 0.0_f32)?.within(&centers, BOND[0])?;
        let pairs = (0..centers.len())
            .flat_map(|row| near.of_point(row).map(move |[.., other]| [row, other as usize]));
        let ends = pairs.filter(|[a, b]| a < b).map(|pair| pair.map(|row| centers[row])).collect();
        Ok(Self { name: format!("bonds of {name}"), ends, radius: BOND[1] })
    }

    /// They are a tenth as thick as they are long, on average.
    fn edges(mesh: &Mesh) -> Self {
        let all = mesh.faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let edges: BTreeSet<_> = all.map(|[a, b]| [a.min(b), a.max(b)]).collect();
        let ends: Vec<_> =
            edges.into_iter().map(|edge| edge.map(|row| mesh.vertices[row as usize])).collect();
        let length: f32 = ends.iter().map(|&[a, b]| Vec3::from(a).distance(b.into())).sum();
        Self {
            name: format!("edges of {}", mesh.name),
            radius: 0.05 * length / ends.len() as f32,
            ends,
        }
    }

    /// 5,000 chains of 20 that curl outwards from a ball.
    fn strands() -> Self {
        let (mut random, mut ends) = (Rng::with_seed(2), Vec::new());
        for _ in 0..5000 {
            let mut at = direction(&mut random);
            let mut heading = at;
            for _ in 0..20 {
                heading = (heading + 0.3 * direction(&mut random)).normalize();
                ends.push([at.into(), (at + 0.04 * heading).into()]);
                at += 0.04 * heading;
            }
        }
        Self { name: "generated strands".into(), ends, radius: 0.003 }
    }

    pub fn scene(&self, engine: &Engine) -> Result<Scene> {
        let (a, b): (Vec<_>, Vec<_>) = self.ends.iter().map(|&[a, b]| (a, b)).unzip();
        Ok(engine.scene([Object::capsules(&a, &b, self.radius)])?)
    }
}
