"""What `henge load` makes of a file: the rows that arrive, or the question that it asks."""

import bz2
import datetime
import decimal
import gzip
import io
import json
import shlex
import zipfile

import pytest

from harness import inline_spec
from harness.loads import D1_MS

D1, D2 = "2024-03-01T00:00:00.000Z", "2024-03-13T00:00:00.000Z"


def typed(rows):
    """So that 1, 1.0 and "1" differ, and the order of columns counts."""
    return json.dumps(rows)


@pytest.fixture
def loaded(henge, datasource):
    def load(content, *options, name="input"):
        henge("load", henge.write(name, content), "--datasource", datasource, *options)
        return henge.rows(f"SELECT * FROM {datasource} ORDER BY __time")

    return load


def test_each_column_gets_the_type_that_keeps_its_values(loaded):
    columns = {
        "whole": (["1", "-20"], [1, -20]),
        "fraction": (["1", "2.50"], [1.0, 2.5]),
        "zip": (["90210", "02134"], None),
        "phone": (["+4930123", "+4930124"], None),
        "beyond_53": (["9007199254740993", "1"], [2**53 + 1, 1]),
        "beyond_63": (["9223372036854775808", "1"], None),
        "large_and_fraction": (["9007199254740993", "0.5"], None),
        "many_digits": (["0.12345678901234567891", "1"], None),
        "printed_doubles": (["0.30000000000000004", "1.000000000000000056e-01"], [0.1 + 0.2, 0.1]),
        "overflow": (["1e5", "12e999"], None),
        "missing": (["NA", "3"], [None, 3]),
        "country": (["NA", "NO"], None),
        "only_missing": (["NA", "NA"], None),
        "grouped": (['"1,234.5"', "12"], [1234.5, 12.0]),
        "thousands": (['"1,234"', "12"], [1234, 12]),
        "address": (["192.168.100.200", "192.168.100.201"], None),
        "empty": (["", ""], [None, None]),
        "flag": (["true", "false"], None),
    }
    lines = [
        ["ts", *columns],
        *([time, *(c[0][i] for c in columns.values())] for i, time in enumerate((D1, D2))),
    ]
    expected = [
        {"__time": time} | {name: (values or texts)[i] for name, (texts, values) in columns.items()}
        for i, time in enumerate((D1, D2))
    ]
    assert typed(loaded("".join(",".join(line) + "\n" for line in lines))) == typed(expected)


def test_json_keeps_its_own_types(loaded):
    rows = [
        {"ts": D1, "text": "12", "id": 2**64, "mixed": 1, "n": 1, "flag": True},
        {"ts": D2, "text": "13", "id": 1, "mixed": "one", "n": 1.5, "flag": False, "late": 7},
    ]
    assert typed(loaded(json.dumps(rows, indent=1))) == typed(
        [
            {
                "__time": D1,
                "text": "12",
                "id": str(2**64),
                "mixed": "1",
                "n": 1.0,
                "flag": "true",
                "late": None,
            },
            {"__time": D2, "text": "13", "id": "1", "mixed": "one", "n": 1.5, "flag": "false", "late": 7},
        ]
    )


def test_lists_and_objects_stay_whole(loaded):
    values = {"tags": ["b", "a", "b"], "user": {"id": 2**53 + 1, "zip": "02134"}}
    [row] = loaded(json.dumps({"ts": D1} | values))
    assert {name: json.loads(row[name]) for name in values} == values


PLAIN = f"ts,city,n\n{D1},Oslo,1.5\n{D2},Lima,1000\n"
LAYOUTS = {
    "bom and crlf": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "tabs": PLAIN.replace(",", "\t"),
    "quoted tabs": PLAIN.replace(",", "\t").replace("Oslo", '"Oslo"'),
    "pipes": PLAIN.replace(",", "|"),
    "german": "ts;city;n\n01.03.2024;Oslo;1,5\n13.03.2024;Lima;1.000\n",
    "title": "Sales report\n\n" + PLAIN,
    "gzip": gzip.compress(PLAIN.encode()),
    "bzip2": bz2.compress(PLAIN.encode()),
    "day first": "ts,city,n\n1/3/2024,Oslo,1.5\n13/3/2024,Lima,1000\n",
    "month first": "ts,city,n\n3/1/2024 12:00 AM,Oslo,1.5\n3/13/2024 12:00 AM,Lima,1000\n",
    "seconds": "ts,city,n\n1709251200,Oslo,1.5\n1710288000,Lima,1000\n",
    "millis": "ts,city,n\n1709251200000,Oslo,1.5\n1710288000000,Lima,1000\n",
    "nanos": "ts,city,n\n1709251200000000000,Oslo,1.5\n1710288000000000000,Lima,1000\n",
    "compact": "date,city,n\n20240301,Oslo,1.5\n20240313,Lima,1000\n",
    "web log": "city,at,n\nOslo,01/Mar/2024:09:00:00 +0900,1.5\nLima,12/Mar/2024:19:00:00 -0500,1000\n",
    "joined": f"ts,city,n\n{D1},Oslo,1.5\nts,city,n\n{D2},Lima,1000\nts,city,n",
    "joined with marks": "".join(
        f'\ufeff"ts","city","n"\r\n{row}\r\n' for row in (f"{D1},Oslo,1.5", f"{D2},Lima,1000")
    ),
    "no clock at midnight": "ts,city,n\n3/1/2024 12:00:00 AM,Oslo,1.5\n3/13/2024,Lima,1000\n",
    "seconds or none": "ts,city,n\n01.03.2024 00:00,Oslo,1.5\n13.03.2024 00:00:00,Lima,1000\n",
    "text and millis": f"ts,city,n\n{D1},Oslo,1.5\n1710288000000,Lima,1000\n",
    "millis and text": f'{{"t":1709251200000,"city":"Oslo","n":1.5}}{{"t":"{D2}","city":"Lima","n":1000}}',
    "json lines": f'{{"t":"{D1}","city":"Oslo","n":1.5}}\n{{"t":"{D2}","city":"Lima","n":1000}}\n',
}
ROWS = [{"__time": D1, "city": "Oslo", "n": 1.5}, {"__time": D2, "city": "Lima", "n": 1000.0}]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_same_rows_arrive_however_they_are_saved(loaded, layout):
    assert typed(loaded(LAYOUTS[layout])) == typed(ROWS)


def test_times_may_have_several_patterns_and_a_zone(loaded):
    content = "ts,city,n\n01.03.2024 09:00,Oslo,1.5\n3/13/2024 9:00 AM,Lima,1000\n"
    options = ["--time-format=dd.MM.yyyy HH:mm||MM/dd/yyyy hh:mm a", "--time-zone=Asia/Seoul"]
    assert typed(loaded(content, *options)) == typed(ROWS)


def test_columns_without_a_name_of_their_own_get_one(loaded):
    assert loaded(f",ts,a,a\n0,{D1},x,y\n") == [{"__time": D1, "column1": 0, "a": "x", "a_2": "y"}]


def test_a_first_line_with_a_time_is_a_row(loaded):
    assert [row["column2"] for row in loaded(f"{D1},\n{D2},y\n{D2},y\n")] == [None, "y", "y"]


def test_a_time_finer_than_milliseconds_stays_a_column(loaded):
    fine = "2024-03-01 00:00:00.000123"
    assert loaded(f"ts,n\n{fine},1\n") == [{"__time": D1, "ts": fine, "n": 1}]


def test_options_override_what_would_be_found(loaded):
    options = ["--columns=when,zip,secret", "--type=zip=string", "--exclude=secret", "--time-zone=Asia/Seoul"]
    assert loaded("2024-03-01 09:00,90210,x\n", *options) == [{"__time": D1, "zip": "90210"}]


@pytest.mark.parametrize(
    ("content", "cause", "options", "row"),
    [
        ("ts,n\n01/03/2024,1\n", "dd/MM/yyyy or as MM/dd/yyyy", ["--time-format", "dd/MM/yyyy"], {"n": 1}),
        (f"sent,paid\n{D2},{D1}\n", "2 columns could be the time", ["--time", "paid"], {"sent": D2}),
        ("account,n\n1709251200,1\n", "may well be something else", ["--time", "account"], {"n": 1}),
        (
            "city,n\nOslo,1\n",
            "no column holds times",
            ["--no-time"],
            {"__time": "1970-01-01T00:00:00.000Z", "city": "Oslo", "n": 1},
        ),
        (
            json.dumps({"!no time!": "x", "timestamp": "y"}),
            "no column holds times",
            ["--no-time"],
            {"__time": "1970-01-01T00:00:00.000Z", "!no time!": "x", "timestamp": "y"},
        ),
        (json.dumps({"ts": D1, "": 5, "n": 1}), "name is empty", ["--exclude", ""], {"n": 1}),
        (f"ts,__time_of_day,n\n{D1},noon,1\n", "is reserved", ["--exclude", "__time_of_day"], {"n": 1}),
        (f"ts;n\n{D1};1,234\n", "decimal mark", ["--decimal-comma", "yes"], {"n": 1.234}),
        (f'ts,n\n{D1},"1,234"\n', "decimal mark", ["--decimal-comma", "no"], {"n": 1234}),
        (f"ts;n\n{D1};1.234\n", "decimal mark", ["--decimal-comma", "yes"], {"n": 1234}),
        (f'ts,ids\n{D1},"1,2"\n', "decimal mark", ["--decimal-comma", "no"], {"ids": "1,2"}),
        ("ts,2024\n1709251200,1\n", "a header or a row", ["--header", "yes"], {"2024": 1}),
    ],
)
def test_what_would_be_a_guess_is_asked(henge, loaded, content, cause, options, row):
    message = henge("load", henge.write("asked.csv", content), code=2).stderr
    assert cause in message and shlex.join(options) in message
    assert typed(loaded(content, *options)) == typed([{"__time": D1} | row])


@pytest.mark.parametrize(
    ("content", "options", "code", "message"),
    [
        ("", [], 2, "bad.csv is empty"),
        ("ts,n\n", [], 2, "bad.csv has no rows"),
        (PLAIN.encode("utf-16"), [], 2, "not UTF-8"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-9], [], 2, "cut off"),
        (
            "ts,n\n" + "1709251200000000,1\n" * 50 + "1709251200000,2\n" + "1709251200000000,1\n",
            [],
            2,
            "two units",
        ),
        (f"ts,city\n{D1},Köln\n".encode("cp1252"), [], 2, "save the file in that encoding"),
        (json.dumps({"ts": D1, "a\0b": 1}), [], 2, 'NUL after "a"'),
        (PLAIN, ["--time", "tz"], 2, 'no column "tz"'),
        (PLAIN, ["--type", "n=integer"], 2, "column type"),
        (PLAIN + "soon,Rome,1\n", [], 1, 'bad.csv, line 4: "soon"'),
        (PLAIN + f"{D1},Rome\n", [], 1, "--max-rejected"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_named(henge, content, options, code, message):
    assert message in henge("load", henge.write("bad.csv", content), *options, code=code).stderr


def test_a_workbook_is_called_one(henge):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as book:
        book.writestr("[Content_Types].xml", "<Types/>")
        book.writestr("xl/workbook.xml", "<workbook/>")
    assert "Save it as CSV" in henge("load", henge.write("book.xlsx", content.getvalue()), code=2).stderr


@pytest.mark.parametrize("name", ["", "__time_of_day"])
def test_no_load_hides_a_column(henge, cluster, datasource, name):
    def submit(spec, code):
        return henge("submit", "-", "--wait", input=json.dumps(spec), code=code).stderr

    rows = [{"ts": D1, name: 1, "n": 2}]
    assert "name" in submit(inline_spec(datasource, rows), 2)
    spec = inline_spec(datasource, rows)
    dimensions = spec["spec"]["dataSchema"]["dimensionsSpec"] = {"useSchemaDiscovery": True}
    assert f'"{name}" in dimensionExclusions' in submit(spec, 1)
    dimensions["dimensionExclusions"] = [name]
    submit(spec, 0)
    if name:
        insert = f'INSERT INTO {datasource} SELECT __time, n AS "{name}" FROM {datasource} PARTITIONED BY DAY'
        assert "cannot be a column's name" in henge("sql", insert, code=2).stderr


def test_discovery_in_a_datasource_passes_over_the_times_of_picks(henge, cluster, datasource):
    spec = inline_spec(datasource, [{"ts": D1, "n": 1}])
    schema = spec["spec"]["dataSchema"]
    schema["metricsSpec"] = [{"type": "longLast", "name": "m", "fieldName": "n"}]
    cluster.load(spec)
    schema |= {"dataSource": f"{datasource}_2", "metricsSpec": [], "timestampSpec": {"column": "__time"}}
    schema["dimensionsSpec"] = {"useSchemaDiscovery": True}
    source = {"type": "druid", "dataSource": datasource, "interval": "2024/2025"}
    spec["spec"]["ioConfig"] = {"inputSource": source}
    cluster.load(spec)
    assert henge.rows(f"SELECT * FROM {datasource}_2") == [{"__time": D1, "n": 1, "m": 1}]


def test_a_spec_finds_a_column_without_a_name_as_druid_does(henge, datasource):
    spec = inline_spec(datasource, [])
    spec["spec"]["ioConfig"]["inputFormat"] = {"type": "csv", "findColumnsFromHeader": True}
    spec["spec"]["dataSchema"]["dimensionsSpec"] = {}
    henge("submit", "-", henge.write("a.csv", f",ts\n7,{D1}\n"), "--wait", input=json.dumps(spec))
    assert henge.rows(f"SELECT * FROM {datasource}") == [{"__time": D1, "column_1": "7"}]


def test_a_declaration_settles_the_types(henge, datasource):
    henge("sql", f"CREATE TABLE {datasource} (__time TIMESTAMP, ts TIMESTAMP, code VARCHAR, n SMALLINT)")
    name = henge.write(f"{datasource}.csv", f"ts;code;n;more\n{D1};1,50;NA;\n{D2};NA;2;\n")
    assert "--exclude more" in henge("load", name, code=2).stderr
    assert "declared as VARCHAR" in henge("load", name, "--type=code=long", code=2).stderr
    assert "ts (TIMESTAMP), code (VARCHAR), n (SMALLINT)" in henge("load", name, "--exclude=more").stdout
    assert henge.rows(f"SELECT ts, code, n FROM {datasource} ORDER BY __time") == [
        {"ts": D1, "code": "1,50", "n": None},
        {"ts": D2, "code": "NA", "n": 2},
    ]


def test_a_table_without_a_time_keeps_its_dates(henge, datasource):
    henge("sql", f"CREATE TABLE {datasource} (id INT, born TIMESTAMP)")
    for id, options in (1, []), (2, ["--replace"]):
        output = henge("load", henge.write(f"{datasource}.csv", f"id,born\n{id},{D1}\n"), *options).stdout
        assert output.startswith("Columns: id (INTEGER), born (TIMESTAMP)\n")
        assert henge.rows(f"SELECT * FROM {datasource}") == [{"id": id, "born": D1}]


def test_rejected_rows_are_shown_if_they_are_allowed(henge, datasource):
    name = henge.write(f"{datasource}.csv", PLAIN + "soon,Rome,1\n")
    output = henge("load", name, "--max-rejected=1").stdout
    assert "Loaded 2 rows" in output and "Rejected 1 row" in output and 'line 4: "soon"' in output


@pytest.mark.parametrize(
    "content",
    [
        PLAIN + "Total,2 cities,$1001.50\n",
        PLAIN + ",,sum\n",
        PLAIN + "TS,City,N\n",
        LAYOUTS["json lines"] + '{"n":{"rows":2}}\n',
    ],
    ids=["totals", "no time", "another header", "json"],
)
def test_a_row_that_is_left_out_has_no_say_in_the_types(loaded, content):
    assert typed(loaded(content, "--max-rejected=1")) == typed(ROWS)


def test_every_row_has_a_say_if_none_needs_a_time(loaded):
    assert {row["zip"] for row in loaded(f"ts,zip\n{D1},90210\n,02134\n", "--no-time")} == {"90210", "02134"}


def test_a_repeated_header_is_noted_and_other_text_like_it_is_kept(henge, datasource):
    name = henge.write(f"{datasource}.csv", 'a,b\n"x\na,b\n",1\na,b\nba,b\n')
    assert "repeats its header" in henge("load", name, "--no-time").stdout
    assert henge.rows(f"SELECT a FROM {datasource} ORDER BY a") == [{"a": "ba"}, {"a": "x\na,b\n"}]


def test_too_many_rejected_rows_name_the_option(henge):
    name = henge.write("many.csv", PLAIN + "soon,Rome,1\n" * 2)
    assert "the 1 of --max-rejected" in henge("load", name, "--max-rejected=1", code=1).stderr


@pytest.mark.parametrize("later", [f"ts,n\n{D2},\n", f"ts,n\n{D2},NA\n", json.dumps({"ts": D2, "n": None})])
def test_a_file_without_values_leaves_a_column_of_numbers_one(loaded, later):
    loaded(f"ts,n\n{D1},9.5\n")
    assert typed([row["n"] for row in loaded(later)]) == typed([9.5, None])


def test_text_joins_a_column_of_numbers_only_when_told(henge, loaded, datasource):
    loaded(f"ts,n\n{D1},9.5\n")
    later = f"ts,n\n{D2},pending\n{D2},20\n"
    message = henge("load", henge.write(f"{datasource}.csv", later), code=2).stderr
    assert '"pending"' in message and "--type 'n=string' or --type 'n=double'" in message
    assert typed([row["n"] for row in loaded(later, "--type=n=double", "--max-rejected=1")]) == typed(
        [9.5, 20.0]
    )
    assert {row["n"] for row in loaded(later, "--type=n=string", "--replace")} == {"9.5", "20", "pending"}
    output = henge("load", henge.write(f"{datasource}.csv", f"ts,n\n{D1},1\n"), "--append").stdout
    assert "see these numbers as text" in output


@pytest.mark.parametrize("nested", [[1, 2], {"a": 1}])
def test_a_nested_value_joins_a_column_of_numbers_only_when_told(henge, loaded, datasource, nested):
    loaded(f"ts,n,k\n{D1},9,a\n")
    later = json.dumps({"ts": D2, "n": 20}) + "\n" + json.dumps({"ts": D2, "n": nested})
    message = henge("load", henge.write(f"{datasource}.json", later), code=2).stderr
    assert "arrays or JSON" in message and "--type 'n=auto' or --type 'n=long'" in message
    assert typed([row["n"] for row in loaded(later, "--type=n=long", "--max-rejected=1")]) == typed([9, 20])
    text = henge.write(f"{datasource}.json", json.dumps({"ts": D2, "k": nested}))
    assert "now see as arrays or JSON" in henge("load", text, "--append").stdout


BEYOND_SAMPLE = 400_000


@pytest.mark.parametrize(
    ("late", "stored"), [("02134", "02134"), ("2.5", 2.5), ("many", "many"), (str(2**63),) * 2]
)
def test_a_value_after_the_sample_changes_the_type(henge, datasource, late, stored):
    name = henge.write(
        f"{datasource}.csv", "ts,n\n" + "2024-03-01,1\n" * BEYOND_SAMPLE + f"2024-03-02,{late}\n"
    )
    dimensions = json.loads(henge("load", name, "--dry-run").stdout)["spec"]["dataSchema"]["dimensionsSpec"]
    assert dimensions["dimensions"] == [{"name": "n", "type": "long", "exact": True}]
    henge("load", name)
    assert typed(henge.rows(f"SELECT n, COUNT(*) AS c FROM {datasource} GROUP BY 1 ORDER BY 2")) == typed(
        [{"n": stored, "c": 1}, {"n": type(stored)(1), "c": BEYOND_SAMPLE}]
    )


@pytest.mark.parametrize("late", [[9, 10], [9.5, 10.5], ["ten", 9]])
def test_a_column_that_is_empty_in_the_sample_takes_the_type_of_later_rows(henge, datasource, late):
    rows = "2024-03-01,\n" * BEYOND_SAMPLE + "".join(f"2024-03-02,{value}\n" for value in late)
    henge("load", henge.write(f"{datasource}.csv", "ts,w\n" + rows))
    most = "ten" if "ten" in late else late[1]
    assert typed(henge.rows(f"SELECT MAX(w) AS w FROM {datasource}")) == typed([{"w": most}])


@pytest.mark.parametrize("first", ["csv", "json", "discovery"])
@pytest.mark.parametrize("later", [[9, 10], [9.5, 10.5], ["10", "nine"], [[9], [10]], [{"a": 9}, {"b": 1}]])
def test_a_column_without_values_has_no_say_in_the_type(henge, cluster, datasource, first, later):
    def load(content):
        return henge("load", henge.write("input", content), "--datasource", datasource, "--append").stdout

    def check():
        found = henge.rows(f"SELECT w FROM {datasource} ORDER BY __time")
        is_nested = isinstance(later[0], list | dict)
        values = [json.loads(row["w"] or "null") if is_nested else row["w"] for row in found]
        assert typed(values) == typed([None, *later])
        assert henge.rows(f"SELECT COUNT(*) AS n FROM {datasource} WHERE w IS NULL") == [{"n": 1}]
        if not is_nested:
            assert henge.rows(f"SELECT MAX(w) AS w FROM {datasource}") == [{"w": later[1]}]

    if first == "discovery":
        spec = inline_spec(datasource, [{"ts": D1, "w": None}])
        spec["spec"]["dataSchema"]["dimensionsSpec"] = {"useSchemaDiscovery": True}
        cluster.load(spec)
    else:
        load(f"ts,w\n{D1},\n" if first == "csv" else json.dumps({"ts": D1, "w": None}))
    assert henge.rows(f"SELECT * FROM {datasource}") == [{"__time": D1, "w": None}]
    rows = [{"ts": f"2024-03-01T0{1 + i}:00:00Z", "w": value} for i, value in enumerate(later)]
    assert "Note" not in load("\n".join(map(json.dumps, rows)))
    check()
    query = {"queryType": "segmentMetadata", "dataSource": datasource, "merge": True}
    (merged,) = cluster.request("POST", "/druid/v2", query).json()
    assert (merged["columns"]["w"]["type"] == "STRING") == isinstance(later[0], str)
    interval = {"type": "interval", "interval": "2024/2025"}
    cluster.load({"type": "compact", "dataSource": datasource, "ioConfig": {"inputSpec": interval}})
    check()


@pytest.mark.parametrize(
    ("later", "expected"),
    [([9, 10], [None, 9, 10]), ([9, "ten"], ["", "9", "ten"]), ([[9], [10]], ["[null]", "[9]", "[10]"])],
)
def test_quoted_empty_fields_have_no_say_in_the_type(henge, cluster, datasource, later, expected):
    def values():
        return typed([row["w"] for row in henge.rows(f"SELECT w FROM {datasource} ORDER BY __time")])

    henge("load", henge.write(f"{datasource}.csv", f'"ts","w"\n"{D1}",""\n'))
    for time, value in zip(["2024-03-01T01:00:00Z", D2], later, strict=True):
        content = json.dumps({"ts": time, "w": value})
        options = ["--type=w=string"] if isinstance(value, str) else []
        henge("load", henge.write(f"{datasource}.json", content), "--append", *options)
    assert values() == typed(expected)
    interval = {"type": "interval", "interval": "2024-03-01/2024-03-02"}
    cluster.load({"type": "compact", "dataSource": datasource, "ioConfig": {"inputSpec": interval}})
    assert values() == typed(expected)


def texts_in_tsv(texts):
    return "ts\tk\n" + "".join(f"2024-03-{1 + day:02}\t{text}\n" for day, text in enumerate(texts))


def test_the_tsv_of_a_query_loads_as_it_was(henge, datasource, loaded):
    texts = [None, "", "a\tb\r\nc", "C:\\temp\\", "\\N", "\x1b\x01\x7f\u009b\u202e", 'say "hi"', "서울"]
    rows = [{"ts": D1_MS + n, "k": text, "n": n or None} for n, text in enumerate(texts)]
    henge("load", henge.write(f"{datasource}_first.json", "\n".join(map(json.dumps, rows))))
    query = f"SELECT * FROM {datasource}_first ORDER BY __time"
    assert typed(loaded(henge("sql", query).stdout)) == typed(henge.rows(query))


@pytest.mark.parametrize(
    ("texts", "options", "expected"),
    [
        ([r"C:\Users\new", r"C:\temp"], [], None),
        ([r"C:\Users\new", r"C:\temp", r"\N", ""], [], [r"C:\Users\new", r"C:\temp", None, None]),
        ([r"\N", r"\N"], [], [None, None]),
        ([r"C:\temp", r"\N"], ["--backslashes=literal"], None),
        ([r"a\tb", ""], ["--backslashes=escapes"], ["a\tb", ""]),
        (['"a"', r"\N"], ["--input-format=tsv"], ['"a"', None]),
    ],
)
def test_backslashes_are_escapes_only_in_a_dump(loaded, texts, options, expected):
    assert [row["k"] for row in loaded(texts_in_tsv(texts), *options)] == (expected or texts)


@pytest.mark.parametrize(
    ("texts", "hint"),
    [
        ([r"a\tb"], "--backslashes literal or --backslashes escapes"),
        ([r"C:\temp", r"\N"], "--backslashes nulls or --backslashes escapes"),
        (['"a"', r"\N"], "--input-format csv or --input-format tsv"),
    ],
)
def test_backslashes_with_two_readings_stop_the_load(henge, datasource, texts, hint):
    message = henge("load", henge.write(f"{datasource}.tsv", texts_in_tsv(texts)), code=2).stderr
    assert texts[0] in message and hint in message


@pytest.mark.parametrize(
    ("early", "late", "stored"),
    [("a", r"\N", None), ("a", r"C:\Users", r"C:\Users"), (r"\N", r"\a\t", r"\a\t")],
)
def test_backslashes_after_the_sample_count(henge, datasource, early, late, stored):
    content = "ts\tk\n" + f"2024-03-01\t{early}\n" * BEYOND_SAMPLE + f"2024-03-02\t{late}\n"
    henge("load", henge.write(f"{datasource}.tsv", content))
    assert henge.rows(f"SELECT k FROM {datasource} WHERE __time >= '2024-03-02'") == [{"k": stored}]


def test_a_spec_keeps_backslashes_as_druid_does(henge, cluster, datasource):
    spec = inline_spec(datasource, [{"ts": D1, "k": "a"}])
    spec["spec"]["ioConfig"]["inputSource"]["data"] = texts_in_tsv([r"\N", r"a\tb"])
    spec["spec"]["ioConfig"]["inputFormat"] = {"type": "tsv", "findColumnsFromHeader": True}
    cluster.load(spec)
    assert henge.rows(f"SELECT k FROM {datasource} ORDER BY k") == [{"k": r"\N"}, {"k": r"a\tb"}]


def test_rows_after_the_sample_tell_the_day_from_the_month(henge, datasource):
    henge(
        "load",
        henge.write(f"{datasource}.csv", "ts,n\n" + "03/01/2024,1\n" * BEYOND_SAMPLE + "03/13/2024,2\n"),
    )
    assert henge.rows(f"SELECT MIN(__time) AS a, MAX(__time) AS b FROM {datasource}") == [{"a": D1, "b": D2}]


def test_json_after_the_sample_loses_neither_a_field_nor_a_digit(henge, datasource):
    late = json.dumps({"ts": D2, "n": 2**53 + 1, "new": 5})
    henge("load", henge.write(f"{datasource}.json", '{"ts":"2024-03-01","n":0.5}\n' * BEYOND_SAMPLE + late))
    assert henge.rows(f'SELECT n, "new" FROM {datasource} WHERE "new" > 0') == [
        {"n": str(2**53 + 1), "new": 5}
    ]


def test_parquet_keeps_its_types(loaded, pa, to_parquet):
    wide = "1234567890123456789.12"
    table = pa.table(
        {
            "seen": [datetime.datetime(2024, 3, 1)],
            "digits": ["007"],
            "n": [2**53 + 1],
            "unsigned": pa.array([2**64 - 1], pa.uint64()),
            "single": pa.array([0.1], pa.float32()),
            "price": pa.array([decimal.Decimal("12.00")], pa.decimal128(9, 2)),
            "roomy": pa.array([decimal.Decimal("12.5")], pa.decimal128(38, 18)),
            "wide": pa.array([decimal.Decimal(wide)], pa.decimal128(38, 2)),
        }
    )
    row = {"__time": D1, "digits": "007", "n": 2**53 + 1, "unsigned": str(2**64 - 1), "single": 0.1}
    assert typed(loaded(to_parquet(table))) == typed([row | {"price": 12.0, "roomy": 12.5, "wide": wide}])


@pytest.mark.parametrize("int96", [False, True])
def test_parquet_times_keep_their_nanoseconds(loaded, pa, to_parquet, int96):
    start = D1_MS * 10**6
    table = pa.table(
        {
            "ts": pa.array([start + 123, start + 12 * 86400 * 10**9], pa.timestamp("ns")),
            "seen": pa.array([-1, None], pa.timestamp("us")),
            "seen_nanos": ["the file's own", None],
            "whole": pa.array([2000, 3000], pa.timestamp("us")),
            "secret": pa.array([1, 1], pa.timestamp("us")),
            "stops": pa.array([[1000, 1001], [1000]], pa.list_(pa.timestamp("us"))),
        }
    )
    first, second = loaded(to_parquet(table, use_deprecated_int96_timestamps=int96), "--exclude=secret")
    given = {"__time": D1, "seen": -1, "seen_nanos": "the file's own", "whole": 2, "stops": "[1,1]"}
    assert first == given | {"ts_nanos": 123, "seen_nanos_": 999_000, "stops_nanos": "[null,1000]"}
    assert second == dict.fromkeys(first) | {"__time": D2, "whole": 3, "stops": "[1]"}


@pytest.mark.parametrize("kind", ["text", "number", "parquet"])
def test_a_finer_time_after_the_sample_is_kept(henge, datasource, pa, to_parquet, kind):
    micros = [D1_MS * 1000] * BEYOND_SAMPLE + [D1_MS * 1000 + 7]
    if kind == "parquet":
        table = pa.table({"ts": pa.array(micros, pa.timestamp("us")), "n": [1] * len(micros)})
        content, column, kept = to_parquet(table, row_group_size=50_000), "ts_nanos", 7000
    else:
        times = micros if kind == "number" else [f"2024-03-01 00:00:00.{at % 10:06}" for at in micros]
        content, column, kept = "ts,n\n" + "".join(f"{time},1\n" for time in times), "ts", times[-1]
    henge("load", henge.write("times", content), "--datasource", datasource)
    assert henge.rows(f"SELECT MAX({column}) AS kept FROM {datasource}") == [{"kept": kept}]


@pytest.mark.parametrize("extension", ["csv", "json", "parquet"])
def test_the_names_of_folders_become_columns(henge, datasource, pa, to_parquet, extension):
    for n, folder in enumerate(
        [
            "day=2024-03-01/city=S%C3%A3o%2FPaulo/shop=7/zip=02134",
            "day=2024-03-13/city=__HIVE_DEFAULT_PARTITION__/shop=8/zip=100%",
        ]
    ):
        content = {
            "csv": f"n\n{n}\n",
            "json": json.dumps({"n": n}),
            "parquet": to_parquet(pa.table({"n": [n]})),
        }
        henge.write(f"{datasource}/{folder}/part-0.{extension}", content[extension])
    henge("load", datasource)
    assert typed(henge.rows(f"SELECT * FROM {datasource} ORDER BY n")) == typed(
        [
            {"__time": D1, "n": 0, "city": "São/Paulo", "shop": 7, "zip": "02134"},
            {"__time": D2, "n": 1, "city": None, "shop": 8, "zip": "100%"},
        ]
    )


def test_what_a_row_has_wins_over_its_folder(loaded):
    rows = loaded(f"created,city\n{D1},Oslo\n{D2},\n", name="day=2024-02-29/city=Lima/a.csv")
    assert rows == [
        {"__time": D1, "city": "Oslo", "day": "2024-02-29"},
        {"__time": D2, "city": "Lima", "day": "2024-02-29"},
    ]


def test_a_folder_gives_no_time_to_a_line_of_totals(loaded):
    rows = loaded(f"ts,n\n{D1},9\n{D2},10\nTotal,19 units\n", "--max-rejected=1", name="day=2024-02-29/a.csv")
    assert typed([row["n"] for row in rows]) == typed([9, 10])


def test_every_row_has_a_say_if_its_folder_is_the_time(loaded):
    rows = loaded(f"sent,zip\n{D1},90210\n,02134\n", "--time=day", name="day=2024-02-29/a.csv")
    assert {row["zip"] for row in rows} == {"90210", "02134"}


def test_a_decimal_after_the_sample_keeps_its_digits(henge, datasource, pa, to_parquet):
    late = "0.100000000000000001"
    prices = pa.array(
        [decimal.Decimal("0.5")] * BEYOND_SAMPLE + [decimal.Decimal(late)], pa.decimal128(38, 18)
    )
    table = pa.table({"day": [datetime.date(2024, 3, 1)] * len(prices), "price": prices})
    henge("load", henge.write(f"{datasource}.parquet", to_parquet(table, row_group_size=50_000)))
    assert henge.rows(f"SELECT price FROM {datasource} ORDER BY price LIMIT 1") == [{"price": late}]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["logs/events.csv.gz"], "events"),
        (["sales 2024.v2.csv"], "sales 2024.v2"),
        (["events-2024-03-01.csv", "events-2024-03-13.csv"], "events"),
        (["clicks/day=1/part-0.csv", "clicks/day=2/part-0.csv"], "clicks"),
        (["shop/april.csv", "shop/august.csv"], "shop"),
    ],
)
def test_the_datasource_is_named_after_the_files(henge, names, expected):
    spec = json.loads(henge("load", "--dry-run", *(henge.write(name, PLAIN) for name in names)).stdout)
    assert spec["spec"]["dataSchema"]["dataSource"] == expected


def test_files_that_are_not_alike_are_refused(henge):
    names = henge.write("a.csv", PLAIN), henge.write("b.csv", LAYOUTS["pipes"])
    assert "a.csv and b.csv differ" in henge("load", *names, code=2).stderr
