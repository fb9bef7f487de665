//! Plans a write to a table.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use weir_core::{Offer, Result, Table, TableRequest, Target, WriteMode, error, names};

use super::column::Column;
use super::read::ClickHouseTable;
use super::server::{Server, quote};
use super::shape::{Merging, Shape};
use super::write::{ClickHouseSink, Writer};
use crate::database;

const VERSION: &str = "_version";
const DELETED: &str = "_deleted";

pub fn plan(
    server: &Arc<Server>,
    database: &str,
    existing: Option<Shape>,
    request: &TableRequest,
    offer: &Offer,
) -> Result<Target> {
    let (mut shape, create) = match existing {
        Some(shape) => (shape, None),
        None => new_table(database, request, offer).map(|(shape, create)| (shape, Some(create)))?,
    };
    let stored = shape.schema().fields().clone();
    // Without a column list, a query may give the engine's own columns or leave them to weir.
    let ordinary = shape.columns.iter().filter(|column| !column.is_computed).count();
    let fills_itself = |at: usize| {
        shape.columns[at].is_computed || offer.columns.len() != ordinary && shape.bookkeeping().any(|kept| kept == at)
    };
    let written = database::positions(offer, &stored, fills_itself)?;
    for (&at, offered) in written.iter().zip(&offer.columns) {
        let column = &mut shape.columns[at];
        column.known_type()?;
        if column.is_computed {
            return Err(error!("ClickHouse computes the column `{}` itself", column.name).help("leave it out"));
        }
        if let (DataType::Binary, "String") | (DataType::Boolean, "UInt8") = (offered.data_type(), column.family()) {
            column.data_type = Some(offered.data_type().clone());
        }
    }

    // A query that gives signs or versions means to write several rows for a key.
    let keeps_history =
        shape.bookkeeping().any(|at| written.contains(&at)) && matches!(shape.merging, Merging::Collapses { .. });
    let enforced = if keeps_history { None } else { shape.enforced_key()? };
    let declared = database::declared_key(request.declaration.as_ref(), &stored)?;
    if let (Some(declared), Some(enforced)) = (&declared, &enforced)
        && let Some(&at) = declared.iter().find(|at| !enforced.contains(at))
    {
        return Err(error!(
            "`{}` is in the declared key but not in the sorting key, so ClickHouse would merge different rows",
            stored[at].name()
        ));
    }
    let key = declared.or(enforced).map(|key| database::key_among(&key, &written)).transpose();
    let key = key.map_err(|at| error!("the INSERT leaves out `{}`, which is in the table's key", stored[at].name()))?;

    let table = ClickHouseTable { server: server.clone(), shape: Arc::new(shape) };
    let shape = &table.shape;
    let adjustments =
        written.iter().enumerate().filter_map(|(to, &at)| Some((to, shape.columns[at].adjustment(request.zone)?)));
    let (adjustments, columns) = (adjustments.collect(), Arc::new(shape.schema().project(&written)?));
    let writer = Writer::new(table.clone(), written, key.clone())?;
    let is_staged = create.is_none() && (offer.mode == WriteMode::Overwrite || key.is_some() && !writer.upserts());
    if is_staged {
        writer.check_is_local("be overwritten or have rows deleted")?;
    }
    Ok(Target {
        identity: table.identity(),
        columns,
        adjustments,
        key,
        columns_after: stored,
        takes_new_columns: false,
        is_new: create.is_some(),
        creates: Vec::from_iter(
            create.as_ref().map(|_| format!("ClickHouse table {} as {}", shape.name(), shape.engine)),
        ),
        is_staged,
        sink: Arc::new(ClickHouseSink::new(writer, offer.mode, is_staged, create)),
    })
}

fn new_table(database: &str, request: &TableRequest, offer: &Offer) -> Result<(Shape, String)> {
    let (fields, key) = database::new_table(request.declaration.as_ref(), offer)?;
    let in_key = |at: usize| key.as_ref().is_some_and(|key| key.contains(&at));
    let column = |at: usize| {
        let is_nullable = !in_key(at) || fields[at].is_nullable() && request.declaration.is_none();
        Ok(Column { in_sorting_key: in_key(at), ..Column::holding(&fields[at], is_nullable, request.zone)? })
    };
    let mut columns: Vec<_> = (0..fields.len()).map(column).collect::<Result<_>>()?;
    let (mut engine, mut arguments, mut merging) = ("MergeTree", String::new(), Merging::Keeps);
    if key.is_some() {
        merging = Merging::Replaces { version: Some(columns.len()), deleted: Some(columns.len() + 1) };
        for (name, written_type) in [(VERSION, "UInt64"), (DELETED, "UInt8")] {
            let is_free = |name: &String| columns.iter().all(|column| !names::same(&column.name, name));
            let name = (0..).map(|marks| name.to_owned() + &"_".repeat(marks)).find(is_free).unwrap_or_default();
            columns.push(Column::new(name, written_type.to_owned()));
        }
        (engine, arguments) =
            ("ReplacingMergeTree", format!("({}, {})", columns[fields.len()].name, columns[fields.len() + 1].name));
    }
    let sorted_by = key.unwrap_or_default();
    let definitions: Vec<_> =
        columns.iter().map(|column| format!("{} {}", quote(&column.name), column.written_type)).collect();
    let order: Vec<_> = sorted_by.iter().map(|&at| quote(&columns[at].name)).collect();
    let order = if order.is_empty() { "tuple()".to_owned() } else { format!("({})", order.join(", ")) };
    let settings =
        if sorted_by.iter().any(|&at| columns[at].is_nullable) { " SETTINGS allow_nullable_key = 1" } else { "" };
    let (database, table) = (database.to_owned(), request.name.clone());
    let shape = Shape {
        database,
        table,
        uuid: String::new(),
        engine: engine.to_owned(),
        merging,
        columns,
        sorted_by,
        bytes: 0,
    };
    let create = format!(
        "CREATE TABLE {} ({}) ENGINE = {engine}{arguments} ORDER BY {order}{settings}",
        shape.quoted(),
        definitions.join(", ")
    );
    Ok((shape, create))
}
