//! All that weir prints. Rows and lineage go to standard output, and everything else to standard error.

mod errors;
mod jobs;
mod lineage;
mod reports;
mod rows;
mod status;

use std::borrow::Cow;
use std::io::{ErrorKind, Write};

pub use errors::print_error;
pub use jobs::{print_comparisons, print_statuses};
pub use lineage::{LineageFormat, print_lineage};
pub use reports::{insert_report, print_ending, print_follow_previews, print_previews, print_report, query_report};
pub use rows::{RowFormat, RowPrinter};
pub use status::Status;
use weir_core::{Result, error};

/// If nobody listens to standard error, there is nobody to tell.
pub fn say(text: &str) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Returns whether anyone still reads. That `head` has had enough is no failure.
fn write_out(bytes: &[u8]) -> Result<bool> {
    match std::io::stdout().write_all(bytes) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(error!("standard output: {error}")),
    }
}

/// Data must not steer the terminal or break a table's lines.
fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect::<String>()
        .into()
}
