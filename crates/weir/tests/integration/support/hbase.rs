//! The two test clusters, seen through HBase's own Java client (`dev/java/HBaseClient.java`).

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError, RwLock};

use super::{Project, Run, fresh_name, servers};

pub struct HBase {
    name: &'static str,
    port: u16,
    /// The client ends when this process does, and its input closes.
    client: Mutex<Option<(ChildStdin, BufReader<ChildStdout>)>>,
    /// Held for writing by a test that kills a server.
    pub calm: RwLock<()>,
}

pub static VERSION_2: HBase = HBase::new("hbase2", 22181);
pub static VERSION_1: HBase = HBase::new("hbase1", 22191);

/// Makes two tests of each function, one for each version. `write` gives a test its cluster to itself.
#[macro_export]
macro_rules! on_both_versions {
    ($lock:ident: $($test:ident),* $(,)?) => {
        $crate::on_both_versions!(@ v2 VERSION_2 $lock $($test)*);
        $crate::on_both_versions!(@ v1 VERSION_1 $lock $($test)*);
    };
    (@ $module:ident $cluster:ident $lock:ident $($test:ident)*) => {
        mod $module {
            $(#[test]
            fn $test() {
                let hbase = &$crate::support::hbase::$cluster;
                let _turn = hbase.calm.$lock();
                super::$test(hbase)
            })*
        }
    };
}

pub struct Table {
    hbase: &'static HBase,
    pub name: String,
}

impl HBase {
    const fn new(name: &'static str, port: u16) -> Self {
        Self { name, port, client: Mutex::new(None), calm: RwLock::new(()) }
    }

    pub fn url(&self) -> String {
        format!("hbase://127.0.0.1:{}/hbase", self.port)
    }

    pub fn project(&self) -> Project {
        Project::on(&self.url())
    }

    /// Region servers are numbered 1 and 2.
    pub fn kill_server(&self, number: u16) {
        Run::from(servers(&["kill", self.name, &format!("region{number}")]).output().unwrap()).succeeds();
    }

    pub fn start_servers(&self) {
        Run::from(servers(&["up", self.name]).output().unwrap()).succeeds();
    }

    /// A table that does not exist yet.
    pub fn named(&'static self, name: &str) -> Table {
        Table { hbase: self, name: name.to_owned() }
    }

    pub fn table(&'static self, families: &str, split_keys: &[&str]) -> Table {
        self.named(&fresh_name()).create(families, split_keys)
    }

    fn ask(&self, words: &[&str]) -> Result<Vec<String>, String> {
        let mut client = self.client.lock().unwrap_or_else(PoisonError::into_inner);
        let (input, output) = client.get_or_insert_with(|| {
            std::net::TcpStream::connect(("127.0.0.1", self.port))
                .expect("HBase should be running: dev/test starts it");
            #[expect(clippy::zombie_processes, reason = "it lives as long as the tests do")]
            let child = servers(&["client", self.name])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            (child.stdin.unwrap(), BufReader::new(child.stdout.unwrap()))
        });
        input.write_all(format!("{}\n", words.join("\t")).as_bytes()).unwrap();
        let mut answer = Vec::new();
        for line in output.lines().map(Result::unwrap) {
            match line.as_str() {
                "OK" => return Ok(answer),
                _ if line.starts_with("FAILED") => return Err(line),
                _ => answer.push(line),
            }
        }
        Err("the Java client ended".to_owned())
    }
}

/// As the HBase shell spells text.
pub fn escaped(text: &str) -> String {
    text.bytes()
        .map(|byte| if byte.is_ascii() { char::from(byte).to_string() } else { format!("\\x{byte:02X}") })
        .collect()
}

impl Table {
    pub fn ask(&self, verb: &str, words: &[&str]) -> Vec<String> {
        self.hbase.ask(&[&[verb, &self.name], words].concat()).unwrap()
    }

    pub fn create(self, families: &str, split_keys: &[&str]) -> Self {
        self.ask("create", &[&[families], split_keys].concat());
        self
    }

    /// Each cell is `row family:qualifier value`.
    pub fn with(self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let cells: Vec<_> = cells.into_iter().map(|cell| escaped(cell.as_ref())).collect();
        self.ask("put", &cells.iter().flat_map(|cell| cell.splitn(3, ' ')).collect::<Vec<_>>());
        self
    }

    /// In the form that `with` takes.
    pub fn cells(&self) -> Vec<String> {
        self.ask("scan", &[]).iter().map(|cell| cell.replace('\t', " ")).collect()
    }

    pub fn exists(&self) -> bool {
        self.ask("exists", &[]) == ["true"]
    }

    pub fn move_to_server(&self, number: u16) {
        self.ask("move", &[&(self.hbase.port + 1 + number).to_string()]);
    }
}

impl std::fmt::Display for Table {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.name.replace(':', "."))
    }
}
