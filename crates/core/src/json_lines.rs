//! Rows as JSON lines, for files and for the terminal alike.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::DataType;

use crate::cast::Printer;
use crate::{Result, Zone, error, types};

/// An object for each row, with every column in order.
pub fn json_lines(batch: &RecordBatch, zone: Zone) -> Result<String> {
    let quote = |text: &str, out: &mut Vec<u8>| serde_json::to_writer(out, text).map_err(|error| error!("{error}"));
    let mut columns = Vec::new();
    for (field, values) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let mut label = if columns.is_empty() { b"{" } else { b"," }.to_vec();
        quote(field.name(), &mut label)?;
        label.push(b':');
        let is_bare = types::is_number(field.data_type()) || *field.data_type() == DataType::Boolean;
        columns.push((label, Printer::new(values.as_ref(), zone), is_bare));
    }
    let (mut out, mut buffer) = (Vec::new(), String::new());
    for row in 0..batch.num_rows() {
        for (label, printer, is_bare) in &columns {
            out.extend_from_slice(label);
            match printer.print(row, &mut buffer) {
                None => out.extend_from_slice(b"null"),
                Some(text) if *is_bare && !matches!(text, "NaN" | "Infinity" | "-Infinity") => {
                    out.extend_from_slice(text.as_bytes())
                }
                Some(text) => quote(text, &mut out)?,
            }
        }
        out.extend_from_slice(b"}\n");
    }
    String::from_utf8(out).map_err(|error| error!("{error}"))
}
