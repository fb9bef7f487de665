//! Reads a table with one query, which the server runs in parallel.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::{Field, SchemaRef};
use datafusion::catalog::TableProvider;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Operator;
use futures::{StreamExt, TryStreamExt, stream};
use weir_core::cast::{self, Mode};
use weir_core::{BATCH_ROWS, Batches, Result, ScanPlan, ScanRequest, Source, Split, Table, Zone, rows, types};

use super::server::{Server, literal, quote};
use super::shape::Shape;
use crate::database::predicate::{self, Dialect};

#[derive(Clone)]
pub struct ClickHouseTable {
    pub server: Arc<Server>,
    pub shape: Arc<Shape>,
}

impl ClickHouseTable {
    pub fn in_table(&self, error: weir_core::Error) -> weir_core::Error {
        error.within(format!("table {}", self.shape.name()))
    }
}

impl Table for ClickHouseTable {
    fn identity(&self) -> String {
        format!("clickhouse://{}/{}", self.server.id, self.shape.quoted())
    }

    fn provider(&self) -> Arc<dyn TableProvider> {
        weir_core::provider(Arc::new(self.clone()))
    }
}

impl Dialect for ClickHouseTable {
    fn compare(&self, name: &str, operator: Operator, value: &ScalarValue) -> Option<String> {
        let column = self.shape.columns.iter().find(|column| column.name == name && column.data_type.is_some())?;
        let value = match value {
            ScalarValue::Utf8View(Some(text)) if column.family() == "String" => literal(text),
            _ if value.data_type().is_integer() => value.to_string(),
            ScalarValue::Date32(Some(1..65_535)) => literal(value.to_string()),
            ScalarValue::TimestampMicrosecond(Some(micros @ 0..4_000_000_000_000_000), _) if column.size(0) <= 6 => {
                format!("fromUnixTimestamp64Micro(toInt64({micros}))")
            }
            _ => return None,
        };
        Some(format!("{} {operator} {value}", quote(name)))
    }

    fn quoted_column(&self, name: &str) -> Option<String> {
        Some(quote(name))
    }
}

#[async_trait]
impl Source for ClickHouseTable {
    fn schema(&self) -> SchemaRef {
        self.shape.schema()
    }

    async fn plan(&self, request: ScanRequest<'_>) -> Result<ScanPlan> {
        let list = request.columns.iter().map(|&at| self.shape.columns[at].to_wire());
        let list: Vec<_> = list.collect::<Result<_>>().map_err(|error| self.in_table(error))?;
        let mut rows = self.shape.current_rows(predicate::pushed(request.filters, self));
        rows.extend(request.limit.map(|limit| format!(" LIMIT {limit}")));
        let query = format!("SELECT {} {rows}", if list.is_empty() { "1".to_owned() } else { list.join(", ") });
        let schema = Arc::new(self.schema().project(&request.columns)?);
        let names = weir_core::names::list(schema.fields().iter().map(|field| field.name()));
        Ok(ScanPlan {
            splits: vec![Arc::new(Select { table: self.clone(), query, schema })],
            readers: 0,
            // It is stored compressed.
            bytes: self.shape.bytes * 4,
            description: format!("clickhouse [{names}] {rows}"),
        })
    }
}

struct Select {
    table: ClickHouseTable,
    query: String,
    schema: SchemaRef,
}

impl Select {
    fn convert(&self, wire: &RecordBatch) -> Result<RecordBatch> {
        let column = |(values, field): (&ArrayRef, &Arc<Field>)| {
            let converted = match field.data_type() {
                &types::STRING => cast::cast(values, &types::STRING, Mode::Ansi, Zone::UTC).map_err(Into::into),
                other => cast_with_options(values, other, &CastOptions { safe: false, ..Default::default() })
                    .map_err(Into::into),
            };
            converted.map_err(|error: weir_core::Error| error.within(format!("column `{}`", field.name())))
        };
        let columns = wire.columns().iter().zip(self.schema.fields()).map(column).collect::<Result<_>>()?;
        rows::batch(self.schema.clone(), columns, wire.num_rows())
    }
}

impl Split for Select {
    fn read(self: Arc<Self>) -> Batches {
        let table = self.table.clone();
        let batches = self.table.server.batches(self.query.clone()).map_ok(move |wire| {
            let starts = (0..wire.num_rows()).step_by(BATCH_ROWS);
            let pieces = starts.map(|start| self.convert(&wire.slice(start, BATCH_ROWS.min(wire.num_rows() - start))));
            stream::iter(pieces.collect::<Vec<_>>())
        });
        batches.try_flatten().map_err(move |error| table.in_table(error)).boxed()
    }
}
