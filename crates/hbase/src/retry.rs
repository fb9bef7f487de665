//! The one place that decides whether a failure passes, and how long to wait for it.

use std::time::{Duration, Instant};

use crate::{Config, Error, Result};

/// Marked do-not-retry, which holds for the scanner that met them but not for a new one.
const ENDS_A_SCANNER: [&str; 4] =
    ["UnknownScannerException", "ScannerResetException", "OutOfOrderScannerNextException", "LeaseException"];

/// Exceptions inside a batch's answer carry no do-not-retry mark, so the lasting ones are known by name.
const LASTING: [&str; 10] = [
    "AccessDeniedException",
    "ConstraintException",
    "DoNotRetryIOException",
    "FailedSanityCheckException",
    "FatalConnectionException",
    "IllegalArgumentException",
    "NamespaceNotFoundException",
    "NoSuchColumnFamilyException",
    "SpaceLimitingException",
    "TableNotFoundException",
];

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub fn passes(error: &Error) -> bool {
    match error {
        Error::ZooKeeper { .. } | Error::NoNode(_) | Error::Network { .. } | Error::RegionsOffline(_) => true,
        Error::Remote { class, do_not_retry, .. } => {
            ENDS_A_SCANNER.contains(&class.as_str()) || !(*do_not_retry || LASTING.contains(&class.as_str()))
        }
        Error::NoTable(_) | Error::Disabled(_) | Error::Invalid(_) | Error::Protocol(_) | Error::GaveUp { .. } => false,
    }
}

/// Paces the attempts at one step of work.
pub struct Retry<'a> {
    config: &'a Config,
    first_failure: Option<Instant>,
    pause: Duration,
}

impl<'a> Retry<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self { config, first_failure: None, pause: FIRST_PAUSE }
    }

    /// Whether the failure has outlasted the first, quick attempts.
    pub fn has_waited(&self) -> bool {
        self.pause == LONGEST_PAUSE
    }

    /// Returns when it is time for another attempt, or gives the error back if there should be none.
    pub async fn after(&mut self, error: Error) -> Result<()> {
        if !passes(&error) {
            return Err(error);
        }
        let waited = self.first_failure.get_or_insert_with(Instant::now).elapsed();
        if waited >= self.config.patience {
            return Err(Error::GaveUp { cause: Box::new(error), waited });
        }
        (self.config.on_retry)(&error, waited);
        tokio::time::sleep(self.pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        Ok(())
    }
}
