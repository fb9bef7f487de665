-- Joins a CSV file to JSON lines, and writes the Parquet table data/payroll/.
INSERT OVERWRITE payroll
SELECT d.title                              AS department,  /* 部门 */
       count(*)                             AS staff,
       min(e.code)                          AS first_code,
       sum(CAST(e.salary AS DECIMAL(10, 2))) AS monthly_pay
FROM employee e
JOIN department d ON e.department = d.id
WHERE e.left_on IS NULL
GROUP BY d.title;

SELECT * FROM payroll ORDER BY monthly_pay DESC;
