//! The colours of surfaces.

use bulkcast::{Hit, Scene, Shape};
use fastrand::Rng;

use crate::vector::Vec3;

/// The shares of red, green and blue light that objects reflect, in turn.
const PALETTE: [Vec3; 6] = [
    [0.62, 0.61, 0.59],
    [0.85, 0.20, 0.07],
    [0.05, 0.36, 0.52],
    [0.90, 0.55, 0.06],
    [0.10, 0.45, 0.30],
    [0.30, 0.20, 0.52],
];

/// The customary colours of hydrogen, oxygen, nitrogen, carbon, and sulfur or phosphorus, by radius.
const ATOMS: [(f32, Vec3); 5] = [
    (1.20, [0.85, 0.85, 0.85]),
    (1.52, [0.80, 0.10, 0.08]),
    (1.55, [0.10, 0.22, 0.75]),
    (1.70, [0.48, 0.48, 0.48]),
    (1.80, [0.88, 0.68, 0.08]),
];

const GAMMA: f64 = 2.2;

pub fn of_surface(scene: &Scene, hit: &Hit) -> Vec3 {
    let Some(Shape::Sphere(sphere)) = scene.shape(hit.object, hit.primitive) else {
        return PALETTE[(hit.object as usize + hit.instance as usize) % PALETTE.len()];
    };
    let radius = sphere.radius() as f32;
    match ATOMS.iter().find(|&&(known, _)| known == radius) {
        Some(&(_, color)) => color,
        None => PALETTE[Rng::with_seed(radius.to_bits().into()).usize(1..PALETTE.len())],
    }
}

pub fn of_primitive(hit: &Hit) -> [u8; 3] {
    let owner = hit.object ^ hit.instance.reverse_bits();
    let mut random = Rng::with_seed(u64::from(owner) << 32 | u64::from(hit.primitive));
    [(); 3].map(|()| random.u8(48..))
}

/// A share from 0 to 1 as a channel's value.
pub fn byte(share: f64) -> u8 {
    (share * f64::from(u8::MAX)).round() as u8
}

/// An amount of light as the value that a screen shows it by.
pub fn encode(light: f64) -> u8 {
    byte(light.powf(GAMMA.recip()))
}
