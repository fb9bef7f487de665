//! GROUP BY and DISTINCT. Counts and sums are kept as running totals, and each min or max keeps its values in order,
//! so a change costs the same in a group of any size.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, new_null_array};
use datafusion::arrow::compute::SortOptions;
use datafusion::arrow::datatypes::{Field, Fields, Schema, SchemaRef};
use datafusion::logical_expr::{Aggregate, Expr, when};
use dbsp::operator::Max;
use dbsp::utils::Tup2;
use dbsp::{IndexedZSetReader, OrdIndexedZSet};
use weir_core::Result;
use weir_core::rows::{self, RowCodec};

use super::sums::{Sums, Total};
use crate::builder::Builder;
use crate::expression::{Expressions, nameless};
use crate::flow::{Flow, Indexed, NullKeys, encode};
use crate::row::Row;
use crate::support::refusal;

/// Some of the calls' results, by group.
struct Part {
    values: Indexed,
    /// Each call's position among the node's columns, and how its result is encoded.
    calls: Vec<(usize, SortOptions)>,
}

/// The keys, then one argument for each call.
struct Grouped {
    rows: Flow,
    keys: usize,
    results: SchemaRef,
}

pub fn aggregate(builder: &Builder, node: &Aggregate) -> Result<Flow> {
    let keys = node.group_expr.len();
    let (mut exprs, mut calls) = (node.group_expr.clone(), Vec::new());
    for call in &node.aggr_expr {
        let Expr::AggregateFunction(call) = call.clone().unalias_nested().data else {
            return Err(refusal(&format!("the aggregate {call}")));
        };
        let argument = call.params.args.first().cloned().ok_or_else(|| refusal("an aggregate without an argument"))?;
        exprs.push(match call.params.filter {
            Some(filter) => when(*filter, argument).end()?,
            None => argument,
        });
        calls.push((call.func.name().to_owned(), call.params.distinct));
    }
    let mut rows = builder.flow(&node.input)?.project(builder.expressions(&exprs, node.input.schema())?);
    if keys == 0 {
        // The one group exists even without rows. A row of NULLs keeps it alive, and adds to no result.
        let schema = rows.schema.clone();
        rows = rows.plus(&builder.unit.map(schema.clone(), move |_| {
            let nulls = schema.fields().iter().map(|field| new_null_array(field.data_type(), 1));
            rows::batch(schema.clone(), nulls.collect(), 1)
        }));
    }
    let grouped = Grouped { rows, keys, results: nameless([node.schema.as_arrow()]) };

    let (mut parts, mut totals) = (Vec::new(), Vec::new());
    for (at, (name, is_distinct)) in (keys..).zip(calls) {
        let total = match name.as_str() {
            "min" | "max" => {
                parts.push(grouped.extreme(at, SortOptions { descending: name == "min", nulls_first: true })?);
                continue;
            }
            "count" => Total::Count,
            "sum" => Total::Sum,
            "avg" => Total::Mean,
            other => return Err(refusal(&format!("the aggregate `{other}`"))),
        };
        match is_distinct {
            true => parts.push(grouped.totals(&grouped.distinct_values(at)?, vec![(at, keys, total)])?),
            false => totals.push((at, at, total)),
        }
    }
    if !totals.is_empty() {
        parts.push(grouped.totals(&grouped.rows, totals)?);
    }
    grouped.combine(parts)
}

impl Grouped {
    fn key(&self) -> Result<Expressions> {
        Expressions::columns(0..self.keys, &self.rows.schema)
    }

    fn distinct(&self, columns: impl IntoIterator<Item = usize>) -> Result<Flow> {
        let columns = Expressions::columns(columns, &self.rows.schema)?;
        let codec = RowCodec::new(columns.schema.clone())?;
        let rows = self.rows.index_keys(columns, NullKeys::Kept)?.distinct();
        Ok(Flow::decoded(&rows, codec, &self.rows.faults, |row, _| row))
    }

    /// The keys and one call's argument.
    fn distinct_values(&self, argument: usize) -> Result<Flow> {
        self.distinct((0..self.keys).chain([argument]))
    }

    /// The last value in the given order, in which NULL comes first.
    fn extreme(&self, at: usize, order: SortOptions) -> Result<Part> {
        let codec = RowCodec::ordered(Arc::new(self.rows.schema.project(&[at])?), |_| order)?;
        let values = move |rows: &RecordBatch| Ok(encode(&codec, &rows.project(&[at])?)?.collect());
        Ok(Part {
            values: self.rows.index(self.key()?, NullKeys::Kept, values)?.aggregate(Max),
            calls: vec![(at, order)],
        })
    }

    /// Each call comes with the position of its result, and that of its argument in `rows`.
    fn totals(&self, rows: &Flow, calls: Vec<(usize, usize, Total)>) -> Result<Part> {
        let (arguments, kinds): (Vec<_>, Vec<_>) = calls.iter().map(|call| (call.1, call.2)).unzip();
        let positions: Vec<_> = calls.iter().map(|call| call.0).collect();
        let codec = RowCodec::new(Arc::new(self.results.project(&positions)?))?;
        let summands = rows.index(self.key()?, NullKeys::Kept, move |rows| {
            Sums::of_rows(&kinds, rows.project(&arguments)?.columns(), rows.num_rows())
        })?;
        let faults = rows.faults.clone();
        let values = summands.aggregate_linear_postprocess(Sums::clone, |sums| sums).apply(move |groups| {
            let groups: Vec<_> = groups.iter().collect();
            let sums: Vec<_> = groups.iter().map(|(_, sums, _)| sums).collect();
            let columns = (1..).zip(calls.iter().zip(codec.schema().fields()));
            let columns = columns.map(|(number, (call, field))| Sums::column(&sums, number, call.2, field.data_type()));
            let encoded = columns.collect::<Result<Vec<ArrayRef>>>().and_then(|columns| codec.encode(&columns));
            let tuples = faults.unless_fatal(encoded).map(|encoded| {
                let groups = groups.iter().enumerate();
                groups
                    .map(|(at, (key, _, weight))| Tup2(Tup2(key.clone(), Row::new(encoded.row(at))), *weight))
                    .collect()
            });
            OrdIndexedZSet::from_tuples((), tuples.unwrap_or_default())
        });
        Ok(Part { values, calls: positions.into_iter().map(|at| (at, SortOptions::default())).collect() })
    }

    fn combine(&self, parts: Vec<Part>) -> Result<Flow> {
        let joined = parts.into_iter().reduce(|all, part| Part {
            values: all
                .values
                .join_index(&part.values, |key, left, right| Some((key.clone(), Row::joined(left, right)))),
            calls: [all.calls, part.calls].concat(),
        });
        let Some(Part { values, calls }) = joined else { return self.distinct(0..self.keys) };
        let encoded: Vec<_> = (0..self.keys).map(|at| (at, SortOptions::default())).chain(calls).collect();
        let fields = encoded.iter().map(|&(at, _)| Field::clone(self.results.field(at)));
        let codec = RowCodec::ordered(Arc::new(Schema::new(fields.collect::<Fields>())), |at| encoded[at].1)?;
        let mut in_order: Vec<_> = (0..encoded.len()).collect();
        in_order.sort_by_key(|&at| encoded[at].0);
        let in_order = Expressions::columns(in_order, codec.schema())?;
        Ok(Flow::decoded(&values, codec, &self.rows.faults, |key, row| Row::joined(&key, &row)).project(in_order))
    }
}
