//! What HBase publishes in ZooKeeper. Look-ups are rare, so each opens a session of its own and none can expire.

use std::time::Duration;

use prost::Message;
use tokio::time::timeout;

use crate::{Config, Error, Result, TableName, wire};

/// Split evenly between the quorum's members, so that a silent one does not hide the others.
const TIMEOUT: Duration = Duration::from_secs(4);

pub struct Directory {
    pub cluster_id: String,
    /// These two come and go with their servers, and a caller needs only one of them.
    pub meta_server: Result<String>,
    pub master: Result<String>,
}

pub async fn look_up(config: &Config) -> Result<Directory> {
    let [id, meta_server, master] = read(config, ["hbaseid", "meta-region-server", "master"]).await?;
    let address = |node: Result<Vec<u8>>| {
        let server = decode::<wire::ServerNode>(&node?)?.server;
        Ok(format!("{}:{}", server.host, server.port))
    };
    Ok(Directory {
        cluster_id: decode::<wire::ClusterId>(&id?)?.id,
        meta_server: address(meta_server),
        master: address(master),
    })
}

/// Where 1.x keeps a table's state.
pub async fn says_disabled(config: &Config, table: &TableName) -> bool {
    let Ok([Ok(node)]) = read(config, [&format!("table/{table}")]).await else { return false };
    decode::<wire::TableState>(&node).is_ok_and(|state| state.is_disabled())
}

async fn read<const N: usize>(config: &Config, nodes: [&str; N]) -> Result<[Result<Vec<u8>>; N]> {
    let failed = |reason: String| Error::ZooKeeper { quorum: config.quorum.clone(), reason };
    let read_all = async {
        let members = config.quorum.split(',').count() as u32;
        let session = zookeeper_client::Client::connector()
            .with_connection_timeout(TIMEOUT / members)
            .with_fail_eagerly()
            .connect(&config.quorum)
            .await
            .map_err(|error| failed(format!("no member can be reached ({error})")))?;
        let mut contents = nodes.map(|_| Ok(Vec::new()));
        for (content, node) in contents.iter_mut().zip(nodes) {
            let path = format!("{}/{node}", config.parent_node.trim_end_matches('/'));
            *content = match session.get_data(&path).await {
                Ok((data, _)) => Ok(data),
                Err(zookeeper_client::Error::NoNode) => Err(Error::NoNode(path)),
                Err(error) => Err(failed(format!("{path}: {error}"))),
            };
        }
        Ok(contents)
    };
    timeout(TIMEOUT + Duration::from_secs(1), read_all).await.map_err(|_| failed("no answer".to_owned()))?
}

/// A node holds 0xFF, a length, that many bytes about its writer, and then the message.
fn decode<Content: Message + Default>(node: &[u8]) -> Result<Content> {
    let content = || {
        let (length, rest) = node.strip_prefix(&[0xFF])?.split_first_chunk()?;
        rest.get(u32::from_be_bytes(*length) as usize..)
    };
    decode_marked(content().unwrap_or(node))
}

/// HBase marks each message that it stores.
pub fn decode_marked<Content: Message + Default>(stored: &[u8]) -> Result<Content> {
    let message =
        stored.strip_prefix(b"PBUF").ok_or_else(|| Error::Protocol("a value without its PBUF mark".to_owned()))?;
    Ok(Content::decode(message)?)
}
