//! A row on which an expression fails is counted like any other: it stops the job only if it is still there when the
//! transaction ends. So a row that was mended at its source, or that a join made and took back, does no harm.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use weir_core::{Changes, Error, Result, lock};

/// Each failing row is found by halving its batch, which is too slow for a whole table of them.
const MAX_FAILING_ROWS: usize = 20_000;

#[derive(Clone, Default)]
pub struct Faults(Arc<Mutex<Counts>>);

#[derive(Default)]
struct Counts {
    by_message: BTreeMap<String, (Error, i64)>,
    rows: usize,
    fatal: Option<Error>,
}

impl Faults {
    pub fn count(&self, error: Error, weight: i64) {
        let mut counts = lock(&self.0);
        counts.rows += 1;
        if counts.rows > MAX_FAILING_ROWS {
            let error = error.help("many rows fail; once they are mended, run with --reload");
            counts.fatal.get_or_insert(error);
        } else {
            counts.by_message.entry(error.message.clone()).or_insert((error, 0)).1 += weight;
        }
    }

    /// For work that no row should be able to fail.
    pub fn unless_fatal<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| lock(&self.0).fatal.get_or_insert(error).clone()).ok()
    }

    pub fn fatal(&self) -> Result<()> {
        lock(&self.0).fatal.clone().map_or(Ok(()), Err)
    }

    /// Applies `work` to all the rows that it does not fail on.
    pub fn sparing<T>(&self, changes: &Changes, work: &impl Fn(&Changes) -> Result<T>, results: &mut Vec<T>) {
        let rows = changes.weights.len();
        if rows == 0 || self.fatal().is_err() {
            return;
        }
        match work(changes) {
            Ok(result) => results.push(result),
            Err(error) if rows == 1 => self.count(error, changes.weights[0]),
            Err(_) => {
                for half in [0..rows / 2, rows / 2..rows] {
                    let rows = changes.rows.slice(half.start, half.len());
                    self.sparing(&Changes { rows, weights: changes.weights[half].into() }, work, results);
                }
            }
        }
    }

    /// Ends a transaction.
    pub fn settle(&self) -> Result<()> {
        let Counts { by_message, fatal, .. } = std::mem::take(&mut *lock(&self.0));
        let standing = by_message.into_values().find(|(_, weight)| *weight != 0);
        fatal.or(standing.map(|(error, _)| error)).map_or(Ok(()), Err)
    }
}
