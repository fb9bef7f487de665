//! Each type gives the same value from a query and from the binlog.

use crate::support::Project;
use crate::support::mysql::{Database, MARIADB};

crate::on_mysql!(read, [V84, V80, V57, MARIADB]: [
    values_are_the_same_on_every_path,
    text_in_every_character_set_is_mysqls,
    json_is_printed_as_the_server_prints_it,
    a_decimal_wider_than_sparks_is_exact_or_stops,
    filters_that_go_to_the_server_change_no_answer,
    ranges_of_a_case_blind_key_give_each_row_once,
]);

/// A type, and for each row what is written and what weir shows. A lone value is both.
const CASES: &[(&str, &[&str])] = &[
    ("TINYINT", &["-128", "127"]),
    ("TINYINT(1)", &["2"]),
    ("TINYINT UNSIGNED", &["200"]),
    ("SMALLINT", &["-32768"]),
    ("MEDIUMINT", &["-1", "8388607"]),
    ("MEDIUMINT UNSIGNED", &["16777215"]),
    ("INT UNSIGNED ZEROFILL", &["4294967295", "7"]),
    ("BIGINT", &["-9223372036854775808"]),
    ("BIGINT UNSIGNED", &["18446744073709551615"]),
    ("BIT(1)", &["0", "1"]),
    ("BIT(16)", &["b'0000000100000010' => 258"]),
    ("BIT(64)", &["18446744073709551615"]),
    ("FLOAT", &["1.2345678", "-0.1"]),
    ("DOUBLE", &["0.1", "1e300 => 1.0E300"]),
    ("DECIMAL(20,4)", &["-57.1234", "0.0001", "-0.0001", "1000000000000000 => 1000000000000000.0000"]),
    ("DECIMAL(9,0)", &["0", "-999999999"]),
    ("DECIMAL(18,18)", &["0.000000000100000000"]),
    ("DECIMAL(65,30)", &["1.5 => 1.500000000000000000000000000000"]),
    ("YEAR", &["0000 => 0", "2155"]),
    ("DATE", &["'0000-00-00' => NULL", "'2024-00-15' => NULL", "'9999-12-31'", "'2024-02-29'"]),
    ("DATETIME", &["'1986-05-04 02:30:00'", "'0000-00-00 00:00:00' => NULL", "'1000-01-01 23:59:59'"]),
    ("DATETIME(3)", &["'2024-01-01 08:00:00.007'"]),
    ("DATETIME(6)", &["'9999-12-31 23:59:59.999999'"]),
    ("TIMESTAMP", &["'2024-01-01 08:00:00' => 2024-01-01 00:00:00", "'0000-00-00 00:00:00' => NULL"]),
    ("TIMESTAMP(2)", &["'2038-01-01 08:00:00.12' => 2038-01-01 00:00:00.12"]),
    ("TIME", &["'-838:59:59'", "'25:00:00'", "'00:00:00'"]),
    ("TIME(1)", &["'-01:02:03.4'"]),
    ("TIME(2)", &["'-00:00:00.12'", "'12:00:00.10'"]),
    ("TIME(4)", &["'-00:00:01.0001'"]),
    ("TIME(6)", &["'-100:00:00.000001'"]),
    ("ENUM('1','0','it''s','a,b')", &["'0'", "'it''s' => it's", "'a,b'", "'none' => "]),
    ("SET('a','b','c','d','e','f','g','h','i')", &["'a,c'", "''", "'i'"]),
    ("CHAR(100)", &["'a  ' => a", "'中😀'"]),
    ("VARCHAR(300)", &["'a  '", "''"]),
    ("VARCHAR(9) CHARACTER SET gbk", &["x'D6D0' => 中"]),
    ("VARCHAR(9) CHARACTER SET latin1", &["x'80' => €"]),
    ("TINYTEXT CHARACTER SET utf8mb3", &["'中'"]),
    ("CHAR(9) CHARACTER SET utf16", &["'a😀 ' => a😀"]),
    ("LONGTEXT", &["'x'"]),
    ("BINARY(4)", &["x'01020000' => 01020000"]),
    ("VARBINARY(4)", &["x'0100' => 0100"]),
    ("MEDIUMBLOB", &["x'ff00' => ff00"]),
    ("POINT", &["point(1, 0) => 000000000101000000000000000000f03f0000000000000000"]),
];

/// Runs `insert` after the first load, so that its rows come from the binlog. Returns them as followed, and as read.
fn on_both_paths(db: &Database, columns: &str, insert: &str) -> [Vec<String>; 2] {
    let project = Project::on(&db.url()).with("job.sql", format!("INSERT INTO files.copy SELECT id, {columns} FROM t"));
    project.catch_up().succeeds();
    db.run(insert);
    project.resumes();
    ["files.copy", "t"].map(|table| {
        let query = format!("SELECT {columns} FROM {table} ORDER BY id");
        project.weir(&["sql", "--timezone", "UTC", "--format", "json", "-e", &query]).succeeds().rows()
    })
}

fn values_are_the_same_on_every_path(db: &Database) {
    let names: Vec<_> = (0..CASES.len()).map(|at| format!("c{at}")).collect();
    let definitions: Vec<_> = names.iter().zip(CASES).map(|(name, (kind, _))| format!("{name} {kind} NULL")).collect();
    db.run(&format!("SET sql_mode = ''; CREATE TABLE t (id INT PRIMARY KEY, {})", definitions.join(", ")));
    let (mut tuples, mut expected) = (Vec::new(), Vec::new());
    for row in 0..5 {
        let cases = CASES.iter().map(|(_, values)| values.get(row).copied().unwrap_or("NULL"));
        let (written, shown): (Vec<_>, Vec<_>) =
            cases.map(|case| case.split_once(" => ").unwrap_or((case, case.trim_matches('\'')))).unzip();
        tuples.push(format!("({row}, {})", written.join(", ")));
        expected.push(shown.join("|"));
    }
    let [followed, read] = on_both_paths(db, &names.join(", "), &format!("INSERT INTO t VALUES {}", tuples.join(", ")));
    assert_eq!(read, expected);
    assert_eq!(followed, expected);

    // The other columns are stepped over, and a zero date is NULL even where none is allowed.
    db.run("DELETE FROM t; ALTER TABLE t ADD last DATE NOT NULL");
    let rows = tuples.iter().map(|tuple| format!("{}, '0000-00-00')", &tuple[..tuple.len() - 1])).collect::<Vec<_>>();
    assert_eq!(on_both_paths(db, "last", &format!("INSERT INTO t VALUES {}", rows.join(", "))), [["NULL"; 5]; 2]);
}

fn text_in_every_character_set_is_mysqls(db: &Database) {
    let mut sets = db.rows("SELECT character_set_name FROM information_schema.character_sets");
    sets.retain(|name| name != "binary");
    let each = |part: &dyn Fn(&String) -> String| sets.iter().map(part).collect::<Vec<_>>().join(", ");
    db.run(&format!(
        "SET sql_mode = ''; CREATE TABLE t (id INT PRIMARY KEY, {})",
        each(&|set| format!("in_{set} VARCHAR(60) CHARACTER SET {set}"))
    ));
    let values = each(&|_| "'a[~ é€ñ Жї Ωש ไ 中國镕 ｱあ丂 한 ①— ա ა ğő 😀'".to_owned());
    let columns = each(&|set| format!("in_{set}"));
    let paths = on_both_paths(db, &columns, &format!("INSERT INTO t VALUES (1, {values})"));
    assert!(sets.len() > 35);
    assert_eq!(paths, [(); 2].map(|()| db.rows(&format!("SELECT {columns} FROM t"))));
}

fn json_is_printed_as_the_server_prints_it(db: &Database) {
    let mut documents: Vec<String> = [
        r#"'{"b":1,"a":[1,2], "longer": {"x": null, "": true}}'"#,
        "'null'",
        "NULL",
        r#"'"中\\n\\t\\"\\\\\\u0001/\\u007f"'"#,
        "'[1.0, -0.0, 0.1, 1e15, 1e14, 123456789012345678, 1.5e-15, 1e-16, 1.7e308, 18446744073709551615, -32769, 1234567890123456.7]'",
        "JSON_OBJECT('p', 105.00, 'q', -0.50, 'r', 0.0, 'd', DATE '2024-01-01', 't', TIME '-12:30:00', 's', TIMESTAMP '2024-01-01 08:00:00.5')",
        "JSON_ARRAY(repeat('x', 70000), 70000, JSON_OBJECT('k', 2147483648))",
    ]
    .map(str::to_owned)
    .into();
    documents.extend((!db.is(&MARIADB)).then(|| "JSON_ARRAY(cast(repeat('ab', 50) AS BINARY), b'101')".to_owned()));
    let mut random = fastrand::Rng::with_seed(1);
    let doubles: Vec<_> = (-25..25)
        .flat_map(|power| [1.0, random.f64()].map(|digits| format!("{:e}", digits * 10f64.powi(power))))
        .collect();
    documents.push(format!("'[{}]'", doubles.join(",")));
    let rows: Vec<_> = documents.iter().zip(10..).map(|(document, id)| format!("({id}, {document})")).collect();
    db.run("CREATE TABLE t (id INT PRIMARY KEY, j JSON)");
    let paths = on_both_paths(db, "j", &format!("INSERT INTO t VALUES {}", rows.join(", ")));
    let expected: Vec<_> = db.rows("SELECT id, j FROM t").iter().map(|row| row[3..].to_owned()).collect();
    for rows in paths {
        rows.iter().zip(&expected).for_each(|(row, expected)| assert_eq!(row, expected));
        assert_eq!(rows.len(), expected.len());
    }
    assert_eq!(Project::on(&db.url()).rows("SELECT id FROM t WHERE j IS NULL"), ["12"]);
}

fn a_decimal_wider_than_sparks_is_exact_or_stops(db: &Database) {
    db.run("CREATE TABLE t (id INT PRIMARY KEY, d DECIMAL(65,30)); INSERT INTO t VALUES (1, 123456789)");
    Project::on(&db.url()).sql("SELECT d FROM t").fails(&["column `d`", "does not fit in DECIMAL(38,30)"]);
}

fn filters_that_go_to_the_server_change_no_answer(db: &Database) {
    db.run("SET sql_mode = ''; CREATE TABLE t (id BIGINT PRIMARY KEY, c VARCHAR(9), l VARCHAR(9) CHARACTER SET latin1, d DATE NOT NULL, p DECIMAL(5,2), at TIMESTAMP NULL);
        INSERT INTO t VALUES (1, 'abc', 'é', '0000-00-00', 1.25, '2024-01-01 08:00:00'), (2, 'it''s\\\\', 'e', '2024-02-29', 1.26, NULL)");
    let project = Project::on(&db.url());
    let cases = [
        ("c = 'ABC'", ""),
        ("c <> 'ABC'", "12"),
        ("c > 'B'", "12"),
        (r"c IN ('it\'s\\', 'abc ')", "2"),
        ("l = '中' OR l = 'é'", "1"),
        ("d IS NULL", "1"),
        ("d < DATE '2024-03-01'", "2"),
        ("p > 1.255", "2"),
        ("at = TIMESTAMP '2024-01-01 08:00:00'", "1"),
        ("id >= 2 AND c LIKE 'it%'", "2"),
    ];
    for (condition, expected) in cases {
        assert_eq!(project.rows(&format!("SELECT id FROM T WHERE {condition}")).concat(), expected, "{condition}");
    }
    let plan = project.rows("EXPLAIN SELECT c FROM t WHERE id > 1 AND c = 'abc'").concat();
    assert!(plan.contains("SELECT `id`, `c` FROM") && plan.contains("`id` > 1 AND `c` = 'abc'"), "{plan}");
}

fn ranges_of_a_case_blind_key_give_each_row_once(db: &Database) {
    db.run("CREATE TABLE t (k VARCHAR(20) PRIMARY KEY, n INT); INSERT INTO t VALUES ('a', 0), ('B', 0), ('c', 0), ('Z', 0), ('é', 0)");
    for doubling in 0..14 {
        db.run(&format!(
            "INSERT INTO t SELECT concat(k, '{}'), n + {} FROM t",
            (b'a' + doubling) as char,
            1 << doubling
        ));
    }
    db.run("CREATE TABLE numbered (id INT AUTO_INCREMENT PRIMARY KEY) SELECT k, n FROM t; ANALYZE TABLE t, numbered");
    let project = Project::on(&db.url());
    for table in ["t", "numbered"] {
        let query = format!("SELECT count(*), count(DISTINCT k), sum(n) FROM {table}");
        assert_eq!(project.rows(&query), db.rows(&query));
        assert!(!project.rows(&format!("EXPLAIN {query}")).concat().contains("splits=1"));
    }
}
