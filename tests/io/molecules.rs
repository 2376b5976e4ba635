//! PDB and mmCIF.

use bulkcast::Floats;
use bulkcast::io::Model;

use crate::samples::{ATOMS, MMCIF, PDB};
use crate::support::{assert_refused, model};

fn spheres(values: &[f64]) -> Model {
    Model::Spheres(Floats::F64(values.to_vec()))
}

#[test]
fn the_first_model_becomes_van_der_waals_spheres() {
    for (name, text) in [("m.pdb", PDB), ("bare", PDB), ("m.cif", MMCIF), ("bare", MMCIF)] {
        assert_eq!(model(name, text).unwrap(), spheres(&ATOMS), "{name}");
    }
}

#[test]
fn without_an_element_column_the_name_gives_the_element() {
    let short: Vec<_> = PDB.lines().map(|line| line.get(..54).unwrap_or(line)).collect();
    assert_eq!(model("m.pdb", short.join("\n")).unwrap(), spheres(&ATOMS));
}

#[test]
fn a_single_atom_needs_no_loop_and_iron_gets_the_default_radius() {
    let text = "data_a\n_atom_site.type_symbol Fe\n_atom_site.Cartn_x 1\n_atom_site.Cartn_y 2\n\
        _atom_site.Cartn_z 3\n";
    assert_eq!(model("m.cif", text).unwrap(), spheres(&[1.0, 2.0, 3.0, 2.0]));
}

#[test]
fn damaged_atoms_are_refused_with_their_line() {
    assert_refused(model("m.pdb", &PDB[..60]), Some(2), "truncated");
    assert_refused(model("m.pdb", PDB.replace("HET", "\x1b[32mHET")), Some(3), "not a PDB record");
    assert_refused(model("m.pdb", PDB.replace("HETATM  ", "HETATM ")), Some(3), "not aligned");
    assert_refused(model("m.pdb", PDB.replace("HETATM  ", "HETATM   ")), Some(3), "not aligned");
    assert_refused(model("m.cif", MMCIF.replace("11.104", "?")), Some(14), "Cartn_x: `?`");
    assert_refused(model("m.cif", MMCIF.split("1.000").next().unwrap()), Some(15), "truncated");
    assert_refused(model("m.cif", MMCIF.replace("Cartn_y", "fract_y")), Some(14), "Cartn_y");
}
