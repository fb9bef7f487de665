//! The headline job, `bench/org.sql`, on a small data set.

use crate::support::hbase::{HBase, escaped};
use crate::support::stores::{hdfs_dfs, new_hdfs_folder};
use crate::support::{Project, root};

crate::on_both_versions! { read: runs_from_hdfs_over_hbase }

const EMPLOYEES: &str = "ygbh,ygzh,zwxm,zsxm,bmid\n81007,a1,张三,张叁,1\n81008,a2,李四,,02\n81009,a3,王五,王伍,9\n82001,a4,赵六,赵陆,1\n81007,a1,张三,张叁,1\n";
const DEPARTMENTS: &str = "bmid,bmmc\n1,财务部\n02,技术部\n2,别的部\n";
const COLUMNS: [&str; 6] = ["bmmc", "id", "ygbh", "ygzh", "zsxm", "zwxm"];
const EXPECTED: [&str; 2] = ["财务部|81007|81007|a1|81007-张叁|张三", "技术部|81008|81008|a2|NULL|李四"];

fn cells(csv: &str) -> Vec<String> {
    let header: Vec<_> = csv.lines().next().unwrap().split(',').collect();
    let rows = csv.lines().enumerate().skip(1);
    let cells = rows.flat_map(|(row, line)| {
        line.split(',').zip(&header).map(move |(value, name)| format!("r{row} data:{name} {value}"))
    });
    cells.filter(|cell| !cell.ends_with(' ')).collect()
}

fn runs_from_hdfs_over_hbase(hbase: &'static HBase) {
    hbase.named("yuan_gong_biao").create("data", &["r3"]).with(cells(EMPLOYEES));
    hbase.named("bu_men_biao").create("data", &[]).with(cells(DEPARTMENTS));
    let target = hbase.named("org_table").create("data", &[]);
    let script = format!("{}.sql", new_hdfs_folder());
    hdfs_dfs(&["-put", root().join("bench/org.sql").to_str().unwrap(), &script]);

    hbase.project().weir(&["run", &script]).succeeds().says(&["2 rows written to db.org_table"]);

    let (times, written): (Vec<_>, Vec<_>) = target.cells().into_iter().partition(|cell| cell.contains("data:xjsj"));
    let expected = EXPECTED.iter().flat_map(|row| {
        let key = row.split('|').nth(1).unwrap();
        row.split('|')
            .zip(COLUMNS)
            .filter(|(value, _)| *value != "NULL")
            .map(move |(value, name)| escaped(&format!("{key} data:{name} {value}")))
    });
    assert_eq!(written, expected.collect::<Vec<_>>());
    assert!(
        times.len() == 2 && times[0].starts_with("81007 data:xjsj 20") && times[0][5..] == times[1][5..],
        "{times:?}"
    );
}

#[test]
fn runs_on_a_folder_of_csv_files() {
    let project = Project::new().with("yuan_gong_biao.csv", EMPLOYEES).with("bu_men_biao.csv", DEPARTMENTS);
    project.weir(&["run", root().join("bench/org.sql").to_str().unwrap()]).succeeds().says(&["created parquet table"]);
    assert_eq!(project.sql(&format!("SELECT {} FROM org_table ORDER BY id", COLUMNS.join(", "))).rows(), EXPECTED);
    assert_eq!(project.rows("SELECT count(DISTINCT xjsj) FROM org_table WHERE xjsj <= now()"), ["1"]);
}
