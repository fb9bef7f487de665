//! Script text, variables, errors and INSERT, on a folder of files.

use crate::support::stores::{hdfs_dfs, new_hdfs_folder};
use crate::support::{Project, Run};

fn accounts() -> Project {
    Project::new().with("account.csv", "id,acc_type,name\n1,1,张三\n2,0,李四\n")
}

#[test]
fn a_script_reads_the_same_however_it_was_saved() {
    let text = "-- 账户\nSELECT name, '多\n行' AS 备注 /* 注释 */\nFROM account\n--\nWHERE id like'1%';\n";
    let utf16: Vec<_> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        text.into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        format!("\u{FEFF}{text}").into(),
        utf16,
    ] {
        let run = accounts().with("job.sql", saved).weir(&["run", "job.sql", "--format", "json"]).succeeds();
        assert_eq!(run.stdout, "{\"name\":\"张三\",\"备注\":\"多\\n行\"}\n");
    }
    accounts()
        .with("job.sql", b"SELECT 1;\nSELECT '\xD6\xD0'")
        .weir(&["run", "job.sql"])
        .fails(&["not UTF-8", "job.sql:2:9"]);
}

#[test]
fn an_unknown_column_stops_the_script_before_any_write() {
    let project = accounts().with("job.sql", "INSERT INTO first SELECT * FROM account;\n\nINSERT INTO second\nSELECT '中文', id FROM account WHERE account_type = 1;");
    project.weir(&["run", "job.sql"]).fails(&[
        "job.sql:4:36",
        "FROM account WHERE account_type = 1",
        "did you mean `acc_type`?",
    ]);
    assert_eq!(project.listing(), ["account.csv", "job.sql"]);
}

#[test]
fn other_mistakes_name_their_place_and_the_nearest_name() {
    let project = accounts();
    project.sql("SELECT * FROM acount").fails(&["-e:1:15", "did you mean `account`?"]);
    project.sql("SELECT uper(name) FROM account").fails(&["-e:1:8", "did you mean `upper`?"]);
    project.sql("SELECT b.id FROM account a").fails(&["-e:1:8", "no table `b`"]);
    project.sql("SELECT id，name FROM account").fails(&["-e:1:10", "half-width"]);
    project.sql("SELECT 'open").fails(&["-e:1:8", "never closed"]);
    project.sql("SELEC 1").fails(&["did you mean `SELECT`?"]);
    project.sql("SET spark.sql.ansi.enable = true").fails(&["did you mean `spark.sql.ansi.enabled`?"]);
    project.sql("INSERT INTO account (id, nme) SELECT 1, 2").fails(&["did you mean `name`?"]);
}

#[test]
fn a_syntax_error_in_the_last_statement_stops_the_first() {
    let project = accounts().with("job.sql", "INSERT INTO copy SELECT * FROM account;\nSELECT * FROM account WHERE");
    project.weir(&["run", "job.sql"]).fails(&["syntax error", "job.sql:2:28"]);
    assert_eq!(project.listing(), ["account.csv", "job.sql"]);
}

#[test]
fn a_missing_or_empty_script_is_an_error() {
    let project = Project::new().with("daily.sql", "-- nothing");
    project.weir(&["run", "dayly.sql"]).fails(&["there is no script dayly.sql", "did you mean `daily.sql`?"]);
    project.weir(&["run", "daily.sql"]).fails(&["holds no statement"]);
}

#[test]
fn variables_fill_the_text_and_errors_point_into_the_file() {
    let project = accounts();
    let run = |text| {
        project.weir(&["sql", "--format=json", "--var", "table=account", "--var", "day=2024-02-29=x", "-e", text])
    };
    assert_eq!(
        run("SELECT '${day}' a, '${hivevar:day}' b FROM ${table} LIMIT 1 -- ${unset}").succeeds().rows(),
        ["2024-02-29=x|2024-02-29=x"]
    );
    run("SELECT '${dya}'").fails(&["-e:1:9", "did you mean `day`?", "--var dya=VALUE"]);
    run("SELECT '${day}', nme FROM ${table}").fails(&["-e:1:18", "SELECT '${day}', nme FROM ${table}"]);
}

#[test]
fn insert_goes_by_position_and_never_by_alias() {
    let project = Project::new().with("t.csv", "a,b,C\n");
    project.sql("INSERT INTO t (b, a) SELECT 1 AS a, 2 AS b; INSERT INTO TABLE T SELECT 3 c, 4 b, 5 a; INSERT INTO t (c) VALUES (6)").succeeds();
    assert_eq!(project.read("t.csv"), "a,b,C\n2,1,\n3,4,5\n,,6\n");
    project.sql("INSERT INTO t SELECT 1, 2").fails(&["gives 2 columns, but the table has 3"]);
    project.sql("INSERT INTO t (a) SELECT 1, 2").fails(&["names 1 columns, but the query gives 2"]);
    project.sql("INSERT INTO t (a, A) SELECT 1, 2").fails(&["listed twice"]);
    assert_eq!(project.rows("SELECT count(*) FROM t"), ["3"]);
}

#[test]
fn a_missing_target_takes_the_names_of_the_list_or_of_the_first_query() {
    let project = Project::new();
    project
        .sql("INSERT INTO t SELECT 1 AS x UNION ALL SELECT 2 AS y")
        .succeeds()
        .says(&["created parquet table", "2 rows written to files.t"]);
    project.sql("WITH w AS (SELECT x FROM t) INSERT INTO u (userId) (SELECT x FROM w WHERE x = 2)").succeeds();
    assert_eq!(project.sql("SELECT * FROM t, u WHERE x = 1").stdout, "{\"x\":1,\"userId\":2}\n");
    project.sql("INSERT INTO v SELECT 1 a, 2 A").fails(&["two columns named"]);
}

#[test]
fn a_value_must_fit_its_column() {
    let project = Project::new();
    project.sql("INSERT INTO t SELECT 1 id, 1Y n, 1.50 price").succeeds();
    project.sql("INSERT INTO t VALUES (2, 1, 1), (3, 300, 1)").fails(&[
        "id = '3'",
        "column `n`",
        "300 does not fit in TINYINT",
    ]);
    project.sql("INSERT INTO t VALUES (4, 1, 10)").fails(&["column `price`", "does not fit in DECIMAL(3,2)"]);
    project.sql("INSERT INTO t VALUES ('5', 1, 1)").fails(&["column `id` is INT", "CAST"]);
    project.sql("INSERT INTO t VALUES (6.9, NULL, 1.005)").succeeds();
    assert_eq!(project.rows("SELECT * FROM t"), ["1|1|1.50", "6|NULL|1.01"]);
}

#[test]
fn later_statements_are_planned_on_what_earlier_ones_will_create() {
    let project = accounts();
    let first = "INSERT INTO a SELECT id, 1 n FROM account; CREATE TEMPORARY VIEW v AS SELECT n FROM a;";
    project.sql(&format!("{first} SELECT m FROM v")).fails(&["no column `m`"]);
    project.sql(&format!("{first} INSERT INTO a SELECT 1")).fails(&["the table has 2"]);
    assert_eq!(project.listing(), ["account.csv"]);
    assert_eq!(project.rows(&format!("{first} INSERT INTO a SELECT * FROM a; SELECT sum(n) FROM v")), ["4"]);
}

#[test]
fn a_statement_has_one_current_timestamp() {
    let ids: String = (0..300_000).map(|row| format!("{}\n", row % 1000)).collect();
    let project = Project::new().with("t/a.csv", format!("id\n{ids}")).with("t/b.csv", format!("id\n{ids}"));
    project
        .sql("INSERT INTO u SELECT DISTINCT id, current_timestamp() at FROM t; INSERT INTO u SELECT 'later', now()")
        .succeeds();
    assert_eq!(project.rows("SELECT count(*) FROM u GROUP BY at"), ["1", "1000"]);
}

#[test]
fn text_that_became_null_is_reported() {
    let run = accounts().sql("SELECT sum(name) FROM account").succeeds().says(&["'张三' is no DOUBLE and became NULL"]);
    assert_eq!(run.rows(), ["NULL"]);
}

#[test]
fn large_statements_run_and_those_past_the_limits_are_refused() {
    let run = |text: String| {
        Project::new().with("t.csv", "n\n7\n").with("job.sql", text).weir(&["run", "job.sql", "--format=json"])
    };
    let chain = |part: &str, count, between| vec![part; count].join(between);
    assert_eq!(run(format!("SELECT {}", chain("1", 300, "+"))).succeeds().rows(), ["300"]);
    assert_eq!(run(format!("SELECT n FROM t WHERE {}", chain("n = 7", 2000, " OR "))).succeeds().rows(), ["7"]);
    assert_eq!(
        run(format!("SELECT count(*) FROM ({})", chain("SELECT n FROM t", 300, " UNION ALL "))).succeeds().rows(),
        ["300"]
    );
    run(format!("SELECT {}", chain("1", 100_000, "+"))).fails(&["operators deep"]);
    run(format!("SELECT {}1{}", "(".repeat(5000), ")".repeat(5000))).fails(&["nest at most"]);
    run(chain("SELECT 1", 100_000, " UNION ")).fails(&["at most 10000 queries"]);
    run("CREATE TEMPORARY VIEW v AS SELECT 1; CREATE OR REPLACE TEMPORARY VIEW v AS SELECT * FROM v".into())
        .fails(&["reads itself"]);
    run(" ".repeat(17 << 20)).fails(&["16 MiB"]);
}

#[test]
fn scripts_come_from_hdfs_by_url_and_by_name() {
    let (project, folder) =
        (accounts().with("sql/deal/org.sql", "SELECT name FROM account WHERE id = 2"), new_hdfs_folder());
    hdfs_dfs(&["-put", project.path("sql").to_str().unwrap(), &folder]);
    project.write("weir.toml", format!("scripts = '{folder}'"));
    let run = |script: &str| -> Run { project.weir(&["run", script, "--format=json"]) };
    assert_eq!(run(&format!("{folder}/deal/org.sql")).succeeds().rows(), ["李四"]);
    assert_eq!(run("deal/org").succeeds().rows(), ["李四"]);
    run("deal/other").fails(&[&format!("{folder}/deal/other.sql")]);
    run(&format!("{folder}/other.sql")).fails(&["there is no script"]);
}
