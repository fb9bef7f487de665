//! A local, HDFS or S3 folder as a database.

mod edit;
mod folder;
mod listing;
mod sink;
mod table;
mod target;
mod upload;

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::Fields;
use futures::{StreamExt, TryFutureExt};
use object_store::ObjectStoreExt;
use weir_core::{
    Address, Batches, Connection, Connector, Notify, Offer, Result, Table, TableRequest, Target, WriteMode, error,
};

use self::folder::Folder;
use self::table::FileTable;

pub struct Files;

#[async_trait]
impl Connector for Files {
    fn schemes(&self) -> &[&str] {
        &["file", "hdfs", "viewfs", "s3", "s3a"]
    }

    async fn connect(&self, address: Address, notify: Notify) -> Result<Arc<dyn Connection>> {
        Ok(Arc::new(FileConnection { root: Folder::open(address)?, notify }))
    }
}

#[derive(Clone)]
struct FileConnection {
    root: Folder,
    notify: Notify,
}

impl FileConnection {
    /// A database is a folder below the connection's.
    async fn database(&self, name: Option<&str>) -> Result<Folder> {
        let Some(name) = name else { return Ok(self.root.clone()) };
        let folders = self.databases().await?;
        match weir_core::names::matching(name, &folders, |folder| folder)[..] {
            [folder] => self.root.below(folder),
            _ => Err(error!("`{name}` is neither a connection nor a folder in {}", self.root).suggest(name, &folders)),
        }
    }

    async fn open(&self, request: &TableRequest) -> Result<(Folder, Option<FileTable>)> {
        let database = self.database(request.database.as_deref()).await?;
        let table = match listing::find(&database, request).await? {
            Some(listing) => Some(FileTable::open(listing, request, &self.notify).await?),
            None => None,
        };
        Ok((database, table))
    }

    async fn existing(&self, request: &TableRequest) -> Result<FileTable> {
        self.open(request).await?.1.ok_or_else(|| error!("the table `{}` does not exist", request.name))
    }

    /// `rows` have all the table's columns.
    async fn replace(&self, request: &TableRequest, columns: Fields, rows: Batches) -> Result<()> {
        let offer = Offer { mode: WriteMode::Overwrite, columns, has_column_list: true, key: None };
        let sink = target::plan(self, request, &offer).await?.sink;
        let outcome = sink.begin().and_then(|()| sink.write(rows)).and_then(|()| sink.commit()).await;
        if outcome.is_err() {
            sink.abort().await;
        }
        outcome
    }
}

#[async_trait]
impl Connection for FileConnection {
    async fn databases(&self) -> Result<Vec<String>> {
        Ok(self.root.list().await?.folders)
    }

    async fn tables(&self, database: Option<&str>) -> Result<Vec<String>> {
        listing::table_names(&self.database(database).await?).await
    }

    async fn table(&self, request: &TableRequest) -> Result<Option<Arc<dyn Table>>> {
        Ok(self.open(request).await?.1.map(|table| Arc::new(table) as _))
    }

    async fn target(&self, request: &TableRequest, offer: &Offer) -> Result<Target> {
        target::plan(self, request, offer).await
    }

    /// An overwrite with no rows, which keeps the table's columns.
    async fn truncate(&self, request: &TableRequest) -> Result<()> {
        let columns = self.existing(request).await?.schema.fields().clone();
        self.replace(request, columns, futures::stream::empty().boxed()).await
    }

    async fn read_file(&self, path: &str, max_bytes: u64) -> Result<Option<Vec<u8>>> {
        let path = self.root.file(path)?;
        let read = async {
            let found = self.root.store.get(&path).await?;
            let bytes = if found.meta.size > max_bytes { None } else { Some(found.bytes().await?) };
            Ok(bytes)
        };
        match self.root.promptly(read).await? {
            Ok(Some(bytes)) => Ok(Some(bytes.into())),
            Ok(None) => Err(error!("{} is larger than the limit of {} MiB", self.root.show(&path), max_bytes >> 20)),
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(self.root.failed(&path, error)),
        }
    }
}
