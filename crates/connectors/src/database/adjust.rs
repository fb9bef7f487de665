//! The limits of columns that a server would pass over in silence.

use std::ops::RangeInclusive;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BinaryArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int64Type, TimestampMicrosecondType};
use weir_core::cast::{Misfit, Printer};
use weir_core::{Adjust, Zone, error, names};

fn refuse_first(values: ArrayRef, row: Option<usize>, column_type: &str, zone: Zone) -> Result<ArrayRef, Misfit> {
    let Some(row) = row else { return Ok(values) };
    let value = names::quoted(&Printer::new(values.as_ref(), zone).text(row));
    Err(Misfit { row, error: error!("{value} does not fit in {column_type}") })
}

/// For whole numbers, and for dates and times by the days or microseconds since 1970.
pub fn within(column_type: &str, zone: Zone, fits: impl Fn(i128) -> bool + Send + Sync + 'static) -> Adjust {
    let column_type = column_type.to_owned();
    Arc::new(move |values| {
        let misfit = |number: Option<i128>| number.is_some_and(|number| !fits(number));
        let row = match values.as_primitive_opt::<Decimal128Type>() {
            Some(numbers) => numbers.iter().position(misfit),
            None => {
                let numbers =
                    cast(&values, &DataType::Int64).map_err(|error| Misfit { row: 0, error: error.into() })?;
                numbers.as_primitive::<Int64Type>().iter().position(|number| misfit(number.map(i128::from)))
            }
        };
        refuse_first(values, row, &column_type, zone)
    })
}

/// Drops the digits of a second that the column has no room for.
pub fn time(column_type: &str, zone: Zone, digits: u32, seconds: RangeInclusive<i64>) -> Adjust {
    let unit = 10i64.pow(6 - digits.min(6));
    let check = within(column_type, zone, move |micros| seconds.contains(&(micros.div_euclid(1_000_000) as i64)));
    Arc::new(move |values| {
        let values = check(values)?;
        let times = values.as_primitive::<TimestampMicrosecondType>();
        let cut = times.unary::<_, TimestampMicrosecondType>(|micros| micros.wrapping_sub(micros.rem_euclid(unit)));
        Ok(Arc::new(cut.with_data_type(values.data_type().clone())))
    })
}

/// `stored` gives a text as it will read back, or `None` if it does not fit.
pub fn text(column_type: &str, stored: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> Adjust {
    let column_type = column_type.to_owned();
    Arc::new(move |values| {
        let texts = values.as_string_view();
        let kept: datafusion::arrow::array::StringViewArray = texts.iter().map(|text| stored(text?)).collect();
        let row = (0..texts.len()).find(|&row| texts.is_valid(row) && kept.is_null(row));
        refuse_first(values, row, &column_type, Zone::UTC).map(|_| Arc::new(kept) as _)
    })
}

pub fn finite(column_type: &str) -> Adjust {
    let column_type = column_type.to_owned();
    Arc::new(move |values| {
        let numbers = cast(&values, &DataType::Float64).map_err(|error| Misfit { row: 0, error: error.into() })?;
        let row = numbers
            .as_primitive::<Float64Type>()
            .iter()
            .position(|number| number.is_some_and(|number| !number.is_finite()));
        refuse_first(values, row, &column_type, Zone::UTC)
    })
}

pub fn at_most_characters(column_type: &str, most: usize) -> Adjust {
    let column_type = column_type.to_owned();
    Arc::new(move |values| {
        let is_long = |text: Option<&str>| text.is_some_and(|text| text.len() > most && text.chars().count() > most);
        let row = values.as_string_view().iter().position(is_long);
        refuse_first(values, row, &column_type, Zone::UTC)
    })
}

/// Adds zeros up to the column's length.
pub fn padded(length: usize) -> Adjust {
    Arc::new(move |values| {
        let pad = |bytes: &[u8]| [bytes, &vec![0; length.saturating_sub(bytes.len())]].concat();
        Ok(Arc::new(values.as_binary::<i32>().iter().map(|bytes| bytes.map(pad)).collect::<BinaryArray>()))
    })
}

/// The texts in single quotes, as in `enum('a','b')`, with doubled quotes and backslashes undone.
pub fn quoted_texts(column_type: &str) -> Vec<String> {
    let (mut texts, mut signs) = (Vec::new(), column_type.chars().peekable());
    while signs.any(|sign| sign == '\'') {
        let mut text = String::new();
        while let Some(sign) = signs.next() {
            match sign {
                '\'' if signs.next_if_eq(&'\'').is_none() => break,
                '\\' => text.extend(signs.next().map(|escaped| match escaped {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    '0' => '\0',
                    other => other,
                })),
                plain => text.push(plain),
            }
        }
        texts.push(text);
    }
    texts
}
