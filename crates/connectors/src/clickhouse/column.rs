//! ClickHouse's types. Its own mapping to Arrow varies by version, so values cross as plain numbers and bytes.

use std::net::{Ipv4Addr, Ipv6Addr};

use datafusion::arrow::datatypes::{DataType, Field};
use weir_core::types::{self, MAX_PRECISION, STRING};
use weir_core::{Adjust, Result, Zone, error};

use super::server::{literal, quote};
use crate::database::adjust;

#[derive(Clone)]
pub struct Column {
    pub name: String,
    /// As the server spells it.
    pub written_type: String,
    /// Without Nullable and LowCardinality.
    pub base_type: String,
    pub is_nullable: bool,
    /// `None` if weir has no type for it.
    pub data_type: Option<DataType>,
    /// MATERIALIZED, ALIAS or EPHEMERAL.
    pub is_computed: bool,
    pub in_sorting_key: bool,
    pub in_partition_key: bool,
}

impl Column {
    pub fn new(name: String, written_type: String) -> Self {
        let inside = |text: &str, wrapper: &str| {
            Some(text.strip_prefix(wrapper)?.strip_prefix('(')?.strip_suffix(')')?.to_owned())
        };
        let plain = inside(&written_type, "SimpleAggregateFunction")
            .and_then(|inner| Some(inner.split_once(", ")?.1.to_owned()));
        let plain = plain.unwrap_or(written_type.clone());
        let plain = inside(&plain, "LowCardinality").unwrap_or(plain);
        let (is_nullable, base_type) = inside(&plain, "Nullable").map_or((false, plain), |base| (true, base));
        let mut column = Self {
            name,
            written_type,
            base_type,
            is_nullable,
            data_type: None,
            is_computed: false,
            in_sorting_key: false,
            in_partition_key: false,
        };
        column.data_type = Some(match column.family() {
            "Bool" => DataType::Boolean,
            "Int8" => DataType::Int8,
            "Int16" | "UInt8" => DataType::Int16,
            "Int32" | "UInt16" => DataType::Int32,
            "Int64" | "UInt32" => DataType::Int64,
            "UInt64" => DataType::Decimal128(20, 0),
            "Float32" => DataType::Float32,
            "Float64" => DataType::Float64,
            "Decimal" if column.size(0) <= MAX_PRECISION.into() => {
                DataType::Decimal128(column.size(0) as u8, column.size(1) as i8)
            }
            "String" | "FixedString" | "Enum8" | "Enum16" | "UUID" | "IPv4" | "IPv6" => STRING,
            "Date" | "Date32" => DataType::Date32,
            "DateTime" | "DateTime64" => types::timestamp(),
            _ => return column,
        });
        column
    }

    pub fn family(&self) -> &str {
        self.base_type.split('(').next().unwrap_or_default()
    }

    /// One of the numbers in the type's brackets.
    pub fn size(&self, at: usize) -> u32 {
        self.base_type.split(['(', ',', ')']).nth(at + 1).and_then(|size| size.trim().parse().ok()).unwrap_or(0)
    }

    pub fn field(&self) -> Field {
        Field::new(&self.name, self.data_type.clone().unwrap_or(STRING), self.is_nullable)
    }

    pub fn known_type(&self) -> Result<&DataType> {
        self.data_type.as_ref().ok_or_else(|| {
            error!("column `{}` is {}, which weir cannot read or write yet", self.name, self.written_type)
                .help("leave it out")
        })
    }

    /// The type in which values cross, by Arrow's name and by ClickHouse's.
    pub fn wire_type(&self) -> Result<(DataType, String)> {
        Ok(match self.known_type()? {
            _ if self.family() == "UInt64" => (DataType::UInt64, "UInt64".to_owned()),
            DataType::Boolean => (DataType::UInt8, "UInt8".to_owned()),
            DataType::Date32 => (DataType::Int32, "Int32".to_owned()),
            DataType::Timestamp(..) => (DataType::Int64, "Int64".to_owned()),
            DataType::Decimal128(_, scale) => {
                (DataType::Decimal128(MAX_PRECISION, *scale), format!("Decimal(38, {scale})"))
            }
            &STRING | DataType::Binary => (DataType::Binary, "String".to_owned()),
            number => (number.clone(), number.to_string()),
        })
    }

    pub fn nullable_as_it(&self, base_type: &str) -> String {
        if self.is_nullable { format!("Nullable({base_type})") } else { base_type.to_owned() }
    }

    /// SQL for the stored value in its wire type.
    pub fn to_wire(&self) -> Result<String> {
        let name = quote(&self.name);
        let value = match self.family() {
            "DateTime" | "DateTime64" => format!("toUnixTimestamp64Micro(toDateTime64({name}, 6))"),
            _ => name,
        };
        Ok(format!("CAST({value}, {})", literal(self.nullable_as_it(&self.wire_type()?.1))))
    }

    /// SQL for a value of the wire type as one that the server stores unchanged.
    pub fn to_stored(&self, value: &str) -> String {
        match self.family() {
            // From a number, the server would guess whether it counts days or seconds.
            "Date" | "Date32" => format!("addDays(toDate32('1970-01-01'), {value})"),
            "DateTime" | "DateTime64" => format!("fromUnixTimestamp64Micro({value}, 'UTC')"),
            _ => value.to_owned(),
        }
    }

    /// The server would wrap or clamp a number, and make NULL of bad text.
    pub fn adjustment(&self, zone: Zone) -> Option<Adjust> {
        /// From 1900 to the end of 2299.
        const WIDE_DAYS: std::ops::Range<i64> = -25_567..120_530;
        let name = &self.base_type;
        let range =
            |least: i64, end: i128| adjust::within(name, zone, move |value| (least.into()..end).contains(&value));
        Some(match self.family() {
            _ if self.data_type == Some(DataType::Binary) && self.family() == "String" => return None,
            "UInt8" => range(0, 1 << 8),
            "UInt16" | "Date" => range(0, 1 << 16),
            "UInt32" => range(0, 1 << 32),
            "UInt64" => range(0, 1 << 64),
            "Date32" => range(WIDE_DAYS.start, WIDE_DAYS.end.into()),
            "DateTime" => adjust::time(name, zone, 0, 0..=u32::MAX.into()),
            "DateTime64" => {
                let last = (WIDE_DAYS.end * 86_400).min(i64::MAX / 10i64.pow(self.size(0).min(9))) - 1;
                adjust::time(name, zone, self.size(0), WIDE_DAYS.start * 86_400..=last)
            }
            "FixedString" => {
                let length = self.size(0) as usize;
                adjust::text(name, move |text| (text.len() <= length).then(|| text.trim_end_matches('\0').to_owned()))
            }
            "Enum8" | "Enum16" => {
                let labels = adjust::quoted_texts(name);
                adjust::text(name, move |text| labels.iter().find(|label| *label == text).cloned())
            }
            "UUID" => adjust::text(name, |text| Some(text.parse::<uuid::Uuid>().ok()?.to_string())),
            "IPv4" => adjust::text(name, |text| Some(text.parse::<Ipv4Addr>().ok()?.to_string())),
            "IPv6" => adjust::text(name, |text| {
                Some(
                    text.parse::<Ipv6Addr>()
                        .or_else(|_| text.parse().map(|short: Ipv4Addr| short.to_ipv6_mapped()))
                        .ok()?
                        .to_string(),
                )
            }),
            _ => return None,
        })
    }

    /// For a table that weir creates. A wall-clock time shows unchanged in the zone that it is read in.
    pub fn holding(field: &Field, is_nullable: bool, zone: Zone) -> Result<Self> {
        let zone = match zone.name().strip_suffix(":00").map(str::parse::<i32>) {
            Some(Ok(hours)) => format!("Etc/GMT{:+}", -hours),
            _ if zone.name().contains(':') => "UTC".to_owned(),
            _ => zone.name(),
        };
        let base = match field.data_type() {
            DataType::Boolean => "Bool".to_owned(),
            DataType::Decimal128(precision, scale) => format!("Decimal({precision}, {scale})"),
            number if types::is_number(number) => number.to_string(),
            &STRING | DataType::Binary | DataType::Null => "String".to_owned(),
            DataType::Date32 => "Date32".to_owned(),
            DataType::Timestamp(..) => format!("DateTime64(6, {})", literal(zone)),
            other => {
                return Err(error!(
                    "column `{}` is {}, which weir cannot write to ClickHouse yet",
                    field.name(),
                    types::name(other)
                ));
            }
        };
        Ok(Self::new(field.name().clone(), if is_nullable { format!("Nullable({base})") } else { base }))
    }
}
