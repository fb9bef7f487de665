//! What the engine and the connectors agree on: errors, options, types and their text, and the connector traits.

pub mod cast;
mod connector;
mod error;
mod json_lines;
pub mod names;
mod options;
mod scan;
mod sink;
pub mod types;
pub mod zone;

pub use connector::{Address, Connection, Connector, Declaration, Notify, Table, TableRequest};
pub use error::{Error, Place, Result};
pub use json_lines::json_lines;
pub use options::Options;
pub use scan::{BATCH_ROWS, Batches, ScanPlan, ScanRequest, Source, Split, provider};
pub use sink::{Offer, Sink, Target, WriteMode};
pub use zone::Zone;
