//! A table's columns and engine, as the server describes them.

use std::sync::Arc;

use datafusion::arrow::datatypes::{Fields, Schema, SchemaRef};
use datafusion::sql::sqlparser::dialect::ClickHouseDialect;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};
use weir_core::{Result, error};

use super::column::Column;
use super::server::{Server, literal, quote};

/// What an engine does with rows that share a sorting key. The numbers are positions among the columns.
#[derive(Clone, Copy, PartialEq)]
pub enum Merging {
    Keeps,
    Replaces {
        version: Option<usize>,
        deleted: Option<usize>,
    },
    Collapses {
        sign: usize,
        version: Option<usize>,
    },
    /// Sums or aggregates them.
    Combines,
    NotAMergeTree,
}

#[derive(Clone)]
pub struct Shape {
    pub database: String,
    pub table: String,
    /// New each time that the table is created or swapped.
    pub uuid: String,
    pub engine: String,
    pub merging: Merging,
    pub columns: Vec<Column>,
    /// The sorting key's members that are columns, and not expressions.
    pub sorted_by: Vec<usize>,
    pub bytes: u64,
}

impl Shape {
    pub async fn read(server: &Server, database: &str, table: &str) -> Result<Self> {
        let (of_database, name) = (format!("WHERE database = {}", literal(database)), literal(table));
        let described = "name, type, default_kind, toString(is_in_sorting_key), toString(is_in_partition_key)";
        let query =
            format!("SELECT {described} FROM system.columns {of_database} AND table = {name} ORDER BY position");
        let column = |[name, written_type, kind, sorts, partitions]: [String; 5]| Column {
            is_computed: !matches!(kind.as_str(), "" | "DEFAULT"),
            in_sorting_key: sorts == "1",
            in_partition_key: partitions == "1",
            ..Column::new(name, written_type)
        };
        let columns: Vec<_> = server.texts(&query).await?.into_iter().map(column).collect();

        let described = "toString(uuid), engine, engine_full, sorting_key, toString(ifNull(total_bytes, 0))";
        let found = server
            .texts(&format!("SELECT {described} FROM system.tables {of_database} AND name = {name}"))
            .await?
            .pop();
        let [uuid, engine, full, sorting_key, bytes] =
            found.ok_or_else(|| error!("the table {database}.{table} has gone"))?;
        let arguments = listed_columns(full.strip_prefix(&format!("{engine}(")).unwrap_or_default(), &columns);
        let (first, second) = (arguments.first().copied(), arguments.get(1).copied());
        let merging = match (engine.trim_start_matches("Replicated").trim_start_matches("Shared"), first) {
            ("MergeTree", _) => Merging::Keeps,
            ("ReplacingMergeTree", None)
                if engine == "ReplacingMergeTree" && full.starts_with("ReplacingMergeTree(") =>
            {
                return Err(error!("weir cannot find the version column of {database}.{table}"));
            }
            ("ReplacingMergeTree", version) => Merging::Replaces { version, deleted: second },
            ("CollapsingMergeTree" | "VersionedCollapsingMergeTree", Some(sign)) => {
                Merging::Collapses { sign, version: second }
            }
            (other, _) if other.ends_with("MergeTree") => Merging::Combines,
            _ => Merging::NotAMergeTree,
        };
        Ok(Self {
            database: database.to_owned(),
            table: table.to_owned(),
            sorted_by: listed_columns(&sorting_key, &columns),
            bytes: bytes.parse().unwrap_or(0),
            uuid,
            engine,
            merging,
            columns,
        })
    }

    pub fn name(&self) -> String {
        format!("{}.{}", self.database, self.table)
    }

    pub fn quoted(&self) -> String {
        format!("{}.{}", quote(&self.database), quote(&self.table))
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(self.columns.iter().map(Column::field).collect::<Fields>()))
    }

    /// The engine's version, deleted and sign columns.
    pub fn bookkeeping(&self) -> impl Iterator<Item = usize> + use<> {
        let columns = match self.merging {
            Merging::Replaces { version, deleted } => [version, deleted],
            Merging::Collapses { sign, version } => [Some(sign), version],
            _ => [None, None],
        };
        columns.into_iter().flatten()
    }

    /// The columns by which the engine keeps one row.
    pub fn enforced_key(&self) -> Result<Option<Vec<usize>>> {
        if !matches!(self.merging, Merging::Replaces { .. } | Merging::Collapses { .. }) {
            return Ok(None);
        }
        let is_hidden = |(at, column): &(usize, &Column)| column.in_sorting_key && !self.sorted_by.contains(at);
        if let Some((_, column)) = self.columns.iter().enumerate().find(is_hidden) {
            return Err(error!(
                "{} merges rows by an expression of `{}`, so weir cannot tell which rows would replace each other",
                self.name(),
                column.name
            )
            .help("sort the table by a column that holds the expression's value"));
        }
        Ok(Some(self.sorted_by.iter().copied().filter(|at| !self.bookkeeping().any(|kept| kept == *at)).collect()))
    }

    /// FROM and WHERE for the rows that count, as they will be once all parts are merged.
    pub fn current_rows(&self, condition: Option<String>) -> String {
        let (modifier, own) = match self.merging {
            Merging::Keeps | Merging::NotAMergeTree => ("", None),
            Merging::Collapses { sign, .. } => (" FINAL", Some(format!("{} > 0", quote(&self.columns[sign].name)))),
            Merging::Replaces { .. } | Merging::Combines => (" FINAL", None),
        };
        let filter = own.into_iter().chain(condition).reduce(|all, next| format!("{all} AND {next}"));
        format!("FROM {}{modifier}{}", self.quoted(), filter.map_or(String::new(), |filter| format!(" WHERE {filter}")))
    }
}

/// The columns among the expressions of a list, which ends at a bracket that it has not opened.
fn listed_columns(list: &str, columns: &[Column]) -> Vec<usize> {
    let (mut members, mut member, mut depth) = (Vec::new(), Vec::new(), 0);
    for token in Tokenizer::new(&ClickHouseDialect {}, list).tokenize().unwrap_or_default() {
        match token {
            Token::RParen if depth == 0 => break,
            Token::RParen => depth -= 1,
            Token::LParen => depth += 1,
            Token::Comma if depth == 0 => members.push(std::mem::take(&mut member)),
            Token::Whitespace(_) => {}
            other => member.push(other),
        }
    }
    let named = |member: Vec<Token>| {
        columns.iter().position(|column| matches!(&member[..], [Token::Word(name)] if name.value == column.name))
    };
    members.into_iter().chain([member]).filter_map(named).collect()
}
