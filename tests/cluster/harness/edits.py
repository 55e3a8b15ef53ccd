"""Marks segments and undoes commits, through the API."""

from harness.scenes import COORDINATOR


def undo(api, datasource, **body):
    return api.post(f"{COORDINATOR}/datasources/{datasource}/undo", body)


def refused_undo(api, datasource, status=409, **body):
    reply = api.request("POST", f"{COORDINATOR}/datasources/{datasource}/undo", body)
    assert reply.status == status, reply.text
    return reply.json()["errorMessage"]


def mark(api, datasource, how, prefix=COORDINATOR, **body):
    return api.post(f"{prefix}/datasources/{datasource}/{how}", body)["numChangedSegments"]
