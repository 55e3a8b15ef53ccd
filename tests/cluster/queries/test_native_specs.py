"""One query for each part of a native query that Druid documents, on rows few enough to check by eye."""

from datetime import datetime

import pytest

from harness import HttpError, inline_spec

COLUMNS = ["ts", "id", "s", "num", "tags", "n", "x", "day"]
ROWS = [
    ["2024-02-29T23:47:31.250Z", 1, "Monday", "9", ["a", "b"], 5, 0.5, "2024-03-01T10:00:00Z"],
    ["2024-03-10T09:59:59.000Z", 2, "iris_5%", "10", ["b", "cc"], -2, 10.1, "03/04/2024"],
    ["2024-03-10T10:00:00.000Z", 3, "", "1.15", [], None, None, "1709251200000"],
    ["2024-08-15T13:14:15.000Z", 4, None, None, ["cc"], 10, -4.0, None],
]
TABLE = "native_specs"


def of(kind, /, **rest):
    return {"type": kind} | rest


@pytest.fixture(scope="module")
def ask(session_cluster):
    rows = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS]
    spec = inline_spec(TABLE, rows, granularity="MONTH")
    spec["spec"]["dataSchema"]["dimensionsSpec"]["dimensions"].append({"name": "doc", "type": "json"})
    spec["spec"]["dataSchema"]["transformSpec"] = {
        "transforms": [of("expression", name="doc", expression="json_object('a', array(id, n), 'b', s)")]
    }
    session_cluster.load(spec)

    def query(kind="groupBy", **rest):
        base = {"queryType": kind, "dataSource": TABLE, "intervals": ["2024/2025"], "granularity": "all"}
        return session_cluster.query(base | rest)

    return query


def column(found, name):
    return [row["event"][name] for row in found]


ID = of("default", dimension="id", outputType="LONG")
MAP = of("map", map={"Monday": "m", "9": "nine"})
LENGTH = of("strlen")


def typed(kind, name, value_type, **rest):
    return of(kind, column=name, matchValueType=value_type, **rest)


def search(kind, **rest):
    return of("search", dimension="s", query=of(kind, **rest))


def bound(name, ordering, **rest):
    return of("bound", dimension=name, ordering=ordering, **rest)


POSITIVE = typed("range", "n", "LONG", lower=0, lowerOpen=True)
FILTERS = [
    (of("selector", dimension="s", value="Monday"), [1]),
    (of("selector", dimension="s"), [4]),
    (of("selector", dimension="s", value=""), [3]),
    (of("selector", dimension="x", value="10.1"), [2]),
    (of("selector", dimension="n", value="5.0"), [1]),
    (of("selector", dimension="tags"), [3]),
    (of("selector", dimension="__time", value="1710064800000"), [3]),
    (
        of("selector", dimension="__time", value="Sunday", extractionFn=of("timeFormat", format="EEEE")),
        [2, 3],
    ),
    (typed("equals", "tags", "STRING", matchValue="b"), [1, 2]),
    (typed("equals", "n", "DOUBLE", matchValue=5.5), []),
    (typed("equals", "num", "LONG", matchValue=10), [2]),
    (typed("equals", "x", "DOUBLE", matchValue=10.1), [2]),
    (typed("equals", "pair", "ARRAY<LONG>", matchValue=[1, 5]), [1]),
    (of("null", column="n"), [3]),
    (of("null", column="absent"), [1, 2, 3, 4]),
    (of("columnComparison", dimensions=["day", "num"]), [4]),
    (
        of("columnComparison", dimensions=["id", of("extraction", dimension="num", extractionFn=LENGTH)]),
        [1, 2],
    ),
    (of("and", fields=[POSITIVE, of("null", column="s")]), [4]),
    (of("or", fields=[POSITIVE, of("null", column="n")]), [1, 3, 4]),
    (of("not", field=POSITIVE), [2]),
    (of("in", dimension="num", values=["9", None]), [1, 4]),
    (of("in", dimension="num", values=[]), []),
    (of("in", dimension="s", values=["6", "0"], extractionFn=LENGTH), [1, 3, 4]),
    (bound("num", "lexicographic", lower="10", upper="9", upperStrict=True), [2]),
    (bound("num", "numeric", lower="9", lowerStrict=True), [2]),
    (bound("num", "alphanumeric", lower="1.3", upper="9"), [1, 3]),
    (bound("num", "strlen", lower="00"), [2, 3]),
    (bound("num", "version", lower="1.2", upper="9.1"), [1, 3]),
    (bound("s", "lexicographic", upper="N"), [1, 3, 4]),
    (bound("n", "numeric", lower="-2.5", upper="5"), [1, 2]),
    (bound("n", "lexicographic", lower="2"), [1]),
    (bound("s", "numeric", lower="7", extractionFn=LENGTH), [2]),
    (typed("range", "s", "STRING", upper="N"), [1, 3]),
    (typed("range", "n", "LONG", lower="-2", lowerOpen=True, upper="10", upperOpen=True), [1]),
    (typed("range", "num", "DOUBLE", lower=2), [1, 2]),
    (typed("range", "pair", "ARRAY<LONG>", lower=[1, 5], lowerOpen=True, upper=[4]), [2, 3]),
    (of("like", dimension="s", pattern="M_n%"), [1]),
    (of("like", dimension="s", pattern="%!_5!%", escape="!"), [2]),
    (of("like", dimension="n", pattern="1%"), [4]),
    (of("like", dimension="s", pattern="MON%", extractionFn=of("upper")), [1]),
    (of("regex", dimension="s", pattern=r"\p{Alpha}_\d"), [2]),
    (of("regex", dimension="x", pattern=r"^-4\.0$"), [4]),
    (of("arrayContainsElement", column="pair", elementMatchValueType="LONG", elementMatchValue=10), [4]),
    (of("arrayContainsElement", column="pair", elementMatchValueType="LONG", elementMatchValue=None), [3]),
    (of("arrayContainsElement", column="n", elementMatchValueType="LONG", elementMatchValue=5), [1]),
    (of("interval", dimension="__time", intervals=["2024-02/P1M", "2024-03-10T10/PT1H"]), [1, 3]),
    (of("interval", dimension="day", intervals=["2024-03-01/P1D"]), [3]),
    (of("true"), [1, 2, 3, 4]),
    (of("false"), []),
    (search("contains", value="MON"), [1]),
    (search("contains", value="MON", caseSensitive=True), []),
    (search("insensitive_contains", value="RIS"), [2]),
    (search("fragment", values=["DAY", "mo"]), [1]),
    (search("fragment", values=["day", "mo"], caseSensitive=True), []),
    (search("regex", pattern="^i"), [2]),
    (of("expression", expression="(id == 4 || x > 1) && !(n == 5)"), [2, 4]),
    (of("extraction", dimension="s", value="m", extractionFn=of("lookup", lookup=MAP)), [1]),
]


@pytest.mark.parametrize(("condition", "ids"), FILTERS)
def test_filter(ask, condition, ids):
    pair = of("expression", name="pair", expression="array(id, n)", outputType="ARRAY<LONG>")
    assert column(ask(dimensions=[ID], filter=condition, virtualColumns=[pair]), "id") == ids


LOS_ANGELES = "America/Los_Angeles"
GRANULARITIES = [
    ("none", "02-29T23:47:31.250", "08-15T13:14:15"),
    ("second", "02-29T23:47:31", "08-15T13:14:15"),
    ("minute", "02-29T23:47", "08-15T13:14"),
    ("five_minute", "02-29T23:45", "08-15T13:10"),
    ("ten_minute", "02-29T23:40", "08-15T13:10"),
    ("fifteen_minute", "02-29T23:45", "08-15T13:00"),
    ("thirty_minute", "02-29T23:30", "08-15T13:00"),
    ("hour", "02-29T23:00", "08-15T13:00"),
    ("six_hour", "02-29T18:00", "08-15T12:00"),
    ("eight_hour", "02-29T16:00", "08-15T08:00"),
    ("DAY", "02-29T00:00", "08-15T00:00"),
    ("week", "02-26T00:00", "08-12T00:00"),
    ("month", "02-01T00:00", "08-01T00:00"),
    ("quarter", "01-01T00:00", "07-01T00:00"),
    ("year", "01-01T00:00", "01-01T00:00"),
    (of("all"), "01-01T00:00", "01-01T00:00"),
    (of("duration", duration="7200000"), "02-29T22:00", "08-15T12:00"),
    (of("duration", duration=3600000, origin="2012-01-01T00:30:00Z"), "02-29T23:30", "08-15T12:30"),
    (of("period", period="P1D", timeZone=LOS_ANGELES), "02-29T08:00", "08-15T07:00"),
    (
        of("period", period="P3M", timeZone=LOS_ANGELES, origin="2012-02-01T00:00:00-08:00"),
        *["02-01T08:00", "08-01T07:00"],
    ),
    (
        of("period", period="P1D", timeZone=LOS_ANGELES, origin="1970-01-01T20:30:00-08:00"),
        *["02-29T04:30", "08-15T03:30"],
    ),
]


@pytest.mark.parametrize(("granularity", "first", "last"), GRANULARITIES)
def test_granularity(ask, granularity, first, last):
    starts = [
        datetime.fromisoformat(row["timestamp"]) for row in ask(dimensions=[ID], granularity=granularity)
    ]
    assert [starts[0], starts[-1]] == [datetime.fromisoformat(f"2024-{time}Z") for time in (first, last)]


def extracted(name, kind, **rest):
    return of("extraction", dimension=name, outputName="v", extractionFn=of(kind, **rest))


TAGS = of("default", dimension="tags", outputName="v")
RENAMED = {"dimension": "s", "outputName": "v"}
DIMENSIONS = [
    (of("default", dimension="n", outputName="v"), ["5", "-2", None, "10"]),
    (of("default", dimension="num", outputName="v", outputType="FLOAT"), [9.0, 10.0, 1.15, None]),
    (of("default", dimension="x", outputName="v", outputType="LONG"), [0, 10, None, -4]),
    (of("listFiltered", delegate=TAGS, values=["a", "cc"]), ["a", "cc", None, "cc"]),
    (of("listFiltered", delegate=TAGS, values=["a", "cc"], isWhitelist=False), ["b", "b", None, None]),
    (of("regexFiltered", delegate=TAGS, pattern="[ac]"), ["a", None, None, None]),
    (of("prefixFiltered", delegate=TAGS, prefix="c"), [None, "cc", None, "cc"]),
    (of("lookup", lookup=MAP, replaceMissingValueWith="?", **RENAMED), ["m", "?", "?", "?"]),
    (of("lookup", lookup=MAP, retainMissingValue=True, **RENAMED), ["m", "iris_5%", "", None]),
    (extracted("s", "regex", expr=r"(\w\w\w)day"), ["Mon", "iris_5%", "", None]),
    (extracted("s", "regex", expr=r"_(\d)", index=0, replaceMissingValue=True), [None, "_5", None, None]),
    (
        extracted("s", "regex", expr=r"(i\w)", replaceMissingValue=True, replaceMissingValueWith="no"),
        ["no", "ir", "no", "no"],
    ),
    (extracted("s", "partial", expr="nd"), ["Monday", None, None, None]),
    (extracted("s", "searchQuery", query=of("contains", value="IS")), [None, "iris_5%", None, None]),
    (extracted("s", "substring", index=1, length=4), ["onda", "ris_", None, None]),
    (extracted("s", "substring", index=6), [None, "%", None, None]),
    (extracted("s", "strlen") | {"outputType": "LONG"}, [6, 7, 0, 0]),
    (
        extracted("__time", "timeFormat", format="EEEE", timeZone="America/Montreal", locale="fr"),
        ["jeudi", "dimanche", "dimanche", "jeudi"],
    ),
    (
        extracted("__time", "timeFormat", format="HH:mm", timeZone=LOS_ANGELES, granularity="hour"),
        ["15:00", "01:00", "03:00", "06:00"],
    ),
    (extracted("__time", "timeFormat", granularity="year"), ["2024-01-01T00:00:00.000Z"] * 4),
    (extracted("__time", "timeFormat", granularity="year", asMillis=True), ["1704067200000"] * 4),
    (extracted("id", "timeFormat", format="SSS", asMillis=True), ["001", "002", "003", "004"]),
    *(
        (
            extracted("day", "time", timeFormat="MM/dd/yyyy", resultFormat="yyyy MMM d", joda=joda),
            ["2024-03-01T10:00:00Z", "2024 Mar 4", "1709251200000", None],
        )
        for joda in (True, False)
    ),
    (extracted("num", "lookup", lookup=MAP, injective=False), ["nine", None, None, None]),
    (
        extracted("s", "cascade", extractionFns=[of("upper"), of("substring", index=0, length=2)]),
        ["MO", "IR", None, None],
    ),
    (extracted("num", "stringFormat", format="[%s]"), ["[9]", "[10]", "[1.15]", "[null]"]),
    (
        extracted("num", "stringFormat", format="%3s", nullHandling="emptyString"),
        ["  9", " 10", "1.15", "   "],
    ),
    (
        extracted("num", "stringFormat", format="%s%%", nullHandling="returnNull"),
        ["9%", "10%", "1.15%", None],
    ),
    (extracted("s", "upper", locale="tr"), ["MONDAY", "İRİS_5%", "", None]),
    (extracted("s", "lower"), ["monday", "iris_5%", "", None]),
    (extracted("num", "bucket", size=5, offset=2), ["7", "7", "-3", None]),
    (extracted("s", "bucket"), [None] * 4),
]


@pytest.mark.parametrize(("dimension", "values"), DIMENSIONS)
def test_dimension(ask, dimension, values):
    assert column(ask(dimensions=[ID, dimension]), "v") == values


def test_a_registered_lookup(ask, session_cluster):
    lookup = {"version": "v1", "lookupExtractorFactory": of("map", map={"": "blank", "Monday": "m"})}
    assert (
        session_cluster.request(
            "POST", f"/druid/coordinator/v1/lookups/config/__default/{TABLE}", lookup
        ).status
        < 300
    )

    def values(dimension):
        return column(ask(dimensions=[ID, dimension]), "v")

    assert values(of("lookup", name=TABLE, **RENAMED))[:3] == ["m", None, "blank"]
    assert values(extracted("s", "registeredLookup", lookup=TABLE, retainMissingValue=True))[1] == "iris_5%"


def field(output_type, **path):
    return of("nested-field", columnName="doc", outputName="v", expectedType=output_type, **path)


VIRTUAL_COLUMNS = [
    (of("expression", name="v", expression="n * 3", outputType="LONG"), [15, -6, None, 30]),
    (
        of("expression", name="v", expression="concat('f' + num)", outputType="STRING"),
        ["f9", "f10", "f1.15", None],
    ),
    (field("LONG", path="$.a[1]"), [5, -2, None, 10]),
    (field("STRING", path=".a[0]", useJqSyntax=True), ["1", "2", "3", "4"]),
    (
        field("DOUBLE", pathParts=[of("field", field="a"), of("arrayElement", index=1)]),
        [5.0, -2.0, None, 10.0],
    ),
    (field("COMPLEX<json>", path="$.a", processFromRaw=True), [[1, 5], [2, -2], [3, None], [4, 10]]),
    (of("mv-filtered", name="v", delegate="tags", values=["b"]), ["b", "b", None, None]),
    (of("mv-filtered", name="v", delegate="tags", values=["b"], isAllowList=False), ["a", "cc", None, "cc"]),
]


@pytest.mark.parametrize(("virtual", "values"), VIRTUAL_COLUMNS)
def test_virtual_column(ask, virtual, values):
    found = ask("scan", virtualColumns=[virtual], columns=["__time", "v"], order="ascending")
    assert [row["v"] for batch in found for row in batch["events"]] == values


def fold(initial, step, fields=("n",), **rest):
    return of("expression", fields=fields, initialValue=initial, fold=step, **rest)


NUMERIC = {"Sum": 13, "Min": -2, "Max": 10, "First": 5, "Last": 10}
AGGREGATORS = [
    (of("count"), 4),
    *(
        (of(kind + name, fieldName="n"), NUMERIC[name])
        for kind in ("long", "float", "double")
        for name in NUMERIC
    ),
    *((of(kind + "Any", fieldName="one"), 1) for kind in ("long", "float", "double")),
    (of("longSum", fieldName="x"), 6),
    (of("doubleSum", fieldName="num"), 20.15),
    (of("longMax", expression="id * n"), 40),
    (of("doubleMin", fieldName="absent"), None),
    (of("doubleMean", fieldName="id"), 2.5),
    (of("longFirst", fieldName="id", timeColumn="back"), 4),
    (of("stringFirst", fieldName="s", maxStringBytes=2048), "Monday"),
    (of("stringLast", fieldName="s"), None),
    (of("stringLast", fieldName="s", timeColumn="back"), "Monday"),
    (of("stringAny", fieldName="one"), "1"),
    (of("variance", fieldName="id", estimator="population"), 1.25),
    (of("filtered", filter=POSITIVE, aggregator=of("longSum", name="inner", fieldName="id")), 5),
    (fold("0", "__acc + 1", fields=[], combine="__acc + v"), 4),
    (fold("0", "__acc + n"), None),
    (fold("0", "a + n", accumulatorIdentifier="a", shouldAggregateNullInputs=False, finalize="o * 2"), 26),
    (fold("[]", "array_set_add(__acc, one)", ["one"], combine="array_set_add_all(__acc, v)"), ["1"]),
    (
        fold(
            *["hyper_unique()", "hyper_unique_add(id, __acc)", ["id"]],
            combine="hyper_unique_add(v, __acc)",
            finalize="hyper_unique_estimate(o)",
        ),
        4,
    ),
    (of("cardinality", fields=["tags"], round=True), 3),
    (of("cardinality", fields=["one", "id"], byRow=True, round=True), 4),
    (of("thetaSketch", fieldName="tags"), 3),
    (of("HLLSketchBuild", fieldName="n", round=True), 3),
    (of("quantilesDoublesSketch", fieldName="x"), 3),
]


@pytest.mark.parametrize(("aggregator", "value"), AGGREGATORS)
def test_aggregator(ask, aggregator, value):
    virtual = [of("expression", name=name, expression=text) for name, text in [("one", "1"), ("back", "-id")]]
    (row,) = ask("timeseries", aggregations=[aggregator | {"name": "v"}], virtualColumns=virtual)
    assert row["result"] == {"v": pytest.approx(value)}


def test_each_value_of_a_row_counts(cluster, datasource):
    values = [["1", "20"], ["300"], [], ["x", "-4", None]]
    cluster.load(inline_spec(datasource, [{"ts": "2024-03-01", "v": row} for row in values]))

    def total(kind):
        query = {"queryType": "timeseries", "dataSource": datasource, "intervals": ["2024/2025"]}
        return cluster.query(query | {"aggregations": [of(kind, name="v", fieldName="v")]})[0]["result"]["v"]

    for kind in ("long", "float", "double"):
        assert [total(kind + name) for name in ("Sum", "Min", "Max")] == [317, -4, 300]
    for kind in ("doubleMean", "variance", "longLast"):
        with pytest.raises(HttpError, match="takes one value a row"):
            total(kind)


def test_a_fold_of_no_rows_into_an_array(ask):
    gathered = fold("[]", "array_append(__acc, s)", ["s"])
    both = [gathered | {"name": "a"}, gathered | {"name": "b", "isNullUnlessAggregated": False}]
    assert ask("timeseries", aggregations=both, filter=of("false"))[0]["result"] == {"a": None, "b": []}


@pytest.mark.parametrize(("aggregates", "value"), [(True, "[a, b]"), (False, "a")])
def test_any_of_several_values(ask, aggregates, value):
    aggregator = of("stringAny", name="v", fieldName="tags", aggregateMultipleValues=aggregates)
    assert column(ask(dimensions=[ID], aggregations=[aggregator]), "v")[0] == value


def test_the_grouping_aggregator(ask):
    found = ask(
        dimensions=["s", "num"],
        filter=of("null", column="n"),
        subtotalsSpec=[["s", "num"], ["s"], ["num"], []],
        aggregations=[of("grouping", name="v", groupings=["s", "num"])],
    )
    assert column(found, "v") == [0, 1, 2, 3]


TOTALS = [of("longSum", name="total", fieldName="n"), of("doubleSum", name="real", fieldName="x")]
TOTAL, REAL = of("fieldAccess", fieldName="total"), of("finalizingFieldAccess", fieldName="real")
ZERO, TWO = of("constant", value=0), of("constant", value=2)
POST_AGGREGATORS = [
    (TOTAL, [5, -2, None, 10]),
    (REAL, [0.5, 10.1, None, -4]),
    (of("fieldAccess", fieldName="id"), [1, 2, 3, 4]),
    (TWO, [2] * 4),
    (of("arithmetic", fn="+", fields=[TOTAL, REAL]), [5.5, 8.1, None, 6]),
    (of("arithmetic", fn="-", fields=[TOTAL, TWO, TWO]), [1, -6, None, 6]),
    (of("arithmetic", fn="*", fields=[TOTAL, TWO]), [10, -4, None, 20]),
    (of("arithmetic", fn="/", fields=[TOTAL, TWO]), [2.5, -1, None, 5]),
    (of("arithmetic", fn="/", fields=[TOTAL, ZERO]), [0, 0, None, 0]),
    (of("arithmetic", fn="quotient", fields=[TOTAL, ZERO]), ["Infinity", "-Infinity", None, "Infinity"]),
    (of("arithmetic", fn="pow", fields=[TOTAL, TWO]), [25, 4, None, 100]),
    (of("expression", expression="total + real + id", outputType="LONG", ordering=None), [6, 10, None, 10]),
    (of("doubleGreatest", fields=[TOTAL, REAL]), [5, 10.1, None, 10]),
    (of("doubleLeast", fields=[TOTAL, REAL]), [0.5, -2, None, -4]),
    (of("longGreatest", fields=[REAL, TWO]), [2, 10, 2, 2]),
    (of("longLeast", fields=[TOTAL, REAL]), [0, -2, None, -4]),
]


@pytest.mark.parametrize(("post", "values"), POST_AGGREGATORS)
def test_post_aggregator(ask, post, values):
    assert (
        column(ask(dimensions=[ID], aggregations=TOTALS, postAggregations=[post | {"name": "v"}]), "v")
        == values
    )


def test_an_estimator_is_heeded_or_refused(ask):
    def deviation(of_variance, own):
        variance = of("variance", name="x", fieldName="id", estimator=of_variance)
        post = of("stddev", name="v", fieldName="x", estimator=own)
        return column(ask(aggregations=[variance], postAggregations=[post]), "v")

    assert deviation("population", "population") == deviation("population", None) == [1.25**0.5]
    with pytest.raises(HttpError, match="not that of the variance"):
        deviation(None, "population")
    with pytest.raises(HttpError, match="unrecognized estimator"):
        deviation("populaton", None)


def test_a_timeseries_has_pages(ask):
    found = ask("timeseries", granularity="month", limit=2, offset=1)
    assert [row["timestamp"][:7] for row in found] == ["2024-03", "2024-04"]


def test_finite_numbers_can_come_first(ask):
    ratio = of("expression", name="v", expression="1.0 / (id - 2)", ordering="numericFirst")
    (row,) = ask("topN", dimension=ID, metric="v", threshold=4, aggregations=TOTALS, postAggregations=[ratio])
    assert [group["id"] for group in row["result"]] == [3, 4, 1, 2]


ABOVE = of("greaterThan", aggregation="total", value=4.5)
HAVINGS = [
    (of("filter", filter=of("selector", dimension="total", value="10")), [4]),
    (of("filter", filter=bound("real", "numeric", lower="0")), [1, 2]),
    (of("equalTo", aggregation="real", value=10.1), [2]),
    (ABOVE, [1, 4]),
    (of("lessThan", aggregation="total", value=5), [2]),
    (of("dimSelector", dimension="id", value="3"), [3]),
    (of("dimSelector", dimension="id", value="2", extractionFn=of("bucket", size=2)), [2, 3]),
    (of("and", havingSpecs=[ABOVE, of("lessThan", aggregation="real", value=0)]), [4]),
    (of("or", havingSpecs=[ABOVE, of("equalTo", aggregation="total", value=-2)]), [1, 2, 4]),
    (of("not", havingSpec=ABOVE), [2, 3]),
]


@pytest.mark.parametrize(("having", "ids"), HAVINGS)
def test_having(ask, having, ids):
    assert column(ask(dimensions=[ID], aggregations=TOTALS, having=having), "id") == ids


def by(name, **rest):
    return {"columns": [{"dimension": name} | rest]}


LIMITS = [
    ({"limit": 2, "offset": 1}, [2, 3]),
    ({"columns": ["num"]}, [4, 3, 2, 1]),
    (by("total", direction="descending") | {"limit": 3}, [4, 1, 2]),
    (by("num", direction="descending", dimensionOrder="lexicographic"), [1, 2, 3, 4]),
    (by("num", dimensionOrder="alphanumeric"), [4, 3, 1, 2]),
    (by("num", dimensionOrder="numeric") | {"offset": 2}, [1, 2]),
    (by("num", dimensionOrder="strlen"), [4, 1, 2, 3]),
    (by("num", dimensionOrder={"type": "version"}), [4, 3, 1, 2]),
]


@pytest.mark.parametrize(("limit", "ids"), LIMITS)
def test_limit(ask, limit, ids):
    assert (
        column(ask(dimensions=[ID, "num"], aggregations=TOTALS, limitSpec=of("default", **limit)), "id")
        == ids
    )


METRICS = [
    ("total", [None, "9", "10"]),
    (of("numeric", metric="real"), ["10", "9", None]),
    (of("inverted", metric=of("dimension", ordering="numeric")), ["10", "9", "1.15"]),
    (of("dimension", ordering="strlen", previousStop="9"), ["10", "1.15"]),
    (of("lexicographic", previousStop="1.15"), ["10", "9"]),
    (of("alphaNumeric"), [None, "1.15", "9"]),
]


@pytest.mark.parametrize(("metric", "values"), METRICS)
def test_top_n_metric(ask, metric, values):
    (row,) = ask("topN", dimension="num", metric=metric, threshold=3, aggregations=TOTALS)
    assert [group["num"] for group in row["result"]] == values


SCRIPT = of("javascript", name="v", dimension="s", function="function(x) { return x }")


@pytest.mark.parametrize(
    "part",
    [
        {"filter": SCRIPT},
        {"aggregations": [SCRIPT]},
        {"postAggregations": [SCRIPT]},
        {"dimensions": [of("extraction", dimension="s", extractionFn=SCRIPT)]},
    ],
)
def test_javascript_is_refused_by_name(ask, part):
    with pytest.raises(HttpError, match=r"Unsupported operation.*javascript"):
        ask(**{"dimensions": [ID]} | part)
