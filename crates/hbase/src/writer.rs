//! Puts and deletes, batched for each server, with several batches under way at once.
//!
//! Batches may be applied in any order and, after a lost answer, twice. So one writer must not change a cell twice.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;
use futures::future::join_all;
use tokio::task::JoinSet;

use crate::cells::CellType;
use crate::connection::Service;
use crate::regions::RegionMap;
use crate::{Cell, Client, Column, Error, Region, Result, TableName, printable, retry, wire};

const MAX_ROW_KEY_BYTES: usize = i16::MAX as usize;
const MAX_FAMILY_BYTES: usize = i8::MAX as usize;
/// Servers take requests of 256 MiB by default.
const MAX_ROW_BYTES: usize = 200 << 20;
const BATCH_BYTES: usize = 1 << 20;
/// Servers log a warning for each batch above 5000 rows, and can be set to refuse it.
const BATCH_MUTATIONS: usize = 2000;
const BATCHES_UNDER_WAY: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Put = 2,
    Delete = 3,
}

struct Mutation {
    kind: Kind,
    cell_count: i32,
    /// Both are places in the block.
    row: Range<usize>,
    cells: Range<usize>,
}

/// Changes to rows, already in the form in which they are sent.
#[derive(Default)]
pub struct Mutations {
    block: Vec<u8>,
    list: Vec<Mutation>,
}

impl Mutations {
    pub fn put<'a>(&mut self, row: &[u8], cells: impl IntoIterator<Item = (&'a Column, &'a [u8])>) -> Result<()> {
        let cells = cells.into_iter().map(|(column, value)| (&column.family[..], &column.qualifier[..], value));
        self.add(Kind::Put, CellType::Put, row, cells)
    }

    /// Removes every version of these cells.
    pub fn delete_cells<'a>(&mut self, row: &[u8], columns: impl IntoIterator<Item = &'a Column>) -> Result<()> {
        let cells = columns.into_iter().map(|column| (&column.family[..], &column.qualifier[..], &[][..]));
        self.add(Kind::Delete, CellType::DeleteColumn, row, cells)
    }

    pub fn delete_families<'a>(&mut self, row: &[u8], families: impl IntoIterator<Item = &'a [u8]>) -> Result<()> {
        let cells = families.into_iter().map(|family| (family, &[][..], &[][..]));
        self.add(Kind::Delete, CellType::DeleteFamily, row, cells)
    }

    /// Does nothing without cells: HBase would take such a delete for the whole row.
    fn add<'a>(
        &mut self,
        kind: Kind,
        cell_type: CellType,
        row: &[u8],
        cells: impl Iterator<Item = (&'a [u8], &'a [u8], &'a [u8])>,
    ) -> Result<()> {
        /// Three lengths of a cell and one of the row come first.
        const ROW_OFFSET: usize = 14;
        if row.is_empty() || row.len() > MAX_ROW_KEY_BYTES {
            return Err(Error::Invalid(format!("a row key has 1 to {MAX_ROW_KEY_BYTES} bytes, not {}", row.len())));
        }
        let (start, mut cell_count) = (self.block.len(), 0);
        for (family, qualifier, value) in cells {
            if family.len() > MAX_FAMILY_BYTES || self.block.len() - start + value.len() > MAX_ROW_BYTES {
                self.block.truncate(start);
                return Err(Error::Invalid(format!(
                    "row {} is over {MAX_ROW_BYTES} bytes, or its family's name over {MAX_FAMILY_BYTES}",
                    printable(row)
                )));
            }
            Cell { row, family, qualifier, value }.encode(cell_type, &mut self.block);
            cell_count += 1;
        }
        if cell_count > 0 {
            let row = start + ROW_OFFSET..start + ROW_OFFSET + row.len();
            self.list.push(Mutation { kind, cell_count, row, cells: start..self.block.len() });
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.block.len() >= BATCH_BYTES || self.list.len() >= BATCH_MUTATIONS
    }
}

pub struct Writer {
    client: Client,
    table: TableName,
    filling: Mutations,
    under_way: JoinSet<Result<()>>,
    has_deleted: bool,
}

impl Client {
    pub fn writer(&self, table: &TableName) -> Writer {
        Writer {
            client: self.clone(),
            table: table.clone(),
            filling: Mutations::default(),
            under_way: JoinSet::new(),
            has_deleted: false,
        }
    }
}

impl Writer {
    /// The batch to add the next row's changes to. A full one is sent first; the error may be an earlier batch's.
    pub async fn batch(&mut self) -> Result<&mut Mutations> {
        if self.filling.is_full() {
            self.send().await?;
        }
        Ok(&mut self.filling)
    }

    async fn send(&mut self) -> Result<()> {
        // The next batch is most likely as large as this one.
        let room = self.filling.block.len().min(BATCH_BYTES) * 9 / 8;
        let next = Mutations { block: Vec::with_capacity(room), list: Vec::with_capacity(BATCH_MUTATIONS + 1) };
        let mutations = std::mem::replace(&mut self.filling, next);
        self.wait_until_at_most(BATCHES_UNDER_WAY - 1).await?;
        self.has_deleted |= mutations.list.iter().any(|mutation| mutation.kind == Kind::Delete);
        let batch = Batch { client: self.client.clone(), table: self.table.clone(), block: mutations.block.into() };
        self.under_way.spawn(batch.apply(mutations.list));
        Ok(())
    }

    /// Returns once the servers have logged every change.
    pub async fn finish(mut self) -> Result<()> {
        if !self.filling.list.is_empty() {
            self.send().await?;
        }
        self.wait_until_at_most(0).await?;
        if self.has_deleted {
            // A delete hides a put of the same millisecond, even one that comes after it.
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        Ok(())
    }

    async fn wait_until_at_most(&mut self, batches: usize) -> Result<()> {
        while self.under_way.len() > batches
            && let Some(ended) = self.under_way.join_next().await
        {
            ended.map_err(|error| Error::Invalid(format!("a write was cut short: {error}")))??;
        }
        Ok(())
    }
}

struct Batch {
    client: Client,
    table: TableName,
    block: Bytes,
}

type Failures = Vec<(Mutation, Error)>;

impl Batch {
    async fn apply(self, mut pending: Vec<Mutation>) -> Result<()> {
        // A region applies rows much faster in key order.
        pending.sort_by_key(|mutation| self.row(mutation));
        let mut retry = self.client.retry();
        loop {
            let error = match self.client.region_map(&self.table).await {
                Err(error) => error,
                Ok(regions) => {
                    let failures = self.send_to_servers(&regions, pending).await;
                    let worst = failures.iter().min_by_key(|(_, error)| retry::passes(error));
                    let Some((mutation, error)) = worst else { return Ok(()) };
                    let error = self.name_row(mutation, error.clone());
                    pending = failures.into_iter().map(|(mutation, _)| mutation).collect();
                    error
                }
            };
            self.client.recover(&self.table, &mut retry, error).await?;
        }
    }

    fn row(&self, mutation: &Mutation) -> &[u8] {
        &self.block[mutation.row.clone()]
    }

    fn name_row(&self, mutation: &Mutation, mut error: Error) -> Error {
        if let Error::Remote { message, .. } = &mut error {
            *message += &format!(" (row {})", printable(self.row(mutation)));
        }
        error
    }

    async fn send_to_servers(&self, regions: &RegionMap, mutations: Vec<Mutation>) -> Failures {
        let mut by_region = BTreeMap::<_, Vec<_>>::new();
        for mutation in mutations {
            by_region.entry(regions.index_of(self.row(&mutation))).or_default().push(mutation);
        }
        let mut by_server = HashMap::<_, Vec<_>>::new();
        for (index, mutations) in by_region {
            let region = regions.get(index);
            by_server.entry(&region.server).or_default().push((region, mutations));
        }
        let calls = by_server.into_iter().map(|(server, work)| self.send_to_server(server, work));
        join_all(calls.collect::<Vec<_>>()).await.into_iter().flatten().collect()
    }

    /// The call, a region or a single mutation can fail. A mutation is done only if the answer says so.
    async fn send_to_server(&self, server: &str, work: Vec<(&Region, Vec<Mutation>)>) -> Failures {
        let answer = if server.is_empty() {
            Err(Error::RegionsOffline(self.table.clone()))
        } else {
            let (request, cells) = self.request(&work);
            self.client.call::<wire::MultiResponse>(server, Service::Client, "Multi", &request, cells).await
        };
        let thrown = |exception: &wire::NameBytesPair| {
            Error::remote(&exception.name, &String::from_utf8_lossy(&exception.value), false)
        };
        let unanswered = || Error::Protocol(format!("{server} left a write unanswered"));
        let mut failures = Vec::new();
        for (position, (_, mutations)) in work.into_iter().enumerate() {
            let mut outcomes = vec![None; mutations.len()];
            let region_error = match answer.as_ref().map(|(answer, _)| answer.regions.get(position)) {
                Err(error) => Some(error.clone()),
                Ok(None) => None,
                Ok(Some(region)) => {
                    for action in &region.actions {
                        if let Some(outcome) = outcomes.get_mut(action.index as usize) {
                            *outcome = Some(action.exception.as_ref());
                        }
                    }
                    region.exception.as_ref().map(thrown)
                }
            };
            for (mutation, outcome) in mutations.into_iter().zip(outcomes) {
                match (&region_error, outcome) {
                    (None, Some(None)) => {}
                    (None, Some(Some(exception))) => failures.push((mutation, thrown(exception))),
                    (None, None) => failures.push((mutation, unanswered())),
                    (Some(error), _) => failures.push((mutation, error.clone())),
                }
            }
        }
        failures
    }

    fn request(&self, work: &[(&Region, Vec<Mutation>)]) -> (wire::MultiRequest, Bytes) {
        let places: Vec<_> = work.iter().flat_map(|(_, mutations)| mutations).map(|mutation| &mutation.cells).collect();
        let cells = match places[..] {
            // Rows that came in key order need no copy.
            [first, .., last] if places.windows(2).all(|pair| pair[0].end == pair[1].start) => {
                self.block.slice(first.start..last.end)
            }
            _ => places.iter().map(|&place| &self.block[place.clone()]).collect::<Vec<_>>().concat().into(),
        };
        let action = |(index, mutation): (u32, &Mutation)| wire::Action {
            index,
            mutation: wire::Mutation {
                row: self.block.slice(mutation.row.clone()),
                kind: mutation.kind as i32,
                cell_count: mutation.cell_count,
            },
        };
        let regions = work.iter().map(|(region, mutations)| wire::RegionAction {
            region: wire::RegionSpecifier::named(&region.name),
            actions: (0..).zip(mutations).map(action).collect(),
        });
        (wire::MultiRequest { regions: regions.collect() }, cells)
    }
}
