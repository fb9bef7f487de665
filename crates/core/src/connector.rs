//! What a system must offer for weir to read and write its tables.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::Fields;
use datafusion::catalog::TableProvider;

use crate::{ChangeLog, FollowedTable, Offer, Options, Result, Target, Zone, error};

/// Tells the user something that is no error.
pub type Notify = Arc<dyn Fn(String) + Send + Sync>;

/// Where a connection leads. Not `Debug`, since it can hold secrets.
#[derive(Clone)]
pub struct Address {
    pub url: String,
    pub options: Options,
    /// What a relative path starts from.
    pub base: PathBuf,
}

impl Address {
    /// `file` for a plain path.
    pub fn scheme(&self) -> &str {
        self.url.split_once("://").map_or("file", |(scheme, _)| scheme)
    }
}

#[async_trait]
pub trait Connector: Send + Sync {
    fn schemes(&self) -> &[&str];

    async fn connect(&self, address: Address, notify: Notify) -> Result<Arc<dyn Connection>>;
}

/// A table's shape, as a script states it.
#[derive(Clone)]
pub struct Declaration {
    pub columns: Fields,
    /// Positions in `columns`.
    pub key: Vec<usize>,
    /// The word after `USING`, in lower case.
    pub format: Option<String>,
    pub options: Options,
}

#[derive(Clone)]
pub struct TableRequest {
    pub database: Option<String>,
    pub name: String,
    pub declaration: Option<Declaration>,
    /// The zone of times that are stored as text.
    pub zone: Zone,
}

/// Nothing here changes the system, except `truncate` and the sink that `target` returns.
#[async_trait]
pub trait Connection: Send + Sync {
    async fn databases(&self) -> Result<Vec<String>>;

    async fn tables(&self, database: Option<&str>) -> Result<Vec<String>>;

    /// `None` if there is no such table.
    async fn table(&self, request: &TableRequest) -> Result<Option<Arc<dyn Table>>>;

    /// Plans a write, or refuses it.
    async fn target(&self, request: &TableRequest, offer: &Offer) -> Result<Target>;

    async fn truncate(&self, request: &TableRequest) -> Result<()>;

    /// A file below the connection's folder, or `None` if there is none.
    async fn read_file(&self, _path: &str, _max_bytes: u64) -> Result<Option<Vec<u8>>> {
        Err(error!("this kind of connection holds no files"))
    }
}

/// A table to read.
///
/// Some systems keep no list of columns. Such a table starts with those of a sample, and gives a wider one on request.
#[async_trait]
pub trait Table: Any + Send + Sync {
    /// Equal for two tables, or a table and a target, whose rows are the same stored rows.
    fn identity(&self) -> String;

    fn provider(&self) -> Arc<dyn TableProvider>;

    /// Each set of columns that no two rows share because the system sees to it, the primary key first.
    fn keys(&self) -> Vec<Vec<String>> {
        Vec::new()
    }

    /// Equal for tables whose changes can be read together. `None` if the system keeps no log of them.
    fn log_name(&self) -> Option<String> {
        None
    }

    /// The changes of tables that have this one's `log_name`, or the reason that they cannot be followed.
    async fn change_log(&self, _tables: Vec<FollowedTable>) -> Result<Arc<dyn ChangeLog>> {
        Err(error!("this kind of table has no change log"))
    }

    /// Another name that the column at this position answers to.
    fn alias(&self, _column: usize) -> Option<String> {
        None
    }

    /// Whether rows may hold columns that the provider lacks.
    fn is_sampled(&self) -> bool {
        false
    }

    /// The table with all its columns, at the cost of a pass over it. Called only if it is sampled.
    async fn with_all_columns(&self) -> Result<Arc<dyn Table>> {
        Err(error!("the table's columns are all known"))
    }

    /// Whether any name should be taken for a column, since the table has no rows to show its own.
    fn takes_any_name(&self) -> bool {
        false
    }

    /// The table with these columns too, if it is free to have any.
    fn with_columns(&self, _names: &[String]) -> Option<Arc<dyn Table>> {
        None
    }
}
