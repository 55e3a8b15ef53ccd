"""The broker's forwarding to a leader that freezes."""

import pytest


@pytest.mark.slow
def test_a_request_to_a_frozen_leader_is_answered_by_its_successor(nodes):
    leader = nodes.start("coordinator")
    nodes.start("coordinator")
    broker = nodes.start("broker")
    assert broker.get("/druid/coordinator/v1/datasources") == []
    leader.pause()
    assert broker.get("/druid/coordinator/v1/datasources") == []
