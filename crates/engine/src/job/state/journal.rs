//! How far a job has come. Each record is a whole [`Stage`] in JSON, and the last one holds.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use weir_core::{Result, error};

use super::records::Records;
use crate::job::feeds::Positions;

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "stage", rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "a job has one")]
pub enum Stage {
    /// The targets may hold any row under the keys in their ledgers.
    Loading,
    Following(Saved),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Saved {
    pub basics: Basics,
    pub checkpoint: String,
    pub at_checkpoint: Positions,
    /// The targets have had every change up to here.
    pub confirmed: Positions,
    /// Where each later write ended. It may have been made in full, in part or not at all.
    pub in_doubt: Vec<Positions>,
}

/// Hashes of all that the checkpoint depends on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Basics {
    pub queries: String,
    pub variables: String,
    pub sources: String,
    pub targets: String,
    /// Of the tables that have no change log.
    pub fixed_rows: String,
}

pub struct Journal(Records);

fn encoded(stage: &Stage) -> Result<Vec<u8>> {
    serde_json::to_vec(stage).map_err(|error| error!("a fault in weir: {error}"))
}

impl Journal {
    pub fn new(path: PathBuf) -> Self {
        Self(Records::new(path))
    }

    pub fn stage(&self) -> Result<Option<Stage>> {
        let mut last = None;
        self.0.read(|content| {
            serde_json::from_slice(content).map(|stage| last = Some(stage)).map_err(|_| self.0.damaged())
        })?;
        Ok(last)
    }

    pub fn append(&mut self, stage: &Stage) -> Result<()> {
        self.0.append(&encoded(stage)?)
    }

    /// Also drops the earlier records.
    pub fn save(&mut self, stage: &Stage) -> Result<()> {
        self.0.replace([encoded(stage)])
    }
}
