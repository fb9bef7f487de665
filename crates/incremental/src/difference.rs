//! What one transaction changed in a result, key by key, beside what is known of the target. It spills like any state.

use dbsp::OrdIndexedZSet;
use dbsp::typed_batch::SpineSnapshot;
use dbsp::utils::Tup2;
use weir_core::{Result, error};

use crate::flow::entries;
use crate::row::Row;

/// What a caller knows of some of the target's rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fact {
    /// The target holds them.
    Held,
    /// The job has come to own their keys, or has given them up. Of several claims, the one with the highest number holds.
    Claim { number: u64, is_owned: bool },
}

/// A row under one of the tags below.
pub type Tagged = Tup2<u64, Row>;
pub type Entry = Tup2<Tup2<Row, Tagged>, i64>;

pub const RESULT: u64 = 0;
const HELD: u64 = 1;
/// Was in the result, and may be in the target.
const DOUBTFUL: u64 = 2;
const FIRST_CLAIM: u64 = 4;

impl Fact {
    pub(crate) fn tag(self) -> u64 {
        match self {
            Self::Held => HELD,
            Self::Claim { number, is_owned } => FIRST_CLAIM + number * 2 + u64::from(is_owned),
        }
    }
}

#[derive(Default)]
pub struct KeyState {
    pub key: Row,
    /// The row that has come into the result, and how many times.
    pub new: Option<(Row, i64)>,
    /// Rows that have left the result, or that a write in doubt may have left in the target.
    pub old: Vec<Row>,
    /// Whether a write in doubt has touched the key.
    pub is_doubtful: bool,
    pub held: Vec<(Row, i64)>,
    pub is_claimed: bool,
}

pub struct Difference(pub(crate) SpineSnapshot<OrdIndexedZSet<Row, Tagged>>);

impl Difference {
    pub fn is_empty(&self) -> bool {
        entries(&self.0).next().is_none()
    }

    /// The result's rows that came or went, with how many times.
    pub fn rows(&self) -> impl Iterator<Item = (Row, i64)> {
        entries(&self.0).filter_map(|(_, Tup2(tag, row), weight)| (tag == RESULT).then_some((row, weight)))
    }

    /// In the order of the keys.
    pub fn keys(&self) -> impl Iterator<Item = Result<KeyState>> {
        let mut rest = entries(&self.0).peekable();
        std::iter::from_fn(move || {
            let mut state = KeyState { key: rest.peek()?.0.clone(), ..KeyState::default() };
            while let Some((_, Tup2(tag, row), weight)) = rest.next_if(|entry| entry.0 == state.key) {
                match tag {
                    RESULT if weight < 0 => state.old.push(row),
                    RESULT if state.new.is_some() => return Some(Err(out_of_step())),
                    RESULT => state.new = Some((row, weight)),
                    HELD => state.held.push((row, weight)),
                    DOUBTFUL => {
                        state.is_doubtful = true;
                        state.old.extend((!state.old.contains(&row)).then_some(row));
                    }
                    claim => state.is_claimed = claim % 2 == 1,
                }
            }
            Some(Ok(state))
        })
    }

    /// For the next transaction, if this one's write may have been made in part. With the new rows but not the leaving
    /// of the old, each of these keys ends with its final row even if a later change restores the old one.
    pub(crate) fn as_doubts(&self) -> impl Iterator<Item = Entry> {
        entries(&self.0).flat_map(|(key, Tup2(tag, row), weight)| {
            let entry = |tag| Tup2(Tup2(key.clone(), Tup2(tag, row.clone())), 1);
            [Some(entry(DOUBTFUL)), (tag == RESULT && weight > 0).then(|| entry(RESULT))].into_iter().flatten()
        })
    }
}

fn out_of_step() -> weir_core::Error {
    error!("two rows have come for a key that the sources' own keys should keep unique")
        .help("a source may have changed without its log showing it; run with --reload")
}
