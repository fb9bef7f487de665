//! An INSERT with its names resolved: what a single run, a followed job and a comparison all start from.

use std::sync::Arc;

use datafusion::arrow::datatypes::{Field, Fields};
use datafusion::logical_expr::LogicalPlan;
use weir_core::{Offer, Place, Result, Target, WriteMode, Zone, error, types};
use weir_sql::{BoundQuery, Insert, Statement, View, can_store};

use super::Fitter;
use crate::Lineage;
use crate::catalog::{Catalog, TableId};

pub struct InsertPreview {
    pub table: String,
    pub mode: WriteMode,
    pub key: Vec<String>,
    pub creates: Vec<String>,
    pub lineage: Lineage,
}

pub struct BoundInsert {
    pub id: TableId,
    pub query: BoundQuery,
    pub mode: WriteMode,
    /// That of the target's name and column list.
    pub place: Place,
    /// As it was at the statement, with its settings and declarations.
    pub catalog: Catalog,
    column_list: Option<Vec<String>>,
    query_text: String,
}

impl BoundInsert {
    pub async fn new(catalog: &Catalog, statement: &Statement, insert: &Insert, view: Arc<View>) -> Result<Self> {
        let span = insert.columns.as_ref().map_or(insert.table.span, |list| list.span.union(&insert.table.span));
        let place = statement.script.place(span);
        Ok(Self {
            query: catalog.bind(view).await?,
            id: catalog.target_id(&insert.table.parts).map_err(|error| error.at(place.clone()))?,
            mode: insert.mode,
            place,
            catalog: catalog.clone(),
            column_list: insert.columns.as_ref().map(|list| list.parts.clone()),
            query_text: statement.script.text(insert.query_span).to_owned(),
        })
    }

    pub fn zone(&self) -> Zone {
        self.catalog.settings.zone
    }

    /// `key` is for a table that is created. `never_null` tells which of the query's columns are so.
    pub async fn target(&self, key: Option<Vec<usize>>, never_null: impl Fn(usize) -> bool) -> Result<Target> {
        let planned = async {
            let offer = self.offer(key, never_null)?;
            let (connection, request) = self.catalog.request(&self.id).await?;
            let target = connection.target(&request, &offer).await?;
            check_types(&offer, target.columns.fields().iter().map(AsRef::as_ref))?;
            if let Some(columns) = self.catalog.rehearsed_columns(&self.id) {
                check_types(&offer, offer.positions_in(columns)?.into_iter().map(|at| columns[at].as_ref()))?;
            }
            Ok(target)
        };
        planned.await.map_err(|error: weir_core::Error| error.at(self.place.clone()))
    }

    fn offer(&self, key: Option<Vec<usize>>, never_null: impl Fn(usize) -> bool) -> Result<Offer> {
        let given = &self.query.columns;
        if let Some(list) = self.column_list.as_ref().filter(|list| list.len() != given.len()) {
            return Err(error!("the list names {} columns, but the query gives {}", list.len(), given.len()));
        }
        let field = |at: usize| {
            let name = self.column_list.as_ref().map_or(given[at].name(), |list| &list[at]);
            Field::new(name, given[at].data_type().clone(), !never_null(at))
        };
        let columns = (0..given.len()).map(field).collect::<Fields>();
        Ok(Offer { mode: self.mode, columns, has_column_list: self.column_list.is_some(), key })
    }

    pub fn fitter(&self, target: &Target) -> Fitter {
        Fitter::new(self.id.to_string(), target, self.zone())
    }

    pub fn preview(&self, target: &Target, key: Option<&Vec<usize>>) -> InsertPreview {
        InsertPreview {
            table: self.id.to_string(),
            mode: self.mode,
            key: key.into_iter().flatten().map(|&at| target.columns.field(at).name().clone()).collect(),
            creates: target.creates.clone(),
            lineage: Lineage::new(&self.query, Some((self.id.to_string(), target)), &self.query_text),
        }
    }
}

pub fn is_never_null(plan: &LogicalPlan, column: usize) -> bool {
    plan.schema().fields().get(column).is_some_and(|field| !field.is_nullable())
}

fn check_types<'a>(offer: &Offer, columns: impl Iterator<Item = &'a Field>) -> Result<()> {
    for (position, (offered, column)) in offer.columns.iter().zip(columns).enumerate() {
        if !can_store(offered.data_type(), column.data_type()) {
            let (from, to) = (types::name(offered.data_type()), types::name(column.data_type()));
            return Err(error!(
                "column `{}` is {to}, but the query's column number {} is {from}",
                column.name(),
                position + 1
            )
            .help(format!("INSERT goes by position; if the order is right, write CAST(... AS {to})")));
        }
    }
    Ok(())
}
