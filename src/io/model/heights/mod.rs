//! Height grids.

use crate::io::lines::head_text;

pub(in crate::io) fn has_tiff_signature(head: &[u8]) -> bool {
    [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"].iter().any(|signature| head.starts_with(*signature))
}

/// Whether a text starts with the size of an ESRI grid and something of its place.
pub(in crate::io) fn has_esri_header(head: &[u8]) -> bool {
    let text = head_text(&head[..head.len().min(2048)]).unwrap_or_default().to_ascii_lowercase();
    let lines = text.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#'));
    let keys: Vec<_> = lines.filter_map(|it| it.split_ascii_whitespace().next()).take(8).collect();
    let has = |wanted: &[&str]| keys.iter().any(|key| wanted.contains(key));
    has(&["ncols"]) && has(&["nrows"]) && has(&["xllcorner", "xllcenter", "cellsize", "dx"])
}
