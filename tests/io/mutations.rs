//! Damaged files give an error that names them, or a sound model.

use bulkcast::io::Model;

use crate::samples::{self, MMCIF, PDB};
use crate::support::{Random, model, parts, triangles, widen};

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

#[test]
fn mutated_files_are_refused_or_sound() {
    let mut samples = samples::meshes();
    samples.extend([("m.pdb", PDB.into()), ("m.cif", MMCIF.into())]);
    for (name, original) in samples {
        for seed in 0..1500 {
            let (mut random, mut bytes) = (Random(seed), original.clone());
            (0..=seed % 3).for_each(|_| mutate(&mut bytes, &mut random));
            if let Err(error) = parts(name, &bytes) {
                let is_of_a_name = error.to_string().contains("is not UTF-8");
                assert!(is_of_a_name || model(name, &bytes).is_err(), "seed {seed}: {error}");
            }
            let values = match model(name, &bytes) {
                Ok(Model::Spheres(values) | Model::Boxes(values)) => widen(&values),
                Ok(model) => triangles(&model).into_flattened().into_flattened(),
                Err(error) => {
                    assert!(error.to_string().starts_with(name), "seed {seed}: {error}");
                    continue;
                }
            };
            assert!(values.iter().all(|value| value.is_finite()), "{name}, seed {seed}");
        }
    }
}
