//! HDFS and S3, set up through their own clients.

use std::io::Write;
use std::process::Stdio;

use super::{Run, fresh_name, servers};

pub const HDFS: &str = "hdfs://127.0.0.1:22020";

pub fn hdfs_dfs(arguments: &[&str]) -> String {
    Run::from(servers(&["client", "hdfs"]).args(arguments).output().unwrap()).succeeds().stdout
}

pub fn new_hdfs_folder() -> String {
    format!("{HDFS}/{}", fresh_name())
}

pub fn new_s3_folder() -> String {
    let bucket = fresh_name().replace('_', "-");
    let mut shell =
        servers(&["client", "s3"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    writeln!(shell.stdin.take().unwrap(), "s3.bucket.create -name {bucket}").unwrap();
    Run::from(shell.wait_with_output().unwrap()).succeeds();
    format!("s3://{bucket}/lake?endpoint=http://127.0.0.1:19333&access_key_id=weir&secret_access_key=weir-secret")
}
