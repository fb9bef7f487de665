//! One row for each key. Which of two different rows won would depend on timing, so they stop the job.

use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};

use datafusion::arrow::array::{BooleanArray, RecordBatch};
use datafusion::arrow::compute::filter_record_batch;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use weir_core::rows::RowCodec;
use weir_core::{Result, lock};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::fit::Fitter;

/// 128 bits, so that no two keys meet by chance; as bytes, so that an entry needs no padding.
type KeyHash = [u8; 16];

pub struct KeyGuard {
    fitter: Arc<Fitter>,
    keys: RowCodec,
    rows: RowCodec,
    /// The hash of the row that each key came with, in one table for each first byte of a key's hash: small tables grow
    /// without doubling the memory in use.
    seen: Mutex<Vec<foldhash::HashMap<KeyHash, u64>>>,
    memory: MemoryReservation,
}

impl KeyGuard {
    pub fn new(fitter: Arc<Fitter>, context: &TaskContext) -> Result<Self> {
        Ok(Self {
            keys: RowCodec::new(Arc::new(fitter.columns.project(&fitter.key)?))?,
            rows: RowCodec::new(fitter.columns.clone())?,
            seen: Mutex::new(vec![Default::default(); 256]),
            memory: MemoryConsumer::new("the check for repeated keys").register(context.memory_pool()),
            fitter,
        })
    }

    /// Leaves out the rows that have passed before.
    pub fn admit(&self, batch: RecordBatch) -> Result<RecordBatch> {
        let keys = self.keys.encode(batch.project(&self.fitter.key)?.columns())?;
        let rows = self.rows.encode(batch.columns())?;
        let hash = |at| (xxh3_128(keys.row(at)).to_le_bytes(), xxh3_64(rows.row(at)));
        let hashes: Vec<_> = (0..batch.num_rows()).map(hash).collect();

        let mut is_new = Vec::with_capacity(hashes.len());
        let mut seen = lock(&self.seen);
        for (position, (key, row)) in hashes.into_iter().enumerate() {
            is_new.push(match seen[usize::from(key[0])].entry(key) {
                Entry::Vacant(entry) => {
                    entry.insert(row);
                    true
                }
                Entry::Occupied(entry) if *entry.get() == row => false,
                Entry::Occupied(_) => return Err(self.fitter.clash(&batch, position)),
            });
        }
        self.memory
            .try_resize(seen.iter().map(|table| table.capacity()).sum::<usize>() * size_of::<(KeyHash, u64)>())?;
        drop(seen);
        Ok(filter_record_batch(&batch, &BooleanArray::from(is_new))?)
    }
}
