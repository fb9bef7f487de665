//! Keeps the whole result by key, for a query whose sources do not prove that each key has one row.

use dbsp::IndexedZSetReader;
use dbsp::algebra::UnimplementedSemigroup;
use dbsp::operator::Fold;
use dbsp::utils::Tup2;
use weir_core::{Error, Result};

use crate::Repeats;
use crate::faults::Faults;
use crate::flow::Indexed;
use crate::row::Row;

/// `clash` describes a key that has too many rows, given one of them.
pub fn one_row_a_key(
    rows: &Indexed,
    repeats: Repeats,
    faults: &Faults,
    clash: impl Fn(&Row) -> Result<Error> + 'static,
) -> Indexed {
    let count = move |found: &mut Tup2<Row, i64>, row: &Row, weight: i64| {
        *found = Tup2(row.clone(), found.1 + if repeats == Repeats::Merged { 1 } else { weight });
    };
    let counted = rows.aggregate(Fold::<_, _, UnimplementedSemigroup<_>, _, _>::new(Tup2(Row::default(), 0), count));
    let faults = faults.clone();
    let counted = counted.inspect(move |changes| {
        for (_, Tup2(row, _), weight) in changes.iter().filter(|(_, found, _)| found.1 != 1) {
            faults.count(clash(&row).unwrap_or_else(|error| error), weight);
        }
    });
    counted.map_index(|(key, found)| (key.clone(), found.0.clone()))
}
