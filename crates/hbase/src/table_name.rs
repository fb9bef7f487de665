use std::fmt;

use crate::{Error, Result, wire};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TableName {
    pub namespace: String,
    pub name: String,
}

impl TableName {
    pub const DEFAULT_NAMESPACE: &str = "default";

    /// Takes `table` or `namespace:table`.
    pub fn parse(text: &str) -> Result<Self> {
        let (namespace, name) = text.split_once(':').unwrap_or((Self::DEFAULT_NAMESPACE, text));
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let legal = !namespace.is_empty()
            && namespace.chars().all(is_word)
            && name.starts_with(is_word)
            && name.chars().all(|c| is_word(c) || c == '-' || c == '.');
        if !legal {
            return Err(Error::Invalid(format!(
                "`{text}` cannot name an HBase table: use letters, digits, `_`, `-` and `.`"
            )));
        }
        Ok(Self { namespace: namespace.to_owned(), name: name.to_owned() })
    }

    pub(crate) fn from_wire(name: &wire::TableName) -> Self {
        Self {
            namespace: String::from_utf8_lossy(&name.namespace).into_owned(),
            name: String::from_utf8_lossy(&name.qualifier).into_owned(),
        }
    }

    pub(crate) fn to_wire(&self) -> wire::TableName {
        wire::TableName { namespace: self.namespace.clone().into(), qualifier: self.name.clone().into() }
    }
}

/// HBase's own spelling, which also starts the names of the table's regions.
impl fmt::Display for TableName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.namespace != Self::DEFAULT_NAMESPACE {
            write!(out, "{}:", self.namespace)?;
        }
        out.write_str(&self.name)
    }
}
