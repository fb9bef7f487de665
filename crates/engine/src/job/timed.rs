//! A column of the final select list that is only the current time gets its value at each write. It is no part of the
//! query's state, since a row that is taken back must be the row that was given.

use std::sync::Arc;

use datafusion::arrow::array::ArrayRef;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::execution::SessionState;
use datafusion::logical_expr::{Distinct, Expr, ExprSchemable, LogicalPlan, Projection, Union, Volatility, lit};
use weir_core::{Result, rows};

fn is_clock(expr: &Expr) -> bool {
    matches!(expr, Expr::ScalarFunction(call) if call.func.signature().volatility == Volatility::Stable)
}

/// Returns the plan with NULL in each such column, and for each column its expression if it is one.
pub fn lift(plan: &LogicalPlan) -> Result<(LogicalPlan, Vec<Option<Expr>>)> {
    let unchanged = || Ok((plan.clone(), vec![None; plan.schema().fields().len()]));
    match plan {
        LogicalPlan::Distinct(Distinct::All(input)) => {
            let (input, timed) = lift(input)?;
            Ok((LogicalPlan::Distinct(Distinct::All(Arc::new(input))), timed))
        }
        LogicalPlan::Union(union) => {
            let (inputs, mut timed): (Vec<_>, Vec<_>) =
                union.inputs.iter().map(|input| lift(input)).collect::<Result<_>>()?;
            timed.dedup();
            match timed.pop().filter(|_| timed.is_empty()) {
                Some(timed) => {
                    Ok((LogicalPlan::Union(Union::try_new(inputs.into_iter().map(Arc::new).collect())?), timed))
                }
                None => unchanged(),
            }
        }
        LogicalPlan::Projection(projection) => {
            let (input, below) = lift(&projection.input)?;
            let (mut exprs, mut timed) = (Vec::new(), Vec::new());
            for (expr, field) in projection.expr.iter().zip(plan.schema().fields()) {
                let inlined = expr.clone().transform_up(|part| {
                    let at = part.try_as_col().and_then(|column| input.schema().maybe_index_of_column(column));
                    Ok(at.and_then(|at| below[at].clone()).map_or(Transformed::no(part), Transformed::yes))
                });
                let inlined = inlined?.data;
                let is_timed = !inlined.any_column_refs() && inlined.exists(|part| Ok(is_clock(part)))?;
                timed.push(is_timed.then(|| inlined.clone().unalias()));
                exprs.push(match is_timed {
                    true => lit(ScalarValue::try_new_null(&expr.get_type(input.schema())?)?).alias(field.name()),
                    false => inlined,
                });
            }
            Ok((LogicalPlan::Projection(Projection::try_new(exprs, Arc::new(input))?), timed))
        }
        _ => unchanged(),
    }
}

/// One value, at `now`, in microseconds since 1970.
pub fn evaluate(expr: &Expr, now: i64, session: &SessionState) -> Result<ArrayRef> {
    let now = lit(ScalarValue::TimestampMicrosecond(Some(now), Some("+00:00".into())));
    let fixed = expr
        .clone()
        .transform_up(|part| Ok(if is_clock(&part) { Transformed::yes(now.clone()) } else { Transformed::no(part) }));
    let nothing = DFSchema::empty();
    let row = rows::batch(nothing.inner().clone(), Vec::new(), 1)?;
    Ok(session.create_physical_expr(fixed?.data, &nothing)?.evaluate(&row)?.into_array(1)?)
}
