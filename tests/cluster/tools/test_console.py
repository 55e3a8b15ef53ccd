"""The web console, in headless Chromium."""

import csv
import io
import json
from urllib.parse import quote

import pytest

from harness.api import inline_spec
from harness.process import wait_for_value
from harness.scenes import days, rows_spec, totals

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
FORMULAS = ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", " =1"]


def upload(browser, node, *paths):
    browser.open(node, "load")
    browser.driver.find_element("css selector", "input[type=file]").send_keys("\n".join(map(str, paths)))


def start_loading(browser, outcome="Succeeded"):
    browser.click("Start loading")
    browser.find(".badge", outcome)


def series(browser):
    script = "return Chart.getChart(arguments[0])?.data.datasets.map(s => [s.label, s.data.map(p => p.y)])"
    return dict(browser.run(script, browser.find("canvas")) or [])


def figures(browser):
    browser.find(".figures")
    return dict(zip(browser.texts(".figures dt"), browser.texts(".figures dd"), strict=True))


@pytest.mark.parametrize("role", ["broker", pytest.param("coordinator", marks=pytest.mark.slow)])
def test_a_file_is_loaded_queried_and_drawn_and_its_shards_are_found(
    browser, cluster, datasource, tmp_path, role
):
    path = tmp_path / f"{datasource}.csv"
    lines = [f"2024-03-0{1 + n % 3}T0{n % 10}:00:00Z,{['Oslo', 'Lima'][n % 2]},{n},x" for n in range(60)]
    path.write_text("\n".join(["when,city,n,junk", *lines]))
    upload(browser, cluster.node(role), path)
    assert browser.field("Time column").get_attribute("value") == "when"
    assert browser.field("Type of n").get_attribute("value") == "long"
    assert browser.texts(".preview tbody tr")[1].split() == ["2024-03-02T01:00:00.000Z", "Lima", "1", "x"]
    browser.click("junk")
    browser.find(".badge", "left out")
    browser.choose("Type of n", "double")
    start_loading(browser)
    assert (figures(browser)["Stored"], figures(browser)["Shards"]) == ("60", "3")
    assert len(browser.texts(".phases li.good")) == 5
    browser.click("Log")
    browser.find("pre", "the task succeeded")

    browser.click("Query", "main a")
    browser.find(".CodeMirror", datasource)
    browser.press("CONTROL+ENTER")
    browser.see("60 rows in")
    browser.expect("[role=columnheader]", ["__time\nTIMESTAMP", "city\nVARCHAR", "n\nDOUBLE"])
    browser.query(
        f"SELECT FLOOR(__time TO DAY) AS d, city, SUM(n) AS n FROM {datasource} GROUP BY 1, 2", "6 rows"
    )
    browser.click("Chart")
    wait_for_value(lambda: series(browser), {"Oslo": [270, 310, 290], "Lima": [300, 280, 320]})
    browser.query(
        f"SELECT FLOOR(__time TO DAY), STRPOS(city, 'O'), COUNT(*) FROM {datasource} GROUP BY 1, 2", "6 rows"
    )
    wait_for_value(lambda: series(browser), {"0": [10] * 3, "1": [10] * 3})
    browser.click("Profile", "footer button")
    assert [row["Rows out"] for row in browser.table("Operator") if row["Operator"].startswith("scan")] == [
        "60"
    ]

    cluster.load(inline_spec(datasource, [{"ts": "2024-03-02", "n": 1.5}], append=True))
    browser.click("Datasources", "nav a")
    browser.find("input[type=search]").send_keys(datasource)
    browser.click(datasource)
    assert [(row["Chunk (UTC)"], row["Shards"], row["Rows"]) for row in browser.table("Version")] == [
        ("2024-03-03", "1", "20"),
        ("2024-03-02", "2", "21"),
        ("2024-03-01", "1", "20"),
    ]
    browser.see("Size advice")
    browser.click("2024-03-02: 2 shards", ".bar")
    assert [(row["State"], row["Rows"]) for row in browser.table("Partitioning")] == [
        ("Live", "20"),
        ("Live", "1"),
    ]
    city = browser.table("Encoding")[1]
    assert (city["Column"], city["Type"], city["Distinct"]) == ("city", "STRING", "2") and "ids" in city[
        "Encoding"
    ]
    browser.click("Shard 1")
    browser.see("Columns of shard 1")
    assert [row["Column"] for row in browser.table("Encoding")] == ["__time", "n"]


def test_existing_rows_are_kept_unless_the_user_chooses_to_replace_them(
    browser, cluster, datasource, tmp_path
):
    cluster.load(rows_spec(datasource, [(1, 1), (2, 2), (2, 4)]))
    path = tmp_path / f"{datasource}.json"
    path.write_text('{"ts": "2024-03-02T12:00:00Z", "n": 8}')
    upload(browser, cluster, path)
    browser.see("already has 3 rows")
    browser.click("Start loading")
    browser.find("input[type=radio]:focus:invalid")
    browser.click("Append")
    start_loading(browser)
    assert totals(cluster, datasource) == (4, 15)

    browser.click("Load data", "nav a")
    browser.click("Adjust the last load again")
    browser.click("Replace")
    browser.click("Start loading")
    browser.find("dialog", f"Replace 3 rows of {datasource}?")
    assert totals(cluster, datasource) == (4, 15)
    browser.click("Replace", "dialog button")
    assert browser.table("Shards in part")[0]["Rows"] == "3"
    assert totals(cluster, datasource) == (2, 9)
    browser.click("2024-03-02")
    assert [(row["State"], row["Rows"]) for row in browser.table("Version")] == [
        ("Live", "1"),
        ("Hidden", "3"),
    ]


@pytest.mark.parametrize("declared", [False, True])
def test_replacing_a_local_day_spares_its_neighbours(browser, cluster, datasource, tmp_path, declared):
    def replace(day):
        path = tmp_path / f"{datasource}.csv"
        path.write_text(f"ts,n\n2024-03-{day} 00:30,8\n2024-03-{day} 23:30,16\n")
        upload(browser, cluster, path)
        browser.enter("Time zone", "Asia/Seoul")
        browser.click("each day in Asia/Seoul", "label.choice")
        browser.click("Start loading")

    if declared:
        cluster.sql(f"CREATE TABLE {datasource} (__time TIMESTAMP, n BIGINT) PARTITIONED BY DAY")
    # In Seoul these are on 1, 2, 3 and 10 March.
    times = {"01T14:00": 1, "02T03:00": 2, "02T15:00": 4, "10T03:00": 32}
    cluster.load(inline_spec(datasource, [{"ts": f"2024-03-{t}:00Z", "n": n} for t, n in times.items()]))
    replace("02")
    if declared:
        browser.see("Use REPLACE in SQL")
        browser.click("Datasources", "nav a")
        replace("10")
    browser.find("dialog", f"Replace 1 row of {datasource}?")
    browser.click("Replace", "dialog button")
    browser.find(".badge", "Succeeded")
    assert totals(cluster, datasource) == (5, 63 - (32 if declared else 2))


def test_a_commit_is_undone_only_after_its_effect_is_confirmed(browser, cluster, datasource):
    cluster.load(rows_spec(datasource, [(1, 1), (1, 2)]))
    cluster.load(rows_spec(datasource, [(1, 4)]))
    browser.open(cluster, f"datasources/{datasource}")
    browser.click("History")
    assert [(row["Rows added"], row["Rows removed"]) for row in browser.table("Commit")] == [
        ("+1", "−2"),
        ("+2", "–"),
    ]
    browser.click("Undo")
    browser.find("dialog", "Brings back")
    browser.expect("dialog dd", ["1 row in 1 shard", "2 rows in 1 shard", "2024-03-01"])
    browser.press("ENTER")  # on Cancel
    assert totals(cluster, datasource) == (1, 4)
    browser.click("Undo")
    browser.click("Undo", "dialog button")
    browser.see("undone by")
    assert totals(cluster, datasource) == (2, 3)
    browser.click(browser.table("Commit")[0]["Commit"], "td a")
    assert figures(browser)["Restored rows"] == "2" and browser.texts(".phases") == []


def test_a_load_asks_before_text_joins_numbers(browser, cluster, datasource, tmp_path):
    cluster.load(inline_spec(datasource, [{"ts": "2024-03-01", "n": 1}]))
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("ts,n\n2024-03-02,pending\n")
    browser.open(cluster, "load")
    browser.click("Server's disk")
    browser.enter("File or folder", str(tmp_path / "in"))
    browser.click("Preview")
    browser.enter("Datasource", datasource)
    browser.click("Start loading")
    browser.click("Load it as long")
    browser.find("tr.bad", "pending")


def test_a_load_asks_what_it_cannot_know_and_reports_rejected_rows(browser, cluster, datasource, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("date;n\n03/04/2024;1\n04/04/2024;2\n05/04/2024;4\nsoon;8\n")
    browser.open(cluster, "load")
    browser.click("Server's disk")
    browser.enter("File or folder", str(tmp_path / "out"))
    browser.click("Preview")
    browser.find("[role=alert]", str(tmp_path / "out"))
    browser.enter("File or folder", str(tmp_path / "in"))
    browser.click("Preview")
    browser.enter("Datasource", datasource)
    browser.click("Start loading")
    browser.find(":focus", "Please decide")
    browser.click("dd/MM/yyyy")
    browser.find("tr.bad", "soon")
    start_loading(browser, "Failed")
    browser.find("[role=alert]", "line 5")

    browser.click("Load data", "nav a")
    browser.click("Adjust the last load again")
    browser.choose("A row that cannot be read", "Is left out, and reported")
    start_loading(browser)
    [rejected] = browser.table("Cause")
    assert rejected["Place"] == "line 5" and "soon" in rejected["Cause"]
    assert totals(cluster, datasource, "2024-04-03/2024-04-06") == (3, 7)
    browser.open(cluster, f"tasks?filter={datasource}")
    assert [row["State"] for row in browser.table("Task")] == ["Succeeded", "Failed"]


def test_a_format_can_be_named_when_detection_fails(browser, cluster, datasource, tmp_path):
    path = tmp_path / f"{datasource}.csv"
    path.write_text("{id},ts\n1,2024-03-01\n")
    upload(browser, cluster, path)
    assert browser.find("[role=alert]", "not a JSON object").text.startswith("Invalid input")
    browser.choose("Format", "CSV")
    browser.click("Read it this way")
    assert browser.field("Type of {id}").get_attribute("value") == "long"


@pytest.mark.slow
def test_leaving_bad_rows_out_keeps_a_good_one_after_the_sample(browser, cluster, datasource, tmp_path):
    path = tmp_path / f"{datasource}.csv"
    path.write_text("ts,zip\n" + "2024-03-01,1\n" * 400_000 + "2024-03-01,02134\nsoon,1\n")
    upload(browser, cluster, path)
    browser.choose("A row that cannot be read", "Is left out, and reported")
    start_loading(browser)
    assert (figures(browser)["Stored"], figures(browser)["Rejected"]) == ("400,001", "1")


@pytest.mark.slow
def test_an_s3_prefix_is_loaded_and_its_key_is_not_shown(browser, cluster, datasource, s3):
    root = s3.new_location().rpartition("/")[2]
    for n in (1, 2):
        s3.put("henge", f"{root}/{n}.json", json.dumps({"ts": "2024-03-01", "n": n}).encode())
    browser.open(cluster, "load")
    browser.click("S3")
    browser.field("Prefix").click()
    browser.press(
        f"s3://henge/{root}/", "TAB", s3.endpoint, "TAB", s3.access_key, "TAB", s3.secret_key, "ENTER"
    )
    browser.enter("Datasource", datasource)
    start_loading(browser)
    assert totals(cluster, datasource) == (2, 3)
    browser.click("Spec")
    assert s3.secret_key not in browser.find("pre", root).text


def test_values_stay_text_in_pages_and_downloads(browser, cluster, datasource):
    name, column = f"{datasource} #?%&<b>", "=<i>x</i>"
    values = [MARKUP, *FORMULAS, 'a,"b"\nc', "", "한글"]
    rows = [{"ts": f"2024-03-01T00:00:{i:02}", column: v, "n": -(2**62) - i} for i, v in enumerate(values)]
    task = cluster.load(inline_spec(name, rows, task_id=f"<b>{datasource}"))
    browser.open(cluster, f"tasks/{quote(task)}")
    browser.click("Datasource", "main a")
    browser.find("h1", name)
    browser.click("2024-03-01", "td a")
    assert browser.table("Encoding")[1]["Column"] == column
    browser.click("Query", "nav a")
    browser.query(f'SELECT "{column}", n FROM "{name}"', "10 rows")
    assert browser.grid() == [[row[column], str(row["n"])] for row in rows]
    browser.click(MARKUP, "[role=gridcell]")
    browser.press("ENTER")
    assert browser.find("dialog pre").text == MARKUP
    assert browser.texts("body :is(b, i, script), main img, dialog img") == []
    browser.press("ESCAPE")

    guarded = [["'" * (row[column] in FORMULAS) + row[column], str(row["n"])] for row in rows]
    assert list(csv.reader(io.StringIO(browser.download("CSV", "result.csv")))) == [
        ["'" + column, "n"],
        *guarded,
    ]
    lines = browser.download("JSON", "result.jsonl").splitlines()
    assert [json.loads(line) for line in lines] == [{column: row[column], "n": row["n"]} for row in rows]


def test_the_editor_completes_names_marks_errors_and_remembers(browser, cluster, datasource):
    cluster.load(inline_spec(datasource, [{"ts": "2024-03-01", "home town": "Oslo", "amount": 3}]))
    browser.open(cluster, "query")
    browser.find("summary", datasource)
    browser.write_query(f"SELECT  FROM {datasource}")
    browser.press("CONTROL+HOME", *["RIGHT"] * 7, "hom")
    browser.find(".CodeMirror-hint-active", "home town")
    browser.press("ENTER", "CONTROL+ENTER")
    assert browser.grid() == [["Oslo"]]

    browser.query(f"SELECT 1,\n '😀', amont FROM {datasource}", 'Did you mean "amount"?')
    browser.expect(".mistake", ["amont"])
    browser.query('{"queryType": "scan",\n "limit" 12}', "not valid JSON")
    browser.expect(".mistake", ["12"])
    aggregations = [{"type": "count", "name": "a,]"}, {"name": "type", "type": "longSun"}]
    query = {
        "queryType": "timeseries",
        "dataSource": datasource,
        "intervals": [days(1)],
        "granularity": "all",
    }
    browser.query(json.dumps(query | {"aggregations": aggregations}, indent=1), "aggregations[1].type")
    browser.expect(".mistake", ['"longSun"'])
    browser.query("SELECT 'password' AS x", "1 row")

    browser.open(cluster, "query")
    browser.click("History")
    assert [row["Outcome"][:6] for row in browser.table("Outcome")] == ["Failed"] * 3 + ["1 row "]
    browser.click('SELECT "home town"', "td button")
    browser.click("Run")
    assert browser.grid() == [["Oslo"]]


def test_statements_declare_fill_and_drop_a_table(browser, cluster, datasource, tmp_path):
    browser.open(cluster, "query")
    browser.query(f"CREATE TABLE {datasource} (__time TIMESTAMP, n BIGINT) PARTITIONED BY DAY", "1 row")
    browser.find("summary", datasource)
    browser.run("location.hash = arguments[0]", f"#/datasources?filter={datasource}")
    assert browser.table("Name")[0]["State"] == "Empty"
    browser.click(datasource)
    browser.see("No rows yet")

    browser.click("Query", "nav a")
    insert = f"SET maxParseExceptions = 0; -- SELECT\ninsert INTO {datasource} VALUES"
    browser.query(f"{insert} ('2024-03-01', 1), (NULL, 2)", "The task failed, and changed nothing")
    browser.query(f"{insert} ('2024-03-01', 1), ('2024-03-02', 2)", "has been written")
    assert totals(cluster, datasource) == (2, 3)
    browser.click("query-", ".output a")
    assert figures(browser)["Stored"] == "2"

    path = tmp_path / f"{datasource}.csv"
    path.write_text("ts,n\n2024-03-02,4\n2024-04-02,8\n")
    upload(browser, cluster, path)
    browser.find(".preview .badge", "BIGINT")
    browser.click("Replace")
    browser.click("Start loading")
    browser.click("Replace", "dialog button")
    browser.find(".badge", "Succeeded")
    assert totals(cluster, datasource) == (3, 13)

    browser.click("Query", "nav a")
    browser.query(f"DROP TABLE {datasource}", "1 row")
    browser.wait(lambda: datasource not in browser.texts("summary"), "the table to leave the list")


@pytest.mark.slow
def test_native_answers_become_rows(browser, cluster, datasource):
    texts = ['a]"}', "b\\"]
    cluster.load(
        inline_spec(datasource, [{"ts": "2024-03-01", "k": k, "n": 1 + i} for i, k in enumerate(texts)])
    )
    base = {"dataSource": datasource, "intervals": [days(1)]}
    summed = {"granularity": "all", "aggregations": [{"type": "longSum", "name": "n", "fieldName": "n"}]}
    browser.open(cluster, "query")
    for query, expected in [
        ({"queryType": "scan", "columns": ["k", "n"], "batchSize": 1}, [texts[0], "1", texts[1], "2"]),
        ({"queryType": "scan", "columns": ["n"], "resultFormat": "compactedList"}, ["1", "2"]),
        ({"queryType": "timeseries"} | summed, ["3"]),
        ({"queryType": "topN", "dimension": "k", "metric": "n", "threshold": 1} | summed, [texts[1], "2"]),
        ({"queryType": "groupBy", "dimensions": ["k"]} | summed, [texts[0], "1", texts[1], "2"]),
    ]:
        browser.query(json.dumps(base | query), " in ")
        cells = [cell for row in browser.grid() for cell in row if not cell.startswith("2024-03-01T")]
        assert sorted(cells) == sorted(expected)
    browser.click("Profile", "footer button")
    assert browser.table("Operator")[-1]["Read"] == "1 of 1 pages"


def test_the_keyboard_reaches_pages_bars_and_the_theme(browser, cluster, datasource):
    cluster.load(rows_spec(datasource, [(1, 1), (2, 2), (3, 4)]))
    browser.open(cluster, "servers")
    assert [row["State"] for row in browser.table("Capacity")] == ["Serving", "Serving"]
    browser.press("gd")
    browser.find("h1", "Datasources")
    browser.press("/", datasource)
    browser.wait(lambda: len(browser.table("Name")) == 1, "the filter")
    browser.press("TAB", "TAB", "ENTER")
    browser.find(".bar")
    browser.wait(lambda: browser.press("TAB") or browser.texts(".bar:focus"), "the first bar")
    browser.press("RIGHT", "ENTER")
    browser.find("h1", "2024-03-02")

    def background():
        return browser.run("return getComputedStyle(document.body).backgroundColor")

    light = background()
    browser.click("Switch between light and dark")
    browser.open(cluster, "query")
    assert background() != light
    browser.find(".CodeMirror-focused")
    browser.press("TAB")
    assert browser.texts(".CodeMirror :focus") == []


@pytest.mark.slow
def test_an_empty_a_loading_and_a_lost_cluster_each_say_so(browser, stage):
    scene = stage(segment_wait="5m")
    browser.open(scene)
    browser.see("No data yet")
    browser.open(scene, "datasources/absent")
    browser.find("[role=alert]", 'there is no datasource "absent"')

    task, _ = scene.publish_with_a_shard_withheld(rows_spec("t", [(1, 1), (2, 2)]))
    browser.open(scene)
    assert browser.table("Name")[0]["State"] == "2 loading"
    browser.open(scene, "servers")
    [transfer] = browser.table("Kind")
    assert transfer["Segment"].startswith("t, 2024-03-0") and scene.historicals[0].url[7:] in transfer["To"]
    browser.open(scene, "query")
    browser.query("SELECT * FROM t", "Running")
    browser.click("Tasks")
    browser.click("Query")
    browser.click("Cancel")
    browser.see("The query was cancelled")
    browser.wait(lambda: scene.metrics()["henge_http_requests_running"] == 1, "the broker to give up")

    browser.open(scene, f"tasks/{quote(task)}")
    browser.find("[aria-current=step]", "Load on historicals")
    browser.click("Stop")
    browser.click("Stop the task")
    browser.find(".badge", "Failed")

    browser.open(scene, "servers")
    browser.see("Capacity")
    scene.broker.kill()
    browser.see("This may be out of date")
