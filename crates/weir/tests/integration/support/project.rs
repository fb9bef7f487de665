//! A folder in which the real binary is run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

pub struct Project(TempDir);

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("weir").tempdir().unwrap())
    }

    /// With this connection as the default, and the project's folder as `files`.
    pub fn on(url: &str) -> Self {
        Self::new().with("weir.toml", format!("default = 'db'\n[connections]\ndb = '{url}'\nfiles = '.'\n"))
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Every file and empty folder, hidden ones too.
    pub fn listing(&self) -> Vec<String> {
        fn walk(path: &Path) -> Vec<PathBuf> {
            let below: Vec<_> =
                path.read_dir().into_iter().flatten().flat_map(|entry| walk(&entry.unwrap().path())).collect();
            if below.is_empty() { vec![path.to_owned()] } else { below }
        }
        let mut names: Vec<_> = walk(self.0.path())
            .iter()
            .map(|path| path.strip_prefix(self.0.path()).unwrap().display().to_string())
            .collect();
        names.sort();
        names
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_weir"));
        command.args(arguments).current_dir(self.0.path()).env_clear().env("LANG", "C").env("TZ", "Asia/Shanghai");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn weir(&self, arguments: &[&str]) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    pub fn sql(&self, text: &str) -> Run {
        self.weir(&["sql", "--format", "json", "-e", text])
    }

    /// Sorted, since a query without ORDER BY promises no order.
    #[track_caller]
    pub fn rows(&self, text: &str) -> Vec<String> {
        let mut rows = self.sql(text).succeeds().rows();
        rows.sort();
        rows
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        for part in parts {
            assert!(self.stderr.contains(part), "{part:?} is not in:\n{}", self.stderr);
        }
        self
    }

    #[track_caller]
    pub fn fails(self, parts: &[&str]) -> Self {
        assert_eq!(self.code, Some(1), "{}{}", self.stdout, self.stderr);
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        self.says(parts)
    }

    pub fn rows(&self) -> Vec<String> {
        self.stdout.lines().map(Self::row).collect()
    }

    /// A line of JSON output as its values, between bars.
    pub fn row(line: &str) -> String {
        let members: std::collections::HashMap<String, &serde_json::value::RawValue> =
            serde_json::from_str(line).unwrap();
        let mut values: Vec<_> = members.into_values().map(|value| value.get()).collect();
        values.sort_by_key(|value| value.as_ptr());
        let plain =
            |value: &str| serde_json::from_str::<String>(value).unwrap_or_else(|_| value.replace("null", "NULL"));
        values.into_iter().map(plain).collect::<Vec<_>>().join("|")
    }
}
