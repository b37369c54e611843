//! Runs the command in a folder of its own.

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const TEXT: &str = "the café opens\nthe cat sat\na cat, \"sat\"\n";

pub struct Folder(TempDir);

impl Folder {
    /// With [`TEXT`] in `clean.txt`.
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("clean.txt", TEXT);
        folder
    }

    /// With a model of that text in `m.tgm`.
    pub fn with_model() -> Self {
        let folder = Self::new();
        folder.ok("lm train clean.txt -o m.tgm --order 3");
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let name = |entry: std::io::Result<std::fs::DirEntry>| {
            entry.unwrap().file_name().into_string().unwrap()
        };
        let mut names: Vec<_> = self.0.path().read_dir().unwrap().map(name).collect();
        names.sort();
        names
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tallygram"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    /// Runs a script in which `$T` is the command.
    pub fn shell(&self, script: &str) -> Output {
        let mut shell = Command::new("bash");
        shell.args(["-o", "pipefail", "-c", script]).env("T", env!("CARGO_BIN_EXE_tallygram"));
        shell.current_dir(&self.0).output().unwrap()
    }

    /// The standard output and error of a run that must end with the given status.
    pub fn run(&self, arguments: &str, status: i32) -> (String, String) {
        let (stdout, stderr) = ended(self.command(arguments).output().unwrap(), status);
        assert!(status == 0 || stdout.is_empty(), "{stdout}");
        (stdout, stderr)
    }

    pub fn ok(&self, arguments: &str) -> String {
        self.run(arguments, 0).0
    }

    pub fn json(&self, arguments: &str) -> Vec<Value> {
        self.ok(&format!("{arguments} --json"))
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, expected: &[&str]) {
        let (_, message) = self.run(arguments, status);
        assert!(expected.iter().all(|part| message.contains(part)), "{arguments}: {message}");
    }
}

#[track_caller]
pub fn ended(output: Output, status: i32) -> (String, String) {
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{stdout}{stderr}");
    (stdout, stderr)
}
