//! Time zones, named and applied as Java does.

use std::str::FromStr;

use chrono::{DateTime, NaiveDateTime, Offset, TimeDelta, TimeZone};
use datafusion::arrow::array::timezone::Tz;

use crate::{Error, error};

/// Java's three-letter names, with Java's meanings: `CST` is Chicago's, and China's is `CTT`.
const SHORT_NAMES: &str = "ACT=Australia/Darwin AET=Australia/Sydney AGT=America/Argentina/Buenos_Aires \
    ART=Africa/Cairo AST=America/Anchorage BET=America/Sao_Paulo BST=Asia/Dhaka CAT=Africa/Harare \
    CNT=America/St_Johns CST=America/Chicago CTT=Asia/Shanghai EAT=Africa/Addis_Ababa ECT=Europe/Paris EST=-05:00 \
    HST=-10:00 IET=America/Indiana/Indianapolis IST=Asia/Kolkata JST=Asia/Tokyo MIT=Pacific/Apia MST=-07:00 \
    NET=Asia/Yerevan NST=Pacific/Auckland PLT=Asia/Karachi PNT=America/Phoenix PRT=America/Puerto_Rico \
    PST=America/Los_Angeles SST=Pacific/Guadalcanal VST=Asia/Ho_Chi_Minh";

#[derive(Clone, Copy, Debug, Default)]
pub struct Zone(Option<Tz>);

impl Zone {
    pub const UTC: Self = Self(None);

    /// The zone of a time inside a text, where even an ambiguous name has to mean what it does in Spark.
    pub fn in_text(name: &str) -> Option<Self> {
        let long = SHORT_NAMES.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        long.unwrap_or(name).parse().ok()
    }

    /// Such as `Asia/Shanghai` or `+08:00`.
    pub fn name(self) -> String {
        self.0.map_or("UTC".to_owned(), |zone| zone.to_string())
    }

    /// The wall-clock time at an instant, given in microseconds since 1970.
    pub fn wall_clock(self, instant: i64) -> Option<NaiveDateTime> {
        let utc = DateTime::from_timestamp_micros(instant)?.naive_utc();
        self.0.map_or(Some(utc), |zone| utc.checked_add_offset(zone.offset_from_utc_datetime(&utc).fix()))
    }

    /// A repeated time takes its first instant. A skipped one is read with the offset from before the gap.
    pub fn instant(self, wall_clock: NaiveDateTime) -> Option<i64> {
        let Some(zone) = self.0 else { return Some(wall_clock.and_utc().timestamp_micros()) };
        let offset = match zone.offset_from_local_datetime(&wall_clock).earliest() {
            Some(offset) => offset,
            None => zone.offset_from_utc_datetime(&wall_clock.checked_sub_signed(TimeDelta::days(1))?),
        };
        Some(wall_clock.checked_sub_offset(offset.fix())?.and_utc().timestamp_micros())
    }
}

/// Arrow's zones can be told apart only by name.
impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl FromStr for Zone {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let offset = ["UTC", "GMT", "UT"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        if name == "Z" || offset.is_empty() && !name.is_empty() {
            return Ok(Self::UTC);
        }
        let spelled_out = match offset.split_at_checked(1) {
            Some((sign @ ("+" | "-"), digits)) if digits.len() != 4 || digits.contains(':') => {
                let (hours, minutes) = digits.split_once(':').unwrap_or((digits, "0"));
                (!hours.is_empty() && !minutes.is_empty()).then(|| format!("{sign}{hours:0>2}:{minutes:0>2}"))
            }
            Some(("+" | "-", _)) => Some(offset.to_owned()),
            _ => Some(name.to_owned()),
        };
        let zone = spelled_out.and_then(|name| name.parse().ok());
        zone.map(|zone| Self(Some(zone))).ok_or_else(|| {
            error!("unknown time zone '{name}'").help("write a name like Asia/Shanghai, or an offset like +08:00")
        })
    }
}
