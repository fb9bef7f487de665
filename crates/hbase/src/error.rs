use std::time::Duration;

use crate::TableName;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("ZooKeeper at {quorum}: {reason}")]
    ZooKeeper { quorum: String, reason: String },
    #[error("ZooKeeper has no node {0}, so HBase is not running or keeps its nodes under another parent")]
    NoNode(String),
    #[error("server {server}: {reason}")]
    Network { server: String, reason: String },
    /// An exception that a server threw. `class` is its Java name without the package.
    #[error("{class}: {message}")]
    Remote { class: String, message: String, do_not_retry: bool },
    #[error("table {0} does not exist")]
    NoTable(TableName),
    #[error("table {0} is disabled")]
    Disabled(TableName),
    #[error("some regions of table {0} are not online")]
    RegionsOffline(TableName),
    #[error("{0}")]
    Invalid(String),
    #[error("the server's answer makes no sense: {0}")]
    Protocol(String),
    #[error("{cause} (tried for {} s)", waited.as_secs())]
    GaveUp { cause: Box<Error>, waited: Duration },
}

impl Error {
    /// `report` is a stack trace or a message; its first line says what happened.
    pub(crate) fn remote(class: &str, report: &str, do_not_retry: bool) -> Self {
        let line = report.lines().next().unwrap_or_default();
        Self::Remote {
            class: class.rsplit('.').next().unwrap_or(class).to_owned(),
            message: line.trim_start_matches(class).trim_start_matches([':', ' ']).to_owned(),
            do_not_retry,
        }
    }

    pub(crate) fn is_remote(&self, name: &str) -> bool {
        matches!(self, Self::Remote { class, .. } if class == name)
    }
}

impl From<prost::DecodeError> for Error {
    fn from(error: prost::DecodeError) -> Self {
        Self::Protocol(error.to_string())
    }
}
