use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use datafusion::physical_plan::ExecutionPlan;
use weir_core::lock;

/// How far the current statement has come, for whoever cares to look.
#[derive(Default)]
pub struct Progress {
    activity: Mutex<String>,
    plan: Mutex<Option<Arc<dyn ExecutionPlan>>>,
    /// Those that no plan counts.
    rows_fed: AtomicU64,
    rows_written: AtomicU64,
}

impl Progress {
    pub fn activity(&self) -> String {
        lock(&self.activity).clone()
    }

    /// The rows that sources have delivered, after any filter that they applied themselves.
    pub fn rows_read(&self) -> u64 {
        fn of(plan: &Arc<dyn ExecutionPlan>) -> usize {
            match &plan.children()[..] {
                [] if plan.name() == "DataSourceExec" => {
                    plan.metrics().and_then(|metrics| metrics.output_rows()).unwrap_or(0)
                }
                children => children.iter().copied().map(of).sum(),
            }
        }
        lock(&self.plan).as_ref().map_or(0, of) as u64 + self.rows_fed.load(Ordering::Relaxed)
    }

    pub fn rows_written(&self) -> u64 {
        self.rows_written.load(Ordering::Relaxed)
    }

    pub(crate) fn start_statement(&self) {
        self.set_activity("planning".to_owned());
        *lock(&self.plan) = None;
        self.rows_written.store(0, Ordering::Relaxed);
    }

    pub(crate) fn set_activity(&self, activity: String) {
        *lock(&self.activity) = activity;
    }

    pub(crate) fn watch(&self, plan: &Arc<dyn ExecutionPlan>) {
        *lock(&self.plan) = Some(plan.clone());
    }

    pub(crate) fn add_read(&self, rows: usize) {
        self.rows_fed.fetch_add(rows as u64, Ordering::Relaxed);
    }

    pub(crate) fn add_written(&self, rows: usize) {
        self.rows_written.fetch_add(rows as u64, Ordering::Relaxed);
    }
}
