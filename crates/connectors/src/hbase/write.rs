//! Writes rows as puts. HBase cannot swap tables, so an overwrite writes first and removes what is stale last.

use std::collections::HashSet;

use async_trait::async_trait;
use datafusion::arrow::array::{Array, BinaryViewArray};
use futures::{StreamExt, TryStreamExt};
use tokio::sync::Mutex;
use weir_core::cast::Printer;
use weir_core::{Batches, Result, Sink, WriteMode, error};
use weir_hbase::{Cell, Client, Column, KeyRange, Mutations, Scan};
use xxhash_rust::xxh3::xxh3_128;

use super::failed;
use super::mapping::Mapping;

const REGIONS_AT_ONCE: usize = 8;

pub struct HBaseSink {
    client: Client,
    /// Its columns are those of the incoming batches.
    mapping: Mapping,
    mode: WriteMode,
    /// The families of the table, if it is yet to be created.
    new_families: Option<Vec<Vec<u8>>>,
    /// In an overwrite, the hashes of the keys written.
    written: Mutex<HashSet<u128>>,
}

impl HBaseSink {
    pub fn new(client: Client, mapping: Mapping, mode: WriteMode, new_families: Option<Vec<Vec<u8>>>) -> Self {
        Self { client, mapping, mode, new_families, written: Mutex::default() }
    }

    fn has_stale_rows(&self) -> bool {
        self.mode == WriteMode::Overwrite && self.new_families.is_none()
    }

    fn writes(&self, cell: &Cell) -> bool {
        let is_it = |column: &Column| column.qualifier == cell.qualifier && column.family == cell.family;
        self.mapping.columns.iter().any(|column| column.cell.as_ref().is_some_and(is_it))
    }

    /// A row whose every written cell is NULL lives on only if it has others.
    async fn check_row_survives(&self, key: &[u8]) -> Result<()> {
        let scan = Scan::cell_names(KeyRange::only(key));
        let row = self.client.scan(&self.mapping.table, scan).next().await.map_err(failed)?.unwrap_or_default();
        if self.mode == WriteMode::Into && row.iter().any(|(_, mut cells)| cells.any(|cell| !self.writes(&cell))) {
            return Ok(());
        }
        let error = error!("every column but the key is NULL, and HBase keeps no row without a cell")
            .help("store the key as a cell too, by writing it as `id` or with the option column.NAME; or leave these rows out");
        Err(self.mapping.in_row(key, error))
    }

    async fn remove_stale(&self, range: KeyRange, written: &HashSet<u128>) -> weir_hbase::Result<()> {
        let table = &self.mapping.table;
        let mut scanner = self.client.scan(table, Scan::cell_names(range));
        let mut writer = self.client.writer(table);
        while let Some(rows) = scanner.next().await? {
            for (key, cells) in rows.iter().map(|(key, cells)| (key, cells.collect::<Vec<_>>())) {
                let mutations = writer.batch().await?;
                if written.contains(&xxh3_128(key)) {
                    let others = cells.iter().filter(|cell| !self.writes(cell));
                    let others: Vec<_> = others
                        .map(|cell| Column { family: cell.family.to_vec(), qualifier: cell.qualifier.to_vec() })
                        .collect();
                    mutations.delete_cells(key, &others)?;
                } else {
                    mutations.delete_families(
                        key,
                        cells.chunk_by(|one, next| one.family == next.family).map(|family| family[0].family),
                    )?;
                }
            }
        }
        writer.finish().await
    }
}

#[async_trait]
impl Sink for HBaseSink {
    async fn begin(&self) -> Result<()> {
        match &self.new_families {
            Some(families) => self.client.create_table(&self.mapping.table, families).await.map_err(failed),
            None => Ok(()),
        }
    }

    async fn write(&self, mut partition: Batches) -> Result<()> {
        let mapping = &self.mapping;
        let key_columns = mapping.key_columns();
        let mut writer = self.client.writer(&mapping.table);
        let (mut key, mut hashes) = (Vec::new(), Vec::new());
        while let Some(batch) = partition.try_next().await? {
            for (column, values) in key_columns.iter().map(|&at| (&mapping.columns[at], batch.column(at))) {
                if let Some(row) = column.encoding.first_inexact(values) {
                    let (name, value) = (column.field.name(), Printer::new(values.as_ref(), mapping.zone).text(row));
                    return Err(error!(
                        "table {}, key `{name}`: {value} is finer than the milliseconds that a binary key holds",
                        mapping.table
                    ));
                }
            }
            let encoded = mapping
                .columns
                .iter()
                .zip(batch.columns())
                .map(|(column, values)| column.encoding.encode(values, mapping.zone));
            let encoded: Vec<BinaryViewArray> = encoded.collect::<Result<_>>()?;
            let cells: Vec<_> = mapping
                .columns
                .iter()
                .zip(&encoded)
                .filter_map(|(column, values)| Some((column.cell.as_ref()?, values)))
                .collect();
            for row in 0..batch.num_rows() {
                let joined = mapping.key.join(key_columns.iter().map(|&column| encoded[column].value(row)), &mut key);
                joined.map_err(|error| mapping.in_row(&key, error))?;
                if cells.iter().all(|(_, values)| values.is_null(row)) {
                    self.check_row_survives(&key).await?;
                }
                add_row(writer.batch().await.map_err(failed)?, &key, &cells, row, self.new_families.is_none())
                    .map_err(|error| mapping.in_row(&key, failed(error)))?;
                hashes.extend(self.has_stale_rows().then(|| xxh3_128(&key)));
            }
            self.written.lock().await.extend(hashes.drain(..));
        }
        writer.finish().await.map_err(failed)
    }

    async fn commit(&self) -> Result<()> {
        if !self.has_stale_rows() {
            return Ok(());
        }
        let written = self.written.lock().await;
        let regions = self.client.regions(&self.mapping.table).await.map_err(failed)?;
        let sweeps: Vec<_> = regions.into_iter().map(|region| self.remove_stale(region.range, &written)).collect();
        futures::stream::iter(sweeps).buffer_unordered(REGIONS_AT_ONCE).try_collect().await.map_err(failed)
    }

    async fn abort(&self) {}
}

fn add_row(
    mutations: &mut Mutations,
    key: &[u8],
    cells: &[(&Column, &BinaryViewArray)],
    row: usize,
    may_exist: bool,
) -> weir_hbase::Result<()> {
    let present = cells.iter().filter(|(_, values)| values.is_valid(row));
    mutations.put(key, present.map(|(column, values)| (*column, values.value(row))))?;
    mutations.delete_cells(
        key,
        cells.iter().filter(|(_, values)| may_exist && values.is_null(row)).map(|(column, _)| *column),
    )
}
