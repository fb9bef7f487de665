use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;
use weir_core::cast::Printer;
use weir_core::{Result, Zone, error};

use super::{Layout, Settings};

/// All that comes before the first row.
pub fn header(schema: &Schema, settings: &Settings, layout: &Layout) -> Result<String> {
    let mut text = "\n".repeat(settings.skip_rows.unwrap_or(0));
    if settings.header != Some(false) {
        let names: Vec<_> = schema.fields().iter().map(|field| field.name().clone()).collect();
        let mut output = Output::new(settings, layout);
        output.record(&names)?;
        text += &output.finish()?;
    }
    Ok(text)
}

pub fn rows(batch: &RecordBatch, settings: &Settings, layout: &Layout, zone: Zone) -> Result<String> {
    let printers: Vec<_> = batch.columns().iter().map(|column| Printer::new(column.as_ref(), zone)).collect();
    let mut fields = vec![String::new(); printers.len()];
    let mut output = Output::new(settings, layout);
    for row in 0..batch.num_rows() {
        for (printer, field) in printers.iter().zip(&mut fields) {
            if printer.print(row, field).is_none() {
                field.replace_range(.., settings.null_value.as_deref().unwrap_or_default());
            }
        }
        output.record(&fields)?;
    }
    output.finish()
}

struct Output<'a> {
    settings: &'a Settings,
    builder: csv::WriterBuilder,
    writer: csv::Writer<Vec<u8>>,
    delimiter: u8,
}

impl<'a> Output<'a> {
    fn new(settings: &'a Settings, layout: &Layout) -> Self {
        let mut builder = csv::WriterBuilder::new();
        builder
            .flexible(true)
            .delimiter(layout.delimiter)
            .terminator(if layout.ends_lines_in_crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') })
            .quote(settings.quote.unwrap_or_default())
            .quote_style(if settings.quote.is_some() { csv::QuoteStyle::Necessary } else { csv::QuoteStyle::Never });
        Self { settings, writer: builder.from_writer(Vec::new()), builder, delimiter: layout.delimiter }
    }

    fn record(&mut self, fields: &[String]) -> Result<()> {
        let has = |bytes: &[u8]| fields.iter().any(|field| field.bytes().any(|byte| bytes.contains(&byte)));
        let is_blank = fields.iter().all(|field| field.trim_start().is_empty());
        match (self.settings.quote, self.settings.escape) {
            (None, _) if is_blank || has(&[self.delimiter, b'\r', b'\n']) => {
                Err(error!("the row {} cannot be written without quotes", weir_core::names::quoted(&fields.join(", "))))
            }
            // A reader takes a doubled quote anywhere, but takes the escape character for an escape inside quotes.
            (Some(_), Some(escape)) if has(&[escape]) => {
                let escape = char::from(escape).to_string();
                self.quoted(fields.iter().map(|field| field.replace(&escape, &escape.repeat(2))))
            }
            // Unquoted, these would read as an empty row, or as several columns.
            (Some(_), _) if is_blank || fields.len() == 1 && has(b",;\t|") => self.quoted(fields.iter().cloned()),
            _ => self.writer.write_record(fields).map_err(|error| error!("{error}")),
        }
    }

    fn quoted(&mut self, fields: impl Iterator<Item = String>) -> Result<()> {
        let mut text = self.take()?;
        let mut writer = self.builder.quote_style(csv::QuoteStyle::Always).from_writer(&mut text);
        writer.write_record(fields).map_err(|error| error!("{error}"))?;
        drop(writer);
        self.writer = self.builder.quote_style(csv::QuoteStyle::Necessary).from_writer(text);
        Ok(())
    }

    fn take(&mut self) -> Result<Vec<u8>> {
        let writer = std::mem::replace(&mut self.writer, self.builder.from_writer(Vec::new()));
        writer.into_inner().map_err(|error| error!("{error}"))
    }

    fn finish(mut self) -> Result<String> {
        String::from_utf8(self.take()?).map_err(|error| error!("{error}"))
    }
}
