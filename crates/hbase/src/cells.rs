//! Cell blocks in the format of HBase's `KeyValueCodec`. Each cell is, big-endian:
//!
//! ```text
//! u32 length of the rest | u32 key length | u32 value length | key | value
//! key: u16 row length | row | u8 family length | family | qualifier | u64 timestamp | u8 type
//! ```

use bytes::{BufMut, Bytes};

use crate::{Error, Result};

const TIMESTAMP_AND_TYPE: usize = 9;
/// The server replaces this timestamp with its own clock's.
const SERVER_TIME: i64 = i64::MAX;

#[derive(Clone, Copy)]
pub enum CellType {
    Put = 4,
    /// Hides every version, so that an older value cannot come back.
    DeleteColumn = 12,
    DeleteFamily = 14,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell<'a> {
    pub row: &'a [u8],
    pub family: &'a [u8],
    pub qualifier: &'a [u8],
    pub value: &'a [u8],
}

impl<'a> Cell<'a> {
    /// The first cell of a block and the rest of the block, or `None` if it is empty or damaged.
    #[inline]
    fn split_off(block: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (length, block) = block.split_first_chunk()?;
        let (cell, rest) = block.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        let (key_length, cell) = cell.split_first_chunk()?;
        let (value_length, cell) = cell.split_first_chunk()?;
        let (key, cell) = cell.split_at_checked(u32::from_be_bytes(*key_length) as usize)?;
        let value = cell.get(..u32::from_be_bytes(*value_length) as usize)?;
        let (row_length, key) = key.split_first_chunk()?;
        let (row, key) = key.split_at_checked(u16::from_be_bytes(*row_length).into())?;
        let (family_length, key) = key.split_first()?;
        let (family, key) = key.split_at_checked((*family_length).into())?;
        let qualifier = &key[..key.len().checked_sub(TIMESTAMP_AND_TYPE)?];
        Some((Self { row, family, qualifier, value }, rest))
    }

    /// The caller has checked that the row and the family fit their length fields.
    #[inline]
    pub(crate) fn encode(&self, kind: CellType, block: &mut Vec<u8>) {
        let key_length = 3 + self.row.len() + self.family.len() + self.qualifier.len() + TIMESTAMP_AND_TYPE;
        let length = 8 + key_length + self.value.len();
        block.reserve(4 + length);
        block.put_u32(length as u32);
        block.put_u32(key_length as u32);
        block.put_u32(self.value.len() as u32);
        block.put_u16(self.row.len() as u16);
        block.put_slice(self.row);
        block.put_u8(self.family.len() as u8);
        block.put_slice(self.family);
        block.put_slice(self.qualifier);
        block.put_i64(SERVER_TIME);
        block.put_u8(kind as u8);
        block.put_slice(self.value);
    }
}

/// Whole rows in key order, still in the buffer that they arrived in.
#[derive(Debug, Default)]
pub struct Rows {
    block: Bytes,
    /// Where each row ends in the block.
    ends: Vec<usize>,
}

impl Rows {
    /// Checks the block and finds its rows.
    pub(crate) fn parse(block: Bytes) -> Result<Self> {
        let mut ends = Vec::new();
        let mut rest = &block[..];
        let mut current = None;
        while !rest.is_empty() {
            let (cell, after) =
                Cell::split_off(rest).ok_or_else(|| Error::Protocol("a damaged cell block".to_owned()))?;
            if current.replace(cell.row).is_some_and(|row| row != cell.row) {
                ends.push(block.len() - rest.len());
            }
            rest = after;
        }
        ends.extend(current.map(|_| block.len()));
        Ok(Self { block, ends })
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Each row's key and its cells, which are sorted by family and then by qualifier.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], impl Iterator<Item = Cell<'_>>)> {
        (0..self.len()).map(|index| {
            let mut rest = self.row(index);
            let cells = std::iter::from_fn(move || {
                let (cell, after) = Cell::split_off(rest)?;
                rest = after;
                Some(cell)
            });
            (self.key(index), cells)
        })
    }

    pub fn key(&self, index: usize) -> &[u8] {
        Self::first_key(self.row(index))
    }

    pub(crate) fn first_key(block: &[u8]) -> &[u8] {
        Cell::split_off(block).map_or(&[], |(cell, _)| cell.row)
    }

    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous])
    }

    fn row(&self, index: usize) -> &[u8] {
        &self.block[self.start(index)..self.ends[index]]
    }

    /// Keeps the first `count` rows and returns the bytes of the others.
    pub(crate) fn truncate(&mut self, count: usize) -> Bytes {
        let count = count.min(self.len());
        let cut = self.block.split_off(self.start(count));
        self.ends.truncate(count);
        cut
    }
}

/// Bytes as a message can show them: text as it is, anything else as the HBase shell spells it.
pub fn printable(bytes: &[u8]) -> String {
    let escaped = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\x{byte:02X}")).collect::<String>();
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_control() {
                text += &escaped(c.to_string().as_bytes());
            } else {
                text.push(c);
            }
        }
        text += &escaped(chunk.invalid());
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    const CELLS: [Cell<'static>; 3] = [
        Cell { row: b"r1", family: b"d", qualifier: b"a", value: b"1" },
        Cell { row: b"r1", family: b"d", qualifier: b"", value: b"" },
        Cell { row: b"\xFF\0", family: b"other", qualifier: b"b", value: b"22" },
    ];

    fn block() -> Vec<u8> {
        let mut block = Vec::new();
        CELLS.iter().for_each(|cell| cell.encode(CellType::Put, &mut block));
        block
    }

    #[test]
    fn cells_are_grouped_into_rows() {
        let rows = Rows::parse(block().into()).unwrap();
        let read: Vec<Vec<_>> = rows.iter().map(|(_, cells)| cells.collect()).collect();
        assert_eq!(read, [&CELLS[..2], &CELLS[2..]]);
    }

    #[test]
    fn a_block_cut_inside_a_cell_is_an_error() {
        let block = block();
        let accepted = (1..=block.len()).filter(|&end| Rows::parse(block[..end].to_vec().into()).is_ok());
        assert_eq!(accepted.count(), CELLS.len());
    }

    #[test]
    fn a_damaged_block_is_refused_or_readable() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut block = block();
            let at = random.usize(..block.len());
            block[at] = random.u8(..);
            if let Ok(rows) = Rows::parse(block.into()) {
                assert!(rows.iter().all(|(key, mut cells)| cells.all(|cell| cell.row == key)));
            }
        }
    }

    #[test]
    fn bytes_print_as_the_shell_spells_them() {
        assert_eq!(printable(b"\xE4\xB8\xAD\xFF\0a"), r"中\xFF\x00a");
    }
}
