//! The binlog of one server, for the tables that a job follows.

mod image;
mod json;
mod position;
mod reader;
mod requirements;
mod snapshot;
mod statement;

use std::any::Any;
use std::sync::Arc;

use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::BoxStream;
use weir_core::{ChangeLog, Delivery, FollowedTable, Position, Result, Snapshot, error};

use self::position::Place;
use self::reader::Reader;
use self::statement::Watched;
use super::read::MySqlTable;
use super::server::Server;

/// A table, and the positions of the columns to deliver.
#[derive(Clone)]
struct Followed {
    table: MySqlTable,
    columns: Vec<usize>,
}

#[derive(Clone)]
pub struct Binlog {
    server: Arc<Server>,
    tables: Vec<Followed>,
    watched: Watched,
}

impl Binlog {
    pub async fn open(server: Arc<Server>, tables: Vec<FollowedTable>) -> Result<Self> {
        let followed = |(table, columns): FollowedTable| {
            let table = (table.as_ref() as &dyn Any).downcast_ref::<MySqlTable>().cloned();
            Ok(Followed { table: table.ok_or_else(|| error!("a fault in weir: a table is not MySQL's"))?, columns })
        };
        let tables: Vec<_> = tables.into_iter().map(followed).collect::<Result<_>>()?;
        requirements::check(&server, &tables).await?;
        let watched =
            Watched::new(&server, tables.iter().map(|followed| followed.table.shape.name.clone()).collect()).await?;
        Ok(Self { server, tables, watched })
    }
}

#[async_trait]
impl ChangeLog for Binlog {
    fn layout(&self) -> String {
        self.tables.iter().map(|followed| followed.table.shape.layout()).collect()
    }

    async fn snapshot(&self) -> Result<Snapshot> {
        snapshot::take(self).await
    }

    async fn end(&self) -> Result<Position> {
        Ok(Place::end(&self.server, &mut self.server.connect().await?).await?.position())
    }

    async fn gap_after(&self, position: &Position) -> Result<Option<String>> {
        let place = Place::from_position(position)?;
        let files: Vec<mysql_async::Row> = self.server.rows("SHOW BINARY LOGS", ()).await?;
        let holds_it = |file: &mysql_async::Row| {
            position::field::<String>(file, 0).as_ref() == Some(&place.file)
                && position::field(file, 1) >= Some(place.offset)
        };
        let gap = || format!("MySQL no longer has the binlog from {}", position.shown);
        Ok((!files.iter().any(holds_it)).then(gap))
    }

    fn read(self: Arc<Self>, from: Position, stops: Vec<Position>) -> BoxStream<'static, Result<Delivery>> {
        let deliveries = async_stream::try_stream! {
            let mut reader = Reader::open(&self, &self.tables, Place::from_position(&from)?).await?;
            loop {
                yield reader.next(&stops).await?;
            }
        };
        deliveries.boxed()
    }
}
