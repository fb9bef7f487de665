//! One socket to one server, shared by any number of calls.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};
use prost::Message;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::{Error, Result, wire};

/// The magic, protocol version 0, and simple authentication.
const PREAMBLE: &[u8] = b"HBas\x00\x50";
/// Servers choose their behaviour by the client's version. 1.4 is the first that handles `ScannerResetException`.
const CLAIMED_VERSION: &str = "1.4.0";
/// An exception with this call id is about the connection itself.
const NO_CALL: u32 = u32::MAX;
const MAX_FRAME_BYTES: u32 = 1 << 30;
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    Client,
    Master,
}

/// The calls that await an answer or, once the connection is broken, the reason.
type Calls = Result<HashMap<u32, oneshot::Sender<Result<Bytes>>>>;

pub struct Connection {
    server: String,
    next_call: AtomicU32,
    calls: Arc<Mutex<Calls>>,
    /// A task does the writing, so that a cancelled call cannot leave half a frame on the socket.
    frames: mpsc::UnboundedSender<(Bytes, Bytes)>,
    _io: AbortOnDropHandle<()>,
}

impl Connection {
    pub async fn open(server: &str, service: Service, user: &str) -> Result<Self> {
        let socket = timeout(CONNECT_TIMEOUT, TcpStream::connect(server))
            .await
            .map_err(|_| network(server, "no answer to a connection attempt"))?
            .map_err(|error| network(server, error))?;
        socket.set_nodelay(true).map_err(|error| network(server, error))?;
        let (input, output) = socket.into_split();

        let (frames, queue) = mpsc::unbounded_channel();
        let _ = frames.send((greeting(service, user), Bytes::new()));
        let calls = Arc::new(Mutex::new(Ok(HashMap::new())));
        let io = tokio::spawn({
            let (calls, server) = (calls.clone(), server.to_owned());
            async move {
                let Err(error) = tokio::select! {
                    biased;
                    end = read_answers(input, &calls, &server) => end,
                    end = write_frames(output, queue, &server) => end,
                };
                fail_all(&calls, error);
            }
        });
        Ok(Self {
            server: server.to_owned(),
            next_call: AtomicU32::new(0),
            calls,
            frames,
            _io: AbortOnDropHandle::new(io),
        })
    }

    pub fn is_broken(&self) -> bool {
        lock(&self.calls).is_err()
    }

    /// Sends a request with its cell block, and returns the answer with its cell block.
    pub async fn call<Answer: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
        cells: Bytes,
        limit: Duration,
    ) -> Result<(Answer, Bytes)> {
        // Servers read the id as a signed number, and give the negative ones other meanings.
        let call_id = self.next_call.fetch_add(1, Ordering::Relaxed) & i32::MAX as u32;
        let header = wire::RequestHeader {
            call_id,
            method: method.to_owned(),
            has_request: true,
            cell_block: (!cells.is_empty()).then_some(wire::CellBlockMeta { length: cells.len() as u32 }),
            timeout_millis: limit.as_millis() as u32,
        };
        let (header, request) = (header.encode_length_delimited_to_vec(), request.encode_length_delimited_to_vec());
        let length = (header.len() + request.len() + cells.len()) as u32;
        let head = [&length.to_be_bytes()[..], &header, &request].concat();

        let (sender, receiver) = oneshot::channel();
        lock(&self.calls).as_mut().map_err(|error| error.clone())?.insert(call_id, sender);
        let _ = self.frames.send((head.into(), cells));
        let Ok(Ok(answer)) = timeout(limit, receiver).await else {
            let error = network(&self.server, format!("no answer to {method} in {} s", limit.as_secs()));
            fail_all(&self.calls, error.clone());
            return Err(error);
        };
        let mut body = answer?;
        Ok((Answer::decode_length_delimited(&mut body)?, body))
    }
}

fn greeting(service: Service, user: &str) -> Bytes {
    let header = wire::ConnectionHeader {
        user: wire::UserInformation { effective_user: user.to_owned() },
        service: format!("{service:?}Service"),
        cell_block_codec: "org.apache.hadoop.hbase.codec.KeyValueCodec".to_owned(),
        version: wire::VersionInfo { version: CLAIMED_VERSION.to_owned(), ..Default::default() },
    }
    .encode_to_vec();
    [PREAMBLE, &(header.len() as u32).to_be_bytes(), &header].concat().into()
}

type Never = std::convert::Infallible;

async fn write_frames(
    mut output: OwnedWriteHalf,
    mut queue: mpsc::UnboundedReceiver<(Bytes, Bytes)>,
    server: &str,
) -> Result<Never> {
    while let Some((head, cells)) = queue.recv().await {
        output.write_all_buf(&mut head.chain(cells)).await.map_err(|error| network(server, error))?;
    }
    Err(network(server, "the connection was closed"))
}

async fn read_answers(mut input: OwnedReadHalf, calls: &Mutex<Calls>, server: &str) -> Result<Never> {
    loop {
        let lost = |error| network(server, format!("the connection was lost ({error})"));
        let length = input.read_u32().await.map_err(lost)?;
        if length > MAX_FRAME_BYTES {
            return Err(Error::Protocol(format!("{server} announced a message of {length} bytes")));
        }
        let mut frame = Vec::with_capacity(length as usize).limit(length as usize);
        while frame.has_remaining_mut() {
            if input.read_buf(&mut frame).await.map_err(lost)? == 0 {
                return Err(lost(std::io::ErrorKind::UnexpectedEof.into()));
            }
        }
        let mut frame = Bytes::from(frame.into_inner());
        let header = wire::ResponseHeader::decode_length_delimited(&mut frame)?;
        let answer = match header.exception {
            Some(thrown) => Err(Error::remote(&thrown.class, &thrown.stack_trace, thrown.do_not_retry)),
            None => Ok(frame),
        };
        if header.call_id == NO_CALL {
            answer?;
        } else if let Some(caller) = lock(calls).as_mut().ok().and_then(|calls| calls.remove(&header.call_id)) {
            let _ = caller.send(answer);
        }
    }
}

fn fail_all(calls: &Mutex<Calls>, error: Error) {
    let waiting = std::mem::replace(&mut *lock(calls), Err(error.clone()));
    for (_, caller) in waiting.into_iter().flatten() {
        let _ = caller.send(Err(error.clone()));
    }
}

fn network(server: &str, reason: impl ToString) -> Error {
    Error::Network { server: server.to_owned(), reason: reason.to_string() }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
