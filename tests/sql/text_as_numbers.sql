CREATE TEMPORARY VIEW t AS SELECT * FROM VALUES ('10'), ('9'), ('abc'), ('0.5'), (''), (' 7 '), ('007'), ('-3.9'), ('1e2'), (NULL) AS t(c);

SELECT c FROM t WHERE c > 9;
--> string
--> 10
SELECT c, c > 0, c = 7, c > 0.0, c < 10L, c = 0.5D, c BETWEEN 7 AND 9, c <=> 7, c > '9' FROM t;
--> string | boolean | boolean | boolean | boolean | boolean | boolean | boolean | boolean
--> ' 7 ' | true | true | true | true | false | true | true | false
--> '' | NULL | NULL | NULL | NULL | NULL | NULL | false | false
--> -3.9 | false | false | false | true | false | false | false | false
--> 0.5 | false | false | true | true | true | false | false | false
--> 007 | true | true | true | true | false | true | true | false
--> 10 | true | false | true | false | false | false | false | false
--> 1e2 | NULL | NULL | true | NULL | false | NULL | false | false
--> 9 | true | false | true | true | false | true | false | false
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL | false | NULL
--> abc | NULL | NULL | NULL | NULL | NULL | NULL | false | true
SELECT c, c IN (7, 10), c NOT IN ('7', 9), CASE c WHEN 7 THEN 'seven' END, nullif(c, 7) FROM t;
--> string | boolean | boolean | string | string
--> ' 7 ' | false | true | seven | NULL
--> '' | false | true | NULL | ''
--> -3.9 | false | true | NULL | -3.9
--> 0.5 | false | true | NULL | 0.5
--> 007 | false | true | seven | NULL
--> 10 | true | true | NULL | 10
--> 1e2 | false | true | NULL | 1e2
--> 9 | false | false | NULL | 9
--> NULL | NULL | NULL | NULL | NULL
--> abc | false | true | NULL | abc
SELECT c, c + 2, c * c, c - 1.5, c / 2, c % 2, -c, abs(c), round(c), floor(c) FROM t;
--> string | double | double | double | double | double | double | double | double | bigint
--> ' 7 ' | 9.0 | 49.0 | 5.5 | 3.5 | 1.0 | -7.0 | 7.0 | 7.0 | 7
--> '' | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> -3.9 | -1.9 | 15.209999999999999 | -5.4 | -1.95 | -1.9 | 3.9 | 3.9 | -4.0 | -4
--> 0.5 | 2.5 | 0.25 | -1.0 | 0.25 | 0.5 | -0.5 | 0.5 | 1.0 | 0
--> 007 | 9.0 | 49.0 | 5.5 | 3.5 | 1.0 | -7.0 | 7.0 | 7.0 | 7
--> 10 | 12.0 | 100.0 | 8.5 | 5.0 | 0.0 | -10.0 | 10.0 | 10.0 | 10
--> 1e2 | 102.0 | 10000.0 | 98.5 | 50.0 | 0.0 | -100.0 | 100.0 | 100.0 | 100
--> 9 | 11.0 | 81.0 | 7.5 | 4.5 | 1.0 | -9.0 | 9.0 | 9.0 | 9
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> abc | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
SELECT sum(c), avg(c), min(c), max(c), count(c) FROM t;
--> double | double | string | string | bigint
--> 129.6 | 18.514285714285712 | '' | abc | 9
SELECT c, n FROM t JOIN VALUES (7), (10) AS u(n) ON c = n;
--> string | int
--> ' 7 ' | 7
--> 007 | 7
--> 10 | 10
SELECT c FROM t WHERE c IN (SELECT 7 UNION ALL SELECT 10);
--> string
--> 10
SELECT coalesce(c, 1), if(c IS NULL, 1.50, c), CASE WHEN c = '9' THEN 1 WHEN c = '10' THEN 2.5 ELSE 'x' END FROM t;
--> string | string | string
--> ' 7 ' | ' 7 ' | x
--> '' | '' | x
--> -3.9 | -3.9 | x
--> 0.5 | 0.5 | x
--> 007 | 007 | x
--> 1 | 1.50 | x
--> 10 | 10 | 2.5
--> 1e2 | 1e2 | x
--> 9 | 9 | 1
--> abc | abc | x
SELECT 1 UNION ALL SELECT 2.5 UNION ALL SELECT 'x';
--> string
--> 1.0
--> 2.5
--> x
SELECT DATE '2024-02-29' = '2024-2-29', DATE '2024-02-29' < '2024-02-29 10:00:00', TIMESTAMP '2024-02-29 10:00:00' > '2024-02-29', true = 'yes';
--> boolean | boolean | boolean | boolean
--> true | false | true | true
SELECT c FROM t WHERE c;
--> error
SELECT greatest(c, 1) FROM t;
--> error

SET spark.sql.ansi.enabled = true;
SELECT c FROM t WHERE c > 9;
--> error
SELECT CAST('12.7' AS INT);
--> error
SELECT '1' + 2, '1' + 2.5, '3' > 2, coalesce('1', 2), '2' IN (2, 3), try_cast('x' AS INT), 1 + 1.5F, CAST(0.00000001 AS STRING);
--> bigint | double | boolean | bigint | boolean | int | double | string
--> 3 | 3.5 | true | 1 | true | NULL | 2.5 | 0.00000001
SELECT 1 / 0;
--> error
SELECT 1 % 0;
--> error
SELECT CAST(NULL AS INT) / 0;
--> double
--> NULL
SELECT CAST(123.4 AS DECIMAL(3,2));
--> error
SELECT CAST(1e20 AS INT);
--> error
SELECT avg(d) FROM VALUES (1.5) AS t(d) WHERE d > 2;
--> decimal(6,5)
--> NULL
