//! The commands, their options and their output.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use crate::support::{Project, Run, root, wait_until};

const JOB: &str = "INSERT INTO report (who, total)
SELECT concat(p.name, '!'), sum(o.amount * 2) FROM people p JOIN (SELECT * FROM orders UNION ALL SELECT id, name FROM people) o USING (id) GROUP BY 1";

fn shop() -> Project {
    Project::new()
        .with("people.csv", "id,name\n1,张三\n2,Bo\n")
        .with("orders.csv", "id,amount\n1,5\n")
        .with("job.sql", JOB)
}

#[test]
fn the_readme_example_runs() {
    let project = Project::new();
    assert!(
        Command::new("cp").arg("-r").arg(root().join("examples")).arg(project.path("")).status().unwrap().success()
    );
    let run = project.weir(&["run", "examples/staff/payroll.sql"]).succeeds();
    assert!(run.stdout.lines().count() > 4);
    assert!(std::fs::read_to_string(root().join("README.md")).unwrap().contains(&run.stdout), "{}", run.stdout);
}

#[test]
fn rows_print_in_three_formats_and_alone_on_standard_output() {
    let query = "SELECT name, CAST(id AS INT) * 5 n, NULL z, 'a,\"b\\n' t FROM people ORDER BY id";
    let print = |format| {
        shop()
            .weir(&["sql", "--format", format, "-e", query])
            .succeeds()
            .says(&["2 rows read, 2 rows returned in"])
            .stdout
    };
    let table = r#"+------+----+------+--------+
| name |  n | z    | t      |
+======+====+======+========+
| 张三 |  5 | NULL | a,"b\n |
| Bo   | 10 | NULL | a,"b\n |
+------+----+------+--------+
"#;
    assert_eq!(print("table"), table);
    assert_eq!(print("csv"), "name,n,z,t\n张三,5,,\"a,\"\"b\n\"\nBo,10,,\"a,\"\"b\n\"\n");
    assert_eq!(print("json").lines().next(), Some(r#"{"name":"张三","n":5,"z":null,"t":"a,\"b\n"}"#));
    assert_eq!(shop().weir(&["sql", "--format=csv", "-e", "SELECT * FROM people LIMIT 0"]).stdout, "id,name\n");
}

#[test]
fn a_reader_that_has_had_enough_is_no_failure() {
    let project = Project::new().with("t.csv", format!("n\n{}", "some text\n".repeat(200_000)));
    let mut weir = project.command(&["sql", "--format=csv", "-e", "SELECT * FROM t"]).spawn().unwrap();
    assert_eq!(BufReader::new(weir.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "n");
    Run::from(weir.wait_with_output().unwrap()).succeeds();
}

#[test]
fn check_and_dry_run_say_what_a_run_would_do_and_write_nothing() {
    let project = shop();
    for arguments in [&["check", "job.sql"][..], &["run", "job.sql", "--dry-run"]] {
        project.weir(arguments).succeeds().says(&[
            "job.sql:1: would read files.orders, files.people and append to files.report (who, total); would create",
        ]);
    }
    assert_eq!(project.listing(), ["job.sql", "orders.csv", "people.csv"]);
    project.with("job.sql", "SELECT nme FROM people").weir(&["check", "job.sql"]).fails(&["job.sql:1:8"]);
}

#[test]
fn lineage_follows_columns_through_unions_and_aggregates() {
    let lineage = |format| shop().weir(&["lineage", "job.sql", "--format", format]).succeeds().stdout;
    let origin = |table, column| serde_json::json!({"table": table, "column": column});
    let expected = serde_json::json!({
        "target": "files.report",
        "columns": [
            {"name": "who", "from": [origin("files.people", "name")]},
            {"name": "total", "from": [origin("files.orders", "amount"), origin("files.people", "name")]},
        ],
        "sources": ["files.orders", "files.people"],
        "query": JOB.lines().nth(1),
    });
    assert_eq!(serde_json::from_str::<serde_json::Value>(&lineage("json")).unwrap(), expected);
    assert!(lineage("text").contains("total <- files.orders.amount, files.people.name\n"));
    assert!(lineage("mermaid").ends_with("c3[\"who\"]\n  end\n  c0 --> c2\n  c1 --> c2\n  c1 --> c3\n"));
}

#[test]
fn show_describe_explain_and_use() {
    let project = shop().with("dw/sales.jsonl", "{\"n\": 1}");
    assert_eq!(project.rows("SHOW TABLES IN dw"), ["dw|sales|false"]);
    assert_eq!(project.rows("SHOW DATABASES"), ["dw"]);
    assert_eq!(project.rows("USE dw; DESCRIBE sales"), ["n|bigint|"]);
    assert_eq!(project.rows("USE dw; SELECT sales.n FROM files.dw.sales JOIN files.orders ON n = id"), ["1"]);
    assert!(project.rows(&format!("EXPLAIN {JOB}")).concat().contains("HashJoinExec"));
    assert!(!project.path("report").exists());
}

#[test]
fn the_nearest_config_applies_and_options_override_it() {
    let config =
        "default = 'Lake'\ntimezone = 'UTC'\n[connections]\nlake = { url = './${PLACE}' }\nunused = 'hbase://${UNSET}'";
    let project =
        Project::new().with("a/weir.toml", config).with("a/data/t.csv", "v\nfrom a\n").with("b/t.csv", "v\nfrom b\n");
    project.write("a/sql/job.sql", "SELECT v, from_unixtime(0) FROM t");
    let run = |options: &[&str]| {
        Run::from(
            project
                .command(&["run", "a/sql/job.sql", "--format=json"])
                .args(options)
                .env("PLACE", "data")
                .output()
                .unwrap(),
        )
    };
    assert_eq!(run(&[]).succeeds().rows(), ["from a|1970-01-01 00:00:00"]);
    assert_eq!(run(&["--connect", "lake=b", "--timezone", "-01:00"]).succeeds().rows(), ["from b|1969-12-31 23:00:00"]);
    project
        .weir(&["--config", "a/weir.toml", "sql", "-e", "SELECT * FROM t"])
        .fails(&["connection `lake`", "PLACE is not set"]);
    run(&["--timezone", "CST"]).fails(&["unknown time zone"]);
    run(&["--connect", "lake=b", "--connect", "lake=hbas://x"]).fails(&["did you mean `hbase`?"]);
}

#[test]
fn errors_show_no_secret() {
    let configs = [
        "[connections]\ndb = \"mysql://etl:hunter2@127.0.0.1/crm",
        "connections = 'mysql://etl:hunter2@127.0.0.1/crm'",
        "[connections]\ndb = 'mysql://etl:hunter2@127.0.0.1/crm'",
        "[connections]\ndb = 'hdfs://etl:hunter2@127.0.0.1:1/'",
        "[connections]\ndb = 's3://bucket?secret_acess_key=hunter2'",
        "[connections]\ndb = 's3://bucket?access_key_id=a&secret_access_key=hunter2&endpoint=http://127.0.0.1:1'",
    ];
    for config in configs {
        let run = Project::new().with("weir.toml", config).sql("SELECT * FROM t").fails(&[]);
        assert!(!run.stderr.contains("hunter2"), "{}", run.stderr);
    }
}

#[test]
fn statements_come_from_standard_input() {
    let project = shop().with("in.sql", "SELECT count(*) FROM people;\nSELECT 'done'");
    let run = Run::from(
        project
            .command(&["sql", "--format=json"])
            .stdin(std::fs::File::open(project.path("in.sql")).unwrap())
            .output()
            .unwrap(),
    );
    assert_eq!(run.succeeds().rows(), ["2", "done"]);
}

#[test]
fn the_shell_takes_several_lines_outlives_errors_and_remembers() {
    let project = shop();
    let session = |steps: &[(&str, &str)]| {
        let mut terminal = Command::new("python3");
        terminal
            .args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", env!("CARGO_BIN_EXE_weir"), "sql"])
            .env("TERM", "xterm");
        let mut terminal =
            terminal.current_dir(project.path("")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (screen, output) = (Arc::new(Mutex::new(Vec::new())), terminal.stdout.take().unwrap());
        let shown = screen.clone();
        std::thread::spawn(move || {
            BufReader::new(output).bytes().map_while(Result::ok).for_each(|byte| shown.lock().unwrap().push(byte))
        });
        for (keys, answer) in [("", "Ctrl-D")].iter().chain(steps) {
            terminal.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
            wait_until(answer, || {
                String::from_utf8_lossy(&screen.lock().unwrap())
                    .split_once(answer)
                    .is_some_and(|(_, after)| after.contains("weir> "))
            });
            screen.lock().unwrap().clear();
        }
        terminal.stdin.as_mut().unwrap().write_all(b"exit\r").unwrap();
        assert!(terminal.wait().unwrap().success());
    };
    session(&[
        ("SELECT nme FROM people;\r", "did you mean"),
        ("SELECT name, ';'\rFROM people\rWHERE id = 1;\r", "| 张三 |"),
    ]);
    const UP: &str = "\x1b[A\r";
    session(&[(UP, "| 张三 |")]);
}
