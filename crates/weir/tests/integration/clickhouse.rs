//! ClickHouse as a source and a target, in each kind of table.

use crate::support::clickhouse::ClickHouse;
use crate::support::mysql::V80;
use crate::support::{Project, Run, servers};

/// Further columns, and the engine.
const ENGINES: [(&str, &str); 11] = [
    (", v UInt64, gone UInt8", "ReplacingMergeTree(v, gone) ORDER BY id"),
    (", v UInt64, gone UInt8", "ReplacingMergeTree(v, gone) ORDER BY (tenant, id)"),
    (", v UInt32, gone UInt8", "ReplacingMergeTree(v, gone) PARTITION BY toYYYYMM(d) ORDER BY id"),
    (", v DateTime, gone UInt8", "ReplacingMergeTree(v, gone) ORDER BY id"),
    (", v DateTime64(3)", "ReplacingMergeTree(v) ORDER BY id"),
    ("", "ReplacingMergeTree ORDER BY id"),
    ("", "ReplacingMergeTree PARTITION BY toYYYYMM(d) ORDER BY id"),
    (", sign Int8", "CollapsingMergeTree(sign) ORDER BY id"),
    (", sign Int8", "CollapsingMergeTree(sign) PARTITION BY toYYYYMM(d) ORDER BY id"),
    (", sign Int8, v UInt64", "VersionedCollapsingMergeTree(sign, v) ORDER BY id"),
    ("", "MergeTree ORDER BY tenant"),
];

fn create_each_kind(ch: &ClickHouse) {
    for (at, (more, engine)) in ENGINES.iter().enumerate() {
        ch.run(&format!(
            "CREATE TABLE t{at} (id Int32, tenant Int32, d Date, note Nullable(String){more}) ENGINE = {engine}"
        ));
    }
}

#[track_caller]
fn each_kind_holds(ch: &ClickHouse, expected: &[String]) {
    for (at, (_, engine)) in ENGINES.iter().enumerate() {
        let modifier = if engine.starts_with("MergeTree") { "" } else { "FINAL" };
        assert_eq!(ch.rows(&format!("SELECT id, tenant, d, note FROM t{at} {modifier}")), expected, "{engine}");
    }
}

#[test]
fn updates_and_deletes_arrive_right_in_every_engine() {
    let _turn = V80.calm.read();
    let (db, ch) = (V80.database(), ClickHouse::new());
    db.run(
        "CREATE TABLE s (id INT PRIMARY KEY, tenant INT NOT NULL, d DATE, note TEXT);
        INSERT INTO s VALUES (1, 1, '2024-03-01', 'a'), (2, 1, '2024-03-01', NULL), (3, 1, '2024-03-01', 'c')",
    );
    create_each_kind(&ch);
    let script: String = (0..ENGINES.len()).map(|at| format!("INSERT INTO ch.t{at} SELECT * FROM s;\n")).collect();
    let project = Project::job(&db, &ch, &script);
    project.catch_up().succeeds();
    let changes = [
        "UPDATE s SET note = 'b' WHERE id = 1; DELETE FROM s WHERE id = 3",
        "UPDATE s SET tenant = 2 WHERE id = 1; UPDATE s SET d = '2024-01-01' WHERE id = 2; INSERT INTO s VALUES (3, 1, '2024-03-01', 'c')",
        "DELETE FROM s WHERE id = 1; INSERT INTO s VALUES (1, 1, '2024-05-01', 'back'); UPDATE s SET d = '2024-03-01' WHERE id = 2",
        "DELETE FROM s WHERE id = 2",
    ];
    for change in changes {
        db.run(change);
        project.resumes();
        each_kind_holds(&ch, &db.rows("SELECT * FROM s"));
    }
    assert_eq!(ch.rows("SELECT sum(sign), sum(sign * tenant) FROM t7"), ["2|2"]);
    (0..ENGINES.len()).for_each(|at| _ = ch.run(&format!("OPTIMIZE TABLE t{at} FINAL")));
    each_kind_holds(&ch, &db.rows("SELECT * FROM s"));
    project.verify().succeeds();
}

#[test]
fn a_single_run_upserts_and_overwrites_in_every_engine() {
    let ch = ClickHouse::new();
    create_each_kind(&ch);
    let project = Project::on(&ch.url());
    let write = |verb: &str, rows: &str| {
        let inserts: String = (0..ENGINES.len()).map(|at| format!("INSERT {verb} t{at} VALUES {rows};\n")).collect();
        project.sql(&format!("CREATE TEMPORARY TABLE t10 (id INT, PRIMARY KEY (id)); {inserts}"))
    };
    write("INTO", "(1, 1, DATE '2024-03-01', 'a'), (2, 1, DATE '2024-03-01', 'b')").succeeds();
    write("INTO", "(2, 1, DATE '2024-01-01', NULL)").succeeds();
    let expected = ["1|1|2024-03-01|a", "2|1|2024-01-01|NULL"].map(String::from);
    each_kind_holds(&ch, &expected);
    for at in 0..ENGINES.len() {
        assert_eq!(project.rows(&format!("SELECT id, tenant, d, note FROM t{at}")), expected);
    }
    write("OVERWRITE", "(5, 1, DATE '1960-01-01', 'x')").fails(&["column `d`"]);
    each_kind_holds(&ch, &expected);
    write("OVERWRITE", "(5, 1, DATE '2024-03-01', 'x')").succeeds();
    each_kind_holds(&ch, &["5|1|2024-03-01|x".to_owned()]);
    assert_eq!(ch.rows("SHOW TABLES").len(), ENGINES.len());
}

#[test]
fn values_cross_unchanged_in_both_directions() {
    let ch = ClickHouse::new();
    let columns = "(b Bool, i Int8, u8 UInt8, u32 UInt32, u64 UInt64, f Float32, m Decimal(9, 2), w Decimal(38, 10), `a.b'\\`?` String, \
        l LowCardinality(Nullable(String)), x FixedString(4), e Enum8('it''s' = 1), id Nullable(UUID), ip IPv4, ip6 IPv6, d Date, d32 Nullable(Date32), \
        t DateTime('Asia/Shanghai'), t3 Nullable(DateTime64(3))) ENGINE = MergeTree ORDER BY tuple()";
    let (one, other) = (
        "(true, -128, 255, 4294967295, 18446744073709551615, 0.1, -1.25, 1.5, '中', 'l', 'ab', 'it''s', '61f0c404-5cb3-11e7-907b-a6006ad3dba0', \
            '10.0.0.1', '2001:db8:1::2:33', '2149-06-06', '1900-01-01', '2024-01-01 08:00:00', '1969-12-31 23:59:59.999')",
        "(false, 0, 0, 0, 0, 0, 0, 0, '', NULL, '', 'it''s', NULL, '0.0.0.0', '::', '1970-01-01', NULL, 0, NULL)",
    );
    ch.run(&format!("CREATE TABLE a {columns};\nCREATE TABLE b {columns};\nINSERT INTO a VALUES {one}, {other}"));
    let project = Project::on(&ch.url_for("etl:s3cret/@"));
    project.sql("INSERT INTO b SELECT * FROM a").succeeds();
    assert_eq!(ch.rows("SELECT * FROM b"), ch.rows("SELECT * FROM a"));
    let query = "SELECT u64, m, x, e, d32, t, t3 FROM a WHERE u8 > 0 AND l = 'l' AND t = TIMESTAMP '2024-01-01 08:00:00' AND d > DATE '2024-01-01'";
    assert_eq!(
        project.rows(query),
        ["18446744073709551615|-1.25|ab|it's|1900-01-01|2024-01-01 08:00:00|1970-01-01 07:59:59.999"]
    );
    project.sql("INSERT INTO made SELECT * FROM a").succeeds().says(&["created ClickHouse table", "as MergeTree"]);
    assert_eq!(project.rows("SELECT * FROM made"), project.rows("SELECT * FROM a"));
    assert_eq!(project.rows("SELECT count(*) FROM a"), ["2"]);
}

#[test]
fn values_that_the_server_would_change_stop_the_write() {
    let ch = ClickHouse::new();
    ch.run("CREATE TABLE t (id Int32, t DateTime, d Date, u UInt8, s String, e Enum8('a' = 1), x Nullable(UUID), t6 DateTime64(6), l Array(Int8)) ENGINE = ReplacingMergeTree ORDER BY id");
    let cases = [
        ("t", "TIMESTAMP '9999-12-31 23:59:59'"),
        ("t6", "TIMESTAMP '9999-12-31 23:59:59'"),
        ("d", "DATE '1960-01-01'"),
        ("u", "256"),
        ("u", "-1"),
        ("s", "NULL"),
        ("e", "'b'"),
        ("x", "'none'"),
    ];
    let project = Project::on(&ch.url());
    for (column, value) in cases {
        project
            .sql(&format!("INSERT INTO t (id, {column}) SELECT 7, {value}"))
            .fails(&["key id = '7'", &format!("column `{column}`")]);
    }
    project.sql("SELECT l FROM t").fails(&["column `l` is Array(Int8)"]);
    assert_eq!(ch.rows("SELECT count() FROM t"), ["0"]);
}

#[test]
fn an_error_in_the_middle_of_a_result_fails_the_query() {
    let ch = ClickHouse::new();
    ch.run("CREATE VIEW v AS SELECT toInt64(number + throwIf(number = 3000000, 'broke midway')) AS n FROM numbers(4000000)");
    Project::on(&ch.url()).sql("SELECT sum(n) FROM v").fails(&["table", "ClickHouse"]);
    Project::on(&ch.url_for("etl:hunter2")).sql("SHOW TABLES").fails(&["Authentication failed"]);
}

#[test]
fn a_write_may_span_many_partitions_and_repeat_an_earlier_one() {
    let ch = ClickHouse::new();
    ch.run("CREATE TABLE t (n Int64) ENGINE = MergeTree PARTITION BY n ORDER BY n SETTINGS non_replicated_deduplication_window = 1000;
        CREATE VIEW v AS SELECT toInt64(number) AS n FROM numbers(120)");
    Project::on(&ch.url()).sql("INSERT INTO t SELECT n FROM v; INSERT INTO t SELECT n FROM v").succeeds();
    assert_eq!(ch.rows("SELECT count() FROM t"), ["240"]);
}

#[test]
fn tables_whose_rows_cannot_be_changed_are_refused() {
    let _turn = V80.calm.read();
    let (db, ch) = (V80.database(), ClickHouse::new());
    db.run("CREATE TABLE s (id INT PRIMARY KEY, n INT NOT NULL)");
    ch.run(
        "CREATE TABLE summing (id Int32, n Int32) ENGINE = SummingMergeTree ORDER BY id;
        CREATE TABLE coarse (id Int32, n Int32) ENGINE = ReplacingMergeTree ORDER BY intDiv(id, 10);
        CREATE TABLE plain (id Int32, n Int32) ENGINE = MergeTree ORDER BY id",
    );
    let cases = [
        ("summing", "id, n", "SummingMergeTree"),
        ("coarse", "id, n", "expression of `id`"),
        ("plain", "n, n", "has no key"),
    ];
    for (table, columns, cause) in cases {
        Project::job(&db, &ch, &format!("INSERT INTO ch.{table} SELECT {columns} FROM s"))
            .catch_up()
            .fails(&["job.sql:1", cause]);
    }
}

#[test]
fn many_small_transactions_become_few_inserts_in_commit_order() {
    let _turn = V80.calm.read();
    let (db, ch) = (V80.database(), ClickHouse::new());
    db.run("CREATE TABLE s (id INT PRIMARY KEY, n INT); INSERT INTO s VALUES (1, 0), (2, 0)");
    let project = Project::job(&db, &ch, "INSERT INTO ch.t SELECT * FROM s");
    let mut job = project.follow().started();
    let (early, started) = (db.another_session(), std::time::Instant::now());
    early.run("BEGIN; UPDATE s SET n = -1 WHERE id = 2");
    (0..1000).for_each(|n| _ = db.run(&format!("UPDATE s SET n = {n} WHERE id = 1")));
    early.run("UPDATE s SET n = -1 WHERE id = 1; COMMIT");
    job.reaches(vec!["1|-1".to_owned(), "2|-1".to_owned()], || ch.rows("SELECT id, n FROM t FINAL"));
    let inserts: f64 = ch.rows("SELECT max(max_block_number) FROM system.parts WHERE database = currentDatabase()")[0]
        .parse()
        .unwrap();
    assert!(inserts <= 3.0 + 20.0 * started.elapsed().as_secs_f64(), "{inserts}");
}

#[test]
fn https_checks_the_certificate() {
    let ch = ClickHouse::new();
    let certificate = servers(&["client", "clickhouse"]).output().unwrap().stdout;
    let project =
        Project::on(&format!("{}?tls=true", ch.url().replace(":22123", ":22124"))).with("server.pem", certificate);
    let insert = || project.command(&["sql", "-e", "INSERT INTO t SELECT 7 AS n"]);
    Run::from(insert().output().unwrap()).fails(&["certificate"]);
    Run::from(insert().env("SSL_CERT_FILE", "server.pem").output().unwrap()).succeeds();
    assert_eq!(ch.rows("SELECT n FROM t"), ["7"]);
}
