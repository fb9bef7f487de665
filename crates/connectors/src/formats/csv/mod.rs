//! CSV and TSV.

mod layout;
mod read;
mod write;

pub use layout::Layout;
pub use read::read;
use weir_core::{Options, Result, error};
pub use write::{header, rows};

/// What a declaration can say. Whatever it leaves open is found out from each file.
#[derive(Clone)]
pub struct Settings {
    usual_delimiter: u8,
    delimiter: Option<u8>,
    quote: Option<u8>,
    escape: Option<u8>,
    pub header: Option<bool>,
    skip_rows: Option<usize>,
    null_value: Option<String>,
}

impl Settings {
    pub fn new(usual_delimiter: u8, options: &mut Options) -> Result<Self> {
        let mut character = |name: &str| match options.take(name).as_ref().map(String::as_bytes) {
            None => Ok(None),
            Some([]) => Ok(Some(None)),
            Some(&[byte]) if !b"\r\n".contains(&byte) => Ok(Some(Some(byte))),
            Some(_) => Err(error!("option `{name}` must be one ASCII character")),
        };
        let delimiter = character("delimiter")?.or(character("sep")?).flatten();
        let quote = character("quote")?.unwrap_or(Some(b'"'));
        let escape = character("escape")?.flatten().filter(|&escape| Some(escape) != quote);
        if quote == delimiter.or(Some(usual_delimiter)) {
            return Err(error!("the quote and the delimiter must differ"));
        }
        Ok(Self {
            usual_delimiter,
            delimiter,
            quote,
            escape,
            header: options.take_parsed("header", "true or false")?,
            skip_rows: options.take_parsed::<u16>("skipRows", "a number of lines")?.map(usize::from),
            null_value: options.take("nullValue"),
        })
    }

    fn reader<'a>(&self, delimiter: u8, text: &'a str) -> csv::Reader<&'a [u8]> {
        csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .quoting(self.quote.is_some())
            .quote(self.quote.unwrap_or_default())
            .escape(self.escape)
            .from_reader(text.as_bytes())
    }
}

/// Where the record that the reader has just read lies, without the empty lines before it.
fn extent(record: &csv::StringRecord, reader: &csv::Reader<&[u8]>, text: &str) -> std::ops::Range<usize> {
    let (start, end) = (record.position().map_or(0, csv::Position::byte) as usize, reader.position().byte() as usize);
    end - text[start..end].trim_start_matches(['\r', '\n']).len()..end
}
