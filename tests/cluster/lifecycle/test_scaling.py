"""Adding and removing historicals, and what the coordinator tells of its segments and servers."""

from urllib.parse import quote

from harness import wait_until
from harness.scenes import COORDINATOR, Asking, cached_files, day, days, rows_spec, totals


def equal_days(count):
    return rows_spec("t", [(number, 1) for number in range(1, count + 1)])


def test_scaling_from_1_to_4_to_2_fails_no_query(stage):
    scene = stage(replicas=1)
    scene.load(equal_days(24))
    with Asking(*[lambda: totals(scene, "t")] * 2) as asking:
        scene.add_historicals(3)
        scene.wait_for_holdings(6, 6, 6, 6)
        for historical in scene.historicals[:2]:
            historical.popen.terminate()
        assert [historical.wait() for historical in scene.historicals[:2]] == [0, 0]
        assert sum(scene.holdings().values()) >= 24
    assert asking.distinct() == {(24, 24)}
    assert len(cached_files(scene.historicals[0])) >= 6


def test_two_more_historicals_take_their_share_and_then_nothing_moves(stage):
    scene = stage(historicals=4, replicas=1)
    scene.load(equal_days(120))
    scene.add_historicals(2)
    wait_until(lambda: set(scene.holdings().values()) <= {19, 20, 21} and scene.is_quiet(), "even shares")
    moves = scene.coordinator.metrics()["henge_coordinator_moves_total"]
    assert 38 <= moves <= 44

    rounds = scene.coordinator.metrics()["henge_coordinator_round_seconds_count"]
    scene.load(rows_spec("other", [(1, 1)]))
    wait_until(lambda: scene.coordinator.metrics()["henge_coordinator_round_seconds_count"] > rounds + 1)
    assert scene.coordinator.metrics()["henge_coordinator_moves_total"] == moves
    recent = scene.get(f"{COORDINATOR}/datasources/t/intervals/{day(97)}_{day(121)}/serverview")
    assert len({server["host"] for segment in recent for server in segment["servers"]}) == 6


def test_a_lost_replica_is_made_again_within_each_capacity(stage):
    scene = stage(historicals=2, replicas=2)
    scene.load(equal_days(12))
    size = scene.stored_files()[0].stat().st_size
    (small,) = scene.add_historicals(1, cache_size=int(3.5 * size))
    (large,) = scene.add_historicals(1)
    scene.historicals[0].kill()
    wait_until(lambda: sum(scene.holdings().values()) == 24 and scene.is_quiet(), "two replicas again")
    assert len(cached_files(small)) <= 3
    assert len(cached_files(large)) >= 9


def test_the_last_historical_stops_without_waiting_for_a_peer(stage):
    scene = stage(stop_grace="1h")
    scene.load(equal_days(2))
    assert scene.historicals[0].stop() == 0


def test_the_coordinator_describes_datasources_segments_and_servers(cluster, datasource):
    cluster.load(rows_spec(datasource, [(1, 1), (1, 2), (2, 3)], max_rows=1))
    own = f"{COORDINATOR}/datasources/{datasource}"
    chunks = [f"{day(n)}T00:00:00.000Z/{day(n + 1)}T00:00:00.000Z" for n in (1, 2)]
    assert datasource in cluster.get(f"{COORDINATOR}/datasources")
    assert datasource in cluster.get(f"{COORDINATOR}/metadata/datasources")

    segments = cluster.get(f"{own}/segments?full")
    ids, sizes = [s["identifier"] for s in segments], [s["size"] for s in segments]
    assert [(s["interval"], s["shardSpec"]["partitionNum"]) for s in segments] == [
        (chunks[0], 0),
        (chunks[0], 1),
        (chunks[1], 0),
    ]
    assert ids[1] == f"{datasource}_{chunks[0].replace('/', '_')}_{segments[1]['version']}_1"
    assert cluster.get(f"{own}/segments") == ids
    assert (
        cluster.get(f"{COORDINATOR}/metadata/segments?datasources=none&datasources={datasource}") == segments
    )
    assert cluster.post(f"{COORDINATOR}/metadata/datasources/{datasource}/segments", [days(2)]) == ids[2:]
    summary = cluster.get(own)["segments"]
    assert (summary["count"], summary["size"], summary["maxTime"]) == (3, sum(sizes), chunks[1][-24:])

    assert cluster.get(f"{own}/intervals") == chunks[::-1]
    assert cluster.get(f"{own}/intervals?simple")[chunks[0]] == {"size": sum(sizes[:2]), "count": 2}
    assert cluster.get(f"{own}/intervals/{day(2)}_{day(3)}") == ids[2:]
    assert cluster.get(f"{COORDINATOR}/intervals")[chunks[1]][datasource] == {"size": sizes[2], "count": 1}

    hosts = cluster.get(f"{COORDINATOR}/servers")
    holder = cluster.get(f"{own}/segments/{quote(ids[0])}")["servers"][0]
    assert len(hosts) == 2
    assert ids[0] in cluster.get(f"{COORDINATOR}/servers/{holder}/segments")
    assert set(cluster.get(f"{COORDINATOR}/loadqueue")) == set(hosts)
    assert cluster.get(f"{own}/loadstatus?forceMetadataRefresh=true&interval={days(1)}") == {datasource: 100}
    assert cluster.request("GET", f"{own}/loadstatus?interval={days(5)}").status == 204

    for missing in (f"{own}x", f"{own}/segments/none", f"{COORDINATOR}/servers/none:1"):
        assert cluster.request("GET", missing).status == 404
    assert cluster.request("GET", f"{own}/intervals/soon").status == 400
