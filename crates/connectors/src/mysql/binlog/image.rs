//! Decodes the row images of the binlog. Columns that are not in use are only stepped over.

use mysql_async::binlog::events::TableMapEvent;
use mysql_async::consts::ColumnType::{self, *};
use mysql_common::binlog::decimal::{Decimal, decimal_bin_size};
use weir_core::{Error, Result, error};

use super::json;
use crate::mysql::shape::Kind;
use crate::mysql::values::{Raw, RowsBuilder, micros};

/// How a column is stored in an image.
#[derive(Clone, Copy)]
struct Slot {
    stored: ColumnType,
    size: Size,
    /// Precision and scale, for a decimal.
    digits: (usize, usize),
    /// Its position in the builder, if it is in use.
    wanted: Option<usize>,
}

#[derive(Clone, Copy)]
enum Size {
    Fixed(usize),
    /// After a length of this many bytes.
    Prefixed(usize),
}

/// A table's columns, as one table map describes them.
pub struct Layout {
    slots: Vec<Slot>,
    is_mysql_8: bool,
}

pub fn damaged() -> Error {
    error!("a row event of the binlog is damaged")
}

impl Layout {
    pub fn new(map: &TableMapEvent, builder: &RowsBuilder, is_mysql_8: bool) -> Result<Self> {
        let slot = |at| {
            Slot::new(map, at)
                .ok_or_else(|| error!("column number {} has a type that weir cannot read from the binlog", at + 1))
        };
        let mut slots: Vec<_> = (0..map.columns_count() as usize).map(slot).collect::<Result<_>>()?;
        for (position, column) in builder.columns.iter().map(|builder| &builder.column).enumerate() {
            match slots.get_mut(column.ordinal).filter(|slot| slot.holds(&column.kind)) {
                Some(slot) => slot.wanted = Some(position),
                None => return Err(error!("in the binlog, column `{}` is no {}", column.name, column.written_type)),
            }
        }
        Ok(Self { slots, is_mysql_8 })
    }

    pub fn width(&self) -> usize {
        self.slots.len()
    }

    /// Reads one image off the front of `rest`. `present` has a bit for each column that is in it.
    pub fn decode(&self, rest: &mut &[u8], present: &[u8], builder: &mut RowsBuilder) -> Result<()> {
        let is_set = |bits: &[u8], at: usize| bits.get(at / 8).is_some_and(|byte| byte >> (at % 8) & 1 == 1);
        let count = (0..self.slots.len()).filter(|&at| is_set(present, at)).count();
        let nulls = rest.split_off(..count.div_ceil(8)).filter(|nulls| !nulls.is_empty()).ok_or_else(damaged)?;
        let mut seen = 0;
        for (at, slot) in self.slots.iter().enumerate() {
            if !is_set(present, at) {
                let Some(wanted) = slot.wanted else { continue };
                let error =
                    error!("the binlog lacks its value, since a session set binlog_row_image to MINIMAL or NOBLOB");
                return Err(builder.in_column(wanted, error));
            }
            seen += 1;
            let bytes = if is_set(nulls, seen - 1) { None } else { Some(slot.take(rest).ok_or_else(damaged)?) };
            match (slot.wanted, bytes) {
                (Some(wanted), Some(bytes)) => self.push(slot, bytes, wanted, builder)?,
                (Some(wanted), None) => builder.push(wanted, Raw::Null)?,
                (None, _) => {}
            }
        }
        builder.rows += 1;
        Ok(())
    }

    fn push(&self, slot: &Slot, bytes: &[u8], column: usize, builder: &mut RowsBuilder) -> Result<()> {
        let text;
        let value = match &builder.columns[column].column.kind {
            Kind::Integer { is_unsigned: true, .. } => Raw::Integer(little_endian(bytes).into()),
            Kind::Integer { .. } => {
                let unused = 64 - 8 * bytes.len();
                Raw::Integer((((little_endian(bytes) << unused) as i64) >> unused).into())
            }
            Kind::Year => Raw::Integer(if bytes[0] == 0 { 0 } else { 1900 + i128::from(bytes[0]) }),
            Kind::Float => Raw::Float(f32::from_bits(little_endian(bytes) as u32)),
            Kind::Double => Raw::Double(f64::from_bits(little_endian(bytes))),
            Kind::Decimal(..) => {
                text = Decimal::read_bin(bytes, slot.digits.0, slot.digits.1, true).map_err(|_| damaged())?.to_string();
                Raw::Bytes(text.as_bytes())
            }
            Kind::Date => {
                let date = little_endian(bytes) as u32;
                Raw::Date(date >> 9, date >> 5 & 15, date & 31, 0)
            }
            Kind::DateTime(_) => {
                let (year, month, day, time) =
                    packed_date(((big_endian(&bytes[..5]) - (1 << 39)) << 24) + fraction(&bytes[5..]));
                Raw::Date(year, month, day, time)
            }
            Kind::Timestamp(_) => Raw::Micros(big_endian(&bytes[..4]) * 1_000_000 + fraction(&bytes[4..])),
            Kind::Time(_) => {
                // The whole field is one number with an offset, so the fraction of a negative time counts downwards.
                let (number, bits) = (big_endian(bytes) - (1 << (8 * bytes.len() - 1)), 8 * (bytes.len() - 3));
                let fraction = (number.abs() & ((1 << bits) - 1)) * FRACTION_UNITS[bytes.len() - 3];
                Raw::Micros(packed_time(number.signum() * ((number.abs() >> bits << 24) + fraction)))
            }
            // Number 0 is the empty text that a lenient server stores for a wrong label.
            Kind::Enum(labels) => {
                let label = (little_endian(bytes) as usize).checked_sub(1).map(|at| labels.get(at).ok_or_else(damaged));
                text = label.transpose()?.cloned().unwrap_or_default();
                Raw::Text(&text)
            }
            Kind::Set(labels) => {
                let chosen = labels.iter().enumerate().filter(|(at, _)| little_endian(bytes) >> at & 1 == 1);
                text = chosen.fold(
                    String::new(),
                    |all, (_, label)| if all.is_empty() { label.clone() } else { all + "," + label },
                );
                Raw::Text(&text)
            }
            Kind::Json => {
                text = json::text(bytes, self.is_mysql_8).ok_or_else(|| builder.in_column(column, damaged()))?;
                Raw::Text(&text)
            }
            Kind::Bit(_) | Kind::Text { .. } | Kind::Bytes { .. } | Kind::Other => Raw::Bytes(bytes),
        };
        builder.push(column, value)
    }
}

impl Slot {
    fn new(map: &TableMapEvent, at: usize) -> Option<Self> {
        let stored = map.get_column_type(at).ok()??;
        let meta = map.get_column_metadata(at)?;
        let [first, second] = [0, 1].map(|at| meta.get(at).copied().map_or(0, usize::from));
        let prefix = |max_length: usize| Size::Prefixed(if max_length > 255 { 2 } else { 1 });
        let size = match stored {
            MYSQL_TYPE_TINY | MYSQL_TYPE_YEAR => Size::Fixed(1),
            MYSQL_TYPE_SHORT => Size::Fixed(2),
            MYSQL_TYPE_INT24 | MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => Size::Fixed(3),
            MYSQL_TYPE_LONG | MYSQL_TYPE_FLOAT => Size::Fixed(4),
            MYSQL_TYPE_LONGLONG | MYSQL_TYPE_DOUBLE => Size::Fixed(8),
            MYSQL_TYPE_TIME2 if first <= 6 => Size::Fixed(3 + first.div_ceil(2)),
            MYSQL_TYPE_TIMESTAMP2 if first <= 6 => Size::Fixed(4 + first.div_ceil(2)),
            MYSQL_TYPE_DATETIME2 if first <= 6 => Size::Fixed(5 + first.div_ceil(2)),
            MYSQL_TYPE_NEWDECIMAL if second <= first => Size::Fixed(decimal_bin_size(first, second)),
            MYSQL_TYPE_BIT => Size::Fixed(second + first.div_ceil(8)),
            MYSQL_TYPE_ENUM | MYSQL_TYPE_SET if second <= 8 => Size::Fixed(second),
            // Two high bits of a CHAR's length hide, inverted, in the byte of its type.
            MYSQL_TYPE_STRING => prefix(second | ((first & 0x30) ^ 0x30) << 4),
            MYSQL_TYPE_VARCHAR | MYSQL_TYPE_VAR_STRING => prefix(first | second << 8),
            MYSQL_TYPE_BLOB | MYSQL_TYPE_GEOMETRY | MYSQL_TYPE_JSON | MYSQL_TYPE_VECTOR if first <= 4 => {
                Size::Prefixed(first)
            }
            _ => return None,
        };
        Some(Self { stored, size, digits: (first, second), wanted: None })
    }

    fn holds(&self, kind: &Kind) -> bool {
        match (kind, self.stored) {
            (
                Kind::Integer { bytes, .. },
                MYSQL_TYPE_TINY | MYSQL_TYPE_SHORT | MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG | MYSQL_TYPE_LONGLONG,
            ) => {
                matches!(self.size, Size::Fixed(size) if size == *bytes)
            }
            (&Kind::Decimal(precision, scale), MYSQL_TYPE_NEWDECIMAL) => {
                self.digits == (precision.into(), scale.into())
            }
            (Kind::Text { .. } | Kind::Bytes { .. }, stored) => {
                matches!(self.size, Size::Prefixed(_)) && stored != MYSQL_TYPE_JSON
            }
            (Kind::Year, MYSQL_TYPE_YEAR)
            | (Kind::Bit(_), MYSQL_TYPE_BIT)
            | (Kind::Float, MYSQL_TYPE_FLOAT)
            | (Kind::Double, MYSQL_TYPE_DOUBLE)
            | (Kind::Date, MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE)
            | (Kind::DateTime(_), MYSQL_TYPE_DATETIME2)
            | (Kind::Timestamp(_), MYSQL_TYPE_TIMESTAMP2)
            | (Kind::Time(_), MYSQL_TYPE_TIME2)
            | (Kind::Enum(_), MYSQL_TYPE_ENUM)
            | (Kind::Set(_), MYSQL_TYPE_SET)
            | (Kind::Json, MYSQL_TYPE_JSON) => true,
            _ => false,
        }
    }

    fn take<'a>(&self, rest: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = match self.size {
            Size::Fixed(length) => length,
            Size::Prefixed(prefix) => little_endian(rest.split_off(..prefix)?) as usize,
        };
        rest.split_off(..length)
    }
}

pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

fn big_endian(bytes: &[u8]) -> i64 {
    bytes.iter().fold(0, |number, byte| number << 8 | i64::from(*byte))
}

/// The microseconds in one unit of a fraction, by the fraction's length in bytes.
const FRACTION_UNITS: [i64; 4] = [0, 10_000, 100, 1];

fn fraction(bytes: &[u8]) -> i64 {
    big_endian(bytes) * FRACTION_UNITS[bytes.len()]
}

/// MySQL's packed time has 24 bits of microseconds below 6 of seconds, 6 of minutes, and the hours.
pub fn packed_time(packed: i64) -> i64 {
    let (clock, fraction) = ((packed.unsigned_abs() >> 24) as i64, (packed.unsigned_abs() & 0xff_ffff) as i64);
    packed.signum() * (micros(clock >> 12 & 0x3ff, clock >> 6 & 63, clock & 63) + fraction)
}

/// Above a packed time with 5 bits of hours come 5 of the day, and then 13 times the year plus the month.
pub fn packed_date(packed: i64) -> (u32, u32, u32, i64) {
    let (months, day) = ((packed >> 46) as u32, (packed >> 41 & 31) as u32);
    (months / 13, months % 13, day, packed_time(packed & ((1 << 41) - 1)))
}
