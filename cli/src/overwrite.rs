//! Notices an output that would replace an input, under whatever names the two are given.
//!
//! Outputs appear only at the end of a command, so it is early enough to notice this when the second of the two is opened.

use std::fs::File;
use std::io::{self, BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
use percent_encoding::percent_decode_str;
use serde::Deserialize;

use crate::output;
use crate::scene::extension;

static FILES: Mutex<Files> = Mutex::new(Files { inputs: Vec::new(), outputs: Vec::new() });

struct Files {
    inputs: Vec<Identity>,
    /// Those that exist, and have not been asked about.
    outputs: Vec<(Identity, PathBuf)>,
}

fn files() -> MutexGuard<'static, Files> {
    FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The device and the inode.
#[cfg(unix)]
type Identity = (u64, u64);
#[cfg(not(unix))]
type Identity = PathBuf;

/// That of a regular file, or for `-` of one that is standard input.
#[cfg(unix)]
fn identity(path: &Path) -> Option<Identity> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;
    let metadata = match path == Path::new("-") {
        true => File::from(io::stdin().as_fd().try_clone_to_owned().ok()?).metadata(),
        false => path.metadata(),
    };
    metadata.ok().filter(|it| it.is_file()).map(|it| (it.dev(), it.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<Identity> {
    path.canonicalize().ok().filter(|it| it.is_file())
}

/// To be called before the file at `path` is read.
pub fn check_input(path: &Path) -> Result<()> {
    let Some(input) = identity(path) else { return Ok(()) };
    let mut files = files();
    if let Some(at) = files.outputs.iter().position(|(output, _)| *output == input) {
        confirm(&files.outputs.remove(at).1)?;
    }
    files.inputs.push(input);
    Ok(())
}

/// To be called for a file that will be replaced.
pub fn check_output(path: &Path) -> Result<()> {
    let Some(output) = identity(path) else { return Ok(()) };
    let mut files = files();
    if files.inputs.contains(&output) {
        return confirm(path);
    }
    files.outputs.push((output, path.to_owned()));
    Ok(())
}

/// As [`check_input`], and also for the files that the model keeps its data in.
pub fn check_model(path: &Path) -> Result<()> {
    #[derive(Deserialize)]
    struct Gltf {
        buffers: Vec<Buffer>,
    }
    #[derive(Deserialize)]
    struct Buffer {
        uri: String,
    }
    check_input(path)?;
    // A pipe can be read only once.
    if extension(path) != "gltf" || files().outputs.is_empty() || !path.is_file() {
        return Ok(());
    }
    // What is wrong with the file is for its reader to say.
    let gltf =
        File::open(path).ok().and_then(|it| serde_json::from_reader(BufReader::new(it)).ok());
    gltf.into_iter().flat_map(|it: Gltf| it.buffers).try_for_each(|buffer| {
        let name = percent_decode_str(&buffer.uri).decode_utf8_lossy();
        check_input(&path.parent().unwrap_or(path).join(&*name))
    })
}

fn confirm(path: &Path) -> Result<()> {
    let name = path.display();
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        output::warn(format_args!("{name} is one of the inputs, and the output replaces it"));
        return Ok(());
    }
    write!(io::stderr(), "{name} is one of the inputs. Replace it? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    let is_yes = ["y", "yes"].contains(&answer.trim().to_lowercase().as_str());
    ensure!(is_yes, "{name} is left as it was; give -o another name");
    Ok(())
}
