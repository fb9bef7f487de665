//! A whole query: WITH, set operations, VALUES and LIMIT.

use std::rc::Rc;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{JoinType, LogicalPlan, LogicalPlanBuilder, Operator, Projection, Union, binary_expr};
use datafusion::sql::sqlparser::ast::{self, LimitClause, OrderByKind, SetExpr, SetOperator, SetQuantifier};
use weir_core::{Result, error, names};

use super::Binder;
use super::scope::{Clause, Column, Rows, Scope, reference};
use super::select::sort;
use crate::coercion::mismatch;
use crate::unsupported;
use crate::value::Value;

/// A view or a WITH query counts each time that it is used.
const MAX_QUERIES: usize = 10_000;
const MAX_DEPTH: usize = 200;

/// One query of a WITH clause, which can see those before it.
pub struct NamedQuery {
    definition: ast::Cte,
    earlier: Option<Rc<NamedQuery>>,
}

impl Binder<'_> {
    /// The plan's columns are exactly those of the result.
    pub(super) fn query(&mut self, query: &ast::Query) -> Result<Rows> {
        let ast::Query {
            with,
            body,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        let is_foreign = fetch.is_some()
            || for_clause.is_some()
            || settings.is_some()
            || format_clause.is_some()
            || !locks.is_empty()
            || !pipe_operators.is_empty();
        self.refuse(
            query,
            &[(is_foreign, "this form of query"), (with.as_ref().is_some_and(|with| with.recursive), "WITH RECURSIVE")],
        )?;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(
                error!("queries and views nest more than {MAX_DEPTH} deep").help("check whether a view reads itself")
            );
        }
        let outside = self.named_queries.clone();
        let definitions = || with.iter().flat_map(|with| &with.cte_tables);
        if let Some(name) = names::repeated(definitions().map(|definition| definition.alias.name.value.as_str())) {
            return Err(self.at(error!("WITH defines `{name}` twice"), query));
        }
        for definition in definitions() {
            self.named_queries =
                Some(Rc::new(NamedQuery { definition: definition.clone(), earlier: self.named_queries.take() }));
        }
        let order_by = match order_by.as_ref().map(|order_by| &order_by.kind) {
            None => &[][..],
            Some(OrderByKind::Expressions(keys)) => keys,
            Some(OrderByKind::All(_)) => return Err(unsupported("ORDER BY ALL")),
        };
        let mut rows = self.body(body, order_by)?;
        if let Some(clause) = limit_clause {
            rows.plan = self.limit(rows.plan, clause).map_err(|error| self.at(error, clause))?;
        }
        self.named_queries = outside;
        self.depth -= 1;
        Ok(rows)
    }

    /// The WITH query of this name, if one is in reach.
    pub(super) fn named_query(&mut self, name: &str) -> Result<Option<Rows>> {
        let mut all = std::iter::successors(self.named_queries.clone(), |named| named.earlier.clone());
        let Some(named) = all.find(|named| names::same(&named.definition.alias.name.value, name)) else {
            return Ok(None);
        };
        let here = std::mem::replace(&mut self.named_queries, named.earlier.clone());
        let rows = self.query(&named.definition.query)?;
        self.named_queries = here;
        self.alias(rows, Some(&named.definition.alias)).map(Some)
    }

    fn body(&mut self, body: &SetExpr, order_by: &[ast::OrderByExpr]) -> Result<Rows> {
        self.queries_bound += 1;
        if self.queries_bound > MAX_QUERIES {
            return Err(error!(
                "a statement may hold at most {MAX_QUERIES} queries, counting each use of a view or a WITH query"
            ));
        }
        let mut rows = match body {
            SetExpr::Select(select) => return self.select(select, order_by),
            SetExpr::Query(query) => self.query(query)?,
            SetExpr::Values(values) => self.values(values).map_err(|error| self.at(error, values))?,
            SetExpr::SetOperation { op: SetOperator::Union, set_quantifier: SetQuantifier::All, .. } => {
                self.union_all(body)?
            }
            SetExpr::SetOperation {
                left,
                op,
                set_quantifier: SetQuantifier::None | SetQuantifier::Distinct,
                right,
            } => {
                let (left_rows, right_rows) = (self.body(left, &[])?, self.body(right, &[])?);
                self.distinct_set(left_rows, *op, right_rows).map_err(|error| self.at(error, &**right))?
            }
            SetExpr::SetOperation { op, set_quantifier, right, .. } => {
                return Err(self.at(unsupported(format!("{op} {set_quantifier}")), &**right));
            }
            _ => return Err(unsupported("this form of query")),
        };
        let mut scope = Scope::new(&rows, Clause::OrderBy);
        scope.outputs = rows.columns.clone();
        let order = self.sort_keys(&mut scope, order_by)?;
        if !(scope.aggregates.is_empty() && scope.windows.is_empty()) {
            return Err(error!("here ORDER BY can use only the query's columns"));
        }
        rows.plan = sort(rows.plan, order);
        Ok(rows)
    }

    fn limit(&mut self, input: LogicalPlan, clause: &LimitClause) -> Result<LogicalPlan> {
        let LimitClause::LimitOffset { limit, offset, limit_by } = clause else {
            return Err(error!("write LIMIT count OFFSET skipped"));
        };
        self.refuse(clause, &[(!limit_by.is_empty(), "LIMIT BY")])?;
        let count = |written: &ast::Expr| {
            let count = written.to_string().parse::<u32>();
            count.map(|count| count as usize).map_err(|_| error!("LIMIT and OFFSET take a whole number, not {written}"))
        };
        let skipped = offset.as_ref().map(|offset| count(&offset.value)).transpose()?.unwrap_or(0);
        Ok(LogicalPlanBuilder::new(input).limit(skipped, limit.as_ref().map(count).transpose()?)?.build()?)
    }

    fn values(&mut self, values: &ast::Values) -> Result<Rows> {
        let settings = self.settings;
        let nothing = self.from(&[])?;
        let mut scope = Scope::new(&nothing, Clause::Plain("VALUES"));
        let mut rows = Vec::new();
        let mut types = vec![DataType::Null; values.rows.first().map_or(0, |row| row.content.len())];
        for written in &values.rows {
            let row = self.exprs(&mut scope, &written.content)?;
            if row.len() != types.len() {
                return Err(
                    self.at(error!("this row has {} values, but the first has {}", row.len(), types.len()), written)
                );
            }
            for ((common, value), written) in types.iter_mut().zip(&row).zip(&written.content) {
                let wider = settings.wider_without_text(common, &value.data_type);
                *common = wider.ok_or_else(|| self.at(mismatch(common, &value.data_type), written))?;
            }
            rows.push(row);
        }
        let cast_row = |row: Vec<Value>| {
            row.into_iter().zip(&types).map(|(value, to)| Ok(settings.cast(value, to)?.expr)).collect()
        };
        let plan = LogicalPlanBuilder::values(rows.into_iter().map(cast_row).collect::<Result<_>>()?)?.build()?;
        let column = |(index, data_type): (usize, DataType)| {
            Column::new(
                &format!("col{}", index + 1),
                Value::new(reference(plan.schema().field(index).name()), data_type),
            )
        };
        let mut columns: Vec<_> = types.into_iter().enumerate().map(column).collect();
        Ok(Rows { plan: self.project(plan, &mut columns)?, columns, open_tables: Vec::new() })
    }

    fn union_all(&mut self, mut chain: &SetExpr) -> Result<Rows> {
        let mut written = Vec::new();
        while let SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier: SetQuantifier::All, right } =
            chain
        {
            written.push(&**right);
            chain = left;
        }
        let mut branches = vec![self.body(chain, &[])?];
        let mut types = column_types(&branches[0]);
        for branch in written.into_iter().rev() {
            let rows = self.body(branch, &[])?;
            let wider = self.common_types(&types, &rows).map_err(|error| self.at(error, branch))?;
            // Spark widens pair by pair: 1 and 2.5 become 1.0 and 2.5 before a third branch makes text of them.
            if wider != types && branches.len() > 1 {
                branches = vec![self.union(branches, &types)?];
            }
            types = wider;
            branches.push(rows);
        }
        self.union(branches, &types)
    }

    fn common_types(&self, left: &[DataType], right: &Rows) -> Result<Vec<DataType>> {
        if left.len() != right.columns.len() {
            return Err(error!(
                "this query has {} columns, but the one before it has {}",
                right.columns.len(),
                left.len()
            ));
        }
        let common = |(left, right): (&DataType, &Column)| {
            let common = self.settings.common_type([left, &right.value.data_type]);
            common.map_err(|error| error.within(format!("column `{}`", right.name)))
        };
        left.iter().zip(&right.columns).map(common).collect()
    }

    fn union(&mut self, branches: Vec<Rows>, types: &[DataType]) -> Result<Rows> {
        let names: Vec<_> = branches[0].columns.iter().map(|column| self.unique(&column.name)).collect();
        let output = |((column, name), data_type): ((&Column, &String), &DataType)| {
            Column::new(&column.name, Value::new(reference(name), data_type.clone()))
        };
        let columns = branches[0].columns.iter().zip(&names).zip(types).map(output).collect();
        let mut inputs = Vec::new();
        for branch in branches {
            let values = branch.columns.into_iter().zip(types).map(|(column, to)| self.settings.cast(column.value, to));
            let exprs = values.zip(&names).map(|(value, name)| Ok(value?.expr.alias(name))).collect::<Result<_>>()?;
            inputs.push(Arc::new(LogicalPlan::Projection(Projection::try_new(exprs, Arc::new(branch.plan))?)));
        }
        Ok(Rows { plan: LogicalPlan::Union(Union::try_new(inputs)?), columns, open_tables: Vec::new() })
    }

    fn distinct_set(&mut self, mut left: Rows, operator: SetOperator, mut right: Rows) -> Result<Rows> {
        let types = self.common_types(&column_types(&left), &right)?;
        if operator == SetOperator::Union {
            left = self.union(vec![left, right], &types)?;
        } else {
            for side in [&mut left, &mut right] {
                for (column, to) in side.columns.iter_mut().zip(&types) {
                    column.value = self.settings.comparable(self.settings.cast(column.value.clone(), to)?)?;
                }
            }
            let same = left.columns.iter().zip(&right.columns).map(|(left, right)| {
                binary_expr(left.value.expr.clone(), Operator::IsNotDistinctFrom, right.value.expr.clone())
            });
            let join = if operator == SetOperator::Intersect { JoinType::LeftSemi } else { JoinType::LeftAnti };
            let condition = conjunction(same);
            left.plan = LogicalPlanBuilder::new(left.plan).join_on(right.plan, join, condition)?.build()?;
        }
        left.plan = self.distinct_rows(left.plan, &mut left.columns, &mut [])?;
        Ok(Rows { open_tables: Vec::new(), ..left })
    }
}

fn column_types(rows: &Rows) -> Vec<DataType> {
    rows.columns.iter().map(|column| column.value.data_type.clone()).collect()
}
