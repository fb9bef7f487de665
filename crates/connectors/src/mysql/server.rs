//! Connections to one server, and its errors.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use mysql_async::prelude::{FromRow, Queryable};
use mysql_async::{Conn, Opts, OptsBuilder, Params, SslOpts};
use tokio::sync::Mutex;
use weir_core::{Error, Result, error};

use super::charset::Charset;
use crate::database::Login;

const CONNECT_PATIENCE: Duration = Duration::from_secs(10);

/// Text comes in its column's own character set, as in the binlog. A reader may pause for as long as its target does.
const SESSION: &str = "SET NAMES utf8mb4, character_set_results = binary, time_zone = '+00:00', \
    sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', autocommit = 1, \
    sql_select_limit = 18446744073709551615, sql_safe_updates = 0, net_write_timeout = 86400, wait_timeout = 2147483";

pub struct Server {
    options: Opts,
    pub database: Option<String>,
    /// The same under each of the server's addresses, and another after a failover.
    pub id: String,
    /// As GRANT spells it.
    pub account: String,
    pub version: (u16, u16, u16),
    pub is_mariadb: bool,
    /// Whether the names of tables and databases match in any letter case.
    pub folds_names: bool,
    pub max_packet: usize,
    charsets: Mutex<HashMap<String, Arc<Charset>>>,
}

impl Server {
    pub async fn greet(login: Login) -> Result<Self> {
        let options = OptsBuilder::default()
            .ip_or_hostname(login.host.trim_matches(['[', ']']))
            .tcp_port(login.port.unwrap_or(3306))
            .user(login.user)
            .pass(login.password)
            .ssl_opts(login.tls.then(SslOpts::default))
            .prefer_socket(false)
            .tcp_keepalive(Some(Duration::from_secs(60)))
            // A binlog event can be this large whatever the server's own limit is.
            .max_allowed_packet(Some(1 << 30))
            .wait_timeout(Some(usize::MAX >> 32))
            .init(vec![SESSION]);
        let mut server = Self {
            options: options.into(),
            database: login.database,
            id: String::new(),
            account: String::new(),
            version: (0, 0, 0),
            is_mariadb: false,
            folds_names: false,
            max_packet: 0,
            charsets: Mutex::default(),
        };
        let mut connection = server.connect().await?;
        let facts = connection
            .query_first("SELECT version(), current_user(), @@max_allowed_packet, @@lower_case_table_names")
            .await;
        let (version, account, max_packet, folding): (String, String, usize, u8) =
            facts.map_err(|error| server.failed(error))?.unwrap_or_default();
        let (user, host) = account.rsplit_once('@').unwrap_or((&account, "%"));
        server.account = format!("{}@{}", literal(user), literal(host));
        server.is_mariadb = version.contains("MariaDB");
        (server.version, server.max_packet) = (connection.server_version(), max_packet);
        server.folds_names = folding != 0;
        server.id = server.id_through(&mut connection).await?;
        Ok(server)
    }

    pub async fn id_through(&self, connection: &mut Conn) -> Result<String> {
        let id = if self.is_mariadb { "concat(@@server_id, '@', @@hostname, ':', @@port)" } else { "@@server_uuid" };
        Ok(connection
            .query_first(format!("SELECT {id}"))
            .await
            .map_err(|error| self.failed(error))?
            .unwrap_or_default())
    }

    pub async fn connect(&self) -> Result<Conn> {
        match tokio::time::timeout(CONNECT_PATIENCE, Conn::new(self.options.clone())).await {
            Ok(connection) => connection.map_err(|error| self.failed(error)),
            Err(_) => Err(self.unreachable(format!("no answer in {} s", CONNECT_PATIENCE.as_secs()))),
        }
    }

    /// On a connection of its own.
    pub async fn rows<Row: FromRow + Send + 'static>(
        &self,
        query: &str,
        values: impl Into<Params>,
    ) -> Result<Vec<Row>> {
        let values = values.into();
        let mut connection = self.connect().await?;
        let rows: Result<Vec<mysql_async::Row>, _> = match values {
            Params::Empty => connection.query(query).await,
            values => connection.exec(query, values).await,
        };
        let unreadable = |_| error!("MySQL gave an answer of an unknown form to {query}");
        rows.map_err(|error| self.failed(error))?
            .into_iter()
            .map(|row| Row::from_row_opt(row).map_err(unreadable))
            .collect()
    }

    pub async fn charset(&self, name: &str) -> Result<Arc<Charset>> {
        let mut known = self.charsets.lock().await;
        if !known.contains_key(name) {
            known.insert(name.to_owned(), Arc::new(Charset::learn(self, name).await?));
        }
        Ok(known[name].clone())
    }

    fn unreachable(&self, cause: impl std::fmt::Display) -> Error {
        error!("MySQL at {}:{}: {cause}", self.options.ip_or_hostname(), self.options.tcp_port())
            .help("check the host and port in the connection's URL, and that the server is running")
    }

    pub fn failed(&self, error: mysql_async::Error) -> Error {
        let refusal = match error {
            mysql_async::Error::Server(refusal) => refusal,
            mysql_async::Error::Io(cause) => return self.unreachable(cause),
            other => return error!("MySQL: {other}"),
        };
        let error = error!("MySQL: {} (error {})", refusal.message, refusal.code);
        match (refusal.code, refusal.message.split_once(" command denied")) {
            (1045, _) => error.help("check the user and password in the connection's URL"),
            (_, Some((privileges, _))) => {
                let database = self.database.as_deref().map_or("DATABASE".to_owned(), quote);
                error.help(format!("GRANT {privileges} ON {database}.* TO {};", self.account))
            }
            _ => error,
        }
    }
}

pub fn quote(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// The session's `sql_mode` keeps backslash escapes on.
pub fn literal(text: &str) -> String {
    mysql_async::Value::from(text).as_sql(false)
}
