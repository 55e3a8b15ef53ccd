SELECT city,
  FROM sales
!! SQL parse failed: expected an expression, but found FROM (line [2], column [3])

SELECT '서울', 'open
!! SQL parse failed: a string is not closed (line [1], column [14])

SELECT 1 /* open
!! SQL parse failed: a comment is not closed

SELECT (1
!! SQL parse failed: expected ")", but found the end of the query (line [1], column [10])

SELECT 1; SELECT 2
!! SQL parse failed: expected the end of the query, but found SELECT

SELECT `city` FROM sales
!! SQL parse failed: names straight double quotes

SELECT 0x1F
!! SQL parse failed: 0x1F is not a number

SELECT 1e999
!! SQL parse failed: out of range

SELECT U&'\D800'
!! SQL parse failed: names no character

SELECT 1 AS end
!! SQL parse failed: put it in double quotes

SELECT CAST(1 AS MONEY)
!! SQL parse failed: expected a type

SELECT CURRENT_DATE + INTERVAL '1:75' HOUR TO MINUTE
!! SQL parse failed: '1:75' is not an interval of HOUR TO MINUTE

SET timeout = 1 + 1; SELECT 1
!! SQL parse failed: expected ";"

SELECT ?
!! SQL parse failed: parameter 1 has no value

SELECT 1
with {"parameters": [{"type": "BIGINT", "value": 1}]}
!! SQL parse failed: more parameters (1) than the query has question marks (0)

SELECT ?
with {"parameters": [{"type": "BIGINT", "value": "seven"}]}
!! Plan validation failed: parameters[0].value

-- Names
SELECT n,
       cty FROM sales
!! Plan validation failed: column "cty" not found (line [2], column [8]). Did you mean "city"?

SELECT CITY FROM sales
!! Plan validation failed: Did you mean "city"?

SELECT * FROM sales WHERE city = "Buenos Aires"
!! Plan validation failed: column "Buenos Aires" not found (line [1], column [34]). If you meant text, put it in single quotes.

SELECT median(n) FROM sales
!! Plan validation failed: Did you mean "APPROX_QUANTILE_DS"?

DESCRIBE sales
!! Unsupported operation: INFORMATION_SCHEMA.COLUMNS

SELECT * FROM salez
!! Plan validation failed: table "salez" not found (line [1], column [15]). Did you mean "sales"?

SELECT * FROM information_schema.TABLES
!! Plan validation failed: Did you mean "INFORMATION_SCHEMA"?

SELECT * FROM sys.segment
!! Plan validation failed: Did you mean "segments"?

SELECT UPER(city) FROM sales
!! Plan validation failed: function "UPER" not found (line [1], column [8]). Did you mean "UPPER"?

SELECT sales.city FROM sales s GROUP BY city
!! Plan validation failed: table "sales" not found

SELECT a FROM (SELECT 1 AS a, 2 AS a)
!! Plan validation failed: column "a" is ambiguous

SELECT n AS a, price AS a FROM sales ORDER BY a
!! Plan validation failed: several columns of the result are called "a"

SELECT n AS m FROM sales WHERE m > 1
!! Plan validation failed: column "m" not found

SELECT *
!! Plan validation failed: needs a table

WITH a AS (SELECT 1), a AS (SELECT 2) SELECT * FROM a
!! Plan validation failed: WITH defines "a" twice

-- Grouping
SELECT city, n FROM sales GROUP BY city
!! Plan validation failed: column "n" is not being grouped (line [1], column [14])

SELECT city FROM sales WHERE SUM(n) > 1
!! Plan validation failed: the aggregate SUM cannot be used in WHERE

SELECT MAX(SUM(n)) FROM sales
!! Plan validation failed: the aggregate SUM cannot be used in another aggregate

SELECT COUNT(*) FROM sales GROUP BY 1
!! Plan validation failed: cannot be used in GROUP BY

SELECT city FROM sales ORDER BY 2
!! Plan validation failed: there is no column 2

SELECT DISTINCT city FROM sales ORDER BY n
!! Plan validation failed: cannot be ordered by "n"

SELECT GROUPING(n) FROM sales GROUP BY city
!! Plan validation failed: argument 1 of GROUPING is not being grouped

SELECT LATEST(n) FROM (SELECT n FROM sales)
!! Plan validation failed: Use LATEST_BY.

SELECT 1 FROM sales GROUP BY CUBE (n, n+1, n+2, n+3, n+4, n+5, n+6, n+7, n+8, n+9, n+10, n+11, n+12)
!! Resource limit exceeded: limit of 4096 grouping sets

-- Types and arguments
SELECT LPAD('a')
!! Plan validation failed: LPAD cannot take 1 argument (line [1], column [8]). Write LPAD(string, number[, string]).

SELECT UPPER(DISTINCT city) FROM sales
!! Plan validation failed: UPPER is not an aggregate

SELECT __time + 1 FROM sales
!! Plan validation failed: expected a number, but found a value of type TIMESTAMP

SELECT n + INTERVAL '1' DAY FROM sales
!! Plan validation failed: cannot be mixed

SELECT n FROM sales WHERE __time > '2024-13-01'
!! Plan validation failed: '2024-13-01' is not a valid TIMESTAMP

SELECT FLOOR(__time TO HOURS) FROM sales
!! Plan validation failed: Did you mean "HOUR"?

SELECT 1
with {"context": {"sqlTimeZone": "Mars/Olympus"}}
!! Plan validation failed: Mars/Olympus

SELECT n FROM sales LIMIT -1
!! Plan validation failed: LIMIT must be a whole number

SELECT 1 UNION ALL SELECT 1, 2
!! Plan validation failed: have 1 and 2 columns

SELECT __time FROM sales UNION ALL SELECT 1
!! Plan validation failed: TIMESTAMP and INTEGER cannot be mixed

VALUES (1, 2), (3)
!! Plan validation failed: a row of VALUES has 1 values, and needs 2

VALUES (1 / 0)
!! Plan validation failed: zero

SELECT 9223372036854775807 + n FROM sales
!! Plan validation failed: overflow

-- What Henge lacks
SELECT LOOKUP(city, 'names') FROM sales
!! Plan validation failed: lookup "names" not found

UPDATE t SET a = 1
!! Unsupported operation: UPDATE
