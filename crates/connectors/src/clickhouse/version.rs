//! The values of a version column, which rise from above any that the table holds.

use std::sync::Mutex;

use weir_core::{Result, error, lock};

use super::column::Column;
use super::server::{Server, literal, quote};

pub struct Versions {
    column: Column,
    most: u64,
    /// A column that is wide enough follows the clock, so that of two writers the later one wins.
    micros_a_unit: Option<u64>,
    /// The least that the next write may have.
    next: Mutex<u64>,
}

impl Versions {
    pub fn new(column: &Column) -> Result<Self> {
        let (most, micros_a_unit) = match column.family() {
            "UInt8" | "Int8" => (127, None),
            "UInt16" | "Int16" => (32_767, None),
            "Int32" => (i32::MAX as u64, None),
            "UInt32" => (u32::MAX.into(), None),
            "Int64" => (i64::MAX as u64, Some(1)),
            "UInt64" => (u64::MAX, Some(1)),
            "Date" => (u16::MAX.into(), Some(86_400_000_000)),
            "DateTime" => (u32::MAX.into(), Some(1_000_000)),
            "DateTime64" if column.size(0) <= 6 => (i64::MAX as u64, Some(10u64.pow(6 - column.size(0)))),
            _ => {
                return Err(error!(
                    "weir cannot fill the version column `{}`, which is {}",
                    column.name, column.written_type
                )
                .help("make it UInt64"));
            }
        };
        Ok(Self { column: column.clone(), most, micros_a_unit, next: Mutex::new(0) })
    }

    /// Otherwise several writes may share a version, of which the later wins within a partition.
    pub fn rises_strictly(&self) -> bool {
        self.micros_a_unit.is_none_or(|unit| unit <= 1000)
    }

    pub async fn start_above(&self, server: &Server, table: &str) -> Result<()> {
        let name = quote(&self.column.name);
        let query = format!(
            "SELECT toString(reinterpretAsUInt64(max({name}))) FROM {table} WHERE {name} > {}",
            self.as_stored("0")
        );
        let highest = server.texts(&query).await?.pop().and_then(|[highest]| highest.parse::<u64>().ok());
        *lock(&self.next) = highest.unwrap_or(0).saturating_add(1);
        Ok(())
    }

    /// One for the rows that a write removes, and one for those that it writes.
    pub fn take(&self) -> Result<(u64, u64)> {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let (mut next, step) = (lock(&self.next), u64::from(self.rises_strictly()));
        let first = (*next).max(self.micros_a_unit.map_or(0, |unit| now / unit));
        if first >= self.most - 1 {
            return Err(error!("the version column `{}` has no room above {first}", self.column.name)
                .help("make it UInt64, or empty the table"));
        }
        *next = first + 2 * step;
        Ok((first, first + step))
    }

    /// SQL that gives a number the column's type.
    pub fn as_stored(&self, number: &str) -> String {
        format!("reinterpret(toUInt64({number}), {})", literal(&self.column.base_type))
    }
}
