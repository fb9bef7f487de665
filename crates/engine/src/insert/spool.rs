//! Runs a query to its end before anything reads its rows, which wait in temporary files.

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::SpillManager;
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, SpillMetrics};
use futures::{StreamExt, TryStreamExt};
use tokio::task::JoinSet;
use weir_core::{Batches, Result};

pub async fn all(partitions: Vec<Batches>, schema: &SchemaRef, context: &TaskContext) -> Result<Vec<Batches>> {
    let files =
        SpillManager::new(context.runtime_env(), SpillMetrics::new(&ExecutionPlanMetricsSet::new(), 0), schema.clone());
    let mut running: JoinSet<_> = partitions.into_iter().map(|partition| one(partition, files.clone())).collect();
    let mut spooled = Vec::new();
    while let Some(ended) = running.join_next().await {
        spooled.extend(ended??);
    }
    Ok(spooled)
}

async fn one(mut partition: Batches, files: SpillManager) -> Result<Option<Batches>> {
    let mut file = files.create_in_progress_file("the rows of a query that reads its target")?;
    while let Some(batch) = partition.try_next().await? {
        file.append_batch(&batch)?;
    }
    let Some(file) = file.finish()? else { return Ok(None) };
    Ok(Some(files.read_spill_as_stream(file, None)?.err_into().boxed()))
}
