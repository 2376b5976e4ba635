//! Open3D's `RaycastingScene`, in a Python process that waits for its turn.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::Result;
use crate::data::Mesh;

pub struct Open3d {
    process: Child,
    replies: BufReader<ChildStdout>,
    folder: tempfile::TempDir,
}

impl Open3d {
    pub fn is_installed(python: &Path) -> bool {
        Command::new(python)
            .args(["-c", "import open3d"])
            .output()
            .is_ok_and(|it| it.status.success())
    }

    pub fn new(python: &Path, mesh: &Mesh, points: &[[f32; 3]]) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes);
        write("vertices", bytemuck::cast_slice(&mesh.vertices))?;
        write("faces", bytemuck::cast_slice(&mesh.faces))?;
        write("points", bytemuck::cast_slice(points))?;
        let mut command = Command::new(python);
        command.args(["-c", include_str!("../open3d_peer.py")]).arg(folder.path());
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(process.stdout.take().expect("it is piped"));
        let mut peer = Self { process, replies, folder };
        peer.wait().map(|()| peer)
    }

    /// Runs a command to its end.
    pub fn run(&mut self, command: &str) -> Result<()> {
        writeln!(self.process.stdin.as_mut().expect("it is piped"), "{command}")?;
        self.wait()
    }

    /// The answers of the last query.
    pub fn answers(&mut self) -> Result<Vec<f32>> {
        self.run("save")?;
        let bytes = std::fs::read(self.folder.path().join("answers"))?;
        Ok(bytes.as_chunks().0.iter().map(|&number| f32::from_ne_bytes(number)).collect())
    }

    fn wait(&mut self) -> Result<()> {
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        if line.trim() == "ready" {
            Ok(())
        } else {
            Err(format!("Open3D answered {line:?}").into())
        }
    }
}

impl Drop for Open3d {
    fn drop(&mut self) {
        // Waiting closes its input first, which ends it.
        let _ = self.process.wait();
    }
}
