CREATE TEMPORARY VIEW t AS SELECT * FROM VALUES (1, 'a', 'b', '8100'), (2, 'c', 'd', '9100') AS t(id, a, b, x);

SELECT a /**x**/ , b FROM t;
--> string | string
--> a | b
--> c | d
SELECT a, /* one
two
three */ b FROM t;
--> string | string
--> a | b
--> c | d
SELECT a /* a -- b */, b /* outer /* inner */ still a comment */ FROM t;
--> string | string
--> a | b
--> c | d
SELECT /*+ BROADCAST(t) */ a FROM t;
--> string
--> a
--> c
SELECT 'a--b', '/**', ';';
--> string | string | string
--> a--b | /** | ;
SELECT a FROM t
--
WHERE id = 1;
--> string
--> a
SELECT x /**员工编号**/, '中文' FROM t WHERE x like'81%';
--> string | string
--> 8100 | 中文
SELECT 'it\'s', "say \"hi\"", 'a''b', 'a' "b" 'c', '\\d+', '\t', '\u4e2d\uD83D\uDE00', '\101', '\%\_\q', "'";
--> string | string | string | string | string | string | string | string | string | string
--> it's | say "hi" | ab | abc | \d+ | '<9>' | 中😀 | A | \%\_q | '
SELECT id FROM t WHERE a = "id";
--> int
SELECT 1a, `b``c`, top, format FROM (SELECT 1 AS 1a, 2 AS `b``c`, 3 top, 4 format);
--> int | int | int | int
--> 1 | 2 | 3 | 4
SELECT 1, 2147483648, -2147483648, 9223372036854775808, 1.50, .5, 0.0, 00012.010, 1e3, 1Y, 1S, 1L, 1.5F, 21.0D, 12BD, X'FF00a';
--> int | bigint | int | decimal(19,0) | decimal(3,2) | decimal(1,1) | decimal(1,1) | decimal(5,3) | double | tinyint | smallint | bigint | float | double | decimal(2,0) | binary
--> 1 | 2147483648 | -2147483648 | 9223372036854775808 | 1.50 | 0.5 | 0.0 | 12.010 | 1000.0 | 1 | 1 | 1 | 1.5 | 21.0 | 12 | 0ff00a
SELECT 128Y;
--> error
SELECT 1e999;
--> error
SELECT 1 'one';
--> error
SELECT 7 DIV 2 + 1, 'a' || 1 * 2, 1 IS DISTINCT FROM 2 AND false, NOT 1 = 2, - 2 * 3, 1 = 1 IS NULL, 1 == 1, 1 != 1;
--> bigint | string | boolean | boolean | int | boolean | boolean | boolean
--> 4 | a2 | false | true | -6 | false | true | false
