//! Reads the change logs ahead of the circuit, and knows how far it has been fed.

use std::task::Poll;

use futures::StreamExt;
use futures::stream::BoxStream;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use weir_core::{Delivery, Position, Result, error};
use weir_incremental::Circuit;

use super::sources::Log;

/// Deliveries, of about a batch each, that may wait for the circuit.
const QUEUE: usize = 8;

/// One for each log.
pub type Positions = Vec<Position>;

/// Runs streams in tasks of their own, which end when it is dropped.
pub struct Ahead<Item> {
    items: mpsc::Receiver<Result<Item>>,
    tasks: JoinSet<()>,
}

impl<Item: Send + 'static> Ahead<Item> {
    pub fn new(streams: impl IntoIterator<Item = BoxStream<'static, Result<Item>>>) -> Self {
        let ((sender, items), mut tasks) = (mpsc::channel(QUEUE), JoinSet::new());
        for mut stream in streams {
            let sender = sender.clone();
            tasks.spawn(async move {
                while let Some(item) = stream.next().await {
                    let is_last = item.is_err();
                    if sender.send(item).await.is_err() || is_last {
                        break;
                    }
                }
            });
        }
        Self { items, tasks }
    }

    pub async fn next(&mut self) -> Result<Option<Item>> {
        let item = self.items.recv().await.transpose()?;
        // A task that failed must not pass for the end of its rows.
        while item.is_none()
            && let Some(ended) = self.tasks.join_next().await
        {
            ended?;
        }
        Ok(item)
    }
}

pub struct Feeds {
    logs: Vec<(Ahead<Delivery>, Vec<usize>)>,
    /// The last commit of each log that the circuit has been fed.
    pub positions: Positions,
    /// The log that is in the middle of a transaction. No other is read meanwhile, so that all come to a commit.
    unfinished: Option<usize>,
    committed_at: Vec<Option<u64>>,
    turn: usize,
}

impl Feeds {
    /// Each log can later be fed exactly up to its part of each of the `stops`.
    pub fn open(logs: &[Log], from: Positions, stops: &[&Positions]) -> Self {
        let open = |(at, log): (usize, &Log)| {
            let stops = stops.iter().map(|stop| stop[at].clone()).collect();
            (Ahead::new([log.changes.clone().read(from[at].clone(), stops)]), log.inputs.clone())
        };
        let logs: Vec<_> = logs.iter().enumerate().map(open).collect();
        Self { committed_at: vec![None; logs.len()], logs, positions: from, unfinished: None, turn: 0 }
    }

    pub fn is_at_commit(&self) -> bool {
        self.unfinished.is_none()
    }

    fn is_before(&self, log: usize, stop: &Positions) -> bool {
        self.positions[log].order < stop[log].order
    }

    pub fn has_reached(&self, stop: &Positions) -> bool {
        self.is_at_commit() && (0..self.logs.len()).all(|log| !self.is_before(log, stop))
    }

    /// How many seconds ago the last change that was fed was committed, or 0 if there are no more.
    pub fn lag(&self) -> u64 {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        self.committed_at.iter().flatten().map(|then| now.saturating_sub(*then)).max().unwrap_or(0)
    }

    /// Waits for any log that is before `stop`. Nothing is lost if the wait is given up.
    pub async fn next(&mut self, stop: Option<&Positions>) -> Result<(usize, Delivery)> {
        std::future::poll_fn(|context| {
            self.turn += 1;
            for log in (0..self.logs.len()).map(|offset| (self.turn + offset) % self.logs.len()).collect::<Vec<_>>() {
                let is_wanted =
                    self.unfinished.map_or(stop.is_none_or(|stop| self.is_before(log, stop)), |only| only == log);
                if is_wanted && let Poll::Ready(delivery) = self.logs[log].0.items.poll_recv(context) {
                    let delivery = delivery.unwrap_or_else(|| Err(error!("a fault in weir: a change log has ended")));
                    return Poll::Ready(delivery.map(|delivery| (log, delivery)));
                }
            }
            Poll::Pending
        })
        .await
    }

    /// Returns the number of rows that came or went.
    pub fn feed(&mut self, (log, delivery): (usize, Delivery), circuit: &mut Circuit) -> Result<usize> {
        let rows = delivery.changes.iter().map(|(_, changes)| changes.weights.len()).sum();
        self.unfinished = Some(log);
        for (table, changes) in delivery.changes {
            circuit.feed(self.logs[log].1[table], changes)?;
        }
        if let Some(position) = delivery.reached {
            (self.positions[log], self.unfinished) = (position, None);
        }
        self.committed_at[log] = delivery.committed_at;
        Ok(rows)
    }
}
