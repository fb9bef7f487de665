//! Joins of every kind. Rows are matched on the equalities of the condition, and the rest of it filters the pairs.

use datafusion::arrow::array::new_null_array;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::NullEquality;
use datafusion::logical_expr::{Join, JoinType};
use weir_core::Result;
use weir_core::rows::{self, RowCodec};

use crate::builder::Builder;
use crate::expression::{Expressions, nameless};
use crate::flow::{Flow, NullKeys};
use crate::row::Row;
use crate::support::refusal;

const LEFT: usize = 0;
const RIGHT: usize = 1;

struct Joining {
    sides: [Flow; 2],
    keys: [Expressions; 2],
    /// What becomes of a NULL key that could only take part in a match.
    null_keys: NullKeys,
    rest: Option<Expressions>,
    /// The left side's columns, then the right's.
    schema: SchemaRef,
}

pub fn join(builder: &Builder, join: &Join) -> Result<Flow> {
    let sides = [builder.flow(&join.left)?, builder.flow(&join.right)?];
    let both = join.left.schema().join(join.right.schema())?;
    let joining = Joining {
        keys: [
            builder.expressions(join.on.iter().map(|pair| &pair.0), join.left.schema())?,
            builder.expressions(join.on.iter().map(|pair| &pair.1), join.right.schema())?,
        ],
        null_keys: if join.null_equality == NullEquality::NullEqualsNull { NullKeys::Kept } else { NullKeys::Dropped },
        rest: join.filter.as_ref().map(|rest| builder.expressions([rest], &both)).transpose()?,
        schema: nameless(sides.iter().map(|side| side.schema.as_ref())),
        sides,
    };
    match join.join_type {
        JoinType::Inner => joining.pairs(),
        JoinType::Left => joining.outer(&[LEFT]),
        JoinType::Right => joining.outer(&[RIGHT]),
        JoinType::Full => joining.outer(&[LEFT, RIGHT]),
        JoinType::LeftAnti => joining.unmatched(LEFT, None),
        JoinType::LeftSemi => Ok(joining.sides[LEFT].plus(&joining.unmatched(LEFT, None)?.negated())),
        other => Err(refusal(&format!("a {other} join"))),
    }
}

impl Joining {
    fn pairs(&self) -> Result<Flow> {
        let indexed = |side: usize| self.sides[side].index_rows(self.keys[side].clone(), self.null_keys, |row| row);
        let joined = indexed(LEFT)?.join(&indexed(RIGHT)?, |_, left, right| Row::joined(left, right));
        let pairs = Flow::from_rows(&joined, RowCodec::new(self.schema.clone())?, &self.sides[LEFT].faults);
        Ok(self.rest.iter().fold(pairs, |pairs, rest| pairs.filter(rest.clone())))
    }

    /// Keeps every row of the `kept` sides.
    fn outer(&self, kept: &[usize]) -> Result<Flow> {
        if let (&[side], None) = (kept, &self.rest) {
            return self.outer_on_keys(side);
        }
        let pairs = self.pairs()?;
        kept.iter().try_fold(pairs.clone(), |all, &side| Ok(all.plus(&self.padded(side, &pairs)?)))
    }

    /// dbsp's own outer join, which holds each side once.
    fn outer_on_keys(&self, side: usize) -> Result<Flow> {
        let (kept, other) = (&self.sides[side], &self.sides[1 - side]);
        let nulls: Vec<_> = other.schema.fields().iter().map(|field| new_null_array(field.data_type(), 1)).collect();
        let nulls = Row::new(RowCodec::new(other.schema.clone())?.encode(&nulls)?.row(0));
        let others = other.index_rows(self.keys[1 - side].clone(), self.null_keys, Some)?;
        let rows = kept.index_rows(self.keys[side].clone(), NullKeys::Kept, |row| row)?;
        let joined = rows.left_join(&others, move |_, row, found| {
            let found = found.as_ref().unwrap_or(&nulls);
            if side == LEFT { Row::joined(row, found) } else { Row::joined(found, row) }
        });
        Ok(Flow::from_rows(&joined, RowCodec::new(self.schema.clone())?, &kept.faults))
    }

    fn positions(&self, side: usize) -> std::ops::Range<usize> {
        let middle = self.sides[LEFT].schema.fields().len();
        if side == LEFT { 0..middle } else { middle..self.schema.fields().len() }
    }

    fn padded(&self, side: usize, pairs: &Flow) -> Result<Flow> {
        let (schema, own) = (self.schema.clone(), self.positions(side));
        Ok(self.unmatched(side, Some(pairs))?.map(schema.clone(), move |unmatched| {
            let columns = schema.fields().iter().enumerate().map(|(at, field)| match own.contains(&at) {
                true => unmatched.column(at - own.start).clone(),
                false => new_null_array(field.data_type(), unmatched.num_rows()),
            });
            rows::batch(schema.clone(), columns.collect(), unmatched.num_rows())
        }))
    }

    fn unmatched(&self, side: usize, pairs: Option<&Flow>) -> Result<Flow> {
        let (own, other) = (&self.sides[side], &self.sides[1 - side]);
        let codec = RowCodec::new(own.schema.clone())?;
        if self.rest.is_none() {
            let rows = own.index_rows(self.keys[side].clone(), NullKeys::Kept, |row| row)?;
            let left_over = rows.antijoin(&other.index_keys(self.keys[1 - side].clone(), self.null_keys)?);
            return Ok(Flow::decoded(&left_over, codec, &own.faults, |_, row| row));
        }
        // Equal rows match alike, so the whole row serves as the key.
        let pairs = pairs.map_or_else(|| self.pairs(), |pairs| Ok(pairs.clone()))?;
        let matched = pairs.index_keys(Expressions::columns(self.positions(side), &self.schema)?, NullKeys::Kept)?;
        let rows = own.index_keys(Expressions::columns(0..own.schema.fields().len(), &own.schema)?, NullKeys::Kept)?;
        Ok(Flow::decoded(&rows.antijoin(&matched), codec, &own.faults, |row, _| row))
    }
}
