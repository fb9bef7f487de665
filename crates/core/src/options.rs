use std::collections::BTreeMap;
use std::str::FromStr;

use crate::{Result, error, names};

/// The options of a connection or of a declared table. Whoever reads them takes them out, and refuses the rest.
///
/// Not `Debug`, since values can be secrets.
#[derive(Clone, Default)]
pub struct Options {
    values: BTreeMap<String, String>,
    asked_for: Vec<String>,
}

impl Options {
    pub fn take(&mut self, name: &str) -> Option<String> {
        self.asked_for.push(name.to_owned());
        let key = names::matching(name, self.values.keys(), |key| key).pop()?.clone();
        self.values.remove(&key)
    }

    /// `expected` completes "must be ...".
    pub fn take_parsed<T: FromStr>(&mut self, name: &str, expected: &str) -> Result<Option<T>> {
        let parse = |value: String| {
            let parsed = value.parse().or_else(|_| value.to_lowercase().parse());
            parsed.map_err(|_| error!("option `{name}` must be {expected}, not '{value}'"))
        };
        self.take(name).map(parse).transpose()
    }

    pub fn take_all(&mut self) -> BTreeMap<String, String> {
        std::mem::take(&mut self.values)
    }

    pub fn refuse_rest(self) -> Result<()> {
        match self.values.keys().next() {
            Some(name) => Err(error!("unknown option `{name}`").suggest(name, &self.asked_for)),
            None => Ok(()),
        }
    }
}

impl Extend<(String, String)> for Options {
    fn extend<Pairs: IntoIterator<Item = (String, String)>>(&mut self, pairs: Pairs) {
        self.values.extend(pairs);
    }
}
