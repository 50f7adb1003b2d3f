//! Runs the real binary in scratch folders.

mod auto;
mod bad_input;
mod checkpoints;
mod cluster;
mod config;
mod convert;
mod cv;
mod describe;
mod devices;
mod dump;
mod files;
mod guide;
mod intervals;
mod losses;
mod meaning;
mod predict;
mod process;
mod report;
mod run;
mod sagemaker;
mod saved_files;
mod serve;
mod survival;
mod tables;
mod train;

use std::fs;
use std::path::Path;
use std::process::Command;

/// A folder that starts out holding `penguins.csv`.
struct Scratch(tempfile::TempDir);

struct Finished {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Scratch {
    fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.write("penguins.csv", include_bytes!("../../../examples/penguins.csv"));
        scratch
    }

    /// A folder that also has a model of the species in `m.hedgerow`.
    fn with_model() -> Self {
        let scratch = Self::new();
        scratch.succeed("train penguins.csv --label species --rounds 5 -o m.hedgerow");
        scratch
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path().join(name)).unwrap()
    }

    /// Writes the penguins again, with the fields of each line, the header too, edited.
    fn rewrite_penguins(&self, name: &str, edit: impl Fn(Vec<&str>) -> String) {
        let text = String::from_utf8(self.read("penguins.csv")).unwrap();
        let lines = text.lines().map(|line| edit(line.split(',').collect()) + "\n");
        self.write(name, lines.collect::<String>());
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hedgerow"));
        command.args(arguments.split_whitespace()).current_dir(self.path());
        command
    }

    fn run(&self, arguments: &str) -> Finished {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Finished {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    fn succeed(&self, arguments: &str) -> Finished {
        let finished = self.run(arguments);
        assert_eq!(finished.status, Some(0), "{arguments}: {}", finished.stderr);
        finished
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "expected {parts:?} in:\n{text}");
}
