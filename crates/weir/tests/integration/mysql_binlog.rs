//! What the binlog can hold: each case is applied exactly, or stops the job.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::Project;
use crate::support::clickhouse::ClickHouse;
use crate::support::mysql::{Database, MARIADB, V57};

crate::on_mysql!(read, [V84, V80, V57, MARIADB]: [
    keys_that_change_and_work_on_other_tables_are_followed,
    what_cannot_be_followed_stops_the_job_and_a_reload_mends_it,
    tables_that_cannot_be_followed_are_refused,
    check_names_a_missing_privilege,
    a_snapshot_is_one_commit_of_all_tables,
]);

mod whole_server {
    use super::{a_purged_binlog_is_outlived_or_reloaded, check_names_a_wrong_setting};
    crate::on_mysql!(write, [V84, V80, V57, MARIADB]: [a_purged_binlog_is_outlived_or_reloaded, check_names_a_wrong_setting]);
}

struct Copy<'a> {
    db: &'a Database,
    ch: ClickHouse,
    project: Project,
}

impl<'a> Copy<'a> {
    fn loaded(db: &'a Database) -> Self {
        db.run("CREATE TABLE t (id INT PRIMARY KEY, n INT, j JSON, unused BLOB); CREATE TABLE other (id INT PRIMARY KEY);
            INSERT INTO t (id, n, j) VALUES (1, 10, '{\"a\": 1, \"padding\": \"so that a partial update is the smaller one\"}'), (2, 20, NULL), (3, 30, NULL)");
        let ch = ClickHouse::new();
        let project = Project::job(db, &ch, "INSERT INTO ch.t SELECT id, n, j FROM t");
        project.catch_up().succeeds().says(&["created ClickHouse table"]);
        Self { db, ch, project }
    }

    #[track_caller]
    fn is_right(&self) {
        assert_eq!(self.ch.rows("SELECT id, n, j FROM t FINAL"), self.db.rows("SELECT id, n, j FROM t"));
    }
}

fn keys_that_change_and_work_on_other_tables_are_followed(db: &Database) {
    let copy = Copy::loaded(db);
    let is_mysql_8 = !db.is(&V57) && !db.is(&MARIADB);
    let xa = &db.name;
    let compressed = "SET binlog_transaction_compression = ON; INSERT INTO t (id, n, unused) VALUES (70, 7, repeat('x', 9999)); UPDATE t SET n = 8";
    let mut cases = vec![
        "UPDATE t SET id = id + 1 ORDER BY id DESC".to_owned(),
        "UPDATE t SET id = 9 WHERE id = 2".to_owned(),
        "ALTER TABLE other ADD t INT, ALGORITHM = INPLACE; CREATE TABLE _t_gho LIKE t; INSERT INTO _t_gho SELECT * FROM t; DROP TABLE _t_gho".to_owned(),
        "CREATE TABLE made (PRIMARY KEY (id)) SELECT id FROM t; CREATE INDEX by_n ON t (n); ANALYZE TABLE t; FLUSH BINARY LOGS; DELETE FROM t WHERE id = 3".to_owned(),
        "BEGIN; UPDATE t SET n = 1; SAVEPOINT s; UPDATE t SET n = 2; ROLLBACK TO s; COMMIT".to_owned(),
        "SET binlog_format = STATEMENT; INSERT INTO other (id) VALUES (1)".to_owned(),
        format!("XA START '{xa}'; INSERT INTO other (id) VALUES (2); XA END '{xa}'; XA PREPARE '{xa}'; XA COMMIT '{xa}'; DELETE FROM t WHERE id = 4"),
    ];
    // MariaDB's JSON is a blob itself.
    cases.extend((!db.is(&MARIADB)).then(|| "SET binlog_row_image = NOBLOB; UPDATE t SET n = 5, j = '[]'".to_owned()));
    cases.extend(is_mysql_8.then(|| compressed.to_owned()));
    for case in cases {
        db.another_session().run(&case);
        copy.project.resumes();
        copy.is_right();
    }
}

fn what_cannot_be_followed_stops_the_job_and_a_reload_mends_it(db: &Database) {
    let copy = Copy::loaded(db);
    let xa = &db.name;
    let prepared = format!(
        "XA START '{xa}'; INSERT INTO t (id) VALUES (40); XA END '{xa}'; XA PREPARE '{xa}'; XA ROLLBACK '{xa}'"
    );
    let mut cases = vec![
        ("SET binlog_row_value_options = PARTIAL_JSON; UPDATE t SET n = 2, j = JSON_SET(j, '$.a', 2)", "PARTIAL_JSON"),
        ("SET binlog_row_image = MINIMAL; UPDATE t SET n = n + 1", "binlog_row_image"),
        ("SET binlog_format = STATEMENT; UPDATE t SET n = 77, unused = 'hunter2'", "binlog_format"),
        (&prepared, "XA transaction"),
        ("ALTER TABLE t ADD c INT AFTER id; UPDATE t SET n = 3; ALTER TABLE t DROP c", "changed by ALTER"),
        (
            "CREATE TABLE _t_gho LIKE t; INSERT INTO _t_gho SELECT * FROM t WHERE id > 1; RENAME /* gh-ost */ TABLE t TO _t_del, _t_gho TO t",
            "changed by RENAME",
        ),
        ("INSERT INTO t (id) VALUES (50); TRUNCATE t; INSERT INTO t (id) VALUES (51)", "changed by TRUNCATE"),
    ];
    cases.drain(..usize::from(db.is(&V57) || db.is(&MARIADB)));
    for (case, cause) in cases {
        db.another_session().run(case);
        for _ in 0..2 {
            let run = copy.project.catch_up().fails(&[cause, "binlog.0", "--reload"]);
            assert!(!run.stderr.contains("hunter2"));
        }
        copy.project.reload().succeeds();
        copy.is_right();
    }

    // A change that lasts is seen at the start.
    db.run("INSERT INTO t (id) VALUES (60); ALTER TABLE t MODIFY n INT AFTER j; INSERT INTO t (id, n) VALUES (61, 1)");
    copy.project.catch_up().succeeds().says(&["a source table or its server has changed"]);
    copy.is_right();
}

fn tables_that_cannot_be_followed_are_refused(db: &Database) {
    db.run(
        "CREATE TABLE parent (id INT PRIMARY KEY); CREATE VIEW seen AS SELECT id FROM parent;
        CREATE TABLE child (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE);
        CREATE TABLE keyless (id INT, UNIQUE (id)); CREATE TABLE old (id INT PRIMARY KEY) ENGINE = MyISAM",
    );
    for (table, cause) in
        [("child", "cascades"), ("keyless", "ADD PRIMARY KEY"), ("old", "ENGINE = InnoDB"), ("seen", "is a view")]
    {
        let project =
            Project::on(&db.url()).with("job.sql", format!("INSERT INTO files.copy SELECT DISTINCT id FROM {table}"));
        project.catch_up().fails(&[table, cause]);
        project.weir(&["run", "job.sql"]).succeeds();
    }
}

fn check_names_a_missing_privilege(db: &Database) {
    let user = format!("'{}'@'127.0.0.1'", db.name);
    db.run(&format!("CREATE TABLE t (id INT PRIMARY KEY); CREATE USER {user} IDENTIFIED BY 'p@ss/w:rd?'; GRANT SELECT ON {}.* TO {user}", db.name));
    let project = Project::on(&db.url_for(&format!("{}:p@ss/w:rd?", db.name)))
        .with("job.sql", "INSERT INTO files.copy SELECT id FROM t");
    let grant = format!("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {user};");
    project.weir(&["check", "job.sql"]).succeeds().says(&["--follow would not", &grant]);
    db.run(&format!("GRANT REPLICATION CLIENT ON *.* TO {user}"));
    project.weir(&["check", "job.sql", "--follow"]).fails(&[&grant]);
    db.run(&grant);
    project.weir(&["check", "job.sql", "--follow"]).succeeds().says(&["would follow db.t"]);
    project.catch_up().succeeds();
    project.sql("INSERT INTO t SELECT 1").fails(&["GRANT INSERT", &user]);
    let refused = Project::on(&db.url_for(&format!("{}:hunter2", db.name)))
        .sql("SHOW TABLES")
        .fails(&["check the user and password"]);
    assert!(!refused.stderr.contains("hunter2"));
}

fn check_names_a_wrong_setting(db: &Database) {
    db.run("CREATE TABLE t (id INT PRIMARY KEY); SET GLOBAL binlog_format = MIXED, GLOBAL binlog_row_image = MINIMAL");
    let run = Project::on(&db.url())
        .with("job.sql", "INSERT INTO files.copy SELECT id FROM t")
        .weir(&["check", "job.sql", "--follow"]);
    db.run("SET GLOBAL binlog_format = ROW, GLOBAL binlog_row_image = FULL");
    run.fails(&["binlog_format = 'ROW';", "binlog_row_image = 'FULL';"]);
}

fn a_purged_binlog_is_outlived_or_reloaded(db: &Database) {
    let purge = || {
        crate::support::wait_until("the old files are gone", || {
            let files = db.rows("SHOW BINARY LOGS");
            db.run(&format!("PURGE BINARY LOGS TO '{}'", files.last().unwrap().split('|').next().unwrap()));
            files.len() == 1
        })
    };
    let copy = Copy::loaded(db);
    db.run("INSERT INTO other VALUES (1); FLUSH BINARY LOGS; INSERT INTO other VALUES (2)");
    copy.project.resumes();
    purge();
    copy.project.resumes();

    copy.ch.run("INSERT INTO t (id, n, _version) VALUES (99, 1, 1)");
    db.run("DELETE FROM t WHERE id = 2; FLUSH BINARY LOGS");
    purge();
    copy.project.catch_up().succeeds().says(&["no longer has the binlog", "loading the tables again"]);
    assert_eq!(copy.ch.rows("SELECT id FROM t FINAL"), ["1", "3", "99"]);
}

/// Each transaction moves money between two tables, and changes keys, so only a true commit has the right total.
fn a_snapshot_is_one_commit_of_all_tables(db: &Database) {
    db.run("CREATE TABLE a (id INT AUTO_INCREMENT PRIMARY KEY, n INT); INSERT INTO a (n) VALUES (1)");
    (0..16).for_each(|_| _ = db.run("INSERT INTO a (n) SELECT n FROM a"));
    db.run("CREATE TABLE b (id INT PRIMARY KEY, n INT); INSERT INTO b VALUES (0, 0), (1, 0), (2, 0); ANALYZE TABLE a");
    let query = "SELECT count(*) AS all_rows, sum(n) AS total FROM (SELECT n FROM a UNION ALL SELECT n FROM b) u";
    let (project, is_over) = (
        Project::on(&db.url()).with("job.sql", format!("INSERT OVERWRITE files.total {query}")),
        AtomicBool::new(false),
    );
    let expected = db.rows(query);
    let totals = std::thread::scope(|threads| {
        for writer in 0..3 {
            let (session, is_over) = (db.another_session(), &is_over);
            threads.spawn(move || {
                let id = writer * 1000 + 10;
                session.run(&format!("SET @id = (SELECT id FROM a ORDER BY id DESC LIMIT {id}, 1)"));
                while !is_over.load(Ordering::Relaxed) {
                    session.run(&format!("BEGIN; UPDATE a SET n = n + 1, id = -id WHERE id = @id; SET @id = -@id; UPDATE b SET n = n - 1 WHERE id = {writer}; COMMIT"));
                }
            });
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        let totals = [(); 2].map(|()| (project.reload(), project.sql("SELECT * FROM files.total")));
        is_over.store(true, Ordering::Relaxed);
        totals
    });
    for (load, total) in totals {
        load.succeeds();
        assert_eq!(total.rows(), expected);
    }
    project.resumes();
    assert_eq!(project.rows("SELECT * FROM files.total"), expected);
}
