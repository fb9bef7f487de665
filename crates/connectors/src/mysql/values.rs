//! Builds Arrow columns from values. A query's and the binlog's both pass through here, so that they cannot differ.

use std::sync::Arc;

use chrono::NaiveDate;
use datafusion::arrow::array::*;
use datafusion::arrow::datatypes::{DataType, Date32Type, SchemaRef};
use mysql_async::Value;
use weir_core::types::{self, MAX_PRECISION};
use weir_core::{Error, Result, error, names, rows};

use super::charset::Charset;
use super::server::Server;
use super::shape::{Column, Kind, Shape};

pub enum Raw<'a> {
    Null,
    Integer(i128),
    Float(f32),
    Double(f64),
    /// Text in the column's character set, a decimal's digits, a BIT's bytes, or plain bytes.
    Bytes(&'a [u8]),
    Text(&'a str),
    /// Year, month and day, and the microseconds into the day.
    Date(u32, u32, u32, i64),
    /// Since 1970 for a TIMESTAMP, and signed for a TIME.
    Micros(i64),
}

impl<'a> From<&'a Value> for Raw<'a> {
    fn from(value: &'a Value) -> Self {
        match *value {
            Value::NULL => Self::Null,
            Value::Bytes(ref bytes) => Self::Bytes(bytes),
            Value::Int(number) => Self::Integer(number.into()),
            Value::UInt(number) => Self::Integer(number.into()),
            Value::Float(number) => Self::Float(number),
            Value::Double(number) => Self::Double(number),
            Value::Date(year, month, day, hours, minutes, seconds, fraction) => {
                let time = micros(hours.into(), minutes.into(), seconds.into()) + i64::from(fraction);
                Self::Date(year.into(), month.into(), day.into(), time)
            }
            Value::Time(is_negative, days, hours, minutes, seconds, fraction) => {
                let length = micros(i64::from(days) * 24 + i64::from(hours), minutes.into(), seconds.into());
                Self::Micros((length + i64::from(fraction)) * if is_negative { -1 } else { 1 })
            }
        }
    }
}

pub fn micros(hours: i64, minutes: i64, seconds: i64) -> i64 {
    ((hours * 60 + minutes) * 60 + seconds) * 1_000_000
}

/// As MySQL prints a TIME.
pub fn time_text(micros: i64, digits: u32) -> String {
    let (sign, seconds, fraction) =
        (if micros < 0 { "-" } else { "" }, micros.abs() / 1_000_000, micros.abs() % 1_000_000);
    let fraction = format!(".{fraction:06}");
    let fraction = &fraction[..if digits == 0 { 0 } else { digits.min(6) as usize + 1 }];
    format!("{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

enum Values {
    Int(Int32Builder),
    BigInt(Int64Builder),
    Float(Float32Builder),
    Double(Float64Builder),
    Decimal(Decimal128Builder),
    Date(Date32Builder),
    Timestamp(TimestampMicrosecondBuilder),
    Text(StringViewBuilder),
    Bytes(BinaryBuilder),
}

pub struct ColumnBuilder {
    pub column: Column,
    charset: Arc<Charset>,
    values: Values,
}

/// Some of a table's columns.
pub struct RowsBuilder {
    table: String,
    schema: SchemaRef,
    pub columns: Vec<ColumnBuilder>,
    pub rows: usize,
    /// Of text and bytes.
    pub bytes: usize,
}

impl RowsBuilder {
    /// Keeps a batch of large values far from the 2 GiB that Arrow's offsets reach.
    const FULL_BYTES: usize = 16 << 20;

    pub async fn new(server: &Server, shape: &Shape, positions: &[usize]) -> Result<Self> {
        let mut columns = Vec::new();
        for column in positions.iter().map(|&at| shape.columns[at].clone()) {
            let values = match column.data_type() {
                DataType::Int32 => Values::Int(Default::default()),
                DataType::Int64 => Values::BigInt(Default::default()),
                DataType::Float32 => Values::Float(Default::default()),
                DataType::Float64 => Values::Double(Default::default()),
                decimal @ DataType::Decimal128(..) => Values::Decimal(Decimal128Builder::new().with_data_type(decimal)),
                DataType::Date32 => Values::Date(Default::default()),
                time @ DataType::Timestamp(..) => {
                    Values::Timestamp(TimestampMicrosecondBuilder::new().with_data_type(time))
                }
                DataType::Binary => Values::Bytes(Default::default()),
                _ => Values::Text(Default::default()),
            };
            let charset = column.charset.as_deref().filter(|name| *name != "binary").unwrap_or("utf8mb4");
            columns.push(ColumnBuilder { charset: server.charset(charset).await?, column, values });
        }
        let schema = Arc::new(shape.schema().project(positions)?);
        Ok(Self { table: shape.name.to_string(), schema, columns, rows: 0, bytes: 0 })
    }

    pub fn is_full(&self) -> bool {
        self.rows >= weir_core::BATCH_ROWS || self.bytes >= Self::FULL_BYTES
    }

    pub fn push(&mut self, column: usize, value: Raw) -> Result<()> {
        self.bytes += match value {
            Raw::Bytes(bytes) => bytes.len(),
            Raw::Text(text) => text.len(),
            _ => 0,
        };
        self.columns[column].push(value).map_err(|error| self.in_column(column, error))
    }

    pub fn in_column(&self, column: usize, error: Error) -> Error {
        error.within(format!("table {}, column `{}`", self.table, self.columns[column].column.name))
    }

    pub fn finish(&mut self) -> Result<RecordBatch> {
        self.bytes = 0;
        let columns = self.columns.iter_mut().map(|column| column.builder().finish()).collect();
        rows::batch(self.schema.clone(), columns, std::mem::take(&mut self.rows))
            .map_err(|error| error.within(&self.table))
    }
}

impl ColumnBuilder {
    fn builder(&mut self) -> &mut dyn ArrayBuilder {
        match &mut self.values {
            Values::Int(values) => values,
            Values::BigInt(values) => values,
            Values::Float(values) => values,
            Values::Double(values) => values,
            Values::Decimal(values) => values,
            Values::Date(values) => values,
            Values::Timestamp(values) => values,
            Values::Text(values) => values,
            Values::Bytes(values) => values,
        }
    }

    fn push_null(&mut self) {
        match &mut self.values {
            Values::Int(values) => values.append_null(),
            Values::BigInt(values) => values.append_null(),
            Values::Float(values) => values.append_null(),
            Values::Double(values) => values.append_null(),
            Values::Decimal(values) => values.append_null(),
            Values::Date(values) => values.append_null(),
            Values::Timestamp(values) => values.append_null(),
            Values::Text(values) => values.append_null(),
            Values::Bytes(values) => values.append_null(),
        }
    }

    fn push(&mut self, value: Raw) -> Result<()> {
        let date = |year, month, day| NaiveDate::from_ymd_opt(year as i32, month, day).map(Date32Type::from_naive_date);
        match (&mut self.values, &self.column.kind, value) {
            (_, _, Raw::Null) => self.push_null(),
            (_, Kind::Bit(_), Raw::Bytes(bytes)) => {
                return self.push(Raw::Integer(bytes.iter().fold(0, |bits, byte| bits << 8 | i128::from(*byte))));
            }
            (Values::Int(values), _, Raw::Integer(number)) => values.append_value(number as i32),
            (Values::BigInt(values), _, Raw::Integer(number)) => values.append_value(number as i64),
            (Values::Decimal(values), Kind::Integer { .. } | Kind::Bit(_), Raw::Integer(number)) => {
                values.append_value(number)
            }
            (Values::Decimal(values), Kind::Decimal(_, scale), Raw::Bytes(digits)) => {
                values.append_value(decimal(digits, *scale)?)
            }
            (Values::Float(values), _, Raw::Float(number)) => values.append_value(number),
            (Values::Double(values), _, Raw::Double(number)) => values.append_value(number),
            (Values::Date(values), _, Raw::Date(year, month, day, _)) => values.append_option(date(year, month, day)),
            (Values::Timestamp(values), _, Raw::Date(year, month, day, time)) => {
                values.append_option(date(year, month, day).map(|days| i64::from(days) * micros(24, 0, 0) + time))
            }
            (Values::Timestamp(values), _, Raw::Micros(instant)) => {
                values.append_option((instant != 0).then_some(instant))
            }
            (Values::Text(values), Kind::Time(digits), Raw::Micros(time)) => {
                values.append_value(time_text(time, *digits))
            }
            (Values::Text(values), _, Raw::Text(text)) => values.append_value(text),
            (Values::Text(values), kind, Raw::Bytes(bytes)) => {
                let text = self.charset.decode(bytes).ok_or_else(|| {
                    error!(
                        "a value is not text in the character set {}",
                        self.column.charset.as_deref().unwrap_or("utf8mb4")
                    )
                    .help("mend the value, or give the column its true character set")
                })?;
                values.append_value(if *kind == (Kind::Text { is_padded: true }) {
                    text.trim_end_matches(' ')
                } else {
                    &text
                });
            }
            // The binlog drops the padding.
            (Values::Bytes(values), &Kind::Bytes { padded_to }, Raw::Bytes(bytes)) if bytes.len() < padded_to => {
                values.append_value([bytes, &vec![0; padded_to - bytes.len()]].concat())
            }
            (Values::Bytes(values), _, Raw::Bytes(bytes)) => values.append_value(bytes),
            _ => return Err(error!("the server sent a value that is no {}", self.column.written_type)),
        }
        Ok(())
    }
}

fn decimal(text: &[u8], scale: u8) -> Result<i128> {
    let fraction = text.iter().rev().position(|&sign| sign == b'.').unwrap_or(0);
    let zeros = std::iter::repeat_n(&b'0', usize::from(scale).saturating_sub(fraction));
    let mut digits = text.iter().filter(|sign| sign.is_ascii_digit()).chain(zeros);
    let number = digits.try_fold(0i128, |number, digit| number.checked_mul(10)?.checked_add((digit - b'0').into()));
    match number.filter(|number| *number < 10i128.pow(MAX_PRECISION.into()) && fraction <= scale.into()) {
        Some(number) => Ok(if text.starts_with(b"-") { -number } else { number }),
        None => {
            let widest = types::name(&DataType::Decimal128(MAX_PRECISION, scale as i8));
            Err(error!(
                "{} does not fit in {widest}, the widest that Spark has",
                names::quoted(&String::from_utf8_lossy(text))
            ))
        }
    }
}
