//! Turns a query's conditions into key ranges and server-side filters. These may let too much through, never too little.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Operator;
use weir_hbase::{Comparison, Filter, KeyRange};

use super::codec::is_verbatim;
use super::mapping::{Mapped, Mapping};
use crate::condition::{Condition, MAX_LITERAL_BYTES};

const MAX_RANGES: usize = 10_000;
/// The server tries each alternative on each row.
const MAX_ALTERNATIVES: usize = 32;

impl Condition<'_> {
    /// Whether a row must have one of these cells to pass.
    pub fn needs_a_cell(&self, columns: &[&Mapped]) -> bool {
        match self {
            Self::All(parts) => parts.iter().any(|part| part.needs_a_cell(columns)),
            Self::Any(parts) => parts.iter().all(|part| part.needs_a_cell(columns)),
            Self::Compare(name, ..) | Self::Prefix(name, _) | Self::NotNull(name) => {
                columns.iter().any(|column| column.field.name() == name)
            }
            Self::Unknown => false,
        }
    }

    /// A filter on these cells' values.
    pub fn filter(&self, columns: &[&Mapped]) -> Option<Filter> {
        let find = |name: &str| {
            let usable = |column: &&&Mapped| is_verbatim(column.field.data_type()) && column.rivals.is_empty();
            columns.iter().filter(usable).find(|column| column.field.name() == name)
        };
        match self {
            Self::All(parts) => {
                let filters: Vec<_> = parts.iter().filter_map(|part| part.filter(columns)).collect();
                (!filters.is_empty()).then_some(Filter::All(filters))
            }
            Self::Any(parts) if self.leaves() <= MAX_ALTERNATIVES => {
                parts.iter().map(|part| part.filter(columns)).collect::<Option<_>>().map(Filter::Any)
            }
            Self::Compare(name, operator, value) => {
                let comparison = match operator {
                    Operator::Eq => Comparison::Equal,
                    Operator::NotEq => Comparison::NotEqual,
                    Operator::Lt => Comparison::Less,
                    Operator::LtEq => Comparison::LessOrEqual,
                    Operator::Gt => Comparison::Greater,
                    Operator::GtEq => Comparison::GreaterOrEqual,
                    _ => return None,
                };
                Some(Filter::Value(find(name)?.cell.clone()?, comparison, verbatim(value)?.to_vec()))
            }
            Self::Prefix(name, prefix) => {
                Some(Filter::ValuePrefix(find(name)?.cell.clone()?, prefix.as_bytes().to_vec()))
            }
            Self::Any(_) | Self::NotNull(_) | Self::Unknown => None,
        }
    }

    fn leaves(&self) -> usize {
        if let Self::All(parts) | Self::Any(parts) = self { parts.iter().map(Self::leaves).sum() } else { 1 }
    }

    /// Sorted, and apart from each other.
    pub fn key_ranges(&self, mapping: &Mapping) -> Vec<KeyRange> {
        let mut prefixes: Vec<Vec<u8>> = vec![Vec::new()];
        let mut ranges = vec![KeyRange::default()];
        if let Some(buckets) = mapping.key.salt_buckets {
            prefixes = (0..buckets).map(|bucket| vec![bucket as u8]).collect();
        }
        for (part, position) in mapping.key_columns().into_iter().enumerate() {
            let bounds = self.bounds(mapping, part, &mapping.columns[position]);
            let Some(bounds) = bounds.filter(|bounds| bounds.ranges.len() * prefixes.len() <= MAX_RANGES) else {
                break;
            };
            let within = |prefix: &Vec<u8>, range: &KeyRange| KeyRange {
                start: [&prefix[..], &range.start].concat(),
                end: if range.end.is_empty() {
                    KeyRange::prefix(prefix).end
                } else {
                    [&prefix[..], &range.end].concat()
                },
            };
            ranges = prefixes
                .iter()
                .flat_map(|prefix| bounds.ranges.iter().map(move |range| within(prefix, range)))
                .collect();
            if !bounds.are_single_values {
                break;
            }
            prefixes = ranges.iter().map(|range| range.start.clone()).collect();
        }
        merge(ranges)
    }

    /// Bounds on what a key holds from this part on.
    fn bounds(&self, mapping: &Mapping, part: usize, column: &Mapped) -> Option<Bounds> {
        let of = |condition: &Self| condition.bounds(mapping, part, column);
        let wide = |ranges| Some(Bounds { ranges, are_single_values: false });
        match *self {
            Self::All(ref parts) => parts.iter().filter_map(of).reduce(Bounds::intersect),
            Self::Any(ref parts) => {
                let all = parts.iter().map(of).collect::<Option<Vec<_>>>()?;
                let are_single_values = all.iter().all(|bounds| bounds.are_single_values);
                Some(Bounds { ranges: all.into_iter().flat_map(|bounds| bounds.ranges).collect(), are_single_values })
            }
            Self::Prefix(name, prefix) if name == column.field.name() => {
                wide(vec![KeyRange::prefix(prefix.as_bytes())])
            }
            Self::Compare(name, comparison, value) if name == column.field.name() => {
                let Some(bytes) = verbatim(value).filter(|_| is_verbatim(column.field.data_type())) else {
                    return integer_bounds(comparison, value, mapping.key.widths[part]?);
                };
                let is_last = mapping.key.is_last(part);
                match comparison {
                    Operator::Eq => {
                        let whole = [bytes, mapping.key.terminator(part)].concat();
                        let range = if is_last { KeyRange::only(&whole) } else { KeyRange::prefix(&whole) };
                        Some(Bounds { ranges: vec![range], are_single_values: true })
                    }
                    Operator::Gt | Operator::GtEq => wide(vec![KeyRange { start: bytes.to_vec(), end: Vec::new() }]),
                    // Before a separator, "a" may sort after "ab".
                    Operator::Lt | Operator::LtEq if is_last => {
                        wide(vec![KeyRange { start: Vec::new(), end: KeyRange::only(bytes).end }])
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

struct Bounds {
    ranges: Vec<KeyRange>,
    /// Each range starts with one whole value of the part, so the next part can narrow it.
    are_single_values: bool,
}

impl Bounds {
    fn intersect(self, other: Self) -> Self {
        if self.are_single_values || self.ranges.len() * other.ranges.len() > MAX_RANGES {
            return self;
        } else if other.are_single_values {
            return other;
        }
        let shared =
            self.ranges.iter().flat_map(|range| other.ranges.iter().filter_map(|other| range.intersect(other)));
        Self { ranges: shared.collect(), are_single_values: false }
    }
}

fn verbatim(value: &ScalarValue) -> Option<&[u8]> {
    let bytes =
        if let ScalarValue::Binary(bytes) = value { bytes.as_deref()? } else { value.try_as_str()??.as_bytes() };
    (bytes.len() <= MAX_LITERAL_BYTES).then_some(bytes)
}

/// As bytes, negative numbers sort after the others, so a span across zero is two ranges.
fn integer_bounds(comparison: Operator, value: &ScalarValue, width: usize) -> Option<Bounds> {
    let number = match value {
        ScalarValue::Date32(days) => i64::from((*days)?),
        _ if value.data_type().is_signed_integer() => i64::try_from(value.cast_to(&DataType::Int64).ok()?).ok()?,
        _ => return None,
    };
    let max = i64::MAX >> (64 - 8 * width);
    let (low, high) = match comparison {
        Operator::Eq => (number, number),
        Operator::Lt | Operator::LtEq => (!max, number),
        Operator::Gt | Operator::GtEq => (number, max),
        _ => return None,
    };
    let bytes = |number: i64| number.to_be_bytes()[8 - width..].to_vec();
    let spans = [(low.max(0), high), (low, high.min(-1))].into_iter().filter(|(low, high)| low <= high);
    let ranges = spans.map(|(low, high)| KeyRange { start: bytes(low), end: KeyRange::prefix(&bytes(high)).end });
    Some(Bounds { ranges: ranges.collect(), are_single_values: low == high })
}

fn merge(mut ranges: Vec<KeyRange>) -> Vec<KeyRange> {
    ranges.sort();
    ranges.dedup_by(|next, kept| {
        let overlaps = kept.end.is_empty() || next.start <= kept.end;
        if overlaps && !kept.end.is_empty() && (next.end.is_empty() || next.end > kept.end) {
            kept.end = std::mem::take(&mut next.end);
        }
        overlaps
    });
    ranges
}
