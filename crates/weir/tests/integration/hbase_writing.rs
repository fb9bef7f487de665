//! Undeclared tables as targets. HBase's own client reads back every write.

use crate::support::fresh_name;
use crate::support::hbase::{HBase, escaped};

crate::on_both_versions! { read:
    a_missing_table_is_created_and_values_become_text,
    null_removes_the_cell_for_good,
    a_put_right_after_a_delete_is_kept,
    the_target_keeps_its_spelling_and_its_families,
    a_row_needs_one_key_of_its_own,
    overwrite_removes_stale_rows_and_cells_last,
    a_query_never_reads_its_own_writes,
    truncate_keeps_the_regions,
    a_refused_put_stops_the_job,
    a_script_builds_on_its_own_tables,
}

fn a_missing_table_is_created_and_values_become_text(hbase: &'static HBase) {
    let t = hbase.named(&fresh_name());
    let insert = format!(
        "INSERT INTO {t} SELECT 7 id, '中' s, '' e, NULL n, 1.50 d, 1e7 f, true b, TIMESTAMP '2024-02-29 13:05:09.120' at"
    );
    hbase.project().with("job.sql", &insert).weir(&["check", "job.sql"]).succeeds().says(&[
        "upsert into",
        "by the key id",
        "would create HBase table",
    ]);
    assert!(!t.exists());
    hbase.project().sql(&insert).succeeds().says(&[&format!("created HBase table {t}"), "1 row written"]);
    let cells = ["at 2024-02-29 13:05:09.12", "b true", "d 1.50", "e ", "f 1.0E7", "id 7", "s 中"];
    assert_eq!(t.cells(), cells.map(|cell| escaped(&format!("7 data:{cell}"))));
}

fn null_removes_the_cell_for_good(hbase: &'static HBase) {
    let t = hbase.table("data", &[]).with(["k data:a 1", "k data:other stays"]);
    t.ask("flush", &[]);
    let t = t.with(["k data:a 2", "k data:b 2"]);
    hbase.project().sql(&format!("INSERT INTO {t} (id, a, b) VALUES ('k', NULL, '')")).succeeds();
    assert_eq!(t.cells(), ["k data:b ", "k data:id k", "k data:other stays"]);
}

fn a_put_right_after_a_delete_is_kept(hbase: &'static HBase) {
    let t = hbase.table("data", &[]);
    let script: String = (0..40)
        .map(|key| {
            format!("INSERT INTO {t} (id, a) VALUES ({key}, NULL); INSERT INTO {t} (id, a) VALUES ({key}, 'x');")
        })
        .collect();
    hbase.project().sql(&script).succeeds();
    assert_eq!(t.cells().iter().filter(|cell| cell.ends_with("data:a x")).count(), 40);
}

fn the_target_keeps_its_spelling_and_its_families(hbase: &'static HBase) {
    let t = hbase
        .table("data,info", &[])
        .with((0..200).map(|row| format!("r{row:03} data:ID x")))
        .with(["z info:userName old"]);
    let insert = format!("INSERT INTO {t} SELECT 'z' id, 'new' USERNAME, 1 fresh, 2 `info:placed`");
    hbase.project().sql(&insert).succeeds().says(&["created column data:fresh, column info:placed"]);
    assert_eq!(t.cells()[200..], ["z data:ID z", "z data:fresh 1", "z info:placed 2", "z info:userName new"]);
    let other = hbase.table("cf", &[]);
    hbase.project().sql(&format!("INSERT INTO {other} SELECT 1 id")).fails(&["no family `data`", "it has cf"]);
}

fn a_row_needs_one_key_of_its_own(hbase: &'static HBase) {
    let t = hbase.table("data", &[]);
    let insert = |rest: &str| hbase.project().sql(&format!("INSERT INTO {t} {rest}"));
    insert("SELECT 1 a").fails(&["needs a column named `id`"]);
    insert("(id, a) VALUES (NULL, 'x')").fails(&["a = 'x'", "a key cannot be NULL"]);
    insert("(id, a) VALUES ('', 'x')").fails(&["the key is empty"]);
    insert("(id, a) VALUES ('k', 'x'), ('k', 'y')").fails(&["key id = 'k'", "two different rows"]);
    insert("(id, a) SELECT DISTINCT * FROM VALUES ('k', 'x'), ('k', NULL)").fails(&["two different rows"]);
    insert("(id, a) SELECT col1, max(col2) FROM VALUES ('k', 'x'), ('k', 'y') GROUP BY col1, col2")
        .fails(&["two different rows"]);
    t.ask("create", &["data"]);
    insert("(id, a) VALUES ('k', 'x'), ('k', 'x')").succeeds().says(&["1 row written"]);
    assert_eq!(t.cells(), ["k data:a x", "k data:id k"]);
}

fn overwrite_removes_stale_rows_and_cells_last(hbase: &'static HBase) {
    let old = ["a data:n 1", "a extra:old x", "z data:n 2", "z extra:old y"];
    let t = hbase.table("data,extra", &["m"]).with(old);
    let project = hbase.project().with("numbers.csv", format!("n\n{}2147483647\n", "1\n".repeat(1_000_000)));
    let failing = format!("INSERT OVERWRITE {t} SELECT 'new' id, CAST(n AS INT) * 2 n FROM files.numbers");
    project.sql(&failing).fails(&["overflow", "a rerun completes the write"]);
    assert!(old.iter().all(|cell| t.cells().contains(&cell.to_string())));

    project.sql(&format!("INSERT OVERWRITE TABLE {t} (id, n) VALUES ('a', 3), ('b', 4)")).succeeds();
    assert_eq!(t.cells(), ["a data:id a", "a data:n 3", "b data:id b", "b data:n 4"]);
    project.sql(&format!("INSERT OVERWRITE {t} SELECT * FROM {t} WHERE false")).succeeds();
    assert_eq!(t.cells(), [""; 0]);
}

fn a_query_never_reads_its_own_writes(hbase: &'static HBase) {
    // The rows written sort into regions that are read later.
    let t = hbase
        .table("data", &["b", "c", "d", "e", "f", "g", "h", "i"])
        .with((0..30_000).map(|row| format!("a{row:05} data:n {row:0100}")));
    let project = hbase.project();
    project
        .sql(&format!("INSERT INTO {t} SELECT concat('z', _key) _key, n FROM {t}"))
        .succeeds()
        .says(&["30,000 rows read, 30,000 rows written"]);
    project.sql(&format!("INSERT OVERWRITE {t} SELECT 'total' id, count(*) n FROM {t}")).succeeds();
    assert_eq!(t.cells(), ["total data:id total", "total data:n 60000"]);
}

fn truncate_keeps_the_regions(hbase: &'static HBase) {
    let t = hbase.table("data", &["m"]).with(["a data:n 1", "z data:n 2"]);
    hbase.project().sql(&format!("TRUNCATE TABLE {t}; INSERT INTO {t} SELECT 'y' id")).succeeds().says(&["truncated"]);
    assert_eq!((t.cells(), t.ask("regions", &[]).len()), (vec!["y data:id y".to_owned()], 2));
    hbase.project().sql(&format!("TRUNCATE TABLE {t}x")).fails(&["there is no table"]);
}

fn a_refused_put_stops_the_job(hbase: &'static HBase) {
    let t = hbase.table("data", &[]);
    let project = hbase.project().with("rows.csv", format!("id,a\nfine,x\nhuge,{}\n", "x".repeat(11 << 20)));
    project.sql(&format!("INSERT INTO {t} SELECT * FROM files.rows")).fails(&["HBase", "exceeds limit"]);
}

fn a_script_builds_on_its_own_tables(hbase: &'static HBase) {
    let (a, b) = (hbase.named(&fresh_name()), hbase.named(&fresh_name()));
    let script = format!(
        "INSERT INTO {a} SELECT 1 id, NULL note; INSERT INTO {a} SELECT 2 id, 'x' later; INSERT INTO {b} SELECT id, note, later FROM {a}"
    );
    hbase.project().sql(&format!("{script} WHERE notes = ''")).fails(&["did you mean `note`?"]);
    assert!(!a.exists());
    hbase.project().sql(&script).succeeds();
    assert_eq!(b.cells(), ["1 data:id 1", "2 data:id 2", "2 data:later x"]);
}
