CREATE TEMPORARY VIEW t AS SELECT * FROM VALUES (1, 'x', 10), (2, 'y', 20), (3, 'y', NULL) AS t(userId, Name, n);

SELECT userid, USERID, `UserID`, T.name FROM t;
--> int | int | int | string
--> 1 | 1 | 1 | x
--> 2 | 2 | 2 | y
--> 3 | 3 | 3 | y
SELECT x FROM (SELECT 1 AS x UNION ALL SELECT 2 AS y);
--> int
--> 1
--> 2
SELECT y FROM (SELECT 1 AS x UNION ALL SELECT 2 AS y);
--> error
SELECT 1 a, '' b, '' c UNION ALL SELECT 2, '', '';
--> int | string | string
--> 1 | '' | ''
--> 2 | '' | ''
SELECT userid, CAST(userid AS STRING), userid, n + 1, n + 1 FROM t;
--> int | string | int | int | int
--> 1 | 1 | 1 | 11 | 11
--> 2 | 2 | 2 | 21 | 21
--> 3 | 3 | 3 | NULL | NULL
SELECT a FROM (SELECT 1 a, 2 a);
--> error
SELECT userid FROM t a JOIN t b ON a.userid = b.userid;
--> error
SELECT t.userid FROM t a;
--> error
SELECT a.*, b.n FROM t a JOIN t b ON a.userid = b.userid + 1;
--> int | string | int | int
--> 2 | y | 20 | 10
--> 3 | y | NULL | 20
SELECT n + 1 AS m, m * 2, n AS userid, userid FROM t;
--> int | int | int | int
--> 11 | 22 | 10 | 1
--> 21 | 42 | 20 | 2
--> NULL | NULL | NULL | 3
SELECT n AS m FROM t WHERE m > 1;
--> error
SELECT -userid AS userid FROM t ORDER BY userid;
--> int
--> -3
--> -2
--> -1
SELECT name FROM t ORDER BY n DESC, 1;
--> string
--> y
--> x
--> y
SELECT upper(name) AS u, count(*) c FROM t GROUP BY u HAVING c > 1;
--> string | bigint
--> Y | 2
SELECT upper(name) AS name, count(*) FROM t GROUP BY name;
--> string | bigint
--> X | 1
--> Y | 2
SELECT sum(n) AS userid FROM t GROUP BY userid HAVING userid > 1;
--> bigint
--> 20
--> NULL
SELECT name, sum(n) AS n FROM t GROUP BY name HAVING n > 10;
--> string | bigint
--> y | 20
SELECT name, sum(n) AS n FROM t GROUP BY 1 HAVING sum(n) > 1 ORDER BY n DESC;
--> string | bigint
--> y | 20
--> x | 10
SELECT DISTINCT t.name FROM t ORDER BY t.name DESC;
--> string
--> y
--> x
SELECT DISTINCT name FROM t ORDER BY n;
--> error
SELECT name, n FROM t GROUP BY name;
--> error
SELECT name FROM t ORDER BY 2;
--> error
WITH t AS (SELECT userid + 1 AS userid FROM t), u (k) AS (SELECT userid FROM t) SELECT * FROM u a JOIN u b ON a.k < b.k;
--> int | int
--> 2 | 3
--> 2 | 4
--> 3 | 4
