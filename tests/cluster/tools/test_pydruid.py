"""pydruid as it comes from PyPI: its native client, its DB-API, and its SQLAlchemy dialect under pandas."""

import importlib
import importlib.util
from urllib.parse import urlsplit

import pytest

from harness.users import password_of
from harness.visits import DAILY_SUMS, DAYS, VISITS, load_visits

pytestmark = pytest.mark.filterwarnings("ignore:The dbapi\\(\\) classmethod", "ignore:Dialect druid")


@pytest.fixture(scope="module")
def module(need):
    need(all(map(importlib.util.find_spec, ["pydruid", "sqlalchemy", "pandas"])), "pydruid from PyPI")
    importlib.import_module("urllib.request")  # which pydruid uses, and leaves to others to import
    return importlib.import_module


@pytest.fixture(scope="module")
def visits(session_cluster):
    return load_visits(session_cluster, "pydruid_visits")


def test_the_native_client(module, cluster, visits):
    client = module("pydruid.client").PyDruid(cluster.url, "druid/v2")
    aggregators, filters = module("pydruid.utils.aggregators"), module("pydruid.utils.filters")
    field = module("pydruid.utils.postaggregator").Field
    table = {"datasource": visits, "intervals": "2024-03-01/P3D"}
    sums = table | {"aggregations": {"n": aggregators.longsum("n"), "rows": aggregators.count("rows")}}

    frame = client.timeseries(
        **sums, granularity="day", post_aggregations={"mean": field("n") / field("rows")}
    ).export_pandas()
    assert (list(frame["timestamp"]), list(frame["n"]), list(frame["mean"])) == (
        DAYS,
        DAILY_SUMS,
        [1.5, 4, 8],
    )
    top = client.topn(**sums, granularity="all", dimension="city", metric="n", threshold=2)
    assert [(row["city"], row["n"]) for row in top.result[0]["result"]] == [("C:\\", 8), ("Oslo", 5)]

    by_city = sums | {
        "granularity": "all",
        "dimensions": ["city"],
        "filter": ~(filters.Dimension("city") == "Lima"),
    }
    having = module("pydruid.utils.having").Aggregation("rows") > 1
    assert [row["event"] for row in client.groupby(**by_city, having=having)] == [
        {"city": "Oslo", "n": 5, "rows": 2}
    ]
    nested = client.groupby(
        **sums | {"datasource": client.sub_query(**by_city)}, granularity="all", dimensions=[]
    )
    assert nested.result[0]["event"] == {"n": 13, "rows": 2}

    scanned = client.scan(**table, granularity="all", columns=["city", "n"]).export_pandas()
    assert sorted(scanned["n"]) == [row["n"] for row in VISITS]
    assert (
        client.time_boundary(datasource=visits).result[0]["result"]["minTime"] == "2024-03-01T09:00:00.000Z"
    )
    assert client.segment_metadata(**table, merge=True).result[0]["columns"]["price"]["type"] == "DOUBLE"
    assert client.timeseries(**sums | {"intervals": "1999/2000"}, granularity="day").result == []
    with pytest.raises(OSError, match="granularity"):
        client.timeseries(**sums, granularity="fortnight")


@pytest.mark.parametrize("header", [False, True])
def test_the_db_api(module, cluster, visits, header):
    cursor = module("pydruid.db").connect("127.0.0.1", urlsplit(cluster.url).port, header=header).cursor()
    cursor.execute(
        f"SELECT city, price FROM {visits} WHERE city <> %(city)s ORDER BY n DESC", {"city": "it's"}
    )
    assert cursor.fetchall() == [(row["city"], row["price"]) for row in reversed(VISITS)]
    assert [column[0] for column in cursor.description] == ["city", "price"]
    assert cursor.execute(f"SELECT n FROM {visits} WHERE n < 0").fetchall() == []
    # Its parser works on the pieces of the answer as they arrive.
    copies = " UNION ALL ".join([f"SELECT REPEAT(city, 2000) AS c FROM {visits}"] * 20)
    assert sorted(row.c for row in cursor.execute(copies)) == sorted(
        row["city"] * 2000 for row in VISITS * 20
    )
    with pytest.raises(module("pydruid.db.exceptions").ProgrammingError, match='"cty" not found'):
        cursor.execute(f"SELECT cty FROM {visits}")


def test_sqlalchemy_and_pandas(module, cluster, visits):
    sqlalchemy = module("sqlalchemy")
    engine = sqlalchemy.create_engine(cluster.url.replace("http", "druid") + "/druid/v2/sql/")
    inspector = sqlalchemy.inspect(engine)
    assert "druid" in inspector.get_schema_names() and visits in inspector.get_table_names("druid")
    types = {column["name"]: str(column["type"]) for column in inspector.get_columns(visits, "druid")}
    assert types == {"__time": "TIMESTAMP", "city": "VARCHAR", "n": "BIGINT", "price": "FLOAT"}

    table = sqlalchemy.Table(visits, sqlalchemy.MetaData(), schema="druid", autoload_with=engine)
    total = sqlalchemy.func.sum(sqlalchemy.cast(table.c.n, sqlalchemy.BigInteger)).label("total")
    query = sqlalchemy.select(table.c.city, total).group_by(table.c.city).order_by(total.desc()).limit(2)
    assert module("pandas").read_sql(query, engine).values.tolist() == [["C:\\", 8], ["Oslo", 5]]


def test_both_clients_sign_in(module, guarded):
    address, login = urlsplit(guarded.url), ("reader", password_of("reader"))
    connection = module("pydruid.db").connect(
        address.hostname, address.port, user=login[0], password=login[1]
    )
    assert [tuple(row) for row in connection.execute("SELECT k, n FROM open")] == [("a", 1)]
    client = module("pydruid.client").PyDruid(guarded.url, "druid/v2")
    with pytest.raises(OSError, match="401"):
        client.time_boundary(datasource="open")
    client.set_basic_auth_credentials(*login)
    assert len(client.time_boundary(datasource="open").result) == 1
