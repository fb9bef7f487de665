//! Requests to one server, and its errors.

use std::time::Duration;

use clickhouse::{Client, Compression};
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::buffer::Buffer;
use datafusion::arrow::ipc::reader::StreamDecoder;
use datafusion::arrow::ipc::writer::StreamWriter;
use futures::StreamExt;
use weir_core::{Batches, Error, Result, error};

use crate::database::Login;

const GREETING_PATIENCE: Duration = Duration::from_secs(10);

/// With these an insert is stored when it is answered, even if an equal one came before or it spans many partitions.
const WRITE_SETTINGS: [(&str, &str); 6] = [
    ("async_insert", "0"),
    ("insert_deduplicate", "0"),
    ("insert_distributed_sync", "1"),
    ("max_partitions_per_insert_block", "0"),
    ("max_query_size", "1000000000"),
    ("wait_end_of_query", "1"),
];

#[derive(Clone)]
pub struct Server {
    reader: Client,
    writer: Client,
    place: String,
    pub database: String,
    pub id: String,
}

impl Server {
    pub async fn greet(login: Login) -> Result<Self> {
        let (scheme, usual_port) = if login.tls { ("https", 8443) } else { ("http", 8123) };
        let place = format!("{}:{}", login.host, login.port.unwrap_or(usual_port));
        let mut reader = Client::default().with_url(format!("{scheme}://{place}")).with_compression(Compression::None);
        reader = reader
            .with_user(login.user.unwrap_or("default".to_owned()))
            .with_password(login.password.unwrap_or_default());
        let writer =
            WRITE_SETTINGS.iter().fold(reader.clone(), |client, (name, value)| client.with_setting(*name, *value));
        let database = login.database.unwrap_or("default".to_owned());
        let mut server = Self { reader, writer, place, database, id: String::new() };
        let greeting = tokio::time::timeout(GREETING_PATIENCE, server.texts("SELECT toString(serverUUID())")).await;
        let greeting =
            greeting.map_err(|_| server.unreachable(format!("no answer in {} s", GREETING_PATIENCE.as_secs())))?;
        // An embedded server has none.
        server.id =
            greeting?.pop().map(|[id]| id).filter(|id| !id.starts_with("00000000")).unwrap_or(server.place.clone());
        Ok(server)
    }

    /// Each request ends any other of this name that is still running, such as the last insert of a killed process.
    pub fn as_only_writer(&self, name: &str) -> Self {
        let writer = self.writer.clone().with_setting("query_id", name).with_setting("replace_running_query", "1");
        Self { reader: writer.clone(), writer, ..self.clone() }
    }

    fn unreachable(&self, cause: String) -> Error {
        error!("ClickHouse at {}: {cause}", self.place)
            .help("check the host in the connection's URL, and that its port is the HTTP one, usually 8123")
    }

    fn failed(&self, error: clickhouse::error::Error) -> Error {
        if let clickhouse::error::Error::BadResponse(message) = &error {
            return error!("ClickHouse: {}", message.split(" (version ").next().unwrap_or(message).trim());
        }
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        self.unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
    }

    /// For a small result of String columns.
    pub async fn texts<const WIDTH: usize>(&self, query: &str) -> Result<Vec<[String; WIDTH]>> {
        let body = async { self.reader.query_raw(query).fetch_bytes("JSONCompactEachRow")?.collect().await };
        let body = body.await.map_err(|error| self.failed(error))?;
        let rows = serde_json::Deserializer::from_slice(&body).into_iter::<Vec<String>>();
        let unreadable = || self.unreachable("the answer is not ClickHouse's".to_owned());
        rows.map(|row| row.ok().and_then(|row| row.try_into().ok()).ok_or_else(unreadable)).collect()
    }

    pub async fn run(&self, statement: &str) -> Result<()> {
        self.writer.query_raw(statement).execute().await.map_err(|error| self.failed(error))
    }

    pub fn batches(&self, query: String) -> Batches {
        let server = self.clone();
        let batches = async_stream::try_stream! {
            let query = server.reader.query_raw(&query).with_setting("output_format_arrow_string_as_string", "0");
            let mut body = query.fetch_bytes("ArrowStream").map_err(|error| server.failed(error))?;
            let (mut decoder, mut fault) = (StreamDecoder::new(), None);
            while let Some(chunk) = body.next().await.map_err(|error| server.failed(error))? {
                // An error's text can follow rows. Reading on lets the client find it, which says more.
                let mut chunk = Buffer::from(chunk);
                while fault.is_none() && !chunk.is_empty() {
                    match decoder.decode(&mut chunk) {
                        Ok(Some(batch)) => yield batch,
                        Ok(None) => {}
                        Err(error) => fault = Some(error),
                    }
                }
            }
            fault.map_or_else(|| decoder.finish(), Err).map_err(|error| error!("ClickHouse broke off its answer: {error}"))?;
        };
        batches.boxed()
    }

    /// `statement` ends in `FORMAT ArrowStream`.
    pub async fn insert(&self, statement: &str, batches: &[RecordBatch]) -> Result<()> {
        let Some(first) = batches.first() else { return Ok(()) };
        let room = batches.iter().map(RecordBatch::get_array_memory_size).sum();
        let mut body = StreamWriter::try_new(Vec::with_capacity(room), first.schema_ref())?;
        batches.iter().try_for_each(|batch| body.write(batch))?;
        let mut request = self.writer.insert_formatted_with(statement);
        request.send(body.into_inner()?.into()).await.map_err(|error| self.failed(error))?;
        request.end().await.map_err(|error| self.failed(error))
    }
}

fn enclosed(bytes: &[u8], mark: char) -> String {
    let mut text = String::from(mark);
    for chunk in bytes.utf8_chunks() {
        for sign in chunk.valid().chars() {
            text.extend((sign == mark || sign == '\\').then_some('\\'));
            text.push(sign);
        }
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    text + mark.encode_utf8(&mut [0; 4])
}

pub fn quote(name: &str) -> String {
    enclosed(name.as_bytes(), '`')
}

pub fn literal(text: impl AsRef<[u8]>) -> String {
    enclosed(text.as_ref(), '\'')
}
