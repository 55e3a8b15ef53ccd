"""The commands of `henge` that call a cluster, apart from what `load` makes of a file."""

import base64
import contextlib
import csv
import http.server
import io
import json
import signal
import subprocess
import threading

import pytest

from harness import free_port, inline_spec, wait_until
from harness.cli import Henge
from harness.scenes import day, rows_spec

ODD = ["a,b", 'say "hi"', "two\nlines", "", None, "back\\slash\t", "=1+1", "\x1b[31mred\x9b\u202e", "한글😀"]


@pytest.fixture(scope="module")
def odd(session_cluster):
    rows = [{"ts": day(1), "n": n, "text": text} for n, text in enumerate(ODD)]
    session_cluster.load(inline_spec("odd_values", rows))
    return "SELECT n, text FROM odd_values ORDER BY n"


def test_formats_keep_every_value(henge, odd):
    expected = [{"n": n, "text": text} for n, text in enumerate(ODD)]
    assert henge.rows(odd) == expected
    assert [
        json.loads(line) for line in henge("sql", odd, "--format=jsonl").stdout.split("\n")[:-1]
    ] == expected
    text = henge("sql", odd, "--format=csv").stdout
    assert [row["text"] for row in csv.DictReader(io.StringIO(text))] == [text or "" for text in ODD]
    assert '3,""\n4,\n' in text
    assert '6,"\'=1+1"\n' in henge("sql", odd, "--format=excel").stdout
    assert henge("sql", odd).stdout.split("\n")[3:9] == [
        "2\ttwo\\nlines",
        "3\t",
        "4\t\\N",
        "5\tback\\\\slash\\t",
        "6\t=1+1",
        "7\t\\x1b[31mred\\u009b\\u202e",
    ]
    assert henge.rows("SELECT n FROM odd_values WHERE n < 0") == []


def test_a_table_lines_up(henge):
    sql = "SELECT * FROM (VALUES ('한글', 1), ('a', 1000), (NULL, 20)) AS t(name, n)"
    assert (
        henge("sql", sql, "--format=table").stdout
        == "name     n\n----  ----\n한글     1\na     1000\nNULL    20\n"
    )


def test_a_table_has_exponents_only_for_extreme_numbers(henge):
    numbers = ["1250084146.53", "-10000000.0", "1249532867.3899999", "0.0001", "0.00012", "1.0E15", "1.5E-8"]
    sql = "SELECT " + ", ".join(f"CAST('{number}' AS DOUBLE)" for number in numbers)
    assert henge("sql", sql, "--format=table").stdout.splitlines()[2].split() == numbers


@pytest.mark.parametrize("form", ["table", "tsv", "csv", "json"])
def test_no_value_controls_the_terminal(henge, odd, form):
    with henge.on_terminal("sql", odd, f"--format={form}") as terminal:
        terminal.expect("[31mred")
    assert not set(terminal.screen) & set("\x1b\x9b\u202e")


def test_a_script_runs_until_its_first_error(henge):
    script = """-- it's a comment; with a semicolon
        SET sqlTimeZone = 'Asia/Seoul'; SELECT MILLIS_TO_TIMESTAMP(0) AS "a;b" /* ; */;
        SELECT 'x;''' AS s; SELECT nope; SELECT 3"""
    result = henge("sql", input=script, code=2)
    assert result.stdout == "a;b\n1970-01-01T09:00:00.000+09:00\ns\nx;'\n"
    assert '  SELECT nope;\n         ^\nhenge: column "nope" not found' in result.stderr


def test_statements_that_write_are_waited_for(henge, datasource):
    script = f"""CREATE TABLE {datasource} (__time TIMESTAMP, n INT) PARTITIONED BY DAY;
        INSERT INTO {datasource} VALUES ('2024-03-01', 1), ('2024-03-02', 2);
        /* then */ replace INTO {datasource} OVERWRITE ALL SELECT __time, n * 10 AS n FROM {datasource};
        SELECT SUM(n) FROM {datasource}"""
    result = henge("sql", script)
    assert result.stdout.endswith("\n30\n") and "Replaced 2 rows." in result.stderr
    assert "failed" in henge("sql", f"INSERT INTO {datasource} VALUES ('2024-03-01', 1e10)", code=1).stderr
    shown = henge("sql", f"SHOW CREATE TABLE {datasource}", "--format=table").stdout
    assert shown.startswith(f'CREATE TABLE "{datasource}" (\n')


@contextlib.contextmanager
def stand_in(build, folder, answer):
    """A server that gives one raw answer. Yields the command and the list of the requests' headers."""
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            seen.append(self.headers)
            self.wfile.write(answer)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield Henge(build, f"http://127.0.0.1:{server.server_port}", folder), seen
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    "rest",
    [b'Transfer-Encoding: chunked\r\n\r\na\r\n["n"]\n[1]\n\r\n', b'Connection: close\r\n\r\n["n"]\n[1]\n'],
)
def test_a_result_that_is_cut_off_is_a_failure(build, tmp_path, rest):
    with stand_in(build, tmp_path, b"HTTP/1.1 200 OK\r\n" + rest) as (henge, _):
        result = henge("sql", "SELECT 1", "--format=json", code=1)
    assert "not complete" in result.stderr and result.stdout == '[\n{"n":1}'


def test_credentials_are_sent_and_never_shown(build, tmp_path):
    with stand_in(build, tmp_path, b"HTTP/1.0 401 No\r\n\r\n") as (henge, seen):
        assert "HENGE_USER" in henge("sql", "SELECT 1", code=5).stderr
        henge("sql", "SELECT 1", env={"HENGE_USER": "ann", "HENGE_PASSWORD": "s3cret"}, code=5)
        url = henge.env["HENGE_URL"].replace("//", "//bob:p%40ss@")
        assert "p%40ss" not in henge("--url", url, "sql", "SELECT 1", code=5).stderr
    basic = ["Basic " + base64.b64encode(pair).decode() for pair in (b"ann:s3cret", b"bob:p@ss")]
    assert [headers["Authorization"] for headers in seen] == [None, *basic]


def test_output_that_cannot_be_written_is_a_failure(henge):
    with open("/dev/full", "w") as full:
        result = henge("sql", "SELECT 1", capture_output=False, stdout=full, stderr=subprocess.PIPE, code=1)
    assert "No space left" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["lod"], 2, 'Did you mean "load"?'),
        (["load"], 2, "needs FILE..."),
        (["load", "absent.csv"], 2, "cannot read absent.csv"),
        (["load", "a", "--replce"], 2, 'Did you mean "--replace"?'),
        (["load", "a", "--replace", "--append"], 2, "exclude each other"),
        (["sql", "SELECT", "1"], 2, '"1" is too much'),
        (["sql", "--format=xml", "SELECT 1"], 2, "one of table, tsv"),
        (["status", "--url=ftp://host"], 2, "http://HOST:PORT"),
        (["segments", "absent"], 2, "absent"),
        (["tasks", "absent"], 1, "absent"),
    ],
)
def test_a_mistake_is_explained(henge, arguments, code, message):
    assert message in henge(*arguments, code=code).stderr


def test_a_cluster_that_is_not_there_has_its_own_exit_code(henge):
    assert "henge up" in henge("status", "--url", f"127.0.0.1:{free_port()}", code=3).stderr


def test_the_shell_completes_remembers_and_survives_errors(henge, odd):
    with henge.on_terminal("sql") as shell:
        for keys, answer in [
            ("sele\t COUNT(*) + 4240 FROM odd_v\t\nWHERE tex\t = '한글😀';\n", "4241"),
            ("SELECT nope;\n", '"nope" not found'),
            ("\\d odd_values\n", "VARCHAR"),
            ("SELECT 'forgotten\n", "...> "),
        ]:
            shell.expect("henge> ")
            shell.type(keys)
            shell.expect(answer)
        wait_until(lambda: "\nState:\tS" in (henge.folder / f"/proc/{shell.process.pid}/status").read_text())
        shell.process.send_signal(signal.SIGINT)
        shell.expect("henge> ")
        shell.type("\\q\n")
    with henge.on_terminal("sql") as shell:
        shell.expect("henge> ")
        shell.type("\x1b[A" * 4 + "\n")
        shell.expect("4241")
        shell.expect("henge> ")
        shell.type("\x04")
    assert (henge.folder / "state" / "henge" / "history").stat().st_mode & 0o077 == 0


def csv_of(rows):
    return "ts,n\n" + "".join(f"{day(number)}T09:00,{n}\n" for number, n in rows)


def test_load_overwrites_only_when_told_and_only_its_own_days(henge, datasource):
    def load(rows, *options, code=0):
        result = henge("load", henge.write(f"{datasource}.csv", csv_of(rows)), *options, code=code)
        return result, henge.rows(f"SELECT SUM(n) AS n FROM {datasource}")[0]["n"]

    assert load([(1, 1), (5, 2), (20, 4)])[1] == 7  # in one chunk of a month
    assert load([(2, 8), (19, 16)])[1] == 31
    refusal, total = load([(1, 100), (3, 100), (20, 100)], code=4)
    assert total == 31 and "already has 2 rows" in refusal.stderr and "--replace" in refusal.stderr
    replacement, total = load([(1, 100), (20, 200)], "--replace")
    assert total == 326 and "Replaced 2 rows, as counted before" in replacement.stdout
    assert load([(1, 1000)], "--append")[1] == 1326
    # So many days would rather be months, but the 5th is not among them.
    assert load([(number, 0) for number in range(1, 100) if number != 5], "--replace")[1] == 2
    assert load([(number, 1) for number in range(1, 100)], "--replace")[1] == 99
    assert len(henge("segments", datasource).stdout.splitlines()) == 1 + 4


def test_the_days_of_a_load_are_those_of_its_time_zone(henge, datasource):
    def load(date, n, *options, code=0):
        name = henge.write(f"{datasource}.csv", f"ts,n\n{date} 00:30,{n}\n{date} 23:30,{n}\n")
        return henge("load", name, "--time-zone=Europe/Berlin", *options, code=code)

    for n, date in enumerate(["2024-03-30", "2024-03-31", "2024-04-01"]):  # the second has 23 hours
        load(date, n)
    assert (
        "2 rows at the times of this input, from 2024-03-31 to 2024-03-31"
        in load("2024-03-31", 7, code=4).stderr
    )
    load("2024-03-31", 7, "--replace")
    assert [row["n"] for row in henge.rows(f"SELECT n FROM {datasource} ORDER BY __time")] == [
        0,
        0,
        7,
        7,
        2,
        2,
    ]


@pytest.mark.parametrize(
    "unit, starts",
    [
        ("hour", ["2024-03-01 00", "2024-03-01 01", "2024-03-01 02"]),
        ("day", ["2024-03-01 00", "2024-03-02 00", "2024-03-03 00"]),
        ("week", ["2024-03-04 00", "2024-03-11 00", "2024-03-18 00"]),
        ("month", ["2024-03-01 00", "2024-04-01 00", "2024-05-01 00"]),
        ("quarter", ["2024-01-01 00", "2024-04-01 00", "2024-07-01 00"]),
        ("year", ["2023-01-01 00", "2024-01-01 00", "2025-01-01 00"]),
    ],
)
def test_a_given_unit_is_in_the_time_zone_of_the_load_too(henge, datasource, unit, starts):
    def load(start, n, *options):
        name = henge.write(f"{datasource}.csv", f"ts,n\n{start}:10,{n}\n{start}:50,{n}\n")
        return henge("load", name, "--time-zone=Asia/Kolkata", f"--granularity={unit}", *options)

    early = henge.write("early.csv", f"ts,n\n{starts[0]}:55,9\n")
    henge("load", early, "--time-zone=Asia/Kolkata", f"--datasource={datasource}")
    load(starts[1], 1)
    load(starts[2], 2)
    load(starts[1], 7, "--replace")
    load(starts[2], 8, "--replace")
    assert [row["n"] for row in henge.rows(f"SELECT n FROM {datasource} ORDER BY __time")] == [9, 7, 7, 8, 8]
    spec = json.loads(load(starts[1], 7, "--replace", "--dry-run").stdout)
    assert spec["spec"]["dataSchema"]["granularitySpec"]["segmentGranularity"]["timeZone"] == "Asia/Kolkata"


@pytest.mark.parametrize("options", [[], ["--granularity=month"]])
def test_a_local_month_takes_no_rows_of_the_declared_month_before_it(henge, datasource, options):
    def load(time, n, *more, code=0):
        name = henge.write(f"{datasource}.csv", f"ts,n\n{time},{n}\n")
        return henge("load", name, "--time-zone=Asia/Seoul", *options, *more, code=code)

    henge("sql", f"CREATE TABLE {datasource} (__time TIMESTAMP, n INT) PARTITIONED BY MONTH")
    load("2024-02-10 12:00", 1)
    load("2024-03-01 00:30", 2)
    assert "REPLACE in SQL" in load("2024-03-01 00:30", 4, "--replace", code=4).stderr
    assert henge.rows(f"SELECT SUM(n) AS n FROM {datasource}") == [{"n": 3}]


@pytest.mark.parametrize("unit", ["HOUR", "DAY", "MONTH", "'PT3H'"])
def test_replacing_in_a_declared_table_spares_other_days(henge, datasource, unit):
    def replace(rows, *options, code=0):
        name = henge.write(f"{datasource}.csv", csv_of(rows))
        result = henge("load", name, "--replace", *options, code=code)
        return result.stderr or henge.rows(f"SELECT SUM(n) AS n FROM {datasource}")[0]["n"]

    henge("sql", f"CREATE TABLE {datasource} (__time TIMESTAMP, n INT) PARTITIONED BY {unit}")
    assert replace([(1, 1), (20, 2)]) == 3
    assert replace([(1, 4), (20, 8)]) == 12
    if unit == "MONTH":
        assert "--granularity month" in replace([(1, 16)], code=4)
        assert replace([(1, 16)], "--granularity=month") == 16
    else:
        assert replace([(1, 16)]) == 24


def test_a_folder_is_loaded_without_its_by_products(henge, datasource):
    for name, content in {
        "x=1/a.csv": csv_of([(1, 1)]),
        "x=2/b.csv": csv_of([(2, 2)]),
        "_SUCCESS": "",
        ".a.crc": "?",
    }.items():
        henge.write(f"{datasource}/{name}", content)
    output = henge("load", datasource).stdout
    assert f"Loaded 2 rows into {datasource}" in output and "x (long)" in output
    assert "twice" in henge("load", datasource, f"{datasource}/x=1/a.csv", code=2).stderr


def test_a_dry_run_prints_a_spec_that_submit_takes(henge, datasource):
    name = henge.write(f"{datasource}.csv", csv_of([(1, 1), (2, 2)]))
    henge.write("task.json", henge("load", name, "--dry-run").stdout)
    assert datasource not in henge("segments").stdout
    task = henge("submit", "task.json", "--wait").stdout.strip()
    assert (
        "Loaded 1 row "
        in henge("submit", "task.json", henge.write("b.csv", csv_of([(3, 4)])), "--wait").stderr
    )
    assert henge.rows(f"SELECT SUM(n) AS n FROM {datasource}") == [{"n": 7}]

    tasks = json.loads(henge("tasks", "--datasource", datasource, "--format=json").stdout)
    assert [each["status"] for each in tasks] == ["SUCCESS"] * 2 and tasks[1]["id"] == task
    assert "the task succeeded" in henge("tasks", task, "--log").stdout
    assert json.loads(henge("tasks", task, "--report").stdout)["rows"]["stored"] == 2
    chunks = json.loads(henge("segments", datasource, "--chunks", "--format=json").stdout)
    assert [(each["start"][:10], each["rows"]) for each in chunks] == [(day(n), 1) for n in (1, 2, 3)]
    status = json.loads(henge("status", "--json").stdout)
    assert [each["rows"] for each in status["datasources"] if each["datasource"] == datasource] == [3]


def test_submit_offers_to_upload_what_the_cluster_may_not_read(henge, datasource):
    spec = inline_spec(datasource, [])
    spec["spec"]["ioConfig"]["inputSource"] = {"type": "local", "files": [__file__]}
    assert "henge submit SPEC FILE" in henge("submit", "-", input=json.dumps(spec), code=2).stderr


def test_submit_fails_with_its_task(henge, datasource):
    spec = json.dumps(inline_spec(datasource, [{"ts": "soon"}]))
    assert '"soon"' in henge("submit", "-", "--wait", input=spec, code=1).stderr
    assert (
        "granularitySpec"
        in henge("submit", "-", input=spec.replace("granularitySpec", "granularitySpc"), code=2).stderr
    )


def test_a_load_that_waits_shows_why_and_can_be_interrupted(up, build, tmp_path):
    cluster = up()
    henge = Henge(build, cluster.url, tmp_path)
    cluster.load(rows_spec("kept", [(1, 1)]))
    assert "healthy" in henge("status").stdout
    cluster.pause("coordinator")
    with henge.on_terminal("load", henge.write("stopped.csv", csv_of([(1, 1)])), code=130) as terminal:
        terminal.expect("for historicals to load")
        terminal.process.send_signal(signal.SIGINT)
        terminal.expect("changed nothing")
    cluster.resume("coordinator")
    assert cluster.get("/druid/v2/datasources") == ["kept"]
    cluster.pause("historical-1")
    wait_until(
        lambda: build.run("henge", "status", env=henge.env).returncode == 3, "the loss to show", pause=0.2
    )
    cluster.resume("historical-1")
