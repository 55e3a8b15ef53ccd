SELECT * FROM sales WHERE city = 'Lima'
with {"header": true, "typesHeader": true, "sqlTypesHeader": true}
=> ["__time", "city", "tags", "n", "price", "ratio"]
=> ["LONG", "STRING", "STRING", "LONG", "DOUBLE", "FLOAT"]
=> ["TIMESTAMP", "VARCHAR", "VARCHAR", "BIGINT", "DOUBLE", "FLOAT"]
=> ["2024-03-01T15:30:00.000Z", "Lima", "b", 9, 2.25, 0.2]

SELECT s.*, a FROM (SELECT 1 AS a, 2 AS b, 3 AS b) s
with {"header": true}
=> ["a", "b", "b0", "a"]
=> [1, 2, 3, 1]

-- Null is the lowest value unless told otherwise
SELECT n FROM sales WHERE n IS NULL OR n > 5 ORDER BY n
=> [null]
=> [7]
=> [9]

SELECT n FROM sales WHERE n IS NULL OR n > 5 ORDER BY n NULLS LAST
=> [7]
=> [9]
=> [null]

SELECT n FROM sales WHERE n IS NULL OR n > 5 ORDER BY n DESC NULLS FIRST
=> [null]
=> [9]
=> [7]

SELECT city FROM sales ORDER BY n * price DESC LIMIT 2
=> ["Oslo"]
=> ["Lima"]

-- In ORDER BY a result's name hides a column's, unless it is qualified
SELECT -n AS n FROM sales WHERE n > 5 ORDER BY n
=> [-9]
=> [-7]

SELECT -n AS n FROM sales WHERE n > 5 ORDER BY sales.n
=> [-7]
=> [-9]

-- Without ORDER BY, the pages of a table go by time
SELECT n FROM (SELECT * FROM sales) LIMIT 2 OFFSET 1
=> [9]
=> [7]

SELECT n FROM (SELECT n FROM sales ORDER BY n DESC) WHERE n <> 7 LIMIT 2
=> [9]
=> [5]

SELECT n FROM sales LIMIT 0

SELECT n FROM sales ORDER BY n DESC LIMIT 3
with {"context": {"sqlOuterLimit": "1"}}
=> [9]

SELECT DISTINCT UPPER(city) AS c FROM sales WHERE n > 0 ORDER BY LENGTH(c), UPPER(city) DESC
=> ["OSLO"]
=> ["LIMA"]

SELECT DISTINCT COUNT(*) FROM sales GROUP BY city ORDER BY COUNT(*)
=> [1]
=> [3]

WITH big (town, amount) AS (SELECT city, n FROM sales WHERE n > 5), total AS (SELECT SUM(amount) AS s FROM big)
SELECT town, amount FROM big UNION ALL SELECT 'all', s FROM total ORDER BY amount
=> ["Oslo", 7]
=> ["Lima", 9]
=> ["all", 16]

-- A definition hides a table, and an outer definition, only within its own query
WITH sales AS (SELECT MAX(n) AS n FROM sales)
SELECT n FROM (WITH sales AS (SELECT n + 1 AS n FROM sales) SELECT n FROM sales) UNION ALL SELECT n FROM sales
=> [10]
=> [9]

SELECT * FROM (VALUES (1, 'a', NULL), (2.5, NULL, DATE '2024-03-01')) AS t (x, y, z)
=> [1.0, "a", null]
=> [2.5, null, "2024-03-01T00:00:00.000Z"]

VALUES 3, 1, 2 ORDER BY 1 DESC LIMIT 2
=> [3]
=> [2]

(SELECT n FROM sales ORDER BY n DESC LIMIT 1) UNION ALL (SELECT NULL) UNION ALL SELECT 0.5
=> [9.0]
=> [null]
=> [0.5]

SELECT 1 AS a UNION ALL SELECT 1 UNION SELECT 2 UNION ALL SELECT 2 ORDER BY a
=> [1]
=> [2]
=> [2]

-- Comparisons across types
SELECT "user" FROM ids WHERE id = '9007199254740993'
=> ["9"]

SELECT "user" FROM ids WHERE id IN ('9007199254740993', 1.5, 'x')
=> ["9"]

SELECT "user" FROM ids WHERE "user" > 9
=> ["10"]

SELECT "user" FROM ids WHERE "user" IN (9.0, 'x') ORDER BY 1
=> ["9"]
=> ["x"]

SELECT "user" FROM ids WHERE "Mixed Case" = TRUE OR "Mixed Case" = __time ORDER BY 1
=> ["10"]
=> ["x"]

SELECT COUNT(*) FILTER (WHERE ratio = 0.1), COUNT(*) FILTER (WHERE ratio IN (0.2, 1)), MAX(ratio), MIN(ratio) FROM sales
=> [2, 2, 2.5, 0.1]

SELECT n FROM sales WHERE (city, n) IN (('Oslo', 7), ('Lima', 7), ('Lima', 9)) ORDER BY 1
=> [7]
=> [9]

SELECT 1 IN (2, NULL), 1 IN (1, NULL), 1 NOT IN (2, NULL), NULL IS NOT DISTINCT FROM NULL, (1 = NULL) IS NOT FALSE
=> [null, true, null, true, true]

SELECT CASE WHEN n > 5 THEN 1 WHEN n > 0 THEN 0.5 END, CASE city WHEN 'Oslo' THEN 'o' ELSE n END FROM sales
ORDER BY __time LIMIT 2
=> [0.5, "o"]
=> [1.0, "9"]

SELECT CASE WHEN n <> 5 THEN 8 / (n - 5) END FROM sales WHERE city = 'Oslo' ORDER BY 1 DESC LIMIT 2
=> [4]
=> [null]

SELECT COALESCE(NULL, 2, 3.5), NVL(NULL, 'a'), NULLIF(1, 1.0), NULLIF(2, '3'), GREATEST(), GREATEST(1, NULL, '02'), LEAST(3, 2.5)
=> [2.0, "a", null, 2, null, "1", 2.5]

SELECT CAST('x' AS BIGINT), CAST('true' AS BOOLEAN), CAST(2 AS BOOLEAN), CAST(1 > 0 AS INTEGER), CAST(0.1 AS FLOAT)
=> [null, true, true, 1, 0.1]

SELECT FLOOR(7), CEIL(7.2), ROUND(2.567, 2), TRUNCATE(1299, -2), DIV(7, 2), SAFE_DIVIDE(1, 0), POWER(2, 10), ABS(-3), pi > 3
=> [7, 8.0, 2.57, 1200, 3, null, 1024.0, 3, true]

SELECT SUBSTRING('abc', 2), STRPOS('abc', 'z'), LPAD('a', 3), 1 || 'a' || NULL, STRING_FORMAT('%s-%03d', 'a', 7), 'a_c' LIKE 'a!_c' ESCAPE '!'
=> ["bc", 0, "  a", null, "a-007", true]

-- APPEND matches columns by name.
SELECT * FROM TABLE(APPEND('sales', 'ids')) WHERE n = 9 OR id = 1 ORDER BY __time
=> ["2024-03-01T15:30:00.000Z", "Lima", "b", 9, 2.25, 0.2, null, null, null]
=> ["2024-03-03T00:00:00.000Z", null, null, null, null, null, 1, "x", "2024-03-03 00:00:00"]

SELECT t.tags, COUNT(*) FROM TABLE(APPEND('ids', 'sales', 'sales')) t WHERE tags = 'z' OR id = 1 GROUP BY 1 ORDER BY 1
=> [null, 1]
=> ["a", 2]
=> ["z", 2]

SELECT COUNT(*) FROM (TABLE(APPEND('ids')) a JOIN ids b ON a.id = b.id)
=> [3]

WITH own AS (SELECT * FROM ids) SELECT * FROM TABLE(APPEND('ids', 'own'))
!! Plan validation failed: table "own" not found

SELECT * FROM TABLE(APPEND(ids))
!! SQL parse failed: expected a table's name as a string

-- A string and a long are compared with all their digits, and with the string's fraction.
SELECT a.id, b.id FROM ids a JOIN ids b ON CAST(a.id AS VARCHAR) = b.id WHERE a.id > 1 ORDER BY 1
=> [9007199254740992, 9007199254740992]
=> [9007199254740993, 9007199254740993]

SELECT s = 9007199254740993, s IN (1, 9007199254740993), s < 9007199254740993, s <> n, s > n,
       s IN (SELECT id FROM ids WHERE id <> 9007199254740992)
FROM (VALUES ('9007199254740992', 9007199254740993), ('9007199254740993', 9007199254740992), ('1.5', 1),
             ('1e30', 1), ('x', 1)) t(s, n)
=> [false, false, true, true, false, false]
=> [true, true, false, true, true, true]
=> [false, false, true, true, true, false]
=> [false, false, false, true, true, false]
=> [null, null, null, null, null, null]

SELECT s < n, s = n, n < s, s IS NOT DISTINCT FROM n, n IN (s, 7)
FROM (VALUES ('9223372036854775808', 9223372036854775807), ('9223372036854775807.0', 9223372036854775807),
             ('-9223372036854775809', -9223372036854775807 - 1), ('-9223372036854775808.0', -9223372036854775807 - 1),
             ('9007199254740993.0', 9007199254740992), (' 90071992547409.93e2 ', 9007199254740993),
             ('9007199254740992.5', 9007199254740992), ('-9007199254740992.5', -9007199254740992),
             ('9e18', 9000000000000000000), ('-1e-99999999999999999999', 0), ('0e99999999999999999999', 0),
             ('Infinity', 9223372036854775807), ('x', NULL)) t(s, n)
=> [false, false, true, false, false]
=> [false, true, false, true, true]
=> [true, false, false, false, false]
=> [false, true, false, true, true]
=> [false, false, true, false, false]
=> [false, true, false, true, true]
=> [false, false, true, false, false]
=> [true, false, false, false, false]
=> [false, true, false, true, true]
=> [true, false, false, false, false]
=> [false, true, false, true, true]
=> [false, false, true, false, false]
=> [null, null, null, true, null]

SELECT '9223372036854775808' > 9223372036854775807, '9007199254740993.0' = 9007199254740992,
       '9007199254740992.5' IN (1, 9007199254740992), '4503599627370496.5' > 4503599627370496
=> [true, false, false, true]

SELECT id FROM ids WHERE id = '9007199254740993.0' OR id = '9007199254740992.5'
=> [9007199254740993]

SELECT id FROM ids WHERE id > '9007199254740992.5' AND id < '9223372036854775808'
=> [9007199254740993]

SELECT id FROM ids WHERE id IN ('9007199254740993.0', '9007199254740992.5', '0.5')
=> [9007199254740993]

SELECT CAST('9007199254740993.9' AS BIGINT), CAST('9223372036854775807.0' AS BIGINT),
       CAST('-9223372036854775809' AS BIGINT)
=> [9007199254740993, 9223372036854775807, null]

-- A row with several values matches only if one of them does.
SELECT n FROM (VALUES 5, 7) t(n) WHERE ARRAY_TO_MV(ARRAY['5.5', '7']) = n
=> [7]

-- Nor is a long rounded for standing in one column with doubles.
SELECT id FROM ids UNION ALL SELECT price FROM sales
!! Plan validation failed: the column "id" mixes longs and doubles

VALUES (9007199254740993), (0.5)
!! Plan validation failed: mixes longs and doubles

SELECT CAST(id AS DOUBLE) FROM ids WHERE id > 9007199254740992 UNION ALL SELECT 0.5
=> [9007199254740992.0]
=> [0.5]
