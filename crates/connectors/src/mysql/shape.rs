//! A table's columns and keys, as the server describes them.

use std::fmt;
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, Fields, Schema, SchemaRef};
use weir_core::Result;
use weir_core::types::{self, MAX_PRECISION, STRING};

use super::server::{Server, quote};
use crate::database::adjust::quoted_texts;

#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub database: String,
    pub table: String,
}

impl Name {
    pub fn quoted(&self) -> String {
        format!("{}.{}", quote(&self.database), quote(&self.table))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.database, self.table)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Integer {
        bytes: usize,
        is_unsigned: bool,
    },
    Year,
    Bit(u32),
    Float,
    Double,
    Decimal(u8, u8),
    Date,
    /// These three have the digits of a second that they keep.
    DateTime(u32),
    Timestamp(u32),
    Time(u32),
    /// A padded one drops its trailing spaces.
    Text {
        is_padded: bool,
    },
    Enum(Vec<String>),
    Set(Vec<String>),
    Json,
    Bytes {
        padded_to: usize,
    },
    /// MariaDB's UUID, INET4 and INET6, and any later type. The server prints it, so it cannot be followed.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    /// Its place in a row of the binlog, which also has the columns that this user cannot see.
    pub ordinal: usize,
    pub kind: Kind,
    /// As in CREATE TABLE.
    pub written_type: String,
    pub charset: Option<String>,
    pub is_nullable: bool,
    pub is_generated: bool,
}

#[derive(Clone, Debug)]
pub struct Shape {
    pub name: Name,
    pub columns: Vec<Column>,
    /// Each unique index whose parts are all columns, as positions in `columns`, the primary key first.
    pub unique: Vec<Vec<usize>>,
    /// Empty for a view.
    pub engine: String,
    pub estimated_rows: u64,
    pub estimated_bytes: u64,
}

impl Column {
    pub fn new(name: String, ordinal: usize, written_type: String, charset: Option<String>, is_nullable: bool) -> Self {
        let word = written_type.split(['(', ' ']).next().unwrap_or_default();
        let sizes = written_type.split(['(', ')']).nth(1).unwrap_or_default();
        let size = |at: usize| sizes.split(',').nth(at).and_then(|size| size.parse::<u32>().ok()).unwrap_or(0);
        let integer = |bytes| Kind::Integer { bytes, is_unsigned: written_type.contains("unsigned") };
        let kind = match word {
            "tinyint" => integer(1),
            "smallint" => integer(2),
            "mediumint" => integer(3),
            "int" => integer(4),
            "bigint" => integer(8),
            "year" => Kind::Year,
            "bit" => Kind::Bit(size(0)),
            "float" => Kind::Float,
            "double" => Kind::Double,
            "decimal" => Kind::Decimal(size(0) as u8, size(1) as u8),
            "date" => Kind::Date,
            "datetime" => Kind::DateTime(size(0)),
            "timestamp" => Kind::Timestamp(size(0)),
            "time" => Kind::Time(size(0)),
            "char" | "varchar" | "tinytext" | "text" | "mediumtext" | "longtext" => {
                Kind::Text { is_padded: word == "char" }
            }
            "enum" => Kind::Enum(quoted_texts(&written_type)),
            "set" => Kind::Set(quoted_texts(&written_type)),
            "json" => Kind::Json,
            "binary" => Kind::Bytes { padded_to: size(0) as usize },
            "varbinary" | "tinyblob" | "blob" | "mediumblob" | "longblob" | "vector" | "geometry" | "point"
            | "linestring" | "polygon" | "multipoint" | "multilinestring" | "multipolygon" | "geomcollection"
            | "geometrycollection" => Kind::Bytes { padded_to: 0 },
            _ => Kind::Other,
        };
        Self { name, ordinal, kind, written_type, charset, is_nullable, is_generated: false }
    }

    pub fn data_type(&self) -> DataType {
        match self.kind {
            Kind::Integer { bytes: 8, is_unsigned: true } | Kind::Bit(64) => DataType::Decimal128(20, 0),
            Kind::Integer { bytes: 8, .. } | Kind::Integer { bytes: 4, is_unsigned: true } | Kind::Bit(_) => {
                DataType::Int64
            }
            Kind::Integer { .. } | Kind::Year => DataType::Int32,
            Kind::Float => DataType::Float32,
            Kind::Double => DataType::Float64,
            Kind::Decimal(precision, scale) => DataType::Decimal128(precision.min(MAX_PRECISION), scale as i8),
            Kind::Date => DataType::Date32,
            Kind::DateTime(_) => types::TIMESTAMP_NTZ,
            Kind::Timestamp(_) => types::timestamp(),
            Kind::Bytes { .. } => DataType::Binary,
            Kind::Time(_) | Kind::Text { .. } | Kind::Enum(_) | Kind::Set(_) | Kind::Json | Kind::Other => STRING,
        }
    }

    /// A date such as 0000-00-00 reads as NULL, also in a NOT NULL column.
    pub fn field(&self) -> Field {
        Field::new(&self.name, self.data_type(), self.is_nullable || types::is_time(&self.data_type()))
    }
}

impl Shape {
    pub async fn read(server: &Server, name: Name) -> Result<Self> {
        let about = |columns: &str, view: &str, order: &str| {
            format!("SELECT {columns} FROM information_schema.{view} WHERE table_schema = ? AND table_name = ? {order}")
        };
        let of_table = || (name.database.clone(), name.table.clone());
        let described = "column_name, ordinal_position, column_type, character_set_name, is_nullable, extra";
        let rows: Vec<(String, usize, String, Option<String>, String, String)> =
            server.rows(&about(described, "columns", "ORDER BY ordinal_position"), of_table()).await?;
        let column =
            |(name, ordinal, written_type, charset, nullable, extra): (_, usize, _, _, String, String)| Column {
                is_generated: extra.contains("VIRTUAL") || extra.contains("STORED"),
                ..Column::new(name, ordinal - 1, written_type, charset, nullable == "YES")
            };
        let columns: Vec<_> = rows.into_iter().map(column).collect();

        let order = "AND non_unique = 0 ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index";
        let parts: Vec<(String, Option<String>)> =
            server.rows(&about("index_name, column_name", "statistics", order), of_table()).await?;
        let position =
            |part: &(_, Option<String>)| columns.iter().position(|column| Some(&column.name) == part.1.as_ref());
        let indexes = parts.chunk_by(|one, next| one.0 == next.0);
        let unique = indexes.filter_map(|index| index.iter().map(position).collect()).collect();

        let storage = "if(table_type = 'SYSTEM VERSIONED', table_type, engine), table_rows, data_length";
        let (engine, rows, bytes): (Option<String>, Option<u64>, Option<u64>) =
            server.rows(&about(storage, "tables", ""), of_table()).await?.pop().unwrap_or_default();
        let (estimated_rows, estimated_bytes) = (rows.unwrap_or(0), bytes.unwrap_or(0));
        Ok(Self { name, columns, unique, engine: engine.unwrap_or_default(), estimated_rows, estimated_bytes })
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(self.columns.iter().map(Column::field).collect::<Fields>()))
    }

    /// A unique index that allows NULL allows it many times, so it is no key.
    pub fn keys(&self) -> impl Iterator<Item = &Vec<usize>> {
        self.unique.iter().filter(|index| index.iter().all(|&at| !self.columns[at].is_nullable))
    }

    /// Without the estimates, which change by themselves.
    pub fn layout(&self) -> String {
        format!("{} {:?} {:?} {}", self.name, self.columns, self.unique, self.engine)
    }
}
