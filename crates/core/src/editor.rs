//! The write side of a followed job and of a repair: rows are set and removed by key.

use std::time::Duration;

use async_trait::async_trait;
use datafusion::arrow::array::RecordBatch;

use crate::{Batches, Result};

#[derive(Clone)]
pub struct EditRequest {
    /// Positions in the target's columns. The target's own key, if it has one. A derived one may hold NULL.
    pub key: Vec<usize>,
    /// Whether the job owns the whole table, and not only its own keys and columns.
    pub owns_table: bool,
    /// The same in each run of one job.
    pub job: String,
}

/// Both have the target's columns. No key is written twice between two calls of `finish`.
pub struct Edit {
    /// Rows that the table may hold and must not.
    pub removed: RecordBatch,
    /// Written after the removal, so a key can be in both.
    pub written: RecordBatch,
}

/// An edit may be made again after a crash, and must then leave the same rows.
#[async_trait]
pub trait Editor: Send + Sync {
    /// Whether a written row takes the place of its key's old row. If not, that is among the removed ones.
    fn upserts(&self) -> bool;

    /// The least time from the start of one write to the start of the next.
    fn pace(&self) -> Duration;

    /// Changes when the table is replaced by another of its name, if the system can tell.
    fn generation(&self) -> String {
        String::new()
    }

    /// The table's rows, with the target's columns, as streams that can be read at once.
    async fn rows(&self) -> Result<Vec<Batches>>;

    /// Fails if the table can be read, but not edited. Changes nothing.
    async fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Comes before the first edit, and before the rows that edits are based on are read.
    async fn begin(&self) -> Result<()> {
        Ok(())
    }

    async fn apply(&self, edit: Edit) -> Result<()>;

    /// Ends a write. When this returns, its edits are durable.
    async fn finish(&self) -> Result<()>;
}
