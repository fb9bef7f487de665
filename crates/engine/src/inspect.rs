//! SHOW and DESCRIBE, with Spark's columns.

use std::collections::BTreeMap;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, StringViewArray};
use datafusion::arrow::datatypes::{Field, Fields, Schema};
use futures::StreamExt;
use weir_core::{Result, types};
use weir_sql::{Home, Name};

use crate::Outcome;
use crate::catalog::Catalog;

pub fn rows<const WIDTH: usize>(names: [&str; WIDTH], rows: Vec<[String; WIDTH]>) -> Result<Outcome> {
    let columns: Fields = names.iter().map(|name| Field::new(*name, types::STRING, true)).collect();
    let column = |at: usize| Arc::new(StringViewArray::from_iter_values(rows.iter().map(|row| &row[at]))) as ArrayRef;
    let batch = RecordBatch::try_new(Arc::new(Schema::new(columns.clone())), (0..WIDTH).map(column).collect())?;
    Ok(Outcome::Rows { columns, batches: futures::stream::iter([Ok(batch)]).boxed() })
}

fn place(catalog: &Catalog, name: Option<&Name>) -> Result<Home> {
    catalog.place(&catalog.home, name.map_or(&[], |name| &name.parts))
}

pub async fn databases(catalog: &Catalog, within: Option<&Name>) -> Result<Outcome> {
    let connection = catalog.connections.get(&place(catalog, within)?.connection).await?;
    rows(["namespace"], connection.databases().await?.into_iter().map(|name| [name]).collect())
}

pub async fn tables(catalog: &Catalog, within: Option<&Name>) -> Result<Outcome> {
    let place = place(catalog, within)?;
    let stored = catalog.connections.get(&place.connection).await?.tables(place.database.as_deref()).await?;
    let mut all: BTreeMap<_, _> = stored.into_iter().map(|name| (name, false)).collect();
    all.extend(catalog.declared_names(&place).chain(catalog.views.keys()).map(|name| (name.clone(), true)));
    let namespace = place.database.as_deref().unwrap_or("default");
    let row = |(name, is_temporary): (String, bool)| [namespace.to_owned(), name, is_temporary.to_string()];
    rows(["namespace", "tableName", "isTemporary"], all.into_iter().map(row).collect())
}

pub async fn describe(catalog: &Catalog, name: &[String]) -> Result<Outcome> {
    let row = |field: &Field, comment: Option<String>| {
        [field.name().clone(), types::name(field.data_type()).to_lowercase(), comment.unwrap_or_default()]
    };
    let described = match catalog.view(name) {
        Some(view) => catalog.bind(view.clone()).await?.columns.iter().map(|field| row(field, None)).collect(),
        None => {
            let table = catalog.table_with_all_columns(&catalog.id(&catalog.home, name)?).await?;
            let (schema, key) = (table.provider().schema(), table.keys().into_iter().next().unwrap_or_default());
            let comment = |at, field: &Field| key.contains(field.name()).then(|| "key".to_owned()).or(table.alias(at));
            schema.fields().iter().enumerate().map(|(at, field)| row(field, comment(at, field))).collect()
        }
    };
    rows(["col_name", "data_type", "comment"], described)
}
