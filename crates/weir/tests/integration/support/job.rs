//! A followed job, in the file `job.sql` of a project.

use std::fs::File;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use super::clickhouse::ClickHouse;
use super::mysql::Database;
use super::{Project, Run};

/// Killed when it is dropped.
pub struct Following<'a> {
    project: &'a Project,
    child: Child,
}

impl Project {
    /// Bare names are MySQL's, and `ch.t` is ClickHouse's.
    pub fn job(source: &Database, target: &ClickHouse, script: &str) -> Self {
        let project = Self::on(&source.url()).with("job.sql", script);
        project.connect("ch", &target.url());
        project
    }

    pub fn connect(&self, name: &str, url: &str) {
        self.write("weir.toml", format!("{}{name} = '{url}'\n", self.read("weir.toml")));
    }

    pub fn catch_up(&self) -> Run {
        self.weir(&["run", "job.sql", "--catch-up"])
    }

    /// Catches up without a new snapshot.
    #[track_caller]
    pub fn resumes(&self) -> Run {
        let run = self.catch_up().succeeds().says(&["resuming from"]);
        assert!(!run.stderr.contains("loaded"), "{}", run.stderr);
        run
    }

    pub fn reload(&self) -> Run {
        self.weir(&["run", "job.sql", "--catch-up", "--reload"])
    }

    pub fn verify(&self) -> Run {
        self.weir(&["verify", "job.sql", "--format", "json"])
    }

    pub fn follow(&self) -> Following<'_> {
        let log = File::create(self.path("job.log")).unwrap();
        Following { project: self, child: self.command(&["run", "job.sql", "--follow"]).stderr(log).spawn().unwrap() }
    }
}

impl Following<'_> {
    pub fn log(&self) -> String {
        self.project.read("job.log")
    }

    #[track_caller]
    pub fn reaches<T: PartialEq + std::fmt::Debug>(&mut self, expected: T, mut actual: impl FnMut() -> T) {
        let started = Instant::now();
        while actual() != expected
            && started.elapsed() < Duration::from_secs(60)
            && self.child.try_wait().unwrap().is_none()
        {
            std::thread::sleep(Duration::from_millis(50));
        }
        assert_eq!(actual(), expected, "{}", self.log());
    }

    #[track_caller]
    pub fn started(mut self) -> Self {
        let project = self.project;
        self.reaches(true, || project.read("job.log").contains("following from"));
        self
    }

    pub fn signal(&self, name: &str) {
        assert!(Command::new("kill").args([name, &self.child.id().to_string()]).status().unwrap().success());
    }

    pub fn ending(mut self) -> Run {
        super::wait_until("the job ends", || self.child.try_wait().unwrap().is_some());
        Run { code: self.child.wait().unwrap().code(), stdout: String::new(), stderr: self.log() }
    }

    /// Returns what it has said.
    #[track_caller]
    pub fn kill(mut self) -> String {
        assert_eq!(self.child.try_wait().unwrap(), None, "{}", self.log());
        self.log()
    }
}

impl Drop for Following<'_> {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
