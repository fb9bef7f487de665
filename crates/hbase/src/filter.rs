//! Filters that the server applies while it scans.

use std::fmt;

use prost::Message;

use crate::{Column, printable, wire};

/// How a cell's value must compare with a given one, byte by byte. The numbers are the protocol's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less = 0,
    LessOrEqual = 1,
    Equal = 2,
    NotEqual = 3,
    GreaterOrEqual = 4,
    Greater = 5,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    /// Sends cells without their values.
    KeyOnly,
    /// Sends the first cell of each row.
    FirstCell,
    /// Sends the cells whose qualifier starts with one of these.
    QualifierPrefixes(Vec<Vec<u8>>),
    /// Sends the rows that have the cell, with such a value. The scan must include the column.
    Value(Column, Comparison, Vec<u8>),
    /// Like `Value`, for a value that starts with the given bytes.
    ValuePrefix(Column, Vec<u8>),
}

impl Filter {
    pub(crate) fn to_wire(&self) -> wire::NameBytesPair {
        match self {
            Self::All(filters) => list(1, filters),
            Self::Any(filters) => list(2, filters),
            Self::KeyOnly => object("KeyOnlyFilter", wire::KeyOnlyFilter { length_as_value: false }),
            Self::FirstCell => object("FirstKeyOnlyFilter", wire::Empty {}),
            Self::QualifierPrefixes(prefixes) => {
                let mut sorted_prefixes = prefixes.clone();
                sorted_prefixes.sort();
                // The server refuses a repeated prefix, and one that extends another adds nothing.
                sorted_prefixes.dedup_by(|later, earlier| later.starts_with(earlier));
                object("MultipleColumnPrefixFilter", wire::MultipleColumnPrefixFilter { sorted_prefixes })
            }
            Self::Value(column, comparison, value) => value_filter(column, *comparison, "BinaryComparator", value),
            Self::ValuePrefix(column, prefix) => {
                value_filter(column, Comparison::Equal, "BinaryPrefixComparator", prefix)
            }
        }
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let join = |filters: &[Self], word| filters.iter().map(Self::to_string).collect::<Vec<_>>().join(word);
        match self {
            Self::All(filters) => out.write_str(&join(filters, " and ")),
            Self::Any(filters) => write!(out, "({})", join(filters, " or ")),
            Self::KeyOnly => out.write_str("no values"),
            Self::FirstCell => out.write_str("first cell"),
            Self::QualifierPrefixes(prefixes) => {
                write!(
                    out,
                    "qualifiers {}",
                    prefixes.iter().map(|prefix| printable(prefix)).collect::<Vec<_>>().join(" ")
                )
            }
            Self::Value(column, comparison, value) => {
                write!(
                    out,
                    "{column} {} '{}'",
                    ["<", "<=", "=", "<>", ">=", ">"][*comparison as usize],
                    printable(value)
                )
            }
            Self::ValuePrefix(column, prefix) => write!(out, "{column} starts with '{}'", printable(prefix)),
        }
    }
}

fn object(class: &str, fields: impl Message) -> wire::NameBytesPair {
    wire::NameBytesPair { name: format!("org.apache.hadoop.hbase.filter.{class}"), value: fields.encode_to_vec() }
}

fn list(operator: i32, filters: &[Filter]) -> wire::NameBytesPair {
    match filters {
        [only] => only.to_wire(),
        _ => {
            object("FilterList", wire::FilterList { operator, filters: filters.iter().map(Filter::to_wire).collect() })
        }
    }
}

fn value_filter(column: &Column, comparison: Comparison, comparator: &str, value: &[u8]) -> wire::NameBytesPair {
    let comparable = wire::Comparable { value: value.to_vec() };
    let fields = wire::SingleColumnValueFilter {
        family: column.family.clone(),
        qualifier: column.qualifier.clone(),
        operator: comparison as i32,
        comparator: object(comparator, wire::BinaryComparator { comparable }),
        filter_if_missing: true,
        latest_version_only: true,
    };
    object("SingleColumnValueFilter", fields)
}
