SELECT 7 / 2, 7 DIV 2, -7 DIV 2, 7.5 DIV 2, -7 % 3, 7.5 % -2, 5.5D % 2, 1 / 0, 1 / 0.0, 1 % 0, 1 DIV 0, 1D / -0D, NULL + 1, NULL + NULL, NULL * 1.5;
--> double | bigint | bigint | bigint | int | decimal(2,1) | double | double | decimal(8,6) | int | bigint | double | int | double | decimal(5,2)
--> 3.5 | 3 | -3 | 3 | -1 | 1.5 | 1.5 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
SELECT 1Y + 1Y, 1Y + 1S, 1 + 1L, 1 + 1F, 1L * 1D, 1.5 + 1D, 1.5 * 2F, 1F / 2F, +1Y, -(1.5), abs(-1Y), abs(-1.5);
--> tinyint | smallint | bigint | float | double | double | double | double | tinyint | decimal(2,1) | tinyint | decimal(2,1)
--> 2 | 2 | 2 | 2.0 | 1.0 | 2.5 | 3.0 | 0.5 | 1 | -1.5 | 1 | 1.5
SELECT 0.1 + 0.2 = 0.3, 0.1D + 0.2D = 0.3D, 1 = 1.0, 16777217 = 16777216F, 1.5 > 1, 9223372036854775807 = 9223372036854775806.0;
--> boolean | boolean | boolean | boolean | boolean | boolean
--> true | false | true | true | true | false

CREATE TEMPORARY VIEW d AS SELECT CAST(a AS DECIMAL(10,2)) a, CAST(b AS DECIMAL(10,2)) b, CAST(a AS DECIMAL(38,18)) wide, n
  FROM VALUES (1.20, 1.30, 3), (-99999999.99, 0.07, -7), (5, 0, 0), (NULL, 1, 1) AS t(a, b, n);
SELECT a + b, a - b, a * b, a / b, a % b, a DIV b FROM d;
--> decimal(11,2) | decimal(11,2) | decimal(21,4) | decimal(23,13) | decimal(10,2) | bigint
--> -99999999.92 | -100000000.06 | -6999999.9993 | -1428571428.4285714285714 | -0.03 | -1428571428
--> 2.50 | -0.10 | 1.5600 | 0.9230769230769 | 1.20 | 0
--> 5.00 | 5.00 | 0.0000 | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL | NULL
SELECT a + n, a * n, a / n, n / b, a * 100, 100 / b, a + 1L FROM d;
--> decimal(13,2) | decimal(21,2) | decimal(21,13) | decimal(23,11) | decimal(14,2) | decimal(16,11) | decimal(11,2)
--> -100000006.99 | 699999999.93 | 14285714.2842857142857 | -100.00000000000 | -9999999999.00 | 1428.57142857143 | -99999998.99
--> 4.20 | 3.60 | 0.4000000000000 | 2.30769230769 | 120.00 | 76.92307692308 | 2.20
--> 5.00 | 0.00 | NULL | NULL | 500.00 | NULL | 6.00
--> NULL | NULL | NULL | 1.00000000000 | NULL | 100.00000000000 | NULL
SELECT wide + wide, wide * wide, wide / b, b / wide, wide * 3, wide % b FROM d;
--> decimal(38,17) | decimal(38,6) | decimal(38,16) | decimal(38,12) | decimal(38,16) | decimal(26,18)
--> -199999999.98000000000000000 | 9999999998000000.000100 | -1428571428.4285714285714286 | -0.000000000700 | -299999999.9700000000000000 | -0.030000000000000000
--> 10.00000000000000000 | 25.000000 | NULL | 0.000000000000 | 15.0000000000000000 | NULL
--> 2.40000000000000000 | 1.440000 | 0.9230769230769231 | 1.083333333333 | 3.6000000000000000 | 1.200000000000000000
--> NULL | NULL | NULL | NULL | NULL | NULL
SELECT CAST(1.5 AS DECIMAL(38,37)) / 1, 99999999999999999999999999999999999999 + 1, 99999999999999999999999999999999999999 * 0.1;
--> decimal(38,37) | decimal(38,0) | decimal(38,1)
--> 1.5000000000000000000000000000000000000 | NULL | 9999999999999999999999999999999999999.9
SELECT round(a), round(a, 1), round(a, 5), floor(a), ceil(a), ceiling(n), round(n, 1) FROM d;
--> decimal(9,0) | decimal(10,1) | decimal(11,2) | decimal(9,0) | decimal(9,0) | bigint | int
--> -100000000 | -100000000.0 | -99999999.99 | -100000000 | -99999999 | -7 | -7
--> 1 | 1.2 | 1.20 | 1 | 2 | 3 | 3
--> 5 | 5.0 | 5.00 | 5 | 5 | 0 | 0
--> NULL | NULL | NULL | NULL | NULL | 1 | 1
SELECT round(x), round(x, 2), floor(x), ceil(x), round(CAST(x AS FLOAT), 1) FROM VALUES (1.005D), (2.5D), (-2.5D), (-0.001D), (1e30), (CAST('NaN' AS DOUBLE)), (NULL) AS t(x);
--> double | double | bigint | bigint | float
--> -3.0 | -2.5 | -3 | -2 | -2.5
--> 0.0 | 0.0 | -1 | 0 | 0.0
--> 1.0 | 1.01 | 1 | 2 | 1.0
--> 1.0E30 | 1.0E30 | 9223372036854775807 | 9223372036854775807 | 1.0E30
--> 3.0 | 2.5 | 2 | 3 | 2.5
--> NULL | NULL | NULL | NULL | NULL
--> NaN | NaN | 0 | 0 | NaN

CREATE TEMPORARY VIEW z AS SELECT * FROM VALUES (0.0D), (-0.0D), (CAST('NaN' AS DOUBLE)), (-CAST('NaN' AS DOUBLE)), (1D) AS t(x);
SELECT count(*) FROM z GROUP BY x;
--> bigint
--> 1
--> 2
--> 2
SELECT count(*), count(DISTINCT a.x), max(a.x) FROM z a JOIN z b ON a.x = b.x;
--> bigint | bigint | double
--> 9 | 3 | NaN
SELECT DISTINCT x FROM z ORDER BY x;
--> double
--> 0.0
--> 1.0
--> NaN
SELECT x = 0, x > 1e300, x IN (0D) FROM z;
--> boolean | boolean | boolean
--> false | false | false
--> false | true | false
--> false | true | false
--> true | false | true
--> true | false | true

--! INT overflow
SELECT n + 1 FROM VALUES (2147483647) AS t(n);
--> int
--> -2147483648
--! BIGINT overflow
SELECT 4611686018427387904 * 2;
--> bigint
--> -9223372036854775808
--! overflow
SELECT -n FROM VALUES (-2147483648) AS t(n);
--> int
--> -2147483648
--! overflow
SELECT abs(n) FROM VALUES (-2147483648) AS t(n);
--> int
--> -2147483648
--! a sum overflows BIGINT
SELECT sum(n) FROM VALUES (9223372036854775807), (1) AS t(n);
--> bigint
--> -9223372036854775808
--! a sum overflows DECIMAL(38,0)
SELECT sum(n) FROM VALUES (99999999999999999999999999999999999999), (99999999999999999999999999999999999999), (99999999999999999999999999999999999999), (99999999999999999999999999999999999999) AS t(n);
--> decimal(38,0)
--> NULL
SELECT CASE WHEN n < 10 THEN n + 1 END, coalesce(n, n + 1) FROM VALUES (1), (2147483647) AS t(n);
--> int | int
--> 2 | 1
--> NULL | 2147483647
SELECT true + 1;
--> error
