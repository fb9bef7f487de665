//! Trouble in the middle of a job. Pipes hold each job at a known point while the cluster changes under it.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::time::Duration;

use crate::support::hbase::{HBase, Table, VERSION_2};
use crate::support::{Project, Run, wait_until};

crate::on_both_versions! { write:
    a_scan_outlives_a_split_a_move_and_its_lease,
    a_scan_outlives_its_server,
    a_write_outlives_a_split_and_a_move,
    a_write_outlives_its_server,
}

/// Several times what weir and the pipe hold, so that a scan is still open on the server when the reader pauses.
const ROWS: usize = 60_000;

fn key(row: usize) -> String {
    format!("k{row:06}")
}

/// Some rows are larger than a reply, so that trouble can also come in the middle of one.
fn cells() -> impl Iterator<Item = String> {
    (0..ROWS).flat_map(|row| {
        let filler = if row % 6000 == 3000 { 1 << 20 } else { 200 };
        ["a", "b", "c"].map(|column| format!("{} data:{column} {row}{}", key(row), "x".repeat(filler)))
    })
}

/// Reads the table, running the next trouble each time that another part of it has come.
fn scan_through(hbase: &'static HBase, troubles: &[&dyn Fn(&Table)]) {
    let t = hbase.table("data", &[]).with(cells());
    t.move_to_server(2);
    let project = hbase.project();
    let mut weir =
        project.command(&["sql", "--format=csv", "-e", &format!("SELECT _key, a, b, c FROM {t}")]).spawn().unwrap();
    let mut expected = cells();
    let mut rows = 0;
    for line in BufReader::new(weir.stdout.take().unwrap()).lines().skip(1).map(Result::unwrap) {
        if let Some(trouble) = troubles.get(rows / 10_000).filter(|_| rows % 10_000 == 0) {
            trouble(&t);
        }
        let (key, values) = line.split_once(',').unwrap();
        for (column, value) in ["a", "b", "c"].iter().zip(values.split(',')) {
            assert!(
                expected.next() == Some(format!("{key} data:{column} {value}")),
                "row {rows} is {key}, or its {column} is wrong"
            );
        }
        rows += 1;
    }
    Run::from(weir.wait_with_output().unwrap()).succeeds();
    assert_eq!(rows, ROWS);
}

fn a_scan_outlives_a_split_a_move_and_its_lease(hbase: &'static HBase) {
    // The test servers end a lease after four seconds.
    let outwait_lease = |_: &Table| std::thread::sleep(Duration::from_secs(7));
    scan_through(hbase, &[&outwait_lease, &|t| t.move_to_server(1), &|t| drop(t.ask("split", &[&key(50_000)]))]);
}

fn a_scan_outlives_its_server(hbase: &'static HBase) {
    scan_through(
        hbase,
        &[&|_| {
            hbase.kill_server(2);
            hbase.start_servers();
        }],
    );
}

/// Freezes weir once its first rows have arrived, runs the trouble, and lets it go on with what it knew before.
fn write_through(hbase: &'static HBase, trouble: impl Fn(&Table)) {
    const ROWS: usize = 200_000;
    let t = hbase.table("data", &[]);
    t.move_to_server(2);
    let project = hbase.project().with(
        "rows.csv",
        format!("_key,n\n{}", (0..ROWS).map(|row| format!("{},{row}\n", key(row))).collect::<String>()),
    );
    let weir = project.command(&["sql", "-e", &format!("INSERT INTO {t} SELECT * FROM files.rows")]).spawn().unwrap();
    let signal = |name| {
        assert!(
            std::process::Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", weir.id())])
                .status()
                .unwrap()
                .success()
        )
    };
    wait_until("the first row has arrived", || t.ask("has", &[&key(0)]) == ["true"]);
    signal("STOP");
    let was_unfinished = t.ask("has", &[&key(ROWS - 1)]) == ["false"];
    trouble(&t);
    signal("CONT");
    Run::from(weir.wait_with_output().unwrap()).succeeds().says(&["200,000 rows written"]);
    assert!(was_unfinished);
    assert!(t.cells().into_iter().eq((0..ROWS).map(|row| format!("{} data:n {row}", key(row)))));
}

fn a_write_outlives_a_split_and_a_move(hbase: &'static HBase) {
    write_through(hbase, |t| {
        t.move_to_server(1);
        t.ask("split", &[&key(150_000)]);
    });
}

fn a_write_outlives_its_server(hbase: &'static HBase) {
    write_through(hbase, |_| {
        hbase.kill_server(2);
        hbase.start_servers();
    });
}

#[test]
fn an_unreachable_cluster_is_an_error_that_names_the_cause() {
    let query = "SELECT * FROM t";
    Project::on("hbase://127.0.0.1:1").sql(query).fails(&[
        "connection `db`",
        "ZooKeeper at 127.0.0.1:1",
        "check the hosts and ports",
    ]);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    Project::on(&format!("hbase://{}", silent.local_addr().unwrap())).sql(query).fails(&["ZooKeeper"]);
    Project::on(&format!("{}-unsecure", VERSION_2.url()))
        .sql(query)
        .fails(&["/hbase-unsecure", "zookeeper.znode.parent"]);
}

#[test]
fn one_live_member_of_the_quorum_is_enough() {
    let _calm = VERSION_2.calm.read();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = VERSION_2.url().replace("//", &format!("//127.0.0.1:1,{},", silent.local_addr().unwrap()));
    for _ in 0..4 {
        assert!(Project::on(&url).rows("SHOW DATABASES").contains(&"default".to_owned()));
    }
}
