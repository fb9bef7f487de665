//! Finds a file's delimiter and header from its first lines.

use std::cmp::Reverse;
use std::ops::Range;

use weir_core::{Result, error, names};

use super::{Settings, extent};
use crate::formats::Text;

const SAMPLE_BYTES: usize = 64 << 10;
const SAMPLE_ROWS: usize = 100;
const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];

#[derive(Clone)]
pub struct Layout {
    pub delimiter: u8,
    /// Empty for a file with no lines. Without a header, they are Spark's `_c0`, `_c1` and so on.
    pub names: Vec<String>,
    /// The header has spaces around its names, so the file's writer puts them around values too.
    pub is_padded: bool,
    pub ends_lines_in_crlf: bool,
    /// How many lines above the header were taken for a title.
    pub title_lines: usize,
}

struct Row {
    fields: Vec<String>,
    /// The number of fields without the blank ones at the end.
    filled: usize,
    extent: Range<usize>,
}

impl Layout {
    /// For a new file.
    pub fn plain(settings: &Settings) -> Self {
        let delimiter = settings.delimiter.unwrap_or(settings.usual_delimiter);
        Self { delimiter, names: Vec::new(), is_padded: false, ends_lines_in_crlf: false, title_lines: 0 }
    }

    /// Leaves the text at its first row of data.
    pub async fn read(text: &mut Text, settings: &Settings) -> Result<Self> {
        text.fill(SAMPLE_BYTES).await?;
        while !text.has_ended
            && text.ahead.text.matches(['\n', '\r']).nth(4 + 2 * settings.skip_rows.unwrap_or(0)).is_none()
            && text.ahead.text.len() < 1 << 24
        {
            text.fill(2 * text.ahead.text.len()).await?;
        }
        let skipped = text.ahead.text.split_inclusive('\n').take(settings.skip_rows.unwrap_or(0));
        text.take(skipped.map(str::len).sum());
        // Excel's way to name the delimiter.
        let announced = match *text.ahead.text.as_bytes() {
            [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] => Some(delimiter),
            _ => None,
        };
        text.take(announced.map_or(0, |_| "sep=;".len()));

        let given = settings.delimiter.or(announced);
        let delimiter = given.unwrap_or_else(|| likeliest_delimiter(text, settings));
        let rows = sample(text, settings, delimiter);
        let mut layout =
            Self { delimiter, ends_lines_in_crlf: text.ahead.text.contains("\r\n"), ..Self::plain(settings) };
        if settings.header == Some(false) || rows.is_empty() {
            layout.names = (0..rows.first().map_or(0, |row| row.fields.len())).map(unnamed).collect();
            return Ok(layout);
        }

        layout.title_lines = if settings.skip_rows.is_some() { 0 } else { title_rows(&rows, &text.ahead.text) };
        let header = &rows[layout.title_lines];
        let fail = |error| Err(text.ahead.locate(rows[0].extent.start, error));
        let is_number = |field: &String| field.trim().parse::<f64>().is_ok_and(f64::is_finite);
        if layout.title_lines > 0 {
            let above = &text.ahead.text[rows[0].extent.start..header.extent.start];
            let is_set_off = above.lines().count() > layout.title_lines || rows[0].fields.len() > 1;
            let is_usual = given.is_some() || delimiter == settings.usual_delimiter;
            if header.fields[..header.filled].iter().any(is_number) || !(is_set_off || is_usual) {
                return fail(
                    error!("this line has fewer fields than those below it, so it may be a title or the header")
                        .help("declare the table with OPTIONS (skipRows = 1) for a title, or with the right delimiter"),
                );
            }
        } else if settings.header.is_none() && is_number(&header.fields[0]) {
            return fail(
                error!("the first line starts with a number, so it may be data and not a header")
                    .help("declare the table with OPTIONS (header = false), or (header = true) if it is one"),
            );
        }
        let name = |(position, field): (usize, &String)| {
            if field.trim().is_empty() { unnamed(position) } else { field.trim().to_owned() }
        };
        layout.names = header.fields[..header.filled].iter().enumerate().map(name).collect();
        if let Some(name) = names::repeated(layout.names.iter().map(String::as_str)) {
            return fail(error!("the header names `{name}` twice").help("rename one of the columns"));
        }
        layout.is_padded =
            header.filled > 1 && header.fields[1..header.filled].iter().all(|field| field.trim() != field);
        text.take(header.extent.end);
        Ok(layout)
    }
}

fn unnamed(position: usize) -> String {
    format!("_c{position}")
}

/// The first rows that are not blank.
fn sample(text: &Text, settings: &Settings, delimiter: u8) -> Vec<Row> {
    let mut reader = settings.reader(delimiter, &text.ahead.text);
    let (mut rows, mut record) = (Vec::new(), csv::StringRecord::new());
    while rows.len() < SAMPLE_ROWS && reader.read_record(&mut record).unwrap_or(false) {
        let fields: Vec<_> = record.iter().map(str::to_owned).collect();
        let extent = extent(&record, &reader, &text.ahead.text);
        let may_be_cut = !text.has_ended && extent.end == text.ahead.text.len() && !rows.is_empty();
        if let Some(last) = fields.iter().rposition(|field| !field.trim().is_empty()).filter(|_| !may_be_cut) {
            rows.push(Row { fields, filled: last + 1, extent });
        }
    }
    rows
}

/// The one that cuts the most rows into the same number of fields.
fn likeliest_delimiter(text: &Text, settings: &Settings) -> u8 {
    let fit = |delimiter: u8| {
        let widths: Vec<_> = sample(text, settings, delimiter).iter().map(|row| row.fields.len()).collect();
        let with_count = |&width: &usize| (widths.iter().filter(|&&other| other == width).count(), width);
        let (rows, width) = widths.iter().map(with_count).max().filter(|&(_, width)| width > 1).unwrap_or_default();
        (rows, delimiter == settings.usual_delimiter, width)
    };
    DELIMITERS.into_iter().min_by_key(|&delimiter| Reverse(fit(delimiter))).unwrap_or(settings.usual_delimiter)
}

/// A title has one cell or, above an empty line, fewer cells than what follows.
fn title_rows(rows: &[Row], text: &str) -> usize {
    const MOST: usize = 20;
    let is_header = |(position, row): (usize, &Row)| {
        let is_set_off = |next: &Row| text[row.extent.start..next.extent.start].lines().count() > 1;
        row.filled > 1 && !rows.get(position + 1).is_some_and(|next| next.filled > row.filled && is_set_off(next))
    };
    rows.iter().enumerate().take(MOST).position(is_header).unwrap_or(0)
}
