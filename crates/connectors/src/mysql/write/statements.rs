//! The SQL that writes rows.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::DataType;
use mysql_async::Value;
use weir_core::cast::Printer;
use weir_core::{Zone, names, types};

use crate::database::predicate::{Literal, any_key};
use crate::mysql::read::MySqlTable;
use crate::mysql::server::{literal, quote};
use crate::mysql::shape::{Column, Kind};

/// The written columns, and in a row that was read back, the others after them.
pub type Row = Vec<Literal>;

pub fn literals(batch: &RecordBatch) -> Vec<Row> {
    let (mut rows, mut buffer) = (vec![Vec::with_capacity(batch.num_columns()); batch.num_rows()], String::new());
    for values in batch.columns() {
        let printer = Printer::new(values.as_ref(), Zone::UTC);
        for (at, row) in rows.iter_mut().enumerate() {
            row.push(match (printer.print(at, &mut buffer), values.data_type()) {
                (None, _) => None,
                (Some(hex), DataType::Binary) => Some(format!("x'{hex}'")),
                // Through its text, the largest FLOAT would be out of range, and a key would not match.
                (Some(float), DataType::Float32) => {
                    float.parse::<f32>().ok().map(|float| format!("{:e}", f64::from(float)))
                }
                (Some(plain), kind) if types::is_number(kind) || *kind == DataType::Boolean => Some(plain.to_owned()),
                (Some(text), _) => Some(literal(text)),
            });
        }
    }
    rows
}

pub struct Statements {
    pub table: MySqlTable,
    /// Positions among the table's columns.
    pub written: Vec<usize>,
    /// Positions in `written`.
    pub key: Option<Vec<usize>>,
    /// Whether the key has a unique index.
    pub is_enforced: bool,
}

impl Statements {
    pub fn new(table: MySqlTable, written: Vec<usize>, key: Option<Vec<usize>>) -> Self {
        let is_it = |index: &Vec<usize>| {
            key.as_ref()
                .is_some_and(|key| key.len() == index.len() && key.iter().all(|&at| index.contains(&written[at])))
        };
        let is_enforced = table.shape.keys().any(is_it);
        Self { table, written, key, is_enforced }
    }

    fn column(&self, at: usize) -> &Column {
        &self.table.shape.columns[self.written[at]]
    }

    fn name(&self, at: usize) -> String {
        quote(&self.column(at).name)
    }

    fn key_parts(&self) -> impl Iterator<Item = usize> {
        self.key.iter().flatten().copied()
    }

    fn is_text(&self, at: usize) -> bool {
        matches!(self.column(at).kind, Kind::Text { .. })
    }

    /// Makes a value of this column compare by its bytes, and not by the collation.
    fn exact(&self, at: usize, value: &str) -> String {
        if self.is_text(at) { format!("cast(convert({value} USING utf8mb4) AS BINARY)") } else { value.to_owned() }
    }

    pub fn key_text(&self, row: &Row) -> Option<String> {
        let texts = self.key_parts().filter(|&at| self.is_text(at)).map(|at| row[at].clone().unwrap_or_default());
        texts.reduce(|all, text| all + "," + &text)
    }

    pub fn describe(&self, row: &Row) -> String {
        let shown = self.key.clone().unwrap_or_else(|| (0..row.len().min(3)).collect());
        let value =
            |at: usize| row[at].as_deref().map_or("NULL".to_owned(), |value| names::quoted(value.trim_matches('\'')));
        let values = names::list(shown.into_iter().map(|at| format!("{} = {}", self.column(at).name, value(at))));
        format!("{} {values}", if self.key.is_some() { "key" } else { "row" })
    }

    pub fn clear(&self) -> String {
        format!("DELETE FROM {}", self.table.shape.name.quoted())
    }

    fn insert(&self, columns: &[usize], rows: &[Row]) -> String {
        let mut text = format!("INSERT INTO {} ({}) VALUES ", self.table.shape.name.quoted(), self.list(columns));
        for (at, row) in rows.iter().enumerate() {
            let values: Vec<_> = row.iter().map(|value| value.as_deref().unwrap_or("NULL")).collect();
            text.extend([if at == 0 { "(" } else { ",(" }, &values.join(","), ")"]);
        }
        text
    }

    fn list(&self, columns: &[usize]) -> String {
        columns.iter().map(|&at| quote(&self.table.shape.columns[at].name)).collect::<Vec<_>>().join(", ")
    }

    /// MySQL would update whichever row shares any unique value. The guard overflows unless that row has the same key.
    pub fn upsert(&self, rows: &[Row]) -> String {
        let insert = self.insert(&self.written, rows);
        let Some(first) = self.key_parts().next().filter(|_| self.is_enforced) else { return insert };
        let is_same = |at| {
            format!("{} <=> {}", self.exact(at, &self.name(at)), self.exact(at, &format!("VALUES({})", self.name(at))))
        };
        let (is_same, first) = (self.key_parts().map(is_same).collect::<Vec<_>>().join(" AND "), self.name(first));
        let others = (0..self.written.len()).filter(|at| !self.key_parts().any(|part| part == *at));
        let updates: String = others.map(|at| format!(", {0} = VALUES({0})", self.name(at))).collect();
        format!(
            "{insert} ON DUPLICATE KEY UPDATE {first} = if(exp(if({is_same}, 0, 1000)) > 0, {first}, {first}){updates}"
        )
    }

    fn with_keys(&self, rows: &[Row], column: impl Fn(usize) -> String) -> String {
        let columns: Vec<_> = self.key_parts().map(column).collect();
        any_key(&columns, rows.iter().map(|row| self.key_parts().map(|at| row[at].clone()).collect()))
    }

    /// The first condition finds the rows by the index, and the second spares those that only look alike.
    pub fn delete(&self, rows: &[Row]) -> String {
        let mut text = format!("{} WHERE {}", self.clear(), self.with_keys(rows, |at| self.name(at)));
        if self.key_parts().any(|at| self.is_text(at)) {
            text += &format!(" AND {}", self.with_keys(rows, |at| self.exact(at, &self.name(at))));
        }
        text
    }

    /// The written columns, then the others that are stored.
    fn all_columns(&self) -> Vec<usize> {
        let columns = &self.table.shape.columns;
        let others = (0..columns.len()).filter(|at| !columns[*at].is_generated && !self.written.contains(at));
        self.written.iter().copied().chain(others).collect()
    }

    pub fn select_old(&self, row: &Row) -> String {
        let condition = self.with_keys(std::slice::from_ref(row), |at| self.name(at));
        format!(
            "SELECT {} FROM {} WHERE {condition} FOR UPDATE",
            self.list(&self.all_columns()),
            self.table.shape.name.quoted()
        )
    }

    pub fn old_row(&self, selected: mysql_async::Row) -> Row {
        let values = selected.unwrap().into_iter().zip(self.all_columns());
        let spell = |(value, at): (Value, usize)| match (value, &self.table.shape.columns[at].kind) {
            (Value::NULL, _) => None,
            (Value::Float(float), _) => Some(format!("{:e}", f64::from(float))),
            (Value::Double(double), _) => Some(format!("{double:e}")),
            (Value::Bytes(digits), Kind::Decimal(..)) => Some(String::from_utf8_lossy(&digits).into_owned()),
            (value, _) => Some(value.as_sql(false)),
        };
        values.map(spell).collect()
    }

    /// The columns that are not written keep the old row's values.
    pub fn insert_over(&self, row: &Row, old: Option<&Row>) -> String {
        match old {
            Some(old) => self.insert(&self.all_columns(), &[[&row[..], &old[row.len()..]].concat()]),
            None => self.insert(&self.written, std::slice::from_ref(row)),
        }
    }
}
