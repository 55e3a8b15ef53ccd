"""Runs real Henge processes for tests. conftest.py turns these classes into fixtures."""

from harness.api import Api, HttpError, Reply, inline_spec, task_spec
from harness.by_hand import Node, Nodes, Redis
from harness.process import REPOSITORY, Build, Process, free_port, is_alive, wait_until
from harness.seaweed import Seaweed
from harness.up import Cluster

__all__ = [
    "REPOSITORY",
    "Api",
    "Build",
    "Cluster",
    "HttpError",
    "Node",
    "Nodes",
    "Process",
    "Redis",
    "Reply",
    "Seaweed",
    "free_port",
    "inline_spec",
    "is_alive",
    "task_spec",
    "wait_until",
]
