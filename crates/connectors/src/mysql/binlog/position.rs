//! Places in the binlog.

use std::collections::BTreeSet;

use mysql_async::prelude::{FromValue, Queryable};
use mysql_async::{Conn, Row};
use weir_core::{Position, Result, error};

use crate::mysql::server::Server;

#[derive(Clone)]
pub struct Place {
    pub file: String,
    pub offset: u64,
    /// XA transactions that were prepared before here, and that touch no followed table.
    pub harmless_xa: BTreeSet<String>,
}

pub fn field<T: FromValue>(row: &Row, at: usize) -> Option<T> {
    row.get_opt(at)?.ok()
}

/// The row of SHOW MASTER STATUS.
pub async fn status(server: &Server, connection: &mut Conn) -> Result<Row> {
    let is_renamed = !server.is_mariadb && server.version >= (8, 2, 0);
    let status = connection.query_first(if is_renamed { "SHOW BINARY LOG STATUS" } else { "SHOW MASTER STATUS" }).await;
    status.map_err(|error| server.failed(error))?.ok_or_else(|| error!("MySQL keeps no binlog"))
}

impl Place {
    pub fn new(file: String, offset: u64) -> Self {
        Self { file, offset, harmless_xa: BTreeSet::new() }
    }

    pub async fn end(server: &Server, connection: &mut Conn) -> Result<Self> {
        let status = status(server, connection).await?;
        Ok(Self::new(field(&status, 0).unwrap_or_default(), field(&status, 1).unwrap_or_default()))
    }

    pub fn order(&self) -> (u64, u64) {
        (self.file.rsplit('.').next().and_then(|number| number.parse().ok()).unwrap_or(0), self.offset)
    }

    pub fn position(&self) -> Position {
        let detail = [&self.file].into_iter().chain(&self.harmless_xa).cloned().collect();
        Position { order: self.order(), shown: format!("{}:{}", self.file, self.offset), detail }
    }

    pub fn from_position(position: &Position) -> Result<Self> {
        let (file, harmless_xa) =
            position.detail.split_first().ok_or_else(|| error!("a saved position has no file"))?;
        Ok(Self { file: file.clone(), offset: position.order.1, harmless_xa: harmless_xa.iter().cloned().collect() })
    }
}
