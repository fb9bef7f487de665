//! Counts and sums that are exact, so that taking a value away leaves no trace of it, even among floating-point ones.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, Decimal128Array, Decimal256Array, Float64Array, Int64Array, PrimitiveArray,
};
use datafusion::arrow::datatypes::{ArrowPrimitiveType, DataType, Decimal128Type, Decimal256Type, Float64Type, i256};
use dbsp::algebra::{AddAssignByRef, AddByRef, HasZero, MulByRef};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use weir_core::{Result, error};

/// A number is the sum of its digits, each of which is worth 2 to the 32 times its place. Digits never carry, so
/// addition is digit by digit, and each has room for 2 to the 40 rows.
const DIGIT_BITS: u32 = 32;
/// The places after the digits count values, and those that are no numbers.
const VALUES: u8 = 100;
const NANS: u8 = 101;
const INFINITIES: u8 = 102;
const NEGATIVE_INFINITIES: u8 = 103;
/// The worth of a double's lowest bit, as a power of two.
const LEAST_EXPONENT: i32 = -1074;

/// For each call's number and place, in order, a digit that is not zero.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize,
)]
#[archive_attr(derive(PartialEq, Eq, PartialOrd, Ord))]
pub struct Sums(Vec<(u16, u8, i128)>);

#[derive(Clone, Copy, PartialEq)]
pub enum Total {
    Count,
    Sum,
    Mean,
}

impl Sums {
    /// One for each row. Calls are numbered from 1: number 0 counts the rows, and so keeps a group of NULLs alive.
    pub fn of_rows(calls: &[Total], arguments: &[ArrayRef], rows: usize) -> Result<Vec<Self>> {
        let mut all = vec![Self(vec![(0, VALUES, 1)]); rows];
        for (call, (total, values)) in (1..).zip(calls.iter().zip(arguments)) {
            match values.data_type() {
                _ if *total == Total::Count => {}
                DataType::Float64 => each::<Float64Type>(&mut all, values, |sums, x| sums.push_double(call, x)),
                DataType::Decimal128(..) => {
                    each::<Decimal128Type>(&mut all, values, |sums, x| sums.push_integer(call, i256::from_i128(x)))
                }
                DataType::Decimal256(..) => {
                    each::<Decimal256Type>(&mut all, values, |sums, x| sums.push_integer(call, x))
                }
                other => return Err(error!("a fault in weir: a sum of {other}")),
            }
            let nulls = values.logical_nulls();
            for (row, sums) in all.iter_mut().enumerate() {
                sums.push(call, VALUES, nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).into());
            }
        }
        all.iter_mut().for_each(|sums| sums.0.sort_unstable());
        Ok(all)
    }

    fn push(&mut self, call: u16, place: u8, digit: i128) {
        self.0.extend((digit != 0).then_some((call, place, digit)));
    }

    fn push_integer(&mut self, call: u16, value: i256) {
        let (low, high) = value.wrapping_abs().to_parts();
        let sign = if value.is_negative() { -1 } else { 1 };
        for (place, digit) in [(0, low as u64), (2, (low >> 64) as u64), (4, high as u64), (6, (high >> 64) as u64)] {
            self.push(call, place, sign * i128::from(digit));
        }
    }

    fn push_double(&mut self, call: u16, value: f64) {
        if !value.is_finite() {
            let place = if value.is_nan() {
                NANS
            } else if value > 0.0 {
                INFINITIES
            } else {
                NEGATIVE_INFINITIES
            };
            return self.push(call, place, 1);
        }
        let (exponent, fraction) = ((value.to_bits() >> 52) as u32 & 0x7ff, value.to_bits() & ((1 << 52) - 1));
        let (mantissa, shift) = if exponent == 0 { (fraction, 0) } else { (fraction | 1 << 52, exponent - 1) };
        let digit = i128::from(mantissa) << (shift % DIGIT_BITS);
        self.push(call, (shift / DIGIT_BITS) as u8, if value < 0.0 { -digit } else { digit });
    }

    fn digit(&self, call: u16, place: u8) -> i128 {
        self.0.binary_search_by_key(&(call, place), |digit| (digit.0, digit.1)).map_or(0, |at| self.0[at].2)
    }

    /// `None` if the call has had no value.
    fn number(&self, call: u16) -> Option<BigInt> {
        let digits = self.0.iter().filter(|digit| digit.0 == call && digit.1 < VALUES);
        let digits = digits.map(|&(_, place, digit)| BigInt::from(digit) << (u32::from(place) * DIGIT_BITS));
        (self.digit(call, VALUES) != 0).then(|| digits.sum())
    }

    fn double(&self, call: u16) -> Option<f64> {
        let odd = [(NANS, f64::NAN), (INFINITIES, f64::INFINITY), (NEGATIVE_INFINITIES, f64::NEG_INFINITY)];
        let odd = odd.into_iter().filter(|(place, _)| self.digit(call, *place) != 0).map(|(_, value)| value);
        if let Some(sum) = odd.reduce(|sum, value| sum + value) {
            return Some(if sum.is_nan() { f64::NAN } else { sum });
        }
        // It is scaled in two steps, because neither the whole number nor the whole factor need be a double.
        let number = self.number(call)?;
        let dropped = number.bits().saturating_sub(128) as i32;
        let is_inexact = number.trailing_zeros().is_some_and(|zeros| zeros < dropped as u64);
        let exponent = dropped + LEAST_EXPONENT;
        let kept = ((number >> dropped) | BigInt::from(is_inexact)).to_f64()?;
        Some(kept * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
    }

    /// One call's result for each group.
    pub fn column(groups: &[&Self], call: u16, total: Total, returns: &DataType) -> Result<ArrayRef> {
        let groups = groups.iter();
        let wide = |sums: &&Self| {
            let bytes = sums.number(call)?.to_signed_bytes_le();
            let sign = if bytes.last().is_some_and(|top| *top >= 0x80) { 0xff } else { 0 };
            Some(i256::from_le_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(sign))))
        };
        Ok(match (total, returns) {
            (Total::Count, _) => Arc::new(groups.map(|sums| sums.digit(call, VALUES) as i64).collect::<Int64Array>()),
            (Total::Mean, DataType::Float64) => {
                let mean = |sums: &&Self| Some(sums.double(call)? / sums.digit(call, VALUES) as f64);
                Arc::new(groups.map(mean).collect::<Float64Array>())
            }
            (Total::Sum, DataType::Float64) => Arc::new(groups.map(|sums| sums.double(call)).collect::<Float64Array>()),
            // The binder has chosen a type with ten digits to spare, and checks the total itself.
            (Total::Sum, DataType::Decimal128(..)) => {
                let totals = groups.map(|sums| wide(sums).map(i256::as_i128));
                Arc::new(totals.collect::<Decimal128Array>().with_data_type(returns.clone()))
            }
            (Total::Sum, DataType::Decimal256(..)) => {
                Arc::new(groups.map(wide).collect::<Decimal256Array>().with_data_type(returns.clone()))
            }
            _ => return Err(error!("a fault in weir: a total of type {returns}")),
        })
    }
}

fn each<T: ArrowPrimitiveType>(all: &mut [Sums], values: &ArrayRef, push: impl Fn(&mut Sums, T::Native)) {
    let values: &PrimitiveArray<T> = values.as_primitive();
    all.iter_mut().zip(values).for_each(|(sums, value)| value.into_iter().for_each(|value| push(sums, value)));
}

impl HasZero for Sums {
    fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    fn zero() -> Self {
        Self::default()
    }
}

impl AddAssignByRef for Sums {
    fn add_assign_by_ref(&mut self, other: &Self) {
        for &(call, place, digit) in &other.0 {
            match self.0.binary_search_by_key(&(call, place), |own| (own.0, own.1)) {
                Ok(at) => self.0[at].2 = self.0[at].2.wrapping_add(digit),
                Err(at) => self.0.insert(at, (call, place, digit)),
            }
        }
        self.0.retain(|digit| digit.2 != 0);
    }
}

impl AddByRef for Sums {
    fn add_by_ref(&self, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.add_assign_by_ref(other);
        sum
    }
}

impl MulByRef<i64> for Sums {
    type Output = Self;

    fn mul_by_ref(&self, weight: &i64) -> Self {
        let digits = self.0.iter().map(|&(call, place, digit)| (call, place, digit.wrapping_mul((*weight).into())));
        Self(digits.filter(|digit| digit.2 != 0).collect())
    }
}

impl feldera_size_of::SizeOf for Sums {
    fn size_of_children(&self, context: &mut feldera_size_of::Context) {
        context.add(std::mem::size_of_val(&self.0[..])).add_distinct_allocation();
    }
}

dbsp::never_none!(Sums);
dbsp::never_roaring_filter!(Sums);

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(values: &[(f64, i64)]) -> Result<Option<f64>> {
        let array: ArrayRef = Arc::new(values.iter().map(|value| value.0).collect::<Float64Array>());
        let rows = Sums::of_rows(&[Total::Sum], &[array], values.len())?;
        let weighted = rows.iter().zip(values).map(|(row, value)| row.mul_by_ref(&value.1));
        Ok(weighted.fold(Sums::zero(), |total, row| total.add_by_ref(&row)).double(1))
    }

    #[test]
    fn a_double_that_is_taken_away_leaves_no_trace() -> Result<()> {
        for kept in [1.0, -0.1, 5e-324, f64::MAX, -f64::MIN_POSITIVE, 0.0] {
            for gone in [1e20, -1e-300, f64::MAX, f64::INFINITY, f64::NAN] {
                assert_eq!(sum(&[(gone, 1), (kept, 1), (gone, -1)])?, Some(kept));
            }
        }
        assert_eq!(sum(&[(2.5, 1), (2.5, -1)])?, None);
        assert_eq!(sum(&[(0.1, 1), (0.2, 1)])?, Some(0.1 + 0.2));
        assert_eq!(sum(&[(f64::MAX, 2)])?, Some(f64::INFINITY));
        Ok(())
    }
}
