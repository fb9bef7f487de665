//! Runs `tests/sql`. Under each query stands Spark's answer, as `dev/record_answers.py` wrote it. A line `--! text`
//! above a query says that weir stops there on purpose, with that text in its message.

use std::fs;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use futures::TryStreamExt;
use weir_core::cast::Printer;
use weir_core::{Result, Zone, types};
use weir_engine::{Config, Connections, Outcome, Overrides, Session};
use weir_sql::{Script, parse};

use crate::support::root;

#[derive(Default)]
pub struct Case {
    pub line: usize,
    pub statement: String,
    pub refusal: Option<String>,
    pub answer: Vec<String>,
}

pub fn cases(text: &str) -> Vec<Case> {
    let (mut all, mut next) = (Vec::<Case>::new(), Case::default());
    for (line, text) in (1..).zip(text.lines()) {
        if let Some(row) = text.strip_prefix("--> ") {
            all.last_mut().unwrap().answer.push(row.to_owned());
        } else if let Some(refusal) = text.strip_prefix("--! ") {
            next.refusal = Some(refusal.to_owned());
        } else {
            next.statement += &format!("{text}\n");
            if text.ends_with(';') {
                all.push(Case { line, ..std::mem::take(&mut next) });
            }
        }
    }
    all
}

fn spell(text: String) -> String {
    if !text.contains(char::is_control) && text.trim() == text && !text.is_empty() {
        return text;
    }
    format!(
        "'{}'",
        text.chars().map(|c| if c.is_control() { format!("<{}>", c as u32) } else { c.into() }).collect::<String>()
    )
}

pub fn spelled_rows(batch: &RecordBatch, zone: Zone) -> Vec<String> {
    let printers: Vec<_> = batch.columns().iter().map(|column| Printer::new(column.as_ref(), zone)).collect();
    let spelled = |row| printers.iter().map(|printer| spell(printer.text(row))).collect::<Vec<_>>().join(" | ");
    (0..batch.num_rows()).map(spelled).collect()
}

async fn answer(session: &mut Session, text: &str) -> Result<Vec<String>> {
    let [statement] = &parse(&Script::new("case", text.as_bytes(), &Default::default())?)?[..] else {
        panic!("not one statement: {text}")
    };
    let Outcome::Rows { columns, mut batches } = session.execute(statement, std::future::pending()).await? else {
        return Ok(Vec::new());
    };
    let mut rows = Vec::new();
    while let Some(batch) = batches.try_next().await? {
        rows.extend(spelled_rows(&batch, session.zone()));
    }
    if !text.contains("ORDER BY") {
        rows.sort();
    }
    rows.insert(
        0,
        columns.iter().map(|column| types::name(column.data_type()).to_lowercase()).collect::<Vec<_>>().join(" | "),
    );
    Ok(rows)
}

#[tokio::test(flavor = "multi_thread")]
async fn answers_are_sparks() {
    let (mut differences, mut compared) = (Vec::new(), 0);
    for file in fs::read_dir(root().join("tests/sql")).unwrap().map(|entry| entry.unwrap().path()) {
        let config =
            Config::load(Overrides { timezone: Some("Asia/Shanghai".into()), ..Default::default() }, None).unwrap();
        let mut session =
            Session::new(Connections::new(config, weir_connectors::all(), Arc::new(drop)), Arc::default());
        for case in cases(&fs::read_to_string(&file).unwrap()) {
            compared += usize::from(!case.answer.is_empty());
            let difference = match (answer(&mut session, &case.statement).await, &case.refusal) {
                (Ok(rows), None) if rows == case.answer => continue,
                (Err(_), None) if case.answer == ["error"] => continue,
                (Err(error), Some(refusal)) if error.message.contains(refusal) => continue,
                (Err(error), _) => error.message,
                (Ok(rows), _) => {
                    let only = |these: &[String], those: &[String]| {
                        these.iter().filter(|row| !those.contains(row)).cloned().collect::<Vec<_>>()
                    };
                    format!("only Spark: {:#?}\nonly weir: {:#?}", only(&case.answer, &rows), only(&rows, &case.answer))
                }
            };
            differences.push(format!("{}:{}: {}\n{difference}", file.display(), case.line, case.statement.trim()));
        }
    }
    assert!(compared > 0);
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}
