//! Plans a write to a table.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, Fields, Schema};
use mysql_async::prelude::Queryable;
use weir_core::{Adjust, Offer, Result, TableRequest, Target, WriteMode, Zone, error, names, types};

use super::read::{MySqlTable, identity};
use super::server::{Server, quote};
use super::shape::{Column, Kind, Name, Shape};
use super::write::{MySqlSink, Statements};
use crate::database::{self, adjust};

/// InnoDB's limit for a key, in characters of utf8mb4.
const KEY_CHARACTERS: usize = 700;

pub async fn plan(
    server: &Arc<Server>,
    name: Name,
    existing: Option<Shape>,
    request: &TableRequest,
    offer: &Offer,
) -> Result<Target> {
    let (shape, create) = match existing {
        Some(shape) => (shape, None),
        None => new_table(server, name, request, offer).map(|(shape, create)| (shape, Some(create)))?,
    };
    let stored = shape.schema().fields().clone();
    let written = database::positions(offer, &stored, |at| shape.columns[at].is_generated)?;
    let key = match database::declared_key(request.declaration.as_ref(), &stored)? {
        Some(key) => Some(
            database::key_among(&key, &written)
                .map_err(|at| error!("the column list leaves out `{}`, which is in the key", stored[at].name()))?,
        ),
        None => shape.keys().find_map(|key| database::key_among(key, &written).ok()),
    };
    if !shape.engine.eq_ignore_ascii_case("InnoDB") {
        return Err(error!("{} is not an InnoDB table, so a failed write could not be undone", shape.name)
            .help(format!("ALTER TABLE {} ENGINE = InnoDB;", shape.name.quoted())));
    }

    let field = |(&at, offered): (&usize, &Arc<Field>)| {
        let column = &shape.columns[at];
        let is_flag =
            *offered.data_type() == DataType::Boolean && matches!(column.kind, Kind::Integer { .. } | Kind::Bit(_));
        Field::new(&column.name, if is_flag { DataType::Boolean } else { column.data_type() }, column.is_nullable)
    };
    let columns = Arc::new(Schema::new(written.iter().zip(&offer.columns).map(field).collect::<Fields>()));
    let adjustments =
        written.iter().enumerate().filter_map(|(to, &at)| Some((to, adjustment(&shape.columns[at], request.zone)?)));
    let adjustments = adjustments.collect();
    let table = MySqlTable { server: server.clone(), shape: Arc::new(shape) };
    let statements = Statements::new(table.clone(), written, key.clone());
    if create.is_none() {
        check_privileges(server, &statements, offer.mode).await?;
    }
    Ok(Target {
        identity: identity(server, &table.shape),
        columns,
        adjustments,
        key,
        columns_after: stored,
        takes_new_columns: false,
        is_new: create.is_some(),
        creates: Vec::from_iter(create.as_ref().map(|_| format!("MySQL table {}", table.shape.name))),
        is_staged: true,
        sink: Arc::new(MySqlSink::new(statements, offer.mode, create)),
    })
}

/// The server checks them when a statement is prepared.
async fn check_privileges(server: &Server, statements: &Statements, mode: WriteMode) -> Result<()> {
    let mut connection = server.connect().await?;
    let clear = (mode == WriteMode::Overwrite).then(|| statements.clear());
    for statement in [statements.upsert(&[vec![None; statements.written.len()]])].into_iter().chain(clear) {
        connection.prep(statement).await.map_err(|error| server.failed(error))?;
    }
    Ok(())
}

/// Strict mode refuses most values that do not fit. These it would change.
fn adjustment(column: &Column, zone: Zone) -> Option<Adjust> {
    /// From the year 0 to the year 9999.
    const SECONDS: std::ops::RangeInclusive<i64> = -62_167_219_200..=253_402_300_799;
    let written = &column.written_type;
    let label = |labels: &[String], text: &str| {
        labels.iter().position(|label| label == text).or(labels.iter().position(|label| names::same(label, text)))
    };
    Some(match column.kind.clone() {
        Kind::Float | Kind::Double => adjust::finite(written),
        Kind::Year => adjust::within(written, zone, |year| year == 0 || (1901..=2155).contains(&year)),
        Kind::DateTime(digits) | Kind::Timestamp(digits) => adjust::time(written, zone, digits, SECONDS),
        Kind::Text { is_padded: true } => adjust::text(written, |text| Some(text.trim_end_matches(' ').to_owned())),
        // It would cut off spaces that are too many.
        Kind::Text { .. } => {
            adjust::at_most_characters(written, written.strip_prefix("varchar(")?.split(')').next()?.parse().ok()?)
        }
        Kind::Bytes { padded_to: length @ 1.. } => adjust::padded(length),
        // It would take a number for the position of a label.
        Kind::Enum(labels) if !written.contains('?') => {
            adjust::text(written, move |text| Some(labels[label(&labels, text)?].clone()))
        }
        Kind::Set(labels) if !written.contains('?') => adjust::text(written, move |text| {
            let chosen = text.split(',').filter(|_| !text.is_empty()).map(|member| label(&labels, member));
            let chosen: std::collections::BTreeSet<_> = chosen.collect::<Option<_>>()?;
            Some(chosen.into_iter().map(|at| labels[at].as_str()).collect::<Vec<_>>().join(","))
        }),
        _ => return None,
    })
}

/// Text compares by its bytes, as it does in the query.
fn new_table(server: &Server, name: Name, request: &TableRequest, offer: &Offer) -> Result<(Shape, String)> {
    let (fields, key) = database::new_table(request.declaration.as_ref(), offer)?;
    let is_declared = request.declaration.is_some();
    let key = key.filter(|key| is_declared || key.iter().all(|&at| !fields[at].is_nullable())).unwrap_or_default();
    let (mut columns, mut definitions) = (Vec::new(), Vec::new());
    for (at, field) in fields.iter().enumerate() {
        let length = key.contains(&at).then(|| KEY_CHARACTERS / key.len());
        let written = match field.data_type() {
            DataType::Boolean => "tinyint(1)".to_owned(),
            DataType::Int8 | DataType::Int16 | DataType::Int32 => "int".to_owned(),
            DataType::Int64 | DataType::Float32 | DataType::Float64 | DataType::Decimal128(..) | DataType::Date32 => {
                types::name(field.data_type()).to_lowercase()
            }
            DataType::Timestamp(_, None) => "datetime(6)".to_owned(),
            DataType::Timestamp(..) => "timestamp(6)".to_owned(),
            DataType::Binary => length.map_or("longblob".to_owned(), |length| format!("varbinary({length})")),
            &types::STRING | DataType::Null => {
                length.map_or("longtext".to_owned(), |length| format!("varchar({length})"))
            }
            other => {
                return Err(error!("column `{}` is {}, which MySQL cannot hold", field.name(), types::name(other)));
            }
        };
        // Without a default, 5.7 would set a NOT NULL TIMESTAMP at each update.
        let nulls = match length {
            None => "NULL",
            Some(_) if written.starts_with("timestamp") => "NOT NULL DEFAULT current_timestamp(6)",
            Some(_) => "NOT NULL",
        };
        definitions.push(format!("{} {written} {nulls}", quote(field.name())));
        columns.push(Column::new(field.name().clone(), at, written, Some("utf8mb4".to_owned()), length.is_none()));
    }
    let unique = Vec::from_iter((!key.is_empty()).then_some(key));
    let names = |key: &Vec<usize>| key.iter().map(|&at| quote(fields[at].name())).collect::<Vec<_>>().join(", ");
    definitions.extend(unique.iter().map(|key| format!("PRIMARY KEY ({})", names(key))));
    // The last one ignores spaces at the end.
    let collation = match server.is_mariadb {
        true => "utf8mb4_nopad_bin",
        false if server.version >= (8, 0, 17) => "utf8mb4_0900_bin",
        false => "utf8mb4_bin",
    };
    let create =
        format!("CREATE TABLE {} ({}) ENGINE = InnoDB COLLATE {collation}", name.quoted(), definitions.join(", "));
    Ok((Shape { name, columns, unique, engine: "InnoDB".to_owned(), estimated_rows: 0, estimated_bytes: 0 }, create))
}
