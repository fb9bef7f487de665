//! The second headline job, `bench/dim.sql`, beside MySQL's own answer.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::support::clickhouse::ClickHouse;
use crate::support::mysql::{Database, V84};
use crate::support::{Project, root};

crate::on_mysql!(read, [V84, V80, V57, MARIADB]: [both_forms_stay_right_under_random_changes_and_kills]);

const COLUMNS: &str = "uid, acc_uid, acc_name, phone, email, corp_name, corp_tel, acc_type, acc_source";
const TYPED_COLUMNS: &str = "uid String, acc_uid String, acc_name String, phone Nullable(String), email Nullable(String), \
    corp_name Nullable(String), corp_tel Nullable(String), acc_type Int32, acc_source Nullable(String)";
const UNION_ALL: &str = "SELECT uid, parent_uid as account_uid, acc_name, phone, email, '' as corp_name, '' as corp_tel, acc_type, acc_source
FROM (SELECT * FROM user_account WHERE acc_type = 1) personal
UNION ALL
SELECT ua.uid as uid, ua.parent_uid as acc_uid, ua.acc_name, ua.phone, ua.email, uc.corp_name, uc.corp_tel, ua.acc_type, ua.acc_source
FROM (SELECT * FROM user_account WHERE acc_type = 0) ua JOIN user_corp uc ON ua.parent_uid = uc.acc_uid";

fn create_sources(db: &Database) {
    db.run(&std::fs::read_to_string(root().join("bench/dim/sources.sql")).unwrap());
}

fn left_join() -> String {
    let script = std::fs::read_to_string(root().join("bench/dim.sql")).unwrap();
    script[script.find("SELECT").unwrap()..].replace("crm.", "")
}

/// Few keys, so that rows often come back, and values often return to what they were.
fn random_statement(random: &mut fastrand::Rng) -> String {
    let (id, corp, value) = (random.u32(1..60), random.u32(1..12), random.u32(..3));
    match random.u32(..12) {
        0..3 => format!(
            "INSERT IGNORE INTO user_account VALUES ({id}, {id}, {corp}, '用户{id}', 'hunter2', '', '', {}, NULL)",
            value % 2
        ),
        3 => format!("DELETE FROM user_account WHERE id BETWEEN {id} AND {id} + {value}"),
        4 | 5 => format!(
            "UPDATE user_account SET phone = '{value}', acc_source = nullif('{value}', '0') WHERE id % 20 = {id} % 20"
        ),
        6 => format!("UPDATE user_account SET parent_uid = {corp} WHERE id = {id}"),
        7 => format!("UPDATE user_account SET acc_type = 1 - acc_type WHERE id = {id}"),
        8 => format!("UPDATE IGNORE user_account SET uid = {} WHERE id = {id}", random.u32(1..70)),
        9 => format!("REPLACE INTO user_corp VALUES ({corp}, {corp}, '公司{corp}-{value}', '{value}')"),
        10 => format!("UPDATE IGNORE user_corp SET acc_uid = {} WHERE id = {corp}", random.u32(1..14)),
        _ => format!("DELETE FROM user_corp WHERE id = {corp}"),
    }
}

fn both_forms_stay_right_under_random_changes_and_kills(db: &Database) {
    create_sources(db);
    let (ch, join) = (ClickHouse::new(), left_join());
    let replacing = "_version UInt64, _deleted UInt8) ENGINE = ReplacingMergeTree(_version, _deleted) ORDER BY uid";
    let targets = [
        ("joined", &*join, format!(", {replacing}"), "FINAL"),
        ("united", UNION_ALL, format!(", {replacing}"), "FINAL"),
        ("collapsed", &*join, ", sign Int8) ENGINE = CollapsingMergeTree(sign) ORDER BY uid".to_owned(), "FINAL"),
        ("plain", UNION_ALL, ") ENGINE = MergeTree ORDER BY tuple()".to_owned(), ""),
    ];
    // The slower kinds of table would set the pace of the others, so they run only on some servers.
    let targets = &targets[..if db.is(&V84) { 4 } else { 2 }];
    let mut script = String::new();
    for (table, query, engine, _) in targets {
        ch.run(&format!("CREATE TABLE {table} ({TYPED_COLUMNS}{engine}"));
        script += &format!("INSERT INTO ch.{table} {query};\n");
    }
    let project = Project::job(db, &ch, &script);
    let (is_over, seed) = (AtomicBool::new(false), u64::from(db.server.port));
    std::thread::scope(|threads| {
        threads.spawn(|| {
            let (session, mut random, started) =
                (db.another_session(), fastrand::Rng::with_seed(seed), std::time::Instant::now());
            while !is_over.load(Ordering::Relaxed) && started.elapsed() < Duration::from_secs(200) {
                let statements: Vec<_> = (0..random.u32(1..5)).map(|_| random_statement(&mut random)).collect();
                session.run(&format!(
                    "BEGIN; {}; {}",
                    statements.join("; "),
                    if random.u8(..10) == 0 { "ROLLBACK" } else { "COMMIT" }
                ));
                std::thread::sleep(Duration::from_millis(10));
            }
        });
        let (mut random, mut has_loaded) = (fastrand::Rng::with_seed(seed), false);
        for round in 0..12 {
            // Some kills land in the first load or a recovery, and the others while it follows.
            let job = if round % 3 == 2 { project.follow().started() } else { project.follow() };
            std::thread::sleep(Duration::from_millis(random.u64(100..1500)));
            let log = job.kill();
            assert!(!(has_loaded && log.contains("load")), "{log}");
            has_loaded |= log.contains("loaded");
        }
        is_over.store(true, Ordering::Relaxed);
    });
    project.resumes();
    for (table, query, _, modifier) in targets {
        let expected = db.rows(query);
        assert!(expected.len() > 5);
        assert_eq!(ch.rows(&format!("SELECT {COLUMNS} FROM {table} {modifier}")), expected, "{table}");
    }
    project.verify().succeeds();
    let grep = std::process::Command::new("grep").args(["-rl", "hunter2"]).arg(project.path("")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&grep.stdout), "", "a column that no query uses was stored");
}

#[test]
fn the_query_with_its_misspelt_column_is_refused() {
    let (db, ch) = (V84.database(), ClickHouse::new());
    create_sources(&db);
    let script = format!("INSERT INTO ch.t\n{}", UNION_ALL.replacen("WHERE acc_type", "WHERE account_type", 1));
    Project::job(&db, &ch, &script).catch_up().fails(&["job.sql:3:40", "account_type", "did you mean `acc_type`?"]);
    assert_eq!(ch.rows("SHOW TABLES"), [""; 0]);
}
