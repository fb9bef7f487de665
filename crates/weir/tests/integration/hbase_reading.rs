//! Undeclared tables as sources.

use crate::support::fresh_name;
use crate::support::hbase::{HBase, Table};

crate::on_both_versions! { read:
    sparse_rows_never_shift_or_vanish,
    names_resolve_against_every_row,
    an_empty_table_takes_any_name,
    families_and_namespaces,
    a_second_family_beyond_the_sample_stops_the_scan,
    row_keys_keep_their_bytes,
    what_goes_to_the_server_changes_no_answer,
    a_row_of_many_replies_is_one_row,
    a_disabled_table_is_an_error,
}

/// More rows than a sample takes, and then `last`.
fn long_table(hbase: &'static HBase, families: &str, last: &[&str]) -> Table {
    hbase.table(families, &[]).with((0..200).map(|row| format!("r{row:03} data:userId {row}"))).with(last)
}

fn sparse_rows_never_shift_or_vanish(hbase: &'static HBase) {
    let t = hbase.table("data", &["2"]).with([
        "1 data:a a1",
        "1 data:c c1",
        "2 data:a a2",
        "2 data:b x",
        "2 data:c c2",
        "3 data:b 中",
    ]);
    let rows = |query: &str| hbase.project().rows(&query.replace("$t", &t.name));
    assert_eq!(rows("SELECT * FROM $t"), ["1|a1|NULL|c1", "2|a2|x|c2", "3|NULL|中|NULL"]);
    assert_eq!(rows("SELECT b FROM $t"), ["NULL", "x", "中"]);
    assert_eq!(rows("SELECT c FROM $t"), ["NULL", "c1", "c2"]);
    assert_eq!(rows("SELECT count(*) FROM $t"), ["3"]);
    assert_eq!(rows("SELECT _key FROM $t WHERE b = 'x'"), ["2"]);
    assert_eq!(rows("SELECT _key FROM $t WHERE b IS NULL"), ["1"]);
    assert_eq!(rows("DESCRIBE $t"), ["_key|string|key", "a|string|data:a", "b|string|data:b", "c|string|data:c"]);
}

fn names_resolve_against_every_row(hbase: &'static HBase) {
    let (t, project) = (long_table(hbase, "data", &["z data:remark late"]), hbase.project());
    assert_eq!(
        project.rows(&format!("SELECT count(USERID), max(Remark) FROM {}", t.name.to_uppercase())),
        ["200|late"]
    );
    assert_eq!(project.rows(&format!("SELECT * FROM {t} WHERE _key = 'r007'")), ["r007|NULL|7"]);
    assert_eq!(project.rows(&format!("SELECT count(*) AS remark FROM {t} GROUP BY remark")), ["1", "200"]);

    let target = hbase.named(&fresh_name());
    project
        .sql(&format!("INSERT INTO {target} SELECT userid id, remrk FROM {t}"))
        .fails(&["no column `remrk`", "did you mean `remark`?"]);
    assert!(!target.exists());
    project.sql(&format!("SELECT * FROM {t}x")).fails(&[&format!("did you mean `{t}`?")]);
}

fn an_empty_table_takes_any_name(hbase: &'static HBase) {
    let (t, project) = (hbase.table("info", &["m"]), hbase.project());
    assert_eq!(project.rows(&format!("SELECT * FROM {t}")), [""; 0]);
    assert_eq!(
        project.rows(&format!("SELECT count(a), max(x.b), min(`info:c`) FROM (SELECT * FROM {t}) x")),
        ["0|NULL|NULL"]
    );
    assert_eq!(
        project.rows(&format!("SELECT n, anything FROM VALUES (1) v(n) LEFT JOIN {t} e ON e.k = n")),
        ["1|NULL"]
    );
}

fn families_and_namespaces(hbase: &'static HBase) {
    let t = hbase.named(&format!("crm:{}", fresh_name())).create("cf1,cf2", &[]);
    let t = t.with(["1 cf1:name one", "1 cf2:name uno", "1 cf2:age 7", "2 cf2:Age 8", "3 cf2:name tres"]);
    let project = hbase.project();
    let rows = ["NULL|NULL|NULL|8", "NULL|tres|NULL|NULL", "one|uno|7|NULL"];
    for name in [format!("{t}"), format!("db.{t}"), format!("`{}`", t.name)] {
        assert_eq!(project.rows(&format!("SELECT `cf1:name`, `CF2:name`, `cf2:age`, Age FROM {name}")), rows);
    }
    project.sql(&format!("SELECT name FROM {t}")).fails(&["ambiguous", "cf1:name", "cf2:name"]);
    project.sql(&format!("SELECT AGE FROM {t}")).fails(&["ambiguous"]);
    project.sql(&format!("SELECT cf1.name FROM {t}")).fails(&["did you mean `cf1:name`"]);
    assert!(project.rows("SHOW TABLES IN crm").contains(&format!("{}|false", t.name.replace(':', "|"))));
    project.sql("SELECT * FROM crn.t").fails(&["did you mean `crm`?"]);
}

fn a_second_family_beyond_the_sample_stops_the_scan(hbase: &'static HBase) {
    let (t, project) = (long_table(hbase, "data,extra", &["z extra:userId other"]), hbase.project());
    project.sql(&format!("SELECT count(userId) FROM {t}")).fails(&["row 'z'", "ambiguous", "extra:userId"]);
    assert_eq!(project.rows(&format!("SELECT count(`data:userId`) FROM {t}")), ["200"]);
    assert_eq!(project.rows(&format!("SELECT count(`data:userId`), count(`extra:userId`) FROM {t}")), ["200|1"]);
}

fn row_keys_keep_their_bytes(hbase: &'static HBase) {
    let cells = [r"\xFF\xFE\x00\x0A data:a 1"];
    let (t, copy, project) = (hbase.table("data", &[]).with(cells), hbase.named(&fresh_name()), hbase.project());
    assert_eq!(project.rows(&format!("SELECT hex(_key) FROM {t} WHERE _key = X'FFFE000A'")), ["FFFE000A"]);
    project.sql(&format!("INSERT INTO {copy} SELECT * FROM {t}")).succeeds();
    assert_eq!(copy.cells(), cells);
    let t = t.with([r"k data:a \xFF"]);
    project.sql(&format!("SELECT a FROM {t}")).fails(&["row 'k'", "column `a`", "not UTF-8"]);
}

/// Each condition is also run on a copy in a file, where nothing is pushed down.
fn what_goes_to_the_server_changes_no_answer(hbase: &'static HBase) {
    let mut random = fastrand::Rng::with_seed(7);
    let values = ["", "1", "10", "81", "810", "9", "a", "a%", "中"];
    let mut cells = Vec::new();
    for (row, column) in (0..300).flat_map(|row| ["f:a", "f:ab", "f:b", "g:c", "g:z"].map(|column| (row, column))) {
        cells.extend(random.bool().then(|| format!("k{row:03} {column} {}", values[random.usize(..values.len())])));
    }
    // An older version of each cell, in a file, must not be what a filter sees.
    let t = hbase.table("f,g", &["k100", "k200"]).with(cells.iter().map(|cell| format!("{cell}9")));
    t.ask("flush", &[]);
    let (t, project) = (t.with(&cells), hbase.project());
    project.sql(&format!("INSERT INTO files.copy SELECT * FROM {t}")).succeeds();
    assert_eq!(
        project.rows("SELECT count(a) + count(ab) + count(b) + count(c) + count(z) FROM files.copy"),
        [cells.len().to_string()]
    );

    let mut test = || {
        let (column, value) = match random.usize(..4) {
            0 => ("_key", format!("k{:03}", random.usize(..300))[..random.usize(2..=4)].to_owned()),
            at => (["a", "b", "c"][at - 1], values[random.usize(..values.len())].to_owned()),
        };
        let forms = [
            "= '$'",
            "<> '$'",
            "< '$'",
            "<= '$'",
            "> '$'",
            ">= '$'",
            "LIKE '$%'",
            "LIKE '$_'",
            "NOT LIKE '$%'",
            "IS NULL",
            "IS NOT NULL",
            "> 9",
            "IN ('$', '1', 'k150', 'k007')",
        ];
        format!("{column} {}", forms[random.usize(..forms.len())].replace('$', &value))
    };
    let conditions: Vec<_> = (0..40)
        .flat_map(|_| {
            [test(), format!("{} AND {}", test(), test()), format!("{} OR {} AND {}", test(), test(), test())]
        })
        .collect();
    let declare = format!(
        "CREATE TEMPORARY TABLE {t} (_key STRING, a STRING, b STRING, c STRING, z STRING) OPTIONS (family = 'f', column.c = 'g:c', column.z = 'g:z');"
    );
    let answers = |prefix: &str, table: &str| {
        let query = |(number, condition)| {
            format!("SELECT {number} n, _key, {} FROM {table} WHERE {condition};", ["b", "z"][number % 2usize])
        };
        project.rows(&format!("{prefix} {}", conditions.iter().enumerate().map(query).collect::<String>()))
    };
    let expected = answers("", "files.copy");
    assert!(answers("", &t.name) == expected && answers(&declare, &t.name) == expected);

    let plan = |query: &str| project.rows(&format!("{declare} EXPLAIN {}", query.replace("$t", &t.name))).concat();
    assert!(
        plan("SELECT b FROM $t WHERE _key LIKE 'k1%' AND a > '5'")
            .contains("keys=[k1..k2], columns=[f:a, f:b], filter=f:a > '5', splits=2")
    );
    assert!(plan("SELECT b FROM $t LIMIT 7").contains("filter=(first cell or qualifiers b), limit=7"));
    project.sql(&format!("SELECT a FROM {t} WHERE _key = 'k007'")).succeeds().says(&["1 row read"]);
    assert_eq!(project.rows(&format!("SELECT a FROM {t} LIMIT 7")).len(), 7);
}

fn a_row_of_many_replies_is_one_row(hbase: &'static HBase) {
    let wide = (0..100_000).map(|cell| format!("m data:c{cell:05} {cell:050}"));
    let t = hbase.table("data", &[]).with(wide).with(["a data:c00000 first", "z data:c99999 last"]);
    let query = format!("SELECT _key, length(c00000), CAST(c50000 AS INT), length(c99999) FROM {t}");
    assert_eq!(hbase.project().rows(&query), ["a|5|NULL|NULL", "m|50|50000|50", "z|NULL|NULL|4"]);
    // This prefix takes in every qualifier, so the whole row comes over the wire.
    let declared = format!("CREATE TEMPORARY TABLE {t} (_key STRING, c STRING, c00000 STRING, c99999 STRING)");
    assert_eq!(
        hbase.project().rows(&format!("{declared}; SELECT _key, c, length(c00000), length(c99999) FROM {t}")),
        ["a|NULL|5|NULL", "m|NULL|50|50", "z|NULL|NULL|4"]
    );
    hbase.project().sql(&format!("SELECT * FROM {t}")).fails(&["at most 10000 columns"]);
}

fn a_disabled_table_is_an_error(hbase: &'static HBase) {
    let t = hbase.table("data", &[]);
    t.ask("disable", &[]);
    hbase.project().sql(&format!("SELECT count(*) FROM {t}")).fails(&["is disabled"]);
}
