//! Prints the binlog's binary JSON exactly as the server would.

use std::fmt::Write;

use mysql_common::binlog::decimal::Decimal;
use mysql_common::binlog::jsonb::{OpaqueValue, Value};
use mysql_common::constants::ColumnType::*;
use mysql_common::io::ParseBuf;

use super::image::{packed_date, packed_time};
use crate::mysql::values::time_text;

/// The server's own limit is 100.
const MAX_DEPTH: usize = 200;

/// `None` if the bytes are no JSON. Unlike 5.7, MySQL 8 prints the double 1 as `1.0`, and escapes line ends in base64.
pub fn text(bytes: &[u8], is_mysql_8: bool) -> Option<String> {
    let mut printer = Printer { out: String::with_capacity(bytes.len()), is_mysql_8 };
    printer.value(&ParseBuf(bytes).parse(()).ok()?, 0)?;
    Some(printer.out)
}

struct Printer {
    out: String,
    is_mysql_8: bool,
}

impl Printer {
    fn value(&mut self, value: &Value, depth: usize) -> Option<()> {
        let depth = Some(depth + 1).filter(|depth| *depth <= MAX_DEPTH)?;
        match value {
            Value::Null => self.plain("null"),
            Value::Bool(value) => self.plain(value),
            Value::I16(value) => self.plain(value),
            Value::U16(value) => self.plain(value),
            Value::I32(value) => self.plain(value),
            Value::U32(value) => self.plain(value),
            Value::I64(value) => self.plain(value),
            Value::U64(value) => self.plain(value),
            Value::F64(value) => self.double(*value),
            Value::String(text) => self.string(text.str_raw()),
            Value::SmallArray(items) => self.list("[", "]", items.iter(), |this, item| this.value(&item, depth)),
            Value::LargeArray(items) => self.list("[", "]", items.iter(), |this, item| this.value(&item, depth)),
            Value::SmallObject(members) => {
                self.list("{", "}", members.iter(), |this, (key, value)| this.member(key.value_raw(), &value, depth))
            }
            Value::LargeObject(members) => {
                self.list("{", "}", members.iter(), |this, (key, value)| this.member(key.value_raw(), &value, depth))
            }
            Value::Opaque(opaque) => self.opaque(opaque),
        }
    }

    fn plain(&mut self, value: impl std::fmt::Display) -> Option<()> {
        write!(self.out, "{value}").ok()
    }

    fn string(&mut self, bytes: &[u8]) -> Option<()> {
        self.plain(serde_json::to_string(std::str::from_utf8(bytes).ok()?).ok()?)
    }

    fn member(&mut self, key: &[u8], value: &Value, depth: usize) -> Option<()> {
        self.string(key)?;
        self.plain(": ")?;
        self.value(value, depth)
    }

    fn list<Item>(
        &mut self,
        open: &str,
        close: &str,
        items: impl Iterator<Item = std::io::Result<Item>>,
        print: impl Fn(&mut Self, Item) -> Option<()>,
    ) -> Option<()> {
        self.plain(open)?;
        for (at, item) in items.enumerate() {
            self.plain(if at == 0 { "" } else { ", " })?;
            print(self, item.ok()?)?;
        }
        self.plain(close)
    }

    /// The fewest digits, with an exponent only if that spares more than 15 zeros.
    fn double(&mut self, value: f64) -> Option<()> {
        let (scientific, plain) = (format!("{value:e}"), value.to_string());
        let exponent: i32 = scientific.split_once('e')?.1.parse().ok()?;
        if exponent < -15 || exponent >= 15 && !plain.contains('.') {
            return self.plain(scientific);
        }
        let mark = if self.is_mysql_8 && !plain.contains('.') { ".0" } else { "" };
        self.plain(plain + mark)
    }

    fn opaque(&mut self, opaque: &OpaqueValue) -> Option<()> {
        let bytes = opaque.data_raw();
        let packed = || Some(i64::from_le_bytes(*bytes.first_chunk()?));
        match opaque.value_type() {
            MYSQL_TYPE_NEWDECIMAL => self.plain(Decimal::read_packed(bytes, false).ok()?),
            MYSQL_TYPE_TIME => self.plain(format_args!("\"{}\"", time_text(packed_time(packed()?), 6))),
            kind @ (MYSQL_TYPE_DATE | MYSQL_TYPE_DATETIME | MYSQL_TYPE_TIMESTAMP) => {
                let (year, month, day, time) = packed_date(packed()?);
                let time = if kind == MYSQL_TYPE_DATE { String::new() } else { format!(" {}", time_text(time, 6)) };
                self.plain(format_args!("\"{year:04}-{month:02}-{day:02}{time}\""))
            }
            kind => {
                use base64::Engine;
                let lines: Vec<_> =
                    bytes.chunks(57).map(|line| base64::prelude::BASE64_STANDARD.encode(line)).collect();
                self.plain(format_args!(
                    "\"base64:type{}:{}\"",
                    kind as u8,
                    lines.join(if self.is_mysql_8 { "\\n" } else { "\n" })
                ))
            }
        }
    }
}
