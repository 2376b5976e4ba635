//! The radii of atoms.

/// For the elements that Bondi's table lacks, such as iron and calcium.
const DEFAULT_RADIUS: f64 = 2.0;

/// That of an AutoDock atom type. Case tells them apart: `NA` is nitrogen, and `Na` is sodium.
pub(super) fn autodock_radius(kind: &[u8]) -> f64 {
    match kind {
        // Aromatic carbon, and the carbons at which a ring has been opened.
        b"A" | b"G" | b"GA" | b"J" | b"Q" | [b'C', b'G', b'0'..=b'9'] => radius(b"C"),
        // The second letter is the atom's role in hydrogen bonds.
        b"HD" | b"HS" | b"NA" | b"NS" | b"OA" | b"OS" | b"SA" => radius(&kind[..1]),
        b"W" => radius(b"O"),
        // These only mark a place for the docking program.
        b"TZ" | [b'G', b'0'..=b'9'] => 0.0,
        symbol => radius(symbol),
    }
}

/// Bondi's van der Waals radius, in ångströms, of an element symbol in any case.
pub(super) fn radius(symbol: &[u8]) -> f64 {
    let letters = symbol.iter().take_while(|byte| byte.is_ascii_alphabetic());
    // A third letter is enough to match no symbol.
    let mut upper = [0; 3];
    let count = upper.iter_mut().zip(letters).map(|(to, it)| *to = it.to_ascii_uppercase()).count();
    match &upper[..count] {
        b"H" | b"D" => 1.20,
        b"HE" | b"CU" => 1.40,
        b"LI" => 1.82,
        b"C" => 1.70,
        b"N" | b"HG" => 1.55,
        b"O" => 1.52,
        b"F" => 1.47,
        b"NE" => 1.54,
        b"NA" => 2.27,
        b"MG" => 1.73,
        b"SI" => 2.10,
        b"P" | b"S" => 1.80,
        b"CL" | b"PT" => 1.75,
        b"AR" => 1.88,
        b"K" => 2.75,
        b"NI" | b"PD" => 1.63,
        b"ZN" => 1.39,
        b"GA" => 1.87,
        b"AS" | b"BR" => 1.85,
        b"SE" => 1.90,
        b"KR" | b"PB" => 2.02,
        b"AG" => 1.72,
        b"CD" => 1.58,
        b"IN" => 1.93,
        b"SN" => 2.17,
        b"TE" => 2.06,
        b"I" => 1.98,
        b"XE" => 2.16,
        b"AU" => 1.66,
        b"TL" => 1.96,
        b"U" => 1.86,
        _ => DEFAULT_RADIUS,
    }
}
