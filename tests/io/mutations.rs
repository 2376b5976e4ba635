//! Damaged files give an error that names them, or a sound model.

use bulkcast::io::Model;

use crate::gltf::{WEIGHTS, skinned};
use crate::misread_models::{INPUTS, PQR};
use crate::samples::{self, MMCIF, PDB};
use crate::support::{Random, model, parts, triangles, widen};
use crate::three_mf::{assembly, package, project, zip};

const PIECES: [&[u8]; 12] = [
    b"\n",
    b" ",
    b"\"",
    b",",
    b"-",
    b"#",
    b"0",
    b"nan",
    b"4294967296",
    b"9223372036854775807",
    b"\xff\xff\xff\xff",
    b"\0",
];

fn mutate(bytes: &mut Vec<u8>, random: &mut Random) {
    let at = random.below(bytes.len() + 1);
    let end = bytes.len().min(at + random.below(6));
    let replacement = match random.below(4) {
        0 => Vec::new(),
        1 => bytes[at..end].repeat(2),
        2 => (at..end).map(|_| random.bits() as u8).collect(),
        _ => PIECES[random.below(PIECES.len())].to_vec(),
    };
    bytes.splice(at..end, replacement);
}

fn mutated(original: &[u8], seed: u64) -> Vec<u8> {
    let (mut random, mut bytes) = (Random(seed), original.to_vec());
    (0..=seed % 3).for_each(|_| mutate(&mut bytes, &mut random));
    bytes
}

fn assert_refused_or_sound(name: &str, bytes: &[u8], seed: u64) {
    if let Err(error) = parts(name, bytes) {
        let is_of_a_name = error.to_string().contains("is not UTF-8");
        assert!(is_of_a_name || model(name, bytes).is_err(), "seed {seed}: {error}");
    }
    let values = match model(name, bytes) {
        Ok(Model::Spheres(values) | Model::Boxes(values)) => widen(&values),
        Ok(model) => triangles(&model).into_flattened().into_flattened(),
        Err(error) => return assert!(error.to_string().starts_with(name), "seed {seed}: {error}"),
    };
    assert!(values.iter().all(|value| value.is_finite()), "{name}, seed {seed}");
}

#[test]
fn mutated_files_are_refused_or_sound() {
    let (mut samples, mut skinned) = (samples::meshes(), skinned(WEIGHTS));
    skinned["meshes"][0]["weights"] = [1, 1, 1].into();
    samples.extend([("m.pdb", PDB.into()), ("m.cif", MMCIF.into()), ("m.pqr", PQR.into())]);
    samples.extend([("m.gltf", skinned.to_string().into()), ("m.3mf", package(assembly()))]);
    samples.extend(INPUTS.map(|(name, text)| (name, text.into())));
    for (name, original) in samples {
        for seed in 0..1000 {
            assert_refused_or_sound(name, &mutated(&original, seed), seed);
        }
    }
}

/// A checksum stops most damage to an archive, so here the files are damaged before they are packed.
#[test]
fn mutated_3mf_models_are_refused_or_sound() {
    for seed in 0..300 {
        assert_refused_or_sound("m.3mf", &package(mutated(assembly().as_bytes(), seed)), seed);
        let mut entries = project().map(|(name, text)| (name, text.into_bytes()));
        let damaged = &mut entries[seed as usize / 3 % 3].1;
        *damaged = mutated(damaged, seed);
        assert_refused_or_sound("m.3mf", &zip(&entries), seed);
    }
}
