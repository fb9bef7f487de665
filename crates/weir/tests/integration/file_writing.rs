//! Writes to local, HDFS and S3 folders.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::stores::{hdfs_dfs, new_hdfs_folder, new_s3_folder};
use crate::support::{Project, Run, wait_until};

/// Fails near the end of its input, when much has been written.
const FAILING: &str = "SELECT CAST(n AS INT) * 1000 FROM files.numbers";

fn with_numbers(project: Project) -> Project {
    project.with("numbers.csv", format!("n\n{}2147483647\n", "1234\n".repeat(600_000)))
}

fn check_store(project: &Project) {
    for format in ["parquet", "csv", "tsv", "json"] {
        let declare = format!(
            "CREATE TEMPORARY TABLE 表_{format} (n INT, s STRING, d DECIMAL(5,2), at TIMESTAMP) USING {format};"
        );
        let run = |text: &str| project.rows(&format!("{declare} {}", text.replace("$t", &format!("表_{format}"))));
        run(
            r#"INSERT INTO $t VALUES (1, '007 "中",\t\n', 1.5, TIMESTAMP '9999-12-31 23:59:59'); INSERT INTO $t VALUES (NULL, NULL, NULL, NULL)"#,
        );
        assert_eq!(
            run("SELECT * FROM $t"),
            ["1|007 \"中\",\t\n|1.50|9999-12-31 23:59:59", "NULL|NULL|NULL|NULL"],
            "{format}"
        );
        project.sql(&format!("{declare} INSERT OVERWRITE 表_{format} (n) {FAILING}")).fails(&["overflow"]);
        assert_eq!(run("INSERT OVERWRITE $t (n) SELECT count(*) FROM $t; SELECT n FROM $t"), ["2"]);
        assert_eq!(run("INSERT OVERWRITE $t (n) SELECT n + 1 FROM $t; SELECT n FROM $t"), ["3"]);
        assert_eq!(project.rows(&format!("TRUNCATE TABLE 表_{format}; SELECT count(n) FROM 表_{format}")), ["0"]);
    }
    project.sql(&format!("INSERT INTO never {FAILING}")).fails(&["overflow"]);
    assert_eq!(project.rows("SHOW TABLES").len(), 4);

    // Larger than a block of a read and a part of an upload.
    let large =
        "CREATE TEMPORARY TABLE large USING csv; INSERT INTO large SELECT lpad(n, 40, 'x') s FROM files.numbers";
    assert_eq!(project.rows(&format!("{large}; SELECT count(*), sum(length(s)) FROM large")), ["600001|24000040"]);
}

#[test]
fn a_local_folder_is_a_database() {
    let project = with_numbers(Project::on("./lake").with("lake/.keep", ""));
    check_store(&project);
    assert_eq!(project.listing().iter().filter(|name| name.starts_with("lake/")).count(), 6, "{:?}", project.listing());
}

#[test]
fn an_hdfs_folder_is_a_database() {
    let folder = new_hdfs_folder();
    check_store(&with_numbers(Project::on(&folder)));
    let listed = hdfs_dfs(&["-ls", "-R", &folder]);
    assert_eq!(listed.lines().count(), 10, "five tables of one file each, and nothing else:\n{listed}");
    assert_eq!(hdfs_dfs(&["-cat", &format!("{folder}/large/*")]).lines().count(), 600_002);
}

#[test]
fn an_s3_folder_is_a_database() {
    check_store(&with_numbers(Project::on(&new_s3_folder())));
}

#[test]
fn an_unreachable_store_is_an_error() {
    Project::on("hdfs://127.0.0.1:1/data").sql("SELECT * FROM t").fails(&["hdfs://127.0.0.1:1/data"]);
    Project::on("./nowhere").sql("INSERT INTO t SELECT 1 a").fails(&["there is no folder"]);
}

#[test]
fn a_file_keeps_its_form_and_its_permissions() {
    let project = Project::new().with("t.csv", "\u{FEFF}a;b\r\n1;2");
    std::fs::set_permissions(project.path("t.csv"), std::fs::Permissions::from_mode(0o640)).unwrap();
    project.sql("INSERT INTO t VALUES ('x;y', 4)").succeeds();
    assert_eq!(project.read("t.csv"), "\u{FEFF}a;b\r\n1;2\n\"x;y\";4\r\n");
    project.sql("CREATE TEMPORARY TABLE t (b INT); INSERT OVERWRITE t VALUES (5)").succeeds();
    assert_eq!(project.read("t.csv"), "\u{FEFF}a;b\r\n;5\r\n");
    assert_eq!(project.path("t.csv").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn what_is_written_as_text_reads_back() {
    let values = r"VALUES ('a|b'), ('c|d'), (' '), ('\\'), ('\\\x22,'), ('e|f')".replace(r"\x22", "\"");
    for options in ["", r"OPTIONS (escape = '\\')", "OPTIONS (header = false, encoding = 'GBK', skipRows = 1)"] {
        let script =
            format!("CREATE TEMPORARY TABLE t (s STRING) USING csv {options}; INSERT INTO t {values}; SELECT * FROM t");
        assert_eq!(Project::new().rows(&script), [" ", "\\", "\\\",", "a|b", "c|d", "e|f"], "{options}");
    }
    let json = Project::new().with("t.jsonl", "{\"n\": 1}");
    assert_eq!(json.rows("INSERT INTO t VALUES (1.5); SELECT * FROM t"), ["1.0", "1.5"]);
    json.sql("INSERT INTO t VALUES (X'00')").fails(&["a text file cannot hold"]);
}

#[test]
fn a_failed_or_interrupted_write_leaves_nothing() {
    let project = with_numbers(Project::new().with("old.csv", "n\n1\n"));
    for statement in ["INSERT INTO old", "INSERT OVERWRITE old", "INSERT INTO new"] {
        project.sql(&format!("{statement} {FAILING}")).fails(&["overflow"]);
    }
    let weir =
        project.command(&["sql", "-e", "INSERT OVERWRITE old SELECT a.n FROM numbers a, numbers b"]).spawn().unwrap();
    wait_until("the write has begun", || project.listing().len() > 2);
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", weir.id())]).status().unwrap().success());
    Run::from(weir.wait_with_output().unwrap()).fails(&["interrupted"]);
    assert_eq!(
        (project.listing(), project.read("old.csv")),
        (vec!["numbers.csv".into(), "old.csv".into()], "n\n1\n".into())
    );
}

#[test]
fn an_overwrite_killed_at_either_side_of_its_commit_shows_old_or_new_rows() {
    let project = Project::new()
        .with("t/a.csv", "n\n1\n")
        .with("t/b.csv", "n\n2\n")
        .with("t/_replaced_by_c.csv", "a.csv\nb.csv\n");
    assert_eq!(project.rows("SELECT * FROM t"), ["1", "2"]);
    project.write("t/c.csv", "n\n3\n");
    assert_eq!(project.rows("SELECT * FROM t"), ["3"]);
    assert_eq!(project.rows("INSERT OVERWRITE t SELECT concat(n, '!') FROM t; SELECT * FROM t"), ["3!"]);
    assert_eq!(project.listing(), ["t/c.csv"]);
}
