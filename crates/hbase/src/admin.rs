//! What the master knows and does: tables, families, sizes, creating and truncating.

use std::collections::HashMap;
use std::time::Duration;

use prost::Message;

use crate::{Client, Error, Result, TableName, wire};

impl Client {
    pub async fn namespaces(&self) -> Result<Vec<String>> {
        let answer: wire::Namespaces = self.call_master("ListNamespaceDescriptors", &wire::Empty {}).await?;
        Ok(answer.namespaces.iter().map(|namespace| String::from_utf8_lossy(&namespace.name).into_owned()).collect())
    }

    pub async fn tables(&self) -> Result<Vec<TableName>> {
        let answer: wire::TableNames = self.call_master("GetTableNames", &wire::Empty {}).await?;
        Ok(answer.names.iter().map(TableName::from_wire).collect())
    }

    /// `None` if there is no such table.
    pub async fn families(&self, table: &TableName) -> Result<Option<Vec<Vec<u8>>>> {
        let request = wire::TableNames { names: vec![table.to_wire()] };
        let answer: wire::TableSchemas = self.call_master("GetTableDescriptors", &request).await?;
        let schema = answer.schemas.into_iter().next();
        Ok(schema.map(|schema| schema.families.into_iter().map(|family| family.name).collect()))
    }

    /// Bytes in each table as its servers last reported them, each region rounded down to a megabyte.
    pub async fn table_sizes(&self) -> Result<HashMap<TableName, u64>> {
        const LIVE_SERVERS: i32 = 2;
        let request = wire::ClusterStatusRequest { part: LIVE_SERVERS };
        let answer: wire::ClusterStatusResponse = self.call_master("GetClusterStatus", &request).await?;
        let mut sizes = HashMap::new();
        for load in answer.status.servers.iter().flat_map(|server| &server.load.regions) {
            let region = String::from_utf8_lossy(&load.region.name);
            if let Some(table) = region.split(',').next().and_then(|table| TableName::parse(table).ok()) {
                let stored = load.uncompressed_megabytes.max(load.file_megabytes);
                *sizes.entry(table).or_default() += (u64::from(stored) + u64::from(load.memstore_megabytes)) << 20;
            }
        }
        Ok(sizes)
    }

    /// Creates a table of one region, with the server's defaults for each family.
    pub async fn create_table(&self, table: &TableName, families: &[Vec<u8>]) -> Result<()> {
        // The defaults that 1.x expects the client to state.
        let attributes = [("VERSIONS", "1"), ("BLOOMFILTER", "ROW"), ("BLOCKSIZE", "65536")]
            .map(|(name, value)| wire::Attribute { name: name.into(), value: value.into() });
        let family = |name: &Vec<u8>| wire::FamilySchema { name: name.clone(), attributes: attributes.to_vec() };
        let families = families.iter().map(family).collect();
        let schema = wire::TableSchema { name: table.to_wire(), families };
        let request = wire::CreateTableRequest { schema, nonce_group: nonce(), nonce: nonce() };
        self.run_procedure("CreateTable", &request).await
    }

    /// Removes every row and keeps the regions' bounds.
    pub async fn truncate(&self, table: &TableName) -> Result<()> {
        let change_state = || wire::TableStateRequest { table: table.to_wire(), nonce_group: nonce(), nonce: nonce() };
        match self.run_procedure("DisableTable", &change_state()).await {
            // As a truncate that was cut short leaves it.
            Err(error) if error.is_remote("TableNotEnabledException") => {}
            other => other?,
        }
        let request = wire::TruncateTableRequest {
            table: table.to_wire(),
            preserve_splits: true,
            nonce_group: nonce(),
            nonce: nonce(),
        };
        let truncated = self.run_procedure("truncateTable", &request).await;
        if truncated.is_err() {
            // The first error is the one to report.
            let _ = self.run_procedure("EnableTable", &change_state()).await;
        }
        truncated?;
        self.regions(table).await.map(drop)
    }

    async fn run_procedure(&self, method: &str, request: &impl Message) -> Result<()> {
        const RUNNING: i32 = 1;
        let procedure: wire::Procedure = self.call_master(method, request).await?;
        let started = std::time::Instant::now();
        // Without an id, the server did the work before it answered.
        while procedure.id.is_some() {
            let result: wire::ProcedureResult = self.call_master("getProcedureResult", &procedure).await?;
            if let Some(wire::ForeignException { cause }) = result.exception {
                return Err(Error::remote(&cause.class, &cause.message, true));
            } else if result.state != RUNNING {
                break;
            } else if started.elapsed() > self.config.patience {
                let cause = Box::new(Error::Invalid(format!("the master has not finished {method}")));
                return Err(Error::GaveUp { cause, waited: started.elapsed() });
            }
            tokio::time::sleep(Duration::from_millis(30)).await;
        }
        Ok(())
    }
}

/// Lets the master see that a repeated request is the same one.
fn nonce() -> u64 {
    fastrand::u64(1..)
}
