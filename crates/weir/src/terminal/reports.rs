//! What each statement did, or would do.

use std::time::Duration;

use indicatif::HumanCount;
use weir_core::{WriteMode, names};
use weir_engine::{InsertPreview, Lineage, Preview, Progress};
use weir_sql::Statement;

use super::{say, visible};

fn rows(count: u64) -> String {
    format!("{} {}", HumanCount(count), if count == 1 { "row" } else { "rows" })
}

pub fn insert_report(insert: &InsertPreview, progress: &Progress) -> String {
    let created =
        if insert.creates.is_empty() { String::new() } else { format!("created {}; ", names::list(&insert.creates)) };
    format!(
        "{created}{} read, {} written to {}",
        rows(progress.rows_read()),
        rows(progress.rows_written()),
        insert.table
    )
}

pub fn query_report(returned: u64, progress: &Progress) -> String {
    match progress.rows_read() {
        0 => rows(returned),
        read => format!("{} read, {} returned", rows(read), rows(returned)),
    }
}

fn say_of(statement: &Statement, text: &str) {
    let place = statement.script.place(statement.span);
    say(&visible(&format!("{}:{}: {text}", place.file, place.line())));
}

pub fn print_report(statement: &Statement, report: &str, time: Duration) {
    say_of(statement, &format!("{report} in {:.2} s", time.as_secs_f64()));
}

pub fn print_previews(statements: &[Statement], previews: &[Preview]) {
    let reads = |lineage: &Lineage| {
        if lineage.sources.is_empty() { "no table".to_owned() } else { names::list(&lineage.sources) }
    };
    for (statement, preview) in statements.iter().zip(previews) {
        let text = match preview {
            Preview::Nothing => continue,
            Preview::Query(lineage) => format!("would read {}", reads(lineage)),
            Preview::Truncate(table) => format!("would remove every row of {table}"),
            Preview::Insert(insert) => {
                let verb = match insert.mode {
                    WriteMode::Overwrite => "replace the rows of",
                    WriteMode::Into if insert.key.is_empty() => "append to",
                    WriteMode::Into => "upsert into",
                };
                let columns = names::list(insert.lineage.columns.iter().map(|column| &column.name));
                let mut text = format!("would read {} and {verb} {} ({columns})", reads(&insert.lineage), insert.table);
                text.extend((!insert.key.is_empty()).then(|| format!(" by the key {}", names::list(&insert.key))));
                text.extend(
                    (!insert.creates.is_empty()).then(|| format!("; would create {}", names::list(&insert.creates))),
                );
                text
            }
        };
        say_of(statement, &text);
    }
    say("no problem found; nothing was written");
}
