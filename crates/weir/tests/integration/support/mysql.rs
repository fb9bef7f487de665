//! MySQL servers, set up and read back through a client library.

use std::sync::{LazyLock, Mutex, RwLock};

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, OptsBuilder, Row};
use tokio::runtime::Runtime;

use super::fresh_name;

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub struct MySql {
    pub port: u16,
    /// Held for writing by a test that changes the whole server.
    pub calm: RwLock<()>,
}

/// The only one with GTIDs on.
pub static V84: MySql = MySql { port: 22306, calm: RwLock::new(()) };
pub static V80: MySql = MySql { port: 22309, calm: RwLock::new(()) };
pub static V57: MySql = MySql { port: 22307, calm: RwLock::new(()) };
pub static MARIADB: MySql = MySql { port: 22308, calm: RwLock::new(()) };

/// Makes a test of each function for each of the named servers.
#[macro_export]
macro_rules! on_mysql {
    ($lock:ident, [$($server:ident),*]: $tests:tt) => { $($crate::on_mysql!(@ $lock $server $tests);)* };
    (@ $lock:ident $server:ident [$($test:ident),* $(,)?]) => {
        #[allow(non_snake_case)]
        mod $server {
            $(#[test]
            fn $test() {
                let server = &$crate::support::mysql::$server;
                let _turn = server.calm.$lock();
                super::$test(&server.database())
            })*
        }
    };
}

/// A new, empty database, with a session in it.
pub struct Database {
    pub server: &'static MySql,
    pub name: String,
    session: Mutex<Conn>,
}

impl MySql {
    pub fn database(&'static self) -> Database {
        let (name, database) = (fresh_name(), self.session("mysql"));
        database.run(&format!("CREATE DATABASE {name} CHARACTER SET utf8mb4; USE {name}"));
        Database { name, ..database }
    }

    fn session(&'static self, name: &str) -> Database {
        let options = OptsBuilder::default().ip_or_hostname("127.0.0.1").tcp_port(self.port).user(Some("root"));
        let options = options.db_name(Some(name)).prefer_socket(false).init(vec!["SET NAMES utf8mb4"]);
        Database {
            server: self,
            name: name.to_owned(),
            session: Mutex::new(RUNTIME.block_on(Conn::new(options)).unwrap()),
        }
    }
}

impl Database {
    pub fn another_session(&self) -> Self {
        self.server.session(&self.name)
    }

    pub fn is(&self, server: &MySql) -> bool {
        self.server.port == server.port
    }

    pub fn url(&self) -> String {
        self.url_for("root")
    }

    pub fn url_for(&self, login: &str) -> String {
        format!("mysql://{login}@127.0.0.1:{}/{}", self.server.port, self.name)
    }

    #[track_caller]
    pub fn run(&self, statements: &str) -> &Self {
        let mut session = self.session.lock().unwrap();
        let all = async { session.query_iter(statements).await?.drop_result().await };
        RUNTIME.block_on(all).unwrap_or_else(|error| panic!("{error} in {statements:.300}"));
        self
    }

    /// Sorted, each as its values between bars.
    #[track_caller]
    pub fn rows(&self, query: &str) -> Vec<String> {
        let rows: Vec<Row> = RUNTIME.block_on(self.session.lock().unwrap().query(query)).unwrap();
        let text = |value| mysql_async::from_value::<Option<String>>(value).unwrap_or("NULL".to_owned());
        let mut rows: Vec<_> =
            rows.into_iter().map(|row| row.unwrap().into_iter().map(text).collect::<Vec<_>>().join("|")).collect();
        rows.sort();
        rows
    }
}
