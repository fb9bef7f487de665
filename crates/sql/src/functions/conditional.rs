//! Choices among values.

use datafusion::arrow::datatypes::DataType;
use datafusion::functions::core::expr_fn;
use datafusion::logical_expr::{Case, Expr, Operator};
use weir_core::Result;

use super::Build::Scalar;
use super::{ANY, Function, unpack};
use crate::Settings;
use crate::coercion::mismatch;
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    ("coalesce", 1..=ANY, Scalar(coalesce)),
    ("nvl ifnull", 2..=2, Scalar(coalesce)),
    (
        "if",
        3..=3,
        Scalar(|settings, arguments| {
            let [condition, then, otherwise] = unpack(arguments);
            case(settings, vec![(condition, then)], otherwise)
        }),
    ),
    (
        "nvl2",
        3..=3,
        Scalar(|settings, arguments| {
            let [tested, then, otherwise] = unpack(arguments);
            case(settings, vec![(Value::boolean(tested.expr.is_not_null()), then)], otherwise)
        }),
    ),
    (
        "nullif",
        2..=2,
        Scalar(|settings, arguments| {
            let [value, unwanted] = unpack(arguments);
            case(settings, vec![(settings.compare(value.clone(), Operator::Eq, unwanted)?, Value::null())], value)
        }),
    ),
    ("isnull", 1..=1, Scalar(|_, mut arguments| Ok(Value::boolean(arguments.remove(0).expr.is_null())))),
    ("isnotnull", 1..=1, Scalar(|_, mut arguments| Ok(Value::boolean(arguments.remove(0).expr.is_not_null())))),
    ("greatest", 2..=ANY, Scalar(|settings, arguments| extreme(settings, arguments, expr_fn::greatest))),
    ("least", 2..=ANY, Scalar(|settings, arguments| extreme(settings, arguments, expr_fn::least))),
];

fn coalesce(settings: &Settings, arguments: Vec<Value>) -> Result<Value> {
    let mut values = settings.unify(arguments)?;
    if values.len() == 1 || values[0].data_type == DataType::Null {
        return Ok(values.remove(0));
    }
    let data_type = values[0].data_type.clone();
    Ok(Value::new(expr_fn::coalesce(values.into_iter().map(|value| value.expr).collect()), data_type))
}

fn extreme(settings: &Settings, arguments: Vec<Value>, choose: fn(Vec<Expr>) -> Expr) -> Result<Value> {
    let common = arguments.iter().try_fold(DataType::Null, |common, next| {
        settings.wider_without_text(&common, &next.data_type).ok_or_else(|| mismatch(&common, &next.data_type))
    })?;
    let exprs = arguments.into_iter().map(|value| Ok(settings.comparable(settings.cast(value, &common)?)?.expr));
    Ok(Value::new(choose(exprs.collect::<Result<_>>()?), common))
}

pub fn case(settings: &Settings, branches: Vec<(Value, Value)>, otherwise: Value) -> Result<Value> {
    let results = branches.iter().map(|(_, result)| result).chain([&otherwise]);
    let common = settings.common_type(results.map(|result| &result.data_type))?;
    let result = |value| settings.cast(value, &common).map(|value| Box::new(value.expr));
    let branches =
        branches.into_iter().map(|(condition, then)| Ok((Box::new(settings.truth(condition)?.expr), result(then)?)));
    let case = Case::new(None, branches.collect::<Result<_>>()?, Some(result(otherwise)?));
    Ok(Value::new(Expr::Case(case), common))
}

/// Unlike `=`, IN compares text and numbers as text.
pub fn is_in(settings: &Settings, value: Value, list: Vec<Value>) -> Result<Value> {
    let all = settings.unify([value].into_iter().chain(list).collect())?;
    let mut exprs = all.into_iter().map(|value| Ok(settings.comparable(value)?.expr)).collect::<Result<Vec<_>>>()?;
    Ok(Value::boolean(exprs.remove(0).in_list(exprs, false)))
}
