//! Writes one statement's rows. Where old rows must go, the new ones first fill a staging table.

use std::sync::Arc;

use async_trait::async_trait;
use futures::TryStreamExt;
use weir_core::{Batches, EditRequest, Editor, Result, Sink, WriteMode};

use super::Writer;
use crate::clickhouse::server::quote;

/// Each insert makes a part, and the server wants few.
const INSERT_BYTES: usize = 16 << 20;

pub struct ClickHouseSink {
    writer: Writer,
    mode: WriteMode,
    staging: Option<String>,
    create: Option<String>,
}

impl ClickHouseSink {
    pub fn new(writer: Writer, mode: WriteMode, is_staged: bool, create: Option<String>) -> Self {
        let staging = format!("{}._weir_staging_{:016x}", quote(&writer.shape().database), fastrand::u64(..));
        Self { writer, mode, staging: is_staged.then_some(staging), create }
    }

    async fn merge(&self, staging: &str) -> Result<()> {
        let (writer, table) = (&self.writer, self.writer.shape().quoted());
        let key: Vec<_> = writer.key_columns().map(|(_, column)| quote(&column.name)).collect();
        let key = if key.is_empty() { "1".to_owned() } else { key.join(", ") };
        writer.run(&format!("DELETE FROM {table} WHERE ({key}) IN (SELECT {key} FROM {staging})")).await?;
        let columns = writer.stored_columns().map(|(_, name)| name).collect::<Vec<_>>().join(", ");
        let moved = writer.run(&format!("INSERT INTO {table} ({columns}) SELECT {columns} FROM {staging}")).await;
        moved.map_err(|error| {
            error.help("the old rows of the keys to be written have been deleted; a rerun writes the new ones")
        })
    }
}

#[async_trait]
impl Sink for ClickHouseSink {
    async fn begin(&self) -> Result<()> {
        let staging =
            self.staging.as_ref().map(|staging| format!("CREATE TABLE {staging} AS {}", self.writer.shape().quoted()));
        for statement in self.create.iter().chain(&staging) {
            self.writer.run(statement).await?;
        }
        self.writer.start_versions().await
    }

    async fn write(&self, mut partition: Batches) -> Result<()> {
        let table = self.staging.clone().unwrap_or_else(|| self.writer.shape().quoted());
        let (mut waiting, mut bytes) = (Vec::new(), 0);
        while let Some(batch) = partition.try_next().await? {
            let batch = self.writer.on_wire(&batch, false)?;
            bytes += batch.get_array_memory_size();
            waiting.extend((batch.num_rows() > 0).then_some(batch));
            if bytes >= INSERT_BYTES {
                self.writer.insert(&table, &std::mem::take(&mut waiting)).await?;
                bytes = 0;
            }
        }
        self.writer.insert(&table, &waiting).await
    }

    async fn commit(&self) -> Result<()> {
        let Some(staging) = &self.staging else { return Ok(()) };
        match self.mode {
            WriteMode::Overwrite => {
                self.writer.run(&format!("EXCHANGE TABLES {staging} AND {}", self.writer.shape().quoted())).await?
            }
            WriteMode::Into => self.merge(staging).await?,
        }
        self.writer.run(&format!("DROP TABLE {staging}")).await
    }

    async fn abort(&self) {
        if let Some(staging) = &self.staging {
            self.writer.run(&format!("DROP TABLE IF EXISTS {staging}")).await.ok();
        }
    }

    async fn editor(self: Arc<Self>, request: EditRequest) -> Result<Arc<dyn Editor>> {
        self.writer.editor(request)
    }
}
