//! Real models and published queries, which lie beside the checkout.
//!
//! A test that reads them is marked `#[ignore = "needs ../shared/data"]`. Where they are present,
//! `scripts/test` runs every ignored test of `suite` and `io`.

use std::path::{Path, PathBuf};

/// A file or folder under `../shared/data`, which must exist.
pub fn data(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(name);
    assert!(path.exists(), "{} is missing", path.display());
    path
}
