//! The handle on a cluster: its connections, and the way to its master.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use prost::Message;

use crate::connection::{Connection, Service, lock};
use crate::regions::RegionCache;
use crate::retry::Retry;
use crate::{Error, Result, wire, zookeeper};

/// A cluster that does not work at the start is more likely misnamed than restarting.
const PATIENCE_AT_START: Duration = Duration::from_secs(2);
const CALL_TIMEOUT_AT_START: Duration = Duration::from_secs(5);

/// Hears of each failure that will be retried, with how long its step has been failing.
pub type OnRetry = Arc<dyn Fn(&Error, Duration) + Send + Sync>;

#[derive(Clone)]
pub struct Config {
    /// ZooKeeper's members, as `host:port,host:port`.
    pub quorum: String,
    pub parent_node: String,
    pub user: String,
    /// How long one step of work may keep failing. The default outlasts the recovery of a crashed server.
    pub patience: Duration,
    pub call_timeout: Duration,
    pub on_retry: OnRetry,
}

impl Config {
    pub fn new(quorum: &str, parent_node: &str) -> Self {
        Self {
            quorum: quorum.to_owned(),
            parent_node: parent_node.to_owned(),
            user: std::env::var("HADOOP_USER_NAME").unwrap_or_else(|_| whoami::username()),
            patience: Duration::from_secs(300),
            call_timeout: Duration::from_secs(60),
            on_retry: Arc::new(|_, _| {}),
        }
    }
}

/// Cheap to clone; clones share connections and what they know of regions.
#[derive(Clone)]
pub struct Client {
    pub(crate) config: Arc<Config>,
    pub(crate) shared: Arc<Shared>,
}

/// Its lock is held while connecting, so that calls to one server wait for one attempt.
type Slot = Arc<tokio::sync::Mutex<Option<Arc<Connection>>>>;

pub(crate) struct Shared {
    cluster_id: String,
    connections: Mutex<HashMap<(String, Service), Slot>>,
    master: Mutex<Option<String>>,
    pub regions: RegionCache,
}

impl Client {
    /// Fails within seconds unless ZooKeeper, the master and the server of `hbase:meta` all answer.
    pub async fn connect(config: Config) -> Result<Self> {
        let directory = zookeeper::look_up(&config).await?;
        let shared = Arc::new(Shared {
            cluster_id: directory.cluster_id,
            connections: Mutex::default(),
            master: Mutex::new(directory.master.ok()),
            regions: RegionCache::new(directory.meta_server.ok()),
        });
        let hasty = Config { patience: PATIENCE_AT_START, call_timeout: CALL_TIMEOUT_AT_START, ..config.clone() };
        let probe = Self { config: Arc::new(hasty), shared: shared.clone() };
        tokio::try_join!(probe.call_master::<wire::Empty>("IsMasterRunning", &wire::Empty {}), probe.reach_meta())?;
        Ok(Self { config: Arc::new(config), shared })
    }

    /// The same for every address of one cluster.
    pub fn cluster_id(&self) -> &str {
        &self.shared.cluster_id
    }

    pub(crate) fn retry(&self) -> Retry<'_> {
        Retry::new(&self.config)
    }

    /// One attempt at one call.
    pub(crate) async fn call<Answer: Message + Default>(
        &self,
        server: &str,
        service: Service,
        method: &str,
        request: &impl Message,
        cells: Bytes,
    ) -> Result<(Answer, Bytes)> {
        let slot = lock(&self.shared.connections).entry((server.to_owned(), service)).or_default().clone();
        let connection = {
            let mut slot = slot.lock().await;
            match slot.as_ref().filter(|connection| !connection.is_broken()) {
                Some(connection) => connection.clone(),
                None => slot.insert(Arc::new(Connection::open(server, service, &self.config.user).await?)).clone(),
            }
        };
        connection.call(method, request, cells, self.config.call_timeout).await
    }

    /// Follows the master through a failover. A request that changes something must carry a nonce.
    pub(crate) async fn call_master<Answer: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
    ) -> Result<Answer> {
        let mut retry = self.retry();
        loop {
            let attempt = async {
                let known = lock(&self.shared.master).clone();
                let master = match known {
                    Some(master) => master,
                    None => zookeeper::look_up(&self.config).await?.master?,
                };
                let (answer, _) = self.call(&master, Service::Master, method, request, Bytes::new()).await?;
                *lock(&self.shared.master) = Some(master);
                Ok(answer)
            };
            match attempt.await {
                Ok(answer) => return Ok(answer),
                Err(error) => {
                    retry.after(error).await?;
                    *lock(&self.shared.master) = None;
                }
            }
        }
    }
}
