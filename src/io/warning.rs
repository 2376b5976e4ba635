//! What a reader has to say of a file that it has read all the same.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// A doubtful guess, or something that was left out. Its message names the file, and what would settle the matter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    path: PathBuf,
    text: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.text)
    }
}

/// Collects the warnings about one file. Its clones share them.
#[derive(Clone, Debug, Default)]
pub(super) struct Warnings(Arc<Mutex<Vec<String>>>);

impl Warnings {
    /// The same text is kept once.
    pub fn add(&self, text: impl Into<String>) {
        let (mut all, text) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), text.into());
        if !all.contains(&text) {
            all.push(text);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    pub fn of_file(&self, path: &Path) -> Vec<Warning> {
        let all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.iter().map(|text| Warning { path: path.into(), text: text.clone() }).collect()
    }
}
