//! Takes statements one after another, for real or as a rehearsal.

use std::sync::Arc;

use datafusion::arrow::datatypes::Fields;
use datafusion::physical_plan::display::DisplayableExecutionPlan;
use datafusion::sql::sqlparser::ast::Query;
use futures::{StreamExt, TryStreamExt};
use weir_core::{Batches, Result, Zone, error};
use weir_sql::{Action, BoundQuery, Insert, Statement, View};

use crate::catalog::Catalog;
use crate::execution::Execution;
use crate::insert::{BoundInsert, PlannedInsert};
use crate::{Connections, InsertPreview, Job, Lineage, Progress, inspect};

pub enum Outcome {
    Rows {
        columns: Fields,
        batches: Batches,
    },
    Inserted(InsertPreview),
    Truncated(String),
    /// The statement changed only what later ones mean.
    Noted,
}

/// What a statement would do.
pub enum Preview {
    Query(Lineage),
    Insert(InsertPreview),
    Truncate(String),
    Nothing,
}

pub struct Session {
    catalog: Catalog,
}

impl Session {
    pub fn new(connections: Arc<Connections>, progress: Arc<Progress>) -> Self {
        Self { catalog: Catalog::new(connections, progress) }
    }

    pub fn zone(&self) -> Zone {
        self.catalog.settings.zone
    }

    /// Makes the next statement look at its tables afresh.
    pub fn refresh(&mut self) {
        self.catalog.forget_all();
    }

    /// Plans each statement against the real tables, as if those before it had run. Changes nothing.
    pub async fn rehearse(&self, statements: &[Statement]) -> Result<Vec<Preview>> {
        let mut rehearsal = Self { catalog: self.catalog.clone() };
        let mut previews = Vec::new();
        for statement in statements {
            self.catalog.progress.start_statement();
            previews.push(rehearsal.preview(statement).await.map_err(|error| statement.locate(error))?);
        }
        Ok(previews)
    }

    /// The script's INSERTs as a whole. Its other work is refused if it is to be followed, and otherwise passed over.
    pub async fn job(&self, statements: &[Statement], is_followed: bool) -> Result<Job> {
        self.catalog.progress.start_statement();
        let (mut session, mut inserts, mut meaning) =
            (Self { catalog: self.catalog.clone() }, Vec::<BoundInsert>::new(), String::new());
        for statement in statements {
            let text = async {
                Ok(match &statement.action {
                    Action::Insert(insert) => {
                        inserts.push(session.bind_insert(statement, insert).await?);
                        format!("{:?} {}", insert.mode, insert.query)
                    }
                    Action::CreateView { query, .. } => {
                        session.execute_other(statement).await.map(|_| query.to_string())?
                    }
                    Action::DeclareTable { .. } => session
                        .execute_other(statement)
                        .await
                        .map(|_| statement.script.text(statement.span).to_owned())?,
                    Action::Use(_) | Action::Set { .. } => return session.execute_other(statement).await.map(|_| None),
                    _ if !is_followed => return Ok(None),
                    _ => {
                        return Err(error!("this statement runs once, so it cannot be in a followed script")
                            .help("keep only INSERT, CREATE TEMPORARY, USE and SET"));
                    }
                }
                .into())
            };
            let text: Option<String> = text.await.map_err(|error| statement.locate(error))?;
            let settings = session.catalog.settings;
            meaning.extend(text.map(|text| format!("{} {} {text}\n", settings.zone.name(), settings.ansi)));
        }
        Job::new(inserts, meaning)
    }

    /// When `stop` ends, so does a write, leaving what a failed one would.
    pub async fn execute(
        &mut self,
        statement: &Statement,
        stop: impl Future<Output = weir_core::Error>,
    ) -> Result<Outcome> {
        self.catalog.progress.start_statement();
        let mut stop = std::pin::pin!(stop);
        let outcome = async {
            let Action::Insert(insert) = &statement.action else {
                return tokio::select! { outcome = self.execute_other(statement) => outcome, error = stop => Err(error) };
            };
            let planned = self.plan_insert(statement, insert);
            let planned = tokio::select! { planned = planned => planned?, error = &mut stop => return Err(error) };
            Ok(Outcome::Inserted(planned.run(&mut self.catalog, stop).await?))
        };
        outcome.await.map_err(|error| statement.locate(error))
    }

    async fn preview(&mut self, statement: &Statement) -> Result<Preview> {
        Ok(match &statement.action {
            Action::Explain { explained, .. } => {
                self.explain(statement, explained, false).await.map(|_| Preview::Nothing)?
            }
            Action::Query(query) => {
                let (bound, _) = self.plan_query(statement, query).await?;
                Preview::Query(Lineage::new(&bound, None, statement.script.text(statement.span)))
            }
            Action::Insert(insert) => {
                let planned = self.plan_insert(statement, insert).await?;
                Preview::Insert(planned.rehearse(&mut self.catalog))
            }
            Action::Truncate(name) => {
                let id = self.catalog.target_id(&name.parts)?;
                self.catalog.table(&id).await?;
                Preview::Truncate(id.to_string())
            }
            _ => self.execute_other(statement).await.map(|_| Preview::Nothing)?,
        })
    }

    async fn execute_other(&mut self, statement: &Statement) -> Result<Outcome> {
        let catalog = &mut self.catalog;
        match &statement.action {
            Action::Query(query) => {
                let (bound, execution) = self.plan_query(statement, query).await?;
                self.catalog.progress.set_activity("running".to_owned());
                let (notify, lost_values) = (self.catalog.connections.notify.clone(), execution.lost_values.clone());
                let at_the_end =
                    futures::stream::once(async move { lost_values.report(&notify) }).filter_map(async |()| None);
                return Ok(Outcome::Rows {
                    batches: execution.rows(&bound.columns)?.chain(at_the_end).boxed(),
                    columns: bound.columns,
                });
            }
            Action::Explain { explained, analyze } => return self.explain(statement, explained, *analyze).await,
            Action::Describe(name) => return inspect::describe(catalog, &name.parts).await,
            Action::ShowTables(place) => return inspect::tables(catalog, place.as_ref()).await,
            Action::ShowDatabases(place) => return inspect::databases(catalog, place.as_ref()).await,
            Action::Truncate(name) => {
                let id = catalog.target_id(&name.parts)?;
                let identity = catalog.table(&id).await?.identity();
                let (connection, request) = catalog.request(&id).await?;
                catalog.progress.set_activity(format!("truncating {id}"));
                catalog.forget(&identity);
                connection.truncate(&request).await?;
                return Ok(Outcome::Truncated(id.to_string()));
            }
            Action::DeclareTable { name, declaration } => {
                let id = catalog.target_id(&name.parts)?;
                let mut declared = catalog.clone();
                declared.declare(&id, declaration.clone());
                declared.open(&id).await?;
                *catalog = declared;
            }
            Action::CreateView { name, query, replace } => {
                if !replace && catalog.view(&name.parts).is_some() {
                    return Err(error!("the view already exists").help("write CREATE OR REPLACE TEMPORARY VIEW"));
                }
                let (view, mut with_view) = (self.view(statement, query), self.catalog.clone());
                with_view.views.insert(name.parts.concat().to_lowercase(), view.clone());
                with_view.bind(view).await?;
                self.catalog = with_view;
            }
            Action::Use(name) => {
                let place = catalog.place(&catalog.home, &name.parts)?;
                catalog.connections.get(&place.connection).await?.tables(place.database.as_deref()).await?;
                catalog.home = place;
            }
            Action::Set { name, value } => catalog.settings.set(name, value)?,
            Action::Insert(_) => return Err(error!("a fault in weir: an INSERT took the wrong path")),
        }
        Ok(Outcome::Noted)
    }

    async fn explain(&self, statement: &Statement, explained: &Action, analyze: bool) -> Result<Outcome> {
        let execution = match explained {
            Action::Insert(insert) => self.plan_insert(statement, insert).await?.execution,
            Action::Query(query) => self.plan_query(statement, query).await?.1,
            _ => return Err(error!("EXPLAIN takes a query or an INSERT")),
        };
        let mut shown = DisplayableExecutionPlan::new(execution.plan.as_ref());
        if analyze {
            futures::stream::select_all(execution.partitions()?).try_for_each(async |_| Ok(())).await?;
            shown = DisplayableExecutionPlan::with_metrics(execution.plan.as_ref());
        }
        inspect::rows(["plan"], shown.indent(false).to_string().lines().map(|line| [line.to_owned()]).collect())
    }

    async fn plan_insert(&self, statement: &Statement, insert: &Insert) -> Result<PlannedInsert> {
        PlannedInsert::new(self.bind_insert(statement, insert).await?).await
    }

    async fn bind_insert(&self, statement: &Statement, insert: &Insert) -> Result<BoundInsert> {
        BoundInsert::new(&self.catalog, statement, insert, self.view(statement, &insert.query)).await
    }

    async fn plan_query(&self, statement: &Statement, query: &Arc<Query>) -> Result<(BoundQuery, Execution)> {
        let bound = self.catalog.bind(self.view(statement, query)).await?;
        let execution = Execution::plan(&bound.plan, self.catalog.connections.config.memory).await?;
        self.catalog.progress.watch(&execution.plan);
        Ok((bound, execution))
    }

    fn view(&self, statement: &Statement, query: &Arc<Query>) -> Arc<View> {
        let (home, settings) = (self.catalog.home.clone(), self.catalog.settings);
        Arc::new(View { script: statement.script.clone(), query: query.clone(), home, settings })
    }
}
