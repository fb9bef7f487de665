//! INSERT: each partition of the query flows through the target's checks into the sink.

mod fit;
mod keys;
mod spool;

use std::sync::Arc;

use datafusion::arrow::datatypes::{Field, Fields};
use datafusion::logical_expr::{Distinct, LogicalPlan};
use futures::{StreamExt, TryStreamExt};
use tokio::task::JoinSet;
use weir_core::{Batches, Error, Offer, Result, Target, WriteMode, error, types};
use weir_sql::{Insert, Statement, View, can_store};

use self::fit::Fitter;
use self::keys::{KeyGuard, is_unique_by};
use crate::Lineage;
use crate::catalog::{Catalog, TableId};
use crate::execution::Execution;

pub struct InsertPreview {
    pub table: String,
    pub mode: WriteMode,
    pub key: Vec<String>,
    pub creates: Vec<String>,
    pub lineage: Lineage,
}

pub struct PlannedInsert {
    id: TableId,
    target: Target,
    pub execution: Execution,
    checks_keys: bool,
    reads_target: bool,
    preview: InsertPreview,
}

impl PlannedInsert {
    pub async fn new(catalog: &Catalog, statement: &Statement, insert: &Insert, view: Arc<View>) -> Result<Self> {
        let query = catalog.bind(view).await?;
        let at_target = |error| {
            statement.script.locate(
                error,
                insert.columns.as_ref().map_or(insert.table.span, |list| list.span.union(&insert.table.span)),
            )
        };
        let id = catalog.target_id(&insert.table.parts).map_err(at_target)?;
        let offer = offer(insert, &query.columns).map_err(at_target)?;
        let (connection, request) = catalog.request(&id).await.map_err(at_target)?;
        let target = connection.target(&request, &offer).await.map_err(at_target)?;
        check_types(&offer, target.columns.fields().iter().map(AsRef::as_ref)).map_err(at_target)?;
        if let Some(columns) = catalog.rehearsed_columns(&id) {
            let positions = offer.positions_in(columns).map_err(at_target)?;
            check_types(&offer, positions.into_iter().map(|at| columns[at].as_ref())).map_err(at_target)?;
        }

        // The check on keys drops repeated rows as they pass, so DISTINCT need not first gather the whole result.
        let plan = match &query.plan {
            LogicalPlan::Distinct(Distinct::All(rows)) if !target.key.is_empty() => rows,
            plan => plan,
        };
        let preview = InsertPreview {
            table: id.to_string(),
            mode: insert.mode,
            key: target.key.iter().map(|&at| target.columns.field(at).name().clone()).collect(),
            creates: target.creates.clone(),
            lineage: Lineage::new(&query, Some((id.to_string(), &target)), statement.script.text(insert.query_span)),
        };
        Ok(Self {
            execution: Execution::plan(plan, catalog.connections.config.memory).await?,
            checks_keys: !target.key.is_empty() && !is_unique_by(plan, &query, &target),
            reads_target: query.scans.values().any(|(_, table)| table.identity() == target.identity),
            id,
            target,
            preview,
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
            let mut partitions = self.checked_partitions(catalog)?;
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
                rows => error.help(format!(
                    "up to {rows} rows have been written to {}, and they stay; a rerun completes the write",
                    self.id
                )),
            });
        }
        self.execution.lost_values.report(&catalog.connections.notify);
        catalog.note_write(&self.id, &self.target, self.drops_old_columns(), false);
        Ok(self.preview)
    }

    fn checked_partitions(&self, catalog: &Catalog) -> Result<Vec<Batches>> {
        let fitter = Arc::new(Fitter {
            table: self.id.to_string(),
            columns: self.target.columns.clone(),
            key: self.target.key.clone(),
            zone: catalog.settings.zone,
        });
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

fn offer(insert: &Insert, given: &Fields) -> Result<Offer> {
    let columns = match &insert.columns {
        None => given.clone(),
        Some(list) if list.parts.len() == given.len() => {
            list.parts.iter().zip(given).map(|(name, field)| field.as_ref().clone().with_name(name)).collect()
        }
        Some(list) => {
            return Err(error!("the list names {} columns, but the query gives {}", list.parts.len(), given.len()));
        }
    };
    Ok(Offer { mode: insert.mode, columns, has_column_list: insert.columns.is_some() })
}

fn check_types<'a>(offer: &Offer, columns: impl Iterator<Item = &'a Field>) -> Result<()> {
    for (position, (offered, column)) in offer.columns.iter().zip(columns).enumerate() {
        if !can_store(offered.data_type(), column.data_type()) {
            let (from, to) = (types::name(offered.data_type()), types::name(column.data_type()));
            return Err(error!(
                "column `{}` is {to}, but the query's column number {} is {from}",
                column.name(),
                position + 1
            )
            .help(format!("INSERT goes by position; if the order is right, write CAST(... AS {to})")));
        }
    }
    Ok(())
}
