//! Reads a key range, each row once and whole.
//!
//! The invariant: `Scanner::scan.range` holds exactly the keys not yet handed out. Whatever goes wrong (a split, a
//! move, an expired lease, a lost answer), the server-side scanner and any part of a row are dropped, and a new one
//! opens at the start of that range. No call is ever sent twice to one server-side scanner.

use std::collections::BTreeMap;
use std::fmt;

use bytes::Bytes;

use crate::connection::Service;
use crate::{Client, Error, Filter, KeyRange, Region, Result, Rows, TableName, printable, wire};

const REPLY_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Column {
    pub family: Vec<u8>,
    pub qualifier: Vec<u8>,
}

impl fmt::Display for Column {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", printable(&self.family), printable(&self.qualifier))
    }
}

/// A read of the newest version of each cell.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub range: KeyRange,
    /// Empty for all columns. Otherwise HBase leaves out the rows that have none of them.
    pub columns: Vec<Column>,
    pub filter: Option<Filter>,
    pub limit: Option<usize>,
    /// Off by default, so that a large scan does not evict what other readers use.
    pub cache_blocks: bool,
}

impl Scan {
    /// Gives one cell of each row, without its value.
    pub fn row_keys() -> Self {
        Self { filter: Some(Filter::All(vec![Filter::FirstCell, Filter::KeyOnly])), ..Self::default() }
    }

    /// Gives every cell in the range, without its value.
    pub fn cell_names(range: KeyRange) -> Self {
        Self { range, filter: Some(Filter::KeyOnly), ..Self::default() }
    }
}

pub struct Scanner {
    client: Client,
    table: TableName,
    scan: Scan,
    open: Option<RegionScan>,
    finished: bool,
}

impl Client {
    pub fn scan(&self, table: &TableName, scan: Scan) -> Scanner {
        Scanner { client: self.clone(), table: table.clone(), scan, open: None, finished: false }
    }
}

impl Scanner {
    /// The next rows, never none, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Rows>> {
        let client = self.client.clone();
        let mut retry = client.retry();
        while !self.finished && self.scan.limit != Some(0) && self.scan.range.contains(&self.scan.range.start) {
            match self.advance().await {
                Ok(rows) if rows.is_empty() => {}
                Ok(rows) => return Ok(Some(rows)),
                Err(error) => client.recover(&self.table, &mut retry, error).await?,
            }
        }
        Ok(None)
    }

    async fn advance(&mut self) -> Result<Rows> {
        let mut open = match self.open.take() {
            Some(open) => open,
            None => {
                let regions = self.client.region_map(&self.table).await?;
                let region = regions.get(regions.index_of(&self.scan.range.start));
                if region.server.is_empty() {
                    return Err(Error::RegionsOffline(self.table.clone()));
                }
                RegionScan::new(self.client.clone(), region, &self.scan)
            }
        };
        let rows = open.next(self.scan.limit.unwrap_or(usize::MAX)).await?;
        if let Some(last) = rows.len().checked_sub(1) {
            self.scan.range.start = KeyRange::after(rows.key(last)).start;
            self.scan.limit = self.scan.limit.map(|limit| limit - rows.len());
        }
        if open.is_done() {
            self.finished = open.region_end.is_empty();
            self.scan.range.start = std::mem::take(&mut open.region_end);
        } else {
            self.open = Some(open);
        }
        Ok(rows)
    }
}

/// One server-side scanner. It is of no use after an error.
pub(crate) struct RegionScan {
    client: Client,
    server: String,
    region_end: Vec<u8>,
    request: wire::ScanRequest,
    /// The pieces of a row that may go on in the next reply.
    unfinished: Vec<Bytes>,
    done: bool,
}

impl RegionScan {
    pub fn new(client: Client, region: &Region, scan: &Scan) -> Self {
        let mut families = BTreeMap::<_, Vec<_>>::new();
        for column in &scan.columns {
            families.entry(column.family.clone()).or_default().push(column.qualifier.clone());
        }
        let request = wire::ScanRequest {
            region: Some(wire::RegionSpecifier::named(&region.name)),
            scan: Some(wire::Scan {
                columns: families.into_iter().map(|(family, qualifiers)| wire::Column { family, qualifiers }).collect(),
                start_row: scan.range.start.clone(),
                stop_row: scan.range.end.clone(),
                filter: scan.filter.as_ref().map(Filter::to_wire),
                max_versions: 1,
                cache_blocks: scan.cache_blocks,
                max_result_size: REPLY_BYTES,
            }),
            next_call_seq: Some(0),
            handles_partials: true,
            handles_heartbeats: true,
            ..Default::default()
        };
        let (server, region_end) = (region.server.clone(), region.range.end.clone());
        Self { client, server, region_end, request, unfinished: Vec::new(), done: false }
    }

    pub fn is_done(&self) -> bool {
        self.done
    }

    /// Up to `limit` whole rows. None is not the end: the reply may be a heartbeat or a part of a row.
    pub async fn next(&mut self, limit: usize) -> Result<Rows> {
        self.request.number_of_rows = limit.min(i32::MAX as usize) as u32;
        let (reply, block): (wire::ScanResponse, _) =
            self.client.call(&self.server, Service::Client, "Scan", &self.request, Bytes::new()).await?;

        self.request.region = None;
        self.request.scan = None;
        self.request.scanner_id = self.request.scanner_id.or(reply.scanner_id);
        self.request.next_call_seq = self.request.next_call_seq.map(|calls| calls + 1);
        let more_in_region = reply.more_results_in_region.unwrap_or(reply.heartbeat || !block.is_empty());
        self.done = !more_in_region || reply.more_results == Some(false);

        let may_go_on = !self.done && reply.partial_flags.last().copied().unwrap_or(block.is_empty());
        let mut rows = self.join_pieces(block, may_go_on)?;
        if rows.len() > limit {
            rows.truncate(limit);
        }
        Ok(rows)
    }

    fn join_pieces(&mut self, block: Bytes, last_row_may_go_on: bool) -> Result<Rows> {
        // A row of many replies is copied once, when another row or the end shows that it is whole.
        if last_row_may_go_on && let Some(first_piece) = self.unfinished.first() {
            let row = Rows::first_key(first_piece);
            if block.is_empty() || Rows::first_key(&block) == row && Rows::parse(block.clone())?.len() == 1 {
                self.unfinished.push(block);
                return Ok(Rows::default());
            }
        }
        let mut pieces = std::mem::take(&mut self.unfinished);
        let mut rows = Rows::parse(if pieces.is_empty() {
            block
        } else {
            pieces.push(block);
            pieces.concat().into()
        })?;
        if last_row_may_go_on && !rows.is_empty() {
            self.unfinished.push(rows.truncate(rows.len() - 1));
        }
        Ok(rows)
    }
}

/// Frees the server's side now and not when its lease ends. Servers before 1.4 need this at a region's end too.
impl Drop for RegionScan {
    fn drop(&mut self) {
        let (Some(id), Ok(runtime)) = (self.request.scanner_id, tokio::runtime::Handle::try_current()) else { return };
        let (client, server) = (self.client.clone(), std::mem::take(&mut self.server));
        runtime.spawn(async move {
            let close = wire::ScanRequest { scanner_id: Some(id), close_scanner: true, ..Default::default() };
            let _ = client.call::<wire::Empty>(&server, Service::Client, "Scan", &close, Bytes::new()).await;
        });
    }
}
