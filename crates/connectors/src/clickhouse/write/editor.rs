//! Sets and removes rows by key.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use weir_core::{Batches, Edit, EditRequest, Editor, Result, Table, error, read_columns};
use xxhash_rust::xxh3::xxh3_128;

use super::{Merging, Removal, Writer};

impl Writer {
    pub fn editor(&self, request: EditRequest) -> Result<Arc<dyn Editor>> {
        let name = xxh3_128(format!("{} {}", request.job, self.table.identity()).as_bytes());
        let writer = Self::new(self.table.clone(), self.written.clone(), Some(request.key))?;
        Ok(Arc::new(Self { server: self.server.as_only_writer(&format!("weir-{name:x}")), ..writer }))
    }

    async fn cancel(&self, condition: String) -> Result<()> {
        let shape = self.shape();
        let is_sign = |at| matches!(shape.merging, Merging::Collapses { sign, .. } if sign == at);
        let (names, values): (Vec<_>, Vec<_>) = self
            .stored_columns()
            .map(|(at, name)| (name.clone(), if is_sign(at) { "-1".to_owned() } else { name }))
            .unzip();
        let (names, values, rows) = (names.join(", "), values.join(", "), shape.current_rows(Some(condition.clone())));
        self.run(&format!("INSERT INTO {} ({names}) SELECT {values} {rows}", shape.quoted())).await?;
        // Another program may have left a key two rows, and one cancels only one.
        let left = self.server.texts::<1>(&format!("SELECT 'left' {rows} LIMIT 1")).await?;
        if left.is_empty() { Ok(()) } else { self.delete(condition).await }
    }

    async fn delete(&self, condition: String) -> Result<()> {
        self.run(&format!("DELETE FROM {} WHERE {condition}", self.shape().quoted())).await
    }
}

#[async_trait]
impl Editor for Writer {
    fn upserts(&self) -> bool {
        Writer::upserts(self) && !self.has_foreign_versions()
    }

    /// Each insert makes a part, and each DELETE visits all of them.
    fn pace(&self) -> Duration {
        Duration::from_millis(match self.removal() {
            Removal::Marker => 50,
            Removal::Cancel => 200,
            Removal::Delete => 1000,
        })
    }

    fn generation(&self) -> String {
        self.shape().uuid.clone()
    }

    async fn rows(&self) -> Result<Vec<Batches>> {
        read_columns(self.table.provider().as_ref(), self.written.clone()).await
    }

    async fn check(&self) -> Result<()> {
        let shape = self.shape();
        self.check_is_local("be followed")?;
        if matches!(shape.merging, Merging::Combines | Merging::NotAMergeTree) {
            return Err(error!("{} is a {} table, in which a row cannot be changed", shape.name(), shape.engine)
                .help("use a ReplacingMergeTree, or let weir create the table"));
        }
        let given = shape.bookkeeping().filter(|at| self.written.contains(at));
        if let Some(at) = given
            .last()
            .filter(|at| !matches!(shape.merging, Merging::Replaces { version, .. } if version == Some(*at)))
        {
            return Err(error!("weir must fill the column `{}` itself to change rows", shape.columns[at].name)
                .help("leave it out of the INSERT"));
        }
        Ok(())
    }

    async fn begin(&self) -> Result<()> {
        self.run("SELECT 1").await?;
        self.start_versions().await
    }

    async fn apply(&self, Edit { removed, written }: Edit) -> Result<()> {
        let (table, mut batches) = (self.shape().quoted(), Vec::new());
        match self.removal() {
            _ if removed.num_rows() == 0 => {}
            Removal::Marker => batches.push(self.on_wire(&removed, true)?),
            Removal::Cancel => self.cancel(self.with_keys_of(&removed)?).await?,
            Removal::Delete => self.delete(self.with_keys_of(&removed)?).await?,
        }
        if written.num_rows() > 0 {
            batches.push(self.on_wire(&written, false)?);
        }
        self.insert(&table, &batches).await
    }

    async fn finish(&self) -> Result<()> {
        Ok(())
    }
}
