//! Declared tables: families, binary types, keys of several parts, and salt.

use crate::support::fresh_name;
use crate::support::hbase::HBase;

crate::on_both_versions! { read:
    the_encoding_is_declared,
    binary_values_are_those_of_javas_bytes,
    binary_keys_range_across_zero,
    key_parts_never_collide,
    salted_keys_spread_and_are_found,
    a_column_list_leaves_other_cells_alone,
}

fn the_encoding_is_declared(hbase: &'static HBase) {
    let t = hbase.table("data,bin", &[]).with([r"k bin:n \x00\x00\x00\x15", "k data:t 21", "l data:t "]);
    let read = |columns: &str| {
        let options = format!("table = '{}', column.b = 'bin:n', encoding.b = 'binary'", t.name);
        hbase.project().sql(&format!("CREATE TEMPORARY TABLE v (k STRING PRIMARY KEY, {columns}) USING hbase OPTIONS ({options}); SELECT * FROM v ORDER BY k"))
    };
    assert_eq!(read("b INT, t INT").succeeds().rows(), ["k|21|21", "l|NULL|NULL"]);
    read("b BIGINT").fails(&["row 'k'", "column `b`", "of 4 bytes, is not a binary BIGINT"]);
    read("b INT, t DATE").fails(&["row 'k'", "column `t`", "'21' is not a valid DATE"]);
    read("bb INT").fails(&["unknown option `column.b`", "did you mean `column.bb`?"]);
}

fn binary_values_are_those_of_javas_bytes(hbase: &'static HBase) {
    let kinds = [
        ("BOOLEAN", "boolean", "true"),
        ("SMALLINT", "short", "-2"),
        ("INT", "int", "-2147483648"),
        ("BIGINT", "long", "9007199254740993"),
        ("FLOAT", "float", "1.5"),
        ("DOUBLE", "double", "-0.1"),
        ("DECIMAL(5,2)", "decimal", "-1.28"),
        ("DECIMAL(5,2)", "decimal", "1.28"),
        ("DECIMAL(38,2)", "decimal", "0.00"),
        ("DECIMAL(38,2)", "decimal", "-123456789012345678901234567890.12"),
    ];
    let t = hbase.table("data", &[]);
    let stored =
        kinds.iter().map(|(_, java, value)| (*java, *value)).chain([("int", "19782"), ("long", "1709164800001")]);
    let cells: Vec<_> = stored
        .enumerate()
        .map(|(at, (java, value))| format!("k data:c{at:02} {}", t.ask("bytes", &[java, value])[0]))
        .collect();
    let types = kinds.iter().map(|kind| kind.0).chain(["DATE", "TIMESTAMP"]);
    let columns: String = types.enumerate().map(|(at, kind)| format!(", c{at:02} {kind}")).collect();
    let (t, copy) = (t.with(&cells), hbase.named(&fresh_name()));
    let declare = [&t, &copy]
        .map(|table| format!("CREATE TEMPORARY TABLE {table} (_key STRING {columns}) OPTIONS (encoding = 'binary');"))
        .concat();

    let rows = hbase.project().rows(&format!("{declare} INSERT INTO {copy} SELECT * FROM {t}; SELECT * FROM {t}"));
    assert_eq!(rows, [format!("k|{}|2024-02-29|2024-02-29 08:00:00.001", kinds.map(|kind| kind.2).join("|"))]);
    assert_eq!(copy.cells(), cells);
}

fn binary_keys_range_across_zero(hbase: &'static HBase) {
    let keys =
        [r"\x80\x00\x00\x00", r"\xFF\xFF\xFF\xFF", r"\x00\x00\x00\x00", r"\x00\x00\x00\x01", r"\x7F\xFF\xFF\xFF"];
    let t = hbase.table("data", &[r"\x80"]).with(keys.map(|key| format!("{key} data:a x")));
    let declare = format!("CREATE TEMPORARY TABLE {t} (k INT PRIMARY KEY, a STRING) OPTIONS (encoding = 'binary')");
    let run = |condition| {
        hbase.project().sql(&format!("{declare}; SELECT k FROM {t} WHERE {condition} ORDER BY k")).succeeds()
    };
    assert_eq!(run("k < 1").rows(), ["-2147483648", "-1", "0"]);
    assert_eq!(run("k >= -1").rows(), ["-1", "0", "1", "2147483647"]);
    assert_eq!(run("k BETWEEN -1 AND 0").says(&["2 rows read"]).rows(), ["-1", "0"]);
    assert_eq!(run("k IN (1, -1, 5)").says(&["2 rows read"]).rows(), ["-1", "1"]);
    assert_eq!(run("k > 0.5 AND k < 3000000000").rows(), ["1", "2147483647"]);
}

fn key_parts_never_collide(hbase: &'static HBase) {
    let t = hbase.named(&fresh_name());
    let declare = format!(
        "CREATE TEMPORARY TABLE {t} (v STRING, b STRING, a STRING, n SMALLINT, PRIMARY KEY (a, n, b)) OPTIONS (key.separator = '|', encoding.n = 'binary')"
    );
    let run = |text: &str| hbase.project().sql(&format!("{declare}; {}", text.replace("$t", &t.name)));
    run("INSERT INTO $t (a, n, b, v) VALUES ('1', 1, '23', 'x'), ('12', 1, '3', 'y'), ('1', -1, '|', 'z')").succeeds();
    assert_eq!(t.cells(), [r"12|\x00\x013 data:v y", r"1|\x00\x0123 data:v x", r"1|\xFF\xFF| data:v z"]);
    let values = |condition: &str| run(&format!("SELECT v FROM $t WHERE {condition} ORDER BY v")).succeeds();
    assert_eq!(values("a = '1'").says(&["2 rows read"]).rows(), ["x", "z"]);
    assert_eq!(values("a IN ('1', '12') AND n = 1 AND b LIKE '2%'").says(&["1 row read"]).rows(), ["x"]);
    assert_eq!(values("a < '12'").rows(), ["x", "z"]);
    assert_eq!(values("a = '1' AND n < 0 OR b = '3'").rows(), ["y", "z"]);
    run("INSERT INTO $t (a, n, b, v) VALUES ('1|', 1, '', 'x')").fails(&["holds the separator"]);
    run("INSERT INTO $t (a, n, v) VALUES ('1', 1, 'x')").fails(&["leaves out `b`"]);
    run("INSERT INTO $t (a, n, b, v) VALUES ('1', 99999, '', 'x')").fails(&[
        "key a = '1', n = '99999'",
        "column `n`",
        "does not fit in SMALLINT",
    ]);
    t.ask("put", &["plain", "data:v", "w"]);
    run("SELECT * FROM $t").fails(&["row 'plain'", "3 declared parts"]);
}

fn salted_keys_spread_and_are_found(hbase: &'static HBase) {
    let t = hbase.table("data", &[r"\x02"]);
    let keys: Vec<_> = (10..40).map(|key| format!("customer-{key}")).collect();
    let hashes: Vec<i32> = keys.iter().map(|key| t.ask("hash", &[key])[0].parse().unwrap()).collect();
    assert!(hashes.iter().any(|&hash| hash < 0));
    let project = hbase.project().with("keys.csv", format!("k\n{}", keys.join("\n")));
    let run = |buckets, text: &str| {
        project.sql(&format!("CREATE TEMPORARY TABLE {t} (k STRING PRIMARY KEY, a STRING, b STRING) OPTIONS (salt.buckets = {buckets}); {}", text.replace("$t", &t.name)))
    };
    run(5, "INSERT INTO $t SELECT k, 'x', 'y' FROM files.keys; INSERT INTO $t SELECT k, NULL, 'z' FROM files.keys")
        .succeeds();
    let mut expected: Vec<_> =
        keys.iter().zip(hashes).map(|(key, hash)| format!(r"\x0{}{key} data:b z", (hash % 5).abs())).collect();
    expected.sort();
    assert_eq!(t.cells(), expected);
    assert_eq!(
        run(5, "SELECT k FROM $t WHERE k LIKE 'customer-2%' ORDER BY k").succeeds().says(&["10 rows read"]).rows(),
        keys[10..20]
    );
    run(4, "INSERT INTO $t VALUES ('k', 'x', 'y')").fails(&["salt.buckets"]);
    run(4, "SELECT * FROM $t WHERE k = 'customer-10'").fails(&["salt.buckets"]);
}

fn a_column_list_leaves_other_cells_alone(hbase: &'static HBase) {
    let t = hbase.table("f", &[]).with(["k f:a 1", "k f:b 2"]);
    let declare = format!("CREATE TEMPORARY TABLE {t} (k STRING PRIMARY KEY, a INT, b INT) OPTIONS (family = 'f')");
    let insert = |rest: &str| hbase.project().sql(&format!("{declare}; INSERT INTO {t} {rest}"));
    insert("(a, k) VALUES (NULL, 'k')").succeeds();
    insert("VALUES ('k', NULL, NULL)").fails(&["row 'k'", "no row without a cell"]);
    assert_eq!(t.cells(), ["k f:b 2"]);
}
