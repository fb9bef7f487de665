//! What `SET` can change.

use weir_core::cast::Mode;
use weir_core::{Result, Zone, error};

const ANSI: &str = "spark.sql.ansi.enabled";
pub const TIME_ZONE: &str = "spark.sql.session.timeZone";

/// Starts of the names of settings that change how Spark or Hive works, and never what it answers.
const TUNING: [&str; 13] = [
    "hive.auto.convert.",
    "hive.exec.parallel",
    "hive.execution.engine",
    "hive.merge.",
    "mapred.job.",
    "mapreduce.job.",
    "spark.app.name",
    "spark.default.parallelism",
    "spark.driver.",
    "spark.executor.",
    "spark.sql.adaptive.",
    "spark.sql.autobroadcastjointhreshold",
    "spark.sql.shuffle.partitions",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub zone: Zone,
    pub ansi: bool,
}

impl Settings {
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        if name.eq_ignore_ascii_case(ANSI) {
            self.ansi = value.to_lowercase().parse().map_err(|_| error!("{ANSI} is true or false, not '{value}'"))?;
        } else if name.eq_ignore_ascii_case(TIME_ZONE) {
            self.zone = value.parse()?;
        } else if !TUNING.iter().any(|start| name.to_lowercase().starts_with(start)) {
            return Err(error!("weir does not know the setting `{name}`, which might change the result")
                .suggest(name, [ANSI, TIME_ZONE])
                .help("remove the line if the script does not depend on it"));
        }
        Ok(())
    }

    pub(crate) fn cast_mode(&self) -> Mode {
        if self.ansi { Mode::Ansi } else { Mode::Legacy }
    }
}
