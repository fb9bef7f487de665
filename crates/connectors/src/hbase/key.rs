//! Row keys: an optional salt byte, then the parts. A separator follows each part of varying length but the last.

use memchr::memmem;
use weir_core::{Result, error};

#[derive(Clone)]
pub struct KeyLayout {
    /// For each part, its length if that is fixed.
    pub widths: Vec<Option<usize>>,
    pub separator: Vec<u8>,
    pub salt_buckets: Option<u16>,
}

impl KeyLayout {
    pub fn plain() -> Self {
        Self { widths: vec![None], separator: vec![0], salt_buckets: None }
    }

    pub fn is_last(&self, part: usize) -> bool {
        part + 1 == self.widths.len()
    }

    /// What follows this part.
    pub fn terminator(&self, part: usize) -> &[u8] {
        if self.widths[part].is_none() && !self.is_last(part) { &self.separator } else { &[] }
    }

    /// Replaces `key`.
    pub fn join<'a>(&self, parts: impl Iterator<Item = &'a [u8]>, key: &mut Vec<u8>) -> Result<()> {
        key.clear();
        key.extend(self.salt_buckets.map(|_| 0));
        let salted = key.len();
        for (position, part) in parts.enumerate() {
            let (start, terminator) = (key.len(), self.terminator(position));
            key.extend_from_slice(part);
            key.extend_from_slice(terminator);
            if !terminator.is_empty() && memmem::find(&key[start..], terminator) != Some(part.len()) {
                return Err(error!("part {} of the key holds the separator, so two keys could collide", position + 1)
                    .help("choose another with the option key.separator"));
            }
        }
        if key.len() == salted {
            return Err(error!("the key is empty, and HBase has no such row").help("leave these rows out with WHERE"));
        }
        if let Some(salt) = self.salt(&key[salted..]) {
            key[0] = salt;
        }
        Ok(())
    }

    /// Java's `Math.abs(Arrays.hashCode(key) % buckets)`, which is also Phoenix's salt.
    pub fn salt(&self, unsalted: &[u8]) -> Option<u8> {
        let buckets = i32::from(self.salt_buckets?);
        let hash = unsalted.iter().fold(1i32, |hash, &byte| hash.wrapping_mul(31).wrapping_add((byte as i8).into()));
        Some((hash % buckets).unsigned_abs() as u8)
    }

    /// Replaces `parts`.
    pub fn split<'a>(&self, key: &'a [u8], parts: &mut Vec<&'a [u8]>) -> Result<()> {
        let mut rest = &key[usize::from(self.salt_buckets.is_some())..];
        parts.clear();
        for (position, width) in self.widths.iter().enumerate() {
            let length = if self.is_last(position) {
                Some(rest.len())
            } else {
                width.or_else(|| memmem::find(rest, &self.separator))
            };
            let Some((part, after)) = length.and_then(|length| rest.split_at_checked(length)) else {
                return Err(error!("the key does not have the {} declared parts", self.widths.len())
                    .help("check the key's types and the options key.separator and salt.buckets"));
            };
            parts.push(part);
            rest = &after[self.terminator(position).len()..];
        }
        Ok(())
    }
}
