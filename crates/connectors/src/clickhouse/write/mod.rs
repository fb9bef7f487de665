//! Writes rows in the way that the table's engine needs.

mod editor;
mod sink;

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch, UInt8Array};
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::DataType;
use weir_core::cast::Printer;
use weir_core::{Result, Zone, error};

pub use self::sink::ClickHouseSink;
use super::column::Column;
use super::read::ClickHouseTable;
use super::server::{Server, literal, quote};
use super::shape::{Merging, Shape};
use super::version::Versions;
use crate::database::predicate::any_key;

/// How a key's old row is made to go.
#[derive(Clone, Copy, PartialEq)]
enum Removal {
    /// By a newer row that says it is deleted.
    Marker,
    /// By its copy with the opposite sign, which the server makes, so that a repeated write cancels nothing twice.
    Cancel,
    /// By a lightweight DELETE, which works for every MergeTree and costs the most.
    Delete,
}

pub struct Writer {
    table: ClickHouseTable,
    server: Server,
    /// Positions among the table's columns.
    written: Vec<usize>,
    /// Positions in `written`.
    key: Option<Vec<usize>>,
    /// `None` if the table has no version column, or the query fills it.
    versions: Option<(usize, Versions)>,
}

impl Writer {
    pub fn new(table: ClickHouseTable, written: Vec<usize>, key: Option<Vec<usize>>) -> Result<Self> {
        let (Merging::Replaces { version, .. } | Merging::Collapses { version, .. }) = table.shape.merging else {
            return Ok(Self { server: Server::clone(&table.server), table, written, key, versions: None });
        };
        let own = version.filter(|at| !written.contains(at) && !table.shape.columns[*at].is_computed);
        let versions =
            own.map(|at| Versions::new(&table.shape.columns[at]).map(|versions| (at, versions))).transpose()?;
        Ok(Self { server: Server::clone(&table.server), table, written, key, versions })
    }

    fn shape(&self) -> &Shape {
        &self.table.shape
    }

    fn key_columns(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.key.iter().flatten().map(|&at| (at, &self.shape().columns[self.written[at]]))
    }

    /// Whether all such columns are in the key.
    fn key_fixes(&self, is_such: impl Fn(&Column) -> bool) -> bool {
        let in_key = |column: &Column| self.key_columns().any(|(_, part)| part.name == column.name);
        self.shape().columns.iter().filter(|column| is_such(column)).all(in_key)
    }

    /// Whether a key's next row lands where its last one did. Merges never cross partitions.
    fn stays_in_place(&self) -> bool {
        // A versioned Collapsing table also sorts by its version.
        let is_kept =
            |column: &Column| self.shape().bookkeeping().any(|at| self.shape().columns[at].name == column.name);
        self.key_fixes(|column| column.in_partition_key || column.in_sorting_key && !is_kept(column))
    }

    /// Whether the engine itself puts a new row in the place of its key's old one, if its version is no lower.
    pub fn upserts(&self) -> bool {
        matches!(self.shape().merging, Merging::Replaces { .. }) && self.stays_in_place()
    }

    /// A version that the query gives can fall, or stay as it was when a row is removed and comes back.
    fn has_foreign_versions(&self) -> bool {
        self.versions.is_none() && matches!(self.shape().merging, Merging::Replaces { version: Some(_), .. })
    }

    fn removal(&self) -> Removal {
        let is_ordered = self.versions.as_ref().is_some_and(|(at, versions)| {
            !self.shape().columns[*at].in_partition_key && (versions.rises_strictly() || self.stays_in_place())
        });
        match self.shape().merging {
            Merging::Replaces { deleted: Some(_), .. }
                if is_ordered && self.key_fixes(|column| column.in_sorting_key) =>
            {
                Removal::Marker
            }
            Merging::Collapses { .. } if self.stays_in_place() => Removal::Cancel,
            _ => Removal::Delete,
        }
    }

    pub fn check_is_local(&self, action: &str) -> Result<()> {
        let shape = self.shape();
        if shape.engine.starts_with("Replicated") || shape.engine.starts_with("Shared") || shape.engine == "Distributed"
        {
            return Err(error!("{} is a {} table, which cannot {action} yet", shape.name(), shape.engine));
        }
        Ok(())
    }

    async fn start_versions(&self) -> Result<()> {
        let Some((_, versions)) = &self.versions else { return Ok(()) };
        versions.start_above(&self.server, &self.shape().quoted()).await
    }

    fn on_wire(&self, rows: &RecordBatch, are_markers: bool) -> Result<RecordBatch> {
        let strict = CastOptions { safe: false, ..Default::default() };
        let mut columns = Vec::new();
        for (position, (values, &at)) in rows.columns().iter().zip(&self.written).enumerate() {
            let column = &self.shape().columns[at];
            columns.push((
                format!("c{position}"),
                cast_with_options(values, &column.wire_type()?.0, &strict)?,
                column.is_nullable,
            ));
        }
        let markers: ArrayRef = Arc::new(UInt8Array::from_value(are_markers.into(), rows.num_rows()));
        Ok(RecordBatch::try_from_iter_with_nullable(columns.into_iter().chain([(
            "marker".to_owned(),
            markers,
            false,
        )]))?)
    }

    /// Takes batches from `on_wire`. `table` has this one's columns.
    async fn insert(&self, table: &str, batches: &[RecordBatch]) -> Result<()> {
        let shape = self.shape();
        let (mut structure, mut values) = (vec!["marker UInt8".to_owned()], Vec::new());
        for (position, &at) in self.written.iter().enumerate() {
            let column = &shape.columns[at];
            structure.push(format!("c{position} {}", column.nullable_as_it(&column.wire_type()?.1)));
            values.push((at, column.to_stored(&format!("c{position}"))));
        }
        if let Some((at, versions)) = &self.versions {
            let (of_markers, of_rows) = versions.take()?;
            values.push((*at, versions.as_stored(&format!("if(marker, {of_markers}, {of_rows})"))));
        }
        match shape.merging {
            Merging::Replaces { deleted: Some(at), .. } if !self.written.contains(&at) => {
                values.push((at, "marker".to_owned()))
            }
            Merging::Collapses { sign, .. } if !self.written.contains(&sign) => values.push((sign, "1".to_owned())),
            _ => {}
        }
        let (names, values): (Vec<_>, Vec<_>) =
            values.into_iter().map(|(at, value)| (quote(&shape.columns[at].name), value)).unzip();
        let (names, values, structure) = (names.join(", "), values.join(", "), literal(structure.join(", ")));
        let statement =
            format!("INSERT INTO {table} ({names}) SELECT {values} FROM input({structure}) FORMAT ArrowStream");
        self.server.insert(&statement, batches).await.map_err(|error| self.table.in_table(error))
    }

    /// A condition that holds for the keys of these rows. The server reads each literal as its column's type.
    fn with_keys_of(&self, rows: &RecordBatch) -> Result<String> {
        let (mut columns, mut keys) = (Vec::new(), vec![Vec::new(); rows.num_rows()]);
        for (at, column) in self.key_columns() {
            let mut values = rows.column(at).clone();
            // As text, a time would be read in the column's zone, where it can be ambiguous.
            let is_numbered = matches!(values.data_type(), DataType::Timestamp(..) | DataType::Boolean);
            if is_numbered {
                values = datafusion::arrow::compute::cast(&values, &column.wire_type()?.0)?;
            }
            columns.push(if is_numbered { column.to_wire()? } else { quote(&column.name) });
            let (printer, mut buffer) = (Printer::new(values.as_ref(), Zone::UTC), String::new());
            for (row, key) in keys.iter_mut().enumerate() {
                let text = printer.print(row, &mut buffer);
                key.push(text.map(|text| {
                    literal(values.as_binary_opt::<i32>().map_or(text.as_bytes(), |bytes| bytes.value(row)))
                }));
            }
        }
        Ok(any_key(&columns, keys))
    }

    async fn run(&self, statement: &str) -> Result<()> {
        self.server.run(statement).await.map_err(|error| self.table.in_table(error))
    }

    /// The columns that an INSERT takes.
    fn stored_columns(&self) -> impl Iterator<Item = (usize, String)> {
        self.shape()
            .columns
            .iter()
            .enumerate()
            .filter(|(_, column)| !column.is_computed)
            .map(|(at, column)| (at, quote(&column.name)))
    }
}
