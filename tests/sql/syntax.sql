-- Literals
SELECT 1, -9223372036854775808, 1.5, .5, 1e3, 1.E-2, 9223372036854775808, TRUE, NULL
=> [1, -9223372036854775808, 1.5, 0.5, 1000.0, 0.01, 9.223372036854776E18, true, null]

SELECT 'it''s', '', U&'fo\00F6 \\ \+01F600 \D83D\DE00', '서울' AS 도시
=> ["it's", "", "foö \\ 😀 😀", "서울"]

-- Comments, any case of keywords, and a final semicolon
sElEcT /* a
comment */ 1 -- another
// and another
;
=> [1]

SELECT "Mixed Case" AS "a ""b""", user u, "druid"."ids"."id", ids.id + 1 FROM "druid"."ids" WHERE id = 1
with {"header": true}
=> ["a \"b\"", "u", "id", "EXPR$3"]
=> ["2024-03-03 00:00:00", "x", 1, 2]

-- Precedence
SELECT 1 + 2 * 3, (1 + 2) * 3, 7 - 2 - 1, 2 - -1, -2 * 3, 7 / 2, -7 % 4, 1 -1
=> [7, 9, 4, 3, -6, 3, -3, 0]

SELECT TRUE OR TRUE AND FALSE, NOT 1 = 2, NOT NULL IS NULL, 1 = NULL IS NULL, 2 BETWEEN 1 AND 3 AND FALSE
=> [true, true, false, true, false]

SELECT 1 != 2, 'a' || 'b' = 'ab', 1 + 1 IN (2), 'a' NOT LIKE 'b' AND 3 NOT BETWEEN 1 AND 2
=> [true, true, true, true]

SELECT TRIM(' a '), TRIM(LEADING 'x' FROM 'xax'), TRIM(TRAILING FROM ' a '), TRIM('x' FROM 'xax'),
  SUBSTRING('abcdef' FROM 2 FOR 3), POSITION('b' IN 'abab'), POSITION('b' IN 'abab' FROM 3)
=> ["a", "ax", " a", "a", "bcd", 2, 4]

SELECT CAST('1.5' AS DOUBLE PRECISION), CAST(1 AS VARCHAR(10)), CAST(2.5 AS DECIMAL(10, 2)),
  CAST('7' AS LONG), CAST(7 AS STRING), CAST(2.9 AS INT)
=> [1.5, "1", 2.5, 7, "7", 2]

SELECT n FROM sales ORDER BY n DESC OFFSET 1 ROW FETCH NEXT 2 ROWS ONLY
=> [7]
=> [5]

SET sqlTimeZone = 'Asia/Seoul'; SET sqlOuterLimit = 1; SELECT __time FROM sales ORDER BY 1
with {"context": {"sqlTimeZone": "UTC"}}
=> ["2024-03-01T09:00:00.000+09:00"]

-- Parameters
SELECT n FROM sales WHERE city = ? AND n > ? AND __time < ? ORDER BY n LIMIT ?
with {"parameters": [{"type": "VARCHAR", "value": "Oslo"}, {"type": "DOUBLE", "value": 4.5}, {"type": "TIMESTAMP", "value": "2024-04-01 00:00:00"}, {"type": "INTEGER", "value": 5}]}
=> [5]
=> [7]

SELECT ?, ?, ?, ?, ?, ?
with {"parameters": [{"type": "BOOLEAN", "value": true}, {"type": "TIMESTAMP", "value": 1000}, {"type": "DATE", "value": "2024-03-01"}, {"type": "BIGINT", "value": "9007199254740993"}, null, {"type": "VARCHAR", "value": "'; --"}]}
=> [true, "1970-01-01T00:00:01.000Z", "2024-03-01T00:00:00.000Z", 9007199254740993, null, "'; --"]

SELECT n / ?, COUNT(*) FROM sales WHERE SCALAR_IN_ARRAY(city, ?) GROUP BY n / ? ORDER BY 1
with {"parameters": [{"type": "BIGINT", "value": 6}, {"type": "ARRAY", "value": ["Oslo", null]}, {"type": "BIGINT", "value": 6}]}
=> [null, 1]
=> [0, 2]
=> [1, 1]
