//! INSERT: each partition of the query flows through the target's checks into the sink.

mod bound;
mod fit;
mod keys;
mod spool;

use std::sync::Arc;

use datafusion::logical_expr::{Distinct, LogicalPlan};
use futures::{StreamExt, TryStreamExt};
use tokio::task::JoinSet;
use weir_core::{Batches, Error, Result, Target, WriteMode};

pub use self::bound::{BoundInsert, InsertPreview, is_never_null};
pub use self::fit::Fitter;
use self::keys::KeyGuard;
use crate::catalog::{Catalog, TableId};
use crate::execution::{self, Execution};
use crate::unique::Uniqueness;

pub struct PlannedInsert {
    id: TableId,
    target: Target,
    pub execution: Execution,
    fitter: Arc<Fitter>,
    checks_keys: bool,
    reads_target: bool,
    preview: InsertPreview,
}

impl PlannedInsert {
    pub async fn new(insert: BoundInsert) -> Result<Self> {
        let (query, (session, lost_values)) =
            (&insert.query, execution::session(insert.catalog.connections.config.memory)?);
        let mut plan = session.optimize(&query.plan)?;
        let derived = Uniqueness::of(&plan, query).best().filter(|key| !key.is_guess && !key.columns.is_empty());
        let target =
            insert.target(derived.map(|key| Vec::from_iter(key.columns)), |at| is_never_null(&plan, at)).await?;

        // The check on keys drops repeated rows as they pass, so DISTINCT need not first gather the whole result.
        if let (LogicalPlan::Distinct(Distinct::All(rows)), Some(_)) = (&query.plan, &target.key) {
            plan = session.optimize(rows)?;
        }
        let fitter = Arc::new(insert.fitter(&target));
        Ok(Self {
            execution: Execution::of_optimized(&plan, &session, lost_values).await?,
            checks_keys: target.key.is_some()
                && !fitter.keeps_key_unique(&Uniqueness::of(&plan, query), &query.columns),
            reads_target: query.scans.values().any(|(_, table)| table.identity() == target.identity),
            preview: insert.preview(&target, target.key.as_ref()),
            id: insert.id,
            fitter,
            target,
        })
    }

    pub fn rehearse(mut self, catalog: &mut Catalog) -> InsertPreview {
        let was_written = catalog.is_written(&self.id);
        let is_fresh = self.drops_old_columns() || self.target.is_new && !was_written;
        if was_written && self.target.is_new {
            self.preview.creates.clear();
        }
        catalog.note_write(&self.id, &self.target, is_fresh, is_fresh);
        self.preview
    }

    fn drops_old_columns(&self) -> bool {
        self.preview.mode == WriteMode::Overwrite && self.target.takes_new_columns
    }

    pub async fn run(self, catalog: &mut Catalog, stop: impl Future<Output = Error>) -> Result<InsertPreview> {
        let (sink, progress) = (&self.target.sink, catalog.progress.clone());
        progress.watch(&self.execution.plan);
        catalog.forget(&self.target.identity);

        let mut writers = JoinSet::new();
        let write = async {
            let mut partitions = self.checked_partitions()?;
            if self.reads_target && !self.target.is_staged {
                // Otherwise the query could read rows that it has just written.
                progress.set_activity(format!("reading, before any write to {}", self.id));
                partitions = spool::all(partitions, &self.target.columns, &self.execution.context).await?;
            }
            progress.set_activity(format!("writing {}", self.id));
            sink.begin().await?;
            for partition in partitions {
                let (sink, progress) = (sink.clone(), progress.clone());
                writers.spawn(async move {
                    sink.write(partition.inspect_ok(move |batch| progress.add_written(batch.num_rows())).boxed()).await
                });
            }
            while let Some(ended) = writers.join_next().await {
                ended??;
            }
            Ok(())
        };
        let mut outcome = tokio::select! { outcome = write => outcome, error = stop => Err(error) };
        if outcome.is_ok() {
            progress.set_activity(format!("finishing {}", self.id));
            outcome = sink.commit().await;
        }
        if let Err(error) = outcome {
            writers.shutdown().await;
            sink.abort().await;
            return Err(match progress.rows_written() {
                rows if rows == 0 || self.target.is_staged => error,
                rows => {
                    let rerun = if self.target.key.is_some() { "completes the write" } else { "would add them again" };
                    error.help(format!(
                        "up to {rows} rows have been written to {}, and they stay; a rerun {rerun}",
                        self.id
                    ))
                }
            });
        }
        self.execution.lost_values.report(&catalog.connections.notify);
        catalog.note_write(&self.id, &self.target, self.drops_old_columns(), false);
        Ok(self.preview)
    }

    fn checked_partitions(&self) -> Result<Vec<Batches>> {
        let fitter = &self.fitter;
        let guard =
            self.checks_keys.then(|| KeyGuard::new(fitter.clone(), &self.execution.context)).transpose()?.map(Arc::new);
        let check = |partition: Batches| {
            let (fitter, guard) = (fitter.clone(), guard.clone());
            partition
                .map(move |batch| {
                    fitter
                        .fit(&batch?)
                        .and_then(|batch| guard.iter().try_fold(batch, |batch, guard| guard.admit(batch)))
                })
                .boxed()
        };
        Ok(self.execution.partitions()?.into_iter().map(check).collect())
    }
}
