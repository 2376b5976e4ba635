//! Any bytes, under any extension, give an error or a model that keeps its promises.

#![no_main]

use std::io::Cursor;

use bulkcast::io::Model;
use libfuzzer_sys::fuzz_target;

const NAMES: [&str; 7] = ["m", "m.obj", "m.off", "m.stl", "m.gltf", "m.pdb", "m.cif"];

fuzz_target!(|bytes: &[u8]| {
    for name in NAMES {
        for part in
            Model::parts_from_reader(name, Cursor::new(bytes.to_vec())).into_iter().flatten()
        {
            assert_eq!(part.poses.len(), part.instance_names.len());
            if let Model::Mesh(mesh) = part.model {
                assert_eq!(part.elements.len(), mesh.triangles.len());
                assert!(
                    mesh.triangles
                        .iter()
                        .flatten()
                        .all(|&index| (index as usize) < mesh.vertices.len() / 3)
                );
            }
        }
        let (values, width) = match Model::from_reader(name, Cursor::new(bytes.to_vec())) {
            Ok(Model::Mesh(mesh)) => {
                let vertices = mesh.vertices.len() / 3;
                assert!(mesh.triangles.iter().flatten().all(|&index| (index as usize) < vertices));
                assert!(mesh.faces.is_none_or(|faces| faces.len() == mesh.triangles.len()));
                (mesh.vertices, 3)
            }
            Ok(Model::Triangles(values)) => (values, 9),
            Ok(Model::Spheres(values)) => (values, 4),
            Ok(Model::Boxes(values)) => (values, 6),
            Ok(Model::Capsules(values)) => (values, 7),
            Ok(model) => panic!("no check for {model:?}"),
            Err(error) => {
                assert!(error.to_string().starts_with(name));
                continue;
            }
        };
        assert_eq!(values.len() % width, 0);
        assert!((0..values.len()).all(|at| values.get(at).is_some_and(f64::is_finite)));
    }
});
