//! Text in MySQL's character sets. Their tables differ from everyone else's, so the server is asked for its own.

use std::borrow::Cow;
use std::collections::HashMap;

use weir_core::Result;

use super::server::{Server, quote};

pub enum Charset {
    Utf8,
    Utf16(&'static encoding_rs::Encoding),
    Utf32,
    /// Each character by its bytes, read as a big-endian number.
    Listed {
        characters: HashMap<u32, char>,
        is_gb18030: bool,
    },
}

impl Charset {
    pub async fn learn(server: &Server, name: &str) -> Result<Self> {
        let codes = match name {
            "utf8" | "utf8mb3" | "utf8mb4" | "ascii" => return Ok(Self::Utf8),
            "ucs2" | "utf16" => return Ok(Self::Utf16(encoding_rs::UTF_16BE)),
            "utf16le" => return Ok(Self::Utf16(encoding_rs::UTF_16LE)),
            "utf32" => return Ok(Self::Utf32),
            "big5" | "cp932" | "euckr" | "gb18030" | "gb2312" | "gbk" | "sjis" => vec![(0, 2), (0, 4)],
            "eucjpms" | "ujis" => vec![(0, 2), (0, 4), (0x8f_0000, 4)],
            _ => vec![(0, 2)],
        };
        let digit = (0..16).map(|digit| format!("SELECT {digit} d")).collect::<Vec<_>>().join(" UNION ALL ");
        let mut characters = HashMap::new();
        for (start, digits) in codes {
            let code =
                (0..digits).fold(start.to_string(), |sum, place| format!("{sum} + (t{place}.d << {})", place * 4));
            let tables = (0..digits).map(|place| format!("({digit}) t{place}")).collect::<Vec<_>>().join(", ");
            let text = format!("convert(convert(char({code}) USING {}) USING utf8mb4)", quote(name));
            let leading = if digits == 4 { "WHERE t3.d >= 8" } else { "" };
            let rows: Vec<(u32, Option<Vec<u8>>)> =
                server.rows(&format!("SELECT {code}, {text} FROM {tables} {leading}"), ()).await?;
            for (code, text) in rows {
                // The server has a question mark, or less, for what is no character.
                let text = String::from_utf8(text.unwrap_or_default()).unwrap_or_default();
                if let [character] = text.chars().collect::<Vec<_>>()[..]
                    && (character != '?' || code == u32::from(b'?'))
                {
                    characters.insert(code, character);
                }
            }
        }
        Ok(Self::Listed { characters, is_gb18030: name == "gb18030" })
    }

    /// `None` if the bytes are no text.
    pub fn decode<'a>(&self, bytes: &'a [u8]) -> Option<Cow<'a, str>> {
        let number = |bytes: &[u8]| bytes.iter().fold(0, |number, byte| number << 8 | u32::from(*byte));
        match self {
            Self::Utf8 => std::str::from_utf8(bytes).ok().map(Cow::Borrowed),
            Self::Utf16(encoding) => encoding.decode_without_bom_handling_and_without_replacement(bytes),
            Self::Utf32 => {
                bytes.chunks(4).map(|unit| char::from_u32(number(unit))).collect::<Option<String>>().map(Cow::Owned)
            }
            Self::Listed { characters, is_gb18030 } => {
                let (mut text, mut rest) = (String::with_capacity(bytes.len()), bytes);
                while !rest.is_empty() {
                    let listed = |length| Some((*characters.get(&number(rest.get(..length)?))?, length));
                    let of_four_bytes = || {
                        let unit = rest.get(..4).filter(|unit| *is_gb18030 && unit[1].is_ascii_digit())?;
                        let text = encoding_rs::GB18030.decode_without_bom_handling_and_without_replacement(unit)?;
                        Some((text.chars().next()?, 4))
                    };
                    let (character, length) = (1..=3).find_map(listed).or_else(of_four_bytes)?;
                    text.push(character);
                    rest = &rest[length..];
                }
                Some(Cow::Owned(text))
            }
        }
    }
}
