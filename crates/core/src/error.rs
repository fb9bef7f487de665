use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A cause, where it lies, and what to do about it.
#[derive(Clone, Debug)]
pub struct Error {
    pub message: String,
    pub place: Option<Box<Place>>,
    pub help: Vec<String>,
}

/// A stretch of a script or of `weir.toml`.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: String,
    pub text: Arc<str>,
    pub range: Range<usize>,
}

impl Place {
    pub fn line(&self) -> usize {
        self.text[..self.range.start].matches('\n').count() + 1
    }
}

/// Builds an [`Error`] from a format string.
#[macro_export]
macro_rules! error {
    ($($format:tt)*) => { $crate::Error::new(format!($($format)*)) };
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, help: Vec::new() }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// Offers the known name nearest to a wrong one, if any is near.
    pub fn suggest(self, wrong: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        match crate::names::nearest(wrong, known) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// The first place given stays, since inner code knows it best.
    pub fn at(mut self, place: Place) -> Self {
        self.place.get_or_insert_with(|| Box::new(place));
        self
    }

    /// Puts what was being worked on in front of the message.
    pub fn within(mut self, subject: impl fmt::Display) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        Self::External(Box::new(error))
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        match error.find_root() {
            DataFusionError::External(inner) => {
                inner.downcast_ref::<Self>().cloned().unwrap_or_else(|| Self::new(inner.to_string()))
            }
            DataFusionError::ResourcesExhausted(detail) => {
                Self::new(format!("out of memory: {detail}")).help("allow more with --memory")
            }
            root => Self::new(root.message()),
        }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::new(format!("a fault in weir: {error}"))
    }
}
