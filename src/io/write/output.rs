//! A destination that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::io::Error;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Standard output, or a file that appears only at [`Output::commit`].
///
/// The bytes go to a temporary file beside the destination, which `commit` renames. Dropping
/// the `Output` removes that file and leaves an existing destination as it was. A symbolic link
/// is followed and stays a link, and a replaced file keeps its permissions. Devices and pipes
/// are written directly, so they may get partial output.
///
/// Writes are not buffered. `Error::from` turns their errors back into ones that name the file.
#[derive(Debug)]
pub struct Output {
    name: PathBuf,
    sink: Sink,
}

#[derive(Debug)]
enum Sink {
    Stdout(io::Stdout),
    Direct(File),
    Staged { file: NamedTempFile, destination: PathBuf },
}

impl Output {
    /// Writes to standard output.
    pub fn stdout() -> Self {
        Self { name: "standard output".into(), sink: Sink::Stdout(io::stdout()) }
    }

    /// Prepares to write the file at `path`, or standard output for `-`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Ok(Self::stdout());
        }
        let sink = Sink::open(path).map_err(|error| Error::from(error).in_file(path))?;
        Ok(Self { name: path.to_owned(), sink })
    }

    /// The temporary file, if there is one, for a signal handler to remove.
    pub fn temporary_path(&self) -> Option<&Path> {
        match &self.sink {
            Sink::Staged { file, .. } => Some(file.path()),
            _ => None,
        }
    }

    /// Puts the file in place. It does not wait for the bytes to reach the disk.
    pub fn commit(mut self) -> Result<(), Error> {
        self.flush()?;
        if let Sink::Staged { file, destination } = self.sink {
            file.persist(destination).map_err(|e| Error::from(e.error).in_file(&self.name))?;
        }
        Ok(())
    }

    pub(super) fn name(&self) -> &Path {
        &self.name
    }

    /// The file, if its start can be written again and holds nothing yet or only what we wrote.
    pub(super) fn seekable(&mut self) -> Option<&mut File> {
        match &mut self.sink {
            Sink::Staged { file, .. } => Some(file.as_file_mut()),
            _ => None,
        }
    }

    fn with_sink<T>(&mut self, act: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        let result = match &mut self.sink {
            Sink::Stdout(stdout) => act(stdout),
            Sink::Direct(file) => act(file),
            Sink::Staged { file, .. } => act(file.as_file_mut()),
        };
        result.map_err(|error| io::Error::new(error.kind(), Error::from(error).in_file(&self.name)))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with_sink(|sink| sink.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.with_sink(|sink| sink.flush())
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            // These name an open descriptor. Renaming over the file behind one would lose what
            // a shell has redirected there.
            if ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|n| path == Path::new(n))
            {
                return Ok(Self::Stdout(io::stdout()));
            }
            if path.starts_with("/dev/fd") || path.starts_with("/proc") {
                return File::options().append(true).open(path).map(Self::Direct);
            }
            match fs::symlink_metadata(&path) {
                Ok(metadata) if metadata.is_symlink() => {
                    let target = fs::read_link(&path)?;
                    path.pop();
                    path.push(target);
                }
                Ok(metadata) => {
                    // Also for a regular file: a rename would ignore that it is read-only.
                    let file = File::options().write(true).open(&path)?;
                    return match metadata.is_file() {
                        true => Self::stage(path, Some(metadata.permissions())),
                        false => Ok(Self::Direct(file)),
                    };
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    return Self::stage(path, None);
                }
                Err(error) => return Err(error),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }

    fn stage(destination: PathBuf, permissions: Option<fs::Permissions>) -> io::Result<Self> {
        let destination = std::path::absolute(destination)?;
        let folder = destination.parent().unwrap_or(&destination);
        // Opened by us, the file gets the usual permissions and not a temporary file's.
        let file = (tempfile::Builder::new().prefix(".bulkcast-").suffix(".tmp"))
            .make_in(folder, |path| File::create_new(path))?;
        if let Some(permissions) = permissions {
            // Some file systems have no permissions to set.
            file.as_file().set_permissions(permissions).ok();
        }
        Ok(Self::Staged { file, destination })
    }
}
