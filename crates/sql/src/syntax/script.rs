//! A script's text with its variables filled in, and the way back from there to the file as it was written.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use datafusion::sql::sqlparser::tokenizer::{Location, Span};
use weir_core::{Error, Place, Result, error};

pub const MAX_SCRIPT_BYTES: u64 = 16 << 20;

pub type Variables = BTreeMap<String, String>;

pub struct Script {
    file: String,
    written: Arc<str>,
    pub(super) text: String,
    line_starts: Vec<usize>,
    /// Where each variable stands in `text`, and where in `written`.
    substitutions: Vec<(Range<usize>, Range<usize>)>,
    /// Variables without a value stay in `text`. They are errors unless a comment holds them.
    pub(super) unset: Vec<(Span, Error)>,
}

impl Script {
    pub fn new(file: &str, bytes: &[u8], variables: &Variables) -> Result<Arc<Self>> {
        if bytes.len() as u64 > MAX_SCRIPT_BYTES {
            return Err(error!("{file} is larger than the {} MiB that a script may be", MAX_SCRIPT_BYTES >> 20));
        }
        let (decoded, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
        let written: Arc<str> = decoded.replace("\r\n", "\n").replace('\r', "\n").into();
        if is_damaged && let Some((at, mark)) = written.match_indices(char::REPLACEMENT_CHARACTER).next() {
            let place = Place { file: file.to_owned(), text: written.clone(), range: at..at + mark.len() };
            return Err(error!("the script is not UTF-8 text").help("save it as UTF-8").at(place));
        }

        let (mut text, mut substitutions, mut unset) = (String::new(), Vec::new(), Vec::new());
        let mut copied = 0;
        for (range, name) in variables_in(&written) {
            text += &written[copied..range.start];
            copied = range.end;
            let start = text.len();
            if let Some(value) = variables.get(name) {
                text += value;
                substitutions.push((start..text.len(), range));
            } else {
                text += &written[range];
                let error = error!("the variable `{name}` has no value").suggest(name, variables.keys());
                unset.push((start..text.len(), error.help(format!("give it one with --var {name}=VALUE"))));
            }
        }
        text += &written[copied..];

        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let mut script = Self { file: file.to_owned(), written, text, line_starts, substitutions, unset: Vec::new() };
        let span = |range: Range<usize>| Span::new(script.location(range.start), script.location(range.end));
        script.unset = unset.into_iter().map(|(range, error)| (span(range), error)).collect();
        Ok(Arc::new(script))
    }

    /// The text of a span, with variables filled in.
    pub fn text(&self, span: Span) -> &str {
        &self.text[self.offset(span.start)..self.offset(span.end.max(span.start))]
    }

    pub fn place(&self, span: Span) -> Place {
        let start = self.written_offset(self.offset(span.start), |written| written.start);
        let end = self.written_offset(self.offset(span.end), |written| written.end);
        Place { file: self.file.clone(), text: self.written.clone(), range: start..end.max(start) }
    }

    /// The parser has no span for a few kinds of node; the caller's wider one then applies.
    pub fn locate(&self, error: Error, span: Span) -> Error {
        if error.place.is_some() || span.start.line == 0 { error } else { error.at(self.place(span)) }
    }

    fn location(&self, offset: usize) -> Location {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Location::new(line as u64, self.text[self.line_starts[line - 1]..offset].chars().count() as u64 + 1)
    }

    fn offset(&self, location: Location) -> usize {
        let line_start =
            self.line_starts.get(location.line.saturating_sub(1) as usize).copied().unwrap_or(self.text.len());
        let column = self.text[line_start..].char_indices().nth(location.column.saturating_sub(1) as usize);
        column.map_or(self.text.len(), |(offset, _)| line_start + offset)
    }

    /// `inside` chooses where an offset within a variable's value goes.
    fn written_offset(&self, offset: usize, inside: fn(&Range<usize>) -> usize) -> usize {
        match self.substitutions.iter().rfind(|(filled, _)| filled.start < offset) {
            None => offset,
            Some((filled, written)) if offset < filled.end => inside(written),
            Some((filled, written)) => written.end + offset - filled.end,
        }
    }
}

/// Each `${name}`, also inside quotes, as in Spark.
fn variables_in(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.match_indices("${").filter_map(|(start, _)| {
        let rest = &text[start + 2..];
        let length = rest.find(|c: char| c == '}' || c == '$' || c.is_whitespace())?;
        let name = &rest[..length];
        let bare = ["hivevar:", "hiveconf:"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        (length > 0 && rest[length..].starts_with('}')).then_some((start..start + length + 3, bare))
    })
}
