//! Writes rows in one transaction: a whole statement's, or those of one write of a followed job.

mod statements;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::TryStreamExt;
use mysql_async::Conn;
use mysql_async::prelude::Queryable;
use tokio::sync::Mutex;
use weir_core::{Batches, Edit, EditRequest, Editor, Error, Result, Sink, Table, WriteMode, error, read_columns};
use xxhash_rust::xxh3::xxh3_128;

pub use self::statements::Statements;
use self::statements::{Row, literals};

const STATEMENT_BYTES: usize = 1 << 20;
const DUPLICATE_KEY: u16 = 1062;
/// What the guard of an upsert raises.
const OUT_OF_RANGE: u16 = 1690;
const UNSPELLABLE: [u16; 6] = [1267, 1270, 1271, 1300, 3854, 3988];
/// These undo the whole transaction.
const DEADLOCK_AND_LOCK_TIMEOUT: [u16; 2] = [1213, 1205];

struct Transaction {
    connection: Conn,
    /// Rows that met another in a unique index. By the end, that one may have changed or gone.
    clashing: Vec<Row>,
    /// In a single run: the hashes of the text in the keys written.
    key_texts: Option<HashSet<u128>>,
}

pub struct MySqlSink {
    statements: Statements,
    mode: WriteMode,
    create: Option<String>,
    transaction: Mutex<Option<Transaction>>,
}

impl MySqlSink {
    pub fn new(statements: Statements, mode: WriteMode, create: Option<String>) -> Self {
        Self { statements, mode, create, transaction: Mutex::default() }
    }

    fn failed(&self, error: mysql_async::Error) -> Error {
        self.statements.table.server.failed(error).within(format!("table {}", self.statements.table.shape.name))
    }

    fn failed_on(&self, row: &Row, error: mysql_async::Error) -> Error {
        let error = self.statements.table.server.failed(error);
        error.within(format!("table {}, {}", self.statements.table.shape.name, self.statements.describe(row)))
    }

    async fn open(&self, first: impl IntoIterator<Item = String>, key_texts: Option<HashSet<u128>>) -> Result<()> {
        let mut connection = self.statements.table.server.connect().await?;
        let session = ["SET character_set_results = utf8mb4, autocommit = 0".to_owned()];
        for statement in session.into_iter().chain(first) {
            connection.query_drop(statement).await.map_err(|error| self.failed(error))?;
        }
        *self.transaction.lock().await = Some(Transaction { connection, clashing: Vec::new(), key_texts });
        Ok(())
    }

    /// As many rows as one statement should hold.
    fn pieces<'a>(&self, mut rows: &'a [Row]) -> impl Iterator<Item = &'a [Row]> + use<'a> {
        let room = STATEMENT_BYTES.min(self.statements.table.server.max_packet / 4);
        std::iter::from_fn(move || {
            let mut bytes = 0;
            let fits = |row: &&Row| {
                bytes += row.iter().map(|value| value.as_ref().map_or(4, String::len) + 4).sum::<usize>();
                bytes <= room
            };
            let count = rows.iter().take_while(fits).count().max(1);
            rows.split_off(..count)
        })
    }

    async fn edit(&self, removed: &[Row], written: &[Row]) -> Result<()> {
        let mut transaction = self.transaction.lock().await;
        let transaction = transaction.as_mut().ok_or_else(not_open)?;
        for piece in self.pieces(removed) {
            self.delete(&mut transaction.connection, piece).await?;
        }
        if let Some(texts) = &mut transaction.key_texts {
            texts.extend(
                written.iter().filter_map(|row| self.statements.key_text(row)).map(|text| xxh3_128(text.as_bytes())),
            );
        }
        for piece in self.pieces(written) {
            self.upsert(transaction, piece).await?;
        }
        Ok(())
    }

    /// A key that the column's character set cannot spell is not in the table, but fails the whole statement.
    async fn delete(&self, connection: &mut Conn, rows: &[Row]) -> Result<()> {
        let mut pending = vec![rows];
        while let Some(rows) = pending.pop() {
            match connection.query_drop(self.statements.delete(rows)).await {
                Err(mysql_async::Error::Server(refusal)) if UNSPELLABLE.contains(&refusal.code) => {
                    pending.extend(rows.chunks(rows.len().div_ceil(2)).filter(|_| rows.len() > 1));
                }
                deleted => deleted.map_err(|error| self.failed(error))?,
            }
        }
        Ok(())
    }

    /// A statement that fails changes nothing, so halving it finds the rows at fault.
    async fn upsert(&self, transaction: &mut Transaction, rows: &[Row]) -> Result<()> {
        let mut pending = vec![rows];
        while let Some(rows) = pending.pop() {
            let Err(error) = transaction.connection.query_drop(self.statements.upsert(rows)).await else { continue };
            let code = if let mysql_async::Error::Server(refusal) = &error { Some(refusal.code) } else { None };
            match (code.filter(|code| !DEADLOCK_AND_LOCK_TIMEOUT.contains(code)), rows) {
                (None, _) => return Err(self.failed(error)),
                (Some(DUPLICATE_KEY | OUT_OF_RANGE), [row]) if self.statements.key.is_some() => {
                    transaction.clashing.push(row.clone())
                }
                (_, [row]) => return Err(self.failed_on(row, error)),
                _ => pending.extend([&rows[rows.len() / 2..], &rows[..rows.len() / 2]]),
            }
        }
        Ok(())
    }

    /// Rows that swap unique values cannot be updated in any order. They are all taken out, and then put back.
    async fn reinsert(&self, transaction: &mut Transaction) -> Result<()> {
        let Transaction { connection, clashing, key_texts } = transaction;
        let mut inserts = Vec::new();
        for row in std::mem::take(clashing) {
            let found = connection.exec_first(self.statements.select_old(&row), ()).await;
            let old = found.map_err(|error| self.failed(error))?.map(|old| self.statements.old_row(old));
            // A key that only the collation calls equal is the same row, unless the result has both.
            let is_same = |old: &Row| match (self.statements.key_text(old), key_texts.as_ref()) {
                (text, _) if text == self.statements.key_text(&row) => true,
                (Some(text), Some(written)) => !written.contains(&xxh3_128(text.as_bytes())),
                _ => false,
            };
            let old = old.filter(is_same);
            if let Some(old) = &old {
                // The row comes back, so nothing may cascade.
                let delete = self.statements.delete(std::slice::from_ref(old));
                for statement in ["SET foreign_key_checks = 0", &delete, "SET foreign_key_checks = 1"] {
                    connection.query_drop(statement).await.map_err(|error| self.failed(error))?;
                }
            }
            inserts.push((self.statements.insert_over(&row, old.as_ref()), row));
        }
        for (insert, row) in inserts {
            connection.query_drop(insert).await.map_err(|error| self.failed_on(&row, error))?;
        }
        Ok(())
    }

    async fn settle(&self) -> Result<()> {
        let mut transaction = self.transaction.lock().await;
        let transaction = transaction.as_mut().ok_or_else(not_open)?;
        for piece in self.pieces(&std::mem::take(&mut transaction.clashing)) {
            self.upsert(transaction, piece).await?;
        }
        self.reinsert(transaction).await?;
        transaction.connection.query_drop("COMMIT").await.map_err(|error| self.failed(error))
    }
}

fn not_open() -> Error {
    error!("a fault in weir: the write to MySQL has not begun")
}

#[async_trait]
impl Sink for MySqlSink {
    async fn begin(&self) -> Result<()> {
        let clear = (self.mode == WriteMode::Overwrite).then(|| self.statements.clear());
        self.open(self.create.clone().into_iter().chain(clear), Some(HashSet::new())).await
    }

    async fn write(&self, mut partition: Batches) -> Result<()> {
        let deletes_first =
            self.mode == WriteMode::Into && self.statements.key.is_some() && !self.statements.is_enforced;
        while let Some(batch) = partition.try_next().await? {
            let rows = literals(&batch);
            self.edit(if deletes_first { &rows } else { &[] }, &rows).await?;
        }
        Ok(())
    }

    async fn commit(&self) -> Result<()> {
        self.settle().await
    }

    /// The server undoes the transaction of a connection that ends.
    async fn abort(&self) {
        self.transaction.lock().await.take();
    }

    async fn editor(self: Arc<Self>, request: EditRequest) -> Result<Arc<dyn Editor>> {
        let Statements { table, written, .. } = &self.statements;
        let statements = Statements::new(table.clone(), written.clone(), Some(request.key));
        Ok(Arc::new(MySqlEditor { sink: Self::new(statements, WriteMode::Into, None), job: request.job }))
    }
}

struct MySqlEditor {
    sink: MySqlSink,
    job: String,
}

#[async_trait]
impl Editor for MySqlEditor {
    fn upserts(&self) -> bool {
        self.sink.statements.is_enforced
    }

    fn pace(&self) -> Duration {
        Duration::from_millis(20)
    }

    async fn rows(&self) -> Result<Vec<Batches>> {
        read_columns(self.sink.statements.table.provider().as_ref(), self.sink.statements.written.clone()).await
    }

    async fn check(&self) -> Result<()> {
        let statements = &self.sink.statements;
        let prepared = statements.table.server.connect().await?.prep(statements.clear()).await;
        prepared.map(drop).map_err(|error| self.sink.failed(error))
    }

    /// Waits for the last commit of a killed run, which holds this lock until the server has ended its connection.
    async fn begin(&self) -> Result<()> {
        let lock = xxh3_128(format!("{} {}", self.job, self.sink.statements.table.shape.name).as_bytes());
        self.sink.open([format!("DO get_lock('weir {lock:x}', 60)")], None).await
    }

    async fn apply(&self, Edit { removed, written }: Edit) -> Result<()> {
        self.sink.edit(&literals(&removed), &literals(&written)).await
    }

    async fn finish(&self) -> Result<()> {
        self.sink.settle().await
    }
}
