//! The parts of a query's conditions that a source may apply itself. It may let too much through, never too little.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{BinaryExpr, Expr, Like, Operator};

pub const MAX_LITERAL_BYTES: usize = 1000;

/// What a condition demands, as far as a source can use it.
pub enum Condition<'a> {
    All(Vec<Self>),
    Any(Vec<Self>),
    Compare(&'a str, Operator, &'a ScalarValue),
    Prefix(&'a str, &'a str),
    NotNull(&'a str),
    Unknown,
}

impl<'a> Condition<'a> {
    pub fn all_of(filters: &'a [Expr]) -> Self {
        Self::All(filters.iter().map(Self::new).collect())
    }

    fn new(expr: &'a Expr) -> Self {
        Self::recognise(expr).unwrap_or(Self::Unknown)
    }

    fn recognise(expr: &'a Expr) -> Option<Self> {
        let name = |expr: &'a Expr| Some(expr.try_as_col()?.name.as_str());
        let compare = |column, operator, value: &'a Expr| {
            use Operator::*;
            matches!(operator, Eq | NotEq | Lt | LtEq | Gt | GtEq).then_some(Self::Compare(
                name(column)?,
                operator,
                value.as_literal()?,
            ))
        };
        match expr {
            Expr::BinaryExpr(BinaryExpr { left, op: Operator::And, right }) => {
                Some(Self::All(vec![Self::new(left), Self::new(right)]))
            }
            Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
                Some(Self::Any(vec![Self::new(left), Self::new(right)]))
            }
            Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
                compare(left, *op, right).or_else(|| compare(right, op.swap()?, left))
            }
            Expr::InList(list) if !list.negated => list
                .list
                .iter()
                .map(|value| compare(&list.expr, Operator::Eq, value))
                .collect::<Option<_>>()
                .map(Self::Any),
            Expr::Like(Like { negated: false, expr, pattern, escape_char: None, case_insensitive: false }) => {
                let fixed = pattern.as_literal()?.try_as_str()??.split(['%', '_', '\\']).next()?;
                Some(if (1..=MAX_LITERAL_BYTES).contains(&fixed.len()) {
                    Self::Prefix(name(expr)?, fixed)
                } else {
                    Self::NotNull(name(expr)?)
                })
            }
            Expr::IsNotNull(tested) => Some(Self::NotNull(name(tested)?)),
            _ => None,
        }
    }
}
