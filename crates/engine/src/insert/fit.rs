//! Gives a query's values the types of the target's columns.

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::datatypes::SchemaRef;
use weir_core::cast::{self, Misfit, Mode, Printer};
use weir_core::{Error, Result, Zone, error, names};

pub struct Fitter {
    pub table: String,
    pub columns: SchemaRef,
    pub key: Vec<usize>,
    pub zone: Zone,
}

impl Fitter {
    pub fn fit(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let columns = batch.columns().iter().enumerate().map(|(position, values)| {
            self.fit_column(position, values).map_err(|Misfit { row, error }| {
                self.in_row(batch, row, error.within(format!("column `{}`", self.columns.field(position).name())))
            })
        });
        Ok(RecordBatch::try_new(self.columns.clone(), columns.collect::<Result<_>>()?)?)
    }

    fn fit_column(&self, position: usize, values: &ArrayRef) -> Result<ArrayRef, Misfit> {
        let (column, is_key) = (self.columns.field(position), self.key.contains(&position));
        if (is_key || !column.is_nullable())
            && let Some(row) = values.logical_nulls().and_then(|nulls| nulls.iter().position(|is_valid| !is_valid))
        {
            let error = error!("{} cannot be NULL", if is_key { "a key" } else { "it" });
            return Err(Misfit {
                row,
                error: error.help("leave these rows out with WHERE, or give them a value with coalesce"),
            });
        }
        cast::cast(values, column.data_type(), Mode::Ansi, self.zone)
    }

    /// Names a row by its key or, if that is no help, by its first values.
    pub fn in_row(&self, batch: &RecordBatch, row: usize, error: Error) -> Error {
        const FIRST_VALUES: usize = 3;
        let has_key = !self.key.is_empty()
            && self.key.iter().all(|&at| batch.column(at).logical_nulls().is_none_or(|nulls| nulls.is_valid(row)));
        let shown = if has_key { self.key.clone() } else { (0..batch.num_columns().min(FIRST_VALUES)).collect() };
        let describe = |at: usize| {
            let value = Printer::new(batch.column(at).as_ref(), self.zone)
                .print(row, &mut String::new())
                .map_or("NULL".to_owned(), names::quoted);
            format!("{} = {value}", self.columns.field(at).name())
        };
        error.within(format!(
            "table {}, {} {}",
            self.table,
            if has_key { "key" } else { "row" },
            names::list(shown.into_iter().map(describe))
        ))
    }
}
