//! MySQL as a target, of a single run and of a followed job.

use crate::support::Project;
use crate::support::mysql::Database;

crate::on_mysql!(read, [V84, V57, MARIADB]: [
    a_statement_upserts_appends_or_replaces_as_a_whole,
    another_unique_key_is_never_overwritten,
    values_that_do_not_fit_stop_the_write,
    a_missing_table_is_created_and_holds_every_type,
    a_followed_table_takes_swaps_and_changes_of_case,
    odd_keys_are_removed_and_an_emptied_table_is_filled_again,
]);

fn a_statement_upserts_appends_or_replaces_as_a_whole(db: &Database) {
    db.run("CREATE TABLE t (id INT PRIMARY KEY, n INT, kept INT DEFAULT 7, twice INT AS (n * 2)); CREATE TABLE `log``s` (`a b` TEXT);
        INSERT INTO t (id, n, kept) VALUES (1, 1, 1), (2, 2, 2)");
    let project = Project::on(&db.url());
    project.sql("INSERT INTO t (id, n) VALUES (2, 20), (3, 30), (3, 30)").succeeds();
    assert_eq!(db.rows("SELECT * FROM t"), ["1|1|1|2", "2|20|2|40", "3|30|7|60"]);
    project.sql("INSERT INTO t VALUES (4, 1, 1), (4, 2, 2)").fails(&["key id = '4'", "two different rows"]);
    project.sql("INSERT OVERWRITE t SELECT id, n * 100000000, kept FROM t").fails(&["overflow"]);
    project.sql("INSERT OVERWRITE t SELECT id + 10, n, kept FROM t WHERE id > 1").succeeds();
    assert_eq!(db.rows("SELECT id FROM t"), ["12", "13"]);
    let append = r"INSERT INTO `log``s` SELECT '\'); DROP TABLE t; -- \\'";
    project.sql(&format!("{append}; {append}")).succeeds();
    assert_eq!(db.rows("SELECT * FROM `log``s`"), [r"'); DROP TABLE t; -- \"; 2]);
    project.sql("TRUNCATE TABLE t").succeeds();
    assert_eq!(db.rows("SELECT count(*) FROM t"), ["0"]);
}

fn another_unique_key_is_never_overwritten(db: &Database) {
    db.run(
        "CREATE TABLE t (id INT PRIMARY KEY, email VARCHAR(20) UNIQUE); INSERT INTO t VALUES (1, 'a'), (2, 'b');
        CREATE TABLE names (k VARCHAR(9) PRIMARY KEY, n INT); INSERT INTO names VALUES ('abc', 1)",
    );
    let project = Project::on(&db.url());
    project.sql("INSERT INTO t VALUES (3, 'c'), (44, 'b')").fails(&["key id = '44'", "Duplicate entry 'b'"]);
    assert_eq!(db.rows("SELECT * FROM t"), ["1|a", "2|b"]);
    project.sql("INSERT INTO names VALUES ('x', 1), ('X', 2)").fails(&["Duplicate entry"]);
    project.sql("INSERT INTO names VALUES ('ABC', 2)").succeeds();
    assert_eq!(db.rows("SELECT * FROM names"), ["ABC|2"]);
}

fn values_that_do_not_fit_stop_the_write(db: &Database) {
    db.run("CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(3), n TINYINT UNSIGNED, r INT NOT NULL DEFAULT 0, e ENUM('a', 'b'), y YEAR, d DOUBLE)");
    let cases = [
        ("s", "'abcd'"),
        ("s", "'abc  '"),
        ("n", "256"),
        ("n", "-1"),
        ("r", "NULL"),
        ("e", "'1'"),
        ("y", "5"),
        ("d", "CAST('NaN' AS DOUBLE)"),
    ];
    for (column, value) in cases {
        let run = Project::on(&db.url()).sql(&format!("INSERT INTO t (id, {column}) SELECT 7, {value}")).fails(&[]);
        assert!(
            [format!("'{column}'"), format!("`{column}`")].iter().any(|name| run.stderr.contains(name)),
            "{}",
            run.stderr
        );
    }
    assert_eq!(db.rows("SELECT count(*) FROM t"), ["0"]);
}

fn a_missing_table_is_created_and_holds_every_type(db: &Database) {
    let project = Project::on(&db.url());
    let values = "true b, -1Y y, 9223372036854775807 l, CAST(3.4028235e38 AS FLOAT) f, 1e-7 d, 1.50 m, '中😀' s, CAST('a' AS BINARY) x, \
        DATE '2024-02-29' day, TIMESTAMP '2024-02-29 13:05:09.007' at";
    project.sql(&format!("INSERT INTO made SELECT {values}")).succeeds().says(&["created MySQL table"]);
    assert_eq!(
        project.rows("SELECT b = 1, y, l, f, d, m, s, x, day, at FROM made"),
        project.rows(&format!("SELECT {values}"))
    );
    assert_eq!(db.rows("SELECT at FROM made"), ["2024-02-29 13:05:09.007000"]);
}

fn a_followed_table_takes_swaps_and_changes_of_case(db: &Database) {
    db.run("CREATE TABLE source (k VARCHAR(9) PRIMARY KEY, email VARCHAR(20)); INSERT INTO source VALUES ('abc', 'a'), ('d', 'b'), ('e', 'c');
        CREATE TABLE t (k VARCHAR(9) PRIMARY KEY, email VARCHAR(5) UNIQUE, note FLOAT, at DATETIME);
        CREATE TABLE child (k VARCHAR(9) PRIMARY KEY, FOREIGN KEY (k) REFERENCES t (k) ON DELETE CASCADE);
        CREATE TABLE counts (email VARCHAR(20), n INT)");
    let script = "INSERT INTO t (k, email, at) SELECT k, email, now() FROM source; INSERT INTO counts SELECT email, count(*) FROM source GROUP BY email";
    let project = Project::on(&db.url()).with("job.sql", script);
    project.catch_up().succeeds();
    db.run("UPDATE t SET note = 1.2345678 WHERE k = 'd'; INSERT INTO child VALUES ('d')");
    let changes = [
        "UPDATE source SET email = elt(field(k, 'd', 'e'), 'c', 'b') WHERE k IN ('d', 'e')",
        "UPDATE source SET email = NULL WHERE k = 'e'; UPDATE source SET email = 'b' WHERE k = 'abc'",
        "UPDATE source SET k = 'ABC' WHERE k = 'abc'",
        "UPDATE source SET k = 'abc' WHERE k = 'ABC'; DELETE FROM source WHERE k = 'e'",
    ];
    for change in changes {
        db.run(change);
        project.resumes();
        assert_eq!(db.rows("SELECT k, email FROM t"), db.rows("SELECT * FROM source"), "{change}");
        assert_eq!(db.rows("SELECT * FROM counts"), db.rows("SELECT email, count(*) FROM source GROUP BY email"));
    }
    assert_eq!(db.rows("SELECT k, round(note, 7) FROM t JOIN child USING (k)"), ["d|1.2345678"]);

    db.run("INSERT INTO source VALUES ('f', 'too long')");
    project.catch_up().fails(&["key k = 'f'", "`email`"]);
    db.run("UPDATE source SET email = 'fits' WHERE k = 'f'");
    project.resumes();
    project.verify().succeeds().says(&["db.t: 3 equal"]);
}

fn odd_keys_are_removed_and_an_emptied_table_is_filled_again(db: &Database) {
    db.run("CREATE TABLE source (b VARBINARY(4), k VARCHAR(9), PRIMARY KEY (b, k)); INSERT INTO source VALUES (x'01', 'a'), (x'02', 'b');
        CREATE TABLE t (b BINARY(4), k VARCHAR(9) CHARACTER SET latin1, PRIMARY KEY (b, k))");
    let project = Project::on(&db.url()).with("job.sql", "INSERT INTO t SELECT * FROM source");
    project.catch_up().succeeds();
    db.run("DELETE FROM source WHERE k = 'b'; INSERT INTO source VALUES (x'03', '中')");
    project.catch_up().fails(&["k = '中'"]);
    db.run("UPDATE source SET k = 'é' WHERE b = x'03'");
    project.resumes();
    assert_eq!(db.rows("SELECT hex(b), k FROM t"), ["01000000|a", "03000000|é"]);
    db.run("TRUNCATE t");
    project.catch_up().succeeds().says(&["db.t has been emptied"]);
    assert_eq!(db.rows("SELECT count(*) FROM t"), ["2"]);
}
