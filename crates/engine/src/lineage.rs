//! Where each column of a query comes from.

use std::collections::{BTreeSet, HashMap, HashSet};

use datafusion::common::Column;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, LogicalPlan};
use serde::Serialize;
use weir_core::Target;
use weir_sql::BoundQuery;

#[derive(Serialize)]
pub struct Lineage {
    /// `None` for a plain query.
    pub target: Option<String>,
    pub columns: Vec<ColumnLineage>,
    pub sources: BTreeSet<String>,
    pub query: String,
}

#[derive(Serialize)]
pub struct ColumnLineage {
    pub name: String,
    /// The columns that its value is computed from; not those that only choose or join rows.
    pub from: BTreeSet<Origin>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Origin {
    pub table: String,
    pub column: String,
}

impl Lineage {
    pub(crate) fn new(query: &BoundQuery, target: Option<(String, &Target)>, text: &str) -> Self {
        let inputs = definitions(&query.plan);
        let origins = |output: Column| {
            let (mut found, mut seen, mut pending) = (BTreeSet::new(), HashSet::new(), vec![&output]);
            while let Some(column) = pending.pop() {
                if let Some((table, _)) = column.relation.as_ref().and_then(|scan| query.scans.get(scan.table())) {
                    found.insert(Origin { table: table.clone(), column: column.name.clone() });
                } else if seen.insert(column) {
                    pending.extend(inputs.get(&column.name).into_iter().flatten());
                }
            }
            found
        };
        let names = target.as_ref().map_or(&query.columns, |(_, target)| target.columns.fields());
        let columns = names.iter().zip(query.plan.schema().columns());
        Self {
            columns: columns
                .map(|(field, output)| ColumnLineage { name: field.name().clone(), from: origins(output) })
                .collect(),
            target: target.map(|(name, _)| name),
            sources: query.scans.values().map(|(table, _)| table.clone()).collect(),
            query: text.to_owned(),
        }
    }
}

/// For each computed column, the columns that it reads. The binder names each once, or once in each branch of a UNION.
fn definitions(plan: &LogicalPlan) -> HashMap<String, Vec<Column>> {
    let mut inputs = HashMap::<_, Vec<_>>::new();
    // Nothing in the walk can fail.
    let _ = plan.apply_with_subqueries(|node| {
        node.apply_expressions(|expr| {
            let Expr::Alias(defined) = expr else { return Ok(TreeNodeRecursion::Continue) };
            let read = inputs.entry(defined.name.clone()).or_default();
            expr.apply(|part| {
                match part {
                    Expr::Column(column) => read.push(column.clone()),
                    Expr::ScalarSubquery(inner) => read.extend(inner.subquery.schema().columns()),
                    _ => {}
                }
                Ok(TreeNodeRecursion::Continue)
            })
        })
    });
    inputs
}
