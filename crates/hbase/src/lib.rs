//! A client for HBase 1.x and 2.x that speaks the native RPC protocol and finds the cluster through ZooKeeper.
//!
//! From the bottom up: `wire` holds the messages, `cells` the cell blocks and `connection` one socket. `client` routes
//! calls with the help of `zookeeper` and `regions`. `scanner`, `writer` and `admin` are what callers use, and they
//! ride out splits, moves and restarts by the one policy in `retry`.

mod admin;
mod cells;
mod client;
mod connection;
mod error;
mod filter;
mod regions;
mod retry;
mod scanner;
mod table_name;
mod wire;
mod writer;
mod zookeeper;

pub use cells::{Cell, Rows, printable};
pub use client::{Client, Config, OnRetry};
pub use error::{Error, Result};
pub use filter::{Comparison, Filter};
pub use regions::{KeyRange, Region};
pub use scanner::{Column, Scan, Scanner};
pub use table_name::TableName;
pub use writer::{Mutations, Writer};
