//! One row for each key. Which of two different rows won would depend on timing, so they stop the job.

use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex};

use datafusion::arrow::array::{BooleanArray, RecordBatch};
use datafusion::arrow::compute::filter_record_batch;
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::common::Column;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::logical_expr::{Expr, LogicalPlan};
use weir_core::{Result, Target, error, types};
use weir_sql::BoundQuery;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::fit::Fitter;
use crate::progress::lock;

/// 128 bits, so that no two keys meet by chance; as bytes, so that an entry needs no padding.
type KeyHash = [u8; 16];

pub struct KeyGuard {
    fitter: Arc<Fitter>,
    keys: RowConverter,
    rows: RowConverter,
    /// The hash of the row that each key came with, in one table for each first byte of a key's hash: small tables grow
    /// without doubling the memory in use.
    seen: Mutex<Vec<foldhash::HashMap<KeyHash, u64>>>,
    memory: MemoryReservation,
}

impl KeyGuard {
    pub fn new(fitter: Arc<Fitter>, context: &TaskContext) -> Result<Self> {
        let field = |at: usize| SortField::new(fitter.columns.field(at).data_type().clone());
        Ok(Self {
            keys: RowConverter::new(fitter.key.iter().copied().map(field).collect())?,
            rows: RowConverter::new((0..fitter.columns.fields().len()).map(field).collect())?,
            seen: Mutex::new(vec![Default::default(); 256]),
            memory: MemoryConsumer::new("the check for repeated keys").register(context.memory_pool()),
            fitter,
        })
    }

    /// Leaves out the rows that have passed before.
    pub fn admit(&self, batch: RecordBatch) -> Result<RecordBatch> {
        let keys = self.keys.convert_columns(batch.project(&self.fitter.key)?.columns())?;
        let rows = self.rows.convert_columns(batch.columns())?;
        let hashes: Vec<_> = keys
            .iter()
            .zip(&rows)
            .map(|(key, row)| (xxh3_128(key.data()).to_le_bytes(), xxh3_64(row.data())))
            .collect();

        let mut is_new = Vec::with_capacity(hashes.len());
        let mut seen = lock(&self.seen);
        for (position, (key, row)) in hashes.into_iter().enumerate() {
            is_new.push(match seen[usize::from(key[0])].entry(key) {
                Entry::Vacant(entry) => {
                    entry.insert(row);
                    true
                }
                Entry::Occupied(entry) if *entry.get() == row => false,
                Entry::Occupied(_) => {
                    let error = error!("the query gives two different rows for this key")
                        .help("choose one with GROUP BY or row_number(), or look for a join that matches twice");
                    return Err(self.fitter.in_row(&batch, position, error));
                }
            });
        }
        self.memory
            .try_resize(seen.iter().map(|table| table.capacity()).sum::<usize>() * size_of::<(KeyHash, u64)>())?;
        drop(seen);
        Ok(filter_record_batch(&batch, &BooleanArray::from(is_new))?)
    }
}

/// Whether the plan is sure to give each of the target's keys once.
pub fn is_unique_by(plan: &LogicalPlan, query: &BoundQuery, target: &Target) -> bool {
    let stays_distinct = |&&at: &&usize| {
        let (from, to) = (query.columns[at].data_type(), target.columns.field(at).data_type());
        from == to || from.is_integer() && (to.is_integer() || *to == types::STRING)
    };
    let outputs = plan.schema().columns();
    holds_a_key(plan, query, target.key.iter().filter(stays_distinct).map(|&at| outputs[at].clone()).collect())
}

fn holds_a_key(plan: &LogicalPlan, query: &BoundQuery, columns: Vec<Column>) -> bool {
    match plan {
        LogicalPlan::Filter(_) | LogicalPlan::Sort(_) | LogicalPlan::Limit(_) | LogicalPlan::Window(_) => {
            holds_a_key(plan.inputs()[0], query, columns)
        }
        LogicalPlan::Projection(projection) => {
            let copied = projection.expr.iter().filter_map(|expr| match expr {
                Expr::Alias(output) if columns.iter().any(|column| column.name == output.name) => {
                    output.expr.try_as_col().cloned()
                }
                _ => None,
            });
            holds_a_key(&projection.input, query, copied.collect())
        }
        LogicalPlan::Aggregate(groups) => {
            plan.schema().columns()[..groups.group_expr.len()].iter().all(|key| columns.contains(key))
        }
        LogicalPlan::TableScan(scan) => {
            let key = query.scans.get(scan.table_name.table()).map(|(_, table)| table.key()).unwrap_or_default();
            !key.is_empty()
                && key.iter().all(|part| columns.iter().any(|column| column.relation.is_some() && column.name == *part))
        }
        _ => false,
    }
}
