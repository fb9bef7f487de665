//! Which server holds which keys, as `hbase:meta` tells.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use prost::Message;

use crate::connection::lock;
use crate::retry::Retry;
use crate::scanner::RegionScan;
use crate::zookeeper::{self, decode_marked};
use crate::{Client, Error, Result, Rows, Scan, TableName, wire};

/// From `start` up to but not including `end`. An empty `end` is the end of the table.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct KeyRange {
    pub start: Vec<u8>,
    pub end: Vec<u8>,
}

impl KeyRange {
    /// Every key that starts with `prefix`.
    pub fn prefix(prefix: &[u8]) -> Self {
        let mut end = prefix[..prefix.iter().rposition(|&byte| byte < u8::MAX).map_or(0, |last| last + 1)].to_vec();
        if let Some(last) = end.last_mut() {
            *last += 1;
        }
        Self { start: prefix.to_vec(), end }
    }

    pub fn only(key: &[u8]) -> Self {
        Self { start: key.to_vec(), end: Self::after(key).start }
    }

    pub fn after(key: &[u8]) -> Self {
        Self { start: [key, &[0]].concat(), end: Vec::new() }
    }

    pub fn contains(&self, key: &[u8]) -> bool {
        *self.start <= *key && (self.end.is_empty() || *key < *self.end)
    }

    /// `None` if they share no key.
    pub fn intersect(&self, other: &Self) -> Option<Self> {
        let end = [&self.end, &other.end].into_iter().filter(|end| !end.is_empty()).min();
        let shared = Self { start: (&self.start).max(&other.start).clone(), end: end.cloned().unwrap_or_default() };
        shared.contains(&shared.start).then_some(shared)
    }
}

#[derive(Clone, Debug)]
pub struct Region {
    pub range: KeyRange,
    /// `host:port`, or empty while the region has no server.
    pub server: String,
    pub(crate) name: Bytes,
}

/// A table's regions in key order, without gaps or overlaps.
pub(crate) struct RegionMap(Vec<Region>);

impl RegionMap {
    pub fn index_of(&self, key: &[u8]) -> usize {
        self.0.partition_point(|region| *region.range.start <= *key) - 1
    }

    pub fn get(&self, index: usize) -> &Region {
        &self.0[index]
    }
}

pub(crate) struct RegionCache {
    meta_server: Mutex<Option<String>>,
    tables: Mutex<HashMap<TableName, Arc<RegionMap>>>,
    /// Many calls fail together when a server dies; one of them reads meta for all.
    loading: tokio::sync::Mutex<()>,
}

impl RegionCache {
    pub fn new(meta_server: Option<String>) -> Self {
        Self { meta_server: Mutex::new(meta_server), tables: Mutex::default(), loading: Default::default() }
    }

    fn forget(&self, table: &TableName) {
        lock(&self.tables).remove(table);
    }
}

impl Client {
    /// The table's regions as they are now. Plan with their ranges: the regions themselves may split or move.
    pub async fn regions(&self, table: &TableName) -> Result<Vec<Region>> {
        let mut retry = self.retry();
        loop {
            self.shared.regions.forget(table);
            match self.region_map(table).await {
                Ok(map) => return Ok(map.0.clone()),
                Err(error) => retry.after(error).await?,
            }
        }
    }

    /// Readies the next attempt at a table's regions, unless there should be none.
    pub(crate) async fn recover(&self, table: &TableName, retry: &mut Retry<'_>, error: Error) -> Result<()> {
        // On 1.x, the regions of a disabled table look like ones that are on the move.
        if error.is_remote("NotServingRegionException")
            && retry.has_waited()
            && zookeeper::says_disabled(&self.config, table).await
        {
            return Err(Error::Disabled(table.clone()));
        }
        retry.after(error).await?;
        self.shared.regions.forget(table);
        Ok(())
    }

    /// One attempt; the caller retries.
    pub(crate) async fn region_map(&self, table: &TableName) -> Result<Arc<RegionMap>> {
        let cache = &self.shared.regions;
        let cached = || lock(&cache.tables).get(table).cloned();
        if let Some(map) = cached() {
            return Ok(map);
        }
        let _loading = cache.loading.lock().await;
        if let Some(map) = cached() {
            return Ok(map);
        }
        // The row named after the table holds its state on 2.x. A region's row is `table,start,id`.
        let state_row = table.to_string().into_bytes();
        let range = KeyRange { end: KeyRange::prefix(&[&state_row[..], b","].concat()).end, start: state_row };
        let map = Arc::new(parse_meta(table, &self.read_meta(range).await?)?);
        lock(&cache.tables).insert(table.clone(), map.clone());
        Ok(map)
    }

    pub(crate) async fn reach_meta(&self) -> Result<()> {
        let mut retry = self.retry();
        while let Err(error) = self.read_meta(KeyRange::only(b"hbase:meta")).await {
            retry.after(error).await?;
        }
        Ok(())
    }

    async fn read_meta(&self, range: KeyRange) -> Result<Vec<Rows>> {
        // Put back only after a success, so that the next attempt asks ZooKeeper.
        let known = lock(&self.shared.regions.meta_server).take();
        let server = match known {
            Some(server) => server,
            None => zookeeper::look_up(&self.config).await?.meta_server?,
        };
        let meta = Region { range: KeyRange::default(), server, name: Bytes::from_static(b"hbase:meta,,1") };
        let scan = Scan { range, cache_blocks: true, ..Scan::default() };
        let mut open = RegionScan::new(self.clone(), &meta, &scan);
        let mut pages = Vec::new();
        while !open.is_done() {
            pages.push(open.next(usize::MAX).await?);
        }
        *lock(&self.shared.regions.meta_server) = Some(meta.server);
        Ok(pages)
    }
}

fn parse_meta(table: &TableName, pages: &[Rows]) -> Result<RegionMap> {
    let prefix = format!("{table},");
    let mut exists = false;
    let mut found = Vec::new();
    for (key, cells) in pages.iter().flat_map(Rows::iter) {
        let (mut info, mut server) = (None, String::new());
        for cell in cells {
            match (cell.family, cell.qualifier) {
                (b"table", b"state") if wire::TableState::decode(cell.value)?.is_disabled() => {
                    return Err(Error::Disabled(table.clone()));
                }
                (b"table", b"state") => exists = true,
                (b"info", b"regioninfo") => info = Some(decode_marked::<wire::RegionInfo>(cell.value)?),
                (b"info", b"server") => server = String::from_utf8_lossy(cell.value).into_owned(),
                _ => {}
            }
        }
        let Some(info) = info.filter(|_| key.starts_with(prefix.as_bytes())) else { continue };
        exists = true;
        if !info.offline && !info.split && info.replica_id == 0 {
            let range = KeyRange { start: info.start_key, end: info.end_key };
            found.push(Region { range, server, name: Bytes::copy_from_slice(key) });
        }
    }
    if !exists {
        return Err(Error::NoTable(table.clone()));
    }
    // A read in the middle of a split or merge can show a gap or an overlap.
    let whole = found.first().is_some_and(|first| first.range.start.is_empty())
        && found.last().is_some_and(|last| last.range.end.is_empty())
        && found.windows(2).all(|pair| !pair[0].range.end.is_empty() && pair[0].range.end == pair[1].range.start);
    if whole { Ok(RegionMap(found)) } else { Err(Error::RegionsOffline(table.clone())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_range_ends_past_trailing_ff_bytes() {
        assert_eq!(KeyRange::prefix(b"a\xFF\xFF").end, b"b");
        assert_eq!(KeyRange::prefix(b"\xFF").end, b"");
    }

    #[test]
    fn ranges_that_only_touch_share_nothing() {
        assert_eq!(KeyRange::prefix(b"a").intersect(&KeyRange::prefix(b"b")), None);
        assert_eq!(KeyRange::after(b"").intersect(&KeyRange::only(b"k")), Some(KeyRange::only(b"k")));
    }
}
